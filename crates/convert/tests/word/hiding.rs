//! What a person does not see in a document does not arrive.

use crate::*;

const WHITE: &str = r#"<w:color w:val="FFFFFF"/>"#;
const NAVY: &str = r#"<w:shd w:val="clear" w:fill="000080"/>"#;

#[test]
fn text_that_word_does_not_show_is_left_out_without_a_word() {
    let secret = run("", "secret");
    let styles = style("Hidden", "<w:rPr><w:vanish/></w:rPr>") + &style("Heir", &set("basedOn", "Hidden"));
    let comments = format!(r#"<w:comment w:id="1">{}</w:comment>"#, paragraph("", "secret"));
    for hidden in [
        format!("<w:del>{secret}<w:r><w:delText>secret</w:delText></w:r></w:del>"),
        format!("<w:moveFrom>{secret}</w:moveFrom>"),
        format!("<w:ins><w:del>{secret}</w:del></w:ins>"),
        r#"<w:r><w:commentReference w:id="1"/></w:r>"#.to_owned(),
        run("<w:vanish/>", "secret"),
        run(&set("rStyle", "Heir"), "secret"),
        field("secret", ""),
        field(&(secret.clone() + &field("REF a", &secret)), ""),
        field(r#"TOC \o "1-3""#, &field("PAGEREF a", &secret)),
        format!("<x:r><w:t>secret</w:t></x:r><x:wrapper>{secret}</x:wrapper>"),
        format!(r#"<mc:AlternateContent><mc:Choice Requires="x">{secret}</mc:Choice></mc:AlternateContent>"#),
        format!("<w:r>{}</w:r>", text_box(r#"<wp:docPr hidden="1"/>"#, "", "secret")),
        format!("<w:r><w:rPr><w:vanish/></w:rPr>{}</w:r>", text_box("", "", "secret")),
        format!(r#"<w:r><w:pict><v:shape style="visibility: hidden"><w:txbxContent><w:p>{secret}</w:p></w:txbxContent></v:shape></w:pict></w:r>"#),
        "<m:oMath><m:r><w:rPr><w:vanish/></w:rPr><m:t>secret</m:t></m:r><m:r><w:del><m:t>secret</m:t></w:del></m:r></m:oMath>".to_owned(),
    ] {
        let body = paragraph("", &[run("", "Sho"), hidden.clone(), run("", "wn")].concat());
        let converted = convert(&body, &[("styles", &styles), ("comments", &comments)]);
        assert_eq!((converted.html.as_str(), converted.doubts.len()), ("<p>Shown</p>\n", 0), "{hidden}");
    }
}

#[test]
fn only_a_run_itself_can_show_what_its_paragraphs_style_hides() {
    let styles = style("Hidden", "<w:rPr><w:vanish/></w:rPr>")
        + &style("Plain", &format!("<w:rPr>{}</w:rPr>", set("vanish", "0")));
    let runs = [run("", "secret"), run(&set("rStyle", "Plain"), "secret"), run(&set("vanish", "0"), "Shown")];
    assert_eq!(html(&paragraph(&set("pStyle", "Hidden"), &runs.concat()), &[("styles", &styles)]), "<p>Shown</p>");
}

#[test]
fn text_that_cannot_be_made_out_is_left_out_and_named() {
    for hidden in [
        run(WHITE, "secret"),
        run(&set("color", "FCFDFE"), "secret"),
        run(r#"<w:color w:val="000000" w:themeColor="background1"/>"#, "secret"),
        run(&(set("color", "000080") + NAVY), "secret"),
        run(&set("highlight", "black"), "secret"),
        run("<w14:textFill><w14:noFill/></w14:textFill>", "secret"),
        run(&set("sz", "2"), "secret"),
        run(&set("sz", "1pt"), "secret"),
        run(&(set("szCs", "2") + "<w:rtl/>"), "سر"),
        run(&set("w", "1"), "secret"),
        format!("<w:r>{}</w:r>", text_box("", "<a:noFill/>", &run(WHITE, "secret"))),
        format!("<w:r>{}</w:r>", text_box(r#"<wp:extent cx="10" cy="10"/>"#, "", "secret")),
    ] {
        let converted = convert(&paragraph("", &(run("", "Shown") + &hidden)), &[]);
        assert_eq!((converted.html.as_str(), converted.doubts.len()), ("<p>Shown</p>\n", 1), "{hidden}");
    }
}

#[test]
fn white_text_is_kept_on_any_dark_background() {
    let (white, secret) = (run(WHITE, "Shown"), run(WHITE, "secret"));
    let styles = format!(
        r#"<w:style w:type="table" w:styleId="T"><w:tblStylePr w:type="firstRow"><w:tcPr>{NAVY}</w:tcPr></w:tblStylePr></w:style>"#
    );
    let rows = format!("<w:tr>{}</w:tr><w:tr>{}</w:tr>", cell("", &white), cell("", &secret));
    let filled = text_box("", r#"<a:solidFill><a:srgbClr val="000080"/></a:solidFill>"#, &white);
    for body in [
        paragraph("", &run(&format!("{WHITE}{NAVY}"), "Shown")),
        paragraph(NAVY, &white),
        paragraph("", &format!("<w:r>{filled}</w:r>")),
        format!("<w:tbl><w:tr>{}</w:tr></w:tbl>", cell(NAVY, &white)),
        format!(r#"<w:tbl><w:tblPr>{}<w:tblLook w:val="04A0"/></w:tblPr>{rows}</w:tbl>"#, set("tblStyle", "T")),
    ] {
        assert_eq!(html(&body, &[("styles", &styles)]), "<p>Shown</p>", "{body}");
    }
}

#[test]
fn deleted_rows_cells_and_paragraph_ends_are_gone() {
    let (kept, secret) = (cell("", "A") + &cell("", "B"), cell("", "secret"));
    let table = format!(
        "<w:tbl><w:tr>{kept}{}</w:tr><w:tr><w:trPr><w:del/></w:trPr>{secret}</w:tr></w:tbl>",
        cell("<w:cellDel/>", "secret")
    );
    assert_eq!(html(&table, &[]), "<table><tr><td>A</td><td>B</td></tr></table>");
    assert_eq!(html(&(paragraph("<w:rPr><w:del/></w:rPr>", "Sho") + &paragraph("", "wn")), &[]), "<p>Shown</p>");
}

#[test]
fn a_note_is_read_only_if_visible_text_refers_to_it() {
    let note = |kind, id, text| format!(r#"<w:{kind} w:id="{id}">{}</w:{kind}>"#, paragraph("", text));
    let mark = |kind, id, look| format!(r#"<w:r><w:rPr>{look}</w:rPr><w:{kind}Reference w:id="{id}"/></w:r>"#);
    let footnotes = note("footnote", 1, "secret") + &note("footnote", 2, "Foot") + &note("footnote", 3, "secret");
    let marks = [run("", "A"), mark("footnote", 1, "<w:vanish/>"), mark("footnote", 2, ""), mark("endnote", 2, "")];
    assert_eq!(
        html(&paragraph("", &marks.concat()), &[("footnotes", &footnotes), ("endnotes", &note("endnote", 2, "End"))]),
        "<p>A[^1][^2]</p><p>[^1]: Foot</p><p>[^2]: End</p>"
    );
}

#[test]
fn a_field_with_no_end_is_named_for_what_it_takes_away() {
    let body =
        paragraph("", "Shown") + &paragraph("", r#"<w:r><w:fldChar w:fldCharType="begin"/><w:t>rest</w:t></w:r>"#);
    let converted = convert(&body, &[]);
    assert_eq!(converted.html, "<p>Shown</p>\n");
    assert!(converted.doubts[0].contains("a field with no end"));
}

#[test]
fn text_in_a_row_a_line_or_a_frame_of_almost_no_height_is_left_out_and_named() {
    let row = |rule, height, cell: &str| {
        format!(r#"<w:tbl><w:tr><w:trPr><w:trHeight w:hRule="{rule}" w:val="{height}"/></w:trPr>{cell}</w:tr></w:tbl>"#)
    };
    let spacing = |rule, height| format!(r#"<w:spacing w:lineRule="{rule}" w:line="{height}"/>"#);
    let styles = style("Flat", &format!("<w:pPr>{}</w:pPr>", spacing("exact", 20)));
    let text = cell("", "Text");
    for (body, is_seen) in [
        (row("exact", 1, &text), false),
        (row("exact", 1, &format!("<w:tc>{}</w:tc>", row("auto", 0, &text))), false),
        (paragraph(&spacing("exact", 1), "Text"), false),
        (paragraph(&spacing("auto", 10), "Text"), false),
        (paragraph(&set("pStyle", "Flat"), "Text"), false),
        (paragraph(r#"<w:framePr w:hRule="exact" w:h="1"/>"#, "Text"), false),
        (row("atLeast", 1, &text), true),
        (row("exact", 240, &text), true),
        (paragraph(&spacing("atLeast", 0), "Text"), true),
        (paragraph(&(set("pStyle", "Flat") + &spacing("exact", 240)), "Text"), true),
    ] {
        let converted = convert(&(paragraph("", "Shown") + &body), &[("styles", &styles)]);
        let wanted = if is_seen { ("<p>Shown</p>\n<p>Text</p>\n", 0) } else { ("<p>Shown</p>\n", 1) };
        assert_eq!((converted.html.as_str(), converted.doubts.len()), wanted, "{body}");
    }
}
