//! Keeping credentials out of what a server says.

use std::sync::Arc;

use scopewell_gate::Failure;
use scopewell_mcp::JsonText;
use scopewell_policy::{Scrubber, Treatment, clean};
use scopewell_store::Outcome;
use serde_json::Value;

/// Besides those in use. A server may still repeat a token that has been replaced.
const EARLIER_SECRETS: usize = 16;

/// The secrets that one holder's connections have been given.
#[derive(Default)]
pub(crate) struct GivenSecrets {
    /// The most recently given last.
    secrets: Vec<String>,
    scrubber: Arc<Scrubber>,
}

/// What is done to all that a server says in one call.
#[derive(Default)]
pub(crate) struct Inspection {
    pub(crate) given: Arc<Scrubber>,
    pub(crate) treatment: Treatment,
    pub(crate) has_redacted: bool,
}

impl GivenSecrets {
    /// Adds `given`, and returns what takes all of them out.
    pub(crate) fn with(&mut self, given: &[String]) -> Result<Arc<Scrubber>, Failure> {
        if !given.iter().all(|secret| self.secrets.contains(secret)) {
            let earlier: Vec<_> = self.secrets.iter().filter(|secret| !given.contains(secret)).collect();
            let kept = earlier.iter().skip(earlier.len().saturating_sub(EARLIER_SECRETS)).copied();
            let secrets: Vec<_> = kept.chain(given).cloned().collect();
            let scrubber = Scrubber::of_given(secrets.iter().map(String::as_str));
            self.scrubber = Arc::new(scrubber.ok_or_else(|| Failure::internal("a secret is too long to look for"))?);
            self.secrets = secrets;
        }
        Ok(Arc::clone(&self.scrubber))
    }
}

impl Inspection {
    /// For a result or an error that has been cleaned.
    pub(crate) fn inspect(&mut self, json: JsonText) -> Result<JsonText, Failure> {
        let withheld = || {
            let text = "The result is withheld, since it holds what looks like a credential. The call was made.";
            Failure::Refused(Outcome::Denied, "credential in result", text.to_owned())
        };
        let given = Arc::clone(&self.given);
        let json = self.scrub(&given, json).ok_or_else(withheld)?;
        if self.treatment == Treatment::Pass {
            return Ok(json);
        }
        let found =
            Scrubber::of_found(json.json()).filter(|found| found.is_empty() || self.treatment == Treatment::Redact);
        found.and_then(|found| self.scrub(&found, json)).ok_or_else(withheld)
    }

    /// For a question or a notification. A rule that refuses a result only redacts these.
    pub(crate) fn redact(&self, value: &mut Value) {
        self.given.scrub_value(value);
        if self.treatment != Treatment::Pass {
            clean(value);
            match Scrubber::of_found(JsonText::of(value).json()) {
                Some(found) => found.scrub_value(value),
                None => *value = Value::Null,
            }
        }
    }

    fn scrub(&mut self, scrubber: &Scrubber, json: JsonText) -> Option<JsonText> {
        self.has_redacted |= scrubber.is_in(json.json().source());
        scrubber.scrub(json)
    }
}
