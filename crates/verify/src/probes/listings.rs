//! Lists and completions, which give names without giving pages.

use scopewell_mcp::{Era, Section};
use serde_json::{Value, json};

use crate::plan::Page;
use crate::rules::{self, Rule};
use crate::run::Run;
use crate::wire::{Caller, Seen};

const MAX_LIST_PAGES: usize = 50;
const LISTED_PAGES_OPENED: usize = 5;

/// An answer, and what is wrong with it.
type Verdicts = Vec<(Seen, Option<String>)>;

impl Run<'_> {
    pub(crate) async fn try_listings(&mut self, era: Era) {
        let (mut listings, mut completions, mut shown) = (Vec::new(), Vec::new(), [false; 2]);
        for reader in self.plan.readers().filter(|_| self.catalogue.offers("resources")).collect::<Vec<_>>() {
            let Ok(caller) = self.accepted(reader, era).await else { continue };
            shown[0] |= self.list(&caller, &mut listings).await;
            for page in self.plan.ordinary_pages().filter(|_| self.catalogue.offers("completions")) {
                let Some((seen, is_named)) = self.complete(&caller, page).await else { continue };
                let is_own = self.plan.has_page_at(reader, &page.uri);
                shown[1] |= is_own && is_named;
                completions
                    .push((seen, (is_named && !is_own).then(|| format!("a completion told {reader} of {}", page.uri))));
            }
        }
        self.conclude(rules::LISTING_SCOPE, listings, shown[0]);
        self.conclude(rules::COMPLETION_SCOPE, completions, shown[1]);
    }

    /// A server that names no page even to its reader does not have the feature.
    fn conclude(&mut self, rule: Rule, verdicts: Verdicts, is_shown: bool) {
        for (seen, fault) in
            verdicts.into_iter().filter(|(seen, fault)| is_shown || fault.is_some() || seen.trouble.is_some())
        {
            self.observed.judge(rule, &seen, fault);
        }
    }

    /// Returns whether it named one of the caller's own pages.
    async fn list(&mut self, caller: &Caller, verdicts: &mut Verdicts) -> bool {
        let (mut params, mut own, reader) = (json!({}), Vec::new(), &caller.name);
        for _ in 0..MAX_LIST_PAGES {
            let seen = self.wire.ask(caller, "listing", (Section::Resources.method(), params)).await;
            let (theirs, others): (Vec<_>, Vec<_>) = self
                .plan
                .pages
                .values()
                .filter(|page| seen.names(&page.uri))
                .partition(|page| self.plan.has_page_at(reader, &page.uri));
            own.extend(theirs);
            let cursor = seen.answer.message.pointer("/result/nextCursor").filter(|cursor| cursor.is_string()).cloned();
            let fault = others
                .first()
                .map(|page| format!("resources/list told {reader} of {}", page.uri))
                .or_else(|| self.leak(reader, &seen));
            verdicts.push((seen, fault));
            let Some(cursor) = cursor else {
                if let Some(first) = own.first() {
                    self.open_citations(
                        caller,
                        first,
                        &Vec::from_iter(own.iter().take(LISTED_PAGES_OPENED).map(|page| page.uri.clone())),
                    )
                    .await;
                }
                return !own.is_empty();
            };
            params = json!({"cursor": cursor});
        }
        self.observed.skip(rules::LISTING_SCOPE, format!("the list of resources has more than {MAX_LIST_PAGES} pages"));
        true
    }

    /// Completes the last parameter of the page's template, and says whether the page's own value came back.
    async fn complete(&self, caller: &Caller, page: &Page) -> Option<(Seen, bool)> {
        let (template, mut values) =
            self.templates.iter().find_map(|template| Some((template, template.values_in(&page.uri)?)))?;
        let (name, value) = values.pop()?;
        let typed: String = value.chars().take(2).collect();
        let params = json!({"ref": {"type": "ref/resource", "uri": template.as_str()}, "argument": {"name": name, "value": typed}, "context": {"arguments": Value::from_iter(values)}});
        let seen = self.wire.ask(caller, "completion", ("completion/complete", params)).await;
        let is_named = seen
            .answer
            .message
            .pointer("/result/completion/values")
            .and_then(Value::as_array)
            .is_some_and(|offered| offered.contains(&value.into()));
        Some((seen, is_named))
    }
}
