//! The writes that the plan names. Outsiders try each first; then an owner makes it, and no outsider may notice.

use std::sync::Arc;

use scopewell_mcp::Era;

use super::views::View;
use crate::reply::Seen;
use crate::route::{Route, unique_text};
use crate::rules::{self, Rule};
use crate::run::Run;
use crate::wire::Caller;

const TENANTS_TRIED: usize = 2;

/// The state of one pass through the plan's writes.
pub(super) struct Writing<'p> {
    pub(super) callers: Vec<Caller>,
    pub(super) views: Vec<View<'p>>,
    pub(super) pending: Vec<Pending<'p>>,
    /// The answers to those who must be refused.
    pub(super) refused: Vec<(String, Route<'p>, Arc<Seen>)>,
    /// Writes whose effect some read showed.
    pub(super) visible: Vec<Route<'p>>,
    /// Who has made which write on an object of their own.
    pub(super) owners: Vec<(String, Route<'p>)>,
    pub(super) repeat_key: String,
}

/// A verdict that counts only if its route turns out to work for someone.
pub(super) struct Pending<'p> {
    pub(super) rule: Rule,
    pub(super) route: Route<'p>,
    pub(super) seen: Arc<Seen>,
    pub(super) fault: Option<String>,
}

impl Writing<'_> {
    /// Those whom the plan lets use a route, with most objects first.
    pub(super) fn writers(&self, route: Route<'_>) -> Vec<Caller> {
        self.callers.iter().filter(|caller| !route.refuses(&caller.name)).cloned().collect()
    }
}

impl Run<'_> {
    pub(crate) async fn try_writes(&mut self, era: Era) {
        let (callers, views, routes) = (self.callers_in(era).await, self.views(era), self.write_routes());
        let (pending, refused, visible, owners) = Default::default();
        let mut writing = Writing { callers, views, pending, refused, visible, owners, repeat_key: unique_text() };
        for &route in &routes {
            self.write_without_right(&mut writing, route).await;
        }
        for object in self.plan.objects().filter(|object| !object.is_page) {
            self.change_from_outside(&mut writing, object).await;
        }
        // From here on, callers change what is their own.
        for &route in &routes {
            self.write_beside_own(&mut writing, route).await;
            self.write_duplicates(&mut writing, route).await;
        }
        // One tenant makes every write before the next makes any, so that the next one's views have no other cause to change.
        for _ in 0..TENANTS_TRIED {
            for &route in &routes {
                self.write_as_owner(&mut writing, route).await;
            }
        }

        for Pending { rule, route, seen, fault } in writing.pending {
            if rule == rules::FOREIGN_WRITE {
                self.observed.judge_if(false, rules::TOOL_SCOPE, &seen, fault.clone());
            }
            self.observed.judge_if(self.has_worked(route, None), rule, &seen, fault);
        }
        for (reader, route, seen) in writing.refused {
            if seen.is_served() && self.silent_writes.contains(&route) {
                self.observed.skip_optional(
                    rules::REFUSALS,
                    format!("{route} refuses nobody in words, so only its effects were judged"),
                );
            } else {
                self.judge_refusal(&reader, route, &seen);
            }
        }
        for route in self
            .silent_writes
            .clone()
            .into_iter()
            .filter(|&route| !writing.visible.iter().any(|other| other.is_akin_to(route)))
        {
            let doubt =
                format!("{route} does not refuse outsiders, and no read of the plan shows whether it did anything");
            self.observed.skip(rules::FOREIGN_WRITE, doubt);
        }
    }
}
