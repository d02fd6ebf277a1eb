//! Liquid's values, filters and conditions. Each gives `None` where only a build could tell.

use std::collections::HashMap;

use serde_json::Value;

use crate::document::{Document, scalar};
use crate::scanning::group;

scopewell_page::patterns! {
    /// What stands between two bars, outside quotes.
    STAGE = r#"(?:"(?:[^"\\]|\\.)*"?|'[^']*'|[^|"'])+"#;
    ARGUMENT = r#""[^"]*"|'[^']*'|[^\s,]+"#;
    COMPARISON = r#"\A("[^"]*"|'[^']*'|[\w.-]+)(?:\s*(==|!=)\s*("[^"]*"|'[^']*'|[\w.-]+))?\z"#;
    TAG = r"<[^<>]*>";
}

#[derive(Default)]
pub(super) struct Variables {
    pub(super) assigned: HashMap<String, Option<Value>>,
    /// What the file being included was given.
    pub(super) parameters: HashMap<String, Option<Value>>,
    /// The site's data files that have been asked for.
    data: HashMap<String, Option<Value>>,
}

impl Variables {
    pub(super) fn text(&mut self, expression: &str, document: &mut Document<'_>) -> Result<Option<String>, String> {
        Ok(self.value(expression, document)?.as_ref().and_then(shown))
    }

    pub(super) fn value(&mut self, expression: &str, document: &mut Document<'_>) -> Result<Option<Value>, String> {
        let mut stages = STAGE.find_iter(expression).map(|stage| stage.as_str().trim());
        let Some(mut value) = self.operand(stages.next().unwrap_or("nil"), document)? else { return Ok(None) };
        for stage in stages {
            let (name, arguments) = stage.split_once(':').unwrap_or((stage, ""));
            let mut texts = Vec::new();
            for argument in ARGUMENT.find_iter(arguments) {
                let Some(text) = self.operand(argument.as_str(), document)?.as_ref().and_then(shown) else {
                    return Ok(None);
                };
                texts.push(text);
            }
            let Some(text) = shown(&value) else { return Ok(None) };
            let Some(filtered) = filter(name.trim(), text, &texts, document)? else { return Ok(None) };
            document.spend(filtered.len())?;
            value = filtered.into();
        }
        Ok(Some(value))
    }

    /// A site is often built with more than one configuration, so a condition on `site` is never taken as settled.
    pub(super) fn holds(&mut self, condition: &str, document: &mut Document<'_>) -> Result<Option<bool>, String> {
        let Some(found) = COMPARISON.captures(condition) else { return Ok(None) };
        let [left, operator, right] = [1, 2, 3].map(|number| group(&found, number));
        let is_local = |operand: &str| {
            operand.starts_with(['"', '\''])
                || ["include.", "page."].iter().any(|start| operand.starts_with(start))
                || operand.bytes().all(|byte| byte.is_ascii_digit())
                || matches!(operand, "true" | "false" | "nil")
        };
        if !is_local(left) || !is_local(right) {
            return Ok(None);
        }
        let Some(left) = self.operand(left, document)? else { return Ok(None) };
        if operator.is_empty() {
            return Ok(Some(!matches!(left, Value::Null | Value::Bool(false))));
        }
        Ok(self.operand(right, document)?.map(|right| (left == right) == (operator == "==")))
    }

    fn operand(&mut self, written: &str, document: &mut Document<'_>) -> Result<Option<Value>, String> {
        let quoted = ['"', '\''].into_iter().find_map(|quote| written.strip_prefix(quote)?.strip_suffix(quote));
        let value = match (quoted, written.split_once('.')) {
            (Some(text), _) => Some(text.replace("\\\"", "\"").into()),
            _ if written == "nil" => Some(Value::Null),
            _ if let Ok(literal @ (Value::Bool(_) | Value::Number(_))) = written.parse() => Some(literal),
            (_, Some(("include", name))) if !name.contains('.') => {
                self.parameters.get(name).cloned().unwrap_or(Some(Value::Null))
            }
            (_, Some(("page", name))) => document.page_value(name).and_then(plain),
            (_, Some(("site", name))) if let Some(path) = name.strip_prefix("data.") => self.data(path, document)?,
            (_, Some(("site", "baseurl" | "url"))) => document.site_value(written).map_or(Some(Value::Null), plain),
            (_, Some(("site", _))) => document.site_value(written).and_then(plain),
            _ => self.assigned.get(written).cloned().flatten(),
        };
        document.spend(value.as_ref().and_then(Value::as_str).map_or(0, str::len))?;
        Ok(value)
    }

    /// A value in a file of `_data`, which is read only if it is for all of the page's readers.
    fn data(&mut self, path: &str, document: &mut Document<'_>) -> Result<Option<Value>, String> {
        let (name, inside) = path.split_once('.').unwrap_or((path, ""));
        if !self.data.contains_key(name) {
            let files = ["yml", "yaml", "json"].map(|extension| format!("/_data/{name}.{extension}"));
            let data = match files.iter().find(|file| document.peek(file).is_some()) {
                Some(file) => document.data(file, None)?.map(|(_, data)| data),
                None => None,
            };
            self.data.insert(name.to_owned(), data);
        }
        let data = self.data.get(name).and_then(Option::as_ref);
        Ok(data.and_then(|data| inside.split('.').try_fold(data, |value, key| value.get(key))).and_then(plain))
    }
}

/// Lists and tables are of use only to loops, which are not run.
fn plain(value: &Value) -> Option<Value> {
    (!value.is_array() && !value.is_object()).then(|| value.clone())
}

fn shown(value: &Value) -> Option<String> {
    match value {
        Value::Null => Some(String::new()),
        Value::Bool(flag) => Some(flag.to_string()),
        _ => scalar(value),
    }
}

fn filter(
    name: &str,
    text: String,
    arguments: &[String],
    document: &mut Document<'_>,
) -> Result<Option<String>, String> {
    let setting = |name| document.site_value(name).and_then(Value::as_str).unwrap_or_default().trim_end_matches('/');
    let (origin, base) = (setting("site.url"), setting("site.baseurl"));
    Ok(Some(match (name, arguments) {
        ("relative_url" | "absolute_url", []) if text.contains("://") => text,
        ("relative_url", []) => format!("{base}/{}", text.trim_start_matches('/')),
        ("absolute_url", []) => format!("{origin}{base}/{}", text.trim_start_matches('/')),
        ("markdownify" | "smartify", []) => text,
        ("escape" | "xml_escape" | "escape_once", []) => html_escape::encode_text(&text).into_owned(),
        ("strip", []) => text.trim().to_owned(),
        ("strip_newlines", []) => text.replace('\n', ""),
        ("strip_html", []) if !text.contains("<!--") && !text.contains('=') => TAG.replace_all(&text, "").into_owned(),
        ("upcase", []) => text.to_uppercase(),
        ("downcase", []) => text.to_lowercase(),
        ("append", [end]) => text + end,
        ("prepend", [start]) => format!("{start}{text}"),
        ("default", [other]) if text.is_empty() => other.clone(),
        ("default", [_]) => text,
        ("remove", [old]) => text.replace(old, ""),
        ("replace", [old, new]) => {
            document.spend(text.matches(old).count().saturating_mul(new.len()))?;
            text.replace(old, new)
        }
        _ => return Ok(None),
    }))
}
