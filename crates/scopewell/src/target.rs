//! What `review`, `pin`, `diff` and `guard` act on: a URL, a command, or a saved catalogue.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::Path;

use scopewell_catalogue::Catalogue;
use scopewell_client::{ClientError, Connection, Endpoint, HeaderMap, Program, Target, bearing};
use scopewell_egress::{Destination, without_secrets};
use scopewell_mcp::Era;
use scopewell_problem::Problem;
use url::Url;

const MAX_MESSAGE_BYTES: usize = 32 << 20;

pub(crate) const TOKEN_VARIABLE: &str = "SCOPEWELL_TARGET_TOKEN";

#[derive(clap::Args)]
pub(crate) struct TargetFlags {
    /// A server's URL, a lock file or a saved catalogue. A URL's token is taken from SCOPEWELL_TARGET_TOKEN
    #[arg(required_unless_present = "command", conflicts_with = "command")]
    pub(crate) target: Option<String>,
    /// A command that serves on stdio, after `--`
    #[arg(last = true)]
    pub(crate) command: Vec<OsString>,
}

pub(crate) struct Captured {
    pub(crate) catalogue: Catalogue,
    /// For a URL: how it was reached.
    pub(crate) http: Option<(Endpoint, Era, HeaderMap)>,
    /// For a file: its text.
    pub(crate) text: Option<String>,
}

impl TargetFlags {
    pub(crate) fn url(&self) -> Result<Option<Url>, Problem> {
        let url = self.target.as_deref().filter(|target| target.contains("://")).map(Url::parse).transpose();
        url.map_err(|error| {
            Problem::new(format!("the target is not a URL: {error}"), "write it like https://mcp.example.com/mcp")
        })
    }

    pub(crate) async fn capture(&self, offered: &BTreeSet<String>) -> Result<Captured, Problem> {
        let (target, headers, name) = match (self.url()?, &self.target) {
            (Some(url), _) => {
                let token = std::env::var(TOKEN_VARIABLE).ok().filter(|token| !token.is_empty());
                if token.is_some()
                    && url.scheme() == "http"
                    && !Destination::of(&url).is_ok_and(|destination| destination.is_loopback())
                {
                    return Err(Problem::new(
                        "a token is sent only over https, or to loopback",
                        format!("use an https URL, or unset {TOKEN_VARIABLE}"),
                    ));
                }
                let name = without_secrets(&url);
                (
                    Target::Http(Endpoint::new(url, MAX_MESSAGE_BYTES).map_err(|error| unreachable(&name, &error))?),
                    bearing(token.as_deref().map(str::trim)),
                    name,
                )
            }
            (None, Some(file)) => {
                let (catalogue, text) = read_catalogue(Path::new(file))?;
                return Ok(Captured { catalogue, http: None, text: Some(text) });
            }
            (None, None) => (
                Target::Command(
                    Program { command: self.command.clone(), environment: None, folder: None, is_quiet: false },
                    MAX_MESSAGE_BYTES,
                ),
                HeaderMap::new(),
                "the command".to_owned(),
            ),
        };
        let connection = Connection::open(&target, Catalogue::capabilities_for(offered), &headers)
            .await
            .map_err(|error| unreachable(&name, &error))?;
        let catalogue = Catalogue::capture(&connection, offered.clone(), &headers).await;
        connection.close(&headers).await;
        let http = if let Target::Http(endpoint) = target { Some((endpoint, connection.era, headers)) } else { None };
        Ok(Captured { catalogue: catalogue.map_err(|error| unreachable(&name, &error))?, http, text: None })
    }
}

pub(crate) fn read_catalogue(file: &Path) -> Result<(Catalogue, String), Problem> {
    let help = "give a file that `scopewell pin` wrote, a URL, or a command after `--`";
    Catalogue::read(file).map_err(|cause| Problem::new(cause, help))
}

pub(crate) fn unreachable(name: &str, error: &ClientError) -> Problem {
    let help = match error {
        ClientError::Unauthorized(_) => format!("put a token for it in {TOKEN_VARIABLE}"),
        _ => "check that it is an MCP server, and that it runs".to_owned(),
    };
    Problem::new(format!("cannot read the catalogue of {name}: {error}"), help)
}
