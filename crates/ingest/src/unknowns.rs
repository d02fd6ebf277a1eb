//! What could not be read of a site's configuration, and what follows from each such gap.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use scopewell_page::{Warning, WarningKind};

use crate::error::IngestError;
use crate::settings::Settings;

const BUILT_SITE: &str = "publish the built site";

/// A line of a file, or the whole file.
#[derive(Clone, Debug)]
pub(crate) struct Place {
    pub(crate) file: Arc<str>,
    pub(crate) line: Option<usize>,
}

/// Collects the gaps while a configuration is read.
#[derive(Debug, Default)]
pub(crate) struct Unknowns {
    /// The settings and files that `scopewell.toml` has settled.
    settled: Vec<String>,
    has_base_url: bool,
    /// Each with whether it stops the publish.
    found: Mutex<Vec<(Warning, bool)>>,
}

impl Place {
    pub(crate) fn of(file: &str) -> Self {
        Self { file: file.into(), line: None }
    }

    /// The first line of `text`, outside comments, that holds `word`.
    pub(crate) fn of_word(file: &str, text: &str, word: &str) -> Self {
        let position = text.lines().position(|line| line.contains(word) && !line.trim_start().starts_with('#'));
        Self { file: file.into(), line: position.map(|position| position + 1) }
    }
}

impl Unknowns {
    pub(crate) fn new(settings: &Settings, has_base_url: bool) -> Self {
        Self { settled: settings.settled.clone(), has_base_url, found: Mutex::default() }
    }

    /// For a site that may turn out not to be the one that is published.
    pub(crate) fn apart(&self) -> Self {
        Self { settled: self.settled.clone(), has_base_url: self.has_base_url, found: Mutex::default() }
    }

    pub(crate) fn take_in(&self, other: Self) {
        self.found().extend(other.found().drain(..));
    }

    fn found(&self) -> MutexGuard<'_, Vec<(Warning, bool)>> {
        self.found.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn is_settled(&self, setting: &str) -> bool {
        self.settled.iter().any(|settled| settled.eq_ignore_ascii_case(setting))
    }

    /// A setting that hides pages, whose value is not known.
    pub(crate) fn hiding(&self, place: &Place, setting: &str) {
        self.stop(place, setting, &format!("`{setting}` can hide pages, and its value is computed"));
    }

    /// Something that is known to hide pages, in a way that is not followed.
    pub(crate) fn stop(&self, place: &Place, setting: &str, cause: &str) {
        let settle =
            format!("name what it hides under `exclude` in scopewell.toml, and add `settled = [\"{setting}\"]`");
        self.add(place, setting, format!("{cause}; {BUILT_SITE}, or {settle}"), WarningKind::Doubt, true);
    }

    pub(crate) fn unreadable(&self, place: &Place, cause: &str) {
        self.stop(
            place,
            scopewell_page::paths::split(&place.file).1,
            &format!("it can hide pages, and cannot be read ({cause})"),
        );
    }

    /// A restricted source whose page was not found in a build.
    pub(crate) fn untraced(&self, place: &Place, file: &str) {
        let message = format!(
            "it is for some readers only, and its page was not found in the build; give that page an [[audience]] in \
             scopewell.toml, and add `settled = [\"{file}\"]`"
        );
        self.add(place, file, message, WarningKind::Doubt, true);
    }

    /// Code that could hide pages, though nothing shows that it does.
    pub(crate) fn may_hide(&self, place: &Place, setting: &str, what: &str) {
        let settle =
            format!("name any hidden pages under `exclude` in scopewell.toml, and add `settled = [\"{setting}\"]`");
        let message =
            format!("{what} is not read, and may hide pages or text, or move them; {BUILT_SITE}, or {settle}");
        self.add(place, setting, message, WarningKind::Doubt, false);
    }

    /// A hiding setting that differs between builds.
    pub(crate) fn varying(&self, place: &Place, setting: &str) {
        let message = format!(
            "`{setting}` differs between builds, so whatever any of them hides is left out; `settled = \
             [\"{setting}\"]` in scopewell.toml takes the value that it has with no environment variables"
        );
        self.add(place, setting, message, WarningKind::Doubt, false);
    }

    /// A setting that only moves pages, whose value is not known.
    pub(crate) fn moving(&self, place: &Place, setting: &str) {
        let message = format!(
            "`{setting}` is computed, so links to the site may be wrong; {BUILT_SITE}, or accept them with `settled = \
             [\"{setting}\"]` in scopewell.toml"
        );
        self.add(place, setting, message, WarningKind::Doubt, false);
    }

    /// A part of the site's own address, whose value is not known.
    pub(crate) fn address(&self, place: &Place, setting: &str) {
        if !self.has_base_url {
            let message = format!("`{setting}` is computed; give the site's address as `base_url` in scopewell.toml");
            self.add(place, setting, message, WarningKind::Guess, false);
        }
    }

    /// Pages that only a build makes.
    pub(crate) fn build_only(&self, place: &Place, setting: &str, what: &str) {
        let message = format!(
            "only a build can make the pages of {what}; {BUILT_SITE} to have them, or do without them with `settled = \
             [\"{setting}\"]` in scopewell.toml"
        );
        self.add(place, setting, message, WarningKind::Doubt, false);
    }

    /// Something else that the publisher should know, which `settled` does not settle.
    pub(crate) fn note(&self, warning: Warning) {
        self.found().push((warning, false));
    }

    fn add(&self, place: &Place, setting: &str, message: String, kind: WarningKind, stops: bool) {
        if !self.is_settled(setting) {
            self.found().push((Warning { file: place.file.to_string(), line: place.line, message, kind }, stops));
        }
    }

    /// The warnings, unless a gap stops the publish. A publisher who already keeps a list of excluded paths has said
    /// what the site's code hides, and is only reminded.
    pub(crate) fn conclude(&self, has_exclusions: bool) -> Result<Vec<Warning>, IngestError> {
        let mut found = self.found().clone();
        found.sort();
        found.dedup();
        if !has_exclusions && found.iter().any(|(_, stops)| *stops) {
            let causes = found.into_iter().filter(|(_, stops)| *stops).map(|(warning, _)| warning);
            return Err(IngestError::HiddenPagesUnknown(causes.collect()));
        }
        Ok(found.into_iter().map(|(warning, _)| warning).collect())
    }
}
