use super::*;

/// The audience of a page with this source, or why it is not published. A second page must survive it.
fn audience(source: impl AsRef<[u8]>, visibility: Visibility) -> String {
    let files = [("a.md", source.as_ref()), ("other.md", b"Another page.")];
    let site = read_with(&files, &Options { visibility, ..Options::default() }).unwrap();
    match site.editions[0].pages.as_slice() {
        [(audience, _), _] => audience.to_string(),
        [_] => site.unpublished.iter().chain(&site.warnings).map(|warning| warning.message.as_str()).collect(),
        pages => panic!("{pages:?}"),
    }
}

fn under_public(front_matter: &str) -> String {
    audience(format!("---\n{front_matter}\n---\nText"), Visibility::Public)
}

#[test]
fn front_matter_narrows_the_ceiling_and_opens_a_page_only_under_mixed() {
    let open = "---\npublic: true\n---\nText";
    assert_eq!(audience("Text", Visibility::Public), "public");
    assert_eq!(audience("Text", Visibility::Mixed), "members");
    assert_eq!(audience(open, Visibility::Mixed), "public");
    assert_eq!(audience(open, Visibility::Members), "members");
    assert_eq!(audience("---\npublic: true\ngroups: [staff]\n---\n", Visibility::Mixed), "members in staff");
}

#[test]
fn a_restriction_holds_however_it_is_written() {
    for open in ["title: Open", "draft: false", "visibility: public", "", "# a comment", "audience: [Everyone]"] {
        assert_eq!(under_public(open), "public", "{open}");
    }
    for (written, expected) in [
        ("groups: [staff]", "members in staff"),
        ("groups: staff", "members in staff"),
        ("group: [staff]", "members in staff"),
        ("Groups:\n  - Staff", "members in staff"),
        ("groups: staff, no", "members in no or staff"),
        ("groups: [no]", "members in no"),
        ("groups: [a]\nGroup: [b]", "members in a, and in b"),
        ("params:\n  groups: [staff]", "members in staff"),
        ("groups: []", "nobody"),
        ("Visibility: Members", "members"),
        ("public: false", "members"),
        ("Draft: True", "it is a draft"),
        ("draft: \"true\"", "it is a draft"),
        ("DRAFT: yes", "it is a draft"),
        ("published: false", "it is not published"),
    ] {
        assert_eq!(under_public(written), expected, "{written}");
    }
}

#[test]
fn what_might_be_a_restriction_withholds_the_page() {
    for doubtful in [
        "groups:",
        "groups: {a: b}",
        "groups: [staff",
        "groups:[staff]",
        "grups: [staff]",
        "visiblity: members",
        "visibility: private",
        "draft: maybe",
        "is_draft: true",
        "private: true",
        "audience: internal",
        "audience: partners",
        "status: Draft",
        "permissions: [staff]",
        "internal_only: true",
        "login_required: true",
        "visible_to: [staff]",
        "password: x",
        "access: [gold]",
        "auth: {required: true}",
        "pubilc: false",
        "allowed_groups: [staff]",
        "groups: [a]\ngroups: [b]",
        "title: a: b",
    ] {
        assert!(under_public(doubtful).starts_with("withheld: "), "{doubtful}: {}", under_public(doubtful));
    }
    for source in [
        "---\ngroups: [staff]\nText",
        "title: A\ndraft: true\n\nText",
        "--\ngroups: [staff]\n--\n",
        "Title: `x`\nPublic: false\n",
        "export const meta = {\n draft: true }",
        "# A\n\n<meta name='groups' content='a'>",
    ] {
        assert!(audience(source, Visibility::Public).starts_with("withheld: "), "{source}");
    }
}

#[test]
fn a_file_saved_another_way_reads_the_same() {
    let clean = read(&[("a.md", "---\ntitle: A\ngroups: [staff]\n---\nOne\n\nTwo\n")]);
    for saved in [
        "\u{FEFF}---\r\ntitle: A\r\ngroups: [staff]\r\n---\r\nOne\r\n\r\nTwo\r\n",
        "---\rtitle: A\rgroups: [staff]\r---\rOne\r\rTwo\r",
        "\n\n---  \ntitle: A\n\ngroups: [staff]\n--- \n\nOne\n\nTwo\n",
        "<!-- licence -->\n---\ntitle: A\ngroups: [staff]\n...\nOne\n\nTwo\n",
        "+++\ntitle = 'A'\ngroups = ['staff']\n+++\nOne\n\nTwo\n",
        "---json # meta\n{\"title\": \"A\", \"groups\": [\"staff\"]}\n---\nOne\n\nTwo\n",
        "{\"title\": \"A\", \"groups\": [\"staff\"]}\nOne\n\nTwo\n",
    ] {
        assert_eq!(read(&[("a.md", saved)]).editions[0].pages, clean.editions[0].pages, "{saved:?}");
    }
}

#[test]
fn a_file_that_is_not_utf8_is_named_and_withheld() {
    let utf16: Vec<u8> = "---\ndraft: true\n---\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [b"caf\xE9".to_vec(), utf16] {
        assert_eq!(audience(bytes, Visibility::Public), "withheld: it is not UTF-8 text; save it as UTF-8");
    }
}

#[test]
fn a_field_that_the_tree_calls_harmless_is_ignored() {
    let site =
        read(&[("scopewell.toml", "ignore_fields = ['Audience']"), ("a.md", "---\naudience: developers\n---\nText")]);
    assert_eq!(audience_of(&site, "a"), "members");
}

#[test]
fn each_restricting_key_withholds_its_page_when_it_is_outside_the_front_matter() {
    let is_withheld = |line: &str| {
        let site = read(&[("a.md", &format!("# Title: one\n{line}\n\nText.")), ("b.md", "Open.")]);
        warnings(&site).contains("looks like a restriction")
    };
    assert!(!is_withheld("colour: true"));
    for key in
        ["draft", "group", "groups", "visibility", "hidden", "unlisted", "public", "published", "private", "internal"]
    {
        for line in [format!("{key}: true"), format!("{} \t= true", key.to_uppercase())] {
            assert!(is_withheld(&line), "{line}");
        }
    }
    assert!(is_withheld("<META  name=\"draft\" content=\"true\">"));
}
