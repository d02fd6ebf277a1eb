//! Reads a source and publishes it.

mod origin;
mod reading;
mod refs;
mod report;
mod upload;

use std::collections::BTreeSet;
use std::path::Path;

use scopewell_ingest::{IngestError, Options, PackedSite, read_changes};
use scopewell_page::{Site, Warning};
use scopewell_problem::Problem;
use scopewell_scope::{Project, Version};
use scopewell_store::{Actor, Event, Outcome, Publication, Review, Source, Store, StoreError, Terms};

use crate::remote::{MAX_UPLOAD_BYTES, RemoteServer};

pub use origin::{GitPlace, Origin};
pub(crate) use reading::Files;
pub use report::{DryRun, PublishReport, describe_parity, gaps_in};
pub use upload::Upload;

/// Folders that are named for what they hold, not for whose it is.
const GENERIC_FOLDERS: [&str; 8] = ["content", "doc", "docs", "documentation", "pages", "source", "src", "website"];

/// Who publishes what, and on which terms.
pub struct Publisher {
    pub actor: Actor,
    pub origin: Origin,
    pub options: Options,
    pub is_draft: bool,
    pub terms: Terms,
    /// The git commit that a folder was checked out at, as its publisher says.
    pub commit: Option<String>,
}

impl Publisher {
    /// Replaces the versions and languages that the source holds.
    pub fn publish(&self, store: &Store) -> Result<PublishReport, Problem> {
        self.publish_changes(store, self.is_mirror(), Problem::from)
    }

    /// Like [`Self::publish`], and withdraws the versions and languages that the source no longer holds.
    pub fn mirror(&self, store: &Store) -> Result<PublishReport, Problem> {
        self.publish_changes(store, true, |error| self.with_way_on(error, ""))
    }

    fn publish_changes(
        &self,
        store: &Store,
        mirror: bool,
        explain: impl Fn(StoreError) -> Problem,
    ) -> Result<PublishReport, Problem> {
        let files = self.fetch_for(store)?;
        self.commit_changes(store, mirror, &files, |last| self.read_publishable(&files, last))?.map_err(explain)
    }

    /// Publishes what is left once `prune` has taken out of the site the versions that are to stay as they are. `prune`
    /// says whether any of those have pages.
    pub(crate) fn publish_pruned(
        &self,
        store: &Store,
        files: &Files<'_>,
        prune: impl Fn(&mut Site) -> bool,
    ) -> Result<PublishReport, Problem> {
        let read = |last: &[u8]| {
            let (mut site, next) = self.read(files, last)?;
            let is_publishable = self.check_publishable(&site);
            // A new tag that has no pages is no reason to stop following the others.
            if !(prune(&mut site) && matches!(files, Files::Refs(..))) {
                is_publishable?;
            }
            Ok((site, next))
        };
        Ok(self.commit_changes(store, self.is_mirror(), files, read)??)
    }

    /// Notes the versions that the source is in if it has none of its own. Gives the project's retired ones.
    pub(crate) fn join_shared_versions(&mut self, store: &Store) -> Result<BTreeSet<Version>, Problem> {
        let Options { project, source, visibility, .. } = &self.options;
        let others = store.other_versions(&self.actor.tenant, project, source, *visibility)?;
        self.options.shared_versions = others.shared;
        Ok(others.retired)
    }

    /// `read` is given what the last reading left, and gives a site with what to leave for the next. The outer error is
    /// for a source that cannot be read.
    fn commit_changes(
        &self,
        store: &Store,
        mirror: bool,
        files: &Files<'_>,
        read: impl Fn(&[u8]) -> Result<(Site, Vec<u8>), Problem>,
    ) -> Result<Result<PublishReport, StoreError>, Problem> {
        let (project, part) = (&self.options.project, self.name_of_part());
        let last = store.last_reading(&self.actor, project, &part)?;
        let (mut site, mut next) = self.recording_failure(store, read(&last))?;
        let mut outcome = self.commit(store, &site, mirror);
        // After a rollback or another publish, or where there is damage, the kept pages are not those that are live.
        if site.keeps_pages() && matches!(outcome, Err(StoreError::Damaged(_))) {
            (site, next) = self.recording_failure(store, read(&[]))?;
            outcome = self.commit(store, &site, mirror);
        }
        if outcome.is_ok() && !self.is_draft && next != last {
            // The publish is live, so it must not be reported as failed. The next one is only slower.
            let _ = store.save_reading(&self.actor, project, &part, &next);
        }
        if outcome.is_ok() && !self.is_draft {
            self.save_copies(store, files, &site);
        }
        Ok(outcome)
    }

    /// Reads the source here, for a server to publish.
    pub fn upload(&self) -> Result<Upload, Problem> {
        Ok(self.upload_of(self.read_whole(&[])?))
    }

    /// What a publish to this store would do.
    pub fn dry_run(&self, store: &Store) -> Result<DryRun, Problem> {
        let mut site = self.read_whole(&self.last_copies(store)?)?;
        let found = std::mem::take(&mut site.found);
        let review = store.preview(&self.actor, &self.publication(&site, self.is_mirror()))?;
        Ok(DryRun { report: PublishReport::unsent(&self.options.project, &site, review), found, compared: true })
    }

    /// What a publish through this server would do. If the server does not say, the source alone is reported.
    pub fn dry_run_through(&self, server: &RemoteServer) -> Result<DryRun, Problem> {
        let mut site = self.read_whole(&[])?;
        let found = std::mem::take(&mut site.found);
        let upload = Upload { dry_run: true, strict: false, ..self.upload_of(site) };
        let mut report = PublishReport::unsent(&self.options.project, &upload.content.site, Review::default());
        match server.run(&upload) {
            Ok(report) => Ok(DryRun { report, found, compared: true }),
            Err(problem) => {
                let message = format!("it was not compared with what is live: {problem}");
                report.warnings.push(Warning::new(&self.options.project, message));
                Ok(DryRun { report, found, compared: false })
            }
        }
    }

    /// Mirrors an edit. Deleting the last page, or breaking its front matter, withdraws it like any other.
    pub(crate) fn follow_edit(&self, folder: &Path, store: &Store) -> Result<PublishReport, Problem> {
        let read = |last: &[u8]| match read_changes(folder, &self.options, last) {
            Err(IngestError::Empty(_)) => Ok(Default::default()),
            read => read.map_err(|error| Problem::new(&error, format!("{}; the last pages stay live", error.help()))),
        };
        match self.commit_changes(store, true, &Files::Local(folder), read)? {
            // A restriction must not wait for someone to read about an unrelated rename.
            Err(stop @ StoreError::Stopped(_)) => {
                let (mut site, _) = self.recording_failure(store, read(&[]))?;
                site.editions = store.without_widenings(&self.actor, &self.publication(&site, true))?;
                self.commit(store, &site, true)?;
                Err(self.with_way_on(stop, ". Until then restrictions and deletions are followed, and new pages wait"))
            }
            outcome => Ok(outcome?),
        }
    }

    /// Whether publishing would replace or join pages that came from somewhere else.
    pub fn shares_project(&self, store: &Store) -> Result<bool, Problem> {
        Ok(store.has_other_source(&self.actor, &self.options.project, self.source())?)
    }

    fn recording_failure<T>(&self, store: &Store, read: Result<T, Problem>) -> Result<T, Problem> {
        if read.is_err() {
            let project = &self.options.project;
            store.record(Event {
                outcome: Outcome::Invalid,
                project: Some(project.to_string()),
                ..self.actor.event("publish", Some(project.as_str()))
            })?;
        }
        read
    }

    fn commit(&self, store: &Store, site: &Site, mirror: bool) -> Result<PublishReport, StoreError> {
        let published = store.publish(&self.actor, &self.publication(site, mirror))?;
        let report = PublishReport::of(&self.options.project, site, published, self.takes_whole_source());
        Ok(PublishReport { draft: self.is_draft, ..report })
    }

    fn publication<'a>(&'a self, site: &'a Site, mirror: bool) -> Publication<'a> {
        let Options { project, visibility, progress, .. } = &self.options;
        Publication {
            project,
            site,
            visibility: *visibility,
            source: self.source(),
            mirror,
            is_draft: self.is_draft,
            terms: self.terms,
            progress,
        }
    }

    fn upload_of(&self, site: Site) -> Upload {
        Upload {
            content: PackedSite::pack(site, MAX_UPLOAD_BYTES),
            project: self.options.project.clone(),
            visibility: self.terms.names_visibility.then_some(self.options.visibility),
            draft: self.is_draft,
            widen: self.terms.may_widen,
            strict: self.terms.is_strict,
            dry_run: false,
            source: String::from_utf8_lossy(&self.origin.location()).into_owned(),
            whole: self.takes_whole_source(),
        }
    }

    fn takes_whole_source(&self) -> bool {
        self.options.version.is_none() && self.options.language.is_none()
    }

    /// Whether it withdraws what the source no longer has. A publish of the main source by hand never has.
    fn is_mirror(&self) -> bool {
        self.takes_whole_source() && (self.terms.is_sync || !self.options.source.name.is_main())
    }

    /// `serve` has no --widen, which would hold for every later edit too.
    fn with_way_on(&self, error: StoreError, meanwhile: &str) -> Problem {
        let is_stopped = matches!(error, StoreError::Stopped(_));
        let mut problem = Problem::from(error);
        if is_stopped {
            let visibility = if self.terms.names_visibility {
                format!(" --visibility {}", self.options.visibility)
            } else {
                String::new()
            };
            problem.help = format!(
                "correct the rule's path in scopewell.toml, or restrict the new page; if this is what you want, run \
                 `scopewell publish {} --project {}{visibility} --widen`{meanwhile}",
                self.origin.name(),
                self.options.project
            );
        }
        problem
    }

    /// What is remembered between publishes is kept under this.
    fn name_of_part(&self) -> Vec<u8> {
        let Options { source, version, language, .. } = &self.options;
        [self.origin.location(), format!("\0{version:?}{language:?}{}", source.name).into_bytes()].concat()
    }

    fn source(&self) -> Source {
        Source::named(&self.origin.location())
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
