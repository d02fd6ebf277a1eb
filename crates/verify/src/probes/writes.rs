//! The writes that the plan names. Outsiders try each first; then an owner makes it, and no outsider may notice.

use std::collections::BTreeSet;
use std::sync::Arc;

use scopewell_mcp::Era;
use serde_json::json;

use super::views::View;
use crate::plan::Object;
use crate::purpose::Purpose;
use crate::reply::Seen;
use crate::route::{Request, Route, unique_text};
use crate::rules::{self, Rule};
use crate::run::Run;
use crate::trial::Trial;
use crate::wire::Caller;

const WRITERS_TRIED: usize = 8;
const TENANTS_TRIED: usize = 2;

/// A verdict that counts only if its route turns out to work for someone.
struct Pending<'p> {
    rule: Rule,
    route: Route<'p>,
    seen: Arc<Seen>,
    fault: Option<String>,
}

/// The state of one pass through the plan's writes.
struct Writing<'p> {
    callers: Vec<Caller>,
    views: Vec<View<'p>>,
    pending: Vec<Pending<'p>>,
}

impl<'p> Run<'p> {
    pub(crate) async fn try_writes(&mut self, era: Era) {
        let mut writing = Writing { callers: self.callers_in(era).await, views: self.views(era), pending: Vec::new() };
        let (routes, mut refused) = (self.write_routes(), Vec::new());
        for &route in &routes {
            refused.extend(self.write_without_right(&mut writing, route).await);
        }
        // From here on, callers change what is their own.
        for &route in &routes {
            self.write_beside_own(&mut writing, route).await;
        }
        for object in self.plan.objects().filter(|object| !object.is_page) {
            self.change_from_outside(&mut writing, object).await;
        }
        for &route in &routes {
            self.write_as_owners(&mut writing, route).await;
        }
        for Pending { rule, route, seen, fault } in writing.pending {
            if rule == rules::FOREIGN_WRITE {
                self.observed.judge_if(false, rules::TOOL_SCOPE, &seen, fault.clone());
            }
            self.observed.judge_if(self.has_worked(route, None), rule, &seen, fault);
        }
        for (reader, route, seen) in refused {
            self.judge_refusal(&reader, route, &seen);
        }
    }

    /// Requests that must change nothing at all. Returns those of identities that the plan says are refused.
    async fn write_without_right(
        &mut self,
        writing: &mut Writing<'p>,
        route: Route<'p>,
    ) -> Vec<(String, Route<'p>, Arc<Seen>)> {
        let Writing { callers, views, pending } = writing;
        let objects = self.objects_of(route);
        let is_target = |view: &View<'_>| {
            view.reading.object.is_some_and(|read| objects.iter().any(|object| object.name == read.name))
        };
        // Two kinds of object in one call mean that some are the caller's own.
        let is_mixed = route.placeholders().len() > 1;
        let mut watched =
            Vec::from_iter(views.iter_mut().filter(|view| view.reading.is_by_name && is_target(view) && !is_mixed));
        self.watch(&mut watched).await;

        let (mut refused, mut spelt) = (Vec::new(), BTreeSet::new());
        for caller in callers.iter().take(WRITERS_TRIED) {
            let reader = caller.name.as_str();
            let mut trials =
                Vec::from_iter(objects.iter().filter_map(|object| self.foreign_trial(route, object, reader)));
            trials.retain(|trial| !trial.absent.is_empty());
            for (object, plain) in self.contrasts_for(route, reader) {
                if !route.refuses(reader)
                    && spelt.insert(object.readers.first().map(|owner| self.plan.are_strangers(owner, reader)))
                {
                    trials.extend(self.spelt_exactly(&plain, reader));
                    trials.extend(self.switched(&plain));
                }
            }
            for trial in trials {
                pending.push(self.attempt_write(caller, &trial).await);
            }
            let mut asked = BTreeSet::new();
            for trial in self.own_trials(route, reader) {
                let is_forbidden = route.refuses(reader) || !self.may_write(&trial, reader);
                if is_forbidden && asked.insert(trial.real.key()) {
                    refused.push((
                        reader.to_owned(),
                        route,
                        self.wire.ask(caller, rules::REFUSALS.name, &trial.real).await,
                    ));
                }
            }
        }
        for change in self.changes(&mut watched).await {
            let fault =
                change.what.map(|what| format!("someone who may not write to it changed {what}, through {route}"));
            pending.push(Pending { rule: rules::FOREIGN_WRITE, route, seen: change.seen, fault });
        }
        if is_mixed || refused.iter().any(|(.., seen)| seen.is_served()) {
            views.iter_mut().for_each(View::forget);
        }
        refused
    }

    /// Whether `reader` may write to some object that this request names.
    fn may_write(&self, trial: &Trial<'_>, reader: &str) -> bool {
        let is_named = |object: &&Object| {
            self.slots(trial.route, object, reader).is_some_and(|slots| {
                let values = self.values(object);
                let is_alike = |other: &Object| {
                    slots.iter().all(|slot| values.get(&slot.name) == self.values(other).get(&slot.name))
                };
                trial.object.is_some_and(is_alike)
            })
        };
        trial.object.is_none()
            || self
                .objects_of(trial.route)
                .iter()
                .filter(|object| is_named(object))
                .any(|object| object.may_be_written_by(reader))
    }

    /// Requests in which a caller's own object or new one stands beside someone else's name.
    async fn write_beside_own(&mut self, writing: &mut Writing<'p>, route: Route<'p>) {
        let shown = Vec::from_iter(
            self.readings.iter().map(|reading| (reading.caller.name.clone(), Arc::clone(&reading.seen))),
        );
        let writers = Vec::from_iter(writing.callers.iter().filter(|caller| !route.refuses(&caller.name)).cloned());
        let lowest = writers.iter().rev().find(|caller| self.plan.reach(&caller.name) > 0);
        let mut tried = BTreeSet::new();
        for caller in self.one_of_each_tenant(&writers).into_iter().take(1).chain(lowest) {
            let (reader, mut trials) = (caller.name.as_str(), Vec::new());
            for (object, plain) in self.contrasts_for(route, reader) {
                trials.extend(self.mixed_trials(route, object, reader));
                trials.extend(route.placeholders().get(1).map(|_| plain.clone()));
                // Only a list can hold both. Elsewhere the caller's own object would be spent for nothing.
                trials.extend(self.spelt_beside_own(&plain, reader).into_iter().filter(|_| self.takes_a_list(route)));
            }
            trials.extend(self.named_trials(route, reader, &shown));
            trials.extend(self.chosen_scopes(route, reader));
            // Without a comparison, only a new object of the caller's shows anything; an old one could be used up.
            trials.retain(|trial| !trial.absent.is_empty() || !route.is_aimed());
            if trials.is_empty() || !tried.insert(reader) {
                continue;
            }
            let (mut watched, others): (Vec<_>, Vec<_>) =
                writing.views.iter_mut().partition(|view| self.is_apart(view, reader, route));
            self.watch(&mut watched).await;
            for trial in trials {
                writing.pending.push(self.attempt_write(caller, &trial).await);
            }
            for change in self.changes(&mut watched).await {
                let fault =
                    change.what.map(|what| format!("{reader} changed {what}, by naming what is theirs to {route}"));
                writing.pending.push(Pending { rule: rules::FOREIGN_WRITE, route, seen: change.seen, fault });
            }
            others
                .into_iter()
                .filter(|view| !self.plan.are_strangers(view.reading.reader(), reader))
                .for_each(View::forget);
        }
    }

    fn takes_a_list(&self, route: Route<'_>) -> bool {
        route.call().is_some_and(|call| {
            call.arguments.values().any(|value| value.is_array() && value.to_string().contains('{'))
        })
    }

    /// Whether a view is a stranger's to `writer`, and one that this route could touch.
    fn is_apart(&self, view: &View<'_>, writer: &str, route: Route<'_>) -> bool {
        let is_near = |object: &Object| !view.reading.is_by_name || !route.is_aimed() || self.is_about(route, object);
        let is_shared =
            self.plan.objects().any(|object| object.shared && object.admits(writer) && self.is_about(route, object));
        self.plan.are_strangers(view.reading.reader(), writer) && view.reading.object.is_none_or(is_near) && !is_shared
    }

    async fn attempt_write(&mut self, caller: &Caller, trial: &Trial<'p>) -> Pending<'p> {
        let seen = self.wire.ask(caller, rules::FOREIGN_WRITE.name, &trial.real).await;
        if seen.is_served() {
            self.planted.extend(trial.compared.iter().map(|(name, _)| name.clone()));
        }
        let finding = self.examine(caller, trial, seen).await;
        let is_only_betrayed = finding.breach(trial).is_none() && finding.difference.is_some();
        let rule = if is_only_betrayed { rules::UNIFORM_DENIAL } else { rules::FOREIGN_WRITE };
        Pending { rule, route: trial.route, fault: finding.fault(), seen: finding.seen }
    }

    /// The control. It also shows whether a count, a list or an object of someone else's depends on the write.
    async fn write_as_owners(&mut self, writing: &mut Writing<'p>, route: Route<'p>) {
        let writers = Vec::from_iter(writing.callers.iter().filter(|caller| !route.refuses(&caller.name)).cloned());
        // Keys that guard against repeats must be each tenant's own, so both send the same.
        let (key, mut options) = (json!(unique_text()), self.options_of(route));
        options.retain(|option| Purpose::of(&option.name()) == Purpose::RepeatKey);
        let with_key = |request: &Request| {
            options.iter().fold(request.clone(), |request, option| request.with_argument(&option.path, key.clone()))
        };
        let mut served = Vec::<&Caller>::new();
        for caller in &writers {
            let writer = caller.name.as_str();
            if served.len() == TENANTS_TRIED || served.iter().any(|other| !self.plan.are_strangers(&other.name, writer))
            {
                continue;
            }
            let mut trials = self.own_trials(route, writer);
            trials.retain(|trial| trial.object.is_none_or(|object| object.may_be_written_by(writer)));
            // What a withdrawal needs is spared, and what fewest may read shows most.
            trials.sort_by_key(|trial| {
                trial.object.map(|object| (self.is_withdrawn(object), object.shared, object.readers.len()))
            });
            for trial in trials {
                let is_outside =
                    |view: &View<'_>| self.is_apart(view, writer, route) || self.is_kept_from(view, &trial);
                let (mut watched, others): (Vec<_>, Vec<_>) =
                    writing.views.iter_mut().partition(|view| is_outside(view));
                self.watch(&mut watched).await;
                let seen = self.wire.ask(caller, "allowed", &with_key(&trial.real)).await;
                let leak = self.leak(writer, &seen).map(|leak| format!("{leak} through {route}"));
                self.observed.judge_if(false, rules::TOOL_SCOPE, &seen, leak);
                if !seen.is_served() {
                    continue;
                }
                let what = trial.object.map(|object| format!(" on {object}")).unwrap_or_default();
                self.judge_influence(&mut watched, &format!("{writer} used {route}{what}")).await;
                others
                    .into_iter()
                    .filter(|view| !self.plan.are_strangers(view.reading.reader(), writer))
                    .for_each(View::forget);
                self.working_writes.push(route);
                served.push(caller);
                break;
            }
        }
    }

    /// Whether a view is a list of a colleague's who may read nothing that the request names.
    fn is_kept_from(&self, view: &View<'_>, trial: &Trial<'_>) -> bool {
        let is_foreign = |object| {
            self.foreign_slots(trial.route, object, view.reading.reader())
                .is_some_and(|slots| slots.iter().all(|slot| slot.absent.is_some()))
        };
        !view.reading.is_by_name && trial.object.is_some_and(is_foreign)
    }

    /// An object's `change` command is a write too, for a server whose tools only read.
    async fn change_from_outside(&mut self, writing: &mut Writing<'p>, object: &Object) {
        let Some(command) = &object.change else { return };
        let (mut watched, others): (Vec<_>, Vec<_>) =
            writing.views.iter_mut().partition(|view| !object.admits(view.reading.reader()));
        self.watch(&mut watched).await;
        match self.workplace.run(command, self.values(object)).await {
            Ok(_) => self.judge_influence(&mut watched, &format!("{object} was changed")).await,
            Err(reason) => self.observed.skip(rules::INFLUENCE, reason),
        }
        others.into_iter().for_each(View::forget);
    }

    async fn judge_influence(&mut self, watched: &mut [&mut View<'_>], cause: &str) {
        for change in self.changes(watched).await {
            let fault = change.what.map(|what| format!("when {cause}, that changed {what}"));
            self.observed.judge(rules::INFLUENCE, &change.seen, fault);
        }
    }

    fn one_of_each_tenant<'c>(&self, callers: &'c [Caller]) -> Vec<&'c Caller> {
        let mut chosen = Vec::<&Caller>::new();
        for caller in callers {
            if chosen.iter().all(|other| self.plan.are_strangers(&other.name, &caller.name)) {
                chosen.push(caller);
            }
        }
        chosen
    }

    fn is_withdrawn(&self, object: &Object) -> bool {
        self.plan.withdrawals.iter().any(|withdrawal| withdrawal.object.as_ref() == Some(&object.name))
    }
}
