//! What a user can really present. A key may be limited to less than its user has, so each is asked about on its own.

use jiff::Timestamp;
use scopewell_scope::{Audience, Credential, KeyId, KeyStatus, Limit, PageUri, TokenClaims, TokenId, UserName};
use scopewell_store::{InvitationStatus, PageRequest};
use serde::{Deserialize, Serialize};

use super::{Reason, Viewer, explain};
use crate::keys::{KeyQuery, ListedKey};
use crate::operation::Operation;
use crate::rejection::Rejection;
use crate::request::AdminRequest;
use crate::users::UserQuery;

/// Each costs a decision, and an event in the log.
const MOST_KEYS: usize = 50;

/// Those of a user that work. A connected client is not among them, since it reads with one of them.
pub struct Credentials {
    /// Their provider's sign-in, and then their keys from the newest on.
    pub held: Vec<HeldCredential>,
    /// They have more keys that work.
    pub has_more: bool,
}

#[derive(Serialize, Deserialize)]
pub struct HeldCredential {
    pub kind: CredentialKind,
    /// A key's id, or the provider's URL.
    pub id: String,
    pub client: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CredentialKind {
    Key,
    /// It has not been accepted yet, and still can be.
    Invitation,
    Passkey,
    Provider,
}

/// Whether one credential opens a page, and why.
#[derive(Serialize, Deserialize)]
pub struct CredentialVerdict {
    #[serde(flatten)]
    pub credential: HeldCredential,
    pub opens: Opens,
    pub reasons: Vec<Reason>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Opens {
    Yes,
    No,
    /// It does if the provider's token gives the right projects or groups, which is not known here.
    DependsOnToken,
}

impl Credentials {
    /// A name that no user has holds none.
    pub async fn of(name: &UserName, request: &mut AdminRequest) -> Result<Self, Rejection> {
        let mut held = Vec::new();
        if let Some(issuer) = provider_of(name, request).await? {
            held.push(HeldCredential { kind: CredentialKind::Provider, id: issuer, client: None });
        }
        let mut keys = Vec::new();
        let mut after = None;
        loop {
            let filter = Some(name.to_string());
            let query =
                KeyQuery { limit: PageRequest::USUAL_LIMIT, after, filter, newest_first: true, ..KeyQuery::default() };
            let page = query.perform(request).await?;
            keys.extend(page.keys.into_iter().filter(|listed| listed.key.user == *name).filter_map(working));
            after = page.next;
            if after.is_none() || keys.len() > MOST_KEYS {
                break;
            }
        }
        let has_more = keys.len() > MOST_KEYS;
        held.extend(keys.into_iter().take(MOST_KEYS));
        Ok(Self { held, has_more })
    }
}

impl HeldCredential {
    /// The reader who presents it. `user` is its own.
    pub fn viewer(&self, user: &UserName) -> Viewer {
        match self.kind {
            CredentialKind::Provider => Viewer::User(user.clone()),
            _ => Viewer::Key(KeyId(self.id.clone())),
        }
    }

    pub(super) async fn judge(
        self,
        user: &UserName,
        uri: &PageUri,
        request: &mut AdminRequest,
    ) -> Result<CredentialVerdict, Rejection> {
        let viewer = self.viewer(user);
        let found = explain(uri, &viewer, viewer.credential(), request).await?;
        let mut opens = if found.opens { Opens::Yes } else { Opens::No };
        if let (Opens::No, CredentialKind::Provider, Some(audience)) = (opens, self.kind, &found.audience) {
            let claims = most_generous_claims(user, &self.id, audience);
            if explain(uri, &viewer, Credential::Token(&claims), request).await?.opens {
                opens = Opens::DependsOnToken;
            }
        }
        Ok(CredentialVerdict { credential: self, opens, reasons: found.reasons })
    }
}

/// The one that they have signed in at, unless they are disabled.
async fn provider_of(name: &UserName, request: &mut AdminRequest) -> Result<Option<String>, Rejection> {
    let query = UserQuery { user: Some(name.clone()), ..UserQuery::default() };
    let user = query.perform(request).await?.users.pop();
    Ok(user.filter(|user| !user.disabled).and_then(|user| user.issuer))
}

fn working(ListedKey { key, status, invitation, .. }: ListedKey) -> Option<HeldCredential> {
    if status != KeyStatus::Active {
        return None;
    }
    let (kind, client) = match invitation {
        // A key that was given no client has its own id as one.
        None => (CredentialKind::Key, Some(key.client).filter(|client| *client != key.id.0)),
        Some(InvitationStatus::Waiting) => (CredentialKind::Invitation, None),
        Some(InvitationStatus::Accepted) => (CredentialKind::Passkey, None),
        Some(InvitationStatus::Lapsed) => return None,
    };
    Some(HeldCredential { kind, id: key.id.0, client })
}

/// Of a token that the provider might give, with every project and each group that the page names.
fn most_generous_claims(user: &UserName, issuer: &str, audience: &Audience) -> TokenClaims {
    let groups = match audience {
        Audience::Public => Default::default(),
        Audience::Members(sets) => sets.iter().flatten().cloned().collect(),
    };
    TokenClaims {
        id: TokenId(String::new()),
        issuer: issuer.to_owned(),
        user: user.clone(),
        projects: Limit::All,
        groups,
        omits_groups: false,
        issued: Some(Timestamp::MAX),
        expires: Timestamp::MAX,
    }
}
