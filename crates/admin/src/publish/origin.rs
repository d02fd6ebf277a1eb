//! Where a source is, as its publisher typed it.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use scopewell_egress::{Destination, without_secrets};
use scopewell_ingest::{RefPatterns, Remote, is_bare_repository};
use scopewell_problem::Problem;
use scopewell_scope::Version;
use url::Url;

pub enum Origin {
    /// A folder, or one file.
    Local(PathBuf),
    /// With the further destinations that the operator allows.
    Remote(Remote, Vec<Destination>),
    /// Likewise, for a repository whose tags or branches are the versions.
    Refs(Remote, Vec<Destination>, RefPatterns),
}

/// What to read of a git repository.
#[derive(Default)]
pub struct GitPlace {
    pub reference: Option<String>,
    pub folder: Option<String>,
    pub versions: RefPatterns,
}

impl GitPlace {
    /// Why it cannot be read with this `version`.
    pub(crate) fn fault(&self, version: Option<&Version>) -> Option<&'static str> {
        let names_one = self.reference.is_some() || version.is_some();
        (names_one && !self.versions.is_empty())
            .then_some("where tags or branches are the versions, give no ref and no version")
    }
}

impl Origin {
    pub fn parse(
        source: &OsStr,
        place: GitPlace,
        token: Option<String>,
        allowed: Vec<Destination>,
    ) -> Result<Self, Problem> {
        let GitPlace { reference, folder, versions } = place;
        let text = source.to_string_lossy();
        if text.starts_with("git@") || text.starts_with("ssh://") {
            let help = "give the repository's https URL, or clone it and name the folder";
            return Err(Problem::new("git over SSH is not supported", help));
        }
        let url = if text.contains("://") {
            Url::parse(text.trim_start_matches("git+")).ok()
        } else if reference.is_some()
            || folder.is_some()
            || !versions.is_empty()
            || is_bare_repository(Path::new(source))
        {
            std::fs::canonicalize(source).ok().and_then(|path| Url::from_file_path(path).ok())
        } else {
            return Ok(Self::Local(source.into()));
        };
        let mut url = url.ok_or_else(|| {
            Problem::new("the source is neither a URL nor a repository's folder", "check its spelling")
        })?;
        let reference = reference.or(url.fragment().map(str::to_owned));
        url.set_fragment(None);
        let remote = Remote { url, reference, folder, token };
        Ok(if versions.is_empty() { Self::Remote(remote, allowed) } else { Self::Refs(remote, allowed, versions) })
    }

    /// For a message.
    pub(super) fn name(&self) -> Cow<'_, str> {
        match self {
            Self::Local(path) => path.to_string_lossy(),
            Self::Remote(remote, _) | Self::Refs(remote, ..) => without_secrets(&remote.url).into(),
        }
    }

    /// The same for every spelling of it.
    pub(super) fn location(&self) -> Vec<u8> {
        match self {
            Self::Local(path) => path.canonicalize().as_ref().unwrap_or(path).as_os_str().as_encoded_bytes().to_vec(),
            Self::Remote(..) | Self::Refs(..) => self.name().as_bytes().to_vec(),
        }
    }
}
