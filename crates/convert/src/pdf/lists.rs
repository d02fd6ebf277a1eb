//! The markers of a list's items.

const BULLETS: [char; 16] = ['•', '◦', '▪', '▫', '■', '□', '●', '○', '‣', '⁃', '∙', '·', '►', '➢', '◆', '❖'];
/// A line of prose can begin with one too.
const DASHES: [&str; 4] = ["-", "–", "*", "∗"];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Marker {
    Bullet,
    Dash,
    /// Such as `3.` or `(b)`.
    Number,
}

impl Marker {
    pub(super) fn of(word: &str) -> Option<Self> {
        if word.strip_prefix(BULLETS) == Some("") {
            return Some(Self::Bullet);
        } else if DASHES.contains(&word) {
            return Some(Self::Dash);
        }
        let label = word.strip_suffix(['.', ')'])?;
        let label = label.strip_prefix('(').unwrap_or(label);
        let is_number = match label.chars().count() {
            1 => label.chars().all(|next| next.is_numeric() || next.is_ascii_alphabetic()),
            2..=3 => label.chars().all(char::is_numeric) || label.chars().all(|next| "ivx".contains(next)),
            _ => false,
        };
        is_number.then_some(Self::Number)
    }

    /// The one that begins a line, with its text.
    pub(super) fn at_start(line: &str) -> Option<(Self, &str)> {
        let word = match line.strip_prefix(BULLETS) {
            Some(rest) => line.strip_suffix(rest)?,
            None => line.split_once(' ')?.0,
        };
        Self::of(word).map(|marker| (marker, word))
    }
}

pub(super) fn is_marker(word: &str) -> bool {
    Marker::of(word).is_some()
}
