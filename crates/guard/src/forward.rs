//! A request that goes to the server. Its intent is in the ledger before it is sent, and its outcome before the reply.

mod asking;
mod confirming;
mod sending;

use std::sync::Arc;

use scopewell_gate::{Answered, Decision, Exchange, Failure, Record};
use scopewell_mcp::{Era, JsonText, Query, QuestionKind, Reply, Section, for_older_client};
use scopewell_policy::{Confirmation, Permit, Question};
use scopewell_store::{Outcome, Seen};
use serde_json::Value;

use self::asking::Gathered;
use self::confirming::ConfirmationOutside;
use crate::exposure;
use crate::inspection::Inspection;
use crate::link::Link;
use crate::results::{self, Given, Sifted, permit};
use crate::rounds::{Round, STALE_STATE, Sealer, Stage};
use crate::signing_in::invitation_to_sign_in;
use crate::upstream::Upstream;
use crate::user_tokens::is_sign_in_needed;

const CONFIRMATION_KEY: &str = "scopewell-confirmation";
const AWAITING: &str = ", awaiting confirmation";

struct Forwarding<'a> {
    upstream: &'a Upstream,
    exchange: &'a mut Exchange,
    query: &'a Query,
    has_mirrored_arguments: bool,
    /// The policy cares that the session has read both a stranger's text and private data, and it has.
    is_exposed: bool,
    inspection: Inspection,
    /// How many the server has asked in this call, in all its rounds.
    questions: usize,
}

/// How far a call has come when it is authorized.
enum Progress<'a> {
    New,
    /// With what the person said when they were asked to confirm it.
    Asked(&'a Value),
    /// It has been forwarded before, and brings answers.
    Continued,
}

/// `has_mirrored_arguments` is false for a call that came inside another, whose HTTP headers are about that one.
pub(crate) async fn forward(
    upstream: &Upstream,
    exchange: &mut Exchange,
    query: &Query,
    has_mirrored_arguments: bool,
) -> Result<Answered, Failure> {
    let is_exposed = upstream.policy().confirm_when_exposed && exposure::is_exposed(exchange)?;
    let inspection = Inspection::default();
    let mut call =
        Forwarding { upstream, exchange, query, has_mirrored_arguments, is_exposed, inspection, questions: 0 };
    match call.run().await {
        Err(failure) if is_sign_in_needed(&failure) => Err(Box::pin(call.invite_to_sign_in()).await),
        answered => answered,
    }
}

/// The caller's connection. The server is contacted only for a caller whom `is_needed` allows now.
pub(crate) async fn connect_if(
    upstream: &Upstream,
    exchange: &mut Exchange,
    is_needed: impl Fn(&mut Decision<'_>) -> Result<bool, Failure>,
) -> Result<Option<Arc<Link>>, Failure> {
    let pinned = upstream.pinned_lately()?;
    if let Some(link) = upstream.links.ready(&exchange.admitted, &pinned) {
        return Ok(Some(link));
    }
    let event = exchange.admitted.event.clone();
    if !exchange.decide(event, Record::IfRefused, &is_needed).await? {
        return Ok(None);
    }
    upstream.links.connect_for(&exchange.admitted, &*upstream.pinned()?).await.map(Some)
}

impl Forwarding<'_> {
    async fn run(&mut self) -> Result<Answered, Failure> {
        let Self { upstream, query, .. } = *self;
        let mut link = self.connect().await?;
        let permit = match Round::continued_by(self.exchange, upstream, query)? {
            None => {
                let (permit, is_awaiting) = self.authorize(&link, &Progress::New).await?;
                if !is_awaiting {
                    return self.converse(link, permit).await;
                }
                let could_leak = self.is_exposed && permit.exposure().sends;
                let question =
                    confirming::question(&upstream.name, &permit, &self.exchange.message.digits, could_leak)?;
                if self.exchange.message.is_modern() {
                    let round = Round::new(Stage::Confirming)?;
                    return self.reply_with(&[(CONFIRMATION_KEY.to_owned(), question)], &round).await;
                }
                let said = self.ask(question).await?;
                // A person may take minutes, in which the server or the caller's access may change.
                link = self.connect().await?;
                self.authorize(&link, &Progress::Asked(&said)).await?.0
            }
            Some(Round { stage: Stage::Confirming, .. }) => {
                let said = self.exchange.message.input_responses.remove(CONFIRMATION_KEY).unwrap_or_default();
                self.authorize(&link, &Progress::Asked(&said)).await?.0
            }
            Some(Round { stage: Stage::Relayed { asked, state, questions }, .. }) => {
                self.questions = questions;
                let (permit, _) = self.authorize(&link, &Progress::Continued).await?;
                permit.continued(state, &asked, &self.exchange.message.input_responses)
            }
            Some(Round { stage: Stage::Parked, nonce, .. }) => {
                self.authorize(&link, &Progress::Continued).await?;
                let waiting = upstream.parked.lock().remove(&nonce).ok_or(STALE_STATE)?;
                return self.exchange.hand_over(waiting).ok_or(STALE_STATE);
            }
        };
        self.converse(link, permit).await
    }

    async fn connect(&mut self) -> Result<Arc<Link>, Failure> {
        let Self { upstream, query, .. } = *self;
        let is_allowed = |decision: &mut Decision<'_>| upstream.judge_request(decision, None, query).map(|_| true);
        connect_if(upstream, self.exchange, is_allowed).await?.ok_or(Failure::Internal)
    }

    async fn invite_to_sign_in(&mut self) -> Failure {
        invitation_to_sign_in(self.upstream, self.exchange).await
    }

    /// Records the intent. It also says whether the client has yet to ask its person.
    async fn authorize(&mut self, link: &Link, progress: &Progress<'_>) -> Result<(Permit, bool), Failure> {
        let Self { upstream, query, is_exposed, .. } = *self;
        let live = link.live();
        let headers_agree = self.check_headers();
        let client_can_ask = self.exchange.client.answers.contains(&QuestionKind::Form);
        let mut outside = ConfirmationOutside::new(self.exchange, &upstream.name);
        let mut charged = None;
        let authorized =
            self.exchange.decide(self.exchange.admitted.step(query.method()), Record::Always, |decision| {
                let permit = upstream.judge_request(decision, Some(&live), query)?;
                headers_agree.clone()?;
                // A call that is decided again is still one call.
                if matches!(progress, Progress::New) && charged != Some(permit.rule()) {
                    upstream.policy().charge(permit.rule(), decision.event)?;
                    charged = Some(permit.rule());
                }
                let could_leak = is_exposed && permit.exposure().sends && matches!(query, Query::CallTool(_));
                let takes_clients_word = client_can_ask && permit.confirmation() != Confirmation::InConsole;
                let state = match progress {
                    Progress::New if !permit.needs_confirmation() && !could_leak => "",
                    Progress::New if takes_clients_word => AWAITING,
                    Progress::New => {
                        outside.require(decision, &permit, could_leak).map(|()| ", confirmed outside the client")?
                    }
                    Progress::Asked(said)
                        if Question::is_confirmed(said) && permit.confirmation() != Confirmation::InConsole =>
                    {
                        ", confirmed"
                    }
                    Progress::Asked(_) => {
                        let text = "The user did not confirm this call, so it was not made.".to_owned();
                        return Err(Failure::Refused(Outcome::Denied, "not confirmed", text));
                    }
                    Progress::Continued => ", continued",
                };
                if let Query::Read(_) = query {
                    decision.event.target = Some(permit.uris().concat());
                }
                decision.event.detail = Some(format!("rule {}{state}", permit.rule() + 1));
                Ok((permit, state == AWAITING))
            });
        authorized.await
    }

    fn check_headers(&self) -> Result<(), Failure> {
        let mirrors = self.exchange.headers.as_ref().filter(|_| self.has_mirrored_arguments);
        let (Query::CallTool(call), Some(headers)) = (self.query, mirrors) else { return Ok(()) };
        if let [tool] = self.upstream.pinned_lately()?.catalogue.named(Section::Tools, &call.name) {
            headers.check_parameters(
                tool,
                call.arguments.as_ref(),
                self.exchange.message.era.unwrap_or(Era::Legacy),
            )?;
        }
        Ok(())
    }

    /// Ends a modern client's request with questions, if it may still have what this call brings.
    async fn reply_with(&mut self, questions: &[(String, Question)], round: &Round) -> Result<Answered, Failure> {
        let Self { upstream, query, .. } = *self;
        let sealer = Sealer::new(self.exchange, upstream, query)?;
        let method = questions.first().map_or("upstream/question", |(_, question)| question.kind().method());
        let asked = self.exchange.reply(self.exchange.admitted.step(method), |decision| {
            upstream.judge(decision, None, |judge| permit(judge, query))?;
            Ok(round.asking(questions, &sealer))
        });
        asked.await
    }

    /// Sends the request, and again with the answers for as long as a modern server has questions.
    async fn converse(&mut self, mut link: Arc<Link>, mut permit: Permit) -> Result<Answered, Failure> {
        let exposure = permit.exposure();
        self.upstream
            .exposure
            .note(self.exchange, Seen { untrusted: exposure.untrusted, private: exposure.private })?;
        let outcome = loop {
            let result = match self.send(&mut link, &permit).await {
                Ok(Given::InputRequired(result)) => result,
                Ok(Given::Complete(result)) => break Ok(result),
                Err(failure) if is_sign_in_needed(&failure) => break Err(Box::pin(self.invite_to_sign_in()).await),
                Err(failure) => break Err(failure),
            };
            match self.gather(&result, permit.clone()).await {
                Ok(Gathered::Answers(continued)) => permit = continued,
                Ok(Gathered::PassedOn(answered)) => return Ok(answered),
                Err(failure) => break Err(failure),
            }
        };
        self.conclude(outcome).await
    }

    /// Records the outcome.
    async fn conclude(&mut self, outcome: Result<JsonText, Failure>) -> Result<Answered, Failure> {
        let Self { upstream, query, .. } = *self;
        let unrecorded = self.exchange.unrecorded_notifications();
        let revision = self.exchange.client.revision;
        let has_redacted = self.inspection.has_redacted;
        let concluded = self.exchange.reply(self.exchange.admitted.step("upstream/result"), |decision| {
            // The caller may have lost the right to it while the server worked.
            let Sifted { result, uris, is_error } = upstream.judge(decision, None, |judge| {
                let permit = permit(judge, query)?;
                Ok(results::sift(judge, &permit, outcome.as_ref().map_err(Failure::clone)?.json()))
            })?;
            decision.event.results = uris;
            if is_error {
                decision.event.outcome = Outcome::Error;
                decision.event.detail = Some("the tool failed".to_owned());
            } else if has_redacted {
                decision.event.detail = Some("a credential was redacted".to_owned());
            } else if unrecorded > 0 {
                decision.event.detail = Some(format!("{unrecorded} more notifications"));
            }
            Ok(Reply::Relayed(match revision {
                Some(revision) => for_older_client(result, revision),
                None => result,
            }))
        });
        concluded.await
    }
}
