//! Path arguments, on a file system that has a few links.

use std::ffi::OsString;
use std::path::Path;

use super::*;

pub(crate) struct FewLinks;

impl Files for FewLinks {
    fn look_at(&self, path: &Path) -> Entry {
        match path.to_str().unwrap() {
            "/files/amal/out" | "/files/amal/café" | "/files/amal/\u{212A}" => Entry::Link("../badr".into()),
            "/files/amal/root" => Entry::Link("/".into()),
            "/files/amal/loop" => Entry::Link("loop".into()),
            "/files/amal/alias" => Entry::Link("notes".into()),
            "/files/amal/veiled" => Entry::Link("private/key".into()),
            "/files/badr/in" => Entry::Link("/files/amal/notes".into()),
            "/files/amal/locked" => Entry::Unknown,
            _ => Entry::Missing,
        }
    }

    fn names_in(&self, folder: &Path) -> Option<Vec<OsString>> {
        let names = ["café", "\u{212A}", "ا\u{654}جور", "\u{C5}", "\u{212B}"];
        Some(names.into_iter().filter(|_| folder == "/files/amal").map(OsString::from).collect())
    }
}

fn files(policy: &str) -> Case {
    let tool = |name: &str, is_read_only: bool, properties: Value| json!({"name": name, "inputSchema": {"properties": properties}, "annotations": {"readOnlyHint": is_read_only}});
    let text = json!({"type": "string"});
    let edits = json!({"type": "array", "items": {"properties": {"filePath": text}}});
    let tools = vec![
        tool("read", true, json!({"path": text, "max_files": {"type": "integer"}})),
        tool("many", true, json!({"paths": {"type": "array", "items": text}})),
        tool("move", false, json!({"source": text, "destination": text})),
        tool("edit", false, json!({"edits": edits})),
        tool("odd", true, json!({"where": text})),
        json!({"name": "open", "inputSchema": {"type": "object"}}),
    ];
    let templates = vec![json!({"uriTemplate": "file:///{+path}"})];
    let live = Catalogue::new(json!({}), BTreeSet::new(), [tools, Vec::new(), Vec::new(), templates]);
    Case { pinned: Pinned::new(live.clone()), live, ..Case::new(policy) }
}

const OWN: &str = "tools = ['*']\nresources = ['*']\npaths = ['/files/{user}']";

#[test]
fn a_path_is_forwarded_as_it_was_resolved_and_only_if_that_is_inside() {
    let case = files(OWN);
    for (given, forwarded) in [
        ("/files/amal", "/files/amal"),
        ("/files/amal/new/ملف.txt", "/files/amal/new/ملف.txt"),
        ("/files/amal/a/..//./b.txt", "/files/amal/b.txt"),
        ("/files/amal/alias/a b.txt", "/files/amal/notes/a b.txt"),
        ("/files/amal/alias", "/files/amal/alias"),
        ("/files/amal/..hidden", "/files/amal/..hidden"),
        ("/files/amal/أجور/a", "/files/amal/ا\u{654}جور/a"),
    ] {
        assert_eq!(case.forwarded("read", &json!({"path": given})), Some(json!({"path": forwarded})));
    }
    #[rustfmt::skip]
    let outside = [
        "/files/amal/../badr/n.txt", "/files/amalia", "/files", "/files/amal/..", "/files/amal/out", "/files/amal/out/n.txt",
        "/files/amal/out/../badr", "/files/amal/root/etc", "/files/amal/loop", "/files/amal/locked/a", "/files/badr/in",
        "n.txt", "~/n.txt", "", "file:///files/amal/a", "/files/amal/.. ", "/files/amal/..\"", "/files/amal/..\\badr",
        "/files/amal/%2e%2e/badr", "/files/amal/.. /badr", "/files/amal/a\0", "/files/amal/.\u{200B}./badr",
        "/files/amal/cafe\u{301}", "/files/amal/cafe\u{301}/n.txt", "/files/amal/K/n.txt", "/files/amal/A\u{30A}",
    ];
    let refusal = Refusal::Forbidden("`path` must be an absolute path that you may use, inside /files/amal".to_owned());
    for path in outside.map(Value::from).into_iter().chain([json!(null), json!(7), json!({"a": "/etc"})]) {
        assert_eq!(case.call("read", &json!({"path": path})).unwrap_err(), refusal, "{path}");
    }
    assert_eq!(case.call("read", &json!({})).unwrap_err(), refusal);
}

#[test]
fn every_path_of_a_request_is_checked_wherever_it_stands() {
    let requests = |path: &str| {
        let case = files(OWN);
        let named = files(&format!("{OWN}\npath_arguments = ['where']"));
        [
            case.call("many", &json!({"paths": ["/files/amal/a", path]})),
            case.call("move", &json!({"source": "/files/amal/a", "destination": path})),
            case.call("edit", &json!({"edits": [{"filePath": "/files/amal/a"}, {"filePath": path}]})),
            case.call("open", &json!({"outputDir": path})),
            named.call("odd", &json!({"where": path})),
            case.read(&format!("file://{path}")),
        ]
        .map(|judged| judged.is_ok())
    };
    assert_eq!((requests("/files/amal/b"), requests("/files/amal/out/b")), ([true; 6], [false; 6]));
}

#[test]
fn a_denied_folder_cannot_be_reached_by_a_link_or_moved_with_its_parent() {
    let case = files("tools = ['*']\nresources = ['*']").denying("paths = ['/files/{user}/private']");
    let reads = |path: &str| case.call("read", &json!({"path": path})).is_ok();
    let moves = |path: &str| case.call("move", &json!({"source": path, "destination": "/tmp/a"})).is_ok();
    assert!(reads("/files/amal/notes") && reads("/files/amal") && moves("/files/amal/notes"));
    assert!(
        !reads("/files/amal/private/key") && !reads("/files/amal/veiled") && !reads("private") && !moves("/files/amal")
    );
    assert!(case.read("file:///files/amal/notes").is_ok() && case.read("file:///files/amal/veiled").is_err());
}

#[test]
fn a_denied_folder_is_denied_in_every_spelling() {
    let case = files("tools = ['*']").denying("paths = ['/shared/Keys', '/shared/أجور']");
    let reads = |name: &str| case.call("read", &json!({"path": format!("/shared/{name}/a")})).is_ok();
    assert!(reads("Keyset") && reads("جور"));
    assert_eq!(["Keys", "KEYS", "\u{212A}eys", "أجور", "ا\u{654}جور"].map(reads), [false; 5]);
}

#[test]
fn a_pattern_that_stands_for_a_folder_and_a_tool_with_no_seen_path_are_reported() {
    let warnings = |policy: &str| {
        let case = files(policy);
        dead_rules(&case.rules, &case.pinned, false)
    };
    assert_eq!(
        warnings("tools = ['read']\nschema.properties.path.pattern = '^/files/amal/'"),
        ["rule 1 has a pattern for `path`, which `..` and links get round; keep it in a folder with `paths`"]
    );
    assert!(warnings("tools = ['read']\nschema.properties.path.pattern = '[.]md$'").is_empty());
    assert_eq!(
        warnings(OWN),
        ["rule 1 has `paths`, but no argument of odd is seen to take a path; name it in `path_arguments`"]
    );
    for bad in ["files", "/files/*", "/files/{usr}"] {
        assert!(parse(&format!("paths = ['{bad}']")).unwrap_err().message().contains("a whole path"));
    }
}
