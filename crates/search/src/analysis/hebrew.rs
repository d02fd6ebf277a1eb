//! Hebrew points, prefixes and endings.

const MIN_STEM_LETTERS: usize = 3;
/// What may be attached before a word, in this order: "and", "that" or "when", a preposition, and the article.
const PREFIXES: [&[&str]; 4] = [&["ו"], &["כש", "ש"], &["ב", "כ", "ל", "מ"], &["ה"]];
/// The plurals and the feminine, as spelt after [`fold`].
const ENDINGS: [&str; 5] = ["אות", "ימ", "ות", "ה", "ת"];
/// A word with points is spelt without these.
const VOWEL_LETTERS: [char; 2] = ['ו', 'י'];

pub(super) fn is_letter(character: char) -> bool {
    matches!(character, '\u{5D0}'..='\u{5F2}' | '\u{FB1D}'..='\u{FB4F}')
}

/// Points and cantillation are dropped, and a final letter takes its usual form.
pub(super) fn fold(character: char) -> Option<char> {
    Some(match character {
        '\u{591}'..='\u{5C7}' => return None,
        'ך' => 'כ',
        'ם' => 'מ',
        'ן' => 'נ',
        'ף' => 'פ',
        'ץ' => 'צ',
        _ => character,
    })
}

/// The stems that a folded word may have. No prefix is unmistakable: ש is "that" in שכתב but part of the word in שרת.
pub(super) fn stems(word: &str) -> Vec<&str> {
    let mut readings = vec![word];
    for prefixes in PREFIXES {
        let shorter = readings.iter().filter_map(|rest| prefixes.iter().find_map(|prefix| rest.strip_prefix(prefix)));
        readings.extend(Vec::from_iter(shorter.filter(|rest| rest.chars().count() >= 2)));
    }
    let mut stems = Vec::from_iter(readings.into_iter().map(without_ending));
    stems.sort_unstable();
    stems.dedup();
    stems
}

/// What a stem's full and short spellings share.
pub(super) fn skeleton(stem: &str) -> Option<String> {
    let strong = stem.replace(VOWEL_LETTERS, "");
    (strong.chars().count() >= 2).then(|| format!("√{strong}"))
}

fn without_ending(word: &str) -> &str {
    let mut stems = ENDINGS.iter().filter_map(|ending| word.strip_suffix(ending));
    stems.find(|stem| stem.chars().count() >= MIN_STEM_LETTERS).unwrap_or(word)
}
