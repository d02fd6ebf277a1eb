//! The one endpoint that a token is asked for (RFC 8707).

use scopewell_scope::{Project, Tenant};
use url::Url;

use crate::error::OAuthError;
use crate::passkeys::PasskeySite;

/// One of this server's MCP endpoints, whether or not anything is served there.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Resource {
    pub url: String,
    /// Whose own endpoint it is, if anyone's.
    pub tenant: Option<Tenant>,
    /// The guarded server that it names, if any.
    pub upstream: Option<Project>,
    /// It is the endpoint for the pages and every guarded server.
    pub is_for_all: bool,
}

impl Resource {
    /// A client that names none, or the server as a whole, means the main endpoint.
    pub(crate) fn parse(named: Option<&str>, base: &str) -> Result<Self, OAuthError> {
        Self::at(named.unwrap_or(base), base).ok_or_else(|| {
            let text = format!("The resource must be one of this server's MCP endpoints, such as {base}/mcp.");
            OAuthError::denied("invalid_target", "audience", text)
        })
    }

    fn at(named: &str, base: &str) -> Option<Self> {
        let named = Url::parse(named).ok()?;
        let named = named.as_str().trim_end_matches('/');
        // A server on this machine's own address is `localhost` too.
        let path = match named.strip_prefix(base).or_else(|| named.strip_prefix(&PasskeySite::of(base)?.base))? {
            "" => "/mcp",
            path => path,
        };
        let (tenant, upstream) = match *Vec::from_iter(path.split('/')) {
            ["", "mcp"] | ["", "research" | "all", "mcp"] => (None, None),
            ["", "t", tenant, "mcp"] | ["", "t", tenant, "research", "mcp"] => (Some(tenant.parse().ok()?), None),
            ["", "mcp", upstream] => (None, Some(upstream.parse().ok()?)),
            _ => return None,
        };
        Some(Self { url: format!("{base}{path}"), tenant, upstream, is_for_all: path == "/all/mcp" })
    }
}
