//! Which version, language and path each file has.

mod folders;

use std::collections::{BTreeMap, BTreeSet};

use icu_normalizer::ComposingNormalizerBorrowed;
use scopewell_page::language::{
    is_in_latin_instead_of, language_by_script, language_named, reads_as, shown_instead_of,
};
use scopewell_page::{Generator, Warning, WarningKind, paths};
use scopewell_scope::{Language, Version};

use crate::error::IngestError;
use crate::layout::{Entry, Layout};
use crate::options::Options;
use crate::settings::Settings;

/// Pages that are read to tell the language of a folder.
const SAMPLE_PAGES: usize = 40;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Standing {
    Open,
    /// It is for some readers only, or is a draft.
    Restricted,
    InHiddenEdition,
}

/// A file whose version and language folders are still being found.
pub(crate) struct Candidate<'a> {
    file: &'a str,
    text: &'a str,
    /// Whether it has a say in guesses. A restricted page has none, or adding one could move the others.
    is_open: bool,
    is_in_hidden_edition: bool,
    path_prefix: &'a str,
    /// The names in its path that are not yet explained, the last without its extension.
    names: Vec<&'a str>,
    version: Option<Version>,
    language: Option<Language>,
}

/// A file's place in the site.
#[derive(Clone, Debug, Hash)]
pub(crate) struct Placed<'a> {
    pub(crate) file: &'a str,
    pub(crate) version: Version,
    pub(crate) language: Language,
    pub(crate) is_in_hidden_edition: bool,
    pub(crate) path: String,
    /// It is outside the version or language folders, so a page inside them with the same path replaces it.
    pub(crate) is_fallback: bool,
    /// Neither its tree nor its publisher names a version.
    pub(crate) is_unversioned: bool,
}

impl<'a> Candidate<'a> {
    /// `published` is the folder that is published. Inside a mount, it is the top of its pages' paths, and its
    /// publisher gives its version.
    pub(crate) fn new(entry: Entry<'a>, published: &str, text: &'a str, standing: Standing) -> Self {
        let Entry { file, mount, .. } = entry;
        let (inside, path_prefix, version) =
            match file.strip_prefix(published).filter(|_| published.starts_with(&mount.folder)) {
                Some(inside) => (inside, "", None),
                None => (entry.inside, mount.path_prefix.as_str(), mount.version.clone()),
            };
        Self {
            file,
            text,
            is_open: standing == Standing::Open,
            is_in_hidden_edition: standing == Standing::InHiddenEdition,
            path_prefix,
            names: paths::without_extension(inside).split('/').collect(),
            version,
            language: mount.language.clone(),
        }
    }

    /// Makes it stand for a file that has another name than the one that it is placed by.
    pub(crate) fn standing_for(self, file: &'a str) -> Self {
        Self { file, ..self }
    }

    /// Gives it the language that it names for itself. A folder or a suffix of that name is then no part of its path.
    pub(crate) fn name_language(&mut self, language: Language) {
        let names_it = |name: &str| language_named(name).is_some_and(|named| named.primary() == language.primary());
        if let Some(position) = self.names.iter().rev().skip(1).position(|name| names_it(name)) {
            self.names.remove(self.names.len() - 2 - position);
        } else if let Some(name) = self.names.last_mut()
            && let Some((stem, _)) = name.rsplit_once('.').filter(|(_, suffix)| names_it(suffix))
        {
            *name = stem;
        }
        self.language = Some(language);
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
    let is_foldered = !layout.mounts_name_editions && !has_languages(&candidates);
    if is_foldered {
        languages.take_folders(&mut candidates);
    }
    if !layout.mounts_name_editions {
        folders::take_versions(&mut candidates, options.version.as_ref(), settings.versions.as_deref(), layout);
    }
    if is_foldered && !has_languages(&candidates) {
        languages.take_folders(&mut candidates);
    }
    languages.take_suffixes(&mut candidates);

    let built = candidates.iter().filter(|candidate| !candidate.is_in_hidden_edition);
    let versions: BTreeSet<_> = built.filter_map(|candidate| candidate.version.clone()).collect();
    // A generator shows every page of its site, so those outside the version folders are in each version.
    if !versions.is_empty() && layout.generator == Generator::Plain {
        for outside in candidates.extract_if(.., |candidate| candidate.version.is_none()) {
            warnings.push(Warning::new(outside.file, "skipped: it is outside the version folders"));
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
    let given = named.or(layout.main_language.as_ref());
    let main = given.cloned().unwrap_or_else(|| outer_language(&candidates));
    if given.is_none() && main != Language::english() {
        let message = format!(
            "its pages are taken to be in {main}, by their script; `language = \"{main}\"` in scopewell.toml confirms that"
        );
        warnings.push(Warning::new(&layout.folder, message).of_kind(WarningKind::Guess));
    }
    let only_version = BTreeSet::from([options.version.clone().unwrap_or_else(Version::latest)]);
    let is_unversioned = versions.is_empty() && options.version.is_none();
    let outer_versions = if is_unversioned && !options.shared_versions.is_empty() {
        &options.shared_versions
    } else if versions.is_empty() {
        &only_version
    } else {
        versions
    };
    let mut placed = Vec::new();
    for Candidate { file, text, is_in_hidden_edition, path_prefix, names, version, language, .. } in candidates {
        let english = Language::english();
        let is_english = || given.is_none() && is_in_latin_instead_of(text, &main) && reads_as(text, &english);
        if language.is_none()
            && let Some(shown) = shown_instead_of(text, &main).or_else(|| is_english().then(Language::english))
        {
            let reason = format!("it reads as {shown} but is published as {main}; put it in a folder named {shown}");
            warnings.push(Warning::new(file, reason));
        }
        let is_fallback = language.is_none() || (version.is_none() && !versions.is_empty());
        let language = language.unwrap_or_else(|| main.clone());
        // macOS and Linux spell an accented file name differently.
        let path = format!("{}{path_prefix}{}", options.source.folder(), names.join("/"));
        let path = ComposingNormalizerBorrowed::new_nfc().normalize(&path).into_owned();
        for version in version.iter().chain(outer_versions.iter().filter(|_| version.is_none())) {
            placed.push(Placed {
                file,
                version: version.clone(),
                language: language.clone(),
                is_in_hidden_edition,
                path: path.clone(),
                is_fallback,
                is_unversioned,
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
    let held: BTreeSet<_> = placed.iter().filter(|file| !file.is_in_hidden_edition).map(&of).collect();
    if !held.is_empty() && !held.contains(named) {
        let held = held.iter().map(|name| name.to_string()).collect::<Vec<_>>().join(", ");
        return Err(IngestError::NotHeld { kind, named: named.to_string(), held });
    }
    placed.retain(|file| of(file) == named);
    Ok(())
}
