//! The entry that starts a server behind the guard, or why there can be none.

use scopewell_client::{Program, Target};
use serde_json::{Map, Value, json};
use url::Url;

use super::WrapOptions;
use crate::Address;
use crate::configuration::{Dialect, Entry, HEADER_KEYS, Launch, Server, TRANSPORT_KEYS, URL_KEYS, with_home};
use crate::secrets::Redactor;
use crate::text::quoted;

/// The guard sends this to its URL as a bearer token.
pub const TOKEN_VARIABLE: &str = "SCOPEWELL_TARGET_TOKEN";
const HEADER_VARIABLE_PREFIX: &str = "SCOPEWELL_HEADER_";

crate::patterns! {
    VARIABLE_NAME = r"\A\w[\w.-]*\z";
    CAPITALS = r"\A[A-Z_][A-Z0-9_]*\z";
    OAUTH_KEY = r"\A(?:oauth\w*|auth|scopes)\z";
}

/// It holds the entry's secrets, and so has no `Debug`.
pub(super) struct Rewrite {
    pub(super) entry: Value,
    /// The same for a URL that turns out to need OAuth.
    pub(super) entry_signing_in: Value,
    pub(super) lock: String,
    /// The names of those that the guard passes on to a command.
    pub(super) variables: Vec<String>,
}

impl Rewrite {
    pub(super) fn of(
        server: &Server,
        launch: &Launch,
        is_toml: bool,
        lock: String,
        options: &WrapOptions,
    ) -> Result<Self, String> {
        let (Some(entry), Some(mut fields)) = (&server.entry, server.written.as_object().cloned()) else {
            return Err("its entry is not a table of settings".to_owned());
        };
        if server.keys.first().is_some_and(|key| key == "customizations") {
            return Err("it starts in a development container, which has neither this program nor its files".to_owned());
        }
        let mut words = [&options.program, "guard", "--no-key", "--lock", &lock].map(str::to_owned).to_vec();
        words.extend_from_slice(&options.guard_flags);
        let before_target = words.len();
        let mut variables = Vec::new();
        match (&entry.address, &launch.target) {
            (Address::Command(command), Target::Command(program, _)) => {
                check_command(program)?;
                variables = variables_of(entry, launch, program, server.dialect)?;
                words.extend(variables.iter().flat_map(|name| ["--env".to_owned(), name.clone()]));
                words.push("--".to_owned());
                // A client expands `~` in a program's name, and may not in an argument.
                words.extend(command.first().cloned().map(with_home));
                words.extend(command.iter().skip(1).cloned());
            }
            (Address::Url(url), Target::Http(endpoint)) => {
                check_url(&endpoint.url, launch)?;
                check_settings_of_url(entry, &fields)?;
                for header in move_headers(entry, &mut fields, server.dialect, is_toml)? {
                    words.extend(["--header".to_owned(), header]);
                }
                words.push(url.clone());
                make_local(&mut fields, server.dialect);
            }
            _ => return Err("it is neither a command nor a URL".to_owned()),
        }
        let has_one_list = match fields.get("command") {
            Some(command) if !command.is_null() => command.is_array(),
            _ => server.dialect == Dialect::Opencode,
        };
        set_command(&mut fields, &words, has_one_list);
        let entry = fields.clone().into();
        words.insert(before_target, "--authorize".to_owned());
        set_command(&mut fields, &words, has_one_list);
        Ok(Self { entry, entry_signing_in: fields.into(), lock, variables })
    }
}

pub(super) fn set_command(fields: &mut Map<String, Value>, words: &[String], has_one_list: bool) {
    match words.split_first() {
        Some((program, arguments)) if !has_one_list => {
            fields.insert("command".to_owned(), json!(program));
            fields.insert("args".to_owned(), json!(arguments));
        }
        _ => drop(fields.insert("command".to_owned(), json!(words))),
    }
}

pub(super) fn environment_key(dialect: Dialect) -> &'static str {
    if dialect == Dialect::Opencode { "environment" } else { "env" }
}

/// Sets one value in the table of this key, which is made if need be.
pub(super) fn set_in(fields: &mut Map<String, Value>, key: &str, name: &str, value: Value) {
    match fields.get_mut(key) {
        Some(Value::Object(table)) => drop(table.insert(name.to_owned(), value)),
        _ => drop(fields.insert(key.to_owned(), json!({name: value}))),
    }
}

fn check_command(program: &Program) -> Result<(), String> {
    let mut words = program.command.iter().map(|word| word.to_string_lossy());
    if words.any(|word| word.contains("{tenant}") || word.contains("{user}")) {
        return Err("its command has {tenant} or {user} in it, which the guard would replace".to_owned());
    }
    if program.environment.iter().flatten().any(|(name, _)| name == "SCOPEWELL_SERVER") {
        return Err("it sets SCOPEWELL_SERVER, with which a guard does not start".to_owned());
    }
    Ok(())
}

fn variables_of(entry: &Entry, launch: &Launch, program: &Program, dialect: Dialect) -> Result<Vec<String>, String> {
    let own = entry.environment.iter().map(|(name, _)| name);
    let mut for_container = entry.container_variables();
    for_container.retain(|name| dialect != Dialect::Literal && CAPITALS.is_match(name));
    let mut names = Vec::new();
    for name in own.chain(&launch.names_in_file).chain(&entry.inherited).chain(for_container) {
        check_variable(name, program.environment.iter().flatten().any(|(given, _)| given == name))?;
        if !names.contains(name) {
            names.push(name.clone());
        }
    }
    Ok(names)
}

/// A client passes over a variable that is not set, where a guard would fail.
fn check_variable(name: &str, is_set: bool) -> Result<(), String> {
    if !VARIABLE_NAME.is_match(name) {
        return Err("one of its variables has a name that cannot be given to the guard".to_owned());
    }
    if is_set {
        return Ok(());
    }
    // People put a token where its variable's name belongs.
    let shown = if CAPITALS.is_match(name) { format!("the variable {name}") } else { "a variable".to_owned() };
    Err(format!("it names {shown}, which is not set and which a guard would need; set it, or take it out of the entry"))
}

/// Any user of the machine can read a command line.
fn check_url(url: &Url, launch: &Launch) -> Result<(), String> {
    let mut redactor = Redactor::default();
    let mut without_query = url.clone();
    without_query.set_query(None);
    redactor.word(without_query.as_str());
    for (name, value) in url.query_pairs() {
        redactor.word(&name);
        redactor.named(&name, &value);
    }
    if redactor.secrets.is_empty() && redactor.withheld.is_empty() && !launch.is_disclosed_by(url.as_str()) {
        return Ok(());
    }
    Err("its URL may hold a secret, which would be on the guard's command line; send that in a header".to_owned())
}

/// What a client does for a URL, it no longer does once the entry is a command.
fn check_settings_of_url(entry: &Entry, fields: &Map<String, Value>) -> Result<(), String> {
    let is_plain = |value: &Value| value.is_boolean() || [json!({}), json!({"enabled": true})].contains(value);
    if fields.iter().any(|(key, value)| OAUTH_KEY.is_match(key) && !is_plain(value)) {
        return Err(
            "its client signs in to it with settings of its own; give those to `scopewell pin --authorize`, and \
                    to `scopewell guard --authorize` in its entry"
                .to_owned(),
        );
    }
    if !entry.unread.is_empty() {
        return Err(format!("its settings {} are not known, and may apply only to a URL", entry.unread.join(", ")));
    }
    if entry.bearer_variable.as_ref().is_some_and(|name| name != TOKEN_VARIABLE) {
        return Err("its client cannot hand `bearer_token_env_var` to a guard; put `Bearer ` and the token in a \
                    variable, and name that in `env_http_headers.Authorization`"
            .to_owned());
    }
    Ok(())
}

/// Moves each header's value into a variable, and gives each as `NAME=VARIABLE`.
fn move_headers(
    entry: &Entry,
    fields: &mut Map<String, Value>,
    dialect: Dialect,
    is_toml: bool,
) -> Result<Vec<String>, String> {
    let mut headers: Vec<(&String, String)> = Vec::new();
    for (name, value) in &entry.headers {
        let mut variable = HEADER_VARIABLE_PREFIX.to_owned();
        variable += &name.replace(|next: char| !next.is_ascii_alphanumeric(), "_").to_uppercase();
        while headers.iter().any(|(_, taken)| *taken == variable) {
            variable.push('_');
        }
        set_in(fields, environment_key(dialect), &variable, json!(value));
        headers.push((name, variable));
    }
    let mut inherited = entry.inherited.clone();
    for (name, variable) in &entry.header_variables {
        check_variable(variable, std::env::var_os(variable).is_some())
            .map_err(|cause| format!("for its header {:.60}, {cause}", quoted(name)))?;
        inherited.push(variable.clone());
        headers.push((name, variable.clone()));
    }
    inherited.extend(entry.bearer_variable.clone());
    if inherited != entry.inherited {
        fields.insert("env_vars".to_owned(), json!(inherited));
    }
    // Other clients than Codex may pass on all their variables, and so a token that is meant for another server.
    if !is_toml && entry.bearer_variable.is_none() {
        set_in(fields, environment_key(dialect), TOKEN_VARIABLE, json!(""));
    }
    Ok(headers.iter().map(|(name, variable)| format!("{name}={variable}")).collect())
}

fn make_local(fields: &mut Map<String, Value>, dialect: Dialect) {
    fields.retain(|key, _| {
        let is_for_headers = HEADER_KEYS.contains(&key.as_str()) || key == "env_http_headers";
        !is_for_headers
            && !URL_KEYS.contains(&key.as_str())
            && !OAUTH_KEY.is_match(key)
            && key != "bearer_token_env_var"
    });
    for key in TRANSPORT_KEYS {
        if let Some(transport) = fields.get_mut(key) {
            *transport = json!(if dialect == Dialect::Opencode { "local" } else { "stdio" });
        }
    }
}
