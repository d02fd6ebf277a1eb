//! The entries of a list of parameters, exceptions or the like.

use super::Item;
use crate::scanning::{dedented, group, indented};

scopewell_page::patterns! {
    /// `name (type): text`, where the name may be a role.
    GOOGLE_ITEM = r"\A((?::[\w:]+:)?`[^`]+`|[\w*\\][\w.,*\\ \[\]|]*?)(?: *\((.*?)\))? *:(?: +(.*))?\z";
    NUMPY_ITEM = r"\A(.*?)(?: +: *|: +)(.*)\z";
}

pub(super) fn google(list: &str, lines: &[&str]) -> Vec<Item> {
    // One value's description often goes on without being indented.
    if matches!(list, "Returns" | "Yields" | "Receives") {
        return vec![named("", "", lines.first().copied().unwrap_or_default(), lines.get(1..).unwrap_or_default())];
    }
    let item = |(line, more): (&str, &[&str])| match GOOGLE_ITEM.captures(line) {
        Some(found) => named(group(&found, 1), group(&found, 2), group(&found, 3), more),
        None => as_written(line, more),
    };
    entries(lines).into_iter().map(item).collect()
}

pub(super) fn numpy(lines: &[&str]) -> Vec<Item> {
    let item = |(line, more): (&str, &[&str])| match NUMPY_ITEM.captures(line) {
        _ if line.starts_with("..") || line.starts_with("<!--") => as_written(line, more),
        Some(found) => named(group(&found, 1), group(&found, 2), "", more),
        None => named(line, "", "", more),
    };
    entries(lines).into_iter().map(item).collect()
}

/// Each line that is not indented, with those that are indented under it.
fn entries<'l, 't>(mut lines: &'l [&'t str]) -> Vec<(&'t str, &'l [&'t str])> {
    let mut entries = Vec::new();
    while let Some((line, rest)) = lines.split_first() {
        lines = rest;
        if !line.is_empty() {
            let more;
            (more, lines) = indented(rest, 0);
            entries.push((*line, more));
        }
    }
    entries
}

pub(super) fn named(name: &str, kind: &str, first: &str, more: &[&str]) -> Item {
    // What is indented under a comment is part of it.
    let more = if first.starts_with("..") { more.to_vec() } else { dedented(more) };
    let lines = [first].into_iter().chain(more).map(str::to_owned).collect();
    Item { name: name.trim().to_owned(), kind: kind.trim().to_owned(), lines }
}

fn as_written(first: &str, more: &[&str]) -> Item {
    Item { lines: [first].iter().chain(more).map(|line| (*line).to_owned()).collect(), ..Item::default() }
}
