//! The description of a function, an option or the like, as a section of its own.

use super::{Directive, Markup};
use crate::document::Document;
use crate::writer::code_span;

const LEVEL_IN_MYST: usize = 3;
#[rustfmt::skip]
const PYTHON_OBJECTS: [&str; 11] = [
    "attribute", "class", "classmethod", "data", "decorator", "exception", "function", "method", "property",
    "staticmethod", "type",
];

/// Notes the module that later names are in, if the directive names one.
pub(super) fn follow_module(directive: &Directive<'_>, document: &mut Document<'_>) {
    if matches!(directive.name.trim_start_matches("py:"), "module" | "currentmodule") {
        document.rst.module = if directive.argument == "None" { "" } else { directive.argument }.to_owned();
    }
}

/// Of the heading of an object that is described at this point.
pub(super) fn level(document: &Document<'_>) -> usize {
    match document.rst.section_level {
        0 if document.is_myst => LEVEL_IN_MYST,
        level => level.max(1) + 1,
    }
}

/// Does `work` inside an object's section. `class` is the object's path, if names inside it are its members.
pub(super) fn inside<'s, M: Markup<'s>>(
    level: usize,
    class: Option<&str>,
    markup: &mut M,
    work: impl FnOnce(&mut M) -> Result<(), String>,
) -> Result<(), String> {
    let state = &mut markup.document().rst;
    let outer = (std::mem::take(&mut state.adornments), state.section_level, state.outer_level, state.class.clone());
    (state.section_level, state.outer_level) = (level, level);
    if let Some(class) = class {
        class.clone_into(&mut state.class);
    }
    let written = work(markup);
    let state = &mut markup.document().rst;
    (state.adornments, state.section_level, state.outer_level, state.class) = outer;
    written
}

pub(super) fn is_unindexed(directive: &Directive<'_>) -> bool {
    directive.option("noindex").or(directive.option("no-index")).is_some()
}

pub(super) fn write_object<'s>(directive: &Directive<'_>, markup: &mut impl Markup<'s>) -> Result<(), String> {
    let (writer, document) = markup.output();
    let (level, kind) = (level(document), directive.name.trim_start_matches("py:"));
    let mut id = directive.argument.split(['(', ' ']).next().unwrap_or_default().to_owned();
    if PYTHON_OBJECTS.contains(&kind) {
        id = python_path(&id, directive.option("module"), document);
    }
    writer.heading(level, &code_span(directive.argument), if is_unindexed(directive) { "" } else { &id });
    for signature in directive.lead {
        writer.paragraph(&code_span(signature.trim()));
    }
    for (fact, value) in directive.options.iter().filter(|(name, _)| matches!(&**name, "type" | "value" | "default")) {
        writer.paragraph(&format!("{fact}: {}", code_span(value)));
    }
    let class = matches!(kind, "class" | "exception").then_some(id.as_str());
    inside(level, class, markup, |markup| markup.blocks(directive.content))
}

/// A name with the class or the module that it is described in.
fn python_path(name: &str, module: Option<&str>, document: &Document<'_>) -> String {
    let class = &document.rst.class;
    let own_prefix = format!("{}.", class.rsplit('.').next().unwrap_or_default());
    match module.unwrap_or(&document.rst.module) {
        _ if !class.is_empty() => format!("{class}.{}", name.strip_prefix(&own_prefix).unwrap_or(name)),
        "" => name.to_owned(),
        module => format!("{module}.{name}"),
    }
}
