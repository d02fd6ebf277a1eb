//! An AsciiDoc file's header stands for its front matter.

use std::collections::HashSet;

use rayon::prelude::*;
use scopewell_page::markdown::one_line;
use scopewell_scope::Audience;
use serde_json::{Map, Value};

use super::Files;
use crate::asciidoc::{Entry, Header, Sources, Surroundings, included_files, is_asciidoc};
use crate::format::Format;
use crate::front_matter::FrontMatter;
use crate::layout::Role;
use crate::restriction::Restriction;

/// Each is read again as a document of its own.
const MAX_FILES_IN_HEADER: usize = 50;
const MAX_NAME_CHARS: usize = 200;
/// Attributes, and the fields that they stand for.
const FIELDS: [(&str, &str); 6] = [
    ("description", "description"),
    ("keywords", "keywords"),
    ("navtitle", "linkTitle"),
    ("page-aliases", "page-aliases"),
    ("page-tags", "tags"),
    ("reftext", "reftext"),
];

impl<'s> Files<'s> {
    pub(crate) fn surroundings_of(&self, file: &str) -> Surroundings<'s> {
        Surroundings { catalog: self.layout.conventions.catalog_of(file), given: &self.settings.attributes }
    }

    fn sources_of(&self, file: &str) -> Sources<'s> {
        Sources { tree: self.tree, surroundings: self.surroundings_of(file) }
    }

    /// What the attributes of an Antora component or its playbook say of all its files.
    pub(super) fn restrict_by_component(&self, file: &str, restriction: &mut Restriction) -> Result<(), String> {
        let Some(resource) = self.surroundings_of(file).catalog.and_then(|catalog| catalog.resource_at(file)) else {
            return Ok(());
        };
        for (name, attribute) in resource.component.attributes.all() {
            if is_about_the_page(name) && attribute.value.is_some() {
                let entry = Entry { name: name.clone(), value: attribute.value.clone() };
                restriction.add(&self.restriction_in(&entry)?, false);
            }
        }
        Ok(())
    }

    /// A restriction counts under any condition and from any file that the header includes. Nothing there opens a page.
    pub(super) fn read_asciidoc_header(
        &self,
        file: &str,
        body: &str,
        front_matter: &mut FrontMatter,
        restriction: &mut Restriction,
    ) -> Result<(), String> {
        let header = Header::read(self.sources_of(file), file, body)?;
        for (entry, is_sure) in &header.entries {
            restriction.add(&self.restriction_in(entry)?, *is_sure);
        }
        for entry in header.misplaced.iter().filter(|entry| is_about_the_page(&entry.name)) {
            if !self.restriction_in(entry).is_ok_and(|said| said.is_open()) {
                let name = one_line(&entry.name, MAX_NAME_CHARS);
                return Err(format!(
                    "it has what looks like a restriction; put `:{name}: VALUE` directly under its title"
                ));
            }
        }
        self.restrict_by_included(file, &header, restriction)?;

        let fields = FIELDS.iter().filter_map(|(name, field)| Some((*field, header.attributes.get(name)?)));
        for (field, value) in fields.chain(header.title.as_deref().map(|title| ("doctitle", title))) {
            front_matter.0.entry(field).or_insert(value.into());
        }
        Ok(())
    }

    /// A page's title and description may come from those files, so it is for none but their readers.
    fn restrict_by_included(&self, file: &str, header: &Header, restriction: &mut Restriction) -> Result<(), String> {
        if header.files.len() > MAX_FILES_IN_HEADER {
            return Err(format!("its header includes more than {MAX_FILES_IN_HEADER} files"));
        }
        for included in header.files.iter().filter(|included| *included != file) {
            let said =
                self.restriction_of_included(included).map_err(|cause| format!("it includes {included}: {cause}"))?;
            if self.restriction_by_place(included)?.unpublished.is_some() {
                return Err(format!("its header includes {included}, which is not published"));
            }
            restriction.add(&said, false);
        }
        // A fragment may name a file by an attribute that only its page has.
        let is_page = matches!(self.layout.role(file, self.tree), Role::Page(_));
        let is_settled =
            |target: &str| self.settings.settled.iter().any(|start| !start.is_empty() && target.starts_with(start));
        match header.missing.iter().find(|target| is_page && !is_settled(target)) {
            Some(target) => Err(format!(
                "its header includes {}, which is not in the tree and may restrict it; if it does not, put its name in \
                 `settled`",
                one_line(target, MAX_NAME_CHARS)
            )),
            None => Ok(()),
        }
    }

    /// Of the whole file, whichever part of it is included.
    fn restriction_of_included(&self, file: &str) -> Result<Restriction, String> {
        let text = self.tree.text(file)?;
        let (front_matter, body) = Format::AsciiDoc.split(&text)?;
        let mut restriction = self.restriction_by_place(file)?;
        restriction.read(&front_matter.0, &self.settings.ignore_fields)?;
        for (entry, is_sure) in &Header::read(self.sources_of(file), file, body)?.entries {
            restriction.add(&self.restriction_in(entry)?, *is_sure);
        }
        restriction.audience = self.audience_of(file, &restriction);
        restriction.is_partial = false;
        Ok(restriction)
    }

    fn restriction_in(&self, Entry { name, value }: &Entry) -> Result<Restriction, String> {
        let mut restriction = Restriction::default();
        let key = name.trim_start_matches("page-");
        let value = match (key, value.as_deref()) {
            // It is a class for the page's layout.
            _ if name == "page-role" || self.settings.ignores(name) => {
                return Ok(restriction);
            }
            ("public" | "published", None) => Value::Bool(false),
            (_, None) => return Ok(restriction),
            (_, Some("")) => Value::Bool(true),
            ("groups" | "group", Some(names)) if names.contains('{') && !self.settings.ignores(key) => {
                return Err(format!("`{name}` has an attribute that is not set"));
            }
            (_, Some(list)) if list.starts_with('[') => list.trim_matches(['[', ']']).replace(['"', '\''], "").into(),
            (_, Some(text)) => text.trim_matches(['"', '\'']).into(),
        };
        let key = if name == "page-unpublish" { "hidden" } else { key };
        restriction.read(&Map::from_iter([(key.to_owned(), value)]), &self.settings.ignore_fields)?;
        Ok(restriction)
    }

    /// Those of a plain folder's files that are only parts of others: all that are included whole, or that have no title.
    pub(crate) fn parts_of_asciidoc<'f>(&self, files: impl Iterator<Item = &'f str>) -> HashSet<String> {
        let documents: Vec<_> =
            files.filter(|file| is_asciidoc(file) && self.surroundings_of(file).catalog.is_none()).collect();
        let included = documents.into_par_iter().flat_map_iter(|file| {
            let is_excluded = self.restriction_by_place(file).is_ok_and(|by_place| by_place.unpublished.is_some());
            let text = self.tree.page_text(file).ok().filter(|text| !is_excluded && text.contains("include::"));
            let mut included = text.map(|text| included_files(self.sources_of(file), file, &text)).unwrap_or_default();
            if !included.is_empty()
                && let Ok(whole) = self.read_page(file, Format::AsciiDoc)
                && whole.restriction.unpublished.is_none()
            {
                let audience = whole.restriction.audience_under(self.visibility);
                included.retain(|(part, _)| !self.stands_apart_from(part, &audience));
            }
            included
        });
        let has_title = |file: &str| {
            let source = self.read(file, Some(Format::AsciiDoc));
            source.is_ok_and(|source| ["doctitle", "title"].iter().any(|key| source.front_matter.text(key).is_some()))
        };
        let included: HashSet<_> = included.collect();
        let parts = included.iter().filter(|(file, is_whole)| *is_whole || !has_title(file));
        parts.map(|(file, _)| self.tree.real(file).to_owned()).collect()
    }

    /// Whether a file has readers of its own, who are too few for a document with this audience to include it.
    fn stands_apart_from(&self, file: &str, audience: &Audience) -> bool {
        self.read_page(file, Format::AsciiDoc).is_ok_and(|own| !own.restriction.audience.covers(audience))
    }
}

/// Most attributes are variables, which only the header's own place marks as settings.
fn is_about_the_page(name: &str) -> bool {
    name.starts_with("page-") || matches!(name, "groups" | "draft" | "visibility")
}
