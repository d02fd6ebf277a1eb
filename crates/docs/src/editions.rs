//! A reader's versions and languages of one project, in the order in which a page is looked for among them.

use std::cell::OnceCell;
use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use scopewell_gate::Failure;
use scopewell_scope::{Access, HeldProject, Language, PagePath, Scope, Selector};
use scopewell_search::{AddressKind, OpenScope};

use crate::reading::Docs;

/// One version in one language. Its list of pages is loaded when it is first asked for.
pub(crate) struct Edition<'a> {
    docs: &'a Docs,
    pub(crate) scope: Scope,
    open: OnceCell<OpenScope>,
}

pub(crate) struct Editions<'a> {
    pub(crate) docs: &'a Docs,
    /// The nearest first.
    all: Vec<Edition<'a>>,
    /// The positions of those that a folder of this name, in lower case, would stand for.
    by_name: HashMap<String, Vec<usize>>,
    /// Of the reader's own languages.
    pub(crate) main_language: Option<Language>,
}

/// One of the reader's pages.
pub(crate) struct Located {
    pub(crate) scope: Scope,
    pub(crate) path: PagePath,
}

impl<'a> Edition<'a> {
    pub(crate) fn new(docs: &'a Docs, scope: Scope) -> Self {
        Self { docs, scope, open: OnceCell::new() }
    }

    pub(crate) fn open(&self) -> Result<&OpenScope, Failure> {
        if let Some(open) = self.open.get() {
            return Ok(open);
        }
        let open = self.docs.open(self.scope.clone())?;
        Ok(self.open.get_or_init(|| open))
    }

    pub(crate) fn find(&self, kind: AddressKind, address: &str) -> Result<Option<Located>, Failure> {
        let path = self.open()?.page_at(kind, address);
        Ok(path.map(|path| Located { scope: self.scope.clone(), path }))
    }
}

impl<'a> Editions<'a> {
    /// The nearest are the version and language of `near`, then the reader's defaults, then the newest versions.
    pub(crate) fn of(docs: &'a Docs, access: Access<'_>, project: HeldProject<'_>, near: Option<&Scope>) -> Self {
        let selector = Selector { project: Some(project.name.clone()), ..Selector::default() };
        let default = access.select(&selector, None).ok().and_then(|mut selections| selections.pop());
        let default = default.map(|selection| selection.scope);
        let own_version = near.filter(|near| near.project() == project.name).map(Scope::version);

        let mut scopes: Vec<_> = project.versions.into_iter().rev().flat_map(|version| version.scopes).collect();
        scopes.sort_by_key(|scope| {
            (
                Some(scope.version()) != own_version,
                Some(scope.version()) != default.as_ref().map(Scope::version),
                Some(scope.language()) != near.map(Scope::language),
                Some(scope.language()) != default.as_ref().map(Scope::language),
            )
        });
        let mut by_name = HashMap::<_, Vec<_>>::new();
        for (position, scope) in scopes.iter().enumerate() {
            for name in [scope.version().as_str(), scope.language().as_str()] {
                by_name.entry(name.to_lowercase()).or_default().push(position);
            }
        }
        let all = scopes.into_iter().map(|scope| Edition::new(docs, scope)).collect();
        Self { docs, all, by_name, main_language: default.map(|scope| scope.language().clone()) }
    }

    pub(crate) fn nearest(&self) -> impl Iterator<Item = &Edition<'a>> {
        self.all.iter()
    }

    /// Those whose version and language a folder of `address` names, then those of which it names one.
    pub(crate) fn named_in(&self, address: &str) -> impl Iterator<Item = &Edition<'a>> + use<'_, 'a> {
        let mut names: Vec<_> = folder_names(address).map(str::to_lowercase).collect();
        names.sort();
        names.dedup();
        let mut counts = BTreeMap::<usize, usize>::new();
        for position in names.iter().filter_map(|name| self.by_name.get(name)).flatten() {
            *counts.entry(*position).or_default() += 1;
        }
        let mut named = Vec::from_iter(counts);
        named.sort_by_key(|(_, count)| Reverse(*count));
        named.into_iter().filter_map(|(position, _)| self.all.get(position))
    }

    /// The routes that the main language could have for a page, if the folder at `position` names another language.
    pub(crate) fn in_main_language(&self, route: &str, position: usize) -> Vec<String> {
        let mut names: Vec<_> = route.split('/').collect();
        let (Some(main), Some(name)) = (&self.main_language, names.get(position)) else { return Vec::new() };
        if name.eq_ignore_ascii_case(main.as_str()) || !self.has_name(name, |scope| scope.language().as_str()) {
            return Vec::new();
        }
        names.remove(position);
        let without_folder = names.join("/");
        names.insert(position, main.as_str());
        vec![without_folder, names.join("/")]
    }

    /// Whether it is one of these versions or languages.
    pub(crate) fn has_name(&self, name: &str, of: impl Fn(&Scope) -> &str) -> bool {
        let positions = self.by_name.get(&name.to_lowercase()).into_iter().flatten();
        positions
            .filter_map(|position| self.all.get(*position))
            .any(|edition| of(&edition.scope).eq_ignore_ascii_case(name))
    }
}

/// The parts of an address that could name a version or a language: its folders, and the first label of its host.
pub(crate) fn folder_names(address: &str) -> impl Iterator<Item = &str> {
    let label = address.split_once("://").and_then(|(_, rest)| rest.split('.').next());
    address.split('/').map(|name| name.strip_prefix("version-").unwrap_or(name)).chain(label)
}
