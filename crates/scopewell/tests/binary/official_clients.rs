//! The official clients and conformance suite, which `scripts/test` installs.

use std::process::Command;

use serde_json::{Value, json};

use crate::harness::*;

pub(crate) fn printed_by(command: &mut Command) -> String {
    let output = command.output().expect("run the tests with scripts/test, which installs the clients");
    let [out, errors] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes).into_owned());
    assert!(output.status.success(), "{command:?} failed; was it installed by scripts/test?\n{out}\n{errors}");
    out
}

fn browses_over_http_and_stdio(interpreter: &str, script: &str, library: Option<&str>, revision: &str) {
    let installation = Installation::with(&HANDBOOK);
    (0..120).for_each(|number| {
        installation.write(&format!("handbook/v2/ar/صفحة {number}.md"), format!("رقم{number} والإعدادات\n"))
    });
    installation.run("publish handbook --project handbook");
    let (server, key) = (installation.serve(""), installation.key("--user reader --version v2 --language ar"));
    let url = format!("{}/mcp", server.origin);

    for target in [&[url.as_str()][..], &[env!("CARGO_BIN_EXE_scopewell"), "serve", "--stdio"]] {
        let mut client = installation.program(interpreter);
        client.arg(repository().join("tests/clients").join(script)).args(library).arg("اعدادات رقم7").args(target);
        let mut seen: Value = serde_json::from_str(&printed_by(client.env("SCOPEWELL_KEY", &key.secret))).unwrap();
        assert_has(seen["resource"].take(), &["رقم7 والإعدادات"]);
        let expected = json!({
            "revision": revision,
            "tools": ["search_pages", "get_page", "list_pages", "list_projects"],
            "hit": "docs://handbook/v2/ar/%D8%B5%D9%81%D8%AD%D8%A9%207",
            "text": "رقم7 والإعدادات\n",
            "resource": null,
            "projects": [{"name": "handbook", "versions": [{"name": "v2", "default": true, "languages": ["ar"]}]}],
            "pages": 121,
            "resources": 121,
            "templates": 1,
            "missIsError": true,
        });
        assert_eq!(seen, expected, "{target:?}");
    }
}

#[test]
fn the_python_client_searches_reads_and_lists() {
    browses_over_http_and_stdio("python3", "python_client.py", None, MODERN);
}

#[test]
fn the_typescript_sdk_searches_reads_and_lists() {
    browses_over_http_and_stdio("node", "typescript_client.ts", Some("sdk"), LEGACY);
}

#[test]
fn the_typescript_client_searches_reads_and_lists() {
    browses_over_http_and_stdio("node", "typescript_client.ts", Some("client"), MODERN);
}

/// The suite fails on an unlisted failure, and also on a listed scenario that passes.
#[test]
fn the_conformance_scenarios_that_need_no_fixtures_pass_in_both_eras() {
    let (installation, server) = handbook();
    let clients = repository().join("tests/clients");
    for revision in [MODERN, LEGACY] {
        let mut suite = installation.program("node");
        suite.arg(clients.join("node_modules/.bin/conformance"));
        suite.args(["server", "--url", &server.anonymous("default").url, "--requirements", revision]);
        printed_by(suite.arg("--expected-failures").arg(clients.join(format!("conformance-{revision}.yaml"))));
    }
}
