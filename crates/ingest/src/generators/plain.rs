//! Folders that belong to no generator. A generator's site inside them still hides what it hides.

use scopewell_page::markdown::AnchorStyle;
use scopewell_page::{Generator, paths};

use super::api_builds;
use super::survey::{FRAGMENT, without_index};
use crate::asciidoc::{Catalog, is_asciidoc};
use crate::dialect::Dialect;
use crate::exports::{Exported, Exports, Kind};
use crate::format::Format;
use crate::front_matter::FrontMatter;
use crate::layout::{Conventions, Entry, Layout, PageSource, Role};
use crate::notebook::SiteRules;
use crate::restriction::Restriction;

/// Folders of fragments, templates and built pages, whatever the generator.
#[rustfmt::skip]
const UNPAGED_FOLDERS: [&str; 8] = [
    "_build", "_includes", "_layouts", "_partials", "_site", "_snippets", "_static", "_templates",
];

scopewell_page::patterns! {
    ASCIIDOC_HEADING = r"(?m)^={1,6} \S";
}

struct Folders {
    sites: Vec<Layout>,
    builds: Vec<String>,
    exports: Exports,
}

/// `sites` are those that have pages in `folder`, and `builds` the folders of built sites there.
pub(crate) fn layout(folder: &str, sites: Vec<Layout>, builds: Vec<String>) -> Layout {
    Folders { sites, builds, exports: Exports::default() }.at(folder)
}

pub(crate) fn with_exports(folder: &str, sites: Vec<Layout>, exports: Exports) -> Layout {
    Folders { sites, builds: Vec::new(), exports }.at(folder)
}

impl Folders {
    fn at(self, folder: &str) -> Layout {
        Layout { dialect: Dialect::Unknown, anchors: AnchorStyle::Plain, ..Layout::new(Generator::Plain, folder, self) }
    }

    /// Each site that has a file among its pages, with the file as that site sees it.
    fn holding<'a>(&'a self, entry: Entry<'a>) -> impl Iterator<Item = (&'a Layout, Entry<'a>)> {
        self.sites.iter().filter_map(move |site| Some((site, site.entry(entry.file, entry.tree)?)))
    }
}

impl Conventions for Folders {
    fn role(&self, entry: Entry<'_>) -> Role {
        for (site, entry) in self.holding(entry) {
            if let Role::LeftOut(reason) | Role::InHiddenEdition(reason) = site.conventions.role(entry) {
                return Role::LeftOut(reason);
            }
        }
        match self.exports.get(entry.file).map(|exported| exported.kind) {
            Some(Kind::LeftOut(reason)) => return Role::LeftOut(reason),
            Some(Kind::NotionDatabase) => return Role::Page(Format::Text),
            _ => {}
        }
        match Format::of(entry.file, entry.tree) {
            _ if entry.names().any(|name| UNPAGED_FOLDERS.contains(&name)) => FRAGMENT,
            _ if self.builds.iter().any(|build| entry.file.starts_with(build)) => {
                Role::LeftOut("it is in a built site; name that folder to publish it")
            }
            Some(_) if api_builds::is_derived(entry.file, entry.tree) => api_builds::DERIVED,
            // Asciidoctor makes no page of such a file either.
            Some(Format::AsciiDoc) if paths::split(entry.file).1.starts_with('_') => FRAGMENT,
            Some(format) => Role::Page(format),
            // A signature and a key end in `.asc` too.
            None if is_asciidoc(entry.file)
                && entry.tree.page_text(entry.file).is_ok_and(|text| ASCIIDOC_HEADING.is_match(&text)) =>
            {
                Role::Page(Format::AsciiDoc)
            }
            None if matches!(&*entry.extension().to_ascii_lowercase(), "mdown" | "mkd" | "mkdn") => {
                Role::Page(Format::Markdown)
            }
            None => Role::Other,
        }
    }

    fn restrict_by_place(&self, entry: Entry<'_>, restriction: &mut Restriction) -> Result<(), String> {
        self.holding(entry).try_for_each(|(site, entry)| site.conventions.restrict_by_place(entry, restriction))
    }

    fn restrict_by_content(&self, entry: Entry<'_>, page: &mut PageSource<'_>) -> Result<(), String> {
        page.restriction.is_partial |= api_builds::is_stub(entry, page);
        self.holding(entry).try_for_each(|(site, entry)| site.conventions.restrict_by_content(entry, page))
    }

    fn notebook_rules(&self, entry: Entry<'_>) -> SiteRules {
        let of_sites = self.holding(entry).map(|(site, entry)| site.conventions.notebook_rules(entry));
        of_sites.fold(SiteRules::default(), SiteRules::and)
    }

    fn catalog_of(&self, file: &str) -> Option<&Catalog> {
        self.sites.iter().find_map(|site| site.conventions.catalog_of(file))
    }

    fn is_bundle(&self, entry: Entry<'_>) -> bool {
        self.holding(entry).any(|(site, entry)| site.conventions.is_bundle(entry))
    }

    fn exported(&self, file: &str) -> Option<&Exported> {
        self.exports.get(file)
    }

    fn route(&self, entry: Entry<'_>, front_matter: &FrontMatter, _title: &str) -> Option<String> {
        if let Some(exported) = self.exports.get(entry.file) {
            return exported.route.clone();
        }
        if matches!(&*entry.extension().to_ascii_lowercase(), "html" | "htm" | "txt")
            || Format::is_converted(entry.file)
        {
            return Some(entry.inside.to_owned());
        }
        if is_asciidoc(entry.file) {
            return Some(format!("{}.html", entry.stem()));
        }
        let own = front_matter.text("permalink").or(front_matter.text("slug")).filter(|path| path.starts_with('/'));
        own.or_else(|| Some(without_index(entry.stem()).trim_end_matches("/_index").trim_end_matches('/').to_owned()))
    }
}
