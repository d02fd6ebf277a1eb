//! `serve FOLDER`, with no configuration.

use std::io::Write;
use std::process::Stdio;

use serde_json::json;

use crate::harness::*;

fn printed_key(server: &Server) -> Key {
    serde_json::from_value(server.announcement["key"].clone()).unwrap()
}

#[test]
fn the_printed_configuration_works_and_its_key_outlasts_a_restart() {
    let installation = Installation::with(&HANDBOOK);
    let server = installation.serve("handbook");
    let settings = &server.announcement["client"]["mcpServers"]["handbook"];
    let client = Client::new(settings["url"].as_str().unwrap().to_owned(), None);
    let client = client.header("authorization", settings["headers"]["Authorization"].as_str().unwrap());
    assert!(client.opens(BILLING) && !client.opens(SALARIES));
    assert!(!server.anonymous("default").opens(INSTALL));

    let key = printed_key(&server);
    server.stop();
    assert_eq!(printed_key(&installation.serve("handbook")).secret, key.secret);
    installation.run(&format!("key revoke {}", key.id));
    let server = installation.serve("handbook");
    assert!(server.client(&printed_key(&server)).opens(BILLING) && !server.client(&key).opens(BILLING));
}

#[test]
fn edits_restrictions_and_deletions_are_followed() {
    let installation = Installation::with(&HANDBOOK);
    let server = installation.serve("handbook");
    let client = server.client(&printed_key(&server));
    installation.write("handbook/v2/en/deep/new.md", "A quokka.");
    wait_until(|| !client.search("quokka").is_empty());
    installation.write("handbook/v2/en/billing.md", "---\ngroups: [staff]\n---\nInvoices.");
    wait_until(|| client.read(BILLING).json["error"].is_object());
    std::fs::remove_dir_all(installation.path("handbook/v1")).unwrap();
    wait_until(|| client.resources().iter().all(|uri| !uri.contains("/v1/")));
    assert!(client.opens(INSTALL));
}

const WITH_SNIPPETS: (&str, &str) =
    ("site/mkdocs.yml", "site_name: Site\nmarkdown_extensions:\n  - pymdownx.snippets\n");
const INCLUDING: (&str, &str) = ("site/docs/a.md", "# A\n\n--8<-- \"shared/parts/part.md\"\n");
const PART: &str = "site/shared/parts/part.md";
const RESTRICTED_PART: &str = "---\ngroups: [staff]\n---\nA quokka.";

#[test]
fn restricting_an_included_file_outside_the_folder_is_followed() {
    let installation = Installation::with(&[WITH_SNIPPETS, INCLUDING, (PART, "A quokka.")]);
    let server = installation.serve("site/docs");
    let client = server.client(&printed_key(&server));
    assert_eq!(client.search("quokka").len(), 1);
    installation.write(PART, RESTRICTED_PART);
    wait_until(|| client.search("quokka").is_empty());
}

#[test]
fn an_included_file_is_followed_when_its_folder_is_made_replaced_or_moved() {
    let installation = Installation::with(&[WITH_SNIPPETS, INCLUDING]);
    // The second server keeps the page, and so does not write it again.
    drop(installation.serve("site/docs"));
    let server = installation.serve("site/docs");
    let client = server.client(&printed_key(&server));
    installation.write(PART, "A wombat.");
    wait_until(|| !client.search("wombat").is_empty());

    std::fs::remove_dir_all(installation.path("site/shared")).unwrap();
    installation.write(PART, "A quokka.");
    wait_until(|| !client.search("quokka").is_empty());
    installation.write(PART, RESTRICTED_PART);
    wait_until(|| client.search("quokka").is_empty());

    installation.write(PART, "A numbat.");
    wait_until(|| !client.search("numbat").is_empty());
    std::fs::rename(installation.path("site/shared"), installation.path("site/gone")).unwrap();
    wait_until(|| client.search("numbat").is_empty());
}

#[test]
fn a_file_that_is_first_included_while_a_widening_waits_is_followed() {
    let secret = "The quick brown fox jumps over the lazy dog near the river bank every single morning before dawn.";
    let installation = Installation::with(&[
        WITH_SNIPPETS,
        ("site/docs/a.md", "# A\n"),
        ("site/docs/secret.md", &format!("---\ngroups: [staff]\n---\n{secret}")),
        (PART, "A quokka."),
    ]);
    let server = installation.serve("site/docs");
    let client = server.client(&printed_key(&server));
    installation.write("site/docs/copy.md", secret);
    installation.write(INCLUDING.0, INCLUDING.1);
    wait_until(|| !client.search("quokka").is_empty());
    assert!(client.search("fox").is_empty());
    installation.write(PART, RESTRICTED_PART);
    wait_until(|| client.search("quokka").is_empty());
}

#[test]
fn a_new_file_of_settings_is_followed_wherever_a_publish_would_find_it() {
    let navigation = r#"{"name": "Site", "navigation": {"pages": ["index", "internal/plans"]}}"#;
    let plain = ("site/docs/other.md", "Another page.");
    let cases = [
        (plain, ("site/scopewell.toml", "[[audience]]\npath = [\"internal\"]\ngroups = [\"staff\"]\n")),
        (plain, ("site/mkdocs.yml", "site_name: Site\nexclude_docs: internal/\n")),
        (plain, ("site/docs/.vitepress/config.mjs", "export default {srcExclude: ['internal/**']}\n")),
        (
            ("site/mkdocs.yml", "site_name: Site\nplugins: [meta]\n"),
            ("site/docs/internal/.meta.yml", "groups: [staff]\n"),
        ),
        (("site/docs/docs.json", navigation), ("site/docs/.mintignore", "internal/\n")),
    ];
    for (present, (file, settings)) in cases {
        let pages = [("site/docs/index.md", "A wombat."), ("site/docs/internal/plans.md", "A quokka."), present];
        let installation = Installation::with(&pages);
        let server = installation.serve("site/docs");
        let client = server.client(&printed_key(&server));
        assert_eq!(client.search("quokka").len(), 1, "{file}");
        installation.write(file, settings);
        wait_until(|| client.search("quokka").is_empty());
        assert_eq!(client.search("wombat").len(), 1, "{file}");
    }
}

#[test]
fn another_folder_of_the_same_name_does_not_replace_a_project() {
    let installation = Installation::with(&[("one/guide/a.md", "One."), ("two/guide/b.md", "Two.")]);
    drop(installation.serve("one/guide"));
    assert_has(
        installation.fail("serve two/guide --listen 127.0.0.1:0"),
        &["has pages from another folder", "--project"],
    );
    assert_eq!(installation.serve("two/guide --project second").announcement["project"], "second");
}

#[test]
fn on_stdio_the_launching_user_reads_as_a_member_and_no_key_is_printed() {
    let installation = Installation::with(&HANDBOOK);
    let mut command = installation.command("serve handbook --stdio");
    let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let request = json!({"jsonrpc": "2.0", "id": 1, "method": "resources/list"});
    writeln!(server.stdin.take().unwrap(), "{request}").unwrap();
    let output = server.wait_with_output().unwrap();
    let listed: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    let uris = each(&listed["result"]["resources"], "uri");
    assert!(uris.contains(&BILLING) && !uris.contains(&SALARIES));
    assert!(!String::from_utf8_lossy(&output.stderr).contains("swk_"));
}
