//! The lines of an example that mdBook compiles and does not show.

use std::borrow::Cow;

use crate::dialect::Dialect;
use crate::document::Document;

pub(super) enum Hiding<'a> {
    /// The site is no mdBook.
    None,
    /// `# ` hides a line, and `##` stands for `#`.
    Rust,
    /// The mark that hides a line, if the language has one.
    Prefix(Option<&'a str>),
}

impl<'a> Hiding<'a> {
    pub(super) fn of<'s: 'a>(info: &'a str, document: &Document<'s>) -> Self {
        if document.dialect() != Dialect::MdBook {
            return Self::None;
        }
        let mut words = info.split([',', ' ', '\t']);
        let language = words.next().unwrap_or_default();
        let configured = || document.site_value(&format!("output.html.code.hidelines.{language}"))?.as_str();
        match words.find_map(|word| word.strip_prefix("hidelines=")) {
            _ if language == "rust" => Self::Rust,
            own => Self::Prefix(own.or_else(configured).filter(|prefix| !prefix.is_empty())),
        }
    }

    /// The line as the site shows it, if it does.
    pub(super) fn shown<'l>(&self, line: &'l str) -> Option<Cow<'l, str>> {
        let code = line.trim_start();
        match self {
            Self::None => Some(line.into()),
            Self::Rust if code.trim_end() == "#" || code.starts_with("# ") => None,
            Self::Rust if code.starts_with("##") => Some(line.replacen('#', "", 1).into()),
            Self::Prefix(Some(prefix)) if code.starts_with(prefix) => None,
            _ => Some(line.replace("\\{{#", "{{#").into()),
        }
    }
}
