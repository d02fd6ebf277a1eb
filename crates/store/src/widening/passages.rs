//! A page's text as a set of short passages, most of which outlast a move or a light edit.

use scopewell_page::Page;

/// A passage is three words, or six characters of a script that has no spaces.
const PASSAGE_WEIGHT: usize = 6;
const WORD_WEIGHT: usize = 2;

/// The hash of a few words that follow each other in one paragraph. It is never stored.
pub(super) type Passage = u64;

pub(super) struct Passages {
    /// Sorted and distinct, so that the first few are a fair sample.
    pub(super) all: Vec<Passage>,
    /// Whether no paragraph is as long as one passage, as in "Coming soon".
    pub(super) is_stub: bool,
}

struct Word {
    hash: u64,
    weight: usize,
}

impl Passages {
    /// Headings, letter case, punctuation and the addresses of links and images do not count.
    pub(super) fn of(page: &Page) -> Self {
        let mut passages = Self { all: Vec::new(), is_stub: true };
        let mut paragraph = Vec::new();
        for line in page.text.lines() {
            if line.trim().is_empty() || is_heading(line) {
                passages.add(&std::mem::take(&mut paragraph));
            } else {
                read_line(line, &mut paragraph);
            }
        }
        passages.add(&paragraph);
        if passages.all.is_empty() {
            passages.all.extend(page.images.iter().map(|image| image.digest.bytes().map(u64::from).fold(0, mix)));
        }
        if passages.all.is_empty() {
            read_line(&page.text, &mut paragraph);
            passages.add(&paragraph);
        }
        passages.all.sort_unstable();
        passages.all.dedup();
        passages
    }

    pub(super) fn has(&self, passage: Passage) -> bool {
        self.all.binary_search(&passage).is_ok()
    }

    fn add(&mut self, paragraph: &[Word]) {
        for start in 0..paragraph.len() {
            let (mut hash, mut weight) = (0, 0);
            for word in paragraph.split_at(start).1 {
                if weight < PASSAGE_WEIGHT {
                    hash = mix(hash, word.hash);
                    weight += word.weight;
                } else {
                    break;
                }
            }
            let is_whole = weight >= PASSAGE_WEIGHT;
            if is_whole || start == 0 {
                self.all.push(hash);
                self.is_stub &= !is_whole;
            }
        }
    }
}

fn is_heading(line: &str) -> bool {
    line.starts_with('#') && line.trim_start_matches('#').starts_with(' ')
}

/// An address changes when its page moves.
fn read_line(line: &str, words: &mut Vec<Word>) {
    for (number, part) in line.split("](").enumerate() {
        let text = if number == 0 { part } else { part.split_once(')').map_or(part, |(_, rest)| rest) };
        for token in text.split_whitespace().filter(|token| !token.contains("docs://")) {
            read_words(token, words);
        }
    }
}

fn read_words(token: &str, words: &mut Vec<Word>) {
    let mut begun = None;
    for character in token.chars().chain([' ']) {
        if character.is_alphanumeric() && !is_written_without_spaces(character) {
            begun = Some(character.to_lowercase().map(u64::from).fold(begun.unwrap_or(0), mix));
            continue;
        }
        if let Some(hash) = begun.take() {
            words.push(Word { hash, weight: WORD_WEIGHT });
        }
        if is_written_without_spaces(character) {
            words.push(Word { hash: mix(0, character.into()), weight: 1 });
        }
    }
}

/// Kana and the Han characters.
fn is_written_without_spaces(character: char) -> bool {
    matches!(character, '\u{3040}'..='\u{30FF}' | '\u{3400}'..='\u{9FFF}' | '\u{20000}'..='\u{3134F}')
}

fn mix(hash: u64, next: u64) -> u64 {
    let product = (hash.rotate_left(23) ^ next).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    product ^ (product >> 29)
}
