//! Telling a frozen process from a busy one. A server that does one thing at a time answers no ping during a call.

use std::sync::{Arc, Weak};
use std::time::Duration;

use scopewell_client::HeaderMap;
use scopewell_mcp::Era;
use scopewell_scope::Project;
use serde_json::json;
use tokio::time::{Instant, timeout};

use super::Link;

/// A call that begins this soon after a ping may overtake it.
const HEAD_START: Duration = Duration::from_secs(1);
const PING_TIME: Duration = Duration::from_secs(9);

#[derive(Clone, Copy, Default)]
pub(super) struct Pulse {
    /// Some servers ignore pings, and then their silence says nothing.
    has_answered: bool,
    /// A ping is waiting for its answer.
    is_silent: bool,
    /// It may still be at work on a call that was given up.
    excused_until: Option<Instant>,
    /// A call has run out of time since it last answered a ping.
    is_overdue: bool,
}

impl Link {
    /// Notes a call that ended without the server's answer, and that had until `deadline`.
    pub(crate) fn give_up_call(&self, deadline: Instant) {
        let mut pulse = self.pulse.lock();
        pulse.is_overdue |= deadline <= Instant::now();
        pulse.excused_until = pulse.excused_until.max(Some(deadline));
    }

    /// Whether it answers nothing else until its work is done, so that a check of its catalogue would only fail.
    pub(crate) fn is_engrossed(&self) -> bool {
        let Pulse { has_answered, is_silent, .. } = *self.pulse.lock();
        has_answered && is_silent && self.is_alive() && self.is_busy()
    }

    /// Whether it has work of ours that may keep it from answering.
    fn is_busy(&self) -> bool {
        let excused_until = self.pulse.lock().excused_until;
        excused_until.is_some_and(|until| Instant::now() < until)
            || self.checking.try_write().is_err()
            || self.callers.lock().iter().any(|caller| !caller.is_closed())
    }

    /// Pings its process in the background, and gives the link up if that is frozen.
    pub(crate) fn take_pulse(self: &Arc<Self>, server: &Project) {
        if self.is_alive() && self.connection.is_process() {
            tokio::spawn(ping(Arc::downgrade(self), server.clone()));
        }
    }
}

/// It holds the link only while it acts, so that a link that nobody uses can end.
async fn ping(link: Weak<Link>, server: Project) -> Option<()> {
    let (starting, mut was_busy, before) = {
        let link = link.upgrade()?;
        let method = if link.era() == Era::Modern { "server/discover" } else { "ping" };
        let before = *link.pulse.lock();
        (link.connection.begin(method, json!({}), &HeaderMap::new()).1, link.is_busy(), before)
    };
    // An error is an answer too, and a process that has ended is replaced anyway.
    let mut answer = std::pin::pin!(async { starting.await?.next_message().await });
    let mut is_answered = timeout(HEAD_START, &mut answer).await.is_ok();
    if !is_answered {
        was_busy |= link.upgrade()?.is_busy();
        link.upgrade()?.pulse.lock().is_silent = true;
        is_answered = timeout(PING_TIME, answer).await.is_ok();
    }

    let link = link.upgrade().filter(|link| link.is_alive())?;
    if is_answered {
        let mut pulse = link.pulse.lock();
        let excused_until = pulse.excused_until.filter(|until| Some(*until) != before.excused_until);
        *pulse = Pulse { has_answered: true, excused_until, ..Pulse::default() };
        return Some(());
    }
    let now = *link.pulse.lock();
    if link.connection.is_stopped() || (now.has_answered && now.is_silent && !was_busy) {
        tracing::warn!("{server}: a process that no longer answers is ended, and will be started again");
        link.close().await;
    } else if now.has_answered && before.is_overdue && now.is_overdue {
        // It ends with the last of its calls, one of which may be what holds the others up.
        tracing::warn!("{server}: a process that no longer answers gets no new calls");
        link.lose();
    }
    Some(())
}
