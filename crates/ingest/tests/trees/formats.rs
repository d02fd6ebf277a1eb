use super::*;

#[test]
fn components_admonitions_tabs_and_shortcodes_become_markdown() {
    for (file, source, expected) in [
        ("a.mdx", "import A from './a.js'\n\n<Note>\n  Mind the **gap**.\n</Note>", "**Note**\n\nMind the **gap**.\n"),
        (
            "a.mdx",
            "<Tabs>\n  <Tab title=\"npm\">\n    ```sh\n    npm i\n      # x\n    ```\n  </Tab>\n</Tabs>",
            "**npm**\n\n```sh\nnpm i\n  # x\n```\n",
        ),
        ("a.md", ":::warning[Limits]\nText\n:::", "**Warning: Limits**\n\nText\n"),
        ("a.md", "!!! tip \"Fast\"\n\n    Text\n\nAfter", "**Tip: Fast**\n\nText\n\nAfter\n"),
        ("a.md", "/// note\n\nText\n\n///", "**Note**\n\nText\n"),
        (
            "a.md",
            "---\nv: 1.5\n---\n{{% alert title=\"Old\" %}}\nUse {{% param v %}}.\n{{% /alert %}}",
            "**Old**\n\nUse 1.5.\n",
        ),
        (
            "a.md",
            "<Youtube id=abc/>\n\n[[autodoc]] Model - forward",
            "[Video](https://www.youtube.com/watch?v=abc)\n\nAPI reference: `Model`\n",
        ),
        ("a.md", "Use <your key> in `<div>` or {name}.", "Use <your key> in `<div>` or {name}.\n"),
        (
            "a.mdx",
            "<Code code={`a &amp;\n  b`} lang=\"js\" />\n\n<p hidden={false}>Click <button>Save</button></p>",
            "```js\na &amp;\n  b\n```\n\nClick Save\n",
        ),
        (
            "a.md",
            "| a |\n|---|\n| 1 | unseen |\n\n<iframe src=x>unseen</iframe>",
            "| a |\n|---|\n| 1 |\n\n[Embedded content](x)\n",
        ),
        (
            "a.html",
            "<main>The whole page<article>card</article><pre><div>a</div><div> b</div></pre></main>",
            "The whole page\n\ncard\n\n```\na\n b\n```\n",
        ),
    ] {
        assert_eq!(text_of(file, source), expected, "{source}");
    }
}

#[test]
fn import_lines_and_comments_inside_a_fence_are_code() {
    let source = "```py\nimport os from 'x'\n# not a heading\n<!-- kept -->\n{{% kept %}}\n\n\n\ttab  \n```\n";
    let site = read(&[("a.mdx", source)]);
    assert_eq!((page(&site, "a").text.as_str(), page(&site, "a").headings.len()), (source, 0));
}

#[test]
fn fence_info_keeps_its_language_and_title() {
    for (info, expected) in [
        ("js{2-4} [app.js]", "js app.js"),
        ("py title=\"a b.py\" hl_lines=\"2\"", "py a b.py"),
        ("{.c++}", "c++"),
        ("bash npm2yarn", "bash"),
    ] {
        assert_eq!(text_of("a.md", &format!("```{info}\n# x\n```\n")), format!("```{expected}\n# x\n```\n"));
    }
}

#[test]
fn heading_ids_become_anchors_and_leave_the_text() {
    let site = read(&[
        (
            "a.mdx",
            "## One {#first}\n\n## Two {/* #second */}\n\n<h2 id=\"third\">Three</h2>\n\n## Four {.wide #fourth}\n",
        ),
        ("b.rst", ".. _my_label:\n\nOne\n===\n\nTwo words\n---------\n"),
    ]);
    let anchors = |path| page(&site, path).headings.iter().map(|heading| heading.anchor.clone()).collect::<Vec<_>>();
    assert_eq!(
        (anchors("a"), anchors("b")),
        (
            ["first", "second", "third", "fourth"].map(String::from).into(),
            ["my-label", "two-words"].map(String::from).into()
        )
    );
    assert_eq!(page(&site, "a").text, "## One\n\n## Two\n\n## Three\n\n## Four\n");
}

#[test]
fn restructured_text_becomes_markdown() {
    let source = "Title\n=====\n\nCall :func:`~a.run` with ``x``, see `docs <https://d.example>`_ and |name|::\n\n    if x:\n\n        pass\n\n\
        .. |name| replace:: **it**\n.. toctree::\n\n   other\n\n.. note:: Mind\n   the gap.\n\n- one\n- two\n\n\
        +---+---+\n| a | b |\n+===+===+\n| 1 | 2 |\n+---+---+\n\n.. code-block:: sh\n   :linenos:\n\n   # x\n";
    let expected = "# Title\n\nCall `run` with `x`, see [docs](https://d.example) and **it**:\n\n```\nif x:\n\n    pass\n```\n\n\
        **Note**\n\nMind the gap.\n\n- one\n- two\n\n| a | b |\n| --- | --- |\n| 1 | 2 |\n\n```sh\n# x\n```\n";
    assert_eq!(text_of("a.rst", source), expected);
}

#[test]
fn html_becomes_its_main_content() {
    let source = "<title>Tab</title><nav>Menu</nav><main><p>Use <code>a &lt; b</code>.<ul><li>one<li>two</ul>\
        <pre class=language-c>if (a)\n  b;</pre></main><footer>Legal</footer>";
    let site = read(&[("a.html", source)]);
    assert_eq!(
        (&*page(&site, "a").title, &*page(&site, "a").text),
        ("Tab", "Use `a < b`.\n\n- one\n- two\n\n```c\nif (a)\n  b;\n```\n")
    );
}

#[test]
fn every_format_can_restrict_its_page() {
    for (file, source) in [
        ("a.rst", ":Groups: staff\n\nTitle\n=====\n"),
        ("a.rst", "Title\n=====\n\n:groups: staff\n"),
        ("a.rst", "Title\n=====\n\nText\n\n.. meta::\n   :groups: staff\n"),
        ("a.html", "<META NAME='groups' CONTENT='staff'><p>Text"),
        ("a.txt", "---\ngroups: [staff]\n---\nText"),
        ("a.mdx", "{/* licence */}\nimport A from 'a'\n---\ngroups: [staff]\n---\nText"),
    ] {
        assert_eq!(audience_of(&read(&[(file, source)]), "a"), "members in staff", "{source}");
    }
    assert_eq!(
        places(&read(&[("a.md", "---\ndraft: true\n---\n"), ("a.html", "<p>Built from it"), ("b.md", "B")])),
        ["latest/en/b"]
    );
}

const API: &str = r##"
openapi: 3.1.0
tags: [{name: ops, x-groups: [ops]}]
paths:
  /nodes/{id}:
    parameters: [{name: id, in: path, required: true, schema: {type: [string, "null"]}}]
    get:
      summary: Get a node
      responses:
        200: {description: Found., content: {application/json: {schema: {$ref: "#/components/schemas/Node"}, example: {cost: 1}}}}
        404: {$ref: "#/components/responses/Loop"}
    delete: {operationId: purge, x-internal: true}
    put: {operationId: replace, tags: [ops]}
  /mirror: {$ref: "#/paths/~1nodes~1{id}", x-internal: true}
components:
  responses: {Loop: {$ref: "#/components/responses/Loop"}}
  schemas:
    Node:
      required: [children]
      allOf: [{$ref: "#/components/schemas/Node"}]
      properties:
        children: {type: array, items: {$ref: "#/components/schemas/Node"}}
        owner: {$ref: "parts/owner.yaml"}
        cost: {type: number, x-internal: true}
"##;

#[test]
fn an_api_has_a_page_for_each_operation_even_if_a_schema_refers_to_itself() {
    let site = read(&[
        ("api.yaml", API),
        ("parts/owner.yaml", "properties: {node: {$ref: '../api.yaml#/components/schemas/Node'}}"),
        ("data.json", "{}"),
    ]);
    assert_eq!(places(&site), ["latest/en/api/get-nodes-by-id", "latest/en/api/replace"]);
    assert_eq!(audience_of(&site, "api/replace"), "members in ops");
    let page = page(&site, "api/get-nodes-by-id");
    assert_eq!(page.title, "Get a node");
    assert_has(
        &page.text,
        &[
            "`GET /nodes/{id}`",
            "- `id` (string or null, in path, required)",
            "- `children` (array of `Node`, required, fields as above)",
            "- `owner`\n  - `node` (`Node`, fields as above)",
        ],
    );
    assert!(!page.text.contains("cost"), "{}", page.text);
    assert_has(&warnings(&read(&[("a.json", r#"{"swagger": "3.0"}"#)])), &["only OpenAPI 3 and Swagger 2"]);
}

#[test]
fn a_section_opens_by_its_anchor_even_if_that_begins_with_a_hash() {
    let site = read(&[("a.mdx", "# Heading {##id}\n\nText")]);
    let page = page(&site, "a");
    assert_eq!(page.section(&page.headings[0].anchor), Some(0..page.text.len()));
}

#[test]
fn an_api_may_be_split_over_thousands_of_files() {
    let count = 2500;
    let paths: String =
        (0..count).map(|number| format!("  /p{number}: {{get: {{$ref: ops/o{number}.yaml}}}}\n")).collect();
    let mut files = vec![("api.yaml".to_owned(), format!("openapi: 3.0.0\npaths:\n{paths}"))];
    for number in 0..count {
        let operation =
            format!("parameters: [{{$ref: ../parts/p{number}.yaml}}]\nx-codeSamples: [{{source: {{$ref: ../a.php}}}}]");
        files.push((format!("ops/o{number}.yaml"), operation));
        files.push((format!("parts/p{number}.yaml"), format!("name: n{number}")));
    }
    files.push(("a.php".to_owned(), "{: [".to_owned()));
    let site = read(&files.iter().map(|(file, text)| (file.as_str(), text.as_str())).collect::<Vec<_>>());
    assert_eq!((site.page_count(), &*warnings(&site)), (count, ""));
    assert_has(&page(&site, "api/get-p2499").text, &["`n2499`"]);
}

#[test]
fn pages_that_refer_to_one_api_each_get_only_the_parts_for_their_readers() {
    let site = read(&[
        ("docs.json", r#"{"navigation": {"pages": ["a", "b"]}}"#),
        ("scopewell.toml", "[[audience]]\npath = 'parts'\ngroups = ['ops']"),
        ("openapi.yaml", "openapi: 3.0.0\npaths: {/n: {get: {parameters: [{$ref: parts/p.yaml}]}}}"),
        ("parts/p.yaml", "name: marmalade"),
        ("a.mdx", "---\nopenapi: GET /n\ngroups: [ops]\n---\n"),
        ("b.mdx", "---\nopenapi: GET /n\n---\n"),
    ]);
    assert_eq!(["a", "b"].map(|path| page(&site, path).text.contains("marmalade")), [true, false]);
}
