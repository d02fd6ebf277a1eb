//! Each mistake is told its cause and its remedy, and loses nothing.

mod floods;

use std::process::Stdio;

use serde_json::Value;

use crate::harness::*;

#[test]
fn a_missing_empty_or_unreadable_folder_leaves_what_is_live() {
    let (installation, server) = handbook();
    installation.write("empty/logo.png", "");
    installation.write("broken/a.md", "---\ngroups: [staff\n---\n");
    for command in ["publish", "serve --listen 127.0.0.1:0"] {
        let fail = |folder| installation.fail(&format!("{command} {folder} --project handbook"));
        assert_has(fail("absent"), &["cannot read the folder absent", "help: check the path"]);
        assert_has(fail("empty"), &["empty holds no documentation files", "help: name the folder"]);
        assert_has(fail("broken"), &["a.md: withheld: its front matter cannot be read", "nothing was changed"]);
    }
    assert!(server.anonymous("default").opens(INSTALL));
}

#[test]
fn a_port_in_use_is_named() {
    let (installation, server) = handbook();
    let address = server.origin.trim_start_matches("http://");
    assert_has(installation.fail(&format!("serve --listen {address}")), &[address, "in use", "--listen"]);
}

#[test]
fn a_misspelt_configuration_key_is_named_with_the_right_ones() {
    let installation = Installation::with(&[
        ("good.toml", "\u{FEFF}[audit]\r\nsync = \"full\"\r\n"),
        ("bad.toml", "[audit]\nsynk = \"full\"\n"),
    ]);
    installation.run("key list --config good.toml");
    assert_has(
        installation.fail("key list --config bad.toml"),
        &["bad.toml", "line 2", "`synk`", "expected", "`sync`"],
    );
    assert_has(installation.fail("key list --config absent.toml"), &["cannot read the configuration absent.toml"]);
}

#[test]
fn an_error_is_one_json_value_when_json_is_asked_for() {
    let output = Installation::with(&[]).exit(2, "key revoke key_0 --json");
    let printed: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_has(&printed["error"]["help"], &["key list"]);
}

#[test]
fn a_malformed_or_oversized_message_is_refused_and_the_next_is_served() {
    let (installation, server) = handbook();
    let client = server.anonymous("default");
    let cases: [(&[u8], _, _); 8] = [
        (b"{\"jsonrpc\": ", 400, "not JSON"),
        (b"\"\xFF\"", 400, "not JSON"),
        (&b"[".repeat(100_000), 400, "recursion limit"),
        (b"[]", 400, "not a batch"),
        (br#"{"id": 1, "method": "ping"}"#, 400, "`jsonrpc` must be"),
        (br#"{"jsonrpc": "2.0", "id": {}, "method": "ping"}"#, 400, "`id` must be"),
        (br#"{"jsonrpc": "2.0", "id": 1, "method": "ping", "params": 3}"#, 400, "`params` must be"),
        (&b" ".repeat(5 << 20), 413, "at most 1048576 bytes"),
    ];
    for (body, status, cause) in cases {
        let reply = client.send("POST", body).unwrap();
        assert_eq!(reply.status, status, "{reply:?}");
        assert_has(&reply.json["error"]["message"], &[cause]);
        assert!(client.opens(INSTALL));
    }
    assert_eq!(client.header("content-type", "text/plain").read(INSTALL).status, 415);
    assert_eq!(installation.events("--outcome invalid").len(), cases.len() + 1);
}

#[test]
fn a_database_from_a_newer_release_is_left_alone() {
    let installation = Installation::with(&[]);
    installation.run("key list");
    installation.sql("INSERT INTO migrations VALUES (999, 0)");
    assert_has(installation.fail("key list"), &["format 999", "newer Scopewell"]);
}

#[test]
fn a_closed_pipe_is_no_error() {
    let (installation, _) = handbook();
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = installation.command("audit query").stdout(writer).stderr(Stdio::piped()).output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
}
