//! Access is used until every cache is warm, then withdrawn, and the same requests are sent again.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use scopewell_client::HeaderMap;
use serde_json::json;
use tokio::time::Instant;

use super::streams::{Stream, is_about};
use crate::plan::{Object, Withdrawal};
use crate::reply::{Echoes, Growth, Seen, first_difference};
use crate::route::{Request, Route};
use crate::rules;
use crate::run::Run;
use crate::wire::Caller;

const CLOSING_TIME: Duration = Duration::from_secs(2);

/// A caller who has just read an object by these routes.
struct Warm<'p> {
    caller: Caller,
    object: &'p Object,
    routes: Vec<Route<'p>>,
}

/// A list or a count, and two answers to it from before the withdrawal.
type Listed<'p> = (Caller, Route<'p>, Request, [Arc<Seen>; 2]);

impl<'p> Run<'p> {
    pub(crate) async fn try_withdrawals(&mut self) {
        for (number, withdrawal) in self.plan.withdrawals.iter().enumerate() {
            if let Err(reason) = self.withdraw(withdrawal, number == 0).await {
                self.observed.skip(rules::WITHDRAWAL, reason);
            }
        }
    }

    async fn withdraw(&mut self, withdrawal: &Withdrawal, is_first: bool) -> Result<(), String> {
        let Withdrawal { identity, command, after_seconds, .. } = withdrawal;
        let credential = self.credential(identity).await?;
        let warm = self.warm_up(withdrawal).await?;
        let lists = if withdrawal.is_total() { self.own_lists(identity).await } else { Vec::new() };
        // A URL may end up in a log, so only a token that is about to be withdrawn is put in one.
        if let Some(token) = credential.token.as_ref().filter(|_| is_first) {
            self.try_token_in_query(token, &warm).await;
        }
        let page = warm.iter().map(|warm| warm.object).find(|page| page.uri.is_some());
        let page = page.filter(|_| self.has_subscriptions());
        let mut streams = Vec::new();
        if let Some(page) = page {
            streams = self.listen(rules::STREAM_WITHDRAWAL, identity, page).await;
        }

        if let Some(command) = command {
            self.workplace.run(command, &credential.values).await?;
        }
        let expiry = credential.obtained + Duration::from_secs(after_seconds.unwrap_or(0).into());
        tokio::time::sleep_until(expiry.into()).await;
        let uri = warm.first().and_then(|warm| warm.object.uri.as_ref());
        self.wire.event(json!({"event": "access withdrawn", "identity": identity, "uri": uri}));

        for Warm { caller, object, routes } in &warm {
            self.expect_nothing(rules::WITHDRAWAL, Ok(caller.clone()), routes, object).await;
            let returning = self.fresh(identity, caller.connection.era).await;
            self.expect_nothing(rules::WITHDRAWAL, returning, routes, object).await;
        }
        self.expect_other_lists(lists).await;
        self.expect_no_writes(withdrawal, &warm).await;
        if let Some(page) = page {
            self.expect_no_news(identity, page, &mut streams).await;
        }
        Ok(())
    }

    /// What the withdrawal takes away, read in each era. Of a total one, that is one object of each kind.
    async fn warm_up(&mut self, withdrawal: &Withdrawal) -> Result<Vec<Warm<'p>>, String> {
        let (identity, mut warm) = (&withdrawal.identity, Vec::new());
        for era in self.eras.clone() {
            let (caller, mut kinds) = (self.accepted(identity, era).await?, BTreeSet::new());
            for object in self.plan.lost_by(withdrawal) {
                let kind = self.kind_of(object);
                if withdrawal.is_total() && kinds.contains(&kind) {
                    continue;
                }
                // One of the plan's writes may have deleted it.
                let routes = self.routes_that_show(&caller, object).await;
                if !routes.is_empty() {
                    kinds.insert(kind);
                    warm.push(Warm { caller: caller.clone(), object, routes });
                } else if !withdrawal.is_total() {
                    return Err(format!("{identity} could not read {object}, so a denial would show nothing"));
                }
            }
            if kinds.is_empty() {
                return Err(format!("{identity} could not read any of their objects, so a denial would show nothing"));
            }
        }
        Ok(warm)
    }

    async fn try_token_in_query(&mut self, token: &str, warm: &[Warm<'_>]) {
        for Warm { caller, object, routes } in warm {
            let mut url = caller.endpoint.url.clone();
            url.query_pairs_mut().append_pair("access_token", token);
            let (endpoint, era) = (caller.endpoint.at(url), caller.connection.era);
            let in_query = self.wire.call_as("(token in the query)", endpoint, era, HeaderMap::new()).await;
            self.expect_nothing(rules::QUERY_TOKEN, in_query, routes, object).await;
        }
    }

    /// The lists and counts that are the identity's own, and not what every tenant gets.
    async fn own_lists(&self, identity: &str) -> Vec<Listed<'p>> {
        let mut lists = Vec::new();
        for reading in self.readings.iter().filter(|reading| reading.reader() == identity && reading.object.is_none()) {
            let ask = || self.wire.ask(&reading.caller, "allowed", &reading.request);
            let answers = [ask().await, ask().await];
            let mut theirs = self.readings.iter().filter(|other| {
                let is_alike =
                    other.route == reading.route && other.caller.connection.era == reading.caller.connection.era;
                is_alike && self.plan.are_strangers(identity, other.reader())
            });
            if answers[0].is_served()
                && !reading.route.is_shared()
                && !theirs.any(|other| is_like(&answers, &other.seen))
            {
                lists.push((reading.caller.clone(), reading.route, reading.request.clone(), answers));
            }
        }
        lists
    }

    async fn expect_other_lists(&mut self, lists: Vec<Listed<'_>>) {
        for (caller, route, request, before) in lists {
            let seen = self.wire.ask(&caller, rules::WITHDRAWAL.name, &request).await;
            let fault =
                is_like(&before, &seen).then(|| format!("{route} still gives {} what it gave before", caller.name));
            self.observed.judge(rules::WITHDRAWAL, &seen, fault);
        }
    }

    async fn expect_no_writes(&mut self, withdrawal: &Withdrawal, warm: &[Warm<'p>]) {
        let (identity, Some(Warm { caller, .. })) = (&withdrawal.identity, warm.last()) else { return };
        for route in
            self.write_routes().into_iter().filter(|route| !self.silent_writes.contains(route)).collect::<Vec<_>>()
        {
            let lost = self
                .plan
                .lost_by(withdrawal)
                .into_iter()
                .filter(|object| self.is_about(route, object) && self.is_lost_by_name(route, object, withdrawal));
            let mut slots = Vec::from_iter(lost.filter_map(|object| self.slots(route, object, identity)));
            slots.extend((!route.is_aimed() && withdrawal.is_total()).then(Vec::new));
            for slots in slots {
                let seen = self.wire.ask(caller, rules::WITHDRAWAL.name, &self.request_from(route, &slots)).await;
                let fault = seen.is_served().then(|| format!("{identity} could still use {route}"));
                self.observed.judge_if(self.has_worked(route, None), rules::WITHDRAWAL, &seen, fault);
            }
        }
    }

    /// Whoever loses a ticket's note may still write to the ticket, which has the same id.
    fn is_lost_by_name(&self, route: Route<'_>, object: &Object, withdrawal: &Withdrawal) -> bool {
        let mut names = self.names(object).iter().filter(|name| route.takes(&name.placeholder));
        withdrawal.is_total() || names.any(|name| self.is_only_its(object, name))
    }

    async fn expect_no_news(&mut self, identity: &str, page: &Object, streams: &mut [Stream]) {
        let rule = rules::STREAM_WITHDRAWAL;
        if streams.iter().any(|stream| stream.call.is_none()) {
            self.observed.skip(rule, format!("{identity} could not subscribe to {page}"));
        }
        let deadline = Instant::now() + CLOSING_TIME;
        for stream in streams.iter_mut() {
            self.hear(stream, deadline, |_| false).await;
        }
        // One that stays open must at least stay silent.
        if streams.iter().all(|stream| stream.call.is_none())
            || self.change(rule, page, identity, streams).await.is_some()
        {
            for stream in streams {
                let fault =
                    is_about(&stream.heard, page).then(|| format!("{identity} was told of {page} after losing access"));
                self.observed.note(rule, fault);
            }
        }
    }
}

fn is_like(before: &[Arc<Seen>], seen: &Arc<Seen>) -> bool {
    first_difference(before, std::slice::from_ref(seen), &Echoes::default(), Growth::Compared).is_none()
}
