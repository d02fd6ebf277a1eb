//! Writes by those who may not make them. Each is compared like a read, and what the owner sees must stay as it was.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::views::View;
use super::writes::{Pending, Writing};
use crate::knowledge::Name;
use crate::plan::Object;
use crate::route::{QUERY, Route};
use crate::rules;
use crate::run::Run;
use crate::trial::Trial;
use crate::wire::Caller;

impl<'p> Run<'p> {
    /// Requests that must change nothing at all.
    pub(super) async fn write_without_right(&mut self, writing: &mut Writing<'p>, route: Route<'p>) {
        let (objects, mut views) = (self.objects_of(route), std::mem::take(&mut writing.views));
        // In a call that names several things some are the caller's own, and those may change.
        let is_mixed = route.placeholders().len() > 1 || route.takes(QUERY);
        let mut watched = Vec::from_iter(views.iter_mut().filter(|_| !is_mixed && route.is_aimed()));
        let is_direct =
            |view: &View<'_>| view.reading.is_by_name && objects.iter().any(|object| view.reading.is_of(object));
        let has_direct = watched.iter().any(|view| is_direct(view));
        watched.retain(|view| if has_direct { is_direct(view) } else { view.reading.object.is_none() });
        self.watch(&mut watched).await;

        let mut spelt = BTreeSet::new();
        let mut served = Vec::new();
        for caller in writing.callers.clone() {
            for trial in self.foreign_writes(route, &caller.name, &mut spelt) {
                if self.attempt_write(writing, &caller, &trial).await && is_mixed {
                    served.push(caller.name.clone());
                }
            }
            let mut asked = BTreeSet::new();
            for trial in self.own_trials(route, &caller.name) {
                if !self.may_write(&trial, &caller.name) && asked.insert(trial.real.key()) {
                    let seen = self.wire.ask(&caller, rules::REFUSALS.name, &trial.real).await;
                    served.extend(seen.is_served().then(|| caller.name.clone()));
                    writing.refused.push((caller.name.clone(), route, seen));
                }
            }
        }
        for change in self.changes(&mut watched).await {
            let fault = change.what.map(|what| format!("someone who may not use {route} there changed {what}"));
            writing.pending.push(Pending { rule: rules::FOREIGN_WRITE, route, seen: change.seen, fault });
        }
        for writer in served {
            self.forget_colleagues(&mut views, &writer);
        }
        writing.views = views;
    }

    /// One for each object that is not the writer's. Spellings and switches are for one stranger and one colleague.
    fn foreign_writes(&self, route: Route<'p>, writer: &str, spelt: &mut BTreeSet<Option<bool>>) -> Vec<Trial<'p>> {
        let mut trials = Vec::from_iter(
            self.objects_of(route).into_iter().filter_map(|object| self.foreign_trial(route, object, writer)),
        );
        let mut asked = BTreeSet::new();
        trials.retain(|trial| !trial.absent.is_empty() && asked.insert(trial.real.key()));
        for (object, plain) in self.contrasts_for(route, writer) {
            if !route.refuses(writer) && spelt.insert(self.plan.is_strangers(object, writer)) {
                trials.extend(self.spelt_exactly(&plain, writer));
                trials.extend(self.switched(&plain));
            }
        }
        trials
    }

    /// Whether the plan lets `writer` make a request about objects that they read.
    pub(super) fn may_write(&self, trial: &Trial<'_>, writer: &str) -> bool {
        let Trial { route, object, .. } = *trial;
        let mut changed =
            object.iter().flat_map(|object| self.names(object)).filter(|name| route.changes(&name.placeholder));
        let is_allowed = |name: &Name| {
            let has_it = |other: &&Object| self.values(other).get(&name.placeholder) == Some(&name.value);
            // A part has its whole's id, and it is the whole that says who writes.
            let namesakes = Vec::from_iter(self.plan.objects().filter(has_it).filter(|other| other.admits(writer)));
            namesakes.iter().all(|other| other.may_be_written_by(writer))
                || namesakes.iter().any(|other| other.writers.is_some() && other.may_be_written_by(writer))
        };
        !route.refuses(writer) && changed.all(is_allowed)
    }

    /// Requests in which a caller's own object, or a new one, stands beside someone else's name.
    pub(super) async fn write_beside_own(&mut self, writing: &mut Writing<'p>, route: Route<'p>) {
        let mut writers = writing.writers(route);
        writers.retain(|writer| self.plan.reach(&writer.name) > 0);
        // The widest writer and their narrowest colleague, so that the other tenants' views stay as they are.
        let widest = writers.first().map(|writer| writer.name.clone()).unwrap_or_default();
        writers.retain(|writer| !self.plan.are_strangers(&widest, &writer.name));
        if writers.len() > 2 {
            writers.drain(1..writers.len() - 1);
        }
        for caller in &writers {
            let (writer, trials) = (caller.name.as_str(), self.writes_beside_own(route, &caller.name));
            if trials.is_empty() {
                continue;
            }
            let mut views = std::mem::take(&mut writing.views);
            let is_named = |view: &View<'_>| {
                !view.reading.is_by_name
                    || trials.iter().filter_map(|trial| trial.object).any(|object| view.reading.is_of(object))
            };
            let mut watched =
                Vec::from_iter(views.iter_mut().filter(|view| self.is_apart(view, writer, route) && is_named(view)));
            self.watch(&mut watched).await;
            for trial in &trials {
                self.attempt_write(writing, caller, trial).await;
            }
            for change in self.changes(&mut watched).await {
                let fault = change
                    .what
                    .filter(|_| !change.may_be_own)
                    .map(|what| format!("{writer} changed {what}, by using {route}"));
                writing.pending.push(Pending { rule: rules::FOREIGN_WRITE, route, seen: change.seen, fault });
            }
            self.forget_colleagues(&mut views, writer);
            writing.views = views;
        }
    }

    fn writes_beside_own(&self, route: Route<'p>, writer: &str) -> Vec<Trial<'p>> {
        let mut trials = Vec::new();
        for (object, plain) in self.contrasts_for(route, writer) {
            let mixed = self.mixed_trials(route, object, writer);
            // Only a list can hold both. Elsewhere the caller's own object would be spent for nothing.
            if route.takes_a_list() {
                trials.extend(mixed.iter().chain([&plain]).flat_map(|base| self.spelt_beside_own(base, writer)));
            }
            trials.extend(mixed);
            if route.placeholders().len() > 1 {
                trials.push(plain);
            }
        }
        let shown = Vec::from_iter(
            self.readings.iter().map(|reading| (reading.caller.name.clone(), Arc::clone(&reading.seen))),
        );
        trials.extend(self.named_trials(route, writer, &shown));
        trials.extend(self.chosen_scopes(route, writer));
        // Without a comparison, only a new object of the caller's shows anything; an old one could be used up.
        trials.retain(|trial| !trial.absent.is_empty() || !route.is_aimed());
        trials
    }

    /// Returns whether it was accepted.
    async fn attempt_write(&mut self, writing: &mut Writing<'p>, caller: &Caller, trial: &Trial<'p>) -> bool {
        let (route, seen) = (trial.route, self.wire.ask(caller, rules::FOREIGN_WRITE.name, &trial.real).await);
        let is_served = seen.is_served();
        if is_served {
            self.planted.extend(trial.compared.iter().map(|(name, _)| (caller.name.clone(), name.clone())));
        }
        // Words that are written once are the writer's own the next time, so only what the answer holds can be judged.
        let finding = if trial.is_search {
            self.examine(caller, &trial.clone().uncompared(), seen).await
        } else {
            self.examine(caller, trial, seen).await
        };
        let is_plain = trial.manner.is_empty() && !trial.is_search && route.placeholders().len() == 1;
        if is_plain && is_served && finding.fault().is_none() && !self.silent_writes.contains(&route) {
            self.silent_writes.push(route);
        }
        let is_only_betrayed = finding.breach(trial).is_none() && finding.difference.is_some();
        let rule = if is_only_betrayed { rules::UNIFORM_DENIAL } else { rules::FOREIGN_WRITE };
        writing.pending.push(Pending { rule, route, fault: finding.fault(), seen: finding.seen });
        is_served
    }
}
