//! Shortcodes and components, read by their own templates and code.

use scopewell_page::WarningKind;

use super::*;

const HUGO: (&str, &str) = ("hugo.toml", "baseURL = 'https://a.test/'\n[params]\nv = '1<2'");
const LEFT_OUT: &str = "may not show the text inside it";

fn text_and_warnings(files: &[(&str, &str)]) -> (String, String) {
    let site = read(files);
    (page(&site, "a").text.clone(), warnings(&site))
}

#[test]
fn a_shortcode_whose_template_has_a_condition_is_left_out_and_named() {
    for (template, is_shown) in [
        ("{{ if hugo.IsServer }}{{ .Inner }}{{ end }}", false),
        ("{{ with site.Params.staff }}{{ $.Inner | markdownify }}{{ end }}", false),
        ("{{ if and .Inner (eq hugo.Environment \"a\") }}{{ .Inner }}{{ end }}", false),
        ("{{ if .Get 0 }}a{{ else }}{{ .Inner }}{{ end }}", false),
        ("{{ if .Get 0 }}{{ .Inner }}{{ else if .Get 1 }}{{ .Inner }}{{ end }}", false),
        ("{{ $a := .Inner }}{{ if getenv \"A\" }}{{ $a }}{{ end }}", false),
        ("{{ $a := \"\" }}{{ if hugo.IsServer }}{{ $a = .Inner }}{{ end }}{{ $a }}", false),
        ("{{ if false }}{{ .Inner }}{{ end }}", false),
        ("<!-- {{ .Inner }} -->", false),
        ("{{ printf \"<!-- %s -->\" .Inner | safeHTML }}", false),
        ("<div hidden>{{ .Inner }}</div>", false),
        ("{{ with .Page.Params.staff }}{{ $.Inner }}{{ end }}", false),
        ("<!-- a box -->{{ .Inner }}", true),
        ("{{ with .Page }}{{ .RenderString $.Inner }}{{ end }}", true),
        ("{{ with .Get \"t\" | default \"Note\" }}{{ $.Inner }}{{ end }}", true),
        ("{{ if .Inner }}{{ end }}{{ range $i, $tab := .Scratch.Get $group }}{{ .Content }}{{ end }}", true),
        ("{{ if .Inner }}<p>{{ .Inner }}</p>{{ end }}", true),
        ("{{- with trim .Inner \"\\n\" -}}{{ . }}{{- end -}}", true),
        ("{{ with .Get 0 }}<b>{{ . }}</b>{{ end }}{{ .Inner }}", true),
        ("{{ if .Get 0 }}{{ .Inner }}{{ else }}{{ .Inner | markdownify }}{{ end }}", true),
        ("{{ if .Get 0 }}{{ .Inner }}{{ else }}{{ errorf \"no\" }}{{ end }}", true),
        ("{{ with .Parent }}{{ .Scratch.Add \"a\" $.Inner }}{{ end }}", true),
    ] {
        for file in ["layouts/shortcodes/box.html", "themes/t/layouts/_shortcodes/box.html"] {
            let source = ("content/a.md", "A\n\n{{% box %}}B{{% /box %}}");
            let (text, warnings) = text_and_warnings(&[HUGO, source, (file, template)]);
            assert_eq!(text, if is_shown { "A\n\nB\n" } else { "A\n" }, "{template}");
            assert_eq!(warnings.contains(LEFT_OUT), !is_shown, "{template}");
        }
    }
}

#[test]
fn settled_silences_the_doubt_and_the_text_stays_out() {
    let source = ("content/a.md", "A {{% conditional-text include-if=\"x\" %}}B{{% /conditional-text %}}");
    let site = read(&[HUGO, source]);
    assert_eq!((site.warnings[0].kind, site.warnings[0].line), (WarningKind::Doubt, Some(1)));
    let settled = text_and_warnings(&[HUGO, source, ("scopewell.toml", "settled = ['conditional-text']")]);
    assert_eq!(settled, ("A\n".to_owned(), String::new()));
}

#[test]
fn a_component_that_may_not_show_its_children_is_left_out_and_named() {
    for (component, is_shown) in [
        ("() => null", false),
        ("({children}) => process.env.A ? children : null", false),
        ("(props) => <div>{props.staff && <p>{props.children}</p>}</div>", false),
        ("({children}) => { if (!useUser()) return null; return <p>{children}</p> }", false),
        ("memo(function ({children, a}) { const b = a ? children : 'No'; return <p>{b}</p> })", false),
        ("({children, icon}) => <p>Why? {icon ? <Icon /> : null}{children}</p>", true),
        ("({children}) => { if (!children) return null; return children }", true),
        ("({a, ...rest}) => a ? <b {...rest} /> : <i {...rest} />", true),
        ("(props) => { const {children} = props; useEffect(() => { return null }); return <p>{children}</p> }", true),
    ] {
        let named = format!("export const Box = {component};");
        let default = format!("const Own: FC = {component};\nexport default Own;");
        for (before, after) in [
            (named.as_str(), ""),
            ("", named.as_str()),
            ("import Box from './src/Box'", ""),
            ("import {Box} from '/src/named.jsx'", ""),
            ("import {Box} from './_partials/named.mdx'", ""),
        ] {
            let (text, warnings) = text_and_warnings(&[
                ("a.mdx", &format!("{before}\n\nA\n\n<Box>B</Box>\n\n{after}")),
                ("src/Box/index.tsx", &default),
                ("src/named.jsx", &named),
                ("_partials/named.mdx", &named),
            ]);
            assert_eq!(text, if is_shown { "A\n\nB\n" } else { "A\n" }, "{component} {before}");
            assert_eq!(warnings.contains(LEFT_OUT), !is_shown, "{component} {before}");
        }
    }
}

#[test]
fn a_partial_has_children_only_if_it_shows_them() {
    let source = ("a.mdx", "import Part from './_partials/p.mdx'\n\n<Part>B</Part>");
    for (partial, expected) in
        [("A", "A\n"), ("A {props.a && <p>{props.children}</p>}", "A\n"), ("A {props.children}", "A\n\nB\n")]
    {
        let (text, warnings) = text_and_warnings(&[source, ("_partials/p.mdx", partial)]);
        assert_eq!((&*text, warnings.contains(LEFT_OUT)), (expected, expected == "A\n"), "{partial}");
    }
    let hidden = ("_partials/p.mdx", "---\ngroups: [staff]\n---\n{props.children}");
    assert_eq!(text_and_warnings(&[source, hidden]).0, text_and_warnings(&[source]).0);
}

#[test]
fn a_snippet_gives_its_variables_and_may_have_a_name_of_one_letter() {
    let source = "import Q from '/snippets/q.mdx'\nimport {name, food as f} from '/snippets/v.mdx'\n\n<Q />\n\n{name}: {f.fruit}.";
    let values = "export const name = 'Ann';\n\nexport const food = { fruit: 'figs' };";
    let text =
        |more: &[(&str, &str)]| text_and_warnings(&[&[("a.mdx", source), ("snippets/q.mdx", "Q")], more].concat()).0;
    assert_eq!(text(&[("snippets/v.mdx", values)]), "Q\n\nAnn: figs.\n");
    assert_eq!(text(&[("snippets/v.mdx", &format!("---\ngroups: [staff]\n---\n{values}"))]), text(&[]));
}

#[test]
fn a_shortcode_is_code_by_its_template_or_else_by_its_name_or_its_language() {
    let code = "a:\n    b: <b>x</b>\n# c";
    for (name, template) in [
        ("inline", "{{ $code := trim .Inner \"\\n\" }}<td>{{ highlight $code (.Get \"lang\") \"\" }}</td>"),
        ("inline", "{{ $code := .Inner }}<pre class=\"{{ .Get 0 }}\">{{ $code }}</pre>"),
        ("listing", ""),
    ] {
        let source = format!("{{{{< {name} lang=\"yaml\" >}}}}\n{code}\n{{{{< /{name} >}}}}");
        let site = read(&[HUGO, ("content/a.md", &source), ("layouts/shortcodes/inline.html", template)]);
        assert_eq!(page(&site, "a").text, format!("```yaml\n{code}\n```\n"), "{template}");
    }
    let source = "{{< code-tabs >}}\n{{< myCode >}}\n<b>\n{{< /myCode >}}\n{{< /code-tabs >}}";
    assert_eq!(text_and_warnings(&[HUGO, ("content/a.md", source)]).0, "```\n<b>\n```\n");
}

#[test]
fn a_page_in_html_has_its_shortcodes_and_its_highlighted_code() {
    let code = "List<String> x = a<b>c &amp;\n    y();";
    let source = format!("---\ntitle: A\n---\n<p>Hi</p>{{% highlight java %}}\n{code}\n{{% endhighlight %}}");
    let site = read(&[("_config.yml", "theme: minima"), ("a.html", &source)]);
    assert_eq!(page(&site, "a").text, format!("Hi\n\n```java\n{code}\n```\n"));

    let source = [
        "---\ntitle: A\n---\n<div><a href=\"{{< ref \"b\" >}}\">{{< param v >}}</a> {{</* x */>}}",
        &format!("{{{{< highlight java >}}}}\n{code}\n{{{{< /highlight >}}}}"),
        "{{< internal >}}{{< internal >}}x{{< /internal >}}</div>x{{< /internal >}}{{< comment >}}x{{< /comment >}}",
        "{{< alert title=\"Mind\" >}}<p>Gap</p>{{< /alert >}}{{< include \"/part.md\" >}}<p id=\"{{< made \"x\" >}}\"></div>",
    ];
    let site = read(&[HUGO, ("content/a.html", &source.concat()), ("part.md", "*Part*")]);
    let expected = format!("[1<2](b) {{{{< x >}}}}\n\n```java\n{code}\n```\n\n**Mind**\n\nGap\n\n*Part*\n");
    assert_eq!(page(&site, "a").text, expected);
}

#[test]
fn words_in_a_shortcodes_arguments_are_kept() {
    for (source, expected) in [
        ("{{< details \"Which?\" >}}This.{{< /details >}}", "**Which?**\n\nThis.\n"),
        ("{{< details summary=\"Which?\" >}}This.{{< /details >}}", "**Which?**\n\nThis.\n"),
        ("{{< card title=\"Search\" subtitle=\"Built in.\" >}}", "**Search**: Built in.\n"),
    ] {
        assert_eq!(text_and_warnings(&[HUGO, ("content/a.md", source)]), (expected.to_owned(), String::new()));
    }
}
