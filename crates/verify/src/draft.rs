//! A first plan, from the catalogue and from what each identity is shown. It asks for what it cannot know.

mod calls;
mod objects;
mod records;
mod survey;
mod text;

use std::collections::BTreeSet;
use std::str::FromStr;

use calls::DraftCall;
use objects::DraftObject;
use scopewell_catalogue::{Catalogue, NamePattern};
use scopewell_mcp::Section;
use url::Url;

pub struct Draft {
    url: Option<Url>,
    catalogue: Option<Catalogue>,
    identities: Vec<DraftIdentity>,
    calls: Vec<DraftCall>,
    objects: Vec<DraftObject>,
    /// Lists that every tenant was shown alike.
    same_for_all: BTreeSet<String>,
}

/// Written `[TENANT/]NAME=VARIABLE`.
#[derive(Clone)]
pub struct DraftIdentity {
    tenant: Option<String>,
    name: String,
    variable: String,
}

impl FromStr for DraftIdentity {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (who, variable) = text.split_once('=').unwrap_or_default();
        let (tenant, name) = who.split_once('/').map_or((None, who), |(tenant, name)| (Some(tenant.to_owned()), name));
        let is_variable =
            !variable.is_empty() && variable.chars().all(|next| next.is_ascii_alphanumeric() || next == '_');
        if name.is_empty() || !is_variable {
            return Err(
                "write it like acme/agent=ACME_AGENT_TOKEN, with the name of the variable that holds the token",
            );
        }
        Ok(Self { tenant, name: name.to_owned(), variable: variable.to_owned() })
    }
}

impl Draft {
    /// It calls nothing, and leaves every call commented out.
    pub fn of_catalogue(url: Option<&Url>, catalogue: Option<Catalogue>) -> Self {
        let calls = catalogue.as_ref().map(|catalogue| calls::calls_of(catalogue, None)).unwrap_or_default();
        Self {
            url: url.cloned(),
            catalogue,
            identities: Vec::new(),
            calls,
            objects: Vec::new(),
            same_for_all: BTreeSet::new(),
        }
    }

    /// It calls the tools that are marked as read-only, and those in `safe`, as each identity.
    pub async fn of_survey(url: &Url, identities: &[DraftIdentity], safe: &[NamePattern]) -> Result<Self, String> {
        let mut survey = survey::Survey::open(url, identities, safe).await?;
        survey.look_around().await?;
        survey.close().await;
        let objects = objects::chosen(&survey);
        // The run compares the lock with what the identity with most objects is shown.
        let reach = |name: &&String| objects.iter().filter(|object| object.readers.contains(*name)).count();
        let widest = survey.catalogues.keys().max_by_key(reach).cloned().unwrap_or_default();
        Ok(Self {
            url: Some(url.clone()),
            same_for_all: survey.same_for_all(),
            catalogue: survey.catalogues.remove(&widest),
            identities: identities.to_vec(),
            calls: survey.calls,
            objects,
        })
    }

    /// The plan's text, and the questions in it. `lock` is the name of the file that [`Self::lock`] goes to.
    pub fn plan(&self, lock: &str) -> (String, Vec<String>) {
        text::written(self, lock)
    }

    /// Without resources, which are the readers' data.
    pub fn lock(&self) -> Option<String> {
        self.catalogue.as_ref().map(|catalogue| catalogue.with(Section::Resources, Vec::new()).to_lock())
    }
}
