//! Finds a module's files, and parses each once for the whole site.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use scopewell_page::{Warning, paths};

use super::definitions::Module;
use super::{parsing, stubs};
use crate::files::Files;
use crate::restriction::Restriction;
use crate::tree::{PROJECT_FILES, Tree};

/// Where a project keeps its packages.
const SOURCE_FOLDERS: [&str; 4] = ["", "src/", "lib/", "python/"];
/// How far below the top a repository's further projects are looked for, as in `packages/client`.
const MAX_PROJECT_DEPTH: usize = 2;

scopewell_page::patterns! {
    DOTTED_NAME = r"\A\w+(?:\.\w+){0,31}\z";
    NO_PROJECT = r"(?i)\A(?:examples?|tests?|samples?|demos?|fixtures?|templates?|vendor|third_party|build|dist)/\z";
}

#[derive(Default)]
pub(crate) struct Modules {
    site_roots: OnceLock<Vec<String>>,
    other_roots: OnceLock<Vec<String>>,
    /// By the name of a top package, the folders that may hold it.
    homes: Once<Vec<String>>,
    loaded: Once<Option<Loaded>>,
}

pub(super) struct Loaded {
    /// Its source, its stub, or both.
    pub(super) files: Vec<(String, Restriction)>,
    pub(super) module: Result<Arc<Module>, Warning>,
}

/// Values that are each made once, by whichever page asks first.
struct Once<T>(Mutex<HashMap<String, Arc<OnceLock<Arc<T>>>>>);

impl<T> Default for Once<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T> Once<T> {
    fn get(&self, key: &str, make: impl FnOnce() -> T) -> Arc<T> {
        let cell = self.0.lock().unwrap_or_else(PoisonError::into_inner).entry(key.to_owned()).or_default().clone();
        cell.get_or_init(|| Arc::new(make())).clone()
    }
}

impl Modules {
    /// Whoever asks must check that its files are for the page's readers.
    pub(super) fn load(&self, name: &str, files: &Files<'_>) -> Arc<Option<Loaded>> {
        self.loaded.get(name, || {
            let top = name.split('.').next().filter(|_| DOTTED_NAME.is_match(name))?;
            let homes = self.homes.get(top, || self.homes_of(top, files));
            let (found, folder) = homes.iter().find_map(|home| files_of(home, name, files.tree))?;
            Some(read(found, Module { name: name.to_owned(), folder, ..Module::default() }, files))
        })
    }

    /// The first root that has the package, or else each that may have a part of it as a namespace.
    fn homes_of(&self, top: &str, files: &Files<'_>) -> Vec<String> {
        let has_it = |root: &&String| files_of(root, top, files.tree).is_some();
        let site_roots = self.site_roots.get_or_init(|| site_roots(files));
        let other_roots = || self.other_roots.get_or_init(|| other_roots(files));
        match site_roots.iter().find(has_it).or_else(|| other_roots().iter().find(has_it)) {
            Some(root) => vec![root.clone()],
            None => {
                let has_folder = |root: &&String| !files.tree.code_in(&format!("{root}{top}/")).is_empty();
                site_roots.iter().chain(other_roots()).filter(has_folder).cloned().collect()
            }
        }
    }
}

/// The names of the modules that may be directly inside a package.
pub(super) fn names_in(folder: &str, tree: &Tree) -> BTreeSet<String> {
    let names = tree
        .code_in(folder)
        .into_iter()
        .filter_map(|name| Some([".py", ".pyi", "/"].iter().find_map(|ending| name.strip_suffix(ending))?.to_owned()));
    names.filter(|name| name != "__init__" && !name.contains('.')).collect()
}

/// A module's source and its stub, and its folder if it is a package.
fn files_of(root: &str, name: &str, tree: &Tree) -> Option<(Vec<String>, Option<String>)> {
    let path = format!("{root}{}", name.replace('.', "/"));
    let stems = [(format!("{path}/__init__"), Some(format!("{path}/"))), (path, None)];
    stems.into_iter().find_map(|(stem, folder)| {
        let files = ["py", "pyi"].into_iter().map(|extension| format!("{stem}.{extension}"));
        let found: Vec<_> = files.filter(|file| tree.has_code(file)).collect();
        (!found.is_empty()).then_some((found, folder))
    })
}

fn read(found: Vec<String>, empty: Module, files: &Files<'_>) -> Loaded {
    let (mut restricted, mut whole) = (Vec::new(), None);
    for file in found {
        let part = files.read_code(&file).and_then(|source| {
            restricted.push((file.clone(), source.restriction));
            parsing::parse(&source.text, empty.clone())
        });
        whole = Some(match (whole, part) {
            (Some(module), Ok(stub)) => stubs::merged(module, &stub),
            (None, Ok(module)) => module,
            (_, Err(cause)) => {
                let warning = Warning::new(file, format!("it is left out of the API reference: {cause}"));
                return Loaded { files: restricted, module: Err(warning) };
            }
        });
    }
    Loaded { files: restricted, module: Ok(Arc::new(whole.unwrap_or(empty))) }
}

/// Those that the configuration names, then the usual ones in the site's folder and in each folder around it.
fn site_roots(files: &Files<'_>) -> Vec<String> {
    let (tree, site) = (files.tree, &files.layout.folder);
    let named = files.layout.python.as_ref().map_or(&[][..], |settings| &settings.paths);
    let around = tree.project_folders_around(site);
    let mut roots: Vec<_> = named.iter().filter_map(|path| tree.project_folder(site, path)).collect();
    // `conf.py` may climb by means that are not followed, such as `Path(__file__).parent`.
    let tails = named.iter().map(|path| path.trim_start_matches(['.', '/']));
    for inner in tails.chain(SOURCE_FOLDERS) {
        roots.extend(around.iter().filter_map(|folder| tree.project_folder(folder, inner)));
    }
    let mut seen = BTreeSet::new();
    roots.retain(|root| seen.insert(root.clone()) && !tree.code_in(root).is_empty());
    roots
}

/// Those of the repository's other projects, which a site's environment often has installed.
fn other_roots(files: &Files<'_>) -> Vec<String> {
    let tree = files.tree;
    let mut folders = Vec::from_iter(tree.project_folders_around(&files.layout.folder).pop());
    let mut roots = Vec::new();
    for depth in 0..=MAX_PROJECT_DEPTH {
        let mut inner = Vec::new();
        for folder in &folders {
            let names = tree.code_in(folder);
            if depth > 0 && PROJECT_FILES.iter().any(|file| names.contains(*file)) {
                let sources = SOURCE_FOLDERS.iter().filter(|source| source.is_empty() || names.contains(**source));
                roots.extend(sources.map(|source| format!("{folder}{source}")));
            }
            let names = names.iter().filter(|name| name.ends_with('/') && !NO_PROJECT.is_match(name));
            inner.extend(names.filter_map(|name| tree.project_folder(folder, paths::split(name).1)));
        }
        folders = inner;
    }
    roots
}
