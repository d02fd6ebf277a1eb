use rustc_hash::FxHashMap;
use scopewell_page::Page;
use scopewell_scope::Language;

use super::{GramCounts, Index, PageEntry, PageSize, Section, TermEntry, Vocabulary, can_be_mistyped};
use crate::analysis::{Analyser, Gram, Term, chunks};
use crate::bm25::title_worth;
use crate::postings::PostingsWriter;

const TITLE_WEIGHT: u32 = 3;
/// Added to the count that a heading's words already have as part of the text.
const HEADING_WEIGHT: u32 = 1;
const DESCRIPTION_WEIGHT: u32 = 1;
const PATH_WEIGHT: u32 = 1;

/// A distinct chunk, analysed once however often the shard repeats it.
struct Chunk {
    words: u32,
    /// Offsets within the chunk, and slots in [`Builder::terms`].
    terms: Vec<(u32, usize)>,
    grams: Vec<Gram>,
    count_in_page: u32,
}

#[derive(Default)]
struct TermSlot {
    entry: TermEntry,
    postings: PostingsWriter,
    count_in_page: u32,
    offsets_in_page: Vec<u32>,
    is_in_title: bool,
}

struct Builder<'a> {
    analyser: Analyser,
    chunk_slots: FxHashMap<&'a str, usize>,
    chunks: Vec<Chunk>,
    term_slots: FxHashMap<Term, usize>,
    terms: Vec<TermSlot>,
    gram_pages: FxHashMap<Gram, u32>,
    chunks_in_page: Vec<usize>,
    terms_in_page: Vec<usize>,
    spellings: Vec<String>,
    index: Index,
}

pub(super) fn build<'a>(language: &Language, pages: impl IntoIterator<Item = &'a Page>) -> Index {
    let mut builder = Builder {
        analyser: Analyser::new(language),
        chunk_slots: FxHashMap::default(),
        chunks: Vec::new(),
        term_slots: FxHashMap::default(),
        terms: Vec::new(),
        gram_pages: FxHashMap::default(),
        chunks_in_page: Vec::new(),
        terms_in_page: Vec::new(),
        spellings: Vec::new(),
        index: Index::default(),
    };
    pages.into_iter().for_each(|page| builder.add_page(page));
    builder.finish()
}

impl<'a> Builder<'a> {
    fn add_page(&mut self, page: &'a Page) {
        let title_words = chunks(&page.title).map(|(_, chunk)| self.add_chunk(chunk, TITLE_WEIGHT, None)).sum();
        for &slot in &self.terms_in_page {
            self.terms.get_mut(slot).into_iter().for_each(|term| term.is_in_title = true);
        }
        let mut sections = vec![Section::default()];
        for heading in &page.headings {
            let line = page.text.get(heading.offset..).and_then(|rest| rest.lines().next()).unwrap_or_default();
            let heading_words =
                chunks(&heading.title).map(|(_, chunk)| self.add_chunk(chunk, HEADING_WEIGHT, None)).sum();
            let start = heading.offset as u32;
            sections.push(Section { start, heading_end: start + line.len() as u32, words: 0, heading_words });
        }
        for (offset, chunk) in chunks(&page.text) {
            let words = self.add_chunk(chunk, 1, Some(offset as u32));
            sections.get_mut(section_at(page, offset)).into_iter().for_each(|section| section.words += words);
        }
        let mut words = title_words + sections.iter().map(|section| section.words + section.heading_words).sum::<u32>();
        let fields =
            [(page.description.as_deref().unwrap_or_default(), DESCRIPTION_WEIGHT), (page.path.as_str(), PATH_WEIGHT)];
        for (field, weight) in fields {
            words += chunks(field).map(|(_, chunk)| self.add_chunk(chunk, weight, None)).sum::<u32>();
        }

        self.close_terms(page);
        let grams = self.close_grams();
        let totals = &mut self.index.totals;
        totals.pages += 1;
        totals.words += u64::from(words);
        totals.sections += sections.iter().filter(|section| section.words > 0).count() as u64;
        self.index.sizes.push(PageSize { words, title_worth: title_worth(title_words) });
        self.index.pages.push(PageEntry { sections, grams });
    }

    /// Counts one chunk, and returns how many words it has.
    fn add_chunk(&mut self, text: &'a str, weight: u32, offset: Option<u32>) -> u32 {
        let slot = self.chunk_slots.get(text).copied().unwrap_or_else(|| self.analyse(text));
        let Some(chunk) = self.chunks.get_mut(slot) else { return 0 };
        if chunk.count_in_page == 0 {
            self.chunks_in_page.push(slot);
        }
        chunk.count_in_page += weight;
        for &(inner, slot) in &chunk.terms {
            let Some(term) = self.terms.get_mut(slot) else { continue };
            if term.count_in_page == 0 {
                self.terms_in_page.push(slot);
            }
            term.count_in_page += weight;
            term.offsets_in_page.extend(offset.map(|offset| offset + inner));
        }
        chunk.words
    }

    fn analyse(&mut self, text: &'a str) -> usize {
        let analysed = self.analyser.analyse(text);
        let mut found: Vec<(usize, Term)> =
            analysed.joined.into_iter().chain(analysed.literal).map(|whole| (0, whole)).collect();
        for word in &analysed.words {
            found.extend(word.readings.iter().map(|&reading| (word.offset, reading)));
            found.extend(word.parts.iter().chain(&word.pairs));
        }
        found.sort_unstable();
        found.dedup();
        let terms = found.into_iter().map(|(offset, term)| {
            let slot = *self.term_slots.entry(term).or_insert_with(|| {
                self.terms.push(TermSlot::default());
                self.terms.len() - 1
            });
            (offset as u32, slot)
        });
        self.spellings
            .extend(analysed.words.iter().map(|word| &word.spelling).filter(|word| can_be_mistyped(word)).cloned());
        let chunk = Chunk {
            terms: terms.collect(),
            words: analysed.words.len() as u32,
            grams: analysed.words.into_iter().flat_map(|word| word.grams).collect(),
            count_in_page: 0,
        };
        self.chunk_slots.insert(text, self.chunks.len());
        self.chunks.push(chunk);
        self.chunks.len() - 1
    }

    fn close_terms(&mut self, page: &Page) {
        for slot in self.terms_in_page.drain(..) {
            let Some(term) = self.terms.get_mut(slot) else { continue };
            let section = |offset: &u32| section_at(page, *offset as usize);
            term.entry.pages += 1;
            term.entry.sections += term.offsets_in_page.chunk_by(|a, b| section(a) == section(b)).count() as u32;
            term.entry.titles += u32::from(term.is_in_title);
            term.postings.add(
                self.index.pages.len() as u32,
                term.count_in_page,
                std::mem::take(&mut term.is_in_title),
                &term.offsets_in_page,
            );
            term.count_in_page = 0;
            term.offsets_in_page.clear();
        }
    }

    fn close_grams(&mut self) -> GramCounts {
        let mut counts =
            FxHashMap::<Gram, u32>::with_capacity_and_hasher(self.chunks_in_page.len() * 8, <_>::default());
        for slot in self.chunks_in_page.drain(..) {
            let Some(chunk) = self.chunks.get_mut(slot) else { continue };
            let count = std::mem::take(&mut chunk.count_in_page);
            chunk.grams.iter().for_each(|&gram| *counts.entry(gram).or_default() += count);
        }
        counts.keys().for_each(|&gram| *self.gram_pages.entry(gram).or_default() += 1);
        GramCounts::of(counts.into_iter())
    }

    fn finish(self) -> Index {
        let Self { term_slots, terms, gram_pages, spellings, mut index, .. } = self;
        index.vocabulary = Vocabulary::of(spellings);

        let mut first_posting = 0;
        for (term, slot) in term_slots.into_iter().filter_map(|(term, slot)| Some((term, terms.get(slot)?))) {
            index.packed_postings.extend(&slot.postings.bytes);
            index.packed_terms.push((term, TermEntry { first_posting, ..slot.entry }));
            first_posting += slot.entry.pages;
        }
        index.grams = gram_pages;
        index
    }
}

/// The section that holds `offset`: 0 before the first heading, else that heading's number from 1.
fn section_at(page: &Page, offset: usize) -> usize {
    page.headings.partition_point(|heading| heading.offset <= offset)
}
