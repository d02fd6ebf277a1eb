//! The one loop that turns a snapshot into something that may be sent.

use std::borrow::Cow;
use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use scopewell_scope::Grant;
use scopewell_store::{Committed, Event, Session, Snapshot};
use tokio::task::block_in_place;

use super::streams::Slot;
use super::{Node, REQUEST_TIME, Room, Subject};
use crate::mcp::Failure;
use crate::metrics::Metrics;
use crate::oauth::Token;

/// A token is checked again twice in the time for which it is trusted, but not more often than this.
const SHORTEST_RECHECK: Duration = Duration::from_millis(500);

/// A request whose credential is known, and within its rate.
#[derive(Clone)]
pub(crate) struct Admitted {
    pub(crate) node: Arc<Node>,
    /// Who asks, and for what.
    pub(crate) event: Event,
    pub(super) subject: Subject,
    pub(super) snapshot: Arc<Snapshot>,
    started: Instant,
    /// Its token was asked for in order to administer.
    pub(crate) is_in_users_role: bool,
    /// The log has a decision on it.
    pub(crate) is_recorded: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Record {
    Always,
    /// For a step whose request is recorded on its own. Access is checked just the same.
    IfRefused,
}

impl Node {
    pub(super) async fn admit(
        self: &Arc<Self>,
        subject: Subject,
        mut event: Event,
        started: Instant,
    ) -> Result<(Admitted, Room), Failure> {
        let snapshot = self.snapshot(&subject, &mut event, None).await?;
        let within_rate = self.limiter.admit(&subject, &event, self.directory.grant(&subject, &snapshot).is_ok());
        match within_rate.and_then(|()| self.load.enter_as(subject.tenant())) {
            Ok(room) => Ok((
                Admitted {
                    node: Arc::clone(self),
                    event,
                    subject,
                    snapshot,
                    started,
                    is_in_users_role: false,
                    is_recorded: false,
                },
                room,
            )),
            Err(failure) => Err(self.refuse(failure, event).await),
        }
    }

    /// The subject's tenant's snapshot, newer than `stale`. Names the subject in `event`.
    async fn snapshot(
        &self,
        subject: &Subject,
        event: &mut Event,
        stale: Option<&Snapshot>,
    ) -> Result<Arc<Snapshot>, Failure> {
        let snapshot = self
            .directory
            .snapshot(subject.tenant(), stale)
            .and_then(|snapshot| self.directory.with_key_of(subject, snapshot))
            .and_then(|snapshot| self.directory.sign_in_if_new(subject, snapshot));
        subject.record_in(event, snapshot.as_deref().ok());
        match snapshot {
            // Anyone can invent tenants' names, and no operator would look in their logs.
            Ok(snapshot) if snapshot.epoch.is_first() && subject.is_anonymous() => {
                event.tenant = self.home.clone();
                Ok(snapshot)
            }
            Ok(snapshot) => Ok(snapshot),
            Err(failure) => Err(self.refuse(failure, event.clone()).await),
        }
    }
}

impl Admitted {
    /// Acts on a snapshot, and acts again whenever the commit finds that access has changed since.
    pub(crate) async fn decide<T>(
        &mut self,
        begun: Event,
        record: Record,
        act: impl FnMut(&Grant, &Snapshot, &mut Event) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        self.decide_unless_stopped(false, begun, record, act).await
    }

    /// For an admin's step that gives no page. A lockdown that admins began must not keep them from mending things.
    pub(crate) async fn decide_in_lockdown<T>(
        &mut self,
        begun: Event,
        record: Record,
        act: impl FnMut(&Grant, &Snapshot, &mut Event) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        self.decide_unless_stopped(true, begun, record, act).await
    }

    async fn decide_unless_stopped<T>(
        &mut self,
        passes_own_lockdown: bool,
        mut begun: Event,
        record: Record,
        mut act: impl FnMut(&Grant, &Snapshot, &mut Event) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        let (node, subject, deadline) = (&self.node, &self.subject, Instant::now() + REQUEST_TIME);
        while Instant::now() < deadline {
            let (mut event, snapshot) = (begun.clone(), Arc::clone(&self.snapshot));
            let is_stopped = snapshot.is_locked_down && !(snapshot.is_own_lockdown && passes_own_lockdown);
            let grant = node.directory.grant_unless(is_stopped, subject, &snapshot).map(|grant| {
                if self.is_in_users_role { Cow::Owned(grant.into_owned().in_users_role()) } else { grant }
            });
            // These cost their sender nothing, so past a point they are only counted.
            let is_free =
                grant.as_ref().map_or(true, |grant| subject.is_anonymous() && !grant.reads_anything(&snapshot.library));
            let is_counted = is_free && !node.tally.has_room_for(&event);
            let answer = grant
                .and_then(
                    |grant| if is_counted { Err(Failure::NoCredential) } else { act(&grant, &snapshot, &mut event) },
                )
                .and_then(|answer| if Instant::now() < deadline { Ok(answer) } else { Err(Failure::TooSlow) });
            if let Err(failure) = &answer {
                failure.record_in(&mut event);
            }
            event.micros = u64::try_from(self.started.elapsed().as_micros()).unwrap_or(u64::MAX);
            let measure = (record == Record::Always || answer.is_err()).then(|| Metrics::counter_of(&event));
            let (recorded, counted) = if is_counted { (None, Some(event)) } else { (Some(event), None) };
            let recorded = recorded.filter(|_| measure.is_some());
            match node.ledger.commit(recorded, Some(snapshot.epoch.clone())).await {
                Ok(Committed::Recorded) => {
                    counted.into_iter().for_each(|event| node.tally.count(event));
                    self.is_recorded |= measure.is_some();
                    measure.into_iter().for_each(|measure| measure(&node.metrics));
                    return answer;
                }
                Ok(Committed::Stale) => {
                    drop(answer);
                    self.snapshot = node.snapshot(subject, &mut begun, Some(&snapshot)).await?;
                }
                Err(_) => return Err(node.refuse(Failure::Unavailable, begun).await),
            }
        }
        Err(node.refuse(Failure::TooSlow, begun).await)
    }

    pub(crate) fn token(&self) -> Option<Arc<Token>> {
        if let Subject::Token { token, .. } = &self.subject { Some(Arc::clone(token)) } else { None }
    }

    pub(crate) fn owner(&self) -> String {
        self.subject.owner()
    }

    pub(crate) fn session(&self, id: &str) -> Result<Session, Failure> {
        block_in_place(|| self.node.store.session(self.subject.tenant(), &self.owner(), id))
            .map_err(Failure::internal)?
            .ok_or(Failure::NoSuchSession)
    }

    /// For work that is decided again in the transaction that does it.
    pub(crate) fn grant_by(&self, snapshot: &Snapshot) -> Option<Grant> {
        let grant = self.node.directory.grant(&self.subject, snapshot).ok()?.into_owned();
        Some(if self.is_in_users_role { grant.in_users_role() } else { grant })
    }

    /// By this node's newest snapshot, which the ledger has not confirmed.
    pub(crate) fn known_grant(&self) -> Result<Grant, Failure> {
        let cached = self.node.directory.snapshot(self.subject.tenant(), None)?;
        let newest = if cached.epoch.is_before(&self.snapshot.epoch) { &self.snapshot } else { &cached };
        self.node.directory.grant(&self.subject, newest).map(Cow::into_owned)
    }

    /// Waits until access may have changed: the tenant's, or the credential's by its age or at its issuer.
    pub(crate) async fn await_change(&mut self, slot: &mut Slot, at_most: Duration) -> Result<(), Failure> {
        let token = self.token();
        let expires = self.subject.expires(&self.snapshot);
        let left = expires.map(|expires| expires.duration_since(Timestamp::now()).try_into().unwrap_or_default());
        let recheck = token.as_ref().map(|token| SHORTEST_RECHECK.max(token.trusted_for / 2));
        tokio::select! {
            () = tokio::time::sleep(left.into_iter().chain(recheck).fold(at_most, Duration::min)) => {}
            _ = slot.pulse.changed() => {
                let snapshot = slot.pulse.borrow_and_update().clone().ok_or(Failure::Unavailable)?.1;
                if !snapshot.epoch.is_before(&self.snapshot.epoch) {
                    self.snapshot = snapshot;
                }
            }
        }
        if let Some(token) = token {
            self.subject =
                Subject::Token { token: Box::pin(self.node.issuers.identify_again(&token)).await?, fitness: Ok(()) };
        }
        Ok(())
    }
}
