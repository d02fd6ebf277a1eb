//! What `serve` and `guard` share: a node on HTTP or stdio, until it is told to stop.

use std::path::PathBuf;
use std::sync::Arc;
use std::task::Poll;

use jiff::SignedDuration;
use scopewell_scope::{KeyLimits, Limit, Project, UserName};
use scopewell_server::{
    Caller, HttpServer, LocalReader, LogFormat, Node, Problem, RateLimit, TlsConfig, Upstreams, keep_log,
    parse_web_url, runtime, serve_stdio,
};
use scopewell_store::{Actor, IssuedKey, KeyRequest, SecretDigest, Venue};
use serde_json::json;
use tokio::signal::unix::{SignalKind, signal};
use url::Url;

use crate::commands::one_of;
use crate::context::Context;
use crate::output::warn;

const STANDING_KEY_LIFETIME: SignedDuration = SignedDuration::from_hours(365 * 24);

#[derive(clap::Args)]
pub(crate) struct ServerFlags {
    /// The address and port [default: 127.0.0.1:7878]
    #[arg(long, value_name = "ADDR")]
    pub(crate) listen: Option<String>,
    /// Where clients reach this server, if not on loopback. It sets the allowed Host
    #[arg(long, value_parser = parse_web_url, value_name = "URL")]
    public_url: Option<Url>,
    /// Requests a second for each credential, or off [default: 200]
    #[arg(long, value_name = "PER_SECOND|off")]
    rate_limit: Option<RateLimit>,
    /// Speak TLS with this certificate chain, in PEM
    #[arg(long, requires = "tls_key", value_name = "FILE")]
    tls_cert: Option<PathBuf>,
    /// Its private key, in PEM
    #[arg(long, requires = "tls_cert", value_name = "FILE")]
    tls_key: Option<PathBuf>,
    /// How to write to standard error [default: text]
    #[arg(long, ignore_case = true, value_parser = one_of::<LogFormat>(&["text", "json"]), value_name = "FORMAT")]
    log_format: Option<LogFormat>,
}

pub(crate) struct Serving {
    context: Context,
    upstreams: Upstreams,
}

impl Serving {
    /// `main` is the upstream that is served in place of the documentation.
    pub(crate) fn new(mut context: Context, flags: ServerFlags, main: Option<Project>) -> Result<Self, Problem> {
        let settings = &mut context.config.server;
        settings.listen = flags.listen.unwrap_or_else(|| settings.listen.clone());
        settings.public_url = flags.public_url.or(settings.public_url.take());
        settings.rate_limit = flags.rate_limit.unwrap_or(settings.rate_limit);
        settings.tls = flags
            .tls_cert
            .zip(flags.tls_key)
            .map(|(certificate, key)| TlsConfig { certificate, key })
            .or(settings.tls.take());
        flags.log_format.unwrap_or(settings.log_format).adopt();
        if context.store.bypasses_row_security()? {
            warn("this database role is exempt from row-level security; connect as one that is no superuser");
        }
        context.config.check_secrets()?;
        let upstreams = Upstreams::open(&context.config, &context.actor.tenant, main)?;
        upstreams.warnings.iter().for_each(warn);
        Ok(Self { context, upstreams })
    }

    /// `prepare` runs once the port is known to be free, and may name the one project that is being served.
    pub(crate) fn run(
        self,
        is_on_stdio: bool,
        prepare: impl FnOnce(&Context) -> Result<Option<Project>, Problem>,
    ) -> Result<(), Problem> {
        let runtime = runtime()?;
        let served = runtime
            .block_on(async { if is_on_stdio { self.on_stdio(prepare).await } else { self.on_http(prepare).await } });
        // Reading standard input cannot be interrupted, so its thread is not waited for.
        runtime.shutdown_timeout(std::time::Duration::from_millis(200));
        served
    }

    async fn on_stdio(self, prepare: impl FnOnce(&Context) -> Result<Option<Project>, Problem>) -> Result<(), Problem> {
        let project = prepare(&self.context)?;
        // A variable that is set but empty is a bad key, not the absence of one.
        let caller = match std::env::var_os("SCOPEWELL_KEY") {
            Some(secret) => Caller::Key { secret: SecretDigest::of(secret.to_string_lossy().trim()), endpoint: None },
            None => {
                let actor = Actor { client: "stdio", ..self.context.actor.clone() };
                Caller::Local { actor, reads_as: LocalReader::Member(Limit::all_unless_named(project)) }
            }
        };
        // A listening server leaves a hang-up to `nohup`, but this one has lost its client.
        let stop = stop_signal(&[SignalKind::interrupt(), SignalKind::terminate(), SignalKind::hangup()])?;
        serve_stdio(&self.start_node()?, caller, stop).await
    }

    async fn on_http(
        mut self,
        prepare: impl FnOnce(&Context) -> Result<Option<Project>, Problem>,
    ) -> Result<(), Problem> {
        let (settings, output) = (&self.context.config.server, self.context.output);
        let server = HttpServer::configured(&self.context.config).await?;
        if !server.address().ip().is_loopback() && settings.tls.is_none() && settings.trusted_proxies.is_empty() {
            warn(
                "this address is open to the network without TLS; give --tls-cert, or name the proxy in front in `trusted_proxies`",
            );
        }
        let url = format!("{}/mcp", server.base_url());
        let mut announcement = json!({"url": url, "listen": server.address()});
        let mut text = format!("Serving MCP at {url}\nThe console is at {}/console", server.base_url());
        text.extend(self.context.config.upstreams.keys().map(|name| format!("\nGuarding {name} at {url}/{name}")));
        if let Some(project) = prepare(&self.context)? {
            let IssuedKey { key, secret } = standing_key(&self.context, &project)?;
            let headers = json!({"Authorization": format!("Bearer {secret}")});
            let client = json!({"mcpServers": {project.as_str(): {"type": "http", "url": url, "headers": headers}}});
            text += &format!(
                "\nKey {}: {secret}\n\nAdd this to your client's configuration, or see `scopewell connect --help`:\n\n{client:#}\n",
                key.id
            );
            announcement = json!({
                "url": url, "listen": server.address(), "project": project, "key": {"id": key.id, "secret": secret}, "client": client,
            });
        }
        // Tokens must name this server, which is its own address if nobody has said otherwise.
        self.context.config.server.public_url = server.base_url().parse().ok();
        let (node, stop) = (self.start_node()?, stop_signal(&[SignalKind::interrupt(), SignalKind::terminate()])?);
        output.result(&announcement, text)?;
        server.run(node, stop).await;
        Ok(())
    }

    fn start_node(self) -> Result<Arc<Node>, Problem> {
        let Context { store, actor, config, .. } = self.context;
        keep_log(&store, &actor, &config.audit)?;
        Ok(Node::guarding(store, actor.tenant, &config, self.upstreams))
    }
}

/// Each folder's key has a user of its own, who is a member of that project alone.
fn standing_key(context: &Context, project: &Project) -> Result<IssuedKey, Problem> {
    let user: UserName =
        format!("{project}-reader").parse().map_err(|error| Problem::new(error, "shorten --project"))?;
    let limits = KeyLimits { projects: Limit::all_unless_named([project.clone()]), ..KeyLimits::default() };
    let venue = Venue { audience: None, ..context.config.venue() };
    let request = KeyRequest {
        user,
        client: None,
        limits,
        venue,
        lifetime: STANDING_KEY_LIFETIME,
        rotation_interval: STANDING_KEY_LIFETIME,
    };
    Ok(context.store.standing_key(&context.actor, &request)?)
}

fn stop_signal(kinds: &[SignalKind]) -> Result<impl Future<Output = ()> + use<>, Problem> {
    let mut signals = kinds
        .iter()
        .map(|&kind| signal(kind))
        .collect::<Result<Vec<_>, _>>()
        .map_err(|error| Problem::new(format!("cannot handle signals: {error}"), "allow this process signals"))?;
    Ok(std::future::poll_fn(move |context| {
        if signals.iter_mut().any(|signal| signal.poll_recv(context).is_ready()) {
            Poll::Ready(())
        } else {
            Poll::Pending
        }
    }))
}
