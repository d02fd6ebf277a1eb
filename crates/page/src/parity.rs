//! How one version's translations differ from its main language (S7).

use std::collections::{BTreeMap, BTreeSet};

use scopewell_scope::{Audience, Language, PagePath, Version};
use serde::{Deserialize, Serialize};

use crate::likeness::Likeness;
use crate::site::Site;

pub struct ParityEntry {
    pub language: Language,
    pub path: PagePath,
    pub audience: Audience,
    pub likeness: Likeness,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Parity {
    pub version: Version,
    pub main_language: Language,
    pub languages: Vec<Gaps>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Gaps {
    pub language: Language,
    /// In the main language, and not in this one. For the main language: in another, and not in it.
    pub missing: BTreeSet<PagePath>,
    pub untranslated: BTreeSet<PagePath>,
    pub audience_differs: Vec<AudienceGap>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct AudienceGap {
    pub path: PagePath,
    pub audience: String,
    pub main_audience: String,
}

impl Parity {
    /// `None` for a version in one language.
    pub fn of(version: &Version, declared: Option<&Language>, entries: &[ParityEntry]) -> Option<Self> {
        let mut editions = BTreeMap::<_, BTreeMap<_, _>>::new();
        for entry in entries {
            editions.entry(&entry.language).or_default().insert(&entry.path, entry);
        }
        let rank = |language: &Language| (Some(language) == declared, language.primary() == "en");
        let (&main_language, main) = editions
            .iter()
            .max_by_key(|(language, pages)| (rank(language), pages.len()))
            .filter(|_| editions.len() > 1)?;
        let languages = editions.iter().map(|(&language, pages)| {
            let is_main = language == main_language;
            let expected =
                entries.iter().filter(|entry| is_main || entry.language == *main_language).map(|entry| &entry.path);
            let pairs = || pages.values().filter(|_| !is_main).map(|own| (*own, main.get(&own.path)));
            let is_copy = |own: &ParityEntry, other: &ParityEntry| {
                own.likeness.fingerprint.is_some() && own.likeness.fingerprint == other.likeness.fingerprint
            };
            let untranslated = pairs().filter(|(own, other)| {
                own.likeness.is_in_another_script || other.is_some_and(|other| is_copy(own, other))
            });
            let differing = pairs().filter_map(|(own, other)| {
                let other = other.filter(|other| other.audience != own.audience)?;
                Some(AudienceGap {
                    path: own.path.clone(),
                    audience: own.audience.to_string(),
                    main_audience: other.audience.to_string(),
                })
            });
            Gaps {
                language: language.clone(),
                missing: expected.filter(|path| !pages.contains_key(path)).cloned().collect(),
                untranslated: untranslated.map(|(own, _)| own.path.clone()).collect(),
                audience_differs: differing.collect(),
            }
        });
        Some(Self { version: version.clone(), main_language: main_language.clone(), languages: languages.collect() })
    }

    pub fn gap_count(&self) -> usize {
        self.languages
            .iter()
            .map(|gaps| gaps.missing.len() + gaps.untranslated.len() + gaps.audience_differs.len())
            .sum()
    }
}

impl Site {
    pub fn parity(&self) -> Vec<Parity> {
        let versions = self.editions.chunk_by(|a, b| a.version == b.version).filter(|editions| editions.len() > 1);
        let parity = versions.filter_map(|editions| {
            let mut entries = Vec::new();
            for edition in editions {
                let language = &edition.language;
                let written = edition.pages.iter().map(|(_, page)| Likeness::of(page, language));
                let likenesses = written.chain(edition.kept.iter().map(|(_, page)| page.likeness));
                for ((audience, path), likeness) in edition.paths().zip(likenesses) {
                    let (language, path, audience) = (language.clone(), path.clone(), audience.clone());
                    entries.push(ParityEntry { language, path, audience, likeness });
                }
            }
            Parity::of(&editions.first()?.version, self.main_language.as_ref(), &entries)
        });
        parity.collect()
    }
}
