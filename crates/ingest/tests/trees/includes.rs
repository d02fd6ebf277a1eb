use super::*;

const CODE: &str = "one\n# ANCHOR: b\ntwo\n# ANCHOR_END: b\nthree\n";

#[test]
fn each_generators_include_is_resolved_inside_the_tree() {
    for (file, source, expected) in [
        ("a.mdx", "import Part from './_partials/p.mdx'\n\n<Part who=\"you\" />", "For you.\n"),
        ("a.md", "{{% include \"q.md\" %}}", "Shared.\n"),
        ("a.md", "--8<-- \"_includes/q.md\"", "Shared.\n"),
        ("a.md", "<!--@include: ./_includes/q.md-->", "Shared.\n"),
        ("a.md", "<<< @/c.py#b", "```py\ntwo\n```\n"),
        ("a.md", "{* c.py ln[1,5] hl[1] *}", "```py\none\nthree\n```\n"),
        ("a.md", "{{#include c.py:b}}", "```py\ntwo\n```\n"),
        (
            "a.rst",
            ".. literalinclude:: c.py\n   :start-after: ANCHOR_END\n   :language: python",
            "```python\nthree\n```\n",
        ),
    ] {
        let site = read(&[
            (file, source),
            ("_partials/p.mdx", "For {props.who}."),
            ("_includes/q.md", "---\ntitle: Q\n---\nShared."),
            ("c.py", CODE),
        ]);
        assert_eq!((page(&site, "a").text.as_str(), warnings(&site).as_str()), (expected, ""), "{source}");
    }
}

#[test]
fn a_page_includes_nothing_that_is_not_for_all_its_readers() {
    let including = |front_matter: &str, included: &[(&str, &str)]| {
        let source = format!("---\n{front_matter}\n---\n--8<-- \"ops/b.md\"\n\n![](ops/b.png)");
        let files = [&[("a.md", source.as_str()), ("ops/b.png", "GIF89a")], included].concat();
        page(&read_with(&files, &Options { visibility: Visibility::Mixed, ..Options::default() }).unwrap(), "a").clone()
    };
    let staff = [("ops/b.md", "---\ngroups: [staff, ops]\n---\nMarmalade")];
    assert_has(&including("groups: [staff]", &staff).text, &["Marmalade"]);
    assert_has(&including("", &[("ops/b.md", "Marmalade")]).text, &["Marmalade"]);
    for (front_matter, included) in [
        ("", staff[0].1),
        ("groups: [staff, legal]", staff[0].1),
        ("", "---\ndraft: true\n---\nMarmalade"),
        ("", "---\ngroups: [staff\n---\nMarmalade"),
        ("public: true", "Marmalade, for members."),
    ] {
        assert_eq!(including(front_matter, &[("ops/b.md", included)]), including(front_matter, &[]), "{included}");
    }
    assert_eq!(including("", &[]).images.len(), 1);
    for restricting in [
        ("scopewell.toml", "[[audience]]\npath = 'ops'\ngroups = ['ops']"),
        ("ops/_index.md", "---\ncascade: {groups: [ops]}\n---\n"),
    ] {
        let page = including("", &[restricting, ("ops/b.md", "Marmalade")]);
        assert!(!page.text.contains("Marmalade") && page.images.is_empty(), "{page:?}");
    }
}

#[test]
fn an_include_cannot_leave_the_tree_or_reach_a_dot_file() {
    let folder = write(&[("secret.md", "Marmalade"), ("site/.env", "Marmalade"), ("site/inner.txt", "Quince")]);
    let outside = folder.path().join("secret.md");
    std::os::unix::fs::symlink(&outside, folder.path().join("site/link.md")).unwrap();
    let references = [
        "inner.txt",
        "../secret.md",
        "%2e%2e/secret.md",
        "..\\secret.md",
        outside.to_str().unwrap(),
        "link.md",
        ".env",
    ];
    std::fs::write(folder.path().join("site/a.md"), references.map(|file| format!("--8<-- \"{file}\"\n\n")).concat())
        .unwrap();
    let site = read_site(&folder.path().join("site"), &Options::default()).unwrap();
    assert_eq!(page(&site, "a").text, format!("Quince\n{}", "\n(Included content is not available.)\n".repeat(6)));
    assert_has(&warnings(&site), &["a.md: left out ../secret.md (and 5 more)"]);
}

#[test]
fn a_link_inside_the_tree_has_the_restrictions_of_both_its_paths() {
    let folder = write(&[
        ("scopewell.toml", "[[audience]]\npath = 'ops'\ngroups = ['ops']"),
        ("ops/a.md", "A"),
        ("open/b.md", "B"),
    ]);
    for (target, link) in [("ops", "mirror"), ("open/b.md", "c.md"), ("..", "open/up")] {
        std::os::unix::fs::symlink(target, folder.path().join(link)).unwrap();
    }
    let site = read_site(folder.path(), &Options::default()).unwrap();
    assert_eq!(places(&site), ["c", "mirror/a", "open/b", "ops/a"].map(|path| format!("latest/en/{path}")));
    assert_eq!([audience_of(&site, "mirror/a"), audience_of(&site, "c")], ["members in ops", "members"]);
}

#[test]
fn only_small_raster_images_travel_with_their_page() {
    let large = format!("GIF89a{}", "x".repeat(4 << 20));
    let source = "![One](img/a%20b.gif \"Title\") <img src=\"/img/a b.gif\"> ![](img/large.gif) ![](img/c.svg) ![](img/fake.png)";
    let site = read(&[
        ("a.md", source),
        ("img/a b.gif", "GIF89a"),
        ("img/large.gif", &large),
        ("img/c.svg", "<svg/>"),
        ("img/fake.png", "text"),
    ]);
    let uri = "docs://docs/latest/en/a/@images/a-b.gif";
    assert_eq!(
        page(&site, "a").text,
        format!("![One]({uri} \"Title\") ![]({uri}) ![](img/large.gif) ![](img/c.svg) ![](img/fake.png)\n")
    );
    assert_eq!(page(&site, "a").images.iter().map(|image| &*image.media_type).collect::<Vec<_>>(), ["image/gif"]);
}

#[test]
fn an_image_over_a_limit_is_named_and_one_under_it_is_held_once() {
    let gif = |bytes: usize| format!("GIF89a{}", "x".repeat(bytes - 6));
    let many: String = (0..51).map(|number| format!("![]({number}.gif) ")).collect();
    let mut files: Vec<_> = (0..51).map(|number| (format!("{number}.gif"), gif(10 + number))).collect();
    files.extend(
        [("fits.gif", gif(4 << 20)), ("copy.gif", gif(4 << 20)), ("over.gif", gif((4 << 20) + 1))]
            .map(|(file, bytes)| (file.to_owned(), bytes)),
    );
    let mut files: Vec<_> = files.iter().map(|(file, text)| (file.as_str(), text.as_str())).collect();
    files.extend([("a.md", "![](fits.gif) ![](over.gif)"), ("b.md", "![](copy.gif) ![](over.gif)"), ("c.md", &many)]);
    let site = read(&files);
    assert!(std::sync::Arc::ptr_eq(&page(&site, "a").images[0].bytes, &page(&site, "b").images[0].bytes));
    assert_eq!(
        site.passed_over.iter().map(ToString::to_string).collect::<Vec<_>>(),
        ["50.gif: left out: c.md has more than 50 images", "over.gif: left out: it is larger than 4 MiB"]
    );
}

#[test]
fn a_negative_line_is_counted_from_the_end() {
    for (options, expected) in [(":start-line: -1", "c\n"), (":start-line: 1\n   :end-line: -1", "b\n")] {
        let site = read(&[("a.rst", &format!(".. include:: b.inc\n   {options}")), ("b.inc", "a\nb\nc\n")]);
        assert_eq!(page(&site, "a").text, expected);
    }
}

#[test]
fn a_marker_that_is_missing_is_named_only_if_its_file_may_be_shown() {
    for (file, source) in [
        ("a.rst", ".. literalinclude:: c.py\n   :end-before: gone"),
        ("a.rst", ".. literalinclude:: c.py\n   :pyobject: gone"),
        ("a.md", "{{#include c.py:gone}}"),
    ] {
        let files = [(file, source), ("c.py", CODE), ("scopewell.toml", "exclude = ['c.py']")];
        assert_eq!(warnings(&read(&files[..2])), format!("{file}: left out c.py: `gone` is not in it\n"));
        assert!(!warnings(&read(&files)).contains("gone"));
    }
}
