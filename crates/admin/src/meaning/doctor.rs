//! The doctor's checks of search by meaning. They fetch nothing and embed nothing.

use std::path::Path;

use scopewell_problem::Diagnosis;
use scopewell_scope::Tenant;
use scopewell_store::{Coverage, Extent, Store};

use super::{ModelSource, SearchConfig, open_folder};

const EMBED: &str = "run `scopewell embed`, or leave a server running";

/// Whether the model is ready, and how much of the tenant it has embedded. Nothing if no model is configured.
pub fn examine_model(
    config: &SearchConfig,
    data_folder: &Path,
    tenant: &Tenant,
    store: Option<&Store>,
) -> Vec<Diagnosis> {
    let (name, folder) = match &config.model {
        None => return Vec::new(),
        Some(ModelSource::Folder(folder)) => (folder.display().to_string(), folder.clone()),
        Some(ModelSource::Pinned(pin)) => {
            let folder = pin.folder_in(data_folder);
            if !pin.is_whole_in(&folder) {
                let message = format!("{} is not ready: it has not been fetched whole", pin.name);
                return vec![Diagnosis::warning("model", message, "run `scopewell embed`, which fetches it")];
            }
            (pin.name.to_owned(), folder)
        }
    };
    let model = match open_folder(&folder) {
        Ok(model) => model,
        Err(problem) => return vec![Diagnosis::of("model", Err(problem))],
    };

    let mut found = vec![Diagnosis::of("model", Ok(format!("{name} is ready")))];
    found.extend(store.map(|store| match store.coverage(Extent::whole(tenant), &model) {
        Ok(Coverage { pages, embedded_pages, is_ready }) => {
            let message = format!("{embedded_pages} of {pages} pages of {tenant} are embedded");
            if is_ready {
                Diagnosis::of("vectors", Ok(message))
            } else {
                Diagnosis::warning("vectors", format!("{message}, so some searches go by words alone"), EMBED)
            }
        }
        Err(error) => Diagnosis::of("vectors", Err(error.into())),
    }));
    found
}
