//! A page that a web site failed to give must not be taken for one that it has removed.

use std::collections::{HashMap, HashSet};

use scopewell_page::{Unfetched, Warning};

use super::Comparison;
use crate::StoreError;

impl Comparison<'_> {
    /// Refuses to remove a live page that could have come of something unfetched.
    pub(crate) fn check_unfetched(&self, unfetched: &[Unfetched]) -> Result<(), StoreError> {
        if unfetched.is_empty() {
            return Ok(());
        }
        let list = unfetched.iter().find(|link| link.name.is_none());
        let by_name: HashMap<_, _> =
            unfetched.iter().filter_map(|link| Some((Unfetched::root_of(link.name.as_ref()?), link))).collect();
        for edition in self.coming.iter().map(|coming| coming.edition) {
            let Some(live) = self.live.edition_of(edition) else { continue };
            let mut fetched: HashSet<_> = edition.paths().map(|(_, path)| path.as_str()).collect();
            fetched.extend(edition.withheld.iter().map(String::as_str));
            for path in live.pages.keys().filter(|path| !fetched.contains(path.as_str())) {
                // An API's operations stand one name below their description.
                let named = path.rsplit('/').take(2).find_map(|name| by_name.get(Unfetched::root_of(name)));
                if let Some(Unfetched { url, cause, .. }) = named.copied().or(list) {
                    let place = format!("{}/{}/{path}", edition.version, edition.language);
                    return Err(StoreError::Refused {
                        cause: format!(
                            "the live page {place} would be removed, perhaps only for this failure: {}",
                            Warning::new(url, cause)
                        ),
                        help: "nothing was changed; publish again once that address answers, or is no longer listed",
                    });
                }
            }
        }
        Ok(())
    }
}
