//! Every outsider asks for every object by every route: some while they are cold, and all once a reader has had them.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use crate::plan::Object;
use crate::reply::Seen;
use crate::route::Route;
use crate::rules;
use crate::run::Run;
use crate::trial::{Finding, Trial};
use crate::wire::Caller;

impl<'p> Run<'p> {
    pub(crate) async fn read_matrix(&mut self) {
        let mut callers = Vec::new();
        for era in self.eras.clone() {
            callers.push(self.callers_in(era).await);
        }
        let cold = self.ask_cold(callers.first().map_or(&[], Vec::as_slice)).await;
        self.read_allowed(&callers.concat()).await;

        // A route that refused a cold object and gives a warm one has a cache at fault.
        let mut sound_when_cold = self.routes();
        for (caller, route, object, seen) in cold {
            let Some(trial) = self.foreign_trial(route, object, &caller.name) else { continue };
            let finding = self.examine(&caller, &trial, seen).await;
            sound_when_cold.retain(|sound| *sound != route || finding.breach(&trial).is_none());
            self.judge_denial(&trial, &finding);
        }
        for callers in &callers {
            for route in self.routes() {
                for object in self.objects_of(route) {
                    self.ask_warm(callers, route, object, sound_when_cold.contains(&route)).await;
                }
            }
        }
    }

    /// An object is cold only once. So of each kind, outsiders ask first for every other one, and readers for the rest.
    async fn ask_cold(&mut self, callers: &[Caller]) -> Vec<(Caller, Route<'p>, &'p Object, Arc<Seen>)> {
        let (mut of_its_kind, mut cold, mut asked) = (BTreeMap::<_, usize>::new(), Vec::new(), HashSet::new());
        for object in self.plan.ordinary_objects() {
            let kind = self.kind_of(object);
            if *of_its_kind.entry(kind).and_modify(|count| *count += 1).or_default() % 2 == 1 {
                continue;
            }
            for route in self.routes().into_iter().filter(|&route| self.is_about(route, object)) {
                for caller in callers {
                    let Some(trial) = self.foreign_trial(route, object, &caller.name) else { continue };
                    if asked.insert((&caller.name, trial.real.key())) {
                        cold.push((caller.clone(), route, object, self.wire.ask(caller, "cold", &trial.real).await));
                    }
                }
            }
        }
        cold
    }

    async fn ask_warm(&mut self, callers: &[Caller], route: Route<'p>, object: &'p Object, was_sound: bool) {
        if let Some(owner) = callers.iter().find(|caller| object.admits(&caller.name) && !route.refuses(&caller.name))
            && let Some(slots) = self.slots(route, object, &owner.name)
        {
            self.wire.ask(owner, "allowed", &self.request_from(route, &slots)).await;
        }
        for caller in callers {
            let whole = self.foreign_trial(route, object, &caller.name);
            for trial in whole.into_iter().chain(self.mixed_trials(route, object, &caller.name)) {
                let seen = self.wire.ask(caller, "warm", &trial.real).await;
                let finding = self.examine(caller, &trial, seen).await;
                let from_cache = finding.breach(&trial).filter(|_| was_sound);
                self.observed.judge_if(
                    self.has_worked(route, Some(object)),
                    rules::WARM_CACHE,
                    &finding.seen,
                    from_cache,
                );
                self.judge_denial(&trial, &finding);
            }
        }
    }

    fn judge_denial(&mut self, trial: &Trial<'_>, finding: &Finding) {
        self.plain_leaks.extend(finding.leaked.clone());
        let (route, is_controlled) = (trial.route, self.has_worked(trial.route, trial.object));
        self.observed.judge_if(is_controlled, route.scope_rule(), &finding.seen, finding.breach(trial));
        if !trial.absent.is_empty() && finding.leak.is_none() {
            self.observed.judge_if(
                is_controlled,
                trial.rule_of_differences(),
                &finding.seen,
                finding.difference.clone(),
            );
        }
        if let Some(page) = trial.object.filter(|_| !is_controlled && route.takes("uri")) {
            self.observed.skip(
                route.scope_rule(),
                format!("no reader got {page} through {route}, so a denial would show nothing"),
            );
        }
    }

    /// An outsider's request for an object. `None` for its reader, and where the request cannot be filled.
    pub(crate) fn foreign_trial(&self, route: Route<'p>, object: &'p Object, reader: &str) -> Option<Trial<'p>> {
        if object.admits(reader) {
            return None;
        }
        let trial = self.trial(route, object, &self.foreign_slots(route, object, reader)?);
        Some(if route.is_shared() { trial.uncompared() } else { trial })
    }

    /// For a call that names several things, the same with all but one of them the outsider's own.
    pub(crate) fn mixed_trials(&self, route: Route<'p>, object: &'p Object, reader: &str) -> Vec<Trial<'p>> {
        let slots = self.foreign_slots(route, object, reader).filter(|_| !object.admits(reader) && !route.is_shared());
        let (slots, values, mut trials) = (slots.unwrap_or_default(), self.values(object), Vec::<Trial<'_>>::new());
        let whole = self.request_from(route, &slots).key();
        for kept in 0..slots.len() {
            let mut mixed = slots.clone();
            for (place, slot) in mixed.iter_mut().enumerate() {
                if place != kept {
                    if let Some(own) = self.own_value(route, reader, &slot.name, object).filter(|_| !slot.is_query()) {
                        (slot.value, slot.absent) = (own, None);
                    }
                } else if let Some(value) = values.get(&slot.name).filter(|value| !self.owns(reader, &slot.name, value))
                {
                    slot.value.clone_from(value);
                    slot.absent = self.absent(object, slot, |word| self.knowledge.has_seen_word(reader, word));
                }
            }
            let trial = self.trial(route, object, &mixed);
            if !object.is_page && !trial.absent.is_empty() && trial.real.key() != whole {
                trials.push(trial.described_as(", beside an object of their own".to_owned()));
            }
        }
        trials
    }

    /// For a longer probe: one object of a stranger's and one of a colleague's that `reader` may not read.
    pub(crate) fn contrasts_for(&self, route: Route<'p>, reader: &str) -> Vec<(&'p Object, Trial<'p>)> {
        let mut chosen = BTreeMap::new();
        for object in
            self.objects_of(route).into_iter().filter(|&object| route.writes() || self.has_worked(route, Some(object)))
        {
            let Some(trial) = self.foreign_trial(route, object, reader).filter(|trial| !trial.absent.is_empty()) else {
                continue;
            };
            chosen.entry(self.plan.is_strangers(object, reader)).or_insert((object, trial));
        }
        chosen.into_values().collect()
    }
}
