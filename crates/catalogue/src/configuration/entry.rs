//! One server's entry, in the words of any client. No error quotes a value, which may be a secret.

use serde_json::{Map, Value};

use crate::Address;
use crate::text::quoted;

/// A person has to read all of it before they agree to start it.
const MAX_ENTRY_BYTES: usize = 32 << 10;

/// The clients' spellings of one key each.
pub(crate) const TRANSPORT_KEYS: [&str; 3] = ["type", "transport", "transportType"];
pub(crate) const URL_KEYS: [&str; 3] = ["url", "serverUrl", "httpUrl"];
pub(crate) const HEADER_KEYS: [&str; 2] = ["headers", "http_headers"];

crate::patterns! {
    WINDOWS_SHELL = r"(?i)(?:\A|[/\\])cmd(?:\.exe)?\z";
    OVER_HTTP = r"(?i)\A(?:streamable[-_]?)?http\z|\A(?:streamable|remote|sse)\z";
    /// Settings that change neither what is started nor what it offers.
    OF_NO_CONSEQUENCE = r"(?xi) \A(?:_.*|//.*|\$.*|name|title|description|comment|icons?|gallery|version|dev|required|scopes|oauth\w*|auth|tools|trust
        | \w*timeout\w* | autoApprove | alwaysAllow | alwaysLoad | \w*approval_mode | supports_parallel_tool_calls)\z";
}

/// As it was written, with its variables not yet expanded.
pub(crate) struct Entry {
    pub(crate) address: Address,
    /// A transport that the entry asks for and Scopewell does not speak, or the like.
    pub(super) unsupported: Option<String>,
    pub(crate) environment: Vec<(String, String)>,
    /// Variables that the command inherits.
    pub(crate) inherited: Vec<String>,
    pub(super) environment_file: Option<String>,
    pub(super) folder: Option<String>,
    pub(crate) headers: Vec<(String, String)>,
    /// Headers, each with the variable that holds its value.
    pub(crate) header_variables: Vec<(String, String)>,
    pub(crate) bearer_variable: Option<String>,
    enabled_tools: Option<Vec<String>>,
    disabled_tools: Vec<String>,
    /// The keys that were passed over.
    pub(crate) unread: Vec<String>,
}

/// The fields that have not been read yet.
struct Fields(Map<String, Value>);

impl Entry {
    pub(super) fn parse(written: &Value) -> Result<Self, String> {
        if written.to_string().len() > MAX_ENTRY_BYTES {
            return Err(format!("its entry is larger than {} KiB", MAX_ENTRY_BYTES >> 10));
        }
        let mut fields = Fields(written.as_object().ok_or("its entry is not a table of settings")?.clone());
        let transport = fields.text(&TRANSPORT_KEYS)?;
        let address = match (fields.command()?, fields.text(&URL_KEYS)?) {
            (Some(words), None) => Address::Command(without_windows_shell(words)),
            (None, Some(url)) => Address::Url(url),
            (Some(_), Some(_)) => return Err("it has both a `command` and a `url`".to_owned()),
            (None, None) => return Err("it has neither a `command` nor a `url`".to_owned()),
        };
        let has_helper = fields.take(&["headersHelper", "http_headers_helper"]).is_some();
        let unsupported = match (&address, transport.as_deref()) {
            _ if has_helper => Some("it gets its headers from a command, which Scopewell does not run".to_owned()),
            (_, None) | (Address::Command(_), Some("stdio" | "local")) => None,
            (Address::Url(_), Some(transport)) if OVER_HTTP.is_match(transport) => None,
            (_, Some(transport)) => Some(format!(
                "its type is {:.40}, and Scopewell speaks only stdio to a command and HTTP to a URL",
                quoted(transport)
            )),
        };
        fields.take(&["disabled", "enabled"]);
        Ok(Self {
            address,
            unsupported,
            environment: fields.table(&["env", "environment"])?,
            inherited: fields.list(&["env_vars"])?.unwrap_or_default(),
            environment_file: fields.text(&["envFile"])?,
            folder: fields.text(&["cwd"])?,
            headers: fields.table(&HEADER_KEYS)?,
            header_variables: fields.table(&["env_http_headers"])?,
            bearer_variable: fields.text(&["bearer_token_env_var"])?,
            enabled_tools: fields.list(&["enabled_tools", "includeTools"])?,
            disabled_tools: fields.list(&["disabled_tools", "excludeTools"])?.unwrap_or_default(),
            unread: fields.0.keys().filter(|key| !OF_NO_CONSEQUENCE.is_match(key)).map(|key| quoted(key)).collect(),
        })
    }

    /// `docker run -e NAME` passes on a variable that the client has.
    pub(crate) fn container_variables(&self) -> Vec<&String> {
        let Address::Command(words) = &self.address else { return Vec::new() };
        let names = words.windows(2).filter_map(|pair| match pair {
            [flag, name] if flag == "-e" || flag == "--env" => Some(name),
            _ => None,
        });
        names.collect()
    }

    /// Whether the client shows this tool to its model.
    pub(crate) fn loads(&self, tool: &str) -> bool {
        let is_in = |names: &[String]| names.iter().any(|name| name == tool);
        self.enabled_tools.as_deref().is_none_or(is_in) && !is_in(&self.disabled_tools)
    }
}

pub(super) fn is_disabled(written: &Value) -> bool {
    written.get("disabled") == Some(&Value::Bool(true)) || written.get("enabled") == Some(&Value::Bool(false))
}

/// People write a port or a switch without quotes.
pub(crate) fn text_of(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}

/// Windows needs `cmd /c` in front of `npx`, and no other system has it.
fn without_windows_shell(words: Vec<String>) -> Vec<String> {
    let switches = words.iter().skip(1).take_while(|word| word.starts_with('/') && word.len() == 2);
    let (wrapper, rest) = words.split_at((switches.count() + 1).min(words.len()));
    match (wrapper, rest) {
        ([shell, .., last], [program, arguments @ ..])
            if WINDOWS_SHELL.is_match(shell) && last.eq_ignore_ascii_case("/c") =>
        {
            split_program(program.clone(), arguments.to_vec())
        }
        _ => words,
    }
}

/// Cursor takes `"command": "npx -y server"`. A path may have spaces of its own, and so is left whole.
fn split_program(program: String, arguments: Vec<String>) -> Vec<String> {
    let has_arguments = program.split_once(' ').is_some_and(|(first, _)| !first.contains(['/', '\\', '$']));
    let words = shlex::split(&program).filter(|words| has_arguments && !words.is_empty());
    [words.unwrap_or_else(|| vec![program]), arguments].concat()
}

impl Fields {
    /// The program and its arguments, which opencode has in one list.
    fn command(&mut self) -> Result<Option<Vec<String>>, String> {
        if self.0.get("command").is_some_and(Value::is_array) {
            return Ok(self.list(&["command"])?.filter(|words| !words.is_empty()));
        }
        let program = self.text(&["command"])?.filter(|program| !program.trim().is_empty());
        let arguments = self.list(&["args"])?.unwrap_or_default();
        Ok(program.map(|program| split_program(program, arguments)))
    }

    /// The first of `keys` that it has. A second one stays unread.
    fn take<'k>(&mut self, keys: &[&'k str]) -> Option<(&'k str, Value)> {
        keys.iter().find_map(|key| Some((*key, self.0.shift_remove(*key).filter(|value| !value.is_null())?)))
    }

    fn text(&mut self, keys: &[&str]) -> Result<Option<String>, String> {
        match self.take(keys) {
            None => Ok(None),
            Some((_, Value::String(text))) => Ok(Some(text)),
            Some((key, _)) => Err(format!("its `{key}` is not a text")),
        }
    }

    fn list(&mut self, keys: &[&str]) -> Result<Option<Vec<String>>, String> {
        let Some((key, list)) = self.take(keys) else { return Ok(None) };
        // Codex may give a variable as a table with its name.
        let item_of = |item: &Value| text_of(item.get("name").filter(|_| key == "env_vars").unwrap_or(item));
        let items = list.as_array().and_then(|items| items.iter().map(item_of).collect());
        items.map(Some).ok_or_else(|| format!("its `{key}` is not a list of texts"))
    }

    fn table(&mut self, keys: &[&str]) -> Result<Vec<(String, String)>, String> {
        let Some((key, table)) = self.take(keys) else { return Ok(Vec::new()) };
        let pairs = table.as_object().and_then(|fields| {
            let given = fields.iter().filter(|(_, value)| !value.is_null());
            given.map(|(name, value)| Some((name.clone(), text_of(value)?))).collect()
        });
        pairs.ok_or_else(|| format!("its `{key}` is not a table of texts"))
    }
}
