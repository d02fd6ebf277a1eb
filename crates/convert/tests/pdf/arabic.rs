//! Right-to-left text comes back in logical order.

use crate::building::{Pdf, glyphs};
use crate::html_of;

/// The pieces as they stand from left to right. Each Arabic one is given as it is read.
fn drawn(pieces: &[&str]) -> String {
    let is_arabic = |piece: &str| !piece.is_ascii();
    pieces
        .iter()
        .map(|piece| if is_arabic(piece) { piece.chars().rev().collect() } else { (*piece).to_owned() })
        .collect()
}

#[test]
fn a_line_is_read_from_the_right_with_its_numbers_and_latin_words_from_the_left() {
    let cases: [(&[&str], &str); 9] = [
        (&[".", "مرحبا بكم"], "مرحبا بكم."),
        (&["هنا", " API abc ", "استخدم"], "استخدم API abc هنا"),
        (&["نقطة", " 1,250.5 ", "سجل"], "سجل 1,250.5 نقطة"),
        (&["2018 - 1958 ", "عاش"], "عاش 1958 - 2018"),
        (&["%50 ", "نسبة"], "نسبة 50%"),
        (&["هنا", " abc(1) ", "استخدم"], "استخدم abc(1) هنا"),
        // A bracket may be named as it looks, or as it was typed.
        (&["هنا", " (", "جديد", ") ", "كتاب"], "كتاب (جديد) هنا"),
        (&["هنا", " )", "جديد", "( ", "كتاب"], "كتاب (جديد) هنا"),
        (&["abc abc ", "مرحبا بكم", " API abc."], "abc abc مرحبا بكم API abc."),
    ];
    for (pieces, read) in cases {
        assert_eq!(html_of(&Pdf::of(&[&glyphs(100, 600, &drawn(pieces))])), format!("<p>{read}</p>"));
    }
}

#[test]
fn ligatures_presentation_forms_and_vowel_signs_become_plain_letters_in_order() {
    for (word, read) in [
        ("س\u{FEFB}م", "سلام"),
        ("\u{FEE3}\u{FEAE}\u{FEA3}\u{FE92}\u{FE8E}", "مرحبا"),
        ("ك\u{64E}ت\u{64E}ب", "ك\u{64E}ت\u{64E}ب"),
    ] {
        assert_eq!(html_of(&Pdf::of(&[&glyphs(100, 600, &drawn(&[word]))])), format!("<p>{read}</p>"));
    }
}

#[test]
fn actual_text_names_what_glyphs_stand_for() {
    let spoken = format!("/Span << /ActualText <FEFF06440627> >> BDC {} EMC ", glyphs(106, 600, "a"));
    let content = [glyphs(100, 600, "م"), spoken, glyphs(112, 600, "س")].concat();
    assert_eq!(html_of(&Pdf::of(&[&content])), "<p>سلام</p>");
}

#[test]
fn words_that_are_drawn_one_by_one_from_the_right_are_read_the_same() {
    let content = [glyphs(200, 600, &drawn(&["استخدم"])), glyphs(176, 600, "API"), glyphs(152, 600, &drawn(&["هنا"]))];
    assert_eq!(html_of(&Pdf::of(&[&content.concat()])), "<p>استخدم API هنا</p>");
}

#[test]
fn a_word_that_is_stretched_to_justify_its_line_stays_whole() {
    let content = [glyphs(100, 600, &drawn(&["رك بحت"])), glyphs(140, 600, &drawn(&["مح"]))];
    assert_eq!(html_of(&Pdf::of(&[&content.concat()])), "<p>محرك بحت</p>");
}

#[test]
fn the_right_column_of_an_arabic_page_is_read_first() {
    let column = |x, words: [&str; 3]| {
        String::from_iter((0..).zip(words).map(|(row, word)| glyphs(x, 600 - 14 * row, &drawn(&[word]))))
    };
    let (left, right) = (column(100, ["أربعة", "خمسة", "ستة"]), column(400, ["واحد", "إتنان", "تلاتة"]));
    for content in [format!("{left}{right}"), format!("{right}{left}")] {
        let html = html_of(&Pdf::of(&[&content])).replace("</p><p>", " ");
        assert_eq!(html, "<p>واحد إتنان تلاتة أربعة خمسة ستة</p>");
    }
}
