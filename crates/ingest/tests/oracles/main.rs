//! Each fixture site in `tests/sites`, compared with what its real generator built from it.
#![cfg(test)]

mod differences;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;
use regex::Regex;
use scopewell_ingest::{Options, read_site};
use scopewell_page::{Page, Site};
use serde::Deserialize;

const ORIGIN: &str = "https://site.example";

#[derive(Deserialize)]
struct Record {
    pages: Vec<BuiltPage>,
}

#[derive(Deserialize)]
struct BuiltPage {
    url: String,
    noindex: bool,
    markers: BTreeSet<String>,
    headings: Vec<BuiltHeading>,
}

#[derive(Deserialize)]
struct BuiltHeading {
    title: String,
    ids: Vec<String>,
}

fn sites() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/sites")
}

fn record(fixture: &str) -> Record {
    serde_json::from_slice(&std::fs::read(sites().join(format!("{fixture}.json"))).unwrap()).unwrap()
}

/// Reads a folder as a repository of its own, at the address that the fixture was built for.
fn read(folder: &str, fixture: &str) -> Site {
    let base = std::fs::read_to_string(sites().join(format!("{fixture}.base"))).unwrap_or_default();
    let options = Options { base_url: format!("{ORIGIN}{}", base.trim()).parse().ok(), ..Options::default() };
    read_site(&sites().join(folder), &options).unwrap_or_else(|error| panic!("{fixture}: {error}"))
}

/// A record has the paths of files. A server gives `a.html` for `a`, and `a/index.html` for `a/` and `a`.
fn leads_to(url: &str, file: &str) -> bool {
    let paths = [url.to_owned(), format!("{url}/"), format!("{url}.html")];
    paths.iter().any(|path| path == file || path.strip_suffix("index.html") == Some(file))
}

fn markers(page: &Page) -> BTreeSet<String> {
    let all = format!("{} {}", page.title, page.text);
    Regex::new("MARK[A-Z0-9]+").unwrap().find_iter(&all).map(|found| found.as_str().to_owned()).collect()
}

/// Each way in which the published pages differ from the build, as one line.
fn compare(site: &Site, record: &Record) -> Vec<String> {
    let pages = site.editions.iter().flat_map(|edition| &edition.pages).map(|(_, page)| {
        let url = page.url.as_deref().unwrap_or_default().trim_start_matches(ORIGIN);
        (percent_decode_str(url).decode_utf8_lossy().into_owned(), page)
    });
    let pages: BTreeMap<_, _> = pages.filter(|(_, page)| !markers(page).is_empty()).collect();
    let mut found = Vec::new();
    for (url, page) in &pages {
        match record.pages.iter().find(|built| leads_to(url, &built.url) && !built.noindex) {
            Some(built) => found.extend(compare_page(url, page, built)),
            None => found.push(format!("{url} is served, and the build does not show it")),
        }
    }
    for built in record.pages.iter().filter(|built| !built.noindex) {
        // A generator repeats a page where its translation is missing, and Scopewell never does.
        let is_repeat = || pages.values().any(|page| markers(page) == built.markers);
        if !pages.keys().any(|url| leads_to(url, &built.url)) && !is_repeat() {
            found.push(format!("{} is not served", built.url));
        }
    }
    found
}

fn compare_page(url: &str, page: &Page, built: &BuiltPage) -> Vec<String> {
    let own = markers(page);
    let leaked = own.difference(&built.markers).map(|marker| format!("{url} has {marker}, and the build does not"));
    let lost = built.markers.difference(&own).map(|marker| format!("{url} lacks {marker}"));
    let mut found: Vec<_> = leaked.chain(lost).collect();
    let mut anchors: Vec<_> = page.headings.iter().map(|heading| &heading.anchor).collect();
    for heading in built.headings.iter().filter(|heading| !heading.ids.is_empty()) {
        match anchors.iter().position(|anchor| heading.ids.contains(anchor)) {
            Some(position) => drop(anchors.remove(position)),
            // A theme's own heading for the page's title is no part of its text.
            None if heading.ids == ["_top"] => {}
            None if heading.title == page.title && page.headings.iter().all(|own| own.title != heading.title) => {}
            None => found.push(format!("{url} lacks #{}", heading.ids[0])),
        }
    }
    found
}

fn agrees_with_its_generator(generator: &str) {
    let names = std::fs::read_dir(sites().join(generator)).unwrap().map(|entry| entry.unwrap().path());
    let fixtures =
        names.filter(|path| path.is_dir()).map(|path| format!("{generator}/{}", path.file_name().unwrap().display()));
    let fixtures: BTreeSet<_> = fixtures.collect();
    assert!(!fixtures.is_empty());
    let mut faults = Vec::new();
    for fixture in fixtures {
        let site = read(&fixture, &fixture);
        assert_eq!(serde_json::json!(site.generator), generator, "{fixture}");
        let (found, meant) = (compare(&site, &record(&fixture)), differences::of(&fixture));
        assert!(meant.iter().all(|line| line.ends_with("is not served") || line.contains(" lacks ")));
        faults.extend(
            found.iter().filter(|line| !meant.contains(&line.as_str())).map(|line| format!("{fixture}: {line}")),
        );
        faults.extend(
            meant
                .iter()
                .filter(|line| !found.contains(&line.to_string()))
                .map(|line| format!("{fixture}: no longer so: {line}")),
        );
    }
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}

macro_rules! generators {
    ($($test:ident: $generator:literal,)+) => {
        $(#[test]
        fn $test() {
            agrees_with_its_generator($generator);
        })+
    };
}

generators! {
    docusaurus_sources_give_the_pages_that_docusaurus_builds: "docusaurus",
    fumadocs_sources_give_the_pages_that_fumadocs_builds: "fumadocs",
    hugo_sources_give_the_pages_that_hugo_builds: "hugo",
    jekyll_sources_give_the_pages_that_jekyll_builds: "jekyll",
    mdbook_sources_give_the_pages_that_mdbook_builds: "mdbook",
    mkdocs_sources_give_the_pages_that_mkdocs_builds: "mkdocs",
    nextra_sources_give_the_pages_that_nextra_builds: "nextra",
    sphinx_sources_give_the_pages_that_sphinx_builds: "sphinx",
    starlight_sources_give_the_pages_that_starlight_builds: "starlight",
    vitepress_sources_give_the_pages_that_vitepress_builds: "vitepress",
}

#[test]
fn a_built_site_gives_its_own_pages_and_none_that_its_generator_adds() {
    let mut faults = Vec::new();
    for generator in ["docusaurus", "hugo", "jekyll", "mdbook", "mkdocs", "sphinx", "starlight", "vitepress"] {
        let fixture = format!("{generator}/basic");
        let site = read(&format!("built/{generator}"), &fixture);
        assert_eq!(serde_json::json!(site.generator), "built", "{generator}");
        let pages = site.editions.iter().flat_map(|edition| &edition.pages);
        // Hugo makes a page for a folder that has none, and people can open it.
        let added = pages
            .filter(|(_, page)| markers(page).is_empty() && page.path.as_str() != "guide/index")
            .map(|(_, page)| format!("{} is served", page.path));
        faults.extend(
            compare(&site, &record(&fixture)).into_iter().chain(added).map(|line| format!("{generator}: {line}")),
        );
    }
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}
