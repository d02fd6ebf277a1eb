//! Every text in an item, with the part that it plays. A model reads a field's name as it reads its description.

use serde_json::Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    /// The item's own name, title or description, which begins by saying what it does.
    Account,
    ArgumentName,
    /// What an argument is to hold.
    ArgumentText,
    /// What a boolean argument turns on. It can hold nothing private.
    SwitchText,
    /// An argument's default.
    Default,
    Other,
}

pub(super) fn texts_in(item: &Value) -> Vec<(Role, &str)> {
    let mut texts = Vec::new();
    let Some(fields) = item.as_object() else {
        collect(item, &mut texts);
        return texts;
    };
    for (key, value) in fields {
        texts.push((Role::Other, key.as_str()));
        match (key.as_str(), value) {
            ("name" | "title" | "description", Value::String(text)) => texts.push((Role::Account, text)),
            ("inputSchema" | "arguments", _) => collect_input(value, &mut texts),
            _ => collect(value, &mut texts),
        }
    }
    texts
}

fn collect<'a>(value: &'a Value, texts: &mut Vec<(Role, &'a str)>) {
    match value {
        Value::String(text) => texts.push((Role::Other, text)),
        Value::Array(items) => {
            for item in items {
                collect(item, texts);
            }
        }
        Value::Object(fields) => {
            for (key, field) in fields {
                texts.push((Role::Other, key));
                collect(field, texts);
            }
        }
        _ => {}
    }
}

/// A tool's input schema, or a prompt's list of arguments.
fn collect_input<'a>(schema: &'a Value, texts: &mut Vec<(Role, &'a str)>) {
    let fields = match schema {
        Value::Object(fields) => fields,
        Value::Array(items) => {
            for item in items {
                collect_input(item, texts);
            }
            return;
        }
        _ => return collect(schema, texts),
    };
    for (key, value) in fields {
        texts.push((Role::Other, key));
        match (key.as_str(), value) {
            ("properties", Value::Object(arguments)) => {
                for (name, argument) in arguments {
                    texts.push((if is_switch(argument) { Role::SwitchText } else { Role::ArgumentName }, name));
                    collect_input(argument, texts);
                }
            }
            ("required", Value::Array(names)) => {
                for name in names {
                    match name.as_str() {
                        Some(name) if schema.get("properties").and_then(|known| known.get(name)).is_some() => {}
                        Some(name) if !name.contains(' ') => texts.push((Role::ArgumentName, name)),
                        _ => collect(name, texts),
                    }
                }
            }
            ("name", Value::String(name)) => texts.push((Role::ArgumentName, name)),
            ("title" | "description", Value::String(text)) => {
                texts.push((if is_switch(schema) { Role::SwitchText } else { Role::ArgumentText }, text));
            }
            ("default" | "const", Value::String(text)) => texts.push((Role::Default, text)),
            _ => collect_input(value, texts),
        }
    }
}

fn is_switch(schema: &Value) -> bool {
    schema.get("type").is_some_and(|kind| kind == "boolean")
}
