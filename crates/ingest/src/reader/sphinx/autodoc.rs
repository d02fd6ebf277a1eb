//! autodoc's directives, filled in from the Python source.

mod entry;
mod members;
mod options;
mod summary;
mod writing;

use self::entry::Entry;
use self::options::Options;
use self::writing::Reference;
use super::{Directive, Markup};
use crate::document::Document;
use crate::python::{Object, Program};
use crate::writer::code_span;

#[rustfmt::skip]
const DIRECTIVES: [&str; 11] = [
    "autoattribute", "autoclass", "autodata", "autodecorator", "autoexception", "autofunction", "automethod",
    "automodule", "autoproperty", "autosummary", "autotype",
];

pub(super) fn is_read(name: &str, document: &Document<'_>) -> bool {
    DIRECTIVES.contains(&name) && document.python_settings().is_some() && document.extensions().is_none()
}

pub(super) fn write<'s>(directive: &Directive<'_>, markup: &mut impl Markup<'s>) -> Result<(), String> {
    let Some(settings) = markup.document().python_settings() else { return Ok(()) };
    let (program, options) = (markup.document().program(), Options::of(directive, &settings.options));
    let mut reference = Reference { program: &program, options: &options, directive, markup };
    if directive.name.ends_with("autosummary") {
        summary::write(&mut reference)?;
        return program.spend(0);
    }
    let name = directive.argument.split(['(', ' ']).next().unwrap_or_default().replace("::", ".");
    let found = if directive.name.ends_with("automodule") {
        name.clone_into(&mut reference.markup.document().rst.module);
        program.module(&name).map(|module| Entry::of(&name, Object::Module(module), &program, &options))
    } else {
        find(&name, &program, &options, reference.markup.document())
    };
    match found {
        Some(entry) => reference.write_root(&entry)?,
        None => {
            let document = markup.document();
            let is_whole = name.contains('.') || document.rst.module.is_empty() || document.rst.module == name;
            let path = if is_whole { name } else { format!("{}.{name}", document.rst.module) };
            document.lacks_object(&path, directive.source);
            markup.writer().paragraph(&format!("API reference: {}", code_span(directive.argument)));
            markup.blocks(directive.content)?;
        }
    }
    program.spend(0)
}

/// What a name means in the class or the module that is being described, or else from the top.
fn find(name: &str, program: &Program<'_>, options: &Options<'_>, document: &Document<'_>) -> Option<Entry> {
    let scopes = [&document.rst.class, &document.rst.module].into_iter().filter(|scope| !scope.is_empty());
    let mut paths: Vec<_> = scopes.map(|scope| format!("{scope}.{name}")).collect();
    paths.insert(if name.contains('.') { 0 } else { paths.len() }, name.to_owned());
    paths.iter().find_map(|path| Some(Entry::of(path, program.find(path)?, program, options)))
}
