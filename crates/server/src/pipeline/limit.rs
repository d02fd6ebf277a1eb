use std::net::{IpAddr, Ipv6Addr};
use std::num::NonZeroU32;

use governor::clock::Clock;
use governor::{DefaultKeyedRateLimiter, Quota, RateLimiter};
use scopewell_scope::Tenant;
use scopewell_store::Event;

use super::Subject;
use crate::config::ServerConfig;
use crate::mcp::Failure;

/// A user's limit is this many credentials' worth, unless it is configured.
const CREDENTIALS_PER_USER: NonZeroU32 = NonZeroU32::MIN.saturating_add(4);
const ANONYMOUS_RATE: NonZeroU32 = NonZeroU32::MIN.saturating_add(49);

type Buckets<K> = Option<DefaultKeyedRateLimiter<K>>;

pub(crate) struct Limiter {
    credentials: Buckets<(Tenant, Option<String>)>,
    users: Buckets<(Tenant, Option<String>)>,
    addresses: Buckets<IpAddr>,
    /// Tokens that are not yet known, which cost a signature check or a question to their issuer.
    strangers: Buckets<IpAddr>,
}

impl Limiter {
    pub(super) fn new(config: &ServerConfig) -> Self {
        let rate = config.rate_limit.0;
        Self {
            credentials: buckets(rate),
            users: buckets(
                config
                    .user_rate_limit
                    .map_or(rate.map(|rate| rate.saturating_mul(CREDENTIALS_PER_USER)), |limit| limit.0),
            ),
            addresses: buckets(
                config.anonymous_rate_limit.map_or(rate.map(|rate| rate.min(ANONYMOUS_RATE)), |limit| limit.0),
            ),
            strangers: buckets(rate),
        }
    }

    /// `event` names the subject's credential and user. One that has lapsed spends nothing of its user's allowance.
    pub(super) fn admit(&self, subject: &Subject, event: &Event, is_live: bool) -> Result<(), Failure> {
        if let Subject::Anonymous { address, .. } = subject {
            return take(&self.addresses, || network(*address));
        }
        take(&self.credentials, || (event.tenant.clone(), event.credential.clone()))?;
        if is_live { take(&self.users, || (event.tenant.clone(), event.user.clone())) } else { Ok(()) }
    }

    pub(crate) fn admit_stranger(&self, address: IpAddr) -> Result<(), Failure> {
        take(&self.strangers, || network(address))
    }

    pub(super) fn forget_idle(&self) {
        [&self.credentials, &self.users].into_iter().flatten().for_each(RateLimiter::retain_recent);
        [&self.addresses, &self.strangers].into_iter().flatten().for_each(RateLimiter::retain_recent);
    }
}

/// A burst may take two seconds' worth at once.
fn buckets<K: Clone + Eq + std::hash::Hash>(rate: Option<NonZeroU32>) -> Buckets<K> {
    rate.map(|rate| RateLimiter::keyed(Quota::per_second(rate).allow_burst(rate.saturating_add(rate.get()))))
}

fn take<K: Clone + Eq + std::hash::Hash>(buckets: &Buckets<K>, key: impl FnOnce() -> K) -> Result<(), Failure> {
    let Some(limiter) = buckets else { return Ok(()) };
    limiter.check_key(&key()).map_err(|refusal| Failure::RateLimited(refusal.wait_time_from(limiter.clock().now())))
}

/// One IPv6 subscriber has a whole /64.
pub(super) fn network(address: IpAddr) -> IpAddr {
    match address.to_canonical() {
        IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
        address @ IpAddr::V4(_) => address,
    }
}
