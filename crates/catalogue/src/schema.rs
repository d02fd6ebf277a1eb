//! Reading a JSON Schema as what it means: through `$ref` and `allOf`, and never through the network.

use std::collections::{BTreeMap, HashSet};

use serde_json::Value;

const MAX_PARTS: usize = 64;
const MAX_FIELDS: usize = 10_000;
/// Stands for a keyword whose value is a part that cannot be read as a schema, so that it is still compared.
const NO_SCHEMA: &str = "(not a schema)";

crate::patterns! {
    URL_NAME = r"(?:\A|_)(?:urls?|uris?|href|endpoint|webhook|callback|link|host|hostname)(?:_|\z)";
    URL_WORDS = r"\A\W*(?:(?:[Tt]he|[Aa]n?|[Tt]arget|[Ff]ull|HTTPS?) )*URLs?\b|\bURL (?:to|of|that) ";
    WORD_START = r"([a-z0-9])([A-Z])";
}

/// One schema's keywords. A keyword has several values if several of its parts give it.
#[derive(Default)]
pub(crate) struct Keywords<'a>(pub(crate) BTreeMap<&'a str, Vec<&'a Value>>);

pub(crate) struct Field<'a> {
    /// Such as `edits[].oldText`.
    pub(crate) path: String,
    /// In snake case.
    pub(crate) name: String,
    pub(crate) keywords: Keywords<'a>,
}

impl<'a> Keywords<'a> {
    /// `followed` gets the pointers that were followed.
    pub(crate) fn of(schemas: &[&'a Value], root: &'a Value, followed: &mut HashSet<String>) -> Self {
        let (mut keywords, mut parts, mut next) = (Self::default(), schemas.to_vec(), 0);
        while let Some(&part) = parts.get(next) {
            next += 1;
            if part == false {
                keywords.0.entry("false").or_default().push(part);
            } else if !(part.is_object() || part == true) || part.get("false").is_some() {
                keywords.0.entry(NO_SCHEMA).or_default().push(part);
            }
            for (key, value) in part.as_object().into_iter().flatten() {
                let target = value
                    .as_str()
                    .and_then(|reference| reference.strip_prefix('#'))
                    .filter(|_| key == "$ref")
                    .and_then(|pointer| Some((pointer, root.pointer(pointer)?)));
                let inner = match (key.as_str(), value, target) {
                    ("$defs" | "definitions", Value::Object(_), _) if std::ptr::eq(part, root) => continue,
                    ("false", ..) => continue,
                    (_, _, Some((pointer, target))) if parts.len() < MAX_PARTS => {
                        followed.insert(pointer.to_owned());
                        std::slice::from_ref(target)
                    }
                    ("allOf", Value::Array(all), _) if parts.len() + all.len() < MAX_PARTS => all,
                    // What cannot be followed stays a keyword, and so is never taken to be unchanged.
                    _ => {
                        keywords.0.entry(key).or_default().push(value);
                        continue;
                    }
                };
                let fresh: Vec<_> =
                    inner.iter().filter(|inner| !parts.iter().any(|known| std::ptr::eq(*known, *inner))).collect();
                parts.extend(fresh);
            }
        }
        keywords
    }

    pub(crate) fn all(&self, key: &str) -> &[&'a Value] {
        self.0.get(key).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn has(&self, keys: &[&str]) -> bool {
        keys.iter().any(|key| self.0.contains_key(key))
    }

    pub(crate) fn text(&self, key: &str) -> &'a str {
        self.all(key).first().and_then(|value| value.as_str()).unwrap_or_default()
    }

    pub(crate) fn listed(&self, key: &str) -> impl Iterator<Item = &'a Value> {
        self.all(key).iter().flat_map(|value| value.as_array().map_or(std::slice::from_ref(*value), Vec::as_slice))
    }

    pub(crate) fn is(&self, kind: &str) -> bool {
        self.listed("type").any(|own| own == kind)
    }

    pub(crate) fn properties(&self) -> BTreeMap<&'a str, Vec<&'a Value>> {
        let mut properties = BTreeMap::<_, Vec<_>>::new();
        for (name, schema) in self.all("properties").iter().filter_map(|properties| properties.as_object()).flatten() {
            properties.entry(name.as_str()).or_default().push(schema);
        }
        properties
    }
}

impl Field<'_> {
    fn is_free_text(&self) -> bool {
        let keywords = &self.keywords;
        (keywords.is("string") || !keywords.has(&["type", "anyOf", "oneOf", "properties"]))
            && !keywords.has(&["enum", "const"])
    }

    pub(crate) fn takes_url(&self) -> bool {
        let Self { name, keywords, .. } = self;
        let by_format = matches!(
            keywords.text("format"),
            "uri" | "url" | "iri" | "uri-reference" | "iri-reference" | "uri-template" | "hostname"
        );
        // Naming only another scheme makes it a resource's name, not an address.
        let said = [keywords.text("pattern"), keywords.text("description")].join(" ").to_lowercase();
        let is_other_scheme =
            said.contains("://") && !["http", "ftp", "file:", "url"].iter().any(|word| said.contains(word));
        self.is_free_text()
            && !is_other_scheme
            && (by_format || URL_NAME.is_match(name) || URL_WORDS.is_match(keywords.text("description")))
    }
}

/// Every place in `schemas` that takes a value, at any depth and in any branch.
pub(crate) fn fields<'a>(name: &str, schemas: &[&'a Value], root: &'a Value) -> Vec<Field<'a>> {
    let (mut found, mut seen) = (Vec::new(), HashSet::new());
    let mut expanded = HashSet::new();
    let mut waiting = vec![(name.to_owned(), snake_case(name), schemas.to_vec())];
    while found.len() < MAX_FIELDS
        && let Some((path, name, schemas)) = waiting.pop()
    {
        if !seen.insert(addresses(&schemas)) {
            continue;
        }
        let keywords = Keywords::of(&schemas, root, &mut HashSet::new());
        let dot = if path.is_empty() { "" } else { "." };
        // Many fields may refer to one wide definition.
        if expanded.insert(addresses(keywords.all("properties"))) {
            let properties = keywords.properties().into_iter().rev();
            waiting.extend(properties.map(|(own, schemas)| (format!("{path}{dot}{own}"), snake_case(own), schemas)));
        }
        for (key, mark) in [
            ("items", "[]"),
            ("prefixItems", "[]"),
            ("additionalProperties", ".*"),
            ("anyOf", ""),
            ("oneOf", ""),
            ("then", ""),
            ("else", ""),
        ] {
            waiting.extend(
                keywords
                    .listed(key)
                    .filter(|inner| inner.is_object())
                    .map(|inner| (format!("{path}{mark}"), name.clone(), vec![inner])),
            );
        }
        found.push(Field { path, name, keywords });
    }
    found
}

/// What tells these schemas from others that are only equal to them.
pub(crate) fn addresses(schemas: &[&Value]) -> Vec<*const Value> {
    schemas.iter().map(|schema| std::ptr::from_ref(*schema)).collect()
}

pub(crate) fn arguments_of(tool: &Value) -> Vec<Field<'_>> {
    let mut all = tool.get("inputSchema").map(|root| fields("", &[root], root)).unwrap_or_default();
    all.retain(|field| !field.path.is_empty());
    all
}

/// How many places in its input were looked at, if it may have more.
pub(crate) fn cut_short_at(tool: &Value) -> Option<usize> {
    let root = tool.get("inputSchema")?;
    (fields("", &[root], root).len() == MAX_FIELDS).then_some(MAX_FIELDS)
}

/// The paths of a tool's arguments that take a URL.
pub fn url_fields(tool: &Value) -> Vec<String> {
    arguments_of(tool).into_iter().filter(Field::takes_url).map(|field| field.path).collect()
}

/// The path and the name, in snake case, of each of a tool's arguments that takes free text.
pub fn text_fields(tool: &Value) -> Vec<(String, String)> {
    arguments_of(tool).into_iter().filter(Field::is_free_text).map(|field| (field.path, field.name)).collect()
}

/// `ticketId` and `Ticket-ID` are both `ticket_id`.
pub fn snake_case(name: &str) -> String {
    WORD_START.replace_all(name, "${1}_$2").to_lowercase().replace(['-', '.', ' ', '/'], "_")
}
