//! What a page keeps of its place in its site, so that links can be followed when it is read.

use std::collections::BTreeSet;

use scopewell_page::{Generator, Origin, paths};
use serde_json::Value;

use crate::front_matter::FrontMatter;
use crate::layout::{Entry, Layout};
use crate::placing::Placed;

/// What a page's text no longer shows of how its links are meant.
#[derive(Default)]
pub(crate) struct LinkNotes {
    file_links: BTreeSet<String>,
    included_folders: BTreeSet<String>,
}

impl LinkNotes {
    pub(crate) fn names_file(&mut self, link: &str) {
        let file = link.split('#').next().unwrap_or_default();
        if self.file_links.len() < Origin::MAX_FILE_LINKS && file.len() <= Origin::MAX_PATH_BYTES {
            self.file_links.insert(file.to_owned());
        }
    }

    pub(crate) fn includes(&mut self, file: &str, page_file: &str) {
        let folder = paths::split(file).0;
        if self.included_folders.len() < Origin::MAX_INCLUDED_FOLDERS && folder != paths::split(page_file).0 {
            self.included_folders.insert(folder.to_owned());
        }
    }
}

/// `route` is the page's own, if it has one.
pub(crate) fn origin_of(
    layout: &Layout,
    entry: Entry<'_>,
    placed: &Placed<'_>,
    front_matter: &FrontMatter,
    route: Option<String>,
    notes: LinkNotes,
) -> Option<Origin> {
    let kept = |path: &str| Origin::without_version(&tidy(path), &placed.version);
    let site_path = layout.site_url.as_ref().map(|url| url.path()).filter(|path| *path != "/");
    let site_path = site_path.map(|path| percent_encoding::percent_decode_str(path).decode_utf8_lossy());
    let mut aliases = Vec::new();
    if let Some(route) = &route {
        aliases = own_aliases(layout.generator, front_matter, route);
        aliases.extend(layout.redirects.leading_to(route));
        aliases.retain(|alias| alias.len() <= Origin::MAX_PATH_BYTES);
        aliases.truncate(Origin::MAX_ALIASES);
    }
    let origin = Origin {
        generator: layout.generator,
        source_folder: String::new(),
        file: kept(placed.file),
        folder: kept(&entry.mount.folder),
        host: layout.site_url.as_ref().map(|url| url.authority().to_owned()),
        base_path: kept(site_path.as_deref().unwrap_or(&layout.base_path).trim_end_matches('/')),
        route: route.as_deref().map(kept),
        aliases: aliases.iter().map(|alias| kept(alias)).collect(),
        file_links: Vec::from_iter(notes.file_links),
        included_folders: notes.included_folders.iter().map(|folder| kept(folder)).collect(),
    };
    origin.is_within_limits().then_some(origin)
}

/// With no slash at its start, and none doubled.
fn tidy(path: &str) -> String {
    let names: Vec<_> = path.split('/').filter(|name| !name.is_empty()).collect();
    names.join("/") + if path.ends_with('/') && !names.is_empty() { "/" } else { "" }
}

fn own_aliases(generator: Generator, front_matter: &FrontMatter, route: &str) -> Vec<String> {
    let (key, folder) = match generator {
        Generator::Hugo | Generator::Antora => ("aliases", paths::split(route).0),
        Generator::Jekyll => ("redirect_from", ""),
        _ => return Vec::new(),
    };
    let written = match front_matter.field(key) {
        Some(Value::Array(items)) => items.as_slice(),
        Some(one) => std::slice::from_ref(one),
        None => &[],
    };
    let written = written.iter().filter_map(Value::as_str);
    written.filter_map(|alias| paths::join(if alias.starts_with('/') { "" } else { folder }, alias)).collect()
}
