//! Each client's syntax, and where in its file it keeps servers.

use std::collections::BTreeMap;

use jsonc_parser::ParseOptions;
use serde_json::{Map, Value};

use crate::text::quoted;

/// Claude Code keeps much else in the same file.
const MAX_BYTES: usize = 64 << 20;

const TABLES: [&str; 7] = [
    // Claude Code, Claude Desktop and Cursor
    "/mcpServers",
    // Codex
    "/mcp_servers",
    // VS Code's mcp.json, its settings in both spellings, a workspace file and a development container
    "/servers",
    "/mcp/servers",
    "/mcp.servers",
    "/settings/mcp/servers",
    "/customizations/vscode/mcp/servers",
];

crate::patterns! {
    STARTS_AS_JSON = r"\A\s*[{/]";
    SPEAKS_OF_SERVERS = r#"mcpServers|mcp_servers|"(?:mcp\.)?servers""#;
}

pub(super) struct Document {
    root: Value,
    pub(super) is_toml: bool,
}

/// The servers of one project, or those outside any.
pub(super) struct Scope<'a> {
    pub(super) project: Option<&'a str>,
    pub(super) servers: Vec<(&'a str, &'a Value)>,
    /// The names of servers that this project does not load.
    pub(super) turned_off: Vec<&'a str>,
}

impl Document {
    /// A file with a table of servers is a configuration whatever else it has, so `"tools": []` cannot hide them.
    pub(super) fn parse(text: &str) -> Result<Option<Self>, String> {
        let text = text.trim_start_matches('\u{FEFF}');
        let is_toml = !STARTS_AS_JSON.is_match(text);
        let parsed = match text.len() {
            length if length > MAX_BYTES => Err(format!("it is larger than {} MiB", MAX_BYTES >> 20)),
            _ if is_toml => parse_toml(text),
            _ => parse_json(text),
        };
        let root = match parsed {
            Ok(root) => root,
            Err(cause) if SPEAKS_OF_SERVERS.is_match(text) => return Err(cause),
            Err(_) => return Ok(None),
        };
        let has_servers = TABLES.iter().any(|table| root.pointer(table).is_some())
            || projects_of(&root).any(|(_, project)| project.get("mcpServers").is_some());
        Ok(has_servers.then_some(Self { root, is_toml }))
    }

    /// The first is outside any project.
    pub(super) fn scopes(&self) -> Result<Vec<Scope<'_>>, String> {
        let mut servers: Vec<(&str, &Value)> = Vec::new();
        for table in TABLES {
            let more = servers_in(self.root.pointer(table), table.trim_start_matches('/'))?;
            if let Some((name, _)) = more.iter().find(|(name, _)| servers.iter().any(|(known, _)| known == name)) {
                return Err(format!("two of its tables have a server named {}; keep one", quoted(name)));
            }
            servers.extend(more);
        }
        let mut scopes = vec![Scope { project: None, servers, turned_off: Vec::new() }];
        for (folder, project) in projects_of(&self.root) {
            let servers = servers_in(project.get("mcpServers"), &format!("mcpServers of {}", quoted(folder)))?;
            let turned_off = project.get("disabledMcpServers").and_then(Value::as_array).into_iter().flatten();
            if !servers.is_empty() {
                let turned_off = turned_off.filter_map(Value::as_str).collect();
                scopes.push(Scope { project: Some(folder), servers, turned_off });
            }
        }
        Ok(scopes)
    }

    /// The defaults of the values that VS Code asks for, by id.
    pub(super) fn inputs(&self) -> BTreeMap<&str, &str> {
        let lists =
            TABLES.iter().filter_map(|table| self.root.pointer(&table.replace("servers", "inputs"))?.as_array());
        lists
            .flatten()
            .filter_map(|input| Some((input.get("id")?.as_str()?, input.get("default")?.as_str()?)))
            .collect()
    }
}

fn projects_of(root: &Value) -> impl Iterator<Item = (&String, &Value)> {
    root.get("projects").and_then(Value::as_object).into_iter().flatten()
}

fn servers_in<'a>(table: Option<&'a Value>, name: &str) -> Result<Vec<(&'a str, &'a Value)>, String> {
    match table {
        None | Some(Value::Null) => Ok(Vec::new()),
        Some(Value::Object(servers)) => Ok(servers.iter().map(|(name, server)| (name.as_str(), server)).collect()),
        Some(_) => Err(format!("its {name} is not a table of servers by name")),
    }
}

/// An error gives the line's number and not its text, which may hold a secret.
fn parse_json(text: &str) -> Result<Value, String> {
    let options = ParseOptions { allow_missing_commas: false, ..ParseOptions::default() };
    jsonc_parser::parse_to_serde_value(text, &options)
        .map_err(|error| format!("it is not JSON at line {}: {}", error.line_display(), error.kind()))
}

fn parse_toml(text: &str) -> Result<Value, String> {
    toml::from_str::<Map<String, Value>>(text).map(Value::from).map_err(|error| {
        let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
        format!("it is neither JSON nor TOML at line {}: {}", before.matches('\n').count() + 1, error.message())
    })
}
