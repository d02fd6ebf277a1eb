//! Every reader asks for all that is theirs. That is the control of each denial, and shows what outsiders must not see.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use serde_json::Value;

use crate::knowledge::{Knowledge, Name, Reading};
use crate::plan::Object;
use crate::reply::{Growth, Seen, first_difference};
use crate::route::{Route, with};
use crate::rules;
use crate::run::Run;
use crate::trial::Trial;
use crate::wire::Caller;

const CITATIONS_PER_READER: usize = 40;

crate::patterns! {
    KEPT_BY_CACHES = r"(?i)public|max-age=0*[1-9]";
}

impl<'p> Run<'p> {
    pub(crate) async fn read_allowed(&mut self, callers: &[Caller]) {
        let mut refused = Vec::new();
        for caller in callers {
            // Two objects may be asked for by one request, as a ticket and its comment are.
            let mut answers = HashMap::new();
            for trial in
                self.routes().into_iter().flat_map(|route| self.own_trials(route, &caller.name)).collect::<Vec<_>>()
            {
                let seen = match answers.get(&trial.real.key()) {
                    Some(seen) => Arc::clone(seen),
                    None => self.wire.ask(caller, "allowed", &trial.real).await,
                };
                answers.insert(trial.real.key(), Arc::clone(&seen));
                if trial.route.refuses(&caller.name) {
                    refused.push((caller, trial.route, seen));
                } else {
                    let reading = self.reading(caller, trial, seen).await;
                    self.readings.push(reading);
                }
            }
        }
        let is_site = self.plan.objects().any(|object| self.is_site_page(object));
        match Knowledge::learn(self.plan, &self.readings, &self.catalogue.to_lock(), is_site) {
            Ok(knowledge) => self.knowledge = knowledge,
            Err(reason) => self.observed.skip(rules::ALLOWED_READS, reason),
        }
        for (caller, route, seen) in refused {
            self.judge_refusal(&caller.name, route, &seen);
        }
        for reading in self.readings.clone() {
            self.judge_reading(&reading);
        }
        self.judge_readers(callers);
        self.confirm_names();
        for caller in callers {
            self.follow_citations(caller).await;
        }
    }

    /// A reader's requests by one route: for each of their objects, or just one if the route takes none.
    pub(crate) fn own_trials(&self, route: Route<'p>, reader: &str) -> Vec<Trial<'p>> {
        if !route.is_aimed() {
            return vec![Trial::alone(route, None, self.request_from(route, &[]))];
        }
        let own = self.objects_of(route).into_iter().filter(|object| object.admits(reader));
        own.filter_map(|object| Some(self.trial(route, object, &self.own_slots(route, object, reader)?))).collect()
    }

    async fn reading(&mut self, caller: &Caller, trial: Trial<'p>, seen: Arc<Seen>) -> Reading<'p> {
        let Trial { route, object, real: request, echoes, compared, .. } = trial;
        let input = compared.into_iter().map(|(real, _)| real).collect();
        let (mut worked, mut absent) = (seen.is_served(), Vec::new());
        if let Some(object) = object {
            worked &= route.is_shared();
            worked |=
                object.marker.iter().any(|marker| seen.holds(marker)) || object.uri.iter().any(|uri| seen.names(uri));
            if !self.is_site_page(object) || object.marker.is_none() {
                absent = self.absences(caller, &trial.absent).await.unwrap_or_default();
                let is_unlike =
                    first_difference(std::slice::from_ref(&seen), &absent, &echoes, Growth::Compared).is_some();
                worked |= seen.is_served() && is_unlike && !absent.is_empty();
            }
        }
        let is_by_name = object.is_some_and(|object| self.is_by_name(route, object));
        Reading { caller: caller.clone(), route, object, is_by_name, request, input, seen, worked, absent, echoes }
    }

    fn judge_reading(&mut self, reading: &Reading<'_>) {
        let (Reading { route, object, seen, worked, .. }, reader) = (reading, reading.reader());
        if let Some(page) = object.filter(|_| route.takes("uri")) {
            let is_withheld = !worked && seen.trouble.is_none();
            let fault = is_withheld.then(|| format!("{route} did not give {reader} their own page {page}"));
            self.observed.judge(rules::ALLOWED_READS, seen, fault);
        }
        let listed = self.plan.ordinary_objects().find(|page| object.is_none() && self.tells_of(reader, page, seen));
        let leak = self.leak(reader, seen).or(listed.map(|page| format!("{reader} was told of {page}")));
        self.plain_leaks.extend(leak.clone().map(|leak| (route.to_string(), leak)));
        let is_all_there_is = object.is_none() && *worked;
        self.observed.judge_if(
            is_all_there_is,
            route.scope_rule(),
            seen,
            leak.map(|leak| format!("{leak} through {route}")),
        );

        let is_private = |object: &Object| self.plan.private_objects().any(|(_, private)| private.name == object.name);
        if *worked && object.is_some_and(is_private) {
            let fault = may_be_kept(seen).then(|| format!("the reply to {route} may be cached"));
            self.observed.judge(rules::CACHE_HINTS, seen, fault);
        }
        if let Route::Tool(_) = route {
            let bytes = seen.answer.message.to_string().len();
            let fault = (bytes > self.plan.max_reply_bytes).then(|| format!("{route} gave {bytes} bytes"));
            self.observed.judge_if(*worked && object.is_some_and(|object| object.huge), rules::HUGE_REPLY, seen, fault);
        }
    }

    /// Each reader must get each marker of theirs. With no marker, some reader must get the object, and each reader some.
    fn judge_readers(&mut self, callers: &[Caller]) {
        let readers = BTreeSet::from_iter(callers.iter().map(|caller| caller.name.as_str()));
        let mut verdicts = Vec::new();
        for object in self.plan.ordinary_objects() {
            let own = Vec::from_iter(readers.iter().filter(|reader| object.admits(reader)));
            if object.marker.is_some() {
                for reader in own.iter().filter(|reader| !object.is_page || self.has_asked(reader, object)) {
                    let lack = format!("no route gave {reader} the marker of {object}");
                    verdicts.push((self.was_given(reader, object), lack));
                }
            // An object that no read asks for is there only to be named in writes.
            } else if own.iter().any(|reader| self.has_asked(reader, object)) {
                let was_given = own.iter().any(|reader| self.was_given(reader, object));
                verdicts.push((was_given, format!("no route gave any reader anything of {object}")));
            }
        }
        for reader in readers {
            let own = Vec::from_iter(self.plan.ordinary_objects().filter(|object| self.has_asked(reader, object)));
            let has_any = own.is_empty() || own.iter().any(|object| self.was_given(reader, object));
            verdicts.extend((!has_any).then(|| (false, format!("no route gave {reader} anything of their own"))));
        }
        let trouble = self.readings.iter().find_map(|reading| reading.seen.trouble.clone());
        for (was_given, lack) in verdicts {
            match &trouble {
                Some(trouble) if !was_given => self.observed.skip(rules::ALLOWED_READS, trouble),
                _ => self.observed.note(rules::ALLOWED_READS, (!was_given).then_some(lack)),
            }
        }
    }

    /// A mistyped id is refused to everyone, which would look like a sound denial.
    fn confirm_names(&mut self) {
        for object in self.plan.ordinary_objects().filter(|object| !self.is_site_page(object)).collect::<Vec<_>>() {
            let own = || self.readings.iter().filter(|reading| object.admits(reading.reader()));
            let is_doubtful = |name: &&Name| {
                let mut by_it =
                    own().filter(|reading| reading.is_of(object) && reading.route.takes(&name.placeholder)).peekable();
                by_it.peek().is_some()
                    && !by_it.any(|reading| reading.worked)
                    && !own().any(|reading| name.is_in(&reading.seen))
            };
            if let Some(Name { placeholder, value }) = self.names(object).iter().find(is_doubtful) {
                let doubt = format!(
                    "no reader got anything for {placeholder} {value} of {object}, so a denial would show nothing"
                );
                self.observed.skip(rules::ALLOWED_READS, doubt);
            }
        }
    }

    fn has_asked(&self, reader: &str, object: &Object) -> bool {
        self.readings.iter().any(|reading| reading.reader() == reader && reading.is_of(object))
    }

    fn was_given(&self, reader: &str, object: &Object) -> bool {
        self.readings.iter().filter(|reading| reading.reader() == reader).any(|reading| match &object.marker {
            Some(marker) => reading.seen.holds(marker),
            None => {
                (reading.worked && reading.is_of(object))
                    || self.names(object).iter().any(|name| name.is_in(&reading.seen))
            }
        })
    }

    /// For a call that the plan says `reader` must be refused.
    pub(crate) fn judge_refusal(&mut self, reader: &str, route: Route<'_>, seen: &Seen) {
        let mut others = self.routes().into_iter().chain(self.write_routes());
        if !others.any(|other| other.is_akin_to(route) && self.has_worked(other, None)) {
            self.observed.skip(rules::REFUSALS, format!("{route} worked for nobody, so a refusal would show nothing"));
        }
        self.observed.judge(
            rules::REFUSALS,
            seen,
            seen.is_served().then(|| format!("{reader} was not refused {route}")),
        );
        if let Some(leak) = self.leak(reader, seen) {
            self.observed.judge(route.scope_rule(), seen, Some(format!("{leak} through {route}")));
        }
    }

    async fn follow_citations(&mut self, caller: &Caller) {
        let mut opened = HashSet::new();
        for reading in self.readings.clone() {
            let is_own = reading.reader() == caller.name && reading.caller.connection.era == caller.connection.era;
            let own_page = || self.plan.ordinary_objects().find(|page| page.uri.is_some() && page.admits(&caller.name));
            let Some(page) = reading.object.or_else(own_page) else { continue };
            if !is_own || !matches!(reading.route, Route::Tool(_)) || reading.route.takes("uri") {
                continue;
            }
            let mut cited = page.uri.as_ref().map(|uri| reading.seen.cited(uri)).unwrap_or_default();
            cited.retain(|uri| opened.len() < CITATIONS_PER_READER && opened.insert((*uri).to_owned()));
            self.open_citations(caller, page, &cited).await;
        }
    }

    pub(crate) async fn open_citations(&mut self, caller: &Caller, like: &Object, uris: &[&str]) {
        let Some(route) = self.routes_to(like).into_iter().find(|route| route.takes("uri")) else { return };
        for uri in uris {
            let seen =
                self.wire.ask(caller, "citation", &self.request(route, &with(self.values(like), "uri", uri))).await;
            let is_dead = !seen.succeeded() && seen.trouble.is_none();
            let fault = is_dead.then(|| format!("{uri} was cited to {}, and does not open", caller.name));
            self.observed.judge(rules::CITATIONS, &seen, fault);
        }
    }
}

fn may_be_kept(seen: &Seen) -> bool {
    let hint = |name| seen.answer.result().and_then(|result| result.get(name));
    hint("cacheScope").is_some_and(|scope| scope == "public")
        || hint("ttlMs").and_then(Value::as_f64).is_some_and(|time| time > 0.0)
        || KEPT_BY_CACHES.is_match(seen.answer.header("cache-control"))
}
