//! A language's name and its direction.

use scopewell_scope::Language;

/// As its own speakers write it, with any region or script after it.
pub(super) fn name_of(language: &Language) -> String {
    let known =
        isolang::Language::from_639_1(language.primary()).or_else(|| isolang::Language::from_639_3(language.primary()));
    let Some(name) = known.and_then(|known| known.to_autonym()) else { return language.to_string() };
    // Some come with a transcription or a second name.
    let mut letters = name.split([',', '(', ';']).next().unwrap_or(name).trim().chars();
    let name = String::from_iter(letters.next().into_iter().flat_map(char::to_uppercase).chain(letters));
    match language.as_str().split_once('-') {
        Some((_, variety)) => format!("{name} ({variety})"),
        None => name,
    }
}

pub(super) fn direction_of(language: &Language) -> &'static str {
    if language.is_right_to_left() { "rtl" } else { "ltr" }
}
