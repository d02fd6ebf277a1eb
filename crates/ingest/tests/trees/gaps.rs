//! Content that only a build can make is named, and nothing else is.

use scopewell_page::WarningKind;

use super::*;

#[test]
fn a_page_with_content_that_only_a_build_can_make_gets_one_warning() {
    for (file, construct, rest) in [
        ("a.rst", ".. autoclass:: Lamp", ""),
        ("a.rst", ".. click:: lamp:cli", ""),
        ("a.md", "::: lamp.core", ""),
        ("a.md", "[[autodoc]] Lamp", ""),
        ("a.md", "{{< release-table >}}", ""),
        ("a.md", "{{ site.title }}", ""),
        ("a.md", "{% for a in b %}", "x{% endfor %}"),
        ("a.md", "<p v-if=\"staff\">", "x</p>"),
        ("a.mdx", "<PriceTable />", ""),
        ("a.mdx", "<Chart title=\"Use\">", "</Chart>"),
        ("a.mdx", "{items.map(show)}", ""),
        ("a.mdx", "<Code code={made} />", ""),
    ] {
        let site = read(&[(file, &format!("Text\n\n{construct}{rest}\n\n{construct}{rest}\n"))]);
        let expected = format!(
            "{file}:3: `{construct}` (and 1 more) has content that only a build can make; publish the built site to have it\n"
        );
        assert_eq!((warnings(&site), site.warnings[0].kind), (expected, WarningKind::Doubt));
    }
}

#[test]
fn a_vue_expression_is_left_out_and_named() {
    let site = read(&[(".vitepress/config.js", "export default {}"), ("a.md", "Count: {{ count + 1 }}")]);
    assert_eq!(page(&site, "a").text, "Count:\n");
    assert_has(&warnings(&site), &["a.md:1: `{{ count + 1 }}`"]);
}

#[test]
fn components_whose_text_is_all_there_are_not_named() {
    for (source, expected) in [
        ("<Custom>Text</Custom> <Icon name=\"a\" /><br/>", "Text\n"),
        ("<div hidden><Chart /></div>Text", "Text\n"),
        ("<Callout type=\"warn\">Hot</Callout>", "**Warning**\n\nHot\n"),
        ("<Cards><Cards.Card title=\"A\" href=\"/a\" /></Cards>", "**[A](/a)**\n"),
        (
            "<Tabs items={['a', \"b\"]}>\n<Tabs.Tab>1</Tabs.Tab>\n<Tabs.Tab>2</Tabs.Tab>\n</Tabs>",
            "**a**\n\n1\n\n**b**\n\n2\n",
        ),
        (
            "<Files>\n  <Folder name=\"app\">\n    <File name=\"a.ts\" />\n  </Folder>\n  <File name=\"b\" />\n</Files>",
            "- app/\n  - a.ts\n- b\n",
        ),
        (
            "<TypeTable type={{\n  size: { description: 'How big', type: 'number', default: 2, required: true },\n}} />",
            "- `size` (`number`, default `2`, required): How big\n",
        ),
        ("<include>./_partials/b.mdx</include>", "Shared\n"),
    ] {
        let site = read(&[("a.mdx", source), ("_partials/b.mdx", "Shared")]);
        assert_eq!((&*page(&site, "a").text, &*warnings(&site)), (expected, ""), "{source}");
    }
}

#[test]
fn a_value_that_the_configuration_gives_is_no_gap() {
    let site = read(&[("mkdocs.yml", "site_name: A\nextra: {v: 2}"), ("docs/a.md", "Version {{ v }} of {{ name }}")]);
    assert_eq!((&*page(&site, "a").text, &*warnings(&site)), ("Version 2 of {{ name }}\n", ""));
}
