//! What a served folder's pages rest on besides its own files: settings and included files, present or not.

use std::collections::BTreeSet;
use std::ops::Bound;
use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use scopewell_ingest::{is_ignored, may_configure};

pub(super) struct Dependencies {
    pub(super) folder: PathBuf,
    /// The store's own writes would otherwise cause a publish, which writes to the store.
    database: Option<PathBuf>,
    /// None is forgotten, since a page that is kept does not look for its files again.
    paths: Mutex<BTreeSet<PathBuf>>,
}

impl Dependencies {
    pub(super) fn new(folder: PathBuf, database: Option<PathBuf>) -> Self {
        Self { folder, database, paths: Mutex::default() }
    }

    /// Gives the folders that must be watched for a path that is new here.
    ///
    /// An editor replaces a file when it saves, so its folder is watched. That folder may itself be moved, replaced or
    /// not yet made, so those around it are too, up to one that also holds the served folder.
    pub(super) fn add<'p>(&self, path: &'p Path) -> Vec<&'p Path> {
        let mut folders = Vec::new();
        if !self.paths.lock().insert(path.to_owned()) || path.starts_with(&self.folder) {
            return folders;
        }
        for folder in path.ancestors().skip(1) {
            folders.push(folder);
            if self.folder.starts_with(folder) {
                break;
            }
        }
        folders
    }

    /// Whether a change to `path` could change a page.
    pub(super) fn include(&self, path: &Path) -> bool {
        let begins_with =
            |start: &PathBuf| path.as_os_str().as_encoded_bytes().starts_with(start.as_os_str().as_encoded_bytes());
        if self.database.as_ref().is_some_and(begins_with) {
            return false;
        }
        let is_configuration = path.file_name().and_then(|name| name.to_str()).is_some_and(may_configure);
        let is_source = match path.strip_prefix(&self.folder) {
            Ok(inside) if is_configuration => !inside.iter().rev().skip(1).any(is_ignored),
            Ok(inside) => !inside.iter().any(is_ignored),
            Err(_) => is_configuration,
        };
        is_source || self.leads_to_any(path) || self.is_new_module(path)
    }

    /// Whether it may be a Python module in a package that was listed for an API reference.
    fn is_new_module(&self, path: &Path) -> bool {
        let is_listed = path.parent().is_some_and(|package| self.paths.lock().contains(package));
        let is_package = || path.join("__init__.py").is_file();
        is_listed && (path.extension().is_some_and(|extension| extension == "py" || extension == "pyi") || is_package())
    }

    /// Whether it is one of the paths, or a folder around one.
    fn leads_to_any(&self, path: &Path) -> bool {
        let paths = self.paths.lock();
        let next = paths.range::<Path, _>((Bound::Included(path), Bound::Unbounded)).next();
        next.is_some_and(|next| next.starts_with(path))
    }
}
