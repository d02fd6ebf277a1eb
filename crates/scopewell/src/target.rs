//! What `review`, `pin`, `diff` and `guard` act on: a URL, a command, or a file.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::Path;

use scopewell_catalogue::{
    Address, Catalogue, Finding, Lock, MAX_MESSAGE_BYTES, Source, TOKEN_VARIABLE, probe_authorization, read_text,
};
use scopewell_client::{ClientError, Endpoint, HeaderMap, Program, Target};
use scopewell_egress::without_secrets;
use scopewell_mcp::Era;
use scopewell_problem::Problem;
use url::Url;

use crate::target_access::AccessFlags;
use crate::target_sandbox::SandboxFlags;

#[derive(Default, clap::Args)]
pub(crate) struct TargetFlags {
    /// A server's URL, a lock file or a saved catalogue. A URL's token is taken from SCOPEWELL_TARGET_TOKEN
    #[arg(required_unless_present = "command", conflicts_with = "command")]
    pub(crate) target: Option<String>,
    /// A command that serves on stdio, after `--`
    #[arg(last = true)]
    pub(crate) command: Vec<OsString>,
    #[command(flatten)]
    pub(crate) access: AccessFlags,
    #[command(flatten)]
    pub(crate) sandbox: SandboxFlags,
}

pub(crate) struct Captured {
    pub(crate) catalogue: Catalogue,
    /// For a lock file that records one.
    source: Option<Source>,
    /// For a live server.
    pub(crate) address: Option<Address>,
    /// For a URL: how it was reached.
    http: Option<(Endpoint, Era, HeaderMap)>,
}

impl TargetFlags {
    pub(crate) fn url(&self) -> Result<Option<Url>, Problem> {
        let url = self.target.as_deref().filter(|target| target.contains("://")).map(Url::parse).transpose();
        url.map_err(|error| {
            Problem::new(format!("the target is not a URL: {error}"), "write it like https://mcp.example.com/mcp")
        })
    }

    /// The target's name and text, if it is a file.
    pub(crate) fn read(&self) -> Result<Option<(&str, String)>, Problem> {
        let (None, Some(file)) = (self.url()?, &self.target) else { return Ok(None) };
        Ok(Some((file, read_text(Path::new(file)).map_err(unreadable)?)))
    }

    pub(crate) async fn capture(&self) -> Result<Captured, Problem> {
        self.capture_expecting(None, &BTreeSet::new()).await
    }

    /// `era` is tried first, and `offered` names the client's capabilities.
    pub(crate) async fn capture_expecting(
        &self,
        era: Option<Era>,
        offered: &BTreeSet<String>,
    ) -> Result<Captured, Problem> {
        if let Some((file, text)) = self.read()? {
            return Captured::from_file(file, &text);
        }
        let (target, headers, name, address) = match self.url()? {
            Some(url) => {
                let (headers, name) = (self.access.headers_for(&url).await?, without_secrets(&url));
                let address = Address::Url(url.to_string());
                let endpoint = Endpoint::new(url, MAX_MESSAGE_BYTES).map_err(|error| unreachable(&name, &error))?;
                (Target::Http(endpoint), headers, name, address)
            }
            None => {
                let program =
                    Program { command: self.command.clone(), environment: None, folder: None, is_quiet: false };
                let words = self.command.iter().map(|word| word.to_string_lossy().into_owned());
                let target = Target::Command(self.sandbox.confine(program)?, MAX_MESSAGE_BYTES);
                (target, HeaderMap::new(), "the command".to_owned(), Address::Command(words.collect()))
            }
        };
        let (catalogue, era) =
            Catalogue::fetch(&target, era, offered, &headers).await.map_err(|error| unreachable(&name, &error))?;
        let http = if let Target::Http(endpoint) = target { Some((endpoint, era, headers)) } else { None };
        Ok(Captured { catalogue, source: None, address: Some(address), http })
    }
}

impl Captured {
    pub(crate) fn from_file(file: &str, text: &str) -> Result<Self, Problem> {
        let Lock { catalogue, source } = Lock::in_file(Path::new(file), text).map_err(unreadable)?;
        Ok(Self { catalogue, source, address: None, http: None })
    }

    pub(crate) fn into_lock(self) -> Lock {
        Lock { catalogue: self.catalogue, source: self.address.map(|address| address.source()).or(self.source) }
    }

    /// What its HTTP authorization shows, if it was reached over HTTP.
    pub(crate) async fn probe(&self) -> Result<Option<Vec<Finding>>, Problem> {
        let Some((endpoint, era, headers)) = &self.http else { return Ok(None) };
        probe_authorization(endpoint, *era, headers).await.map(Some).map_err(|error| unreachable("the server", &error))
    }
}

pub(crate) fn unreadable(cause: String) -> Problem {
    Problem::new(cause, "give a file that `scopewell pin` wrote, a URL, or a command after `--`")
}

pub(crate) fn unreachable(name: &str, error: &ClientError) -> Problem {
    let help = match error {
        ClientError::Unauthorized(_) => format!("put a token for it in {TOKEN_VARIABLE}, or sign in with --authorize"),
        _ => "check that it is an MCP server, and that it runs".to_owned(),
    };
    Problem::new(format!("cannot read the catalogue of {name}: {error}"), help)
}
