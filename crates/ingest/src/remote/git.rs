//! A git repository's files at one commit, and the commits that its branches and tags are at.

use std::collections::BTreeMap;
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use globset::Glob;
use scopewell_egress::{Dialler, GitLimits, GitSource};
use scopewell_scope::Version;

use super::{DOWNLOAD_TIME, Download, MAX_DOWNLOAD_BYTES, Remote};
use crate::error::IngestError;
use crate::limits::MAX_FILES;

const MAX_VERSIONS: usize = 100;

/// The tags and branches that are a source's versions, as patterns such as `v*`.
#[derive(Clone, Debug, Default)]
pub struct RefPatterns {
    pub tags: Vec<String>,
    pub branches: Vec<String>,
}

/// A tag or a branch that is a version.
#[derive(Clone, Debug)]
pub struct VersionRef {
    /// In full, as in `refs/tags/v2`.
    pub name: String,
    /// What it points to, which for an annotated tag is not itself a commit.
    pub object: String,
}

impl RefPatterns {
    pub fn is_empty(&self) -> bool {
        self.tags.is_empty() && self.branches.is_empty()
    }
}

/// Whether a folder is a repository with no files checked out.
pub fn is_bare_repository(folder: &Path) -> bool {
    folder.join("HEAD").is_file() && folder.join("objects").is_dir() && folder.join("refs").is_dir()
}

impl Remote {
    /// A text that changes whenever its branch or tag moves. It costs one small request.
    pub async fn position(&self, dialler: &Dialler) -> Result<String, IngestError> {
        let git = self.git()?;
        let is_meant = |name: &str| name == git.reference || name.ends_with(&format!("/{}", git.reference));
        let all = git.references(dialler, git.reference == "HEAD").await.map_err(|cause| self.failed(cause))?;
        Ok(all.into_iter().filter(|(name, _)| is_meant(name)).map(|(_, object)| object).collect())
    }

    /// Each version is named by the last part of its ref, so `release/2.x` is `2.x`.
    pub async fn versions(
        &self,
        dialler: &Dialler,
        patterns: &RefPatterns,
    ) -> Result<BTreeMap<Version, VersionRef>, IngestError> {
        let all = self.git()?.references(dialler, false).await.map_err(|cause| self.failed(cause))?;
        let mut versions = BTreeMap::<Version, VersionRef>::new();
        for (kind, folder, patterns) in
            [("tag", "refs/tags/", &patterns.tags), ("branch", "refs/heads/", &patterns.branches)]
        {
            for pattern in patterns {
                let glob = Glob::new(pattern).map_err(|error| IngestError::Refs(error.to_string()))?.compile_matcher();
                let matches = |name: &str| name.strip_prefix(folder).is_some_and(|name| glob.is_match(name));
                let found = Vec::from_iter(all.iter().filter(|(name, _)| matches(name)));
                // Going on would withdraw the versions of a pattern that is merely misspelt.
                if found.is_empty() {
                    return Err(IngestError::Refs(format!("no {kind} of the repository matches {pattern}")));
                }
                for (name, object) in found {
                    add_version(&mut versions, VersionRef { name: name.clone(), object: object.clone() })?;
                }
            }
        }
        Ok(versions)
    }

    pub(super) async fn check_out(&self, dialler: &Dialler, download: &mut Download) -> Result<(), IngestError> {
        let limits = GitLimits { time: DOWNLOAD_TIME, bytes: MAX_DOWNLOAD_BYTES, files: MAX_FILES };
        let top = download.folder.path();
        download.commit = Some(self.git()?.check_out(dialler, top, limits).await.map_err(|cause| self.failed(cause))?);
        // It marks the top of the repository, above which no settings are read.
        std::fs::create_dir(top.join(".git")).map_err(|error| self.refused(error))?;
        let top = top.canonicalize().unwrap_or_default();
        if !download.path().canonicalize().is_ok_and(|real| real.starts_with(top)) {
            return Err(IngestError::NoSuchFolder(download.inner.clone()));
        }
        Ok(())
    }

    fn git(&self) -> Result<GitSource, IngestError> {
        self.check_token()?;
        let basic = |token: &String| {
            let pair = if token.contains(':') { token.clone() } else { format!("x-access-token:{token}") };
            format!("Basic {}", BASE64_STANDARD.encode(pair))
        };
        Ok(GitSource {
            url: self.url.clone(),
            reference: self.reference.clone().unwrap_or_else(|| "HEAD".to_owned()),
            authorization: self.token.as_ref().map(basic),
        })
    }
}

fn add_version(versions: &mut BTreeMap<Version, VersionRef>, found: VersionRef) -> Result<(), IngestError> {
    let name = &found.name;
    let last_part = name.rsplit('/').next().unwrap_or_default();
    let version: Version =
        last_part.parse().map_err(|error| IngestError::Refs(format!("{name} cannot be a version: {error}")))?;
    if let Some(other) = versions.get(&version).filter(|other| other.name != *name) {
        return Err(IngestError::Refs(format!("{} and {name} would both be the version {version}", other.name)));
    }
    versions.insert(version, found);
    if versions.len() > MAX_VERSIONS {
        return Err(IngestError::Refs(format!("more than {MAX_VERSIONS} tags and branches match")));
    }
    Ok(())
}
