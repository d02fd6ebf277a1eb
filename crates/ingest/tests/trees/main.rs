//! Whole trees, written to disk and read as `publish` reads them.
#![cfg(test)]

mod api_builds;
mod api_texts;
mod autodoc;
mod built_text;
mod changes;
mod charsets;
mod code;
mod documents;
mod exports;
mod finding;
mod folders;
mod formats;
mod gaps;
mod hiding;
mod includes;
mod jekyll_text;
mod keywords;
mod layouts;
mod mkdocs_text;
mod mkdocstrings;
mod notebooks;
mod properties;
mod python_sources;
mod restrictions;
mod scripts;
mod sphinx_text;
mod swagger;
mod untrusted;
mod wrappers;

use scopewell_ingest::{IngestError, Options, read_site};
use scopewell_page::{Page, Site};
use scopewell_scope::Visibility;
use tempfile::TempDir;

fn write<T: AsRef<[u8]>>(files: &[(&str, T)]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (file, content) in files {
        let path = folder.path().join(file);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
    }
    folder
}

fn read_with<T: AsRef<[u8]>>(files: &[(&str, T)], options: &Options) -> Result<Site, IngestError> {
    read_site(write(files).path(), options)
}

fn read(files: &[(&str, &str)]) -> Site {
    read_with(files, &Options::default()).unwrap()
}

/// Each page as `version/language/path`.
fn places(site: &Site) -> Vec<String> {
    let pages = site.editions.iter().flat_map(|edition| edition.pages.iter().map(move |(_, page)| (edition, page)));
    pages.map(|(edition, page)| format!("{}/{}/{}", edition.version, edition.language, page.path)).collect()
}

/// Each page's address, with the site at `https://d.example`.
fn urls_in(folder: &std::path::Path) -> Vec<String> {
    let site =
        read_site(folder, &Options { base_url: "https://d.example".parse().ok(), ..Options::default() }).unwrap();
    let urls = site.found.iter().map(|found| found.url.as_deref().unwrap().trim_start_matches("https://d.example"));
    let mut urls: Vec<_> = urls.map(str::to_owned).collect();
    urls.sort();
    urls
}

fn urls(files: &[(&str, &str)]) -> Vec<String> {
    urls_in(write(files).path())
}

fn listed(warnings: &[scopewell_page::Warning]) -> String {
    warnings.iter().map(|warning| format!("{warning}\n")).collect()
}

fn page<'a>(site: &'a Site, path: &str) -> &'a Page {
    let mut pages = site.editions.iter().flat_map(|edition| &edition.pages).map(|(_, page)| page);
    pages.find(|page| page.path.as_str() == path).unwrap_or_else(|| panic!("no {path} in {:?}", places(site)))
}

fn warnings(site: &Site) -> String {
    listed(&site.warnings)
}

fn text_of(file: &str, source: &str) -> String {
    page(&read(&[(file, source)]), "a").text.clone()
}

fn audience_of(site: &Site, path: &str) -> String {
    site.found.iter().find(|found| found.uri.path.as_str() == path).unwrap().audience.clone()
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(text.contains(part), "{part:?} is not in: {text}"));
}

/// The text and the warnings of one page in a Jekyll site.
fn in_jekyll(source: &str, more: &[(&str, &str)]) -> (String, String) {
    let source = format!("---\nv: 2\n---\n{source}");
    let config = "title: Lantern\nurl: https://l.test\nbaseurl: /base\ntheme: minima";
    let site = read(&[&[("_config.yml", config), ("a.md", &source)], more].concat());
    (page(&site, "a").text.clone(), warnings(&site))
}
