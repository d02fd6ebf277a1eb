//! Which version, language and path each file has.

mod folders;
mod mintlify;

use std::collections::{BTreeMap, BTreeSet};

use scopewell_scope::{Language, Version};

use crate::language::language_by_script;
use crate::site::{IngestError, Options, Warning};
use crate::tree::Tree;

const PAGE_EXTENSIONS: [&str; 3] = ["md", "mdx", "markdown"];
/// Pages that are read to tell the language of a folder.
const SAMPLE_PAGES: usize = 40;

/// What a site's data files declare.
#[derive(Debug, Default)]
pub(crate) struct Declared {
    pub(crate) default_version: Option<Version>,
    pub(crate) main_language: Option<Language>,
    /// Files in the navigation, without their extensions.
    listed: BTreeSet<String>,
}

/// A file's place in the site.
#[derive(Clone, Debug)]
pub(crate) struct Placed<'a> {
    pub(crate) file: &'a str,
    pub(crate) version: Version,
    pub(crate) language: Language,
    pub(crate) path: String,
    /// It is outside the version or language folders, so a page inside them with the same path replaces it.
    pub(crate) is_fallback: bool,
}

/// A file whose version and language folders are still being found.
struct Candidate<'a> {
    file: &'a str,
    /// The names in its path that are not yet explained, the last without its extension.
    names: Vec<&'a str>,
    version: Option<Version>,
    language: Option<Language>,
}

pub(crate) fn find<'a>(
    tree: &'a Tree,
    options: &Options,
    warnings: &mut Vec<Warning>,
) -> Result<(Declared, Vec<Placed<'a>>), IngestError> {
    let declared = mintlify::read(tree)?.unwrap_or_default();
    let mut candidates: Vec<_> = tree
        .files()
        .filter_map(|file| {
            Some(Candidate { file, names: stem(file)?.split('/').collect(), version: None, language: None })
        })
        .collect();

    folders::take_languages(&mut candidates, tree);
    folders::take_versions(&mut candidates, options.version.as_ref());
    if candidates.iter().all(|candidate| candidate.language.is_none()) {
        folders::take_languages(&mut candidates, tree);
    }

    let versions: BTreeSet<_> = candidates.iter().filter_map(|candidate| candidate.version.clone()).collect();
    if !versions.is_empty() {
        candidates.retain(|candidate| {
            let belongs =
                candidate.version.is_some() || stem(candidate.file).is_some_and(|stem| declared.listed.contains(stem));
            if !belongs {
                let reason = "skipped: it is outside the version folders, and the site's navigation does not list it";
                warnings.push(Warning::new(candidate.file, reason));
            }
            belongs
        });
    }
    let placed = place(candidates, &versions, tree, &declared, options);
    Ok((declared, select(placed, options)?))
}

fn stem(file: &str) -> Option<&str> {
    let (stem, extension) = file.rsplit_once('.')?;
    PAGE_EXTENSIONS.iter().any(|known| known.eq_ignore_ascii_case(extension)).then_some(stem)
}

/// Gives files outside the version and language folders the site's own.
fn place<'a>(
    candidates: Vec<Candidate<'a>>,
    versions: &BTreeSet<Version>,
    tree: &Tree,
    declared: &Declared,
    options: &Options,
) -> Vec<Placed<'a>> {
    let has_folder =
        |language: &&Language| candidates.iter().any(|candidate| candidate.language.as_ref() == Some(language));
    let named = options.language.as_ref().filter(|language| !has_folder(language));
    let outer_language = named.or(declared.main_language.as_ref()).cloned().unwrap_or_else(|| {
        language_of(
            candidates.iter().filter(|candidate| candidate.language.is_none()).map(|candidate| candidate.file),
            tree,
        )
    });
    let only_version = BTreeSet::from([options.version.clone().unwrap_or_else(Version::latest)]);
    let outer_versions = if versions.is_empty() { &only_version } else { versions };

    let mut placed = Vec::new();
    for Candidate { file, names, version, language } in candidates {
        let is_fallback = language.is_none() || (version.is_none() && !versions.is_empty());
        let language = language.unwrap_or_else(|| outer_language.clone());
        for version in outer_versions.iter().filter(|other| version.as_ref().is_none_or(|own| own == *other)) {
            placed.push(Placed {
                file,
                version: version.clone(),
                language: language.clone(),
                path: names.join("/"),
                is_fallback,
            });
        }
    }
    placed
}

/// The language that the script of most of `files` shows, else English.
fn language_of<'a>(files: impl Iterator<Item = &'a str>, tree: &Tree) -> Language {
    let files: Vec<_> = files.collect();
    let mut votes = BTreeMap::<Option<Language>, usize>::new();
    for text in files.iter().step_by(files.len() / SAMPLE_PAGES + 1).filter_map(|file| tree.text(file).ok()) {
        *votes.entry(language_by_script(&text)).or_default() += 1;
    }
    votes
        .into_iter()
        .rev()
        .max_by_key(|(_, count)| *count)
        .and_then(|(language, _)| language)
        .unwrap_or_else(Language::english)
}

/// Keeps the version and language that the publisher named.
fn select<'a>(mut placed: Vec<Placed<'a>>, options: &Options) -> Result<Vec<Placed<'a>>, IngestError> {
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
    keep(&mut placed, "version", options.version.as_ref(), |file| &file.version)?;
    keep(&mut placed, "language", options.language.as_ref(), |file| &file.language)?;
    Ok(placed)
}
