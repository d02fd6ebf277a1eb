//! What a site's lists lead to, and what becomes of each answer.

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;

use super::{Site, sitemap};
use crate::harness::*;

fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn a_gzipped_sitemap_is_read_unless_it_expands_past_the_limit() {
    let site = Site::with(&[("/a.md", "# A")]);
    site.put("/sitemap.xml.gz", "application/gzip", gzip(sitemap("sitemapindex", &["/part", "/sitemap.xml.gz"])));
    site.put("/part", "application/octet-stream", gzip(gzip(sitemap("urlset", &["/a.md"]))));
    assert_eq!(site.found("/sitemap.xml.gz"), ["a A"]);
    site.put("/part", "application/gzip", gzip(vec![b' '; 1 << 20]).repeat(65));
    assert_has(site.installation.fail(&site.command("/sitemap.xml.gz")), &["/part", "larger than"]);
}

#[test]
fn an_llms_txt_is_followed_into_those_that_it_lists_and_each_is_fetched_once() {
    let site = Site::with(&[
        ("/llms.txt", "- [A](a.md)\n- [Kit](kit/llms.txt)\n- [All](llms-full.txt)"),
        ("/kit/llms.txt", "\u{FEFF}- [B](b.md)\r\n- [Top](/llms.txt)\r\n- [Self](llms.txt)\r\n- [A](/a.md)"),
        ("/a.md", "# A"),
        ("/kit/b.md", "# B"),
    ]);
    assert_eq!(site.found("/llms.txt"), ["a A", "kit/b B"]);
    assert_eq!(site.website.requests().len(), 4);
    assert_has(&site.publish("/llms.txt")["warnings"], &["llms-full.txt", "repeats pages"]);
}

#[test]
fn a_full_text_is_split_at_the_marks_of_each_generator() {
    let texts = [
        "# One\nSource: https://d.test/one\n\n```\n# Not\nSource: https://example.com/not\n```\n# Inner\n```\nopen\n\n# Two\nSource: https://d.test/two/\n\nText",
        "---\nurl: /one.md\n---\n# One\n\nText\n\n---\n\nMore\n\n---\n\n---\nurl: >-\n  https://d.test/two.md\n---\n\n# Two\n\nText",
        "<page>\n---\ntitle: One\nsource_url:\n  html: https://d.test/one/\n---\nText\n</page>\n\n<page>\n---\ntitle: Two\nsource_url:\n  html: https://d.test/two/\n---\nText\n</page>",
        "<project title=\"P\"><docs><doc title=\"One\" desc=\"First\">Text</doc><doc title=\"Two\">\n# Two\n\nText\n</doc></docs></project>",
        "# One (/one)\n\nText\n\n# Two\nURL: /two\n\nText",
        "<!-- https://d.test/one -->\n\n# One\n\nText\n\n---\n\n<!-- Source: /two -->\n# Two\n\nText",
        "<SYSTEM>All of it</SYSTEM>\n\n# Guides\n\n# One\n\n```sh\n# comment\n```\n<!--\n# Unseen\n\nText\n-->\n\n# Two\n\nText",
    ];
    let site = Site::with(&[]);
    for text in texts {
        site.put("/llms-full.txt", "text/plain", text.replace('\n', "\r\n"));
        assert_eq!(site.found("/llms-full.txt"), ["one One", "two Two"], "{text}");
    }
    site.put("/llms.txt", "text/plain", "- [Short](llms-small.txt)\n- [Whole](llms-full.txt)");
    assert_eq!(site.found("/llms.txt"), ["one One", "two Two"]);
}

#[test]
fn no_part_of_a_restricted_page_in_a_full_text_is_split_from_its_restriction() {
    let open = "# A\n\nA quokka.\n\n# B\n\nText\n\n# C\n\nText\n\n# D\n\nText\n\n";
    let site = Site::with(&[(
        "/llms-full.txt",
        &format!("{open}---\ngroups: [staff]\n---\n# Pay\n\nText\n\n# Rates\n\nunseen"),
    )]);
    assert_eq!(site.publish("/llms-full.txt")["pages"], 5);
    let text = site.live_text();
    assert!(text.contains("quokka") && !text.contains("unseen"), "{text}");
}

#[test]
fn a_page_is_read_in_its_declared_charset_and_a_document_by_its_type() {
    let site =
        Site::with(&[("/sitemap.xml", &sitemap("urlset", &["/a", "/b", "/c.md", "/d", "/e.ipynb", "/f", "/g.docx"]))]);
    site.put("/a", "text/html", *b"<meta charset=iso-8859-1><h1>Ma\xDFe</h1>");
    site.put("/b", "text/html; charset=\"windows-1256\"", *b"<meta charset=iso-8859-1><h1>Word \xE4\xD5</h1>");
    site.put("/c.md", "text/markdown;CHARSET=latin1", *b"# Gr\xF6\xDFe");
    site.put("/d", "text/html", *b"<h1>Ma\xDFe</h1>");
    let notebook = r##"{"nbformat": 4, "cells": [{"cell_type": "markdown", "source": "# Tour"}]}"##;
    site.put("/e.ipynb", "application/json", notebook);
    site.put("/f", "application/pdf", "damaged");
    site.put("/g.docx", "application/octet-stream", "damaged");
    assert_eq!(site.found("/sitemap.xml"), ["a Maße", "b Word نص", "c Größe", "e Tour"]);
    assert_has(&site.publish("/sitemap.xml")["warnings"], &["not UTF-8", "\"f.pdf\"", "\"g.docx\""]);
}
