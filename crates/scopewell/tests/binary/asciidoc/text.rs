//! What a file of AsciiDoc becomes.

use super::*;

const BLOCKS: &str = "\
= Lighting a *lamp*
:what: a lamp
:description: How to light {what}.
:keywords: wick, oil
:imagesdir: pictures
:least: &#8805;

== The <wick> element

WARNING: Hot.footnote:[Very.]

.Steps

// A comment
[source,ruby]
----
light(1 < 2) # <1>
----
<1> Gently.

[#sizes]
:unit: cm
.Sizes
|===
|Name |Width |Height

.2+|Small 2+|{least} 2 {unit}
|3 |4
|===

* [x] Oil
** Olive

image::wick.gif[A wick]

See <<sizes>> and xref:other.adoc#part[].
";

const BLOCKS_AS_MARKDOWN: [&str; 7] = [
    "# Lighting a **lamp**\n\n## The `<wick>` element\n\n**Warning**\n\nHot.[^1]\n",
    "**Steps**\n\n```ruby\nlight(1 < 2) # (1)\n```\n\n1. Gently.\n",
    "**Table 1. Sizes**\n\n| Name | Width | Height |\n| --- | --- | --- |\n| Small | ≥ 2 cm |  |\n|  | 3 | 4 |\n",
    "- [x] Oil\n  - Olive\n",
    "![A wick](docs://p/latest/en/a/@images/wick.gif)",
    "See Sizes and [The `other` page](other.adoc#part).",
    "[^1]: Very.",
];

#[test]
fn asciidoc_becomes_markdown_however_it_was_saved() {
    let windows = format!("\u{FEFF}\n{}", BLOCKS.replace('\n', " \r\n"));
    let files = [
        ("a.adoc", BLOCKS),
        ("windows.ADOC", &windows),
        ("other.adoc", "= The `other` page\n\n[#part]\n== Part\n\nText."),
        ("pictures/wick.gif", "GIF89a"),
    ];
    let site = Published::of(&files, "--strict --base-url https://d.example");
    let client = site.member();
    assert_has(text(&client, "latest/en/a"), &BLOCKS_AS_MARKDOWN);
    assert_eq!(text(&client, "latest/en/windows").replace("/windows", "/a"), text(&client, "latest/en/a"));
    let lamp = page(&client, "latest/en/a");
    assert_eq!((&lamp["title"], &lamp["url"]), (&json!("Lighting a lamp"), &json!("https://d.example/a.html")));
    assert_eq!(each(&lamp["links"], "uri"), ["docs://p/latest/en/other#part"]);
    assert_has(text(&client, "latest/en/a#_the_wick_element"), &["Hot."]);
    assert_eq!(lamp["description"], "How to light a lamp.");
}

#[test]
fn what_a_reader_of_asciidoc_cannot_see_is_in_no_field() {
    let hiding = [
        "// SECRET\n:unused: SECRET\n\nShown.",
        "[#id]\n:unused: SECRET \\\n SECRET\nShown.",
        "Term:: Shown.\n:unused: SECRET",
        "Shown.\n////\nSECRET\n////",
        "Shown.\n\n////\nSECRET",
        "Term::\n\n:unused: SECRET\n\nShown.",
        "[NOTE]\n\n[comment]\nSECRET\n\nShown.",
        "[comment]\n====\nSECRET\n====\n\nShown.",
        "|===\n|Shown.\n// SECRET\n////\nSECRET\n////\n|===",
        ",===\nShown.\n// SECRET\n,===",
        "----\n////\nifdef::absent[]\nSECRET\nendif::[]\n----\n\nShown.",
        "Shown.\n\nifeval::[nonsense]\nSECRET\nendif::[]",
        "Shown.\n\nifndef::production[]\nSECRET\nendif::[]",
        "Shown. +++<span hidden>SECRET</span>+++ pass:[<!-- SECRET -->] (((SECRET)))",
        ":raw: pass:[<span style=\"display:none\">SECRET</span>]\n\nShown. {raw}",
        "++++\n<div hidden>\n++++\n\nSECRET footnote:[SECRET]\n\n++++\n</div>\n++++\n\nShown.",
        "[.hidden]\nSECRET\n\nShown. [.sr-only]#SECRET#\n\n[.hidden]\n== SECRET\n\nSECRET",
        "Shown. xref:title.adoc[] S\u{E0045}",
    ];
    let mut files = vec![
        ("scopewell.toml".to_owned(), "[attributes]\nproduction = ''\nunused = 'SECRET'".to_owned()),
        ("title.adoc".to_owned(), "= Title pass:[<i hidden>SECRET</i>]".to_owned()),
    ];
    files.extend(hiding.iter().enumerate().map(|(number, text)| (format!("{number}.adoc"), format!("= T\n\n{text}"))));
    let site = Published::of(&Vec::from_iter(files.iter().map(|(file, text)| (file.as_str(), text.as_str()))), "");
    let client = site.member();
    for (number, source) in hiding.iter().enumerate() {
        let reply = page(&client, &format!("latest/en/{number}")).to_string();
        assert!(
            reply.contains("Shown.") && !reply.contains("SECRET") && !reply.contains('\u{E0045}'),
            "{source}: {reply}"
        );
    }
    assert!(client.search("SECRET").is_empty());
    assert_has(site.listed("warnings"), &["4.adoc: its end is left out"]);
}

#[test]
fn what_asciidoc_lacks_is_named_and_nothing_comes_from_outside_the_tree() {
    let installation = Installation::with(&[
        ("outside.adoc", "SECRET"),
        ("site/scopewell.toml", "settled = ['accepted']"),
        ("site/code.rb", "puts 1"),
        ("site/tag.adoc", "= T\n\n----\ninclude::code.rb[tag=absent]\n----"),
        ("site/optional.adoc", "= T\ninclude::absent.adoc[opts=optional]\n\n{accepted}"),
        ("site/attribute.adoc", "= T\n\nVersion {release}."),
        ("site/macro.adoc", "= T\n\nplantuml::flow.puml[]"),
    ]);
    let web = Website::serving(|_| Answer::ok("text/plain", "SECRET"));
    let absolute = installation.path("outside.adoc");
    let targets = ["../outside.adoc", absolute.to_str().unwrap(), &format!("{}/a.adoc", web.origin), "link.adoc"];
    std::os::unix::fs::symlink(&absolute, installation.path("site/link.adoc")).unwrap();
    let includes = targets.map(|target| format!("include::{target}[]\n\n")).concat();
    installation.write("site/a.adoc", format!("= T\n:allow-uri-read:\n\nShown.\n\n{includes}"));

    let site = Published::within(installation, "site");
    let text = text(&site.member(), "latest/en/a");
    assert!(text.contains("Shown.") && !text.contains("SECRET") && web.requests().is_empty(), "{text}");
    assert_eq!(text.matches("(Included content is not available.)").count(), 4);
    let warnings = site.listed("warnings");
    let named = ["a.adoc: left out ../outside.adoc (and 3 more)", "the tag `absent`", "`{release}`", "`plantuml::flow"];
    assert_has(&warnings, &named);
    assert!(!warnings.contains("optional.adoc"), "{warnings}");
}

#[test]
fn asciidoc_that_expands_or_nests_without_end_is_named_and_the_rest_is_published() {
    let doubling = format!("= T\n:a: xxxxxxxx\n{}\n{{a}}", ":a: {a}{a}\n".repeat(64));
    let nested: String = (4..100).map(|length| "=".repeat(length) + "\n\n").collect();
    let files = [
        ("good.adoc", "= Good\n\nText."),
        ("doubling.adoc", &doubling),
        ("nested.adoc", &nested),
        ("loop.adoc", "= T\n\nText.\n\ninclude::loop.adoc[]"),
        ("fan.adoc", "= T\n\nText.\n\ninclude::_fan.adoc[]"),
        ("_fan.adoc", &"Text.\n\ninclude::_leaf.adoc[]\n".repeat(1001)),
        ("_leaf.adoc", "Text."),
    ];
    let site = Published::of(&files, "");
    assert_eq!(site.member().resources(), ["docs://p/latest/en/good"]);
    let causes = [
        "doubling.adoc: withheld: its attributes come to more than 16 MiB",
        "nested.adoc: withheld: its blocks are nested",
        "loop.adoc: withheld: its includes loop",
        "fan.adoc: withheld: it includes more than 1000 files",
    ];
    assert_has(site.listed("warnings"), &causes);
}

#[test]
fn a_page_is_written_again_when_a_file_that_it_draws_on_changes() {
    let files = [
        ("a.adoc", "= A\n\nxref:b.adoc[]\n\ninclude::_part.adoc[]"),
        ("b.adoc", "= Old title"),
        ("_part.adoc", "Old."),
    ];
    let site = Published::of(&files, "");
    let client = site.member();
    for (file, source, shown) in [("_part.adoc", "New part.", "New part."), ("b.adoc", "= New title", "[New title]")] {
        site.installation.write(&format!("site/{file}"), source);
        site.installation.run("publish site --project p");
        assert_has(text(&client, "latest/en/a"), &[shown]);
    }
    site.installation.run("publish site/a.adoc --project p");
    assert_has(text(&client, "latest/en/a"), &["New part."]);
}
