//! What a publish of a web site leaves in the database for the next one.

use scopewell_page::Site;
use scopewell_problem::Problem;
use scopewell_store::Store;

use super::{Files, Origin, Publisher};

impl Publisher {
    /// Empty for any other source.
    pub(super) fn last_copies(&self, store: &Store) -> Result<Vec<u8>, Problem> {
        match &self.origin {
            Origin::Remote(remote, _) if remote.is_web_site() => {
                Ok(store.last_copies(&self.actor, &self.options.project, &self.name_of_part())?)
            }
            _ => Ok(Vec::new()),
        }
    }

    /// Call it once `site`, which was read from `files`, has been published.
    pub(super) fn save_copies(&self, store: &Store, files: &Files<'_>, site: &Site) {
        if let Files::Downloaded(download) = files
            && !self.is_draft
            && let Some(copies) = download.copies_for(site)
        {
            // The publish is live, so it must not be reported as failed. The next one fetches every page.
            let _ = store.save_copies(&self.actor, &self.options.project, &self.name_of_part(), site, &copies);
        }
    }
}
