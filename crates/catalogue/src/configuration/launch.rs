//! An entry made ready to start or contact, as its client would.

use std::collections::BTreeMap;
use std::path::Path;

use scopewell_client::{Endpoint, HeaderMap, HeaderValue, Program, Target};
use scopewell_egress::http::HeaderName;
use scopewell_egress::is_confidential;
use url::Url;

use super::Obstacle;
use super::entry::Entry;
use super::variables::{Variables, with_home};
use crate::file::read_at_most;
use crate::secrets::Redactor;
use crate::text::quoted;
use crate::{Address, MAX_MESSAGE_BYTES};

const MAX_ENVIRONMENT_FILE_BYTES: u64 = 1 << 20;
/// A shorter value would be found in other text by chance.
const MIN_SCRUBBED_BYTES: usize = 6;

crate::patterns! {
    /// What a package runner needs in order to reach its registry or its daemon.
    FOR_RUNNERS = r"(?xi)\A(?:(?:https?|no|all)_proxy | ssl_cert_(?:file|dir) | node_extra_ca_certs | npm_config_registry
        | (?:pip|uv)_index_url | uv_default_index | docker_(?:host|context) | xdg_runtime_dir)\z";
}

pub(crate) struct Launch {
    pub(crate) target: Target,
    pub(crate) headers: HeaderMap,
    /// From this process's environment: names and values.
    pub(super) variables: BTreeMap<String, String>,
    pub(super) input_defaults: BTreeMap<String, String>,
    /// What its `envFile` sets.
    pub(crate) names_in_file: Vec<String>,
    /// All that it is given, wherever each came from.
    secrets: Redactor,
}

impl Launch {
    pub(super) fn prepare(entry: &Entry, mut variables: Variables<'_>) -> Result<Self, Obstacle> {
        if let Some(unsupported) = &entry.unsupported {
            return Err(Obstacle::NotUnderstood(unsupported.clone()));
        }
        let mut secrets = Redactor::default();
        let mut names_in_file = Vec::new();
        let prepared = match &entry.address {
            Address::Command(words) => program(entry, words, &mut variables, &mut secrets, &mut names_in_file)
                .map(|program| (Target::Command(program, MAX_MESSAGE_BYTES), HeaderMap::new())),
            Address::Url(url) => endpoint(entry, url, &mut variables, &mut secrets),
        };
        let (target, headers) = prepared.map_err(Obstacle::NotStartable)?;
        for (name, value) in &variables.used {
            secrets.named(name, value);
        }
        let Variables { used, used_defaults, .. } = variables;
        Ok(Self { target, headers, variables: used, input_defaults: used_defaults, names_in_file, secrets })
    }

    /// What a server might repeat, and a report must not.
    pub(crate) fn secrets(&self) -> Vec<&str> {
        self.secrets.distinctive_secrets()
    }

    /// Whether `text` has in it anything that the server is given and that is, or may be, a secret.
    pub(crate) fn is_disclosed_by(&self, text: &str) -> bool {
        let certain = self.secrets.secrets.iter().map(|secret| &secret.value);
        let doubtful = self.secrets.withheld.iter().filter(|value| self.variables.values().any(|own| own == *value));
        certain.chain(doubtful).any(|value| value.len() >= MIN_SCRUBBED_BYTES && text.contains(value))
    }

    /// An error's text, with each variable's name in place of its value.
    pub(crate) fn without_values(&self, text: &str) -> String {
        let mut text = text.to_owned();
        for (name, value) in self.variables.iter().filter(|(_, value)| value.len() >= MIN_SCRUBBED_BYTES) {
            // A host's name is in lower case by now.
            for spelling in [value.clone(), value.to_lowercase()] {
                text = text.replace(&spelling, &format!("${{{name}}}"));
            }
        }
        text
    }
}

fn program(
    entry: &Entry,
    words: &[String],
    variables: &mut Variables<'_>,
    secrets: &mut Redactor,
    names_in_file: &mut Vec<String>,
) -> Result<Program, String> {
    let mut environment = Vec::new();
    let for_container = entry.container_variables();
    let is_set_here = |name: &String| entry.environment.iter().any(|(own, _)| own == name);
    for name in entry.inherited.iter().chain(for_container).filter(|name| !is_set_here(name) && !name.contains('=')) {
        environment.extend(variables.optional(name).map(|value| (name.clone(), value)));
    }
    if let Some(file) = &entry.environment_file {
        let in_file = read_environment(&variables.path(file)?).map_err(|cause| format!("its envFile {cause}"))?;
        names_in_file.extend(in_file.iter().map(|(name, _)| name.clone()));
        environment.extend(in_file);
    }
    for (name, value) in &entry.environment {
        environment.push((name.clone(), variables.expand(value)?));
    }
    variables.own_names = environment.iter().map(|(name, _)| name.clone()).collect();
    let mut command = words.iter().map(|word| variables.expand(word)).collect::<Result<Vec<_>, _>>()?;
    if let Some(program) = command.first_mut() {
        *program = with_home(std::mem::take(program));
    }
    let folder = match &entry.folder {
        Some(folder) => variables.path(folder)?,
        None => variables.workspace.to_owned(),
    };
    if !folder.is_dir() {
        return Err("the folder that it starts in does not exist".to_owned());
    }
    secrets.command(&command);
    for (name, value) in &environment {
        secrets.named(name, value);
    }
    Ok(Program {
        command: command.into_iter().map(Into::into).collect(),
        environment: Some(variables_for_runners().chain(environment).collect()),
        folder: Some(folder),
        // Servers print their settings as they start, and secrets among them.
        is_quiet: true,
    })
}

fn variables_for_runners() -> impl Iterator<Item = (String, String)> {
    let all = std::env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
    all.filter(|(name, _)| FOR_RUNNERS.is_match(name))
}

fn read_environment(file: &Path) -> Result<Vec<(String, String)>, String> {
    // Opening a pipe would wait for ever.
    if !file.is_file() {
        return Err("is not there, or is no plain file".to_owned());
    }
    let text = read_at_most(file, MAX_ENVIRONMENT_FILE_BYTES).map_err(|cause| format!("cannot be read: {cause}"))?;
    let pairs = dotenvy::from_read_iter(text.trim_start_matches('\u{FEFF}').as_bytes());
    // The library's error would quote the line.
    pairs.collect::<Result<_, _>>().map_err(|_| "has a line that is not NAME=value".to_owned())
}

fn endpoint(
    entry: &Entry,
    url: &str,
    variables: &mut Variables<'_>,
    secrets: &mut Redactor,
) -> Result<(Target, HeaderMap), String> {
    let url = variables.expand(url)?;
    secrets.word(&url);
    let url = Url::parse(&url).map_err(|error| format!("its `url` is not a URL: {error}"))?;
    let mut pairs = Vec::new();
    for (name, value) in &entry.headers {
        pairs.push((name.as_str(), variables.expand(value)?));
    }
    for (name, variable) in &entry.header_variables {
        pairs.extend(variables.optional(variable).map(|value| (name.as_str(), value)));
    }
    if let Some(variable) = &entry.bearer_variable {
        pairs.push(("authorization", format!("Bearer {}", variables.required(variable)?.trim())));
    }
    let mut headers = HeaderMap::new();
    for (name, value) in &pairs {
        secrets.named(name, value);
        let header = HeaderName::try_from(*name).ok().zip(HeaderValue::from_str(value.trim()).ok());
        let (name, value) = header.ok_or_else(|| format!("its header {:.60} cannot be sent", quoted(name)))?;
        headers.insert(name, value);
    }
    let has_credential = !variables.used.is_empty() || !secrets.secrets.is_empty() || !headers.is_empty();
    if has_credential && url.scheme() == "http" && !is_confidential(&url) {
        return Err("headers, variables and secrets are sent only over https, or to loopback".to_owned());
    }
    let endpoint = Endpoint::new(url, MAX_MESSAGE_BYTES).map_err(|error| error.to_string())?;
    Ok((Target::Http(endpoint), headers))
}
