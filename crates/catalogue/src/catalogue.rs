use std::collections::BTreeSet;

use scopewell_mcp::{Era, Section};
use serde::{Serialize, Serializer};
use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::secrets::scrubbed;

/// Raw JSON throughout, so that a field that no revision defines is pinned like any other.
#[derive(Clone, Debug, Default)]
pub struct Catalogue {
    /// Its identity, capabilities and instructions.
    pub server: Value,
    /// Client capabilities that were offered, since a server may list more for some.
    pub offered: BTreeSet<String>,
    /// The era that the server spoke when it was fetched. It is a hint for the next handshake, and in no digest.
    pub era: Option<Era>,
    lists: [Vec<Value>; 4],
}

impl Catalogue {
    /// The revision that was agreed is a fact about a connection, so it is left out.
    pub fn new(mut server: Value, offered: BTreeSet<String>, mut lists: [Vec<Value>; 4]) -> Self {
        server.as_object_mut().map(|fields| fields.shift_remove("protocolVersion"));
        for (section, items) in Section::ALL.iter().zip(&mut lists) {
            items.sort_by_cached_key(|item| (section.name_of(item).to_owned(), digest_of(item)));
        }
        Self { server, offered, era: None, lists }
    }

    /// In order of name.
    pub fn items(&self, section: Section) -> &[Value] {
        self.lists.get(section as usize).map_or(&[], Vec::as_slice)
    }

    /// All the items of that name. A sound server has at most one.
    pub fn named(&self, section: Section, name: &str) -> &[Value] {
        let items = self.items(section);
        let rest = items.split_at(items.partition_point(|item| section.name_of(item) < name)).1;
        rest.split_at(rest.partition_point(|item| section.name_of(item) == name)).0
    }

    #[must_use]
    pub fn with(&self, section: Section, items: Vec<Value>) -> Self {
        let mut lists = self.lists.clone();
        lists.get_mut(section as usize).into_iter().for_each(|list| list.clone_from(&items));
        Self { era: self.era, ..Self::new(self.server.clone(), self.offered.clone(), lists) }
    }

    /// This one, with each of `secrets` replaced wherever the server has repeated it.
    pub(crate) fn without(&self, secrets: &[&str]) -> Self {
        let lists = self.lists.each_ref().map(|items| items.iter().map(|item| scrubbed(item, secrets)).collect());
        Self { era: self.era, ..Self::new(scrubbed(&self.server, secrets), self.offered.clone(), lists) }
    }

    /// What a change's target names here, or null.
    pub fn part(&self, target: &str) -> Value {
        match (self.items_at(target), self.server.as_object()) {
            (Some((_, _, [])), _) | (None, None) => Value::Null,
            (Some((_, _, [item])), _) => item.clone(),
            (Some((_, _, items)), _) => items.into(),
            (None, Some(fields)) if target == "instructions" => fields.get(target).cloned().unwrap_or_default(),
            (None, Some(fields)) => fields.clone().into_iter().filter(|(key, _)| key != "instructions").collect(),
        }
    }

    /// This one, with a change's target as `other` has it.
    #[must_use]
    pub fn taking(&self, target: &str, other: &Self) -> Self {
        if let Some((section, name, items)) = other.items_at(target) {
            let kept = self.items(section).iter().filter(|item| section.name_of(item) != name);
            return self.with(section, kept.chain(items).cloned().collect());
        }
        let is_taken = |key: &str| target == target_of_field(key);
        let fields = |of: &Self, taken| {
            of.server.as_object().cloned().into_iter().flatten().filter(move |(key, _)| is_taken(key) == taken)
        };
        Self { server: fields(self, false).chain(fields(other, true)).collect(), ..self.clone() }
    }

    fn items_at<'t>(&self, target: &'t str) -> Option<(Section, &'t str, &[Value])> {
        let (field, name) = target.split_once('/')?;
        let section = Section::ALL.into_iter().find(|section| section.field() == field)?;
        Some((section, name, self.named(section, name)))
    }

    pub fn offers(&self, capability: &str) -> bool {
        self.server
            .pointer(&format!("/capabilities/{capability}"))
            .is_some_and(|offered| !offered.is_null() && offered != false)
    }

    pub fn digest(&self) -> String {
        let lists = self.lists.each_ref().map(|items| Vec::from_iter(items.iter().map(Sorted)));
        digest_of_sorted(&(Sorted(&self.server), &self.offered, lists))
    }
}

/// What a change or a finding names, for a field of the server's introduction.
pub(crate) fn target_of_field(key: &str) -> &'static str {
    if key == "instructions" { "instructions" } else { "server" }
}

/// Over compact JSON with sorted keys. Numbers keep all their digits.
pub fn digest_of(value: &Value) -> String {
    digest_of_sorted(&Sorted(value))
}

fn digest_of_sorted(sorted: &impl Serialize) -> String {
    // Every key is a text, so this cannot fail.
    let text = serde_json::to_vec(sorted).unwrap_or_default();
    format!("sha256:{}", hex::encode(Sha256::digest(text)))
}

/// Writes a value with sorted keys, without a copy of it.
struct Sorted<'a>(&'a Value);

impl Serialize for Sorted<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Value::Array(items) => serializer.collect_seq(items.iter().map(Sorted)),
            Value::Object(fields) => {
                let mut fields = Vec::from_iter(fields);
                fields.sort_unstable_by_key(|(key, _)| *key);
                serializer.collect_map(fields.into_iter().map(|(key, value)| (key, Sorted(value))))
            }
            other => other.serialize(serializer),
        }
    }
}
