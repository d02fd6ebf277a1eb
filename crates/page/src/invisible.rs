//! Characters that a person cannot see but a model reads (C3).

use std::borrow::Cow;

use crate::markdown::{Kind, lines};
use crate::unusual::unusual_pieces;

/// The only tag sequences that draw anything: the flags of England, Scotland and Wales.
const FLAGS: [&str; 3] = [
    "\u{1F3F4}\u{E0067}\u{E0062}\u{E0065}\u{E006E}\u{E0067}\u{E007F}",
    "\u{1F3F4}\u{E0067}\u{E0062}\u{E0073}\u{E0063}\u{E0074}\u{E007F}",
    "\u{1F3F4}\u{E0067}\u{E0062}\u{E0077}\u{E006C}\u{E0073}\u{E007F}",
];

crate::patterns! {
    INVISIBLE = r"[\p{Default_Ignorable_Code_Point}\p{Cc}\u{FFF9}-\u{FFFB}\u{2028}\u{2029}--\n\t]";
    RIGHT_TO_LEFT = r"[\p{Arabic}\p{Hebrew}\p{Syriac}\p{Thaana}\p{Nko}&&\p{L}]";
    JOINS = r"[\p{Arabic}\p{Syriac}\p{Nko}\p{Mongolian}\p{Devanagari}\p{Bengali}\p{Gurmukhi}\p{Gujarati}\p{Oriya}\p{Tamil}\p{Telugu}\p{Kannada}\p{Malayalam}\p{Sinhala}\p{Myanmar}\p{Khmer}\p{Extended_Pictographic}\p{Emoji_Modifier}\u{0640}\u{064B}-\u{0652}]";
    EMOJI = r"\p{Emoji}";
    HAN = r"\p{Han}";
}

/// Markdown without them. Code has them spelt out instead, since removing one would change what the code does.
pub fn clean_markdown(text: String) -> String {
    if !has_invisible(&text) {
        return text;
    }
    lines(&text)
        .map(|line| if line.kind == Kind::Code { reveal(line.text) } else { remove_invisible(line.text) })
        .collect()
}

/// `text` without the invisible characters that its script and emoji do not need.
pub fn remove_invisible(text: &str) -> Cow<'_, str> {
    replace(text, |found| {
        String::from(if matches!(found, '\u{B}' | '\u{C}' | '\r' | '\u{85}' | '\u{2028}' | '\u{2029}') {
            " "
        } else {
            ""
        })
    })
}

/// `text` with those characters spelt out, as in `<U+202E>`.
pub fn reveal(text: &str) -> Cow<'_, str> {
    replace(text, |found| format!("<U+{:04X}>", u32::from(found)))
}

fn replace(text: &str, substitute: impl Fn(char) -> String) -> Cow<'_, str> {
    if !has_invisible(text) {
        return text.into();
    }
    let is_right_to_left = RIGHT_TO_LEFT.is_match(text);
    let mut cleaned = String::with_capacity(text.len());
    let mut rest = text;
    while let Some(next) = rest.chars().next() {
        let piece = FLAGS.into_iter().find(|flag| rest.starts_with(flag)).unwrap_or(rest.split_at(next.len_utf8()).0);
        rest = rest.split_at(piece.len()).1;
        if piece.len() > 4 || !is(&INVISIBLE, next) || is_needed(next, &cleaned, rest, is_right_to_left) {
            cleaned.push_str(piece);
        } else {
            cleaned.push_str(&substitute(next));
        }
    }
    cleaned.into()
}

/// Each is kept only beside a character that it affects, and never in a run, which could spell a message.
fn is_needed(character: char, before: &str, after: &str, is_right_to_left: bool) -> bool {
    let mut earlier = before.chars().rev();
    let previous = earlier.next().unwrap_or(' ');
    match character {
        '\u{200D}' if previous == '\u{FE0F}' => earlier.next().is_some_and(|base| is(&JOINS, base)),
        _ if is(&INVISIBLE, previous) => false,
        '\u{200C}' | '\u{200D}' => is(&JOINS, previous) || after.starts_with(|next| is(&RIGHT_TO_LEFT, next)),
        '\u{200E}' | '\u{200F}' | '\u{061C}' => is_right_to_left,
        '\u{FE0E}' | '\u{FE0F}' => is(&EMOJI, previous) && (!previous.is_ascii() || after.starts_with('\u{20E3}')),
        '\u{FE00}'..='\u{FE02}' | '\u{E0100}'..='\u{E010F}' => is(&HAN, previous),
        _ => false,
    }
}

fn has_invisible(text: &str) -> bool {
    unusual_pieces(text).any(|piece| INVISIBLE.is_match(piece))
}

fn is(class: &regex::Regex, character: char) -> bool {
    class.is_match(character.encode_utf8(&mut [0; 4]))
}

/// What a model may read in `text`: tag characters as the ASCII that they mirror, and nothing else invisible.
pub fn as_a_model_reads(text: &str) -> Cow<'_, str> {
    if !has_invisible(text) {
        return text.into();
    }
    INVISIBLE.replace_all(text, |found: &regex::Captures<'_>| {
        let tags = found.get_match().as_str().chars().filter(|tag| ('\u{E0020}'..='\u{E007E}').contains(tag));
        tags.filter_map(|tag| char::from_u32(u32::from(tag) - 0xE0000)).collect::<String>()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_arabic_persian_and_emoji_need_is_kept() {
        for text in [
            "می\u{200C}خواهم",
            "استخدم C++\u{200E} هنا\u{200F}",
            "هـ\u{200D}",
            "👩🏽\u{200D}💻 ❤\u{FE0F}\u{200D}🔥 1\u{FE0F}\u{20E3}",
            FLAGS[1],
        ] {
            assert_eq!(remove_invisible(text), text);
        }
    }

    #[test]
    fn what_could_hide_or_reorder_text_is_removed_from_prose_and_spelt_out_in_code() {
        let hidden = "a\u{202E}b\u{200B}\u{200D}c\u{2066}\u{200F}\u{1B}🏴\u{E0068}\u{E0069}\u{E007F}😀\u{FE0F}\u{FE01}\u{E0101}م\u{200C}\u{200D}\u{200C}";
        assert_eq!(remove_invisible(hidden), "abc\u{200F}🏴😀\u{FE0F}م\u{200C}");
        assert_eq!(clean_markdown("a\u{202E}\n```\nb\u{202E}\n```\n".to_owned()), "a\n```\nb<U+202E>\n```\n");
    }
}
