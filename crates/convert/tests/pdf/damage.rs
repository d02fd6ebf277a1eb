//! Files that cannot be read in full are named, and none is read for ever.

use std::io::Write;

use flate2::Compression;
use flate2::write::ZlibEncoder;
use scopewell_convert::Job;

use crate::building::{Pdf, stream, text};
use crate::{convert, html_of};

fn deflated(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = ZlibEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

/// Its second page's content is the object 10.
fn with_second_page(objects: Vec<Vec<u8>>) -> Pdf {
    let mut pdf = Pdf { objects, ..Pdf::of(&[&text(50, 600, "Whole."), ""]) };
    pdf.pages[1].1 = "/Contents 10 0 R".to_owned();
    pdf
}

#[test]
fn a_file_that_is_cut_short_anywhere_is_withheld() {
    let whole = Pdf::of(&[&text(50, 600, "Whole.")]).bytes();
    assert!(Job::Pdf(whole.clone()).perform().is_ok());
    let revised = [&whole, b"101 0 obj << /Type /Page".as_slice()].concat();
    for cut in (0..whole.len() - 2).step_by(17).map(|length| &whole[..length]).chain([revised.as_slice()]) {
        assert!(Job::Pdf(cut.to_vec()).perform().unwrap_err().starts_with("it is damaged"), "{}", cut.len());
    }
}

#[test]
fn a_damaged_page_is_named_and_the_others_are_read() {
    let mut flipped = deflated("q Q ".repeat(50).as_bytes());
    *flipped.last_mut().unwrap() ^= 1;
    let unparsed = format!("{} [ (unclosed 0 0 600 800 re f", text(50, 600, "Perhaps covered"));
    for objects in [
        vec![],
        vec![stream("/Filter /FlateDecode", flipped)],
        vec![stream("", unparsed)],
        vec![stream("", "/Lost Do")],
    ] {
        let pdf = with_second_page(objects);
        assert_eq!(html_of(&pdf), "<p>Whole.</p>");
        assert_eq!(convert(&pdf).unwrap().doubts, ["page 2: damaged, so text may be missing"]);
    }
}

#[test]
fn a_font_that_maps_to_no_text_is_named() {
    let font =
        "<< /Subtype /Type0 /BaseFont /X /Encoding /Identity-H /DescendantFonts [<< /Subtype /CIDFontType2 >>] >>";
    let mut pdf = with_second_page(vec![stream("", "BT /X 12 Tf 50 600 Td <002400250026> Tj ET")]);
    pdf.pages[1].1 += &format!(" /Resources << /Font << /X {font} >> >>");
    assert_eq!(
        convert(&pdf).unwrap().doubts,
        ["page 2: set in a font that maps to no text, so characters are missing"]
    );
    pdf.pages.remove(0);
    assert!(convert(&pdf).unwrap_err().starts_with("its fonts map to no text"));
}

#[test]
fn a_page_that_expands_without_end_is_refused() {
    let form = |content: &str, next: usize| {
        stream(&format!("/Subtype /Form /BBox [0 0 9 9] /Resources << /XObject << /Next {next} 0 R >> >>"), content)
    };
    let padding =
        stream("/Filter /FlateDecode /Subtype /Form", deflated(format!("%{}", "x".repeat(1 << 20)).as_bytes()));
    let doubling = (12..50).map(|next| form("/Next Do /Next Do", next)).chain([form("", 10)]);
    for (objects, reason) in [
        (vec![form("/Next Do", 11)], "has a drawing that contains itself"),
        (doubling.collect(), "expands to more than 250000 drawings"),
        (vec![form(&"/Next Do ".repeat(200), 12), padding], "expands to more than 128 MiB"),
        (vec![form(&"q ".repeat(200_000), 10)], "nests its drawing"),
    ] {
        let mut pdf = with_second_page([vec![stream("", "/First Do")], objects].concat());
        pdf.resources = "/XObject << /First 11 0 R >>".to_owned();
        let refusal = convert(&pdf).unwrap_err();
        assert!(refusal.starts_with(&format!("its page 2 {reason}")), "{refusal}");
    }
}

/// The key is that of the empty password, so any viewer opens the file.
#[test]
fn a_file_with_only_an_owners_password_is_withheld_as_encrypted() {
    let zeros = "00".repeat(32);
    let key = "8f7efc46fff90877b2e6d154adf4d6ef6350ba7dbf706fdab9637213e483e974";
    let mut pdf = Pdf::of(&[&text(50, 600, "The key /Encrypt 10 0 R is only quoted here.")]);
    assert!(convert(&pdf).is_ok());
    pdf.objects = vec![format!("<< /Filter /Standard /V 1 /R 2 /P -4 /O <{zeros}> /U <{key}> >>").into_bytes()];
    pdf.trailer = "/Encrypt 10 0 R /ID [() ()]".to_owned();
    assert!(convert(&pdf).unwrap_err().starts_with("it is encrypted"));
}
