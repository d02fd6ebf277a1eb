//! Which members of a module or a class mkdocstrings shows, and in what order.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::options::{Choice, Filters, Options, passes};
use crate::python::{AttributeKind, Definition, Member, Module, Object, Program};

/// How far inside a member a docstring is looked for.
const MAX_DEPTH: usize = 8;

pub(super) struct Selection<'a, 's> {
    pub(super) program: &'a Program<'s>,
    pub(super) options: &'a Options,
    /// What should be shown, and cannot be read.
    pub(super) missing: Vec<String>,
}

/// A member by the name that its owner has for it.
pub(super) struct Child {
    pub(super) name: String,
    pub(super) object: Object,
}

struct Candidate {
    name: String,
    /// A submodule has none.
    member: Option<Arc<Member>>,
    is_inherited: bool,
    is_imported: bool,
    is_public: bool,
}

impl Selection<'_, '_> {
    /// `members` is for the directive's own object alone.
    pub(super) fn children(&mut self, path: &str, owner: &Object, members: &Choice<'_>) -> Vec<Child> {
        let inherited = self.options.choice("inherited_members");
        let [wanted, wanted_inherited] = [members, &inherited].map(Choice::names);
        let candidates = self.candidates(owner, inherited == Choice::All || !wanted_inherited.is_empty());
        let known: HashSet<_> = candidates.iter().map(|candidate| candidate.name.as_str()).collect();
        self.missing.extend(wanted.difference(&known).map(|name| format!("{path}.{name}")));
        let mut children = Vec::new();
        for candidate in candidates {
            let is_asked_for = candidate.is_inherited && wanted_inherited.contains(candidate.name.as_str());
            let is_chosen = match members {
                _ if candidate.is_inherited && inherited != Choice::All => is_asked_for,
                Choice::All => true,
                Choice::Named(_) if wanted.is_empty() => candidate.is_inherited,
                Choice::Named(_) => wanted.contains(candidate.name.as_str()),
                Choice::Unset => self.passes(&candidate),
            };
            if !is_chosen || (candidate.member.is_none() && !self.options.is_on("show_submodules")) {
                continue;
            }
            let needs_docstring =
                *members == Choice::Unset && !is_asked_for && !self.options.is_on("show_if_no_docstring");
            match self.object_of(owner, &candidate) {
                Some(Object::Module(_)) if !self.options.is_on("show_submodules") => {}
                Some(object) if needs_docstring && !self.is_documented(&object, 0) => {}
                Some(object) => children.push(Child { name: candidate.name, object }),
                None if candidate.member.is_some() && (*members != Choice::All || candidate.is_public) => {
                    self.missing.push(format!("{path}.{}", candidate.name));
                }
                None => {}
            }
        }
        self.sort(&mut children, owner, members);
        children
    }

    fn passes(&self, candidate: &Candidate) -> bool {
        match &self.options.filters {
            Filters::Public => candidate.is_public,
            Filters::Patterns(patterns) => {
                passes(&candidate.name, patterns) && (!candidate.is_imported || candidate.is_public)
            }
        }
    }

    fn object_of(&self, owner: &Object, candidate: &Candidate) -> Option<Object> {
        match (&candidate.member, owner) {
            (Some(member), _) => self.program.followed(member),
            (None, Object::Module(package)) => {
                self.program.module(&format!("{}.{}", package.name, candidate.name)).map(Object::Module)
            }
            (None, Object::Member(_)) => None,
        }
    }

    fn candidates(&mut self, owner: &Object, takes_inherited: bool) -> Vec<Candidate> {
        let class = match owner {
            Object::Module(module) => return self.in_module(module),
            Object::Member(class) => class,
        };
        let mut ancestry = self.program.ancestry(class);
        if takes_inherited {
            self.missing.append(&mut ancestry.missing);
        }
        let mut members = ancestry.members();
        self.program.step(members.len());
        members.retain(|(position, _)| *position == 0 || takes_inherited);
        let candidate = |(position, member): (usize, Arc<Member>)| Candidate {
            name: member.name.clone(),
            is_inherited: position > 0,
            is_imported: member.is_import(),
            is_public: !is_private(&member.name) && !member.is_import(),
            member: Some(member),
        };
        members.into_iter().map(candidate).collect()
    }

    fn in_module(&mut self, module: &Module) -> Vec<Candidate> {
        let exported = self.program.exported(module).filter(|all| all.is_partial || !all.names.is_empty());
        if exported.as_ref().is_some_and(|all| all.is_partial) {
            self.missing.push(format!("{}.__all__", module.name));
        }
        self.missing.extend(self.program.missing_stars(module).iter().map(|name| format!("{name}.*")));
        let exported = exported.map(|all| HashSet::<String>::from_iter(all.names));
        let namespace = self.program.namespace(module);
        let mut submodules = self.program.submodule_names(module);
        // A member of the same name that is no module stays.
        submodules.retain(|name| namespace.get(name).is_none_or(|member| member.is_import()));
        submodules.retain(|name| self.program.module(&format!("{}.{name}", module.name)).is_some());
        let mut candidates = Vec::new();
        for member in namespace.iter().filter(|member| submodules.binary_search(&member.name).is_err()) {
            let is_imported = matches!(member.definition, Definition::Import { is_starred: false, .. });
            let is_public = match &exported {
                Some(names) => names.contains(&member.name),
                None => !is_private(&member.name) && !is_imported,
            };
            let name = member.name.clone();
            candidates.push(Candidate {
                name,
                member: Some(member.clone()),
                is_inherited: false,
                is_imported,
                is_public,
            });
        }
        self.program.step(candidates.len());
        candidates.extend(submodules.into_iter().map(|name| Candidate {
            is_public: !name.starts_with('_') || exported.as_ref().is_some_and(|names| names.contains(&name)),
            name,
            member: None,
            is_inherited: false,
            is_imported: false,
        }));
        candidates
    }

    /// Whether it or anything inside it has a docstring.
    fn is_documented(&self, object: &Object, depth: usize) -> bool {
        if depth > MAX_DEPTH || !self.program.step(1) {
            return false;
        }
        match object {
            Object::Member(member) => {
                let mut inner = member.class().into_iter().flat_map(|class| class.members.iter());
                docstring_of(member, self.options).is_some()
                    || inner.any(|member| self.is_documented(&Object::Member(member.clone()), depth + 1))
                    || (self.options.has_extension("griffe_typingdoc") && has_typed_docs(member))
            }
            Object::Module(module) => {
                let mut inner = Selection { program: self.program, options: self.options, missing: Vec::new() };
                let mut own = inner.in_module(module).into_iter().filter(|one| !one.is_imported || one.is_public);
                module.docstring.is_some()
                    || own
                        .any(|one| self.object_of(object, &one).is_some_and(|one| self.is_documented(&one, depth + 1)))
            }
        }
    }

    fn sort(&self, children: &mut [Child], owner: &Object, members: &Choice<'_>) {
        let listed: Vec<String> = match (members, owner) {
            (Choice::Named(names), _) if !names.is_empty() => names.iter().map(|name| (*name).to_owned()).collect(),
            (_, Object::Module(module)) if self.options.order() == "__all__" => {
                self.program.exported(module).unwrap_or_default().names
            }
            _ => Vec::new(),
        };
        if !listed.is_empty() {
            let positions: HashMap<_, _> = listed.iter().zip(0..).collect();
            children.sort_by_key(|child| positions.get(&child.name).copied().unwrap_or(usize::MAX));
        } else if self.options.order() == "alphabetical" {
            children.sort_by(|one, other| one.name.cmp(&other.name));
        }
        if !self.options.is_off("group_by_category") {
            children.sort_by_key(|child| match child.object.definition() {
                Some(Definition::Attribute(attribute)) => usize::from(attribute.kind == AttributeKind::TypeAlias),
                Some(Definition::Class(_)) => 2,
                Some(_) => 3,
                None => 4,
            });
        }
    }
}

fn is_private(name: &str) -> bool {
    name.starts_with('_') && !(name.starts_with("__") && name.ends_with("__"))
}

/// With what the site's extensions of the parser count as one.
pub(super) fn docstring_of<'m>(member: &'m Member, options: &Options) -> Option<&'m str> {
    let typed = match &member.definition {
        Definition::Attribute(attribute) => {
            attribute.annotation.as_ref().and_then(|annotation| annotation.doc.as_ref())
        }
        _ => None,
    };
    let typed = typed.filter(|_| options.has_extension("griffe_typingdoc"));
    let comment = member.comment.as_ref().filter(|_| options.has_extension("griffe_sphinx"));
    member.docstring.as_ref().or(typed).or(comment).map(String::as_str)
}

fn has_typed_docs(member: &Member) -> bool {
    let Definition::Function(function) = &member.definition else { return false };
    let parameters = function.signature.iter().flat_map(|signature| &signature.parameters);
    parameters.filter_map(|parameter| parameter.annotation.as_ref()).any(|annotation| annotation.doc.is_some())
}
