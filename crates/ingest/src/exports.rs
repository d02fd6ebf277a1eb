//! What Confluence and Notion export. Their files are named by ids, so each page is given the path of its titles.
//!
//! Links are left as they are and followed when a page is read. Rewritten, one would tell where a hidden page stands.

mod confluence;
mod notion;

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use scopewell_page::invisible::remove_invisible;
use scopewell_page::{Warning, WarningKind, paths};

pub(crate) use self::confluence::{XML_EXPORT, is_xml_export};
pub(crate) use self::notion::without_ids;
use crate::tree::Tree;

/// One file of an export.
pub(crate) struct Exported {
    pub(crate) kind: Kind,
    /// Its path by titles, with its extension.
    pub(crate) name: String,
    /// Its address in its wiki, from that of its space or workspace.
    pub(crate) route: Option<String>,
    /// The files of the pages above it, whose restrictions it has too.
    pub(crate) above: Vec<String>,
    /// For a database, the names and the files of its rows' pages. It repeats their fields.
    pub(crate) rows: Arc<[String]>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    ConfluencePage,
    /// One whose breadcrumbs cannot be read, so that it is not known which rules are for it.
    UnplacedPage,
    /// In HTML or in Markdown.
    NotionPage,
    /// In CSV.
    NotionDatabase,
    Attachment,
    LeftOut(&'static str),
}

const SITEMAP: Kind = Kind::LeftOut("it lists every page of the export, whoever may read them");

/// The exported files in a folder.
#[derive(Default)]
pub(crate) struct Exports(BTreeMap<String, Exported>);

impl Exports {
    /// `files` are those in `folder` that could be pages or attachments.
    pub(crate) fn find(tree: &Tree, folder: &str, files: &[&str]) -> Self {
        let mut found = notion::find(tree, folder, files);
        found.extend(confluence::find(tree, files));
        let pages = found.iter().filter(|(_, exported)| exported.is_page());
        let by_path: HashMap<_, _> =
            pages.map(|(file, page)| (format!("{}/", paths::without_extension(&page.name)), file.clone())).collect();
        for exported in found.values_mut() {
            exported.above =
                paths::folders_around(&exported.name).filter_map(|path| by_path.get(path).cloned()).collect();
        }
        Self(found)
    }

    pub(crate) fn get(&self, file: &str) -> Option<&Exported> {
        self.0.get(file)
    }

    pub(crate) fn pages(&self) -> impl Iterator<Item = &Exported> {
        self.0.values().filter(|exported| exported.is_page())
    }

    /// What the publisher must know, since nothing in an export shows it.
    pub(crate) fn advice(&self, folder: &str) -> Option<Warning> {
        let is_notion = matches!(self.pages().next()?.kind, Kind::NotionPage | Kind::NotionDatabase);
        let wiki = if is_notion { "Notion" } else { "Confluence" };
        let message = format!(
            "an export does not say who may read each page in {wiki}; give restricted pages an [[audience]] in \
             scopewell.toml"
        );
        Some(Warning::new(folder, message).of_kind(WarningKind::Advice))
    }
}

impl Exported {
    fn new(kind: Kind, name: String) -> Self {
        Self { kind, name, route: None, above: Vec::new(), rows: Arc::default() }
    }

    pub(crate) fn is_page(&self) -> bool {
        !matches!(self.kind, Kind::Attachment | Kind::LeftOut(_))
    }
}

/// A title, as one name in a page's path.
fn name_of(title: &str) -> String {
    let title = remove_invisible(title).replace(['/', '\\'], "-");
    let words: Vec<_> =
        title.split(|next: char| next.is_whitespace() || next.is_control()).filter(|word| !word.is_empty()).collect();
    let name = ESCAPE.replace_all(&words.join(" "), "% $1").into_owned();
    match name.as_str() {
        "" | "." | ".." => "Untitled".to_owned(),
        "@images" => "images".to_owned(),
        _ => name,
    }
}

scopewell_page::patterns! {
    /// A path may not hold what looks like one.
    ESCAPE = r"%([0-9a-fA-F]{2})";
}
