//! Where a path argument leads, and whether that is inside a rule's folders.

use std::path::{Component, Path, PathBuf};

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use scopewell_page::invisible::reveal;
use scopewell_page::patterns;
use serde::Deserialize;

use crate::principal::Principal;

const MAX_PATH_BYTES: usize = 4096;
/// As many as Linux follows.
const MAX_LINKS: usize = 40;

patterns! {
    PATH_NAME = r"(?:\A|_)(?:paths?|file_?names?|filepaths?|files?|dirs?|director(?:y|ies)|folders?|cwd|root)\z|\A(?:sources?|destination|src|dst|dest)\z";
    /// A server may trim, unquote, decode or fold such a path into another.
    TWO_READINGS = r#"(?i)\\|%2[ef]|%5c|[․‥．／＼]|[\s"']\z|/(?:[\s"']+\.+|\.+[\s"'])[\s"'.]*(?:/|\z)"#;
}

/// What is at a path, as far as the gateway can see.
pub enum Entry {
    Link(PathBuf),
    /// A file, a folder or nothing.
    Plain,
    Unknown,
}

/// Looks at the server's file system.
pub type LookAt = fn(&Path) -> Entry;

/// An absolute path, in which `{tenant}` and `{user}` stand for the caller's.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct Folder(String);

/// The two things that a call could act on. They differ where a path's last name is a link.
pub(crate) struct Resolved {
    /// It has no link before its last name, and no `..`.
    pub(crate) entry: PathBuf,
    target: PathBuf,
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

    pub(crate) fn resolve(&self, principal: &Principal<'_>, look_at: LookAt) -> Option<Resolved> {
        if principal.user.is_empty() && self.0.contains("{user}") {
            return None;
        }
        Resolved::at(Path::new(&self.text_for(principal)), look_at)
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
    pub(crate) fn of_argument(text: &str, look_at: LookAt) -> Option<Self> {
        let is_plain = text.starts_with('/')
            && text.len() <= MAX_PATH_BYTES
            && !text.contains(char::is_control)
            && !TWO_READINGS.is_match(text)
            && reveal(text) == text;
        if is_plain { Self::at(Path::new(text), look_at) } else { None }
    }

    fn at(path: &Path, look_at: LookAt) -> Option<Self> {
        let mut links = 0;
        let entry = match path.parent().zip(path.file_name()) {
            Some((folder, name)) => follow(folder, look_at, &mut links)?.join(name),
            None => follow(path, look_at, &mut links)?,
        };
        Some(Self { target: follow(&entry, look_at, &mut links)?, entry })
    }

    /// Whether all that it could mean is inside one of `folders`.
    pub(crate) fn is_inside(&self, folders: &[Self]) -> bool {
        let is_in = |path: &Path| folders.iter().any(|own| path.starts_with(&own.target) || path == own.entry);
        is_in(&self.entry) && is_in(&self.target)
    }

    /// Whether anything that it could mean is `other`, or inside that.
    pub(crate) fn touches(&self, other: &Self) -> bool {
        [&self.entry, &self.target].iter().any(|own| own.starts_with(&other.entry) || own.starts_with(&other.target))
    }
}

/// As the kernel would, but a name need not exist.
fn follow(path: &Path, look_at: LookAt, links: &mut usize) -> Option<PathBuf> {
    let mut reached = PathBuf::from("/");
    for component in path.components() {
        match component {
            Component::ParentDir => drop(reached.pop()),
            Component::Normal(name) => match look_at(&reached.join(name)) {
                Entry::Plain => reached.push(name),
                Entry::Link(target) if *links < MAX_LINKS => {
                    *links += 1;
                    reached = follow(&reached.join(target), look_at, links)?;
                }
                Entry::Link(_) | Entry::Unknown => return None,
            },
            Component::RootDir | Component::CurDir | Component::Prefix(_) => {}
        }
    }
    Some(reached)
}
