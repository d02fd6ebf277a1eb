//! PDFs, through the process that converts them.

#[path = "../../../convert/tests/pdf/building.rs"]
mod building;

use std::io::Write;
use std::process::Stdio;

use serde_json::{Value, json};

use self::building::{Pdf, glyphs, set_in, stream, text};
use crate::harness::*;
use crate::reading::bounded;

/// What a publish prints for programs.
fn publish(installation: &Installation, line: &str) -> Value {
    installation.run(&format!("publish {line} --project d --version v --language en"))
}

fn warning_about<'r>(report: &'r Value, file: &str) -> Option<&'r str> {
    let mut warnings = report["warnings"].as_array().unwrap().iter();
    warnings.find(|warning| warning["file"].as_str().unwrap().ends_with(file))?["message"].as_str()
}

fn text_of(client: &Client, path: &str) -> String {
    client.tool("get_page", json!({"uri": format!("docs://d/v/en/{path}")}))["text"].as_str().unwrap().to_owned()
}

#[test]
fn every_shared_pdf_is_read_or_named_with_its_reason() {
    let Some(folder) = shared("documents/pdf") else { return };
    let installation = Installation::with(&[]);
    let report = publish(&installation, folder.to_str().unwrap());
    let server = installation.serve("");
    let client = server.client(&installation.key("--user u"));
    let lorem = "Stet clita kasd gubergren, no sea takimata sanctus est Lorem ipsum dolor sit amet. Lorem ipsum";
    let read = [
        ("002-trivial-libre-office-writer", lorem),
        ("annotated_pdf", "Not highlighted"),
        ("crazyones-pdfa", "# The Crazy Ones\n"),
        ("google-doc-document", "| Capital | Jakarta | Berlin | Vienna | Paris | Vatican City |"),
        ("habibi", "حَبيبي habibi"),
        ("habibi-oneline-cmap", "حَبيبي habibi"),
        ("habibi-rotated", "حَبيبي habibi\n\nحَبيبي habibi\n\nحَبيبي habibi\n\nحَبيبي habibi"),
        ("libre-office-link", "This is [a link to an awesome blog](https://martin-thoma.com/)."),
        ("minimal-document", lorem),
        // The first column ends after "nonummy".
        ("multicolumn", "Donec nonummy pellentesque ante. Phasellus adipiscing semper elit."),
        ("pdfkit", "Foo: bar"),
        ("pdflatex-4-pages", "Hello, here is some text without a meaning."),
        ("pdflatex-outline", "\n# 2 Bar\n\nHello, here"),
        ("with-attachment", lorem),
    ];
    for (name, words) in read {
        assert_has(text_of(&client, name), &[words]);
        let warning = warning_about(&report, &format!("{name}.pdf"));
        assert_eq!(warning.filter(|warning| !warning.starts_with("it reads as ar")), None);
    }
    let withheld = [("grayscale-image.pdf", "it is scanned"), ("libreoffice-writer-password.pdf", "it is encrypted")];
    for (file, reason) in withheld {
        assert_has(warning_about(&report, file).unwrap(), &["withheld", reason]);
    }
    let files = std::fs::read_dir(folder).unwrap().filter(|file| file.as_ref().unwrap().path().extension().is_some());
    assert_eq!((report["pages"].as_u64(), files.count()), (Some(read.len() as u64), read.len() + withheld.len()));
}

#[test]
fn a_page_that_chromium_prints_comes_back_without_what_it_hides() {
    let arabic = "استخدم الإصدار 3.10 من Python (أو أحدث) لتثبيت الأداة.";
    let page = format!(
        "<meta charset=utf-8><body style='font-family: DejaVu Sans'><h1>Guide</h1><p>Plain words for everybody to read.\
         <ul><li>First<li>Second</ul><p dir=rtl>{arabic}<p style='color: #fff'>secret<p style='opacity: 0'>secret\
         <p style='font-size: 1px; transform: scale(.1)'>secret<p><span style='background: #000'>secret</span>\
         <p style='position: relative'>secret<span style='position: absolute; inset: 0; background: red'></span>\
         <p style='background: navy; color: #fff; print-color-adjust: exact'>White on blue.</p>\
         <style>* {{ print-color-adjust: exact }}</style>"
    );
    let installation = Installation::with(&[("page.html", &page), ("docs/.keep", "")]);
    let mut chromium = installation.program(&std::env::var("CHROMIUM").unwrap_or("chromium".to_owned()));
    chromium.args([
        "--headless",
        "--no-sandbox",
        "--disable-background-networking",
        "--host-resolver-rules=MAP * ~NOTFOUND",
    ]);
    succeed(chromium.args([
        "--user-data-dir=profile",
        "--no-pdf-header-footer",
        "--print-to-pdf=docs/guide.pdf",
        "page.html",
    ]));
    publish(&installation, "docs");
    let server = installation.serve("");
    let wanted =
        format!("# Guide\n\nPlain words for everybody to read.\n\n- First\n- Second\n\n{arabic}\n\nWhite on blue.\n");
    assert_eq!(text_of(&server.client(&installation.key("--user u")), "guide"), wanted);
}

#[test]
fn a_hit_and_a_piece_say_which_pages_of_the_pdf_they_are_from() {
    let first = set_in("/B 20", 50, 700, "Handbook") + &text(50, 600, "Every expense over the limit needs a written");
    let second = text(50, 700, "approval from the treasurer.") + &glyphs(50, 600, "abc \u{FDD2}9\u{FDD3} abc");
    let fourth = text(50, 700, "# Zebras are kept on the roof.");
    let filler = Vec::from_iter((5..30).map(|number| text(50, 600, &format!("Appendix {number}."))));
    let pages = Vec::from_iter([&*first, &second, "", &fourth].into_iter().chain(filler.iter().map(String::as_str)));
    let installation = Installation::with(&[("docs/notes.md", "# Notes\n\nGiraffes \u{FDD2}9\u{FDD3} graze.\n")]);
    installation.write("docs/Hand Book.PDF", Pdf::of(&pages).bytes());
    publish(&installation, "docs --base-url https://docs.example/files");
    let server = installation.serve("");
    let client = server.client(&installation.key("--user u"));

    for (query, page) in [("zebras", 4), ("treasurer", 2), ("needs a written approval from the treasurer", 1)] {
        let reply = client.call("search_pages", json!({"query": query}));
        let hit = &reply.json["result"]["structuredContent"]["results"][0];
        let url = format!("https://docs.example/files/Hand%20Book.PDF#page={page}");
        assert_eq!((&hit["pdfPage"], &hit["url"]), (&json!(page), &json!(url)), "{query}");
        assert_has(reply.tool_text(), &[&format!("pdf page: {page}\nurl: {url}\n")]);
    }
    assert_has(installation.show("search zebras"), &["1. Handbook, page 4\n"]);
    let other = &client.tool("search_pages", json!({"query": "giraffes"}))["results"][0];
    assert!(other["path"] == "notes" && other.get("pdfPage").is_none(), "{other}");

    let uri = client.search("zebras").remove(0);
    let piece = bounded(&client, "get_page", json!({"uri": uri}));
    let text = piece["text"].as_str().unwrap();
    assert_has(text, &["needs a written approval from the treasurer.\n\nabc 9 abc\n\n\\# Zebras"]);
    let starts = piece["pdfPages"].as_array().unwrap().iter().take(3).map(|start| {
        let rest = text.chars().skip(start["offset"].as_u64().unwrap() as usize);
        (start["number"].as_u64().unwrap(), String::from_iter(rest.take(8)))
    });
    assert_eq!(Vec::from_iter(starts), [(1, "# Handbo".into()), (2, "approval".into()), (4, "\\# Zebra".into())]);
    assert_has(
        client.call("get_page", json!({"uri": uri})).tool_text(),
        &["\n- 2, from: approval from the treasurer."],
    );
    let next = bounded(&client, "get_page", json!({"uri": uri, "cursor": piece["nextCursor"]}));
    assert_eq!(
        (&next["pdfPages"][0]["number"], next["text"].as_str().unwrap().lines().next()),
        (&json!(12), Some("Appendix 12."))
    );
    let only = client.tool("get_page", json!({"uri": format!("{uri}#page=4")}));
    assert_eq!(only["text"].as_str().unwrap().trim(), "\\# Zebras are kept on the roof.");
}

/// One mebibyte is compressed, and its block repeated.
fn deflated_zeros(mebibytes: usize) -> Vec<u8> {
    let mut encoder = flate2::write::DeflateEncoder::new(Vec::new(), flate2::Compression::default());
    encoder.write_all(&vec![0; 1 << 20]).unwrap();
    encoder.flush().unwrap();
    encoder.get_ref().repeat(mebibytes)
}

#[test]
fn damaged_and_endless_files_are_named_and_stop_no_other() {
    let good = Pdf::of(&[&text(50, 600, "Whole."), &glyphs(50, 600, "مرحبا abc")]).bytes();
    let installation = Installation::with(&[]);
    installation.write("docs/good.pdf", &good);
    installation.write("docs/empty.pdf", "");
    installation.write("docs/cut.pdf", &good[..good.len() / 2]);
    std::fs::File::create(installation.path("docs/huge.pdf")).unwrap().set_len(129 << 20).unwrap();
    let with_content = |object| Pdf {
        pages: vec![(String::new(), "/Contents 10 0 R".into())],
        objects: vec![object],
        ..Pdf::default()
    };
    let bomb = stream("/Filter /FlateDecode", deflated_zeros(3 << 10));
    installation.write("docs/bomb.pdf", with_content(bomb).bytes());
    installation.write("docs/deep.pdf", with_content(stream("", "[".repeat(500_000))).bytes());
    let mut seed = 1_u64;
    for number in 0..30 {
        let mut mutant = good.clone();
        for _ in 0..8 {
            seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
            mutant[(seed >> 33) as usize % good.len()] = (seed >> 24) as u8;
        }
        installation.write(&format!("docs/mutant-{number}.pdf"), mutant);
    }

    let report = publish(&installation, "docs");
    for (file, reason) in [
        ("empty", "not a PDF"),
        ("cut", "its end is missing"),
        ("huge", "128"),
        ("bomb", "2 GiB of memory"),
        ("deep", "damaged"),
    ] {
        assert_has(warning_about(&report, &format!("{file}.pdf")).unwrap(), &["withheld", reason]);
    }
    let server = installation.serve("");
    let client = server.client(&installation.key("--user u"));
    assert_has(text_of(&client, "good"), &["Whole."]);
    for number in 0..30 {
        let is_named = warning_about(&report, &format!("mutant-{number}.pdf")).is_some();
        assert!(is_named || client.opens(&format!("docs://d/v/en/mutant-{number}")), "{number}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_converting_process_has_limits_before_it_reads_its_document() {
    let installation = Installation::with(&[]);
    let waiting = Process(installation.command("__convert").stdin(Stdio::piped()).spawn().unwrap());
    let limits = || {
        let table = std::fs::read_to_string(format!("/proc/{}/limits", waiting.0.id())).unwrap();
        Vec::from_iter(table.split_whitespace()).join(" ")
    };
    wait_until(|| limits().contains("Max data size 2147483648 2147483648"));
    assert_has(limits(), &["Max cpu time 60 61", "Max open files 0 0", "Max core file size 0 0"]);
}
