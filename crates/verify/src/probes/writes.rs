//! The writes that the plan names. Outsiders try each first; then an owner makes it, and no outsider may notice.

use std::sync::Arc;

use scopewell_mcp::Era;

use super::views::View;
use crate::reply::Seen;
use crate::route::Route;
use crate::rules::{self, Rule};
use crate::run::Run;
use crate::wire::Caller;

/// The state of one pass through the plan's writes.
pub(super) struct Writing<'p> {
    pub(super) callers: Vec<Caller>,
    pub(super) views: Vec<View<'p>>,
    pub(super) pending: Vec<Pending<'p>>,
    /// The answers to those who must be refused.
    pub(super) refused: Vec<(String, Route<'p>, Arc<Seen>)>,
    /// Writes that did not refuse an outsider, and said the same of what does not exist.
    pub(super) silent: Vec<Route<'p>>,
    /// Writes whose effect some read showed.
    pub(super) visible: Vec<Route<'p>>,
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
        let (pending, refused, silent, visible) = Default::default();
        let mut writing = Writing { callers, views, pending, refused, silent, visible };
        for &route in &routes {
            self.write_without_right(&mut writing, route).await;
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
        for (reader, route, seen) in writing.refused {
            self.judge_refusal(&reader, route, &seen);
        }
        for route in
            writing.silent.into_iter().filter(|&route| !writing.visible.iter().any(|other| other.is_akin_to(route)))
        {
            let doubt =
                format!("{route} does not refuse outsiders, and no read of the plan shows whether it did anything");
            self.observed.skip(rules::FOREIGN_WRITE, doubt);
        }
    }
}
