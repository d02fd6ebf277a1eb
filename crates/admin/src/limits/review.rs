//! What a key's status does not say: whether it gives what it seems to.

use jiff::Timestamp;
use scopewell_scope::{AccessState, Credential, Holder, Key, KeyStatus, NoGrant, Purpose, Role};
use scopewell_store::StoreError;
use serde::{Deserialize, Serialize};

use super::{NOT_COMPARED, Names};
use crate::operation::Operator;

/// How a key that has not ended falls short.
#[derive(Default, Serialize, Deserialize)]
pub struct KeyReview {
    /// It is meant for reading, and opens no page and no guarded server here.
    pub reads_nothing: bool,
    pub warnings: Vec<String>,
}

/// One for each key, in their order.
pub(crate) fn review_keys(keys: &[&Key], operator: &Operator<'_>) -> Result<Vec<KeyReview>, StoreError> {
    let holders = Vec::from_iter(keys.iter().map(|key| Holder::Key(key.id.clone())));
    let state = operator.store.snapshot_for(&operator.actor.tenant, &holders)?.state;
    let names = Names::read(operator)?;
    Ok(keys.iter().map(|key| review(key, &state, &names, operator)).collect())
}

/// The warnings for a key that has just been made. It exists by now, so nothing may keep its secret from being shown.
pub(crate) fn review_key(key: &Key, operator: &Operator<'_>) -> Vec<String> {
    // One that is made for another server is judged as it would be there.
    let there = Operator { environment: key.environment.clone(), upstreams: operator.upstreams.clone(), ..*operator };
    match review_keys(&[key], &there) {
        Ok(reviews) => reviews.into_iter().flat_map(|review| review.warnings).collect(),
        Err(_) => vec![NOT_COMPARED.to_owned()],
    }
}

#[expect(clippy::disallowed_methods, reason = "nothing is served on this grant")]
fn review(key: &Key, state: &AccessState, names: &Names, operator: &Operator<'_>) -> KeyReview {
    let Key { limits, environment, .. } = key;
    let refused = |cause: String| KeyReview { reads_nothing: true, warnings: vec![cause] };
    // For managing, so that keys can be reviewed during a lockdown.
    let grant =
        match state.grant(Credential::NamedKey(&key.id), Purpose::Manage, &operator.environment, Timestamp::now()) {
            Ok(grant) => Some(grant),
            Err(NoGrant::LockedDown) => None,
            Err(NoGrant::Lapsed(KeyStatus::Disabled)) => {
                return refused("it is refused until its user is enabled".to_owned());
            }
            Err(NoGrant::OtherEnvironment) => {
                let audience = environment.audience.as_ref().map(|url| format!(" at `{url}`")).unwrap_or_default();
                return refused(format!("it works only in the environment `{}`{audience}", environment.name));
            }
            Err(_) => return KeyReview::default(),
        };
    if let Some(id) = &limits.deployment
        && !names.projects.values().any(|project| project.deployments.contains(id))
    {
        return refused(format!("its deployment `{id}` has been replaced or withdrawn"));
    }

    let mut warnings = Vec::from_iter(names.unmatched(limits).into_iter().map(|unmatched| unmatched.warning));
    let lost = state.user(&key.user).map(|user| limits.excess_over(&user.access)).unwrap_or_default();
    if !lost.is_empty() {
        warnings.push(format!("its user no longer has {}", lost.join(", ")));
    }
    let reads_nothing = limits.role == Role::Reader
        && grant.is_some_and(|grant| {
            !grant.reads_anything() && !names.upstreams.iter().any(|name| grant.membership_at(name).is_some())
        });
    // Where nothing is published, as before `scopewell guard`, that is no sign of a mistake.
    if reads_nothing && warnings.is_empty() && !names.projects.is_empty() {
        warnings.push("no published page is within both its limits and its user's access".to_owned());
    }
    KeyReview { reads_nothing: reads_nothing && !warnings.is_empty(), warnings }
}
