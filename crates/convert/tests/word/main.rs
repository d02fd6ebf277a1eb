//! Word documents, written as Word writes them and converted in this process.
#![cfg(test)]

mod hiding;
mod signs;
mod structure;

use std::io::{Cursor, Write};

use scopewell_convert::{Converted, Job};

const NAMESPACES: &str = r#"xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    xmlns:r="http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    xmlns:m="http://schemas.openxmlformats.org/officeDocument/2006/math"
    xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006"
    xmlns:a="http://schemas.openxmlformats.org/drawingml/2006/main"
    xmlns:wp="http://schemas.openxmlformats.org/drawingml/2006/wordprocessingDrawing"
    xmlns:wps="http://schemas.microsoft.com/office/word/2010/wordprocessingShape"
    xmlns:w14="http://schemas.microsoft.com/office/word/2010/wordml"
    xmlns:v="urn:schemas-microsoft-com:vml" xmlns:x="urn:example:unknown""#;

fn zipped(files: &[(String, Vec<u8>)]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in files {
        zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

/// Each of `parts` has its name for the id and the kind of its relation. `link` is the id of an address.
fn files(body: &str, parts: &[(&str, &str)]) -> Vec<(String, Vec<u8>)> {
    let relation = |id: &str, target: &str| format!(r#"<Relationship Id="{id}" Type="x/{id}" Target="{target}"/>"#);
    let mut relations: String = parts.iter().map(|(name, _)| relation(name, name)).collect();
    relations += r#"<Relationship Id="link" Type="x/hyperlink" Target="https://a.test/b" TargetMode="External"/>"#;
    let mut files = vec![
        ("_rels/.rels".to_owned(), format!("<R>{}</R>", relation("officeDocument", "/Word/main.xml"))),
        ("word/main.xml".to_owned(), format!("<w:document {NAMESPACES}><w:body>{body}</w:body></w:document>")),
        ("word/_rels/main.xml.rels".to_owned(), format!("<R>{relations}</R>")),
    ];
    for (name, text) in parts {
        let text =
            if text.starts_with('<') { format!("<w:part {NAMESPACES}>{text}</w:part>") } else { (*text).to_owned() };
        files.push((format!("word/{name}"), text));
    }
    files.into_iter().map(|(name, text)| (name, text.into_bytes())).collect()
}

fn convert(body: &str, parts: &[(&str, &str)]) -> Converted {
    Job::Word(zipped(&files(body, parts))).perform().unwrap()
}

fn html(body: &str, parts: &[(&str, &str)]) -> String {
    convert(body, parts).html.replace(">\n", ">")
}

fn run(properties: &str, text: &str) -> String {
    format!("<w:r><w:rPr>{properties}</w:rPr><w:t>{text}</w:t></w:r>")
}

fn paragraph(properties: &str, content: &str) -> String {
    let content = if content.starts_with('<') { content.to_owned() } else { run("", content) };
    format!("<w:p><w:pPr>{properties}</w:pPr>{content}</w:p>")
}

fn set(name: &str, value: &str) -> String {
    format!(r#"<w:{name} w:val="{value}"/>"#)
}

fn style(id: &str, content: &str) -> String {
    format!(r#"<w:style w:styleId="{id}">{content}</w:style>"#)
}

fn field(instruction: &str, result: &str) -> String {
    let [begin, separate, end] =
        ["begin", "separate", "end"].map(|kind| format!(r#"<w:r><w:fldChar w:fldCharType="{kind}"/></w:r>"#));
    let instruction = if instruction.starts_with('<') {
        instruction.to_owned()
    } else {
        format!("<w:r><w:instrText>{instruction}</w:instrText></w:r>")
    };
    format!("{begin}{instruction}{separate}{result}{end}")
}

fn cell(properties: &str, content: &str) -> String {
    format!("<w:tc><w:tcPr>{properties}</w:tcPr>{}</w:tc>", paragraph("", content))
}

fn text_box(frame: &str, fill: &str, content: &str) -> String {
    format!(
        "<w:drawing><wp:anchor>{frame}<a:graphic><wps:wsp><wps:spPr>{fill}</wps:spPr><wps:txbx><w:txbxContent>{}\
         </w:txbxContent></wps:txbx></wps:wsp></a:graphic></wp:anchor></w:drawing>",
        paragraph("", content)
    )
}

#[test]
fn a_file_that_cannot_be_read_is_given_its_own_reason() {
    let compound = |stream: &str| {
        let name = stream.encode_utf16().flat_map(u16::to_le_bytes);
        [0xD0, 0xCF, 0x11, 0xE0, 0xA1, 0xB1, 0x1A, 0xE1].into_iter().chain(name).collect::<Vec<u8>>()
    };
    let whole = zipped(&files(&paragraph("", "Text"), &[]));
    let mut claims_too_much = whole.clone();
    let entries = whole.windows(4).enumerate().filter(|(_, mark)| mark == b"PK\x01\x02");
    entries.for_each(|(start, _)| claims_too_much[start + 27] = 0x40);
    for (bytes, reason) in [
        (compound("EncryptedPackage"), "it is encrypted"),
        (compound("WordDocument"), "Word 97-2003"),
        (Vec::new(), "it is empty"),
        (b"version https://git-lfs.github.com/spec/v1\n".to_vec(), "git lfs pull"),
        (b"{\\rtf1".to_vec(), "not a Word document"),
        (zipped(&[("a.txt".to_owned(), Vec::new())]), "not a Word document"),
        (whole[..whole.len() / 2].to_vec(), "damaged"),
        (zipped(&files("<w:p>", &[])), "damaged"),
        (zipped(&files("<w:p/>", &[])), "it shows no text"),
        (claims_too_much, "expands to more than 128 MiB"),
    ] {
        let error = Job::Word(bytes).perform().unwrap_err();
        assert!(error.contains(reason), "{reason}: {error}");
    }
}

#[test]
fn parts_may_be_in_utf_16_and_in_the_strict_namespace() {
    let mut files = files(&paragraph("", "مرحبا"), &[]);
    let text = String::from_utf8(files[1].1.clone()).unwrap();
    let text = text.replace("schemas.openxmlformats.org/wordprocessingml/2006", "purl.oclc.org/ooxml/wordprocessingml");
    files[1].1 = format!("\u{FEFF}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(Job::Word(zipped(&files)).perform().unwrap().html, "<p>مرحبا</p>\n");
}
