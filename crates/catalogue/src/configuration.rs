//! An MCP client's configuration file: which servers it names, and how each would be started or reached.

mod document;
mod edit;
mod entry;
mod guarded;
mod launch;
mod question;
mod variables;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use document::{Document, Listed, Scope};
pub(crate) use edit::{Patch, with_entry};
pub(crate) use entry::{Entry, HEADER_KEYS, TRANSPORT_KEYS, URL_KEYS};
pub(crate) use guarded::Guarded;
pub(crate) use launch::Launch;
use serde_json::{Map, Value};
use variables::Variables;
pub(crate) use variables::{Dialect, with_home};

use crate::file::cannot_read;
use crate::secrets::{Redactor, Secret};
use crate::text::quoted;
use crate::{Address, Source};

const MAX_SERVERS: usize = 200;

/// A client keeps its file in one of these, inside the project that it is for.
const SETTINGS_FOLDERS: [&str; 7] =
    [".vscode", ".cursor", ".codex", ".claude", ".gemini", ".opencode", ".devcontainer"];

/// Reading one starts nothing and contacts nothing. It holds secrets, and so has no `Debug`.
pub struct Configuration {
    pub(crate) file: PathBuf,
    pub(crate) text: String,
    pub(crate) is_toml: bool,
    pub(crate) servers: Vec<Server>,
    /// The first is outside any project.
    pub(crate) groups: Vec<Group>,
}

/// The servers that one agent has at once.
pub(crate) struct Group {
    pub(crate) project: Option<String>,
    /// Places in the configuration's `servers`.
    pub(crate) members: Vec<usize>,
}

pub(crate) struct Server {
    pub(crate) name: String,
    /// The folder that it is for, where one file has several.
    pub(crate) project: Option<String>,
    /// The keys that lead to its entry, of which the last is its name.
    pub(crate) keys: Vec<String>,
    pub(crate) written: Value,
    pub(crate) dialect: Dialect,
    /// None if it was not understood.
    pub(crate) entry: Option<Entry>,
    /// Those that are written in the file.
    pub(crate) secrets: Vec<Secret>,
    pub(crate) launch: Result<Launch, Obstacle>,
}

/// Why a server cannot be started or contacted, in words that hold no secret.
pub(crate) enum Obstacle {
    Disabled,
    NotUnderstood(String),
    NotStartable(String),
}

impl Configuration {
    /// `text` has been read from `file`. It gives `None` for any other kind of file.
    pub fn in_file(file: &Path, text: &str) -> Result<Option<Self>, String> {
        Self::parse(file, text).map_err(|cause| cannot_read(file, &cause))
    }

    fn parse(file: &Path, text: &str) -> Result<Option<Self>, String> {
        let Some(document) = Document::parse(text)? else { return Ok(None) };
        let scopes = document.scopes()?;
        match scopes.iter().map(|scope| scope.servers.len()).sum() {
            0 => return Err("it names no MCP server".to_owned()),
            count if count > MAX_SERVERS => return Err(format!("it names more than {MAX_SERVERS} servers")),
            _ => {}
        }
        let inputs = document.inputs();
        let mut servers = Vec::new();
        for scope in &scopes {
            let workspace = scope.project.map_or_else(|| workspace_of(file), PathBuf::from);
            for listed in &scope.servers {
                let variables = Variables::new(&workspace, &inputs, dialect_of(file, &document, listed));
                servers.push(Server::new(listed, scope, variables));
            }
        }
        let groups = scopes.iter().map(|scope| loaded_with(&servers, scope)).collect();
        Ok(Some(Self { file: file.to_owned(), text: text.to_owned(), is_toml: document.is_toml, servers, groups }))
    }

    /// The line on which a server is named, from 1.
    pub(crate) fn line_of(&self, server: &Server) -> usize {
        let key = |name: &str| Value::from(name).to_string();
        let project = server.project.as_deref().map(key);
        let start = project.and_then(|project| self.text.lines().position(|line| line.contains(&project))).unwrap_or(0);
        let (key, name) = (key(&server.name), &server.name);
        let marks = [format!("{key}:"), format!("{key} :"), format!(".{key}]"), format!("mcp_servers.{name}]")];
        let mut lines = self.text.lines().skip(start);
        start + lines.position(|line| marks.iter().any(|mark| line.contains(mark))).unwrap_or(0) + 1
    }
}

impl Server {
    fn new(listed: &Listed<'_>, scope: &Scope<'_>, variables: Variables<'_>) -> Self {
        let Listed { name, written, .. } = *listed;
        let dialect = variables.dialect;
        let entry = Entry::parse(written);
        let launch = match &entry {
            _ if entry::is_disabled(written) || scope.turned_off.contains(&name) => Err(Obstacle::Disabled),
            Ok(entry) => Launch::prepare(entry, variables),
            Err(cause) => Err(Obstacle::NotUnderstood(cause.clone())),
        };
        let entry = entry.ok();
        let guarded = entry.as_ref().and_then(Guarded::of);
        let secrets = written.as_object().map(|written| secrets_in(written, guarded.as_ref())).unwrap_or_default();
        Self {
            name: name.to_owned(),
            project: scope.project.map(str::to_owned),
            keys: listed.table.iter().chain([&name]).map(|key| (*key).to_owned()).collect(),
            written: written.clone(),
            dialect,
            entry,
            secrets,
            launch,
        }
    }

    /// What its guard is told, if its command is `scopewell guard`.
    pub(crate) fn guarded(&self) -> Option<Guarded<'_>> {
        Guarded::of(self.entry.as_ref()?)
    }

    /// What tells it from the others, fit to show.
    pub(crate) fn label(&self) -> String {
        match &self.project {
            Some(project) => format!("{} in {}", quoted(&self.name), quoted(project)),
            None => quoted(&self.name),
        }
    }

    /// Its command or URL as the file has it, without secrets.
    pub(crate) fn source(&self) -> Option<Source> {
        Some(self.entry.as_ref()?.address.redacted(&mut Redactor::default()))
    }
}

/// From the entry as it was written, so that a secret is found in a field or an entry that is not understood.
fn secrets_in(written: &Map<String, Value>, guarded: Option<&Guarded<'_>>) -> Vec<Secret> {
    let mut redactor = Redactor::default();
    for (key, value) in written {
        match (key.as_str(), value) {
            // Its values are the names of variables.
            ("env_http_headers", _) => {}
            ("args" | "command", Value::Array(words)) => {
                let program = written.get("command").filter(|_| key == "args").into_iter();
                let words = program.chain(words).filter_map(entry::text_of);
                let words = words.filter(|word| !guarded.is_some_and(|guarded| guarded.names_header(word)));
                Address::Command(words.collect()).redacted(&mut redactor);
            }
            _ => drop(redactor.json(key, value)),
        }
    }
    redactor.secrets
}

/// A project has its own servers, and those outside any project that it neither replaces nor turns off.
fn loaded_with(servers: &[Server], scope: &Scope<'_>) -> Group {
    let project = scope.project;
    let is_own = |server: &Server| server.project.as_deref() == project;
    let own_names: BTreeSet<_> = servers.iter().filter(|server| is_own(server)).map(|server| &server.name).collect();
    let is_loaded = |server: &Server| {
        let is_inherited = server.project.is_none() && !own_names.contains(&server.name);
        (is_own(server) || is_inherited) && !scope.turned_off.contains(&server.name.as_str())
    };
    let members = servers.iter().enumerate().filter(|(_, server)| is_loaded(server)).map(|(place, _)| place);
    Group { project: project.map(str::to_owned), members: members.collect() }
}

fn dialect_of(file: &Path, document: &Document, listed: &Listed<'_>) -> Dialect {
    let file = std::path::absolute(file).unwrap_or_else(|_| file.to_owned());
    if document.is_toml || file.ends_with("claude_desktop_config.json") {
        Dialect::Literal
    } else if listed.is_for_opencode() || file.file_stem().is_some_and(|stem| stem == "opencode") {
        Dialect::Opencode
    } else if file.parent().is_some_and(|folder| folder.ends_with(".gemini")) {
        Dialect::Gemini
    } else {
        Dialect::Usual
    }
}

fn workspace_of(file: &Path) -> PathBuf {
    let file = std::path::absolute(file).unwrap_or_else(|_| file.to_owned());
    let folder = file.parent().unwrap_or(&file);
    let is_for_settings = SETTINGS_FOLDERS.iter().any(|name| folder.ends_with(name));
    folder.parent().filter(|_| is_for_settings).unwrap_or(folder).to_owned()
}
