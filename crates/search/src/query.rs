//! A query is plain text. No character in it is syntax.

mod mending;

use std::collections::BTreeMap;

use scopewell_page::language::guess_language;
use scopewell_scope::Language;

use self::mending::{Mended, Mender};
use crate::OpenScope;
use crate::analysis::{Analysed, Analyser, Gram, Term, Word, chunks, letters, pair};
use crate::cache::LoadError;
use crate::shards::Shards;

/// Words past this many are ignored, which bounds the cost of a search.
const MAX_QUERY_WORDS: usize = 64;
/// The share of a word's weight that its camel-case parts have together.
const PARTS_WEIGHT: f32 = 0.5;
/// And that which it has inside a compound.
const MEMBER_WEIGHT: f32 = 0.5;
/// A word that no page has may be a typo, or just a word that no page has.
const MENDED_WEIGHT: f32 = 0.8;
const DOUBTFUL_WEIGHT: f32 = 0.5;
/// A flag must outweigh its words, which a title may hold.
const LITERAL_WEIGHT: f32 = 3.0;
/// A query this short may be a name, or a piece of one, written with spaces.
const MAX_NAME_WORDS: usize = 6;

pub(crate) struct QueryTerm {
    pub(crate) term: Term,
    pub(crate) weight: f32,
    /// The query word that it stands for, counted from 0, and that word's length in bytes.
    pub(crate) word: Option<(usize, usize)>,
}

/// A word of the query as it was typed, even one that says nothing of its subject.
pub(crate) struct TypedWord {
    pub(crate) offset: u32,
    pub(crate) terms: Vec<Term>,
    /// Its number among the words that do.
    pub(crate) subject: Option<usize>,
}

/// A word that says what the query is about.
pub(crate) struct Subject {
    /// A page that has one of these has the word, or a compound with it.
    pub(crate) forms: Vec<Term>,
    /// Its root, or the parts of its name.
    pub(crate) weaker_forms: Vec<Term>,
    /// No page has it, and what stands in its place may well be another word.
    pub(crate) is_doubtful: bool,
}

pub(crate) struct Query {
    pub(crate) terms: Vec<QueryTerm>,
    /// The grams of each word weigh 1 together.
    pub(crate) grams: BTreeMap<Gram, f32>,
    pub(crate) typed: Vec<TypedWord>,
    pub(crate) subjects: Vec<Subject>,
    pub(crate) letters: String,
    pub(crate) is_about_releases: bool,
    /// Than the pages' language.
    pub(crate) is_in_another_script: bool,
}

scopewell_page::patterns! {
    /// It names a version, or asks what is new.
    ABOUT_RELEASES = r"(?i)(?:^|\s)v?\d+\.\d+(?:\.\d+)?(?:$|[\s?؟,])|change ?log|release|what(?:['’]?s| is| has)? (?:new|changed)|(?:which|what) version|التغييرات|[إا]صدار|ما الجديد";
}

impl Query {
    pub(crate) fn new(text: &str, language: &Language, shards: &Shards<'_>) -> Result<Self, LoadError> {
        let analyser = Analyser::new(language);
        let text = as_plain_text(text);
        let analysed = analyse(&text, &analyser);
        let words = Vec::from_iter(subject(&analysed));
        let mut query = Self {
            terms: Vec::new(),
            grams: BTreeMap::new(),
            typed: typed_words(&analysed, &words),
            subjects: Vec::new(),
            letters: letters(&text),
            is_about_releases: ABOUT_RELEASES.is_match(&text),
            is_in_another_script: guess_language(&text, &[language]).is_empty(),
        };

        let mut mender = Mender::new(&analyser, shards);
        for (number, (word, is_unknown)) in words.iter().zip(are_unknown(&words, &analyser, shards)?).enumerate() {
            let mended = if is_unknown { mender.mend(word)? } else { None };
            query.add_subject(number, word, mended, &analyser);
            let grams = Vec::from_iter(word.grams());
            for &gram in &grams {
                *query.grams.entry(gram).or_default() += 1.0 / grams.len() as f32;
            }
        }
        query.add_names(&analysed, &analyser);
        Ok(query)
    }

    fn add_subject(&mut self, number: usize, word: &Word, mended: Option<Mended>, analyser: &Analyser) {
        let is_doubtful = mended.as_ref().is_some_and(|mended| mended.is_doubtful);
        let (words, weight) = match mended {
            None => (vec![word.readings.clone()], 1.0),
            Some(mended) if is_doubtful => (mended.words, DOUBTFUL_WEIGHT),
            Some(mended) => (mended.words, MENDED_WEIGHT),
        };
        for readings in &words {
            self.add_word(number, word, readings, weight);
        }
        let weaker_forms = Vec::from_iter(word.parts.iter().map(|(_, part)| *part));
        self.add_forms(&weaker_forms, PARTS_WEIGHT);
        let members = analyser.as_member(word);
        self.add_forms(&members, MEMBER_WEIGHT);
        self.subjects.push(Subject { forms: [words.concat(), members].concat(), weaker_forms, is_doubtful });
    }

    fn add_word(&mut self, number: usize, word: &Word, readings: &[Term], weight: f32) {
        for &term in readings {
            let weight = weight / readings.len() as f32;
            self.add(QueryTerm { term, weight, word: Some((number, word.bytes)) });
        }
    }

    /// Weaker ways for a page to have a word, which share a weight.
    fn add_forms(&mut self, forms: &[Term], weight: f32) {
        for &term in forms {
            self.add(QueryTerm { term, weight: weight / forms.len() as f32, word: None });
        }
    }

    fn add_names(&mut self, analysed: &[(usize, Analysed)], analyser: &Analyser) {
        let mut add = |term, weight| self.add(QueryTerm { term, weight, word: None });
        let chunks = || analysed.iter().map(|(_, chunk)| chunk).take(MAX_QUERY_WORDS);
        for &(_, joined) in chunks().flat_map(|chunk| &chunk.joined).take(MAX_QUERY_WORDS) {
            add(joined, 1.0);
        }
        for literal in chunks().filter_map(|chunk| chunk.literal) {
            add(literal, LITERAL_WEIGHT);
        }
        let spellings = Vec::from_iter(chunks().flat_map(|chunk| &chunk.words).map(|word| word.spelling.as_str()));
        let neighbours = || spellings.iter().zip(spellings.iter().skip(1));
        if (2..=MAX_NAME_WORDS).contains(&spellings.len())
            && spellings.iter().all(|word| word.is_ascii() && !word.is_empty())
        {
            add(analyser.stem(&spellings.concat()), 1.0);
            for (first, second) in neighbours() {
                add(pair(first, second), PARTS_WEIGHT);
            }
        }
        if analyser.has_half_spaces() {
            for reading in neighbours().flat_map(|(first, second)| analyser.readings(&format!("{first}{second}"))) {
                add(reading, PARTS_WEIGHT);
            }
        }
    }

    fn add(&mut self, new: QueryTerm) {
        let Some(known) = self.terms.iter_mut().find(|known| known.term == new.term) else {
            return self.terms.push(new);
        };
        known.weight = known.weight.max(new.weight);
        known.word = known.word.or(new.word);
    }
}

/// How many of a query's words are on none of a scope's pages, which tells languages of one script apart.
pub fn unknown_words(open: &OpenScope, text: &str) -> Result<usize, LoadError> {
    let analyser = Analyser::new(open.scope().language());
    let analysed = analyse(&as_plain_text(text), &analyser);
    let unknown = are_unknown(&Vec::from_iter(subject(&analysed)), &analyser, &Shards::of(open, &[]))?;
    Ok(unknown.into_iter().filter(|is_unknown| *is_unknown).count())
}

/// A query is not Markdown: what follows `](` counts.
fn as_plain_text(text: &str) -> String {
    text.replace("](", "] (")
}

/// Each chunk, with its offset.
fn analyse(text: &str, analyser: &Analyser) -> Vec<(usize, Analysed)> {
    chunks(text).map(|(offset, chunk)| (offset, analyser.analyse(chunk))).collect()
}

/// The words that say what a query is about, or all of them if none does.
fn subject(analysed: &[(usize, Analysed)]) -> impl Iterator<Item = &Word> {
    let words = || analysed.iter().flat_map(|(_, chunk)| &chunk.words);
    let has_subject = words().any(|word| !word.is_stop_word());
    words().filter(move |word| !(has_subject && word.is_stop_word())).take(MAX_QUERY_WORDS)
}

fn typed_words(analysed: &[(usize, Analysed)], subjects: &[&Word]) -> Vec<TypedWord> {
    let words = analysed.iter().flat_map(|(start, chunk)| chunk.words.iter().map(move |word| (start, word)));
    let typed = words.take(MAX_QUERY_WORDS).map(|(start, word)| {
        // A word that is typed twice has its terms under the first.
        let subject = subjects.iter().position(|subject| subject.readings == word.readings);
        TypedWord { offset: (start + word.offset) as u32, terms: word.readings.clone(), subject }
    });
    typed.collect()
}

/// Whether each word is on none of the pages, even inside a compound.
fn are_unknown(words: &[&Word], analyser: &Analyser, shards: &Shards<'_>) -> Result<Vec<bool>, LoadError> {
    let forms = Vec::from_iter(words.iter().map(|word| [word.readings.clone(), analyser.as_member(word)].concat()));
    let mut counts = shards.pages_with(forms.concat())?.into_iter();
    Ok(forms.iter().map(|forms| counts.by_ref().take(forms.len()).sum::<u64>() == 0).collect())
}
