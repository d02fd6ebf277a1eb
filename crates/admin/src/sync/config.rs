//! A `[[source]]` of the configuration.

use std::collections::BTreeSet;
use std::path::Path;

use jiff::SignedDuration;
use scopewell_egress::{Destination, SecretSource, parse_web_url};
use scopewell_ingest::{Options, RefPatterns};
use scopewell_page::NamedSource;
use scopewell_page::date::parse_duration;
use scopewell_problem::Problem;
use scopewell_scope::{Group, Language, Project, SourceName, Tenant, Version, Visibility};
use scopewell_store::{Actor, Terms};
use serde::de::Error as _;
use serde::{Deserialize, Deserializer};
use sha2::{Digest, Sha256};

use crate::publish::{GitPlace, Origin, Publisher};

const USUAL_PERIOD: SignedDuration = SignedDuration::from_mins(5);
/// Asking a site whether it has changed takes a request for each page.
const USUAL_PERIOD_OF_A_SITE: SignedDuration = SignedDuration::from_hours(1);
const SHORTEST_PERIOD: SignedDuration = SignedDuration::from_secs(1);
const MIN_WEBHOOK_SECRET_BYTES: usize = 16;

/// docs/sources.md describes each key.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SourceConfig {
    pub project: Project,
    #[serde(default)]
    pub name: SourceName,
    pub tenant: Option<Tenant>,
    from: String,
    #[serde(rename = "ref")]
    reference: Option<String>,
    folder: Option<String>,
    #[serde(default)]
    tags: Vec<String>,
    #[serde(default)]
    branches: Vec<String>,
    version: Option<Version>,
    language: Option<Language>,
    path: Option<String>,
    visibility: Option<Visibility>,
    groups: Option<BTreeSet<Group>>,
    base_url: Option<String>,
    #[serde(default, deserialize_with = "period")]
    every: Option<SignedDuration>,
    token: Option<SecretSource>,
    webhook_secret: Option<SecretSource>,
    #[serde(default)]
    pub(super) strict: bool,
    #[serde(default)]
    widen: Vec<AllowedWidening>,
}

/// The kinds of widening that a source may be left to make by itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum AllowedWidening {
    Audience,
    Returned,
}

impl SourceConfig {
    /// Makes its relative paths mean the same from whichever folder the server is started.
    pub fn settle_in(&mut self, folder: &Path) {
        if !self.is_address() && !self.from.trim().is_empty() {
            self.from = folder.join(&self.from).to_string_lossy().into_owned();
        }
        for secret in self.token.iter_mut().chain(&mut self.webhook_secret) {
            if let SecretSource::File(file) = secret {
                *file = folder.join(&file);
            }
        }
    }

    pub fn secrets(&self) -> impl Iterator<Item = &SecretSource> {
        self.token.iter().chain(&self.webhook_secret)
    }

    /// What is wrong with it, as far as can be told without looking at the source.
    pub fn fault(&self) -> Option<String> {
        if self.from.trim().is_empty() {
            return Some("`from` is empty; name a folder, a repository or a site".to_owned());
        }
        if self.groups.as_ref().is_some_and(BTreeSet::is_empty) {
            return Some("`groups` is empty; name some, or leave it out".to_owned());
        }
        if let Err(problem) = self.options() {
            return Some(problem.message);
        }
        if let Some(fault) = self.git_place().fault(self.version.as_ref()) {
            return Some(fault.to_owned());
        }
        // A repository on a disk that is not yet mounted must not keep the server from starting.
        let origin = self.is_address().then(|| self.origin(None, Vec::new()))?;
        origin.err().map(|Problem { message, help, .. }| format!("{message}; {help}"))
    }

    /// `None` if it has no webhook.
    pub fn webhook_secret(&self) -> Result<Option<String>, Problem> {
        const HELP: &str = "provide the webhook's secret; `openssl rand -hex 32` makes a new one";
        let Some(source) = &self.webhook_secret else { return Ok(None) };
        let secret = source.read().map_err(|cause| Problem::new(cause, HELP))?;
        if secret.len() < MIN_WEBHOOK_SECRET_BYTES {
            let cause = format!(
                "the `webhook_secret` of the source {} has fewer than {MIN_WEBHOOK_SECRET_BYTES} characters",
                self.name
            );
            return Err(Problem::new(cause, HELP));
        }
        Ok(Some(secret))
    }

    pub(super) fn every(&self) -> SignedDuration {
        let is_site = matches!(self.origin(None, Vec::new()), Ok(Origin::Remote(remote, _)) if remote.is_web_site());
        self.every.unwrap_or(if is_site { USUAL_PERIOD_OF_A_SITE } else { USUAL_PERIOD })
    }

    /// It changes with any setting that could change a page or a reader.
    pub(super) fn digest(&self) -> String {
        let settings = Self { every: None, token: None, webhook_secret: None, ..self.clone() };
        hex::encode(Sha256::digest(format!("{settings:?}")))
    }

    pub(super) fn publisher(
        &self,
        actor: Actor,
        allowed: Vec<Destination>,
        may_widen: bool,
    ) -> Result<Publisher, Problem> {
        let token = self.token.as_ref().map(SecretSource::read).transpose();
        let token = token.map_err(|cause| Problem::new(cause, "provide the secret that the source's `token` names"))?;
        let terms = Terms {
            may_widen,
            is_strict: self.strict,
            names_visibility: self.visibility.is_some(),
            is_sync: true,
            stops_for_audience: !self.widen.contains(&AllowedWidening::Audience),
            stops_for_returned: !self.widen.contains(&AllowedWidening::Returned),
        };
        let origin = self.origin(token, allowed)?;
        Ok(Publisher { actor, origin, options: self.options()?, is_draft: false, terms, commit: None })
    }

    fn is_address(&self) -> bool {
        self.from.contains("://") || self.from.starts_with("git@")
    }

    fn options(&self) -> Result<Options, Problem> {
        let wrong = |key: &str, cause: String| Problem::new(format!("`{key}` is wrong: {cause}"), "correct it");
        let source = NamedSource::new(self.name.clone(), self.path.as_deref(), self.groups.clone().unwrap_or_default());
        let base_url = self.base_url.as_deref().map(parse_web_url).transpose();
        Ok(Options {
            project: self.project.clone(),
            source: source.map_err(|cause| wrong("path", cause.to_string()))?,
            version: self.version.clone(),
            language: self.language.clone(),
            visibility: self.visibility.unwrap_or_default(),
            base_url: base_url.map_err(|cause| wrong("base_url", cause.to_string()))?,
            ..Options::default()
        })
    }

    fn origin(&self, token: Option<String>, allowed: Vec<Destination>) -> Result<Origin, Problem> {
        Origin::parse(self.from.as_ref(), self.git_place(), token, allowed)
    }

    fn git_place(&self) -> GitPlace {
        let versions = RefPatterns { tags: self.tags.clone(), branches: self.branches.clone() };
        GitPlace { reference: self.reference.clone(), folder: self.folder.clone(), versions }
    }
}

fn period<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<SignedDuration>, D::Error> {
    let period = parse_duration(&String::deserialize(deserializer)?).map_err(D::Error::custom)?;
    if period < SHORTEST_PERIOD { Err(D::Error::custom("it must be at least 1s")) } else { Ok(Some(period)) }
}
