//! Makes up values that look like a real one and name nothing.

use std::ops::RangeInclusive;

/// Two of each kind, so that what a server derives from its input can be told from what it knows.
const DIGITS: [&str; 3] = ["987365214", "986475321", "975836412"];
const HEX_LETTERS: [&str; 3] = ["fedcab", "dafbec", "cbfade"];
const LETTERS: [&str; 3] = ["zqxjvk", "xkqzjw", "qjzvxy"];
/// A server may treat a query by its script, so nonsense keeps to it: Greek, Cyrillic, Hebrew, Arabic, Devanagari, Thai,
/// kana, Han and Hangul.
const OTHER_LETTERS: [(RangeInclusive<char>, [&str; 3]); 9] = [
    ('\u{370}'..='\u{3FF}', ["ψξζφχθ", "ξθψχζφ", "ζχξθφψ"]),
    ('\u{400}'..='\u{52F}', ["щжцфхш", "жшщхцф", "цхжшфщ"]),
    ('\u{590}'..='\u{5FF}', ["זצטגקס", "צסזקטג", "טקצסגז"]),
    ('\u{600}'..='\u{6FF}', ["ظغضذخث", "غثظخضذ", "ضخغثذظ"]),
    ('\u{900}'..='\u{97F}', ["झढठघछथ", "ढथझछठघ", "ठछढथघझ"]),
    ('\u{E00}'..='\u{E7F}', ["ฌฏฒฬฮฐ", "ฏฐฌฮฒฬ", "ฒฮฏฐฬฌ"]),
    ('\u{3040}'..='\u{30FF}', ["ゐゑヰヱゎヂ", "ゑヂゐゎヰヱ", "ヰゎゑヂヱゐ"]),
    ('\u{4E00}'..='\u{9FFF}', ["龘靐齉爩鱻麤", "靐麤龘鱻齉爩", "齉鱻靐麤爩龘"]),
    ('\u{AC00}'..='\u{D7A3}', ["뷁쀍똠퓱쒫햏", "쀍햏뷁쒫똠퓱", "똠쒫쀍햏퓱뷁"]),
];
/// An id with fewer digits is likely to have a neighbour of every value.
pub(crate) const FEWEST_DIGITS: usize = 3;

crate::patterns! {
    /// The last word before a mailbox's domain or a file's extension.
    LAST_WORD = r"\A(?s:(.*?))([\p{L}\p{N}]+)(@.*|\.\p{L}{2,4}|[^\p{L}\p{N}]*)\z";
    NUMBERED = r"\A(\p{L}*)([0-9]+)\z";
    WORD = r"[\p{L}\p{N}]+";
}

/// Two ids in the shape of `id`, with the same prefix.
pub(crate) fn absent_ids(id: &str) -> [String; 2] {
    let Some((_, [before, word, after])) = LAST_WORD.captures(id).map(|found| found.extract()) else {
        return [format!("{id}absent"), format!("{id}unknown")];
    };
    let is_bare = before.is_empty() && after.is_empty();
    two_other_than(id, |variant| format!("{before}{}{after}", changed(word, variant, is_bare)))
}

/// Two queries that keep the words which `is_known`, and have nonsense for the others. `None` if it knows them all.
pub(crate) fn absent_queries(query: &str, is_known: impl Fn(&str) -> bool) -> Option<[String; 2]> {
    if WORD.find_iter(query).all(|word| is_known(word.as_str())) {
        return None;
    }
    Some(two_other_than(query, |variant| {
        let nonsense = |found: &regex::Captures<'_>| match found.get_match().as_str() {
            word if is_known(word) => word.to_owned(),
            word => nonsense_like(word, variant),
        };
        WORD.replace_all(query, nonsense).into_owned()
    }))
}

fn nonsense_like(word: &str, variant: usize) -> String {
    let length = word.chars().count();
    match OTHER_LETTERS.iter().find(|(script, _)| word.starts_with(|first| script.contains(&first))) {
        Some((_, letters)) => endless(letters, variant).take(length).collect(),
        None => scrambled(word, variant, length),
    }
}

fn two_other_than(real: &str, make: impl Fn(usize) -> String) -> [String; 2] {
    let other = |variant| Some(make(variant)).filter(|made| made != real).unwrap_or_else(|| make(2));
    [other(0), other(1)]
}

fn changed(word: &str, variant: usize, is_bare: bool) -> String {
    let Some((_, [letters, digits])) = NUMBERED.captures(word).map(|found| found.extract()) else {
        return scrambled(word, variant, LETTERS[0].len());
    };
    // A plain number has no width to keep, and the largest is the least likely to be taken.
    let least = if is_bare && letters.is_empty() && !digits.starts_with('0') { DIGITS[0].len() } else { FEWEST_DIGITS };
    letters.chars().chain(endless(&DIGITS, variant).take(digits.len().max(least))).collect()
}

/// Replaces the last `count` characters, each with one of its own class.
fn scrambled(word: &str, variant: usize, count: usize) -> String {
    let is_hex = word.chars().all(|next| next.is_ascii_hexdigit()) && word.contains(|next: char| next.is_ascii_digit());
    let letters = endless(if is_hex { &HEX_LETTERS } else { &LETTERS }, variant);
    let kept = word.chars().count().saturating_sub(count);
    let replaced = word.chars().skip(kept).zip(endless(&DIGITS, variant).zip(letters));
    let replaced = replaced.map(|(old, (digit, letter))| match old {
        old if old.is_numeric() => digit,
        old if old.is_uppercase() => letter.to_ascii_uppercase(),
        _ => letter,
    });
    word.chars().take(kept).chain(replaced).collect()
}

fn endless(kinds: &[&'static str; 3], variant: usize) -> impl Iterator<Item = char> + use<> {
    kinds.get(variant).copied().unwrap_or_default().chars().cycle()
}
