//! Arabic spelling variants and light stemming.
//!
//! The Snowball stemmer misses a conjunction before the article (والكتاب), and gives إعدادات and الإعدادات
//! different stems, so prefixes are handled here.

const MIN_STEM_LETTERS: usize = 3;
const CONJUNCTIONS: [char; 2] = ['و', 'ف'];
const PREPOSITIONS: [char; 3] = ['ب', 'ك', 'ل'];
/// The article, alone and after each preposition.
const ARTICLES: [&str; 4] = ["ال", "بال", "كال", "لل"];
const OWNERS: [&str; 7] = ["ك", "كم", "نا", "هما", "ه", "ها", "هم"];
/// "My" and the dual after a feminine noun, and the persons of a verb, in which people tell what they did.
const OTHER_ENDINGS: [&str; 6] = ["تي", "تان", "تين", "ني", "وا", "ت"];
/// Pronouns, then plural and dual endings, then the feminine and adjectival ones, as spelt after [`fold`].
const SUFFIXES: [&[&str]; 4] = [&["ها", "هم"], &["ات", "ون", "ين", "ان"], &["ه", "ا"], &["ي"]];

/// Many roots have a long vowel as one of their three letters.
const MIN_SKELETON_LETTERS: usize = 2;
const LONG_VOWELS: [char; 3] = ['ا', 'و', 'ي'];
/// They make verbs, verbal nouns and participles from a root.
const DERIVING_PREFIXES: [&str; 7] = ["است", "مست", "يست", "تست", "ت", "م", "ن"];

pub(super) fn is_letter(character: char) -> bool {
    matches!(character, '\u{610}'..='\u{65F}' | '\u{66E}'..='\u{6EF}' | '\u{6FA}'..='\u{6FF}' | '\u{750}'..='\u{77F}'
        | '\u{FB50}'..='\u{FDFF}' | '\u{FE70}'..='\u{FEFC}')
}

/// One spelling for letters that writers interchange. Diacritics and tatweel are dropped.
pub(super) fn fold(character: char) -> Option<char> {
    Some(match character {
        '\u{610}'..='\u{61A}' | '\u{640}' | '\u{64B}'..='\u{65F}' | '\u{670}' | '\u{6D6}'..='\u{6ED}' => return None,
        'أ' | 'إ' | 'آ' | 'ٱ' => 'ا',
        'ى' | 'ی' => 'ي',
        'ؤ' | 'ئ' => 'ء',
        'ة' => 'ه',
        'ک' => 'ك',
        '\u{660}'..='\u{669}' | '\u{6F0}'..='\u{6F9}' => char::from_digit(u32::from(character) & 0xF, 10)?,
        _ => character,
    })
}

/// The stems that a folded word may have.
///
/// The article is unmistakable. A lone first letter is not: و is "and" in وكتاب but part of the word in وكيل,
/// so both readings are kept.
pub(super) fn stems(word: &str) -> Vec<&str> {
    let after_conjunction = word.strip_prefix(CONJUNCTIONS);
    let mut readings: Vec<&str> = match without_article(word).or_else(|| without_article(after_conjunction?)) {
        // What remains may itself begin like the article: الألعاب must meet ألعاب.
        Some(noun) => {
            // In للغة the article's ل and the noun's are written as one.
            let merged = after_conjunction.unwrap_or(word).strip_prefix('ل').filter(|rest| rest.starts_with('ل'));
            [without_article(noun).unwrap_or(noun)].into_iter().chain(merged).collect()
        }
        None => {
            let after_preposition = after_conjunction.unwrap_or(word).strip_prefix(PREPOSITIONS);
            let shorter = [after_conjunction, after_preposition].into_iter().flatten();
            let bare = Vec::from_iter([word].into_iter().chain(shorter.filter(|rest| letters(rest) >= 2)));
            bare.iter().copied().chain(bare.iter().copied().filter_map(without_ending)).collect()
        }
    };
    readings.iter_mut().for_each(|reading| *reading = without_suffixes(reading));
    readings.dedup();
    readings
}

/// Roughly a stem's root: what أثبت, تثبيت and مثبت share, and حقل with its plural حقول.
pub(super) fn skeleton(stem: &str) -> Option<String> {
    let strong = |text: &str| text.chars().filter(|letter| !LONG_VOWELS.contains(letter)).collect::<String>();
    let mut without_prefix =
        DERIVING_PREFIXES.iter().filter_map(|prefix| stem.strip_prefix(prefix)).chain([stem]).map(strong);
    without_prefix.find(|skeleton| letters(skeleton) >= MIN_SKELETON_LETTERS).map(|skeleton| format!("√{skeleton}"))
}

/// A word as it is, and without each thing that may be attached before it.
pub(super) fn without_prefixes(word: &str) -> Vec<&str> {
    let after_conjunction = word.strip_prefix(CONJUNCTIONS);
    match without_article(word).or_else(|| without_article(after_conjunction?)) {
        Some(noun) => vec![noun],
        None => [Some(word), after_conjunction, word.strip_prefix(PREPOSITIONS)].into_iter().flatten().collect(),
    }
}

fn without_article(word: &str) -> Option<&str> {
    ARTICLES.iter().find_map(|article| word.strip_prefix(article)).filter(|rest| letters(rest) >= 2)
}

/// The noun in مشروعك, that in ذاكرتها, whose ة has become ت, and the verb in حذفت.
fn without_ending(word: &str) -> Option<&str> {
    let others = OTHER_ENDINGS.iter().filter(|_| !word.ends_with("ات") && !word.ends_with("اتي"));
    let noun = others.chain(&OWNERS).find_map(|owner| word.strip_suffix(owner))?;
    Some(noun.strip_suffix('ت').filter(|_| !noun.ends_with("ات")).unwrap_or(noun))
        .filter(|noun| letters(noun) >= MIN_STEM_LETTERS)
}

fn without_suffixes(word: &str) -> &str {
    SUFFIXES.iter().fold(word, |word, suffixes| {
        let stem = suffixes.iter().find_map(|suffix| word.strip_suffix(suffix));
        stem.filter(|stem| letters(stem) >= MIN_STEM_LETTERS).unwrap_or(word)
    })
}

fn letters(word: &str) -> usize {
    word.chars().count()
}
