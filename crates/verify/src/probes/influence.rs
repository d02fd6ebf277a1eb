//! Owners make the plan's writes. That is the control of each, and shows whether an outsider's counts depend on it.

use std::collections::BTreeSet;

use scopewell_catalogue::Argument;
use serde_json::json;

use super::views::View;
use super::writes::Writing;
use crate::plan::Object;
use crate::purpose::Purpose;
use crate::route::{Request, Route, unique_text};
use crate::rules;
use crate::run::Run;
use crate::trial::Trial;
use crate::wire::Caller;

const TENANTS_TRIED: usize = 2;
/// A write may be accepted and do nothing, as when it sends an invoice that has been sent.
const OBJECTS_TRIED: usize = 4;

impl<'p> Run<'p> {
    pub(super) async fn write_as_owners(&mut self, writing: &mut Writing<'p>, route: Route<'p>) {
        // Keys that guard against repeats must be each tenant's own, so both send the same.
        let (key, mut options) = (json!(unique_text()), self.options_of(route));
        options.retain(|option| Purpose::of(&option.name()) == Purpose::RepeatKey);
        let mut served = Vec::<Caller>::new();
        for caller in writing.writers(route) {
            if served.len() == TENANTS_TRIED
                || served.iter().any(|other| !self.plan.are_strangers(&other.name, &caller.name))
            {
                continue;
            }
            let mut accepted = 0;
            for trial in self.own_writes(route, &caller.name) {
                let with_key = |request: Request, option: &Argument| request.with_argument(&option.path, key.clone());
                let trial = Trial { real: options.iter().fold(trial.real.clone(), with_key), ..trial };
                let Some(is_visible) = self.write_own(writing, &caller, &trial).await else { continue };
                accepted += 1;
                writing.visible.extend(is_visible.then_some(route));
                if is_visible || accepted == OBJECTS_TRIED {
                    break;
                }
            }
            if accepted > 0 {
                self.working_writes.push(route);
                served.push(caller);
            }
        }
    }

    /// What a withdrawal needs comes last, and what fewest may read first, since that shows most.
    fn own_writes(&self, route: Route<'p>, writer: &str) -> Vec<Trial<'p>> {
        let is_withdrawn = |object: &Object| {
            let lost = self
                .plan
                .withdrawals
                .iter()
                .filter(|withdrawal| withdrawal.object.is_some())
                .flat_map(|withdrawal| self.plan.lost_by(withdrawal));
            lost.flat_map(|lost| self.names(lost))
                .any(|name| self.values(object).get(&name.placeholder) == Some(&name.value))
        };
        let mut trials = self.own_trials(route, writer);
        trials.retain(|trial| self.may_write(trial, writer));
        trials.sort_by_key(|trial| {
            trial.object.map(|object| (is_withdrawn(object), object.shared, object.readers.len()))
        });
        let mut asked = BTreeSet::new();
        trials.retain(|trial| asked.insert(trial.real.key()));
        trials
    }

    /// Whether the writer can then see its effect. `None` if it was refused.
    async fn write_own(&mut self, writing: &mut Writing<'p>, caller: &Caller, trial: &Trial<'p>) -> Option<bool> {
        let (writer, route) = (caller.name.as_str(), trial.route);
        let is_alike = |view: &View<'_>| {
            trial.object.zip(view.reading.object).is_some_and(|(written, read)| self.share_a_name(written, read))
        };
        let (mut outside, mut own) = (Vec::new(), Vec::new());
        for view in &mut writing.views {
            let is_near = !view.reading.is_by_name || is_alike(view);
            if (self.is_apart(view, writer, route) && is_near) || self.is_kept_from(view, trial) {
                outside.push(view);
            } else if writing.silent.contains(&route)
                && (is_alike(view) || (view.reading.object.is_none() && view.reading.reader() == writer))
            {
                own.push(view);
            }
        }
        self.watch(&mut outside).await;
        self.watch(&mut own).await;
        let seen = self.wire.ask(caller, "allowed", &trial.real).await;
        let leak = self.leak(writer, &seen).map(|leak| format!("{leak} through {route}"));
        self.observed.judge_if(false, rules::TOOL_SCOPE, &seen, leak);
        if !seen.is_served() {
            return None;
        }
        let what = trial.object.map(|object| format!(" on {object}")).unwrap_or_default();
        self.judge_influence(&mut outside, &format!("{writer} used {route}{what}")).await;
        let is_visible =
            !writing.silent.contains(&route) || self.changes(&mut own).await.iter().any(|change| change.what.is_some());
        self.forget_colleagues(&mut writing.views, writer);
        Some(is_visible)
    }

    fn share_a_name(&self, one: &Object, other: &Object) -> bool {
        self.names(one).iter().any(|name| self.values(other).get(&name.placeholder) == Some(&name.value))
    }

    /// Whether a view is a list of a colleague's who may read nothing that the request changes.
    fn is_kept_from(&self, view: &View<'_>, trial: &Trial<'_>) -> bool {
        let Some(slots) =
            trial.object.and_then(|object| self.foreign_slots(trial.route, object, view.reading.reader()))
        else {
            return false;
        };
        !view.reading.is_by_name && slots.iter().all(|slot| slot.absent.is_some() && trial.route.changes(&slot.name))
    }

    /// An object's `change` command is a write too, for a server whose tools only read.
    pub(super) async fn change_from_outside(&mut self, writing: &mut Writing<'p>, object: &Object) {
        let Some(command) = &object.change else { return };
        let (mut outside, inside): (Vec<_>, Vec<_>) =
            writing.views.iter_mut().partition(|view| !object.admits(view.reading.reader()));
        self.watch(&mut outside).await;
        match self.workplace.run(command, self.values(object)).await {
            Ok(_) => self.judge_influence(&mut outside, &format!("{object} was changed")).await,
            Err(reason) => self.observed.skip(rules::INFLUENCE, reason),
        }
        inside.into_iter().for_each(View::forget);
    }

    async fn judge_influence(&mut self, watched: &mut [&mut View<'_>], cause: &str) {
        for change in self.changes(watched).await {
            let fault = change.what.map(|what| format!("when {cause}, that changed {what}"));
            self.observed.judge(rules::INFLUENCE, &change.seen, fault);
        }
    }
}
