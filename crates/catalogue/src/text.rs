//! Other people's text, made fit to show.

use regex::Captures;
use scopewell_page::invisible::reveal;

crate::patterns! {
    NEEDS_NO_QUOTES = r"\A[\p{L}\p{N}_@%+=:,./~<>${}?&#*-]+\z";
    PADDING = r" {4,}";
}

/// On one line, with nothing invisible in it.
pub(crate) fn one_line(text: &str) -> String {
    reveal(text).split_whitespace().collect::<Vec<_>>().join(" ")
}

/// One word of a command. It cannot pass for two words, start a line, or push its end out of sight.
pub(crate) fn quoted(word: &str) -> String {
    if NEEDS_NO_QUOTES.is_match(word) {
        return reveal(word).into_owned();
    }
    let escaped = format!("{word:?}");
    reveal(&PADDING.replace_all(&escaped, |spaces: &Captures<'_>| format!("<{} spaces>", spaces.get_match().len())))
        .into_owned()
}
