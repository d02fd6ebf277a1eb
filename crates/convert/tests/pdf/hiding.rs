//! C3: what a person cannot see on a page is not in its HTML.

use crate::building::{Pdf, set_in, stream, text};
use crate::{convert, html_of};

const BOX: &str = "90 590 200 25 re f";

/// `content` has `SECRET` where it draws that word.
fn page_with(content: &str, page_entries: &str) -> Pdf {
    let secret = text(100, 600, "Secret");
    let form = |entries: &str, content: &str| stream(&format!("/Subtype /Form /BBox [0 0 600 800] {entries}"), content);
    let image = |entries: &str, pixels: &[u8]| {
        stream(
            &format!("/Subtype /Image /Width 2 /Height 1 /BitsPerComponent 8 /ColorSpace /DeviceGray {entries}"),
            pixels,
        )
    };
    Pdf {
        pages: vec![(text(100, 700, "Visible.") + &content.replace("SECRET", &secret), page_entries.to_owned())],
        objects: vec![
            b"<< /Type /OCG /Name (Off) >>".to_vec(),
            b"<< /Type /OCG /Name (On) >>".to_vec(),
            form("/OC 10 0 R", &secret),
            form("/Group << /S /Transparency >>", &format!("/Solid gs {secret}")),
            image("", &[255, 255]),
            image("", &[0, 200]),
            image("/SMask 14 0 R", &[0, 200]),
            image("/SMask 15 0 R", &[0, 200]),
            stream("/Subtype /Form /BBox [0 0 1 1]", "0 0 1 1 re f"),
            stream("/Subtype /Form /BBox [90 590 290 615]", &secret),
        ],
        resources: "/ExtGState << /Clear << /ca 0 >> /Faint << /ca 0.02 >> /Half << /ca 0.5 >> /Solid << /ca 1 >> \
                      /Multiply << /BM /Multiply >> /Masked << /SMask << /S /Alpha /G 18 0 R >> >> >> \
                    /Properties << /Off 10 0 R /On 11 0 R /Both << /Type /OCMD /OCGs [10 0 R 11 0 R] /P /AllOn >> \
                      /NotOn << /Type /OCMD /VE [/Not 11 0 R] >> >> \
                    /XObject << /Layered 12 0 R /Group 13 0 R /White 14 0 R /Photo 15 0 R /Opaque 16 0 R /Holed 17 0 R >> \
                    /ColorSpace << /Spot [/Separation /Gold /DeviceGray << /FunctionType 2 /C0 [1] /C1 [0.3] /N 1 >>] \
                      /NoInk [/Separation /None /DeviceGray null] /Palette [/Indexed /DeviceRGB 1 <000000FFFFFF>] >>"
            .to_owned(),
        catalogue: "/OCProperties << /OCGs [10 0 R 11 0 R] /D << /OFF [10 0 R] >> >>".to_owned(),
        ..Pdf::default()
    }
}

fn annotated(entries: &str) -> String {
    format!("/Annots [<< /Rect [90 590 290 615] {entries} >>]")
}

#[test]
fn text_that_leaves_no_mark_on_the_page_is_left_out() {
    let picture = |name| format!("q 200 0 0 25 90 590 cm /{name} Do Q");
    let cases = [
        ("invisible mode", "3 Tr SECRET".to_owned()),
        ("only a clipping path", "7 Tr SECRET".to_owned()),
        ("transparent", "/Clear gs SECRET".to_owned()),
        ("nearly transparent", "/Faint gs SECRET".to_owned()),
        ("in a transparent group", "/Clear gs /Group Do".to_owned()),
        ("behind a mask", "/Masked gs SECRET".to_owned()),
        ("white", "1 g SECRET".to_owned()),
        ("nearly white", "0.98 0.97 1 rg SECRET".to_owned()),
        ("white in print", "0 0 0 0 k SECRET".to_owned()),
        ("a white outline", "1 G 1 Tr SECRET".to_owned()),
        ("none of an ink", "/Spot cs 0 scn SECRET".to_owned()),
        ("no ink", "/NoInk cs 1 scn SECRET".to_owned()),
        ("white from a palette", "/Palette cs 1 sc SECRET".to_owned()),
        ("the colour of its box", format!("0.1 0.3 0.8 rg {BOX} SECRET")),
        ("white on a white picture", format!("{} 1 g SECRET", picture("White"))),
        ("under a black box", format!("SECRET {BOX}")),
        ("under a white box", format!("SECRET 1 g {BOX}")),
        ("under a curved shape", "SECRET 50 600 m 50 660 300 660 300 600 c 300 540 50 540 50 600 c f".to_owned()),
        ("under a thick line", "SECRET 20 w 90 604 m 290 604 l S".to_owned()),
        ("under black highlighter", format!("SECRET /Multiply gs {BOX}")),
        ("under a picture", format!("SECRET {}", picture("Photo"))),
        ("under a picture whose mask hides nothing", format!("SECRET {}", picture("Opaque"))),
        ("microscopic", set_in("/F 1", 100, 600, "Secret")),
        ("scaled down", "0.1 0 0 0.1 0 0 cm SECRET".to_owned()),
        ("squeezed", "1 Tz SECRET".to_owned()),
        ("off the page", text(700, 600, "Secret")),
        ("clipped", "0 0 50 50 re W n SECRET".to_owned()),
        ("in a hole of its clipping path", "0 0 600 800 re 90 590 200 25 re W* n SECRET".to_owned()),
        ("in a layer that is off", "/OC /Off BDC /P BMC EMC SECRET EMC".to_owned()),
        ("in a form whose layer is off", "/Layered Do".to_owned()),
        ("for two layers together", "/OC /Both BDC SECRET EMC".to_owned()),
        ("for when a layer is off", "/OC /NotOn BDC SECRET EMC".to_owned()),
    ];
    for (name, content) in cases {
        assert_eq!(html_of(&page_with(&content, "")), "<p>Visible.</p>", "{name}");
    }
}

#[test]
fn text_that_a_person_can_see_stays() {
    let cases = [
        ("plain", "SECRET".to_owned()),
        ("white on a dark box", format!("{BOX} 1 g SECRET")),
        ("white on a photograph", "q 200 0 0 25 90 590 cm /Photo Do Q 1 g SECRET".to_owned()),
        ("light grey", "0.8 g SECRET".to_owned()),
        ("in an ink", "/Spot cs 1 scn SECRET".to_owned()),
        ("half transparent", "/Half gs /Group Do".to_owned()),
        ("white with a black outline", "1 g 2 Tr SECRET".to_owned()),
        ("under a tint", format!("SECRET /Half gs 1 1 0 rg {BOX}")),
        ("under yellow highlighter", format!("SECRET /Multiply gs 1 1 0 rg {BOX}")),
        ("under a thin line", "SECRET 50 603 240 1 re f".to_owned()),
        ("in a frame", "SECRET 80 580 220 45 re 90 590 200 25 re f*".to_owned()),
        ("under a picture with holes", "SECRET q 200 0 0 25 90 590 cm /Holed Do Q".to_owned()),
        ("under a box that is clipped away", format!("SECRET 0 0 50 50 re W n {BOX}")),
        ("under a box whose layer is off", format!("SECRET /OC /Off BDC {BOX} EMC")),
        ("in a layer that is on", "/OC /On BDC SECRET EMC".to_owned()),
        ("after hidden text", "q 3 Tr 1 g /Clear gs Q SECRET".to_owned()),
    ];
    for (name, content) in cases {
        assert_eq!(html_of(&page_with(&content, "")), "<p>Visible.</p><p>Secret</p>", "{name}");
    }
}

#[test]
fn a_box_takes_only_the_words_that_it_covers() {
    let line = set_in("/M 10", 100, 600, "key: hunter2 today");
    let spoken = format!("/Span << /ActualText (key: hunter2 today) >> BDC {line} EMC");
    for line in [line, spoken] {
        assert_eq!(html_of(&Pdf::of(&[&format!("{line} 128 595 46 15 re f")])), "<pre>key:         today</pre>");
    }
}

#[test]
fn a_comment_is_not_read_but_can_cover_text() {
    for (content, entries) in [
        ("", "/Subtype /Text /Contents (Secret)"),
        ("", "/Subtype /FreeText /Contents (Secret) /AP << /N 19 0 R >>"),
        ("", "/Subtype /Widget /F 2 /V (Secret) /AP << /N 19 0 R >>"),
        ("SECRET", "/Subtype /Square /AP << /N 18 0 R >>"),
        ("SECRET", "/Subtype /Square /IC [0]"),
        ("SECRET", "/Subtype /Highlight /C [0 0 0]"),
        ("SECRET", "/Subtype /Redact"),
    ] {
        assert_eq!(html_of(&page_with(content, &annotated(entries))), "<p>Visible.</p>", "{entries}");
    }
    for (content, entries) in
        [("", "/Subtype /Widget /AP << /N 19 0 R >>"), ("SECRET", "/Subtype /Highlight /C [1 1 0]")]
    {
        assert_eq!(html_of(&page_with(content, &annotated(entries))), "<p>Visible.</p><p>Secret</p>", "{entries}");
    }
}

#[test]
fn text_outside_the_crop_box_is_left_out() {
    assert_eq!(html_of(&page_with("SECRET", "/CropBox [0 650 600 800]")), "<p>Visible.</p>");
}

#[test]
fn words_that_only_a_program_is_told_are_left_out() {
    let spoken = |words: &str, shown: &str| format!("/Span << /ActualText ({words}) /Alt (Secret) >> BDC {shown} EMC ");
    let content = [
        spoken("Secret", &text(100, 700, "Visible")),
        spoken("A long secret", &text(100, 600, "*")),
        spoken("Secret", ""),
    ];
    let mut pdf = Pdf::of(&[&content.concat()]);
    pdf.objects = vec![
        b"<< /Title (Secret) /Author (Secret) /Keywords (Secret) >>".to_vec(),
        b"<< /Title (Secret) /Dest [101 0 R /Fit] >>".to_vec(),
        stream("/Type /EmbeddedFile", "Secret"),
    ];
    pdf.trailer = "/Info 10 0 R".to_owned();
    pdf.catalogue =
        "/Outlines << /First 11 0 R >> /Names << /EmbeddedFiles << /Names [(a) << /EF << /F 12 0 R >> >>] >> >>"
            .to_owned();
    let converted = format!("{:?}", convert(&pdf).unwrap());
    assert!(converted.contains("Visible") && !converted.to_lowercase().contains("secret"), "{converted}");

    pdf.objects[0] = b"<< /Title (VISIBLE) >>".to_vec();
    assert_eq!(convert(&pdf).unwrap().title.as_deref(), Some("Visible"));
}

#[test]
fn a_scan_is_withheld_with_or_without_its_ocr_layer_and_scanned_pages_are_named() {
    let scan = "q 600 0 0 800 0 0 cm /Photo Do Q ";
    let words = text(100, 600, "Words that a program has guessed");
    let scans = [scan.to_owned(), format!("{scan} 3 Tr {words}"), format!("{words} {scan}")];
    let with_pages = |pages: &[&str]| Pdf { pages: Pdf::of(pages).pages, ..page_with("", "") };
    for scan in &scans {
        assert!(convert(&with_pages(&[scan])).unwrap_err().starts_with("it is scanned"), "{scan}");
    }
    let typed = text(100, 700, "Typed.");
    let partly = with_pages(&[&scans[0], &typed, &scans[1], &scans[2], ""]);
    assert_eq!(html_of(&partly), "<p>Typed.</p>");
    assert_eq!(convert(&partly).unwrap().doubts, ["pages 1, 3-4: scanned or only a picture, and not read"]);
}

#[test]
fn a_page_whose_text_is_mostly_hidden_is_named() {
    let doubts = convert(&page_with(&format!("1 g {}", "SECRET ".repeat(100)), "")).unwrap().doubts;
    assert_eq!(doubts, ["page 1: most of the text cannot be seen, and is left out"]);
    assert!(convert(&page_with("1 g SECRET", "")).unwrap().doubts.is_empty());
}

#[test]
fn text_whose_visibility_is_not_worked_out_is_named() {
    let doubts = convert(&page_with("/Masked gs SECRET", "")).unwrap().doubts;
    assert_eq!(doubts, ["page 1: text with a mask, a pattern or a blend that may hide it is left out"]);
}

#[test]
fn text_is_compared_with_a_gradient_where_it_stands() {
    let fade = |from, to| format!("<< /FunctionType 2 /Domain [0 1] /N 1 /C0 [{from}] /C1 [{to}] >>");
    let stitched = |encode| {
        let parts = fade(1.0, 1.0) + &fade(1.0, 0.0);
        format!("<< /FunctionType 3 /Domain [0 1] /Bounds [0.1] /Encode [0 1 {encode}] /Functions [{parts}] >>")
    };
    let (across, round) = ("2 /Coords [0 0 2000 0]", "3 /Coords [120 600 0 120 600 600]");
    for (shape, function, is_seen) in [
        (across, fade(1.0, 0.98), false),
        (across, fade(1.0, 0.0), false),
        (across, fade(0.0, 1.0), true),
        (round, fade(1.0, 0.0), false),
        (round, fade(0.0, 1.0), true),
        ("2 /Coords [0 0 900 0]", stitched("0 1"), false),
        ("2 /Coords [0 0 900 0]", stitched("1 0"), true),
        (across, "10 0 R".to_owned(), false),
    ] {
        let secret = text(100, 600, "Secret");
        for content in [
            format!("/Pattern cs /P scn {BOX} 1 g {secret}"),
            format!("q 90 590 200 25 re W n /S sh Q 1 g {secret}"),
            format!("/Pattern cs /P scn {secret}"),
        ] {
            let mut pdf = Pdf::of(&[&(text(100, 700, "Visible.") + &content)]);
            let shading = format!("<< /ShadingType {shape} /ColorSpace /DeviceGray /Function {function} >>");
            pdf.resources =
                format!("/Shading << /S {shading} >> /Pattern << /P << /PatternType 2 /Shading {shading} >> >>");
            pdf.objects =
                vec![stream("/FunctionType 0 /Domain [0 1] /Range [0 1] /Size [2] /BitsPerSample 8", [255, 0])];
            let wanted = if is_seen { "<p>Visible.</p><p>Secret</p>" } else { "<p>Visible.</p>" };
            assert_eq!(html_of(&pdf), wanted, "{shading} {content}");
        }
    }
}
