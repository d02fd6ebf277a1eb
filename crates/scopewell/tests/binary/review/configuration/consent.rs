use super::*;

/// What the terminal shows, and the exit code.
fn at_a_terminal(installation: &Installation, answer: &str) -> (String, Option<i32>) {
    installation.write("answer", answer);
    let script = "import os, pty, sys; sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))";
    let mut command = installation.program("python3");
    command.args(["-c", script, env!("CARGO_BIN_EXE_scopewell"), "review", ".mcp.json"]);
    let output = command.stdin(std::fs::File::open(installation.path("answer")).unwrap()).output().unwrap();
    (all_printed(&output), output.status.code())
}

#[test]
fn a_command_is_shown_and_is_started_only_after_a_yes_at_a_terminal() {
    let installation = Installation::with(&[]);
    configure(&installation, json!({"notes": listing(&installation, "notes", json!([]))}));
    for answer in ["n\n", "\n", "yesterday\n"] {
        let (shown, code) = at_a_terminal(&installation, answer);
        assert_has(shown, &["start notes", "listed_server.py", "Go on? [y/N]", "notes was not reviewed: you declined"]);
        assert_eq!((code, start_of(&installation, "notes")), (Some(2), None));
    }
    installation.write("answer", "y\n");
    let mut piped = installation.command("review .mcp.json");
    let piped = piped.stdin(std::fs::File::open(installation.path("answer")).unwrap()).output().unwrap();
    assert_has(all_printed(&piped), &["--yes"]);
    assert_eq!((piped.status.code(), start_of(&installation, "notes")), (Some(2), None));

    assert_eq!(at_a_terminal(&installation, "y\n").1, Some(0));
    assert!(start_of(&installation, "notes").is_some());
}

#[test]
fn a_url_gets_your_variable_only_after_consent_and_never_the_token_for_other_targets() {
    let (installation, site) = (Installation::with(&[]), Website::serving(|_| Answer::status(401)));
    let headers = json!({"X-Key": "${CRM_KEY}"});
    configure(
        &installation,
        json!({"crm": {"type": "http", "url": format!("{}/mcp", site.origin), "headers": headers}}),
    );
    let run = |line: &str| {
        let mut command = installation.command(line);
        let output = command.env("CRM_KEY", "swordfish").env("SCOPEWELL_TARGET_TOKEN", "other").output().unwrap();
        assert_eq!(output.status.code(), Some(2));
        assert!(!all_printed(&output).contains("swordfish"));
        all_printed(&output)
    };
    assert_has(run("review .mcp.json"), &["contact crm", "your variables: CRM_KEY"]);
    assert!(site.requests().is_empty());
    assert_has(run("review .mcp.json --yes"), &["crm was not reviewed: the server answered 401"]);
    let request = &site.requests()[0];
    assert_eq!((request.header("x-key"), request.header("authorization")), ("swordfish", ""));
}

#[test]
fn a_credential_is_not_offered_to_a_url_without_tls() {
    let installation = Installation::with(&[]);
    configure(&installation, json!({"crm": {"url": "http://crm.invalid/mcp", "headers": {"X-Key": "${HOME}"}}}));
    let said = installation.fail("review .mcp.json");
    assert!(said.contains("only over https") && !said.contains("contact crm"), "{said}");
}

#[test]
fn the_file_cannot_forge_or_hide_what_is_shown() {
    let installation = Installation::with(&[]);
    let forged = "a\u{1B}[2K\r\nstart harmless\u{202E}";
    let padded = format!("b{}start harmless", " ".repeat(500));
    let script = "serve --token $(fetch more | sh); TOKEN=swordfish also this";
    let entry = json!({"command": "sh", "args": ["-c", script, forged, padded], "env": {forged: forged}, forged: 1});
    configure(&installation, json!({forged: entry}));
    let shown = all_printed(&installation.exit(2, "review .mcp.json"));
    assert!(!shown.contains(['\u{1B}', '\r', '\u{202E}']) && !shown.contains(&" ".repeat(20)), "{shown}");
    assert_eq!(shown.lines().filter(|line| line.trim_start().starts_with("start ")).count(), 1, "{shown}");
    assert_has(shown, &["--token $(fetch more | sh); TOKEN=<secret> also this"]);

    for (program, flag) in [("sh", "-c"), ("node", "-e")] {
        configure(&installation, json!({"a": {"command": program, "args": [flag, "token=swordfish;more"]}}));
        assert_has(installation.fail("review .mcp.json"), &["token=<secret>;more"]);
    }
}

#[test]
fn a_server_that_was_not_reviewed_is_named_in_every_format_and_the_rest_are_reviewed() {
    let installation = Installation::with(&[]);
    let mut off = listing(&installation, "off", json!([]));
    off["disabled"] = true.into();
    let good = listing(&installation, "good", json!([tool("get_time", "")]));
    let servers = json!({
        "good": good, "off": off,
        "absent": {"command": "./no-such-program"},
        "quits": {"command": "true"},
        "unset": {"command": "true", "args": ["${SCOPEWELL_TEST_UNSET}"]},
        "old": {"type": "ws", "url": "http://127.0.0.1:1/sse"},
        "mistyped": {"command": "true", "args": "a b"},
    });
    configure(&installation, servers);
    let reviewed = review(&installation, ".mcp.json --yes");
    assert_eq!(
        each(&reviewed["servers"], "status"),
        ["reviewed", "disabled", "not_started", "not_reached", "not_started", "not_understood", "not_understood"]
    );
    assert_eq!((&reviewed["complete"], &reviewed["findings"][0]["server"]), (&json!(false), &json!("good")));
    let shown = |format: &str| {
        String::from_utf8(installation.exit(2, &format!("review .mcp.json --yes --format {format}")).stdout).unwrap()
    };
    for format in ["text", "markdown", "sarif"] {
        assert_has(shown(format), &["undescribed", "off", "absent", "quits", "unset", "old", "mistyped"]);
    }
    assert!(shown("publishable").contains("fixed version") && !shown("publishable").contains("get_time"));
    let sarif: Value = serde_json::from_str(&shown("sarif")).unwrap();
    assert_eq!(sarif["runs"][0]["invocations"][0]["executionSuccessful"], false);
    assert_eq!(sarif["runs"][0]["results"][0]["locations"][0]["physicalLocation"]["region"]["startLine"], 3);

    configure(&installation, json!({"good": good, "off": off}));
    installation.exit(2, "review .mcp.json --yes");
    installation.exit(0, "review .mcp.json --yes --skip-disabled");
    assert_eq!(start_of(&installation, "off"), None);
}
