//! Headings, paragraphs, columns, lists, code and tables.

use scopewell_convert::take_page_marks;

use crate::building::{Pdf, glyphs, set_in, stream, text};
use crate::{convert, html_of};

const PROSE: &str = "The body of this page is in ordinary type, and there is much of it.";

fn lines(x: i32, y: i32, lines: &[&str]) -> Vec<String> {
    (0..).zip(lines).map(|(row, line)| text(x, y - 14 * row, line)).collect()
}

#[test]
fn larger_type_makes_headings() {
    let content = [
        set_in("/B 24", 50, 700, "Handbook"),
        set_in("/B 16", 50, 660, "Leave"),
        text(50, 630, PROSE),
        set_in("/B 12", 50, 600, "Sick days"),
        text(50, 580, PROSE),
    ];
    let wanted = format!("<h1>Handbook</h1><h2>Leave</h2><p>{PROSE}</p><h3>Sick days</h3><p>{PROSE}</p>");
    assert_eq!(html_of(&Pdf::of(&[&content.concat()])), wanted);
}

#[test]
fn bookmarks_and_tags_make_headings_in_any_type() {
    let tagged = format!("/H3 << /MCID 0 >> BDC {} EMC", text(50, 600, "Tagged"));
    let first = lines(50, 700, &["1 Leave", PROSE]).concat();
    let mut pdf = Pdf::of(&[&first, &(lines(50, 700, &["Sick days", PROSE]).concat() + &tagged)]);
    pdf.objects = vec![
        b"<< /Title (Leave) /Dest [101 0 R /Fit] /First 11 0 R /Next 10 0 R >>".to_vec(),
        b"<< /Title (Sick days) /A << /S /GoTo /D (sick) >> >>".to_vec(),
    ];
    pdf.catalogue = "/Outlines << /First 10 0 R >> /Names << /Dests << /Names [(sick) [102 0 R /Fit]] >> >>".to_owned();
    assert_eq!(html_of(&pdf), format!("<h1>1 Leave</h1><p>{PROSE}</p><h2>Sick days</h2><p>{PROSE}</p><h3>Tagged</h3>"));
}

#[test]
fn columns_are_read_one_after_another_however_they_are_drawn() {
    let left = ["one and the words that fill it", "two and the words that fill it", "six and the words that fill it"];
    let right = ["ten and the words that fill it", "red and the words that fill it", "end and the words that fill it."];
    let (on_left, on_right) = (lines(50, 600, &left), lines(250, 600, &right));
    let by_rows = String::from_iter(on_left.iter().zip(&on_right).map(|(left, right)| format!("{left}{right}")));
    for columns in [on_left.concat() + &on_right.concat(), on_right.concat() + &on_left.concat(), by_rows] {
        let content = [text(50, 500, PROSE), columns, text(50, 630, PROSE)].concat();
        let wanted = format!("<p>{PROSE}</p><p>{} {}</p><p>{PROSE}</p>", left.join(" "), right.join(" "));
        assert_eq!(html_of(&Pdf::of(&[&content])), wanted);
    }
}

#[test]
fn a_table_is_read_by_rows_and_goes_on_over_a_page_without_its_repeated_header() {
    let row = |y, cells: [&[&str]; 3]| {
        String::from_iter((0..).zip(cells).map(|(at, cell)| lines(50 + 150 * at, y, cell).concat()))
    };
    let header = row(600, [&["Plan"], &["Seats"], &["Note"]]);
    let first = header.clone() + &row(570, [&["Free"], &["5"], &["for small", "teams"]]);
    let second = header + &row(570, [&["Pro"], &[], &["none"]]);
    let rows = ["Plan|Seats|Note", "Free|5|for small teams", "Pro||none"];
    let rows = rows.map(|row| format!("<tr><td>{}</td></tr>", row.replace('|', "</td><td>")));
    assert_eq!(html_of(&Pdf::of(&[&first, &second])), format!("<table>{}</table>", rows.concat()));
}

#[test]
fn lists_code_links_and_exponents_keep_their_form() {
    let item = |x, y, marker, words| text(x, y, marker) + &text(x + 20, y, words);
    let content = [
        text(50, 730, PROSE),
        item(50, 700, "\\225", "Fruit"),
        item(70, 686, "\\225", "Apples"),
        item(50, 672, "\\225", "Bread"),
        item(50, 640, "7.", "Seventh"),
        set_in("/M 10", 50, 600, "if a < b:"),
        set_in("/M 10", 74, 588, "go  =  1"),
        "BT /F 12 Tf 50 550 Td (See ) Tj /M 12 Tf (max_rpm) Tj /F 12 Tf ( or 10) Tj /F 8 Tf 5 Ts (6) Tj ET".to_owned(),
    ];
    let mut pdf = Pdf::of(&[&content.concat()]);
    let link = |place, address| format!("<< /Subtype /Link /Rect [{place}] /A << /S /URI /URI ({address}) >> >>");
    pdf.pages[0].1 = format!(
        "/Annots [{} {}]",
        link("48 545 72 562", "https://a.example/?b&c"),
        link("0 635 600 655", "javascript:go")
    );
    let wanted = format!(
        "<p>{PROSE}</p><ul><li>Fruit<ul><li>Apples</li></ul></li><li>Bread</li></ul><p>7. Seventh</p>\
         <pre>if a &lt; b:\n    go  =  1</pre>\
         <p><a href=\"https://a.example/?b&amp;c\">See</a> <code>max_rpm</code> or 10<sup>6</sup></p>"
    );
    assert_eq!(html_of(&pdf), wanted);
}

#[test]
fn a_hyphen_at_the_end_of_a_line_goes_unless_it_is_the_words_own() {
    let content =
        lines(50, 600, &["It is read-only, and so is the docu-", "mentation that is also marked read-", "only."]);
    let wanted = "<p>It is read-only, and so is the documentation that is also marked read-only.</p>";
    assert_eq!(html_of(&Pdf::of(&[&content.concat()])), wanted);
}

#[test]
fn running_headers_page_numbers_and_watermarks_go_and_a_sentence_runs_on_over_them() {
    let bodies =
        ["A sentence that begins on one page and", "goes on over the second page, until it", "ends on the third."];
    let pages = Vec::from_iter((11..).zip(bodies).map(|(number, body)| {
        let watermark = "BT /F 60 Tf 0.7 0.7 -0.7 0.7 200 200 Tm (DRAFT) Tj ET\n";
        [
            &text(50, 770, &format!("Handbook, sheet {number}")),
            &text(50, 700, body),
            watermark,
            &text(300, 30, &format!("- {number} -")),
        ]
        .concat()
    }));
    let pdf = Pdf::of(&Vec::from_iter(pages.iter().map(String::as_str)));
    assert_eq!(html_of(&pdf), format!("<p>{}</p>", bodies.join(" ")));
    let (html, marks) = take_page_marks(&convert(&pdf).unwrap().html);
    let starts = marks.iter().map(|mark| (mark.number, html.split_at(mark.column).1.split(' ').next().unwrap()));
    assert_eq!(Vec::from_iter(starts), [(1, "A"), (2, "goes"), (3, "ends")]);
}

#[test]
fn a_bitmap_font_of_tex_is_read_by_its_codes_unless_its_glyphs_are_blank() {
    let font = "<< /Subtype /Type3 /FontMatrix [0.01 0 0 0.01 0 0] /FirstChar 97 /LastChar 99 /Widths [50 50 50] \
                /Encoding << /Differences [97 /a97 /a98 /a99] >> /CharProcs << /a97 10 0 R /a98 10 0 R /a99 11 0 R >> >>";
    let pdf = Pdf {
        pages: vec![(set_in("/T 12", 50, 600, "abbac"), format!("/Resources << /Font << /T {font} >> >>"))],
        objects: vec![stream("", "50 0 d0 0 0 40 60 re f"), stream("", "50 0 d0")],
        ..Pdf::default()
    };
    assert_eq!(html_of(&pdf), "<p>abba</p>");
}

#[test]
fn a_document_cannot_forge_the_mark_of_a_page() {
    let html = convert(&Pdf::of(&[&glyphs(100, 600, "abc \u{FDD2}9\u{FDD3} abc")])).unwrap().html;
    let (text, marks) = take_page_marks(&html);
    assert_eq!((text.trim(), marks.len(), marks[0].number), ("<p>abc 9 abc</p>", 1, 1));
}

#[test]
fn a_page_reads_the_same_however_it_is_turned_and_however_its_words_are_drawn() {
    let plain = lines(50, 500, &["Two short", "lines of it."]).concat();
    let second = text(50, 486, "lines of it.");
    for (content, entries) in [
        (plain.clone(), "/Rotate 90"),
        (plain.clone(), "/Rotate 180"),
        (format!("0 1 -1 0 600 0 cm {plain}"), ""),
        (format!("{plain} 1 0 0 1 0.3 0 cm {plain}"), ""),
        (format!("BT /F 12 Tf 50 500 Td [(T) 80 (wo) -300 (sh) -20 (ort)] TJ ET {second}"), ""),
        ("BT /F 1 Tf 12 0 0 12 50 500 Tm 1.17 TL (Two short) Tj (lines of it.) ' ET".to_owned(), ""),
    ] {
        let pdf = Pdf { pages: vec![(content.clone(), entries.to_owned())], ..Pdf::default() };
        assert_eq!(html_of(&pdf), "<p>Two short lines of it.</p>", "{content} {entries}");
    }
}

#[test]
fn a_value_stays_under_its_header_however_the_two_are_aligned() {
    let rules = "200 560 1 55 re f 350 560 1 55 re f";
    for (header, header_x, cell_x, rules) in [
        (["Grade", "Pay", "Days"], 110, 55, rules),
        (["Grade", "Pay", "Days"], 55, 160, rules),
        (["Grade", "Pay", "Days"], 110, 55, ""),
        (["Grade", "Pay", "Days"], 55, 160, ""),
        (["", "Pay", "Days"], 55, 160, ""),
        (["", "Pay", "Days"], 110, 55, rules),
    ] {
        let rows = [(header_x, 600, header), (cell_x, 582, ["G1", "10", "21"]), (cell_x, 564, ["G2", "20", "22"])];
        let drawn =
            rows.map(|(x, y, cells)| String::from_iter((0..).zip(cells).map(|(at, cell)| text(x + 150 * at, y, cell))));
        let wanted = rows.map(|(.., cells)| format!("<tr><td>{}</td></tr>", cells.join("</td><td>")));
        assert_eq!(html_of(&Pdf::of(&[&(drawn.concat() + rules)])), format!("<table>{}</table>", wanted.concat()));
    }
}

#[test]
fn a_first_line_whose_number_rises_with_the_page_stays_unless_it_is_set_as_a_running_header() {
    for (font, line, beside, kept) in [
        ("/F 12", "Leave: # days", "", 4),
        ("/F 12", "Leave form #", "", 4),
        ("/F 12", "Leave: # days", "Offices", 4),
        ("/F 12", "Leave, page # of 30", "", 0),
        ("/F 12", "Leave | #", "", 0),
        ("/F 9", "Leave #", "", 0),
    ] {
        let pages = ["21", "22", "23", "24"].map(|number| {
            [set_in(font, 50, 750, &line.replace('#', number)), text(400, 750, beside), text(50, 600, PROSE)].concat()
        });
        let html = html_of(&Pdf::of(&pages.each_ref().map(String::as_str)));
        assert_eq!((html.matches("Leave").count(), html.matches(PROSE).count()), (kept, 4), "{line}");
    }
}

#[test]
fn a_line_through_words_strikes_them_out() {
    for (line, wanted) in [
        ("78 603 20 1 re f", "Was <s>500</s> 300"),
        ("78 603.5 m 122 603.5 l S", "Was <s>500 300</s>"),
        ("78 603 6.6 1 re f", "Was <s>5</s>00 300"),
        ("78 598 20 1 re f", "Was 500 300"),
        ("78 603.5 m 98 603.5 l 98 612 78 612 78 603.5 c S", "Was 500 300"),
        ("0 603 600 1 re f", "Was 500 300"),
    ] {
        let content = text(51, 600, "Was 500 300") + line;
        assert_eq!(html_of(&Pdf::of(&[&content])), format!("<p>{wanted}</p>"), "{line}");
    }
}

#[test]
fn bold_type_makes_no_heading_where_nearly_all_text_is_bold() {
    let content =
        [set_in("/B 24", 50, 700, "Focus"), set_in("/B 12", 50, 660, "In a study of"), set_in("/B 12", 50, 600, PROSE)];
    assert_eq!(html_of(&Pdf::of(&[&content.concat()])), format!("<h1>Focus</h1><p>In a study of</p><p>{PROSE}</p>"));
}

#[test]
fn a_sign_that_its_font_maps_to_a_private_code_is_read() {
    for (name, code, wanted) in [("ABCDEF+SymbolMT", "F06D", "μ"), ("Wingdings-Regular", "F0FE", "☒")] {
        let font = format!(
            "<< /Subtype /Type1 /BaseFont /{name} /FirstChar 109 /LastChar 109 /Widths [500] /ToUnicode 10 0 R >>"
        );
        let map = format!(
            "begincmap 1 begincodespacerange <00> <FF> endcodespacerange 1 beginbfchar <6D> <{code}> endbfchar endcmap"
        );
        let fonts = format!("/Resources << /Font << /S {font} /F << /Subtype /Type1 /BaseFont /Helvetica >> >> >>");
        let content = "BT /F 12 Tf 50 600 Td (5 ) Tj /S 12 Tf (m) Tj /F 12 Tf (g) Tj ET".to_owned();
        let pdf = Pdf { pages: vec![(content, fonts)], objects: vec![stream("", map)], ..Pdf::default() };
        assert_eq!(html_of(&pdf), format!("<p>5 {wanted}g</p>"));
    }
}
