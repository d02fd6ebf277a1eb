//! What changed between two catalogues, by kind. Order never matters, and what cannot be classified widens.

mod hints;
mod schemas;
mod tangled;

use std::collections::BTreeSet;
use std::fmt;

use scopewell_mcp::Section;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Catalogue;
use crate::catalogue::target_of_field;
use crate::schema::{Field, Keywords, snake_case};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ChangeKind {
    Added,
    Removed,
    TextChanged,
    ConstraintRemoved,
    EnumBroadened,
    UrlFieldAdded,
    LimitRaised,
    BecameWritable,
    ConfirmationEnded,
    HintRelaxed,
    SourceChanged,
    Narrowed,
    IdentityChanged,
    Other,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Change {
    pub kind: ChangeKind,
    /// `server`, `instructions`, `source`, or an item such as `tools/read_file`.
    pub target: String,
    /// The place inside the target.
    pub path: String,
    /// The server may now accept or do more, or be checked less.
    pub widens: bool,
    pub explanation: String,
    pub old: Value,
    pub new: Value,
}

/// The changes to one target.
struct Changes {
    target: String,
    found: Vec<Change>,
}

pub fn diff(old: &Catalogue, new: &Catalogue) -> Vec<Change> {
    let mut changes = Vec::new();
    for (key, old, new) in differing(Some(&old.server), Some(&new.server)) {
        let mut own = Changes { target: target_of_field(key).to_owned(), found: Vec::new() };
        match key {
            "instructions" => own.push(ChangeKind::TextChanged, "", "what the model is told has changed", old, new),
            "serverInfo" => {
                own.push(ChangeKind::IdentityChanged, key, "the server describes itself differently", old, new)
            }
            "capabilities" => {
                for (name, old, new) in differing(old, new) {
                    let (kind, explanation) =
                        presence(old, new).unwrap_or((ChangeKind::Other, "a capability has other settings"));
                    own.push(kind, &format!("capabilities.{name}"), explanation, old, new);
                }
            }
            _ => own.unknown(key, old, new),
        }
        changes.append(&mut own.found);
    }
    for section in Section::ALL {
        let names: BTreeSet<_> =
            old.items(section).iter().chain(new.items(section)).map(|item| section.name_of(item)).collect();
        changes.extend(
            names.into_iter().flat_map(|name| diff_item(section, old.named(section, name), new.named(section, name))),
        );
    }
    changes
}

impl Catalogue {
    /// This one, with each part in which [`diff`] finds no change written as `pinned` has it. So its digest is that of
    /// `pinned` exactly when nothing has changed.
    #[must_use]
    pub fn aligned_with(&self, pinned: &Self) -> Self {
        let changed: BTreeSet<_> = diff(pinned, self).into_iter().map(|change| change.target).collect();
        let lists = Section::ALL.map(|section| {
            let is_changed = |item: &&Value| changed.contains(&section.target(item));
            let unchanged = pinned.items(section).iter().filter(|item| !is_changed(item));
            unchanged.chain(self.items(section).iter().filter(is_changed)).cloned().collect()
        });
        let server = if changed.contains("server") || changed.contains("instructions") { self } else { pinned };
        Self::new(server.server.clone(), self.offered.clone(), lists)
    }
}

/// The changes between the items of one name, of which a sound server has at most one.
pub fn diff_item(section: Section, old: &[Value], new: &[Value]) -> Vec<Change> {
    let Some(any) = old.first().or(new.first()).filter(|_| old != new) else { return Vec::new() };
    let mut changes = Changes { target: section.target(any), found: Vec::new() };
    match (old, new) {
        ([], [new]) => changes.push(ChangeKind::Added, "", "it is new", None, Some(new)),
        ([old], []) => changes.push(ChangeKind::Removed, "", "it is gone", Some(old), None),
        ([old], [new]) => changes.item(old, new),
        _ => changes.push(
            ChangeKind::Other,
            "",
            "more than one item has this name",
            Some(&old.into()),
            Some(&new.into()),
        ),
    }
    changes.found
}

impl Changes {
    fn push(
        &mut self,
        kind: ChangeKind,
        path: &str,
        explanation: &'static str,
        old: Option<&Value>,
        new: Option<&Value>,
    ) {
        let widens = !matches!(
            kind,
            ChangeKind::Removed | ChangeKind::TextChanged | ChangeKind::Narrowed | ChangeKind::IdentityChanged
        );
        self.found.push(Change {
            kind,
            target: self.target.clone(),
            path: path.to_owned(),
            widens,
            explanation: explanation.to_owned(),
            old: old.cloned().unwrap_or_default(),
            new: new.cloned().unwrap_or_default(),
        });
    }

    fn unknown(&mut self, path: &str, old: Option<&Value>, new: Option<&Value>) {
        self.push(ChangeKind::Other, path, "what this means is not known, so it counts as widening", old, new);
    }

    fn item(&mut self, old: &Value, new: &Value) {
        for (key, before, after) in differing(Some(old), Some(new)) {
            match key {
                "description" | "title" | "name" => {
                    self.push(ChangeKind::TextChanged, key, "the text that a model reads has changed", before, after)
                }
                "inputSchema" => {
                    self.found.extend(schemas::compare(&self.target, key, before, after));
                    self.unmarked_urls(old, new);
                }
                "outputSchema" => {
                    let (texts, shapes): (Vec<_>, Vec<_>) = schemas::compare(&self.target, key, before, after)
                        .into_iter()
                        .partition(|change| change.kind == ChangeKind::TextChanged);
                    self.found.extend(texts);
                    if !shapes.is_empty() || before.is_none() != after.is_none() {
                        self.push(ChangeKind::Other, key, "what it returns has another shape", before, after);
                    }
                }
                "annotations" => self.annotations(before, after),
                "arguments" => self.arguments(before, after),
                _ => self.unknown(key, before, after),
            }
        }
    }

    /// A prompt's.
    fn arguments(&mut self, old: Option<&Value>, new: Option<&Value>) {
        let listed = |list: Option<&Value>| list.and_then(Value::as_array).cloned().unwrap_or_default();
        let [old_named, new_named] = [old, new].map(|list| {
            listed(list)
                .into_iter()
                .map(|argument| (Section::Prompts.name_of(&argument).to_owned(), argument))
                .collect::<Value>()
        });
        if [(old, &old_named), (new, &new_named)].iter().any(|(list, named)| {
            list.is_some_and(|list| list.as_array().map(Vec::len) != named.as_object().map(|named| named.len()))
        }) {
            return self.unknown("arguments", old, new);
        }
        for (name, old, new) in differing(Some(&old_named), Some(&new_named)) {
            let path = format!("arguments.{name}");
            if old.is_none()
                && (Field { path: String::new(), name: snake_case(name), keywords: Keywords::default() }).takes_url()
            {
                self.push(ChangeKind::UrlFieldAdded, &path, "a new argument takes a URL", old, new);
            } else if let Some((kind, explanation)) = presence(old, new) {
                self.push(kind, &path, explanation, old, new);
            }
            for (key, old, new) in differing(old, new).filter(|_| old.and(new).is_some()) {
                let path = format!("{path}.{key}");
                match key {
                    "required" if new == Some(&Value::Bool(true)) => {
                        self.push(ChangeKind::Narrowed, &path, "it is now required", old, new)
                    }
                    "required" if old == Some(&Value::Bool(true)) => {
                        self.push(ChangeKind::ConstraintRemoved, &path, "it is no longer required", old, new)
                    }
                    "description" | "title" | "required" => {
                        self.push(ChangeKind::TextChanged, &path, "the text that a model reads has changed", old, new)
                    }
                    _ => self.unknown(&path, old, new),
                }
            }
        }
    }
}

fn presence(old: Option<&Value>, new: Option<&Value>) -> Option<(ChangeKind, &'static str)> {
    old.xor(new)
        .map(|_| if old.is_none() { (ChangeKind::Added, "it is new") } else { (ChangeKind::Removed, "it is gone") })
}

/// The fields in which two objects differ. Null is the same as absent, and a value that is no object is one field.
fn differing<'a>(
    old: Option<&'a Value>,
    new: Option<&'a Value>,
) -> impl Iterator<Item = (&'a str, Option<&'a Value>, Option<&'a Value>)> {
    let keys_of = |value: &'a Value| {
        value.as_object().map_or_else(|| vec![""], |fields| fields.keys().map(String::as_str).collect())
    };
    let keys: BTreeSet<_> = [old, new].into_iter().flatten().flat_map(keys_of).collect();
    let get = |value: Option<&'a Value>, key: &str| {
        value
            .and_then(|value| if value.is_object() { value.get(key) } else { key.is_empty().then_some(value) })
            .filter(|value| !value.is_null())
    };
    keys.into_iter().map(move |key| (key, get(old, key), get(new, key))).filter(|(_, old, new)| old != new)
}

impl fmt::Display for Change {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { kind, target, path, widens, explanation, old, new } = self;
        let kind = serde_json::to_value(kind).unwrap_or_default();
        let mut text = format!(
            "{} {}  {target} {path}: {explanation}",
            if *widens { "WIDENS" } else { "      " },
            kind.as_str().unwrap_or_default()
        );
        // In full: the end of a long description is where an addition would hide.
        text.extend(
            [("-", old), ("+", new)]
                .iter()
                .filter(|(_, value)| !value.is_null())
                .map(|(sign, value)| format!("\n         {sign} {value}")),
        );
        formatter.write_str(&scopewell_page::invisible::reveal(&text))
    }
}
