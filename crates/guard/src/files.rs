//! What the gateway can see of a server's files.

use std::ffi::OsString;
use std::io::ErrorKind;
use std::path::Path;

use scopewell_policy::{Entry, Files};

use crate::config::UpstreamConfig;

/// A child process has the gateway's own file system.
struct OwnFiles;

/// A server at a URL has files of its own.
struct UnseenFiles;

pub(crate) fn files_of(config: &UpstreamConfig) -> &'static dyn Files {
    if config.url.is_some() { &UnseenFiles } else { &OwnFiles }
}

impl Files for OwnFiles {
    fn look_at(&self, path: &Path) -> Entry {
        match path.read_link().map_err(|error| error.kind()) {
            Ok(target) => Entry::Link(target),
            Err(ErrorKind::InvalidInput | ErrorKind::NotADirectory) => Entry::Plain,
            Err(ErrorKind::NotFound) => Entry::Missing,
            Err(_) => Entry::Unknown,
        }
    }

    fn names_in(&self, folder: &Path) -> Option<Vec<OsString>> {
        match folder.read_dir() {
            Ok(entries) => entries.map(|entry| Some(entry.ok()?.file_name())).collect(),
            Err(error) => (error.kind() == ErrorKind::NotFound).then(Vec::new),
        }
    }
}

impl Files for UnseenFiles {
    fn look_at(&self, _: &Path) -> Entry {
        Entry::Plain
    }

    fn names_in(&self, _: &Path) -> Option<Vec<OsString>> {
        None
    }
}
