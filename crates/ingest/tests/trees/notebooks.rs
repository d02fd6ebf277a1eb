//! Jupyter notebooks, as their tools save them.

use serde_json::{Value, json};

use super::*;

/// `GIF89a`.
const PICTURE: &str = "R0lG\nODlh";

fn notebook_with(metadata: Value, cells: &[Value]) -> String {
    format!("{:#}", json!({"nbformat": 4, "nbformat_minor": 5, "metadata": metadata, "cells": cells}))
}

fn notebook(cells: &[Value]) -> String {
    notebook_with(json!({"kernelspec": {"language": "python"}}), cells)
}

fn prose(kind: &str, source: &str) -> Value {
    json!({"cell_type": kind, "metadata": {}, "source": Vec::from_iter(source.split_inclusive('\n'))})
}

fn code(source: &str, metadata: Value, outputs: &[Value]) -> Value {
    json!({"cell_type": "code", "metadata": metadata, "source": source, "outputs": outputs})
}

fn printed(text: &str) -> Value {
    json!({"output_type": "stream", "name": "stdout", "text": text})
}

fn shown(data: Value) -> Value {
    json!({"output_type": "display_data", "metadata": {}, "data": data})
}

#[track_caller]
fn assert_shows_only(site: &Site, path: &str, parts: &[&str]) {
    let page = page(site, path);
    assert_has(&page.text, parts);
    assert!(!page.to_json().contains("unseen"), "{}", page.to_json());
}

#[test]
fn a_notebook_becomes_its_prose_its_code_and_their_outputs() {
    let table = "<style>td {}</style><table><tr><th>a</th></tr><tr><td>1</td></tr></table>";
    let outputs = [
        printed("\u{1B}[31mred\u{1B}[0m\n10%\r"),
        printed("100%\n<!-- text -->\n"),
        shown(json!({"text/html": table, "text/plain": "unseen"})),
        shown(json!({"text/html": "<table class=\"dataframe\"><tr><th rowspan=2>unseen", "text/plain": "aligned"})),
        shown(json!({"text/markdown": "**bold**", "text/plain": "unseen"})),
        shown(json!({"image/png": PICTURE, "text/plain": "unseen"})),
        shown(json!({"application/vnd.jupyter.widget-view+json": {}, "text/plain": "unseen"})),
        json!({"output_type": "execute_result", "data": {"text/plain": ["4", "2"]}}),
        json!({"output_type": "error", "ename": "KeyError", "evalue": "'k'", "traceback": ["unseen"]}),
    ];
    let mut first = prose("markdown", "# Lamps\n\n![Plan](attachment:my%20plan.gif)\n\n```\nleft open");
    first["attachments"] = json!({"my plan.gif": {"image/gif": PICTURE}});
    let file = notebook(&[first, code("# not a heading\nrun()", json!({}), &outputs), prose("raw", "unseen")]);
    let site = read(&[("a.ipynb", &file)]);
    assert_shows_only(
        &site,
        "a",
        &[
            "/a/@images/my-plan.gif)",
            "```\nleft open\n```\n\n```python\n# not a heading\nrun()\n```",
            "```text Output\nred\n100%\n<!-- text -->\n```",
            "| a |\n| --- |\n| 1 |",
            "aligned",
            "**bold**",
            "![Output](docs://docs/latest/en/a/@images/output-2.gif)",
            "```text Output\n42\n```",
            "KeyError: 'k'",
        ],
    );
    assert_eq!((&*page(&site, "a").title, page(&site, "a").images.len()), ("Lamps", 2));
    assert_has(&warnings(&site), &["only a browser can show", "widget-view"]);
    let from_windows = format!("\u{FEFF}{}", file.replace("\\n", "\\r\\n").replace('\n', "\r\n"));
    assert_eq!(text_of("a.IPYNB", &from_windows), page(&site, "a").text);
}

#[test]
fn a_long_output_is_cut_short_and_says_so() {
    let rows = "<tr><td>row</td></tr>".repeat(10_000);
    let outputs = [printed(&"line\n".repeat(5000)), shown(json!({"text/html": format!("<table>{rows}</table>")}))];
    let text = text_of("a.ipynb", &notebook(&[code("run()", json!({}), &outputs)]));
    assert_eq!((text.matches("line\n").count(), text.matches("The rest of this output").count()), (100, 2));
    assert!((1000..4000).contains(&text.matches("| row |").count()));
}

#[test]
fn a_removed_or_hidden_part_of_a_cell_is_in_no_page() {
    // Each with whether its input and its output are shown.
    let marks = [
        (json!({"tags": ["remove-cell"]}), "", false, false),
        (json!({"tags": ["a", "Remove_Cell"]}), "", false, false),
        (json!({"tags": ["hide-cell"]}), "", false, false),
        (json!({"nbsphinx": "hidden"}), "", false, false),
        (json!({"groups": ["staff"]}), "", false, false),
        (json!({"nbdev": {"hide": "true"}}), "", false, false),
        (json!({"tags": ["remove_input"]}), "", false, true),
        (json!({"tags": ["hide-input"]}), "", false, true),
        (json!({"jupyter": {"source_hidden": true}}), "", false, true),
        (json!({"mystnb": {"remove_code_source": true}}), "", false, true),
        (json!({"hide_input": true}), "", false, true),
        (json!({"cellView": "form"}), "", false, true),
        (json!({"tags": ["remove-output"]}), "", true, false),
        (json!({"tags": ["remove-stdout"]}), "", true, false),
        (json!({"jupyter": {"outputs_hidden": true}}), "", true, false),
        (json!({"collapsed": false, "jupyter": {"source_hidden": false}, "tags": ["parameters"]}), "", true, true),
        (json!({}), "#| hide\n", false, false),
        (json!({}), "#hide\n", false, false),
        (json!({}), "#|export\n", false, false),
        (json!({}), "%%time\n# | label: unseen\n#| include: false\n", false, false),
        (json!({}), "#| tags:\n#|   - remove-cell\n", false, false),
        (json!({}), "#| echo: false\n", false, true),
        (json!({}), "//| output: FALSE\n", true, false),
        (json!({}), "#| filter_stream result\n", true, false),
        (json!({}), "#| echo: true\nunseen = 1 #| hide_line\n", true, true),
    ];
    for (metadata, directives, has_input, has_output) in marks {
        let cell = code(&format!("{directives}formula()"), metadata.clone(), &[printed("result")]);
        let site = read(&[("a.ipynb", &notebook(&[prose("markdown", "Seen."), cell]))]);
        assert_shows_only(&site, "a", &["Seen."]);
        let found = ["formula", "result"].map(|word| page(&site, "a").text.contains(word));
        assert_eq!(found, [has_input, has_output], "{metadata} {directives}");
    }
}

#[test]
fn a_notebooks_comments_and_metadata_are_in_no_page_even_one_that_includes_it() {
    let mut removed = prose("markdown", "unseen");
    removed["metadata"] = json!({"tags": ["remove-cell"]});
    let cells = [
        prose("markdown", "Seen. <!-- unseen --> <span hidden>unseen</span>\n\n```\nopen"),
        prose("markdown", "<!--\nunseen\n-->\n\n::: {.content-hidden}\nunseen"),
        code("unseen", json!({}), &[]),
        prose("markdown", "unseen\n:::\n\nLast.\n\n<!-- unseen"),
        removed,
        code("run()", json!({"note": "unseen"}), &[shown(json!({"text/html": "<script>unseen</script><p>Drawn"}))]),
    ];
    let metadata = json!({"title": "unseen", "keywords": ["unseen"], "widgets": {"state": "unseen"}});
    let site = read(&[
        ("a.ipynb", &notebook_with(metadata, &cells)),
        ("whole.rst", ".. include:: a.ipynb"),
        ("code.rst", "Seen.\n\n.. literalinclude:: a.ipynb"),
        ("part.md", "Seen.\n\n--8<-- \"a.ipynb:1:40\"\n\n<<< ./a.ipynb"),
        ("api.yaml", "openapi: 3.0.0\npaths: {/a: {get: {operationId: a, description: {$ref: parts/b.ipynb}}}}"),
        ("parts/b.ipynb", &notebook(&cells)),
    ]);
    for path in ["a", "whole"] {
        assert_shows_only(&site, path, &["Seen.", "Last.", "run()", "Drawn"]);
    }
    for path in ["code", "part", "api/a"] {
        assert_shows_only(&site, path, &["is not available"]);
    }
    assert_has(&warnings(&site), &["a notebook is included only whole"]);
}

#[test]
fn a_notebook_is_restricted_by_its_front_matter_its_metadata_or_a_rule() {
    let text = prose("markdown", "Text.");
    let staff = "---\ngroups: [staff]\n---\n";
    let site = read(&[
        ("scopewell.toml", "[[audience]]\npath = 'rule'\ngroups = ['staff']"),
        ("rule.ipynb", &notebook(std::slice::from_ref(&text))),
        ("raw.ipynb", &notebook(&[prose("raw", "---\ntitle: Pay\ngroups: [staff]\n---"), text.clone()])),
        ("late.ipynb", &notebook(&[code("a", json!({}), &[]), text.clone(), prose("markdown", staff)])),
        ("nbdev.ipynb", &notebook(&[prose("markdown", "# Pay\n\n> Rates\n\n- groups: [staff]")])),
        ("metadata.ipynb", &notebook_with(json!({"groups": ["staff"]}), std::slice::from_ref(&text))),
        ("pair.md", staff),
        ("pair.ipynb", &notebook(std::slice::from_ref(&text))),
        ("metadata.html", "<p>Its export."),
        ("rule-only.ipynb", &notebook(&[prose("markdown", "---\n\nA rule comes first.")])),
        (
            "quiet.ipynb",
            &notebook(&[prose("raw", "---\nexecute:\n  echo: false\n---"), code("unseen", json!({}), &[printed("1")])]),
        ),
        ("draft.ipynb", &notebook_with(json!({"draft": true}), std::slice::from_ref(&text))),
        ("doubtful.ipynb", &notebook_with(json!({"private": true}), std::slice::from_ref(&text))),
        ("unfenced.ipynb", &notebook(&[prose("raw", "groups: [staff]"), text])),
    ]);
    for path in ["rule", "raw", "late", "nbdev", "metadata", "pair"] {
        assert_eq!(audience_of(&site, path), "members in staff", "{path}");
    }
    assert_eq!(
        (site.page_count(), &*audience_of(&site, "rule-only"), &*page(&site, "raw").title),
        (8, "members", "Pay")
    );
    assert_shows_only(&site, "quiet", &["1"]);
    assert_has(&warnings(&site), &["doubtful.ipynb: withheld", "unfenced.ipynb: withheld"]);
}

#[test]
fn an_old_notebook_is_read_and_a_damaged_one_is_named() {
    let cells = json!([
        {"cell_type": "heading", "level": 1, "source": ["Old"]},
        {"cell_type": "code", "language": "python", "input": ["1 + 1"], "outputs": [{"output_type": "pyout", "text": ["2"]}]},
    ]);
    let site = read(&[
        ("a.ipynb", &json!({"nbformat": 3, "metadata": {}, "worksheets": [{"cells": cells}]}).to_string()),
        ("b.ipynb", r#"{"nbformat": 2}"#),
        ("c.ipynb", "{\n<<<<<<< HEAD"),
        ("d.ipynb", r#"{"nbformat": 4, "cells": [{"cell_type": "code", "source": 1}]}"#),
        ("e.ipynb", &format!(r#"{{"nbformat": 4, "cells": [{}0]}}"#, "0,".repeat(20_000))),
    ]);
    assert_eq!(page(&site, "a").text, "# Old\n\n```python\n1 + 1\n```\n\n```text Output\n2\n```\n");
    assert_has(&warnings(&site), &["nbformat 2", "c.ipynb: withheld: it is not a notebook", "cell 1", "20000 cells"]);
}

#[test]
fn a_site_has_notebooks_as_pages_only_if_its_generator_reads_them_and_by_its_settings() {
    let cells = [prose("markdown", "# Tour"), code("formula()", json!({"tags": ["setup"]}), &[printed("result")])];
    let file = notebook(&cells);
    let in_mkdocs = |plugins: &str| {
        let config = format!("site_name: S\nsite_url: https://m.test/\nplugins: [{plugins}]");
        read(&[
            ("mkdocs.yml", &config),
            ("docs/index.md", "Home"),
            ("docs/a.ipynb", &file),
            ("docs/wip/b.ipynb", &file),
        ])
    };
    let in_sphinx = |settings: &str| {
        read(&[("conf.py", settings), ("index.rst", "Home\n====\n\n.. toctree::\n\n   a"), ("a.ipynb", &file)])
    };
    let parts = |site: &Site| ["formula", "result"].map(|word| page(site, "a").text.contains(word));
    for site in [in_mkdocs("search"), in_sphinx("extensions = []")] {
        assert_eq!(places(&site), ["latest/en/index"]);
        assert_has(&listed(&site.unpublished), &["a.ipynb: its site makes no page"]);
    }
    let site = in_mkdocs("{mkdocs-jupyter: {ignore: ['wip/*'], remove_tag_config: {remove_input_tags: [setup]}}}");
    assert_eq!((site.page_count(), parts(&site)), (2, [false, true]));
    assert_eq!(page(&site, "a").url.as_deref(), Some("https://m.test/a/"));
    assert_eq!(parts(&in_mkdocs("mkdocs-jupyter")), [true, true]);
    assert_eq!(parts(&in_mkdocs("{mkdocs-jupyter: {show_input: false}}")), [false, true]);
    assert_eq!(parts(&in_sphinx("extensions = ['myst_nb']\nnb_remove_code_outputs = True")), [true, false]);
    assert_has(&page(&in_sphinx("extensions = ['nbsphinx']"), "index").text, &["[Tour](a)"]);
}

#[test]
fn a_notebook_whose_outputs_only_a_build_makes_is_named() {
    let file = notebook(&[code("run()", json!({}), &[])]);
    let with = |settings| warnings(&read(&[("conf.py", settings), ("index.rst", "Home"), ("a.ipynb", &file)]));
    assert_has(&with("extensions = ['nbsphinx']"), &["a.ipynb: `code-cell` has content that only a build can make"]);
    assert_eq!(with("extensions = ['nbsphinx']\nnbsphinx_execute = 'never'"), "");
}
