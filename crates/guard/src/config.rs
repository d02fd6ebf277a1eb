//! An `[upstream.NAME]` table. A policy file for `guard` has the same keys.

use std::collections::{BTreeMap, BTreeSet};
use std::num::{NonZeroU8, NonZeroU16};
use std::path::{Path, PathBuf};

use scopewell_catalogue::{Address, digest_of};
use scopewell_egress::http::HeaderName;
use scopewell_egress::{Destination, SecretSource, is_confidential};
use scopewell_identity::IssuerConfig;
use scopewell_oauth::OAuthConfig;
use scopewell_policy::{Denial, QuestionRules, Rule, Sampling};
use scopewell_problem::Problem;
use scopewell_sandbox::Sandbox;
use scopewell_scope::Tenant;
use serde::Deserialize;
use serde_json::{Map, Value};
use url::Url;

/// The keys that take effect without a restart.
const POLICY_KEYS: [&str; 3] = ["allow", "deny", "confirm_when_exposed"];
/// HTTP and MCP need these for themselves, and all that begin with `mcp-`.
const OWN_HEADERS: [&str; 8] =
    ["accept", "connection", "content-length", "content-type", "host", "last-event-id", "transfer-encoding", "upgrade"];

/// How a guarded server is reached, and what may be asked of it.
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct UpstreamConfig {
    pub lock: PathBuf,
    pub command: Vec<String>,
    pub url: Option<Url>,
    /// With none named, the server's own.
    pub tenants: BTreeSet<Tenant>,
    pub environment: BTreeMap<String, Variable>,
    pub sandbox: Option<Sandbox>,
    pub share_between_users: bool,
    pub credential: Option<CredentialConfig>,
    pub oauth: Option<OAuthConfig>,
    pub headers: BTreeMap<String, Variable>,
    pub timeout_seconds: NonZeroU16,
    pub max_result_mib: NonZeroU8,
    pub check_seconds: NonZeroU16,
    pub elicitation: bool,
    pub elicitation_hosts: Vec<Destination>,
    pub sampling: Option<Sampling>,
    pub roots: bool,
    pub allow: Vec<Rule>,
    pub deny: Vec<Denial>,
    pub confirm_when_exposed: bool,
    /// The policy's keys, as they were written.
    #[serde(skip)]
    written_policy: Map<String, Value>,
    /// Where the command runs, if not in this process's own folder.
    #[serde(skip)]
    pub folder: Option<PathBuf>,
    /// The gateway's own files and folders, which no sandbox may reach.
    #[serde(skip)]
    pub protected: Vec<PathBuf>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(untagged, expecting = "a variable is text, { env = \"NAME\" } or { file = \"PATH\" }")]
pub enum Variable {
    Text(String),
    Secret(SecretSource),
    /// A variable of this process, which is a secret only if its name or its value shows that.
    #[serde(skip)]
    PassedOn(SecretSource),
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CredentialConfig {
    /// What is sent to the server, or with `token_url` the OAuth client's secret.
    pub(crate) secret: SecretSource,
    pub(crate) header: Option<String>,
    pub(crate) token_url: Option<Url>,
    pub(crate) client_id: Option<String>,
    pub(crate) scope: Option<String>,
    pub(crate) audience: Option<String>,
    /// The issuer whose users' tokens are exchanged at `token_url`.
    pub(crate) exchange_for: Option<String>,
}

impl Default for UpstreamConfig {
    fn default() -> Self {
        Self {
            lock: PathBuf::new(),
            command: Vec::new(),
            url: None,
            tenants: BTreeSet::new(),
            environment: BTreeMap::new(),
            sandbox: None,
            share_between_users: false,
            credential: None,
            oauth: None,
            headers: BTreeMap::new(),
            timeout_seconds: NonZeroU16::MIN.saturating_add(119),
            max_result_mib: NonZeroU8::MIN.saturating_add(15),
            check_seconds: NonZeroU16::MIN.saturating_add(59),
            elicitation: true,
            elicitation_hosts: Vec::new(),
            sampling: None,
            roots: false,
            allow: Vec::new(),
            deny: Vec::new(),
            confirm_when_exposed: false,
            written_policy: Map::new(),
            folder: None,
            protected: Vec::new(),
        }
    }
}

impl UpstreamConfig {
    pub(crate) fn questions(&self) -> QuestionRules<'_> {
        QuestionRules {
            elicitation: self.elicitation,
            elicitation_hosts: &self.elicitation_hosts,
            sampling: self.sampling,
            roots: self.roots,
        }
    }

    /// Paths in a file mean the same from whichever folder the server is started.
    pub fn settle_in(&mut self, folder: &Path) {
        if !self.lock.as_os_str().is_empty() {
            self.lock = folder.join(&self.lock);
        }
        self.folder = Some(folder.to_owned());
    }

    /// An upstream that is guarded on its own: under `policy`, or else with all that is pinned allowed.
    pub fn standalone(lock: &Path, policy: Option<Self>) -> Result<Self, Problem> {
        let config = policy.unwrap_or_else(|| Self { allow: vec![Rule::for_all_pinned()], ..Self::default() });
        if !config.command.is_empty() || config.url.is_some() || !config.lock.as_os_str().is_empty() {
            return Err(Problem::new(
                "a policy file names no `lock`, `command` or `url`",
                "give those on the command line",
            ));
        }
        Ok(Self { lock: lock.to_owned(), ..config })
    }

    /// Gives its command this process's variable of that name.
    pub fn pass_on_variable(&mut self, name: String) {
        self.environment.insert(name.clone(), Variable::PassedOn(SecretSource::Env(name)));
    }

    /// Sends it a header, whose value is that of this process's `variable`.
    pub fn add_header(&mut self, name: String, variable: String) {
        self.headers.insert(name, Variable::PassedOn(SecretSource::Env(variable)));
    }

    /// Takes the policy's keys out of the table that this was read from. The rest of it needs a restart.
    pub fn take_policy_from(&mut self, table: &mut Value) {
        let mut take = |key: &str| table.as_object_mut()?.shift_remove_entry(key);
        self.written_policy = POLICY_KEYS.into_iter().filter_map(&mut take).collect();
    }

    /// Comments, layout and the order of keys have no part in it.
    pub(crate) fn policy_digest(&self) -> String {
        digest_of(&self.written_policy.clone().into())
    }

    pub(crate) fn address(&self) -> Address {
        match &self.url {
            Some(url) => Address::Url(url.to_string()),
            None => Address::Command(self.command.clone()),
        }
    }

    /// Sends it this bearer token, unless it has a credential already.
    pub fn default_to_bearer(&mut self, secret: SecretSource) {
        let bearer = CredentialConfig {
            secret,
            header: None,
            token_url: None,
            client_id: None,
            scope: None,
            audience: None,
            exchange_for: None,
        };
        if self.oauth.is_none() && !self.has_header("authorization") {
            self.credential.get_or_insert(bearer);
        }
    }

    /// The same policy, with nothing in it that needs the server or its secrets.
    pub(crate) fn without_server(&self) -> Self {
        Self {
            command: vec![String::new()],
            url: None,
            credential: None,
            oauth: None,
            headers: BTreeMap::new(),
            environment: BTreeMap::new(),
            sandbox: None,
            ..self.clone()
        }
    }

    /// Its lock file, and the files that hold its secrets.
    pub fn files(&self) -> Vec<PathBuf> {
        let variables = self.environment.values().chain(self.headers.values());
        let of_variables = variables.filter_map(|variable| match variable {
            Variable::Secret(source) => Some(source),
            Variable::Text(_) | Variable::PassedOn(_) => None,
        });
        let of_credential = self.credential.iter().map(|credential| &credential.secret);
        let secrets = of_variables.chain(of_credential).chain(self.oauth.iter().flat_map(|oauth| &oauth.secret));
        secrets.filter_map(SecretSource::file).chain([&*self.lock]).map(Path::to_owned).collect()
    }

    fn has_header(&self, name: &str) -> bool {
        self.headers.keys().any(|own| own.eq_ignore_ascii_case(name))
    }

    pub(crate) fn fault(&self, issuers: &[IssuerConfig]) -> Option<&'static str> {
        let credential = self.credential.as_ref();
        let is_exchanged = credential.is_some_and(|credential| credential.exchange_for.is_some());
        let mut places = self.sandbox.iter().flat_map(|sandbox| sandbox.read.iter().chain(&sandbox.write));
        let names_user = places.any(|path| path.contains("{user}"))
            || self.command.iter().any(|word| word.contains("{user}"))
            || self.environment.values().any(|value| matches!(value, Variable::Text(text) if text.contains("{user}")));
        let is_reserved = |name: String| name.starts_with("mcp-") || OWN_HEADERS.contains(&name.as_str());
        let has_secret_header = self.headers.values().any(|value| !matches!(value, Variable::Text(_)));
        let credentials_header = credential.and_then(|own| own.header.as_deref()).unwrap_or("authorization");
        first_fault([
            (self.lock.as_os_str().is_empty(), "it needs a `lock`, which `scopewell pin` writes"),
            (self.command.is_empty() == self.url.is_none(), "it needs either a `command` or a `url`"),
            (self.url.is_some() && !self.environment.is_empty(), "`environment` is for a command, not for a URL"),
            (self.url.is_some() && self.sandbox.is_some(), "a sandbox is for a command, not for a URL"),
            (self.url.is_none() && credential.is_some(), "`credential` is for a URL; give a command `environment`"),
            (
                (credential.is_some() || has_secret_header)
                    && self.url.as_ref().is_some_and(|url| !is_confidential(url)),
                "a credential is sent only over https, or to loopback",
            ),
            (
                self.url.is_none() && (self.oauth.is_some() || !self.headers.is_empty()),
                "`oauth` and `headers` are for a URL",
            ),
            (self.oauth.is_some() && credential.is_some(), "it has either `oauth` or a `credential`"),
            (self.oauth.is_some() && self.share_between_users, "users who each sign in cannot share a connection"),
            (
                self.headers.keys().map(|name| name.to_lowercase()).any(is_reserved),
                "one of its `headers` belongs to HTTP or MCP",
            ),
            (
                (credential.is_some() || self.oauth.is_some()) && self.has_header(credentials_header),
                "one of its `headers` is the one that carries its credential",
            ),
            (is_exchanged && self.share_between_users, "users whose tokens are exchanged cannot share a connection"),
            (names_user && self.share_between_users, "a process that users share has no `{user}`"),
        ])
        .or_else(|| credential?.fault(issuers))
    }
}

impl CredentialConfig {
    fn fault(&self, issuers: &[IssuerConfig]) -> Option<&'static str> {
        let is_oauth =
            [&self.client_id, &self.scope, &self.audience, &self.exchange_for].into_iter().any(Option::is_some);
        first_fault([
            (is_oauth && self.token_url.is_none(), "its credential needs a `token_url`"),
            (self.token_url.is_some() && self.client_id.is_none(), "its credential needs a `client_id`"),
            (
                self.token_url.as_ref().is_some_and(|url| !is_confidential(url)),
                "its `token_url` must be https, or http on loopback",
            ),
            (
                self.header.as_ref().is_some_and(|name| name.parse::<HeaderName>().is_err()),
                "its credential's `header` is not a header's name",
            ),
            (
                self.exchange_for
                    .as_ref()
                    .is_some_and(|name| issuers.iter().all(|issuer| issuer.name.as_str() != name)),
                "`exchange_for` must be the `name` of an [[issuer]]",
            ),
        ])
    }
}

fn first_fault<const N: usize>(faults: [(bool, &'static str); N]) -> Option<&'static str> {
    faults.into_iter().find_map(|(is_there, fault)| is_there.then_some(fault))
}
