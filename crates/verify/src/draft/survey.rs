//! Each identity lists what it can, and opens what it finds there. It asks only for ids that it was shown.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use scopewell_catalogue::{ArgumentKind, Catalogue, NamePattern};
use scopewell_client::bearing;
use scopewell_egress::is_confidential;
use scopewell_mcp::{Era, Section};
use serde_json::json;
use url::Url;

use super::DraftIdentity;
use super::calls::{DraftCall, calls_of, placeholders_of};
use super::records::{Record, UNKNOWN_KIND, records_in};
use crate::knowledge::{Vocabulary, words_of};
use crate::purpose::Purpose;
use crate::reply::{Echoes, Growth, Seen, first_difference};
use crate::route::{Filling, QUERY, Request, Values};
use crate::wire::{Caller, Wire};

const MAX_REQUESTS: usize = 10_000;
/// Of each kind, for each set of readers.
const OBJECTS_OPENED: usize = 6;
const RESOURCES_READ: usize = 200;
/// A project, its tasks, and their files.
const LEVELS: usize = 3;
const LARGEST_PAGE: i64 = 100;

pub(super) struct Survey {
    wire: Wire,
    callers: Vec<Caller>,
    pub(super) tenants: BTreeMap<String, Option<String>>,
    pub(super) catalogues: BTreeMap<String, Catalogue>,
    pub(super) calls: Vec<DraftCall>,
    pub(super) found: Vec<Found>,
    pub(super) answers: Vec<Answered>,
    /// For a tool, the records in its lists that are of no known kind, each with its reader.
    unplaced: BTreeMap<String, Vec<(Caller, Record)>>,
}

pub(super) struct Found {
    pub(super) record: Record,
    pub(super) readers: BTreeSet<String>,
    is_opened: bool,
}

pub(super) struct Answered {
    pub(super) reader: String,
    /// Its place in `calls`. `None` for a resource.
    call: Option<usize>,
    /// The place in `found` of what it was about.
    about: Option<usize>,
    pub(super) seen: Arc<Seen>,
    /// The answer to the same request, which shows what is volatile.
    pub(super) again: Arc<Seen>,
}

impl Survey {
    pub(super) async fn open(url: &Url, identities: &[DraftIdentity], safe: &[NamePattern]) -> Result<Self, String> {
        if !is_confidential(url) {
            return Err("a token is sent only over https, or to loopback".to_owned());
        }
        let (callers, tenants, catalogues, calls, found, answers, unplaced) = Default::default();
        let mut survey =
            Self { wire: Wire::new(url, MAX_REQUESTS)?, callers, tenants, catalogues, calls, found, answers, unplaced };
        for DraftIdentity { name, variable, tenant } in identities {
            if survey.tenants.insert(name.clone(), tenant.clone()).is_some() {
                return Err(format!("two identities are named {name}"));
            }
            let token = std::env::var(variable).map_err(|_| format!("the variable of {name} is not set"))?;
            let caller = survey.greet(name, url, token.trim()).await?;
            let catalogue = Catalogue::capture(&caller.connection, BTreeSet::new(), &caller.headers).await;
            let catalogue = catalogue.map_err(|error| error.to_string())?;
            let known = BTreeSet::from_iter(survey.calls.iter().map(|known| known.route().to_string()));
            survey.calls.extend(
                calls_of(&catalogue, Some(safe)).into_iter().filter(|call| !known.contains(&call.route().to_string())),
            );
            survey.catalogues.insert(name.clone(), catalogue);
            survey.callers.push(caller);
        }
        Ok(survey)
    }

    async fn greet(&self, name: &str, url: &Url, token: &str) -> Result<Caller, String> {
        let mut refusal = String::new();
        for era in [Era::Modern, Era::Legacy] {
            let caller = self.wire.call_as(name, self.wire.endpoint_at(url)?, era, bearing(Some(token))).await?;
            match &caller.refusal {
                Some(reason) => refusal.clone_from(reason),
                None => return Ok(caller),
            }
        }
        Err(format!("{name} was not let in: {refusal}"))
    }

    pub(super) async fn close(&self) {
        for caller in &self.callers {
            caller.connection.close(&caller.headers).await;
        }
    }

    pub(super) async fn look_around(&mut self) -> Result<(), String> {
        for caller in self.callers.clone() {
            self.list_resources(&caller);
            for place in 0..self.calls.len() {
                self.ask(&caller, place, None).await?;
            }
        }
        self.search_widely().await?;
        self.guess_kinds().await;
        for _ in 0..LEVELS {
            self.open_found().await?;
        }
        self.note_refusals();
        Ok(())
    }

    fn list_resources(&mut self, caller: &Caller) {
        let listed = self.catalogues.get(&caller.name).map(|catalogue| catalogue.items(Section::Resources).to_vec());
        for item in listed.unwrap_or_default().iter().take(RESOURCES_READ) {
            let values = Values::from([("uri".to_owned(), Section::Resources.name_of(item).to_owned())]);
            let title = item.get("title").or(item.get("name")).and_then(|title| title.as_str()).map(str::to_owned);
            self.note(&caller.name, Record { placeholder: "uri".to_owned(), values, title });
        }
    }

    /// Some things are only ever found by a search.
    async fn search_widely(&mut self) -> Result<(), String> {
        for caller in self.callers.clone() {
            for place in 0..self.calls.len() {
                for query in ["", "e", "the"] {
                    let values = Values::from([(QUERY.to_owned(), query.to_owned())]);
                    if self.calls.get(place).is_some_and(|call| call.route().takes(QUERY)) {
                        self.ask_with(&caller, place, None, &values).await?;
                    }
                }
            }
        }
        Ok(())
    }

    /// `search_candidates` may list what `get_application` opens. It does if that gives the same title for the id.
    async fn guess_kinds(&mut self) {
        for records in std::mem::take(&mut self.unplaced).into_values() {
            let Some((caller, sample)) = records.iter().find(|(_, record)| record.title.is_some()) else { continue };
            let Some(placeholder) = self.placeholder_that_opens(caller, sample).await else { continue };
            for (caller, Record { values, title, .. }) in records {
                let values = values.into_values().map(|id| (placeholder.clone(), id)).collect();
                self.note(&caller.name, Record { placeholder: placeholder.clone(), values, title });
            }
        }
    }

    async fn placeholder_that_opens(&self, caller: &Caller, sample: &Record) -> Option<String> {
        let (id, title) = (sample.values.get(UNKNOWN_KIND)?, sample.title.as_ref()?);
        for call in self.calls.iter().filter(|call| call.is_safe && !call.route().takes(QUERY)) {
            let Ok([placeholder]) = <[String; 1]>::try_from(call.route().placeholders()) else { continue };
            if self.found.iter().any(|found| found.record.placeholder == placeholder) {
                continue;
            }
            let seen = self
                .wire
                .ask(caller, "draft", &call.route().request(vec![Filling::Text(id.clone())], &call.described))
                .await;
            if seen.is_served() && seen.holds(title) {
                return Some(placeholder);
            }
        }
        None
    }

    async fn open_found(&mut self) -> Result<(), String> {
        let mut opened = BTreeMap::<_, usize>::new();
        for place in 0..self.found.len() {
            let Some(found) = self.found.get_mut(place) else { continue };
            let alike = opened.entry((found.record.placeholder.clone(), found.readers.clone())).or_default();
            *alike += 1;
            if *alike > OBJECTS_OPENED || std::mem::replace(&mut found.is_opened, true) {
                continue;
            }
            let (readers, uri) = (found.readers.clone(), found.record.values.get("uri").cloned());
            for caller in self.callers.clone().iter().filter(|caller| readers.contains(&caller.name)) {
                if let Some(uri) = &uri {
                    let (seen, again) =
                        self.ask_twice(caller, &Request::new("resources/read", json!({"uri": uri}))).await;
                    self.answers.push(Answered {
                        reader: caller.name.clone(),
                        call: None,
                        about: Some(place),
                        seen,
                        again,
                    });
                }
                for call in 0..self.calls.len() {
                    self.ask(caller, call, Some(place)).await?;
                }
            }
        }
        Ok(())
    }

    /// Makes the call if it is safe, and is about that object or, like it, about none.
    async fn ask(&mut self, caller: &Caller, call: usize, about: Option<usize>) -> Result<(), String> {
        let values = about.and_then(|place| self.found.get(place)).map(|found| found.record.values.clone());
        if self.calls.get(call).is_some_and(|call| call.route().is_aimed() == values.is_some()) {
            self.ask_with(caller, call, about, &values.unwrap_or_default()).await?;
        }
        Ok(())
    }

    async fn ask_with(
        &mut self,
        caller: &Caller,
        place: usize,
        about: Option<usize>,
        values: &Values,
    ) -> Result<(), String> {
        let Some(call) = self.calls.get(place).filter(|call| call.is_safe) else { return Ok(()) };
        let fillings =
            call.route().placeholders().iter().map(|name| values.get(name).cloned().map(Filling::Text)).collect();
        let Some(fillings) = fillings else { return Ok(()) };
        let mut request = call.route().request(fillings, &call.described);
        for size in call
            .described
            .iter()
            .filter(|size| size.kind == ArgumentKind::Number && Purpose::of(&size.name()) == Purpose::PageSize)
        {
            request = request.with_argument(&size.path, size.maximum.unwrap_or(LARGEST_PAGE).min(LARGEST_PAGE).into());
        }
        let (seen, again) = self.ask_twice(caller, &request).await;
        if let Some(trouble) = &seen.trouble {
            return Err(format!("{}, as {}: {trouble}", call.route(), caller.name));
        }
        // A part is named with its whole, where some call takes both.
        let together = BTreeSet::from_iter(
            self.calls
                .iter()
                .filter(|call| !call.call.writes)
                .map(|call| BTreeSet::from_iter(call.route().placeholders())),
        );
        let records = if seen.is_served() {
            records_in(&seen, &again, &placeholders_of(&self.calls), &call.noun)
        } else {
            Vec::new()
        };
        let (unplaced, records): (Vec<_>, Vec<_>) =
            records.into_iter().partition(|record| record.placeholder == UNKNOWN_KIND);
        if about.is_none() {
            self.unplaced
                .entry(call.call.name.clone())
                .or_default()
                .extend(unplaced.into_iter().map(|record| (caller.clone(), record)));
        }
        for mut record in records.into_iter().filter(|record| !values.contains_key(&record.placeholder)) {
            for (name, value) in values.iter().filter(|(name, _)| *name != QUERY) {
                if together.iter().any(|names| names.contains(name) && names.contains(&record.placeholder)) {
                    record.values.insert(name.clone(), value.clone());
                }
            }
            self.note(&caller.name, record);
        }
        self.answers.push(Answered { reader: caller.name.clone(), call: Some(place), about, seen, again });
        Ok(())
    }

    async fn ask_twice(&self, caller: &Caller, request: &Request) -> (Arc<Seen>, Arc<Seen>) {
        (self.wire.ask(caller, "draft", request).await, self.wire.ask(caller, "draft", request).await)
    }

    /// Two tenants may each have a ticket 1, and then their titles differ.
    fn note(&mut self, reader: &str, record: Record) {
        let tenant = self.tenants.get(reader).cloned().flatten();
        let is_same = |known: &&mut Found| {
            let is_colleagues = known
                .readers
                .iter()
                .any(|other| other == reader || (tenant.is_some() && self.tenants.get(other) == Some(&tenant)));
            let name = &record.placeholder;
            let is_same_id =
                known.record.placeholder == *name && known.record.values.get(name) == record.values.get(name);
            is_same_id && (is_colleagues || known.record.title == record.title)
        };
        match self.found.iter_mut().find(is_same) {
            Some(known) => {
                known.readers.insert(reader.to_owned());
                known.record.values.extend(record.values);
                known.record.title = known.record.title.take().or(record.title);
            }
            None => self.found.push(Found { record, readers: BTreeSet::from([reader.to_owned()]), is_opened: false }),
        }
    }

    /// An identity is taken to be refused a call that it is not shown, or that served it never and another at times.
    fn note_refusals(&mut self) {
        for (place, DraftCall { call, section, .. }) in self.calls.iter_mut().enumerate() {
            let asked = || self.answers.iter().filter(|answer| answer.call == Some(place));
            for (name, catalogue) in &self.catalogues {
                let mut own = asked().filter(|answer| answer.reader == *name).peekable();
                let was_refused = own.peek().is_some() && own.all(|answer| !answer.seen.is_served());
                if catalogue.named(*section, &call.name).is_empty()
                    || (was_refused && asked().any(|answer| answer.seen.is_served()))
                {
                    call.refused.push(name.clone());
                }
            }
        }
    }

    /// Whether an answer was asked for by this object's own id, and not by that of the whole that it is part of.
    pub(super) fn is_about(&self, answer: &Answered, place: usize) -> bool {
        let own = self.found.get(place).map_or("", |found| &found.record.placeholder);
        let takes_it = answer.call.and_then(|call| self.calls.get(call)).is_none_or(|call| call.route().takes(own));
        answer.about == Some(place) && takes_it && answer.seen.is_served()
    }

    pub(super) fn same_for_all(&self) -> BTreeSet<String> {
        let mut same = BTreeSet::new();
        for (place, call) in self.calls.iter().enumerate().filter(|(_, call)| !call.route().is_aimed()) {
            let served = self.answers.iter().filter(|answer| answer.call == Some(place) && answer.seen.is_served());
            let answers = Vec::from_iter(served.map(|answer| [Arc::clone(&answer.seen), Arc::clone(&answer.again)]));
            let is_like = |pair: &[[Arc<Seen>; 2]]| matches!(pair, [one, other] if first_difference(one, other, &Echoes::default(), Growth::Compared).is_none());
            if answers.len() == self.callers.len() && answers.windows(2).all(is_like) {
                same.insert(call.call.name.clone());
            }
        }
        same
    }

    pub(super) fn vocabulary(&self) -> Vocabulary {
        let described: String = self
            .catalogues
            .values()
            .map(|catalogue| catalogue.with(Section::Resources, Vec::new()).to_lock())
            .collect();
        Vocabulary::of(&described, &[], self.answers.iter().map(|answer| &*answer.seen))
    }

    /// All that an identity was shown, and its words.
    pub(super) fn shown_to(&self, reader: &str) -> (String, BTreeSet<String>) {
        let own = self.answers.iter().filter(|answer| answer.reader == reader);
        let text: String = own.map(|answer| answer.seen.text.as_str()).collect();
        let words = words_of(&text).collect();
        (text, words)
    }
}
