//! What `serve` and `guard` share: a node on HTTP or stdio, until it is told to stop.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;
use std::task::Poll;

use scopewell_admin::keys::standing_key;
use scopewell_admin::{keep_embedding, keep_log, runtime};
use scopewell_egress::parse_web_url;
use scopewell_embedding::Model;
use scopewell_gate::{Caller, LocalReader};
use scopewell_guard::Upstreams;
use scopewell_problem::Problem;
use scopewell_scope::{Limit, Project};
use scopewell_server::{HttpServer, LogFormat, Node, PolicyFile, RateLimit, TlsConfig, serve_stdio};
use scopewell_store::{Actor, IssuedKey, SecretDigest};
use serde_json::json;
use tokio::signal::unix::{Signal, SignalKind, signal};
use tracing::warn;
use url::Url;

use crate::context::Context;
use crate::flags::one_of;

#[derive(clap::Args)]
pub(crate) struct ServerFlags {
    /// The address and port [default: 127.0.0.1:7878]
    #[arg(long, value_name = "ADDR")]
    pub(crate) listen: Option<String>,
    /// Where clients reach this server, if not on loopback. It sets the allowed Host
    #[arg(long, value_parser = parse_web_url, value_name = "URL")]
    public_url: Option<Url>,
    /// Be an OAuth authorization server too, so that people can connect with an invitation, a key or their provider
    #[arg(long)]
    pub(crate) sign_in: bool,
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
    /// On stdio, ignore SCOPEWELL_KEY, which a client may pass on although it is for another server
    #[arg(long, conflicts_with = "listen")]
    no_key: bool,
}

pub(crate) struct Serving {
    context: Context,
    model: Option<Arc<Model>>,
    upstreams: Upstreams,
    main: Option<Project>,
    /// What a client on stdio reads as.
    key: Option<OsString>,
}

impl Serving {
    /// `main` is the upstream that is served in place of the documentation.
    pub(crate) fn new(mut context: Context, flags: ServerFlags, main: Option<Project>) -> Result<Self, Problem> {
        // Freed memory goes back at once. Otherwise each copy of a large result would stay resident, and new streams'
        // unused buffers would take it over.
        mimalloc::option_set(mimalloc::sys::mi_option_purge_delay, 0);
        let settings = &mut context.config.server;
        settings.listen = flags.listen.unwrap_or_else(|| settings.listen.clone());
        settings.public_url = flags.public_url.or(settings.public_url.take());
        settings.sign_in |= flags.sign_in;
        settings.rate_limit = flags.rate_limit.unwrap_or(settings.rate_limit);
        if let (Some(certificate), Some(key)) = (flags.tls_cert, flags.tls_key) {
            settings.tls = Some(TlsConfig { certificate, key });
        }
        flags.log_format.unwrap_or(settings.log_format).adopt();
        if context.store.bypasses_row_security()? {
            warn!("this database role is exempt from row-level security; connect as one that is no superuser");
        }
        context.config.check_secrets()?;
        context.config.protect(&context.own_files);
        let upstreams = Upstreams::open(&context.config.upstreams, &context.config.issuers, &context.actor.tenant)?;
        for warning in &upstreams.warnings {
            warn!("{warning}");
        }
        let model = if main.is_none() { context.open_model()? } else { None };
        let key = if flags.no_key { None } else { std::env::var_os("SCOPEWELL_KEY") };
        Ok(Self { context, model, upstreams, main, key })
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
        let caller = match &self.key {
            Some(secret) => Caller::Key { secret: SecretDigest::of(secret.to_string_lossy().trim()), endpoint: None },
            None => {
                let actor = Actor { client: "stdio", ..self.context.actor.clone() };
                Caller::Local { actor, reads_as: LocalReader::Member(Limit::all_unless_named(project)) }
            }
        };
        // With no policy to read again, a hang-up means that the client is gone.
        let mut stopping = vec![SignalKind::interrupt(), SignalKind::terminate()];
        if !self.context.policy_file.as_ref().is_some_and(PolicyFile::can_be_reloaded) {
            stopping.push(SignalKind::hangup());
        }
        let stop = stop_signal(&stopping)?;
        serve_stdio(&self.start_node().await?, caller, stop).await
    }

    async fn on_http(
        mut self,
        prepare: impl FnOnce(&Context) -> Result<Option<Project>, Problem>,
    ) -> Result<(), Problem> {
        let settings = &self.context.config.server;
        let output = self.context.output;
        let server = HttpServer::bind(&self.context.config).await?;
        if !server.address().ip().is_loopback() && settings.tls.is_none() && settings.trusted_proxies.is_empty() {
            warn!(
                "this address is open to the network without TLS; give --tls-cert, or name the proxy in front in `trusted_proxies`"
            );
        }
        for Problem { message, help, .. } in self.context.config.check_sign_in(&server.base_url())? {
            warn!("{message}; {help}");
        }
        let url = format!("{}/mcp", server.base_url());
        let mut announcement = json!({"url": url, "listen": server.address()});
        let mut text = format!("Serving MCP at {url}\nThe console is at {}/console", server.base_url());
        if settings.sign_in {
            text += &format!("\nTo let a person connect, run `scopewell invite USER --audience {url}`");
        }
        text.extend(self.context.config.upstreams.keys().map(|name| format!("\nGuarding {name} at {url}/{name}")));
        if self.main.is_none() && !self.context.config.upstreams.is_empty() {
            text += &format!("\nAll of these are at {}/all/mcp", server.base_url());
        }
        if let Some(project) = prepare(&self.context)? {
            let IssuedKey { key, secret } = standing_key(&self.context.operator(), &project)?;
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
        let node = self.start_node().await?;
        let stop = stop_signal(&[SignalKind::interrupt(), SignalKind::terminate()])?;
        output.result(&announcement, text)?;
        server.run(node, stop).await;
        Ok(())
    }

    async fn start_node(self) -> Result<Node, Problem> {
        let Context { store, actor, config, policy_file, .. } = self.context;
        keep_log(&store, &actor, config.audit.retention_days, config.audit.push.as_ref())?;
        if let Some(model) = &self.model {
            keep_embedding(Arc::clone(&store), Arc::clone(model));
        }
        let mut node = Node::guarding(store, actor.tenant, &config, self.model, self.upstreams, self.main.as_ref());
        if self.main.is_none() {
            node.keep_syncing(&config);
        }
        node.follow_policy(policy_file, listen_for(SignalKind::hangup())?).await;
        Ok(node)
    }
}

fn listen_for(kind: SignalKind) -> Result<Signal, Problem> {
    signal(kind).map_err(|error| Problem::new(format!("cannot handle signals: {error}"), "allow this process signals"))
}

fn stop_signal(kinds: &[SignalKind]) -> Result<impl Future<Output = ()> + use<>, Problem> {
    let mut signals = kinds.iter().copied().map(listen_for).collect::<Result<Vec<_>, _>>()?;
    Ok(std::future::poll_fn(move |context| {
        if signals.iter_mut().any(|signal| signal.poll_recv(context).is_ready()) {
            Poll::Ready(())
        } else {
            Poll::Pending
        }
    }))
}
