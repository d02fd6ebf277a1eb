//! The titles of other pages and of their labelled sections, as Sphinx's cross-references and toctrees show them.
//!
//! They come only from pages in the same version and language that are for all of this page's readers. Any other
//! page is as good as missing.

use std::collections::{BTreeMap, HashMap};
use std::ops::Bound;
use std::sync::OnceLock;

use globset::GlobBuilder;
use scopewell_page::invisible::clean_markdown;
use scopewell_page::markdown::{AnchorStyle, Heading, MAX_TITLE_CHARS, one_line};
use scopewell_page::{Page, paths};
use scopewell_scope::PagePath;

use super::asciidoc_titles::Titles;
use super::{Context, Document};
use crate::format::Format;
use crate::layout::Role;
use crate::placing::Placed;
use crate::restriction::Restriction;
use crate::writer::{Writer, destination};

/// How far past a label its heading or caption is looked for.
const MAX_LABELLED_BYTES: usize = 1000;

/// The pages of one version in one language.
#[derive(Default)]
pub(super) struct Edition {
    /// Each page's file and path.
    pub(super) pages: Vec<(String, String)>,
    index: OnceLock<Index>,
    pub(super) asciidoc_titles: OnceLock<Titles>,
}

#[derive(Default)]
struct Index {
    /// By file, without its extension.
    pages: BTreeMap<String, Vec<IndexedPage>>,
    /// For each label, the files that have it.
    labels: HashMap<String, BTreeMap<String, Section>>,
}

struct IndexedPage {
    file: String,
    path: String,
    restriction: Restriction,
    title: String,
}

/// A label in the page that is being written.
pub(super) struct Label {
    name: String,
    /// The place in the text at which it stands.
    position: usize,
    names_figure: bool,
}

struct Section {
    title: Option<String>,
    anchor: Option<String>,
}

/// Where a reference leads.
pub(crate) struct Target {
    /// Plain text. A label before a paragraph has none.
    pub(crate) title: Option<String>,
    /// As seen from the page that is being written.
    pub(crate) link: String,
}

impl Edition {
    pub(super) fn add(&mut self, page: &Placed<'_>) {
        self.pages.push((page.file.to_owned(), page.path.clone()));
    }
}

impl<'s> Document<'s> {
    /// Notes that a label stands before whatever is written next.
    pub(crate) fn label(&mut self, name: &str, writer: &Writer) {
        if self.uri.is_none() && !writer.is_hidden() {
            self.labels.push(Label { name: label_key(name), position: writer.position(), names_figure: false });
        }
    }

    /// Notes that a figure with a caption is written next.
    pub(crate) fn begin_figure(&mut self, writer: &Writer) {
        for label in self.labels.iter_mut().rev().take_while(|label| label.position == writer.position()) {
            label.names_figure = true;
        }
    }

    /// The page that a name such as `../guide` or `/guide.md` means.
    pub(crate) fn page_target(&self, name: &str) -> Option<Target> {
        let name = self.document_name(name)?;
        let page = self.shown_page(&name).or_else(|| {
            self.shown_page(paths::without_extension(&name)).filter(|_| Format::of_text(&name).is_some())
        })?;
        Some(self.target_in(page, Some(&page.title), None))
    }

    /// The other pages whose names match a toctree's pattern, in order of name.
    pub(crate) fn page_targets_matching(&mut self, pattern: &str) -> Result<Vec<Target>, String> {
        let (Some(index), Some(pattern)) = (self.index(), self.document_name(pattern)) else { return Ok(Vec::new()) };
        let Ok(glob) = GlobBuilder::new(&pattern).literal_separator(true).build() else { return Ok(Vec::new()) };
        let matcher = glob.compile_matcher();
        let mut targets = Vec::new();
        for (name, _) in starting_with(&index.pages, pattern.split(['*', '?', '[']).next().unwrap_or_default()) {
            let Some(page) = self.shown_page(name) else { continue };
            self.spend(name.len())?;
            if page.file != self.placed.file && matcher.is_match(name) {
                targets.push(self.target_in(page, Some(&page.title), None));
            }
        }
        Ok(targets)
    }

    /// The path that a page of this name would have, whether or not there is one. A pattern stays a pattern.
    pub(crate) fn path_named(&self, name: &str) -> Option<String> {
        let name = self.document_name(name)?;
        let name = if Format::of_text(&name).is_some() { paths::without_extension(&name) } else { &name };
        paths::join(paths::split(&self.placed.path).0, &link_between(self.placed.file, name))
    }

    /// The section that a label names. If several pages have the label, the nearest decides.
    pub(crate) fn label_target(&self, label: &str) -> Option<Target> {
        let index = self.index()?;
        let files = index.labels.get(&label_key(label))?;
        let mut nearest_first = paths::folders_around(self.placed.file).flat_map(|folder| starting_with(files, folder));
        nearest_first.find_map(|(file, section)| {
            let mut pages = index.pages.get(paths::without_extension(file))?.iter();
            let page = pages.find(|page| page.file == *file && self.may_refer_to(page))?;
            Some(self.target_in(page, section.title.as_deref(), section.anchor.as_deref()))
        })
    }

    fn document_name(&self, name: &str) -> Option<String> {
        let folder = match self.files.layout.mount_of(self.placed.file) {
            Some(mount) if name.starts_with('/') => &mount.folder,
            _ => paths::split(self.placed.file).0,
        };
        paths::join(folder, name)
    }

    fn shown_page(&self, name: &str) -> Option<&'s IndexedPage> {
        self.index()?.pages.get(name)?.iter().find(|page| self.may_refer_to(page))
    }

    fn may_refer_to(&self, page: &IndexedPage) -> bool {
        self.files.may_show(&page.file, &page.restriction, self.audience)
    }

    fn target_in(&self, page: &IndexedPage, title: Option<&str>, anchor: Option<&str>) -> Target {
        let fragment = anchor.map(|anchor| format!("#{anchor}")).unwrap_or_default();
        let link = destination(&(link_between(&self.placed.path, &page.path) + &fragment));
        Target { title: title.map(str::to_owned), link }
    }

    fn index(&self) -> Option<&'s Index> {
        self.uri?;
        let edition = self.context.cache.editions.get(&(self.placed.version.clone(), self.placed.language.clone()))?;
        // Not in parallel: a thread that waited for its helpers could take up a page that waits for this index.
        Some(edition.index.get_or_init(|| {
            let mut index = Index::default();
            for (file, path) in &edition.pages {
                index.add(self.context, &Placed { file, path: path.clone(), ..self.placed.clone() });
            }
            index
        }))
    }
}

impl Index {
    /// Writes the page as its readers get it, so that no title comes from text that they cannot see.
    fn add(&mut self, context: Context<'_>, placed: &Placed<'_>) -> Option<()> {
        let files = context.files;
        let Role::Page(format @ (Format::Markdown | Format::Rst | Format::Notebook)) =
            files.layout.role(placed.file, files.tree)
        else {
            return None;
        };
        let path: PagePath = placed.path.parse().ok()?;
        let source = files.read(placed.file, Some(format)).ok()?;
        let audience = source.restriction.audience_under(files.visibility);
        let mut document = Document::new(context, placed, &source, &audience, None);
        let mut writer = Writer::default();
        (context.write_page)(format, source.body(), &mut writer, &mut document).ok()?;
        let text = writer.finish();

        let first_heading = |text: &str| -> Option<Heading> {
            Page::untitled(path.clone(), &clean_markdown(text.to_owned()), files.layout.anchors)
                .headings
                .into_iter()
                .next()
        };
        for Label { name, position, names_figure } in std::mem::take(&mut document.labels) {
            let after = text.get(position..text.floor_char_boundary(position + MAX_LABELLED_BYTES)).unwrap_or_default();
            let line = after.trim_start().lines().next().unwrap_or_default();
            let caption = if names_figure {
                let paragraph =
                    after.split("\n\n").map(str::trim).find(|part| !part.is_empty() && !part.contains("!["));
                let as_heading = format!("# {}", paragraph.unwrap_or_default().replace('\n', " "));
                first_heading(&as_heading).map(|heading| heading.title)
            } else {
                let bold = line.strip_prefix("**").and_then(|line| line.strip_suffix("**"));
                bold.map(|caption| one_line(caption, MAX_TITLE_CHARS))
            };
            let section = match first_heading(line) {
                Some(heading) => Section { title: Some(heading.title), anchor: Some(heading.anchor) },
                None => {
                    let anchor =
                        Some(AnchorStyle::Docutils.slug(&name)).filter(|id| caption.is_some() && !id.is_empty());
                    Section { title: caption, anchor }
                }
            };
            self.labels.entry(name).or_default().entry(placed.file.to_owned()).or_insert(section);
        }
        let stated = source.front_matter.text("title").and_then(|title| document.phrase(&title).ok());
        let title = first_heading(&text).map(|heading| heading.title).or(stated);
        let title = one_line(title.as_deref().unwrap_or(paths::split(&placed.path).1), MAX_TITLE_CHARS);
        let restriction = source.restriction.clone();
        let page = IndexedPage { file: placed.file.to_owned(), path: placed.path.clone(), restriction, title };
        self.pages.entry(paths::without_extension(placed.file).to_owned()).or_default().push(page);
        Some(())
    }
}

/// The relative link from one path to another.
pub(crate) fn link_between(from: &str, to: &str) -> String {
    let mut link = String::new();
    for folder in paths::folders_around(from) {
        if let Some(rest) = to.strip_prefix(folder) {
            return link + rest;
        }
        link.push_str("../");
    }
    link
}

fn label_key(name: &str) -> String {
    name.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase()
}

fn starting_with<'m, V>(map: &'m BTreeMap<String, V>, prefix: &'m str) -> impl Iterator<Item = (&'m String, &'m V)> {
    map.range::<str, _>((Bound::Included(prefix), Bound::Unbounded)).take_while(move |(key, _)| key.starts_with(prefix))
}
