//! The parsers on seeded random input.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use super::*;

#[rustfmt::skip]
const SCRAPS: &[&str] = &[
    "\n", "\n", "\n\n", " ", "    ", "\t", "word", "كلمة", "😀", "\u{202E}", "# ", "- ", "1. ", "> ", "|", "`", "``", "```", "~~~", "\\", "<", ">",
    "</", "/>", "<div>", "</div>", "<Tab title=\"", "\"", "'", "<table><tr><td>", "<li>", "<pre>", "</pre>", "<a href=x>", "<!--", "-->", "{", "}",
    "{/*", "*/}", "{{<", ">}}", "{{%", "%}}", "{% raw %}", "{% endraw %}", " tab ", ":::", "!!! note", "///", "[", "]", "](", ")", "![", "]:", "$$",
    "&amp;", "&#0;", "import a from 'b'", "export const a = ", "---", "====", "== ==", "+--+--+", ".. ", "note::", "list-table::", "::", ":a:", "_", "* - ",
    "{{", "}}", "{%", "%}", "{% if page.a %}", "{% endif %}", "{% highlight a %}", "{% endhighlight %}", "{% capture a %}", "{% endcapture %}", "{{< code >}}",
    "{{< /code >}}", "{: .note }", "{:toc}", "```{note}", ":::{toctree}", "```mdx-code-block", "(a)=", "+++", "%", "{ref}`a`", "[](a)", "<sup>", "<Tabs>",
];

fn scraps(most: usize) -> impl Strategy<Value = String> {
    prop::collection::vec(select(SCRAPS), 0..most).prop_map(|scraps| scraps.concat())
}

fn code() -> impl Strategy<Value = String> {
    scraps(40).prop_map(|code| format!("x{}x\n", code.replace('\u{202E}', "").replace("```", "` ")))
}

fn indented(code: &str, margin: &str) -> String {
    code.lines().map(|line| if line.is_empty() { "\n".to_owned() } else { format!("{margin}{line}\n") }).collect()
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(3), cases: 400, failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn no_input_makes_a_parser_panic_or_keep_a_direction_override(source in scraps(120)) {
        let api = serde_json::json!({"openapi": "3.0.0", "paths": {&source: {"get": {"description": source, "parameters": [{"name": source, "description": source}]}}}});
        let site = read(&[("a.md", &source), ("b.mdx", &source), ("c.rst", &source), ("d.html", &source), ("e.txt", &source), ("f.json", &api.to_string())]);
        for configuration in ["_config.yml", "conf.py", "hugo.toml"] {
            read(&[(configuration, ""), ("content/a.md", &format!("---\n---\n{source}")), ("content/b.md", "---\n---\nB")]);
        }
        for (_, page) in &site.editions[0].pages {
            prop_assert!(!page.text.contains('\u{202E}') && !page.title.contains('\u{202E}'), "{page:?}");
            prop_assert!(page.headings.iter().all(|heading| page.text.is_char_boundary(heading.offset)));
        }
    }

    #[test]
    fn no_code_block_is_altered(code in code()) {
        let fenced = format!("````text\n{code}````\n");
        for (file, source) in [
            ("a.md", format!("Before\n\n{fenced}\nAfter")),
            ("a.md", format!("<details>\n<summary>More</summary>\n\n{fenced}\n</details>")),
            ("a.md", format!("=== \"Tab\"\n\n{}", indented(&fenced, "    "))),
            ("a.mdx", format!("<Steps>\n  <Step title=\"One\">\n{}  </Step>\n</Steps>", indented(&fenced, "    "))),
            ("a.rst", format!(".. note::\n\n    .. code-block:: text\n\n{}", indented(&code, "        "))),
            ("a.html", format!("<pre class=language-text>{}</pre>", code.replace('&', "&amp;").replace('<', "&lt;"))),
        ] {
            let text = text_of(file, &source);
            prop_assert!(text.contains(&format!("```text\n{code}```")), "{source:?} became {text:?}");
        }
    }
}
