//! A page's URI with one of its sections after a `#`.

use std::ops::Range;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use scopewell_gate::Failure;
use scopewell_page::Page;
use scopewell_page::markdown::Heading;
use scopewell_scope::PageUri;
use scopewell_store::Outcome;

use crate::reading::page_uri;

/// What `get_page` accepts.
const MAX_URI_BYTES: usize = 2048;
const ANCHOR_ESCAPES: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// What stands before the `#`, and anything after it. A `#` in a page's path is always escaped.
pub(crate) fn split_fragment(address: &str) -> (&str, Option<&str>) {
    match address.split_once('#') {
        Some((before, fragment)) => (before, Some(fragment).filter(|fragment| !fragment.is_empty())),
        None => (address, None),
    }
}

/// The page, and the fragment as it is written.
pub(crate) fn parse(text: &str) -> Result<(PageUri, Option<&str>), Failure> {
    let (uri, fragment) = split_fragment(text);
    Ok((page_uri(uri)?, fragment))
}

pub(crate) fn write(uri: &PageUri, heading: Option<&Heading>) -> String {
    let whole = heading.map(|heading| format!("{uri}#{}", utf8_percent_encode(&heading.anchor, ANCHOR_ESCAPES)));
    whole.filter(|whole| whole.len() <= MAX_URI_BYTES).unwrap_or_else(|| uri.to_string())
}

/// The heading that a fragment names, whether or not it is percent-encoded.
pub(crate) fn heading_at<'p>(page: &'p Page, fragment: &str) -> Option<&'p Heading> {
    let start = section_at(page, fragment)?.start;
    page.headings.get(page.headings.partition_point(|heading| heading.offset < start))
}

/// The bytes that a URI asks for: its section, or with no fragment the whole page.
pub(crate) fn wanted_by(page: &Page, fragment: Option<&str>) -> Result<Range<usize>, Failure> {
    let Some(fragment) = fragment else { return Ok(0..page.text.len()) };
    let text = if fragment.starts_with("page=") && !page.pdf_pages.is_empty() {
        "The PDF has no such page, or no text on it. Read it without the `#` and what follows to see its pages."
    } else {
        "The page has no such section. Read it without the `#` and what follows to see its sections."
    };
    let section = page.pdf_page_named(fragment).or_else(|| section_at(page, fragment));
    section.ok_or_else(|| Failure::Refused(Outcome::NotFound, "section", text.to_owned()))
}

fn section_at(page: &Page, fragment: &str) -> Option<Range<usize>> {
    let decoded = percent_decode_str(fragment).decode_utf8_lossy();
    // Some generators' anchors have escapes of their own.
    let as_written = || if decoded == fragment { None } else { page.section(fragment) };
    page.section(&decoded).or_else(as_written).or_else(|| page.section(&heading_spelt_as(page, &decoded)?.anchor))
}

/// A site often gives a heading that has a label a second anchor, made from its words.
fn heading_spelt_as<'p>(page: &'p Page, fragment: &str) -> Option<&'p Heading> {
    fn letters(text: &str) -> impl Iterator<Item = char> {
        text.chars().filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase)
    }
    letters(fragment).next()?;
    let mut alike = page.headings.iter().filter(|heading| {
        let line = page.text.get(heading.offset..).and_then(|rest| rest.lines().next()).unwrap_or_default();
        letters(line).eq(letters(fragment))
    });
    alike.next().filter(|_| alike.next().is_none())
}
