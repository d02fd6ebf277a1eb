//! `connect`: what to give each client, so that it finds a server and proves who it is.

mod desktop;
mod files;
mod hosted;

use scopewell_egress::parse_web_url;
use scopewell_problem::Problem;
use scopewell_scope::Project;
use serde_json::json;
use url::Url;

use self::hosted::Hosted;
use crate::context::GlobalFlags;
use crate::output::Output;

const MAX_CLIENT_ID_BYTES: usize = 512;

#[derive(clap::Args)]
pub(crate) struct Connect {
    /// The client to configure
    #[arg(ignore_case = true)]
    client: Client,
    /// The server [default: --server, else the configuration's address]
    #[arg(long, value_parser = parse_web_url)]
    url: Option<Url>,
    /// What the client calls the server [default: docs, or the guarded server's name]
    #[arg(long)]
    name: Option<Project>,
    /// Connect to this guarded server, and not to the pages
    #[arg(long, value_name = "NAME", conflicts_with = "public")]
    upstream: Option<Project>,
    /// Connect to the pages and to every guarded server at once
    #[arg(long, conflicts_with_all = ["upstream", "public"])]
    all: bool,
    /// Sign in with a browser, and use no key
    #[arg(long, visible_alias = "sign-in")]
    oauth: bool,
    /// Sign in as this client, which you register at a provider that has no dynamic registration
    #[arg(long, value_parser = parse_client_id, value_name = "ID")]
    client_id: Option<String>,
    /// Read the tenant's public pages, with no key and no sign-in
    #[arg(long, conflicts_with_all = ["oauth", "client_id"])]
    public: bool,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Client {
    ClaudeCode,
    ClaudeDesktop,
    #[value(name = "claude.ai", alias = "claude-ai")]
    ClaudeAi,
    Cursor,
    Vscode,
    Codex,
    Chatgpt,
    #[value(alias = "gemini-cli")]
    Gemini,
    Opencode,
}

/// Where a client connects, and as whom.
struct Connection<'a> {
    /// What stands before `/mcp`.
    base: String,
    upstream: Option<&'a Project>,
    is_for_all: bool,
    name: &'a str,
    reader: Reader<'a>,
}

#[derive(Clone, Copy, PartialEq)]
enum Reader<'a> {
    Key,
    /// With the client's id, if it cannot register itself.
    SignedIn(Option<&'a str>),
    Anonymous,
}

/// What a person does to connect a client.
struct Setup {
    /// `None` if the client starts the server itself.
    url: Option<String>,
    /// A file's name and its text, unless the client is set up on a screen.
    file: Option<(&'static str, String)>,
    /// What to allow at the provider, for a client that is registered by hand.
    redirect_uris: Vec<String>,
    steps: Vec<String>,
}

impl Connect {
    /// Standard output is the configuration alone, so it can be sent to its file. It never holds a key.
    pub(crate) fn run(mut self, flags: &GlobalFlags, output: Output) -> Result<(), Problem> {
        let settings = flags.read_config()?.server;
        let named = self.url.as_ref().or(flags.remote.as_ref()).or(settings.public_url.as_ref());
        let own = format!(
            "{}://{}",
            settings.scheme(),
            settings.listen.replace("0.0.0.0", "localhost").replace("[::]", "localhost")
        );
        let address = named.map_or(own, Url::to_string);
        let mut base = address.trim_end_matches('/');
        self.all |= base.ends_with("/all/mcp") && self.upstream.is_none() && !self.public;
        if named != settings.public_url.as_ref() {
            base = self.without_endpoint(base);
        }
        let upstream = self.upstream.as_ref();
        let name = self.name.as_ref().or(upstream).map_or(if self.all { "scopewell" } else { "docs" }, Project::as_str);
        let connection = Connection {
            base: self.with_tenant(base, flags),
            upstream,
            is_for_all: self.all,
            name,
            reader: self.reader(),
        };
        let setup = match self.client {
            Client::ClaudeCode => files::claude_code(&connection),
            Client::Cursor => files::cursor(&connection),
            Client::Vscode => files::vscode(&connection),
            Client::Codex => files::codex(&connection),
            Client::Gemini => files::gemini(&connection),
            Client::Opencode => files::opencode(&connection),
            Client::ClaudeDesktop
                if named.is_none() && upstream.is_none() && !self.all && connection.reader == Reader::Key =>
            {
                desktop::on_stdio(connection.name, flags)?
            }
            Client::ClaudeDesktop | Client::ClaudeAi => Hosted::Claude.setup(&connection),
            Client::Chatgpt => Hosted::Chatgpt.setup(&connection),
        };
        setup.print(output)
    }

    fn reader(&self) -> Reader<'_> {
        match &self.client_id {
            _ if self.public => Reader::Anonymous,
            None if !self.oauth => Reader::Key,
            id => Reader::SignedIn(id.as_deref()),
        }
    }

    /// A server may be named by one of its endpoints.
    fn without_endpoint<'a>(&self, address: &'a str) -> &'a str {
        let server = ["/research/mcp", "/all/mcp", "/mcp"].into_iter().find_map(|path| address.strip_suffix(path));
        // A host may be named `mcp` too.
        if let Some(server) = server.filter(|server| !server.ends_with(":/")) {
            return server;
        }
        match (address.rsplit_once("/mcp/"), &self.upstream) {
            (Some((server, name)), Some(upstream)) if name == upstream.as_str() => server,
            // That may as well be the server's own path behind a proxy.
            (Some((_, name)), _) if name.parse::<Project>().is_ok() => {
                tracing::warn!(
                    "{address} is taken as the server's own URL; for a guarded server, give --upstream {name}"
                );
                address
            }
            _ => address,
        }
    }

    /// Only a tenant's own endpoint is open to anonymous readers. A guarded server has one for all tenants.
    fn with_tenant(&self, base: &str, flags: &GlobalFlags) -> String {
        let server = base.rsplit_once('/').and_then(|(before, _tenant)| before.strip_suffix("/t"));
        match (&flags.tenant, server) {
            _ if self.upstream.is_some() || self.all => server.unwrap_or(base).to_owned(),
            (Some(tenant), _) => format!("{}/t/{tenant}", server.unwrap_or(base)),
            (None, None) if self.public => format!("{base}/t/{}", flags.actor().tenant),
            (None, _) => base.to_owned(),
        }
    }
}

fn parse_client_id(text: &str) -> Result<String, String> {
    let is_sound = (1..=MAX_CLIENT_ID_BYTES).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_graphic());
    if is_sound {
        Ok(text.to_owned())
    } else {
        Err(format!(
            "give the id as the provider shows it, in 1 to {MAX_CLIENT_ID_BYTES} ASCII characters with no space"
        ))
    }
}

impl Connection<'_> {
    fn url(&self) -> String {
        match self.upstream {
            Some(name) => format!("{}/mcp/{name}", self.base),
            None if self.is_for_all => format!("{}/all/mcp", self.base),
            None => format!("{}/mcp", self.base),
        }
    }
}

impl Setup {
    fn print(self, output: Output) -> Result<(), Problem> {
        let Self { url, file, redirect_uris, steps } = self;
        let (file, configuration) = file.unzip();
        let text = match &configuration {
            Some(configuration) => {
                if !output.json {
                    tracing::info!("{}", steps.join(" "));
                }
                configuration.clone()
            }
            None => Vec::from_iter((1..).zip(&steps).map(|(number, step)| format!("{number}. {step}"))).join("\n"),
        };
        let result = json!({
            "url": url, "file": file, "configuration": configuration, "steps": steps, "redirect_uris": redirect_uris,
        });
        output.result(&result, text)
    }
}

/// The step for a provider that has no dynamic registration.
fn registration(client_id: &str, url: &str, redirects_to: &str) -> String {
    format!(
        "At the identity provider, register {client_id} as a public client with PKCE, which redirects to \
         {redirects_to} and may ask for the resource {url}."
    )
}
