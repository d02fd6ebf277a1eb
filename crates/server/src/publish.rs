//! Reads a folder and publishes it.

use std::fmt;
use std::path::{Path, PathBuf};

use scopewell_ingest::{IngestError, Options, Site, Warning, read_site};
use scopewell_scope::{Language, Project, Version};
use scopewell_store::{Actor, Event, Outcome, Publication, PublishedVersion, Source, Store};
use serde::Serialize;

use crate::Problem;

/// Folders that are named for what they hold, not for whose it is.
const GENERIC_FOLDERS: [&str; 8] = ["content", "doc", "docs", "documentation", "pages", "source", "src", "website"];
const MAX_CAUSES_SHOWN: usize = 10;

pub struct FolderPublisher {
    pub actor: Actor,
    pub folder: PathBuf,
    pub project: Project,
    pub options: Options,
}

#[derive(Debug, Serialize)]
pub struct PublishReport {
    pub project: Project,
    pub pages: usize,
    /// Those that the folder holds, or that it no longer holds and were withdrawn.
    pub versions: Vec<VersionReport>,
    pub warnings: Vec<Warning>,
    pub unpublished: Vec<Warning>,
}

#[derive(Debug, Serialize)]
pub struct VersionReport {
    #[serde(flatten)]
    pub published: PublishedVersion,
    pub languages: Vec<LanguageReport>,
}

#[derive(Debug, Serialize)]
pub struct LanguageReport {
    pub name: Language,
    pub pages: usize,
}

impl FolderPublisher {
    /// Replaces the versions and languages that the folder holds.
    pub fn publish(&self, store: &Store) -> Result<PublishReport, Problem> {
        self.commit(store, self.read_publishable(), false)
    }

    /// Like [`Self::publish`], and withdraws the versions and languages that the folder no longer holds.
    pub fn mirror(&self, store: &Store) -> Result<PublishReport, Problem> {
        self.commit(store, self.read_publishable(), true)
    }

    /// Mirrors an edit. Deleting the last page, or breaking its front matter, withdraws it like any other.
    pub(crate) fn follow_edit(&self, store: &Store) -> Result<PublishReport, Problem> {
        let site = match read_site(&self.folder, &self.options) {
            Err(IngestError::Empty(_)) => Ok(Site::default()),
            site => site.map_err(Problem::from),
        };
        self.commit(store, site, true)
    }

    /// Whether publishing would replace or join pages that came from somewhere else.
    pub fn shares_project(&self, store: &Store) -> Result<bool, Problem> {
        Ok(store.has_other_source(&self.actor, &self.project, self.source())?)
    }

    /// A folder in which every file is withheld is a mistake, not a wish to have no pages.
    fn read_publishable(&self) -> Result<Site, Problem> {
        let site = read_site(&self.folder, &self.options)?;
        if site.page_count() > 0 || !site.unpublished.is_empty() {
            return Ok(site);
        }
        let causes: String =
            site.warnings.iter().take(MAX_CAUSES_SHOWN).map(|warning| format!("\n  {warning}")).collect();
        Err(Problem::new(
            format!("no file in {} can be published:{causes}", self.folder.display()),
            "fix those files; nothing was changed",
        ))
    }

    fn commit(&self, store: &Store, site: Result<Site, Problem>, mirror: bool) -> Result<PublishReport, Problem> {
        let Self { actor, project, options, .. } = self;
        if site.is_err() {
            store.record(Event { outcome: Outcome::Invalid, ..actor.event("publish", Some(project.as_str())) })?;
        }
        let site = site?;
        let publication =
            Publication { project, site: &site, visibility: options.visibility, source: self.source(), mirror };
        let live = store.publish(actor, &publication)?;

        let mut warnings = site.warnings.clone();
        for version in &live {
            warnings.extend(version.left_wider.iter().map(|(language, visibility)| Warning {
                file: format!("{}/{language}", version.name),
                message: format!("it is not in this publish, so its visibility stays {visibility}"),
            }));
        }
        let versions =
            live.into_iter().map(|published| VersionReport { languages: languages(&site, &published.name), published });
        let versions = versions.filter(|version| version.published.changed || !version.languages.is_empty()).collect();
        Ok(PublishReport {
            project: project.clone(),
            pages: site.page_count(),
            versions,
            warnings,
            unpublished: site.unpublished,
        })
    }

    fn source(&self) -> Source {
        Source::named(self.folder.canonicalize().as_ref().unwrap_or(&self.folder).as_os_str().as_encoded_bytes())
    }
}

fn languages(site: &Site, version: &Version) -> Vec<LanguageReport> {
    let editions = site.editions.iter().filter(|edition| edition.version == *version);
    editions.map(|edition| LanguageReport { name: edition.language.clone(), pages: edition.pages.len() }).collect()
}

/// The folder's name as a project's, or the name of the folder above one such as `docs`.
pub fn project_name_for(folder: &Path) -> Project {
    let folder = folder.canonicalize().unwrap_or_else(|_| folder.to_owned());
    let mut names = folder.iter().rev().map(|name| name.to_string_lossy().to_lowercase());
    let own = names.find(|name| !GENERIC_FOLDERS.contains(&name.as_str())).unwrap_or_default();
    let words: Vec<_> =
        own.split(|next: char| !next.is_ascii_alphanumeric() && next != '_').filter(|word| !word.is_empty()).collect();
    words.join("-").trim_start_matches('_').parse().unwrap_or_default()
}

impl fmt::Display for PublishReport {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            formatter,
            "Published {} page{} to {}.",
            self.pages,
            if self.pages == 1 { "" } else { "s" },
            self.project
        )?;
        if !self.unpublished.is_empty() {
            write!(formatter, " Left out as drafts or hidden: {}.", self.unpublished.len())?;
        }
        let width =
            self.versions.iter().map(|version| version.published.name.as_str().chars().count()).max().unwrap_or(0);
        for VersionReport { published, languages } in &self.versions {
            let counts: Vec<_> =
                languages.iter().map(|language| format!("{} {}", language.name, language.pages)).collect();
            let state = match (published.changed, languages.is_empty()) {
                (false, _) => "  (unchanged)",
                (true, true) => "(withdrawn)",
                (true, false) => "",
            };
            write!(formatter, "\n  {:width$}  {}{state}", published.name, counts.join(", "))?;
        }
        Ok(())
    }
}
