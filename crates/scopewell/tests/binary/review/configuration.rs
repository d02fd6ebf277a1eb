use super::*;

mod consent;
mod findings;
mod formats;

/// An entry for a server that lists `tools`.
fn listing(installation: &Installation, name: &str, tools: Value) -> Value {
    installation.write(&format!("{name}.json"), tools.to_string());
    let file = installation.path(&format!("{name}.json"));
    json!({"command": "python3", "args": ["-B", fixture_file("listed_server.py"), file]})
}

fn with_arguments(mut entry: Value, more: &[&str]) -> Value {
    entry["args"].as_array_mut().unwrap().extend(more.iter().map(|word| json!(word)));
    entry
}

/// The arguments, folder and environment that a server was started with, if it was.
fn start_of(installation: &Installation, name: &str) -> Option<Value> {
    let text = std::fs::read_to_string(installation.path(&format!("{name}.json.started"))).ok()?;
    Some(serde_json::from_str(&text).unwrap())
}

fn configure(installation: &Installation, servers: Value) {
    installation.write(".mcp.json", format!("{:#}", json!({"mcpServers": servers})));
}

/// Standard output, and then standard error.
fn all_printed(output: &std::process::Output) -> String {
    String::from_utf8([&output.stdout[..], &output.stderr].concat()).unwrap()
}

#[test]
fn opencode_and_gemini_cli_each_have_their_own_way_to_name_a_variable() {
    let installation = Installation::with(&[]);
    let entry = with_arguments(listing(&installation, "notes", json!([])), &["{env:ONE}", "$ONE", "${ONE}"]);
    let command = [&[entry["command"].clone()], &entry["args"].as_array().unwrap()[..]].concat();
    let local = json!({"type": "local", "command": command, "environment": {"TWO": "{env:ONE}"}});
    let opencode = json!({"mcp": {"notes": local, "off": {"enabled": false}}});
    let gemini = json!({"mcp": {"excluded": ["off"]}, "mcpServers": {"notes": entry, "off": {"command": "false"}}});
    for (file, settings, arguments, two) in [
        ("opencode.json", opencode, ["1", "$ONE", "${ONE}"], json!("1")),
        (".gemini/settings.json", gemini, ["{env:ONE}", "1", "1"], Value::Null),
    ] {
        installation.write(file, settings.to_string());
        let mut command = installation.command(&format!("review {file} --json --yes --skip-disabled"));
        let reviewed: Value = serde_json::from_str(&succeed(command.env("ONE", "1"))).unwrap();
        assert_eq!(each(&reviewed["servers"], "status"), ["reviewed", "skipped"]);
        let start = start_of(&installation, "notes").unwrap();
        assert_eq!((&start["arguments"], &start["environment"]["TWO"]), (&json!(arguments), &two));
    }
}
