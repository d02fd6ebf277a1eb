//! An entry whose command is `scopewell guard`, whether `wrap` or a person wrote it.

use std::path::Path;

use super::Entry;
use crate::Address;

/// The guard's flags that take no value.
const SWITCHES: [&str; 5] = ["--no-key", "--sandbox", "--authorize", "--sign-in", "--json"];

/// What the guard is told, with variables not yet expanded.
pub(crate) struct Guarded<'a> {
    pub(crate) program: &'a str,
    pub(crate) lock: &'a str,
    /// Each with the variable that holds its value.
    pub(crate) headers: Vec<(&'a str, &'a str)>,
    /// Empty for a URL.
    pub(crate) command: &'a [String],
    pub(crate) url: Option<&'a str>,
}

impl<'a> Guarded<'a> {
    pub(super) fn of(entry: &'a Entry) -> Option<Self> {
        let Address::Command(words) = &entry.address else { return None };
        let (program, arguments) = words.split_first()?;
        // The program may have been installed under another name.
        let is_as_wrap_writes = arguments.get(..3).is_some_and(|start| start == ["guard", "--no-key", "--lock"]);
        if !is_as_wrap_writes && !Path::new(program).ends_with("scopewell") {
            return None;
        }
        let (mut lock, mut headers, mut plain_words) = (None, Vec::new(), Vec::new());
        let mut rest = arguments.iter();
        while let Some(word) = rest.next().filter(|word| *word != "--") {
            if !word.starts_with("--") {
                plain_words.push(word.as_str());
            } else if !SWITCHES.contains(&word.as_str()) {
                match word.split_once('=').or_else(|| Some((word, rest.next()?)))? {
                    ("--lock", file) => lock = Some(file),
                    ("--header", header) => headers.extend(header.split_once('=')),
                    _ => {}
                }
            }
        }
        let url = match (plain_words.as_slice(), rest.as_slice()) {
            (["guard"], [_, ..]) => None,
            (["guard", url], []) => Some(*url),
            _ => return None,
        };
        Some(Self { program, lock: lock?, headers, command: rest.as_slice(), url })
    }

    /// Whether `word` is a `NAME=VARIABLE` of its own, which looks like a secret and is none.
    pub(super) fn names_header(&self, word: &str) -> bool {
        word.split_once('=').is_some_and(|header| self.headers.contains(&header))
    }
}
