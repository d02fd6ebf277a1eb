//! What the gateway gives a server: a process's command and variables, or a request's headers.

use std::error::Error;
use std::sync::Arc;

use scopewell_catalogue::{secrets_in_address, secrets_in_setting};
use scopewell_client::{Endpoint, HeaderMap, HeaderValue, Program, Target};
use scopewell_egress::SecretError;
use scopewell_egress::http::HeaderName;
use scopewell_gate::Failure;
use scopewell_identity::Token;
use scopewell_oauth::ProtectedServer;
use scopewell_policy::for_holder;
use scopewell_scope::{Project, Tenant};
use scopewell_store::Event;

use crate::config::{UpstreamConfig, Variable};
use crate::credential::UpstreamCredential;
use crate::user_tokens::UserTokens;

/// A tenant, and the user whose own connection it is.
pub(crate) type Holder = (Tenant, Option<String>);

pub(crate) struct Supplies {
    name: Project,
    config: Arc<UpstreamConfig>,
    endpoint: Option<Endpoint>,
    /// Those that are written in its command or its URL.
    secrets_in_address: Vec<String>,
    pub(crate) credential: Option<UpstreamCredential>,
    pub(crate) user_tokens: Option<Arc<UserTokens>>,
}

/// Something for the server, with the secrets that are in it.
pub(crate) struct Supplied<T> {
    pub(crate) value: T,
    pub(crate) secrets: Vec<String>,
}

impl Supplies {
    /// Fails for a secret that cannot be read, and for a sandbox that cannot be enforced.
    pub(crate) fn new(name: &Project, config: &Arc<UpstreamConfig>) -> Result<Self, Box<dyn Error>> {
        let endpoint = config.url.clone().map(|url| Endpoint::new(url, max_bytes(config)));
        let credential =
            config.credential.clone().zip(config.url.clone()).map(|(own, url)| UpstreamCredential::new(own, url));
        let server = config.url.clone().zip(config.oauth.clone()).map(|(url, own)| ProtectedServer::new(url, own));
        let supplies = Self {
            name: name.clone(),
            config: Arc::clone(config),
            endpoint: endpoint.transpose()?,
            secrets_in_address: secrets_in_address(&config.address()),
            credential: credential.transpose()?,
            user_tokens: server.transpose()?.map(|server| Arc::new(UserTokens::new(name.clone(), server))),
        };
        supplies.fixed_headers()?;
        let program = supplies.program(&Holder::default())?.value;
        if let Some(sandbox) = &config.sandbox {
            let checked = sandbox.check(&program, &config.protected);
            checked.map_err(|problem| format!("{}; {}", problem.message, problem.help))?;
        }
        Ok(supplies)
    }

    /// Whether the server can be reached with no user's token.
    pub(crate) fn work_alone(&self) -> bool {
        self.user_tokens.is_none() && !self.credential.as_ref().is_some_and(UpstreamCredential::is_per_user)
    }

    pub(crate) fn target(&self, holder: &Holder) -> Result<Supplied<Target>, Box<dyn Error>> {
        if let Some(endpoint) = &self.endpoint {
            return Ok(Supplied { value: Target::Http(endpoint.clone()), secrets: Vec::new() });
        }
        let Supplied { value: mut program, secrets } = self.program(holder)?;
        if let Some(sandbox) = &self.config.sandbox {
            let user = for_holder("{user}", "", holder.1.as_deref().unwrap_or_default());
            let holder = scopewell_sandbox::Holder { tenant: holder.0.as_str(), user: &user };
            program = sandbox.confine(program, &holder, &self.config.protected).map_err(|problem| problem.message)?;
        }
        Ok(Supplied { value: Target::Command(program, max_bytes(&self.config)), secrets })
    }

    /// Secrets are read anew for each process.
    fn program(&self, (tenant, user): &Holder) -> Result<Supplied<Program>, SecretError> {
        let filled = |text: &str| for_holder(text, tenant.as_str(), user.as_deref().unwrap_or_default());
        let mut environment = Vec::new();
        let mut secrets = self.secrets_in_address.clone();
        for (name, variable) in &self.config.environment {
            let value = read(name, variable, &mut secrets)?;
            environment.push((name.clone(), if let Variable::Text(text) = variable { filled(text) } else { value }));
        }
        let program = Program {
            command: self.config.command.iter().map(|word| filled(word).into()).collect(),
            environment: Some(environment),
            folder: self.config.folder.clone(),
            is_quiet: false,
        };
        Ok(Supplied { value: program, secrets })
    }

    /// For a request by the user that `event` names.
    pub(crate) async fn headers(&self, event: &Event, token: Option<&Token>) -> Result<Supplied<HeaderMap>, Failure> {
        if self.endpoint.is_none() {
            return Ok(Supplied { value: HeaderMap::new(), secrets: Vec::new() });
        }
        let mut headers = self.fixed_headers().map_err(|cause| self.lacks_credential(&cause))?;
        let (name, secret) = match (&self.credential, &self.user_tokens) {
            (Some(credential), _) => {
                (credential.header(), credential.secret(token).await.map_err(|cause| self.lacks_credential(&cause))?)
            }
            (None, Some(tokens)) => (None, tokens.access_token(event).await?),
            (None, None) => return Ok(headers),
        };
        let (name, value) = match name {
            Some(name) => (name, HeaderValue::from_str(&secret)),
            None => (HeaderName::from_static("authorization"), HeaderValue::from_str(&format!("Bearer {secret}"))),
        };
        let unfit = |_| self.lacks_credential(&"its credential cannot be put in a header");
        headers.value.insert(name, value.map_err(unfit)?);
        headers.secrets.extend(after_scheme(&secret));
        headers.secrets.push(secret);
        Ok(headers)
    }

    /// The server has refused these headers, so the next request gets another token if there can be one.
    pub(crate) fn doubt(&self, token: Option<&Token>, refused: &HeaderMap) {
        if let Some(credential) = &self.credential {
            credential.forget(token);
        }
        let bearer = refused.get("authorization").and_then(|value| value.to_str().ok()?.strip_prefix("Bearer "));
        if let Some((tokens, bearer)) = self.user_tokens.as_ref().zip(bearer) {
            tokens.note_refused(bearer);
        }
    }

    fn fixed_headers(&self) -> Result<Supplied<HeaderMap>, String> {
        let mut headers = Supplied { value: HeaderMap::new(), secrets: self.secrets_in_address.clone() };
        for (name, variable) in &self.config.headers {
            let value = read(name, variable, &mut headers.secrets).map_err(|cause| cause.to_string())?;
            let header = name.parse::<HeaderName>().ok().zip(HeaderValue::from_str(&value).ok());
            let (name, value) = header.ok_or_else(|| format!("its header {name} cannot be sent"))?;
            headers.value.insert(name, value);
        }
        Ok(headers)
    }

    /// The operator is told the cause, and the client is not.
    fn lacks_credential(&self, cause: &dyn std::fmt::Display) -> Failure {
        tracing::error!("{}: {cause}", self.name);
        Failure::Upstream("upstream credential", "the gateway has no credential for it".to_owned())
    }
}

/// Its value. What is secret in that is added to `secrets`.
fn read(name: &str, variable: &Variable, secrets: &mut Vec<String>) -> Result<String, SecretError> {
    let value = match variable {
        Variable::Text(text) => text.clone(),
        Variable::Secret(source) | Variable::PassedOn(source) => source.read()?,
    };
    if let Variable::Secret(_) = variable {
        secrets.extend(after_scheme(&value));
        secrets.push(value.clone());
    }
    secrets.extend(secrets_in_setting(name, &value));
    Ok(value)
}

/// The token in a value such as `Bearer TOKEN`.
fn after_scheme(value: &str) -> Option<String> {
    value.split_once(' ').map(|(_, token)| token.trim().to_owned()).filter(|token| !token.contains(' '))
}

fn max_bytes(config: &UpstreamConfig) -> usize {
    usize::from(config.max_result_mib.get()) << 20
}
