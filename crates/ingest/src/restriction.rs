//! What front matter says about who may read a page.
//!
//! Whatever might have been meant as a restriction either restricts the page or withholds it.

use std::collections::BTreeSet;

use jiff::Timestamp;
use scopewell_page::date::Period;
use scopewell_scope::{Audience, Group, Visibility};
use serde_json::{Map, Value};

pub(crate) const UNINDEXED: &str = "it is marked `noindex`";

/// Words that mark a page as not for everyone, without saying who it is for.
const SECRECY_WORDS: [&str; 6] = ["private", "internal", "confidential", "restricted", "secret", "protected"];
const OPEN_WORDS: [&str; 7] = ["public", "all", "everyone", "anyone", "none", "external", "external-public"];
const NESTING_KEYS: [&str; 11] = [
    "params",
    "meta",
    "metadata",
    "extra",
    "access",
    "auth",
    "audience",
    "permissions",
    "scopewell",
    "myst",
    "htmlmeta",
];

scopewell_page::patterns! {
    ACCESS_KEY = r"(?x)\A(?: (?:allowed|access|required|user|reader)(?:groups?|roles?|users) | roles? | acl | permissions? | access(?:level|control)?
        | audiences? | classification | (?:members?|staff|admins?|employees?)only | (?:visible|restricted)to | password
        | (?:requires?|needs)?(?:auth|authentication|authenticated|login)(?:required)? )\z";
    NO_INDEX = r#"(?i)\bnoindex\b|"none"|"index":false"#;
    UNFINISHED = r"(?i)\A(?:draft|unpublished|hidden|private|internal|confidential)\z";
}

#[derive(Clone, Debug, Hash)]
pub(crate) struct Restriction {
    pub(crate) audience: Audience,
    asks_to_be_public: bool,
    /// Why the site itself does not show the page.
    pub(crate) unpublished: Option<&'static str>,
    /// It is no page, but pages may include it.
    pub(crate) is_partial: bool,
    /// It has a date that is still to come, and so will change by itself.
    pub(crate) is_timed: bool,
}

impl Default for Restriction {
    fn default() -> Self {
        Self {
            audience: Audience::Public,
            asks_to_be_public: false,
            unpublished: None,
            is_partial: false,
            is_timed: false,
        }
    }
}

impl Restriction {
    pub(crate) fn audience_under(&self, visibility: Visibility) -> Audience {
        visibility.ceiling(self.asks_to_be_public).and(self.audience.clone())
    }

    /// Whether it keeps nobody out.
    pub(crate) fn is_open(&self) -> bool {
        self.audience == Audience::Public && self.unpublished.is_none()
    }

    /// Adds what `fields` say, or tells why they cannot be understood. `ignored` keys are known to be harmless.
    pub(crate) fn read(&mut self, fields: &Map<String, Value>, ignored: &[String]) -> Result<(), String> {
        for (written, value) in fields {
            let key: String = written.to_lowercase().chars().filter(char::is_ascii_alphanumeric).collect();
            let flag = || flag(value).ok_or_else(|| format!("`{written}` must be true or false"));
            let word = value.as_str().map(|word| word.trim().to_lowercase()).unwrap_or_default();
            match (key.as_str(), value) {
                _ if ignored.iter().any(|ignored| ignored.eq_ignore_ascii_case(written)) => {}
                (key, Value::Object(nested)) if NESTING_KEYS.contains(&key) => {
                    let was_open = self.is_open();
                    self.read(nested, ignored)?;
                    if ACCESS_KEY.is_match(key) && was_open && self.is_open() && !self.asks_to_be_public {
                        return Err(doubtful(written));
                    }
                }
                ("draft", _) => self.unpublish_if(flag()?, "it is a draft"),
                ("published", _) if let Ok(shown) = flag() => self.unpublish_if(!shown, "it is not published"),
                ("publishdate" | "pubdate" | "published", _) => self.read_start(written, value)?,
                ("expirydate" | "unpublishdate", _) => self.read_end(written, value)?,
                ("noindex", _) => self.unindexed_if(flag()?),
                ("robots", _) => self.unindexed_if(NO_INDEX.is_match(&value.to_string())),
                ("head", Value::Array(tags)) => {
                    let mut tags = tags.iter().map(Value::to_string);
                    self.unindexed_if(tags.any(|tag| tag.contains("\"robots\"") && NO_INDEX.is_match(&tag)));
                }
                ("hidden" | "unlisted", _) => self.unpublish_if(flag()?, "its site hides it"),
                ("headless", _) => self.is_partial |= flag()?,
                ("build", Value::Object(build)) => {
                    self.is_partial |= build.get("render").is_some_and(|render| render != "always" && render != true);
                }
                ("public", _) if flag()? => self.asks_to_be_public = true,
                ("public", _) => self.narrow(Audience::members()),
                ("groups" | "group", _) => self.narrow(Audience::any_of(groups(written, value)?)),
                ("visibility", _) if word == "public" => {}
                ("visibility" | "audience" | "access", _) if matches!(word.as_str(), "members" | "member") => {
                    self.narrow(Audience::members())
                }
                ("visibility", _) => return Err(format!("`{written}` must be members or public")),
                (key, _) if may_be_restriction(key, value) => return Err(doubtful(written)),
                _ => {}
            }
        }
        Ok(())
    }

    /// Reads a date before which the page is not shown.
    pub(crate) fn read_start(&mut self, key: &str, value: &Value) -> Result<(), String> {
        let is_to_come = date(key, value)?.is_some_and(|start| start > Timestamp::now());
        self.is_timed |= is_to_come;
        self.unpublish_if(is_to_come, "its date is in the future");
        Ok(())
    }

    /// Reads a date after which the page is not shown.
    pub(crate) fn read_end(&mut self, key: &str, value: &Value) -> Result<(), String> {
        let has_passed = date(key, value)?.map(|end| end <= Timestamp::now());
        self.is_timed |= has_passed == Some(false);
        self.unpublish_if(has_passed == Some(true), "it has expired");
        Ok(())
    }

    pub(crate) fn unindexed_if(&mut self, condition: bool) {
        self.unpublish_if(condition, UNINDEXED);
    }

    /// Adds a restriction from another place, and its wish to be public only if that place surely means this page.
    pub(crate) fn add(&mut self, other: &Self, may_open: bool) {
        self.narrow(other.audience.clone());
        self.unpublished = self.unpublished.or(other.unpublished);
        self.is_partial |= other.is_partial;
        self.is_timed |= other.is_timed;
        self.asks_to_be_public |= may_open && other.asks_to_be_public;
    }

    fn narrow(&mut self, audience: Audience) {
        self.audience = self.audience.clone().and(audience);
    }

    pub(crate) fn unpublish_if(&mut self, condition: bool, reason: &'static str) {
        self.unpublished = self.unpublished.or(condition.then_some(reason));
    }
}

fn doubtful(key: &str) -> String {
    format!(
        "`{}` looks like a restriction; write `groups: [NAME]`, `visibility: members` or `draft: true`, or name it under \
         `ignore_fields` in scopewell.toml",
        key.trim()
    )
}

pub(crate) fn flag(value: &Value) -> Option<bool> {
    let word = value.as_str().map_or_else(|| value.to_string(), str::to_lowercase);
    match word.trim() {
        "true" | "yes" | "on" | "1" => Some(true),
        "false" | "no" | "off" | "0" => Some(false),
        _ => None,
    }
}

fn date(key: &str, value: &Value) -> Result<Option<Timestamp>, String> {
    match value {
        Value::Null => Ok(None),
        // A TOML date arrives wrapped in a table.
        Value::Object(wrapped) if let Some(inner) = wrapped.values().next() => date(key, inner),
        _ => match value.as_str().map_or_else(|| value.to_string(), str::to_owned).trim() {
            "" => Ok(None),
            text => Period::parse(text)
                .map(|period| Some(period.start))
                .map_err(|cause| format!("`{key}` is not a date; {cause}")),
        },
    }
}

fn groups(key: &str, value: &Value) -> Result<BTreeSet<Group>, String> {
    let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    let mut groups = BTreeSet::new();
    for item in items {
        let names =
            item.as_str().ok_or_else(|| format!("`{key}` must be a list of names, such as [staff, \"2024\"]"))?;
        for name in names.split(',') {
            groups.insert(name.parse().map_err(|error| format!("in `{key}`, {error}"))?);
        }
    }
    Ok(groups)
}

fn may_be_restriction(key: &str, value: &Value) -> bool {
    let is_misspelt =
        |known: &str| strsim::damerau_levenshtein(key, known) <= 1 || key.strip_prefix("is") == Some(known);
    let names_everyone = || {
        let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
        !items.is_empty()
            && items
                .iter()
                .all(|item| item.as_str().is_some_and(|word| OPEN_WORDS.contains(&&*word.trim().to_lowercase())))
    };
    let restricts = || {
        ["draft", "groups", "visibility", "hidden"].into_iter().any(is_misspelt)
            || SECRECY_WORDS.contains(&key.strip_prefix("is").unwrap_or(key).trim_end_matches("only"))
            || (ACCESS_KEY.is_match(key) && !names_everyone())
            || (matches!(key, "status" | "state")
                && value.as_str().is_some_and(|word| UNFINISHED.is_match(word.trim())))
    };
    key.len() <= 20
        && if flag(value) == Some(false) {
            ["public", "publish", "published", "visible"].into_iter().any(is_misspelt)
        } else {
            restricts()
        }
}
