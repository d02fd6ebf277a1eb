//! The events that the log gained during the run, against the attempts that were made.

use std::collections::{BTreeMap, HashMap};

use serde_json::{Value, json};

use crate::route::Values;
use crate::rules;
use crate::run::Run;
use crate::wire::Attempt;

#[derive(PartialEq, Eq, Hash)]
pub(crate) struct Logged {
    user: Option<String>,
    method: Option<String>,
    /// More than 1 if it stands for a flood of refusals.
    count: usize,
    text: String,
}

/// A user, a method and a URI, each if it is known.
type Heading<'a> = (Option<&'a str>, Option<&'a str>, Option<&'a str>);

impl Run<'_> {
    /// Each command prints JSON Lines, a list of events, or an object with `events`.
    pub(crate) async fn read_log(&self) -> Result<Vec<Logged>, String> {
        let mut logged = Vec::new();
        for source in &self.plan.audit {
            let printed = self.workplace.run(&source.command, &Values::new()).await?;
            for value in serde_json::Deserializer::from_str(printed.trim_start_matches('\u{FEFF}')).into_iter::<Value>()
            {
                let value = value.map_err(|_| "the audit command did not print JSON")?;
                let events = value
                    .get("events")
                    .unwrap_or(&value)
                    .as_array()
                    .map_or(std::slice::from_ref(&value), Vec::as_slice);
                logged.extend(events.iter().map(|event| {
                    let field = |path: &str| {
                        path.split('.').try_fold(event, |value, name| value.get(name))?.as_str().map(str::to_owned)
                    };
                    let count = event.get("count").and_then(Value::as_u64).map_or(1, |count| count as usize);
                    Logged {
                        user: field(source.user_field.as_deref().unwrap_or("user")),
                        method: field(source.method_field.as_deref().unwrap_or("method")),
                        count,
                        text: event.to_string(),
                    }
                }));
            }
        }
        if self.plan.audit.is_empty() { Err("it needs an entry under [[audit]]".to_owned()) } else { Ok(logged) }
    }

    pub(crate) async fn search_log(&mut self, before: Result<Vec<Logged>, String>) {
        let (before, mut gained) = match (before, self.read_log().await) {
            (Ok(before), Ok(after)) => (before, after),
            (Err(reason), _) | (_, Err(reason)) => {
                return [rules::AUDIT_ATTEMPTS, rules::AUDIT_SECRETS]
                    .into_iter()
                    .for_each(|rule| self.observed.skip(rule, &reason));
            }
        };
        let mut known = HashMap::<_, usize>::new();
        before.iter().for_each(|event| *known.entry(event).or_default() += 1);
        gained.retain(|event| known.get_mut(event).filter(|left| **left > 0).map(|left| *left -= 1).is_none());
        self.wire.event(json!({"event": "audit log read", "events_gained": gained.len()}));
        let attempts = std::mem::take(&mut self.wire.journal.lock().attempts);
        for ((user, method, uri), made) in Self::expected(self.plan, &attempts) {
            let is_match = |event: &&Logged| {
                user.is_none_or(|user| event.user.as_deref() == Some(user))
                    && method.is_none_or(|method| event.method.as_deref() == Some(method))
                    && uri.is_none_or(|uri| event.text.contains(uri))
            };
            let found: usize = gained.iter().filter(is_match).map(|event| event.count).sum();
            let what = [method, uri, user.and(Some("by")), user].into_iter().flatten().collect::<Vec<_>>().join(" ");
            self.observed.note(
                rules::AUDIT_ATTEMPTS,
                (found < made).then(|| format!("the log has {found} of {made} attempts {what}")),
            );
        }
        let mut tokens = Vec::new();
        for name in self.plan.identities.keys() {
            tokens.extend(
                self.credential(name)
                    .await
                    .ok()
                    .and_then(|credential| Some((format!("the token of {name}"), credential.token.clone()?))),
            );
        }
        let markers = self.plan.objects().filter_map(|object| {
            // A marker that was sent as a query may be logged as one.
            let marker =
                object.marker.clone().filter(|marker| !attempts.iter().any(|sent| sent.params.contains(marker)))?;
            Some((format!("the text of {object}"), marker))
        });
        for (what, secret) in tokens.into_iter().chain(markers).filter(|_| !gained.is_empty()) {
            self.observed.note(
                rules::AUDIT_SECRETS,
                gained.iter().any(|event| event.text.contains(&secret)).then(|| format!("the log holds {what}")),
            );
        }
        self.observed.require(rules::AUDIT_SECRETS, "a log that gains events");
    }

    /// How many events there should be in all, for each user and method, and for each page that a user asked for.
    fn expected<'a>(plan: &'a crate::Plan, attempts: &'a [Attempt]) -> BTreeMap<Heading<'a>, usize> {
        let mut expected = BTreeMap::new();
        for Attempt { identity, method, params } in attempts {
            let user = identity.as_deref().filter(|name| !plan.is_anonymous(name)).map(|name| plan.user_of(name));
            let uri = plan
                .objects()
                .filter_map(|page| page.uri.as_deref())
                .find(|uri| method == "resources/read" && params.eq(&json!({"uri": uri}).to_string()));
            let keys = [
                Some((None, None, None)),
                user.map(|_| (user, Some(method.as_str()), None)),
                user.and(uri).map(|_| (user, Some(method.as_str()), uri)),
            ];
            keys.into_iter().flatten().for_each(|key| *expected.entry(key).or_default() += 1);
        }
        expected
    }
}
