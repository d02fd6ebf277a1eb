//! An admin sees what another reader would, by that reader's own grant. The log names the admin.

use scopewell_scope::{Duty, Grant, Limit, PageUri, UserName};
use scopewell_store::{Event, KeyId, Snapshot, Store};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::task::block_in_place;

use super::{Desk, Rejection};
use crate::docs;
use crate::mcp::Failure;
use crate::pipeline::Record;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Viewer {
    /// Of every project, in no group.
    #[default]
    Member,
    Anonymous,
    Key(String),
    /// With all that the user has here. What their tokens would add is not known.
    User(UserName),
}

impl Viewer {
    /// Its grant, or why it has none. A user's name is logged as a hash, which outlasts their erasure harmlessly.
    fn grant(
        &self,
        store: &Store,
        admin: &Grant,
        snapshot: &Snapshot,
        event: &mut Event,
    ) -> Result<Result<Grant, String>, Failure> {
        if !admin.may(Duty::Manage) {
            return Err(Failure::Forbidden);
        }
        let tenant = admin.tenant().clone();
        let (name, grant) = match self {
            Self::Member => ("a member".to_owned(), Ok(Grant::local_member(tenant, Limit::All))),
            Self::Anonymous => ("anyone".to_owned(), Ok(Grant::anonymous(tenant))),
            Self::Key(id) => match snapshot.keys.get(&KeyId(id.clone())) {
                Some((key, grant)) => {
                    let lapse = snapshot.users.get(&key.user).and_then(|user| key.lapse(user));
                    (
                        id.clone(),
                        lapse.map_or_else(|| Ok(grant.clone()), |lapse| Err(format!("That key's status is {lapse}."))),
                    )
                }
                None => ("no key".to_owned(), Err("There is no such key.".to_owned())),
            },
            Self::User(name) => match snapshot.users.get(name) {
                Some(user) if user.disabled => ("a user".to_owned(), Err("That user is disabled.".to_owned())),
                Some(user) => {
                    (format!("the user {}", store.keyed_hash(name.as_str())), Ok(Grant::for_user(tenant, &user.access)))
                }
                None => ("no user".to_owned(), Err("There is no such user.".to_owned())),
            },
        };
        event.detail = Some(format!("as {name}"));
        Ok(grant)
    }
}

impl Desk {
    pub(super) async fn search_as(
        &mut self,
        event: Event,
        viewer: &Viewer,
        arguments: &Value,
    ) -> Result<Value, Rejection> {
        let node = std::sync::Arc::clone(&self.admitted.node);
        let target = arguments.get("query").and_then(Value::as_str).map(|query| node.store.keyed_hash(query));
        let found = self.admitted.decide(Event { target, ..event }, Record::Always, |admin, snapshot, event| {
            match viewer.grant(&node.store, admin, snapshot, event)? {
                Ok(grant) => docs::search(&mut node.reading(&grant, snapshot, event), arguments),
                Err(cause) => Ok(Err(cause)),
            }
        });
        found.await?.map_err(|refusal| Rejection::new(400, refusal, "that reader's agent would find nothing either"))
    }

    pub(super) async fn explain(&mut self, event: Event, viewer: &Viewer, uri: &PageUri) -> Result<Value, Rejection> {
        let node = std::sync::Arc::clone(&self.admitted.node);
        let event = Event { target: Some(uri.to_string()), project: Some(uri.project.to_string()), ..event };
        let explained = self.admitted.decide(event, Record::Always, |admin, snapshot, event| {
            let grant = viewer.grant(&node.store, admin, snapshot, event)?;
            let bound = grant.as_ref().ok().and_then(Grant::deployment);
            let audience = block_in_place(|| node.store.audience_of(admin.tenant(), uri, bound)).map_err(Failure::internal)?;
            let (opens, reasons) = match &grant {
                // The verdict is the real decision's. The reasons only put it into words.
                Ok(grant) => {
                    let opens = node.reading(grant, snapshot, &mut event.clone()).opens(uri)?;
                    (opens, grant.reasons(uri, audience.as_ref()))
                }
                Err(cause) => (false, vec![(false, cause.clone())]),
            };
            let reasons: Vec<_> = reasons.into_iter().map(|(met, text)| json!({"met": met, "text": text})).collect();
            Ok(json!({"uri": uri, "opens": opens, "audience": audience.map(|audience| audience.to_string()), "reasons": reasons}))
        });
        Ok(explained.await?)
    }
}
