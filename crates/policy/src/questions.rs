//! What a server may ask of a client, and what it is told in return (P5, P6).

use std::collections::BTreeSet;

use scopewell_egress::Destination;
use scopewell_mcp::QuestionKind;
use scopewell_page::injection::plainly_spelt;
use scopewell_page::patterns;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::clean;
use crate::uri::url_at;

const MAX_QUESTION_BYTES: usize = 1 << 20;
const CONFIRM_FIELD: &str = "confirm";

patterns! {
    WORD_START = r"([a-z])([A-Z])";
    SENSITIVE = concat!(
        r"(?i)\b(?:pass ?(?:word|phrase|code)s?|passwd|pwd|secrets?|credentials?|tokens?|api ?keys?|(?:private|access|ssh|signing) ?keys?",
        r"|(?:seed|recovery) (?:phrase|code)s?|mnemonic|otp|totp|(?:2fa|mfa|one time|verification|security|pin) (?:code|number)|your pin",
        r"|(?:credit|debit|payment) ?card|card ?number|cvv|cvc|iban|bank account|ssn|social security|passport|national id)\b",
        r"|كلم[ةه] ?(?:ال)?(?:مرور|سر)|(?:رمز|رقم) (?:ال)?(?:تحقق|سري|وصول|بطاق|جواز|هوي)|بطاق[ةه] (?:ال)?ائتمان|مفتاح (?:ال)?(?:خاص|سري|api)"
    );
}

#[derive(Clone, Copy, Debug)]
pub struct QuestionRules<'a> {
    pub elicitation: bool,
    /// Where a person may be sent, to enter what a form may not ask for.
    pub elicitation_hosts: &'a [Destination],
    pub sampling: Option<Sampling>,
    pub roots: bool,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Sampling {
    pub max_tokens: u32,
    /// A person sees and edits the prompt, and approves the answer.
    #[serde(default)]
    pub review: bool,
}

/// A request that may be put to the client: a server's that has been screened, or the gateway's own.
#[derive(Clone, Debug)]
pub struct Question {
    kind: QuestionKind,
    params: Value,
}

impl QuestionRules<'_> {
    /// The kinds of question that the server may ask.
    pub fn allowed(self) -> BTreeSet<QuestionKind> {
        let kinds = [
            (QuestionKind::Form, self.elicitation),
            (QuestionKind::Url, self.elicitation && !self.elicitation_hosts.is_empty()),
            (QuestionKind::Sampling, self.sampling.is_some()),
            (QuestionKind::Roots, self.roots),
        ];
        kinds.into_iter().filter_map(|(kind, is_allowed)| is_allowed.then_some(kind)).collect()
    }

    /// What a client may be shown of a server's request, or why it may not be asked.
    pub fn screen(self, server: &str, request: &Value) -> Result<Question, &'static str> {
        let mut params = request.get("params").cloned().unwrap_or_default();
        if params.to_string().len() > MAX_QUESTION_BYTES {
            return Err("the request is larger than 1 MiB");
        }
        clean(&mut params);
        match (request.get("method").and_then(Value::as_str), self.sampling) {
            (Some("elicitation/create"), _) if self.elicitation => self.elicitation(server, &params),
            (Some("sampling/createMessage"), Some(sampling)) => {
                let tokens =
                    params.get("maxTokens").and_then(Value::as_u64).unwrap_or(u64::MAX).min(sampling.max_tokens.into());
                // `includeContext` and `tools` are left out, so it gets nothing of the conversation or of other servers.
                let mut kept =
                    only(&params, &["messages", "systemPrompt", "modelPreferences", "temperature", "stopSequences"]);
                kept.insert("maxTokens".to_owned(), tokens.into());
                Ok(Question { kind: QuestionKind::Sampling, params: kept.into() })
            }
            (Some("roots/list"), _) if self.roots => Ok(Question { kind: QuestionKind::Roots, params: json!({}) }),
            _ => Err("the gateway's policy does not allow this request"),
        }
    }

    fn elicitation(self, server: &str, params: &Value) -> Result<Question, &'static str> {
        let text = |name| params.get(name).and_then(Value::as_str).unwrap_or_default();
        let (kind, mut kept) = match text("mode") {
            "url" => (QuestionKind::Url, only(params, &["mode", "elicitationId"])),
            "form" | "" => (QuestionKind::Form, only(params, &["mode", "requestedSchema"])),
            _ => return Err("the client cannot answer such a request"),
        };
        if kind == QuestionKind::Url {
            let url =
                url_at(self.elicitation_hosts, text("url")).ok_or("the gateway's policy does not allow that URL")?;
            kept.insert("url".to_owned(), url.into());
        }
        let words = format!("{} {}", text("message"), params.get("requestedSchema").unwrap_or(&Value::Null));
        let words = WORD_START.replace_all(&words, "$1 $2").replace(['_', '-'], " ").replace("\\n", " ");
        if kind == QuestionKind::Form && (SENSITIVE.is_match(&words) || SENSITIVE.is_match(&plainly_spelt(&words))) {
            return Err("a form may not ask for secrets or sensitive data");
        }
        kept.insert("message".to_owned(), format!("The server \"{server}\" asks: {}", text("message")).into());
        Ok(Question { kind, params: kept.into() })
    }
}

impl Question {
    /// The gateway's own form, which ends in a box to tick. Some clients accept by themselves a form that asks for
    /// nothing, so accepting it is not enough.
    pub fn confirmation(message: String, mut fields: Map<String, Value>) -> Self {
        fields.insert(CONFIRM_FIELD.to_owned(), json!({"type": "boolean", "title": "Allow this", "default": false}));
        let schema = json!({"type": "object", "properties": fields, "required": [CONFIRM_FIELD]});
        Self { kind: QuestionKind::Form, params: json!({"message": message, "requestedSchema": schema}) }
    }

    /// Whether the answer to one of the gateway's own forms is a yes.
    pub fn is_confirmed(answer: &Value) -> bool {
        let is_accepted = answer.get("action").is_some_and(|action| action == "accept");
        is_accepted && answer.get("content").and_then(|content| content.get(CONFIRM_FIELD)) == Some(&Value::Bool(true))
    }

    /// The places in a sampling request that hold text, each with a name for its field in a form.
    fn texts(&self) -> Vec<(String, String)> {
        let messages = self.params.get("messages").and_then(Value::as_array).into_iter().flatten().enumerate();
        let places = messages.flat_map(|(number, message)| {
            let blocks = message.get("content").and_then(Value::as_array).map(Vec::len);
            let blocks =
                blocks.map_or(vec![String::new()], |count| (0..count).map(|block| format!("/{block}")).collect());
            blocks.into_iter().map(move |block| format!("/messages/{number}/content{block}/text"))
        });
        let places = ["/systemPrompt".to_owned()].into_iter().chain(places);
        let places = places.filter(|place| self.params.pointer(place).is_some_and(Value::is_string));
        places.zip(1..).map(|(place, number)| (format!("text{number}"), place)).collect()
    }

    /// A form in which a person sees and edits this sampling request.
    pub fn prompt_review(&self, server: &str) -> Self {
        let fields = self.texts().into_iter().map(|(name, place)| {
            let title = if place == "/systemPrompt" { "System prompt" } else { "Message" };
            (name, json!({"type": "string", "title": title, "default": self.params.pointer(&place)}))
        });
        let message = format!("Scopewell asks: may the server \"{server}\" send this to your model? You can edit it.");
        Self::confirmation(message, fields.collect())
    }

    /// This sampling request with only the text that the person saw, as they left it, if they accepted it.
    pub fn as_reviewed(&self, answer: &Value) -> Option<Self> {
        let (mut params, mut messages) =
            (only(&self.params, &["maxTokens", "temperature", "modelPreferences"]), Vec::new());
        for (name, place) in self.texts() {
            let edited = answer.get("content").and_then(|content| content.get(name)).filter(|text| text.is_string());
            let text = edited.or(self.params.pointer(&place))?;
            match place.split_once("/content") {
                Some((message, _)) => {
                    let role = self.params.pointer(&format!("{message}/role"));
                    messages.push(json!({"role": role, "content": {"type": "text", "text": text}}));
                }
                None => drop(params.insert("systemPrompt".to_owned(), text.clone())),
            }
        }
        params.insert("messages".to_owned(), messages.into());
        Self::is_confirmed(answer).then(|| Self { kind: self.kind, params: params.into() })
    }

    /// A form in which a person sees what their model answered.
    pub fn sample_review(server: &str, sample: &Value) -> Self {
        let content = sample.get("content").unwrap_or(&Value::Null);
        let message = format!("Scopewell asks: may the server \"{server}\" have your model's answer?\n{content:#}");
        Self::confirmation(message, Map::new())
    }

    /// What a client must be able to do in order to answer it.
    pub fn kind(&self) -> QuestionKind {
        self.kind
    }

    /// The parameters of the request that asks it.
    pub fn params(&self) -> &Value {
        &self.params
    }

    /// What a server is told of an answer: no more than a question of its kind asks for.
    pub fn reduce(answer: &Value) -> Value {
        match answer.get("action") {
            Some(action) if action != "accept" => json!({"action": action}),
            _ if answer.is_object() => {
                only(answer, &["action", "content", "role", "model", "stopReason", "roots"]).into()
            }
            _ => answer.clone(),
        }
    }
}

fn only(value: &Value, names: &[&str]) -> Map<String, Value> {
    names.iter().filter_map(|name| Some(((*name).to_owned(), value.get(name)?.clone()))).collect()
}
