//! Which warnings a person must see first, when there are too many to show.

use crate::paths;
use crate::warning::{Warning, WarningKind};

const PAGE_EXTENSIONS: [&str; 8] = ["md", "mdx", "markdown", "rst", "html", "htm", "txt", "ipynb"];

/// The most urgent comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Urgency {
    /// It is about the whole site, such as a setting that may hide pages and could not be read.
    Site,
    WithheldPage,
    Page,
    PartOfPage,
}

impl Warning {
    pub fn urgency(&self) -> Urgency {
        let is_about_a_page = PAGE_EXTENSIONS.contains(&paths::extension(&self.file).as_str());
        let is_minor =
            self.kind == WarningKind::ImageLeftOut || (self.kind == WarningKind::Advice && self.line.is_some());
        if is_minor || self.message.starts_with("left out") {
            Urgency::PartOfPage
        } else if self.message.starts_with("withheld") || self.message.starts_with("skipped") {
            Urgency::WithheldPage
        } else if self.kind == WarningKind::UnreadDocument
            || (is_about_a_page && !self.message.contains("scopewell.toml"))
        {
            Urgency::Page
        } else {
            Urgency::Site
        }
    }
}
