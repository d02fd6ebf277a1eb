//! Where a page stands in its own site, which is what the site's links name it by.

use scopewell_scope::Version;
use serde::{Deserialize, Serialize};

use crate::generator::Generator;

/// Stands for the page's own version. No file's name or address that is kept can hold it.
const OWN_VERSION: &str = "\u{1}";

/// It follows from the page's own file and its site's configuration, and from no other page.
///
/// Its paths are not percent-encoded, have no slash at their start, and are kept [`Origin::without_version`].
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Origin {
    pub generator: Generator,
    /// The path of its source in its project, with a final slash. Files and routes are told apart by it.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub source_folder: String,
    /// From the top of the source tree.
    pub file: String,
    /// The folder of pages that the file is in.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub folder: String,
    /// Of the address that the site's configuration gives, with any port.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub host: Option<String>,
    /// The path that the site is served under.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub base_path: String,
    /// The rest of the page's address.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub route: Option<String>,
    /// Other routes, from which the site redirects to it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub aliases: Vec<String>,
    /// The links in its text that Hugo's `ref` or Jekyll's `link` made, without their fragments. They name files,
    /// although they look like addresses.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub file_links: Vec<String>,
    /// The other folders from which it includes Markdown, whose links may be relative to them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub included_folders: Vec<String>,
}

impl Origin {
    pub const MAX_ALIASES: usize = 50;
    pub const MAX_FILE_LINKS: usize = 1000;
    pub const MAX_INCLUDED_FOLDERS: usize = 8;
    pub const MAX_PATH_BYTES: usize = 2048;

    /// `path` with a mark for the first folder that names `version`, so that a page which two versions share is the
    /// same page, and is stored once.
    pub fn without_version(path: &str, version: &Version) -> String {
        let mut names: Vec<_> = path.split('/').map(str::to_owned).collect();
        for name in &mut names {
            if let Some(before @ ("" | "version-")) = name.strip_suffix(version.as_str()) {
                *name = format!("{before}{OWN_VERSION}");
                break;
            }
        }
        names.join("/")
    }

    /// What [`Self::without_version`] was given.
    pub fn with_version(path: &str, version: &Version) -> String {
        path.replacen(OWN_VERSION, version.as_str(), 1)
    }

    /// A route without what web servers let one leave out: slashes, an extension, and the name of a folder's index.
    pub fn bare_route(route: &str) -> String {
        let mut names: Vec<_> = route.split('/').filter(|name| !name.is_empty()).collect();
        if let Some(last) = names.pop() {
            let last = [".html", ".htm", ".md", ".mdx"].iter().find_map(|end| last.strip_suffix(end)).unwrap_or(last);
            names.extend(Some(last).filter(|last| route.ends_with('/') || !matches!(*last, "index" | "_index")));
        }
        names.join("/")
    }

    /// What follows the folder `base` in `path`, if that is inside it.
    pub fn route_under<'p>(path: &'p str, base: &str) -> Option<&'p str> {
        let base = base.trim_matches('/');
        let rest = path.trim_start_matches('/').strip_prefix(base)?;
        if base.is_empty() || rest.is_empty() { Some(rest) } else { rest.strip_prefix('/') }
    }

    pub fn paths(&self) -> impl Iterator<Item = &String> {
        let own = [&self.source_folder, &self.file, &self.folder, &self.base_path]
            .into_iter()
            .chain(&self.host)
            .chain(&self.route);
        own.chain(&self.aliases).chain(&self.file_links).chain(&self.included_folders)
    }

    pub fn is_within_limits(&self) -> bool {
        self.aliases.len() <= Self::MAX_ALIASES
            && self.included_folders.len() <= Self::MAX_INCLUDED_FOLDERS
            && self.file_links.len() <= Self::MAX_FILE_LINKS
            && self.paths().all(|path| path.len() <= Self::MAX_PATH_BYTES)
    }
}
