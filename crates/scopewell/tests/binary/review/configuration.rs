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
