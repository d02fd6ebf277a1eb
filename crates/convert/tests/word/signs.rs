//! Units and exponents arrive as they show.

use crate::*;

fn font(name: &str) -> String {
    format!(r#"<w:rFonts w:ascii="{name}" w:hAnsi="{name}"/>"#)
}

#[test]
fn text_in_a_font_of_signs_is_the_signs_that_it_shows() {
    let styles = style("Greek", &format!("<w:rPr>{}</w:rPr>", font("Symbol")));
    for (sign, shown, doubts) in [
        (run(&font("Symbol"), "m"), "μ", 0),
        (run(&font("Symbol"), "\u{F06D}"), "μ", 0),
        (run(&font("Symbol"), "μ"), "μ", 0),
        (run(&font("Symbol"), "£ ±2 W~¥åþ"), "≤ ±2 Ω∼∞∑⎭", 0),
        (run(&set("rStyle", "Greek"), "m"), "μ", 0),
        (run(&(set("rStyle", "Greek") + &font("Segoe UI Symbol")), "m"), "m", 0),
        (r#"<w:r><w:sym w:font="Symbol" w:char="F0BB"/></w:r>"#.to_owned(), "≈", 0),
        (run(&font("Wingdings"), "ü\u{F0A8}"), "✓☐", 0),
        (run(&font("Wingdings 2"), "R"), "☒", 0),
        (run(&font("Wingdings"), "m"), "\u{FFFD}", 1),
        (run("", "\u{F06D}"), "\u{FFFD}", 1),
    ] {
        let converted = convert(&paragraph("", &[run("", "5 "), sign, run("", "g")].concat()), &[("styles", &styles)]);
        assert_eq!((converted.html, converted.doubts.len()), (format!("<p>5 {shown}g</p>\n"), doubts));
    }
}

#[test]
fn text_that_is_raised_or_lowered_from_its_line_is_a_superscript_or_a_subscript() {
    let at = |position, size, text| run(&(set("position", position) + &set("sz", size)), text);
    for (level, shifted, wanted) in [
        ("0", at("8", "16", "6"), "10<sup>6</sup>"),
        ("0", at("3pt", "24", "6"), "10<sup>6</sup>"),
        ("0", at("-1", "19", "6"), "10<sub>6</sub>"),
        ("0", at("1", "24", "6"), "106"),
        ("8", at("8", "24", "6"), "106"),
    ] {
        assert_eq!(html(&paragraph("", &(at(level, "24", "10") + &shifted)), &[]), format!("<p>{wanted}</p>"));
    }
}
