use std::cmp::Ordering;
use std::sync::Arc;

use crate::names::{checked_text, is_segment};

/// A version's name: opaque text, in natural order, so `1.9` comes before `1.20`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Version(Arc<str>);
checked_text!(
    Version,
    "a version's name",
    "1 to 64 bytes with no slash, backslash, control character, percent escape or outer space",
    |text| (text.len() <= 64 && text.trim() == text && is_segment(text)).then(|| text.to_owned())
);

const PRERELEASE_WORDS: [&str; 12] =
    ["a", "alpha", "b", "beta", "canary", "dev", "draft", "next", "pre", "preview", "rc", "snapshot"];

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Run {
    Word(String),
    /// Digits without leading zeros, after their count, which orders numbers of any size.
    Number(usize, String),
}

impl Version {
    /// The version of a tree that has no version folders.
    pub fn latest() -> Self {
        Self("latest".into())
    }

    /// Whether the name reads as a release: `2.1` does; `next` and `3.0-beta.1` do not.
    pub(crate) fn is_released(&self) -> bool {
        let mut numbered = false;
        for run in self.runs() {
            match run {
                Run::Number(..) => numbered = true,
                Run::Word(word) if PRERELEASE_WORDS.contains(&word.as_str()) => return false,
                Run::Word(_) => {}
            }
        }
        numbered
    }

    fn runs(&self) -> impl Iterator<Item = Run> {
        let name = match self.0.as_bytes() {
            [b'v' | b'V', rest @ ..] if rest.first().is_some_and(u8::is_ascii_digit) => rest,
            name => name,
        };
        name.split(u8::is_ascii_punctuation)
            .flat_map(|part| part.chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()))
            .map(|run| {
                let text = String::from_utf8_lossy(run).to_lowercase();
                if run.iter().all(u8::is_ascii_digit) {
                    let digits = text.trim_start_matches('0');
                    Run::Number(digits.len(), digits.to_owned())
                } else {
                    Run::Word(text)
                }
            })
    }
}

impl Ord for Version {
    fn cmp(&self, other: &Self) -> Ordering {
        if self == other {
            return Ordering::Equal;
        }
        self.runs().cmp(other.runs()).then_with(|| self.0.cmp(&other.0))
    }
}

impl PartialOrd for Version {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn version(name: &str) -> Version {
        name.parse().unwrap()
    }

    #[test]
    fn versions_sort_by_their_numbers() {
        let ordered = ["next", "1.9", "v1.10", "1.20", "v2", "2.0.1", "2025-11-25", "2026-07-28"].map(version);
        assert!(ordered.is_sorted());
        assert_ne!(version("1.20").cmp(&version("1.020")), Ordering::Equal);
    }

    #[test]
    fn previews_are_not_releases() {
        for name in ["1.20", "v2", "2026-07-28", "29.x"] {
            assert!(version(name).is_released(), "{name}");
        }
        for name in ["next", "draft", "Edge", "3.0-beta.1", "2.0rc1", "v2-preview"] {
            assert!(!version(name).is_released(), "{name}");
        }
    }
}
