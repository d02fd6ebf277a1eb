//! Real sites, from `../shared/corpora`.

use pulldown_cmark::{Event, Parser, Tag};
use serde_json::{Value, json};

use crate::harness::*;
use crate::reading::{bounded, pieces};

#[test]
fn a_key_for_one_arabic_version_of_crewai_gets_answers_from_it_alone() {
    let Some(docs) = shared("corpora/crewai/docs") else { return };
    let installation = Installation::with(&[]);
    assert!(installation.command("publish --project crewai").arg(docs).output().unwrap().status.success());
    let server = installation.serve("");
    let everything = server.client(&installation.key("--user owner"));
    let versions = &everything.tool("list_projects", json!({}))["projects"][0]["versions"];
    assert_eq!(each(versions, "name"), ["v1.15.17", "v1.12.0", "v1.11.1"]);

    let reader = server.client(&installation.key("--user partner --version v1.12.0 --language ar"));
    for (question, path) in [
        ("كيف أثبت CrewAI؟", "installation"),
        ("ما أنواع الذاكرة؟", "concepts/memory"),
        ("إنشاء أداة مخصصة", "learn/create-custom-tools"),
    ] {
        let found = bounded(&reader, "search_pages", json!({"query": question}));
        assert!(each(&found["results"], "path").contains(&path), "{question}: {found}");
        for hit in found["results"].as_array().unwrap() {
            assert!(hit["uri"].as_str().unwrap().starts_with("docs://crewai/v1.12.0/ar/"));
            assert!(!pieces(&reader, json!({"uri": hit["uri"], "section": hit["section"]})).concat().is_empty());
        }
    }
    let english = "docs://crewai/v1.12.0/en/installation";
    assert!(everything.opens(english));
    assert_eq!(reader.read(english).text, reader.read("docs://crewai/v1.12.0/ar/never-existed").text);
}

#[test]
fn five_brief_hits_cost_under_1500_tokens_in_either_form_of_the_reply() {
    let Some(sets) = shared("retrieval") else { return };
    let tokenizer = tiktoken_rs::o200k_base().unwrap();
    in_parallel(&["arcd", "aws-docs", "ray-docs"], |set| {
        let installation = Installation::with(&[]);
        installation.run(&format!("publish {}/corpus --project a", sets.join(set).display()));
        let server = installation.serve("");
        let client = server.client(&installation.key("--user u"));
        let questions = std::fs::read_to_string(sets.join(set).join("queries.jsonl")).unwrap();
        let costs = questions.lines().take(100).filter_map(|line| {
            let question: Value = serde_json::from_str(line).unwrap();
            let reply = client.call("search_pages", json!({"query": question["query"], "brief": true}));
            let structured = &reply.json["result"]["structuredContent"];
            let cost = |text: &str| tokenizer.encode_ordinary(text).len();
            (structured["results"].as_array().unwrap().len() == 5)
                .then(|| cost(&structured.to_string()).max(cost(reply.tool_text())))
        });
        let dearest = costs.max().unwrap();
        println!("{set}: at most {dearest} tokens");
        assert!(dearest < 1500, "{set}: {dearest}");
    });
}

/// Each site, with its editions, and one page's path and title.
#[rustfmt::skip]
const SITES: [(&str, &str, &str, &str); 11] = [
    ("crewai", "v1.11.1 en, v1.12.0 ar en, v1.15.17 ar en", "v1.12.0/ar/installation", "التثبيت"),
    ("fastapi", "latest de en ja zh", "latest/ja/tutorial/body", "リクエストボディ"),
    ("flask", "latest en", "latest/en/patterns/celery", "Background Tasks with Celery"),
    ("jest", "next en, 29.7 en, 30.0 en, 30.4 en", "30.4/en/CLI", "Jest CLI Options"),
    ("just-the-docs", "latest en", "latest/en/docs/configuration", "Configuration"),
    ("mcp", "draft en, 2024-11-05 en, 2025-03-26 en, 2025-06-18 en, 2025-11-25 en, 2026-07-28 en", "2026-07-28/en/specification/schema", "Schema Reference"),
    ("myst-parser", "latest en", "latest/en/syntax/tables", "Tables"),
    ("openapi-museum", "latest en", "latest/en/openapi/buyMuseumTickets", "Buy museum tickets"),
    ("openapi-twilio", "latest en", "latest/en/spec/json/twilio_api_v2010/FetchAccount", "Fetch the account specified by the provided Account Sid"),
    ("opentelemetry", "latest en", "latest/en/docs/languages/go/_index", "Go"),
    ("transformers", "latest ar en", "latest/en/installation", "Installation"),
];

#[test]
fn every_site_publishes_as_it_is_with_no_generator_syntax_left_in_its_prose() {
    let Some(corpora) = shared("corpora") else { return };
    let syntax = regex::Regex::new(r"\{\{[<%]|\{[%*!#] |\{/\*|<!--|\[\[autodoc|^\s*(:::|///|!!!|\.\. \S+::)|^import .* from |</([A-Z]\w+|div|span|p|a|details|hfoptions?)>|:(ref|doc|meth):").unwrap();
    let installation = Installation::on(None, &[]);
    let server = installation.serve("");
    let client = server.client(&installation.key("--user u"));
    for (name, editions, path, title) in SITES {
        let report = installation.run(&format!("publish --project {name} {}", corpora.join(name).display()));
        let versions = report["versions"].as_array().unwrap().iter();
        let versions: Vec<_> = versions
            .map(|version| {
                format!("{} {}", version["name"].as_str().unwrap(), each(&version["languages"], "name").join(" "))
            })
            .collect();
        assert_eq!(versions.join(", "), editions);
        assert!(!report["warnings"].to_string().contains("withheld"), "{}", report["warnings"]);
        assert_eq!(client.tool("get_page", json!({"uri": format!("docs://{name}/{path}")}))["title"], title);
    }
    let database = installation.database();
    let mut pages = database.prepare("SELECT body ->> 'path', body ->> 'text' FROM pages").unwrap();
    for (path, text) in pages.query_map([], |row| <(String, String)>::try_from(row)).unwrap().map(Result::unwrap) {
        // As a CommonMark parser reads it, which is independent of how the page was written.
        let mut prose = text.clone().into_bytes();
        for (event, place) in Parser::new(&text).into_offset_iter() {
            if matches!(event, Event::Code(_) | Event::Start(Tag::CodeBlock(_))) {
                prose[place].fill(b'x');
            }
        }
        let prose = String::from_utf8(prose).unwrap();
        let left: Vec<_> = prose.lines().filter(|line| syntax.is_match(line)).collect();
        assert!(left.is_empty(), "{path}: {left:?}");
    }
    for uri in ["docs://mcp/2026-07-28/en/specification/schema", "docs://fastapi/latest/en/release-notes"] {
        let whole = client.read(uri).json["result"]["contents"][0]["text"].take();
        let pieces = pieces(&client, json!({"uri": uri}));
        assert!(pieces.len() > 3 && whole.as_str().unwrap().contains(&pieces.concat()));
    }
}
