//! What one request can reach: the reader's grant, and through it the shards.

use std::fmt::Display;

use scopewell_page::Page;
use scopewell_scope::{Access, Grant, LanguageGuess, Library, Miss, PageUri, Scope, Selection, Selector, Tool};
use scopewell_search::{OpenScope, ShardCache, unknown_words};
use scopewell_store::{Event, Outcome, Session, Store};
use tokio::task::block_in_place;

use super::tools::Refusal;
use crate::mcp::Failure;
use crate::pipeline::Effect;

/// Names in one list of alternatives. `list_projects` has them all.
const MAX_NAMED: usize = 40;
const MAX_PROJECTS_DESCRIBED: usize = 5;

pub(crate) struct Reading<'a> {
    pub(crate) grant: &'a Grant,
    pub(crate) library: &'a Library,
    pub(crate) store: &'a Store,
    pub(crate) shards: &'a ShardCache,
    pub(crate) event: &'a mut Event,
    pub(crate) session: Option<&'a Session>,
    pub(crate) effect: Option<Effect>,
    /// The server's public URL, if it has one.
    pub(crate) base: Option<&'a str>,
    pub(crate) is_anonymous: bool,
    pub(crate) is_research: bool,
}

impl<'a> Reading<'a> {
    pub(crate) fn access(&self, tool: Tool) -> Option<Access<'a>> {
        self.grant.authorize(self.library, tool).ok()
    }

    /// Where a person opens a page that has no site of its own. Whoever has no credential names the tenant.
    pub(super) fn reader_url(&self, uri: &PageUri) -> Option<String> {
        self.access(Tool::GetPage)?;
        let endpoint = if self.is_anonymous { format!("/t/{}", self.grant.tenant()) } else { String::new() };
        Some(format!("{}{endpoint}/read/{}", self.base?, uri.place()))
    }

    /// Resources are listed only to a reader who could both list and read the pages with tools.
    pub(super) fn lister(&self) -> Option<Access<'a>> {
        self.access(Tool::GetPage).and(self.access(Tool::ListPages))
    }

    pub(crate) fn open(&self, scope: Scope) -> Result<OpenScope, Failure> {
        self.shards.open_warm(scope).or_else(|cold| {
            block_in_place(|| self.shards.open(*cold, |ticket| self.store.load_shard(ticket)))
                .map_err(Failure::internal)
        })
    }

    /// Opens a selection in the language whose pages have most of the query's words.
    pub(super) fn open_for(&self, query: &str, selection: Selection) -> Result<OpenScope, Failure> {
        let mut best = self.open(selection.scope)?;
        let mut fewest = if selection.alternatives.is_empty() { 0 } else { unknown_words(&best, query) };
        for scope in selection.alternatives {
            if fewest == 0 {
                break;
            }
            let other = self.open(scope)?;
            let unknown = unknown_words(&other, query);
            if unknown < fewest {
                (best, fewest) = (other, unknown);
            }
        }
        Ok(best)
    }

    /// Opens the reader's page at `uri`. Every miss fails in the same way, except in the log.
    pub(crate) fn with_page<T, E: From<Failure>>(
        &mut self,
        access: Access<'_>,
        uri: &PageUri,
        read: impl FnOnce(&Scope, &Page) -> Result<T, E>,
    ) -> Result<T, E> {
        let open = access.scope_of(uri).map(|scope| self.open(scope)).transpose()?;
        let Some((scope, page)) = open.as_ref().and_then(|open| Some((open.scope(), open.page(&uri.path)?))) else {
            let exists =
                block_in_place(|| self.store.page_exists(self.grant.tenant(), uri)).map_err(Failure::internal)?;
            return Err(Failure::NoSuchPage(outcome_of_miss(exists)).into());
        };
        self.record_scope(scope);
        let reply = read(scope, page)?;
        self.event.results.push(uri.to_string());
        Ok(reply)
    }

    /// Whether `get_page` would give the page.
    pub(crate) fn opens(&self, uri: &PageUri) -> Result<bool, Failure> {
        let scope = self.access(Tool::GetPage).and_then(|access| access.scope_of(uri));
        Ok(scope.map(|scope| self.open(scope)).transpose()?.is_some_and(|open| open.page(&uri.path).is_some()))
    }

    /// The scopes that `selector` names, or a refusal that tells the reader what they do have.
    pub(super) fn select(
        &mut self,
        access: Access<'_>,
        selector: &Selector,
        guess: Option<LanguageGuess<'_>>,
    ) -> Result<Vec<Selection>, Refusal> {
        let selections = access.select(selector, guess).map_err(|miss| {
            // A name that no project has is just a client's text.
            let known = selector.project.as_ref().filter(|&project| self.library.shelves.contains_key(project));
            self.event.project = known.map(ToString::to_string);
            Refusal::Explained {
                outcome: outcome_of_miss(self.library.holds(selector)),
                detail: "scope",
                text: explain(&miss),
            }
        })?;
        if let [only] = selections.as_slice() {
            self.record_scope(&only.scope);
        }
        Ok(selections)
    }

    fn record_scope(&mut self, scope: &Scope) {
        self.event.project = Some(scope.project().to_string());
        self.event.deployment = Some(scope.deployment().0.to_string());
    }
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
            format!("That language is not available. Your languages: {}.{hint}", described(each.collect()))
        }
    }
}

pub(super) fn names(items: &[impl Display]) -> String {
    listed(items, ", ", MAX_NAMED)
}

fn listed(items: &[impl Display], separator: &str, most: usize) -> String {
    let shown = items.iter().take(most).map(ToString::to_string).collect::<Vec<_>>().join(separator);
    if items.len() > most { format!("{shown} and {} more", items.len() - most) } else { shown }
}

fn or_none(list: String) -> String {
    if list.is_empty() { "none".to_owned() } else { list }
}
