//! Where each page of a PDF begins in its text.
//!
//! A page's number stands between two noncharacters, before its first letter or digit. No text of the document keeps
//! such a character, so it cannot forge a mark.

const OPEN: char = '\u{FDD2}';
const CLOSE: char = '\u{FDD3}';

/// A mark that has been taken out of a text.
pub struct PageMark {
    /// From 1.
    pub number: u32,
    /// From 0.
    pub line: usize,
    /// In bytes. It is 0 where only markup comes before the page's first word.
    pub column: usize,
}

pub(super) fn mark(number: usize) -> String {
    format!("{OPEN}{number}{CLOSE}")
}

/// A PDF's text, in any markup, without its marks.
pub fn take_page_marks(text: &str) -> (String, Vec<PageMark>) {
    let (mut plain, mut marks) = (String::with_capacity(text.len()), Vec::new());
    for (line, written) in text.split_inclusive('\n').enumerate() {
        let line_start = plain.len();
        let mut pieces = written.split(OPEN);
        plain.extend(pieces.next());
        for (number, rest) in pieces.map(|piece| piece.split_once(CLOSE).unwrap_or(("", piece))) {
            let before = plain.get(line_start..).unwrap_or_default();
            let column = if before.contains(char::is_alphanumeric) { before.len() } else { 0 };
            marks.extend(number.parse().ok().map(|number| PageMark { number, line, column }));
            plain.push_str(rest);
        }
    }
    (plain, marks)
}
