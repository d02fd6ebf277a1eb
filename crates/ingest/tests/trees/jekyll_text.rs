//! Liquid and kramdown.

use super::*;

#[test]
fn liquid_runs_before_markdown_even_in_code() {
    let files = [
        ("_includes/note.html", "{% if include.title %}**{{ include.title }}**: {% endif %}{{ include.content }}"),
        ("_data/names.yml", "product: {short: Lamp}"),
    ];
    for (source, expected) in [
        ("```\n{{ site.title }} {{page.v}}\n```", "```\nLantern 2\n```\n"),
        ("{{ '/a.css' | relative_url }} {{ 'b' | absolute_url }}", "/base/a.css https://l.test/base/b\n"),
        (
            "[B]({{ site.baseurl }}{% link docs/b.md %}#c) [P]({% post_url 2020-01-02-p %})",
            "[B](docs/b#c) [P](_posts/2020-01-02-p)\n",
        ),
        ("A {%- comment %}{% if unseen {% endcomment -%} B", "AB\n"),
        ("{% capture c %}Hot{% endcapture %}{% include note.html content=c title=\"Mind\" %}", "**Mind**: Hot\n"),
        ("{% assign c = site.data.names.product.short | upcase %}{% include note.html content=c %}", "LAMP\n"),
        ("{% if page.v == 3 %}unseen{% elsif page.v %}Seen{% else %}unseen{% endif %}", "Seen\n"),
    ] {
        assert_eq!(in_jekyll(source, &files), (expected.to_owned(), String::new()), "{source}");
    }
}

#[test]
fn a_branch_or_a_loop_that_only_a_build_settles_is_left_out_and_named() {
    let source = "Seen.\n\n{% if site.title %}unseen{% else %}unseen{% endif %}{% for p in site.posts %}{{ p.title }}{% endfor %}";
    let (text, warnings) = in_jekyll(source, &[]);
    assert_eq!(text, "Seen.\n");
    assert_has(&warnings, &["a.md:6: `{% if site.title %}` (and 1 more)", "publish the built site to have it\n"]);
}

#[test]
fn liquid_includes_nothing_that_is_not_for_the_pages_readers() {
    let source = "{% include_relative b.md %} {{ site.data.staff.name }}";
    let hidden = [
        ("b.md", "---\ngroups: [staff]\n---\nunseen"),
        ("_data/staff.yml", "name: unseen"),
        ("scopewell.toml", "[[audience]]\npath = '_data'\ngroups = ['staff']"),
    ];
    assert_eq!(in_jekyll(source, &hidden).0, in_jekyll(source, &[]).0);
}

#[test]
fn liquid_that_grows_without_bound_withholds_its_page() {
    let doubling = format!("---\n---\n{{% assign a = 'x' %}}{}", "{% assign a = a | append: a %}".repeat(60));
    let site = read(&[("_config.yml", "title: T"), ("a.md", &doubling), ("b.md", "---\n---\nB")]);
    assert_has(&warnings(&site), &["a.md: withheld: its parameters come to more than"]);
}

#[test]
fn kramdowns_attribute_lists_and_comments_are_not_text() {
    for (source, expected) in [
        ("# A\n{: .no_toc }\n\n1. TOC\n{:toc}\n\n[B](b){: .btn }", "# A\n\n[B](b)\n"),
        ("{: .warning }\nHot.\n\nCold.\n{: .note}", "**Warning**\n\nHot.\n\n**Note**\n\nCold.\n"),
        ("{: .d-none }\nunseen\n\nSeen.\n\nunseen\n{:style=\"display: none\"}", "Seen.\n"),
        ("{: .d-none }\n```\nunseen\n```\n\nSeen.", "Seen.\n"),
        ("{::options toc_levels=\"2\" /}\n{::comment}\nunseen\n\nunseen\n{:/comment}\nSeen.", "Seen.\n"),
    ] {
        assert_eq!(in_jekyll(source, &[]).0, expected);
    }
    assert_eq!(page(&read(&[("a.md", "## A\n{: #own }")]), "a").headings[0].anchor, "own");
}
