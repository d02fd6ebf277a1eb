//! Reads a shard's pages once, and writes each part of their index.

mod counts;
mod lexicon;

use scopewell_page::Page;
use scopewell_scope::Language;
use xxhash_rust::xxh3::xxh3_128;

use self::counts::{GramCounter, TermCounter};
use self::lexicon::Lexicon;
use super::head::checksum;
use super::part::join_columns;
use super::release_notes::are_release_notes;
use super::{Head, Index, PageEntry, PageIndex, PageSize, Section, Vocabulary};
use crate::analysis::chunks;
use crate::bm25::title_worth;

const TITLE_WEIGHT: u32 = 3;
/// Added to the count that a heading's words already have as part of the text.
const HEADING_WEIGHT: u32 = 1;
const DESCRIPTION_WEIGHT: u32 = 1;
/// An author gives these so that the page is found by them.
const KEYWORD_WEIGHT: u32 = 3;
const PATH_WEIGHT: u32 = 1;

struct Builder<'a> {
    lexicon: Lexicon<'a>,
    terms: TermCounter,
    grams: GramCounter,
    head: Head,
    page_parts: Vec<Vec<u8>>,
}

pub(super) fn build<'a>(language: &Language, pages: impl IntoIterator<Item = (&'a Page, [u8; 32])>) -> Index {
    let mut builder = Builder {
        lexicon: Lexicon::new(language),
        terms: TermCounter::default(),
        grams: GramCounter::default(),
        head: Head::default(),
        page_parts: Vec::new(),
    };
    for (page, digest) in pages {
        builder.add_page(page, digest);
    }
    builder.finish()
}

impl<'a> Builder<'a> {
    fn add_page(&mut self, page: &'a Page, digest: [u8; 32]) {
        let title_words = self.add_field(&page.title, TITLE_WEIGHT);
        self.terms.end_title();
        let mut sections = vec![Section::default()];
        for heading in &page.headings {
            let line = page.text.get(heading.offset..).and_then(|rest| rest.lines().next()).unwrap_or_default();
            let heading_words = self.add_field(&heading.title, HEADING_WEIGHT);
            let start = heading.offset as u32;
            sections.push(Section { start, heading_end: start + line.len() as u32, words: 0, heading_words });
        }
        self.add_text(&page.text, &mut sections);
        let words = title_words
            + sections.iter().map(|section| section.words + section.heading_words).sum::<u32>()
            + self.add_field(page.description.as_deref().unwrap_or_default(), DESCRIPTION_WEIGHT)
            + page.keywords.iter().map(|keyword| self.add_field(keyword, KEYWORD_WEIGHT)).sum::<u32>()
            + self.add_field(page.path.as_str(), PATH_WEIGHT);

        let grams = self.grams.end_page(&self.lexicon);
        let terms = self.terms.end_page(self.head.pages.len() as u32, &self.lexicon);
        self.page_parts.push(PageIndex::write(&grams, &sections, &terms));

        let Head { pages, sizes, totals, .. } = &mut self.head;
        totals.pages += 1;
        totals.words += u64::from(words);
        totals.sections += sections.iter().filter(|section| section.words > 0).count() as u64;
        sizes.push(PageSize {
            words,
            title_worth: title_worth(title_words),
            is_release_notes: are_release_notes(page),
        });
        let text_hash = xxh3_128(page.text.as_bytes());
        pages.push(PageEntry {
            path: page.path.clone(),
            title: page.title.clone(),
            listing: page.listing.clone(),
            digest,
            text_hash,
            addresses: crate::address::keys_of(page),
        });
    }

    /// Counts what has no place in the text, and returns how many words it has.
    fn add_field(&mut self, field: &'a str, weight: u32) -> u32 {
        let mut words = 0;
        for (_, text) in chunks(field) {
            let chunk = self.lexicon.chunk(text);
            self.grams.count(chunk, weight);
            for &(_, term) in self.lexicon.terms_of(chunk) {
                self.terms.count(term, weight);
            }
            words += chunk.words;
        }
        words
    }

    fn add_text(&mut self, text: &'a str, sections: &mut [Section]) {
        let mut number = 0;
        self.terms.begin_section();
        for (offset, written) in chunks(text) {
            let offset = offset as u32;
            while sections.get(number + 1).is_some_and(|next| next.start <= offset) {
                number += 1;
                self.terms.begin_section();
            }
            let chunk = self.lexicon.chunk(written);
            self.grams.count(chunk, 1);
            for &(inner, term) in self.lexicon.terms_of(chunk) {
                self.terms.place(term, offset + inner);
            }
            if let Some(section) = sections.get_mut(number) {
                section.words += chunk.words;
            }
        }
    }

    fn finish(self) -> Index {
        let Self { lexicon, terms, grams, mut head, page_parts } = self;
        let mut parts = vec![join_columns(&[grams.finish(&lexicon).as_flattened()])];
        parts.push(Vocabulary::write(lexicon.spellings()));
        let blocks = terms.finish(&lexicon);
        head.blocks = blocks.len() as u32;
        parts.extend(blocks);
        parts.extend(page_parts);
        head.checksums = parts.iter().map(|part| checksum(part)).collect();
        Index { head, parts }
    }
}
