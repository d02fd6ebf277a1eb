//! The content of built pages, without their themes.

use std::path::Path;

use super::*;

fn built(page: &str) -> String {
    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/sites/built").join(page);
    text_of("a.html", &std::fs::read_to_string(file).unwrap())
}

#[test]
fn a_real_build_gives_its_content_and_nothing_of_its_theme() {
    let lamp = |code: &str, warning: &str| {
        format!(
            "# Install\n\nMARKGUIDEINSTALL\n\n## Set up\n\n{code}\n\n**{warning}**\n\nLet the lamp cool first. MARKGUIDEINSTALLWARNING\n"
        )
    };
    let python = |info: &str| format!("```{info}\ndef light(lamp):\n    return lamp.on()\n```");
    let tabs = |warning: &str| {
        format!(
            "# Install\n\nChoose your system. MARKINSTALL\n\n**Linux**\n\nUse the archive. MARKLINUX\n\n**macOS**\n\n\
            Use the disk image. MARKMACOS\n\n## Configure\n\n```js lantern.config.js\nexport default {{\n  port: 8080, // MARKCODE\n}};\n```\n\n\
            **{warning}: Back up first**\n\nAn upgrade rewrites the index. MARKWARNING\n"
        )
    };
    for (page, expected) in [
        ("sphinx/guide/install.html", lamp(&python("python lamp.py"), "Warning")),
        ("mkdocs/guide/install/index.html", lamp(&python("text lamp.py"), "Warning: Hot glass")),
        ("jekyll/guide/install.html", lamp(&python("python"), "Warning")),
        (
            "hugo/guide/install/index.html",
            lamp(&(python("python") + "\n\n```sh\nlantern light\nlantern dim\n```"), "Warning"),
        ),
        ("mdbook/guide/install.html", lamp("```rust\nfn light(lamp: &Lamp) {\n    lamp.on();\n}\n```", "Warning")),
        ("docusaurus/guides/install/index.html", tabs("Warning")),
        ("starlight/guides/install/index.html", tabs("Caution")),
    ] {
        assert_eq!(built(page), expected, "{page}");
    }
    assert_has(
        &built("vitepress/guides/install.html"),
        &[
            "# Install\n\nChoose",
            "**macOS**\n\n```sh\nopen",
            "**lantern.config.js**\n\n```js\nexport",
            "};\n```\n\n**Warning: Back up first**",
        ],
    );
}

#[test]
fn a_meta_tag_counts_only_where_it_is_one() {
    let tag = "<meta name='draft' content='true'>";
    for source in [
        format!("<pre>{tag}</pre>Text"),
        format!("<!-- {tag} -->Text"),
        format!("<head><script>a = \"{tag}\"</script></head>Text"),
        format!("<button data-code=\"{tag}\"></button>Text"),
        "<p>Text <meta name=robots content=noindex>".to_owned(),
    ] {
        assert_eq!(text_of("a.html", &source), "Text\n", "{source}");
    }
    assert_eq!(audience_of(&read(&[("a.html", "<p>Text<meta name=groups content=staff>")]), "a"), "members in staff");
}

#[test]
fn what_a_theme_puts_inside_the_content_is_left_out() {
    for (furniture, expected) in [
        ("<div class=toc><ul><li>Unseen</ul></div><a class=md-content__button href=e>Edit</a>", ""),
        ("<span class='theme-doc-version-badge badge'>Version 1</span><div class=td-page-meta__lastmod>May</div>", ""),
        ("<hr><h2 class=text-delta>Table of contents</h2><ul><li>Child</ul>", ""),
        ("<h2 id=a>A <a class=anchor href=#a>#</a></h2>", "\n## A\n"),
        (
            "<div class=tabbed-set><div class=tabbed-labels><label>a</label><label>b</label></div>\
          <div><div class=tabbed-block>1</div><div class=tabbed-block>2</div></div></div>",
            "\n**a**\n\n1\n\n**b**\n\n2\n",
        ),
        (
            "<dl><dt class='sig py' id=f><em>f</em>(x)<a class=headerlink href=#f>¶</a></dt><dd>Does.</dd></dl>",
            "\n## `f(x)`\n\nDoes.\n",
        ),
    ] {
        assert_eq!(text_of("a.html", &format!("<main><p>Text</p>{furniture}</main>")), format!("Text\n{expected}"));
    }
}
