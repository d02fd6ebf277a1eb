//! Every request to the server: counted against the plan's limit, and recorded.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use base64::prelude::{BASE64_STANDARD, Engine};
use jiff::Timestamp;
use parking_lot::Mutex;
use scopewell_client::{Answer, ClientError, Connection, Endpoint, HeaderMap, Target, bearing};
use scopewell_mcp::Era;
use serde_json::{Value, json};

use crate::command::Workplace;
use crate::plan::{Identity, Plan};
use crate::route::Values;

pub(crate) const REQUEST_TIME: Duration = Duration::from_secs(20);
const MAX_MESSAGE_BYTES: usize = 32 << 20;
const MAX_RECORDED_BYTES: usize = 16 << 10;
const RETRIES_WHEN_LIMITED: usize = 5;
const RECORDED_HEADERS: [&str; 5] = ["cache-control", "content-type", "retry-after", "www-authenticate", "vary"];

crate::patterns! {
    SECRET = r"swk_[0-9A-Za-z]{16,}|eyJ[\w-]{8,}(?:\.[\w-]*){2,}";
}

pub(crate) struct Wire {
    endpoint: Endpoint,
    limit: usize,
    pub(crate) journal: Mutex<Journal>,
}

#[derive(Default)]
pub(crate) struct Journal {
    pub(crate) lines: Vec<Value>,
    pub(crate) requests: usize,
    pub(crate) attempts: Vec<Attempt>,
    pub(crate) secrets: Vec<String>,
}

/// A request for content, which the audit log should have.
pub(crate) struct Attempt {
    /// `None` if the server refused it before it could know whose it was.
    pub(crate) identity: Option<String>,
    pub(crate) method: String,
    pub(crate) params: String,
}

pub(crate) struct Credential {
    pub(crate) token: Option<String>,
    pub(crate) obtained: Instant,
    /// The other fields that its command printed.
    pub(crate) values: Values,
}

/// One identity's conversation in one era.
#[derive(Clone)]
pub(crate) struct Caller {
    pub(crate) name: String,
    pub(crate) endpoint: Endpoint,
    pub(crate) connection: Arc<Connection>,
    pub(crate) headers: HeaderMap,
    /// Why the server did not accept its greeting.
    pub(crate) refusal: Option<String>,
}

pub(crate) struct Seen {
    pub(crate) number: usize,
    pub(crate) answer: Answer,
    /// Every text in the answer, decoded.
    pub(crate) text: String,
    pub(crate) request: String,
    /// Why it shows nothing either way.
    pub(crate) trouble: Option<String>,
}

impl Wire {
    pub(crate) fn new(plan: &Plan) -> Result<Self, String> {
        let endpoint = Endpoint::new(plan.url.clone(), MAX_MESSAGE_BYTES).map_err(|error| error.to_string())?;
        Ok(Self { endpoint, limit: plan.max_requests, journal: Mutex::default() })
    }

    /// Only the disposable plan has a second origin. `Plan::check` refuses one in an operator's.
    pub(crate) fn endpoint_at(&self, url: &url::Url) -> Result<Endpoint, String> {
        if url.origin() == self.endpoint.url.origin() {
            return Ok(self.endpoint.at(url.clone()));
        }
        Endpoint::new(url.clone(), MAX_MESSAGE_BYTES).map_err(|error| error.to_string())
    }

    pub(crate) async fn credential(&self, identity: &Identity, workplace: &Workplace) -> Result<Credential, String> {
        let printed = match (&identity.token_env, &identity.token_command) {
            (Some(name), _) => Some(
                std::env::var(name)
                    .ok()
                    .filter(|token| !token.trim().is_empty())
                    .ok_or_else(|| format!("the variable {name} is not set"))?,
            ),
            (_, Some(command)) => Some(workplace.run(command, &Values::new()).await?),
            _ => None,
        };
        let fields = printed
            .as_deref()
            .and_then(|text| serde_json::from_str::<BTreeMap<String, Value>>(text).ok())
            .unwrap_or_default();
        let mut values: Values =
            fields.into_iter().filter_map(|(name, value)| Some((name, value.as_str()?.to_owned()))).collect();
        let token =
            values.remove("secret").or(values.remove("access_token")).or(printed).map(|token| token.trim().to_owned());
        if token.is_some() && bearing(token.as_deref()).is_empty() {
            return Err("a token holds a line break, or another character that no header can".to_owned());
        }
        self.journal.lock().secrets.extend(token.clone());
        Ok(Credential { token, obtained: Instant::now(), values })
    }

    /// A caller whose greeting is refused still sends requests, as someone replaying them would.
    pub(crate) async fn call_as(
        &self,
        name: &str,
        endpoint: Endpoint,
        era: Era,
        headers: HeaderMap,
    ) -> Result<Caller, String> {
        let mut connection =
            Connection::unopened(&Target::Http(endpoint.clone()), era, json!({})).map_err(|error| error.to_string())?;
        self.spend(if era == Era::Legacy { 2 } else { 1 }).map_err(|error| error.to_string())?;
        let refusal = connection.greet(&headers, REQUEST_TIME).await.err().map(|error| error.to_string());
        self.journal
            .lock()
            .secrets
            .extend(connection.session.iter().filter_map(|id| Some(id.to_str().ok()?.to_owned())));
        self.event(json!({"event": "greeting", "identity": name, "era": era_name(era), "refusal": refusal}));
        Ok(Caller { name: name.to_owned(), endpoint, connection: Arc::new(connection), headers, refusal })
    }

    /// `phase` says what the request is for, such as `cold` or `warm`. It waits out a rate limit.
    pub(crate) async fn ask(&self, caller: &Caller, phase: &str, (method, params): (&str, Value)) -> Seen {
        for _ in 0..RETRIES_WHEN_LIMITED {
            let seen = self.ask_once(caller, phase, (method, params.clone())).await;
            if seen.answer.status != 429 {
                return seen;
            }
            let exact = seen.answer.message.pointer("/error/data/retryAfterMs").and_then(Value::as_u64);
            let wait = exact
                .unwrap_or_else(|| seen.answer.header("retry-after").parse().unwrap_or(1_u64).saturating_mul(1000));
            tokio::time::sleep(Duration::from_millis(wait).min(REQUEST_TIME)).await;
        }
        self.ask_once(caller, phase, (method, params)).await
    }

    pub(crate) async fn ask_once(&self, caller: &Caller, phase: &str, (method, params): (&str, Value)) -> Seen {
        let answer = async {
            self.spend(1)?;
            caller.connection.request(method, params.clone(), &caller.headers, REQUEST_TIME).await
        }
        .await;
        self.record(caller, phase, method, &params, answer)
    }

    pub(crate) fn spend(&self, requests: usize) -> Result<(), ClientError> {
        let spent = &mut self.journal.lock().requests;
        if *spent + requests > self.limit {
            return Err(ClientError::Protocol(format!("the plan's max_requests of {} were used up", self.limit)));
        }
        *spent += requests;
        Ok(())
    }

    pub(crate) fn record(
        &self,
        caller: &Caller,
        phase: &str,
        method: &str,
        params: &Value,
        answer: Result<Answer, ClientError>,
    ) -> Seen {
        let trouble = match &answer {
            Ok(Answer { status: status @ (429 | 502..=504), .. }) => Some(format!("the server answered {status}")),
            Ok(_) => None,
            Err(error) => Some(error.to_string()),
        };
        let (answer, request) = (answer.unwrap_or_default(), params.to_string());
        let headers = RECORDED_HEADERS
            .iter()
            .filter(|name| !answer.header(name).is_empty())
            .map(|name| (*name, answer.header(name)));
        let number = self.event(json!({
            "identity": caller.name, "era": era_name(caller.connection.era), "phase": phase, "path": caller.endpoint.url.path(),
            "added_headers": Vec::from_iter(caller.headers.iter().filter(|(name, _)| *name != "authorization").map(|(name, value)| format!("{name}: {}", value.to_str().unwrap_or_default()))),
            "method": method, "params": self.bounded(params), "status": answer.status, "headers": Value::from_iter(headers), "response": self.bounded(&answer.message), "trouble": trouble,
        }));
        if trouble.is_none() && matches!(method, "resources/read" | "tools/call" | "prompts/get") {
            let identity = (answer.status == 200).then(|| caller.name.clone());
            self.journal.lock().attempts.push(Attempt { identity, method: method.to_owned(), params: request.clone() });
        }
        Seen { number, text: texts_of(&answer.message), answer, request, trouble }
    }

    /// Adds a line to the evidence, and returns its number.
    pub(crate) fn event(&self, fields: Value) -> usize {
        let lines = &mut self.journal.lock().lines;
        let head = [("number".to_owned(), json!(lines.len() + 1)), ("time".to_owned(), json!(Timestamp::now()))];
        lines.push(
            head.into_iter()
                .chain(if let Value::Object(fields) = fields { fields } else { Default::default() })
                .collect(),
        );
        lines.len()
    }

    pub(crate) fn without_secrets(&self, text: &str) -> String {
        let secrets = &self.journal.lock().secrets;
        let known = secrets.iter().filter(|secret| secret.len() > 3).fold(text.to_owned(), |text, secret| {
            if text.contains(secret) { text.replace(secret, "[secret]") } else { text }
        });
        SECRET.replace_all(&known, "[secret]").into_owned()
    }

    /// Secrets go before the cut, which could leave half of one.
    fn bounded(&self, value: &Value) -> Value {
        let text = value.to_string();
        if text.len() <= MAX_RECORDED_BYTES {
            return value.clone();
        }
        let clean = self.without_secrets(&text);
        json!({"bytes": text.len(), "digest": scopewell_catalogue::digest_of(value), "beginning": clean.split_at(clean.floor_char_boundary(MAX_RECORDED_BYTES / 8)).0})
    }
}

impl Seen {
    pub(crate) fn succeeded(&self) -> bool {
        self.answer.result().is_some_and(|result| result.get("isError") != Some(&Value::Bool(true)))
    }

    pub(crate) fn has_crashed(&self) -> bool {
        self.answer.status == 500 || self.answer.error_code() == Some(-32603)
    }

    /// Whether it holds the whole of `uri`, and was not just repeating the request.
    pub(crate) fn names(&self, uri: &str) -> bool {
        let goes_on = |rest: &str| {
            rest.trim_start_matches('.').starts_with(|next: char| next.is_alphanumeric() || "/-_%".contains(next))
        };
        !self.request.contains(uri) && self.text.split(uri).skip(1).any(|rest| !goes_on(rest))
    }
}

impl Caller {
    pub(crate) fn with_header(&self, name: &'static str, value: &str) -> Self {
        let mut changed = self.clone();
        value.parse().ok().map(|value| changed.headers.insert(name, value));
        changed
    }
}

pub(crate) fn era_name(era: Era) -> &'static str {
    if era == Era::Modern { scopewell_mcp::MODERN } else { scopewell_mcp::LEGACY }
}

pub(crate) fn texts_of(value: &Value) -> String {
    match value {
        Value::String(text) => format!("{text}\n"),
        Value::Array(items) => items.iter().map(texts_of).collect(),
        Value::Object(fields) => {
            let blob =
                fields.get("blob").and_then(|blob| BASE64_STANDARD.decode(blob.as_str()?).ok()).unwrap_or_default();
            fields
                .iter()
                .map(|(name, field)| format!("{name}\n{}", texts_of(field)))
                .chain([String::from_utf8_lossy(&blob).into_owned()])
                .collect()
        }
        _ => String::new(),
    }
}
