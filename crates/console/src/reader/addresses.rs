//! Where the reader site has each page.

use scopewell_scope::{PagePath, PageUri, Scope};

#[derive(Clone)]
pub(super) struct Addresses {
    /// The site's own, with a final slash.
    pub(super) home: String,
}

/// A way to one of the reader's pages.
#[derive(Clone)]
pub(super) struct Link {
    pub(super) label: String,
    pub(super) href: String,
}

impl Addresses {
    pub(super) fn page(&self, uri: &PageUri) -> String {
        format!("{}{}", self.home, uri.place())
    }

    pub(super) fn contents(&self, scope: &Scope) -> String {
        format!("{}{}/{}/{}/", self.home, scope.project(), scope.version(), scope.language())
    }

    pub(super) fn link_to(&self, scope: &Scope, (label, path): (&str, &PagePath)) -> Link {
        Link { label: label.to_owned(), href: self.page(&scope.uri(path)) }
    }
}
