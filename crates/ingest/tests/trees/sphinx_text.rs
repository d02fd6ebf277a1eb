//! Directives, roles and references, in reStructuredText and in MyST.

use scopewell_page::WarningKind;

use super::*;

const CONF: (&str, &str) = ("conf.py", "extensions = ['myst_parser']");
const INDEX: (&str, &str) = ("index.rst", "Home\n====\n");

fn in_sphinx(files: &[(&str, &str)]) -> Site {
    read(&[&[CONF, INDEX], files].concat())
}

fn myst(source: &str) -> String {
    page(&in_sphinx(&[("a.md", source)]), "a").text.clone()
}

#[test]
fn what_myst_hides_is_not_served_with_or_without_a_configuration() {
    for hidden in [
        "% unseen\n\n```{index} a\n```",
        ":::{only} internal\nunseen\n:::",
        "```{only} internal\nunseen\n```",
        "::::{ifconfig} release == 'a'\n:::{note}\nunseen\n:::\nunseen\n::::",
        "```{only} not html\nunseen\n```",
        "```{only} not internal\nunseen\n```",
        "```{todo}\nunseen\n```",
        "(label)=\n+++ unseen\n\n> % unseen\n\n```{index} a\n```",
        "+++ {\"tags\": [\"remove-cell\"]}\n\nunseen",
        "```{code-cell} py\n:tags: [remove-cell]\nunseen\n```",
        "```{code-cell} py\n\n:tags: [\"a\",\n  \"remove_input\"]\n\nunseen\n```",
        ":::{code-cell}\n---\ntags:\n  - a\n  - remove-input\n---\nunseen\n:::",
        "```{code-cell}\n---\nmystnb:\n  remove_code_source: true\n---\nunseen\n```",
        "```{note}\n:class: sd-d-none\nunseen\n```",
        "```{raw} latex\nunseen\n```",
        "```{eval-rst}\n.. unseen\n```",
    ] {
        let source = format!("Shown.\n\n{hidden}\n");
        assert_eq!(myst(&source), "Shown.\n", "{hidden}");
        assert_eq!(text_of("a.md", &source), "Shown.\n", "{hidden}");
    }
}

#[test]
fn only_shows_what_an_html_build_certainly_shows() {
    for (condition, is_shown, is_named) in [
        ("html", true, false),
        ("not latex", true, false),
        ("(html or internal) and not epub", true, false),
        ("latex and internal", false, false),
        ("html and internal", false, true),
        ("html or", false, true),
    ] {
        let site = in_sphinx(&[("a.rst", &format!("A\n\n.. only:: {condition}\n\n   B"))]);
        assert_eq!(page(&site, "a").text, if is_shown { "A\n\nB\n" } else { "A\n" }, "{condition}");
        let named: Vec<_> = site.warnings.iter().map(|warning| (warning.kind, warning.line)).collect();
        assert_eq!(named, Vec::from_iter(is_named.then_some((WarningKind::Advice, Some(3)))), "{condition}");
    }
}

#[test]
fn mysts_directives_roles_and_substitutions_become_markdown() {
    for (source, expected) in [
        (":::{note} Mind\n:class: dropdown\nthe gap.\n:::", "**Note**\n\nMind\nthe gap.\n"),
        ("```{admonition} A *title*\n---\nclass: tip\n---\nText\n```", "**A *title***\n\nText\n"),
        ("::::{tab-set}\n:::{tab-item} pip\n:sync: a\nOne\n:::\n::::", "**pip**\n\nOne\n"),
        (
            "::::{grid} 1 2\n:::{grid-item-card} {octicon}`book` Go\n:link: index\nText\n+++\nEnd\n:::\n::::",
            "**[Go](index)**\n\nText\n\nEnd\n",
        ),
        ("```{list-table}\n* - a\n  - b\n* - -\n  - {kbd}`C`\n```", "| a | b |\n| --- | --- |\n| - | `C` |\n"),
        ("- ```{tip}\n  Text\n  ```", "- **Tip**\n\n  Text\n"),
        ("{py:func}`~a.run` {guilabel}`Save` {term}`Word <w>` 50% {math}`x`", "`run` Save Word 50% $x$\n"),
        (
            "---\nmyst:\n  substitutions:\n    k: '**v**'\n    b: \"```{note}\\n{{ k }}\\n```\"\n---\nA {{ k }}\n\n{{ b }}",
            "A **v**\n\n**Note**\n\n**v**\n",
        ),
        ("```\n% kept\n(kept)=\n```", "```\n% kept\n(kept)=\n```\n"),
    ] {
        assert_eq!(myst(source), expected);
    }
}

#[test]
fn a_myst_label_is_the_anchor_of_its_heading() {
    let site = in_sphinx(&[("a.md", "(syntax/core)=\n\n# Title\n\n(note)=\nText\n\n## Next")]);
    let page = page(&site, "a");
    assert_eq!(page.text, "# Title\n\nText\n\n## Next\n");
    assert_eq!(page.headings.iter().map(|heading| &*heading.anchor).collect::<Vec<_>>(), ["syntax-core", "next"]);
}

const GUIDES: [(&str, &str); 3] = [
    ("guide/one.rst", "First\n=====\n\n.. _set_up:\n\nSet *up*\n--------\n"),
    ("guide/two.md", "```{include} ../_includes/top.md\n```\n\n(keys)=\n## Keys"),
    ("_includes/top.md", "# Second"),
];

#[test]
fn a_toctree_is_a_list_of_links() {
    let expected = "**Guides**\n\n- [Own](guide/two)\n- [First](guide/one)\n- [Web](https://w.test)\n";
    for source in [
        (
            "a.rst",
            ".. toctree::\n   :caption: Guides\n   :glob:\n\n   Own <guide/two>\n   guide/*\n   gone\n   Web <https://w.test>\n\n.. toctree::\n   :hidden:\n\n   index",
        ),
        ("a.md", "```{toctree}\n:caption: Guides\n:glob:\nOwn </guide/two.md>\nguide/*\nWeb <https://w.test>\n```"),
    ] {
        assert_eq!(page(&in_sphinx(&[&GUIDES[..], &[source]].concat()), "a").text, expected);
    }
}

#[test]
fn a_reference_has_the_title_of_what_it_leads_to() {
    let expected = "[Set up](../guide/one#set-up) [Own](../guide/two#keys) [Second](../guide/two) gone\n";
    for source in [
        ("b/a.rst", ":ref:`Set_up` :ref:`Own <keys>` :doc:`/guide/two` :ref:`gone`"),
        ("b/a.md", "{ref}`set_up` {ref}`Own <keys>` {doc}`../guide/two` {ref}`gone`"),
        ("b/a.md", "[](#set_up) [Own](keys) <project:../guide/two.md> gone"),
    ] {
        assert_eq!(page(&in_sphinx(&[&GUIDES[..], &[source]].concat()), "b/a").text, expected);
    }
}

#[test]
fn a_hidden_page_gives_a_reference_what_a_missing_one_gives() {
    let source =
        ("a.rst", ":ref:`plan` :doc:`ops/b`\n\n.. toctree::\n   :glob:\n\n   ops/b\n   Own <ops/b>\n   ops/*\n   z");
    let open = ("z.rst", ".. _plan:\n\nOpen\n====\n");
    let without = page(&in_sphinx(&[source, open]), "a").clone();
    let text = ".. _plan:\n\nMarmalade\n=========\n";
    for hidden in [
        vec![("ops/b.rst", format!(":groups: staff\n\n{text}"))],
        vec![("ops/b.rst", format!(":draft: true\n\n{text}"))],
        vec![("ops/b.rst", format!("{text}\n.. include:: b.rst"))],
        vec![
            ("ops/b.rst", text.to_owned()),
            ("scopewell.toml", "[[audience]]\npath = 'ops'\ngroups = ['ops']".to_owned()),
        ],
    ] {
        let files: Vec<_> = hidden.iter().map(|(file, text)| (*file, text.as_str())).chain([source, open]).collect();
        assert_eq!(*page(&in_sphinx(&files), "a"), without, "{hidden:?}");
    }
    assert_has(&page(&in_sphinx(&[source, open, ("ops/b.rst", text)]), "a").text, &["- [Marmalade](ops/b)"]);
}

#[test]
fn no_title_comes_from_hidden_text_or_from_another_version() {
    let site =
        in_sphinx(&[("a.md", "{ref}`x` {doc}`b`"), ("b.md", ":::{only} staff\n(x)=\n# Marmalade\n:::\n\n# Open")]);
    assert_eq!(page(&site, "a").text, "x [Open](b)\n");
    let site = read(&[("v1/a.rst", ":ref:`x`"), ("v2/b.rst", ".. _x:\n\nMarmalade\n=========\n")]);
    assert_eq!(page(&site, "a").text, "x\n");
}

#[test]
fn an_included_file_is_restructured_text_and_shares_its_substitutions() {
    let site = in_sphinx(&[
        ("a.rst", "|name| |c|\n\n.. include:: names.inc\n.. include:: <isonum.txt>"),
        ("names.inc", ".. unseen\n.. |name| replace:: The\n   Lamp\n.. |c| unicode:: U+00A9 .. sign"),
    ]);
    assert_eq!((&*page(&site, "a").text, &*warnings(&site)), ("The Lamp ©\n", ""));
}

#[test]
fn the_configuration_gives_tags_substitutions_and_an_epilog() {
    let conf = "extensions = ['myst_parser']\nrelease = '1.2'\ntags.add('cloud')\ntodo_include_todos = True\n\
        rst_epilog = '.. |name| replace:: Lamp'\nmyst_substitutions = {'name': '*Lamp*'}";
    let site = read(&[
        ("conf.py", conf),
        ("index.rst", "|name| |release|\n\n.. only:: cloud\n\n   Cloud\n\n.. todo:: Soon"),
        ("a.md", "{{ name }} {{ env.config.release }} {sub-ref}`release`"),
    ]);
    assert_eq!(page(&site, "index").text, "Lamp 1.2\n\nCloud\n\n**Todo**\n\nSoon\n");
    assert_eq!((&*page(&site, "a").text, &*warnings(&site)), ("*Lamp* 1.2 1.2\n", ""));
}

#[test]
fn a_percent_line_is_dropped_only_from_myst_and_a_guess_at_that_is_a_doubt() {
    for (source, is_kept, kind) in [
        ("% make", true, None),
        ("(a)=\n\n% make", true, Some(WarningKind::Advice)),
        ("% make\n\n```{note}\nA\n```", false, Some(WarningKind::Doubt)),
        ("---\njupytext: {}\n---\n% make", false, None),
    ] {
        let site = read(&[("a.md", source)]);
        let first = site.warnings.first().map(|warning| warning.kind);
        assert_eq!((page(&site, "a").text.contains("% make"), first), (is_kept, kind), "{source}");
    }
    assert_eq!(warnings(&in_sphinx(&[("a.md", "A\n\n% make")])), "");
}

#[test]
fn a_reference_to_a_figure_or_a_table_has_its_caption_and_its_anchor() {
    for (file, source) in [
        ("b.md", "```{figure} https://a.test/x.png\n:name: my_fig\nMy *own*\ncaption\n\nLegend\n```"),
        ("b.md", ":::{figure-md} my_fig\n![](https://a.test/x.png)\n\nMy own caption\n:::"),
        ("b.md", "```{table} My own caption\n:name: my_fig\n|a|\n|-|\n```"),
        ("b.rst", "Text\n\n.. _my_fig:\n\n.. figure:: https://a.test/x.png\n\n   My own caption"),
    ] {
        let site = in_sphinx(&[("a.md", "{ref}`my_fig`"), (file, source)]);
        assert_eq!(page(&site, "a").text, "[My own caption](b#my-fig)\n", "{source}");
    }
}

#[test]
fn a_title_may_be_one_letter() {
    assert_eq!(text_of("a.rst", "=\nR\n=\n\nC\n-\n\ntext"), "# R\n\n## C\n\ntext\n");
    assert_eq!(audience_of(&read(&[("a.rst", "R\n=\n\n:groups: staff\n\ntext")]), "a"), "members in staff");
}
