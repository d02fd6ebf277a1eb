//! The files of a source folder. No page's text comes from outside the folder.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::fs::File;
use std::io::Read;
use std::ops::Bound;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::{IngestError, Warning};

pub(crate) const MAX_FILE_BYTES: u64 = 16 << 20;
pub(crate) const MAX_FILES: usize = 500_000;
pub(crate) const MAX_FOLDER_DEPTH: usize = 32;
/// They are never pages, but say something of those that are.
const MARKERS: [&str; 3] = [".git", ".vitepress", ".meta.yml"];

/// Paths are relative to the root, with `/` between names. A folder's path is empty or ends with `/`.
pub(crate) struct Tree {
    root: PathBuf,
    /// Each file, with the file that it stands for if it is reached through a symbolic link.
    files: BTreeMap<String, Option<String>>,
    pub(crate) markers: BTreeSet<String>,
}

/// Whether a file or folder of this name is never part of a site.
pub fn is_ignored(name: &OsStr) -> bool {
    name.as_encoded_bytes().starts_with(b".") || name == "node_modules"
}

impl Tree {
    /// Opens a folder, or one file as if it were alone in its folder.
    pub(crate) fn open(source: &Path, warnings: &mut Vec<Warning>) -> Result<Self, IngestError> {
        let top = source
            .canonicalize()
            .map_err(|cause| IngestError::Unreadable { folder: source.to_owned(), source: cause })?;
        let root = top.parent().filter(|_| !top.is_dir()).unwrap_or(&top).to_owned();
        let mut tree = Self { root, files: BTreeMap::new(), markers: BTreeSet::new() };
        let mut links = Vec::new();
        let mut walk = WalkDir::new(&top).sort_by_file_name().into_iter();
        while let Some(entry) = walk.next() {
            // Skipping a folder that cannot be listed would silently unpublish its pages.
            let entry = entry.map_err(|error| IngestError::Unreadable {
                folder: error.path().unwrap_or(source).to_owned(),
                source: error.into(),
            })?;
            if entry.depth() > MAX_FOLDER_DEPTH {
                return Err(IngestError::TooDeep(entry.into_path()));
            }
            let is_folder = entry.file_type().is_dir();
            match tree.relative(entry.path()) {
                name if entry.depth() > 0 && is_ignored(entry.file_name()) => {
                    tree.markers.extend(name.filter(|_| {
                        !entry.path_is_symlink() && MARKERS.iter().any(|marker| entry.file_name() == *marker)
                    }));
                    if is_folder {
                        walk.skip_current_dir();
                    }
                }
                _ if is_folder => {}
                None => warnings
                    .push(Warning::new(entry.file_name().display(), "skipped: its name is not UTF-8; rename it")),
                Some(name) if entry.path_is_symlink() => links.push(name),
                Some(name) if entry.file_type().is_file() => drop(tree.files.insert(name, None)),
                Some(_) => {}
            }
            tree.check_count(source)?;
        }
        for link in links {
            if !tree.add_link(&link) {
                warnings.push(Warning::new(
                    link,
                    "skipped: this symbolic link leads out of the tree, to nothing, or round in a loop",
                ));
            }
            tree.check_count(source)?;
        }
        Ok(tree)
    }

    fn check_count(&self, source: &Path) -> Result<(), IngestError> {
        if self.files.len() > MAX_FILES { Err(IngestError::TooManyFiles(source.to_owned())) } else { Ok(()) }
    }

    /// Gives the real files that a link leads to a second name. Links inside a linked folder are not followed.
    fn add_link(&mut self, link: &str) -> bool {
        let Some(target) = self.root.join(link).canonicalize().ok().and_then(|target| self.relative(&target)) else {
            return false;
        };
        let folder = format!("{target}/");
        let mut aliases = Vec::from_iter(self.has(&target).then(|| (link.to_owned(), target.clone())));
        if !link.starts_with(&folder) {
            let real = self.under(&folder).filter(|file| self.real(file) == *file);
            aliases.extend(real.map(|file| (file.replacen(&target, link, 1), file.to_owned())));
        }
        let is_followed = !aliases.is_empty();
        self.files.extend(aliases.into_iter().map(|(alias, real)| (alias, Some(real))));
        is_followed
    }

    fn relative(&self, path: &Path) -> Option<String> {
        Some(path.strip_prefix(&self.root).ok()?.iter().map(OsStr::to_str).collect::<Option<Vec<_>>>()?.join("/"))
    }

    pub(crate) fn root(&self) -> &Path {
        &self.root
    }

    pub(crate) fn files(&self) -> impl Iterator<Item = &str> {
        self.files.keys().map(String::as_str)
    }

    /// The files whose paths begin with `prefix`.
    pub(crate) fn under<'t>(&'t self, prefix: &str) -> impl Iterator<Item = &'t str> {
        let from = self.files.range::<str, _>((Bound::Included(prefix), Bound::Unbounded));
        from.map(|(file, _)| file.as_str()).take_while(move |file| file.starts_with(prefix))
    }

    pub(crate) fn has(&self, file: &str) -> bool {
        self.files.contains_key(file)
    }

    pub(crate) fn has_under(&self, prefix: &str) -> bool {
        self.under(prefix).next().is_some()
    }

    /// The names of the folders directly inside `folder`.
    pub(crate) fn folders_in(&self, folder: &str) -> BTreeSet<&str> {
        self.under(folder).filter_map(|file| Some(file.strip_prefix(folder)?.split_once('/')?.0)).collect()
    }

    pub(crate) fn real<'t>(&'t self, file: &'t str) -> &'t str {
        self.files.get(file).and_then(Option::as_deref).unwrap_or(file)
    }

    pub(crate) fn bytes(&self, file: &str, most: u64) -> Result<Vec<u8>, String> {
        if self.has(file) {
            read_bytes(&self.root.join(self.real(file)), most)
        } else {
            Err("it is not in the tree".to_owned())
        }
    }

    pub(crate) fn text(&self, file: &str) -> Result<String, String> {
        decode(self.bytes(file, MAX_FILE_BYTES)?)
    }
}

/// A file of settings that may lie above the tree.
pub(crate) fn read_text(path: &Path) -> Result<String, String> {
    decode(read_bytes(path, MAX_FILE_BYTES)?)
}

fn read_bytes(path: &Path, most: u64) -> Result<Vec<u8>, String> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|opened| opened.take(most + 1).read_to_end(&mut bytes))
        .map_err(|error| format!("it cannot be read ({error})"))?;
    if bytes.len() as u64 > most { Err(format!("it is larger than {} MiB; split it", most >> 20)) } else { Ok(bytes) }
}

/// With `\n` line ends and no byte-order mark.
fn decode(bytes: Vec<u8>) -> Result<String, String> {
    let text = String::from_utf8(bytes).ok().filter(|text| !text.contains('\0'));
    let text = text.ok_or("it is not UTF-8 text; save it as UTF-8")?;
    Ok(text.trim_start_matches('\u{FEFF}').replace("\r\n", "\n").replace('\r', "\n"))
}
