use std::net::{IpAddr, Ipv6Addr};

use governor::clock::Clock;
use governor::{DefaultKeyedRateLimiter, Quota, RateLimiter};
use scopewell_store::KeyId;

use super::Subject;
use crate::RateLimit;
use crate::mcp::Failure;

#[derive(Clone, PartialEq, Eq, Hash)]
enum Bucket {
    Key(KeyId),
    Address(IpAddr),
    Local,
}

pub(super) struct Limiter(Option<DefaultKeyedRateLimiter<Bucket>>);

impl Limiter {
    /// A burst may take two seconds' worth at once.
    pub(super) fn new(RateLimit(rate): RateLimit) -> Self {
        Self(rate.map(|rate| RateLimiter::keyed(Quota::per_second(rate).allow_burst(rate.saturating_add(rate.get())))))
    }

    pub(super) fn admit(&self, subject: &Subject) -> Result<(), Failure> {
        let Some(limiter) = &self.0 else { return Ok(()) };
        let bucket = match subject {
            Subject::Key { id, .. } => Bucket::Key(id.clone()),
            Subject::Anonymous { address, .. } => Bucket::Address(network(*address)),
            Subject::Local { .. } => Bucket::Local,
        };
        limiter
            .check_key(&bucket)
            .map_err(|refusal| Failure::RateLimited(refusal.wait_time_from(limiter.clock().now())))
    }

    pub(super) fn forget_idle(&self) {
        self.0.iter().for_each(RateLimiter::retain_recent);
    }
}

/// One IPv6 subscriber has a whole /64.
fn network(address: IpAddr) -> IpAddr {
    match address.to_canonical() {
        IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
        address @ IpAddr::V4(_) => address,
    }
}
