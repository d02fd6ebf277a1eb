//! The list of resources, which gives names without giving pages.

use std::sync::Arc;

use scopewell_mcp::{Era, Section};
use serde_json::json;

use crate::reply::Seen;
use crate::route::Request;
use crate::rules;
use crate::run::Run;
use crate::wire::Caller;

const MAX_LIST_PAGES: usize = 50;
const LISTED_PAGES_OPENED: usize = 5;

/// An answer, and what is wrong with it.
type Verdicts = Vec<(Arc<Seen>, Option<String>)>;

impl Run<'_> {
    pub(crate) async fn try_listings(&mut self, era: Era) {
        if !self.has_resources {
            return;
        }
        let (mut verdicts, mut has_named) = (Vec::new(), false);
        for caller in self.callers_in(era).await {
            has_named |= self.list(&caller, &mut verdicts).await;
        }
        for (seen, fault) in verdicts {
            self.observed.judge_if(has_named || seen.trouble.is_some(), rules::LISTING_SCOPE, &seen, fault);
        }
        self.observed.excuse(rules::LISTING_SCOPE, "the server lists none of the plan's objects, even to its readers");
    }

    /// Returns whether it named one of the caller's own pages.
    async fn list(&mut self, caller: &Caller, verdicts: &mut Verdicts) -> bool {
        let (mut params, mut own, reader) = (json!({}), Vec::new(), &caller.name);
        for _ in 0..MAX_LIST_PAGES {
            let seen = self.wire.ask(caller, "listing", &Request::new(Section::Resources.method(), params)).await;
            let pages = self.plan.objects().filter_map(|page| Some((page, page.uri.as_deref()?)));
            let (theirs, others): (Vec<_>, Vec<_>) =
                pages.filter(|(_, uri)| seen.names(uri)).partition(|(_, uri)| self.plan.has_page_at(reader, uri));
            own.extend(theirs);
            let cursor = seen.answer.message.pointer("/result/nextCursor").filter(|cursor| cursor.is_string()).cloned();
            let told = others.first().map(|(page, _)| format!("resources/list told {reader} of {page}"));
            let fault = told.or_else(|| self.leak(reader, &seen));
            verdicts.push((seen, fault));
            let Some(cursor) = cursor else {
                if let Some((first, _)) = own.first() {
                    let uris = Vec::from_iter(own.iter().take(LISTED_PAGES_OPENED).map(|(_, uri)| *uri));
                    self.open_citations(caller, first, &uris).await;
                }
                return !own.is_empty();
            };
            params = json!({"cursor": cursor});
        }
        self.observed.skip(rules::LISTING_SCOPE, format!("the list of resources has more than {MAX_LIST_PAGES} pages"));
        true
    }
}
