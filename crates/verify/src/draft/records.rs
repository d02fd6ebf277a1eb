//! The things that an answer is about, each with the placeholders that it fills.

use std::collections::{BTreeMap, BTreeSet};

use crate::knowledge::{is_id_like, is_label_or_time, is_same_key, stem, without_times, words_of};
use crate::reply::{Field, Seen};
use crate::route::Values;

/// The placeholder of a record whose kind no name tells.
pub(super) const UNKNOWN_KIND: &str = "";
const TITLE_KEYS: [&str; 10] =
    ["title", "subject", "name", "filename", "file_name", "summary", "memo", "description", "body", "text"];
/// A list under one of these names is of whatever its tool is about.
const PLAIN_HOLDERS: [&str; 9] =
    ["item", "result", "data", "text", "structured_content", "row", "record", "hit", "matche"];

crate::patterns! {
    ID_IN_LINE = r"(?i)(?:(\p{L}+)[ :=]*)?(?:#|\[|\bid[ :=]+|\A[\s*-]*|\b)((?:\w[\w.-]*)?\d(?:[\w-]*\w)?)";
    SEPARATOR = r#"\s[-–—·]\s|[|\t"“”()\[\]<>;:,#]"#;
}

pub(super) struct Record {
    /// The placeholder that says which it is.
    pub(super) placeholder: String,
    pub(super) values: Values,
    pub(super) title: Option<String>,
}

/// `again` answers the same request, `wanted` are the placeholders of the plan's calls, and `noun` is what the tool is about.
pub(super) fn records_in(seen: &Seen, again: &Seen, wanted: &BTreeSet<String>, noun: &str) -> Vec<Record> {
    let mut groups = BTreeMap::<usize, Vec<&Field>>::new();
    for field in seen.fields().iter().filter(|field| field.depth > 0 || field.is_prose) {
        groups.entry(field.record).or_default().push(field);
    }
    let (mut records, mut heading) = (Vec::new(), noun.to_owned());
    for fields in groups.values() {
        match fields.as_slice() {
            // A request's id is no record.
            [line] if line.is_prose && !again.text.contains(&line.text) => {}
            [line] if line.is_prose => match in_line(line, wanted, &heading) {
                Some(record) => records.push(record),
                None if line.text.trim_end().ends_with(':') => {
                    heading = words_of(&line.text)
                        .map(|word| stem(&word))
                        .find(|word| placeholder_of(word, wanted).is_some())
                        .unwrap_or(heading)
                }
                None => {}
            },
            fields => records.extend(in_object(fields, wanted, noun)),
        }
    }
    records
}

fn in_object(fields: &[&Field], wanted: &BTreeSet<String>, noun: &str) -> Option<Record> {
    let holder = stem(&fields.first()?.holder());
    let kind = if PLAIN_HOLDERS.contains(&holder.as_str()) { noun } else { &holder };
    let mut values = Values::new();
    let mut own = None;
    for placeholder in wanted {
        let is_its_kind = is_same_key(placeholder, kind);
        let form = placeholder.rsplit('_').next().unwrap_or_default();
        let exact = fields.iter().find(|field| field.key == *placeholder);
        let of_kind =
            || [form, "id"].into_iter().find_map(|key| fields.iter().find(|field| is_its_kind && field.key == key));
        let Some(field) = exact.or_else(of_kind).filter(|field| !matches!(field.value(), "" | "null" | "[]")) else {
            continue;
        };
        if is_its_kind || field.record_id.as_ref() == Some(&field.text) {
            own.get_or_insert(placeholder.clone());
            values.insert(placeholder.clone(), field.text.clone());
        }
    }
    if let Some(id) = fields.iter().find(|field| own.is_none() && field.record_id.as_ref() == Some(&field.text)) {
        values.insert(own.insert(UNKNOWN_KIND.to_owned()).clone(), id.text.clone());
    }
    let title = TITLE_KEYS.iter().find_map(|key| fields.iter().find(|field| field.key == *key));
    Some(Record { placeholder: own?, values, title: title.map(|field| field.text.clone()) })
}

fn in_line(line: &Field, wanted: &BTreeSet<String>, heading: &str) -> Option<Record> {
    let text = without_times(&line.text);
    let found = ID_IN_LINE.captures(&text).filter(|_| !is_label_or_time(line))?;
    let (whole, id) = (found.get_match(), found.get(2)?.as_str());
    let named = found.get(1).and_then(|word| placeholder_of(&stem(&word.as_str().to_lowercase()), wanted));
    let is_marked =
        is_id_like(id) || whole.as_str().contains(['#', '[']) || whole.as_str().to_lowercase().contains("id");
    let begins_an_item =
        whole.start() == 0 && found.get(1).is_none() && text.split_at(whole.end()).1.starts_with([':', '.', ')']);
    if named.is_none() && !is_marked && !begins_an_item {
        return None;
    }
    let placeholder = named.or_else(|| placeholder_of(heading, wanted)).unwrap_or_else(|| UNKNOWN_KIND.to_owned());
    let rest = text.replacen(id, "|", 1);
    let title = SEPARATOR
        .split(&rest)
        .map(|part| part.trim_matches(|next: char| !next.is_alphanumeric()))
        .find(|part| part.contains(' '));
    Some(Record {
        values: Values::from([(placeholder.clone(), id.to_owned())]),
        placeholder,
        title: title.map(str::to_owned),
    })
}

fn placeholder_of(kind: &str, wanted: &BTreeSet<String>) -> Option<String> {
    wanted.iter().find(|placeholder| !kind.is_empty() && stem(placeholder) == kind).cloned()
}
