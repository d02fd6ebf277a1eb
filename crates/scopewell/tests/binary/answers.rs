//! What one search gives an agent: passages, links to sections, untranslated pages, and whether anything matched well.

use serde_json::{Value, json};

use crate::harness::*;

const TABLE: &str = "| Variable | Default |\n|---|---|\n| `RETRY_AFTER` | 30 |";
const CODE: &str = "```sh\nexport VIA=gateway\n\nstart --now\n```";

fn manual() -> (Installation, Server, Client) {
    let network =
        format!("# Network\n\nIt needs one.\n\n## Behind a proxy\n\nRun this:\n\n{CODE}\n\n## Timeouts\n\n{TABLE}\n");
    let installation = Installation::with(&[
        ("site/en/network.md", &network),
        ("site/en/install.md", "# Install\n\nRun the installer, and restart the machine.\n"),
        ("site/en/webhooks.md", "# Webhooks\n\nSet WEBHOOK_SECRET to sign each webhook.\n"),
        (
            "site/en/folders.md",
            "---\nkeywords: [antivirus]\ntags: quarantine\n---\n# Blocked folders\n\nAllow the app.\n",
        ),
        ("site/en/vault.md", "# Vault\n\nSet VAULT_TOKEN to unseal it.\n"),
        ("site/ar/vault.md", "---\ngroups: [staff]\n---\n# الخزنة\n\nاضبط VAULT_TOKEN لفتحها.\n"),
        ("site/ar/install.md", "# التثبيت\n\nشغّل المثبت.\n\n## بعد التثبيت\n\nأعد تشغيل الجهاز.\n"),
    ]);
    installation.run("publish site --project manual --base-url https://docs.example.com");
    let server = installation.serve("");
    let client = server.client(&installation.key("--user reader"));
    (installation, server, client)
}

fn ask(client: &Client, query: &str) -> Value {
    client.tool("search_pages", json!({"query": query}))
}

#[test]
fn a_hit_has_its_code_or_table_whole_and_leads_to_its_section() {
    let (installation, _server, client) = manual();
    for (query, passage, anchor) in [
        ("proxy", format!("## Behind a proxy\n\nRun this:\n\n{CODE}"), "behind-a-proxy"),
        ("timeouts", format!("## Timeouts\n\n{TABLE}"), "timeouts"),
        (
            "أعد تشغيل الجهاز",
            "## بعد التثبيت\n\nأعد تشغيل الجهاز.".to_owned(),
            "%D8%A8%D8%B9%D8%AF-%D8%A7%D9%84%D8%AA%D8%AB%D8%A8%D9%8A%D8%AA",
        ),
    ] {
        let reply = client.call("search_pages", json!({"query": query}));
        let hit = &reply.json["result"]["structuredContent"]["results"][0];
        assert_eq!(hit["passage"], passage);
        assert_has(reply.tool_text(), &[&passage]);
        let page = client.tool("get_page", json!({"uri": hit["uri"]}));
        assert_eq!(hit["url"], format!("{}#{anchor}", page["url"].as_str().unwrap()));

        let brief = client.call("search_pages", json!({"query": query, "brief": true}));
        let mut without_passage = hit.clone();
        without_passage.as_object_mut().unwrap().remove("passage");
        assert_eq!(brief.json["result"]["structuredContent"]["results"][0], without_passage);
        assert_has(brief.tool_text(), &[hit["snippet"].as_str().unwrap()]);
    }
    assert!(!ask(&client, "installer")["results"][0]["url"].as_str().unwrap().contains('#'));
    assert_has(installation.show("search proxy --passages"), &["   export VIA=gateway\n"]);
}

#[test]
fn keywords_and_tags_find_their_page() {
    let (_installation, _server, client) = manual();
    for query in ["antivirus", "quarantine"] {
        let found = ask(&client, query);
        assert_eq!(each(&found["results"], "passage"), ["# Blocked folders\n\nAllow the app."]);
    }
}

#[test]
fn a_reply_says_when_no_hit_is_a_good_match() {
    let (_installation, _server, client) = manual();
    for query in ["how do I sign webhooks", "RETRY_AFTER", "run"] {
        let found = ask(&client, query);
        assert_eq!((&found["goodMatch"], &found["notes"]), (&json!(true), &Value::Null), "{query}");
    }
    let noise = "which machine makes the best espresso at home";
    let found = ask(&client, noise);
    assert_eq!((each(&found["results"], "path"), &found["goodMatch"]), (vec!["install"], &json!(false)));
    assert_has(&found["notes"], &["No result is a good match"]);
    let prompt = client.result("prompts/get", json!({"name": "answer_from_docs", "arguments": {"question": noise}}));
    assert_has(prompt, &["No result is a good match"]);
    assert_eq!(ask(&client, "espresso")["goodMatch"], false);
}

#[test]
fn a_page_that_the_reader_has_only_in_another_language_is_a_hit_and_says_so() {
    let (installation, server, client) = manual();
    let found = ask(&client, "كيف أضبط WEBHOOK_SECRET ؟");
    let hit = &found["results"][0];
    assert_eq!((&hit["uri"], &hit["untranslated"]), (&json!("docs://manual/latest/en/webhooks"), &json!(true)));
    assert_has(&found["notes"], &["untranslated"]);
    // The English page has the word, but the reader has it in Arabic.
    assert_eq!(client.search("restart"), ["docs://manual/latest/en/install"]);
    let found = ask(&client, "أين restart the machine");
    assert_eq!(found["results"], json!([]));
    assert_has(&found["notes"], &["matches in another language: en."]);

    // A translation that is hidden is like none.
    let staff = server.client(&installation.key("--user staff --group staff"));
    assert_eq!(staff.search("أين VAULT_TOKEN"), ["docs://manual/latest/ar/vault"]);
    assert_eq!(client.search("أين VAULT_TOKEN"), ["docs://manual/latest/en/vault"]);
    let arabic_alone = server.client(&installation.key("--user partner --language ar"));
    assert_eq!(arabic_alone.search("الجهاز").len(), 1);
    assert!(arabic_alone.search("أين VAULT_TOKEN").is_empty());
}

#[test]
fn a_named_language_is_never_swapped_and_the_note_says_where_the_matches_are() {
    let (installation, server, client) = manual();
    for query in ["WEBHOOK_SECRET", "restart the machine"] {
        let arguments = json!({"query": query, "language": "ar"});
        let found = client.tool("search_pages", arguments.clone());
        assert_eq!(found["results"], json!([]));
        assert_has(&found["notes"], &["matches in another language: en."]);
        let arabic_alone = server.client(&installation.key("--user partner --language ar"));
        assert!(!arabic_alone.tool("search_pages", arguments).to_string().contains("another language"));
    }
    assert_eq!(client.tool("search_pages", json!({"query": "الجهاز", "language": "ar"}))["notes"], Value::Null);
}

#[test]
fn the_best_hit_gets_the_most_room_and_long_pages_never_push_a_hit_out() {
    let installation = Installation::with(&[]);
    for page in 0..25 {
        let sections =
            (0..30).map(|part| format!("## Part {part}\n\n{}\n\n", "The \"proxy\" وسيط passes it on. ".repeat(8)));
        installation.write(&format!("site/page-{page}.md"), String::from_iter(sections));
    }
    installation.run("publish site --project manual --language en");
    let server = installation.serve("");
    let client = server.client(&installation.key("--user reader"));
    for (limit, most) in [(1, 11_000), (5, 11_000), (20, 24_000)] {
        let reply = client.call("search_pages", json!({"query": "proxy", "limit": limit}));
        let found = &reply.json["result"]["structuredContent"];
        assert!(found.to_string().len() < most && reply.tool_text().len() < most, "{limit}");
        let sizes = Vec::from_iter(each(&found["results"], "passage").into_iter().map(str::len));
        assert_eq!((sizes.len(), sizes.iter().max()), (limit, sizes.first()));
        assert!(limit > 5 || !sizes.contains(&0), "{sizes:?}");
    }
}

#[test]
fn the_default_reply_holds_most_answers_on_a_real_site_in_english_and_arabic() {
    let (Some(site), Some(questions)) = (shared("corpora/crewai"), shared("retrieval/site-questions/crewai.jsonl"))
    else {
        return;
    };
    let installation = Installation::with(&[]);
    installation.run(&format!("publish {} --project crewai --version v1.15.17", site.display()));
    let scored = installation.run(&format!("eval {}", questions.display()));
    for (language, floor) in [("en", 0.62), ("ar", 0.42)] {
        let score = &scored["languages"][language];
        assert!(score["answered"].as_f64().unwrap() >= floor, "{score}");
        assert!(score["median_reply_bytes"].as_f64().unwrap() < 11_000.0, "{score}");
    }
}
