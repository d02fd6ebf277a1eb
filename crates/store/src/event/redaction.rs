//! Identifiers that the operator keeps out of the log. Each becomes a keyed hash, so events still correlate.

use std::borrow::Cow;

use regex::{Captures, Regex};
use scopewell_scope::SECRET_PATTERN;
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
    Arguments,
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

scopewell_page::patterns! {
    SECRET = SECRET_PATTERN;
}

impl Redaction {
    pub(crate) fn patterns(&self) -> Option<&Regex> {
        self.patterns.as_ref()
    }

    pub(crate) fn apply(&self, event: &mut Event, secret: &Secret) {
        let target_field = match event.method.split('/').next() {
            Some("user" | "audit") => Field::User,
            Some("publish" | "project") => Field::Project,
            _ => Field::Target,
        };
        let Event { user, client, project, target, results, detail, arguments, .. } = event;
        let single = [
            (Field::User, user),
            (Field::Client, client),
            (Field::Project, project),
            (target_field, target),
            (Field::Detail, detail),
        ];
        let single = single.into_iter().filter_map(|(field, text)| Some((field, text.as_mut()?)));
        let results = results.iter_mut().map(|uri| (Field::Results, uri));
        for (field, text) in single.chain(results).chain(arguments.values_mut().map(|text| (Field::Arguments, text))) {
            if let Cow::Owned(redacted) = self.redact(field, text, secret) {
                *text = redacted;
            }
        }
    }

    pub(crate) fn redact<'t>(&self, field: Field, text: &'t str, secret: &Secret) -> Cow<'t, str> {
        let hides_project = self.fields.contains(&Field::Project);
        // An access change's detail lists projects among other things.
        if self.fields.contains(&field) || (hides_project && field == Field::Detail && text.contains("projects")) {
            return secret.keyed_hash(text).into();
        }
        let mut text = Cow::Borrowed(text);
        if let Some((project, rest)) =
            text.strip_prefix("docs://").and_then(|rest| rest.split_once('/')).filter(|_| hides_project)
        {
            text = format!("docs://{}/{rest}", secret.keyed_hash(project)).into();
        }
        for pattern in self.patterns.iter().chain([&*SECRET]) {
            if let Cow::Owned(redacted) =
                pattern.replace_all(&text, |found: &Captures<'_>| secret.keyed_hash(found.get_match().as_str()))
            {
                text = redacted.into();
            }
        }
        text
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
