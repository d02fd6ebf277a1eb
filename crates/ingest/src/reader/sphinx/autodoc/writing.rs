//! Each object becomes a section: a heading with Sphinx's anchor, its signature, its docstring and its members.

use std::sync::Arc;

use super::entry::Entry;
use super::members::Selection;
use super::options::Options;
use crate::format::Format;
use crate::format::rst::adornment;
use crate::python::{Attribute, AttributeKind, Definition, Member, Object, Program, Signature};
use crate::reader::docstring::{self, has_meta};
use crate::reader::sphinx::objects::{self, is_unindexed};
use crate::reader::sphinx::{Directive, Markup};
use crate::scanning::group;
use crate::writer::code_span;

/// Of classes inside each other.
const MAX_DEPTH: usize = 16;

scopewell_page::patterns! {
    /// How compiled code, and some Python, gives its signature on a docstring's first line.
    STATED_SIGNATURE = r"\A(?:[\w.]+\.)?(\w+)(\(.*\)(?: *-> *.*)?)(?:\n|\z)";
}

pub(super) struct Reference<'a, 's, M> {
    pub(super) program: &'a Program<'s>,
    pub(super) options: &'a Options<'a>,
    pub(super) directive: &'a Directive<'a>,
    pub(super) markup: &'a mut M,
}

impl<'s, M: Markup<'s>> Reference<'_, 's, M> {
    pub(super) fn write_root(&mut self, entry: &Entry) -> Result<(), String> {
        self.write(entry, &[])
    }

    /// `owners` are the objects around it.
    fn write(&mut self, entry: &Entry, owners: &[Object]) -> Result<(), String> {
        if owners.len() >= MAX_DEPTH {
            return Err(format!("its API reference is nested more than {MAX_DEPTH} deep"));
        }
        self.program.spend(2 * entry.path.len())?;
        let Object::Member(member) = &entry.object else { return self.write_module(entry) };
        let level = objects::level(self.markup.document());
        let names = if entry.is_in_class { 2 } else { 1 };
        let short = entry.path.rmatch_indices('.').nth(names - 1).map(|(dot, _)| entry.path.split_at(dot + 1).1);
        let title = short.filter(|_| entry.is_in_class || !owners.is_empty()).unwrap_or(&entry.path);
        let id = if is_unindexed(self.directive) { "" } else { &entry.path };
        self.markup.writer().heading(level, &code_span(title), id);

        let mut docstrings = self.docstrings(entry, member);
        let stated = self.stated_signature(entry, owners.is_empty(), &mut docstrings);
        let code = self.code(entry, member, stated.as_deref());
        self.program.spend(code.len())?;
        self.markup.writer().code("python", &code);
        if let Some(class) =
            member.class().filter(|class| self.options.has("show-inheritance") && !class.bases.is_empty())
        {
            let bases = class.bases.iter().map(|base| code_span(base)).collect::<Vec<_>>().join(", ");
            self.program.spend(bases.len())?;
            self.markup.writer().paragraph(&format!("Bases: {bases}"));
        }
        if let Some(class) = &entry.alias_of {
            self.markup.writer().paragraph(&format!("An alias of {}.", code_span(class)));
        }
        let Self { program, options, directive, .. } = *self;
        objects::inside(level, member.class().map(|_| entry.path.as_str()), self.markup, |markup| {
            let mut inner = Reference { program, options, directive, markup };
            docstrings.iter().try_for_each(|docstring| inner.write_docstring(docstring))?;
            inner.write_rest(entry, owners)
        })
    }

    /// A module has a heading only to carry its anchor, and its members stand beside that.
    fn write_module(&mut self, entry: &Entry) -> Result<(), String> {
        let outer = self.markup.document().rst.section_level;
        let docstring = entry.docstring.as_deref().unwrap_or_default();
        let has_title = docstring.lines().take(2).any(|line| adornment(line).is_some());
        let has_heading = !docstring.is_empty() && !has_title && !is_unindexed(self.directive);
        if has_heading {
            self.markup.writer().heading(outer + 1, &code_span(&entry.path), &format!("module-{}", entry.path));
        }
        let Self { program, options, directive, .. } = *self;
        objects::inside(outer + usize::from(has_heading), None, self.markup, |markup| {
            Reference { program, options, directive, markup }.write_docstring(docstring)
        })?;
        self.write_rest(entry, &[])
    }

    /// The directive's own content, and then the object's members.
    fn write_rest(&mut self, entry: &Entry, owners: &[Object]) -> Result<(), String> {
        if owners.is_empty() {
            self.markup.blocks(self.directive.content)?;
        }
        let mut selection = Selection::new(self.program, self.options, owners.is_empty());
        let children = selection.children(entry);
        for name in &selection.missing {
            self.markup.document().lacks_object(name, self.directive.source);
        }
        let owners = [owners, std::slice::from_ref(&entry.object)].concat();
        let mut new = children.iter().filter(|child| !owners.iter().any(|owner| owner.is(&child.object)));
        new.try_for_each(|child| self.write(child, &owners))
    }

    fn docstrings(&self, entry: &Entry, member: &Arc<Member>) -> Vec<String> {
        let content = self.options.word("class-doc-from", "autoclass_content");
        let own = entry.docstring.clone();
        if member.class().is_none() || !matches!(content, "both" | "init") {
            return Vec::from_iter(own);
        }
        let inherits = self.options.flag("autodoc_inherit_docstrings") != Some(false);
        let ancestry = self.program.ancestry(member);
        let constructor = ["__init__", "__new__"].iter().find_map(|name| {
            let versions = ancestry.versions_of(name).into_iter().take(if inherits { usize::MAX } else { 1 });
            versions.into_iter().find_map(|version| version.docstring.clone())
        });
        if content == "init" {
            Vec::from_iter(constructor.or(own))
        } else {
            own.into_iter().chain(constructor).collect()
        }
    }

    /// The brackets and what follows them, if the directive or a docstring's first line gives those.
    fn stated_signature(&self, entry: &Entry, is_root: bool, docstrings: &mut [String]) -> Option<String> {
        let argument = self.directive.argument;
        if let Some(bracket) = argument.find('(').filter(|_| is_root) {
            let lines =
                [argument.split_at(bracket).1].into_iter().chain(self.directive.lead.iter().map(|line| line.trim()));
            return Some(lines.map(|line| line.trim_end_matches('\\')).collect::<Vec<_>>().join(" "));
        }
        let is_callable = matches!(entry.object.definition(), Some(Definition::Class(_) | Definition::Function(_)));
        let first = docstrings
            .first_mut()
            .filter(|_| is_callable && self.options.flag("autodoc_docstring_signature") != Some(false))?;
        let found = STATED_SIGNATURE.captures(first).filter(|found| group(found, 1) == entry.name())?;
        let (stated, length) = (group(&found, 2).to_owned(), found.get_match().len());
        first.replace_range(..length, "");
        Some(stated)
    }

    fn code(&self, entry: &Entry, member: &Arc<Member>, stated: Option<&str>) -> String {
        let name = entry.name();
        let (lead, signatures) = match &member.definition {
            Definition::Function(function) => (function.lead(name), function.signatures().to_vec()),
            Definition::Class(_) if self.options.setting("autodoc_class_signature") == "separated" => {
                (format!("class {name}"), Vec::new())
            }
            Definition::Class(_) => (format!("class {name}"), self.program.ancestry(member).constructor()),
            Definition::Attribute(attribute) => return self.attribute_code(entry, attribute),
            Definition::Import { .. } => return String::new(),
        };
        if stated.is_some() || signatures.is_empty() {
            return lead + stated.unwrap_or_default();
        }
        let written = |signature: &Signature| signature.written(&lead, self.shows_annotations());
        signatures.iter().map(written).collect::<Vec<_>>().join("\n")
    }

    fn shows_annotations(&self) -> bool {
        self.options.setting("autodoc_typehints") != "none"
    }

    /// Sphinx shows a value and not the code that makes it, so only a literal is known.
    fn attribute_code(&self, entry: &Entry, attribute: &Attribute) -> String {
        let annotation = attribute.annotation.as_ref().filter(|_| self.shows_annotations());
        let hides_value =
            self.options.has("no-value") || has_meta(entry.docstring.as_deref().unwrap_or_default(), "hide-value");
        let value = attribute.value.as_deref().filter(|_| !hides_value);
        let name = entry.name();
        match (self.options.text("annotation"), attribute.kind) {
            (_, AttributeKind::Property) => Attribute::written(&format!("property {name}"), annotation, None),
            (Some(stated), _) => format!("{name} {stated}").trim_end().to_owned(),
            (None, AttributeKind::TypeAlias) => Attribute::written(&format!("type {name}"), None, value),
            (None, AttributeKind::Instance) => Attribute::written(name, annotation, None),
            (None, AttributeKind::Variable) => {
                Attribute::written(name, annotation, value.filter(|_| attribute.is_literal))
            }
        }
    }

    /// A docstring is reStructuredText, in MyST too.
    fn write_docstring(&mut self, docstring: &str) -> Result<(), String> {
        self.program.spend(docstring.len())?;
        let text = docstring::markup(&docstring::sections(docstring, self.options.styles()), Format::Rst);
        let (writer, document) = self.markup.output();
        document.nested(writer, |writer, document| document.write(Format::Rst, &text, writer))
    }
}
