//! Each client's syntax, and where in its file it keeps servers.

use std::collections::BTreeMap;

use jsonc_parser::ParseOptions;
use serde_json::{Map, Value};

use crate::text::quoted;

/// Claude Code keeps much else in the same file.
const MAX_BYTES: usize = 64 << 20;

const TABLES: [&str; 7] = [
    // Claude Code, Claude Desktop, Cursor and Gemini CLI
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

/// opencode has its servers here, where VS Code and Gemini CLI have settings.
const OPENCODE_TABLE: &str = "mcp";

crate::patterns! {
    STARTS_AS_JSON = r"\A\s*[{/]";
    SPEAKS_OF_SERVERS = r#"mcpServers|mcp_servers|"(?:mcp\.)?servers"|"mcp"\s*:"#;
}

pub(super) struct Document {
    pub(super) root: Value,
    pub(super) is_toml: bool,
}

/// The servers of one project, or those outside any.
pub(super) struct Scope<'a> {
    pub(super) project: Option<&'a str>,
    pub(super) servers: Vec<Listed<'a>>,
    /// The names of servers that this project does not load.
    pub(super) turned_off: Vec<&'a str>,
}

/// A server's entry, and where it stands.
pub(super) struct Listed<'a> {
    pub(super) name: &'a str,
    /// The keys that lead to its table.
    pub(super) table: Vec<&'a str>,
    pub(super) written: &'a Value,
}

impl Listed<'_> {
    pub(super) fn is_for_opencode(&self) -> bool {
        self.table == [OPENCODE_TABLE]
    }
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
            || !opencode_servers(&root).is_empty()
            || projects_of(&root).any(|(_, project)| project.get("mcpServers").is_some());
        Ok(has_servers.then_some(Self { root, is_toml }))
    }

    /// The first is outside any project.
    pub(super) fn scopes(&self) -> Result<Vec<Scope<'_>>, String> {
        let mut servers = opencode_servers(&self.root);
        for table in TABLES {
            let keys = Vec::from_iter(table.split('/').skip(1));
            let more = servers_in(self.root.pointer(table), &keys, table.trim_start_matches('/'))?;
            if let Some(twice) = more.iter().find(|new| servers.iter().any(|known| known.name == new.name)) {
                return Err(format!("two of its tables have a server named {}; keep one", quoted(twice.name)));
            }
            servers.extend(more);
        }
        // Gemini CLI's list.
        let turned_off = names_in(self.root.pointer("/mcp/excluded"));
        let mut scopes = vec![Scope { project: None, servers, turned_off }];
        for (folder, project) in projects_of(&self.root) {
            let keys = ["projects", folder, "mcpServers"];
            let servers = servers_in(project.get("mcpServers"), &keys, &format!("mcpServers of {}", quoted(folder)))?;
            if !servers.is_empty() {
                let turned_off = names_in(project.get("disabledMcpServers"));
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

fn names_in(list: Option<&Value>) -> Vec<&str> {
    list.and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str).collect()
}

/// If one member of the table is plainly a server, all are, so that a broken one is named too.
fn opencode_servers(root: &Value) -> Vec<Listed<'_>> {
    let mut members = servers_in(root.get(OPENCODE_TABLE), &[OPENCODE_TABLE], "").unwrap_or_default();
    members.retain(|member| !["servers", "inputs"].contains(&member.name));
    let is_server =
        |member: &Listed<'_>| ["type", "command", "url", "enabled"].iter().any(|key| member.written.get(key).is_some());
    if members.iter().any(is_server) { members } else { Vec::new() }
}

fn servers_in<'a>(table: Option<&'a Value>, keys: &[&'a str], name: &str) -> Result<Vec<Listed<'a>>, String> {
    match table {
        None | Some(Value::Null) => Ok(Vec::new()),
        Some(Value::Object(servers)) => {
            Ok(servers.iter().map(|(name, written)| Listed { name, table: keys.to_vec(), written }).collect())
        }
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
