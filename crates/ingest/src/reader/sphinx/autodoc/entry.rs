//! An object as autodoc sees it in a running program.

use std::sync::Arc;

use super::options::Options;
use crate::python::{Attribute, AttributeKind, Definition, Member, Object, Program};

/// Of names that only stand for other names.
const MAX_ALIASES: usize = 8;
const BYTES_IN_A_STEP: usize = 64;

pub(super) struct Entry {
    /// As the page names it, which is its anchor.
    pub(super) path: String,
    pub(super) object: Object,
    pub(super) docstring: Option<String>,
    /// Its documentation is a variable's, and not its value's own.
    pub(super) is_documented_variable: bool,
    pub(super) is_in_class: bool,
    /// The class that it is only another name for.
    pub(super) alias_of: Option<String>,
}

impl Entry {
    /// For an object that a directive names.
    pub(super) fn of(path: &str, object: Object, program: &Program<'_>, options: &Options<'_>) -> Self {
        let versions = match path.rsplit_once('.').and_then(|(owner, name)| Some((program.find(owner)?, name))) {
            Some((Object::Member(class), name)) => Some(program.versions_of(&class, name)),
            _ => None,
        };
        Self::with_versions(path, object, versions.as_deref(), program, options)
    }

    /// A class's member has `versions`: its definitions there and in the class's bases.
    pub(super) fn with_versions(
        path: &str,
        mut object: Object,
        versions: Option<&[Arc<Member>]>,
        program: &Program<'_>,
        options: &Options<'_>,
    ) -> Self {
        let (mut docstring, mut is_documented_variable, mut alias_of) = (None, false, None);
        if let Object::Member(member) = &object.clone() {
            let inherits = options.flag("autodoc_inherit_docstrings") != Some(false) && member.class().is_none();
            let inherited = versions.unwrap_or_default().iter().filter(|_| inherits);
            // A variable's comment is not handed down to the property or the method that replaces it, nor the reverse.
            let mut alike = [member].into_iter().chain(inherited).filter(|one| is_variable(one) == is_variable(member));
            docstring = alike.find_map(|one| documentation(one, program));
            is_documented_variable = docstring.is_some() && is_variable(member);
            match aliased(member, program) {
                Some(class) if class.class().is_some() => alias_of = Some(class.name.clone()),
                Some(function) => {
                    docstring = docstring.or_else(|| documentation(&function, program));
                    // A property has only the docstring of its getter.
                    if is_variable(member) {
                        object = Object::Member(function);
                    }
                }
                None => {}
            }
        }
        if let Object::Module(module) = &object {
            docstring = module.docstring.as_ref().filter(|text| program.step(text.len() / BYTES_IN_A_STEP)).cloned();
        }
        Self {
            path: path.to_owned(),
            object,
            docstring,
            is_documented_variable,
            is_in_class: versions.is_some(),
            alias_of,
        }
    }

    pub(super) fn name(&self) -> &str {
        self.path.rsplit('.').next().unwrap_or_default()
    }
}

pub(super) fn is_variable(member: &Member) -> bool {
    matches!(&member.definition, Definition::Attribute(attribute) if attribute.kind != AttributeKind::Property)
}

/// Any number of names can lead to one long text, so each copy counts as work.
fn documentation(member: &Member, program: &Program<'_>) -> Option<String> {
    member
        .docstring
        .as_ref()
        .or(member.comment.as_ref())
        .filter(|text| program.step(text.len() / BYTES_IN_A_STEP))
        .cloned()
}

/// The function or the class that a variable is only another name for.
fn aliased(member: &Arc<Member>, program: &Program<'_>) -> Option<Arc<Member>> {
    let mut current = member.clone();
    for _ in 0..MAX_ALIASES {
        let Definition::Attribute(Attribute { alias: Some(path), .. }) = &current.definition else { return None };
        let Object::Member(next) = program.find(path)? else { return None };
        if matches!(next.definition, Definition::Class(_) | Definition::Function(_)) {
            return Some(next);
        }
        current = next;
    }
    None
}
