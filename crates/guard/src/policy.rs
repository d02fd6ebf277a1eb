//! The part of an upstream's settings that can be replaced while it is served.

use governor::clock::Clock;
use governor::{DefaultKeyedRateLimiter, Quota, RateLimiter};
use scopewell_gate::Failure;
use scopewell_policy::{Denial, Pinned, Rule, dead_denials, dead_rules};
use scopewell_scope::Tenant;
use scopewell_store::Event;

use crate::config::UpstreamConfig;

pub(crate) struct Policy {
    pub(crate) allow: Vec<Rule>,
    pub(crate) deny: Vec<Denial>,
    pub(crate) confirm_when_exposed: bool,
    pub(crate) digest: String,
    /// One for each rule, by tenant and user.
    rates: Vec<Option<DefaultKeyedRateLimiter<(Tenant, String)>>>,
}

impl Policy {
    pub(crate) fn of(config: &UpstreamConfig) -> Self {
        let rates = config.allow.iter().map(|rule| Some(RateLimiter::keyed(Quota::per_minute(rule.calls_per_minute?))));
        Self {
            allow: config.allow.clone(),
            deny: config.deny.clone(),
            confirm_when_exposed: config.confirm_when_exposed,
            digest: config.policy_digest(),
            rates: rates.collect(),
        }
    }

    /// The rules that can never match, or do less than they seem to.
    pub(crate) fn warnings(&self, pinned: &Pinned, has_issuer: bool, is_remote: bool) -> Vec<String> {
        let mut warnings = dead_rules(&self.allow, pinned, has_issuer);
        warnings.extend(dead_denials(&self.deny, pinned));
        if is_remote && self.allow.iter().any(Rule::has_paths) {
            warnings
                .push("`paths` cannot see the links of a server at a URL, so it checks their text alone".to_owned());
        }
        warnings
    }

    /// Counts one call by the user that `event` names against a rule's rate.
    pub(crate) fn charge(&self, rule: usize, event: &Event) -> Result<(), Failure> {
        let Some(Some(limiter)) = self.rates.get(rule) else { return Ok(()) };
        let user = (event.tenant.clone(), event.user.clone().unwrap_or_default());
        limiter.check_key(&user).map_err(|refusal| Failure::RateLimited(refusal.wait_time_from(limiter.clock().now())))
    }

    pub(crate) fn forget_idle_users(&self) {
        for limiter in self.rates.iter().flatten() {
            limiter.retain_recent();
        }
    }
}
