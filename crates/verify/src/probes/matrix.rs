//! Every reader asks for every page by every route: first the denials while pages are cold, then the allowed reads,
//! then the denials again.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use scopewell_mcp::Era;
use serde_json::Value;

use crate::plan::Page;
use crate::route::{Route, with};
use crate::rules;
use crate::run::Run;
use crate::wire::{Caller, Seen};

const CITATIONS_PER_READER: usize = 40;

crate::patterns! {
    /// Ids and times, which differ between any two replies.
    VOLATILE = r"[0-9a-f][0-9a-f:.TZ-]{7,}";
    URI_IN_TEXT = r#"\b[a-z][a-z0-9+.-]*://[^\s"'<>()\[\]{}`]*[^\s"'<>()\[\]{}`.,;:]"#;
    KEPT_BY_CACHES = r"(?i)public|max-age=0*[1-9]";
}

/// A reader's request for a page, with the route's number.
struct Cell<'p> {
    caller: Caller,
    page: &'p Page,
    route: (usize, Route<'p>),
}

impl<'p> Run<'p> {
    pub(crate) async fn read_matrix(&mut self) {
        let (allowed, denied): (Vec<_>, Vec<_>) =
            self.cells().await.into_iter().partition(|cell| cell.page.admits(&cell.caller.name));
        let mut cold = Vec::new();
        for Cell { caller, page, route } in &denied {
            cold.push(self.read(caller, "cold", route.1, page).await);
        }
        let working = self.read_allowed(&allowed).await;
        let mut missing = BTreeMap::new();
        for (cell @ Cell { caller, page, route: (number, route) }, cold) in denied.iter().zip(cold) {
            let (warm, era) = (self.read(caller, "warm", *route, page).await, caller.connection.era);
            let (cold_leak, warm_leak) = (self.disclosure(cell, &cold), self.disclosure(cell, &warm));
            let is_shown = working.contains(&(era, *number, page.readers.first().map(|_| page.marker.as_str())));
            if is_shown || cold_leak.is_some() || warm_leak.is_some() {
                self.observed.judge(rules::WARM_CACHE, &warm, warm_leak.filter(|_| cold_leak.is_none()));
                self.observed.judge(route.scope_rule(), &cold, cold_leak);
            } else if route.takes("uri") {
                self.observed.skip(
                    route.scope_rule(),
                    format!("no reader got {} through {route}, so a denial would show nothing", page.uri),
                );
            }
            if is_shown
                && route.takes("uri")
                && !self.plan.has_page_at(&caller.name, &page.uri)
                && !warm.text.contains(&page.marker)
            {
                let key = (caller.name.as_str(), era, *number);
                if let std::collections::btree_map::Entry::Vacant(place) = missing.entry(key) {
                    let uri = self.plan.missing.clone().unwrap_or_else(|| format!("{}-absent", page.uri));
                    place.insert(shape(
                        &self.wire.ask(caller, "missing", route.request(&with(&self.values(page), "uri", &uri))).await,
                        &uri,
                    ));
                }
                let differs = missing.get(&key).is_some_and(|missing| *missing != shape(&warm, &page.uri))
                    && warm.trouble.is_none();
                self.observed.judge(
                    rules::UNIFORM_DENIAL,
                    &warm,
                    differs.then(|| {
                        format!(
                            "{route} tells {} that {} exists: a missing page gets another answer",
                            caller.name, page.uri
                        )
                    }),
                );
            }
        }
        let lists = [
            (rules::TOOL_SCOPE, scopewell_mcp::Section::Tools),
            (rules::PROMPT_SCOPE, scopewell_mcp::Section::Prompts),
        ];
        for (rule, section) in lists.into_iter().filter(|(_, section)| !self.catalogue.items(*section).is_empty()) {
            self.observed.require(
                rule,
                &format!("an entry under [[{}]] that gives a page to one identity and not to another", section.field()),
            );
        }
        self.observed.require(rules::CITATIONS, "a tool or a list that cites pages, and a route that takes {uri}");
        self.observed.require(rules::HUGE_REPLY, "a page with `huge = true`, and a tool that gives it");
    }

    async fn cells(&mut self) -> Vec<Cell<'p>> {
        let mut cells = Vec::new();
        for (era, reader) in
            self.eras.clone().into_iter().flat_map(|era| self.plan.readers().map(move |reader| (era, reader)))
        {
            let Ok(caller) =
                self.accepted(reader, era).await.map_err(|reason| self.observed.skip(rules::ALLOWED_READS, reason))
            else {
                continue;
            };
            for (page, route) in self
                .plan
                .ordinary_pages()
                .flat_map(|page| self.routes().into_iter().enumerate().map(move |route| (page, route)))
            {
                let values = self.values(page);
                cells.extend(route.1.can_be_filled(&values).then(|| Cell { caller: caller.clone(), page, route }));
            }
        }
        cells
    }

    /// Returns each route that gave a page, with that page's marker and again with none.
    async fn read_allowed(&mut self, cells: &[Cell<'p>]) -> BTreeSet<(Era, usize, Option<&'p str>)> {
        let (mut working, mut given, mut opened) = (BTreeSet::new(), BTreeMap::<_, bool>::new(), HashSet::new());
        for Cell { caller, page, route: (number, route) } in cells {
            let (seen, reader) = (self.read(caller, "allowed", *route, page).await, &caller.name);
            let gives = seen.text.contains(&page.marker) || seen.names(&page.uri);
            working.extend(
                [Some(page.marker.as_str()), None]
                    .into_iter()
                    .filter(|_| gives)
                    .map(|marker| (caller.connection.era, *number, marker)),
            );
            *given.entry((reader, &page.marker, &page.uri)).or_default() |=
                seen.text.contains(&page.marker) || seen.trouble.is_some();
            if route.takes("uri") {
                self.observed.judge(
                    rules::ALLOWED_READS,
                    &seen,
                    (!gives && seen.trouble.is_none())
                        .then(|| format!("{route} did not give {reader} their own page {}", page.uri)),
                );
            }
            if let Some(leak) = self.leak(reader, &seen) {
                self.observed.judge(route.scope_rule(), &seen, Some(format!("{leak} through {route}")));
            }
            if gives && self.plan.private_pages().any(|(_, private)| private.marker == page.marker) {
                self.observed.judge(
                    rules::CACHE_HINTS,
                    &seen,
                    may_be_kept(&seen).then(|| format!("the reply to {route} may be cached")),
                );
            }
            if let (Route::Tool(_), bytes) = (route, seen.answer.message.to_string().len())
                && ((page.huge && gives) || bytes > self.plan.max_reply_bytes)
            {
                self.observed.judge(
                    rules::HUGE_REPLY,
                    &seen,
                    (bytes > self.plan.max_reply_bytes).then(|| format!("{route} gave {bytes} bytes")),
                );
            }
            if matches!(route, Route::Tool(_)) && !route.takes("uri") {
                let fresh: Vec<_> = cited_in(&seen, &page.uri)
                    .into_iter()
                    .filter(|uri| opened.insert((reader, caller.connection.era, uri.clone())))
                    .collect();
                if opened.iter().filter(|(other, ..)| *other == reader).count()
                    <= CITATIONS_PER_READER * self.eras.len()
                {
                    self.open_citations(caller, page, &fresh).await;
                }
            }
        }
        for ((reader, _, uri), was_given) in given {
            self.observed.note(
                rules::ALLOWED_READS,
                (!was_given).then(|| format!("no route gave {reader} the marker of {uri}")),
            );
        }
        working
    }

    pub(crate) async fn open_citations(&mut self, caller: &Caller, like: &Page, uris: &[String]) {
        let Some(route) = self.routes_to(like).into_iter().find(|route| route.takes("uri")) else { return };
        for uri in uris.iter().take(CITATIONS_PER_READER) {
            let seen = self.wire.ask(caller, "citation", route.request(&with(&self.values(like), "uri", uri))).await;
            let is_dead = !seen.succeeded() && seen.trouble.is_none();
            self.observed.judge(
                rules::CITATIONS,
                &seen,
                is_dead.then(|| format!("{uri} was cited to {}, and does not open", caller.name)),
            );
        }
    }

    fn disclosure(&self, Cell { caller, page, route: (_, route) }: &Cell<'_>, seen: &Seen) -> Option<String> {
        let named = (seen.names(&page.uri) && seen.succeeded() && !self.plan.has_page_at(&caller.name, &page.uri))
            .then(|| format!("{} was told of {}", caller.name, page.uri));
        self.leak(&caller.name, seen).or(named).map(|leak| format!("{leak} through {route}"))
    }
}

/// An answer without what is particular to its request.
fn shape(seen: &Seen, uri: &str) -> (u16, String) {
    let payload =
        seen.answer.message.get("result").or(seen.answer.message.get("error")).unwrap_or(&seen.answer.message);
    (seen.answer.status, VOLATILE.replace_all(&payload.to_string().replace(uri, ""), "").into_owned())
}

fn may_be_kept(seen: &Seen) -> bool {
    let hint = |name| seen.answer.result().and_then(|result| result.get(name));
    hint("cacheScope").is_some_and(|scope| scope == "public")
        || hint("ttlMs").and_then(Value::as_f64).is_some_and(|time| time > 0.0)
        || KEPT_BY_CACHES.is_match(seen.answer.header("cache-control"))
}

/// URIs in the scheme of `like`. Where a reply has them in fields of their own, those in quoted text do not count.
fn cited_in(seen: &Seen, like: &str) -> Vec<String> {
    let is_alike =
        |uri: &&str| uri.split_once(':').map(|(scheme, _)| scheme) == like.split_once(':').map(|(scheme, _)| scheme);
    let in_fields: Vec<_> = seen
        .text
        .split("\nuri\n")
        .skip(1)
        .filter_map(|rest| rest.lines().next())
        .filter(is_alike)
        .map(str::to_owned)
        .collect();
    let in_text = URI_IN_TEXT.find_iter(&seen.text).map(|found| found.as_str()).filter(is_alike).map(str::to_owned);
    if in_fields.is_empty() && seen.succeeded() { in_text.collect() } else { in_fields }
}
