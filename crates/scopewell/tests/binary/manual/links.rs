//! The manual's links to its own pages, headings and files.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use walkdir::WalkDir;

use crate::harness::*;

fn pages() -> Vec<PathBuf> {
    let files = WalkDir::new(repository().join("docs")).into_iter().map(|file| file.unwrap().into_path());
    let mut pages = Vec::from_iter(files.filter(|file| file.extension().is_some_and(|extension| extension == "md")));
    pages.extend(["README.md", "ARCHITECTURE.md"].map(|name| repository().join(name)));
    pages
}

fn events(page: &Path) -> Vec<Event<'static>> {
    let text = std::fs::read_to_string(page).unwrap();
    Parser::new_ext(&text, Options::ENABLE_TABLES).map(Event::into_static).collect()
}

fn links(page: &Path) -> Vec<String> {
    let mut links = Vec::new();
    for event in events(page) {
        if let Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) = event
            && !dest_url.contains("://")
        {
            links.push(dest_url.into_string());
        }
    }
    links
}

/// As GitHub makes them.
fn anchors(page: &Path) -> BTreeSet<String> {
    let (mut anchors, mut text) = (BTreeSet::new(), String::new());
    for event in events(page) {
        match event {
            Event::Start(Tag::Heading { .. }) => text.clear(),
            Event::Text(words) | Event::Code(words) => text += &words,
            Event::End(TagEnd::Heading(_)) => {
                let mut anchor = text.to_lowercase().replace(' ', "-");
                anchor.retain(|letter| letter.is_alphanumeric() || "-_".contains(letter));
                anchors.insert(anchor);
            }
            _ => {}
        }
    }
    anchors
}

/// The file that a link leads to, unless that or its heading is missing.
fn follow(page: &Path, link: &str) -> Option<PathBuf> {
    let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
    let target = if file.is_empty() { page.to_owned() } else { page.with_file_name(file).canonicalize().ok()? };
    (anchor.is_empty() || anchors(&target).contains(anchor)).then_some(target)
}

#[test]
fn every_link_in_the_manual_leads_to_a_file_and_a_heading_that_exist() {
    let mut broken = Vec::new();
    for page in pages() {
        for link in links(&page).into_iter().filter(|link| follow(&page, link).is_none()) {
            broken.push(format!("{}: {link}", page.display()));
        }
    }
    assert!(broken.is_empty(), "{}", broken.join("\n"));
}

#[test]
fn the_readme_links_to_every_page_of_the_manual() {
    let readme = repository().join("README.md");
    let linked = BTreeSet::from_iter(links(&readme).iter().filter_map(|link| follow(&readme, link)));
    let unlisted = Vec::from_iter(pages().into_iter().filter(|page| *page != readme && !linked.contains(page)));
    assert!(unlisted.is_empty(), "{unlisted:#?}");
}

#[test]
fn a_link_to_a_missing_file_or_heading_is_noticed() {
    let text = "# A `b.c`\n\n[1](#a-bc) [2](a.md#a-bc) [3](b.md)\n\n| D |\n|---|\n| [4](#d) |\n\n```\n# d\n```\n";
    let folder = Installation::on(None, &[("a.md", text)]);
    let page = folder.path("a.md");
    assert_eq!(
        Vec::from_iter(links(&page).iter().map(|link| follow(&page, link).is_some())),
        [true, true, false, false]
    );
}
