//! An upstream's connections. None is shared between tenants, nor between users unless it is configured so (K2).

use std::collections::{BTreeSet, HashMap};
use std::error::Error;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use scopewell_catalogue::{Catalogue, diff};
use scopewell_client::{ClientError, HeaderMap};
use scopewell_gate::{Admitted, Failure};
use scopewell_identity::Token;
use scopewell_page::invisible::reveal;
use scopewell_policy::{Pinned, Scrubber};
use scopewell_scope::{Project, Tenant};
use scopewell_store::{Event, Outcome};

use crate::config::UpstreamConfig;
use crate::inspection::GivenSecrets;
use crate::link::Link;
use crate::supplies::{Holder, Supplied, Supplies};
use crate::used_credentials::UsedCredentials;

const MAX_LINKS: usize = 200;
const IDLE_TIME: Duration = Duration::from_mins(10);
/// After a failure to connect, requests are refused at once for this long.
const RETRY_PAUSE: Duration = Duration::from_secs(2);
const CONNECT_TIME: Duration = Duration::from_secs(90);
const NAMED_CHANGES: usize = 8;
const CREDENTIAL_REFUSED: &str = "it refuses the gateway's credential";

#[derive(Clone)]
pub(crate) struct Links(Arc<Shared>);

struct Shared {
    name: Project,
    config: Arc<UpstreamConfig>,
    supplies: Supplies,
    places: Mutex<HashMap<Holder, Arc<Place>>>,
    /// Each tenant's last reported pair of pinned and live digests.
    reported: Mutex<HashMap<Tenant, (String, String)>>,
    unlogged: Mutex<Vec<Event>>,
}

#[derive(Default)]
struct Place {
    state: Mutex<State>,
    /// Held while connecting or checking.
    turn: tokio::sync::Mutex<()>,
    /// None are noted where users share the connection.
    credentials: Mutex<UsedCredentials>,
    secrets: Mutex<GivenSecrets>,
    /// Its earlier connections, which last for as long as their calls do.
    replaced: Mutex<Vec<Weak<Link>>>,
}

#[derive(Clone, Default)]
struct State {
    link: Option<Arc<Link>>,
    used: Option<Instant>,
    fault: Option<(Instant, Failure)>,
}

impl Links {
    pub(crate) fn new(name: &Project, config: &Arc<UpstreamConfig>) -> Result<Self, Box<dyn Error>> {
        Ok(Self(Arc::new(Shared {
            name: name.clone(),
            config: Arc::clone(config),
            supplies: Supplies::new(name, config)?,
            places: Mutex::default(),
            reported: Mutex::default(),
            unlogged: Mutex::default(),
        })))
    }

    pub(crate) fn supplies(&self) -> &Supplies {
        &self.0.supplies
    }

    /// What takes out all the secrets that the connection of the user whom `event` names has had, and `given` too.
    pub(crate) fn scrubber(&self, event: &Event, given: &[String]) -> Result<Arc<Scrubber>, Failure> {
        let place = self.0.places.lock().get(&self.holder(event)).cloned();
        place.ok_or_else(|| failure_for(&ClientError::Ended))?.secrets.lock().with(given)
    }

    fn holder(&self, event: &Event) -> Holder {
        (event.tenant.clone(), (!self.0.config.share_between_users).then(|| event.user.clone().unwrap_or_default()))
    }

    fn note_use(&self, place: &Place, event: &Event, token: Option<&Arc<Token>>) {
        place.state.lock().used = Some(Instant::now());
        if !self.0.config.share_between_users {
            place.credentials.lock().note(event, token);
        }
    }

    /// The caller's connection, if it can be used without asking the server anything.
    pub(crate) fn ready(&self, caller: &Admitted, pinned: &Pinned) -> Option<Arc<Link>> {
        let places = self.0.places.lock();
        let place = places.get(&self.holder(&caller.event))?;
        self.note_use(place, &caller.event, caller.token().as_ref());
        place.state.lock().link.clone().filter(|link| self.0.is_fresh(link, pinned))
    }

    pub(crate) async fn connect_for(&self, caller: &Admitted, pinned: &Pinned) -> Result<Arc<Link>, Failure> {
        self.connect(&caller.event, caller.token().as_ref(), pinned).await
    }

    /// The connection of the user that `event` names, with its catalogue up to date.
    pub(crate) async fn connect(
        &self,
        event: &Event,
        token: Option<&Arc<Token>>,
        pinned: &Pinned,
    ) -> Result<Arc<Link>, Failure> {
        match self.try_to_connect(event, token, pinned).await {
            // A user's token that the server has revoked is refreshed, or they are asked to sign in again.
            Err(failure) if is_refusal_of_credential(&failure) && self.supplies().user_tokens.is_some() => {
                self.try_to_connect(event, token, pinned).await
            }
            connected => connected,
        }
    }

    async fn try_to_connect(
        &self,
        event: &Event,
        token: Option<&Arc<Token>>,
        pinned: &Pinned,
    ) -> Result<Arc<Link>, Failure> {
        let holder = self.holder(event);
        let headers = self.supplies().headers(event, token.map(Arc::as_ref)).await?;
        let place = {
            let mut places = self.0.places.lock();
            if places.len() >= MAX_LINKS && !places.contains_key(&holder) {
                return Err(Failure::TooMany("users are connected to this server"));
            }
            let place = Arc::clone(places.entry(holder.clone()).or_default());
            self.note_use(&place, event, token);
            place
        };
        let link = self.0.refresh(&holder, &place, pinned, &headers).await;
        if link.as_ref().is_err_and(is_refusal_of_credential) {
            self.supplies().doubt(token.map(Arc::as_ref), &headers.value);
            place.state.lock().fault.take_if(|_| self.supplies().user_tokens.is_some());
        }
        link
    }

    pub(crate) fn works_alone(&self) -> bool {
        self.supplies().work_alone()
    }

    /// Adds a connection that nobody uses, which [`Self::tend`] opens once and then closes.
    pub(crate) fn probe(&self, tenant: &Tenant) {
        if self.works_alone() {
            self.0.places.lock().entry((tenant.clone(), None)).or_default();
        }
    }

    pub(crate) fn is_healthy(&self) -> bool {
        self.0.places.lock().values().all(|place| {
            let state = place.state.lock();
            let is_up = state.link.as_ref().map_or(state.used.is_some(), |link| link.is_running());
            !self.works_alone() || (state.fault.is_none() && is_up)
        })
    }

    pub(crate) fn tend(&self, pinned: Option<&Arc<Pinned>>) {
        // One failing connection is kept however idle, so that the server's recovery is noticed.
        let mut has_probe = !self.works_alone();
        self.0.places.lock().retain(|holder, place| {
            let State { link, used, .. } = place.state.lock().clone();
            let is_idle = used.is_none_or(|used| used.elapsed() > IDLE_TIME)
                && link.as_ref().is_none_or(|link| Arc::strong_count(link) <= 2);
            if is_idle && (link.is_some() || std::mem::replace(&mut has_probe, true)) {
                link.map(|link| tokio::spawn(async move { link.close().await }));
                return false;
            }
            if let Some(link) = link {
                link.take_pulse(&self.0.name);
                if link.is_engrossed() {
                    return true;
                }
            }
            if let Some(pinned) = pinned.filter(|_| self.works_alone() && place.turn.try_lock().is_ok()) {
                let (links, holder, place, pinned) =
                    (self.clone(), holder.clone(), Arc::clone(place), Arc::clone(pinned));
                tokio::spawn(async move {
                    let headers = links.supplies().headers(&Event::begin(holder.0.clone(), ""), None).await.ok()?;
                    links.0.refresh(&holder, &place, &pinned, &headers).await.ok()?.forget_unwanted().await;
                    Some(())
                });
            }
            true
        });
    }

    /// Each connection that is one user's own, with the credentials that have used it.
    pub(crate) fn users(&self) -> Vec<(Holder, UsedCredentials)> {
        let places = self.0.places.lock();
        let all = places.iter().map(|(holder, place)| (holder.clone(), place.credentials.lock().clone()));
        all.filter(|(_, credentials)| credentials.last_id().is_some()).collect()
    }

    /// Ends a user's connection and its calls, and frees its place, unless another credential than `lapsed` has come.
    pub(crate) fn dismiss(&self, holder: &Holder, lapsed: &UsedCredentials) {
        let mut places = self.0.places.lock();
        if places.get(holder).is_none_or(|place| place.credentials.lock().last_id() != lapsed.last_id()) {
            return;
        }
        let Some(place) = places.remove(holder) else { return };
        let current = place.state.lock().link.take();
        for link in place.replaced.lock().iter().filter_map(Weak::upgrade).chain(current) {
            tokio::spawn(async move { link.close().await });
        }
    }

    pub(crate) fn take_events(&self) -> Vec<Event> {
        std::mem::take(&mut self.0.unlogged.lock())
    }

    pub(crate) async fn close(&self) {
        let places = std::mem::take(&mut *self.0.places.lock());
        let links: Vec<_> = places.into_values().filter_map(|place| place.state.lock().link.take()).collect();
        futures_util::future::join_all(links.iter().map(|link| link.close())).await;
    }

    /// The operator is told the cause, and the client only its kind.
    pub(crate) fn failure(&self, error: &ClientError) -> Failure {
        self.0.report_error(error);
        failure_for(error)
    }
}

impl Shared {
    fn is_fresh(&self, link: &Link, pinned: &Pinned) -> bool {
        link.offered == pinned.catalogue.offered
            && link.was_checked_within(Duration::from_secs(self.config.check_seconds.get().into()))
    }

    async fn refresh(
        &self,
        holder: &Holder,
        place: &Place,
        pinned: &Pinned,
        Supplied { value: headers, secrets }: &Supplied<HeaderMap>,
    ) -> Result<Arc<Link>, Failure> {
        let _turn = place.turn.lock().await;
        place.secrets.lock().with(secrets)?;
        let State { link, fault, .. } = place.state.lock().clone();
        if let Some(link) = &link {
            link.headers.lock().clone_from(headers);
        }
        match (&link, &fault) {
            (Some(link), _) if self.is_fresh(link, pinned) => return Ok(Arc::clone(link)),
            (_, Some((since, failure))) if since.elapsed() < RETRY_PAUSE => return Err(failure.clone()),
            _ => {}
        }
        let checked = tokio::time::timeout(CONNECT_TIME, self.checked((holder, place), link, pinned, headers)).await;
        let checked = checked.unwrap_or(Err(ClientError::TooSlow(CONNECT_TIME.as_secs())));
        match &checked {
            Ok(link) => self.report_drift(&holder.0, pinned, &link.live()),
            Err(error) if fault.is_none() => self.report_error(error),
            Err(_) => {}
        }
        let checked = checked.map_err(|error| failure_for(&error));
        let mut state = place.state.lock();
        if let Some(lost) = std::mem::replace(&mut state.link, checked.clone().ok()).filter(|link| !link.is_alive()) {
            let mut replaced = place.replaced.lock();
            replaced.retain(|link| link.strong_count() > 0);
            replaced.push(Arc::downgrade(&lost));
        }
        state.fault = checked.clone().err().map(|failure| (Instant::now(), failure));
        checked
    }

    /// A connection whose check fails is replaced, since its session may have expired.
    async fn checked(
        &self,
        (holder, place): (&Holder, &Place),
        known: Option<Arc<Link>>,
        pinned: &Pinned,
        headers: &HeaderMap,
    ) -> Result<Arc<Link>, ClientError> {
        if let Some(link) = known {
            if link.is_alive() && link.offered == pinned.catalogue.offered && link.check(pinned, headers).await.is_ok()
            {
                return Ok(link);
            }
            link.lose();
        }
        let target = self.supplies.target(holder).map_err(|error| ClientError::Protocol(error.to_string()))?;
        place.secrets.lock().with(&target.secrets).map_err(|failure| ClientError::Protocol(failure.to_string()))?;
        let link = Link::open(&target.value, &self.config, &pinned.catalogue, headers).await?;
        // Whether it answers pings at all must be known before it can freeze.
        link.take_pulse(&self.name);
        link.check(pinned, headers).await.map(|()| link)
    }

    fn report_error(&self, error: &ClientError) {
        tracing::error!("{}: {}", self.name, reveal(&error.to_string()));
    }

    fn report_drift(&self, tenant: &Tenant, pinned: &Pinned, live: &Catalogue) {
        let digests = (pinned.digest.clone(), live.digest());
        if self.reported.lock().insert(tenant.clone(), digests.clone()).as_ref() == Some(&digests)
            || digests.0 == digests.1
        {
            return;
        }
        let targets: BTreeSet<_> = diff(&pinned.catalogue, live).into_iter().map(|change| change.target).collect();
        let named: Vec<_> = targets
            .iter()
            .take(NAMED_CHANGES)
            .map(|target| format!("{target:.80}").escape_debug().to_string())
            .collect();
        tracing::warn!(
            "{} differs from {} in {}{}. What changed is withheld; see it with `scopewell diff`, and approve it with `scopewell pin`",
            self.name,
            self.config.lock.display(),
            named.join(", "),
            if targets.len() > NAMED_CHANGES { " and more" } else { "" },
        );
        self.unlogged.lock().push(Event {
            project: Some(self.name.to_string()),
            deployment: Some(digests.0),
            target: Some(digests.1),
            outcome: Outcome::Denied,
            detail: Some(format!("{} changed", targets.len())),
            ..Event::begin(tenant.clone(), "upstream/changed")
        });
    }
}

fn is_refusal_of_credential(failure: &Failure) -> bool {
    matches!(failure, Failure::Upstream(_, cause) if cause == CREDENTIAL_REFUSED)
}

fn failure_for(error: &ClientError) -> Failure {
    match error {
        ClientError::Ended => Failure::Upstream("upstream ended", error.to_string()),
        ClientError::TooSlow(_) => Failure::Upstream("upstream time", error.to_string()),
        ClientError::TooLarge(_) => Failure::Upstream("upstream size", error.to_string()),
        ClientError::Unauthorized(_) => Failure::Upstream("upstream credential", CREDENTIAL_REFUSED.to_owned()),
        _ => Failure::Upstream("upstream unreachable", "it cannot be reached, or does not speak MCP".to_owned()),
    }
}
