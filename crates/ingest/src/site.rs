//! A whole tree, read into editions.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;
use scopewell_scope::{Audience, Language, PageUri, Project, Version, Visibility};
use serde::{Deserialize, Serialize};
use url::Url;

use crate::files::{Files, SourceFile};
use crate::format::Format;
use crate::layout::{self, Candidate, Generator, Layout, Placed};
use crate::render::{Caches, Outcome, Rendering, withheld};
use crate::rules::{self, Rule, RuleRecord};
use crate::settings;
use crate::tree::Tree;
use crate::{IngestError, Page, Progress, Warning, WarningKind, paths};

/// In one publish, counting a page once for each version and language.
pub(crate) const MAX_PAGES: usize = 200_000;

/// What the publisher says about a tree.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub project: Project,
    /// The version of a tree with no version folders, or the only one to take from a tree that has them.
    pub version: Option<Version>,
    /// Likewise for the language.
    pub language: Option<Language>,
    pub visibility: Visibility,
    pub base_url: Option<Url>,
    /// Set for a downloaded web site, with each file's address. No folder above such a tree is its own.
    pub fetched: Option<HashMap<String, String>>,
    pub progress: Arc<Progress>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Site {
    pub generator: Generator,
    /// Every version and language that the tree has files for, even if none of them became a page.
    pub editions: Vec<Edition>,
    pub default_version: Option<Version>,
    pub main_language: Option<Language>,
    /// Where each page came from.
    #[serde(skip)]
    pub found: Vec<Found>,
    /// Files that the site itself does not show, such as drafts.
    pub unpublished: Vec<Warning>,
    pub warnings: Vec<Warning>,
    /// Choices that nothing in the tree states.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub guesses: Vec<Warning>,
    /// Documents in a format that is not read, and images over a limit.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub passed_over: Vec<Warning>,
}

/// One version in one language.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Edition {
    pub version: Version,
    pub language: Language,
    /// In order of path.
    pub pages: Vec<(Audience, Page)>,
    /// The paths of files that are drafts, or were withheld.
    #[serde(default)]
    pub withheld: BTreeSet<String>,
    /// The rules of `scopewell.toml` that restrict, and whether each matched here.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rules: Vec<RuleRecord>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Found {
    pub file: String,
    pub uri: PageUri,
    pub title: String,
    pub audience: String,
    pub url: Option<String>,
}

pub fn read_site(source: &Path, options: &Options) -> Result<Site, IngestError> {
    let mut site = Site::default();
    options.progress.begin("Listing files", 0);
    let tree = Tree::open(source, &mut site.warnings)?;
    let looks_above = options.fetched.is_none();
    let (settings, rules) = settings::read(&tree, looks_above)?;
    let layout = Layout::find(&tree, &settings, looks_above)?;
    let files = Files::new(&tree, &layout, &settings, &rules, options.visibility)?;

    let sources = site.read_sources(&files, &options.progress)?;
    let candidates = sources.iter().filter_map(|(file, (_, source))| {
        let (text, is_open) =
            source.as_ref().map_or(("", false), |source| (source.body(), source.restriction.is_open()));
        Some(Candidate::new(file, layout.mount_of(file)?, text, is_open))
    });
    let placed = layout::place(candidates.collect(), &layout, &settings, options, &mut site.warnings)?;
    if placed.is_empty() {
        return Err(IngestError::Empty(source.to_owned()));
    } else if placed.len() > MAX_PAGES {
        return Err(IngestError::TooManyPages);
    }

    options.progress.begin("Writing pages", placed.len());
    let caches = Caches::new(&placed);
    let render = |placed: &Placed<'_>| {
        options.progress.step();
        match sources.get(placed.file) {
            Some((_, Ok(source))) if let Some(reason) = source.restriction.unpublished => {
                vec![Outcome::Unpublished(Warning::new(placed.file, reason))]
            }
            Some((format, Ok(source))) => {
                Rendering { caches: &caches, files: &files, options, placed, source }.render(*format)
            }
            Some((_, Err(cause))) => vec![withheld(placed.file, cause)],
            None => Vec::new(),
        }
    };
    let outcomes: Vec<_> = placed.par_iter().map(render).collect();
    caches.finish()?;
    site.gather(placed.iter().zip(outcomes), &options.project);
    if site.page_count() > MAX_PAGES {
        return Err(IngestError::TooManyPages);
    }
    let ruled = placed.iter().map(|placed| (&placed.version, &placed.language, [placed.file, tree.real(placed.file)]));
    rules::record(&rules, ruled, &mut site.editions);
    site.warnings.extend(rules.iter().filter_map(Rule::warning_if_unused));
    site.sort_warnings();
    Ok(Site {
        generator: layout.generator,
        default_version: layout.default_version.clone(),
        main_language: layout.main_language.clone(),
        ..site
    })
}

type Sources<'t> = BTreeMap<&'t str, (Format, Result<SourceFile, String>)>;

impl Site {
    pub fn page_count(&self) -> usize {
        self.editions.iter().map(|edition| edition.pages.len()).sum()
    }

    fn sort_warnings(&mut self) {
        for list in [&mut self.warnings, &mut self.unpublished] {
            list.sort();
            list.dedup();
        }
        for warning in std::mem::take(&mut self.warnings) {
            match warning.kind {
                WarningKind::Doubt | WarningKind::Advice => self.warnings.push(warning),
                WarningKind::Guess => self.guesses.push(warning),
                WarningKind::UnreadDocument | WarningKind::ImageLeftOut => self.passed_over.push(warning),
            }
        }
    }

    /// The files that the site would make pages of, drafts included.
    fn read_sources<'t>(&mut self, files: &Files<'t>, progress: &Progress) -> Result<Sources<'t>, IngestError> {
        let written: HashSet<_> = files
            .tree
            .files()
            .filter(|file| matches!(Format::by_name(file), Some(Format::Markdown | Format::Rst)))
            .map(paths::without_extension)
            .collect();
        let mut wanted = Vec::new();
        for file in files.tree.files() {
            match files.layout.page_at(file, files.tree) {
                // It would not have its source's restrictions.
                Some(Ok((_, Format::Html | Format::Text))) if written.contains(paths::without_extension(file)) => {
                    self.unpublished.push(Warning::new(file, "it looks like a built copy of another file"));
                }
                Some(Ok((_, format))) => wanted.push((file, format)),
                Some(Err(reason)) => self.unpublished.push(Warning::new(file, reason)),
                None => {}
            }
        }
        if wanted.len() > MAX_PAGES {
            return Err(IngestError::TooManyPages);
        }
        progress.begin("Reading files", wanted.len());
        let mut sources: Sources<'t> = wanted
            .into_par_iter()
            .map(|(file, format)| (file, (format, files.read(file, Some(format)))))
            .inspect(|_| progress.step())
            .collect();
        let partials =
            sources.extract_if(.., |_, (_, source)| source.as_ref().is_ok_and(|source| source.restriction.is_partial));
        self.unpublished.extend(partials.map(|(file, _)| Warning::new(file, "its site makes no page of it")));
        Ok(sources)
    }

    /// Keeps one page for each URI.
    fn gather<'p>(&mut self, outcomes: impl Iterator<Item = (&'p Placed<'p>, Vec<Outcome>)>, project: &Project) {
        let mut editions = BTreeMap::<_, (BTreeMap<_, (&Placed<'_>, Audience, Box<Page>)>, BTreeSet<_>)>::new();
        for (placed, outcomes) in outcomes {
            let (pages, withheld) = editions.entry((placed.version.clone(), placed.language.clone())).or_default();
            withheld.extend(
                outcomes.iter().all(|outcome| !matches!(outcome, Outcome::Page(..))).then(|| placed.path.clone()),
            );
            for outcome in outcomes {
                match outcome {
                    Outcome::Warning(warning) => self.warnings.push(warning),
                    Outcome::Unpublished(reason) => self.unpublished.push(reason),
                    Outcome::Page(audience, page) => match pages.entry(page.path.clone()) {
                        Entry::Vacant(place) => drop(place.insert((placed, audience, page))),
                        Entry::Occupied(mut first) => {
                            let (other, known, _) = first.get();
                            let is_rival = other.is_fallback == placed.is_fallback;
                            // Of two rivals the wider stays, so that a hidden page takes nothing from anyone.
                            let replaces =
                                if is_rival { audience != *known && audience.covers(known) } else { other.is_fallback };
                            let skipped = if replaces { first.insert((placed, audience, page)).0 } else { placed };
                            self.warnings.extend(is_rival.then(|| {
                                Warning::new(skipped.file, format!("skipped: {} has the same path", first.get().0.file))
                            }));
                        }
                    },
                }
            }
        }
        for ((version, language), (pages, withheld)) in editions {
            let mut edition = Edition { version, language, pages: Vec::new(), withheld, rules: Vec::new() };
            for (path, (Placed { file, .. }, audience, page)) in pages {
                self.warnings.extend(
                    audience
                        .admits_nobody()
                        .then(|| Warning::new(file, "nobody can read it: its list of groups is empty")),
                );
                let uri = PageUri {
                    project: project.clone(),
                    version: edition.version.clone(),
                    language: edition.language.clone(),
                    path,
                };
                self.found.push(Found {
                    file: (*file).to_owned(),
                    uri,
                    title: page.title.clone(),
                    audience: audience.to_string(),
                    url: page.url.clone(),
                });
                edition.pages.push((audience, *page));
            }
            self.editions.push(edition);
        }
    }
}
