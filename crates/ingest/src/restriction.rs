//! What a page's front matter says about who may read it.
//!
//! Whatever might have been meant as a restriction either restricts the page or withholds it.

use std::collections::BTreeSet;

use scopewell_scope::{Audience, Group, Visibility};
use serde_json::{Map, Value};

/// Words that mark a page as not for everyone, without saying who it is for.
const SECRECY_WORDS: [&str; 6] = ["private", "internal", "confidential", "restricted", "secret", "protected"];
const OTHER_GROUP_KEYS: [&str; 6] = ["allowedgroups", "accessgroups", "requiredgroups", "roles", "allowedroles", "acl"];
const NESTING_KEYS: [&str; 6] = ["params", "meta", "metadata", "extra", "access", "scopewell"];

#[derive(Clone, Debug)]
pub(crate) struct Restriction {
    audience: Audience,
    asks_to_be_public: bool,
    /// Why the site itself does not show the page.
    pub(crate) unpublished: Option<&'static str>,
}

impl Default for Restriction {
    fn default() -> Self {
        Self { audience: Audience::Public, asks_to_be_public: false, unpublished: None }
    }
}

impl Restriction {
    pub(crate) fn audience_under(self, visibility: Visibility) -> Audience {
        visibility.ceiling(self.asks_to_be_public).and(self.audience)
    }

    /// Adds what `fields` say, or tells why they cannot be understood.
    pub(crate) fn read(&mut self, fields: &Map<String, Value>) -> Result<(), String> {
        for (written, value) in fields {
            let key: String = written.to_lowercase().chars().filter(char::is_ascii_alphanumeric).collect();
            let flag = || flag(value).ok_or_else(|| format!("`{written}` must be true or false"));
            let word = value.as_str().map(|word| word.trim().to_lowercase()).unwrap_or_default();
            match (key.as_str(), value) {
                (key, Value::Object(nested)) if NESTING_KEYS.contains(&key) => self.read(nested)?,
                ("draft", _) => self.unpublish_if(flag()?, "it is a draft"),
                ("published", Value::Bool(shown)) => self.unpublish_if(!shown, "it is not published"),
                ("hidden" | "unlisted", _) => self.unpublish_if(flag()?, "its site hides it"),
                ("public", _) if flag()? => self.asks_to_be_public = true,
                ("public", _) => self.narrow(Audience::members()),
                ("groups" | "group", _) => self.narrow(Audience::any_of(groups(written, value)?)),
                ("visibility", _) if word == "public" => {}
                ("visibility" | "audience" | "access", _) if matches!(word.as_str(), "members" | "member") => {
                    self.narrow(Audience::members());
                }
                ("visibility", _) => return Err(format!("`{written}` must be members or public")),
                (key, _) if may_be_restriction(key, value) => {
                    return Err(format!(
                        "`{written}` looks like a restriction; write `groups: [NAME]`, `visibility: members` or `draft: true`"
                    ));
                }
                _ => {}
            }
        }
        Ok(())
    }

    pub(crate) fn narrow(&mut self, audience: Audience) {
        self.audience = self.audience.clone().and(audience);
    }

    pub(crate) fn unpublish_if(&mut self, condition: bool, reason: &'static str) {
        self.unpublished = self.unpublished.or(condition.then_some(reason));
    }
}

fn flag(value: &Value) -> Option<bool> {
    let word = value.as_str().map_or_else(|| value.to_string(), str::to_lowercase);
    match word.trim() {
        "true" | "yes" | "on" | "1" => Some(true),
        "false" | "no" | "off" | "0" => Some(false),
        _ => None,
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
    let names_secrecy = || {
        let value = value.to_string().to_lowercase();
        SECRECY_WORDS.iter().chain(&["staff", "draft"]).any(|word| value.contains(word))
    };
    let is_restricting_key = key.len() <= 20
        && (["draft", "groups", "visibility"].into_iter().any(is_misspelt)
            || SECRECY_WORDS.contains(&key.strip_prefix("is").unwrap_or(key))
            || OTHER_GROUP_KEYS.contains(&key));
    (is_restricting_key && flag(value) != Some(false))
        || (matches!(key, "audience" | "audiences" | "access" | "classification") && names_secrecy())
        || (matches!(key, "published" | "publish" | "visible" | "ispublic") && flag(value) == Some(false))
}
