//! Each user's own tokens for a server that needs OAuth. They are read for each request, so none outlasts its row.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use moka::sync::Cache;
use scopewell_gate::Failure;
use scopewell_oauth::{LoopbackSignIn, OAuthError, ProtectedServer, Tokens};
use scopewell_scope::Project;
use scopewell_store::{Event, SecretDigest, Store, TokenOwner};
use tokio::task::{AbortHandle, block_in_place};
use tokio::time::Instant;
use url::Url;

/// Longer than a refresh can take.
const LEASE_TIME: Duration = Duration::from_secs(15);
const LEASE_PAUSE: Duration = Duration::from_millis(100);
const REMEMBERED_REFUSALS: u64 = 1000;
const SIGN_IN_NEEDED: &str = "upstream sign-in";

pub(crate) struct UserTokens {
    upstream: Project,
    pub(crate) server: ProtectedServer,
    /// It is given when the upstream begins to be served.
    pub(crate) store: OnceLock<Arc<Store>>,
    refused: Cache<SecretDigest, ()>,
    /// The link of a sign-in that waits for whoever runs this process.
    on_loopback: tokio::sync::Mutex<Option<(Url, AbortHandle)>>,
}

/// Whether it says that the caller has yet to sign in at the server.
pub(crate) fn is_sign_in_needed(failure: &Failure) -> bool {
    matches!(failure, Failure::Upstream(SIGN_IN_NEEDED, _))
}

impl UserTokens {
    pub(crate) fn new(upstream: Project, server: ProtectedServer) -> Self {
        let refused = Cache::new(REMEMBERED_REFUSALS);
        Self { upstream, server, store: OnceLock::new(), refused, on_loopback: tokio::sync::Mutex::default() }
    }

    pub(crate) fn owner_in(&self, event: &Event) -> TokenOwner {
        let user = event.user.clone().unwrap_or_default();
        TokenOwner { tenant: event.tenant.clone(), user, upstream: self.upstream.clone() }
    }

    /// That of the user whom `event` names. Of all nodes one refreshes it, and the others wait for that.
    pub(crate) async fn access_token(self: &Arc<Self>, event: &Event) -> Result<String, Failure> {
        let owner = self.owner_in(event);
        let deadline = Instant::now() + LEASE_TIME + LEASE_PAUSE;
        let mut first_version = None;
        while Instant::now() < deadline {
            let Some((tokens, version)) = self.read(&owner)? else {
                return Err(Failure::Upstream(SIGN_IN_NEEDED, "you have not signed in to it".to_owned()));
            };
            let is_renewed = *first_version.get_or_insert_with(|| version.clone()) != version;
            if is_renewed || !(tokens.are_due() || self.refused.contains_key(&SecretDigest::of(tokens.access()))) {
                return Ok(tokens.access().to_owned());
            }
            let store = self.store()?;
            if block_in_place(|| store.lease_upstream_tokens(&owner, &version, LEASE_TIME))
                .map_err(Failure::internal)?
            {
                // On a task of its own, so that a caller who leaves cannot lose the new refresh token.
                tokio::spawn(Arc::clone(self).refresh(owner.clone(), tokens, version))
                    .await
                    .map_err(Failure::internal)??;
            } else {
                tokio::time::sleep(LEASE_PAUSE).await;
            }
        }
        Err(Failure::Upstream("upstream credential", "your sign-in there is slow to refresh".to_owned()))
    }

    pub(crate) fn note_refused(&self, access_token: &str) {
        self.refused.insert(SecretDigest::of(access_token), ());
    }

    /// The owner's tokens for this server, and their version.
    pub(crate) fn read(&self, owner: &TokenOwner) -> Result<Option<(Tokens, String)>, Failure> {
        let store = self.store()?;
        let stored = block_in_place(|| store.upstream_tokens(owner)).map_err(Failure::internal)?;
        let read = stored.and_then(|stored| Some((serde_json::from_str(&stored.text).ok()?, stored.version)));
        Ok(read.filter(|(tokens, _)| self.server.takes(tokens)))
    }

    /// For the user whom `event` names.
    pub(crate) fn keep(&self, event: Event, tokens: &Tokens) -> Result<(), Failure> {
        let (store, owner) = (self.store()?, self.owner_in(&event));
        let text = serde_json::to_string(tokens).map_err(Failure::internal)?;
        block_in_place(|| store.sign_in_upstream(event, &owner, &text)).map_err(Failure::internal)
    }

    async fn refresh(self: Arc<Self>, owner: TokenOwner, tokens: Tokens, version: String) -> Result<(), Failure> {
        let refreshed = self.server.refresh(&tokens).await;
        // Writing the old ones back ends the lease.
        let kept = refreshed.as_ref().map_or(Some(&tokens), Option::as_ref);
        let text = kept.map(serde_json::to_string).transpose().map_err(Failure::internal)?;
        let store = self.store()?;
        block_in_place(|| store.renew_upstream_tokens(&owner, &version, text.as_deref())).map_err(Failure::internal)?;
        refreshed.map(drop).map_err(|error| self.failure(&error))
    }

    /// A link at which whoever runs this process signs in, as the user whom `event` names.
    pub(crate) async fn link_on_loopback(self: &Arc<Self>, event: Event) -> Result<Url, Failure> {
        let mut waiting = self.on_loopback.lock().await;
        if let Some((link, _)) = waiting.as_ref().filter(|(_, task)| !task.is_finished()) {
            return Ok(link.clone());
        }
        let sign_in = LoopbackSignIn::begin(self.server.clone()).await.map_err(|error| self.failure(&error))?;
        let (link, own) = (sign_in.link.clone(), Arc::clone(self));
        let task = tokio::spawn(async move {
            let keep = |tokens| {
                let event = Event { time: Event::begin(event.tenant.clone(), "").time, ..event };
                own.keep(event, &tokens).map_err(|failure| failure.to_string())
            };
            sign_in.finish(keep).await.map_err(|error| own.failure(&error))
        });
        *waiting = Some((link.clone(), task.abort_handle()));
        Ok(link)
    }

    /// The operator is told the cause, and the client only its kind.
    pub(crate) fn failure(&self, error: &OAuthError) -> Failure {
        tracing::error!("{}: a user's sign-in failed: {error}", self.upstream);
        Failure::Upstream("upstream credential", "its authorization server gave no token".to_owned())
    }

    fn store(&self) -> Result<&Arc<Store>, Failure> {
        self.store.get().ok_or(Failure::Internal)
    }
}
