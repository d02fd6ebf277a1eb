//! Files that differ only in their extensions, as `guide.md`, `guide.docx` and `guide.pdf` do.
//!
//! One was most likely made from another, and has lost that one's restrictions on the way.

use std::collections::HashMap;

use scopewell_page::paths;

use super::documents;
use crate::format::Format;
use crate::restriction::Restriction;
use crate::rules::{self, Rules};
use crate::tree::Tree;

/// The documents that are not text, and all that share their names, by those names in lower case.
pub(super) struct Copies<'t>(HashMap<String, Vec<&'t str>>);

/// A file is made from one that comes earlier.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Stage {
    Written,
    Word,
    Pdf,
}

impl<'t> Copies<'t> {
    pub(super) fn in_tree(tree: &'t Tree) -> Self {
        let is_office_file = |file: &&str| documents::has_unread_extension(file) || Format::is_converted(file);
        let mut names: HashMap<_, _> =
            tree.files().filter(is_office_file).map(|file| (stem(file), Vec::new())).collect();
        if !names.is_empty() {
            for file in tree.files() {
                names.get_mut(&stem(file)).into_iter().for_each(|files| files.push(file));
            }
        }
        Self(names)
    }

    /// The file that is read in place of this one.
    pub(super) fn original_of(&self, file: &str) -> Option<&'t str> {
        let own = stage(file).filter(|own| *own != Stage::Written)?;
        let (earliest, original) = self.beside(file).filter_map(|other| Some((stage(other)?, other))).min()?;
        (earliest < own).then_some(original)
    }

    /// Narrows a file to the readers of any office document that it could have been saved from.
    pub(super) fn restrict(&self, file: &str, rules: &Rules, restriction: &mut Restriction) -> Result<(), String> {
        let is_source = |other: &&str| documents::has_unread_extension(other) || stage(other) == Some(Stage::Word);
        for other in self.beside(file).filter(is_source) {
            let mut of_source = rules::restriction_of(rules, other)?;
            // Publishers are told to exclude a format that is not read, once they have converted it.
            of_source.unpublished = of_source.unpublished.filter(|reason| *reason != rules::EXCLUDED);
            restriction.add(&of_source, false);
        }
        Ok(())
    }

    fn beside(&self, file: &str) -> impl Iterator<Item = &'t str> {
        self.0.get(&stem(file)).into_iter().flatten().copied().filter(move |other| *other != file)
    }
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
