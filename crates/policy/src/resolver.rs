//! Follows a path through the server's file system.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::path::{Component, Path, PathBuf};

use icu_normalizer::ComposingNormalizerBorrowed;

/// As many as Linux follows.
const MAX_LINKS: usize = 40;

/// What is at a path, as far as the gateway can see.
pub enum Entry {
    Link(PathBuf),
    /// A file or a folder.
    Plain,
    Missing,
    Unknown,
}

/// The server's file system.
pub trait Files: Sync {
    /// It does not follow a link at the end of `path`.
    fn look_at(&self, path: &Path) -> Entry;
    /// None if they cannot be told. A folder that is missing has no names.
    fn names_in(&self, folder: &Path) -> Option<Vec<OsString>>;
}

/// For one request, in which it lists no folder twice.
pub(crate) struct Resolver<'a> {
    files: &'a dyn Files,
    /// Each folder's names, under their composed spelling.
    listings: HashMap<PathBuf, HashMap<String, Vec<String>>>,
}

impl<'a> Resolver<'a> {
    pub(crate) fn new(files: &'a dyn Files) -> Self {
        Self { files, listings: HashMap::new() }
    }

    /// The entry that `path` names, and where that leads. They differ if it is a link.
    pub(crate) fn entry_and_target(&mut self, path: &Path) -> Option<(PathBuf, PathBuf)> {
        let mut links = 0;
        let entry = match path.parent().zip(path.file_name()) {
            Some((folder, name)) => {
                let folder = self.follow(folder, &mut links)?;
                self.find(&folder, name)?.0
            }
            None => self.follow(path, &mut links)?,
        };
        let target = self.follow(&entry, &mut links)?;
        Some((entry, target))
    }

    /// As the kernel would, but a name need not exist.
    fn follow(&mut self, path: &Path, links: &mut usize) -> Option<PathBuf> {
        let mut reached = PathBuf::from("/");
        for component in path.components() {
            match component {
                Component::ParentDir => drop(reached.pop()),
                Component::Normal(name) => match self.find(&reached, name)? {
                    (found, Entry::Plain | Entry::Missing) => reached = found,
                    (_, Entry::Link(target)) if *links < MAX_LINKS => {
                        *links += 1;
                        reached = self.follow(&reached.join(target), links)?;
                    }
                    (_, Entry::Link(_) | Entry::Unknown) => return None,
                },
                Component::RootDir | Component::CurDir | Component::Prefix(_) => {}
            }
        }
        Some(reached)
    }

    /// For a missing name, some servers open one that Unicode counts as the same, so that one is judged in its place.
    fn find(&mut self, folder: &Path, name: &OsStr) -> Option<(PathBuf, Entry)> {
        let path = folder.join(name);
        let entry = self.files.look_at(&path);
        let Some(name) = name.to_str().filter(|name| matches!(entry, Entry::Missing) && has_other_spellings(name))
        else {
            return Some((path, entry));
        };
        match self.listing(folder)?.get(&composed(name)).map(Vec::as_slice) {
            None => Some((path, entry)),
            Some([same]) => {
                let path = folder.join(same);
                let entry = self.files.look_at(&path);
                Some((path, entry))
            }
            Some(_) => None,
        }
    }

    fn listing(&mut self, folder: &Path) -> Option<&HashMap<String, Vec<String>>> {
        if !self.listings.contains_key(folder) {
            let mut listing: HashMap<_, Vec<_>> = HashMap::new();
            let names = self.files.names_in(folder)?.into_iter().filter_map(|name| name.into_string().ok());
            for name in names.filter(|name| has_other_spellings(name)) {
                listing.entry(composed(&name)).or_default().push(name);
            }
            self.listings.insert(folder.to_owned(), listing);
        }
        self.listings.get(folder)
    }
}

pub(crate) fn composed(text: &str) -> String {
    ComposingNormalizerBorrowed::new_nfc().normalize(text).into_owned()
}

/// Three ASCII characters have twins: the Kelvin sign, and the Greek question mark and varia.
fn has_other_spellings(name: &str) -> bool {
    !name.is_ascii() || name.contains(['K', ';', '`'])
}
