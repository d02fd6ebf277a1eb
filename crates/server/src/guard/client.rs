//! What a client has said of itself: in each request in the modern era, and in its session in the older one.

use std::collections::BTreeSet;

use scopewell_policy::Question;
use scopewell_store::Session;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::mcp::{CAPABILITIES_KEY, Era, Message};

pub(super) const LOG_LEVEL_KEY: &str = "io.modelcontextprotocol/logLevel";
pub(super) const LEVELS: [&str; 8] = ["debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"];

/// A session stores it as JSON.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Client {
    /// Of `form`, `url`, `sampling` and `roots`.
    answers: BTreeSet<String>,
    pub(super) log_level: Option<String>,
    pub(super) subscriptions: BTreeSet<String>,
}

impl Client {
    pub(super) fn of(message: &Message, session: Option<&Session>) -> Self {
        if message.era != Ok(Era::Modern) {
            return session.map(|session| Self::stored(&session.client)).unwrap_or_default();
        }
        let level = message.meta(LOG_LEVEL_KEY).and_then(Value::as_str);
        Self::declaring(message.meta(CAPABILITIES_KEY), level.filter(|level| LEVELS.contains(level)))
    }

    pub(super) fn stored(text: &str) -> Self {
        serde_json::from_str(text).unwrap_or_default()
    }

    pub(super) fn to_stored(&self) -> String {
        json!(self).to_string()
    }

    pub(super) fn declaring(capabilities: Option<&Value>, log_level: Option<&str>) -> Self {
        let has = |pointer| capabilities.and_then(|all| all.pointer(pointer)).is_some_and(Value::is_object);
        // Elicitation that names no mode is by form.
        let has_form = has("/elicitation/form") || has("/elicitation") && !has("/elicitation/url");
        let answers = [
            ("form", has_form),
            ("url", has("/elicitation/url")),
            ("sampling", has("/sampling")),
            ("roots", has("/roots")),
        ];
        Self {
            answers: answers.into_iter().filter(|(_, is_there)| *is_there).map(|(name, _)| name.to_owned()).collect(),
            log_level: log_level.map(str::to_owned),
            ..Self::default()
        }
    }

    pub(super) fn can_answer(&self, question: &Question) -> bool {
        self.answers.contains(match question.capability() {
            "elicitation" => question.params.get("mode").and_then(Value::as_str).unwrap_or("form"),
            other => other,
        })
    }

    /// Those of the `allowed` capabilities that it has.
    pub(super) fn capabilities_among(&self, mut allowed: Map<String, Value>) -> Value {
        allowed.retain(|name, modes| match modes.as_object_mut().filter(|modes| !modes.is_empty()) {
            Some(modes) => {
                modes.retain(|mode, _| self.answers.contains(mode));
                !modes.is_empty()
            }
            None => self.answers.contains(if name == "elicitation" { "form" } else { name }),
        });
        allowed.into()
    }

    pub(super) fn wants_log(&self, notification: &Value) -> bool {
        let rank = |level: Option<&str>| LEVELS.iter().position(|own| Some(*own) == level);
        let level = rank(notification.pointer("/params/level").and_then(Value::as_str));
        level.zip(rank(self.log_level.as_deref())).is_some_and(|(level, lowest)| level >= lowest)
    }
}
