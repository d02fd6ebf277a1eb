use std::path::PathBuf;
use std::sync::Arc;

use jiff::SignedDuration;
use scopewell_ingest::Options;
use scopewell_scope::{KeyLimits, Limit, Project, UserName};
use scopewell_server::{
    Caller, FolderWatch, HttpServer, LocalReader, Node, Origin, Problem, Publisher, RateLimit, keep_log, parse_web_url,
    project_name_for, runtime, serve_stdio,
};
use scopewell_store::{IssuedKey, KeyRequest, SecretDigest, Venue};
use serde_json::json;
use url::Url;

use super::publish::{show_warnings, showing};
use crate::context::Context;
use crate::output::{remark, warn};

const STANDING_KEY_LIFETIME: SignedDuration = SignedDuration::from_hours(365 * 24);

#[derive(clap::Args)]
pub(crate) struct Serve {
    /// A documentation folder to publish now and after every change
    folder: Option<PathBuf>,
    /// The folder's project [default: named after the folder]
    #[arg(long, requires = "folder")]
    project: Option<Project>,
    /// The address and port [default: 127.0.0.1:7878]
    #[arg(long, value_name = "ADDR")]
    listen: Option<String>,
    /// Speak on standard input and output, as a member or as the key in SCOPEWELL_KEY
    #[arg(long, conflicts_with_all = ["listen", "public_url"])]
    pub(super) stdio: bool,
    /// Where clients reach this server, if not on loopback. It sets the allowed Host
    #[arg(long, value_parser = parse_web_url, value_name = "URL")]
    public_url: Option<Url>,
    /// Requests a second for each credential, or off [default: 200]
    #[arg(long, value_name = "PER_SECOND|off")]
    rate_limit: Option<RateLimit>,
}

impl Serve {
    pub(crate) fn run(self, mut context: Context) -> Result<(), Problem> {
        let settings = &mut context.config.server;
        settings.listen = self.listen.clone().unwrap_or_else(|| settings.listen.clone());
        settings.public_url = self.public_url.clone().or(settings.public_url.take());
        settings.rate_limit = self.rate_limit.unwrap_or(settings.rate_limit);

        context.config.check_secrets()?;
        let runtime = runtime()?;
        let served = runtime.block_on(async {
            if self.stdio { self.on_stdio(&context).await } else { self.on_http(&mut context).await }
        });
        // Reading standard input cannot be interrupted, so its thread is not waited for.
        runtime.shutdown_background();
        served
    }

    async fn on_stdio(&self, context: &Context) -> Result<(), Problem> {
        let project = self.follow_folder(context)?;
        // A variable that is set but empty is a bad key, not the absence of one.
        let caller = match std::env::var_os("SCOPEWELL_KEY") {
            Some(secret) => Caller::Key { secret: SecretDigest::of(secret.to_string_lossy().trim()), endpoint: None },
            None => {
                let actor = scopewell_store::Actor { client: "stdio", ..context.actor.clone() };
                Caller::Local { actor, reads_as: LocalReader::Member(Limit::all_unless_named(project)) }
            }
        };
        serve_stdio(&start_node(context)?, caller).await
    }

    async fn on_http(&self, context: &mut Context) -> Result<(), Problem> {
        let settings = &context.config.server;
        let server = HttpServer::bind(&settings.listen, settings.public_url.clone()).await?;
        if !server.address().ip().is_loopback() {
            warn(
                "this address is open to the network without TLS; put a proxy with TLS in front and name it with --public-url",
            );
        }
        let url = format!("{}/mcp", server.base_url());
        let mut announcement = json!({"url": url, "listen": server.address()});
        let mut text = format!("Serving MCP at {url}");
        if let Some(project) = self.follow_folder(context)? {
            let IssuedKey { key, secret } = standing_key(context, &project)?;
            let headers = json!({"Authorization": format!("Bearer {secret}")});
            let client = json!({"mcpServers": {project.as_str(): {"type": "http", "url": url, "headers": headers}}});
            text += &format!("\nKey {}: {secret}\n\nAdd this to your client's configuration:\n\n{client:#}\n", key.id);
            announcement = json!({
                "url": url, "listen": server.address(), "project": project, "key": {"id": key.id, "secret": secret}, "client": client,
            });
        }
        // Tokens must name this server, which is its own address if nobody has said otherwise.
        context.config.server.public_url = server.base_url().parse().ok();
        let (node, stop) = (start_node(context)?, stop_signal()?);
        context.output.result(&announcement, text)?;
        server.run(node, stop).await;
        Ok(())
    }

    /// Publishes the folder, if there is one, and goes on publishing it.
    fn follow_folder(&self, Context { store, actor, .. }: &Context) -> Result<Option<Project>, Problem> {
        let Some(folder) = &self.folder else { return Ok(None) };
        let project = self.project.clone().unwrap_or_else(|| project_name_for(folder));
        let options = Options { project: project.clone(), ..Options::default() };
        let publisher =
            Publisher { actor: actor.clone(), origin: Origin::Local(folder.clone()), options, is_draft: false };
        let watch = FolderWatch::begin(folder, store)?;
        if self.project.is_none() && publisher.shares_project(store)? {
            return Err(Problem::new(
                format!("the project {project} has pages from another folder"),
                format!("choose another name with --project, or replace them with `--project {project}`"),
            ));
        }
        let report = showing(&publisher.options.progress, || publisher.mirror(store))?;
        show_warnings(&report);
        let warnings = report.warnings.clone();
        remark(report);
        watch.follow(publisher, Arc::clone(store), warnings);
        Ok(Some(project))
    }
}

fn start_node(Context { store, actor, config, .. }: &Context) -> Result<Arc<Node>, Problem> {
    keep_log(store, actor, &config.audit)?;
    Ok(Node::start(Arc::clone(store), actor.tenant.clone(), config))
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

/// Completes at Ctrl-C or SIGTERM.
fn stop_signal() -> Result<impl Future<Output = ()>, Problem> {
    use tokio::signal::unix::{SignalKind, signal};
    let listen = |kind| {
        signal(kind)
            .map_err(|error| Problem::new(format!("cannot handle signals: {error}"), "allow this process signals"))
    };
    let (mut interrupt, mut terminate) = (listen(SignalKind::interrupt())?, listen(SignalKind::terminate())?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}
