//! A PDF's page, with where each of the file's own pages begins.

use scopewell_convert::{PageMark, take_page_marks};
use scopewell_page::markdown::AnchorStyle;
use scopewell_page::{Page, PdfPage};
use scopewell_scope::PagePath;

/// The marks leave the text, so that they come between no words.
pub(crate) fn untitled_page(path: PagePath, marked: &str, anchors: AnchorStyle) -> Page {
    let (markdown, marks) = take_page_marks(marked);
    // This can shorten a heading's line, but keeps every line.
    let mut page = Page::untitled(path, &markdown, anchors);
    let line_starts = Vec::from_iter([0].into_iter().chain(page.text.match_indices('\n').map(|(end, _)| end + 1)));
    let placed = marks.into_iter().filter_map(|PageMark { number, line, column }| {
        let line_end = line_starts.get(line + 1).map_or(page.text.len(), |next| next - 1);
        let offset = page.text.floor_char_boundary(line_end.min(line_starts.get(line)? + column));
        Some(PdfPage { number, offset })
    });
    page.pdf_pages = placed.collect();
    page
}
