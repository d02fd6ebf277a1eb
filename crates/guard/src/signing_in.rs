//! A person signs in at a guarded server through the console, by a link that is theirs alone.

use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use scopewell_gate::{Admitted, Exchange, Failure, Record};
use scopewell_mcp::Transport;
use scopewell_oauth::Pending;
use scopewell_scope::{Permission, Purpose};
use scopewell_store::{Event, Outcome, TokenOwner};
use tokio::task::block_in_place;
use url::Url;

use crate::upstream::Upstream;
use crate::user_tokens::UserTokens;

const PENDING_TIME: SignedDuration = SignedDuration::from_mins(10);

/// Proof that a browser's person may sign in at one server.
pub struct UpstreamSignIn<'a> {
    admitted: &'a Admitted,
    tokens: Arc<UserTokens>,
    owner: TokenOwner,
}

impl<'a> UpstreamSignIn<'a> {
    /// `seal` is from a link, which works only for the user that it was made for.
    pub(crate) async fn admit(
        upstream: &Upstream,
        admitted: &'a mut Admitted,
        seal: Option<&str>,
    ) -> Result<Self, Failure> {
        let store = Arc::clone(&admitted.gate.store);
        let event = Event { project: Some(upstream.name.to_string()), ..admitted.event.clone() };
        let event = Event { tool: Some("upstream/sign-in".to_owned()), ..event };
        let decided = admitted.decide(Purpose::Serve, event, Record::Always, |decision| {
            let has_rules = upstream.judge(decision, None, |judge| Ok(judge.has_rules()))?;
            let tokens = upstream.links.supplies().user_tokens.clone().ok_or(Failure::NoSuchRoute)?;
            let owner = tokens.owner_in(decision.event);
            let is_own = seal.is_none_or(|seal| store.has_sealed(&owner.address(), seal));
            let has_use = has_rules || decision.grant.may(Permission::Manage);
            if is_own && has_use { Ok((tokens, owner)) } else { Err(Failure::NoSuchRoute) }
        });
        let (tokens, owner) = decided.await?;
        Ok(Self { admitted, tokens, owner })
    }

    /// Whether they have signed in there.
    pub fn is_done(&self) -> Result<bool, Failure> {
        Ok(self.tokens.read(&self.owner)?.is_some())
    }

    /// Where their browser goes, and what it must keep until it comes back to `redirect`.
    pub async fn begin(&self, redirect: &str) -> Result<(Url, String), Failure> {
        let begun = self.tokens.server.begin(redirect.parse().map_err(Failure::internal)?).await;
        let (url, pending) = begun.map_err(|error| self.tokens.failure(&error))?;
        let expires = Timestamp::now().checked_add(PENDING_TIME).map_err(Failure::internal)?;
        let text = serde_json::to_string(&(expires, pending)).map_err(Failure::internal)?;
        Ok((url, self.admitted.gate.store.encrypt(&self.purpose(), &text).map_err(Failure::internal)?))
    }

    /// Takes what the browser has kept, and the query that it came back with. False if this person began no such
    /// sign-in in this browser.
    pub async fn finish(&self, kept: &str, query: &str) -> Result<bool, Failure> {
        let text = self.admitted.gate.store.decrypt(&self.purpose(), kept).unwrap_or_default();
        let pending = serde_json::from_str::<(Timestamp, Pending)>(&text).ok();
        let Some((_, pending)) =
            pending.filter(|(expires, pending)| Timestamp::now() < *expires && pending.is_answered_by(query))
        else {
            return Ok(false);
        };
        let tokens = self.tokens.server.finish(&pending, query).await.map_err(|error| self.tokens.failure(&error))?;
        self.tokens.keep(self.admitted.step(""), &tokens).map(|()| true)
    }

    /// Drops their tokens, from the next request on.
    pub fn end(&self) -> Result<(), Failure> {
        let store = &self.admitted.gate.store;
        block_in_place(|| store.sign_out_upstream(self.admitted.step(""), &self.owner)).map_err(Failure::internal)
    }

    fn purpose(&self) -> String {
        format!("pending {}", self.owner.address())
    }
}

/// The refusal that tells a caller where to sign in.
pub(crate) async fn invitation_to_sign_in(upstream: &Upstream, exchange: &Exchange) -> Failure {
    let Some(tokens) = &upstream.links.supplies().user_tokens else { return Failure::Internal };
    let Admitted { gate, event, .. } = &exchange.admitted;
    let name = &upstream.name;
    let link = if exchange.message.transport == Transport::Stdio {
        match tokens.link_on_loopback(Event { tool: None, target: None, effect: None, ..event.clone() }).await {
            Ok(link) => link.to_string(),
            Err(failure) => return failure,
        }
    } else {
        let seal = gate.store.seal_of(&tokens.owner_in(event).address());
        format!("{}/console/upstreams/{name}/sign-in?for={seal}", gate.public_url())
    };
    let text = format!(
        "The user has not signed in to \"{name}\", so this was not done. Show them this link, and try again once they \
         have signed in there: {link}"
    );
    Failure::Refused(Outcome::Denied, "upstream sign-in", text)
}
