//! The passage of a section that shows most of the query.

use std::borrow::Cow;

use scopewell_page::Page;

use crate::analysis::ends_in_label;
use crate::clues::Match;

const SNIPPET_CHARS: usize = 320;
/// Matches this near to each other count as one passage.
pub(crate) const PASSAGE_BYTES: usize = 260;
/// How far back to look for the start of the sentence.
const LEAD_BYTES: usize = 120;
/// Enough text for a snippet, even with link targets and table padding taken out.
pub(crate) const SOURCE_BYTES: usize = 2000;

pub(crate) fn snippet(page: &Page, section: usize, matches: &[Match]) -> String {
    let text = page.text.as_str();
    let start = start_of_body(page, section);
    let in_body = matches.split_at(matches.partition_point(|found| found.offset < start)).1;

    let (from, end, is_mid_sentence) = match best_passage(in_body) {
        Some(offset) => {
            let (from, is_mid_sentence) = sentence_start(text, start, offset);
            (from, page.headings.get(section).map_or(text.len(), |next| next.offset), is_mid_sentence)
        }
        // The match is in the title or the heading, so what follows it is the answer.
        None => (start, text.len(), false),
    };
    let source = text.get(from..text.floor_char_boundary(end.min(from + SOURCE_BYTES))).unwrap_or_default();
    let passage = tidy(source, is_mid_sentence);
    if passage.is_empty() { page.description.clone().unwrap_or_else(|| page.title.clone()) } else { passage }
}

/// Where a section's text begins, after its heading.
pub(crate) fn start_of_body(page: &Page, section: usize) -> usize {
    let Some(heading) = section.checked_sub(1).and_then(|number| page.headings.get(number)) else { return 0 };
    page.text.split_at(heading.offset).1.find('\n').map_or(heading.offset, |end| heading.offset + end + 1)
}

/// The offset of the match that begins the passage with the weightiest distinct terms.
pub(crate) fn best_passage(matches: &[Match]) -> Option<usize> {
    let mut best: Option<(f32, usize)> = None;
    let mut seen = Vec::new();
    let mut end = 0;
    for (number, first) in matches.iter().enumerate() {
        let further = matches.iter().skip(end).take_while(|found| found.offset < first.offset + PASSAGE_BYTES).count();
        // It has nothing that the passage before it lacked.
        if further == 0 {
            continue;
        }
        end += further;
        seen.clear();
        let mut weight = 0.0;
        for found in matches.get(number..end).unwrap_or_default() {
            if !seen.contains(&found.term) {
                seen.push(found.term);
                weight += found.weight;
            }
        }
        if best.is_none_or(|(best, _)| weight > best) {
            best = Some((weight, first.offset));
        }
    }
    best.map(|(_, offset)| offset)
}

/// Where to begin so as to show `offset`, and whether that is inside a sentence.
fn sentence_start(text: &str, start: usize, offset: usize) -> (usize, bool) {
    let earliest = text.ceil_char_boundary(offset.saturating_sub(LEAD_BYTES).max(start));
    let lead = text.get(earliest..offset).unwrap_or_default();
    let after = |(found, mark): (usize, &str)| {
        let end = found + mark.len();
        let is_spaced = lead.as_bytes().get(end) == Some(&b' ');
        (is_spaced || matches!(mark, "\n" | "。")).then_some(earliest + end + usize::from(is_spaced))
    };
    match lead.rmatch_indices(['\n', '.', '?', '!', '؟', '。']).find_map(after) {
        Some(sentence) => (sentence, false),
        None if earliest == start => (start, false),
        None => (lead.find(' ').map_or(earliest, |space| earliest + space), true),
    }
}

/// One line of at most [`SNIPPET_CHARS`], without link targets.
fn tidy(source: &str, is_mid_sentence: bool) -> String {
    let mut line = String::with_capacity(2 * SNIPPET_CHARS);
    line.extend(is_mid_sentence.then_some('…'));
    let mut room = SNIPPET_CHARS;
    for word in source.split_whitespace() {
        let word = without_link_target(word);
        if room < SNIPPET_CHARS {
            line.push(' ');
        }
        let length = word.chars().count() + 1;
        if length > room {
            // Text without spaces is one long word, and has to be cut inside it.
            line.extend(word.chars().take(if length > SNIPPET_CHARS / 4 { room } else { 0 }));
            line.push('…');
            break;
        }
        line.push_str(&word);
        room -= length;
    }
    line
}

pub(crate) fn without_link_target(word: &str) -> Cow<'_, str> {
    // Looking for one character is much cheaper than for two.
    let link = word.contains(']').then(|| word.split_once("](")).flatten().filter(|(label, _)| ends_in_label(label));
    link.and_then(|(label, rest)| Some(format!("{label}]{}", rest.split_once(')')?.1))).map_or(word.into(), Cow::from)
}
