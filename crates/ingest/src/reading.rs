//! Reads a whole source into a site.

mod builds;
mod documents;
mod gathering;
mod panics;

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use scopewell_page::{Generator, Progress, Site, Warning, WarningKind, paths};

use self::panics::contained;
use crate::conversions::Conversions;
use crate::error::IngestError;
use crate::files::{Files, SourceFile};
use crate::finding::{self, Source};
use crate::format::Format;
use crate::layout::Role;
use crate::limits::MAX_PAGES;
use crate::options::Options;
use crate::placing::{self, Candidate, Placed, Standing};
use crate::reader::openapi::referenced_files;
use crate::remembering::{Memory, recall_conversions};
use crate::render::{Caches, Outcome, Rendering, withheld};
use crate::restriction::UNINDEXED;
use crate::rules::{self, Rule};
use crate::tree::Tree;

use rayon::prelude::*;

/// What a file that the site would make a page of turned out to hold.
enum Content {
    Read(Format, Box<SourceFile>),
    /// With the reason.
    Withheld(String),
    InHiddenEdition(&'static str),
}

/// Writes every page.
pub fn read_site(path: &Path, options: &Options) -> Result<Site, IngestError> {
    read_changes(path, options, &[]).map(|(site, _)| site)
}

/// Keeps the pages that cannot have changed since the reading that left `last`. Gives what to leave for the next one.
pub fn read_changes(path: &Path, options: &Options, last: &[u8]) -> Result<(Site, Vec<u8>), IngestError> {
    options.progress.begin("Listing files", 0);
    let source = finding::find(path, options)?;
    let (mut site, next) = read_source(&source, path, options, last).map_err(|error| match error {
        IngestError::SiteData { file, cause } => IngestError::SiteData { file: source.tree.shown(&file), cause },
        IngestError::HiddenPagesUnknown(mut causes) => {
            causes.iter_mut().for_each(|cause| cause.file = source.tree.shown(&cause.file));
            IngestError::HiddenPagesUnknown(causes)
        }
        other => other,
    })?;
    finish(&mut site, &source.tree);
    Ok((site, next))
}

fn read_source(source: &Source, path: &Path, options: &Options, last: &[u8]) -> Result<(Site, Vec<u8>), IngestError> {
    let Source { tree, layout, settings, rules, unknowns, .. } = source;
    let mut files = Files::new(tree, layout, settings, rules, options.visibility)?;
    if layout.generator == Generator::Built {
        files.inherited = builds::inherited_restrictions(source)?;
    }
    let mut site = Site { generator: layout.generator, main_language: layout.main_language.clone(), ..Site::default() };
    site.warnings = unknowns.conclude(settings.has_exclusions)?;
    let could_be_page = |warning: &&Warning| layout.overlaps(&warning.file) && warning.file.starts_with(&source.folder);
    site.warnings.extend(tree.warnings.iter().filter(could_be_page).cloned());

    let (contents, conversions) = read_contents(source, &files, &options.progress, last, &mut site)?;
    let candidates = contents.iter().filter_map(|(file, content)| {
        let (text, standing) = match content {
            Content::Read(_, read) if read.restriction.is_open() => (read.prose(), Standing::Open),
            Content::Read(_, read) => (read.prose(), Standing::Restricted),
            Content::Withheld(_) => ("", Standing::Restricted),
            Content::InHiddenEdition(_) => ("", Standing::InHiddenEdition),
        };
        let entry = layout.entry(layout.conventions.exported(file).map_or(file, |exported| &exported.name), tree)?;
        let mut candidate = Candidate::new(entry, &source.folder, text, standing).standing_for(file);
        if let Content::Read(_, read) = content
            && let Some(language) = layout.conventions.language_of(&read.front_matter)
        {
            candidate.name_language(language);
        }
        Some(candidate)
    });
    let placed = placing::place(candidates.collect(), layout, settings, options, &mut site.warnings)?;
    if placed.len() > MAX_PAGES {
        return Err(IngestError::TooManyPages);
    } else if placed.iter().all(|placed| placed.is_in_hidden_edition) {
        site.warnings.push(why_empty(source, &site).ok_or_else(|| IngestError::Empty(path.to_owned()))?);
    }

    let matching_rules = || rules.all.iter().filter(|rule| rule.has_matched()).count();
    let matching_before = matching_rules();
    let (outcomes, mut next) = write_pages(&placed, &contents, conversions, &files, options, last)?;
    // A rule that matches only what pages include would seem unused if those pages were kept.
    if matching_rules() > matching_before {
        next.clear();
    }
    gathering::gather(&mut site, placed.iter().zip(outcomes), options);
    site.source = options.source.clone();
    site.follows_versions = !site.source.name.is_main() && placed.iter().all(|placed| placed.is_unversioned);
    if site.page_count() > MAX_PAGES {
        return Err(IngestError::TooManyPages);
    }
    if site.page_count() == 0 && site.unpublished.iter().any(|reason| reason.message == UNINDEXED) {
        let message = "its pages are marked `noindex`, and so are left out; if the whole site is marked so, add \
                       `ignore_fields = [\"robots\"]` to scopewell.toml";
        site.warnings.push(Warning::new(&source.folder, message));
    }
    if layout.generator != Generator::Plain {
        site.warnings.extend(gathering::shared_addresses(&site.found));
    }
    let ruled = placed.iter().map(|placed| (&placed.version, &placed.language, [placed.file, tree.real(placed.file)]));
    let by_titles = placed.iter().filter_map(|placed| {
        let name = layout.conventions.exported(placed.file)?.name.as_str();
        Some((&placed.version, &placed.language, [name, tree.archive_name().unwrap_or(name)]))
    });
    let mut records = rules::records(rules, ruled.chain(by_titles));
    for edition in &mut site.editions {
        edition.rules = records.remove(&(edition.version.clone(), edition.language.clone())).unwrap_or_default();
    }
    site.warnings.extend(rules.all.iter().filter_map(Rule::warning_if_unused));
    // One folder of a versioned site is labelled by its publisher, so the site's own default may name no version.
    let is_one_folder = layout.mount_of(&source.folder).is_some_and(|mount| mount.version.is_some());
    site.default_version =
        settings.default_version.clone().or(layout.default_version.clone().filter(|_| !is_one_folder));
    Ok((site, next))
}

/// What each file in each of its places comes to, and what to leave for the next reading.
fn write_pages(
    placed: &[Placed<'_>],
    contents: &BTreeMap<&str, Content>,
    conversions: Conversions,
    files: &Files<'_>,
    options: &Options,
    last: &[u8],
) -> Result<(Vec<Vec<Outcome>>, Vec<u8>), IngestError> {
    options.progress.begin("Writing pages", placed.len());
    let caches = Caches::new(placed);
    let memory = Memory::recall(last, files, placed, options);
    let write = |placed: &Placed<'_>, format: Format, source: &SourceFile| {
        let rendering = Rendering { caches: &caches, files, options, placed, source };
        let render = || contained(|| Ok(rendering.render(format)));
        memory.outcomes(placed, format, source, || render().unwrap_or_else(|cause| vec![withheld(placed.file, &cause)]))
    };
    let render = |placed: &Placed<'_>| {
        options.progress.step();
        let outcome = match contents.get(placed.file) {
            Some(Content::Read(_, read)) if let Some(reason) = read.restriction.unpublished => {
                Outcome::Unpublished(Warning::new(placed.file, reason))
            }
            Some(Content::Read(format, source)) if source.is_unconverted && !memory.knows(placed, *format, source) => {
                match files.read_page(placed.file, *format) {
                    Ok(converted) => {
                        let restriction = source.restriction.clone();
                        return write(placed, *format, &converted.restricted_to(restriction));
                    }
                    Err(cause) => withheld(placed.file, &cause),
                }
            }
            Some(Content::Read(format, source)) => return write(placed, *format, source),
            Some(Content::Withheld(cause)) => withheld(placed.file, cause),
            Some(Content::InHiddenEdition(reason)) => Outcome::Unpublished(Warning::new(placed.file, *reason)),
            None => return (Vec::new(), None),
        };
        (vec![outcome], None)
    };
    let (outcomes, notes): (Vec<_>, Vec<_>) = placed.par_iter().map(render).unzip();
    files.images.check()?;
    Ok((outcomes, memory.finish(notes.into_iter().flatten().collect(), conversions)))
}

/// Reads the files that the site would make pages of, drafts included, and names the documents that it would not.
fn read_contents<'t>(
    source: &Source,
    files: &Files<'t>,
    progress: &Progress,
    last: &[u8],
    site: &mut Site,
) -> Result<(BTreeMap<&'t str, Content>, Conversions), IngestError> {
    let (tree, layout) = (files.tree, files.layout);
    let named: Vec<_> = tree.files().filter(|file| source.takes(file)).collect();
    let roles: Vec<_> = named.into_par_iter().map(|file| (file, layout.role(file, tree))).collect();
    let written =
        roles.iter().filter(|(_, role)| matches!(role, Role::Page(Format::Markdown | Format::Rst | Format::AsciiDoc)));
    let written: HashSet<_> = written.map(|(file, _)| paths::without_extension(file)).collect();
    let notebooks = roles.iter().filter(|(_, role)| *role == Role::Page(Format::Notebook));
    let notebooks: HashSet<_> = notebooks.map(|(file, _)| paths::without_extension(file)).collect();
    let (mut wanted, mut contents) = (Vec::new(), BTreeMap::new());
    for (file, role) in roles {
        let why_unread = match role {
            Role::Other => documents::why_unread(file, layout, tree).map(str::to_owned),
            Role::Page(_) => {
                files.namesakes.original_of(file).map(|original| documents::copy_of(&tree.shown(original)))
            }
            _ => None,
        };
        let is_exported = layout.conventions.exported(file).is_some_and(|exported| exported.is_page());
        let is_document = || documents::is_document(file, layout, tree);
        let mut leave_out = |reason| site.unpublished.push(Warning::new(file, reason));
        match role {
            _ if let Some(message) = why_unread => {
                match files.restriction_by_place(file).ok().and_then(|found| found.unpublished) {
                    Some(reason) => leave_out(reason),
                    None => site.warnings.push(Warning::new(file, message).of_kind(WarningKind::UnreadDocument)),
                }
            }
            // It would not have its source's restrictions.
            Role::Page(Format::Html | Format::Text)
                if !is_exported && written.contains(paths::without_extension(file)) =>
            {
                leave_out("it looks like a built copy of another file");
            }
            Role::Page(Format::Html) if notebooks.contains(paths::without_extension(file)) => {
                leave_out("it looks like a built copy of a notebook");
            }
            Role::Page(Format::Notebook) if written.contains(paths::without_extension(file)) => {
                leave_out("another file of the same name is its page");
            }
            Role::Page(format) => wanted.push((file, format)),
            Role::InHiddenEdition(reason) => drop(contents.insert(file, Content::InHiddenEdition(reason))),
            Role::LeftOut(reason) if is_document() => leave_out(reason),
            Role::Other if is_document() => leave_out("its site makes no page of this kind of file"),
            Role::LeftOut(_) | Role::Other => {}
        }
    }
    if wanted.len() > MAX_PAGES {
        return Err(IngestError::TooManyPages);
    }
    progress.begin("Reading files", wanted.len());
    let converts = wanted.iter().any(|(_, format)| format.conversion().is_some());
    let conversions = if converts { recall_conversions(last) } else { Conversions::default() };
    let read = |file: &str, format: Format| {
        let read = match format.conversion() {
            Some(job) => files.read_converted(file, job, &conversions)?,
            None => files.read_page(file, format)?,
        };
        Ok(Content::Read(format, Box::new(read)))
    };
    contents.par_extend(wanted.into_par_iter().map(|(file, format)| {
        progress.step();
        (file, contained(|| read(file, format)).unwrap_or_else(Content::Withheld))
    }));
    let partials =
        contents.extract_if(.., |_, content| matches!(content, Content::Read(_, read) if read.restriction.is_partial));
    site.unpublished.extend(partials.map(|(file, _)| Warning::new(file, "its site makes no page of it")));
    // Such a file is for the readers of the operation that shows it, who may be fewer than its own.
    let apis = contents.keys().copied().filter(|file| Format::by_name(file) == Some(Format::OpenApi));
    let referenced = referenced_files(apis, files);
    let parts = contents.extract_if(.., |file, _| referenced.contains(tree.real(file)));
    site.unpublished.extend(parts.map(|(file, _)| Warning::new(file, "it is part of an API's description")));
    let included = files.parts_of_asciidoc(contents.keys().copied());
    let parts = contents.extract_if(.., |file, _| included.contains(tree.real(file)));
    site.unpublished.extend(parts.map(|(file, _)| Warning::new(file, "it is part of another AsciiDoc document")));
    Ok((contents, conversions))
}

/// For a source that has documents, none of which becomes a page.
fn why_empty(source: &Source, site: &Site) -> Option<Warning> {
    let unread = site.warnings.iter().find(|warning| warning.kind == WarningKind::UnreadDocument);
    let generator = source.layout.generator;
    match site.unpublished.first() {
        Some(first) if generator != Generator::Plain => {
            let message = format!(
                "read as {generator}, it has no page (of {}, {}); `layout = \"plain\"` in scopewell.toml publishes \
                 it without its site's rules",
                source.tree.shown(&first.file),
                first.message
            );
            Some(Warning::new(&source.folder, message))
        }
        _ => unread.map(|first| {
            Warning::new(&first.file, format!("no document here is in a format that is read; {}", first.message))
        }),
    }
}

/// Names each file as the publisher knows it, and sorts what they are told by its kind.
fn finish(site: &mut Site, tree: &Tree) {
    for list in [&mut site.warnings, &mut site.unpublished] {
        list.iter_mut().for_each(|warning| warning.file = tree.shown(&warning.file));
        list.sort();
        list.dedup();
    }
    site.found.iter_mut().for_each(|found| found.file = tree.shown(&found.file));
    for warning in std::mem::take(&mut site.warnings) {
        match warning.kind {
            WarningKind::Doubt | WarningKind::Advice => site.warnings.push(warning),
            WarningKind::Guess => site.guesses.push(warning),
            WarningKind::UnreadDocument | WarningKind::ImageLeftOut => site.passed_over.push(warning),
        }
    }
}
