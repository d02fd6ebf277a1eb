//! The modules that one page may show, and what their names mean. A module that is not for its readers is missing.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use scopewell_page::Warning;
use scopewell_scope::Audience;

use super::definitions::{Definition, Export, Member, Members, Module, Object};
use super::modules::{self, Modules};
use crate::files::Files;

/// Of imports that lead to imports, and of bases that have bases.
const MAX_CHAIN: usize = 64;
const MAX_STEPS: usize = 2_000_000;
const MAX_WRITTEN_BYTES: usize = 16 << 20;

pub(crate) struct Program<'s> {
    files: &'s Files<'s>,
    modules: &'s Modules,
    audience: &'s Audience,
    shown: RefCell<HashMap<String, Option<Arc<Module>>>>,
    namespaces: RefCell<HashMap<String, Rc<Members>>>,
    /// What is being followed, the outermost first.
    chain: RefCell<Vec<String>>,
    steps: Cell<usize>,
    written_bytes: Cell<usize>,
    warnings: RefCell<Vec<Warning>>,
}

/// What a module's `__all__` lists.
#[derive(Default)]
pub(crate) struct Exported {
    pub(crate) names: Vec<String>,
    /// It may have more, which only running the module would tell.
    pub(crate) is_partial: bool,
}

impl<'s> Program<'s> {
    pub(crate) fn new(files: &'s Files<'s>, modules: &'s Modules, audience: &'s Audience) -> Self {
        Self {
            files,
            modules,
            audience,
            shown: RefCell::default(),
            namespaces: RefCell::default(),
            chain: RefCell::default(),
            steps: Cell::new(0),
            written_bytes: Cell::new(0),
            warnings: RefCell::default(),
        }
    }

    /// Counts what a reference adds to the page, and fails once the page has cost too much.
    pub(crate) fn spend(&self, bytes: usize) -> Result<(), String> {
        self.written_bytes.set(self.written_bytes.get() + bytes + 64);
        if self.written_bytes.get() > MAX_WRITTEN_BYTES || self.steps.get() > MAX_STEPS {
            let most = MAX_WRITTEN_BYTES >> 20;
            return Err(format!("its API reference passes {most} MiB or {MAX_STEPS} look-ups of names; split it"));
        }
        Ok(())
    }

    /// Whether the page may still take these steps.
    pub(crate) fn step(&self, steps: usize) -> bool {
        self.steps.set(self.steps.get() + steps);
        self.steps.get() <= MAX_STEPS
    }

    pub(crate) fn take_warnings(&self) -> Vec<Warning> {
        self.warnings.take()
    }

    /// Does `work`, unless it is already being done for `key` or lies too deep.
    pub(super) fn following<T>(&self, key: String, work: impl FnOnce() -> Option<T>) -> Option<T> {
        if !self.step(1) || self.chain.borrow().len() >= MAX_CHAIN || self.chain.borrow().contains(&key) {
            return None;
        }
        self.chain.borrow_mut().push(key);
        let done = work();
        self.chain.borrow_mut().pop();
        done
    }

    pub(crate) fn module(&self, name: &str) -> Option<Arc<Module>> {
        if let Some(known) = self.shown.borrow().get(name) {
            return known.clone();
        }
        let loaded = self.modules.load(name, self.files);
        let shown = Option::as_ref(&loaded).filter(|loaded| {
            loaded.files.iter().all(|(file, restriction)| self.files.may_show(file, restriction, self.audience))
        });
        let module = shown
            .and_then(|loaded| loaded.module.clone().map_err(|warning| self.warnings.borrow_mut().push(warning)).ok());
        self.shown.borrow_mut().insert(name.to_owned(), module.clone());
        module
    }

    /// What an absolute path means. Where a package has a member and a submodule of one name, it is the member.
    pub(crate) fn find(&self, path: &str) -> Option<Object> {
        let as_member = || {
            let (module, rest) = path.rmatch_indices('.').take(MAX_CHAIN).find_map(|(dot, _)| {
                let (module, rest) = path.split_at(dot);
                Some((self.module(module)?, rest))
            })?;
            rest.split('.').skip(1).try_fold(Object::Module(module), |owner, name| self.member(&owner, name))
        };
        self.following(path.to_owned(), as_member).or_else(|| self.module(path).map(Object::Module))
    }

    /// Where a path leads by the imports that can be read. For a name that is missing, that is the package to blame.
    pub(crate) fn origin(&self, path: &str) -> String {
        let imported = |path: &String| {
            let (module, name) = path.rsplit_once('.')?;
            match &self.module(module)?.members.get(name)?.definition {
                Definition::Import { path, .. } => Some(path.clone()),
                _ => None,
            }
        };
        std::iter::successors(Some(path.to_owned()), imported).take(MAX_CHAIN).last().unwrap_or_default()
    }

    /// A member of a module or a class, which may be imported or inherited.
    pub(crate) fn member(&self, owner: &Object, name: &str) -> Option<Object> {
        match owner {
            Object::Module(module) => {
                let member = module.members.get(name).cloned().or_else(|| self.namespace(module).get(name).cloned());
                let submodule = || self.module(&format!("{}.{name}", module.name)).map(Object::Module);
                member.and_then(|member| self.followed(&member)).or_else(submodule)
            }
            Object::Member(member) => match &member.definition {
                Definition::Class(_) => self.followed(self.versions_of(member, name).first()?),
                Definition::Attribute(attribute) => {
                    let path = attribute.alias.as_ref()?;
                    self.following(format!("{path}={name}"), || self.member(&self.find(path)?, name))
                }
                _ => None,
            },
        }
    }

    /// The member itself, or what it imports.
    pub(crate) fn followed(&self, member: &Arc<Member>) -> Option<Object> {
        match &member.definition {
            Definition::Import { path, .. } => self.find(path),
            _ => Some(Object::Member(member.clone())),
        }
    }

    /// A module's own members, and an import for each name that a `*` brings.
    pub(crate) fn namespace(&self, module: &Module) -> Rc<Members> {
        if let Some(known) = self.namespaces.borrow().get(&module.name) {
            return known.clone();
        }
        let starred = self.following(format!("{}.*", module.name), || Some(self.starred(module)));
        let is_whole = starred.is_some();
        let mut members = starred.unwrap_or_default();
        for member in module.members.iter().take_while(|_| self.step(1)) {
            members.set(member.clone());
        }
        let members = Rc::new(members);
        if is_whole {
            self.namespaces.borrow_mut().insert(module.name.clone(), members.clone());
        }
        members
    }

    fn starred(&self, module: &Module) -> Members {
        let mut members = Members::default();
        for from in module.stars.iter().take_while(|_| self.step(1)).filter_map(|name| self.module(name)) {
            let names = self.exported(&from).map(|exported| exported.names).unwrap_or_else(|| {
                let all = self.namespace(&from);
                let public = all.iter().filter(|member| !member.name.starts_with('_') && !member.is_for_checkers);
                public.map(|member| member.name.clone()).collect()
            });
            for name in names.iter().take_while(|_| self.step(1)) {
                let path = format!("{}.{name}", from.name);
                members.set(Member::new(name, Definition::Import { path, is_starred: true }));
            }
        }
        members
    }

    /// The modules from which it imports `*`, and that cannot be read.
    pub(crate) fn missing_stars<'m>(&self, module: &'m Module) -> Vec<&'m String> {
        module.stars.iter().filter(|name| self.module(name).is_none()).collect()
    }

    pub(crate) fn exported(&self, module: &Module) -> Option<Exported> {
        let mut exported = Exported::default();
        for export in module.exports.as_ref()?.iter().take_while(|_| self.step(1)) {
            match export {
                Export::Name(name) => exported.names.push(name.clone()),
                Export::Removed(name) => {
                    self.step(exported.names.len());
                    exported.names.retain(|kept| kept != name);
                }
                Export::AllOf(other)
                    if let Some(more) =
                        self.following(format!("{other}.__all__"), || self.exported(&*self.module(other)?)) =>
                {
                    exported.names.extend(more.names);
                    exported.is_partial |= more.is_partial;
                }
                Export::AllOf(_) | Export::Computed => exported.is_partial = true,
            }
        }
        Some(exported)
    }

    /// The names of the modules that may be directly inside a package.
    pub(crate) fn submodule_names(&self, package: &Module) -> Vec<String> {
        let names = package.folder.iter().flat_map(|folder| modules::names_in(folder, self.files.tree));
        names.take_while(|_| self.step(1)).collect()
    }
}
