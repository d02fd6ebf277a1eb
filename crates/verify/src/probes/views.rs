//! What readers are shown, before and after someone writes. A write may be refused in words and still be made.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use scopewell_mcp::Era;

use crate::knowledge::Reading;
use crate::plan::Object;
use crate::reply::{Echoes, Growth, Seen, first_difference};
use crate::route::Route;
use crate::run::Run;

/// Long enough for whatever counts seconds to move.
const TICK: Duration = Duration::from_millis(1100);

/// One reader's request, which is asked again and again.
pub(super) struct View<'p> {
    pub(super) reading: Reading<'p>,
    /// Its latest answers. With none, it may rightly have changed since it was last asked.
    answers: Vec<Arc<Seen>>,
    /// Its reader or a colleague has written in this run.
    has_own_writes: bool,
}

/// A view after a write.
pub(super) struct Change {
    pub(super) seen: Arc<Seen>,
    /// If it is not as it was, words such as "what north gets through the tool stats".
    pub(super) what: Option<String>,
    /// What tells its view from the others.
    pub(super) view: String,
    /// A list or a count may be cached, and show its reader's own write late.
    pub(super) may_be_own: bool,
}

impl View<'_> {
    pub(super) fn forget(&mut self) {
        self.answers.clear();
        self.has_own_writes = true;
    }

    fn change(&self, seen: Arc<Seen>, what: Option<String>) -> Change {
        let view = format!("{} {}", self.reading.reader(), self.reading.request.key());
        Change { seen, what, view, may_be_own: self.has_own_writes && !self.reading.is_by_name }
    }
}

impl<'p> Run<'p> {
    /// Each list of each reader's, and each object by each route as its widest reader is shown it.
    pub(super) fn views(&self, era: Era) -> Vec<View<'p>> {
        let (mut views, mut taken) = (Vec::new(), HashSet::new());
        for reading in self.readings.iter().filter(|reading| reading.caller.connection.era == era) {
            let whose = match reading.object {
                Some(object) if object.huge => continue,
                Some(object) if reading.is_by_name => object.name.as_str(),
                _ => reading.reader(),
            };
            // One search of each reader's is enough to show a count of everything.
            let what = if reading.is_by_name || reading.object.is_none() {
                reading.request.key()
            } else {
                reading.route.to_string()
            };
            if reading.seen.is_served() && !reading.route.is_shared() && taken.insert((whose, what)) {
                views.push(View { reading: reading.clone(), answers: Vec::new(), has_own_writes: false });
            }
        }
        views
    }

    /// Whether a view is that of a stranger to `writer`, with whom they share nothing that this route changes.
    pub(super) fn is_apart(&self, view: &View<'_>, writer: &str, route: Route<'_>) -> bool {
        let reader = view.reading.reader();
        let is_joint = |object: &Object| object.admits(writer) && object.admits(reader) && self.is_about(route, object);
        self.plan.are_strangers(reader, writer) && !self.plan.objects().any(is_joint)
    }

    /// What a write may rightly have changed is asked afresh when it is next watched.
    pub(super) fn forget_colleagues(&self, views: &mut [View<'_>], writer: &str) {
        for view in views {
            if !self.plan.are_strangers(view.reading.reader(), writer)
                || self.plan.share_an_object(view.reading.reader(), writer)
            {
                view.forget();
            }
        }
    }

    /// Asks twice, to learn what changes by itself.
    pub(super) async fn watch(&self, views: &mut [&mut View<'_>]) {
        for view in views {
            while view.answers.len() < 2 {
                view.answers.push(self.wire.ask(&view.reading.caller, "before a write", &view.reading.request).await);
            }
        }
    }

    pub(super) async fn changes(&self, views: &mut [&mut View<'_>]) -> Vec<Change> {
        let differs = |before: &[_], after: &[_]| first_difference(before, after, &Echoes::default(), Growth::SetAside);
        let ask =
            async |view: &View<'_>| self.wire.ask(&view.reading.caller, "after a write", &view.reading.request).await;
        let (mut changes, mut doubtful) = (Vec::new(), Vec::new());
        for view in views {
            let seen = ask(view).await;
            let troubled = view.answers.iter().chain([&seen]).find(|seen| seen.trouble.is_some()).cloned();
            if let Some(troubled) = troubled {
                changes.push(view.change(troubled, None));
                view.answers.clear();
            } else if differs(&view.answers, std::slice::from_ref(&seen)).is_some() {
                doubtful.push((view, seen));
            } else {
                changes.push(view.change(seen, None));
            }
        }
        if !doubtful.is_empty() {
            tokio::time::sleep(TICK).await;
        }
        for (view, seen) in doubtful {
            let after = vec![Arc::clone(&seen), ask(view).await, ask(view).await, ask(view).await];
            let Reading { route, object, .. } = &view.reading;
            let of = object.map(|object| format!(" for {object}")).unwrap_or_default();
            let what = differs(&view.answers, &after)
                .map(|path| format!("what {} gets{of} through {route} (in {path})", view.reading.reader()));
            changes.push(view.change(seen, what));
            view.answers = after;
        }
        changes
    }
}
