//! What a MkDocs site's extensions do to its pages.

use super::*;

const LINES: (&str, &str) = ("k.txt", "1\n2\n3\n4\n");

fn in_mkdocs(config: &str, source: &str, more: &[(&str, &str)]) -> Site {
    read(&[&[("mkdocs.yml", &*format!("site_name: A\n{config}")), ("docs/a.md", source)], more].concat())
}

fn text(config: &str, source: &str, more: &[(&str, &str)]) -> String {
    page(&in_mkdocs(config, source, more), "a").text.clone()
}

#[test]
fn include_markdown_shows_only_what_lies_between_its_markers() {
    let file = ("README.md", "a <!--s-->b<!--e--> c <!--s-->d<!--e--> e");
    for (arguments, expected) in [
        ("start=\"<!--s-->\"\n  end='<!--e-->'", "bd\n"),
        ("end=\"<!--s-->\"", "a\n"),
        ("start=\" c \"", "d e\n"),
        ("end=\"gone\"", "(Included content is not available.)\n"),
    ] {
        let source = format!("{{%\n  include-markdown \"../README.md\"\n  {arguments}\n%}}");
        assert_eq!(text("plugins: [include-markdown]", &source, &[file]), expected);
    }
}

#[test]
fn a_snippet_comes_from_its_base_path_only() {
    let files = [("inc/n.md", "Right"), ("n.md", "Wrong"), ("docs/n.md", "Near"), ("inc/end.md", "End\n\n*[A]: B")];
    for (options, source, expected) in [
        ("base_path: [none, inc]", "--8<-- \"n.md\"", "Right\n"),
        ("base_path: !relative $docs_dir", "--8<-- \"n.md\"", "Near\n"),
        ("base_path: inc", "--8<-- \"../n.md\"", "(Included content is not available.)\n"),
        ("base_path: inc", "--8<--\n; end.md\nn.md\n--8<--", "Right\n"),
        ("auto_append: [inc/end.md]", "Text", "Text\n\nEnd\n"),
    ] {
        let config = format!("markdown_extensions:\n- pymdownx.snippets:\n    {options}");
        assert_eq!(text(&config, source, &files), expected, "{options}");
    }
}

#[test]
fn a_snippets_lines_are_counted_as_pymdown_counts_them() {
    for (range, expected) in
        [("3", "3\n4"), (":2", "1\n2"), ("1:1,3:3", "1\n3"), ("-2", "4"), ("-3:", "3\n4"), ("2:-3", "2\n3")]
    {
        let source = format!("```\n--8<-- \"k.txt:{range}\"\n```");
        let text = text("markdown_extensions: [pymdownx.snippets]", &source, &[LINES]);
        assert_eq!(text, format!("```\n{expected}\n```\n"), "{range}");
    }
}

#[test]
fn an_include_that_the_site_does_not_have_is_text() {
    for source in [
        "--8<-- \"k.txt\"\n",
        "```\n--8<-- \"k.txt\"\n```\n",
        "{! k.txt !}\n",
        "{* k.txt *}\n",
        "<<< k.txt\n",
        "{% include \"k.txt\" %}\n",
    ] {
        assert_eq!(text("", source, &[LINES]), source);
        let book = read(&[("book.toml", ""), ("src/SUMMARY.md", "- [A](a.md)"), ("src/a.md", source), LINES]);
        assert_eq!(page(&book, "a").text, source);
    }
    let config = "markdown_extensions: {mdx_include: null, markdown_include_variants: null}";
    assert_eq!(
        text(config, "{* k.txt ln[1] *}\n\n```\n{!> k.txt [ln:2] !}\n```", &[LINES]),
        "```txt\n1\n```\n\n```\n2\n```\n"
    );
}

#[test]
fn critic_marks_are_accepted_or_rejected() {
    let source = "{--a--}{++b++} {>>c\n\nd<<}{~~e~>f~~} {==g==} `{++h`";
    for (mode, expected) in [("accept", "b f g `{++h`\n"), ("reject", "a e g `{++h`\n")] {
        assert_eq!(text(&format!("markdown_extensions: [pymdownx.critic: {{mode: {mode}}}]"), source, &[]), expected);
    }
}

#[test]
fn an_emoji_is_no_part_of_an_anchor() {
    for (config, expected) in [("markdown_extensions: [pymdownx.emoji]", "go-on"), ("", "smile-go-1-on")] {
        assert_eq!(page(&in_mkdocs(config, "## :smile: Go :+1: on", &[]), "a").headings[0].anchor, expected);
    }
}

#[test]
fn an_appended_snippet_that_is_missing_changes_no_page_and_is_named_once() {
    let config = "markdown_extensions: [pymdownx.snippets: {auto_append: [gone.md]}]";
    let site = in_mkdocs(config, "A", &[("docs/b.md", "B")]);
    assert_eq!((&*page(&site, "a").text, site.warnings.len()), ("A\n", 1));
}

#[test]
fn an_include_statement_is_expanded_wherever_it_stands() {
    let files = [("docs/ci.yml", "on:\n  push\n"), ("docs/v.txt", "1.2\n"), ("docs/_h.md", "# H\n\n```\n# c\n```")];
    for (source, expected) in [
        ("```yaml\n{% include \"ci.yml\" %}\n```", "```yaml\non:\n  push\n```\n"),
        ("```\na:\n  {% include \"ci.yml\"\n    dedent=true %}\n```", "```\na:\n  on:\n    push\n```\n"),
        ("Run `x=={% include \"v.txt\" %}`.", "Run `x==1.2`.\n"),
        ("| v | {% include \"v.txt\" %} |", "| v | 1.2 |\n"),
        ("{% include-markdown \"_h.md\" heading-offset=2 %}", "### H\n\n```\n# c\n```\n"),
        ("{% raw %}\n```\n{% include \"v.txt\" %}\n```\n{% endraw %}", "```\n{% include \"v.txt\" %}\n```\n"),
    ] {
        assert_eq!(text("plugins: [include-markdown]", source, &files), expected);
    }
}

#[test]
fn a_statement_in_code_shows_no_more_of_a_restricted_file_than_of_a_missing_one() {
    let (config, source) = ("plugins: [macros]", "```\n{% include \"s.md\" %}\n```\n");
    assert_eq!(text(config, source, &[("docs/s.md", "S")]), "```\nS\n```\n");
    assert_eq!(text(config, source, &[("docs/s.md", "---\ngroups: [staff]\n---\nS")]), source);
    assert_eq!(text(config, source, &[]), source);
}

#[test]
fn a_snippets_marks_are_not_shown() {
    let file = ("e.py", "a\n# --8<-- [start:s]\nb\n# --8<-- [end:s]\n# region c\n");
    for (source, expected) in [
        ("```\n--8<-- \"e.py\"\n```", "```\na\nb\n# region c\n```\n"),
        ("```\n;--8<-- \"e.py\"\n```", "```\n--8<-- \"e.py\"\n```\n"),
        ("A\n\n--8<-- \"; e.py\"\n", "A\n"),
    ] {
        assert_eq!(text("markdown_extensions: [pymdownx.snippets]", source, &[file]), expected);
    }
}

#[test]
fn includes_that_cannot_be_followed_are_named() {
    for (config, cause) in [
        ("plugins: [include-markdown: {opening_tag: '{!'}]", "another `opening_tag`"),
        ("markdown_extensions: [pymdownx.snippets: {base_path: docs/.snippets}]", "begins with a dot"),
    ] {
        assert_has(&warnings(&in_mkdocs(config, "A", &[])), &["mkdocs.yml:2", cause]);
    }
}
