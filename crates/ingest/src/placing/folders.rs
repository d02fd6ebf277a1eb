//! Version and language folders, told by their names and contents.

use std::collections::{BTreeMap, BTreeSet};

use scopewell_page::is_index;
use scopewell_page::language::{language_code, language_of_country, reads_as};
use scopewell_page::paths;
use scopewell_scope::{Language, Version};

use super::{Candidate, SAMPLE_PAGES};
use crate::layout::Layout;

/// Codes that are seldom anything else. `it`, `hr`, `ts` and `ml` are more often subjects than languages.
const UNMISTAKABLE_LANGUAGES: [&str; 17] =
    ["ar", "de", "en", "es", "fa", "fr", "he", "hi", "ja", "ko", "nl", "pt", "ru", "th", "tr", "vi", "zh"];

scopewell_page::patterns! {
    VERSION_FOLDER = r"(?i)^(?:latest|[0-9]{4}-[0-9]{2}-[0-9]{2}|(?:v[0-9]+|[0-9]+\.(?:[0-9]+|x))(?:\.(?:[0-9]+|x))*(?:[-.]?(?:alpha|beta|rc|dev|pre|preview|lts|[ab][0-9])[-.]?[0-9]*)?)$";
    /// Versions only when they stand beside a numbered one.
    CHANNEL_FOLDER = r"(?i)^(?:next|draft|edge|stable|current|main|master|dev|nightly|canary|beta|unreleased|[0-9]+)$";
}

pub(super) struct Languages<'a> {
    /// Those that the site's data names.
    pub(super) declared: &'a BTreeMap<String, Language>,
    /// Those that `scopewell.toml` names, which leave nothing to guess.
    pub(super) only: Option<&'a [Language]>,
}

impl Languages<'_> {
    /// Takes each candidate's first folder as its language, where it is one.
    pub(super) fn take_folders(&self, candidates: &mut [Candidate<'_>]) {
        let mut folders = BTreeMap::<&str, Vec<&Candidate<'_>>>::new();
        for candidate in candidates.iter().filter(|candidate| candidate.language.is_none()) {
            if let [folder, _, ..] = candidate.names.as_slice() {
                folders.entry(folder).or_default().push(candidate);
            }
        }
        let open = folders.iter().filter(|(_, files)| files.iter().any(|file| file.is_open));
        let codes: Option<Vec<_>> =
            open.map(|(name, _)| language_code(name).or_else(|| language_of_country(name))).collect();
        let has_only_languages = codes.is_some_and(|codes| codes.iter().any(|code| code.primary() == "en"));
        let languages: BTreeMap<_, _> = folders
            .into_iter()
            .filter_map(|(name, files)| {
                let has_open = files.iter().any(|file| file.is_open);
                let sample = files.iter().filter(|file| file.is_open || !has_open).take(SAMPLE_PAGES);
                Some((
                    name,
                    self.named(name, |language| {
                        (has_only_languages && language_code(name).as_ref() == Some(language))
                            || sample.clone().any(|file| reads_as(file.text, language))
                    })?,
                ))
            })
            .collect();
        for candidate in candidates.iter_mut().filter(|candidate| candidate.language.is_none()) {
            if let [folder, _, ..] = candidate.names.as_slice()
                && let Some(language) = languages.get(folder)
            {
                candidate.language = Some(language.clone());
                candidate.names.remove(0);
            }
        }
    }

    /// Takes the language from a name such as `page.ar.md`, or from `page_ar.md` if it is in that language and stands
    /// beside `page.md`.
    pub(super) fn take_suffixes(&self, candidates: &mut [Candidate<'_>]) {
        let open = candidates.iter().filter(|candidate| candidate.is_open);
        let originals: BTreeSet<_> = open.map(|candidate| paths::without_extension(candidate.file)).collect();
        for Candidate { file, names, language, text, .. } in
            candidates.iter_mut().filter(|candidate| candidate.language.is_none())
        {
            let Some(name) = names.last_mut() else { continue };
            let dotted = name
                .rsplit_once('.')
                .and_then(|(stem, suffix)| Some((stem, self.named(suffix, |language| reads_as(text, language))?)));
            let joined = || {
                name.match_indices(['_', '-']).find_map(|(position, _)| {
                    let (stem, suffix) = (name.get(..position)?, name.get(position + 1..)?);
                    let found = self.named(suffix, |_| true).or_else(|| language_of_country(suffix))?;
                    let has_original = originals.contains(&*format!("{}{stem}", paths::split(file).0));
                    (has_original && found.primary() != "en" && reads_as(text, &found)).then_some((stem, found))
                })
            };
            if let Some((stem, found)) = dotted.or_else(joined) {
                (*name, *language) = (stem, Some(found));
            }
        }
    }

    fn named(&self, name: &str, mut is_shown_by_pages: impl FnMut(&Language) -> bool) -> Option<Language> {
        if let Some(only) = self.only {
            let mut meant = name.parse().ok().into_iter().chain(language_of_country(name));
            return meant.find(|language| only.contains(language));
        }
        let declared = self.declared.iter().find(|(declared, _)| declared.eq_ignore_ascii_case(name));
        if let Some((_, language)) = declared {
            return Some(language.clone());
        }
        let unmistakable = language_code(name).filter(|language| UNMISTAKABLE_LANGUAGES.contains(&language.primary()));
        unmistakable.or_else(|| {
            language_of_country(name)
                .into_iter()
                .chain(language_code(name))
                .find(|language| is_shown_by_pages(language))
        })
    }
}

/// Takes version folders from the top of the tree (`v2/…`) or from one level down (`reference/v2/…`).
///
/// A few pages in a `v2` folder do not make a whole site versioned: the version folders must hold half of its
/// pages, or stand at the top and repeat a page.
pub(super) fn take_versions(
    candidates: &mut [Candidate<'_>],
    named: Option<&Version>,
    only: Option<&[Version]>,
    layout: &Layout,
) {
    if let Some(only) = only {
        for Candidate { names, version, .. } in candidates {
            let folders = names.iter().take(names.len() - 1);
            let depth = folders.take(2).position(|name| only.iter().any(|version| version.as_str() == *name));
            *version = depth.and_then(|depth| names.remove(depth).parse().ok());
        }
        return;
    }
    let open = || candidates.iter().filter(|candidate| candidate.is_open);
    let top = version_folders(open(), 0);
    let mut sections = BTreeMap::<_, Vec<_>>::new();
    open().for_each(|candidate| {
        sections.entry(candidate.names.first().copied().unwrap_or_default()).or_default().push(candidate)
    });
    sections.retain(|_, inside| repeat_a_page(&version_folders(inside.iter().copied(), 1)));
    let sections: BTreeSet<_> = sections.into_keys().collect();
    let depth = usize::from(top.is_empty());
    let is_inside = |candidate: &Candidate<'_>| match candidate.names.as_slice() {
        [folder, _, ..] if depth == 0 => is_version_name(folder),
        [section, folder, _, ..] => sections.contains(section) && is_version_name(folder),
        _ => false,
    };
    let hold_half = open().filter(|candidate| is_inside(candidate)).count() * 2 >= open().count();
    let names_another = named.is_some_and(|named| !top.contains_key(named.as_str()));
    // One section's versions are the site's only if its navigation gives the other pages a place in them.
    let (listed, unlisted): (Vec<_>, Vec<_>) =
        open().filter(|candidate| !is_inside(candidate)).partition(|candidate| layout.lists(candidate.file));
    if (hold_half && (depth == 0 || listed.len() >= unlisted.len())) || (repeat_a_page(&top) && !names_another) {
        for candidate in candidates.iter_mut().filter(|candidate| is_inside(candidate)) {
            candidate.version = candidate.names.remove(depth).parse().ok();
        }
    }
}

fn is_version_name(folder: &str) -> bool {
    VERSION_FOLDER.is_match(folder) || CHANNEL_FOLDER.is_match(folder)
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
            && is_version_name(folder)
        {
            folders.entry(*folder).or_default().insert(inside.join("/"));
        }
    }
    if folders.keys().any(|name| VERSION_FOLDER.is_match(name)) { folders } else { BTreeMap::new() }
}

fn repeat_a_page(folders: &BTreeMap<&str, BTreeSet<String>>) -> bool {
    let mut seen = BTreeSet::new();
    let mut numbered = folders.iter().filter(|(name, _)| VERSION_FOLDER.is_match(name)).flat_map(|(_, paths)| paths);
    numbered.any(|path| !is_index(path) && !seen.insert(path))
}
