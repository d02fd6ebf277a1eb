//! A build keeps no front matter, so a built page takes its restrictions from the file that it was built from. That
//! file is found by its address, or else by its words.

use std::collections::{BTreeSet, HashMap, HashSet};

use scopewell_page::Generator;
use scopewell_scope::{Audience, Visibility};

use crate::error::IngestError;
use crate::files::Files;
use crate::finding::{self, Source};
use crate::format::Format;
use crate::front_matter::FrontMatter;
use crate::layout::Role;
use crate::restriction::Restriction;
use crate::unknowns::Place;

use rayon::prelude::*;

const PHRASE_WORDS: usize = 3;
/// Of one file's own phrases.
const MAX_PHRASES: usize = 32;

scopewell_page::patterns! {
    WORD = r"[\p{Han}\p{Hiragana}\p{Katakana}]|[\p{L}\p{N}\p{M}]+";
    MARKUP = r"(?s)<(?:script|style)\b.*?</(?:script|style)>|<[^<>]*>|&#?\w+;|\]\([^()]*\)";
    TITLE = r"(?m)^# +(.+)";
}

/// A file among the sources.
struct Written<'t> {
    file: &'t str,
    restriction: Restriction,
    body: String,
    /// Its generator makes a page of it.
    is_page: bool,
    /// The built file at its address.
    built: Option<String>,
}

/// For each built file whose source is beside the build.
pub(super) fn inherited_restrictions(build: &Source) -> Result<HashMap<String, Restriction>, IngestError> {
    let Some(sources) = finding::sources_of_build(build)? else { return Ok(HashMap::new()) };
    let written = read_sources(&sources, build)?;
    let mut inherited = HashMap::<_, Restriction>::new();
    for source in &written {
        if let Some(built) = &source.built {
            inherited.entry(built.clone()).or_default().add(&source.restriction, true);
        }
    }
    let is_lost = |source: &&Written<'_>| source.built.is_none() && source.restriction.audience != Audience::Public;
    let lost: Vec<_> = written.iter().filter(is_lost).collect();
    if lost.is_empty() {
        return Ok(inherited);
    }

    let open = written.iter().filter(|source| source.restriction.is_open());
    let common: HashSet<_> = open.flat_map(|source| phrases(&source.body)).collect();
    let own_phrases = |source: &&Written<'_>| {
        phrases(&source.body).into_iter().filter(|phrase| !common.contains(phrase)).take(MAX_PHRASES).collect()
    };
    let wanted: Vec<HashSet<_>> = lost.iter().map(own_phrases).collect();
    let holders = built_files_with(build, &wanted.iter().flatten().collect());
    for (source, phrases) in lost.into_iter().zip(&wanted) {
        let mut counts = HashMap::<&str, usize>::new();
        for built in phrases.iter().filter_map(|phrase| holders.get(phrase)).flatten() {
            *counts.entry(built).or_default() += 1;
        }
        counts.retain(|_, count| *count * 2 > phrases.len());
        let is_built = source.restriction.unpublished.is_none() && !source.restriction.is_partial;
        if counts.is_empty() && is_built && (source.is_page || phrases.is_empty()) {
            build
                .unknowns
                .untraced(&Place::of(&sources.tree.root().join(source.file).display().to_string()), source.file);
        }
        for built in counts.into_keys() {
            inherited.entry(built.to_owned()).or_default().add(&source.restriction, false);
        }
    }
    Ok(inherited)
}

fn read_sources<'t>(sources: &'t Source, build: &Source) -> Result<Vec<Written<'t>>, IngestError> {
    let Source { tree, layout, settings, rules, .. } = sources;
    let files = Files::new(tree, layout, settings, rules, Visibility::Public)?;
    let built_folder = build.tree.root().join(&build.layout.folder);
    let outside: Vec<_> = tree.files().filter(|file| !tree.root().join(file).starts_with(&built_folder)).collect();
    let written = outside.into_par_iter().filter_map(|file| {
        let page = match layout.role(file, tree) {
            Role::Page(format) if layout.generator != Generator::Plain && format != Format::OpenApi => Some(format),
            _ => None,
        };
        let format = page
            .or(Format::by_name(file)
                .filter(|format| matches!(format, Format::Markdown | Format::Rst | Format::Notebook)))?;
        let (body, front_matter, restriction) = match files.read(file, Some(format)) {
            Ok(read) => (read.body().to_owned(), read.front_matter, read.restriction),
            Err(_) => {
                let mut withheld = Restriction::default();
                withheld.audience = Audience::any_of(BTreeSet::new());
                withheld
                    .unpublish_if(true, "it is not known whom its source is for; a dry run on the sources says why");
                (tree.text(file).unwrap_or_default(), FrontMatter::default(), withheld)
            }
        };
        let heading = || Some(TITLE.captures(&body)?.get(1)?.as_str().to_owned());
        let title = front_matter.text("title").or_else(heading).unwrap_or_default();
        let route = page.and_then(|_| layout.conventions.route(layout.entry(file, tree)?, &front_matter, &title));
        let built = route.and_then(|route| built_file(build, &route));
        Some(Written { file, restriction, body, is_page: page.is_some(), built })
    });
    Ok(written.collect())
}

fn built_file(build: &Source, route: &str) -> Option<String> {
    let path = route.split('/').filter(|name| !name.is_empty()).collect::<Vec<_>>().join("/");
    let page = path.trim_end_matches(".html");
    let names = [format!("{page}.html"), format!("{page}/index.html")];
    let mut files = names.iter().map(|name| format!("{}{}", build.layout.folder, name.trim_start_matches('/')));
    files.find(|file| build.tree.has(file))
}

/// The built files that hold each of these phrases.
fn built_files_with<'b>(build: &'b Source, wanted: &HashSet<&String>) -> HashMap<String, HashSet<&'b str>> {
    let mut holders = HashMap::<_, HashSet<_>>::new();
    for file in build.tree.under(&build.layout.folder).filter(|file| Format::by_name(file) == Some(Format::Html)) {
        let text = build.tree.text(file).unwrap_or_default();
        for phrase in phrases(&text).into_iter().filter(|phrase| wanted.contains(phrase)) {
            holders.entry(phrase).or_default().insert(file);
        }
    }
    holders
}

fn phrases(text: &str) -> Vec<String> {
    let plain = MARKUP.replace_all(text, " ").to_lowercase();
    let words: Vec<_> = WORD.find_iter(&plain).map(|word| word.as_str()).collect();
    words.windows(PHRASE_WORDS).map(|phrase| phrase.join(" ")).collect()
}
