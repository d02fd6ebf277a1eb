//! What stands around every page of the reader site.

use std::sync::Arc;

use scopewell_docs::{Branch, Reading};
use scopewell_gate::Failure;
use scopewell_scope::{Language, PagePath, Scope, Tool};
use url::form_urlencoded;

use super::addresses::Addresses;
use super::sidebar::{self, Row};
use super::switches::Switches;
use super::words::Words;
use crate::browser::Browser;
use crate::frame::Frame;
use crate::person::preferred_language;

#[derive(Clone)]
pub(super) struct SiteFrame<'b> {
    pub(super) browser: &'b Browser,
    pub(super) root: String,
    pub(super) addresses: Addresses,
    pub(super) words: &'static Words,
    /// Only of a browser that has signed in.
    pub(super) user: Option<String>,
    pub(super) has_console: bool,
    pub(super) may_search: bool,
    pub(super) edition: Option<Edition>,
}

/// The version and the language that a page is in.
#[derive(Clone)]
pub(super) struct Edition {
    pub(super) scope: Scope,
    pub(super) switches: Switches,
    pub(super) sidebar: Vec<Row>,
}

impl<'b> SiteFrame<'b> {
    pub(super) fn new(browser: &'b Browser, frame: &Frame) -> Self {
        let tenant = browser.tenant.as_ref().map(|tenant| format!("/t/{tenant}")).unwrap_or_default();
        let asked = [browser.text("lang"), browser.text("language"), preferred_language(browser)];
        Self {
            browser,
            root: frame.root.clone(),
            addresses: Addresses { home: format!("{}{tenant}/read/", frame.root) },
            words: Words::first_of(asked),
            user: frame.user.clone().filter(|_| browser.sign_in().is_some()),
            has_console: frame.abilities.manages || frame.abilities.audits,
            may_search: false,
            edition: None,
        }
    }

    pub(super) fn for_reader(self, reading: &Reading<'_>) -> Self {
        Self { may_search: reading.access(Tool::SearchPages).is_some(), ..self }
    }

    /// In the page's language, if the site has words in that.
    pub(super) fn speaking(self, language: &Language) -> Self {
        Self { words: Words::first_of([language.primary(), self.words.tag]), ..self }
    }

    /// For the page at `path`, or for the edition's own home. It also gives the navigation that it has shown.
    pub(super) fn within(
        self,
        reading: &Reading<'_>,
        scope: &Scope,
        path: Option<&PagePath>,
    ) -> Result<(Self, Arc<[Branch]>), Failure> {
        let frame = self.for_reader(reading).speaking(scope.language());
        let navigation = reading.navigation(scope)?;
        let sidebar = sidebar::rows(&navigation, path, &|page| frame.addresses.page(&scope.uri(page)));
        let switches = Switches::of(reading, &frame.addresses, scope, path)?;
        Ok((Self { edition: Some(Edition { scope: scope.clone(), switches, sidebar }), ..frame }, navigation))
    }

    /// The query of this very page, with other values for some of its fields. An empty one is left out.
    pub(super) fn query_with(&self, changed: &[(&str, &str)]) -> String {
        let own = self.browser.fields.iter().map(|(name, value)| (name.as_str(), value.as_str()));
        let kept = own.filter(|(name, _)| changed.iter().all(|(other, _)| other != name));
        let fields = kept.chain(changed.iter().copied()).filter(|(name, value)| !value.is_empty() || *name == "query");
        format!("?{}", form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).finish())
    }

    pub(super) fn in_other_words(&self) -> String {
        self.query_with(&[("lang", self.words.other().tag)])
    }

    pub(super) fn is_anonymous(&self) -> bool {
        self.browser.tenant.is_some()
    }
}
