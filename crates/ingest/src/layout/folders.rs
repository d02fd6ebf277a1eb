//! Version and language folders, told by their names and contents.

use std::collections::{BTreeMap, BTreeSet};

use scopewell_scope::{Language, Version};

use super::{Candidate, SAMPLE_PAGES};
use crate::language::reads_as;
use crate::tree::Tree;

/// Codes that are seldom anything else. `it`, `hr`, `ts` and `ml` are more often subjects than languages.
const UNMISTAKABLE_LANGUAGES: [&str; 17] =
    ["ar", "de", "en", "es", "fa", "fr", "he", "hi", "ja", "ko", "nl", "pt", "ru", "th", "tr", "vi", "zh"];

crate::patterns! {
    LANGUAGE_FOLDER = r"(?i)^[a-z]{2}(?:[-_](?:hans|hant|latn|cyrl|arab))?(?:[-_](?:[a-z]{2}|[0-9]{3}))?$";
    VERSION_FOLDER = r"(?i)^(?:latest|[0-9]{4}-[0-9]{2}-[0-9]{2}|(?:v[0-9]+|[0-9]+\.(?:[0-9]+|x))(?:\.(?:[0-9]+|x))*(?:[-.]?(?:alpha|beta|rc|dev|pre|preview|lts|[ab][0-9])[-.]?[0-9]*)?)$";
    /// Versions only when they stand beside a numbered one.
    CHANNEL_FOLDER = r"(?i)^(?:next|draft|edge|stable|current|main|master|dev|nightly|canary|beta|unreleased|[0-9]+)$";
}

/// Takes each candidate's first folder as its language, where it is one.
pub(super) fn take_languages(candidates: &mut [Candidate<'_>], tree: &Tree) {
    let mut folders = BTreeMap::<&str, Vec<&str>>::new();
    for candidate in candidates.iter() {
        if let [folder, _, ..] = candidate.names.as_slice() {
            folders.entry(folder).or_default().push(candidate.file);
        }
    }
    let coded: Vec<_> = folders.iter().filter_map(|(name, files)| Some((*name, language_code(name)?, files))).collect();
    let is_unmistakable = |language: &Language| UNMISTAKABLE_LANGUAGES.contains(&language.primary());
    let has_only_languages = coded.len() == folders.len() && coded.iter().any(|(_, code, _)| code.primary() == "en");
    let languages: BTreeMap<_, _> = coded
        .into_iter()
        .filter(|(_, language, files)| {
            let mut sample = files.iter().take(SAMPLE_PAGES).filter_map(|file| tree.text(file).ok());
            is_unmistakable(language) || has_only_languages || sample.any(|text| reads_as(&text, language))
        })
        .map(|(name, language, _)| (name, language))
        .collect();

    for candidate in candidates {
        if let [folder, _, ..] = candidate.names.as_slice()
            && let Some(language) = languages.get(folder)
        {
            candidate.language = Some(language.clone());
            candidate.names.remove(0);
        }
    }
}

pub(super) fn language_code(name: &str) -> Option<Language> {
    let language: Language = name.parse().ok().filter(|_| LANGUAGE_FOLDER.is_match(name))?;
    isolang::Language::from_639_1(language.primary()).map(|_| language)
}

/// Takes version folders from the top of the tree (`v2/…`) or from one level down (`reference/v2/…`).
///
/// A few pages in a `v2` folder do not make a whole site versioned: the version folders must hold half of its
/// pages, or stand at the top and repeat a page.
pub(super) fn take_versions(candidates: &mut [Candidate<'_>], named: Option<&Version>) {
    let top = version_folders(candidates.iter(), 0);
    let is_repeated_at_top = repeat_a_page(&top);
    let mut found = BTreeSet::<Vec<&str>>::from_iter(top.keys().map(|name| vec![*name]));
    if found.is_empty() {
        let mut sections = BTreeMap::<_, Vec<_>>::new();
        for candidate in candidates.iter() {
            sections.entry(candidate.names.first().copied().unwrap_or_default()).or_default().push(candidate);
        }
        for (section, inside) in sections {
            let folders = version_folders(inside.into_iter(), 1);
            if repeat_a_page(&folders) {
                found.extend(folders.keys().map(|name| vec![section, name]));
            }
        }
    }

    let depth = usize::from(top.is_empty());
    let is_inside = |candidate: &Candidate<'_>| {
        candidate.names.len() > depth + 1 && candidate.names.get(..=depth).is_some_and(|folder| found.contains(folder))
    };
    let hold_half = candidates.iter().filter(|candidate| is_inside(candidate)).count() * 2 >= candidates.len();
    let names_another = named.is_some_and(|named| !top.contains_key(named.as_str()));
    if hold_half || (is_repeated_at_top && !names_another) {
        for candidate in candidates.iter_mut().filter(|candidate| is_inside(candidate)) {
            candidate.version = candidate.names.remove(depth).parse().ok();
        }
    }
}

/// The sibling folders at `depth` that are named like versions, each with the paths inside it.
fn version_folders<'c, 'a: 'c>(
    candidates: impl Iterator<Item = &'c Candidate<'a>>,
    depth: usize,
) -> BTreeMap<&'a str, BTreeSet<String>> {
    let mut folders = BTreeMap::<_, BTreeSet<_>>::new();
    for candidate in candidates {
        if let Some([folder, inside @ ..]) = candidate.names.get(depth..)
            && !inside.is_empty()
            && (VERSION_FOLDER.is_match(folder) || CHANNEL_FOLDER.is_match(folder))
        {
            folders.entry(*folder).or_default().insert(inside.join("/"));
        }
    }
    if folders.keys().any(|name| VERSION_FOLDER.is_match(name)) { folders } else { BTreeMap::new() }
}

fn repeat_a_page(folders: &BTreeMap<&str, BTreeSet<String>>) -> bool {
    let mut seen = BTreeSet::new();
    let is_front_page = |path: &str| matches!(path.to_lowercase().as_str(), "index" | "_index" | "readme");
    let mut numbered = folders.iter().filter(|(name, _)| VERSION_FOLDER.is_match(name)).flat_map(|(_, paths)| paths);
    numbered.any(|path| !is_front_page(path) && !seen.insert(path))
}
