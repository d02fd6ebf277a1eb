//! A notebook's file, as its site would show it.

use xxhash_rust::xxh3::xxh3_128;

use super::{Files, SourceFile};
use crate::notebook::Notebook;

impl Files<'_> {
    pub(super) fn notebook(&self, file: &str, json: &[u8]) -> Result<SourceFile, String> {
        let ignored = &self.settings.ignore_fields;
        let entry = self.layout.entry(file, self.tree);
        let rules = entry.map(|entry| self.layout.conventions.notebook_rules(entry)).unwrap_or_default();
        let Notebook { mut front_matter, text, pictures, doubts } = Notebook::read(json, &rules, ignored)?;
        let mut restriction = self.restriction_with(file, &front_matter)?;
        restriction.read(&front_matter.0, ignored)?;
        if let Some(entry) = entry {
            self.cascades.fill(entry, &mut front_matter);
        }
        let text_hash = xxh3_128(json);
        let images = pictures.into_iter().map(|(name, bytes)| self.images.embed(name.clone(), name, bytes)).collect();
        let (body_start, sample, is_unconverted) = Default::default();
        Ok(SourceFile {
            text,
            text_hash,
            body_start,
            front_matter,
            restriction,
            doubts,
            images,
            sample,
            is_unconverted,
        })
    }
}
