//! Identifiers that the operator keeps out of the log. Each becomes a keyed hash, so events still correlate.

use regex::{Captures, Regex};
use serde::{Deserialize, Deserializer};

use crate::Event;
use crate::secret::Secret;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Field {
    User,
    Client,
    Project,
    Target,
    Results,
    Detail,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Redaction {
    /// Hashed whole.
    fields: Vec<Field>,
    /// Hashed wherever they match in one of those fields.
    #[serde(deserialize_with = "any_of_patterns")]
    patterns: Option<Regex>,
}

impl Redaction {
    pub(crate) fn apply(&self, event: &mut Event, secret: &Secret) {
        if self.fields.is_empty() && self.patterns.is_none() {
            return;
        }
        let target_field = if event.method.starts_with("user/") || event.method == "audit/query" {
            Field::User
        } else {
            Field::Target
        };
        let Event { user, client, project, target, results, detail, .. } = event;
        let single = [
            (Field::User, user),
            (Field::Client, client),
            (Field::Project, project),
            (target_field, target),
            (Field::Detail, detail),
        ];
        let single = single.into_iter().filter_map(|(field, text)| Some((field, text.as_mut()?)));
        for (field, text) in single.chain(results.iter_mut().map(|uri| (Field::Results, uri))) {
            *text = self.redact(field, text, secret);
        }
    }

    pub(super) fn redact(&self, field: Field, text: &str, secret: &Secret) -> String {
        match &self.patterns {
            _ if self.fields.contains(&field) => secret.keyed_hash(text),
            Some(patterns) => patterns
                .replace_all(text, |found: &Captures<'_>| secret.keyed_hash(found.get_match().as_str()))
                .into_owned(),
            None => text.to_owned(),
        }
    }
}

fn any_of_patterns<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Regex>, D::Error> {
    let patterns = Vec::<String>::deserialize(deserializer)?;
    let compile = |pattern: &str| Regex::new(pattern).map_err(serde::de::Error::custom);
    for pattern in &patterns {
        if compile(pattern)?.is_match("") {
            return Err(serde::de::Error::custom(format!("the pattern `{pattern}` matches empty text")));
        }
    }
    (!patterns.is_empty()).then(|| compile(&format!("(?:{})", patterns.join(")|(?:")))).transpose()
}
