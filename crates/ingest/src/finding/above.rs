//! A site whose configuration lies above or beside the folder that was named, as in `serve docs`.

use std::path::Path;

use super::inside::{self, Marked};
use super::{Search, Source};
use crate::error::IngestError;
use crate::generators::{READERS, plain, unknown};
use crate::layout::Layout;
use crate::settings;
use crate::tree::Tree;

const MAX_LEVELS: usize = 8;
/// As in `docs/_build/html`.
const MAX_LEVELS_OF_A_BUILD: usize = 3;

/// The nearest site that has pages in what was named, and a tree that holds both.
pub(super) fn site(
    search: &Search<'_>,
    tree: &Tree,
    is_wanted: &dyn Fn(&Marked<'_>) -> bool,
) -> Result<Option<(Tree, Layout)>, IngestError> {
    nearest(search, tree, is_wanted, |layout, wider| layout.overlaps(wider.named()))
}

/// The site that a built one was most likely made from, or else the project that it is in.
pub(crate) fn sources_of_build(build: &Source) -> Result<Option<Source>, IngestError> {
    // Whatever its configuration hides is not in the build, so what is not known of that does not matter.
    let unknowns = build.unknowns.apart();
    let mut settings = settings::Settings::default();
    settings.ignore_fields.clone_from(&build.settings.ignore_fields);
    let search = Search { settings: &settings, unknowns: &unknowns, looks_above: true, version: None };
    let open = |folder: &Path| Tree::open(folder, &build.tree.lookout);
    let (tree, layout) = match nearest(&search, &build.tree, &|_| true, |_, _| true)? {
        Some((wider, layout)) => (open(wider.root())?, layout),
        None if !build.layout.folder.is_empty() => {
            (open(build.tree.root())?, plain::layout("", Vec::new(), Vec::new()))
        }
        None => {
            let is_project = |folder: &&Path| {
                ["package.json", ".git"].iter().any(|mark| folder.join(mark).exists())
                    || names_in(folder).any(|name| unknown::is_mark(&name))
            };
            let Some(project) = build.tree.folders_above().take(MAX_LEVELS_OF_A_BUILD).find(is_project) else {
                return Ok(None);
            };
            (open(project)?, plain::layout("", Vec::new(), Vec::new()))
        }
    };
    let (settings, rules) = settings::read(&tree, true)?;
    Ok(Some(Source { tree, layout, settings, rules, unknowns, folder: String::new() }))
}

fn nearest(
    search: &Search<'_>,
    tree: &Tree,
    is_wanted: &dyn Fn(&Marked<'_>) -> bool,
    is_taken: impl Fn(&Layout, &Tree) -> bool,
) -> Result<Option<(Tree, Layout)>, IngestError> {
    let own_folder = (tree.named() != tree.named_folder()).then(|| tree.root());
    let folders: Vec<_> = own_folder.into_iter().chain(tree.folders_above()).take(MAX_LEVELS).collect();
    let is_in_repository = folders.last().is_some_and(|top| top.join(".git").exists());
    for (level, folder) in folders.into_iter().enumerate() {
        let holds_site = may_be_site(folder, tree);
        // Outside a repository, the folders beside a distant parent have nothing to do with this one.
        if !(holds_site || ((is_in_repository || level == 0) && has_site_inside(folder, tree))) {
            continue;
        }
        let wider = match tree.widened(folder) {
            Err(_) if !holds_site => continue,
            wider => wider?,
        };
        let mut found = None;
        for site in inside::marked_sites(&wider, search.settings.layout).iter().filter(|site| is_wanted(site)) {
            let is_around = wider.named().starts_with(site.folder);
            let is_beside = site.depth() == 1 && inside::is_usual_folder(site.folder.trim_end_matches('/'));
            if !(is_around || is_beside) || (site.folder.starts_with(wider.named()) && !wider.named().is_empty()) {
                continue;
            }
            found = match search.read_if(&wider, site, |layout| is_taken(layout, &wider)) {
                Err(_) if !is_around => None,
                read => read?,
            };
            if found.is_some() {
                break;
            }
        }
        if let Some(layout) = found {
            return Ok(Some((wider, layout)));
        }
    }
    Ok(None)
}

/// A first look, which spares listing all that is in a folder.
fn may_be_site(folder: &Path, tree: &Tree) -> bool {
    let hugo_configuration = folder.join("config/_default");
    tree.lookout.tell(&hugo_configuration);
    names_in(folder).any(|name| is_configuration(&name)) || hugo_configuration.is_dir()
}

pub(super) fn is_configuration(name: &str) -> bool {
    let mut beginnings = READERS.iter().flat_map(|reader| reader.configuration_names());
    beginnings.any(|beginning| name.starts_with(beginning))
}

/// In a folder other than the one that leads to `tree`.
fn has_site_inside(folder: &Path, tree: &Tree) -> bool {
    let usual = names_in(folder).filter(|name| inside::is_usual_folder(name)).map(|name| folder.join(name));
    usual.filter(|inner| !tree.root().starts_with(inner)).any(|inner| may_be_site(&inner, tree))
}

fn names_in(folder: &Path) -> impl Iterator<Item = String> + use<> {
    std::fs::read_dir(folder).into_iter().flatten().flatten().filter_map(|entry| entry.file_name().into_string().ok())
}
