//! Edits TOML.

use serde_json::Value;
use toml_edit::{Array, DocumentMut, Item, TableLike};

use super::Step;

pub(super) fn edited(text: &str, steps: &[Step<'_>]) -> Option<String> {
    let mut document: DocumentMut = text.parse().ok()?;
    let before = document.to_string();
    take(document.as_table_mut(), steps)?;
    with_changed_lines(text, &before, &document.to_string())
}

fn take(table: &mut dyn TableLike, steps: &[Step<'_>]) -> Option<()> {
    for step in steps {
        match step {
            Step::Within(key, inner) => take(table.get_mut(key)?.as_table_like_mut()?, inner)?,
            Step::Restart(key, dropped, items) => restart(table.get_mut(key)?.as_array_mut()?, *dropped, items)?,
            Step::Set(key, value) => match table.get_mut(key) {
                Some(item) => *item = in_place_of(item, value)?,
                None => drop(table.insert(key, Item::Value(value_of(value)?))),
            },
            Step::Replace(old_key, key, value) => {
                let comments = table.key(old_key)?.leaf_decor().clone();
                let old = table.remove(old_key)?;
                table.insert(key, in_place_of(&old, value)?);
                if old.is_value() {
                    *table.key_mut(key)?.leaf_decor_mut() = comments;
                }
            }
            Step::Remove(key) => drop(table.remove(key)?),
        }
    }
    Some(())
}

fn restart(list: &mut Array, dropped: usize, items: &[Value]) -> Option<()> {
    for _ in 0..dropped {
        list.remove(0);
    }
    // The item that was first may now follow a comma.
    if let Some(first) = list.get_mut(0)
        && first
            .decor()
            .prefix()
            .and_then(|space| space.as_str())
            .is_some_and(|space| space.trim_matches(' ').is_empty())
    {
        first.decor_mut().set_prefix(if items.is_empty() { "" } else { " " });
    }
    for (place, item) in items.iter().enumerate() {
        list.insert_formatted(place, value_of(item)?);
    }
    Some(())
}

/// With the comment that follows `old`.
fn in_place_of(old: &Item, value: &Value) -> Option<Item> {
    let mut new = value_of(value)?;
    if let Some(old) = old.as_value() {
        new.decor_mut().clone_from(old.decor());
    }
    Some(Item::Value(new))
}

fn value_of(value: &Value) -> Option<toml_edit::Value> {
    match value {
        Value::Null => None,
        Value::String(text) => Some(text.into()),
        Value::Bool(_) | Value::Number(_) => value.to_string().parse().ok(),
        Value::Array(items) => items.iter().map(value_of).collect(),
        Value::Object(fields) => fields.iter().map(|(key, field)| Some((key, value_of(field)?))).collect(),
    }
}

/// The library writes its own line ends and gathers dotted keys. So only the lines in which its `after` differs from
/// its `before` are taken from it.
fn with_changed_lines(text: &str, before: &str, after: &str) -> Option<String> {
    let (before, after) = (Vec::from_iter(before.lines()), Vec::from_iter(after.lines()));
    let start = before.iter().zip(&after).take_while(|(a, b)| a == b).count();
    let (before, after) = (before.get(start..)?, after.get(start..)?);
    let end = before.iter().rev().zip(after.iter().rev()).take_while(|(a, b)| a == b).count();

    let lines = Vec::from_iter(text.split_inclusive('\n'));
    let (head, rest) = lines.split_at_checked(start)?;
    let (replaced, tail) = rest.split_at_checked(before.len() - end)?;
    let neighbour = replaced.iter().chain(&lines).find(|line| line.ends_with('\n'));
    let line_end = if neighbour.is_some_and(|line| line.ends_with("\r\n")) { "\r\n" } else { "\n" };
    let mut edited = head.concat();
    for line in after.iter().take(after.len() - end) {
        let kept = replaced.iter().find(|old| old.ends_with('\n') && old.lines().next() == Some(line));
        edited += &kept.map_or_else(|| format!("{line}{line_end}"), |old| (*old).to_owned());
    }
    if tail.is_empty() && !text.ends_with('\n') {
        edited.truncate(edited.trim_end_matches(['\r', '\n']).len());
    }
    Some(edited + &tail.concat())
}
