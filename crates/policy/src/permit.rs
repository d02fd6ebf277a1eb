use std::num::NonZeroU16;

use serde_json::{Map, Value};

use crate::credentials::Treatment;
use crate::exposure::Exposure;
use crate::questions::Question;
use crate::rule::{Confirmation, Rule};

/// Proof that a request may be forwarded. It holds all that the server gets of the client's, as it was judged.
#[derive(Clone, Debug)]
pub struct Permit {
    pub(crate) rule: usize,
    pub(crate) method: &'static str,
    pub(crate) params: Map<String, Value>,
    pub(crate) confirmation: Confirmation,
    pub(crate) exposure: Exposure,
    pub(crate) credentials_in_results: Treatment,
    pub(crate) timeout_seconds: Option<NonZeroU16>,
    pub(crate) dropped: Vec<String>,
    pub(crate) uris: Vec<String>,
}

impl Permit {
    pub(crate) fn new<const N: usize>(
        (number, rule): (usize, &Rule),
        method: &'static str,
        params: [(&str, Value); N],
    ) -> Self {
        let params = params.into_iter().map(|(name, value)| (name.to_owned(), value)).collect();
        Self {
            rule: number,
            method,
            params,
            confirmation: Confirmation::None,
            exposure: Exposure { private: false, ..Exposure::PRIVATE },
            credentials_in_results: rule.credentials_in_results,
            timeout_seconds: rule.timeout_seconds,
            dropped: Vec::new(),
            uris: Vec::new(),
        }
    }

    /// The same request, with the server's own `state` and the answers to the questions that it `asked`. Any other
    /// answer is left out.
    #[must_use]
    pub fn continued(mut self, state: Option<Value>, asked: &[String], given: &Map<String, Value>) -> Self {
        let answers = asked.iter().filter_map(|key| Some((key.clone(), Question::reduce(given.get(key)?))));
        self.params.insert("inputResponses".to_owned(), answers.collect());
        match state {
            Some(state) => self.params.insert("requestState".to_owned(), state),
            None => self.params.remove("requestState"),
        };
        self
    }

    /// The place in the policy of the rule that allows it, from 0.
    pub fn rule(&self) -> usize {
        self.rule
    }

    /// The method to send.
    pub fn method(&self) -> &'static str {
        self.method
    }

    /// The parameters to send.
    pub fn params(&self) -> &Map<String, Value> {
        &self.params
    }

    /// Whether a person must agree first.
    pub fn needs_confirmation(&self) -> bool {
        self.confirmation != Confirmation::None
    }

    /// Where they must.
    pub fn confirmation(&self) -> Confirmation {
        self.confirmation
    }

    /// What it gives a model, and lets it do.
    pub fn exposure(&self) -> Exposure {
        self.exposure
    }

    /// What becomes of a credential in its result.
    pub fn credentials_in_results(&self) -> Treatment {
        self.credentials_in_results
    }

    /// Its rule's own time limit, if that has one.
    pub fn timeout_seconds(&self) -> Option<NonZeroU16> {
        self.timeout_seconds
    }

    /// Arguments that the tool does not take. Only a call that changes nothing can have any.
    pub fn dropped(&self) -> &[String] {
        &self.dropped
    }

    /// The resources that it reads, each in its one spelling.
    pub fn uris(&self) -> &[String] {
        &self.uris
    }
}
