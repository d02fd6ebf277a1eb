//! Which version, language and path each file has.

use std::collections::{BTreeMap, BTreeSet};

use icu_normalizer::ComposingNormalizerBorrowed;
use scopewell_scope::{Language, Version};

use super::{Generator, Layout, Mount, folders};
use crate::language::{language_by_script, shown_instead_of};
use crate::paths;
use crate::settings::Settings;
use crate::{IngestError, Options, Warning};

/// Pages that are read to tell the language of a folder.
pub(super) const SAMPLE_PAGES: usize = 40;

/// A file whose version and language folders are still being found.
pub(crate) struct Candidate<'a> {
    pub(super) file: &'a str,
    pub(super) text: &'a str,
    /// Whether it has a say in guesses. A restricted page has none, or adding one could move the others.
    pub(super) is_open: bool,
    /// The names in its path that are not yet explained, the last without its extension.
    pub(super) names: Vec<&'a str>,
    pub(super) version: Option<Version>,
    pub(super) language: Option<Language>,
}

/// A file's place in the site.
#[derive(Clone, Debug)]
pub(crate) struct Placed<'a> {
    pub(crate) file: &'a str,
    pub(crate) version: Version,
    pub(crate) language: Language,
    pub(crate) is_main_language: bool,
    pub(crate) path: String,
    /// It is outside the version or language folders, so a page inside them with the same path replaces it.
    pub(crate) is_fallback: bool,
}

impl<'a> Candidate<'a> {
    pub(crate) fn new(file: &'a str, mount: &Mount, text: &'a str, is_open: bool) -> Self {
        let names = paths::without_extension(file.split_at(mount.folder.len()).1).split('/').collect();
        Self { file, text, is_open, names, version: mount.version.clone(), language: mount.language.clone() }
    }
}

pub(crate) fn place<'a>(
    mut candidates: Vec<Candidate<'a>>,
    layout: &Layout,
    settings: &Settings,
    options: &Options,
    warnings: &mut Vec<Warning>,
) -> Result<Vec<Placed<'a>>, IngestError> {
    if !candidates.iter().any(|candidate| candidate.is_open) {
        candidates.iter_mut().for_each(|candidate| candidate.is_open = true);
    }
    let languages = folders::Languages { declared: &layout.languages, only: settings.languages.as_deref() };
    let has_languages = |candidates: &[Candidate<'_>]| {
        candidates.iter().any(|candidate| candidate.language.is_some() && candidate.is_open)
    };
    let is_foldered = layout.generator != Generator::Docusaurus && !has_languages(&candidates);
    if is_foldered {
        languages.take_folders(&mut candidates);
    }
    if layout.generator != Generator::Docusaurus {
        folders::take_versions(&mut candidates, options.version.as_ref(), settings.versions.as_deref(), layout);
    }
    if is_foldered && !has_languages(&candidates) {
        languages.take_folders(&mut candidates);
    }
    languages.take_suffixes(&mut candidates);

    let versions: BTreeSet<_> = candidates.iter().filter_map(|candidate| candidate.version.clone()).collect();
    if !versions.is_empty() {
        for outside in
            candidates.extract_if(.., |candidate| candidate.version.is_none() && !layout.lists(candidate.file))
        {
            let reason = "skipped: it is outside the version folders, and the site's navigation does not list it";
            warnings.push(Warning::new(outside.file, reason));
        }
    }
    let mut placed = complete(candidates, &versions, layout, options, warnings);
    keep(&mut placed, "version", options.version.as_ref(), |file| &file.version)?;
    keep(&mut placed, "language", options.language.as_ref(), |file| &file.language)?;
    Ok(placed)
}

/// Gives files outside the version and language folders the site's own.
fn complete<'a>(
    candidates: Vec<Candidate<'a>>,
    versions: &BTreeSet<Version>,
    layout: &Layout,
    options: &Options,
    warnings: &mut Vec<Warning>,
) -> Vec<Placed<'a>> {
    let has_folder =
        |language: &&Language| candidates.iter().any(|candidate| candidate.language.as_ref() == Some(language));
    let named = options.language.as_ref().filter(|language| !has_folder(language));
    let main = named.or(layout.main_language.as_ref()).cloned().unwrap_or_else(|| outer_language(&candidates));
    let only_version = BTreeSet::from([options.version.clone().unwrap_or_else(Version::latest)]);
    let outer_versions = if versions.is_empty() { &only_version } else { versions };
    let mut placed = Vec::new();
    for Candidate { file, text, names, version, language, .. } in candidates {
        if language.is_none()
            && let Some(shown) = shown_instead_of(text, &main)
        {
            let reason = format!("it reads as {shown} but is published as {main}; put it in a folder named {shown}");
            warnings.push(Warning::new(file, reason));
        }
        let is_fallback = language.is_none() || (version.is_none() && !versions.is_empty());
        let language = language.unwrap_or_else(|| main.clone());
        // macOS and Linux spell an accented file name differently.
        let path = ComposingNormalizerBorrowed::new_nfc().normalize(&names.join("/")).into_owned();
        for version in outer_versions.iter().filter(|other| version.as_ref().is_none_or(|own| own == *other)) {
            placed.push(Placed {
                file,
                version: version.clone(),
                language: language.clone(),
                is_main_language: language == main,
                path: path.clone(),
                is_fallback,
            });
        }
    }
    placed
}

/// The language that the script of most files outside the language folders shows, else English.
fn outer_language(candidates: &[Candidate<'_>]) -> Language {
    let outer: Vec<_> =
        candidates.iter().filter(|candidate| candidate.language.is_none() && candidate.is_open).collect();
    let mut votes = BTreeMap::<Option<Language>, usize>::new();
    for candidate in outer.iter().step_by(outer.len() / SAMPLE_PAGES + 1) {
        *votes.entry(language_by_script(candidate.text)).or_default() += 1;
    }
    votes
        .into_iter()
        .rev()
        .max_by_key(|(_, count)| *count)
        .and_then(|(language, _)| language)
        .unwrap_or_else(Language::english)
}

/// Keeps the version or language that the publisher named.
fn keep<T: Ord + ToString>(
    placed: &mut Vec<Placed<'_>>,
    kind: &'static str,
    named: Option<&T>,
    of: impl for<'p> Fn(&'p Placed<'_>) -> &'p T,
) -> Result<(), IngestError> {
    let Some(named) = named else { return Ok(()) };
    let held: BTreeSet<_> = placed.iter().map(&of).collect();
    if !held.is_empty() && !held.contains(named) {
        let held = held.iter().map(|name| name.to_string()).collect::<Vec<_>>().join(", ");
        return Err(IngestError::NotHeld { kind, named: named.to_string(), held });
    }
    placed.retain(|file| of(file) == named);
    Ok(())
}
