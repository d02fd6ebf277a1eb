//! What a publish or a release would open to more readers.
//!
//! The comparison reads many pages, so it runs before the transaction that makes them live. That transaction only
//! checks that the project is still as it was compared.

mod difference;
mod holding_back;
mod live_pages;
mod lost_rules;
mod moved_text;
mod passages;
mod unfetched;

use std::collections::BTreeSet;

use scopewell_page::{Edition, Warning};
use scopewell_scope::{Audience, Language, Tenant, Version, Visibility};
use serde::{Deserialize, Serialize};

use self::difference::Difference;
use crate::{Store, StoreError, ceilings};

pub(crate) use self::live_pages::{Baseline, LiveEdition, LivePages};

/// A release or a retirement may change the project while it is being compared.
const ATTEMPTS: usize = 5;

/// One way in which more readers could open something.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Widening {
    pub kind: WideningKind,
    pub version: Version,
    pub language: Language,
    /// The page, unless it is about the whole edition.
    pub path: Option<String>,
    /// The rule's path as it is written, if it is about a rule.
    pub rule: Option<String>,
    pub message: String,
}

/// In the order in which they are listed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum WideningKind {
    /// A restricting rule has lost its pages, or a source its groups.
    Rule,
    /// A restricted page's text is at another path, for other readers.
    Text,
    Visibility,
    Audience,
    /// A page that was a draft, excluded or withheld is published.
    Returned,
}

/// An edition that would go live.
#[derive(Clone, Copy)]
pub(crate) struct Coming<'a> {
    pub(crate) edition: &'a Edition,
    pub(crate) visibility: Visibility,
}

/// What is live, and what would replace or join it.
pub(crate) struct Comparison<'a> {
    pub(crate) store: &'a Store,
    pub(crate) tenant: &'a Tenant,
    pub(crate) live: &'a LivePages,
    pub(crate) coming: &'a [Coming<'a>],
    /// If not, nothing may be said of the editions that are not coming.
    pub(crate) may_name_others: bool,
}

impl Widening {
    /// Whether it is more likely a slip than a wish, and so stops a publish that was not told to widen.
    pub fn needs_consent(&self) -> bool {
        matches!(self.kind, WideningKind::Rule | WideningKind::Text)
    }

    /// As a line of a report.
    pub fn to_warning(&self) -> Warning {
        let Self { version, language, path, message, .. } = self;
        match path {
            Some(path) => Warning::new(format!("{version}/{language}/{path}"), message),
            None => Warning::new(format!("{version}/{language}"), message),
        }
    }

    fn new(kind: WideningKind, edition: &Edition, path: Option<&str>, message: String) -> Self {
        let (version, language) = (edition.version.clone(), edition.language.clone());
        Self { kind, version, language, path: path.map(str::to_owned), rule: None, message }
    }
}

impl Comparison<'_> {
    pub(crate) fn widenings(&self) -> Result<Vec<Widening>, StoreError> {
        self.check_kept_pages()?;
        let mut found = self.lost_rules();
        found.extend(self.moved_text()?.iter().map(|moved| moved.describe(self)));
        for coming in self.coming {
            found.extend(self.lifted_groups(coming.edition));
            found.extend(self.raised_visibility(coming));
            found.extend(self.opened_in_place(coming.edition));
        }
        found.sort_by_key(|widening| widening.kind);
        Ok(found)
    }

    /// A kept page's text is not compared with any other, which is sound only if it is live as it is.
    fn check_kept_pages(&self) -> Result<(), StoreError> {
        for Coming { edition, .. } in self.coming {
            let live = self.live.edition_of(edition);
            for (_, page) in &edition.kept {
                let before = live.and_then(|live| live.pages.get(page.path.as_str()));
                if before.is_none_or(|before| before.digest != page.digest) {
                    return Err(StoreError::damaged("the record of the last publish"));
                }
            }
        }
        Ok(())
    }

    /// The public pages that a lower visibility closes, and the highest visibility that they had.
    pub(crate) fn public_pages_closed(&self) -> Option<(usize, Visibility)> {
        let (mut count, mut highest) = (0, Visibility::Members);
        for Coming { edition, visibility } in self.coming {
            let Some(live) = self.live.edition_of(edition).filter(|live| live.visibility > *visibility) else {
                continue;
            };
            let still_public = edition.paths().filter(|(audience, _)| **audience == Audience::Public);
            let still_public: BTreeSet<_> = still_public.map(|(_, path)| path.as_str()).collect();
            let were_public = live.pages.iter().filter(|(_, page)| *page.audience == Audience::Public);
            count += were_public.filter(|(path, _)| !still_public.contains(path.as_str())).count();
            highest = highest.max(live.visibility);
        }
        (count > 0).then_some((count, highest))
    }

    /// What an edition has now, or what a new one would have had without a wider visibility.
    fn visibility_before(&self, edition: &Edition) -> Visibility {
        ceilings::visibility_at(&self.live.baseline.live, &self.live.source.name, &edition.version, &edition.language)
    }

    /// A source's groups are given with each publish, and so are easily left out.
    fn lifted_groups(&self, edition: &Edition) -> Option<Widening> {
        let before = self.live.edition_of(edition).or(self.live.own().last())?.source.ceiling();
        let source = &self.live.source;
        if before.covers(&source.ceiling()) {
            return None;
        }
        let now =
            if source.groups.is_empty() { "has no groups".to_owned() } else { format!("is for {}", source.ceiling()) };
        let message = format!(
            "the source {} was for {before} alone, and now {now}; its groups are given with each publish",
            source.name
        );
        Some(Widening::new(WideningKind::Rule, edition, None, message))
    }

    fn raised_visibility(&self, Coming { edition, visibility }: &Coming<'_>) -> Option<Widening> {
        let has_past = self.live.edition_of(edition).is_some() || (self.may_name_others && !self.live.own().is_empty());
        let before = self.visibility_before(edition);
        if !has_past || before >= *visibility {
            return None;
        }
        let message = format!("its visibility rises from {before} to {visibility}");
        Some(Widening::new(WideningKind::Visibility, edition, None, message))
    }

    fn opened_in_place(&self, edition: &Edition) -> Vec<Widening> {
        let Some(live) = self.live.edition_of(edition) else { return Vec::new() };
        let mut found = Vec::new();
        for (path, before, now) in Difference::between(live, edition).opened {
            let (kind, message) = match before {
                Some(before) => (WideningKind::Audience, format!("its audience was {before}, and becomes {now}")),
                None => (WideningKind::Returned, format!("it was a draft or withheld, and its audience becomes {now}")),
            };
            found.push(Widening::new(kind, edition, Some(path), message));
        }
        found
    }
}

/// Compares and commits again while the project changes in between.
pub(crate) fn until_not_overtaken<T>(mut attempt: impl FnMut() -> Result<T, StoreError>) -> Result<T, StoreError> {
    for _ in 1..ATTEMPTS {
        match attempt() {
            Err(StoreError::Overtaken) => {}
            outcome => return outcome,
        }
    }
    attempt()
}
