//! What a page's Markdown becomes.

use super::*;

fn rendered(files: &[(&str, &str)], path: &str) -> String {
    let installation = Installation::with(files);
    installation.run("publish site --project p");
    let server = installation.serve("");
    let page = reader_page(&server.client(&installation.key("--user reader")), &format!("p/latest/en/{path}")).text;
    page.split_once("<article").unwrap().1.split_once("</article>").unwrap().0.to_owned()
}

#[test]
fn an_admonitions_box_holds_all_its_blocks_and_no_more_in_every_syntax() {
    let pages = [
        ("a.md", ":::warning[Slow]\n\nFirst.\n\n[unused]: x\n\n- Second.\n\n:::\n\nAfter.\n"),
        ("a.md", "!!! warning \"Slow\"\n\n    First.\n\n    Second.\n\nAfter.\n"),
        ("a.md", "> [!WARNING]\n> First.\n>\n> Second.\n\nAfter.\n"),
        ("a.mdx", "<Warning>\n  First.\n\n  Second.\n</Warning>\n\nAfter.\n"),
        ("a.rst", "A\n=\n\n.. warning::\n\n   First.\n\n   Second.\n\nAfter.\n"),
        ("a.adoc", "= A\n\n[WARNING]\n====\nFirst.\n\nSecond.\n====\n\nAfter.\n"),
        (
            "a.html",
            r#"<h1>A</h1><div class="admonition warning"><p class="admonition-title">Slow</p><p>First.</p><p>Second.</p></div><p>After.</p>"#,
        ),
    ];
    in_parallel(&pages, |(file, text)| {
        let html = rendered(&[(&format!("site/{file}"), text)], "a");
        let (_, rest) = html.split_once(r#"class="callout warning""#).unwrap_or_else(|| panic!("{file}: {html}"));
        let (inside, after) = rest.split_once("</div>").or_else(|| rest.split_once("</blockquote>")).unwrap();
        assert!(inside.contains("First.") && inside.contains("Second.") && after.contains("After."), "{file}: {html}");
    });
}

#[test]
fn code_has_its_files_name_and_its_colours_and_stays_text() {
    let languages = "bash c c# c++ css diff go java toml json ts php python ruby rust sql xml yaml".split(' ');
    let sample = "+ if \"<b>\" 1\n<i a=\"b\"> # x\nkey = 1\n";
    let blocks = String::from_iter(languages.clone().map(|language| format!("```{language}\n{sample}```\n\n")));
    let titled = "```js title=\"a b.js\" {1}\n1\n```\n\n```py main.py\n1\n```\n\n```sh showLineNumbers\n1\n```\n";
    let html = rendered(&[("site/a.md", &format!("# A\n\n{blocks}{titled}"))], "a");
    for (language, block) in languages.zip(html.split("<figure").skip(1)) {
        assert!(block.contains("<span class=") && !block.contains("<b>"), "{language}: {block}");
    }
    assert_has(&html, &[">a b.js</figcaption>", ">main.py</figcaption>"]);
    assert_eq!(html.matches("<figcaption").count(), 2);
}

#[test]
fn a_link_to_a_hidden_page_is_text_and_never_leads_to_its_public_namesake() {
    let installation = Installation::with(&[
        ("site/a.md", "# A\n\n[Staff setup](/internal/setup), [section](setup.md#PROXY), [gone](#gone).\n"),
        ("site/setup.md", "# Setup\n\n## Proxy\n"),
        ("site/internal/setup.md", "---\ngroups: [staff]\n---\n# Setup\n"),
    ]);
    installation.run("publish site --project p");
    let server = installation.serve("");
    let page = |flags: &str| reader_page(&server.client(&installation.key(flags)), "p/latest/en/a").text;
    assert_has(page("--user staff --group staff"), &[r#"<a href="/read/p/latest/en/internal/setup">Staff setup"#]);
    assert_has(
        page("--user other"),
        &[r#"<p>Staff setup, <a href="/read/p/latest/en/setup#proxy">section</a>, gone."#],
    );
}

#[test]
fn every_link_that_get_page_resolves_in_jest_is_on_the_reader_page_and_leads_to_an_anchor_that_is_there() {
    let Some(jest) = shared("corpora/jest") else { return };
    let installation = Installation::with(&[]);
    installation.run(&format!("publish {} --project jest", jest.display()));
    let server = installation.serve("");
    let client = server.client(&installation.key("--user reader --version 30.4"));
    let html_of = |uri: String| (uri.clone(), reader_page(&client, uri.trim_start_matches("docs://")).text);
    let pages = std::collections::BTreeMap::from_iter(client.resources().into_iter().map(html_of));
    let mut count = 0;
    for (uri, html) in &pages {
        let links = client.all("links", json!({"uri": uri}), |client, arguments| client.tool("get_page", arguments));
        for target in each(&links, "uri") {
            count += 1;
            assert_has(html, &[&format!(r#"<a href="{}""#, target.replace("docs://", "/read/"))]);
            if let Some((page, anchor)) = target.split_once('#') {
                assert_has(&pages[page], &[&format!(r#" id="{anchor}""#)]);
            }
        }
    }
    assert!(count > 200, "{count}");
}

#[test]
fn a_long_reference_keeps_all_the_links_between_its_sections() {
    let sections = String::from_iter((0..1000).map(|number| format!("## Item {number}\n\n[Last](#item-999)\n\n")));
    assert_eq!(rendered(&[("site/a.md", &sections)], "a").matches("#item-999\">Last").count(), 1000);
}

#[test]
fn a_title_stands_once_a_description_has_no_markup_and_a_formula_is_left_as_it_was_written() {
    let text = "---\ndescription: <img width=\"35\" src=\"a.svg\"> Use [it](https://example.com).\n---\n\
        *Released in May.*\n\n# Title\n\n$$\\left\\{ a*b*c \\right\\}$$\n";
    let html = rendered(&[("site/a.md", text)], "a");
    assert_has(&html, &[">Use it.</p>", r"$$\left\{ a*b*c \right\}$$"]);
    assert_has(rendered(&[("site/a.md", "From $5 to **$10**.")], "a"), &["From $5 to <strong>$10</strong>."]);
    assert!(html.matches("<h1").count() == 1 && html.find("<h1") < html.find("Released"), "{html}");
}

#[test]
fn signs_in_arabic_text_stay_with_their_words_and_an_alert_is_named_in_arabic() {
    let text = "# الدعم\n\nاتصل على +1 555 0100 للترقية من 0.x أو C++ أو الـ-API بعد 3 أيام، ثم شغّل npm i --save فقط.\n\n> [!NOTE]\n> احفظ المفتاح.\n";
    let installation = Installation::with(&[("site/ar/a/index.md", text)]);
    installation.run("publish site --project p");
    let server = installation.serve("");
    let client = server.client(&installation.key("--user reader"));
    let html = reader_page(&client, "p/latest/ar/a/index").text;
    let isolated = html.split(r#"<bdi dir="ltr">"#).skip(1).map(|rest| rest.split_once('<').unwrap().0);
    assert_eq!(Vec::from_iter(isolated), ["+1 555 0100", "0.x", "C++"]);
    assert_has(html, &[r#"<p class="label"><strong>ملاحظة</strong></p>"#, "npm i --save"]);
    assert_has(
        reader_page(&client, "p/latest/ar/a/").text,
        &[r#"<li><a href="/read/p/latest/ar/a/index"><bdi>a/index"#],
    );
}

#[test]
fn each_page_of_a_pdf_has_the_anchor_that_citations_give_it() {
    let Some(folder) = shared("documents/pdf") else { return };
    let installation = Installation::with(&[]);
    installation.run(&format!("publish {} --project p", folder.display()));
    let server = installation.serve("");
    let html = reader_page(&server.client(&installation.key("--user reader")), "p/latest/en/pdflatex-outline").text;
    for number in 1..=4 {
        assert_eq!(html.matches(&format!(r#"id="page={number}""#)).count(), 1, "{number}");
    }
}
