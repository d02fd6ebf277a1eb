use super::*;

#[test]
fn each_clients_layout_is_read_with_comments_a_bom_and_crlf() {
    let installation = Installation::with(&[]);
    let entry = listing(&installation, "notes", json!([]));
    let servers = format!("{{\n// A comment\n\"notes\": {entry}, /* and another */\n}}");
    for text in [
        format!(r#"{{"mcpServers": {servers}, "tools": []}}"#),
        format!(r#"{{"inputs": [], "servers": {servers},}}"#),
        format!(r#"{{"editor.tabSize": 2, "mcp": {{"servers": {servers}}}}}"#),
        format!(r#"{{"folders": [], "settings": {{"mcp": {{"servers": {servers}}}}}}}"#),
        format!("model = 'a'\n# A comment\n[mcp_servers.notes]\ncommand = 'python3'\nargs = {}\n", entry["args"]),
    ] {
        installation.write("settings", format!("\u{FEFF}{}", text.replace('\n', "\r\n")));
        assert_eq!(installation.run("review settings --yes")["servers"][0]["status"], "reviewed", "{text}");
    }
}

#[test]
fn a_command_gets_the_variables_files_and_folder_that_its_entry_names_and_no_others() {
    let installation =
        Installation::with(&[("app/.env", "# A comment\r\nFROM_FILE=\"a b\"\r\nBOTH=file\r\n"), ("app/run/x", "")]);
    let arguments = [
        "${ONE}-${env:ONE}",
        "${UNSET:-fallback}",
        "${workspaceFolderBasename}",
        "${input:region}",
        "${input:api-key}",
    ];
    let mut entry = with_arguments(listing(&installation, "notes", json!([])), &arguments);
    entry["args"].as_array_mut().unwrap().splice(..0, [json!("/c"), json!("python3")]);
    entry["command"] = "cmd".into();
    entry["env"] = json!({"BOTH": "entry", "PORT": 80});
    entry["envFile"] = "${workspaceFolder}/.env".into();
    entry["cwd"] = "run".into();
    let inputs = json!([{"id": "region", "default": "north"}, {"id": "api-key", "password": true}]);
    installation.write("app/.vscode/mcp.json", json!({"inputs": inputs, "servers": {"notes": entry}}).to_string());
    let mut command = installation.command("review app/.vscode/mcp.json --yes");
    command.env("ONE", "1").env("UNRELATED", "x");
    assert_has(all_printed(&command.output().unwrap()), &["set SCOPEWELL_INPUT_API_KEY"]);
    succeed(command.env("SCOPEWELL_INPUT_API_KEY", "k"));

    let start = start_of(&installation, "notes").unwrap();
    assert_eq!(start["arguments"], json!(["1-1", "fallback", "app", "north", "k"]));
    assert!(start["folder"].as_str().unwrap().ends_with("app/run"));
    let given = ["FROM_FILE", "BOTH", "PORT", "UNRELATED"].map(|name| start["environment"][name].as_str());
    assert_eq!(given, [Some("a b"), Some("entry"), Some("80"), None]);
}

#[test]
fn codex_passes_on_variables_by_name_and_expands_none() {
    let installation = Installation::with(&[]);
    let remote = installation.fixture("flawed_server.py", &[""]);
    let entry = with_arguments(listing(&installation, "notes", json!([tool("read_notes", "Reads.")])), &["${ONE}"]);
    let local = format!("command = 'python3'\nargs = {}\nenv_vars = ['ONE', {{ name = 'TWO' }}]", entry["args"]);
    let text = format!(
        "[mcp_servers.notes]\n{local}\n[mcp_servers.copy]\n{local}\ndisabled_tools = ['read_notes']\n\
         [mcp_servers.remote]\nurl = '{}'\nbearer_token_env_var = 'NOTES_TOKEN'\nenabled_tools = []\n\
         [mcp_servers.off]\ncommand = 'false'\nenabled = false\n",
        remote.url
    );
    installation.write(".codex/config.toml", text);
    let mut command = installation.command("review .codex/config.toml --json --yes --skip-disabled");
    command.envs([("ONE", "1"), ("TWO", "2"), ("NOTES_TOKEN", "south.signature-of-a-test")]);
    let reviewed: Value = serde_json::from_str(&succeed(&mut command)).unwrap();
    assert_eq!(each(&reviewed["servers"], "status"), ["reviewed", "reviewed", "skipped", "reviewed"]);
    assert!(!each(&reviewed["findings"], "rule").contains(&"shadowed-tool"));
    let start = start_of(&installation, "notes").unwrap();
    assert_eq!((&start["arguments"], &start["environment"]["TWO"]), (&json!(["${ONE}"]), &json!("2")));
}

#[test]
fn a_file_that_is_broken_or_names_no_server_is_an_error_that_quotes_no_value() {
    let many = Value::from_iter((0..201).map(|number| (number.to_string(), json!({"command": "true"}))));
    for (text, cause) in [
        ("{\"mcpServers\": {\n\"a\": {\"env\": {\"TOKEN\": swordfish}}}}", "not JSON at line 2"),
        ("[mcp_servers.a]\n\nbearer_token = swordfish", "at line 3"),
        (r#"{"mcpServers": {}}"#, "names no MCP server"),
        (r#"{"mcpServers": ["swordfish"]}"#, "not a table of servers"),
        (&json!({"servers": many}).to_string(), "more than 200 servers"),
    ] {
        let said = Installation::with(&[("settings", text)]).fail("review settings");
        assert!(said.contains(cause) && !said.contains("swordfish"), "{said}");
    }
}
