//! What a secret looks like, by its name or by its value.

mod redactor;

pub(crate) use redactor::{Redactor, Secret};
use serde_json::Value;

use crate::schema::snake_case;

/// Stands for a value that is a secret.
pub(crate) const SECRET: &str = "<secret>";
/// Stands for a value that may be one.
pub(crate) const WITHHELD: &str = "<withheld>";

crate::patterns! {
    /// Tokens whose issuers mark them.
    KNOWN_TOKEN = r"(?x) \b(?:gh[pousr]_[A-Za-z0-9]{20,} | github_pat_\w{20,} | glpat-[\w-]{16,} | xox[abeprs]-[\w-]{10,}
        | sk-[\w-]{20,} | [sr]k_(?:live|test)_\w{10,} | (?:AKIA|ASIA)[A-Z0-9]{16} | AIza[\w-]{30,} | (?:npm|hf|ntn|sbp|lin_api)_[A-Za-z0-9]{24,}
        | (?:tvly|ctx7sk|pplx|pypi)-[\w-]{24,} | figd_[\w-]{20,} | eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]* | T[A-Z0-9]{8,}/B[A-Z0-9]{8,}/\w{24})
        | -----BEGIN[A-Z\ ]*PRIVATE\ KEY-----[^-]*";
    SECRET_NAME = r"(?x) (?:token|secret|password|passwd|passphrase|apikey)\z | (?:\A|_)(?:pass|pwd|pw|pat|sk|authorization|bearer|cookie|jwt)\z
        | (?:api|access|secret|private|license|licence|master|admin|role|subscription|account|app|auth|signing|encryption)_key\z";
    DOUBTFUL_NAME = r"token|secret|passw|credential|(?:\A|_)(?:keys?|auth|oauth2?|sig|signature|session|pin|creds?)(?:_|\z)";
    /// A switch, or something about a secret that is not the secret.
    HARMLESS_NAME = r"(?x) \A_*(?:no|use|skip|allow|enable|disable|require|max)_ | (?:\A|_)(?:public|publishable)_
        | _(?:id|ur[il]|file|path|dir|name|type|mode|method|user|username|host|port|domain|endpoint|var|env|limit)\z";
    /// `${NAME}` with no default, `$NAME` or `%NAME%`.
    REFERENCE = r"\$\{[\w./-]+(?::[\w.][\w.-]*|:-)?\}|\$[A-Z_][A-Z0-9_]*\b|%[A-Z_][A-Z0-9_]*%";
    SCHEME = r"(?i)\A\s*(?:(?:\w+-)?bearer|basic|token|apikey)(?:\s+|\z)";
    SETTING = r"(?i)\A(?:true|false|yes|no|on|off|none|null|auto|oauth2?|[01])?\z";
    PLACEHOLDER = r"(?xi) \A[<\[{].*[>\]}]\z | \byour[_\ -] | [_\ -]here\z | x{5} | \*{3} | \.{3} | placeholder | change_?me | \Areplace | redacted
        | \A(?:op|vault|keychain)://";
    LONG_RUN = r"[[:xdigit:]]{20}|[[:alnum:]]{32}|[[:xdigit:]]{8}(?:-[[:xdigit:]]{4}){3}|(?:[A-Z0-9]{4,5}-){3}[A-Z0-9]{4}";
    PATH = r"\A(?:[/~]|\.\.?(?:[/\\]|\z)|[A-Za-z]:[/\\]|\$\{\w+\}[/\\])|\A[\w./\\@-]+\.[a-z][a-z0-9]{0,4}\z|\A[a-z0-9_.-]+/[a-z0-9_./-]*\z";
    BASE64 = r"\A[A-Za-z0-9+/]{30,}=*\z";
    FLAG_OR_VARIABLE = r"\A(?:--[a-z][a-z0-9-]*|[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+)\z";
    UNUSUAL_MARK = r"[!#$%^&?]";
    PLAIN_PIECE = r"\A(?:.{0,4}|\d{5}|\D+|(?:python|sqlite|oauth|base|sha|arm|amd)\d+)\z";
}

/// What the name of a flag, variable, header or field says of its value.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Naming {
    Secret,
    Doubtful,
    Ordinary,
}

impl Naming {
    fn of(name: &str) -> Self {
        let name = snake_case(name);
        if HARMLESS_NAME.is_match(&name) {
            Self::Ordinary
        } else if SECRET_NAME.is_match(&name) {
            Self::Secret
        } else if DOUBTFUL_NAME.is_match(&name) {
            Self::Doubtful
        } else {
            Self::Ordinary
        }
    }
}

/// The tokens in any text that their issuers have marked, other than examples.
pub fn known_tokens(text: &str) -> impl Iterator<Item = &str> {
    KNOWN_TOKEN.find_iter(text).map(|token| token.as_str()).filter(|token| !PLACEHOLDER.is_match(token))
}

/// `value` with each of `secrets` replaced, wherever a server has repeated it.
pub(crate) fn scrubbed(value: &Value, secrets: &[&str]) -> Value {
    let scrub = |text: &str| secrets.iter().fold(text.to_owned(), |text, secret| text.replace(secret, SECRET));
    match value {
        Value::String(text) => scrub(text).into(),
        Value::Array(items) => items.iter().map(|item| scrubbed(item, secrets)).collect(),
        Value::Object(fields) => fields.iter().map(|(key, field)| (scrub(key), scrubbed(field, secrets))).collect(),
        other => other.clone(),
    }
}

/// A switch's position, or references to variables and nothing else.
fn holds_nothing(value: &str) -> bool {
    let literal = REFERENCE.replace_all(value, "").replace(SECRET, "");
    SETTING.is_match(SCHEME.replace(&literal, "").trim_matches([' ', ':', '"', '\'']))
}

/// Generated text changes between digits, capitals and small letters far more often than words do.
fn looks_random(text: &str) -> bool {
    let classes: Vec<_> = text
        .chars()
        .filter(char::is_ascii_alphanumeric)
        .map(|next| (next.is_ascii_digit(), next.is_ascii_uppercase()))
        .collect();
    let changes = classes.chunk_by(|a, b| a == b).count();
    LONG_RUN.is_match(text) || (classes.len() >= 16 && changes * 5 >= classes.len() * 2)
}

fn is_path(text: &str) -> bool {
    PATH.is_match(text) && !(BASE64.is_match(text) && looks_random(text))
}

/// Made of words and small numbers, unlike most passwords.
fn is_plain(text: &str) -> bool {
    let literal = REFERENCE.replace_all(text, "").replace("${", "");
    if looks_random(&literal) || UNUSUAL_MARK.is_match(&literal) {
        return false;
    }
    FLAG_OR_VARIABLE.is_match(&literal)
        || literal.split(|next: char| !next.is_alphanumeric()).all(|piece| PLAIN_PIECE.is_match(piece))
}
