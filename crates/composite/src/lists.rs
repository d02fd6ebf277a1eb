//! The members' lists, as one.

use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use futures_util::future::join_all;
use scopewell_gate::{Answered, Decision, Exchange, Failure, Record};
use scopewell_guard::Offering;
use scopewell_mcp::{Query, Reply, Section};
use scopewell_scope::Project;
use scopewell_store::Outcome;
use serde_json::Value;

use crate::members::{Members, is_page, prefixed};
use crate::tool_search;

/// A server that has not answered by then is listed as it was pinned. Each call is checked against it anyway.
const PATIENCE: Duration = Duration::from_secs(3);

type Offerings = BTreeMap<Project, Offering>;

pub(crate) async fn list(
    members: &Members,
    exchange: &mut Exchange,
    (section, query): (Section, &Query),
    max_listed_tools: Option<usize>,
) -> Result<Answered, Failure> {
    let is_too_many =
        |tools: &[Value]| section == Section::Tools && max_listed_tools.is_some_and(|most| tools.len() > most);
    let event = exchange.admitted.event.clone();
    let needed = exchange.decide(event.clone(), Record::IfRefused, |decision| {
        let mut needed = members.guards_of(decision);
        if is_too_many(&of_servers(members, decision, &Offerings::new(), section)) {
            needed.clear();
        }
        needed
            .retain(|guard| guard.listed(decision, &Offering::default(), section).is_ok_and(|items| !items.is_empty()));
        Ok(needed)
    });
    let needed = needed.await?;
    let caller = &exchange.admitted;
    let asking =
        needed.iter().map(|guard| async { (guard.name().clone(), guard.offering_for(caller, PATIENCE).await) });
    let offerings: Offerings = join_all(asking).await.into_iter().collect();

    let listed = exchange.reply(event, |decision| {
        let mut reply = members.docs.reply(decision, query)?;
        // The servers' items follow the last of the pages.
        if let Reply::List { items, next_cursor: None, .. } = &mut reply {
            let mut more = of_servers(members, decision, &offerings, section);
            if is_too_many(&more) {
                more = tool_search::definitions(&more);
            }
            if !more.is_empty() {
                (decision.event.outcome, decision.event.detail) = (Outcome::Allowed, None);
            }
            items.entry(section.field()).or_default().extend(more);
        }
        Ok(reply)
    });
    listed.await
}

/// A server whose lock file cannot be read has none, and so has a URI that several have.
pub(crate) fn of_servers(
    members: &Members,
    decision: &mut Decision<'_>,
    offerings: &Offerings,
    section: Section,
) -> Vec<Value> {
    let as_pinned = Offering::default();
    let mut items = Vec::new();
    for guard in members.guards() {
        let own =
            guard.listed(decision, offerings.get(guard.name()).unwrap_or(&as_pinned), section).unwrap_or_default();
        items.extend(own.into_iter().map(|item| prefixed(guard.name(), section, item)));
    }
    decision.event.deployment = None;
    let mut counts = HashMap::<String, usize>::new();
    for item in &items {
        *counts.entry(section.name_of(item).to_owned()).or_default() += 1;
    }
    items.retain(|item| counts.get(section.name_of(item)) == Some(&1) && !is_page(section.name_of(item)));
    items
}
