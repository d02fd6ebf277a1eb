//! The files of a source: those that were named, and the rest of their site. Only Python source is read outside it.

mod code;

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::fs::File;
use std::hash::Hash;
use std::io::Read;
use std::ops::Bound;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock, PoisonError};

use memchr::memchr;
use scopewell_page::{Warning, paths};
use serde::{Deserialize, Serialize};
use walkdir::{DirEntry, WalkDir};

use crate::archive::Archive;
use crate::charset;
use crate::error::IngestError;
use crate::hashing::hash_of;
use crate::limits::{MAX_DOCUMENT_BYTES, MAX_FILE_BYTES, MAX_FILES, MAX_FOLDER_DEPTH};
use crate::lookout::Lookout;

pub(crate) use code::{PROJECT_FILES, is_outside, is_rules};

/// They are never pages, but say something of those that are.
pub(crate) const MARKERS: [&str; 3] = [".git", ".vitepress", ".meta.yml"];
/// They mark a compiler's output and an environment of Python packages.
const TOOL_FOLDER_MARKS: [&str; 2] = ["CACHEDIR.TAG", "pyvenv.cfg"];

/// Paths are relative to the root, with `/` between names. A folder's path is empty or ends with `/`.
pub(crate) struct Tree {
    root: PathBuf,
    /// The folder or the file that the publisher named. Only what is in it becomes pages.
    named: String,
    /// What could not be listed there.
    pub(crate) warnings: Vec<Warning>,
    pub(crate) lookout: Lookout,
    consulted: Mutex<BTreeSet<Consulted>>,
    files: BTreeSet<String>,
    /// Those of them that are reached through a symbolic link, each with the file that it stands for.
    aliases: BTreeMap<String, String>,
    pub(crate) markers: BTreeSet<String>,
    project_top: OnceLock<PathBuf>,
    /// The zip file that was named, whose files stand in the folder that holds it.
    archive: Option<Archive>,
}

/// A file that was looked at for anything but its own page, and what it held.
#[derive(PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) enum Consulted {
    /// With the most bytes that were wanted of it.
    File(String, u64, u128),
    Settings(PathBuf, u128),
    HasSettings(String, bool),
    /// A page looked for it outside what was named.
    Absent(String),
    /// Python source outside the tree: whether a file is there, and the names in a folder.
    HasCode(String, bool),
    CodeIn(String, u128),
}

/// Whether a file or folder of this name is never part of a site.
pub fn is_ignored(name: &OsStr) -> bool {
    name.as_encoded_bytes().starts_with(b".") || name == "node_modules"
}

impl Tree {
    /// Opens a folder, or one file as if it were alone in its folder.
    pub(crate) fn open(source: &Path, lookout: &Lookout) -> Result<Self, IngestError> {
        let top = source
            .canonicalize()
            .map_err(|cause| IngestError::Unreadable { folder: source.to_owned(), source: cause })?;
        let root = top.parent().filter(|_| !top.is_dir()).unwrap_or(&top);
        Self::list(root, &top, &top, lookout)
    }

    /// If a zip file was named, puts its files in its place. `settings` is the name of the file that may lie beside it.
    pub(crate) fn open_archive(&mut self, settings: &str) -> Result<(), IngestError> {
        if paths::extension(&self.named) != "zip" {
            return Ok(());
        }
        let refused = |cause| IngestError::Archive { file: self.named.clone(), cause };
        let archive = Archive::open(&self.root.join(&self.named)).map_err(refused)?;
        // Anyone who can attach a file to a page could have written it.
        if let Some(inner) = archive.files().find(|file| paths::split(file).1.eq_ignore_ascii_case(settings)) {
            return Err(refused(format!("it holds {inner}, which counts only beside it; take that out")));
        }
        self.files = archive.files().map(str::to_owned).collect();
        self.lookout.tell(&self.root.join(settings));
        let beside = std::fs::read_dir(&self.root).into_iter().flatten().flatten().map(|entry| entry.file_name());
        self.files.extend(
            beside.filter_map(|name| name.into_string().ok()).filter(|name| name.eq_ignore_ascii_case(settings)),
        );
        (self.named, self.archive) = (String::new(), Some(archive));
        Ok(())
    }

    pub(crate) fn archive_name(&self) -> Option<&str> {
        self.archive.as_ref().map(|archive| archive.name.as_str())
    }

    /// The same source, with all that is around it in `root`.
    pub(crate) fn widened(&self, root: &Path) -> Result<Self, IngestError> {
        Self::list(root, &self.root.join(&self.named), root, &self.lookout)
    }

    fn list(root: &Path, named: &Path, listed: &Path, lookout: &Lookout) -> Result<Self, IngestError> {
        let mut tree = Self {
            root: root.to_owned(),
            named: String::new(),
            warnings: Vec::new(),
            lookout: lookout.clone(),
            consulted: Mutex::default(),
            files: BTreeSet::new(),
            aliases: BTreeMap::new(),
            markers: BTreeSet::new(),
            project_top: OnceLock::new(),
            archive: None,
        };
        tree.named = tree.relative(named).ok_or_else(|| IngestError::Empty(named.to_owned()))?;
        if named.is_dir() && !tree.named.is_empty() {
            tree.named.push('/');
        }
        let mut links = Vec::new();
        // The same order as by name, and it spares finding each name again for each comparison.
        let by_path = |one: &DirEntry, other: &DirEntry| one.path().as_os_str().cmp(other.path().as_os_str());
        let mut walk = WalkDir::new(listed).sort_by(by_path).into_iter();
        while let Some(entry) = walk.next() {
            let entry = match entry {
                Ok(entry) => entry,
                Err(error) if error.path().is_some_and(|path| !path.starts_with(named)) => continue,
                // Skipping a folder that cannot be listed would silently unpublish its pages.
                Err(error) => {
                    let folder = error.path().unwrap_or(named).to_owned();
                    return Err(IngestError::Unreadable { folder, source: error.into() });
                }
            };
            let (is_folder, is_named) = (entry.file_type().is_dir(), entry.path().starts_with(named));
            let leads_to_named = named.starts_with(entry.path());
            // Counted from the named folder, so that reading the site around it does not lower the limit.
            let names = entry.path().strip_prefix(named).map_or(entry.depth(), |inside| inside.iter().count());
            let is_too_deep = names > MAX_FOLDER_DEPTH + usize::from(!is_folder);
            if is_too_deep && is_named && !is_ignored(entry.file_name()) {
                return Err(IngestError::TooDeep(entry.into_path()));
            }
            let is_for_tools = || TOOL_FOLDER_MARKS.iter().any(|mark| entry.path().join(mark).exists());
            let is_skipped = !leads_to_named
                && (is_ignored(entry.file_name()) || is_too_deep || (is_folder && !is_named && is_for_tools()));
            match tree.relative(entry.path()) {
                name if is_skipped => {
                    if !entry.path_is_symlink() && MARKERS.iter().any(|marker| entry.file_name() == *marker) {
                        tree.markers.extend(name);
                    }
                    let inner = tree.relative(&entry.path().join("mkdocs.yml"));
                    tree.markers
                        .extend(inner.filter(|inner| entry.file_name() == ".config" && root.join(inner).is_file()));
                    if is_folder {
                        walk.skip_current_dir();
                    }
                }
                _ if is_folder => {}
                None if is_named => {
                    let name = format!("{}{}", tree.named, entry.file_name().display());
                    tree.warnings.push(Warning::new(name, "skipped: its name is not UTF-8; rename it"));
                }
                Some(name) if entry.path_is_symlink() => links.push(name),
                Some(name) if entry.file_type().is_file() => drop(tree.files.insert(name)),
                _ => {}
            }
            tree.check_count(listed)?;
        }
        for link in links {
            if !tree.add_link(&link) && tree.is_named(&link) {
                let reason = "skipped: this symbolic link leads out of the tree, to nothing, or round in a loop";
                tree.warnings.push(Warning::new(link, reason));
            }
            tree.check_count(listed)?;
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
        self.files.extend(aliases.iter().map(|(alias, _)| alias.clone()));
        self.aliases.extend(aliases);
        is_followed
    }

    fn relative(&self, path: &Path) -> Option<String> {
        Some(path.strip_prefix(&self.root).ok()?.iter().map(OsStr::to_str).collect::<Option<Vec<_>>>()?.join("/"))
    }

    pub(crate) fn root(&self) -> &Path {
        &self.root
    }

    /// The folder or the file that the publisher named.
    pub(crate) fn named(&self) -> &str {
        &self.named
    }

    /// That folder, or the one that holds that file.
    pub(crate) fn named_folder(&self) -> &str {
        if self.named.ends_with('/') { &self.named } else { paths::split(&self.named).0 }
    }

    pub(crate) fn is_named(&self, file: &str) -> bool {
        if self.named == self.named_folder() { file.starts_with(&self.named) } else { file == self.named }
    }

    /// A file's path as the publisher knows it: from the folder that they named.
    pub(crate) fn shown(&self, file: &str) -> String {
        if Path::new(file).is_absolute() {
            return file.to_owned();
        }
        let mut folders = paths::folders_around(self.named_folder()).enumerate();
        let shown = folders.find_map(|(ups, folder)| Some("../".repeat(ups) + file.strip_prefix(folder)?));
        shown.filter(|shown| !shown.is_empty()).unwrap_or_else(|| ".".to_owned())
    }

    pub(crate) fn files(&self) -> impl Iterator<Item = &str> {
        self.files.iter().map(String::as_str)
    }

    /// The files whose paths begin with `prefix`.
    pub(crate) fn under<'t>(&'t self, prefix: &str) -> impl Iterator<Item = &'t str> {
        let from = self.files.range::<str, _>((Bound::Included(prefix), Bound::Unbounded));
        from.map(String::as_str).take_while(move |file| file.starts_with(prefix))
    }

    pub(crate) fn has(&self, file: &str) -> bool {
        self.files.contains(file)
    }

    /// The same for a file that a page draws on, and that may yet be made.
    pub(crate) fn look_for(&self, file: &str) -> bool {
        let is_there = self.has(file);
        if !is_there && !self.is_named(file) {
            self.lookout.tell(&self.root.join(file));
            self.note(Consulted::Absent(file.to_owned()));
        }
        is_there
    }

    pub(crate) fn has_under(&self, prefix: &str) -> bool {
        self.under(prefix).next().is_some()
    }

    /// The names of the folders directly inside `folder`.
    pub(crate) fn folders_in(&self, folder: &str) -> BTreeSet<&str> {
        self.under(folder).filter_map(|file| Some(file.strip_prefix(folder)?.split_once('/')?.0)).collect()
    }

    pub(crate) fn real<'t>(&'t self, file: &'t str) -> &'t str {
        self.aliases.get(file).map_or(file, String::as_str)
    }

    pub(crate) fn bytes(&self, file: &str, most: u64) -> Result<Vec<u8>, String> {
        let read = self.read(file, most);
        self.note(Consulted::File(file.to_owned(), most, hash_of(&read)));
        read
    }

    fn read(&self, file: &str, most: u64) -> Result<Vec<u8>, String> {
        if is_outside(file)
            && let Some(place) = self.readable_outside(file)
        {
            return read_bytes(&place, most);
        }
        if !self.has(file) {
            return Err("it is not in the tree".to_owned());
        }
        if let Some(archive) = self.archive.as_ref().filter(|archive| archive.has(file)) {
            return archive.read(file, most);
        }
        let real = self.real(file);
        let path = self.root.join(real);
        if !self.is_named(real) {
            self.lookout.tell(&path);
        }
        read_bytes(&path, most)
    }

    pub(crate) fn text(&self, file: &str) -> Result<String, String> {
        decode(in_utf8(file, self.bytes(file, MAX_FILE_BYTES)?)?)
    }

    /// The same, but the file is not noted as consulted.
    pub(crate) fn page_text(&self, file: &str) -> Result<String, String> {
        decode(in_utf8(file, self.read(file, MAX_FILE_BYTES)?)?)
    }

    /// The same for a page's own file that is not text.
    pub(crate) fn page_bytes(&self, file: &str) -> Result<Vec<u8>, String> {
        self.read(file, MAX_DOCUMENT_BYTES)
    }

    /// A file of settings may have a name that begins with a dot. It must still be inside the tree.
    fn settings_path(&self, file: &str) -> Option<PathBuf> {
        let path = self.root.join(file);
        self.lookout.tell(&path);
        path.canonicalize().ok().filter(|real| real.starts_with(&self.root) && real.is_file())
    }

    /// One that is there counts even if it cannot be read.
    pub(crate) fn has_settings(&self, file: &str) -> bool {
        let path = self.root.join(file);
        self.lookout.tell(&path);
        let is_there = path.is_file();
        self.note(Consulted::HasSettings(file.to_owned(), is_there));
        is_there
    }

    pub(crate) fn settings_text(&self, file: &str) -> Result<String, String> {
        self.text_above(&self.settings_path(file).ok_or("it is not in the tree")?)
    }

    /// A file of settings that may lie above the tree.
    pub(crate) fn text_above(&self, path: &Path) -> Result<String, String> {
        self.lookout.tell(path);
        let read = read_bytes(path, MAX_FILE_BYTES);
        self.note(Consulted::Settings(path.strip_prefix(&self.root).unwrap_or(path).to_owned(), hash_of(&read)));
        decode(read?)
    }

    fn note(&self, file: Consulted) {
        self.consulted.lock().unwrap_or_else(PoisonError::into_inner).insert(file);
    }

    /// All that has been consulted since the last call.
    pub(crate) fn take_consulted(&self) -> Vec<Consulted> {
        std::mem::take(&mut *self.consulted.lock().unwrap_or_else(PoisonError::into_inner)).into_iter().collect()
    }

    /// Consults a file again, and says whether it is known to be as it was.
    pub(crate) fn still_has(&self, consulted: &Consulted) -> bool {
        match consulted {
            Consulted::File(file, most, hash) => hash_of(self.bytes(file, *most)) == *hash,
            Consulted::Absent(file) => !self.look_for(file),
            Consulted::HasCode(file, was_there) => self.has_code(file) == *was_there,
            Consulted::CodeIn(folder, hash) => hash_of(self.code_in(folder)) == *hash,
            Consulted::Settings(..) | Consulted::HasSettings(..) => false,
        }
    }

    /// All that was listed, wherever the tree lies.
    pub(crate) fn names(&self) -> impl Hash {
        (&self.named, &self.files, &self.aliases, &self.markers)
    }

    /// The folders above the tree, the nearest first, up to the top of its repository.
    pub(crate) fn folders_above(&self) -> impl Iterator<Item = &Path> {
        let steps = self.root.ancestors().zip(self.root.ancestors().skip(1));
        steps.take_while(|(inner, _)| !inner.join(".git").exists()).map(|(_, folder)| folder)
    }
}

fn read_bytes(path: &Path, most: u64) -> Result<Vec<u8>, String> {
    let read = |opened: File| {
        // With room for all of it, a file takes one read and not a dozen.
        let mut bytes = Vec::with_capacity(opened.metadata()?.len().min(most) as usize + 1);
        opened.take(most + 1).read_to_end(&mut bytes).map(|_| bytes)
    };
    let bytes = File::open(path).and_then(read).map_err(|error| format!("it cannot be read ({error})"))?;
    if bytes.len() as u64 > most { Err(format!("it is larger than {} MiB; split it", most >> 20)) } else { Ok(bytes) }
}

/// Only HTML can declare another encoding.
fn in_utf8(file: &str, bytes: Vec<u8>) -> Result<Vec<u8>, String> {
    if matches!(&*paths::extension(file), "html" | "htm") {
        return charset::decode_markup(&bytes, "").map(|text| text.into_owned().into_bytes());
    }
    Ok(bytes)
}

/// With `\n` line ends and no byte-order mark.
fn decode(bytes: Vec<u8>) -> Result<String, String> {
    let text = String::from_utf8(bytes).ok().filter(|text| memchr(0, text.as_bytes()).is_none());
    let text = text.ok_or("it is not UTF-8 text; save it as UTF-8")?;
    if !text.starts_with('\u{FEFF}') && memchr(b'\r', text.as_bytes()).is_none() {
        return Ok(text);
    }
    Ok(text.trim_start_matches('\u{FEFF}').replace("\r\n", "\n").replace('\r', "\n"))
}
