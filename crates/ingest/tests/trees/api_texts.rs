//! Texts that an API's description keeps in files of their own.

use super::*;

const API: (&str, &str) = (
    "openapi.yaml",
    "openapi: 3.0.3
info: {title: A, description: {$ref: desc/intro.md}}
paths:
  /a:
    get:
      operationId: list
      description: {$ref: 'desc/list.md'}
      parameters: [{name: n, in: query, description: {$ref: desc/n.md}}]
      responses: {200: {content: {text/plain: {examples: {a: {externalValue: desc/ok.txt}}}}}}
      x-codeSamples: [{lang: Shell, source: {$ref: list.sh}}]
  /b: {$ref: paths/b.json}",
);
const WIPE: (&str, &str) = (
    "paths/b.json",
    r#"{"delete": {"operationId": "wipe", "x-groups": ["staff"], "description": {"$ref": "../desc/wipe%20all.md"}}}"#,
);

#[test]
fn a_text_that_a_description_refers_to_is_in_its_operation_and_is_no_page() {
    let site = read(&[
        API,
        WIPE,
        ("desc/intro.md", "Intro."),
        ("desc/list.md", "---\ntitle: L\n---\nLists."),
        ("desc/n.md", "How many."),
        ("desc/ok.txt", "fine"),
        ("desc/wipe all.md", "Wipes."),
        ("list.sh", "curl <a>"),
    ]);
    assert_eq!(places(&site), ["openapi", "openapi/list", "openapi/wipe"].map(|path| format!("latest/en/{path}")));
    assert_eq!(page(&site, "openapi").text, "Intro.\n");
    let parts = ["\n\nLists.\n\n", "(in query): How many.", "```txt\nfine\n```", "```shell\ncurl <a>\n```"];
    assert_has(&page(&site, "openapi/list").text, &parts);
    assert_has(&page(&site, "openapi/wipe").text, &["Wipes."]);
    assert_eq!(audience_of(&site, "openapi/wipe"), "members in staff");
    assert_has(&listed(&site.unpublished), &["desc/wipe all.md: it is part of an API's description"]);
}

#[test]
fn such_a_text_that_is_for_fewer_readers_is_as_good_as_missing() {
    let hidden = read(&[API, ("desc/list.md", "---\ngroups: [staff]\n---\nLists.")]);
    assert_eq!(page(&hidden, "openapi/list"), page(&read(&[API]), "openapi/list"));
}

#[test]
fn a_description_that_cannot_be_read_still_keeps_its_texts() {
    let site = read(&[("openapi.yaml", &format!("{}\n  [", API.1)), ("desc/list.md", "Lists."), ("a.md", "A")]);
    assert_eq!(places(&site), ["latest/en/a"]);
}

#[test]
fn a_description_shows_nothing_of_another_that_is_for_fewer_readers() {
    let description =
        |marks: &str, paths: &str| format!("swagger: '2.0'\ninfo: {{title: T}}\n{marks}\npaths: {{{paths}}}");
    let other = |marks: &str, name: &str| {
        description(marks, &format!("/{name}: {{get: {{operationId: {name}, tags: [t], description: Text}}}}"))
    };
    let paths =
        ["open", "staff", "internal", "tagged"].map(|name| format!("/{name}: {{$ref: '{name}.yaml#/paths/~1{name}'}}"));
    let files = [
        ("all.yaml", description("", &paths.join(", "))),
        ("own.yaml", description("x-groups: [staff]", &paths[1])),
        ("open.yaml", other("", "open")),
        ("staff.yaml", other("x-groups: [staff]", "staff")),
        ("internal.yaml", other("x-internal: true", "internal")),
        ("tagged.yaml", other("tags: [{name: t, x-groups: [staff]}]", "tagged")),
    ];
    let site = read_with(&files, &Options::default()).unwrap();
    let places = places(&site);
    assert!(!places.iter().any(|place| place.ends_with("all/staff") || place.ends_with("/internal")), "{places:?}");
    assert_eq!(["own/staff", "all/tagged"].map(|path| audience_of(&site, path)), ["members in staff"; 2]);
    assert_eq!(audience_of(&site, "open/open"), "members");
    assert_has(&warnings(&site), &["all.yaml", "not for all of this page's readers"]);
}
