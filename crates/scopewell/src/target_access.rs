//! The flags that say how a server at a URL is let in to: a token, headers, or a sign-in.

use scopewell_catalogue::TOKEN_VARIABLE;
use scopewell_client::{HeaderMap, HeaderValue, bearing};
use scopewell_egress::http::HeaderName;
use scopewell_egress::{SecretSource, is_confidential};
use scopewell_guard::UpstreamConfig;
use scopewell_oauth::{LoopbackSignIn, OAuthConfig, ProtectedServer};
use scopewell_problem::Problem;
use url::Url;

const SECRET_VARIABLE: &str = "SCOPEWELL_TARGET_CLIENT_SECRET";

#[derive(Clone, Default, clap::Args)]
pub(crate) struct AccessFlags {
    /// Send a URL this header, with the value of that variable (repeatable)
    #[arg(long = "header", value_parser = parse_header, value_name = "NAME=VARIABLE")]
    headers: Vec<(HeaderName, String)>,
    /// Sign in to a URL with a browser, by OAuth
    #[arg(long)]
    authorize: bool,
    /// Sign in as this client, where none can register itself. Its secret, if any, is taken from SCOPEWELL_TARGET_CLIENT_SECRET
    #[arg(long, requires = "authorize", value_name = "ID")]
    client_id: Option<String>,
    /// Sign in only at this authorization server
    #[arg(long, requires = "authorize", value_name = "URL")]
    issuer: Option<String>,
    /// Ask for these scopes [default: those that the server names]
    #[arg(long, requires = "authorize", value_name = "SCOPES")]
    scope: Option<String>,
}

impl AccessFlags {
    pub(crate) fn are_given(&self) -> bool {
        self.authorize || !self.headers.is_empty()
    }

    /// For a command that asks once and keeps nothing.
    pub(crate) async fn headers_for(&self, url: &Url) -> Result<HeaderMap, Problem> {
        let token = value_of(TOKEN_VARIABLE);
        if (token.is_some() || self.are_given()) && url.scheme() == "http" && !is_confidential(url) {
            return Err(Problem::new(
                "a token is sent only over https, or to loopback",
                format!("use an https URL, or unset {TOKEN_VARIABLE}"),
            ));
        }
        let mut headers = bearing(token.as_deref());
        for (name, variable) in &self.headers {
            let value = value_of(variable).and_then(|value| HeaderValue::from_str(&value).ok());
            let unset =
                || Problem::new(format!("the variable for the header {name} is not set, or not one line"), "set it");
            headers.insert(name, value.ok_or_else(unset)?);
        }
        if self.authorize {
            let failed = |error| {
                Problem::new(format!("cannot sign in: {error}"), "docs/upstream-sign-in.md says what is needed")
            };
            let server = ProtectedServer::new(url.clone(), self.oauth(OAuthConfig::default())).map_err(failed)?;
            let sign_in = LoopbackSignIn::begin(server).await.map_err(failed)?;
            tracing::info!("To sign in, open {}", sign_in.link);
            headers.extend(bearing(Some(sign_in.finish(Ok).await.map_err(failed)?.access())));
        }
        Ok(headers)
    }

    /// For `guard`.
    pub(crate) fn add_to(&self, upstream: &mut UpstreamConfig) {
        for (name, variable) in &self.headers {
            upstream.add_header(name.to_string(), variable.clone());
        }
        if self.authorize {
            upstream.oauth = Some(self.oauth(upstream.oauth.take().unwrap_or_default()));
        }
        if upstream.url.is_some() && value_of(TOKEN_VARIABLE).is_some() {
            upstream.default_to_bearer(SecretSource::Env(TOKEN_VARIABLE.to_owned()));
        }
    }

    fn oauth(&self, written: OAuthConfig) -> OAuthConfig {
        let secret = value_of(SECRET_VARIABLE).filter(|_| self.client_id.is_some());
        OAuthConfig {
            issuer: self.issuer.clone().or(written.issuer),
            client_id: self.client_id.clone().or(written.client_id),
            secret: secret.map(|_| SecretSource::Env(SECRET_VARIABLE.to_owned())).or(written.secret),
            scope: self.scope.clone().or(written.scope),
            hosts: written.hosts,
        }
    }
}

fn value_of(variable: &str) -> Option<String> {
    std::env::var(variable).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

fn parse_header(text: &str) -> Result<(HeaderName, String), &'static str> {
    let is_variable =
        |name: &str| !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    let pair = text.split_once('=').filter(|(_, variable)| is_variable(variable));
    pair.and_then(|(name, variable)| Some((name.parse().ok()?, variable.to_owned())))
        .ok_or("give a header's name and the name of the variable that holds its value, such as X-Api-Key=CRM_KEY")
}
