//! A guarded server behind the gate. All that describes it is answered from the lock file.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;
use scopewell_catalogue::Catalogue;
use scopewell_egress::without_secrets;
use scopewell_gate::{Admitted, Answered, Backend, Decision, Exchange, Failure, Record, Watcher};
use scopewell_identity::Needs;
use scopewell_mcp::{Capabilities, Feature, Introduction, Query, Reply, Section, only_reads, own_server_info};
use scopewell_policy::{Judge, clean};
use scopewell_scope::Project;
use scopewell_store::{Effect, Event, Fingerprint, Store};
use serde::Deserialize;
use serde_json::Value;

use crate::credential::UpstreamCredential;
use crate::forward::{connect_if, forward};
use crate::results::permit;
use crate::signing_in::UpstreamSignIn;
use crate::upstream::Upstream;
use crate::user_tokens::is_sign_in_needed;
use crate::watching::UpstreamWatcher;

/// The backend for one guarded server.
pub struct Guard(pub(crate) Arc<Upstream>);

/// What a server offers now. By default that is not known, and it is taken to be as it was pinned.
#[derive(Default)]
pub struct Offering(Option<Arc<Catalogue>>);

impl Guard {
    /// What its rules and its credential ask of a token.
    pub fn needs(&self) -> Needs {
        let rules = &self.0.policy().allow;
        let exchanges_tokens = self.0.links.supplies().credential.as_ref().is_some_and(UpstreamCredential::is_per_user);
        Needs {
            scopes: rules.iter().flat_map(|rule| &rule.scopes).cloned().collect(),
            provider: exchanges_tokens || (!rules.is_empty() && rules.iter().all(|rule| !rule.scopes.is_empty())),
        }
    }

    /// The name that it has in the configuration.
    pub fn name(&self) -> &Project {
        &self.0.name
    }

    /// Where it is, without secrets, if it is at a URL.
    pub fn place(&self) -> Option<String> {
        self.0.config.url.as_ref().map(without_secrets)
    }

    /// The pinned items of a list that a client which the caller connects would get. The server is not asked.
    pub fn offered(&self, decision: &mut Decision<'_>, section: Section) -> Result<Vec<Value>, Failure> {
        self.0.judge(decision, None, |judge| {
            Ok(Judge { principal: judge.principal.without_scopes(), ..judge }.list(section).cloned().collect())
        })
    }

    /// Whether its lock file can be read, and it answered when it was last tried.
    pub fn is_ready(&self) -> bool {
        self.0.links.is_healthy() && self.0.pinned().is_ok()
    }

    /// The pinned items of a list that the caller can use, of those that the server is `offering`.
    pub fn listed(
        &self,
        decision: &mut Decision<'_>,
        offering: &Offering,
        section: Section,
    ) -> Result<Vec<Value>, Failure> {
        let mut items: Vec<_> =
            self.0.judge(decision, offering.0.as_deref(), |judge| Ok(judge.list(section).cloned().collect()))?;
        items.iter_mut().for_each(clean);
        Ok(items)
    }

    /// Whether any rule is for the caller.
    pub fn has_rules_for(&self, decision: &mut Decision<'_>) -> bool {
        self.0.judge(decision, None, |judge| Ok(judge.has_rules())).unwrap_or_default()
    }

    /// Whether the caller may ask this of it, if the server is as it was pinned.
    pub fn allows(&self, decision: &mut Decision<'_>, query: &Query) -> Result<(), Failure> {
        self.0.judge(decision, None, |judge| permit(judge, query)).map(drop)
    }

    /// Whether its lock file lists a resource at this URI, for anyone.
    pub fn lists_resource(&self, uri: &str) -> bool {
        self.0.pinned_lately().is_ok_and(|pinned| !pinned.catalogue.named(Section::Resources, uri).is_empty())
    }

    /// What the server offers on the connection of a caller whom a decision has just allowed to use it. One that takes
    /// longer than `patience` goes on connecting.
    pub async fn offering_for(&self, caller: &Admitted, patience: Duration) -> Offering {
        let Ok(pinned) = self.0.pinned_lately() else { return Offering::default() };
        if let Some(link) = self.0.links.ready(caller, &pinned) {
            return Offering(Some(link.live()));
        }
        let (links, caller) = (self.0.links.clone(), caller.clone());
        let connecting = tokio::spawn(async move { links.connect_for(&caller, &pinned).await });
        match tokio::time::timeout(patience, connecting).await {
            Ok(Ok(Ok(link))) => Offering(Some(link.live())),
            _ => Offering::default(),
        }
    }

    /// Answers a call that came as the arguments of another.
    pub async fn answer_inner(&self, exchange: &mut Exchange, query: &Query) -> Result<Answered, Failure> {
        forward(&self.0, exchange, query, false).await
    }

    /// For a browser whose person wants to sign in at the server. `seal` is from the link that they followed.
    pub async fn sign_in<'a>(
        &self,
        admitted: &'a mut Admitted,
        seal: Option<&str>,
    ) -> Result<UpstreamSignIn<'a>, Failure> {
        UpstreamSignIn::admit(&self.0, admitted, seal).await
    }

    async fn list(&self, exchange: &mut Exchange, section: Section) -> Result<Answered, Failure> {
        let has_items = |decision: &mut Decision<'_>| {
            self.0.judge(decision, None, |judge| Ok(judge.list(section).next().is_some()))
        };
        let offering = match connect_if(&self.0, exchange, has_items).await {
            Ok(link) => Offering(Some(link.map(|link| link.live()).unwrap_or_default())),
            // A model learns of the sign-in by calling a tool.
            Err(failure) if is_sign_in_needed(&failure) => Offering::default(),
            Err(failure) => return Err(failure),
        };
        let listed = exchange.reply(exchange.admitted.event.clone(), |decision| {
            Ok(Reply::list(section, self.listed(decision, &offering, section)?))
        });
        listed.await
    }
}

impl Backend for Guard {
    fn upstream(&self) -> Option<&Project> {
        Some(&self.0.name)
    }

    fn admit(&self, decision: &Decision<'_>) -> Result<(), Failure> {
        self.0.principal(decision).map(drop)
    }

    /// Names that are pinned are logged as they are. The rest are a client's own words.
    fn describe(&self, store: &Store, query: &Query, event: &mut Event) {
        let pinned = self.0.pinned().ok();
        let item = |section, name: &str| pinned.as_ref()?.catalogue.named(section, name).first();
        let named =
            |section, name: &str| Some(item(section, name).map_or_else(|| store.keyed_hash(name), |_| name.to_owned()));
        let (section, invocation) = match query {
            Query::CallTool(invocation) => (Section::Tools, invocation),
            Query::GetPrompt(invocation) => (Section::Prompts, invocation),
            Query::Read(uri) => return event.target = named(Section::Resources, uri),
            Query::List { .. } | Query::Complete(_) => return,
        };
        event.tool = named(section, &invocation.name);
        event.effect = item(section, &invocation.name).filter(|_| section == Section::Tools).map(effect_of);
        event.target = invocation.arguments.as_ref().map(|arguments| store.keyed_hash(&arguments.to_string()));
    }

    fn server_info(&self) -> Value {
        let pinned = self.0.pinned_lately().ok();
        pinned.and_then(|pinned| cleaned(pinned.catalogue.server.get("serverInfo"))).unwrap_or_else(own_server_info)
    }

    fn introduce(&self, decision: &mut Decision<'_>) -> Result<Introduction, Failure> {
        self.0.judge(decision, None, |judge| {
            let instructions = judge.pinned.catalogue.server.get("instructions").filter(|_| judge.has_rules());
            Ok(Introduction { capabilities: capabilities(judge), instructions: cleaned(instructions) })
        })
    }

    fn answer<'a>(&'a self, exchange: &'a mut Exchange, query: &'a Query) -> BoxFuture<'a, Result<Answered, Failure>> {
        match query {
            Query::List { cursor: Some(_), .. } => {
                Box::pin(async { Err(Failure::invalid_params("this list has no further page")) })
            }
            Query::List { section, cursor: None } => Box::pin(self.list(exchange, *section)),
            _ => Box::pin(forward(&self.0, exchange, query, true)),
        }
    }

    /// What it holds is not known, so each change that the server announces is passed on.
    fn find_resource(&self, decision: &mut Decision<'_>, uri: &str) -> Result<(String, Fingerprint), Failure> {
        let permit = self.0.judge(decision, None, |judge| permit(judge, &Query::Read(uri.to_owned())))?;
        Ok((permit.uris().concat(), 0))
    }

    fn follow<'a>(&'a self, exchange: &'a mut Exchange, uri: &'a str) -> BoxFuture<'a, Result<(), Failure>> {
        Box::pin(async move {
            let link = self.0.links.connect_for(&exchange.admitted, &*self.0.pinned()?).await?;
            let live = link.live();
            let query = Query::Read(uri.to_owned());
            let unchanged = exchange.decide(exchange.admitted.event.clone(), Record::IfRefused, |decision| {
                self.0.judge(decision, Some(&live), |judge| permit(judge, &query))
            });
            unchanged.await?;
            let has_room = link.watch(uri).await.map_err(|error| self.0.links.failure(&error))?;
            if has_room { Ok(()) } else { Err(Failure::TooMany("resources are watched at this server")) }
        })
    }

    fn watch(&self, decision: &mut Decision<'_>, lists: &mut Vec<Section>) -> Result<Box<dyn Watcher>, Failure> {
        self.0.judge(decision, None, |judge| {
            let capabilities = capabilities(judge);
            lists.retain(|list| {
                capabilities.get(list.field()).is_some_and(|feature| feature.list_changed == Some(true))
            });
            Ok(Box::new(UpstreamWatcher::new(Arc::clone(&self.0), judge, lists)) as _)
        })
    }
}

/// Those that the gateway cannot guard, such as tasks, are left out.
fn capabilities(judge: Judge<'_>) -> Capabilities {
    let mut capabilities = Capabilities::new();
    for name in ["tools", "prompts", "resources", "completions", "logging"] {
        let declared = judge.pinned.catalogue.server.get("capabilities").and_then(|all| all.get(name));
        if let Some(declared) = declared.filter(|declared| declared.is_object()) {
            capabilities.insert(name, Feature::deserialize(declared).unwrap_or_default());
        }
    }
    // A tool comes and goes as it is changed and pinned again.
    if let Some(tools) = capabilities.get_mut("tools") {
        tools.list_changed = Some(true);
    }
    capabilities
}

/// By MCP's defaults, a tool that does not say may destroy.
fn effect_of(tool: &Value) -> Effect {
    match tool.pointer("/annotations/destructiveHint") {
        _ if only_reads(tool) => Effect::Reads,
        Some(Value::Bool(false)) => Effect::Writes,
        _ => Effect::Destroys,
    }
}

fn cleaned(value: Option<&Value>) -> Option<Value> {
    let mut value = value?.clone();
    clean(&mut value);
    Some(value)
}
