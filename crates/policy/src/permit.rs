use serde_json::{Map, Value};

use crate::questions::Question;

/// Proof that a request may be forwarded. It holds all that the server gets of the client's, as it was judged.
#[derive(Clone, Debug)]
pub struct Permit {
    pub(crate) rule: usize,
    pub(crate) method: &'static str,
    pub(crate) params: Map<String, Value>,
    pub(crate) needs_confirmation: bool,
    pub(crate) dropped: Vec<String>,
    pub(crate) uris: Vec<String>,
}

impl Permit {
    pub(crate) fn new<const N: usize>(rule: usize, method: &'static str, params: [(&str, Value); N]) -> Self {
        let params = params.into_iter().map(|(name, value)| (name.to_owned(), value)).collect();
        Self { rule, method, params, needs_confirmation: false, dropped: Vec::new(), uris: Vec::new() }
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
        self.needs_confirmation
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
