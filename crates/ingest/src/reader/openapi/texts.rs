//! Texts that a description keeps in files of their own, as in `description: {$ref: wipe.md}`.

use std::borrow::Cow;
use std::collections::HashSet;

use percent_encoding::percent_decode_str;
use scopewell_page::paths;
use serde_json::Value;

use super::{Api, is_data, text};
use crate::document::{Document, NOT_AVAILABLE};
use crate::files::Files;
use crate::scanning::group;

scopewell_page::patterns! {
    REFERENCE = r#"(?:\$ref|\bexternalValue)["']?\s*:\s*(?:[>|][+-]?\s+)?(?:("(?:[^"\\\n]|\\.)*")|'([^'\n]*)'|([^\n,}]+))"#;
}

impl Api {
    /// The text of a field, which may be in another file.
    pub(super) fn text_of<'a>(
        &'a self,
        value: &'a Value,
        key: &str,
        document: &mut Document<'_>,
    ) -> Result<Option<Cow<'a, str>>, String> {
        let Some(field) = value.get(key).filter(|field| text(field, "$ref").is_some()) else {
            return Ok(text(value, key).map(Cow::from));
        };
        if !self.is_shown(field) {
            return Ok(None);
        }
        let found = match self.text_file(field) {
            Some(file) => document.part_of_api(&file)?.map(Cow::from),
            None => self.resolve(field).as_str().map(Cow::from),
        };
        Ok(found.or(Some(NOT_AVAILABLE.into())))
    }

    /// The file that a `$ref` leads to, if that is no part of the description's structure.
    pub(super) fn text_file(&self, value: &Value) -> Option<String> {
        let (file, _) = text(self.chain(value).last()?, "$ref")?.rsplit_once('#')?;
        (!is_data(file)).then(|| percent_decode_str(file).decode_utf8_lossy().into_owned())
    }
}

/// Every file that these descriptions refer to, at any remove and whoever may read them.
///
/// They are searched and not parsed, so that a description that cannot be read still keeps its texts to itself.
pub(crate) fn referenced_files<'f>(descriptions: impl Iterator<Item = &'f str>, files: &Files<'_>) -> HashSet<String> {
    let mut waiting: Vec<_> = descriptions.map(str::to_owned).collect();
    let (mut searched, mut referenced) = (HashSet::new(), HashSet::new());
    while let Some(from) = waiting.pop() {
        if !searched.insert(from.clone()) {
            continue;
        }
        for found in REFERENCE.captures_iter(&files.tree.text(&from).unwrap_or_default()) {
            let quoted = serde_json::from_str::<String>(group(&found, 1));
            let written = quoted.unwrap_or_else(|_| [group(&found, 2), group(&found, 3)].concat());
            let name = percent_decode_str(written.split('#').next().unwrap_or_default().trim()).decode_utf8_lossy();
            if name.is_empty() {
                continue;
            }
            let folders = [paths::split(&from).0, &files.layout.folder, ""];
            let mut places = folders.into_iter().filter_map(|folder| paths::join(folder, &name));
            match places.find(|file| files.tree.has(file)) {
                Some(file) if is_data(&file) => waiting.push(file),
                Some(file) => drop(referenced.insert(files.tree.real(&file).to_owned())),
                None => {}
            }
        }
    }
    referenced
}
