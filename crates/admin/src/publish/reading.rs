//! Fetches a source, and reads it into a site.

use std::collections::BTreeMap;
use std::path::Path;

use scopewell_egress::{Destination, Dialler};
use scopewell_ingest::{Download, IngestError, Options, Remote, VersionRef, read_changes};
use scopewell_page::Site;
use scopewell_problem::Problem;
use scopewell_scope::Version;
use scopewell_store::Store;

use super::origin::Origin;
use super::{Publisher, refs};
use crate::remote::runtime;

const MAX_CAUSES_SHOWN: usize = 10;

/// A source that is ready to be read.
pub(crate) enum Files<'a> {
    Local(&'a Path),
    Downloaded(Download),
    /// Each is fetched as it is read.
    Refs(&'a Remote, &'a [Destination], BTreeMap<Version, VersionRef>),
}

impl Publisher {
    pub(crate) fn fetch_for(&self, store: &Store) -> Result<Files<'_>, Problem> {
        self.recording_failure(store, self.fetch(&self.last_copies(store)?))
    }

    /// A text that changes whenever a repository's one branch or tag moves. Other sources have none.
    pub(crate) fn position(&self) -> Result<Option<String>, Problem> {
        match &self.origin {
            Origin::Remote(remote, allowed) if !remote.is_web_site() => {
                let dialler = Dialler::new(remote.policy(allowed.iter().cloned())?);
                Ok(Some(runtime()?.block_on(remote.position(&dialler))?))
            }
            _ => Ok(None),
        }
    }

    pub(super) fn read_whole(&self, last_copies: &[u8]) -> Result<Site, Problem> {
        self.read_publishable(&self.fetch(last_copies)?, &[]).map(|(site, _)| site)
    }

    pub(super) fn read_publishable(&self, files: &Files<'_>, last: &[u8]) -> Result<(Site, Vec<u8>), Problem> {
        let (site, next) = self.read(files, last)?;
        self.check_publishable(&site).map(|()| (site, next))
    }

    /// A source in which every file is withheld is a mistake, not a wish to have no pages.
    pub(super) fn check_publishable(&self, site: &Site) -> Result<(), Problem> {
        if site.page_count() > 0 || (site.warnings.is_empty() && !site.unpublished.is_empty()) {
            return Ok(());
        }
        let causes: String =
            site.warnings.iter().take(MAX_CAUSES_SHOWN).map(|warning| format!("\n  {warning}")).collect();
        Err(Problem::new(
            format!("no file in {} can be published:{causes}", self.origin.name()),
            "fix those files; nothing was changed",
        ))
    }

    fn fetch(&self, last_copies: &[u8]) -> Result<Files<'_>, Problem> {
        let has_placeholder =
            self.options.base_url.as_ref().is_some_and(|url| url.path().contains(refs::VERSION_IN_A_URL));
        if has_placeholder && !matches!(self.origin, Origin::Refs(..)) {
            let cause = "the base URL has {version}, and no tags or branches are this source's versions";
            return Err(Problem::new(cause, "write the version in its place"));
        }
        let (remote, allowed) = match &self.origin {
            Origin::Local(path) => return Ok(Files::Local(path)),
            Origin::Remote(remote, allowed) => (remote, allowed),
            Origin::Refs(remote, allowed, patterns) => {
                let dialler = Dialler::new(remote.policy(allowed.iter().cloned())?);
                return Ok(Files::Refs(remote, allowed, runtime()?.block_on(remote.versions(&dialler, patterns))?));
            }
        };
        let dialler = Dialler::new(remote.policy(allowed.iter().cloned())?);
        Ok(Files::Downloaded(runtime()?.block_on(remote.fetch(dialler, last_copies, &self.options.progress))?))
    }

    pub(super) fn read(&self, files: &Files<'_>, last: &[u8]) -> Result<(Site, Vec<u8>), Problem> {
        let ((mut site, next), commit) = match files {
            Files::Local(path) => (read_changes(path, &self.options, last)?, &self.commit),
            Files::Downloaded(download) => (self.read_download(download, last)?, &download.commit),
            Files::Refs(remote, allowed, refs) => {
                return Ok((refs::read(remote, allowed, refs, &self.options)?, Vec::new()));
            }
        };
        if let Some(commit) = commit {
            site.set_commit(commit);
        }
        Ok((site, next))
    }

    fn read_download(&self, download: &Download, last: &[u8]) -> Result<(Site, Vec<u8>), Problem> {
        let options = Options { fetched: download.urls.clone(), ..self.options.clone() };
        let (mut site, next) = read_changes(&download.path(), &options, last).map_err(|error| match error {
            IngestError::Empty(_) => IngestError::Empty(self.origin.name().into_owned().into()),
            other => other,
        })?;
        site.warnings.extend_from_slice(&download.warnings);
        site.unfetched.clone_from(&download.unfetched);
        Ok((site, next))
    }

    /// What the last publish of a web site left of its answers. It is empty for any other source.
    pub(super) fn last_copies(&self, store: &Store) -> Result<Vec<u8>, Problem> {
        match &self.origin {
            Origin::Remote(remote, _) if remote.is_web_site() => {
                Ok(store.last_copies(&self.actor, &self.options.project, &self.name_of_part())?)
            }
            _ => Ok(Vec::new()),
        }
    }

    /// Call it once `site`, which was read from `files`, has been published.
    pub(super) fn save_copies(&self, store: &Store, files: &Files<'_>, site: &Site) {
        if let Files::Downloaded(download) = files
            && let Some(copies) = download.copies_for(site)
        {
            // The publish is live, so it must not be reported as failed. The next one fetches every page.
            let _ = store.save_copies(&self.actor, &self.options.project, &self.name_of_part(), site, &copies);
        }
    }
}
