//! Sources at the edge of what may be published.

use crate::harness::*;

const PUBLISH: &str = "publish site --project site --visibility public";
const TOO_MUCH: &str = "anchors repeat too much";

/// Each level repeats the one before nine times.
fn nested_anchors(levels: usize, leaf: &str) -> String {
    let level = |number| format!("a{number}: &a{number} [{}]\n", format!("*a{}, ", number - 1).repeat(9));
    format!("a0: &a0 {leaf}\n{}", (1..=levels).map(level).collect::<String>())
}

#[test]
fn a_page_whose_anchors_repeat_too_much_is_withheld_and_honest_anchors_work() {
    let page = |fields: String| format!("---\n{fields}---\n# Page\n");
    let often: String = (0..300).map(|number| format!("item{number}:\n  <<: *usual\n")).collect();
    let installation = Installation::with(&[
        ("site/open.md", &page(format!("usual: &usual {{colour: red, sizes: [1, 2, 3]}}\n{often}"))),
        ("site/staff.md", &page("team: &team [staff]\ngroups: *team\n".to_owned())),
        ("site/many.md", &page(nested_anchors(5, "x"))),
        ("site/long.md", &page(nested_anchors(3, &"x".repeat(1000)))),
        ("site/api.yaml", &format!("openapi: 3.0.0\npaths: {{}}\n{}", nested_anchors(5, "x"))),
        ("site/section/_index.md", &page(nested_anchors(5, "x"))),
        ("site/section/below.md", "# Below\n"),
    ]);
    let report = installation.run(PUBLISH);
    let warnings = report["warnings"].as_array().unwrap();
    for file in ["many.md", "long.md", "api.yaml", "section/_index.md", "section/below.md"] {
        assert_has(warnings.iter().find(|warning| warning["file"] == file).expect(file), &[TOO_MUCH]);
    }
    assert_eq!(report["pages"], 2);
    assert_eq!(installation.serve("").anonymous("default").resources(), ["docs://site/latest/en/open"]);
}

#[test]
fn settings_whose_anchors_repeat_too_much_stop_the_publish() {
    for file in ["site/mkdocs.yml", "site/_config.yml", "site/hugo.yaml", "site/docs/.meta.yml"] {
        let page = "---\ntitle: A\n---\n# A\n";
        let installation = Installation::with(&[("site/docs/a.md", page), ("site/content/a.md", page)]);
        let settings = |levels| format!("site_name: S\ntitle: S\ntheme: minima\n{}", nested_anchors(levels, "x"));
        installation.write(file, settings(2));
        installation.run(PUBLISH);
        installation.write(file, settings(5));
        assert_has(installation.fail(PUBLISH), &[TOO_MUCH]);
    }
}

#[test]
fn a_file_may_be_32_folders_deep_and_no_deeper() {
    let folders = "d/".repeat(32);
    let installation = Installation::with(&[(&format!("site/{folders}a.md"), "# A\n")]);
    assert_eq!(installation.run(PUBLISH)["pages"], 1);

    // The site around the named folder is read too, and takes nothing from the limit.
    installation.write("whole/mkdocs.yml", "site_name: S\n");
    installation.write(&format!("whole/docs/{folders}a.md"), "# A\n");
    assert_eq!(installation.run("publish whole/docs --project whole")["pages"], 1);

    installation.write(&format!("site/{folders}d/a.md"), "# A\n");
    assert_has(installation.fail(PUBLISH), &["more than 32 folders deep"]);
}
