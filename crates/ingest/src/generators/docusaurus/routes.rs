//! Where a page stands within its version.

use scopewell_page::paths;

use crate::front_matter::FrontMatter;

scopewell_page::patterns! {
    NUMBER_PREFIX = r"\A[0-9]+\s*[-_.]+\s*([^-_.\s].*)";
    DATE_OR_VERSION = r"\A[0-9]+[-_.][0-9]";
}

/// What sidebars call the page.
pub(super) fn id(stem: &str, front_matter: &FrontMatter, drops_number_prefixes: bool) -> String {
    let drops =
        drops_number_prefixes && front_matter.0.get("parse_number_prefixes").is_none_or(|parses| parses != false);
    let unnumbered = |name: &str| {
        if drops && !DATE_OR_VERSION.is_match(name) {
            NUMBER_PREFIX.replace(name, "$1").into_owned()
        } else {
            name.to_owned()
        }
    };
    let (folder, name) = paths::split(stem);
    let folder = folder.split('/').map(unnumbered).collect::<Vec<_>>().join("/");
    folder + &front_matter.text("id").unwrap_or_else(|| unnumbered(name))
}

/// With no slash at its start. It has one at its end if the page stands for its folder.
pub(super) fn slug(stem: &str, front_matter: &FrontMatter, drops_number_prefixes: bool) -> Option<String> {
    let id = id(stem, front_matter, drops_number_prefixes);
    let folder = paths::split(&id).0;
    match front_matter.text("slug") {
        Some(slug) => {
            let from = if slug.starts_with('/') { "" } else { folder };
            if slug.ends_with(['/', '.']) { paths::join_folder(from, &slug) } else { paths::join(from, &slug) }
        }
        None if stands_for_folder(stem) => Some(folder.to_owned()),
        None => Some(id),
    }
}

pub(super) fn stands_for_folder(stem: &str) -> bool {
    let (folder, name) = paths::split(stem);
    ["index", "readme", paths::split(folder).1].iter().any(|index| index.to_lowercase() == name.to_lowercase())
}
