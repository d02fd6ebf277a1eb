//! What stops a whole tree from being read.

use std::path::PathBuf;

use scopewell_egress::EgressError;
use scopewell_page::Warning;
use scopewell_problem::Problem;

use crate::limits::{MAX_FILES, MAX_FOLDER_DEPTH, MAX_PAGES};

#[derive(Debug, thiserror::Error)]
pub enum IngestError {
    #[error("cannot read the folder {}: {source}", folder.display())]
    Unreadable { folder: PathBuf, source: std::io::Error },
    #[error("{} holds no documentation files", .0.display())]
    Empty(PathBuf),
    #[error("{} holds more than {MAX_FILES} files", .0.display())]
    TooManyFiles(PathBuf),
    #[error("the site has more than {MAX_PAGES} pages")]
    TooManyPages,
    #[error("the site's pages show more than 1 GiB of images")]
    TooManyImages,
    #[error("{} is more than {MAX_FOLDER_DEPTH} folders deep", .0.display())]
    TooDeep(PathBuf),
    #[error("cannot publish {file}: {cause}")]
    Archive { file: String, cause: String },
    #[error("cannot read {file}: {cause}")]
    SiteData { file: String, cause: String },
    #[error("it is not known which pages the site hides:{}", .0.iter().map(|cause| format!("\n  {cause}")).collect::<String>())]
    HiddenPagesUnknown(Vec<Warning>),
    #[error("the tree has no {kind} {named}; it has {held}")]
    NotHeld { kind: &'static str, named: String, held: String },
    #[error("cannot fetch {url}: {cause}")]
    Fetch { url: String, cause: EgressError },
    #[error("cannot publish {url}: {cause}")]
    Listing { url: String, cause: String },
    #[error("the repository has no folder {0}")]
    NoSuchFolder(String),
    #[error("{0}")]
    Refs(String),
}

impl IngestError {
    pub fn help(&self) -> String {
        match self {
            Self::Unreadable { .. } => "check the path, and that you may read it",
            Self::Empty(_) => "name the folder that holds your .md, .mdx, .rst, .adoc, .html, .txt, .ipynb, .pdf, .docx or OpenAPI files",
            Self::TooManyFiles(_) | Self::TooDeep(_) => "name the documentation folder itself, not a folder above it",
            Self::TooManyPages | Self::TooManyImages => "publish one --version or --language at a time",
            Self::Archive { .. } => {
                "name the zip file as Confluence's HTML export or Notion's export gave it, or a folder"
            }
            Self::SiteData { .. } => "fix that file; it may restrict pages, so nothing is published without it",
            Self::HiddenPagesUnknown(_) => {
                "nothing is published until that is settled, since a hidden page could be served"
            }
            Self::NotHeld { .. } => "name one of those, or publish the folder that holds just the pages you mean",
            Self::Fetch { cause, .. } if let Some(refused) = cause.refused_destination() => {
                return format!("if you trust that destination, allow it with --allow-host {refused}");
            }
            Self::Fetch { cause: EgressError::Git(cause), .. } if cause.contains("ref") => {
                "check --ref against the repository's branches and tags"
            }
            Self::Fetch { cause: EgressError::TooSlow(_), .. } => "check that its host is running, and try again",
            Self::NoSuchFolder(_) => "check --folder, which is a path from the top of the repository",
            Self::Refs(_) => "check the patterns of the tags and branches that are its versions",
            Self::Listing { .. } => {
                "check that address in a browser; if the site is private, it needs a token in SCOPEWELL_SOURCE_TOKEN"
            }
            Self::Fetch { .. } => {
                "name a git repository, an llms.txt or a sitemap; a private one needs a token in SCOPEWELL_SOURCE_TOKEN"
            }
        }
        .to_owned()
    }

    pub(crate) fn in_file(file: impl ToString) -> impl FnOnce(String) -> Self {
        move |cause| Self::SiteData { file: file.to_string(), cause }
    }
}

impl From<IngestError> for Problem {
    fn from(error: IngestError) -> Self {
        Self::new(&error, error.help())
    }
}
