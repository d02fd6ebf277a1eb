//! Who may read a page of AsciiDoc, and what it shows of other files.

use super::*;

const STAFF: &str = "members in staff";

#[test]
fn an_asciidoc_header_restricts_its_page_wherever_the_restriction_stands() {
    // Each with its audience, or with what is said of it if it is no page.
    let cases = [
        ("= T\n:page-groups: staff", STAFF),
        ("// Licence\n\n:Groups: Staff\n= T", STAFF),
        ("= T\nAn Author\nv1.0\n////\nNote\n////\n:groups: [staff]", STAFF),
        ("= T\n\n:page-groups: staff\n\nText.", STAFF),
        ("---\ngroups: [staff]\n---\n= T", STAFF),
        ("= T\n:team: staff\n:page-groups: {team}", STAFF),
        ("= T\nifdef::absent[]\n:page-groups: staff\nendif::[]", STAFF),
        ("= T\nifdef::absent[:page-groups: staff]", STAFF),
        ("= T\n:page-groups: staff\n:!page-groups:", STAFF),
        ("= T\ninclude::_staff.adoc[]", STAFF),
        ("= T\n\ninclude::_staff.adoc[]\n\nText.", STAFF),
        ("= T\ninclude::_staff.adoc[tag=name]", STAFF),
        ("= T\nifdef::absent[include::_staff.adoc[]]", STAFF),
        ("= T\ninclude::internal/_names.adoc[]", STAFF),
        ("= T\n:page-public:", "public"),
        ("= T\nifndef::absent[:page-public:]", "members"),
        ("= T\ninclude::_public.adoc[]", "members"),
        ("= T\n:page-role: home\n// :draft:\n\n----\n:draft:\n----", "members"),
        ("= T\n:draft:", "it is a draft"),
        ("= T\n:page-unpublish:", "its site hides it"),
        ("= T\n:noindex:", "`noindex`"),
        ("= T\n:private:", "looks like a restriction"),
        ("= T\n:page-gruops: staff", "looks like a restriction"),
        ("= T\n:page-groups:staff", "looks like a restriction"),
        ("= T\ngroups: staff", "looks like a restriction"),
        ("= T\n\nText.\n\n:page-groups: staff", "looks like a restriction"),
        ("= T\n:page-groups: {absent}", "an attribute that is not set"),
        ("= T\ninclude::{absent}/settings.adoc[]", "may restrict it"),
    ];
    let installation = Installation::with(&[
        ("site/scopewell.toml", "[[audience]]\npath = ['internal']\ngroups = ['staff']"),
        ("site/_staff.adoc", ":page-groups: staff\n// tag::name[]\n:name: Lamp\n// end::name[]"),
        ("site/_public.adoc", ":page-public:"),
        ("site/internal/_names.adoc", ":name: Lamp"),
    ]);
    for (number, (source, _)) in cases.iter().enumerate() {
        installation.write(&format!("site/{number}.adoc"), source);
    }
    let report = installation.run("publish site --project p --visibility mixed --dry-run");
    for (number, (source, expected)) in cases.iter().enumerate() {
        let about = |list: &str| {
            report[list].as_array().unwrap().iter().find(|entry| entry["file"] == format!("{number}.adoc"))
        };
        match about("found") {
            Some(found) => assert_eq!(found["audience"], *expected, "{source}"),
            None => assert_has(about("warnings").or(about("unpublished")).unwrap(), &[expected]),
        }
    }
}

#[test]
fn a_part_of_an_asciidoc_document_is_read_only_through_that_document() {
    let files = [
        (
            "book.adoc",
            "= Book\n:groups: staff\n:from: parts\n\nSee <<parts/pay#_pay>>.\n\ninclude::{from}/pay.adoc[leveloffset=+1]",
        ),
        ("parts/pay.adoc", "= Pay\n\nSalaries.\n\nifdef::absent[]\ninclude::cut.adoc[]\nendif::[]"),
        ("parts/cut.adoc", "= Cut\n\nUnused."),
        ("quoting.adoc", "= Quoting\n\ninclude::quoted.adoc[lines=3]"),
        ("quoted.adoc", "= Quoted\n\nWords."),
    ];
    let site = Published::of(&files, "--strict");
    assert_has(text(&site.staff(), "latest/en/book"), &["See Pay.", "## Pay\n\nSalaries."]);
    assert_eq!(each(&site.report["found"], "file"), ["book.adoc", "quoted.adoc", "quoting.adoc"]);
    assert_has(site.listed("unpublished"), &["parts/cut.adoc: it is part of another AsciiDoc document"]);
}

#[test]
fn an_include_that_is_refused_leaves_a_restricted_page_to_its_readers_and_shows_nothing_of_a_notebook() {
    let notebook =
        r#"{"nbformat": 4, "metadata": {}, "cells": [{"cell_type": "markdown", "source": "Shown <!-- hidden -->"}]}"#;
    let files = [
        ("open.adoc", "= Open\n\nWords.\n\ninclude::pay.adoc[]\n\ninclude::study.ipynb[]"),
        ("pay.adoc", "= Pay\n:groups: staff\n\nSalaries."),
        ("study.ipynb", notebook),
    ];
    let site = Published::of(&files, "");
    let staff = site.staff();
    assert_has(text(&staff, "latest/en/pay"), &["Salaries."]);
    assert_has(text(&staff, "latest/en/study"), &["Shown"]);
    let open = text(&staff, "latest/en/open");
    assert!(open.contains("Words.") && !open.contains("Salaries") && !open.contains("hidden"), "{open}");
}

#[test]
fn an_antora_page_is_the_same_whether_what_it_refers_to_is_hidden_or_missing() {
    let body = "\n\nxref:open.adoc[] xref:pay.adoc[] xref:wages.adoc[] xref:hr::rules.adoc[]\n\ninclude::pay.adoc[lines=5]\n\n\
                include::hr::example$rates.txt[]\n\nimage::hr::chart.gif[]";
    let (of_members, of_staff) = (format!("= Members{body}"), format!("= Staff\n:page-groups: staff{body}"));
    let open = [
        ("docs/antora.yml", "name: lamp\nversion: '1.0'"),
        ("docs/modules/ROOT/pages/members.adoc", &of_members),
        ("docs/modules/ROOT/pages/open.adoc", "= Open"),
        ("hr/antora.yml", "name: hr\nversion: ~\nasciidoc: {attributes: {page-groups: staff}}"),
        ("hr/modules/ROOT/nav.adoc", ""),
    ];
    let hidden = [
        ("docs/modules/ROOT/pages/staff.adoc", of_staff.as_str()),
        ("docs/modules/ROOT/pages/pay.adoc", "= Salaries\n:page-groups: staff\n:page-aliases: wages.adoc\n\nBonus."),
        ("hr/modules/ROOT/pages/rules.adoc", "= Dismissal"),
        ("hr/modules/ROOT/examples/rates.txt", "Rates."),
        ("hr/modules/ROOT/images/chart.gif", "GIF89a"),
    ];
    let (whole, without) = (Published::of(&[open, hidden].concat(), ""), Published::of(&open, ""));
    let seen = text(&whole.member(), "1.0/en/members");
    assert_has(&seen, &["[Open](open.html) [pay.adoc](pay.html)"]);
    let [seen, expected] = [&whole, &without].map(|site| page(&site.member(), "1.0/en/members"));
    for field in ["title", "links", "outline"] {
        assert_eq!(seen[field], expected[field]);
    }
    assert_eq!(text(&whole.member(), "1.0/en/members"), text(&without.member(), "1.0/en/members"));

    let staff = whole.staff();
    let parts = ["[Salaries](pay.html) [Salaries](wages.html) [Dismissal](", "Bonus.", "Rates.", "@images/chart.gif"];
    assert_has(text(&staff, "1.0/en/staff"), &parts);
    let targets = ["open", "pay", "pay", "hr/rules"].map(|path| format!("docs://p/1.0/en/{path}"));
    assert_eq!(each(&page(&staff, "1.0/en/members")["links"], "uri"), targets);
}
