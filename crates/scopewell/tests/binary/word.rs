//! Word documents and wikis' exports, from a source to a reader.

use std::io::{Cursor, Write};

use serde_json::json;

use crate::harness::*;

const PUBLISH: &str = "publish site --project site --base-url https://d.example/files";

fn zipped(files: &[(&str, &str)]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text) in files {
        zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(text.as_bytes()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

/// One paragraph with this text, hidden text and a picture.
fn document(text: &str) -> Vec<u8> {
    let body = format!(
        r#"<document xmlns="http://schemas.openxmlformats.org/wordprocessingml/2006/main" xmlns:r="urn:r"><body><p>
        <r><t>{text}</t></r><r><rPr><vanish/></rPr><t>quokka</t></r><r><drawing><blip r:embed="1"/></drawing></r>
        </p></body></document>"#
    );
    zipped(&[
        ("_rels/.rels", r#"<R><R Id="1" Type="x/officeDocument" Target="a.xml"/></R>"#),
        ("_rels/a.xml.rels", r#"<R><R Id="1" Type="x/image" Target="a.gif"/></R>"#),
        ("a.xml", &body),
        ("a.gif", "GIF89a"),
    ])
}

#[test]
fn each_shared_word_file_is_read_or_named_with_its_reason() {
    let Some(folder) = shared("documents/docx") else { return };
    let installation = Installation::with(&[]);
    let report = installation.run(&format!("publish {} --project site", folder.display()));
    assert_eq!(each(&report["warnings"], "file"), ["empty.docx"]);
    assert_eq!(each(&report["warnings"], "message"), ["withheld: it shows no text"]);
    let server = installation.serve("");
    let client = server.client(&installation.key("--user ann"));
    let expected = [
        ("comments", "Ouch."),
        ("endnotes", "Ouch[^1].[^2]\n\n[^1]: A tachyon walks into a bar.\n\n[^2]: Fin."),
        ("footnotes", "Ouch[^1].[^2]\n\n[^1]: A tachyon walks into a bar.\n\n[^2]: Fin."),
        ("simple-list", "- Apple\n- Banana"),
        ("strict-format", "Test"),
        ("strikethrough", "~~Today's Special: Salmon~~ Sold out"),
        ("tables", "Above\n\n| Top left | Top right |\n| --- | --- |\n| Bottom left | Bottom right |\n\nBelow"),
        ("text-box", "Datum plane"),
        ("tiny-picture", "![](docs://site/latest/en/tiny-picture/@images/image-1.png)"),
        ("utf8-bom", "This XML has a byte order mark."),
    ];
    assert_eq!(report["pages"], expected.len());
    for (name, text) in expected {
        let page = client.tool("get_page", json!({"uri": format!("docs://site/latest/en/{name}")}));
        assert_eq!(page["text"].as_str().unwrap().trim(), text);
    }
}

#[test]
fn a_document_has_the_audience_of_its_rule_and_links_to_it_lead_its_readers_there() {
    let installation = Installation::with(&[
        ("site/start.md", "[Pay](hr/Pay%20Scales.docx)"),
        ("site/scopewell.toml", "[[audience]]\npath = 'Pay Scales'\ngroups = ['staff']"),
        ("site/broken.docx", "PK"),
    ]);
    installation.write("site/hr/Pay Scales.docx", document("Wombats earn more."));
    let report = installation.run(PUBLISH);
    assert_eq!(each(&report["warnings"], "message"), ["withheld: it is damaged; save it again"]);
    let server = installation.serve("");
    let [staff, other] =
        ["--user ann --group staff", "--user bob"].map(|flags| server.client(&installation.key(flags)));
    let (uri, start) = ("docs://site/latest/en/hr/Pay%20Scales", json!({"uri": "docs://site/latest/en/start"}));
    let image = format!("{uri}/@images/image-1.gif");

    let page = staff.tool("get_page", json!({"uri": uri}));
    assert_eq!(page["text"].as_str().unwrap().trim(), format!("Wombats earn more.![]({image})"));
    assert_eq!([&page["title"], &page["url"]], ["Pay Scales", "https://d.example/files/hr/Pay%20Scales.docx"]);
    assert_eq!(staff.result("resources/read", json!({"uri": image}))["contents"][0]["blob"], "R0lGODlh");
    assert!(staff.search("wombats").len() == 1 && staff.search("quokka").is_empty());
    assert_eq!(each(&staff.tool("get_page", start.clone())["links"], "uri"), [uri]);

    assert!(!other.opens(uri) && other.read(&image).json["error"].is_object() && other.search("wombats").is_empty());
    assert!(!other.tool("get_page", start).to_string().contains(uri));
}

#[test]
fn a_sites_download_can_be_published_by_itself_in_its_own_language() {
    let installation = Installation::with(&[
        ("mkdocs.yml", "site_name: S"),
        ("docs/index.md", "# A"),
        ("docs/scopewell.toml", "[[audience]]\npath = '*.docx'\ngroups = ['staff']"),
    ]);
    installation.write("docs/الفوترة.docx", document("تصدر الفاتورة في أول كل شهر."));
    let printed = installation.show("publish docs/الفوترة.docx --project site --dry-run");
    assert_has(printed, &["latest/ar/", "members in staff"]);
}

#[test]
#[cfg(target_os = "linux")]
fn an_unchanged_document_is_not_converted_again() {
    let installation = Installation::with(&[]);
    // Until a process is waited for, the kernel shows how many pages of memory its own children touched.
    let converts = |line: &str| {
        let mut process = installation.command(line).stdout(std::process::Stdio::null()).spawn().unwrap();
        let status = || {
            let status = std::fs::read_to_string(format!("/proc/{}/stat", process.id())).unwrap();
            status.rsplit_once(") ").unwrap().1.split(' ').map(str::to_owned).collect::<Vec<_>>()
        };
        wait_until(|| status()[0] == "Z");
        let had_children = status()[8] != "0";
        assert!(process.wait().unwrap().success());
        had_children
    };
    installation.write("site/a.docx", document("تصدر الفاتورة في أول كل شهر."));
    assert!(converts(PUBLISH));
    assert!(!converts(PUBLISH));
    installation.write("site/b.md", "# الدفع\n\nيتم الدفع خلال ثلاثين يوما.");
    assert!(!converts(PUBLISH));
    assert_has(installation.show("search الفاتورة --json"), &["docs://site/latest/ar/a"]);

    installation.write("site/scopewell.toml", "[[audience]]\npath = 'a'\ngroups = ['staff']");
    assert!(converts(PUBLISH));
    assert!(!installation.show("search الفاتورة --json").contains("docs://site/latest/ar/a"));
    installation.write("site/a.docx", document("تصدر الفاتورة في آخر كل شهر."));
    assert!(converts(PUBLISH));

    installation.write("site/misnamed.pdf", document("Invoices are sent monthly."));
    assert!(converts(PUBLISH));
    assert!(!converts(PUBLISH));
    assert_has(&installation.run(PUBLISH)["warnings"], &["misnamed.pdf", "not a PDF"]);
    assert!(!converts(PUBLISH));
    std::fs::rename(installation.path("site/misnamed.pdf"), installation.path("site/named.docx")).unwrap();
    installation.run(&format!("{PUBLISH} --widen"));
    assert_has(installation.show("search invoices --json"), &["/named"]);
}

#[test]
fn an_exports_links_lead_to_the_pages_that_the_reader_may_open() {
    let [one, two, three] = ["1", "2", "3"].map(|digit| digit.repeat(32));
    let links = format!("# Wiki\n\n[A](Wiki/Leave%20{two}.md) [B](Wiki/Pay%20{three}.csv)");
    let installation = Installation::with(&[("scopewell.toml", "[[audience]]\npath = 'Wiki/Pay'\ngroups = ['staff']")]);
    let export = [
        (&*format!("Wiki {one}.md"), &*links),
        (&format!("Wiki/Leave {two}.md"), "# Leave"),
        (&format!("Wiki/Pay {three}.csv"), "Name,Pay\nAnn,1"),
    ];
    installation.write("export.zip", zipped(&export));
    installation.run("publish export.zip --project site --strict --base-url https://www.notion.so");
    let server = installation.serve("");
    let pages = ["docs://site/latest/en/Wiki/Leave", "docs://site/latest/en/Wiki/Pay"];
    for (flags, expected) in [("--user ann --group staff", &pages[..]), ("--user bob", &pages[..1])] {
        let page =
            server.client(&installation.key(flags)).tool("get_page", json!({"uri": "docs://site/latest/en/Wiki"}));
        assert_eq!(each(&page["links"], "uri"), expected);
        assert_eq!(page["url"], format!("https://www.notion.so/{one}"));
    }
}
