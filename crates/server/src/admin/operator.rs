//! Runs an operation that has been allowed.

use jiff::SignedDuration;
use scopewell_scope::KeyLimits;
use scopewell_store::{
    Actor, EventFilter, KeyId, KeyRequest, Store, StoreError, TokenId, UserAction, UserChange, Venue,
};
use serde_json::{Value, json};

use super::{AuditQuery, ListedKey, NewKey, Operation, UserSettings};
use crate::parse_web_url;

const KEY_LIFETIME: SignedDuration = SignedDuration::from_hours(30 * 24);
const ROTATION_INTERVAL: SignedDuration = SignedDuration::from_hours(90 * 24);
const OVERLAP: SignedDuration = SignedDuration::from_mins(10);

pub struct Operator<'a> {
    pub(super) store: &'a Store,
    pub(super) actor: &'a Actor,
    pub(super) venue: Venue,
    /// Its caller does not hold the database itself.
    pub(super) is_remote: bool,
}

impl<'a> Operator<'a> {
    pub fn local(store: &'a Store, actor: &'a Actor, venue: Venue) -> Self {
        Self { store, actor, venue, is_remote: false }
    }

    pub fn run(&self, operation: Operation) -> Result<Value, StoreError> {
        let Self { store, actor, .. } = *self;
        let is_retiring = matches!(operation, Operation::Retire { .. });
        Ok(match operation {
            Operation::Publish(upload) => {
                json!(upload.publish(store, actor, None)?)
            }
            Operation::Projects(_) => json!({"projects": store.list_projects(actor)?}),
            Operation::Parity { project } => json!({"parity": store.parity(actor, &project)?}),
            Operation::Deployments { project, version } => {
                let mut all = store.list_deployments(actor, project.as_ref())?;
                all.retain(|deployment| version.as_ref().is_none_or(|version| *version == deployment.version));
                json!({"deployments": all})
            }
            Operation::Promote { id, project, widen } => json!(store.promote(actor, &id, project.as_ref(), widen)?),
            Operation::RollBack { project, version, widen } => {
                json!(store.roll_back(actor, &project, version.as_ref(), widen)?)
            }
            Operation::Retire { project, version } | Operation::Reinstate { project, version } => {
                store.set_retired(actor, &project, &version, is_retiring)?;
                json!({"project": project, "version": version, "retired": is_retiring})
            }
            Operation::CreateKey(key) => json!(store.create_key(actor, &key.into_request(self.venue.clone())?)?),
            Operation::Keys(_) => {
                json!({"keys": Vec::from_iter(store.list_keys(actor)?.into_iter().map(ListedKey::of))})
            }
            Operation::RotateKey { id, overlap } => {
                json!(store.rotate_key(actor, &KeyId(id), overlap.unwrap_or(OVERLAP))?)
            }
            Operation::RevokeKey { id } => {
                json!(ListedKey::of((store.revoke_key(actor, &KeyId(id))?, Some("revoked"))))
            }
            Operation::AddUser(settings) => json!(store.add_user(actor, &settings.user.clone(), settings.into())?),
            Operation::SetUser(settings) => json!(store.set_user(actor, &settings.user.clone(), settings.into())?),
            Operation::DisableUser { user } => json!(store.act_on_user(actor, &user, UserAction::Disable)?),
            Operation::EnableUser { user } => json!(store.act_on_user(actor, &user, UserAction::Enable)?),
            Operation::SignOutUser { user } => json!(store.act_on_user(actor, &user, UserAction::SignOut)?),
            Operation::Users(_) => json!({"users": store.list_users(actor)?}),
            Operation::RevokeToken { id } => self.revoke_token(&id)?,
            Operation::Lockdown { on } => {
                self.check_tenant()?;
                let is_stopped = if self.is_remote {
                    store.set_own_lockdown(actor, on)
                } else {
                    store.set_lockdown(actor, false, on)
                };
                json!({"tenant": actor.tenant, "all": false, "lockdown": is_stopped?})
            }
            Operation::Events(query) => {
                let (events, cursor) = store.audit_page(actor, &query.filter()?, query.cursor.as_deref())?;
                json!({"events": events, "nextCursor": cursor})
            }
            Operation::Activity { user, since, step, steps } => {
                json!({"steps": store.activity(actor, user.as_deref(), since, step, steps)?})
            }
            Operation::VerifyLog(_) => json!(store.verify_own_audit(actor)?),
            Operation::Search { .. }
            | Operation::Explain { .. }
            | Operation::Upstreams(_)
            | Operation::Approve { .. } => {
                return Err(refused("that needs a running server", "name one with --server"));
            }
        })
    }

    fn revoke_token(&self, id: &str) -> Result<Value, StoreError> {
        let kinds = [("key_", "a key's id"), ("swk_", "a key"), ("eyJ", "a whole token")];
        if let Some((_, kind)) = kinds
            .into_iter()
            .find(|(prefix, _)| id.starts_with(prefix))
            .or(id.trim().is_empty().then_some(("", "empty")))
        {
            return Err(refused(
                format!("that is {kind}, not a token's id"),
                "give a token's `jti`, or use `scopewell key revoke` for a key",
            ));
        }
        self.check_tenant()?;
        let id = TokenId::typed(id);
        self.store.revoke_token(self.actor, &id).map(|()| json!({"id": id}))
    }

    /// A misspelt tenant would otherwise seem to have been protected.
    fn check_tenant(&self) -> Result<(), StoreError> {
        if self.store.epoch(&self.actor.tenant)?.is_first() {
            return Err(refused(
                format!("the tenant {} has no pages, users or keys", self.actor.tenant),
                "check --tenant and --data",
            ));
        }
        Ok(())
    }
}

impl NewKey {
    fn into_request(self, here: Venue) -> Result<KeyRequest, StoreError> {
        let Self {
            user,
            client,
            role,
            projects,
            versions,
            languages,
            groups,
            tools,
            deployment,
            environment,
            audience,
            expires,
            rotate_after,
        } = self;
        let (lifetime, rotation_interval) =
            (expires.unwrap_or(KEY_LIFETIME), rotate_after.unwrap_or(ROTATION_INTERVAL));
        if !(lifetime.is_positive() && rotation_interval.is_positive()) {
            return Err(refused("a key must last longer than nothing", "give a length of time such as 720h"));
        }
        let audience = audience
            .as_deref()
            .map(parse_web_url)
            .transpose()
            .map_err(|cause| refused(cause, "correct the audience"))?;
        let audience = audience.map(|url| url.as_str().trim_end_matches('/').trim_end_matches("/mcp").to_owned());
        Ok(KeyRequest {
            limits: KeyLimits { role, projects, versions, languages, groups, tools, deployment },
            venue: Venue { environment: environment.unwrap_or(here.environment), audience: audience.or(here.audience) },
            user,
            client,
            lifetime,
            rotation_interval,
        })
    }
}

impl From<UserSettings> for UserChange {
    fn from(UserSettings { role, projects, groups, follow_issuer, .. }: UserSettings) -> Self {
        Self { role, projects, groups, follow_issuer }
    }
}

impl AuditQuery {
    pub fn filter(&self) -> Result<EventFilter, StoreError> {
        let Self { user, outcome, page, since, until, limit, .. } = self.clone();
        if since.zip(until).is_some_and(|(since, until)| since > until) {
            return Err(refused("--since is later than --until", "swap them"));
        }
        Ok(EventFilter { user, outcome, page: page.map(|page| page.to_string()), since, until, limit })
    }
}

fn refused(cause: impl ToString, help: &'static str) -> StoreError {
    StoreError::Refused { cause: cause.to_string(), help }
}
