//! Takes the guards out of a file again, and keeps whatever a person has changed since.

use std::path::Path;

use serde_json::{Map, Value, json};

use super::client_file::ClientFile;
use super::record::{Record, WrappedEntry};
use super::report::{ServerOutcome, Status, WrapReport};
use super::rewrite::{TOKEN_VARIABLE, environment_key, set_command, set_in};
use crate::Configuration;
use crate::configuration::{Guarded, HEADER_KEYS, Server, TRANSPORT_KEYS, URL_KEYS, with_entry};

/// Restores each entry of `file` that was wrapped with this data folder. It starts nothing, and lock files stay.
pub fn undo_wrapping(file: &Path, data: &Path, is_dry_run: bool) -> Result<WrapReport, String> {
    let file = ClientFile::read(file, data)?;
    let record = Record::read(&file.folder)?;
    let mut text = file.configuration.text.clone();
    while let Some(earlier) = record.text_before(&text, &file.folder) {
        text = earlier;
    }
    // What is still wrapped here has been edited since, or the file around it has.
    let rest = Configuration::in_file(&file.configuration.file, &text)?.map(|rest| rest.servers).unwrap_or_default();
    let done = if is_dry_run { Status::WouldRestore } else { Status::Restored };
    let mut outcomes = Vec::new();
    for server in &file.configuration.servers {
        let restored = match wrapping_of(server, &record, &file) {
            Ok(None) => continue,
            Ok(Some(_)) if !rest.iter().any(|same| same.keys == server.keys && same.written == server.written) => {
                Ok(())
            }
            Ok(Some((guarded, wrapped))) => restore(&text, server, &guarded, wrapped).map(|edited| text = edited),
            Err(cause) => Err(cause.to_owned()),
        };
        outcomes.push(match restored {
            Ok(()) => ServerOutcome::new(server, done),
            Err(cause) => ServerOutcome::left(server, Status::NotRestored, &cause),
        });
    }
    if text != file.configuration.text && !is_dry_run {
        let _turn = file.take_turn()?;
        file.replace(&text)?;
    }
    Ok(WrapReport::new(&file, outcomes, None))
}

/// `None` for a server that has no guard, or had one before the file was wrapped.
fn wrapping_of<'a>(
    server: &'a Server,
    record: &'a Record,
    file: &ClientFile,
) -> Result<Option<(Guarded<'a>, &'a WrappedEntry)>, &'static str> {
    let is_in_entry = |lock: &String| server.written.to_string().contains(&json!(lock).to_string());
    let Some(guarded) = server.guarded() else {
        let is_ours = record.entries.keys().any(is_in_entry);
        return if is_ours { Err("its guard's command has been edited, and is not understood") } else { Ok(None) };
    };
    match record.entries.get(guarded.lock) {
        Some(wrapped) => Ok(Some((guarded, wrapped))),
        None if record.has_copy_with(guarded.lock, &file.folder) => Ok(None),
        None => {
            Err("there is no record of its guard, which was added by hand, with another --data, or in another file")
        }
    }
}

fn restore(text: &str, server: &Server, guarded: &Guarded<'_>, wrapped: &WrappedEntry) -> Result<String, String> {
    let [mut fields, before] =
        [&server.written, &wrapped.before].map(|entry| entry.as_object().cloned().unwrap_or_default());
    let command_keys = ["command", "args"];
    if let Some(url) = guarded.url {
        restore_url(&mut fields, &before, url, guarded, environment_key(server.dialect));
    } else if command_keys.iter().all(|key| fields.get(*key) == wrapped.after.get(key)) {
        for key in command_keys {
            take_from(&before, key, &mut fields);
        }
    } else {
        let has_one_list = fields.get("command").is_some_and(Value::is_array);
        set_command(&mut fields, guarded.command, has_one_list);
    }
    let entry = if server.written == wrapped.after { wrapped.before.clone() } else { fields.into() };
    match wrapped.patch.reversed(text, &server.keys, &entry) {
        Some(reversed) => Ok(reversed),
        None => with_entry(text, &server.keys, &entry),
    }
}

/// From the entry as it is now, so that a token which has been replaced meanwhile is not lost.
fn restore_url(
    fields: &mut Map<String, Value>,
    before: &Map<String, Value>,
    url: &str,
    guarded: &Guarded<'_>,
    environment_key: &str,
) {
    let spelling =
        |keys: &[&'static str], usual| keys.iter().copied().find(|key| before.contains_key(*key)).unwrap_or(usual);
    fields.retain(|key, _| key != "command" && key != "args");
    fields.insert(spelling(&URL_KEYS, "url").to_owned(), json!(url));
    let mut environment = fields.get(environment_key).and_then(Value::as_object).cloned().unwrap_or_default();
    for (name, variable) in &guarded.headers {
        match environment.shift_remove(*variable) {
            Some(value) => set_in(fields, spelling(&HEADER_KEYS, "headers"), name, value),
            None => set_in(fields, "env_http_headers", name, json!(variable)),
        }
    }
    if environment.get(TOKEN_VARIABLE).is_some_and(|token| token == "") {
        environment.shift_remove(TOKEN_VARIABLE);
    }
    if environment.is_empty() && !before.contains_key(environment_key) {
        fields.shift_remove(environment_key);
    } else {
        fields.insert(environment_key.to_owned(), environment.into());
    }
    // Codex refuses `env_vars` beside a URL.
    for key in TRANSPORT_KEYS.into_iter().chain(["env_vars", "bearer_token_env_var", "oauth"]) {
        take_from(before, key, fields);
    }
}

fn take_from(before: &Map<String, Value>, key: &str, fields: &mut Map<String, Value>) {
    match before.get(key) {
        Some(value) => fields.insert(key.to_owned(), value.clone()),
        None => fields.shift_remove(key),
    };
}
