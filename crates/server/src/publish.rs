//! Reads a source and publishes it.

mod report;

use std::borrow::Cow;
use std::path::{Path, PathBuf};

pub(crate) use report::gaps_in;
pub use report::{DryRun, PublishReport, describe_parity};
use scopewell_egress::{Destination, Dialler, without_secrets};
use scopewell_ingest::{IngestError, Options, Parcel, Progress, Remote, Site, read_site};
use scopewell_scope::Project;
use scopewell_store::{Actor, Event, Outcome, Publication, Sender, Source, Store, StoreError};

use crate::problem::runtime;
use crate::{Problem, Upload};

/// Folders that are named for what they hold, not for whose it is.
const GENERIC_FOLDERS: [&str; 8] = ["content", "doc", "docs", "documentation", "pages", "source", "src", "website"];
const MAX_CAUSES_SHOWN: usize = 10;

pub struct Publisher {
    pub actor: Actor,
    pub origin: Origin,
    pub options: Options,
    pub is_draft: bool,
}

pub enum Origin {
    /// A folder, or one file.
    Local(PathBuf),
    /// With the further destinations that the operator allows.
    Remote(Remote, Vec<Destination>),
}

impl Publisher {
    /// Replaces the versions and languages that the source holds.
    pub fn publish(&self, store: &Store) -> Result<PublishReport, Problem> {
        self.commit(store, self.read_publishable(), false)
    }

    /// Like [`Self::publish`], and withdraws the versions and languages that the source no longer holds.
    pub fn mirror(&self, store: &Store) -> Result<PublishReport, Problem> {
        self.commit(store, self.read_publishable(), true)
    }

    /// Reads the source here, for a server to publish.
    pub fn upload(&self) -> Result<Upload, Problem> {
        let Options { project, visibility, version, language, .. } = &self.options;
        Ok(Upload {
            content: Parcel::pack(self.read_publishable()?),
            project: project.clone(),
            visibility: *visibility,
            draft: self.is_draft,
            source: String::from_utf8_lossy(&self.source_name()).into_owned(),
            whole: version.is_none() && language.is_none(),
        })
    }

    pub fn dry_run(&self) -> Result<DryRun, Problem> {
        self.read_publishable().map(|site| DryRun::of(&self.options.project, site))
    }

    /// Mirrors an edit. Deleting the last page, or breaking its front matter, withdraws it like any other.
    pub(crate) fn follow_edit(&self, folder: &Path, store: &Store) -> Result<PublishReport, Problem> {
        let site = match read_site(folder, &self.options) {
            Err(IngestError::Empty(_)) => Ok(Site::default()),
            site => site.map_err(Problem::from),
        };
        self.commit(store, site, true)
    }

    /// Whether publishing would replace or join pages that came from somewhere else.
    pub fn shares_project(&self, store: &Store) -> Result<bool, Problem> {
        Ok(store.has_other_source(&self.actor, &self.options.project, self.source())?)
    }

    /// A source in which every file is withheld is a mistake, not a wish to have no pages.
    fn read_publishable(&self) -> Result<Site, Problem> {
        let site = self.read()?;
        if site.page_count() > 0 || (site.warnings.is_empty() && !site.unpublished.is_empty()) {
            return Ok(site);
        }
        let causes: String =
            site.warnings.iter().take(MAX_CAUSES_SHOWN).map(|warning| format!("\n  {warning}")).collect();
        Err(Problem::new(
            format!("no file in {} can be published:{causes}", self.name()),
            "fix those files; nothing was changed",
        ))
    }

    fn read(&self) -> Result<Site, Problem> {
        let (remote, allowed) = match &self.origin {
            Origin::Local(path) => return Ok(read_site(path, &self.options)?),
            Origin::Remote(remote, allowed) => (remote, allowed),
        };
        let dialler = Dialler::new(remote.policy(allowed.iter().cloned())?);
        let mut download = runtime()?.block_on(remote.fetch(dialler, &self.options.progress))?;
        let options = Options { fetched: download.urls.take(), ..self.options.clone() };
        let mut site = read_site(&download.path(), &options).map_err(|error| match error {
            IngestError::Empty(_) => IngestError::Empty(self.name().into_owned().into()),
            other => other,
        })?;
        site.warnings.append(&mut download.warnings);
        Ok(site)
    }

    fn commit(&self, store: &Store, site: Result<Site, Problem>, mirror: bool) -> Result<PublishReport, Problem> {
        let Self { actor, options: Options { project, visibility, progress, version, language, .. }, .. } = self;
        if site.is_err() {
            store.record(Event {
                outcome: Outcome::Invalid,
                project: Some(project.to_string()),
                ..actor.event("publish", Some(project.as_str()))
            })?;
        }
        let site = site?;
        let publication = Publication {
            project,
            site: &site,
            visibility: *visibility,
            source: self.source(),
            mirror,
            is_draft: self.is_draft,
            progress,
        };
        let live = store.publish(actor, &publication)?;
        Ok(PublishReport {
            draft: self.is_draft,
            ..PublishReport::of(project, site, live, version.is_none() && language.is_none())
        })
    }

    fn name(&self) -> Cow<'_, str> {
        match &self.origin {
            Origin::Local(path) => path.to_string_lossy(),
            Origin::Remote(remote, _) => without_secrets(&remote.url).into(),
        }
    }

    fn source(&self) -> Source {
        Source::named(&self.source_name())
    }

    fn source_name(&self) -> Vec<u8> {
        match &self.origin {
            Origin::Local(path) => path.canonicalize().as_ref().unwrap_or(path).as_os_str().as_encoded_bytes().to_vec(),
            Origin::Remote(..) => self.name().as_bytes().to_vec(),
        }
    }
}

impl Upload {
    /// A sender who has only some of the project's versions or languages neither sets its defaults nor hears of the others.
    pub(crate) fn publish(
        self,
        store: &Store,
        actor: &Actor,
        sender: Option<Sender<'_>>,
        has_whole_project: bool,
    ) -> Result<PublishReport, StoreError> {
        let Self { project, visibility, draft, source, whole, content } = self;
        let mut site = content.unpack(visibility).map_err(|cause| StoreError::Refused {
            cause: format!("the upload is wrong: {cause}"),
            help: "publish with `scopewell publish --server`",
        })?;
        if !has_whole_project {
            (site.default_version, site.main_language) = (None, None);
        }
        let (source, progress) = (Source::named(source.as_bytes()), &Progress::default());
        let mut live = store.publish_as(
            sender,
            actor,
            &Publication {
                project: &project,
                site: &site,
                visibility,
                source,
                mirror: false,
                is_draft: draft,
                progress,
            },
        )?;
        if !has_whole_project {
            live.retain(|version| site.editions.iter().any(|edition| edition.version == version.name));
            live.iter_mut().for_each(|version| (version.left_wider, version.left_behind) = (Vec::new(), Vec::new()));
        }
        Ok(PublishReport { draft, ..PublishReport::of(&project, site, live, whole) })
    }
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
