//! Operations on keys and tokens.

use std::collections::BTreeSet;
use std::num::NonZeroU32;

use jiff::{SignedDuration, Timestamp};
use scopewell_egress::parse_web_url;
use scopewell_problem::Problem;
use scopewell_scope::{
    ClientName, ConnectionId, Environment, Group, Key, KeyId, KeyLimits, KeyStatus, Language, Limit, Project, Role,
    TokenId, Tool, UserName, Version,
};
use scopewell_store::{
    Expectation, InvitationStatus, IssuedKey, KeyListing, KeyRequest, KeyState, ListPage, PageRequest, SecretKind,
    StoreError, typed_token_id,
};
use serde::{Deserialize, Serialize};

use crate::limits::{KeyReview, Warned, review_key, review_keys};
use crate::operation::{Operation, Operator, refused};
use crate::remote::server_url;

const KEY_LIFETIME: SignedDuration = SignedDuration::from_hours(30 * 24);
const STANDING_KEY_LIFETIME: SignedDuration = SignedDuration::from_hours(365 * 24);
const ROTATION_INTERVAL: SignedDuration = SignedDuration::from_hours(90 * 24);
const OVERLAP: SignedDuration = SignedDuration::from_mins(10);

/// Creates a key, and its user if there is none.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CreateKey {
    pub user: UserName,
    pub client: Option<ClientName>,
    #[serde(default)]
    pub role: Role,
    #[serde(default)]
    pub projects: Limit<Project>,
    #[serde(default)]
    pub versions: Limit<Version>,
    #[serde(default)]
    pub languages: Limit<Language>,
    #[serde(default)]
    pub groups: BTreeSet<Group>,
    #[serde(default)]
    pub tools: Limit<Tool>,
    pub deployment: Option<String>,
    pub environment: Option<String>,
    pub audience: Option<String>,
    pub expires: Option<SignedDuration>,
    pub rotate_after: Option<SignedDuration>,
}

impl Operation for CreateKey {
    const NAME: &str = "key/create";
    type Output = Warned<IssuedKey>;

    fn run(self, operator: &Operator<'_>) -> Result<Self::Output, StoreError> {
        let issued = operator.store.create_key(operator.actor, &self.into_request(operator)?)?;
        Ok(Warned { warnings: review_key(&issued.key, operator), result: issued })
    }
}

impl CreateKey {
    pub(crate) fn into_request(self, operator: &Operator<'_>) -> Result<KeyRequest, StoreError> {
        let lifetime = self.expires.unwrap_or(KEY_LIFETIME);
        let rotation_interval = self.rotate_after.unwrap_or(ROTATION_INTERVAL);
        if !(lifetime.is_positive() && rotation_interval.is_positive()) {
            return Err(refused("a key must last longer than nothing", "give a length of time such as 720h"));
        }
        let mut environment = operator.environment.clone();
        environment.name = self.environment.unwrap_or(environment.name);
        if let Some(audience) = &self.audience {
            let url = parse_web_url(audience).map_err(|cause| refused(cause, "correct the audience"))?;
            environment.audience = Some(server_url(&url, environment.audience.as_deref()).to_owned());
        }
        let Self { user, client, role, projects, versions, languages, groups, tools, deployment, .. } = self;
        let limits = KeyLimits { role, projects, versions, languages, groups, tools, deployment };
        Ok(KeyRequest { user, client, limits, environment, lifetime, rotation_interval })
    }
}

/// The key that a served folder is announced with. It has a user of its own, who is a member of that project alone.
pub fn standing_key(operator: &Operator<'_>, project: &Project) -> Result<IssuedKey, Problem> {
    let request = KeyRequest {
        user: format!("{project}-reader").parse().map_err(|error| Problem::new(error, "shorten --project"))?,
        client: None,
        limits: KeyLimits { projects: Limit::all_unless_named([project.clone()]), ..KeyLimits::default() },
        environment: Environment { audience: None, ..operator.environment.clone() },
        lifetime: STANDING_KEY_LIFETIME,
        rotation_interval: STANDING_KEY_LIFETIME,
    };
    Ok(operator.store.standing_key(operator.actor, &request)?)
}

/// Lists the keys, oldest first and without their secrets.
#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct KeyQuery {
    /// The most in one page. Without it, there is one page.
    pub limit: Option<NonZeroU32>,
    /// The `next` of the page before.
    pub after: Option<String>,
    /// Part of a key's id, its user's name or its client's.
    pub filter: Option<String>,
    #[serde(default)]
    pub newest_first: bool,
    /// Only invitations, or only the other keys.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub invitations: Option<bool>,
    /// Whether to compare each key with its user and with what is published.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub review: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Keys {
    pub keys: Vec<ListedKey>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next: Option<String>,
}

/// A key, and how it stands now.
#[derive(Serialize, Deserialize)]
pub struct ListedKey {
    #[serde(flatten)]
    pub key: Key,
    pub status: KeyStatus,
    pub rotation_overdue: bool,
    /// Only an invitation has it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub invitation: Option<InvitationStatus>,
    /// When an invitation's link stops working.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub accept_by: Option<Timestamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub review: Option<KeyReview>,
}

impl Operation for KeyQuery {
    const NAME: &str = "key/list";
    type Output = Keys;

    fn run(self, operator: &Operator<'_>) -> Result<Keys, StoreError> {
        let page = PageRequest::new(self.limit, self.after.as_deref(), self.filter.as_deref());
        let listing = KeyListing { is_newest_first: self.newest_first, invitations: self.invitations };
        let ListPage { items, next } = operator.store.list_keys(operator.actor, page, listing)?;
        let reviewed = Vec::from_iter(items.iter().map(|(key, ..)| key));
        let mut reviews = if self.review { review_keys(&reviewed, operator)? } else { Vec::new() }.into_iter();
        let mut keys = Vec::new();
        for (key, status, invitation) in items {
            let is_due = key.replaced_by.is_none() && key.rotation_due <= Timestamp::now();
            keys.push(ListedKey {
                key,
                status,
                rotation_overdue: is_due && status == KeyStatus::Active,
                accept_by: invitation.as_ref().map(|invitation| invitation.accept_by),
                invitation: invitation.map(|invitation| invitation.status),
                review: reviews.next(),
            });
        }
        Ok(Keys { keys, next })
    }
}

/// Replaces a key with one like it.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RotateKey {
    pub id: KeyId,
    pub overlap: Option<SignedDuration>,
}

impl Operation for RotateKey {
    const NAME: &str = "key/rotate";
    type Output = Warned<IssuedKey>;

    fn run(self, operator: &Operator<'_>) -> Result<Self::Output, StoreError> {
        let issued = operator.store.rotate_key(operator.actor, &self.id, self.overlap.unwrap_or(OVERLAP))?;
        Ok(Warned { warnings: review_key(&issued.key, operator), result: issued })
    }
}

/// Ends a key for good.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RevokeKey {
    pub id: KeyId,
    /// The key as it was listed. If it has been rotated since, it is not revoked.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expected: Option<KeyState>,
}

impl Operation for RevokeKey {
    const NAME: &str = "key/revoke";
    type Output = ListedKey;

    fn run(self, operator: &Operator<'_>) -> Result<ListedKey, StoreError> {
        let actor = operator.actor.expecting(self.expected.map(|shown| Expectation::Key(self.id.clone(), shown)));
        let key = operator.store.revoke_key(&actor, &self.id)?;
        Ok(ListedKey {
            key,
            status: KeyStatus::Revoked,
            rotation_overdue: false,
            invitation: None,
            accept_by: None,
            review: None,
        })
    }
}

/// Ends one token, by its `jti` or its id in the log.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RevokeToken {
    pub id: String,
}

#[derive(Serialize, Deserialize)]
pub struct RevokedToken {
    pub id: TokenId,
}

impl Operation for RevokeToken {
    const NAME: &str = "token/revoke";
    type Output = RevokedToken;

    fn run(self, operator: &Operator<'_>) -> Result<RevokedToken, StoreError> {
        let mistake = match &self.id {
            id if id.starts_with("key_") => "a key's id",
            id if id.starts_with("swk_") => "a key",
            id if id.starts_with("eyJ") || SecretKind::any_in(id) => "a whole token",
            id if ConnectionId::is_one(id.trim()) => "a connection's id",
            id if id.trim().is_empty() => "empty",
            id => {
                operator.check_tenant()?;
                let id = typed_token_id(id);
                return operator.store.revoke_token(operator.actor, &id).map(|()| RevokedToken { id });
            }
        };
        let help = "give a token's `jti`, or use `scopewell key revoke` for a key and `connection disconnect` for a connection";
        Err(refused(format!("that is {mistake}, not a token's id"), help))
    }
}
