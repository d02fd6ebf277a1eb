//! Text that has been checked once and cannot hold a bad value afterwards.

use std::sync::Arc;

/// Why a text is not a valid name. It never quotes the text, which may be anything a client sent.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{kind} must be {rule}")]
pub struct NameError {
    pub(crate) kind: &'static str,
    pub(crate) rule: &'static str,
}

/// Gives a wrapper of `Arc<str>` its conversions. `$canonical` returns the one spelling of a valid text.
macro_rules! checked_text {
    ($name:ident, $kind:literal, $rule:expr, $canonical:expr) => {
        impl $name {
            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl std::str::FromStr for $name {
            type Err = $crate::NameError;

            fn from_str(text: &str) -> Result<Self, Self::Err> {
                let canonical: fn(&str) -> Option<String> = $canonical;
                canonical(text).map(|text| Self(text.into())).ok_or($crate::NameError { kind: $kind, rule: $rule })
            }
        }

        $crate::names::text_forms!($name);
    };
}
pub(crate) use checked_text;

/// Gives a plain enum its names on the command line and in JSON.
macro_rules! named_variants {
    ($name:ident, $kind:literal, $rule:literal, { $($variant:ident => $text:literal),+ }) => {
        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            pub fn as_str(self) -> &'static str {
                match self { $(Self::$variant => $text),+ }
            }
        }

        impl std::str::FromStr for $name {
            type Err = $crate::NameError;

            fn from_str(text: &str) -> Result<Self, Self::Err> {
                let known = Self::ALL.iter().find(|variant| variant.as_str() == text);
                known.copied().ok_or($crate::NameError { kind: $kind, rule: $rule })
            }
        }

        $crate::names::text_forms!($name);
    };
}
pub(crate) use named_variants;

/// Displays and serialises a type through its `as_str`, and deserialises it through its `FromStr`.
macro_rules! text_forms {
    ($name:ident) => {
        impl std::fmt::Display for $name {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                formatter.pad(self.as_str())
            }
        }

        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.serialize_str(self.as_str())
            }
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
            }
        }
    };
}
pub(crate) use text_forms;

const SLUG_RULE: &str = "1 to 64 ASCII letters, digits, '.', '_' or '-', beginning with a letter or digit";
const LABEL_RULE: &str = "1 to 256 bytes of visible text";

/// An organisation. Letter case is folded.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Tenant(Arc<str>);
checked_text!(Tenant, "a tenant's name", SLUG_RULE, slug);

/// One documentation site of a tenant. Letter case is folded.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Project(Arc<str>);
checked_text!(Project, "a project's name", SLUG_RULE, slug);

/// One of the places that a project's pages come from. Letter case is folded.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SourceName(Arc<str>);
checked_text!(SourceName, "a source's name", SLUG_RULE, slug);

/// A group of users. Letter case is folded, so `Staff` in front matter is the group `staff`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Group(Arc<str>);
checked_text!(Group, "a group's name", "1 to 256 bytes of visible text with no comma", |text| {
    label(text).filter(|name| !name.contains(',')).map(|name| name.to_lowercase())
});

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct UserName(Arc<str>);
checked_text!(UserName, "a user's name", LABEL_RULE, label);

/// The integration that a credential was issued to.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ClientName(Arc<str>);
checked_text!(ClientName, "a client's name", LABEL_RULE, label);

/// A page's place in its version and language, such as `guides/Getting-Started`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PagePath(Arc<str>);
checked_text!(
    PagePath,
    "a page's path",
    "at most 512 bytes, with no backslash, control character, percent escape, or empty, '.' or '..' segment",
    |text| (text.len() <= 512 && text.split('/').all(is_segment)).then(|| text.to_owned())
);

impl Default for Tenant {
    fn default() -> Self {
        Self("default".into())
    }
}

impl Default for Project {
    fn default() -> Self {
        Self("docs".into())
    }
}

impl Default for SourceName {
    fn default() -> Self {
        Self("main".into())
    }
}

impl SourceName {
    /// Whether it is the source of a publish that names none.
    pub fn is_main(&self) -> bool {
        *self == Self::default()
    }
}

fn slug(text: &str) -> Option<String> {
    let valid = text.len() <= 64
        && text.starts_with(|first: char| first.is_ascii_alphanumeric())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte));
    valid.then(|| text.to_ascii_lowercase())
}

fn label(text: &str) -> Option<String> {
    let text = text.trim();
    ((1..=256).contains(&text.len()) && !text.contains(is_control)).then(|| text.to_owned())
}

/// Whether `text` can be one URI segment that means the same however often it is decoded.
pub(crate) fn is_segment(text: &str) -> bool {
    let holds_escape = text
        .as_bytes()
        .windows(3)
        .any(|window| matches!(window, [b'%', high, low] if high.is_ascii_hexdigit() && low.is_ascii_hexdigit()));
    !matches!(text, "" | "." | "..")
        && !holds_escape
        && !text.contains(|character| matches!(character, '/' | '\\') || is_control(character))
}

/// Control characters, and the invisible ones that reorder or hide text around a name.
fn is_control(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}' | '\u{E0000}'..='\u{E007F}')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn projects_and_groups_fold_letter_case() {
        assert_eq!("CrewAI".parse::<Project>().unwrap().as_str(), "crewai");
        assert_eq!(" Staff ".parse::<Group>().unwrap().as_str(), "staff");
    }

    #[test]
    fn a_project_name_is_a_plain_uri_host() {
        for bad in ["", "-a", ".", "a b", "a/b", "a@b", "a:1", "مشروع", &"a".repeat(65)] {
            assert!(bad.parse::<Project>().is_err(), "{bad:?}");
        }
    }

    #[test]
    fn a_path_keeps_its_case_and_refuses_what_could_be_read_two_ways() {
        for good in ["Guides/Start", "دليل/البدء", "100% cotton", "a..b/.hidden"] {
            assert_eq!(good.parse::<PagePath>().unwrap().as_str(), good);
        }
        for bad in ["", "/a", "a/", "a//b", "a/../b", "./a", "a\\b", "a%2Fb", "a\nb", "a\u{202E}b"] {
            assert!(bad.parse::<PagePath>().is_err(), "{bad:?}");
        }
    }
}
