//! The official client as it was for revisions 2025-03-26 and 2024-11-05.

use serde_json::{Value, json};

use crate::harness::*;
use crate::official_clients::printed_by;

const BINARY: &str = env!("CARGO_BIN_EXE_scopewell");

/// The content of each call's result. The client fails if another revision is agreed, or a result is not of its own.
fn contents(installation: &Installation, key: &Key, revision: &str, target: &str, calls: &Value) -> Value {
    let mut client = installation.program("node");
    client.arg(repository().join("tests/clients/typescript_old.ts")).args([revision, &calls.to_string()]);
    let printed = printed_by(client.args(target.split_whitespace()).env("SCOPEWELL_KEY", &key.secret));
    let mut seen: Value = serde_json::from_str(&printed).unwrap();
    assert_eq!(seen["revision"], revision);
    seen["contents"].take()
}

#[test]
fn each_searches_and_reads() {
    let (installation, server) = handbook();
    let key = installation.key("--user amal --group staff");
    let calls = json!([["search_pages", {"query": "marmalade"}], ["get_page", {"uri": SALARIES}]]);
    let [on_http, on_stdio] = [format!("{}/mcp", server.origin), format!("{BINARY} serve --stdio")];
    for (revision, target) in [("2025-03-26", &on_http), ("2025-03-26", &on_stdio), ("2024-11-05", &on_stdio)] {
        let contents = contents(&installation, &key, revision, target, &calls);
        assert_has(&contents[0][0]["text"], &[SALARIES]);
        assert_has(&contents[1][0]["text"], &["The marmalade budget.", "</docs-"]);
    }
}

#[test]
fn each_gets_a_guarded_result_in_the_kinds_of_content_that_it_knows() {
    let installation = Installation::with(&[]);
    let everything = repository().join("tests/clients/node_modules/.bin/mcp-server-everything");
    let links = (everything.display().to_string(), json!([["get-resource-links", {"count": "1"}]]));
    let fixture = format!("python3 -B {} stdio modern", fixture_file("fixture_server.py"));
    let audio = (fixture, json!([["test_audio_content", {}], ["write", {"text": "a"}]]));
    let key = installation.key("--user amal");
    let [links, audio] = [("links", links), ("audio", audio)].map(|(name, (command, calls))| {
        let flags = format!("--lock {name}.lock.json -- {command}");
        installation.run(&format!("pin {flags}"));
        let server = installation.listening("guard", &flags);
        let [on_http, on_stdio] = [format!("{}/mcp", server.origin), format!("{BINARY} guard {flags}")];
        [("2025-03-26", on_http), ("2024-11-05", on_stdio)]
            .map(|(revision, target)| contents(&installation, &key, revision, &target, &calls))
    });
    for contents in links {
        assert_eq!(each(&contents[0], "type"), ["text", "text"]);
        assert_has(&contents[0][1]["text"], &["resource_link", "demo://resource/"]);
    }
    assert_eq!([&audio[0][0][0]["type"], &audio[1][0][0]["type"]], ["audio", "text"]);
    audio.iter().for_each(|contents| assert_has(&contents[1][0]["text"], &["needs a person's confirmation"]));
}
