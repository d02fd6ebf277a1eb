//! Code reaches a reader as its site shows it.

use super::*;

const HUGO: (&str, &str) = ("hugo.toml", "[params]\nversion = '1.2'");

fn in_hugo(source: &str) -> String {
    page(&read(&[HUGO, ("content/_index.md", "Home"), ("content/a.md", source)]), "a").text.clone()
}

#[test]
fn code_inside_raw_is_not_altered() {
    let code = "{% if x %}{{ x }}{% endif %}";
    for (source, expected) in [
        (
            format!("# Loops\n\n{{% raw %}}\n```liquid\n{code}\n```\n{{% endraw %}}\n"),
            format!("# Loops\n\n```liquid\n{code}\n```\n"),
        ),
        (format!("{{% raw %}}```\n{code}\n```{{% endraw %}}"), format!("```\n{code}\n```\n")),
        (format!("Write {{% raw %}}`{code}` or {code}{{% endraw %}}."), format!("Write `{code}` or {code}.\n")),
        (format!("Text\n{{% raw %}}\n    {code}\n{{% endraw %}}"), format!("Text\n\n    {code}\n")),
        (
            format!("{{% highlight liquid %}}\n{{% raw %}}# a\n{code}{{% endraw %}}\n{{% endhighlight %}}"),
            format!("```liquid\n# a\n{code}\n```\n"),
        ),
    ] {
        assert_eq!(text_of("a.md", &source), expected);
        assert_eq!(in_jekyll(&source, &[]).0, expected);
    }
}

#[test]
fn a_page_about_raw_keeps_it_in_its_examples() {
    let source = "Use `{% raw %}`:\n\n```\n{% raw %}{{ x }}{% endraw %}\n```\n";
    assert_eq!(text_of("a.md", source), source);
}

#[test]
fn hugos_code_shortcodes_hold_code() {
    for (source, expected) in [
        (
            "{{< code-toggle file=hugo >}}\n# a comment\ndate = '{{ .Date }}'\n{{< /code-toggle >}}",
            "```text hugo\n# a comment\ndate = '{{ .Date }}'\n```\n",
        ),
        ("{{< highlight html \"linenos=table\" >}}\n<!-- a -->\n{{< /highlight >}}", "```html\n<!-- a -->\n```\n"),
        ("{{< code lang=\"go\" file=\"a.go\" >}}\n<b>\n{{< /code >}}", "```go a.go\n<b>\n```\n"),
        ("Run {{< highlight sh >}}ls <a>{{< /highlight >}} now.", "Run `ls <a>` now.\n"),
        ("```\n{{</* x a=\"b\" */>}} {{%/* /x */%}}\n```", "```\n{{< x a=\"b\" >}} {{% /x %}}\n```\n"),
        ("```\n{{</* x\n  a=1\n*/>}}\n```", "```\n{{< x\n  a=1\n>}}\n```\n"),
        ("Use `{{</* x */>}}`.\n\n    {{</* y */>}}", "Use `{{< x >}}`.\n\n    {{< y >}}\n"),
        ("```\nget v{{% param version %}}\n```", "```\nget v1.2\n```\n"),
    ] {
        assert_eq!(in_hugo(source), expected);
    }
}

#[test]
fn a_sites_own_template_says_whether_its_shortcode_holds_code() {
    let site = read(&[
        HUGO,
        ("layouts/shortcodes/sample.html", "{{ highlight .Inner \"go\" }}"),
        ("layouts/_shortcodes/remark.html", "{{ if .Inner }}{{ end }}"),
        ("content/a.md", "{{< sample >}}\n# <b>\n{{< /sample >}}\n{{< remark >}}unseen{{< /remark >}}"),
    ]);
    assert_eq!(page(&site, "a").text, "```\n# <b>\n```\n");
}

#[test]
fn vue_leaves_code_and_v_pre_alone() {
    let source = "---\nv: 2\n---\n{{ $frontmatter.v }} <span v-pre>{{ a }}</span>\n\n::: v-pre\n{{ b }}\n:::\n\n```\n{{ c }}\n```\n";
    let site = read(&[(".vitepress/config.js", "export default {}"), ("a.md", source)]);
    assert_eq!((&*page(&site, "a").text, &*warnings(&site)), ("2 {{ a }}\n\n{{ b }}\n\n```\n{{ c }}\n```\n", ""));
}

#[test]
fn mdbooks_hidden_lines_are_left_out() {
    let source = "```rust,ignore\n# use a;\n#\n#[test]\n## b\n```\n\n```py,hidelines=~\n~unseen\n# seen\n\\{{#include a}}\n```\n";
    let site = read(&[("book.toml", ""), ("src/SUMMARY.md", "- [A](a.md)"), ("src/a.md", source)]);
    assert_eq!(page(&site, "a").text, "```rust\n#[test]\n# b\n```\n\n```py\n# seen\n{{#include a}}\n```\n");
}

#[test]
fn a_code_blocks_file_name_survives_in_every_syntax() {
    for (file, source) in [
        ("a.md", "```py title='app.py'\nx\n```"),
        ("a.md", "```py filename=app.py showLineNumbers\nx\n```"),
        ("a.md", "```py {filename=\"app.py\",hl_lines=[\"2\"]}\nx\n```"),
        ("a.md", "```py tab={\"span\":2} title=\"app.py\"\nx\n```"),
        ("a.md", "```py tab=\"app.py\"\nx\n```"),
        ("a.md", "```py:app.py\nx\n```"),
        ("a.md", "::: code-group\n```py[app.py]\nx\n```\n:::"),
        ("a.md", "<<< ./x.py [app.py]"),
        ("a.md", "```{code-block} py\n:caption: app.py\n\nx\n```"),
        ("a.md", "```{literalinclude} x.py\n---\ncaption: app.py\n---\n```"),
        ("a.rst", ".. code-block:: py\n   :caption: ``app.py``\n\n   x"),
        ("a.rst", ".. literalinclude:: x.py\n   :caption: app.py"),
        ("a.rst", ".. literalinclude:: app.py\n   :caption:"),
        ("a.mdx", "<CodeBlock language=\"py\" title=\"app.py\">{`x`}</CodeBlock>"),
        ("a.mdx", "<CodeBlock language=\"py\" title=\"app.py\">\nx\n</CodeBlock>"),
        ("a.mdx", "export const code = `\nx\n`;\n\n<Code code={code} lang=\"py\" title=\"app.py\" />"),
        ("a.mdx", "<include meta='title=\"app.py\"'>./x.py</include>"),
    ] {
        let site = read(&[(file, source), ("x.py", "x"), ("app.py", "x")]);
        assert_eq!((&*page(&site, "a").text, &*warnings(&site)), ("```py app.py\nx\n```\n", ""), "{source}");
    }
}

#[test]
fn a_file_imported_as_text_is_shown_if_it_is_for_the_pages_readers() {
    for source in [
        "import src from '!!raw-loader!../examples/dial.py';\n\n<CodeBlock language=\"python\">{src}</CodeBlock>",
        "```mdx-code-block\nimport src from '!!raw-loader!@site/examples/dial.py';\n```\n\n<CodeBlock language=\"python\">\n  {src}\n</CodeBlock>",
        "<CodeBlock language=\"python\">{require('!!raw-loader!../examples/dial.py').default}</CodeBlock>",
        "import src from '../examples/dial.py?raw';\n\n<Code code={src} lang=\"python\" />",
    ] {
        let site =
            [("docusaurus.config.js", "export default {presets: [['classic', {docs: {}}]]}"), ("docs/a.mdx", source)];
        let with = |more: &[(&str, &str)]| page(&read(&[&site, more].concat()), "a").text.clone();
        let example = ("examples/dial.py", "dial_kettle(3)\n");
        assert_eq!(with(&[example]), "```python\ndial_kettle(3)\n```\n");
        assert_eq!(
            with(&[example, ("scopewell.toml", "[[audience]]\npath = 'examples'\ngroups = ['ops']")]),
            with(&[])
        );
    }
}

#[test]
fn superscripts_and_subscripts_keep_their_meaning() {
    let tagged = "2<sup>32</sup> bytes of H<sub>2</sub>O, x<sup>n+1</sup>";
    for (file, source) in [
        ("a.md", tagged),
        ("a.html", tagged),
        ("a.rst", r"2\ :sup:`32` bytes of H\ :sub:`2`\ O, x\ :superscript:`n+1`"),
        ("a.md", "2{sup}`32` bytes of H{sub}`2`O, x{sup}`n+1`"),
    ] {
        assert_eq!(text_of(file, source), "2^32 bytes of H_2O, x^(n+1)\n");
    }
    assert_eq!(text_of("a.md", "The 1<sup>st</sup> Acme<sup>®</sup>"), "The 1st Acme®\n");
    assert_eq!(
        text_of("a.html", "<code>2<sup>8</sup></code> <math><msup><mn>2</mn><mn>9</mn></msup></math>"),
        "`2^8` 2^9\n"
    );
}

#[test]
fn a_script_keeps_its_meaning_in_code_and_before_a_letter_or_a_digit() {
    for (file, source, expected) in [
        ("a.md", "<pre>2<sup>53</sup> 2<sup>3</sup>4</pre>", "```\n2^53 2^(3)4\n```\n"),
        ("a.html", "<pre>x<sub>i</sub> 2<sup><b>n</b>+1</sup></pre>", "```\nx_i 2^(n+1)\n```\n"),
        ("a.md", "2<sup>3</sup>4 x<sup>2</sup>y log<sub>2</sub>n", "2^(3)4 x^(2)y log_(2)n\n"),
        ("a.html", "x<sup>2</sup><span>y</span> <code>2<sup>3</sup>4</code>", "x^(2)y `2^(3)4`\n"),
        ("a.md", "2{sup}`3`4", "2^(3)4\n"),
        ("a.rst", r"2\ :sup:`3`\ 4", "2^(3)4\n"),
    ] {
        assert_eq!(text_of(file, source), expected);
    }
}
