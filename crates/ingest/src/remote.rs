//! Sources that are fetched first, into a folder that is then read like any other.

mod listing;
mod web;

use std::collections::HashMap;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use scopewell_egress::{Destination, Dialler, EgressError, GitLimits, GitSource, Policy, without_secrets};
use scopewell_page::{Progress, Warning, paths};
use tempfile::TempDir;
use url::Url;

use crate::error::IngestError;
use crate::limits::MAX_FILES;

const MAX_DOWNLOAD_BYTES: u64 = 2 << 30;
const DOWNLOAD_TIME: Duration = Duration::from_mins(30);

/// A git repository, or a site's `llms.txt` or sitemap.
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
    /// Where people open each of a web site's files.
    pub urls: Option<HashMap<String, String>>,
    pub warnings: Vec<Warning>,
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

    pub async fn fetch(&self, dialler: Dialler, progress: &Progress) -> Result<Download, IngestError> {
        let folder =
            tempfile::tempdir().map_err(|source| IngestError::Unreadable { folder: std::env::temp_dir(), source })?;
        let inner = paths::join_folder("", self.folder.as_deref().unwrap_or_default())
            .ok_or_else(|| self.refused("--folder leads out of the repository"))?;
        let mut download = Download { folder, inner, urls: None, warnings: Vec::new() };
        let is_local = self.url.scheme() == "file"
            || Destination::of(&self.url).is_ok_and(|destination| destination.is_loopback());
        if self.token.is_some() && self.url.scheme() != "https" && !is_local {
            return Err(self.refused("a token is sent only over https"));
        }
        progress.begin("Fetching", 0);
        if self.reference.is_none()
            && self.url.scheme() != "file"
            && matches!(&*paths::extension(self.url.path()), "txt" | "xml")
        {
            let fetched = tokio::time::timeout(DOWNLOAD_TIME, web::fetch(self, dialler, &mut download, progress)).await;
            fetched.map_err(|_| self.failed(EgressError::TooSlow(DOWNLOAD_TIME)))??;
            return Ok(download);
        }
        let basic = |token: &String| {
            format!(
                "Basic {}",
                BASE64_STANDARD.encode(if token.contains(':') {
                    token.clone()
                } else {
                    format!("x-access-token:{token}")
                })
            )
        };
        let git = GitSource {
            url: self.url.clone(),
            reference: self.reference.clone().unwrap_or_else(|| "HEAD".to_owned()),
            authorization: self.token.as_ref().map(basic),
        };
        let limits = GitLimits { time: DOWNLOAD_TIME, bytes: MAX_DOWNLOAD_BYTES, files: MAX_FILES };
        git.check_out(&dialler, download.folder.path(), limits).await.map_err(|cause| self.failed(cause))?;
        // It marks the top of the repository, above which no settings are read.
        std::fs::create_dir(download.folder.path().join(".git")).map_err(|error| self.refused(error))?;
        let top = download.folder.path().canonicalize().unwrap_or_default();
        if !download.path().canonicalize().is_ok_and(|real| real.starts_with(top)) {
            return Err(self.refused("the repository has no such --folder"));
        }
        Ok(download)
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
}
