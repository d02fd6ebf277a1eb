//! Owners make the plan's writes. That is the control of each, and shows whether an outsider's counts depend on it.

use std::collections::BTreeSet;

use super::views::{Change, View};
use super::writes::Writing;
use crate::plan::Object;
use crate::purpose::Purpose;
use crate::route::Route;
use crate::rules;
use crate::run::Run;
use crate::trial::Trial;
use crate::wire::Caller;

/// A write may be accepted and do nothing, as when it sends an invoice that has been sent.
const WRITES_TRIED: usize = 4;

/// What an accepted write was seen to do.
struct Effect {
    /// Its writer can see it.
    is_visible: bool,
    /// Outsiders' views that changed, and that a cache may only have held back from a write of their own.
    doubts: Vec<Change>,
}

impl<'p> Run<'p> {
    /// As the widest writer who is a stranger to all that have made this write already.
    pub(super) async fn write_as_owner(&mut self, writing: &mut Writing<'p>, route: Route<'p>) {
        let earlier =
            Vec::from_iter(writing.owners.iter().filter(|(_, made)| *made == route).map(|(owner, _)| owner.clone()));
        for caller in writing.writers(route) {
            let is_new = earlier.iter().all(|owner| self.plan.are_strangers(owner, &caller.name));
            if is_new && self.write_until_seen(writing, &caller, route).await {
                self.working_writes.push(route);
                return writing.owners.push((caller.name, route));
            }
        }
    }

    /// Returns whether any was accepted. A doubtful change counts once a second write has made it again.
    async fn write_until_seen(&mut self, writing: &mut Writing<'p>, caller: &Caller, route: Route<'p>) -> bool {
        let mut trials = self.own_writes(route, &caller.name);
        // Keys that guard against repeats must be each tenant's own, so both send the same.
        for option in self.options_of(route).iter().filter(|option| Purpose::of(&option.name()) == Purpose::RepeatKey) {
            if let Some(first) = trials.first_mut() {
                first.real = first.real.clone().with_argument(&option.path, writing.repeat_key.clone().into());
            }
        }
        let (mut accepted, mut doubted) = (0, BTreeSet::new());
        for (turn, trial) in trials.iter().cycle().take(trials.len() + 1).enumerate() {
            let is_done =
                doubted.is_empty() && (turn == trials.len() || (accepted > 0 && writing.visible.contains(&route)));
            if is_done || accepted == WRITES_TRIED {
                break;
            }
            let Some(Effect { is_visible, doubts }) = self.write_own(writing, caller, trial).await else { continue };
            accepted += 1;
            writing.visible.extend(is_visible.then_some(route));
            for Change { seen, what, view, .. } in doubts {
                let is_repeated = !doubted.insert(view);
                self.observed.judge_if(false, rules::INFLUENCE, &seen, what.filter(|_| is_repeated));
            }
        }
        accepted > 0
    }

    /// What a withdrawal needs comes last, and what fewest may read first, since that shows most.
    pub(super) fn own_writes(&self, route: Route<'p>, writer: &str) -> Vec<Trial<'p>> {
        let mut trials = self.own_trials(route, writer);
        trials.retain(|trial| self.may_write(trial, writer));
        trials.sort_by_key(|trial| {
            trial.object.map(|object| (self.is_withdrawn(object), object.shared, object.readers.len()))
        });
        let mut asked = BTreeSet::new();
        trials.retain(|trial| asked.insert(trial.real.key()));
        trials
    }

    /// `None` if it was refused.
    async fn write_own(&mut self, writing: &mut Writing<'p>, caller: &Caller, trial: &Trial<'p>) -> Option<Effect> {
        let (writer, route) = (caller.name.as_str(), trial.route);
        let is_alike = |view: &View<'_>| {
            trial.object.zip(view.reading.object).is_some_and(|(written, read)| self.share_a_name(written, read))
        };
        let (mut outside, mut own) = (Vec::new(), Vec::new());
        for view in &mut writing.views {
            let is_near = !view.reading.is_by_name || is_alike(view);
            if (self.is_apart(view, writer, route) && is_near) || self.is_kept_from(view, trial) {
                outside.push(view);
            } else if self.silent_writes.contains(&route)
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
        let doubts = self.judge_influence(&mut outside, &format!("{writer} used {route}{what}")).await;
        let is_visible = !self.silent_writes.contains(&route)
            || self.changes(&mut own).await.iter().any(|change| change.what.is_some());
        self.forget_colleagues(&mut writing.views, writer);
        Some(Effect { is_visible, doubts })
    }

    fn is_withdrawn(&self, object: &Object) -> bool {
        let partial = self.plan.withdrawals.iter().filter(|withdrawal| !withdrawal.is_total());
        partial.flat_map(|withdrawal| self.plan.lost_by(withdrawal)).any(|lost| self.share_a_name(lost, object))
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
            Ok(_) => {
                for Change { seen, what, .. } in
                    self.judge_influence(&mut outside, &format!("{object} was changed")).await
                {
                    self.observed.judge(rules::INFLUENCE, &seen, what);
                }
            }
            Err(reason) => self.observed.skip(rules::INFLUENCE, reason),
        }
        inside.into_iter().for_each(View::forget);
    }

    /// Returns the changes that are in doubt.
    async fn judge_influence(&mut self, watched: &mut [&mut View<'_>], cause: &str) -> Vec<Change> {
        let mut doubts = Vec::new();
        for mut change in self.changes(watched).await {
            change.what = change.what.map(|what| format!("when {cause}, that changed {what}"));
            if change.what.is_some() && change.may_be_own {
                doubts.push(change);
            } else {
                self.observed.judge(rules::INFLUENCE, &change.seen, change.what);
            }
        }
        doubts
    }
}
