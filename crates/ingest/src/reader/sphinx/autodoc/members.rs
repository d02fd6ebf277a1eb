//! Which members of a module or a class autodoc shows, and in what order.

use std::collections::HashSet;
use std::sync::Arc;

use super::entry::{Entry, is_variable};
use super::options::{Names, Options};
use crate::python::{AttributeKind, Definition, Member, Module, Object, Program};
use crate::reader::docstring::has_meta;

pub(super) struct Selection<'a, 's> {
    program: &'a Program<'s>,
    options: &'a Options<'a>,
    /// Every member is wanted, or else only those that are listed.
    wanted: Names<'a>,
    excluded: Names<'a>,
    private: Names<'a>,
    special: Names<'a>,
    /// What should be shown, and cannot be read.
    pub(super) missing: Vec<String>,
}

impl<'a, 's> Selection<'a, 's> {
    /// A member's own members are all wanted, whatever the directive lists.
    pub(super) fn new(program: &'a Program<'s>, options: &'a Options<'a>, is_root: bool) -> Self {
        let [mut wanted, excluded, private, special] =
            ["members", "exclude-members", "private-members", "special-members"].map(|option| options.names(option));
        if !is_root {
            wanted = Names { is_all: true, ..Names::default() };
        }
        Self { program, options, wanted, excluded, private, special, missing: Vec::new() }
    }

    pub(super) fn children(&mut self, owner: &Entry) -> Vec<Entry> {
        let mut children = match &owner.object {
            Object::Module(module) => self.in_module(&owner.path, module),
            Object::Member(class) if class.class().is_some() => self.in_class(&owner.path, class),
            Object::Member(_) => Vec::new(),
        };
        children.retain(|child| !self.excluded.listed.contains(child.name()) && self.keeps(child));
        match self.options.word("member-order", "autodoc_member_order") {
            "bysource" => {}
            "groupwise" => children.sort_by_cached_key(|child| (group_of(child), child.path.clone())),
            _ => children.sort_by(|one, other| one.path.cmp(&other.path)),
        }
        children
    }

    fn is_listed(&self, name: &str) -> bool {
        [&self.wanted, &self.private, &self.special].iter().any(|names| names.listed.contains(name))
    }

    fn note_unknown(&mut self, path: &str, is_known: impl Fn(&str) -> bool) {
        let unknown = self.wanted.listed.iter().filter(|name| !is_known(name));
        self.missing.extend(unknown.map(|name| format!("{path}.{name}")));
    }

    fn in_module(&mut self, path: &str, module: &Arc<Module>) -> Vec<Entry> {
        if !self.wanted.is_all && self.wanted.listed.is_empty() {
            return Vec::new();
        }
        let namespace = self.program.namespace(module);
        self.note_unknown(path, |name| namespace.get(name).is_some());
        let exported =
            self.program.exported(module).filter(|_| self.wanted.is_all && !self.options.has("ignore-module-all"));
        let takes_imports = exported.is_some() || !self.wanted.is_all || self.options.has("imported-members");
        let is_named = exported.is_some() || !self.wanted.is_all;
        let mut names: Vec<_> = match exported {
            Some(exported) => {
                self.missing.extend(exported.is_partial.then(|| format!("{path}.__all__")));
                exported.names
            }
            None => {
                let members = namespace.iter().filter(|member| is_named || !member.is_for_checkers);
                let members = members.filter(|member| takes_imports || !member.is_import());
                members.map(|member| member.name.clone()).collect()
            }
        };
        self.program.step(names.len());
        let mut seen = HashSet::new();
        names.retain(|name| (self.wanted.is_all || self.is_listed(name)) && seen.insert(name.clone()));
        let mut children = Vec::new();
        for name in names.iter().filter(|name| !self.excluded.listed.contains(name.as_str())) {
            let path = format!("{path}.{name}");
            let Some(object) = self.program.member(&Object::Module(module.clone()), name) else {
                self.missing.extend((is_named && !name.starts_with('_')).then_some(path));
                continue;
            };
            let is_imported = namespace.get(name).is_none_or(|member| member.is_import());
            let entry = Entry::with_versions(&path, object, None, self.program, self.options);
            // A module's variable counts only by its documentation there, or by an annotation with no value.
            let counts = match entry.object.definition() {
                None => false,
                Some(Definition::Attribute(_)) if entry.alias_of.is_some() => true,
                Some(Definition::Attribute(attribute)) => {
                    !is_imported && (entry.is_documented_variable || attribute.value.is_none())
                }
                Some(_) => true,
            };
            children.extend(counts.then_some(entry));
        }
        children
    }

    fn in_class(&mut self, path: &str, class: &Arc<Member>) -> Vec<Entry> {
        let inherits = self.options.has("inherited-members");
        self.wanted.is_all |= inherits;
        let ancestry = self.program.ancestry(class);
        self.note_unknown(path, |name| !ancestry.versions_of(name).is_empty());
        // The option names the bases at which it stops.
        let stops = self.options.names("inherited-members").listed;
        let last = ancestry.classes.iter().position(|base| stops.contains(base.name.as_str()));
        if inherits && last.is_none() {
            let is_stop = |base: &&String| stops.contains(base.rsplit('.').next().unwrap_or_default());
            self.missing.extend(ancestry.missing.iter().filter(|base| !is_stop(base)).cloned());
        }
        let reach = match (self.wanted.is_all, inherits) {
            (true, false) => 1,
            (true, true) => last.unwrap_or(usize::MAX).max(1),
            (false, _) => usize::MAX,
        };
        let is_separated = self.options.setting("autodoc_class_signature") == "separated";
        let mut children = Vec::new();
        for (position, member) in ancestry.members() {
            let name = member.name.as_str();
            let is_wanted = self.wanted.is_all || self.is_listed(name) || (is_separated && is_constructor(name));
            if position >= reach || !is_wanted || member.is_for_checkers || !self.program.step(ancestry.classes.len()) {
                continue;
            }
            let Some(object) = self.program.followed(&member) else { continue };
            let (path, versions) = (format!("{path}.{name}"), ancestry.versions_of(name));
            let entry = Entry::with_versions(&path, object, Some(&versions), self.program, self.options);
            // A class does not have what `__init__` sets, so only a comment there makes it known.
            let is_instance =
                matches!(&member.definition, Definition::Attribute(one) if one.kind == AttributeKind::Instance);
            if !is_instance || (is_variable(&member) && entry.is_documented_variable) {
                children.push(entry);
            }
        }
        children
    }

    /// A running class has a docstring that its source lacks if it is an alias or a dataclass, or if a base has one.
    fn has_borrowed_doc(&self, child: &Entry) -> bool {
        let Object::Member(member) = &child.object else { return false };
        let inherits = self.options.flag("autodoc_inherit_docstrings") != Some(false);
        child.alias_of.is_some()
            || member.class().is_some_and(|class| class.takes_fields)
            || (inherits && self.program.ancestry(member).classes.iter().skip(1).any(|base| base.docstring.is_some()))
    }

    fn keeps(&self, child: &Entry) -> bool {
        let (name, docstring) = (child.name(), child.docstring.as_deref().unwrap_or_default());
        let has_text = docstring.lines().any(|line| !line.is_empty() && !line.starts_with(":meta "));
        let is_documented = has_text
            || child.is_documented_variable
            || self.options.has("undoc-members")
            || self.has_borrowed_doc(child);
        // The second is how the Pallets projects' theme marks one.
        let is_marked = has_meta(docstring, "private") || docstring.lines().any(|line| line == ":internal:");
        let by_napoleon = |kind| has_text && !is_marked && self.options.napoleon_includes(kind);
        let is_separated = self.options.setting("autodoc_class_signature") == "separated";
        if is_constructor(name) && is_separated && child.is_in_class {
            return !is_marked;
        }
        if !self.wanted.is_all {
            is_documented
        } else if name.starts_with("__") && name.ends_with("__") {
            (is_documented && self.special.has(name) && name != "__doc__")
                || by_napoleon(if name == "__init__" { "init" } else { "special" })
        } else if is_marked || (name.starts_with('_') && !has_meta(docstring, "public")) {
            (is_documented && self.private.has(name)) || by_napoleon("private")
        } else {
            is_documented
        }
    }
}

fn is_constructor(name: &str) -> bool {
    matches!(name, "__init__" | "__new__")
}

fn group_of(entry: &Entry) -> usize {
    match entry.object.definition() {
        Some(Definition::Class(_)) => 0,
        Some(Definition::Function(_)) => 1,
        _ => 2,
    }
}
