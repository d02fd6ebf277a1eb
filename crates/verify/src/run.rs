//! One run of a plan, in an order that leaves objects cold at first, writes late and withdraws access last.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use jiff::Timestamp;
use scopewell_catalogue::{Catalogue, Template};
use scopewell_client::bearing;
use scopewell_mcp::{Era, Section};
use serde_json::{Value, json};

use crate::address::Address;
use crate::command::Workplace;
use crate::evidence::Evidence;
use crate::knowledge::{Knowledge, Reading};
use crate::observations::Observations;
use crate::plan::{Object, Plan, RESOURCES};
use crate::reply::Seen;
use crate::route::{Request, Route, Values};
use crate::rules::{self, Rule};
use crate::wire::{Caller, Credential, Wire};

pub(crate) struct Run<'p> {
    pub(crate) plan: &'p Plan,
    pub(crate) workplace: &'p Workplace,
    pub(crate) wire: Wire,
    pub(crate) observed: Observations,
    /// As the reader with most objects saw it before anything was read.
    pub(crate) catalogue: Catalogue,
    pub(crate) cataloguer: &'p str,
    /// Tools and prompts that only other readers are shown, by names such as `tools/export`.
    pub(crate) further_items: BTreeMap<String, Value>,
    pub(crate) templates: Vec<Template>,
    /// Many SDKs declare resources for a server that has none.
    pub(crate) has_resources: bool,
    pub(crate) eras: Vec<Era>,
    /// By the object's name.
    pub(crate) addresses: BTreeMap<String, Address>,
    pub(crate) readings: Vec<Reading<'p>>,
    pub(crate) knowledge: Knowledge,
    /// Answers for what does not exist, by caller, era, variant and request.
    pub(crate) absences: HashMap<(String, Era, usize, String), Arc<Seen>>,
    /// Other people's names that the run itself has stored in a caller's own objects, each with that caller.
    pub(crate) planted: BTreeSet<(String, String)>,
    /// What has leaked with no variation of the request, and so is not the fault of any.
    pub(crate) plain_leaks: HashSet<(String, String)>,
    /// Writes that worked for someone who may make them.
    pub(crate) working_writes: Vec<Route<'p>>,
    /// Writes that did not refuse an outsider, such as a batch that skips what it cannot find.
    pub(crate) silent_writes: Vec<Route<'p>>,
    credentials: BTreeMap<String, Result<Arc<Credential>, String>>,
    callers: BTreeMap<(String, Era), Caller>,
}

/// `text` is the plan as it was written, and `folder` is where its files and commands are.
pub async fn verify_plan(plan: &Plan, text: &str, folder: &Path) -> Result<Evidence, String> {
    let workplace = Workplace { folder: folder.to_owned(), environment: Vec::new() };
    let mut run = Run::new(plan, &workplace)?;
    let started = Timestamp::now();
    run.probe().await;
    if plan.outbound.can_fetch() {
        run.observed.skip(rules::REBINDING, "the server's name resolution cannot be changed from outside");
    }
    run.account_for_the_rest();
    run.finish(text, started)
}

impl<'p> Run<'p> {
    pub(crate) fn new(plan: &'p Plan, workplace: &'p Workplace) -> Result<Self, String> {
        Ok(Self {
            plan,
            workplace,
            wire: Wire::new(&plan.url, plan.max_requests)?,
            observed: Observations::default(),
            catalogue: Catalogue::default(),
            cataloguer: "",
            further_items: BTreeMap::new(),
            templates: Vec::new(),
            has_resources: false,
            eras: Vec::new(),
            addresses: BTreeMap::new(),
            readings: Vec::new(),
            knowledge: Knowledge::default(),
            absences: HashMap::new(),
            planted: BTreeSet::new(),
            plain_leaks: HashSet::new(),
            working_writes: Vec::new(),
            silent_writes: Vec::new(),
            credentials: BTreeMap::new(),
            callers: BTreeMap::new(),
        })
    }

    pub(crate) async fn probe(&mut self) {
        let log_before = self.read_log().await;
        // The older era has sessions, and so more in which to go wrong. The longer probes use only that one.
        let deep_era = match self.meet().await {
            Ok(era) => era,
            Err(reason) => return rules::ALL.iter().for_each(|&rule| self.observed.skip(rule, &reason)),
        };
        self.compare_with_lock().await;
        self.make_objects(deep_era).await;
        self.read_matrix().await;
        self.compare_strangers(deep_era).await;
        for era in self.eras.clone() {
            self.try_listings(era).await;
            self.try_completions(era).await;
            self.try_credentials(era).await;
            self.try_chosen_scopes(era).await;
            self.try_interleaving(era).await;
            self.try_uris(era).await;
            self.try_arguments(era).await;
            self.try_injections(era).await;
        }
        self.try_options(deep_era).await;
        self.try_spellings(deep_era).await;
        self.try_outbound().await;
        self.try_subscriptions().await;
        self.try_writes(deep_era).await;
        self.compare_with_start().await;
        self.try_withdrawals().await;
        self.search_log(log_before).await;
        self.try_burst().await;
        for caller in self.callers.values() {
            if caller.connection.session.is_some() && self.wire.spend(1).is_ok() {
                caller.connection.close(&caller.headers).await;
            }
        }
    }

    /// Finds the eras that the server speaks, and its catalogue. Returns the oldest era.
    async fn meet(&mut self) -> Result<Era, String> {
        let mut refusal = "the plan has no reader".to_owned();
        for era in [Era::Modern, Era::Legacy] {
            for reader in self.plan.readers() {
                match self.accepted(reader, era).await {
                    Ok(_) if self.eras.contains(&era) => {}
                    Ok(_) => self.eras.push(era),
                    Err(reason) => refusal = reason,
                }
            }
        }
        let oldest = *self.eras.last().ok_or(refusal)?;
        // The widest reader is the likeliest to be shown everything.
        self.cataloguer = self.plan.readers().max_by_key(|reader| self.plan.reach(reader)).unwrap_or_default();
        self.catalogue = self.capture(self.cataloguer).await?;
        let templates = self.catalogue.items(Section::Templates).iter();
        self.templates = templates.filter_map(|item| Section::Templates.name_of(item).parse().ok()).collect();
        for object in self.plan.objects() {
            self.address(object, Values::new());
        }
        self.find_further_items().await;
        self.has_resources = self.finds_resources(oldest).await;
        Ok(oldest)
    }

    async fn finds_resources(&mut self, era: Era) -> bool {
        if !self.catalogue.offers("resources") || self.plan.untested.contains_key(RESOURCES) {
            return false;
        }
        let mut is_any = !self.catalogue.items(Section::Templates).is_empty();
        for caller in self.callers_in(era).await {
            if is_any {
                break;
            }
            let seen = self.wire.ask(&caller, "catalogue", &Request::new(Section::Resources.method(), json!({}))).await;
            is_any = seen.trouble.is_some() || seen.answer.message.pointer("/result/resources/0").is_some();
        }
        // A server may give resources that it does not list.
        for (reader, object) in self.plan.private_objects().filter(|(_, object)| object.uri.is_some()) {
            if !is_any && let Ok(caller) = self.accepted(reader, era).await {
                is_any = self.read(&caller, "catalogue", Route::Resource, object).await.succeeded();
            }
        }
        is_any
    }

    pub(crate) async fn credential(&mut self, name: &str) -> Result<Arc<Credential>, String> {
        if let (false, Some(identity)) = (self.credentials.contains_key(name), self.plan.identities.get(name)) {
            self.credentials
                .insert(name.to_owned(), self.wire.credential(identity, self.workplace).await.map(Arc::new));
        }
        self.credentials.get(name).cloned().unwrap_or(Err(format!("{name} is no identity")))
    }

    /// A new conversation, with a session of its own.
    pub(crate) async fn fresh(&mut self, name: &str, era: Era) -> Result<Caller, String> {
        let headers = bearing(self.credential(name).await?.token.as_deref());
        let url = self.plan.identities.get(name).and_then(|identity| identity.url.as_ref()).unwrap_or(&self.plan.url);
        self.wire.call_as(name, self.wire.endpoint_at(url)?, era, headers).await
    }

    /// An identity that the server has let in. A denial to any other would show nothing.
    pub(crate) async fn accepted(&mut self, name: &str, era: Era) -> Result<Caller, String> {
        let caller = match self.callers.get(&(name.to_owned(), era)) {
            Some(known) => known.clone(),
            None => self.fresh(name, era).await?,
        };
        self.callers.insert((name.to_owned(), era), caller.clone());
        caller
            .refusal
            .as_ref()
            .map_or(Ok(()), |refusal| Err(format!("{name} was not let in: {refusal}")))
            .map(|()| caller)
    }

    /// Every reader that the server has let in, those with most objects first.
    pub(crate) async fn callers_in(&mut self, era: Era) -> Vec<Caller> {
        let mut callers = Vec::new();
        for reader in self.plan.readers() {
            match self.accepted(reader, era).await {
                Ok(caller) => callers.push(caller),
                Err(reason) => self.observed.skip(rules::ALLOWED_READS, reason),
            }
        }
        callers.sort_by_key(|caller| std::cmp::Reverse(self.plan.reach(&caller.name)));
        callers
    }

    /// An identity that has just read `object`, with the routes by which it did. Otherwise `rule` is left not run.
    pub(crate) async fn proven(
        &mut self,
        rule: Rule,
        name: &str,
        era: Era,
        object: &Object,
    ) -> Option<(Caller, Vec<Route<'p>>)> {
        let caller = self.accepted(name, era).await.map_err(|reason| self.observed.skip(rule, reason)).ok()?;
        let routes = self.routes_that_show(&caller, object).await;
        if routes.is_empty() {
            self.observed.skip(rule, format!("{name} could not read {object}, so a denial would show nothing"));
            return None;
        }
        Some((caller, routes))
    }

    pub(crate) async fn routes_that_show(&self, caller: &Caller, object: &Object) -> Vec<Route<'p>> {
        let mut routes = Vec::new();
        for route in self.routes_to(object) {
            let seen = self.read(caller, "allowed", route, object).await;
            if self.shows(caller, route, object, &seen) {
                routes.push(route);
            }
        }
        routes
    }

    /// What the route answers `caller` for something missing, if the run has asked.
    pub(crate) fn usual_refusal(&self, caller: &Caller, route: Route<'_>) -> Option<&Seen> {
        let prefix = self.request_with(route, Vec::new());
        let name = prefix.params.get("name");
        let mut known = self.absences.iter().filter(|((reader, ..), _)| *reader == caller.name);
        let is_its =
            |key: &String| key.starts_with(prefix.method) && name.is_none_or(|name| key.contains(&name.to_string()));
        known.find(|((.., key), _)| is_its(key)).map(|(_, seen)| &**seen)
    }

    pub(crate) async fn read(&self, caller: &Caller, phase: &str, route: Route<'_>, object: &Object) -> Arc<Seen> {
        self.wire.ask(caller, phase, &self.request(route, self.values(object))).await
    }

    /// The routes that only read.
    pub(crate) fn routes(&self) -> Vec<Route<'p>> {
        let calls = self.plan.tools.iter().map(Route::Tool).chain(self.plan.prompts.iter().map(Route::Prompt));
        self.has_resources.then_some(Route::Resource).into_iter().chain(calls).filter(|route| !route.writes()).collect()
    }

    pub(crate) fn write_routes(&self) -> Vec<Route<'p>> {
        self.plan.tools.iter().map(Route::Tool).filter(|route| route.writes()).collect()
    }

    /// Those that the object's own values fill, and those that take none.
    pub(crate) fn routes_to(&self, object: &Object) -> Vec<Route<'p>> {
        let values = self.values(object);
        let is_filled = |route: &Route<'_>| route.placeholders().iter().all(|name| values.contains_key(name));
        self.routes().into_iter().filter(is_filled).collect()
    }

    /// The control of every denial: someone who may use this route has got something through it.
    pub(crate) fn has_worked(&self, route: Route<'_>, object: Option<&Object>) -> bool {
        if route.writes() {
            return self.working_writes.contains(&route);
        }
        let wanted = object.filter(|object| route.is_aimed() && !object.readers.is_empty()).map(|object| &object.name);
        let mut worked = self.readings.iter().filter(|reading| reading.worked && reading.route == route);
        worked.any(|reading| wanted.is_none() || reading.object.map(|read| &read.name) == wanted)
    }

    /// Some SDKs declare subscriptions for every server, so a plan that changes nothing may say that there are none.
    pub(crate) fn has_subscriptions(&self) -> bool {
        let is_denied = self.plan.not_applicable.contains_key(rules::SUBSCRIPTION_SCOPE.name);
        let can_be_tried = self.plan.objects().any(|object| object.uri.is_some() && object.change.is_some());
        self.has_resources && self.catalogue.offers("resources/subscribe") && (can_be_tried || !is_denied)
    }

    /// A page among others that the plan need not list, which link to it and share its words.
    pub(crate) fn is_site_page(&self, object: &Object) -> bool {
        object.is_page && (self.has_resources || self.plan.delimiter.is_some())
    }

    /// The tools or prompts that the server lists, and the plan neither calls nor leaves out.
    pub(crate) fn not_called(&self, section: Section) -> Vec<&str> {
        let further = self.further_items.iter().filter(|(target, _)| target.starts_with(section.field()));
        let listed = self.catalogue.items(section).iter().chain(further.map(|(_, item)| item));
        let calls = if section == Section::Tools { &self.plan.tools } else { &self.plan.prompts };
        let is_named = |name: &str| self.plan.untested.contains_key(name) || calls.iter().any(|call| call.name == name);
        listed.map(|item| section.name_of(item)).filter(|name| !is_named(name)).collect()
    }
}
