//! Files that differ only in their extensions, as `guide.md`, `guide.docx` and `guide.pdf` do.
//!
//! One was most likely made from another, and has lost that one's restrictions on the way. So each has the others'.

use std::collections::HashMap;

use scopewell_page::paths;

use super::Files;
use crate::format::{Format, has_unread_extension};
use crate::limits::MAX_DOCUMENT_BYTES;
use crate::notebook::{Notebook, SiteRules, is_notebook};
use crate::restriction::Restriction;
use crate::rules;
use crate::tree::Tree;

/// The notebooks and office documents, and all that share their names, by those names in lower case.
pub(crate) struct Namesakes<'t>(HashMap<String, Vec<&'t str>>);

/// A file is made from one that comes earlier.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Stage {
    Written,
    Word,
    Pdf,
}

impl<'t> Namesakes<'t> {
    pub(super) fn in_tree(tree: &'t Tree) -> Self {
        let mut names: HashMap<_, _> =
            tree.files().filter(|file| lends_restrictions(file)).map(|file| (stem(file), Vec::new())).collect();
        if !names.is_empty() {
            for file in tree.files() {
                names.get_mut(&stem(file)).into_iter().for_each(|files| files.push(file));
            }
        }
        Self(names)
    }

    /// The file that is read in place of this one.
    pub(crate) fn original_of(&self, file: &str) -> Option<&'t str> {
        let own = stage(file).filter(|own| *own != Stage::Written)?;
        let (earliest, original) = self.beside(file).filter_map(|other| Some((stage(other)?, other))).min()?;
        (earliest < own).then_some(original)
    }

    fn beside(&self, file: &str) -> impl Iterator<Item = &'t str> {
        let is_wanted = !self.0.is_empty() && stage(file).is_some();
        is_wanted
            .then(|| self.0.get(&stem(file)))
            .flatten()
            .into_iter()
            .flatten()
            .copied()
            .filter(move |other| *other != file)
    }
}

impl Files<'_> {
    /// Narrows a document by the rules for each notebook or office document of its name.
    pub(super) fn restrict_like_namesakes(&self, file: &str, restriction: &mut Restriction) -> Result<(), String> {
        for other in self.namesakes.beside(file).filter(|other| lends_restrictions(other)) {
            let mut of_other = rules::restriction_of(self.rules, other)?;
            // Publishers are told to exclude a copy, or a format that is not read once they have converted it.
            of_other.unpublished = of_other.unpublished.filter(|reason| *reason != rules::EXCLUDED);
            restriction.add(&of_other, false);
        }
        Ok(())
    }

    /// Narrows a text by what a notebook of its name says of its own readers.
    pub(super) fn restrict_like_its_notebook(&self, file: &str, restriction: &mut Restriction) -> Result<(), String> {
        let ignored = &self.settings.ignore_fields;
        for other in self.namesakes.beside(file).filter(|other| is_notebook(other)) {
            let json = self.tree.bytes(other, MAX_DOCUMENT_BYTES);
            let mut of_notebook = Restriction::default();
            let read = json
                .and_then(|json| Notebook::read(&json, &SiteRules::default(), ignored))
                .and_then(|notebook| of_notebook.read(&notebook.front_matter.0, ignored));
            if let Err(cause) = read
                && rules::restriction_of(self.rules, other)?.unpublished != Some(rules::EXCLUDED)
            {
                return Err(format!("{other} may restrict it, and must be mended or excluded: {cause}"));
            }
            restriction.add(&of_notebook, false);
        }
        Ok(())
    }
}

fn lends_restrictions(file: &str) -> bool {
    Format::is_converted(file) || is_notebook(file) || (has_unread_extension(file) && Format::by_name(file).is_none())
}

fn stem(file: &str) -> String {
    paths::without_extension(file).to_lowercase()
}

fn stage(file: &str) -> Option<Stage> {
    match Format::by_name(file)? {
        Format::OpenApi => None,
        Format::Pdf => Some(Stage::Pdf),
        Format::Word => Some(Stage::Word),
        _ => Some(Stage::Written),
    }
}
