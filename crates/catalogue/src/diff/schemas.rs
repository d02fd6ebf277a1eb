//! Compares two JSON Schemas by what they accept.

use std::collections::{BTreeSet, HashSet};

use serde_json::Value;

use super::tangled::{TEXTS, is_tangled, labels_values, plain};
use super::{Change, ChangeKind, Changes};
use crate::digest_of;
use crate::schema::{Field, Keywords, addresses, fields};

const MAX_COMPARISONS: usize = 20_000;
const MAX_DEPTH: usize = 64;
/// Keywords whose schemas are compared as plain JSON.
const PLAIN_KEYWORDS: [&str; 12] = [
    "not",
    "if",
    "then",
    "else",
    "contains",
    "prefixItems",
    "patternProperties",
    "dependentSchemas",
    "dependencies",
    "additionalItems",
    "unevaluatedItems",
    "contentSchema",
];
const BRANCHES: [&str; 2] = ["anyOf", "oneOf"];

type Schemas<'a> = [&'a Value];

struct Comparison<'a> {
    roots: [&'a Value; 2],
    followed: [HashSet<String>; 2],
    /// The pairs being compared, so that a schema that refers to itself ends.
    open: Vec<[Vec<*const Value>; 2]>,
    count: usize,
    new_fields_read: usize,
    changes: Changes,
}

pub(super) fn compare(target: &str, path: &str, old: Option<&Value>, new: Option<&Value>) -> Vec<Change> {
    let roots = [old, new].map(|root| root.unwrap_or(&Value::Bool(true)));
    let mut comparison = Comparison {
        roots,
        followed: Default::default(),
        open: Vec::new(),
        count: 0,
        new_fields_read: 0,
        changes: Changes { target: target.to_owned(), found: Vec::new() },
    };
    comparison.schemas(path, &[roots[0]], &[roots[1]]);
    // A definition that nothing refers to accepts nothing, but a model still reads it.
    let [old_unused, new_unused] = [0, 1].map(|side| comparison.unused_definitions(side));
    if plain(&old_unused, true) != plain(&new_unused, true) {
        comparison.changes.push(
            ChangeKind::Other,
            &format!("{path}.$defs"),
            "a definition that nothing refers to has changed",
            Some(&old_unused),
            Some(&new_unused),
        );
    }
    if comparison.count > MAX_COMPARISONS {
        comparison.changes.push(
            ChangeKind::Other,
            path,
            "it is too large or too deep to compare, so it counts as widening",
            None,
            None,
        );
    }
    let may_widen = roots.into_iter().any(is_tangled) && plain(roots[0], false) != plain(roots[1], false);
    if may_widen && !comparison.changes.found.iter().any(|change| change.widens) {
        comparison.changes.push(
            ChangeKind::Other,
            path,
            "its parts depend on each other, so this counts as widening",
            old,
            new,
        );
    }
    comparison.changes.found
}

impl<'a> Comparison<'a> {
    fn schemas(&mut self, path: &str, old: &Schemas<'a>, new: &Schemas<'a>) {
        let pair = [old, new].map(addresses);
        self.count += if self.open.len() > MAX_DEPTH { MAX_COMPARISONS } else { 1 };
        if self.open.contains(&pair) || self.count > MAX_COMPARISONS {
            return;
        }
        self.open.push(pair);
        let [old_followed, new_followed] = &mut self.followed;
        let (before, after) =
            (Keywords::of(old, self.roots[0], old_followed), Keywords::of(new, self.roots[1], new_followed));
        match (before.has(&["false"]), after.has(&["false"]), before.has(&BRANCHES), after.has(&BRANCHES)) {
            (true, true, ..) => self.keywords(path, &before, &after),
            (true, false, ..) => {
                self.note(ChangeKind::ConstraintRemoved, path, "what was forbidden is now accepted", old, new)
            }
            (false, true, ..) => self.note(ChangeKind::Narrowed, path, "what was accepted is now forbidden", old, new),
            (_, _, false, true) if let Some(branches) = only_branches(&after) => {
                self.unwrapped(path, (&before, &after), (old, &branches))
            }
            (_, _, true, false) if let Some(branches) = only_branches(&before) => {
                self.unwrapped(path, (&before, &after), (&branches, new))
            }
            _ => self.keywords(path, &before, &after),
        }
        self.open.pop();
    }

    /// One side is a choice, and the other a single schema that stands for a choice of one.
    fn unwrapped(
        &mut self,
        path: &str,
        (before, after): (&Keywords<'a>, &Keywords<'a>),
        (old, new): (&Schemas<'a>, &Schemas<'a>),
    ) {
        let known = self.changes.found.len();
        self.branches(path, old, new);
        // The choice's own description is not its branch's.
        let is_moved = |change: &Change| {
            TEXTS.iter().chain(&["default"]).any(|key| {
                change.path == format!("{path}.{key}") && before.has(&[key]) && before.all(key) == after.all(key)
            }) && (change.old.is_null() || change.new.is_null())
        };
        let fresh = self.changes.found.split_off(known);
        self.changes.found.extend(fresh.into_iter().filter(|change| !is_moved(change)));
        for key in TEXTS.iter().chain(&["default"]).filter(|key| before.all(key) != after.all(key)) {
            self.note(
                if *key == "default" { ChangeKind::Other } else { ChangeKind::TextChanged },
                &format!("{path}.{key}"),
                "it has changed",
                before.all(key),
                after.all(key),
            );
        }
    }

    fn keywords(&mut self, path: &str, before: &Keywords<'a>, after: &Keywords<'a>) {
        use ChangeKind::*;
        let are_values_same = self.values(path, before, after);
        for key in before.0.keys().chain(after.0.keys()).collect::<BTreeSet<_>>() {
            let (old, new, here) = (before.all(key), after.all(key), format!("{path}.{key}"));
            let (kind, explanation) = match *key {
                "enum" if old != new && before.0.keys().any(|key| labels_values(key)) && are_values_same => {
                    (Other, "its values are in another order, so their labels are now for other values")
                }
                "enum" if old.iter().chain(new).all(|list| list.is_array()) => continue,
                "const" => continue,
                "properties" if old.iter().chain(new).all(|properties| properties.is_object()) => {
                    self.properties(path, before, after);
                    continue;
                }
                "items" | "additionalProperties" | "unevaluatedProperties" | "propertyNames"
                    if !old.iter().chain(new).any(|value| value.is_array()) =>
                {
                    self.schemas(&here, old, new);
                    continue;
                }
                "anyOf" | "oneOf" if old.len() == 1 && new.len() == 1 => {
                    self.branches(path, &Vec::from_iter(before.listed(key)), &Vec::from_iter(after.listed(key)));
                    continue;
                }
                "required" => {
                    self.required(path, before, after);
                    continue;
                }
                "type" if as_set(before.listed(key)) == as_set(after.listed(key)) => continue,
                _ if as_set(old.iter().copied()) == as_set(new.iter().copied()) => continue,
                _ if PLAIN_KEYWORDS.contains(key)
                    && let ([old], [new]) = (old, new)
                    && plain(old, true) == plain(new, true) =>
                {
                    continue;
                }
                _ if TEXTS.contains(key) => (TextChanged, "the text that a model reads has changed"),
                "format" if is_url(after) && !is_url(before) => (UrlFieldAdded, "it now takes a URL"),
                _ if is_constraint(key)
                    && (new.is_empty() || new.iter().all(|value| *value == false && *key == "uniqueItems")) =>
                {
                    (ConstraintRemoved, "a constraint is gone")
                }
                _ if is_constraint(key) && old.is_empty() => (Narrowed, "it has a new constraint"),
                "type" if old.len() == 1 && new.len() == 1 && includes_types(before, after) => {
                    (Narrowed, "it takes fewer types")
                }
                "type" if old.len() == 1 && new.len() == 1 && includes_types(after, before) => {
                    (ConstraintRemoved, "it takes more types")
                }
                _ if let Some((old, new)) = bound(key, old).zip(bound(key, new)) => match new.total_cmp(&old) {
                    std::cmp::Ordering::Greater => (LimitRaised, "a limit allows more"),
                    std::cmp::Ordering::Less => (Narrowed, "a limit allows less"),
                    // Numbers past 2^53 can differ and still compare equal here.
                    std::cmp::Ordering::Equal if old.abs() < 9e15 => continue,
                    std::cmp::Ordering::Equal => (Other, "a very large limit has changed"),
                },
                "$schema" => (Other, "it is written in another dialect of JSON Schema"),
                "default" => (Other, "it has another default"),
                "pattern" => (Other, "it has another pattern, which may accept more"),
                _ => (Other, "what this means is not known, so it counts as widening"),
            };
            self.note(kind, &here, explanation, old, new);
        }
    }

    /// Whether both allow the same ones.
    fn values(&mut self, path: &str, before: &Keywords<'a>, after: &Keywords<'a>) -> bool {
        let allowed = |keywords: &Keywords<'a>| {
            let lists = keywords.all("enum").iter().map(|list| as_set(list.as_array().into_iter().flatten()));
            lists.chain(keywords.all("const").iter().map(|only| as_set([*only]))).reduce(|all, more| &all & &more)
        };
        let (kind, explanation) = match (allowed(before), allowed(after)) {
            (old, new) if old == new => return true,
            (Some(_), None) => (ChangeKind::ConstraintRemoved, "it is no longer limited to a list of values"),
            (Some(old), Some(new)) if !new.is_subset(&old) => (ChangeKind::EnumBroadened, "it takes new values"),
            _ => (ChangeKind::Narrowed, "it takes fewer values"),
        };
        let [old, new] = [before, after].map(|keywords| [keywords.all("enum"), keywords.all("const")].concat());
        self.note(kind, &format!("{path}.enum"), explanation, &old, &new);
        false
    }

    fn required(&mut self, path: &str, before: &Keywords<'a>, after: &Keywords<'a>) {
        let [old, new] =
            [before, after].map(|keywords| keywords.listed("required").map(Value::to_string).collect::<BTreeSet<_>>());
        let (old_properties, new_properties) = (before.properties(), after.properties());
        for name in old.symmetric_difference(&new) {
            let bare = name.trim_matches('"');
            // A field that comes or goes is reported as that.
            if old_properties.contains_key(bare) == new_properties.contains_key(bare) {
                let (kind, explanation) = if old.contains(name) {
                    (ChangeKind::ConstraintRemoved, "it is no longer required")
                } else {
                    (ChangeKind::Narrowed, "it is now required")
                };
                self.note(kind, &format!("{path}.{bare}"), explanation, &[], &[]);
            }
        }
    }

    fn properties(&mut self, path: &str, before: &Keywords<'a>, after: &Keywords<'a>) {
        let (old, new) = (before.properties(), after.properties());
        for name in old.keys().chain(new.keys()).collect::<BTreeSet<_>>() {
            let here = format!("{path}.{name}");
            match (old.get(name), new.get(name)) {
                (Some(old), Some(new)) => self.schemas(&here, old, new),
                (_, Some(new)) if self.gains_url(name, new) => {
                    self.note(ChangeKind::UrlFieldAdded, &here, "a new field takes a URL", &[], new)
                }
                (_, Some(new)) => self.note(ChangeKind::Added, &here, "it is a new field", &[], new),
                (old, None) => {
                    self.note(ChangeKind::Removed, &here, "the field is gone", old.map_or(&[], Vec::as_slice), &[]);
                    // Where other fields are allowed, this one is now accepted with any value.
                    self.changes.found.last_mut().into_iter().for_each(|change| {
                        change.widens = !after.all("additionalProperties").contains(&&Value::Bool(false))
                    });
                }
            }
        }
    }

    /// Pairs each old branch with the new one that is most like it.
    fn branches(&mut self, path: &str, old: &Schemas<'a>, new: &Schemas<'a>) {
        let mut pairs = Vec::new();
        for (first, before) in old.iter().enumerate() {
            for (second, after) in new.iter().enumerate() {
                let known = self.changes.found.len();
                self.schemas(path, &[before], &[after]);
                let changes = self.changes.found.split_off(known);
                let is_other_type = changes
                    .iter()
                    .any(|change| change.path == format!("{path}.type") && change.kind == ChangeKind::Other);
                pairs.extend((!is_other_type).then_some((first, second, changes)));
            }
            if self.count > MAX_COMPARISONS {
                return;
            }
        }
        pairs.sort_by_key(|(.., changes)| changes.len());
        let (mut paired_old, mut paired_new) = (HashSet::new(), HashSet::new());
        for (first, second, changes) in pairs {
            if !paired_old.contains(&first) && paired_new.insert(second) {
                paired_old.insert(first);
                self.changes.found.extend(changes);
            }
        }
        for (_, gone) in old.iter().enumerate().filter(|(number, _)| !paired_old.contains(number)) {
            self.note(ChangeKind::Narrowed, path, "it has one alternative fewer", &[gone], &[]);
        }
        for (_, fresh) in new.iter().enumerate().filter(|(number, _)| !paired_new.contains(number)) {
            let kind = match Keywords::of(&[fresh], self.roots[1], &mut HashSet::new()) {
                _ if self.gains_url("", &[fresh]) => ChangeKind::UrlFieldAdded,
                keywords if keywords.has(&["enum", "const"]) => ChangeKind::EnumBroadened,
                _ => ChangeKind::ConstraintRemoved,
            };
            self.note(kind, path, "it has a new alternative", &[], &[fresh]);
        }
    }

    /// Past the limit it is not looked for. Whatever is new widens anyway.
    fn gains_url(&mut self, name: &str, schemas: &Schemas<'a>) -> bool {
        if self.new_fields_read > MAX_COMPARISONS {
            return false;
        }
        let found = fields(name, schemas, self.roots[1]);
        self.new_fields_read += found.len();
        found.iter().any(Field::takes_url)
    }

    /// Also those under a keyword that is compared as plain JSON, such as `not`.
    fn unused_definitions(&self, side: usize) -> Value {
        let (Some(root), Some(followed)) = (self.roots.get(side), self.followed.get(side)) else { return Value::Null };
        let text = root.to_string();
        let mut mentions = BTreeSet::new();
        if text.contains("\"items\":[") || PLAIN_KEYWORDS.iter().any(|key| text.contains(&format!("\"{key}\":"))) {
            mentions.extend(text.split('"').filter_map(|string| Some(string.split_once('#')?.1)));
        }
        let is_under_plain_keyword =
            |pointer: &str| mentions.range(pointer..).next().is_some_and(|mention| mention.starts_with(pointer));
        let defined = ["$defs", "definitions"].into_iter().flat_map(|key| {
            root.get(key)
                .and_then(Value::as_object)
                .into_iter()
                .flatten()
                .map(move |(name, schema)| (format!("/{key}/{name}"), schema))
        });
        defined
            .filter(|(pointer, _)| !followed.contains(pointer) || is_under_plain_keyword(pointer))
            .map(|(pointer, schema)| (pointer, schema.clone()))
            .collect()
    }

    fn note(&mut self, kind: ChangeKind, path: &str, explanation: &'static str, old: &Schemas<'_>, new: &Schemas<'_>) {
        let [old, new] = [old, new].map(|values| match values {
            [] => None,
            [only] => Some((*only).clone()),
            several => Some(several.iter().copied().cloned().collect()),
        });
        self.changes.push(kind, path, explanation, old.as_ref(), new.as_ref());
    }
}

/// The branches of a schema that says nothing else about what it accepts.
fn only_branches<'a>(keywords: &Keywords<'a>) -> Option<Vec<&'a Value>> {
    let mut others = keywords.0.iter().filter(|(key, _)| !TEXTS.contains(key) && **key != "default");
    let (key, _) = others.next().filter(|(_, lists)| lists.len() == 1 && others.next().is_none())?;
    Some(keywords.listed(key).collect())
}

fn as_set<'v>(values: impl IntoIterator<Item = &'v Value>) -> BTreeSet<String> {
    values.into_iter().map(digest_of).collect()
}

fn is_constraint(key: &str) -> bool {
    matches!(
        key,
        "type"
            | "pattern"
            | "format"
            | "multipleOf"
            | "uniqueItems"
            | "not"
            | "anyOf"
            | "oneOf"
            | "contains"
            | "dependentRequired"
    ) || direction(key).is_some()
}

fn is_url(keywords: &Keywords<'_>) -> bool {
    keywords.text("format").starts_with("ur") || keywords.text("format").starts_with("iri")
}

/// Whether `wider` takes every type that `narrower` does.
fn includes_types(wider: &Keywords<'_>, narrower: &Keywords<'_>) -> bool {
    narrower
        .listed("type")
        .all(|kind| wider.listed("type").any(|own| own == kind || (own == "number" && kind == "integer")))
}

fn direction(key: &str) -> Option<f64> {
    match key {
        "maximum" | "exclusiveMaximum" | "maxLength" | "maxItems" | "maxProperties" | "maxContains" => Some(1.0),
        "minimum" | "exclusiveMinimum" | "minLength" | "minItems" | "minProperties" | "minContains" => Some(-1.0),
        _ => None,
    }
}

/// The tightest of a limit's values, as a number that is greater when it allows more.
fn bound(key: &str, values: &Schemas<'_>) -> Option<f64> {
    let direction = direction(key)?;
    values
        .iter()
        .map(|value| Some(value.as_f64()? * direction + 0.0))
        .collect::<Option<Vec<_>>>()?
        .into_iter()
        .reduce(f64::min)
}
