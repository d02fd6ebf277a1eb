//! Where the pages of a PDF begin in a piece of its text.

use std::ops::Range;

use scopewell_page::Page;
use scopewell_page::markdown::one_line;
use serde::Serialize;

/// A piece ends before it would reach into more.
const MAX_IN_A_PIECE: usize = 10;
const MAX_WORDS_QUOTED: usize = 6;
const MAX_CHARS_QUOTED: usize = 36;
/// With four bytes for each character.
const MAX_BYTES_EACH: usize = 50 + MAX_CHARS_QUOTED * 4;

/// It stands beside the text and not in it, where a document could imitate it.
#[derive(Serialize)]
pub(crate) struct PageStart {
    number: u32,
    /// In characters, from the start of the piece.
    offset: usize,
    /// A model cannot count characters.
    begins: String,
}

/// What a piece must leave for its list.
pub(crate) fn room_for_starts(page: &Page) -> usize {
    page.pdf_pages.len().min(MAX_IN_A_PIECE) * MAX_BYTES_EACH
}

/// Where `range` ends if it may reach into [`MAX_IN_A_PIECE`] of the PDF's pages.
pub(crate) fn within_pdf_pages(page: &Page, range: Range<usize>) -> usize {
    page.pdf_pages_in(&range).get(MAX_IN_A_PIECE).map_or(range.end, |next| next.offset)
}

/// The first is the page that the piece begins on.
pub(crate) fn starts_in(page: &Page, piece: &Range<usize>) -> Vec<PageStart> {
    let starts = page.pdf_pages_in(piece).iter().enumerate().map(|(position, pdf_page)| {
        let start = if position == 0 { piece.start } else { pdf_page.offset };
        let [before, rest] = [piece.start..start, start..piece.end].map(|part| page.text.get(part).unwrap_or_default());
        let words = Vec::from_iter(rest.split_whitespace().take(MAX_WORDS_QUOTED)).join(" ");
        PageStart {
            number: pdf_page.number,
            offset: before.chars().count(),
            begins: one_line(&words, MAX_CHARS_QUOTED),
        }
    });
    starts.collect()
}

pub(crate) fn as_text(starts: &[PageStart]) -> String {
    let heading = (!starts.is_empty()).then(|| "pdf pages:\n".to_owned());
    let lines = starts.iter().map(|PageStart { number, begins, .. }| format!("- {number}, from: {begins}\n"));
    heading.into_iter().chain(lines).collect()
}
