//! Where PDFs and Word files stand among other files. None here is converted, which only the binary can do.

use crate::*;

/// As a PDF may be, it is all ASCII.
const PDF: &str = "%PDF-1.4 secret";

#[test]
fn a_document_that_is_no_page_is_neither_converted_nor_complained_of() {
    let rules = "exclude = ['old']\n[[audience]]\npath = 'plan'\ndraft = true";
    let site = read(&[
        ("a.md", "A"),
        ("old/b.pdf", ""),
        ("plan.docx", ""),
        ("~$a.docx", ""),
        ("~$b.xlsx", ""),
        ("scopewell.toml", rules),
    ]);
    assert_eq!(listed(&site.unpublished), "old/b.pdf: scopewell.toml excludes it\nplan.docx: it is a draft\n");
    assert_eq!(warnings(&site) + &listed(&site.passed_over), "");
}

#[test]
fn a_copy_is_named_and_not_published_even_where_its_original_is_not() {
    let files = [
        ("a.md", "A"),
        ("guide.md", "---\ndraft: true\n---\nG"),
        ("Guide.docx", ""),
        ("guide.PDF", PDF),
        ("plan.docx", ""),
        ("plan.pdf", PDF),
        ("scopewell.toml", "exclude = ['plan.docx']"),
    ];
    let site = read(&files);
    assert_eq!(places(&site), ["latest/en/a"]);
    let copies = [
        "Guide.docx: it is taken for a copy of guide.md",
        "guide.PDF: it is taken for a copy of guide.md",
        "plan.pdf: it is taken for a copy of plan.docx",
    ];
    assert_has(&listed(&site.passed_over), &copies);
}

#[test]
fn a_file_saved_from_an_office_document_is_for_that_documents_readers() {
    let rules = "exclude = ['*.odt']\n[[audience]]\npath = ['a.docx', 'b.odt']\ngroups = ['staff']";
    let pages = ["a.html", "a.docx", "b.txt", "b.odt", "c.txt", "c.odt"].map(|file| (file, "Text"));
    let site = read(&[&pages[..], &[("scopewell.toml", rules)]].concat());
    assert_eq!(
        ["a", "b", "c"].map(|path| audience_of(&site, path)),
        ["members in staff", "members in staff", "members"]
    );
}

#[test]
fn the_file_that_is_read_has_the_restrictions_of_its_namesakes_as_a_page_and_in_an_include() {
    let rules = "exclude = ['open.pdf']\n[[audience]]\npath = ['pay.docx', 'cut.pdf']\ngroups = ['staff']\n\
                 [[audience]]\npath = 'plan.pdf'\ndraft = true";
    let notebook = r#"{"nbformat": 4, "metadata": {"groups": ["staff"]}, "cells": []}"#;
    let pages = ["pay.md", "pay.docx", "cut.txt", "cut.pdf", "plan.md", "plan.pdf", "pair.md", "open.md", "open.pdf"];
    let including = ["pay.md", "cut.txt", "plan.md", "pair.md", "open.md"].map(|file| format!("--8<-- \"{file}\"\n\n"));
    let more = [("scopewell.toml", rules), ("pair.ipynb", notebook), ("a.md", &including.concat())];
    let site = read(&[&pages.map(|file| (file, file))[..], &more].concat());
    assert_eq!(["pay", "cut", "pair"].map(|path| audience_of(&site, path)), ["members in staff"; 3]);
    assert_eq!((audience_of(&site, "open").as_str(), site.page_count()), ("members", 5));
    assert_eq!(page(&site, "a").text, "(Included content is not available.)\n\n".repeat(4) + "open.md\n");
}

#[test]
fn a_rule_is_for_a_name_with_brackets_as_it_is_written() {
    let rules = "[[audience]]\npath = ['Pay [2025].md', '[HR]*', 'Plan {old}']\ngroups = ['staff']";
    let pages = ["Pay [2025]", "[HR] Leave", "Plan {old}", "Menu [2025]"];
    let files = pages.map(|name| format!("{name}.md"));
    let site =
        read(&[&files.each_ref().map(|file| (file.as_str(), "Text"))[..], &[("scopewell.toml", rules)]].concat());
    assert_eq!(pages.map(|path| audience_of(&site, path) == "members in staff"), [true, true, true, false]);
}

#[test]
fn a_sites_download_is_named_with_a_way_to_publish_it() {
    for site in [
        [("mkdocs.yml", "site_name: S"), ("docs/index.md", "A")],
        [("book.toml", "[book]\nsrc = 'docs'"), ("docs/SUMMARY.md", "- [A](a.md)")],
    ] {
        let site = read(&[&site[..], &[("docs/a.md", "A"), ("docs/terms.pdf", PDF)]].concat());
        assert_has(
            &listed(&site.passed_over),
            &["docs/terms.pdf: to its site it is a download", "publish it by itself"],
        );
    }
}

#[test]
fn a_document_cannot_be_included_and_has_no_say_in_finding_the_pages() {
    let files =
        [("docs/a.md", "Shown\n\n--8<-- \"a.pdf\"\n"), ("docs/a.pdf", PDF), ("flyer.pdf", PDF), ("poster.pdf", PDF)];
    let site = read(&files);
    assert_eq!(page(&site, "a").text, "Shown\n\n(Included content is not available.)\n");
    assert_has(&warnings(&site), &["only text can be included"]);
    assert_has(&listed(&site.unpublished), &["flyer.pdf: it is outside"]);
}

#[test]
fn an_old_word_file_and_a_zip_file_are_named_with_what_to_do() {
    let site = read(&[("a.md", "A"), ("b.doc", ""), ("c.zip", "")]);
    assert_has(&listed(&site.passed_over), &["save it as .docx", "c.zip: a zip file among other files is not opened"]);
}

#[test]
fn one_file_has_the_restrictions_of_the_settings_beside_it() {
    let folder = write(&[("a.txt", "A"), ("scopewell.toml", "[[audience]]\npath = 'a'\ngroups = ['staff']")]);
    assert_eq!(
        audience_of(&read_site(&folder.path().join("a.txt"), &Options::default()).unwrap(), "a"),
        "members in staff"
    );
}
