//! In each version and language, a path belongs to one source: the one whose own path is the longest that covers it.

use scopewell_page::{Edition, NamedSource};

use crate::StoreError;
use crate::widening::{LiveEdition, LivePages};

/// Fails if `source` would take a path that is another's.
pub(super) fn check<'a>(
    source: &NamedSource,
    editions: impl Iterator<Item = &'a Edition>,
    live: &LivePages,
) -> Result<(), StoreError> {
    for edition in editions.filter(|edition| edition.page_count() > 0) {
        let others =
            live.editions.iter().filter(|other| !other.is_own && other.is_at(edition) && !other.pages.is_empty());
        for other in others {
            if let Some(clash) = clash_between(source, edition, other) {
                return Err(StoreError::Refused {
                    cause: format!("in {}/{}, {clash}", edition.version, edition.language),
                    help: "give one of them another path, or remove the other with `scopewell source delete`; nothing \
                           was changed",
                });
            }
        }
    }
    Ok(())
}

fn clash_between(source: &NamedSource, edition: &Edition, other: &LiveEdition) -> Option<String> {
    let (own_name, other_name) = (&source.name, &other.source.name);
    let (own_folder, other_folder) = (source.folder(), other.source.folder());
    if own_folder == other_folder {
        return Some(format!("the sources {own_name} and {other_name} would both have the path /{own_folder}"));
    }
    let (path, owner, folder, holder) = if own_folder.len() < other_folder.len() {
        let mut paths = edition.paths().map(|(_, path)| path.as_str());
        (paths.find(|path| path.starts_with(&other_folder))?, own_name, other_folder, other_name)
    } else {
        let path = other.pages.keys().find(|path| path.starts_with(&own_folder))?;
        (path.as_str(), other_name, own_folder, own_name)
    };
    Some(format!("the page {path} of the source {owner} is under /{folder}, which is the path of the source {holder}"))
}
