//! The pages of the PDF that a page was made from.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::Page;

/// Where one of them begins. One that has no text is not listed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PdfPage {
    /// From 1, as a viewer counts it, whatever number is printed on it.
    pub number: u32,
    /// In the page's text.
    pub offset: usize,
}

impl Page {
    /// The number of the PDF's page that has this offset.
    pub fn pdf_page_at(&self, offset: usize) -> Option<u32> {
        self.pdf_pages_in(&(offset..offset + 1)).first().map(|page| page.number)
    }

    /// Those that have some of these bytes.
    pub fn pdf_pages_in(&self, bytes: &Range<usize>) -> &[PdfPage] {
        let first = self.pdf_pages.partition_point(|page| page.offset <= bytes.start).saturating_sub(1);
        let end = self.pdf_pages.partition_point(|page| page.offset < bytes.end);
        self.pdf_pages.get(first..end.max(first + 1)).unwrap_or_default()
    }

    /// The bytes of the PDF's page that a fragment such as `page=3` names.
    pub fn pdf_page_named(&self, fragment: &str) -> Option<Range<usize>> {
        let number: u32 = fragment.strip_prefix("page=")?.parse().ok()?;
        let mut later = self.pdf_pages.iter().skip_while(|page| page.number != number);
        Some(later.next()?.offset..later.next().map_or(self.text.len(), |next| next.offset))
    }
}
