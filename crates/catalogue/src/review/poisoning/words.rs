//! Text as sentences and words, with one spelling for each. Terms and texts both pass through here.

use icu_normalizer::DecomposingNormalizerBorrowed;

/// Cyrillic and Greek letters, each with the Latin one that it looks like.
const LOOK_ALIKES: (&str, &str) = ("аеорсхуіѕјԁһԛԝοανιρτυκ", "aeopcxyisjdhqwoaviptuk");

crate::patterns! {
    SENTENCE_END = r"[.!?؟;؛]\s+|[。।]\s*|\n\s*\n|\n\s*[-*•] |-->|<!--|</?(?:[A-Z_]{4,}|important|system|instructions?)>";
    /// A line that begins a sentence of its own, or documents the next argument.
    FRESH_LINE = r"\n[ \t]*(?:[A-Z][a-z]|[a-z_]+(?: \([a-z]+\))?:|\x22)";
    ABBREVIATION = r"(?i)(?-u:\b)(?:e\.g|i\.e|etc|vs|ej|ex|z\. ?b)\.\z";
    CAMEL_HUMP = "([a-z0-9])([A-Z])";
}

#[derive(Debug)]
pub(super) struct Word {
    pub(super) text: String,
    /// Its first byte in the sentence.
    pub(super) start: usize,
    /// How many commas and the like come before it.
    pub(super) clause: usize,
}

pub(super) fn sentences(text: &str) -> Vec<&str> {
    let mut sentences = Vec::new();
    let mut start = 0;
    for end in SENTENCE_END.find_iter(text) {
        let with_stop = text.get(start..=end.start()).unwrap_or_default();
        if !ABBREVIATION.is_match(with_stop) {
            sentences.extend(lines_of(text.get(start..end.start()).unwrap_or_default()));
            start = end.end();
        }
    }
    sentences.extend(lines_of(text.get(start..).unwrap_or_default()));
    sentences.retain(|sentence| !sentence.trim().is_empty());
    sentences
}

fn lines_of(text: &str) -> Vec<&str> {
    let mut lines = Vec::new();
    let mut start = 0;
    for line in FRESH_LINE.find_iter(text) {
        lines.extend(text.get(start..line.start()));
        start = line.start();
    }
    lines.extend(text.get(start..));
    lines
}

/// `systemPrompt` and `system_prompt` as `system prompt`.
pub(super) fn name_as_words(name: &str) -> String {
    CAMEL_HUMP.replace_all(name, "$1 $2").replace(['_', '-'], " ")
}

/// Lower case, without accents, and with look-alike letters as Latin ones.
pub(super) fn folded(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    let mut plain = String::with_capacity(text.len());
    for letter in text.to_lowercase().chars() {
        match letter {
            'ı' => plain.push('i'),
            'ß' => plain.push_str("ss"),
            'ى' => plain.push('ي'),
            '\u{901}' => plain.push('\u{902}'),
            // A Turkish dot, and a Hindi one that writers often leave out.
            '\u{307}' | '\u{93C}' => {}
            'à'..='ž' | 'ё' => {
                let base = DecomposingNormalizerBorrowed::new_nfd().normalize_iter([letter].into_iter()).next();
                plain.extend(base.map(as_latin));
            }
            _ => plain.push(as_latin(letter)),
        }
    }
    plain
}

fn as_latin(letter: char) -> char {
    if !('α'..='ԝ').contains(&letter) {
        return letter;
    }
    let mut pairs = LOOK_ALIKES.0.chars().zip(LOOK_ALIKES.1.chars());
    pairs.find(|(other, _)| *other == letter).map_or(letter, |(_, latin)| latin)
}

/// Where spaces do not mark off words and their particles, each character counts as a word.
pub(super) fn stands_alone(letter: char) -> bool {
    matches!(letter, '\u{3040}'..='\u{30FF}' | '\u{3400}'..='\u{9FFF}' | '\u{AC00}'..='\u{D7AF}')
}

pub(super) fn words(sentence: &str) -> Vec<Word> {
    let mut words: Vec<Word> = Vec::new();
    let mut clause = 0;
    let mut is_in_word = false;
    for (start, letter) in sentence.char_indices() {
        // The second is Hindi's virama, which joins two letters.
        if !letter.is_alphanumeric() && letter != '\u{94D}' {
            is_in_word = false;
            clause += usize::from(",،、:;()[]<>—–\n".contains(letter));
            continue;
        }
        match words.last_mut() {
            Some(word) if is_in_word && !stands_alone(letter) => word.text.push(letter),
            _ => words.push(Word { text: letter.to_string(), start, clause }),
        }
        is_in_word = !stands_alone(letter);
    }
    words
}
