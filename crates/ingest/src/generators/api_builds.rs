//! What rustdoc, TypeDoc and Javadoc build: a site of its own, or a folder in another.

use regex::Regex;
use scopewell_page::paths;

use crate::layout::{Entry, PageSource, Role};
use crate::tree::Tree;

pub(super) const DERIVED: Role = Role::LeftOut("it is an API reference's index, help or listing of source code");

scopewell_page::patterns! {
    BY_RUSTDOC = r"\A(?:(?:help|settings|scrape-examples-help|(?:[^/]+/)?all)\.html\z|src/.*\.rs\.html\z|static\.files/)";
    /// Javadoc's own refresh stands inside `<noscript>`.
    JAVADOC_STUB = r"<script[^>]*>window\.location\.replace\(|<frameset ";
    BY_TYPEDOC = r"\A(?:hierarchy\.html\z|assets/)";
    BY_JAVADOC = r"(?x) \A(?:src-html|index-files|legal|script-dir|script-files|resource-files)/ | (?:\A|/)class-use/
        | (?:\A|/)(?:package|overview)-(?:use|tree|frame)\.html\z
        | \A(?: index-all | allclasses(?:-\w+)? | allpackages-index | help-doc | search | serialized-form | system-properties
              | external-specs | (?:deprecated|new|preview|restricted)-list )\.html\z";
}

/// What a build in this folder makes besides its items' pages, if the folder is one.
fn derived_in(folder: &str, tree: &Tree) -> Option<&'static Regex> {
    let has = |name: &str| tree.has(&format!("{folder}{name}"));
    if (has("settings.html") && (has("crates.js") || tree.has_under(&format!("{folder}static.files/"))))
        || (has("all.html") && tree.has_under(&format!("{folder}sidebar-items")))
    {
        Some(&BY_RUSTDOC)
    } else if has("assets/main.js") && has("assets/highlight.css") {
        Some(&BY_TYPEDOC)
    } else if has("index.html") && (has("element-list") || has("package-list")) {
        Some(&BY_JAVADOC)
    } else {
        None
    }
}

pub(super) fn is_build(folder: &str, tree: &Tree) -> bool {
    derived_in(folder, tree).is_some()
}

pub(super) fn is_derived(file: &str, tree: &Tree) -> bool {
    paths::folders_around(file).any(|folder| {
        let inside = file.split_at(folder.len()).1;
        // The patterns are cheaper to try than the marks are to look for.
        [&BY_RUSTDOC, &BY_TYPEDOC, &BY_JAVADOC].iter().any(|pattern| pattern.is_match(inside))
            && derived_in(folder, tree).is_some_and(|pattern| pattern.is_match(inside))
    })
}

/// Whether it is a page of such a build that only leads to another.
pub(super) fn is_stub(entry: Entry<'_>, page: &PageSource<'_>) -> bool {
    let refreshes = page.front_matter.0.get("scopewell ").is_some_and(|meta| meta.get("refresh").is_some());
    let is_top = matches!(paths::split(entry.file).1, "index.html" | "overview-summary.html");
    (refreshes || (is_top && JAVADOC_STUB.is_match(page.text)))
        && paths::folders_around(entry.file).any(|folder| is_build(folder, entry.tree))
}
