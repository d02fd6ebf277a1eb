//! The modern era's `requestState` (P4). A state is sealed to one caller and one request, and works once, on any node.

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use jiff::Timestamp;
use scopewell_catalogue::digest_of;
use scopewell_gate::{Exchange, Failure};
use scopewell_mcp::{Query, Reply};
use scopewell_policy::Question;
use scopewell_store::{SecretDigest, random_id};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::task::block_in_place;

use crate::upstream::Upstream;

pub(crate) const STALE_STATE: Failure =
    Failure::invalid_params("`requestState` is altered, expired, used or another request's; begin the call again");

/// Questions that a modern client was asked, as its next request proves them.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Round {
    pub(crate) stage: Stage,
    pub(crate) nonce: String,
    expires: Timestamp,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum Stage {
    /// Nothing has been forwarded yet.
    Confirming,
    /// A modern server asked under these keys, with its own state. `questions` counts all that it has asked in the call.
    Relayed { asked: Vec<String>, state: Option<Value>, questions: usize },
    /// A call waits on this node for the answer.
    Parked,
}

impl Round {
    pub(crate) fn new(stage: Stage) -> Result<Self, Failure> {
        let expires = Timestamp::now().checked_add(Exchange::ANSWER_TIME).map_err(Failure::internal)?;
        Ok(Self { stage, nonce: random_id("round").map_err(Failure::internal)?, expires })
    }

    /// The result that puts `questions` to the client, each under its key.
    pub(crate) fn asking(&self, questions: &[(String, Question)], sealer: &Sealer) -> Reply {
        let payload = BASE64_URL_SAFE_NO_PAD.encode(json!(self).to_string());
        let request = |question: &Question| json!({"method": question.kind().method(), "params": question.params()});
        Reply::InputRequired {
            request_state: format!("{payload}.{}", sealer.seal(&payload)),
            input_requests: questions.iter().map(|(key, question)| (key.clone(), request(question))).collect(),
        }
    }

    /// The round that the exchange continues, if any, which is spent by this.
    pub(crate) fn continued_by(
        exchange: &Exchange,
        upstream: &Upstream,
        query: &Query,
    ) -> Result<Option<Self>, Failure> {
        let Some(state) = &exchange.message.request_state else { return Ok(None) };
        let (payload, seal) = state.as_str().and_then(|state| state.split_once('.')).ok_or(STALE_STATE)?;
        // Digests are compared, so the time taken says nothing of the seal.
        if SecretDigest::of(seal) != SecretDigest::of(&Sealer::new(exchange, upstream, query)?.seal(payload)) {
            return Err(STALE_STATE);
        }
        let bytes = BASE64_URL_SAFE_NO_PAD.decode(payload).map_err(|_| STALE_STATE)?;
        let round: Self = serde_json::from_slice(&bytes).map_err(|_| STALE_STATE)?;
        let store = &exchange.admitted.gate.store;
        let is_usable = Timestamp::now() < round.expires
            && block_in_place(|| store.use_once(&round.nonce, round.expires)).map_err(Failure::internal)?;
        if is_usable { Ok(Some(round)) } else { Err(STALE_STATE) }
    }
}

/// What ties a state to one caller, one request and one lock file.
pub(crate) struct Sealer {
    gate: std::sync::Arc<scopewell_gate::Gate>,
    context: String,
}

impl Sealer {
    pub(crate) fn new(exchange: &Exchange, upstream: &Upstream, query: &Query) -> Result<Self, Failure> {
        let asked = match query {
            Query::CallTool(invocation) | Query::GetPrompt(invocation) => {
                let params = json!({"name": invocation.name, "arguments": invocation.arguments});
                exchange.message.digits.exact_text(params).map_err(Failure::internal)?.into()
            }
            Query::Read(uri) => json!(uri),
            Query::List { .. } | Query::Complete(_) => Value::Null,
        };
        let admitted = &exchange.admitted;
        let context = json!([
            admitted.tenant(),
            admitted.owner(),
            upstream.name,
            upstream.pinned()?.digest,
            query.method(),
            asked
        ]);
        Ok(Self { gate: admitted.gate.clone(), context: digest_of(&context) })
    }

    fn seal(&self, payload: &str) -> String {
        self.gate.store.seal_of(&format!("{} {payload}", self.context))
    }
}
