//! Changes one entry in a file's text. Each result is read again, and refused if anything else in it differs.

mod json;
mod toml;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::URL_KEYS;
use super::document::Document;

const CANNOT_EDIT: &str = "its entry cannot be rewritten without changing something else in the file";

/// One step from a table to another. The steps touch as little as they can, so that comments stay.
enum Step<'a> {
    /// Steps inside the table of this key.
    Within(&'a str, Vec<Step<'a>>),
    /// Takes so many items from the start of this key's list, and puts these in their place.
    Restart(&'a str, usize, &'a [Value]),
    Set(&'a str, &'a Value),
    /// The second key and the value take the first key's place, among the same comments.
    Replace(&'a str, &'a str, &'a Value),
    Remove(&'a str),
}

/// The stretch of a file that an edit changed, to take that edit back to the byte. It may hold secrets.
#[derive(Serialize, Deserialize)]
pub(crate) struct Patch {
    before: String,
    after: String,
}

/// `text`, with `entry` in place of what `keys` lead to.
pub(crate) fn with_entry(text: &str, keys: &[String], entry: &Value) -> Result<String, String> {
    let document = Document::parse(text)?.ok_or(CANNOT_EDIT)?;
    let old = keys.iter().try_fold(&document.root, |table, key| table.get(key));
    let (old, new) = old.and_then(Value::as_object).zip(entry.as_object()).ok_or(CANNOT_EDIT)?;
    let steps = keys.iter().rev().fold(steps_between(old, new), |inner, key| vec![Step::Within(key, inner)]);
    let body = text.trim_start_matches('\u{FEFF}');
    let edited = if document.is_toml { toml::edited(body, &steps) } else { json::edited(body, &steps) };
    let edited = format!("{}{}", text.strip_suffix(body).unwrap_or_default(), edited.ok_or(CANNOT_EDIT)?);
    if !differs_only_by(document, &edited, keys, entry) {
        return Err(CANNOT_EDIT.to_owned());
    }
    Ok(edited)
}

fn steps_between<'a>(old: &'a Map<String, Value>, new: &'a Map<String, Value>) -> Vec<Step<'a>> {
    let mut gone = addresses_first(old).into_iter().map(|(key, _)| key).filter(|key| !new.contains_key(*key));
    let mut steps = Vec::new();
    for (key, value) in addresses_first(new) {
        steps.push(match (old.get(key), value) {
            (Some(earlier), _) if earlier == value => continue,
            (Some(Value::Object(earlier)), Value::Object(table)) => Step::Within(key, steps_between(earlier, table)),
            (Some(Value::Array(earlier)), Value::Array(items)) => {
                let kept = earlier.iter().rev().zip(items.iter().rev()).take_while(|(a, b)| a == b).count();
                Step::Restart(key, earlier.len() - kept, items.split_at(items.len() - kept).0)
            }
            (Some(_), _) => Step::Set(key, value),
            (None, _) => gone.next().map_or(Step::Set(key, value), |earlier| Step::Replace(earlier, key, value)),
        });
    }
    steps.extend(gone.map(|key| Step::Remove(key)));
    steps
}

/// A key that is new takes the place of the next that goes, so a command stands where a URL stood.
fn addresses_first(table: &Map<String, Value>) -> Vec<(&String, &Value)> {
    let mut fields = Vec::from_iter(table);
    fields.sort_by_key(|(key, _)| (*key != "command" && !URL_KEYS.contains(&key.as_str()), *key != "args"));
    fields
}

fn differs_only_by(mut document: Document, edited: &str, keys: &[String], entry: &Value) -> bool {
    let Some(place) = keys.iter().try_fold(&mut document.root, |table, key| table.get_mut(key)) else { return false };
    place.clone_from(entry);
    matches!(Document::parse(edited), Ok(Some(read)) if read.root == document.root)
}

impl Patch {
    pub(crate) fn between(before: &str, after: &str) -> Self {
        let (before, after) = (Vec::from_iter(before.chars()), Vec::from_iter(after.chars()));
        let start = before.iter().zip(&after).take_while(|(a, b)| a == b).count();
        let (before, after) = (before.split_at(start).1, after.split_at(start).1);
        let end = before.iter().rev().zip(after.iter().rev()).take_while(|(a, b)| a == b).count();
        let middle = |text: &[char]| text.iter().take(text.len() - end).collect();
        Self { before: middle(before), after: middle(after) }
    }

    /// `text` without the edit, if that stretch is untouched and taking it back leaves `entry` at `keys`.
    pub(crate) fn reversed(&self, text: &str, keys: &[String], entry: &Value) -> Option<String> {
        let reversed = text.replacen(&self.after, &self.before, 1);
        differs_only_by(Document::parse(text).ok()??, &reversed, keys, entry).then_some(reversed)
    }
}
