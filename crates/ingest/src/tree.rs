//! The files of a source folder. Nothing outside the folder is read.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::site::{IngestError, Warning};

pub(crate) const MAX_FILE_BYTES: u64 = 16 << 20;
pub(crate) const MAX_FILES: usize = 500_000;
pub(crate) const MAX_FOLDER_DEPTH: usize = 32;

pub(crate) struct Tree {
    root: PathBuf,
    /// Relative to the root, with `/` between folders.
    files: BTreeSet<String>,
}

/// Whether a file or folder of this name is never part of a site.
pub fn is_ignored(name: &OsStr) -> bool {
    name.as_encoded_bytes().starts_with(b".") || name == "node_modules"
}

impl Tree {
    pub(crate) fn open(folder: &Path, warnings: &mut Vec<Warning>) -> Result<Self, IngestError> {
        let unreadable = |source| IngestError::Unreadable { folder: folder.to_owned(), source };
        let root = folder.canonicalize().map_err(unreadable)?;
        if !root.is_dir() {
            return Err(IngestError::NotAFolder(folder.to_owned()));
        }

        let mut files = BTreeSet::new();
        let walk = WalkDir::new(&root).min_depth(1).sort_by_file_name().into_iter();
        for entry in walk.filter_entry(|entry| !is_ignored(entry.file_name())) {
            // Skipping a folder that cannot be listed would silently unpublish its pages.
            let entry = entry.map_err(|error| IngestError::Unreadable {
                folder: error.path().unwrap_or(folder).to_owned(),
                source: error.into(),
            })?;
            if entry.depth() > MAX_FOLDER_DEPTH {
                return Err(IngestError::TooDeep(entry.into_path()));
            }
            let relative = entry.path().strip_prefix(&root).unwrap_or(entry.path());
            let names: Option<Vec<&str>> = relative.iter().map(OsStr::to_str).collect();
            match names {
                _ if entry.file_type().is_dir() => {}
                None => warnings.push(Warning::new(relative.display(), "skipped: its name is not UTF-8; rename it")),
                // A link could give a page a second path, outside the folder whose audience protects it.
                Some(_) if entry.path_is_symlink() => {
                    warnings.push(Warning::new(relative.display(), "skipped: symbolic links are not followed"));
                }
                Some(names) if entry.file_type().is_file() => drop(files.insert(names.join("/"))),
                Some(_) => {}
            }
            if files.len() > MAX_FILES {
                return Err(IngestError::TooManyFiles(folder.to_owned()));
            }
        }
        Ok(Self { root, files })
    }

    pub(crate) fn files(&self) -> impl Iterator<Item = &str> {
        self.files.iter().map(String::as_str)
    }

    pub(crate) fn has(&self, file: &str) -> bool {
        self.files.contains(file)
    }

    /// A file's text with `\n` line ends and no byte-order mark, or why it cannot be read.
    pub(crate) fn text(&self, file: &str) -> Result<String, String> {
        if !self.has(file) {
            return Err("it is not in the tree".to_owned());
        }
        let mut bytes = Vec::new();
        File::open(self.root.join(file))
            .and_then(|opened| opened.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes))
            .map_err(|error| format!("it cannot be read ({error})"))?;
        if bytes.len() as u64 > MAX_FILE_BYTES {
            return Err(format!("it is larger than {} MiB; split it", MAX_FILE_BYTES >> 20));
        }
        let text = String::from_utf8(bytes).ok().filter(|text| !text.contains('\0'));
        let text = text.ok_or("it is not UTF-8 text; save it as UTF-8")?;
        Ok(text.trim_start_matches('\u{FEFF}').replace("\r\n", "\n").replace('\r', "\n"))
    }
}
