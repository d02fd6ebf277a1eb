//! Sphinx's directives and roles, which mean the same in reStructuredText and in MyST.

mod autodoc;
mod conditions;
mod directives;
mod objects;
mod roles;
mod tables;
mod toctree;

pub(super) use directives::write_directive;
pub(super) use roles::{is_script, linked, role};
pub(super) use tables::write_table;

use crate::document::Document;
use crate::format::Format;
use crate::writer::Writer;

/// The reader of the syntax that a directive is written in.
pub(super) trait Markup<'s> {
    const FORMAT: Format;

    fn blocks(&mut self, lines: &[&str]) -> Result<(), String>;

    /// The Markdown for one line of text.
    fn phrase(&mut self, text: &str) -> Result<String, String>;

    fn writer<'m>(&'m mut self) -> &'m mut Writer
    where
        's: 'm,
    {
        self.output().0
    }

    fn document(&mut self) -> &mut Document<'s> {
        self.output().1
    }

    fn output(&mut self) -> (&mut Writer, &mut Document<'s>);
}

pub(super) struct Directive<'a> {
    /// Its first line as it is written, for warnings.
    pub(super) source: &'a str,
    pub(super) name: &'a str,
    pub(super) argument: &'a str,
    /// The lines between the argument and the options.
    pub(super) lead: &'a [&'a str],
    pub(super) options: Vec<(String, String)>,
    pub(super) content: &'a [&'a str],
}

impl Directive<'_> {
    pub(super) fn option(&self, wanted: &str) -> Option<&str> {
        self.options.iter().find(|(name, _)| name == wanted).map(|(_, value)| value.as_str())
    }

    pub(super) fn has_content(&self) -> bool {
        self.content.iter().any(|line| !line.trim().is_empty())
    }
}

/// Adds a line that goes on with the value of the last option.
pub(super) fn continue_option(options: &mut [(String, String)], line: &str) {
    if let Some((_, value)) = options.last_mut() {
        value.extend([if value.is_empty() { "" } else { " " }, line.trim()]);
    }
}

/// The id that docutils makes of a label or a title.
pub(super) fn id_of(name: &str) -> String {
    let words: Vec<_> = name.split(|next: char| !next.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    words.join("-").trim_start_matches(|next: char| next.is_ascii_digit() || next == '-').to_lowercase()
}
