//! Search by meaning, as an operator sets it up: which model, where it comes from, and when pages are embedded.

mod background;
mod doctor;
mod download;
mod pins;

use std::path::{Path, PathBuf};

use scopewell_egress::{Destination, optional_web_url};
use scopewell_embedding::Model;
use scopewell_page::Progress;
use scopewell_problem::Problem;
use serde::Deserialize;
use url::Url;

pub use self::background::keep_embedding;
pub use self::doctor::examine_model;
use self::download::Hub;
use self::pins::{PINS, Pin};

/// The `[search]` table.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SearchConfig {
    /// Without one, search goes by words alone.
    model: Option<ModelSource>,
    /// It takes the hub's place.
    #[serde(deserialize_with = "optional_web_url")]
    mirror: Option<Url>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
enum ModelSource {
    Pinned(&'static Pin),
    Folder(PathBuf),
}

impl SearchConfig {
    /// The model that most documentation is best served by.
    pub const RECOMMENDED_MODEL: &str = pins::RECOMMENDED;

    /// Makes a model's folder relative to that of the configuration.
    pub fn settle_in(&mut self, configuration_folder: &Path) {
        if let Some(ModelSource::Folder(folder)) = &mut self.model {
            *folder = configuration_folder.join(&*folder);
        }
    }

    /// Whether search is to go by meaning too.
    pub fn has_model(&self) -> bool {
        self.model.is_some()
    }

    /// Opens the model, if there is one. A named one is first fetched into the data folder, unless it is whole there.
    /// `allowed` are further hosts that a download may be redirected to. Call it outside a runtime.
    pub fn open_model(
        &self,
        data_folder: &Path,
        allowed: &[Destination],
        progress: &Progress,
    ) -> Result<Option<Model>, Problem> {
        let folder = match &self.model {
            None => return Ok(None),
            Some(ModelSource::Folder(folder)) => folder.clone(),
            Some(ModelSource::Pinned(pin)) => {
                let folder = pin.folder_in(data_folder);
                if !pin.is_whole_in(&folder) {
                    Hub::new(self.mirror.as_ref(), allowed)?.fetch(pin, &folder, progress)?;
                }
                folder
            }
        };
        progress.begin("Loading the model", 0);
        open_folder(&folder).map(Some)
    }
}

impl TryFrom<String> for ModelSource {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let text = text.trim();
        if text.is_empty() {
            return Err("`model` is a model's name or a folder; leave it out to search by words alone");
        }
        Ok(Pin::named(text).map_or_else(|| Self::Folder(text.into()), Self::Pinned))
    }
}

fn open_folder(folder: &Path) -> Result<Model, Problem> {
    if !folder.is_dir() {
        let names = PINS.each_ref().map(|pin| pin.name).join(", ");
        return Err(Problem::new(
            format!(
                "`model` in [search] is not a name that Scopewell can fetch, and there is no folder {}",
                folder.display()
            ),
            format!(
                "name one of {names}; for another model, run `hf download NAME --local-dir FOLDER` and name that folder"
            ),
        ));
    }
    Model::open(folder).map_err(|error| {
        Problem::new(
            format!("the model cannot be used: {error}"),
            "give `model` in [search] a whole sentence-transformers folder; docs/search.md says which kinds work",
        )
    })
}
