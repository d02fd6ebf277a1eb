//! How often each credential, user and network may ask.

use std::hash::Hash;
use std::net::IpAddr;
use std::num::NonZeroU32;
use std::time::Duration;

use governor::clock::Clock;
use governor::{DefaultKeyedRateLimiter, Quota, RateLimiter};
use scopewell_scope::Tenant;
use scopewell_store::Event;

use crate::caller::{Subject, network_of};

/// A hosted client speaks for all its users from a few addresses, so these leave room for many at once.
const STEPS: Quota = Quota::per_minute(NonZeroU32::MIN.saturating_add(299));
const REGISTRATIONS: Quota =
    Quota::per_minute(NonZeroU32::MIN.saturating_add(9)).allow_burst(NonZeroU32::MIN.saturating_add(99));
const WEBHOOK_CALLS: Quota = Quota::per_minute(NonZeroU32::MIN.saturating_add(119));
/// From all addresses together.
const ALL_REGISTRATIONS: Quota =
    Quota::per_minute(NonZeroU32::MIN.saturating_add(59)).allow_burst(NonZeroU32::MIN.saturating_add(499));

/// Requests a second. `None` is no limit.
#[derive(Clone, Copy, Debug, Default)]
pub struct Rates {
    pub per_credential: Option<NonZeroU32>,
    pub per_user: Option<NonZeroU32>,
    pub per_anonymous_network: Option<NonZeroU32>,
}

/// Something that a stranger may do with no key or token. Each is limited by network, whatever the rates are.
#[derive(Clone, Copy)]
pub enum Attempt {
    /// Showing a code, a refresh token, an invitation or a passkey, or beginning a sign-in.
    Step,
    /// Registering a client, or having its document fetched.
    Registration,
    /// Calling a source's webhook.
    Webhook,
}

/// Each refusal says how long to wait.
pub(crate) struct Limiter {
    credentials: Buckets<(Tenant, Option<String>)>,
    users: Buckets<(Tenant, Option<String>)>,
    networks: Buckets<IpAddr>,
    /// Tokens that are not yet known, which cost a signature check or a question to their issuer.
    strangers: Buckets<IpAddr>,
    /// Keys that are not yet known, which cost a question to the database.
    unknown_keys: Buckets<IpAddr>,
    steps: Buckets<IpAddr>,
    registrations: Buckets<IpAddr>,
    all_registrations: Buckets<()>,
    webhook_calls: Buckets<IpAddr>,
}

struct Buckets<K: Clone + Eq + Hash>(Option<DefaultKeyedRateLimiter<K>>);

impl Limiter {
    pub(crate) fn new(rates: Rates) -> Self {
        Self {
            credentials: Buckets::new(rates.per_credential),
            users: Buckets::new(rates.per_user),
            networks: Buckets::new(rates.per_anonymous_network),
            strangers: Buckets::new(rates.per_credential),
            unknown_keys: Buckets::new(rates.per_credential),
            steps: Buckets(Some(RateLimiter::keyed(STEPS))),
            registrations: Buckets(Some(RateLimiter::keyed(REGISTRATIONS))),
            all_registrations: Buckets(Some(RateLimiter::keyed(ALL_REGISTRATIONS))),
            webhook_calls: Buckets(Some(RateLimiter::keyed(WEBHOOK_CALLS))),
        }
    }

    /// `event` names the subject's credential and user. One that has lapsed spends nothing of its user's allowance.
    pub(crate) fn admit(&self, subject: &Subject, event: &Event, is_live: bool) -> Result<(), Duration> {
        if let Some(network) = subject.network() {
            return self.networks.take(|| network);
        }
        self.credentials.take(|| (event.tenant.clone(), event.credential.clone()))?;
        if is_live { self.users.take(|| (event.tenant.clone(), event.user.clone())) } else { Ok(()) }
    }

    pub(crate) fn admit_stranger(&self, address: IpAddr) -> Result<(), Duration> {
        self.strangers.take(|| network_of(address))
    }

    pub(crate) fn admit_unknown_key(&self, address: IpAddr) -> Result<(), Duration> {
        self.unknown_keys.take(|| network_of(address))
    }

    pub(crate) fn admit_attempt(&self, attempt: Attempt, address: IpAddr) -> Result<(), Duration> {
        match attempt {
            Attempt::Step => self.steps.take(|| network_of(address)),
            Attempt::Registration => self.registrations.take(|| network_of(address)),
            Attempt::Webhook => self.webhook_calls.take(|| network_of(address)),
        }
    }

    pub(crate) fn admit_registration(&self) -> Result<(), Duration> {
        self.all_registrations.take(|| ())
    }

    pub(crate) fn forget_idle(&self) {
        self.steps.forget_idle();
        self.registrations.forget_idle();
        self.webhook_calls.forget_idle();
        self.credentials.forget_idle();
        self.users.forget_idle();
        self.networks.forget_idle();
        self.strangers.forget_idle();
        self.unknown_keys.forget_idle();
    }
}

impl<K: Clone + Eq + Hash> Buckets<K> {
    /// A burst may take two seconds' worth at once.
    fn new(rate: Option<NonZeroU32>) -> Self {
        Self(rate.map(|rate| RateLimiter::keyed(Quota::per_second(rate).allow_burst(rate.saturating_add(rate.get())))))
    }

    fn take(&self, key: impl FnOnce() -> K) -> Result<(), Duration> {
        let Some(limiter) = &self.0 else { return Ok(()) };
        limiter.check_key(&key()).map_err(|refusal| refusal.wait_time_from(limiter.clock().now()))
    }

    fn forget_idle(&self) {
        if let Some(limiter) = &self.0 {
            limiter.retain_recent();
        }
    }
}
