//! Sources that are fetched first, into a folder that is then read like any other.

mod full_text;
mod git;
mod listing;
mod web;

use std::collections::HashMap;
use std::time::Duration;

use scopewell_egress::{Destination, Dialler, EgressError, Policy, without_secrets};
use scopewell_page::{Progress, Site, Unfetched, Warning, paths};
use tempfile::TempDir;
use url::Url;

use crate::error::IngestError;

pub use self::git::{RefPatterns, VersionRef, is_bare_repository};

const MAX_DOWNLOAD_BYTES: u64 = 2 << 30;
const DOWNLOAD_TIME: Duration = Duration::from_mins(30);

/// A git repository, or a site's `llms.txt` or sitemap.
#[derive(Clone)]
pub struct Remote {
    pub url: Url,
    /// A git branch, tag or commit.
    pub reference: Option<String>,
    /// A folder in the repository.
    pub folder: Option<String>,
    /// Sent to the URL's own origin alone.
    pub token: Option<String>,
}

pub struct Download {
    /// Deleted when this is dropped.
    folder: TempDir,
    inner: String,
    /// A repository's.
    pub commit: Option<String>,
    /// Where people open each of a web site's files.
    pub urls: Option<HashMap<String, String>>,
    pub warnings: Vec<Warning>,
    pub unfetched: Vec<Unfetched>,
    copies: web::Copies,
}

impl Remote {
    /// The source itself, and what the operator named.
    pub fn policy(&self, named: impl IntoIterator<Item = Destination>) -> Result<Policy, IngestError> {
        let policy = Policy::naming(named);
        if self.url.scheme() == "file" {
            Ok(policy)
        } else {
            policy.with_site(&self.url).map_err(|cause| self.failed(cause))
        }
    }

    pub fn is_web_site(&self) -> bool {
        self.reference.is_none() && self.url.scheme() != "file" && listing::is_list(&self.url)
    }

    /// `last` is what [`Download::copies_for`] gave for the pages that are live, or nothing.
    pub async fn fetch(&self, dialler: Dialler, last: &[u8], progress: &Progress) -> Result<Download, IngestError> {
        let folder =
            tempfile::tempdir().map_err(|source| IngestError::Unreadable { folder: std::env::temp_dir(), source })?;
        let inner = paths::join_folder("", self.folder.as_deref().unwrap_or_default())
            .ok_or_else(|| self.refused("--folder leads out of the repository"))?;
        let mut download = Download {
            folder,
            inner,
            commit: None,
            urls: None,
            warnings: Vec::new(),
            unfetched: Vec::new(),
            copies: web::Copies::default(),
        };
        self.check_token()?;
        progress.begin("Fetching", 0);
        if self.is_web_site() {
            let fetched =
                tokio::time::timeout(DOWNLOAD_TIME, web::fetch(self, dialler, last, &mut download, progress)).await;
            fetched.map_err(|_| self.failed(EgressError::TooSlow(DOWNLOAD_TIME)))??;
        } else {
            self.check_out(&dialler, &mut download).await?;
        }
        Ok(download)
    }

    fn check_token(&self) -> Result<(), IngestError> {
        let is_local = self.url.scheme() == "file"
            || Destination::of(&self.url).is_ok_and(|destination| destination.is_loopback());
        if self.token.is_some() && self.url.scheme() != "https" && !is_local {
            return Err(self.refused("a token is sent only over https"));
        }
        Ok(())
    }

    fn failed(&self, cause: EgressError) -> IngestError {
        IngestError::Fetch { url: without_secrets(&self.url), cause }
    }

    fn refused(&self, cause: impl ToString) -> IngestError {
        IngestError::Listing { url: without_secrets(&self.url), cause: cause.to_string() }
    }
}

impl Download {
    pub fn path(&self) -> std::path::PathBuf {
        self.folder.path().join(&self.inner)
    }

    /// For a web site, what its next download is to be given once `site`, which was read from this one, is live.
    pub fn copies_for(&self, site: &Site) -> Option<Vec<u8>> {
        let published = site.found.iter().map(|found| found.file.as_str());
        self.urls.is_some().then(|| self.copies.of_files(&published.collect()))
    }
}
