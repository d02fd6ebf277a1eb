//! What a class has from its bases: members, documentation and a constructor.

use std::collections::HashSet;
use std::sync::Arc;

use super::definitions::{Attribute, Definition, Member, Members, Object, Parameter, Signature};
use super::program::Program;

scopewell_page::patterns! {
    /// What their classes hand down is in Python's own manual.
    STANDARD_LIBRARY = r"\A(?:abc|builtins|collections|contextlib|dataclasses|enum|types|typing|typing_extensions)\.";
}

/// A class and its bases.
#[derive(Default)]
pub(crate) struct Ancestry {
    /// In the order in which Python searches them, the class itself first.
    pub(crate) classes: Vec<Arc<Member>>,
    /// The paths of the bases that cannot be read.
    pub(crate) missing: Vec<String>,
}

impl Program<'_> {
    pub(crate) fn ancestry(&self, class: &Arc<Member>) -> Ancestry {
        let mut ancestry = Ancestry::default();
        self.visit(class, &mut HashSet::new(), &mut ancestry);
        ancestry.classes.reverse();
        ancestry
    }

    /// Adds a class after all its bases, the last of those first.
    fn visit(&self, class: &Arc<Member>, seen: &mut HashSet<*const Member>, ancestry: &mut Ancestry) {
        let Some(definition) = class.class().filter(|_| seen.insert(Arc::as_ptr(class))) else { return };
        for path in definition.base_paths.iter().rev().filter(|path| !STANDARD_LIBRARY.is_match(path)) {
            let visited = self
                .following(format!("({path})"), || self.class_at(path).map(|base| self.visit(&base, seen, ancestry)));
            // A name that its own module lacks is built in.
            let is_built_in = || {
                let owner = path.rsplit_once('.').and_then(|(module, name)| Some((self.module(module)?, name)));
                owner.is_some_and(|(module, name)| self.namespace(&module).get(name).is_none())
            };
            if visited.is_none() && !is_built_in() {
                ancestry.missing.push(path.clone());
            }
        }
        ancestry.classes.push(class.clone());
    }

    fn class_at(&self, path: &str) -> Option<Arc<Member>> {
        let Object::Member(member) = self.find(path)? else { return None };
        match &member.definition {
            Definition::Class(_) => Some(member),
            Definition::Attribute(Attribute { alias: Some(alias), .. }) => {
                self.following(format!("={path}"), || self.class_at(alias))
            }
            _ => None,
        }
    }

    /// Each definition of a name in a class and its bases, the one that holds first.
    pub(crate) fn versions_of(&self, class: &Arc<Member>, name: &str) -> Vec<Arc<Member>> {
        self.ancestry(class).versions_of(name)
    }
}

impl Ancestry {
    pub(crate) fn versions_of(&self, name: &str) -> Vec<Arc<Member>> {
        self.classes.iter().filter_map(|class| class.class()?.members.get(name).cloned()).collect()
    }

    /// Each member that holds, with the position of the class that defines it.
    pub(crate) fn members(&self) -> Vec<(usize, Arc<Member>)> {
        let (mut members, mut seen) = (Vec::new(), HashSet::new());
        for (position, class) in self.classes.iter().filter_map(|class| class.class()).enumerate() {
            let new = class.members.iter().filter(|member| seen.insert(&member.name));
            members.extend(new.map(|member| (position, member.clone())));
        }
        members
    }

    /// What calling the class takes: its overloads, or else one signature. There is none if no base says.
    pub(crate) fn constructor(&self) -> Vec<Signature> {
        for name in ["__init__", "__new__"] {
            for class in self.classes.iter().filter_map(|class| class.class()) {
                match class.members.get(name).map(|member| &member.definition) {
                    Some(Definition::Function(function)) => {
                        let signatures = function.signatures().iter().cloned();
                        return signatures.map(|signature| Signature { returns: None, ..signature }).collect();
                    }
                    _ if class.takes_fields => return vec![self.signature_of_fields()],
                    _ => {}
                }
            }
        }
        Vec::new()
    }

    fn signature_of_fields(&self) -> Signature {
        let mut members = Members::default();
        for class in self.classes.iter().rev().filter_map(|class| class.class()).filter(|class| class.takes_fields) {
            class.members.iter().for_each(|member| members.set(member.clone()));
        }
        let fields = members.iter().filter_map(|member| match &member.definition {
            Definition::Attribute(attribute) => attribute.field.clone(),
            _ => None,
        });
        let (by_keyword, mut parameters): (Vec<_>, Vec<_>) = fields.partition(|field| field.is_keyword_field);
        if !by_keyword.is_empty() {
            parameters.push(Parameter::named("*"));
            parameters.extend(by_keyword);
        }
        Signature { parameters, returns: None }
    }
}
