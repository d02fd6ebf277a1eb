//! Superscripts and subscripts, as plain text that keeps their meaning.

use std::ops::Range;

/// Anything longer that is set high or low is small print, and no exponent or index.
const MAX_SCRIPT_CHARS: usize = 24;

/// A superscript as `^53` or `^(n+1)`, or a subscript as `_2`.
pub(crate) fn script(mark: char, words: &str) -> String {
    let is_ordinal = matches!(words, "st" | "nd" | "rd" | "th");
    let is_one_term = words.trim_start_matches(['-', '−', '+']).chars().all(char::is_alphanumeric);
    if is_ordinal || !words.contains(char::is_alphanumeric) {
        words.to_owned()
    } else if words.chars().count() > MAX_SCRIPT_CHARS {
        format!(" {words}")
    } else if is_one_term || (words.starts_with(['(', '[']) && words.ends_with([')', ']'])) {
        format!("{mark}{words}")
    } else {
        format!("{mark}({words})")
    }
}

/// Where the last script stands in a text that is being written. What follows it decides whether it needs brackets.
#[derive(Default)]
pub(crate) struct LastScript(Option<Range<usize>>);

impl LastScript {
    /// `text` has just been given `script`.
    pub(crate) fn at_end_of(text: &str, script: &str) -> Self {
        let is_bare = script.starts_with(['^', '_']) && script.ends_with(char::is_alphanumeric);
        Self(text.strip_suffix(script).filter(|_| is_bare).map(|before| before.len()..text.len()))
    }

    /// Adds `next` to `text`, so that `2^3` and `4` give `2^(3)4`.
    pub(crate) fn push(&mut self, text: &mut String, next: &str) {
        let Some(first) = next.chars().next() else { return };
        if let Some(range) = self.0.take().filter(|range| range.end == text.len())
            && let Some(script) = text.get(range.clone()).filter(|script| script.starts_with(['^', '_']))
        {
            let is_formula = script.starts_with('_') && script.ends_with(char::is_numeric) && first.is_uppercase();
            if first.is_alphanumeric() && !is_formula {
                text.insert(range.start + 1, '(');
                text.push(')');
            }
        }
        text.push_str(next);
    }
}
