//! Credentials in arguments and results: those that look like one, and those that the gateway gave the server.

use std::collections::BTreeSet;

use aho_corasick::{AhoCorasick, MatchKind};
use base64::prelude::{BASE64_STANDARD_NO_PAD, BASE64_URL_SAFE_NO_PAD, Engine};
use scopewell_catalogue::known_tokens;
use scopewell_mcp::{Json, JsonText};
use scopewell_page::patterns;
use scopewell_scope::SECRET_PATTERN;
use serde::Deserialize;
use serde_json::Value;

const REDACTED: &str = "[redacted]";
/// A shorter one would be found in other text by chance.
const MIN_SECRET_BYTES: usize = 6;
/// A result with more is refused whole.
const MAX_FOUND: usize = 10_000;

patterns! {
    OWN_KIND = SECRET_PATTERN;
    IN_URL = r"://[^\s/:@]*:([^\s/@]{6,})@";
    IN_HEADER = r#"(?i-u)authorization["']?\s*[:=]\s*["']?(?:bearer|basic|token) +([\w.~+/=-]{12,})"#;
    /// What follows the name of a setting that is named like a secret.
    ASSIGNED = r#"(?x)
        (?i-u: secret | passw(?:or)?d | [_-](?:pass|pwd) | token | (?:api|access|secret|private)[_-]?key )
        (?: ["']?\ *[:=]\ *
            (?: "( [^\s"\\,)\]}] (?:[^"\\\n]|\\["\\]){7,} )"
              | '( [^\s'\\,)\]}] [^'\\\n]{7,} )'
              | ["']?( (?-u:[\w.~+/=!@\#$%^*-]){8,} ) )
          | > ([^\s<>]{8,}) </ )"#;
    /// As in a `.env` file, where a value runs to the next space.
    VARIABLE = r#"(?:SECRET|PASSW(?:OR)?D|_PASS|_PWD|TOKEN|(?:API|ACCESS|SECRET|PRIVATE)_?KEY)=([^\s"'\\]{8,})"#;
    /// Words, code or a reference to a variable, as in `token = config.token` and `password: $DB_PASSWORD`.
    NO_VALUE = r"\A(?:[$%]?[\p{L}\p{M} _.,:>-]+|[$%][A-Z\d_]+%?|[$%{][{(].*|<.*>|\*+)\z";
}

/// What a rule does about a credential.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Treatment {
    #[default]
    Pass,
    Redact,
    Refuse,
}

/// Takes certain secrets out of text.
#[derive(Debug, Default)]
pub struct Scrubber {
    /// Nothing if there are no secrets.
    spellings: Option<AhoCorasick>,
    /// One for each spelling.
    replacements: Vec<String>,
}

impl Scrubber {
    /// It also knows each in the encodings in which a server might repeat it by accident.
    pub fn of_given<'a>(secrets: impl IntoIterator<Item = &'a str>) -> Option<Self> {
        let mut pairs = BTreeSet::new();
        for secret in secrets.into_iter().filter(|secret| secret.len() >= MIN_SECRET_BYTES) {
            let in_url: String = url::form_urlencoded::byte_serialize(secret.as_bytes()).collect();
            let in_hex = secret.bytes().map(|byte| format!("{byte:02x}")).collect();
            let in_json = escaped(secret);
            for spelling in [secret.to_owned(), escaped(&in_json), in_json, in_url.replace('+', "%20"), in_url, in_hex]
            {
                pairs.insert((spelling, REDACTED.to_owned()));
            }
            // What stands in its place keeps a blob well-formed.
            pairs.extend(in_base64(secret).into_iter().map(|part| (part.clone(), "A".repeat(part.len()))));
        }
        Self::replacing(pairs)
    }

    /// One for all that looks like a credential in `json`, so that a copy with no name beside it goes too. Nothing if
    /// there are too many.
    pub fn of_found(json: Json<'_>) -> Option<Self> {
        let found = std::cell::RefCell::new(BTreeSet::new());
        let note = |text: &str| {
            let mut found = found.borrow_mut();
            let room = (MAX_FOUND + 1).saturating_sub(found.len());
            found.extend(credentials_in(text).take(room).map(str::to_owned));
            None
        };
        // In the source a name and its value stand together, and in a string its escapes are read.
        note(json.source());
        json.rewritten(note)?;
        let found = found.into_inner();
        if found.len() > MAX_FOUND {
            return None;
        }
        let unescaped = |own: &str| serde_json::from_str(&format!("\"{own}\"")).ok();
        let spellings = found.iter().flat_map(|own| [own.clone(), escaped(own)].into_iter().chain(unescaped(own)));
        Self::replacing(spellings.map(|own| (own, REDACTED.to_owned())))
    }

    fn replacing(pairs: impl IntoIterator<Item = (String, String)>) -> Option<Self> {
        let (spellings, replacements): (Vec<_>, Vec<_>) = pairs.into_iter().unzip();
        if spellings.is_empty() {
            return Some(Self::default());
        }
        let spellings = AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(spellings).ok()?;
        Some(Self { spellings: Some(spellings), replacements })
    }

    /// Whether it has nothing to take out.
    pub fn is_empty(&self) -> bool {
        self.spellings.is_none()
    }

    /// `json` must have been cleaned, which gives each string one spelling.
    pub fn scrub(&self, json: JsonText) -> Option<JsonText> {
        if self.is_in(json.json().source()) { json.json().rewritten(|text| self.scrubbed(text)) } else { Some(json) }
    }

    /// The same for a parsed value, which is cleaned first so that no secret is in disguise.
    pub fn scrub_value(&self, value: &mut Value) {
        if !self.is_empty() {
            let cleaned = crate::content::clean_json(JsonText::of(value).json());
            *value = cleaned.and_then(|json| self.scrub(json)?.json().to_value()).unwrap_or_default();
        }
    }

    /// Whether `text` has any of its secrets.
    pub fn is_in(&self, text: &str) -> bool {
        self.spellings.as_ref().is_some_and(|spellings| spellings.is_match(text))
    }

    fn scrubbed(&self, text: &str) -> Option<String> {
        let spellings = self.spellings.as_ref().filter(|spellings| spellings.is_match(text))?;
        Some(spellings.replace_all(text, &self.replacements))
    }
}

fn credentials_in(text: &str) -> impl Iterator<Item = &str> {
    let values = |pattern: &'static regex::Regex| {
        pattern.captures_iter(text).filter_map(|found| Some(found.iter().flatten().nth(1)?.as_str()))
    };
    let named = values(&ASSIGNED).chain(values(&VARIABLE)).filter(|value| !NO_VALUE.is_match(value));
    let placed = values(&IN_URL).chain(values(&IN_HEADER)).filter(|value| !value.starts_with(['$', '<', '{', '*']));
    known_tokens(text).chain(OWN_KIND.find_iter(text).map(|found| found.as_str())).chain(placed).chain(named)
}

/// As it stands inside a JSON string.
fn escaped(text: &str) -> String {
    let quoted = Value::from(text).to_string();
    quoted.get(1..quoted.len() - 1).unwrap_or_default().to_owned()
}

/// The part of its encoding that does not depend on its neighbours, for each of the three places where it can begin.
fn in_base64(secret: &str) -> Vec<String> {
    let mut parts = Vec::new();
    for skipped in 0..3 {
        let rest = secret.as_bytes().get(skipped..).unwrap_or_default();
        let whole = rest.split_at(rest.len() / 3 * 3).0;
        if whole.len() >= MIN_SECRET_BYTES {
            parts.extend([BASE64_STANDARD_NO_PAD.encode(whole), BASE64_URL_SAFE_NO_PAD.encode(whole)]);
        }
    }
    parts
}
