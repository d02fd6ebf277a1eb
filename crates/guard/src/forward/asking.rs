//! Putting a server's questions to the client, whichever era each speaks (P5, P6).

use scopewell_gate::{Answered, Failure, Record};
use scopewell_mcp::QuestionKind;
use scopewell_policy::{Permit, Question};
use scopewell_store::Outcome;
use serde_json::{Map, Value};
use tokio::sync::oneshot;

use super::Forwarding;
use crate::results::permit;
use crate::rounds::{Round, Stage};

const QUESTIONS_PER_CALL: usize = 32;
const PARKED_KEY: &str = "answer";

/// What comes of a modern server's `input_required`.
pub(super) enum Gathered {
    /// The request that it gets next.
    Answers(Permit),
    /// A modern client will come back with the answers, and nothing waits for it on this node.
    PassedOn(Answered),
}

/// A value, or the reason that the server is given for having none. The call goes on either way.
type OrDeclined<T> = Result<T, &'static str>;

impl Forwarding<'_> {
    /// The client's answer, or null if it has none.
    pub(super) async fn ask(&mut self, question: Question) -> Result<Value, Failure> {
        let Self { upstream, query, .. } = *self;
        if !self.exchange.message.is_modern() {
            let answer = self.exchange.ask(question.kind(), |decision| {
                upstream.judge(decision, None, |judge| permit(judge, query))?;
                Ok(question.params().clone())
            });
            return answer.await;
        }
        let round = Round::new(Stage::Parked)?;
        let asked = self.reply_with(&[(PARKED_KEY.to_owned(), question)], &round).await?;
        let (waiting, next) = oneshot::channel();
        upstream.parked.lock().insert(round.nonce.clone(), waiting);
        let resumed = self.exchange.reply_and_wait(asked, next).await;
        upstream.parked.lock().remove(&round.nonce);
        resumed?;
        Ok(self.exchange.message.input_responses.remove(PARKED_KEY).unwrap_or_default())
    }

    /// The answer to an older server's request.
    pub(super) async fn relay_question(&mut self, request: &Value) -> Result<OrDeclined<Value>, Failure> {
        match self.screen(request).await? {
            Ok(question) => self.answer(question).await,
            Err(reason) => Ok(Err(reason)),
        }
    }

    /// Takes a modern server's `input_required`, which it gave for the request in `permit`.
    pub(super) async fn gather(&mut self, result: &Value, permit: Permit) -> Result<Gathered, Failure> {
        let mut questions = Vec::new();
        for (key, request) in result.get("inputRequests").and_then(Value::as_object).into_iter().flatten() {
            questions.push((key.clone(), self.screen(request).await?.map_err(unanswered)?));
        }
        // A round with no question counts as one.
        if questions.is_empty() {
            self.count_question()?;
        }
        let asked: Vec<_> = questions.iter().map(|(key, _)| key.clone()).collect();
        let state = result.get("requestState").cloned();
        if self.exchange.message.is_modern() && !questions.iter().any(|(_, question)| self.needs_review(question)) {
            let round = Round::new(Stage::Relayed { asked, state, questions: self.questions })?;
            return Ok(Gathered::PassedOn(self.reply_with(&questions, &round).await?));
        }
        let mut answers = Map::new();
        for (key, question) in questions {
            answers.insert(key, self.answer(question).await?.map_err(unanswered)?);
        }
        Ok(Gathered::Answers(permit.continued(state, &asked, &answers)))
    }

    fn count_question(&mut self) -> Result<(), Failure> {
        self.questions += 1;
        if self.questions > QUESTIONS_PER_CALL { Err(unanswered("it asked too many questions")) } else { Ok(()) }
    }

    /// A refusal is recorded.
    async fn screen(&mut self, request: &Value) -> Result<OrDeclined<Question>, Failure> {
        self.count_question()?;
        let reason = match self.upstream.config.questions().screen(self.upstream.name.as_str(), request) {
            Ok(question) if self.exchange.client.answers.contains(&question.kind()) => return Ok(Ok(question)),
            Ok(_) => "the client cannot answer such a request",
            Err(reason) => reason,
        };
        let mut event = self.exchange.admitted.step("upstream/question");
        Failure::Refused(Outcome::Denied, reason, String::new()).record_in(&mut event);
        self.exchange.decide(event, Record::Always, |decision| self.upstream.judge(decision, None, |_| Ok(()))).await?;
        Ok(Err(reason))
    }

    fn needs_review(&self, question: &Question) -> bool {
        question.kind() == QuestionKind::Sampling
            && self.upstream.config.sampling.is_some_and(|sampling| sampling.review)
    }

    async fn answer(&mut self, question: Question) -> Result<OrDeclined<Value>, Failure> {
        const DECLINED: OrDeclined<Value> = Err("the user declined");
        if !self.needs_review(&question) {
            let answer = self.ask(question).await?;
            return Ok(if answer.is_null() { DECLINED } else { Ok(answer) });
        }
        if !self.exchange.client.answers.contains(&QuestionKind::Form) {
            return Ok(Err("a person must review sampling, and the client cannot ask one"));
        }
        let server = self.upstream.name.as_str();
        let review = self.ask(question.prompt_review(server)).await?;
        let Some(edited) = question.as_reviewed(&review) else { return Ok(DECLINED) };
        let sample = self.ask(edited).await?;
        if sample.is_null() || !Question::is_confirmed(&self.ask(Question::sample_review(server, &sample)).await?) {
            return Ok(DECLINED);
        }
        Ok(Ok(sample))
    }
}

fn unanswered(reason: &'static str) -> Failure {
    Failure::Refused(Outcome::Denied, "question", format!("The server's request for input was not answered: {reason}."))
}
