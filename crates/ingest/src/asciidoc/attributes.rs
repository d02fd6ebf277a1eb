//! A document's attributes, as far as directives and the header depend on them.

use std::collections::BTreeMap;

use scopewell_convert::Attribute;
use serde_json::Value;

use crate::scanning::group;

/// All that references add to one page, since a value can double with each line.
const MAX_EXPANDED_BYTES: usize = 16 << 20;
/// The same for a site's configuration, which every page begins with.
const MAX_CONFIGURED_BYTES: usize = 1 << 20;

#[rustfmt::skip]
const BUILT_IN: [(&str, &str); 16] = [
    ("asciidoctor", ""), ("asciidoctor-version", "2.0.26"), ("backend", "html5"), ("backend-html5", ""),
    ("basebackend", "html"), ("basebackend-html", ""), ("blank", ""), ("doctype", "article"), ("empty", ""),
    ("endsb", "]"), ("filetype", "html"), ("filetype-html", ""), ("outfilesuffix", ".html"), ("sectids", ""),
    ("sp", " "), ("startsb", "["),
];

scopewell_page::patterns! {
    ENTRY = r"\A:(!?\w[^:]*):(?:[ \t]+(.*))?\z";
    REFERENCE = r"(\\?)\{(\w[\w-]*)\}";
    PASSED_THROUGH = r"(?s)\Apass:[a-z,]*\[(.*)\]\z";
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Attributes {
    known: BTreeMap<String, Attribute>,
    expanded_bytes: usize,
}

/// A line such as `:name: value`.
#[derive(Clone, Debug)]
pub(crate) struct Entry {
    pub(crate) name: String,
    /// With none, it unsets the attribute.
    pub(crate) value: Option<String>,
}

impl Entry {
    pub(super) fn parse(line: &str) -> Option<Self> {
        let found = ENTRY.captures(line)?;
        let written = group(&found, 1);
        let is_unset = written.starts_with('!') || written.ends_with('!');
        let name = written.to_lowercase().replace(|next: char| !next.is_alphanumeric() && !"-_".contains(next), "");
        Some(Self { name, value: (!is_unset).then(|| group(&found, 2).to_owned()) })
    }
}

impl Attributes {
    /// Gives the document a value that it cannot change.
    pub(crate) fn lock(&mut self, name: &str, value: &str) {
        self.known.insert(name.to_owned(), Attribute { value: Some(value.to_owned()), is_locked: true });
    }

    /// Gives it a value from a site's configuration, where `@` and `false` let a page change it.
    pub(crate) fn configure(&mut self, name: &str, value: &Value) -> Result<(), String> {
        let text = match value {
            Value::Null | Value::Bool(false) => None,
            Value::String(text) => Some(self.expand(text)?),
            other => Some(other.to_string()),
        };
        if self.expanded_bytes > MAX_CONFIGURED_BYTES {
            return Err(format!("its attributes come to more than {} MiB", MAX_CONFIGURED_BYTES >> 20));
        }
        let is_soft = value == false || name.ends_with('@') || text.as_ref().is_some_and(|text| text.ends_with('@'));
        let text = text.filter(|_| !name.contains('!')).map(|text| text.strip_suffix('@').unwrap_or(&text).to_owned());
        self.known.insert(name.trim_matches(['@', '!']).to_lowercase(), Attribute { value: text, is_locked: !is_soft });
        Ok(())
    }

    pub(crate) fn is_locked(&self, name: &str) -> bool {
        self.known.get(name).is_some_and(|known| known.is_locked)
    }

    pub(crate) fn all(&self) -> impl Iterator<Item = (&String, &Attribute)> {
        self.known.iter()
    }

    pub(crate) fn get(&self, name: &str) -> Option<&str> {
        if let Some(known) = self.known.get(name) {
            return known.value.as_deref();
        }
        let doctype = name.trim_start_matches("backend-html5-").trim_start_matches("basebackend-html-");
        match doctype.strip_prefix("doctype-") {
            Some(doctype) => (self.get("doctype") == Some(doctype)).then_some(""),
            None => BUILT_IN.iter().find(|(known, _)| *known == name).map(|(_, value)| *value),
        }
    }

    /// The entry with the value that it comes to here.
    pub(super) fn evaluate(&mut self, entry: Entry) -> Result<Entry, String> {
        let Some(value) = &entry.value else { return Ok(entry) };
        let value = match PASSED_THROUGH.captures(value) {
            Some(found) => self.expand(group(&found, 1))?,
            None => self.expand(value)?,
        };
        Ok(Entry { value: Some(value), ..entry })
    }

    pub(super) fn apply(&mut self, Entry { name, mut value }: Entry) {
        if self.is_locked(&name) {
            return;
        }
        if name == "leveloffset"
            && let Some(step) = value.as_deref().filter(|step| step.starts_with(['+', '-']))
        {
            let number = |text: &str| text.parse::<i16>().unwrap_or(0);
            value = Some(number(self.get(&name).unwrap_or_default()).saturating_add(number(step)).to_string());
        }
        self.known.insert(name, Attribute { value, is_locked: false });
    }

    /// A reference to an attribute that is not set stays as it is.
    pub(crate) fn expand(&mut self, text: &str) -> Result<String, String> {
        self.expand_with(text, true)
    }

    pub(super) fn expand_with(&mut self, text: &str, keeps_missing: bool) -> Result<String, String> {
        let mut bytes = self.expanded_bytes;
        let expanded = REFERENCE.replace_all(text, |found: &regex::Captures<'_>| {
            let value = match self.get(&group(found, 2).to_lowercase()) {
                _ if !group(found, 1).is_empty() => group(found, 0),
                Some(value) if bytes <= MAX_EXPANDED_BYTES => value,
                None if keeps_missing => group(found, 0),
                _ => "",
            };
            bytes += value.len();
            value.to_owned()
        });
        self.expanded_bytes = bytes;
        if bytes > MAX_EXPANDED_BYTES {
            return Err(format!("its attributes come to more than {} MiB", MAX_EXPANDED_BYTES >> 20));
        }
        Ok(expanded.into_owned())
    }
}
