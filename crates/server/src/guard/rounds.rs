//! The modern era's `requestState`, and confirmation (P4). A state is sealed to one caller and one request, and works
//! once, on any node.

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use jiff::Timestamp;
use scopewell_catalogue::digest_of;
use scopewell_page::invisible::reveal;
use scopewell_policy::{Permit, Question};
use scopewell_store::{Outcome, SecretDigest, random_id};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use tokio::task::block_in_place;

use super::Request;
use super::asking::ANSWER_TIME;
use crate::mcp::Failure;

const CONFIRMATION_KEY: &str = "scopewell-confirmation";
pub(super) const STALE_STATE: Failure =
    Failure::InvalidParams("`requestState` is altered, expired, used or another request's; begin the call again");

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Round {
    pub(super) stage: Stage,
    pub(super) nonce: String,
    expires: Timestamp,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) enum Stage {
    /// Nothing has been forwarded yet.
    Confirming,
    /// A modern server asked, and this is its own state.
    Relayed(Option<Value>),
    /// A call waits on this node for the answer.
    Parked,
}

impl Request {
    /// The tool that is called, or nothing.
    pub(super) fn tool(&self) -> &str {
        self.message.text("name").filter(|_| self.message.method() == "tools/call").unwrap_or_default()
    }

    fn seal(&self, payload: &str) -> String {
        let asked = ["name", "uri", "arguments"].map(|name| self.message.params.get(name));
        let lock = self.upstream.pinned().ok().map(|pinned| pinned.digest.clone());
        let caller = (&self.admitted.event.tenant, self.admitted.owner(), &self.upstream.name, lock);
        self.admitted.node.store.seal_of(&digest_of(&json!([payload, caller, self.message.method(), asked])))
    }

    /// The result that asks the client, and the nonce of its state.
    pub(super) fn input_required(
        &self,
        questions: impl IntoIterator<Item = (String, Question)>,
        stage: Stage,
    ) -> Result<(Value, String), Failure> {
        let nonce = random_id("round").map_err(Failure::internal)?;
        let expires = Timestamp::now().checked_add(ANSWER_TIME).map_err(Failure::internal)?;
        let payload = BASE64_URL_SAFE_NO_PAD.encode(json!(Round { stage, nonce: nonce.clone(), expires }).to_string());
        let requests = Value::from_iter(questions.into_iter().map(|(key, question)| (key, question.to_request())));
        let fields = [
            ("resultType", "input_required".into()),
            ("requestState", format!("{payload}.{}", self.seal(&payload)).into()),
        ];
        Ok((fields.into_iter().chain((requests != json!({})).then_some(("inputRequests", requests))).collect(), nonce))
    }

    /// The round that this request continues, which is spent by this.
    pub(super) fn round(&self) -> Result<Option<Round>, Failure> {
        let Some(state) = self.message.params.get("requestState").filter(|_| self.is_modern()) else { return Ok(None) };
        let (payload, seal) = state.as_str().and_then(|state| state.split_once('.')).ok_or(STALE_STATE)?;
        // Digests are compared, so the time taken says nothing of the seal.
        let is_ours = SecretDigest::of(seal) == SecretDigest::of(&self.seal(payload));
        let round = BASE64_URL_SAFE_NO_PAD.decode(payload).ok().filter(|_| is_ours);
        let round = round.and_then(|bytes| serde_json::from_slice::<Round>(&bytes).ok());
        let round = round.filter(|round| Timestamp::now() < round.expires).ok_or(STALE_STATE)?;
        let is_first = block_in_place(|| self.admitted.node.store.use_once(&round.nonce, round.expires));
        if is_first.map_err(Failure::internal)? { Ok(Some(round)) } else { Err(STALE_STATE) }
    }

    pub(super) fn input(&self, key: &str) -> Option<&Value> {
        self.message.params.get("inputResponses")?.get(key)
    }

    /// What a modern server gets of this request's answers.
    pub(super) fn carried_inputs(&self, state: Option<Value>) -> Map<String, Value> {
        let inputs =
            self.message.params.get("inputResponses").filter(|_| self.is_modern()).map(|inputs| match inputs {
                Value::Object(answers) => {
                    answers.iter().map(|(key, answer)| (key.clone(), Question::reduce(answer))).collect()
                }
                _ => Value::Null,
            });
        let fields = [("inputResponses", inputs), ("requestState", state)];
        fields.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?))).collect()
    }

    /// It shows the arguments as they will be sent, with anything invisible spelt out.
    pub(super) fn confirmation(&self, permit: &Permit) -> (String, Question) {
        let field = |name| permit.params.get(name).unwrap_or(&Value::Null);
        let text = format!(
            "Scopewell asks: may the server \"{}\" run {} with these arguments?\n{:#}",
            self.upstream.name,
            field("name"),
            field("arguments")
        );
        let lines: Vec<_> = text.lines().map(reveal).collect();
        (CONFIRMATION_KEY.to_owned(), Question::form(lines.join("\n"), &json!({})))
    }

    /// How the call stands, in words for the log. `said` is an older client's answer.
    pub(super) fn confirmation_state(
        &self,
        permit: &Permit,
        round: Option<&Round>,
        said: Option<&Value>,
    ) -> Result<&'static str, Failure> {
        let refused = |detail, text: &str| Err(Failure::Refused(Outcome::Denied, detail, text.to_owned()));
        let said = match round.map(|round| &round.stage) {
            Some(Stage::Confirming) => Some(self.input(CONFIRMATION_KEY).unwrap_or(&Value::Null)),
            Some(_) => return Ok(", continued"),
            None => said,
        };
        match said {
            Some(said) if Question::is_accepted(said) => Ok(", confirmed"),
            Some(_) => refused("not confirmed", "The user did not confirm this call, so it was not made."),
            None if !permit.needs_confirmation => Ok(""),
            None if self.client.can_answer(&self.confirmation(permit).1) => Ok(", awaiting confirmation"),
            None => refused(
                "cannot confirm",
                "This call needs a person's confirmation, and this client cannot ask for it. Use a client that \
                supports elicitation, or ask the operator for a rule with `confirm = false`.",
            ),
        }
    }
}
