//! What one request can reach: the reader's grant, and through it the shards.

use std::fmt::Display;
use std::sync::Arc;

use scopewell_embedding::Model;
use scopewell_gate::{Decision, Failure};
use scopewell_page::Page;
use scopewell_scope::{
    Access, Grant, Language, LanguageGuess, Library, Miss, PageUri, Scope, Selection, Selector, Tenant, Tool,
};
use scopewell_search::{OpenScope, ShardCache, unknown_words};
use scopewell_store::{Event, Outcome, Store, Unanswered};
use tokio::task::block_in_place;

use crate::navigation::{Branch, Navigations};
use crate::output::REPLY_BUDGET;
use crate::stored_shards::StoredShards;

/// Names in one list of alternatives. `list_projects` has them all.
const MAX_NAMED: usize = 40;
const MAX_PROJECTS_DESCRIBED: usize = 5;
pub(crate) const NO_SUCH_LANGUAGE: &str = "That language is not available.";

/// A node's documentation, as one of its endpoints serves it.
#[derive(Clone)]
pub struct Docs {
    pub(crate) store: Arc<Store>,
    shards: Arc<ShardCache>,
    navigations: Navigations,
    /// It embeds queries. Without one, search goes by words alone.
    pub model: Option<Arc<Model>>,
    /// Without a final slash.
    pub(crate) public_url: Option<Arc<str>>,
    /// Its tools are `search` and `fetch`.
    pub(crate) is_research: bool,
    /// It answers an operator's own commands, whose questions are no reader's.
    is_for_operator: bool,
}

/// One reader's way to their pages. What is read is noted in the event.
pub struct Reading<'a> {
    pub(crate) docs: &'a Docs,
    pub(crate) grant: &'a Grant,
    pub(crate) event: &'a mut Event,
    /// `None` where it is not a reader who asks.
    pub(crate) unanswered: Option<&'a mut Option<Unanswered>>,
    /// The bytes that a list or a search may fill in a reply.
    pub(crate) budget: usize,
    is_anonymous: bool,
}

impl Docs {
    /// It keeps pages and parts of indexes in up to `cache_bytes` of memory.
    pub fn new(store: Arc<Store>, model: Option<Arc<Model>>, cache_bytes: u64, public_url: Option<&str>) -> Self {
        let shards = ShardCache::new(cache_bytes, StoredShards { store: Arc::clone(&store), model: model.clone() });
        Self {
            store,
            shards,
            navigations: Navigations::default(),
            model,
            public_url: public_url.map(Arc::from),
            is_research: false,
            is_for_operator: false,
        }
    }

    /// The same pages, through the tools `search` and `fetch`.
    #[must_use]
    pub fn for_research(&self) -> Self {
        Self { is_research: true, ..self.clone() }
    }

    /// The same pages, for an operator who tries them out.
    #[must_use]
    pub fn for_operator(&self) -> Self {
        Self { is_for_operator: true, ..self.clone() }
    }

    /// Lets go of the tenant's shards that `library` no longer has.
    pub fn keep_only(&self, tenant: &Tenant, library: &Library) {
        self.shards.keep_only(tenant, library);
    }

    pub(crate) fn open(&self, scope: Scope) -> Result<OpenScope, Failure> {
        OpenScope::new(scope, &self.shards).map_err(Failure::internal)
    }

    /// With the caller's own grant.
    pub fn reading<'a>(&'a self, decision: &'a mut Decision<'_>) -> Reading<'a> {
        let is_anonymous = decision.is_anonymous();
        let unanswered = (!self.is_for_operator).then_some(&mut *decision.unanswered);
        Reading {
            docs: self,
            grant: decision.grant,
            event: decision.event,
            unanswered,
            budget: REPLY_BUDGET,
            is_anonymous,
        }
    }

    /// With the grant of a reader whom an admin views the pages as.
    pub fn reading_as<'a>(&'a self, grant: &'a Grant, event: &'a mut Event) -> Reading<'a> {
        Reading { docs: self, grant, event, unanswered: None, budget: REPLY_BUDGET, is_anonymous: false }
    }
}

impl<'a> Reading<'a> {
    /// Nothing if the reader may not use this tool.
    pub fn access(&self, tool: Tool) -> Option<Access<'a>> {
        self.grant.authorize(tool)
    }

    /// What `get_page` needs. Without it, no page is the reader's.
    pub fn page_access(&self) -> Result<Access<'a>, Failure> {
        self.access(Tool::GetPage).ok_or(Failure::NoSuchPage(Outcome::Denied))
    }

    /// Where a person opens a page that has no site of its own. Whoever has no credential names the tenant.
    pub(crate) fn reader_url(&self, uri: &PageUri) -> Option<String> {
        self.access(Tool::GetPage)?;
        let endpoint = if self.is_anonymous { format!("/t/{}", self.grant.tenant()) } else { String::new() };
        Some(format!("{}{endpoint}/read/{}", self.docs.public_url.as_ref()?, uri.place()))
    }

    /// Resources are listed only to a reader who could both list and read the pages with tools.
    pub(crate) fn lister(&self) -> Option<Access<'a>> {
        self.access(Tool::GetPage).and(self.access(Tool::ListPages))
    }

    /// Loads the lists of the scope's pages, if they are not in memory.
    pub fn open(&self, scope: Scope) -> Result<OpenScope, Failure> {
        self.docs.open(scope)
    }

    /// The scope's pages in their site's order. There are none for a reader who may not list pages.
    pub fn navigation(&self, scope: &Scope) -> Result<Arc<[Branch]>, Failure> {
        match self.lister() {
            Some(_) => Ok(self.docs.navigations.of(&self.open(scope.clone())?)),
            None => Ok(Arc::default()),
        }
    }

    /// Opens a selection in the language whose pages have most of the query's words.
    pub(crate) fn open_for(&self, query: &str, selection: Selection) -> Result<OpenScope, Failure> {
        let unknown_in = |open: &OpenScope| unknown_words(open, query).map_err(Failure::internal);
        let mut best = self.open(selection.scope)?;
        let mut fewest = if selection.alternatives.is_empty() { 0 } else { unknown_in(&best)? };
        for scope in selection.alternatives {
            if fewest == 0 {
                break;
            }
            let other = self.open(scope)?;
            let unknown = unknown_in(&other)?;
            if unknown < fewest {
                (best, fewest) = (other, unknown);
            }
        }
        Ok(best)
    }

    /// Opens the reader's page at `uri`. Every miss fails in the same way, except in the log.
    pub fn with_page<T>(
        &mut self,
        access: Access<'_>,
        uri: &PageUri,
        read: impl FnOnce(&Scope, &Page) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        let open = access.scope_of(uri).map(|scope| self.open(scope)).transpose()?;
        let page = open.as_ref().map_or(Ok(None), |open| open.page(&uri.path)).map_err(Failure::internal)?;
        let Some((scope, page)) = open.as_ref().map(OpenScope::scope).zip(page) else {
            let exists =
                block_in_place(|| self.docs.store.page_exists(self.grant.tenant(), uri)).map_err(Failure::internal)?;
            return Err(Failure::NoSuchPage(outcome_of_miss(exists)));
        };
        self.record_scope(scope);
        let reply = read(scope, &page)?;
        self.event.results.push(uri.to_string());
        Ok(reply)
    }

    /// Whether `get_page` would give the page.
    pub fn opens(&self, uri: &PageUri) -> Result<bool, Failure> {
        let scope = self.access(Tool::GetPage).and_then(|access| access.scope_of(uri));
        Ok(scope.map(|scope| self.open(scope)).transpose()?.is_some_and(|open| open.has(&uri.path)))
    }

    /// The scopes that `selector` names, or a refusal that tells the reader what they do have.
    pub(crate) fn select(
        &mut self,
        access: Access<'_>,
        selector: &Selector,
        guess: Option<LanguageGuess<'_>>,
    ) -> Result<Vec<Selection>, Failure> {
        let selections = access.select(selector, guess).map_err(|miss| {
            // A name that no project has is just a client's text.
            if self.grant.anyone_has(&Selector { project: selector.project.clone(), ..Selector::default() }) {
                self.event.project = selector.project.as_ref().map(ToString::to_string);
            }
            Failure::Refused(outcome_of_miss(self.grant.anyone_has(selector)), "scope", explain(&miss))
        })?;
        if let [only] = selections.as_slice() {
            self.record_scope(&only.scope);
        }
        Ok(selections)
    }

    /// The version and the language that a person comes to who names only some of them. `preferred` is their language.
    pub fn scope_to_browse(&mut self, selector: &Selector, preferred: &str) -> Result<Scope, Failure> {
        let access = self.lister().ok_or(Failure::NoSuchPage(Outcome::Denied))?;
        let guess = |offered: &[&Language]| {
            offered
                .iter()
                .filter(|language| language.primary() == preferred)
                .map(|&language| language.clone())
                .collect()
        };
        match self.select(access, selector, Some(&guess)).map(|mut selections| selections.pop()) {
            Ok(Some(selection)) => Ok(selection.scope),
            Err(Failure::Refused(outcome, ..)) => Err(Failure::NoSuchPage(outcome)),
            _ => Err(Failure::NoSuchPage(Outcome::NotFound)),
        }
    }

    fn record_scope(&mut self, scope: &Scope) {
        self.event.project = Some(scope.project().to_string());
        self.event.deployment = Some(scope.deployment().0.to_string());
    }
}

/// A URI that is malformed fails like one that is missing.
pub(crate) fn page_uri(text: &str) -> Result<PageUri, Failure> {
    text.parse().map_err(|_| Failure::NoSuchPage(Outcome::Invalid))
}

fn outcome_of_miss(exists: bool) -> Outcome {
    if exists { Outcome::Denied } else { Outcome::NotFound }
}

fn explain(miss: &Miss) -> String {
    let described = |each: Vec<String>| or_none(listed(&each, "; ", MAX_PROJECTS_DESCRIBED));
    match miss {
        Miss::Project { available } => {
            format!("That project is not available. Your projects: {}.", or_none(names(available)))
        }
        Miss::Version { available } => {
            let each = available.iter().map(|(project, versions)| format!("{project} has {}", names(versions)));
            format!("That version is not available. Your versions: {}.", described(each.collect()))
        }
        Miss::Language { available, elsewhere } => {
            let each = available
                .iter()
                .map(|(project, version, languages)| format!("{project} {version} has {}", names(languages)));
            let others: Vec<_> = elsewhere.iter().map(|(project, version)| format!("{project} {version}")).collect();
            let hint =
                if others.is_empty() { String::new() } else { format!(" That language is in: {}.", names(&others)) };
            format!("{NO_SUCH_LANGUAGE} Your languages: {}.{hint}", described(each.collect()))
        }
    }
}

pub(crate) fn names(items: &[impl Display]) -> String {
    listed(items, ", ", MAX_NAMED)
}

fn listed(items: &[impl Display], separator: &str, most: usize) -> String {
    let shown = items.iter().take(most).map(ToString::to_string).collect::<Vec<_>>().join(separator);
    if items.len() > most { format!("{shown} and {} more", items.len() - most) } else { shown }
}

fn or_none(list: String) -> String {
    if list.is_empty() { "none".to_owned() } else { list }
}
