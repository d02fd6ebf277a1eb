//! resolve scope → act → commit to the ledger

use std::sync::Arc;
use std::time::Instant;

use jiff::Timestamp;
use scopewell_identity::Token;
use scopewell_scope::{
    AccessState, Credential, Grant, Holder, Key, KeyId, NoGrant, Permission, Purpose, Source, Tenant,
};
use scopewell_store::{Actor, Authority, Committed, Event, Snapshot, Unanswered};

use crate::caller::Subject;
use crate::directory::Freshness;
use crate::failure::Failure;
use crate::gate::Gate;
use crate::load::REQUEST_TIME;
use crate::metrics::Measurement;

/// A request whose credential is known, and within its rate. Nothing is allowed until it has been decided.
#[derive(Clone)]
pub struct Admitted {
    pub gate: Arc<Gate>,
    /// Who asks, and for what.
    pub event: Event,
    pub(crate) subject: Subject,
    pub(crate) snapshot: Arc<Snapshot>,
    /// Why its credential, though known, is wrong for this request.
    misuse: Option<Failure>,
    /// Another reader whose access its snapshot has too.
    viewed: Option<Holder>,
    started: Instant,
    /// For its next decision, if it has already waited for that.
    pub(crate) next_deadline: Option<Instant>,
    is_recorded: bool,
    /// The last failure that the log has of it.
    logged_failure: Option<Failure>,
}

/// One try at a step of a request. What is made of it counts only if the ledger then finds access unchanged.
pub struct Decision<'a> {
    pub grant: &'a Grant,
    /// What the log will say.
    pub event: &'a mut Event,
    /// A question that had no good match. It is kept if this try counts, and the tenant has chosen that.
    pub unanswered: &'a mut Option<Unanswered>,
    admitted: &'a Admitted,
}

/// Which decisions go in the log.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Record {
    Always,
    /// For a step whose request is recorded on its own. Access is checked just the same.
    IfRefused,
}

impl Admitted {
    pub(crate) fn new(
        gate: Arc<Gate>,
        subject: Subject,
        misuse: Option<Failure>,
        snapshot: Arc<Snapshot>,
        mut event: Event,
        started: Instant,
    ) -> Self {
        event.tenant = log_for(&gate, &subject, &snapshot);
        Self {
            gate,
            event,
            subject,
            snapshot,
            misuse,
            viewed: None,
            started,
            next_deadline: None,
            is_recorded: false,
            logged_failure: None,
        }
    }

    /// Takes a snapshot on which its next steps are decided.
    pub(crate) async fn catch_up(&mut self, freshness: Freshness<'_>) -> Result<(), Failure> {
        let directory = &self.gate.directory;
        let snapshot = match self.viewed.clone() {
            Some(viewed) => directory.read(self.tenant(), vec![self.subject.credential().holder(), viewed]).await?,
            None => directory.snapshot_with(&self.subject, self.misuse.is_none(), freshness).await?,
        };
        self.event.tenant = log_for(&self.gate, &self.subject, &snapshot);
        self.snapshot = snapshot;
        Ok(())
    }

    /// Lets its next decisions [view as](Decision::view_as) this reader. They then rest on that reader's access too.
    pub async fn prepare_to_view(&mut self, credential: Credential<'_>) -> Result<(), Failure> {
        self.viewed = Some(credential.holder());
        let taken = self.catch_up(Freshness::Any).await;
        self.or_shed(taken).await
    }

    /// Acts on a snapshot, and acts again whenever the commit finds that access has changed since. So `act` must do
    /// nothing that cannot be done twice or thrown away.
    pub async fn decide<T>(
        &mut self,
        purpose: Purpose,
        begun: Event,
        record: Record,
        mut act: impl FnMut(&mut Decision<'_>) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        let deadline = self.next_deadline.take().unwrap_or_else(|| Instant::now() + REQUEST_TIME);
        while Instant::now() < deadline {
            let mut event = Event { tenant: self.event.tenant.clone(), ..begun.clone() };
            self.hide_question(&mut event);
            let grant = self.grant_within_allowance(purpose);
            let mut unanswered = None;
            let mut answer = match &grant {
                Ok(grant) => {
                    act(&mut Decision { grant, event: &mut event, unanswered: &mut unanswered, admitted: self })
                }
                Err(failure) => Err(failure.clone()),
            };
            if answer.is_ok() && Instant::now() >= deadline {
                answer = Err(Failure::TooSlow);
            }
            if let Err(failure) = &answer {
                failure.record_in(&mut event);
            }
            event.micros = u64::try_from(self.started.elapsed().as_micros()).unwrap_or(u64::MAX);

            let measurement = Measurement::of(&event);
            let is_logged = record == Record::Always || answer.is_err();
            // A request with no grant costs its sender nothing, so past a point it is only counted.
            let (recorded, counted) = match grant {
                _ if !is_logged => (Vec::new(), None),
                Err(_) if !self.gate.refusals.may_record(&event) => (Vec::new(), Some(event)),
                _ => (vec![event], None),
            };
            if self.commit(recorded, &begun, deadline).await? == Committed::Stale {
                continue;
            }
            if let Some(event) = counted {
                self.gate.refusals.count(event);
            }
            if is_logged {
                self.gate.metrics.count(measurement);
                self.is_recorded = true;
                self.logged_failure = answer.as_ref().err().cloned();
            }
            if let (Some(question), Some(run), Ok(_)) = (unanswered, self.snapshot.gap_run, &answer) {
                self.gate.unanswered.add(self.tenant(), run, question);
            }
            return answer;
        }
        Err(self.shed(Failure::TooSlow, begun).await)
    }

    /// Whoever reads a kept question could ask it too, and look for the same hash under another's name. No search has
    /// its hash then, so that the lack of one does not mark those that were kept.
    fn hide_question(&self, event: &mut Event) {
        if event.is_question && self.snapshot.gap_run.is_some() {
            event.target = None;
        }
    }

    /// Records `events` if the snapshot is still current, and otherwise takes a newer one.
    pub(crate) async fn commit(
        &mut self,
        events: Vec<Event>,
        begun: &Event,
        deadline: Instant,
    ) -> Result<Committed, Failure> {
        let failure = match self.gate.commit(events, Some(Arc::clone(&self.snapshot)), deadline).await {
            Ok(Committed::Recorded) => return Ok(Committed::Recorded),
            Ok(Committed::Stale) => {
                let stale = self.snapshot.epoch().clone();
                match Box::pin(self.catch_up(Freshness::After(&stale))).await {
                    Ok(()) => return Ok(Committed::Stale),
                    Err(failure) => failure,
                }
            }
            Err(_) => Failure::Unavailable,
        };
        Err(self.shed(failure, begun.clone()).await)
    }

    /// Acts on the snapshot at hand. Nothing may be sent until [`Self::commit`] has confirmed it.
    pub(crate) fn try_out<T>(&self, act: impl FnOnce(&mut Decision<'_>) -> Result<T, Failure>) -> Result<T, Failure> {
        let grant = self.grant(Purpose::Serve)?;
        act(&mut Decision { grant: &grant, event: &mut self.event.clone(), unanswered: &mut None, admitted: self })
    }

    /// Makes sure that the log has `failure`, unless the caller has lost access, which then is the failure.
    pub async fn refuse(&mut self, failure: Failure) -> Failure {
        if self.has_logged(&failure) {
            return failure;
        }
        let refused =
            self.decide(Purpose::Serve, self.event.clone(), Record::Always, |_| Err::<(), _>(failure.clone()));
        refused.await.err().unwrap_or(failure)
    }

    pub(crate) fn has_logged(&self, failure: &Failure) -> bool {
        self.logged_failure.as_ref() == Some(failure)
    }

    pub(crate) async fn or_shed<T>(&mut self, permit: Result<T, Failure>) -> Result<T, Failure> {
        match permit {
            Ok(permit) => Ok(permit),
            Err(failure) => Err(self.shed(failure, self.event.clone()).await),
        }
    }

    /// A refusal under overload, which rests on nobody's access.
    async fn shed(&mut self, failure: Failure, mut event: Event) -> Failure {
        self.hide_question(&mut event);
        self.logged_failure = Some(failure.clone());
        self.gate.refuse(failure, event).await
    }

    pub(crate) fn grant(&self, purpose: Purpose) -> Result<Grant, Failure> {
        if let Some(misuse) = &self.misuse {
            return Err(misuse.clone());
        }
        Ok(grant_at(&self.gate, &self.snapshot.state, self.subject.credential(), purpose)?)
    }

    /// An anonymous caller who has nothing to read is answered only so often, since each answer is a record.
    fn grant_within_allowance(&self, purpose: Purpose) -> Result<Grant, Failure> {
        let grant = self.grant(purpose)?;
        if self.subject.network().is_some() && !grant.reads_anything() && !self.gate.refusals.may_answer_emptily() {
            return Err(Failure::NoCredential);
        }
        Ok(grant)
    }

    /// An event for a later step of this request.
    pub fn step(&self, method: &str) -> Event {
        Event { method: method.to_owned(), time: Timestamp::now(), ..self.event.clone() }
    }

    /// The tenant that its credential or its endpoint names.
    pub fn tenant(&self) -> &Tenant {
        self.subject.tenant()
    }

    /// Its token, if that is what it presented.
    pub fn token(&self) -> Option<Arc<Token>> {
        self.subject.token().cloned()
    }

    /// The name under which it holds sessions.
    pub fn owner(&self) -> String {
        self.subject.owner()
    }

    /// Whether the log has a decision on it.
    pub fn is_recorded(&self) -> bool {
        self.is_recorded
    }

    /// Gives its token, if it has one, the role of its user. A token otherwise only reads.
    pub fn take_users_role(&mut self) {
        if let Subject::Token { is_admin, .. } = &mut self.subject {
            *is_admin = true;
        }
    }
}

impl Decision<'_> {
    /// The caller's token, if that is what they presented.
    pub fn token(&self) -> Option<&Arc<Token>> {
        self.admitted.subject.token()
    }

    /// The caller's key, if that is what they presented.
    pub fn key(&self) -> Option<&Key> {
        let Subject::Key { id, .. } = &self.admitted.subject else { return None };
        self.admitted.snapshot.state.key(id)
    }

    /// The key that the caller's access rests on: their own, or the one that they consented to their token with.
    pub fn root_key(&self) -> Option<&KeyId> {
        let Admitted { subject, snapshot, .. } = self.admitted;
        match subject {
            Subject::Key { id, .. } => Some(id),
            Subject::Token { token, .. } => match &snapshot.state.connection(token.connection.as_ref()?)?.source {
                Source::Key(id) => Some(id),
                Source::Issuer(_) => None,
            },
            Subject::Anonymous { .. } | Subject::Local { .. } => None,
        }
    }

    /// Whether the caller gave no credential.
    pub fn is_anonymous(&self) -> bool {
        self.admitted.subject.network().is_some()
    }

    /// Whether the tenant is stopped, which a decision to manage it may find.
    pub fn is_locked_down(&self) -> bool {
        self.admitted.snapshot.state.is_locked_down()
    }

    /// Fails unless the caller's grant has `permission`.
    pub fn require(&self, permission: Permission<'_>) -> Result<(), Failure> {
        if self.grant.may(permission) { Ok(()) } else { Err(Failure::Forbidden) }
    }

    /// What another of the tenant's readers has now, or why they have nothing. Only an admin may ask.
    pub fn view_as(&self, credential: Credential<'_>) -> Result<Result<Grant, NoGrant>, Failure> {
        self.require(Permission::Manage)?;
        if self.admitted.viewed != Some(credential.holder()) {
            return Err(Failure::internal("the access of the reader to view as was not read"));
        }
        Ok(grant_at(&self.admitted.gate, &self.admitted.snapshot.state, credential, Purpose::Serve))
    }

    /// The caller as the maker of a change, if `is_allowed` says so of their grant. The store asks it again in the
    /// transaction that makes the change.
    pub fn authorize_change(
        &self,
        client: &'static str,
        purpose: Purpose,
        is_allowed: impl Fn(&Grant) -> bool + Send + Sync + 'static,
    ) -> Result<Actor, Failure> {
        if !is_allowed(self.grant) {
            return Err(Failure::Forbidden);
        }
        let gate = Arc::clone(&self.admitted.gate);
        let subject = self.admitted.subject.clone();
        let role_in = move |state: &AccessState| {
            let grant = grant_at(&gate, state, subject.credential(), purpose).ok()?;
            is_allowed(&grant).then(|| grant.role())
        };
        let authority = Authority {
            decided_on: self.admitted.snapshot.epoch().clone(),
            holder: self.admitted.subject.credential().holder(),
            has_whole_projects: self.grant.has_whole_projects(),
            role_in: Arc::new(role_in),
        };
        let user = self.event.user.clone().unwrap_or_default();
        Ok(Actor { authority: Some(authority), ..Actor::new(self.grant.tenant().clone(), user, client) })
    }
}

/// Whose log has a request. Anyone can invent tenants' names, and no operator would look in their logs.
fn log_for(gate: &Gate, subject: &Subject, snapshot: &Snapshot) -> Tenant {
    let is_invented = snapshot.epoch().is_first() && subject.network().is_some();
    if is_invented { gate.home.clone() } else { subject.tenant().clone() }
}

#[expect(clippy::disallowed_methods, reason = "this is where every request gets its grant")]
fn grant_at(gate: &Gate, state: &AccessState, credential: Credential<'_>, purpose: Purpose) -> Result<Grant, NoGrant> {
    state.grant(credential, purpose, &gate.environment, Timestamp::now())
}
