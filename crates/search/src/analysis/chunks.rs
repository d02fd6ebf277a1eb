//! Where words and names begin and end.

use std::ops::Range;

use icu_properties::CodePointMapData;
use icu_properties::props::{GeneralCategory, GeneralCategoryGroup};

use super::{arabic, hebrew};

const MAX_CHUNK_BYTES: usize = 160;
/// What holds a name together. Markdown may escape each with a backslash.
const JOINERS: [&str; 11] = ["_", "-", ".", "::", ":", "/", "&", HALF_SPACE, "\\_", "\\-", "\\."];
/// Persian writes it between the members of a word, and is often typed without it.
pub(super) const HALF_SPACE: &str = "\u{200C}";
/// What may begin a name, as in `--watch`, `-v`, `.NET`, `@types`, `$ref` and `__init__`.
const BEGINNINGS: [&str; 6] = ["--", "-", ".", "@", "$", "__"];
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
        let start = start_with_sign(text.split_at(offset).0);
        rest = rest.split_at(name_length(rest)).1;
        let after_ending = ENDINGS.into_iter().find_map(|ending| rest.strip_prefix(ending));
        rest = after_ending.filter(|after| !after.starts_with(is_word_character)).unwrap_or(rest);
        Some((start, text.get(start..text.len() - rest.len())?))
    })
}

/// Where the name after `before` begins, with any sign that belongs to it.
fn start_with_sign(before: &str) -> usize {
    let is_apart =
        |rest: &&str| !rest.ends_with(|last| matches!(last, '-' | '.' | ')' | ']' | '>') || is_word_character(last));
    BEGINNINGS.into_iter().find_map(|sign| before.strip_suffix(sign)).filter(is_apart).map_or(before.len(), str::len)
}

/// A whole name, each folder or file in it, and each member: `src/agent.max_rpm`, `agent.max_rpm` and `max_rpm`.
pub(super) fn inner_names(chunk: &str) -> Vec<Range<usize>> {
    let mut names = Vec::new();
    for separators in [&[][..], &['/', ':'], &['/', ':', '.']] {
        let mut start = 0;
        for name in chunk.split(separators) {
            let place = start..start + name.len();
            start = place.end + 1;
            if !names.contains(&place) {
                names.push(place);
            }
        }
    }
    names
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
    BEGINNINGS.iter().any(|sign| chunk.starts_with(sign)) || ENDINGS.iter().any(|ending| chunk.ends_with(ending))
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

/// A chunk's words. An Arabic or Hebrew prefix glued to a Latin name, as in `لPEFT`, is a word of its own.
pub(super) fn words(chunk: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut rest = chunk;
    std::iter::from_fn(move || {
        rest = rest.trim_start_matches(|next| !is_word_character(next));
        let offset = chunk.len() - rest.len();
        let takes_prefixes = |letter| arabic::is_letter(letter) || hebrew::is_letter(letter);
        let is_prefixing = takes_prefixes(rest.chars().next()?);
        let ends = |next| !is_word_character(next) || (!is_mark(next) && takes_prefixes(next) != is_prefixing);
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

/// Accents, points and viramas, which Unicode does not all count as alphabetic.
fn is_mark(character: char) -> bool {
    let is_variation_selector = matches!(character, '\u{FE00}'..='\u{FE0F}');
    !character.is_ascii()
        && !is_variation_selector
        && GeneralCategoryGroup::Mark.contains(CodePointMapData::<GeneralCategory>::new().get(character))
}

/// Han, kana, Hangul, Thai, Lao, Burmese and Khmer.
pub(super) fn is_unspaced(character: char) -> bool {
    matches!(character, '\u{E01}'..='\u{E4E}' | '\u{E81}'..='\u{ECE}' | '\u{1000}'..='\u{103F}' | '\u{1780}'..='\u{17D3}'
        | '\u{3041}'..='\u{30FA}' | '\u{30FC}' | '\u{3400}'..='\u{9FFF}'
        | '\u{AC00}'..='\u{D7A3}' | '\u{F900}'..='\u{FAFF}' | '\u{FF66}'..='\u{FF9F}' | '\u{20000}'..='\u{323AF}')
}
