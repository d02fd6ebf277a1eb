//! Each object becomes a section: a heading with mkdocstrings' anchor, its signature, its docstring and its members.

use std::sync::Arc;

use super::super::scan;
use super::members::{Selection, docstring_of};
use super::options::{Choice, Options};
use super::prose;
use crate::document::Document;
use crate::python::{Attribute, AttributeKind, Class, Definition, Function, Member, Object, Program, Signature};
use crate::writer::{Writer, code_span};

/// Of modules and classes inside each other.
const MAX_DEPTH: usize = 16;

pub(super) struct Reference<'a, 's> {
    pub(super) program: &'a Program<'s>,
    pub(super) options: &'a Options,
    /// The directive as it is written.
    pub(super) source: &'a str,
    pub(super) indent: usize,
    pub(super) writer: &'a mut Writer,
    pub(super) document: &'a mut Document<'s>,
}

/// Where an object stands in the page.
struct Place<'p> {
    path: &'p str,
    title: &'p str,
    level: usize,
    /// The objects around it, the outermost first.
    owners: &'p [Object],
}

impl Reference<'_, '_> {
    pub(super) fn write_root(&mut self, path: &str, object: &Object) -> Result<(), String> {
        let title = match self.options.text("heading").filter(|_| self.options.is_on("show_root_heading")) {
            Some(heading) => self.document.phrase(heading)?,
            None => code_span(path),
        };
        self.write(object, &Place { path, title: &title, level: self.options.level(), owners: &[] })?;
        self.program.spend(0)
    }

    fn write(&mut self, object: &Object, place: &Place<'_>) -> Result<(), String> {
        self.program.spend(place.path.len() + place.title.len())?;
        self.writer.heading(place.level, place.title, place.path);
        let member = match object {
            Object::Module(module) => {
                self.write_docstring(module.docstring.as_deref(), None, place)?;
                return self.write_members(object, place);
            }
            Object::Member(member) => member,
        };
        let docstring = self.docstring(member, place);
        match &member.definition {
            Definition::Class(class) => {
                self.write_class(member, class, place)?;
                self.write_members(object, place)
            }
            Definition::Function(function) => {
                self.write_function(function, place)?;
                self.write_docstring(docstring.as_deref(), function.signature.as_ref(), place)
            }
            Definition::Attribute(attribute) => {
                self.write_attribute(attribute, place)?;
                self.write_docstring(docstring.as_deref(), None, place)
            }
            Definition::Import { .. } => Ok(()),
        }
    }

    /// Its own, or that of what it overrides if the site asks for that.
    fn docstring(&self, member: &Member, place: &Place<'_>) -> Option<String> {
        if let Some(own) = docstring_of(member, self.options) {
            return Some(own.to_owned());
        }
        let inherits = self.options.has_extension("griffe_inherited_docstrings");
        let Some(Object::Member(class)) = place.owners.last().filter(|_| inherits) else { return None };
        self.program.versions_of(class, &member.name).iter().find_map(|one| one.docstring.clone())
    }

    fn write_members(&mut self, owner: &Object, place: &Place<'_>) -> Result<(), String> {
        if place.owners.len() >= MAX_DEPTH {
            return Err(format!("its API reference is nested more than {MAX_DEPTH} deep"));
        }
        let members = if place.owners.is_empty() { self.options.choice("members") } else { Choice::Unset };
        let mut selection = Selection { program: self.program, options: self.options, missing: Vec::new() };
        let children = selection.children(place.path, owner, &members);
        for name in &selection.missing {
            self.document.lacks_object(name, self.source);
        }
        let owners = [place.owners, std::slice::from_ref(owner)].concat();
        let is_class = matches!(owner, Object::Member(_));
        for child in children {
            let is_merged = is_class && child.name == "__init__" && self.options.is_on("merge_init_into_class");
            if is_merged || owners.iter().any(|outer| outer.is(&child.object)) {
                continue;
            }
            let path = format!("{}.{}", place.path, child.name);
            let title = match child.object {
                Object::Module(_) => code_span(&path),
                _ if is_class => code_span(&format!("{}.{}", place.name(), child.name)),
                _ => code_span(&child.name),
            };
            self.write(&child.object, &Place { path: &path, title: &title, level: place.level + 1, owners: &owners })?;
        }
        Ok(())
    }

    fn write_class(&mut self, member: &Arc<Member>, class: &Class, place: &Place<'_>) -> Result<(), String> {
        let is_merged = self.options.is_on("merge_init_into_class");
        let ancestry = self.program.ancestry(member);
        let mut signatures = if is_merged { ancestry.constructor() } else { Vec::new() };
        // A dataclass's `__init__` is no member here, so its signature has no other place.
        if !is_merged && ancestry.versions_of("__init__").is_empty() && self.options.is_on("show_if_no_docstring") {
            signatures = ancestry.constructor();
        }
        self.write_signatures(&format!("class {}", place.name()), &signatures)?;
        if !class.bases.is_empty() && !self.options.is_off("show_bases") {
            let bases = class.bases.iter().map(|base| code_span(base)).collect::<Vec<_>>().join(", ");
            self.program.spend(bases.len())?;
            self.writer.paragraph(&format!("Bases: {bases}"));
        }
        self.write_docstring(member.docstring.as_deref(), None, place)?;

        let inherits = match self.options.choice("inherited_members") {
            Choice::Named(names) => names.contains(&"__init__"),
            choice => choice == Choice::All,
        };
        let init = if inherits {
            ancestry.versions_of("__init__").into_iter().next()
        } else {
            class.members.get("__init__").cloned()
        };
        let Some(init) = init.filter(|_| is_merged) else { return Ok(()) };
        let Definition::Function(function) = &init.definition else { return Ok(()) };
        let mut docstring = init.docstring.as_deref();
        if self.options.ignores_init_summary() {
            docstring = docstring.and_then(|whole| Some(whole.split_once('\n')?.1));
        }
        self.write_docstring(docstring, function.signature.as_ref(), place)
    }

    fn write_function(&mut self, function: &Function, place: &Place<'_>) -> Result<(), String> {
        let signatures =
            if self.options.is_off("show_overloads") { function.signature.as_slice() } else { function.signatures() };
        self.write_signatures(&function.lead(place.name()), signatures)
    }

    fn write_signatures(&mut self, lead: &str, signatures: &[Signature]) -> Result<(), String> {
        if self.options.is_off("show_signature") {
            return Ok(());
        }
        // An overload is told from the others by its types, so the site always shows those.
        let has_annotations = self.options.shows_annotations() || signatures.len() > 1;
        let written: Vec<_> = signatures.iter().map(|signature| signature.written(lead, has_annotations)).collect();
        self.write_code(&written.join("\n"))
    }

    fn write_attribute(&mut self, attribute: &Attribute, place: &Place<'_>) -> Result<(), String> {
        let lead = match attribute.kind {
            AttributeKind::Property => "property ",
            AttributeKind::TypeAlias => "type ",
            AttributeKind::Variable | AttributeKind::Instance => "",
        };
        let annotation = attribute.annotation.as_ref().filter(|_| self.options.shows_annotations());
        let value = attribute.value.as_deref().filter(|_| !self.options.is_off("show_attribute_values"));
        self.write_code(&Attribute::written(&format!("{lead}{}", place.name()), annotation, value))
    }

    fn write_code(&mut self, code: &str) -> Result<(), String> {
        if !code.is_empty() {
            self.writer.code("python", code);
        }
        self.program.spend(code.len())
    }

    fn write_docstring(
        &mut self,
        docstring: Option<&str>,
        signature: Option<&Signature>,
        place: &Place<'_>,
    ) -> Result<(), String> {
        let text = prose::markdown(docstring.unwrap_or_default(), signature, place.level, self.options);
        self.program.spend(text.len().max(docstring.map_or(0, str::len)))?;
        self.document.nested(self.writer, |writer, document| {
            writer.open_block("docstring", None);
            // The site's templates have run before a docstring is put in.
            scan(&text, std::slice::from_ref(&(0..text.len())), writer, document)
        })?;
        // It may have ended inside a list.
        self.writer.begin_line(self.indent, "");
        Ok(())
    }
}

impl Place<'_> {
    fn name(&self) -> &str {
        self.path.rsplit('.').next().unwrap_or_default()
    }
}
