//! Real sites, from `../shared/corpora`.

use serde_json::json;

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
