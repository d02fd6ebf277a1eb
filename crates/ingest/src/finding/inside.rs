//! The sites and the documentation folder that a tree holds.

use std::cmp::Reverse;

use scopewell_page::Generator;
use scopewell_page::language::language_code;

use crate::format::Format;
use crate::generators::{READERS, SiteReader};
use crate::tree::Tree;

const DEEPEST_SITE: usize = 4;
const DOCS_FOLDERS: [&str; 4] = ["docs", "doc", "documentation", "content"];

scopewell_page::patterns! {
    REPOSITORY_FILE = r"(?i)\A(?:licen[cs]e(?:\.\w+)?|copying|package\.json|pyproject\.toml|setup\.py|cargo\.toml|go\.mod|pom\.xml|gemfile|cmakelists\.txt)\z";
    /// Folders on the way to a repository's own site.
    USUAL_FOLDER = r"(?i)(?:\A|[-_.])(?:docs?|documentation|site|website|book|guide|manual|docusaurus)(?:\z|[-_.])|\A(?:\.?config|content|www|web|source|src|apps|packages)\z";
    EXAMPLE_FOLDER = r"(?i)(?:\A|[-_/])(?:examples?|tests?|testdata|fixtures?|templates?|samples?|demos?|starters?|playground|e2e|vendor|third_party)(?:[-_/])";
}

/// A file that shows a folder to be a generator's site.
pub(super) struct Marked<'t> {
    pub(super) reader: &'static dyn SiteReader,
    pub(super) folder: &'t str,
    pub(super) file: &'t str,
}

/// The topmost first. `named` is the only generator to look for.
pub(super) fn marked_sites(tree: &Tree, named: Option<Generator>) -> Vec<Marked<'_>> {
    let readers = READERS.iter().filter(|reader| named.is_none_or(|named| named == reader.generator()));
    let files = || tree.files().chain(tree.markers.iter().map(String::as_str));
    let mut sites: Vec<_> = readers
        .flat_map(|reader| {
            files()
                .filter_map(|file| Some(Marked { reader: *reader, folder: reader.site_marked_by(file, tree)?, file }))
        })
        .collect();
    sites.sort_by_cached_key(|site| {
        (
            site.depth(),
            site.reader.generator(),
            !site.folder.ends_with("en/"),
            Reverse(pages_under(tree, site.folder)),
            site.folder,
        )
    });
    sites.dedup_by_key(|site| (site.reader.generator(), site.folder));
    sites
}

pub(super) fn is_usual_folder(name: &str) -> bool {
    USUAL_FOLDER.is_match(name) || language_code(name).is_some()
}

impl Marked<'_> {
    pub(super) fn depth(&self) -> usize {
        self.folder.matches('/').count()
    }

    pub(super) fn is_example(&self) -> bool {
        EXAMPLE_FOLDER.is_match(self.folder)
    }

    /// Whether it is the site of the whole tree, or of the folder `root`, and not an example's or one package's.
    pub(super) fn is_own(&self, tree: &Tree, root: Option<&str>) -> bool {
        if root.is_some_and(|root| root.starts_with(self.folder)) {
            return true;
        }
        let is_usual = self.folder.split_terminator('/').all(is_usual_folder) && !self.is_example();
        self.depth() <= DEEPEST_SITE && (is_usual || pages_under(tree, self.folder) * 2 > pages_under(tree, ""))
    }
}

/// A repository's documentation folder, or the tree itself.
pub(super) fn docs_folder(tree: &Tree) -> String {
    let is_repository = tree.markers.contains(".git") || tree.files().any(|file| REPOSITORY_FILE.is_match(file));
    let mut folder = String::new();
    loop {
        let all = pages_under(tree, &folder);
        let nested: &[&str] = if folder.is_empty() { &DOCS_FOLDERS } else { &["source", "src"] };
        let mut inner = nested.iter().map(|name| format!("{folder}{name}/"));
        let readme = usize::from(tree.has(&format!("{folder}README.md")));
        let holds_the_pages = |inner: &String| match pages_under(tree, inner) {
            0 => false,
            count if folder.is_empty() => is_repository || count + readme >= all,
            count => count * 10 >= (all - readme) * 9,
        };
        match inner.find(holds_the_pages) {
            Some(inner) => folder = inner,
            None => return folder,
        }
    }
}

fn pages_under(tree: &Tree, folder: &str) -> usize {
    tree.under(folder).filter(|file| Format::of_text(file).is_some_and(|format| format != Format::Notebook)).count()
}
