//! What comes before AsciiDoc is parsed: attributes, conditionals, includes, comments and the header.
//!
//! The parser could do this too, but it keeps a table's comments, and misses an attribute that follows a comment or a
//! heading. Either would show what a site hides.

mod attributes;
mod catalog;
mod conditions;
mod header;
mod include;
mod lines;
mod structure;

use scopewell_page::paths;
use serde_json::{Map, Value};

pub(crate) use self::attributes::{Attributes, Entry};
pub(crate) use self::catalog::{Catalog, Component, Family, UrlStyle};
pub(crate) use self::header::{Header, Sources, included_files};
pub(crate) use self::include::Include;
pub(crate) use self::lines::{Line, Lines};
pub(crate) use self::structure::Kind;

/// Whether a file that is included is read as AsciiDoc, and not as it stands.
pub(crate) fn is_asciidoc(file: &str) -> bool {
    matches!(&*paths::extension(file), "adoc" | "asciidoc" | "asc" | "ad")
}

/// Where a page stands: in an Antora site, which has a catalog, or among plain files.
#[derive(Clone, Copy)]
pub(crate) struct Surroundings<'a> {
    pub(crate) catalog: Option<&'a Catalog>,
    /// The attributes in `scopewell.toml`. A catalog has them already.
    pub(crate) given: &'a Map<String, Value>,
}

impl Surroundings<'_> {
    /// The attributes that a page begins with.
    pub(crate) fn attributes_of(self, file: &str) -> Result<Attributes, String> {
        if let Some(attributes) = self.catalog.and_then(|catalog| catalog.attributes_of(file)) {
            return Ok(attributes);
        }
        let (folder, name) = paths::split(file);
        let mut attributes = Attributes::default();
        attributes.lock("docname", paths::without_extension(name));
        attributes.lock("docfile", &format!("/{file}"));
        attributes.lock("docdir", &format!("/{folder}."));
        attributes.lock("docfilesuffix", &format!(".{}", paths::extension(file)));
        for (name, value) in self.given {
            attributes.configure(name, value)?;
        }
        Ok(attributes)
    }

    /// The files that an include in `file` could mean, the likeliest first. None is outside the tree.
    pub(crate) fn files_named(self, target: &str, file: &str) -> Vec<String> {
        match self.catalog {
            _ if target.contains("://") => Vec::new(),
            Some(catalog) => catalog.included_files(target, file),
            None => {
                Vec::from_iter(paths::join(if target.starts_with('/') { "" } else { paths::split(file).0 }, target))
            }
        }
    }
}
