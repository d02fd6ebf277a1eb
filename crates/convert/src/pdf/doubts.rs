//! What a publisher is told of pages that were not read in full.

use super::opening::DAMAGED;
use super::sheet::{Flaw, Sheet};

const MAX_RANGES_NAMED: usize = 20;
const SCANNED: &str = "it is scanned: its pages are pictures, and an OCR layer, which nobody sees, is not read; \
                       publish the document that it was made from";

/// Each with what is said of its pages.
const DOUBTS: [(Flaw, &str); 7] = [
    (Flaw::Damaged, "damaged, so text may be missing"),
    (Flaw::Scanned, "scanned or only a picture, and not read"),
    (Flaw::MostlyPicture, "mostly a picture, and any text in that is not read"),
    (Flaw::Unmapped, "set in a font that maps to no text, so characters are missing"),
    (Flaw::Masked, "text with a mask, a pattern or a blend that may hide it is left out"),
    (Flaw::NoTextSeen, "no text that can be read"),
    (Flaw::MostlyHidden, "most of the text cannot be seen, and is left out"),
];

/// Why the file is withheld, if it has no text to publish.
pub(super) fn reason_to_withhold(sheets: &[Sheet]) -> Option<&'static str> {
    let has_text = |sheet: &Sheet| {
        let mut lines = sheet.stacks.iter().chain(&sheet.asides).flat_map(|stack| &stack.lines);
        !sheet.flaws.contains(&Flaw::Scanned) && lines.any(|line| line.text.contains(char::is_alphanumeric))
    };
    let has = |flaw| sheets.iter().any(|sheet| sheet.flaws.contains(&flaw));
    if sheets.iter().any(has_text) {
        None
    } else if has(Flaw::Damaged) {
        Some(DAMAGED)
    } else if has(Flaw::Unmapped) {
        Some("its fonts map to no text; export it again from the program that made it")
    } else if has(Flaw::Scanned) || has(Flaw::MostlyPicture) {
        Some(SCANNED)
    } else {
        Some("it shows no text that can be read")
    }
}

pub(super) fn doubts_about(sheets: &[Sheet]) -> Vec<String> {
    let mut doubts = Vec::new();
    for (flaw, said) in DOUBTS {
        let numbers = (1..).zip(sheets).filter(|(_, sheet)| sheet.flaws.contains(&flaw)).map(|(number, _)| number);
        let numbers: Vec<usize> = numbers.collect();
        if !numbers.is_empty() {
            doubts.push(format!("{}: {said}", pages_named(&numbers)));
        }
    }
    doubts
}

/// Such as `pages 2, 5-7`.
fn pages_named(numbers: &[usize]) -> String {
    let mut ranges = numbers.chunk_by(|a, b| a + 1 == *b);
    let mut named = Vec::new();
    for range in ranges.by_ref().take(MAX_RANGES_NAMED) {
        match range {
            [first, .., last] => named.push(format!("{first}-{last}")),
            only => named.extend(only.first().map(usize::to_string)),
        }
    }
    let more = match ranges.map(<[usize]>::len).sum() {
        0_usize => String::new(),
        count => format!(" and {count} more"),
    };
    format!("{} {}{more}", if numbers.len() == 1 { "page" } else { "pages" }, named.join(", "))
}
