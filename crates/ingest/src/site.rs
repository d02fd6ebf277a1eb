//! A whole tree, read into editions.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::fmt;
use std::path::{Path, PathBuf};

use icu_normalizer::ComposingNormalizerBorrowed;
use rayon::prelude::*;
use scopewell_scope::{Audience, Language, PagePath, Version, Visibility};
use serde::Serialize;
use url::Url;

use crate::front_matter::FrontMatter;
use crate::layout::{self, Placed};
use crate::page::{MAX_DESCRIPTION_CHARS, MAX_TITLE_CHARS, Page, one_line};
use crate::restriction::Restriction;
use crate::tree::{MAX_FILES, MAX_FOLDER_DEPTH, Tree};

const MAX_URL_BYTES: usize = 2048;

/// What the publisher says about a tree.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The version of a tree with no version folders, or the only one to take from a tree that has them.
    pub version: Option<Version>,
    /// Likewise for the language.
    pub language: Option<Language>,
    pub visibility: Visibility,
    pub base_url: Option<Url>,
}

#[derive(Clone, Debug, Default)]
pub struct Site {
    /// Every version and language that the tree has files for, even if none of them became a page.
    pub editions: Vec<Edition>,
    pub default_version: Option<Version>,
    pub main_language: Option<Language>,
    /// Files that the site itself does not show, such as drafts.
    pub unpublished: Vec<Warning>,
    pub warnings: Vec<Warning>,
}

/// One version in one language.
#[derive(Clone, Debug)]
pub struct Edition {
    pub version: Version,
    pub language: Language,
    /// In order of path.
    pub pages: Vec<(Audience, Page)>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Warning {
    pub file: String,
    pub message: String,
}

#[derive(Debug, thiserror::Error)]
pub enum IngestError {
    #[error("cannot read the folder {}: {source}", folder.display())]
    Unreadable { folder: PathBuf, source: std::io::Error },
    #[error("{} is a file, not a folder", .0.display())]
    NotAFolder(PathBuf),
    #[error("{} holds no documentation files", .0.display())]
    Empty(PathBuf),
    #[error("{} holds more than {MAX_FILES} files", .0.display())]
    TooManyFiles(PathBuf),
    #[error("{} is more than {MAX_FOLDER_DEPTH} folders deep", .0.display())]
    TooDeep(PathBuf),
    #[error("cannot read {file}: {cause}")]
    SiteData { file: String, cause: String },
    #[error("the tree has no {kind} {named}; it has {held}")]
    NotHeld { kind: &'static str, named: String, held: String },
}

impl IngestError {
    pub fn help(&self) -> &'static str {
        match self {
            Self::Unreadable { .. } => "check the path, and that you may read it",
            Self::NotAFolder(_) | Self::Empty(_) => "name the folder that holds your .md or .mdx files",
            Self::TooManyFiles(_) | Self::TooDeep(_) => "name the documentation folder itself, not a folder above it",
            Self::SiteData { .. } => "fix that file; it may restrict pages, so nothing is published without it",
            Self::NotHeld { .. } => "name one of those, or publish the folder that holds just the pages you mean",
        }
    }
}

enum Outcome {
    Page(Audience, Page),
    Unpublished(&'static str),
    Withheld(String),
}

pub fn read_site(folder: &Path, options: &Options) -> Result<Site, IngestError> {
    let mut site = Site::default();
    let tree = Tree::open(folder, &mut site.warnings)?;
    let (declared, placed) = layout::find(&tree, options, &mut site.warnings)?;
    if placed.is_empty() {
        return Err(IngestError::Empty(folder.to_owned()));
    }
    (site.default_version, site.main_language) = (declared.default_version, declared.main_language);

    let placed = without_duplicates(placed, &mut site.warnings);
    let outcomes: Vec<_> =
        placed.par_iter().map(|file| read_page(&tree, file, options).unwrap_or_else(Outcome::Withheld)).collect();
    let mut editions = BTreeMap::<_, Vec<_>>::new();
    for (Placed { file, version, language, .. }, outcome) in placed.into_iter().zip(outcomes) {
        let pages = editions.entry((version, language)).or_default();
        match outcome {
            Outcome::Page(audience, page) => {
                if audience.admits_nobody() {
                    site.warnings.push(Warning::new(file, "nobody can read it: its list of groups is empty"));
                }
                pages.push((audience, page));
            }
            Outcome::Unpublished(reason) => site.unpublished.push(Warning::new(file, reason)),
            Outcome::Withheld(cause) => site.warnings.push(Warning::new(file, format!("withheld: {cause}"))),
        }
    }
    site.editions =
        editions.into_iter().map(|((version, language), pages)| Edition { version, language, pages }).collect();
    for list in [&mut site.warnings, &mut site.unpublished] {
        list.sort();
        list.dedup();
    }
    Ok(site)
}

/// One file for each URI, in order.
fn without_duplicates<'a>(mut placed: Vec<Placed<'a>>, warnings: &mut Vec<Warning>) -> Vec<Placed<'a>> {
    placed.sort_by_key(|file| file.is_fallback);
    let mut unique = BTreeMap::<_, Placed<'a>>::new();
    for mut file in placed {
        // macOS and Linux spell an accented file name differently.
        file.path = ComposingNormalizerBorrowed::new_nfc().normalize(&file.path).into_owned();
        match unique.entry((file.version.clone(), file.language.clone(), file.path.clone())) {
            Entry::Vacant(place) => drop(place.insert(file)),
            Entry::Occupied(first) if first.get().is_fallback == file.is_fallback => {
                warnings.push(Warning::new(file.file, format!("skipped: {} has the same path", first.get().file)));
            }
            Entry::Occupied(_) => {}
        }
    }
    unique.into_values().collect()
}

fn read_page(tree: &Tree, placed: &Placed<'_>, options: &Options) -> Result<Outcome, String> {
    let path: PagePath = placed.path.parse().map_err(|error| format!("{error}; rename the file"))?;
    let source = tree.text(placed.file)?;
    let (front_matter, body) = FrontMatter::split(&source)?;
    let mut restriction = Restriction::default();
    restriction.read(&front_matter.0)?;
    if let Some(reason) = restriction.unpublished {
        return Ok(Outcome::Unpublished(reason));
    }

    let mut page = Page::new(path, String::new(), body.trim_start_matches('\n').to_owned());
    let top_heading = || page.headings.iter().find(|heading| heading.level == 1).map(|heading| heading.title.clone());
    let file_name = || placed.path.rsplit('/').next().unwrap_or_default().to_owned();
    page.title = one_line(&front_matter.text("title").or_else(top_heading).unwrap_or_else(file_name), MAX_TITLE_CHARS);
    page.description = front_matter.text("description").map(|text| one_line(&text, MAX_DESCRIPTION_CHARS));
    page.url = options.base_url.as_ref().and_then(|base| page_url(base, placed.file));
    Ok(Outcome::Page(restriction.audience_under(options.visibility), page))
}

/// The file's place under `base`, without its extension or a final `index`.
fn page_url(base: &Url, file: &str) -> Option<String> {
    let mut names: Vec<_> = file.rsplit_once('.')?.0.split('/').collect();
    names.pop_if(|last| *last == "index");
    let mut url = base.clone();
    url.path_segments_mut().ok()?.pop_if_empty().extend(names);
    Some(String::from(url)).filter(|url| url.len() <= MAX_URL_BYTES)
}

impl Site {
    pub fn page_count(&self) -> usize {
        self.editions.iter().map(|edition| edition.pages.len()).sum()
    }
}

impl Warning {
    pub(crate) fn new(file: impl ToString, message: impl Into<String>) -> Self {
        Self { file: file.to_string(), message: message.into() }
    }
}

impl fmt::Display for Warning {
    /// A file's name or front matter could otherwise drive the publisher's terminal.
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&format!("{}: {}", self.file, self.message).replace(char::is_control, "\u{FFFD}"))
    }
}
