//! Where a path argument leads, and whether that is inside a rule's folders.

use std::path::{Path, PathBuf};

use icu_casemap::CaseMapperBorrowed;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use scopewell_page::invisible::reveal;
use scopewell_page::patterns;
use serde::Deserialize;

use crate::principal::Principal;
use crate::resolver::{Resolver, composed};

const MAX_PATH_BYTES: usize = 4096;

patterns! {
    PATH_NAME = r"(?:\A|_)(?:paths?|file_?names?|filepaths?|files?|dirs?|director(?:y|ies)|folders?|cwd|root)\z|\A(?:sources?|destination|src|dst|dest)\z";
    /// A server may trim, unquote, decode or fold such a path into another.
    TWO_READINGS = r#"(?i)\\|%2[ef]|%5c|[․‥．／＼]|[\s"']\z|/(?:[\s"']+\.+|\.+[\s"'])[\s"'.]*(?:/|\z)"#;
}

/// An absolute path, in which `{tenant}` and `{user}` stand for the caller's.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct Folder(String);

/// The two things that a call could act on. They differ where a path's last name is a link.
pub(crate) struct Resolved {
    /// It has no link before its last name, and no `..`.
    pub(crate) entry: PathBuf,
    target: PathBuf,
    /// Both, without their letter case or their Unicode spelling.
    folded: [PathBuf; 2],
}

/// `text` with `{tenant}` and `{user}` filled in. The name is percent-encoded, so it is always one name in a path.
pub fn for_holder(text: &str, tenant: &str, user: &str) -> String {
    text.replace("{tenant}", tenant).replace("{user}", &utf8_percent_encode(user, NON_ALPHANUMERIC).to_string())
}

/// Whether an argument of this name, in snake case, is taken for a path.
pub(crate) fn is_path_name(name: &str) -> bool {
    PATH_NAME.is_match(name)
}

impl Folder {
    pub(crate) fn text_for(&self, principal: &Principal<'_>) -> String {
        for_holder(&self.0, principal.tenant, principal.user)
    }

    pub(crate) fn resolve(&self, principal: &Principal<'_>, resolver: &mut Resolver<'_>) -> Option<Resolved> {
        if principal.user.is_empty() && self.0.contains("{user}") {
            return None;
        }
        Resolved::at(Path::new(&self.text_for(principal)), resolver)
    }
}

impl TryFrom<String> for Folder {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        if !text.starts_with('/') || for_holder(&text, "", "").contains(['{', '}', '*']) {
            return Err("each of `paths` is a whole path such as /files/{user}, with no wildcard");
        }
        Ok(Self(text))
    }
}

impl Resolved {
    /// Nothing for a relative path, since only the server knows where that starts.
    pub(crate) fn of_argument(text: &str, resolver: &mut Resolver<'_>) -> Option<Self> {
        let is_plain = text.starts_with('/')
            && text.len() <= MAX_PATH_BYTES
            && !text.contains(char::is_control)
            && !TWO_READINGS.is_match(text)
            && reveal(text) == text;
        if is_plain { Self::at(Path::new(text), resolver) } else { None }
    }

    fn at(path: &Path, resolver: &mut Resolver<'_>) -> Option<Self> {
        let (entry, target) = resolver.entry_and_target(path)?;
        Some(Self { folded: [folded(&entry), folded(&target)], entry, target })
    }

    /// Whether all that it could mean is inside one of `folders`.
    pub(crate) fn is_inside(&self, folders: &[Self]) -> bool {
        let is_in = |path: &Path| folders.iter().any(|own| path.starts_with(&own.target) || path == own.entry);
        is_in(&self.entry) && is_in(&self.target)
    }

    /// Whether anything that it could mean is `other`, or inside that.
    pub(crate) fn touches(&self, other: &Self) -> bool {
        self.folded.iter().any(|own| other.folded.iter().any(|theirs| own.starts_with(theirs)))
    }
}

/// Some file systems and servers take such spellings for one name.
fn folded(path: &Path) -> PathBuf {
    composed(&CaseMapperBorrowed::new().fold_string(&composed(&path.to_string_lossy()))).into()
}
