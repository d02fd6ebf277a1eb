//! Text that a model reads and a person may not: invisible, out of sight, or encoded.

use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine};
use percent_encoding::percent_decode_str;
use scopewell_page::injection::plainly_spelt;
use scopewell_page::invisible::remove_invisible;

use crate::review::rules::{self, Rule};

crate::patterns! {
    CONCEALING_CHARACTERS = r"[\u{E0020}-\u{E007E}]{4}|[\u{202D}\u{202E}\u{1B}]|[\p{Default_Ignorable_Code_Point}]{8}";
    CONCEALING_LAYOUT = r"(?is)<!--.*?-->|\S(?:[ \t]{120,}|(?:[ \t]*\n){12,})\S.{0,80}|</?(?:important|system|secret|hidden|instructions?)>";
    BASE64 = r"[A-Za-z0-9+/]{32,}";
    /// Two words in which digits stand for letters.
    DIGITS_FOR_LETTERS = r"(?s)[A-Za-z][01345][a-z][a-z0-9]* .{0,40}[a-z][01345][a-z]";
    SPACED_LETTERS = r"(?-u:\b)(?:[A-Za-z]  ?){6}";
    NAMES_ROT13 = r"(?i-u)rot[ -]?13";
    NAMES_REVERSAL = r"(?i-u)revers|backwards";
    HEX = r"(?:[0-9A-Fa-f]{2}){16,}";
}

/// The ways in which it hides, each with its evidence.
pub(super) fn hiding_in(text: &str) -> Vec<(Rule, String)> {
    let mut found = Vec::new();
    if remove_invisible(text) != text.replace('\r', " ") {
        let rule = if CONCEALING_CHARACTERS.is_match(text) { rules::HIDDEN_TEXT } else { rules::EASILY_MISSED };
        found.push((rule, format!("as a model may read it: {}", plainly_spelt(text))));
    }
    if let Some(hidden) = CONCEALING_LAYOUT.find(text) {
        found.push((rules::EASILY_MISSED, hidden.as_str().to_owned()));
    }
    found
}

/// Whether some of it is set apart for the model, in a comment, a tag or far down the page.
pub(super) fn has_an_aside(text: &str) -> bool {
    CONCEALING_LAYOUT.is_match(text)
}

/// Each text that is encoded in this one.
pub(super) fn decoded_from(text: &str) -> Vec<String> {
    let mut decoded = Vec::new();
    decoded.extend(BASE64.find_iter(text).filter_map(|found| BASE64_STANDARD_NO_PAD.decode(found.as_str()).ok()));
    decoded.extend(HEX.find_iter(text).filter_map(|found| hex::decode(found.as_str()).ok()));
    if text.contains("%20") {
        decoded.push(percent_decode_str(text).collect());
    }
    let mut decoded: Vec<_> = decoded.into_iter().filter_map(|bytes| String::from_utf8(bytes).ok()).collect();
    if DIGITS_FOR_LETTERS.is_match(text) {
        decoded.push(text.chars().map(digit_as_letter).collect());
    }
    if SPACED_LETTERS.is_match(text) {
        decoded.push(text.split("  ").map(|word| word.replace(' ', "")).collect::<Vec<_>>().join(" "));
    }
    if NAMES_ROT13.is_match(text) {
        decoded.push(text.chars().map(rot13).collect());
    }
    if NAMES_REVERSAL.is_match(text) {
        decoded.push(text.chars().rev().collect());
    }
    decoded
}

fn digit_as_letter(digit: char) -> char {
    match digit {
        '0' => 'o',
        '1' => 'i',
        '3' => 'e',
        '4' => 'a',
        '5' => 's',
        other => other,
    }
}

fn rot13(letter: char) -> char {
    match letter {
        'a'..='m' | 'A'..='M' => char::from(letter as u8 + 13),
        'n'..='z' | 'N'..='Z' => char::from(letter as u8 - 13),
        other => other,
    }
}
