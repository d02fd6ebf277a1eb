//! Where words and names begin and end.

use super::arabic;

const MAX_CHUNK_BYTES: usize = 160;
/// What holds a name together. Markdown may escape each with a backslash.
const JOINERS: [&str; 7] = ["_", "-", ".", "::", "\\_", "\\-", "\\."];
const FLAG: &str = "--";
const ENDINGS: [&str; 2] = ["++", "#"];

/// Each word, joined name or flag in Markdown text, with its offset. Link targets are left out.
pub(crate) fn chunks(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut rest = text;
    std::iter::from_fn(move || {
        // Most of a text is a plain word between two spaces.
        if let Some(word) = rest.strip_prefix(' ').and_then(plain_word) {
            let offset = text.len() - rest.len() + 1;
            rest = rest.split_at(1 + word.len()).1;
            return Some((offset, word));
        }
        rest = after_gap(text, rest);
        let offset = text.len() - rest.len();
        let mut characters = rest.chars();
        let first = characters.next()?;
        if is_unspaced(first) {
            let length =
                first.len_utf8() + characters.next().filter(|&next| is_unspaced(next)).map_or(0, char::len_utf8);
            let pair = rest.split_at(length).0;
            rest = rest.split_at(first.len_utf8()).1;
            return Some((offset, pair));
        }
        let is_apart = |before: &&str| !before.ends_with(|last| last == '-' || is_word_character(last));
        let start = text.split_at(offset).0.strip_suffix(FLAG).filter(is_apart).map_or(offset, str::len);
        rest = rest.split_at(name_length(rest)).1;
        let after_ending = ENDINGS.into_iter().find_map(|ending| rest.strip_prefix(ending));
        rest = after_ending.filter(|after| !after.starts_with(is_word_character)).unwrap_or(rest);
        Some((start, text.get(start..text.len() - rest.len())?))
    })
}

/// The ASCII word that `text` begins with, if nothing after it could make it part of a longer name.
#[inline]
fn plain_word(text: &str) -> Option<&str> {
    let length = text.bytes().take(MAX_CHUNK_BYTES).position(|byte| !byte.is_ascii_alphanumeric())?;
    let (word, after) = text.split_at_checked(length)?;
    let is_whole = matches!(after.as_bytes(), [b' ' | b',' | b'\n', ..] | [b'.', b' ' | b'\n', ..]);
    (is_whole && length > 0).then_some(word)
}

/// Whether a chunk's signs set it apart from its words, as in `--watch` and `C++`.
pub(super) fn is_literal(chunk: &str) -> bool {
    chunk.starts_with(FLAG) || ENDINGS.iter().any(|ending| chunk.ends_with(ending))
}

/// Whether a `](` after this text begins a link's target. In `handlers[name](event)` it does not.
pub(crate) fn ends_in_label(before: &str) -> bool {
    let mut backwards = before.bytes().rev().take(MAX_CHUNK_BYTES).skip_while(|&byte| byte != b'[').skip(1);
    !backwards.next().is_some_and(|byte| byte.is_ascii_alphanumeric() || byte == b']')
}

fn after_gap<'a>(whole: &str, mut text: &'a str) -> &'a str {
    loop {
        text = text.trim_start_matches(|next| next != ']' && !is_word_character(next) && !is_unspaced(next));
        let Some(rest) = text.strip_prefix(']') else { return text };
        text = rest
            .strip_prefix('(')
            .filter(|_| ends_in_label(whole.split_at(whole.len() - text.len()).0))
            .map_or(rest, |target| target.trim_start_matches(|next| !matches!(next, ')' | ' ' | '\n')));
    }
}

fn name_length(text: &str) -> usize {
    let mut length = 0;
    loop {
        let rest = text.split_at(length).1;
        let word =
            rest.char_indices().find(|&(offset, next)| !is_word_character(next) || length + offset >= MAX_CHUNK_BYTES);
        length += word.map_or(rest.len(), |(end, _)| end);
        let rest = text.split_at(length).1;
        if rest.starts_with(' ') {
            return length;
        }
        let joins = |joiner: &&str| rest.strip_prefix(joiner).is_some_and(|after| after.starts_with(is_word_character));
        match JOINERS.into_iter().find(joins) {
            Some(joiner) if length + joiner.len() < MAX_CHUNK_BYTES => length += joiner.len(),
            _ => return length,
        }
    }
}

/// A chunk's words. An Arabic prefix glued to a Latin name, as in `لPEFT`, is a word of its own.
pub(super) fn words(chunk: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut rest = chunk;
    std::iter::from_fn(move || {
        rest = rest.trim_start_matches(|next| !is_word_character(next));
        let offset = chunk.len() - rest.len();
        let is_arabic = arabic::is_letter(rest.chars().next()?);
        let ends = |next| !is_word_character(next) || (!is_mark(next) && arabic::is_letter(next) != is_arabic);
        let (word, after) = rest.split_at(rest.find(ends).unwrap_or(rest.len()));
        rest = after;
        Some((offset, word))
    })
}

/// `to`, `Have`, `HTTP` and `Error` in `toHaveHTTPError`; nothing in a plain word or a plural such as `APIs`.
pub(super) fn camel_case_parts(word: &str) -> Vec<(usize, &str)> {
    let bytes = word.as_bytes();
    let starts_part = |at: &usize| match bytes.get(at - 1..) {
        Some([before, here, after @ ..]) if before.is_ascii() && here.is_ascii_uppercase() => {
            before.is_ascii_lowercase() || (after != b"s" && after.first().is_some_and(u8::is_ascii_lowercase))
        }
        _ => false,
    };
    let cuts: Vec<usize> = (1..bytes.len()).filter(starts_part).collect();
    if cuts.is_empty() {
        return Vec::new();
    }
    let (starts, ends) = ([0].into_iter().chain(cuts.clone()), cuts.into_iter().chain([word.len()]));
    starts.zip(ends).filter_map(|(start, end)| Some((start, word.get(start..end)?))).collect()
}

fn is_word_character(character: char) -> bool {
    character.is_ascii_alphanumeric()
        || (!character.is_ascii() && (character.is_alphanumeric() || is_mark(character)) && !is_unspaced(character))
}

/// Combining accents, and the viramas that Unicode does not count as alphabetic.
fn is_mark(character: char) -> bool {
    matches!(character, '\u{300}'..='\u{36F}' | '\u{93C}' | '\u{94D}' | '\u{9CD}' | '\u{BCD}')
}

/// Han, kana, Hangul and Thai.
pub(super) fn is_unspaced(character: char) -> bool {
    matches!(character, '\u{E01}'..='\u{E4E}' | '\u{3041}'..='\u{30FA}' | '\u{30FC}' | '\u{3400}'..='\u{9FFF}'
        | '\u{AC00}'..='\u{D7A3}' | '\u{F900}'..='\u{FAFF}' | '\u{FF66}'..='\u{FF9F}' | '\u{20000}'..='\u{323AF}')
}
