//! What a person sees in a document arrives, in its order and with its structure.

use crate::*;

#[test]
fn a_heading_is_told_by_its_styles_name_its_base_or_its_outline_level() {
    let styles = [
        style("berschrift1", &set("name", "heading 1")),
        style("Own", &set("basedOn", "berschrift1")),
        style("Contents", &format!("{}<w:pPr>{}</w:pPr>", set("basedOn", "berschrift1"), set("outlineLvl", "9"))),
        style("Loop", &set("basedOn", "Loop")),
        style("a3", &set("name", "Title")),
    ];
    let styled =
        ["a3", "Contents", "berschrift1", "Own", "Heading3", "Loop"].map(|id| paragraph(&set("pStyle", id), id));
    assert_eq!(
        html(&(styled.concat() + &paragraph(&set("outlineLvl", "1"), "Level")), &[("styles", &styles.concat())]),
        "<h1>a3</h1><p>Contents</p><h2>berschrift1</h2><h2>Own</h2><h4>Heading3</h4><p>Loop</p><h3>Level</h3>"
    );
}

#[test]
fn only_a_lone_top_heading_is_the_title() {
    let chapter = paragraph(&set("pStyle", "Heading1"), "A");
    assert_eq!(html(&chapter, &[]), "<h1>A</h1>");
    assert_eq!(html(&chapter.repeat(2), &[]), "<h2>A</h2><h2>A</h2>");
}

#[test]
fn lists_nest_and_keep_the_numbers_that_word_shows() {
    let level = |number, format, text| {
        format!(r#"<w:lvl w:ilvl="{number}">{}{}</w:lvl>"#, set("numFmt", format), set("lvlText", text))
    };
    let levels = [
        level(0, "decimal", "%1."),
        level(1, "bullet", "o"),
        level(2, "lowerRoman", "%1(%3)"),
        level(3, "arabicAbjad", "%4-"),
    ];
    let numbering = format!(
        r#"<w:abstractNum w:abstractNumId="7">{}</w:abstractNum><w:num w:numId="1">{definition}</w:num>
        <w:num w:numId="2">{definition}<w:lvlOverride w:ilvl="0">{}</w:lvlOverride></w:num>"#,
        levels.concat(),
        set("startOverride", "1"),
        definition = set("abstractNumId", "7"),
    );
    let item = |list, level, text| {
        paragraph(&format!("<w:numPr>{}{}</w:numPr>", set("ilvl", level), set("numId", list)), text)
    };
    let body = [
        item("1", "0", "A"),
        item("1", "1", "B"),
        item("1", "0", "C"),
        item("1", "2", "D"),
        item("1", "2", "E"),
        item("0", "0", "Break"),
        item("1", "0", "F"),
        item("1", "3", "G"),
        item("2", "0", "H"),
    ];
    assert_eq!(
        html(&body.concat(), &[("numbering", &numbering)]),
        "<ol><li>A<ul><li>B</li></ul></li><li>C<ul><li>2(i) D</li><li>2(ii) E</li></ul></li></ol><p>Break</p>\
         <p>3. F</p><p>أ- G</p><ol><li>H</li></ol>"
    );
}

#[test]
fn merged_cells_leave_each_value_in_its_column() {
    let rows = [
        [cell(&set("vMerge", "restart"), "Plan"), cell(&set("gridSpan", "2"), "Price")].concat(),
        [cell("<w:vMerge/>", "merged away"), cell("", "Month"), cell("", "Year")].concat(),
        format!("<w:trPr>{}</w:trPr>{}", set("gridBefore", "2"), cell("", "90")),
    ];
    assert_eq!(
        html(&format!("<w:tbl><w:tr>{}</w:tr></w:tbl>", rows.join("</w:tr><w:tr>")), &[]),
        "<table><tr><td>Plan</td><td>Price</td><td></td></tr><tr><td>Plan</td><td>Month</td><td>Year</td></tr>\
         <tr><td></td><td></td><td>90</td></tr></table>"
    );
    assert_eq!(html(&format!("<w:tbl><w:tr>{}</w:tr></w:tbl>", cell("", "Frame")), &[]), "<p>Frame</p>");
}

#[test]
fn what_stands_in_a_paragraph_is_read_once_and_stays_text() {
    let boxed = format!(
        r#"<w:r><mc:AlternateContent><mc:Choice Requires="wps">{}</mc:Choice><mc:Fallback><w:t>Box</w:t></mc:Fallback>
        </mc:AlternateContent></w:r>"#,
        text_box("", "", "Box")
    );
    let math = |text| format!("<m:r><m:t>{text}</m:t></m:r>");
    let equation = format!(
        "<m:oMath><m:f><m:num>{}</m:num><m:den><m:sSup><m:e>{}</m:e><m:sup>{}</m:sup></m:sSup></m:den></m:f></m:oMath>",
        math("a+b"),
        math("c"),
        math("2")
    );
    let link = r#"<p><a href="https://a.test/b#c">A</a></p>"#;
    for (content, expected) in [
        (run("<w:b/>", "A") + &run("<w:b/>", "B") + &run(&set("b", "0"), "&lt;i>"), "<p><b>AB</b>&lt;i&gt;</p>"),
        (run("", "m") + &run(&set("vertAlign", "superscript"), "2"), "<p>m<sup>2</sup></p>"),
        (format!(r#"<w:hyperlink r:id="link" w:anchor="c">{}</w:hyperlink>"#, run("", "A")), link),
        (field(r#" HYPERLINK "https://a.test/b" \o "tip" \l "c""#, &run("", "A")), link),
        (field(r#"HYPERLINK "C:\\Users\\a.docx""#, &run("", "A")), "<p>A</p>"),
        (format!(r#"<w:fldSimple w:instr="DATE">{}</w:fldSimple>"#, run("", "May")), "<p>May</p>"),
        (format!("<w:sdt><w:sdtPr/><w:sdtContent><w:ins>{}</w:ins></w:sdtContent></w:sdt>", run("", "A")), "<p>A</p>"),
        (run("", "Run ") + &run(r#"<w:rFonts w:ascii="Consolas"/>"#, "ls"), "<p>Run <code>ls</code></p>"),
        (r#"<w:r><w:sym w:font="Wingdings" w:char="F0FC"/></w:r>"#.to_owned(), "<p>✓</p>"),
        (boxed + &run("", "Anchor"), "<p>Anchor</p><p>Box</p>"),
        (run("", "[Name]: Ann"), "<p>\\[Name]: Ann</p>"),
        (equation, "<p>(a+b)/(c^2)</p>"),
    ] {
        assert_eq!(html(&paragraph("", &content), &[]), expected);
    }
}

#[test]
fn paragraphs_of_code_are_one_block_with_their_indentation() {
    let lines = ["if a &lt; b:", "", "    run()"].map(|line| paragraph(&set("pStyle", "C"), line));
    assert_eq!(
        convert(&lines.concat(), &[("styles", &style("C", &set("name", "HTML Preformatted")))]).html,
        "<pre>if a &lt; b:\n\n    run()</pre>\n"
    );
}

#[test]
fn pictures_travel_once_each_and_those_that_cannot_are_named() {
    let picture = |id: &str| {
        format!(
            r#"<w:r><w:drawing><wp:inline><wp:docPr descr="Map"/><a:blip r:embed="{id}"/></wp:inline></w:drawing></w:r>"#
        )
    };
    let names: Vec<_> = (0..52).map(|number| format!("gif{number}")).collect();
    let large = "GIF8".repeat((1 << 20) + 1);
    let mut parts = vec![("metafile", "EMF"), ("large", &large)];
    parts.extend(names.iter().map(|name| (name.as_str(), "GIF89a")));
    let pictures: String = parts.iter().chain(&parts).map(|(id, _)| picture(id)).collect();
    let converted = convert(&paragraph("", &pictures), &parts);
    assert_eq!(converted.images.len(), 50);
    assert_eq!(converted.html.matches(r#"<img src="attachment:49" alt="Map">"#).count(), 2);
    assert_eq!(
        converted.doubts,
        [
            "left out a picture after the first 50 (and 1 more)",
            "left out a picture that is larger than 4 MiB",
            "left out a picture that is not PNG, JPEG, GIF or WebP"
        ]
    );
}
