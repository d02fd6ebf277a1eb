//! Finding an argument by its place, such as `edits[].url`.

use serde_json::Value;

/// A server that ignores letter case would take `Path` for `path`, which was checked.
pub(crate) fn folded(name: &str) -> String {
    name.to_uppercase().to_lowercase()
}

/// Replaces each text at a path such as `edits[].url`. It fails at a text that `change` refuses, or at another kind of value.
pub(crate) fn rewrite(value: &mut Value, path: &str, change: &mut dyn FnMut(&str) -> Option<String>) -> Option<()> {
    let path = path.trim_start_matches('.');
    match value {
        Value::Null => Some(()),
        Value::Array(items) => {
            items.iter_mut().try_for_each(|item| rewrite(item, path.strip_prefix("[]").unwrap_or(path), change))
        }
        Value::String(text) if matches!(path, "" | "[]") => change(text).map(|changed| *text = changed),
        _ if path.is_empty() => None,
        Value::Object(fields) => {
            let path = folded(path);
            fields.iter_mut().try_for_each(|(name, field)| {
                let rest = path.strip_prefix(&folded(name)).or(path.strip_prefix('*'));
                rest.filter(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
                    .map_or(Some(()), |rest| rewrite(field, rest, change))
            })
        }
        _ => Some(()),
    }
}
