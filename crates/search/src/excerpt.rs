//! The best words of a section as a person reads them: without markup, and with the query's words marked.

use std::ops::Range;

use scopewell_page::markdown::plain_runs;

use crate::clues::Match;
use crate::snippet::{SOURCE_BYTES, best_passage};

const EXCERPT_CHARS: usize = 260;
/// How far back to look for the start of the sentence.
const LEAD_CHARS: usize = 80;
/// Markup is read from the start of the section, unless that is further back than this.
const MAX_BYTES_BEFORE: usize = 16 << 10;
/// A word is marked if it has this share of the weightiest one's weight, so that `the` is not.
const LEAST_SHARE: f32 = 0.2;

/// Part of an excerpt.
#[derive(Debug, PartialEq, Eq)]
pub struct Span {
    pub text: String,
    pub is_code: bool,
    pub is_match: bool,
}

#[derive(Clone, Copy)]
struct Letter {
    letter: char,
    /// In the page's text.
    offset: usize,
    is_code: bool,
    is_match: bool,
}

/// `body` is a section without its heading, and `matches` are those in it.
pub(crate) fn excerpt(text: &str, body: Range<usize>, matches: &[Match]) -> Vec<Span> {
    let best = best_passage(matches).unwrap_or(body.start);
    let end = text.floor_char_boundary(body.end.min(best + SOURCE_BYTES));
    let start = text.ceil_char_boundary(best.saturating_sub(MAX_BYTES_BEFORE).max(body.start));
    let mut letters = letters_of(text, start..end);
    let weightiest = matches.iter().map(|found| found.weight).fold(0.0, f32::max);
    let nearby = matches.iter().filter(|found| found.offset < end && found.offset + SOURCE_BYTES > best);
    for found in nearby.filter(|found| found.weight >= weightiest * LEAST_SHARE) {
        mark_word(&mut letters, found.offset);
    }

    let (start, is_mid_sentence) = start_before(&letters, letters.partition_point(|letter| letter.offset < best));
    let rest = letters.split_at(start).1;
    let mut shown = rest.get(..EXCERPT_CHARS).unwrap_or(rest);
    let is_cut = shown.len() < rest.len();
    if let Some(space) = shown.iter().rposition(|last| last.letter == ' ').filter(|space| is_cut && *space > LEAD_CHARS)
    {
        shown = shown.split_at(space).0;
    }
    let ellipsis = || Span { text: "…".to_owned(), is_code: false, is_match: false };
    let mut spans = Vec::from_iter(is_mid_sentence.then(ellipsis));
    for alike in shown.chunk_by(|a, b| (a.is_code, a.is_match) == (b.is_code, b.is_match)) {
        let Some(&Letter { is_code, is_match, .. }) = alike.first() else { continue };
        spans.push(Span { text: alike.iter().map(|one| one.letter).collect(), is_code, is_match });
    }
    spans.extend(is_cut.then(ellipsis));
    spans
}

/// With one space between words.
fn letters_of(text: &str, bytes: Range<usize>) -> Vec<Letter> {
    let mut letters = Vec::<Letter>::new();
    for run in plain_runs(text.get(bytes.clone()).unwrap_or_default()) {
        for (inside, letter) in run.text.char_indices() {
            let letter = if letter.is_whitespace() { ' ' } else { letter };
            if letter != ' ' || letters.last().is_some_and(|last| last.letter != ' ') {
                let offset = bytes.start + run.offset + inside;
                // The line's end after a block of code parts it from the words that follow.
                let is_code = run.is_code && (letter != ' ' || inside + 1 < run.text.len());
                letters.push(Letter { letter, offset, is_code, is_match: false });
            }
        }
    }
    letters.pop_if(|last| last.letter == ' ');
    letters
}

/// A match in a link's target has no word here.
fn mark_word(letters: &mut [Letter], offset: usize) {
    let (before, rest) = letters.split_at_mut(letters.partition_point(|letter| letter.offset < offset));
    let Some(first) = rest.first().filter(|first| first.offset == offset) else { return };
    // Text without spaces is searched in pairs of letters.
    let (back, on) = if is_unspaced(first.letter) { (0, 2) } else { (usize::MAX, usize::MAX) };
    let is_own = |one: &&mut Letter| is_in_word(one.letter) && is_unspaced(one.letter) == (back == 0);
    let earlier = before.iter_mut().rev().take(back).take_while(is_own).take_while(|one| !one.is_match);
    for one in earlier.chain(rest.iter_mut().take(on).take_while(is_own)) {
        one.is_match = true;
    }
}

fn is_in_word(letter: char) -> bool {
    letter.is_alphanumeric() || matches!(letter, '_' | '\u{300}'..='\u{36F}' | '\u{200C}')
}

/// Thai, Lao, kana and Chinese characters.
fn is_unspaced(letter: char) -> bool {
    matches!(letter, '\u{E00}'..='\u{EFF}' | '\u{3040}'..='\u{30FF}' | '\u{3400}'..='\u{9FFF}')
}

/// Where to begin so as to show the letter at `wanted`, and whether that is inside a sentence.
fn start_before(letters: &[Letter], wanted: usize) -> (usize, bool) {
    let earliest = wanted.saturating_sub(LEAD_CHARS);
    let letter_at = |position: usize| letters.get(position).map(|one| one.letter);
    let follows_sentence = |position: &usize| match position.checked_sub(1).and_then(letter_at) {
        None | Some('。') => true,
        Some(' ') => matches!(position.checked_sub(2).and_then(letter_at), Some('.' | '?' | '!' | '؟')),
        Some(_) => false,
    };
    match (earliest..=wanted).rev().find(follows_sentence) {
        Some(start) => (start, false),
        None => {
            ((earliest..wanted).find(|&space| letter_at(space) == Some(' ')).map_or(earliest, |space| space + 1), true)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn marked(text: &str, words: &[&str]) -> String {
        let found = |(term, word): (usize, &&str)| Match { offset: text.find(word).unwrap(), term, weight: 1.0 };
        let spans = excerpt(text, 0..text.len(), &Vec::from_iter(words.iter().enumerate().map(found)));
        spans.iter().map(|span| if span.is_match { format!("<{}>", span.text) } else { span.text.clone() }).collect()
    }

    #[test]
    fn whole_words_are_marked_in_any_script_and_markup_is_gone() {
        assert_eq!(
            marked("First. Set **the** `rate_limit` [here](proxy.md).", &["rate", "proxy"]),
            "Set the <rate_limit> here."
        );
        assert_eq!(marked("شغّل **بالمُثبِّت** الجديد", &["بال"]), "شغّل <بالمُثبِّت> الجديد");
        assert_eq!(marked("请先安装软件", &["安装"]), "请先<安装>软件");
    }

    #[test]
    fn a_long_section_is_cut_at_words_around_the_match() {
        let shown = marked(&format!("{}needle {}", "word ".repeat(200), "more ".repeat(200)), &["needle"]);
        assert!(shown.starts_with("…word ") && shown.contains("<needle>") && shown.ends_with(" more…"), "{shown}");
    }
}
