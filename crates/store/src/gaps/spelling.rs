//! One spelling for the ways in which people type a question.

use icu_normalizer::ComposingNormalizerBorrowed;
use scopewell_page::invisible::remove_invisible;

/// Those that end a sentence. `C++`, `C#` and `run()` keep theirs.
const FINAL_MARKS: [char; 16] = [' ', '.', ',', ':', ';', '!', '?', '؟', '،', '؛', '۔', '。', '、', '।', '¿', '¡'];

/// Without the characters that could hide a secret from a pattern, or drive a terminal.
pub(super) fn visible(text: &str) -> String {
    ComposingNormalizerBorrowed::new_nfkc().normalize(&remove_invisible(text)).into_owned()
}

/// In small letters, on one line, and without its final punctuation.
pub(super) fn common(text: &str) -> String {
    let line = text.to_lowercase().split_whitespace().collect::<Vec<_>>().join(" ");
    line.trim_start_matches(['¿', '¡', ' ']).trim_end_matches(FINAL_MARKS).to_owned()
}
