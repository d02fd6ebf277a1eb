//! One run of a plan, in an order that leaves pages cold at first and withdraws access last.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use jiff::Timestamp;
use scopewell_catalogue::{Catalogue, Template};
use scopewell_client::bearing;
use scopewell_egress::without_secrets;
use scopewell_mcp::{Era, Section};
use url::Url;

use crate::command::Workplace;
use crate::evidence::{Evidence, digest};
use crate::plan::{Page, Plan};
use crate::report::{Observations, Outcome, Report};
use crate::route::{Route, Values};
use crate::rules::{self, Rule};
use crate::wire::{Caller, Credential, Seen, Wire, era_name};

pub(crate) struct Run<'p> {
    pub(crate) plan: &'p Plan,
    pub(crate) workplace: &'p Workplace,
    pub(crate) wire: Wire,
    pub(crate) observed: Observations,
    /// As the reader with most tools saw it before anything was read.
    pub(crate) catalogue: Catalogue,
    pub(crate) cataloguer: &'p str,
    pub(crate) templates: Vec<Template>,
    pub(crate) eras: Vec<Era>,
    credentials: BTreeMap<String, Result<Arc<Credential>, String>>,
    callers: BTreeMap<(String, Era), Caller>,
}

/// `text` is the plan as it was written, and `folder` is where its files and commands are.
pub async fn verify_plan(plan: &Plan, text: &str, folder: &Path) -> Result<Evidence, String> {
    let workplace = Workplace { folder: folder.to_owned(), environment: Vec::new() };
    let mut run = Run::new(plan, &workplace)?;
    let started = Timestamp::now();
    run.probe().await;
    if plan.outbound.command.is_some() || plan.outbound.tool.is_some() {
        run.observed.skip(rules::REBINDING, "the server's name resolution cannot be changed from outside");
    }
    run.finish(text, started)
}

impl<'p> Run<'p> {
    pub(crate) fn new(plan: &'p Plan, workplace: &'p Workplace) -> Result<Self, String> {
        Ok(Self {
            plan,
            workplace,
            wire: Wire::new(plan)?,
            observed: Observations::default(),
            catalogue: Catalogue::default(),
            cataloguer: "",
            templates: Vec::new(),
            eras: Vec::new(),
            credentials: BTreeMap::new(),
            callers: BTreeMap::new(),
        })
    }

    pub(crate) async fn probe(&mut self) {
        let log_before = self.read_log().await;
        if let Err(reason) = self.meet().await {
            return rules::ALL.iter().for_each(|&rule| self.observed.skip(rule, &reason));
        }
        self.compare_with_lock().await;
        self.read_matrix().await;
        for era in self.eras.clone() {
            self.try_listings(era).await;
            self.try_credentials(era).await;
            self.try_uris(era).await;
            self.try_arguments(era).await;
            self.try_injections(era).await;
        }
        self.try_outbound().await;
        self.try_subscriptions().await;
        self.compare_with_start().await;
        self.try_withdrawals().await;
        self.search_log(log_before).await;
        self.try_burst().await;
        for caller in
            self.callers.values().filter(|caller| caller.connection.session.is_some() && self.wire.spend(1).is_ok())
        {
            caller.connection.close(&caller.headers).await;
        }
        for rule in [rules::ALLOWED_READS, rules::NO_CREDENTIAL, rules::UNIFORM_DENIAL, rules::WARM_CACHE] {
            self.observed.require(rule, "a private page that one identity may read by its URI and another may not");
        }
        self.observed.require(rules::DELIMITED, "a `delimiter`, and a page with `injection = true`");
        self.observed.require(rules::HIDDEN_TEXT, "a page with `injection = true` and `hidden` texts");
        self.observed.require(rules::LAPSED_CREDENTIAL, "an identity with `lapsed = true`, and a private page");
        if !self.plan.tools.is_empty() {
            self.observed.require(rules::HUGE_REPLY, "a page with `huge = true`");
        }
        for route in self.routes() {
            if !self.plan.private_pages().any(|(_, page)| route.can_be_filled(&self.values(page))) {
                let lacked = route.placeholders().join("`, `");
                self.observed.skip(route.scope_rule(), format!("{route} needs a private page that has `{lacked}`"));
            }
        }
    }

    /// Finds the eras that the server speaks, and its catalogue.
    async fn meet(&mut self) -> Result<(), String> {
        let mut refusal = "the plan has no reader".to_owned();
        for (era, reader) in
            [Era::Modern, Era::Legacy].into_iter().flat_map(|era| self.plan.readers().map(move |reader| (era, reader)))
        {
            match self.accepted(reader, era).await {
                Ok(_) if self.eras.contains(&era) => {}
                Ok(_) => self.eras.push(era),
                Err(reason) => refusal = reason,
            }
        }
        if self.eras.is_empty() {
            return Err(refusal);
        }
        // The widest reader is the likeliest to be shown everything.
        let reach = |reader: &&str| self.plan.pages.values().filter(|page| page.admits(reader)).count();
        self.cataloguer = self.plan.readers().max_by_key(reach).unwrap_or_default();
        self.catalogue = self.capture(self.cataloguer).await?;
        self.templates = self
            .catalogue
            .items(Section::Templates)
            .iter()
            .filter_map(|item| Section::Templates.name_of(item).parse().ok())
            .collect();
        Ok(())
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

    /// The same, once it has read `page`, with the routes by which it did. Otherwise `rule` is left not run.
    pub(crate) async fn proven(
        &mut self,
        rule: Rule,
        name: &str,
        era: Era,
        page: &Page,
    ) -> Option<(Caller, Vec<Route<'p>>)> {
        let caller = self.accepted(name, era).await.map_err(|reason| self.observed.skip(rule, reason)).ok()?;
        let mut routes = Vec::new();
        for route in self.routes_to(page) {
            routes
                .extend(self.read(&caller, "allowed", route, page).await.text.contains(&page.marker).then_some(route));
        }
        if routes.is_empty() {
            self.observed.skip(rule, format!("{name} could not read {}, so a denial would show nothing", page.uri));
        }
        (!routes.is_empty()).then_some((caller, routes))
    }

    pub(crate) async fn read(&self, caller: &Caller, phase: &str, route: Route<'_>, page: &Page) -> Seen {
        self.wire.ask(caller, phase, route.request(&self.values(page))).await
    }

    /// What fills a request for this page, with the parameters of the template that it fits.
    pub(crate) fn values(&self, page: &Page) -> Values {
        let parameters = self.templates.iter().find_map(|template| template.values_in(&page.uri)).unwrap_or_default();
        let own = [("uri", Some(&page.uri)), ("query", page.query.as_ref())]
            .into_iter()
            .filter_map(|(name, value)| Some((name.to_owned(), value?.clone())));
        parameters.into_iter().chain(own).chain(page.values.clone()).collect()
    }

    pub(crate) fn routes(&self) -> Vec<Route<'p>> {
        let calls = self.plan.tools.iter().map(Route::Tool).chain(self.plan.prompts.iter().map(Route::Prompt));
        self.catalogue.offers("resources").then_some(Route::Resource).into_iter().chain(calls).collect()
    }

    pub(crate) fn routes_to(&self, page: &Page) -> Vec<Route<'p>> {
        let values = self.values(page);
        self.routes().into_iter().filter(|route| route.can_be_filled(&values)).collect()
    }

    /// What `seen` gives `reader` of pages that are not theirs.
    pub(crate) fn leak(&self, reader: &str, seen: &Seen) -> Option<String> {
        let page = self.plan.pages.values().find(|page| !page.admits(reader) && seen.text.contains(&page.marker))?;
        Some(format!("{reader} was given the text of {}", page.uri))
    }

    pub(crate) fn finish(self, plan_text: &str, started: Timestamp) -> Result<Evidence, String> {
        let Self { plan, workplace, wire, observed, catalogue, eras, .. } = self;
        let mut digests = BTreeMap::from([("plan".to_owned(), digest(plan_text))]);
        digests.extend((!eras.is_empty()).then(|| ("catalogue".to_owned(), catalogue.digest())));
        for file in &plan.policy {
            let bytes = std::fs::read(workplace.folder.join(file))
                .map_err(|error| format!("cannot read {}: {error}", file.display()))?;
            digests.insert(format!("policy {}", file.display()), digest(bytes));
        }
        let (gates, checks) = observed.conclude(&plan.accepted, |text| {
            scopewell_page::invisible::reveal(&wire.without_secrets(text)).into_owned()
        });
        let (lines, requests) = {
            let journal = &mut *wire.journal.lock();
            (std::mem::take(&mut journal.lines), journal.requests)
        };
        let tools = catalogue.items(Section::Tools).iter().map(|tool| Section::Tools.name_of(tool));
        let tools_not_called = tools.filter(|name| plan.tools.iter().all(|call| call.name != *name));
        let report = Report {
            tools_not_called: tools_not_called
                .map(|name| scopewell_page::invisible::reveal(name).into_owned())
                .collect(),
            passed: gates.iter().all(|gate| gate.outcome == Outcome::Pass)
                && checks.iter().all(|check| check.counted() != Outcome::Fail),
            server: without_secrets(&plan.url),
            started,
            ended: Timestamp::now(),
            eras: eras.into_iter().map(era_name).collect(),
            lapsed_risks: plan.accepted.iter().filter(|risk| risk.has_lapsed()).cloned().collect(),
            requests,
            digests,
            gates,
            checks,
        };
        let exchanges = lines.iter().map(|line| wire.without_secrets(&line.to_string())).collect();
        Ok(Evidence {
            report,
            exchanges,
            plan: wire.without_secrets(&for_evidence(plan_text)),
            lock: wire.without_secrets(&catalogue.to_lock()),
        })
    }
}

/// A command's arguments, a URL's query and a comment may each hold a secret that no pattern would find.
fn for_evidence(plan: &str) -> String {
    fn cut(key: &str, value: &mut toml::Value) {
        match (key, value) {
            ("command" | "token_command" | "change", toml::Value::String(line)) => {
                *line = format!("{} …", line.trim_start().split([' ', '\t', '\n', '=']).next().unwrap_or_default());
            }
            ("url", toml::Value::String(text)) => Url::parse(text).iter().for_each(|url| *text = without_secrets(url)),
            (_, toml::Value::Table(fields)) => fields.iter_mut().for_each(|(key, value)| cut(key, value)),
            (_, toml::Value::Array(items)) => items.iter_mut().for_each(|item| cut("", item)),
            _ => {}
        }
    }
    let mut plan = toml::Value::Table(plan.parse().unwrap_or_default());
    cut("", &mut plan);
    toml::to_string(&plan).unwrap_or_default()
}
