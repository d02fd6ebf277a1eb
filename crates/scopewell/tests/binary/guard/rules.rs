//! Folders, denials and logged arguments, at the real filesystem server.

use std::os::unix::fs::symlink;

use super::*;

const POLICY: &str = "[[allow]]\ntools = ['*']\npaths = ['FILES/{user}']\nlog_arguments = ['path']\nconfirm = false\n\
    [[deny]]\npaths = ['FILES/{user}/private']\n[[deny]]\nusers = ['badr']\nread_only = false\n";

/// One server with all users' folders, and where those are.
fn files() -> (Installation, Server, String) {
    let installation = Installation::with(&[
        ("files/amal/n.txt", "her note"),
        ("files/amal/private/key.txt", "her key"),
        ("files/badr/n.txt", "his note"),
    ]);
    let files = installation.path("files").canonicalize().unwrap().display().to_string();
    symlink("../badr", installation.path("files/amal/out")).unwrap();
    symlink("../badr/planted.txt", installation.path("files/amal/dangling")).unwrap();
    symlink("../badr", installation.path("files/amal/أجور")).unwrap();
    installation.write("policy.toml", POLICY.replace("FILES", &files));
    let program = repository().join("tests/clients/node_modules/.bin/mcp-server-filesystem");
    let flags = format!("--lock files.lock.json -- {} {files}", program.display());
    installation.run(&format!("pin {flags}"));
    let server = installation.listening("guard", &format!("--policy policy.toml {flags}"));
    (installation, server, files)
}

#[test]
fn each_user_reaches_only_their_folder_and_the_log_says_which_file() {
    let (installation, server, files) = files();
    let [amal, badr] = ["amal", "badr"].map(|user| server.client(&installation.key(&format!("--user {user}"))));
    let at = |path: &str| json!({"path": format!("{files}/{path}")});
    let write = |path: &str| json!({"path": format!("{files}/{path}"), "content": "written"});
    assert_eq!(amal.call("read_text_file", at("amal/n.txt")).tool_text(), "her note");
    assert_eq!(badr.call("read_text_file", at("badr/n.txt")).tool_text(), "his note");
    amal.tool("write_file", write("amal/new.txt"));

    for path in ["badr/n.txt", "amal/../badr/n.txt", "amal/out/n.txt", "amal/private/key.txt", "amal/ا\u{654}جور/n.txt"]
    {
        assert_has(amal.refusal("read_text_file", at(path)), &["must be an absolute path that you may use"]);
    }
    let explain = "policy explain --lock files.lock.json --policy policy.toml --user amal --tool read_text_file";
    let explained = installation.exit(1, &format!("{explain} --arguments {}", at("amal/private/key.txt")));
    assert_has(String::from_utf8(explained.stdout).unwrap(), &["Refused: [[deny]] table 1"]);
    assert!(!String::from_utf8(explained.stderr).unwrap().contains("pinned as"));
    amal.refusal("write_file", write("amal/dangling"));
    assert!(
        installation.read("files/amal/new.txt") == "written" && !installation.path("files/badr/planted.txt").exists()
    );
    assert!(tools_of(&amal).contains(&"write_file".to_owned()) && !tools_of(&badr).contains(&"write_file".to_owned()));
    assert_eq!(badr.call("write_file", write("badr/a")).text, badr.call("no_such_tool", write("badr/a")).text);

    let mut events = installation.events("--user amal");
    events.retain(|event| event["method"] == "tools/call");
    let logged = |outcome: &str, path: &str| {
        events.iter().any(|event| event["outcome"] == outcome && event["arguments"] == at(path))
    };
    assert!(
        logged("allowed", "amal/n.txt") && logged("allowed", "amal/new.txt") && logged("denied", "amal/../badr/n.txt")
    );
    assert!(!json!(events).to_string().contains("written"));
    assert_has(installation.show("audit query --user amal"), &[&format!("path=\"{files}/amal/n.txt\"")]);

    let exported = installation.show("audit export --format ocsf --user amal");
    let records: Vec<Value> = exported.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let of = |tool: &str| {
        let own = |record: &&Value| record["unmapped"]["tool"] == tool && record["status_id"] == 1;
        <[&Value; 2]>::try_from(Vec::from_iter(records.iter().filter(own))).unwrap()
    };
    let [read, written] = [of("read_text_file"), of("write_file")];
    assert_eq!(
        [read[0], read[1], written[0], written[1]].map(|record| &record["activity_name"]),
        ["Read", "Read", "Delete", "Delete"]
    );
    assert_ne!(written[0]["metadata"]["uid"], written[1]["metadata"]["uid"]);
    assert_eq!(written[0]["metadata"]["correlation_uid"], written[1]["metadata"]["correlation_uid"]);
    assert_eq!(read[0]["unmapped"]["arguments"], at("amal/n.txt"));
    assert!(installation.show("audit export --format ocsf --user amal").starts_with(&exported));
}

#[test]
fn a_rule_can_name_users_and_end_with_membership() {
    let audiences = [
        ("big", "users = ['amal', 'badr']"),
        ("echo", "groups = ['sales']"),
        ("fetch", "groups = ['sales']\nmembers = true"),
        ("spawn", "users = ['badr']"),
        ("touch", "users = ['amal']\ngroups = ['legal']"),
        ("wait", "users = ['amal']\nmembers = false"),
    ];
    let rules = audiences.map(|(tool, audience)| format!("[[allow]]\ntools = ['{tool}']\n{audience}\n"));
    let guarded = Guarded::start(UPSTREAMS[0], &rules.concat());
    let client = guarded.client("--user amal --group sales");
    assert_eq!(tools_of(&client), ["big", "echo", "fetch", "wait"]);
    guarded.installation.run("user set amal --project other");
    assert_eq!(tools_of(&client), ["echo", "wait"]);
}

#[test]
fn pin_names_each_tool_that_would_be_refused_or_not_wholly_checked() {
    let odd = json!({"name": "odd", "inputSchema": {"properties": {"o": {"$ref": "#/gone"}}}});
    let tools = json!([odd, {"name": "twice"}, {"name": "twice", "title": "Again"}, {"name": "sound"}]);
    let installation = Installation::with(&[("tools.json", &tools.to_string())]);
    let pinned =
        installation.run(&format!("pin --lock a.json -- python3 -B {} tools.json", fixture_file("listed_server.py")));
    assert_has(&pinned["warnings"], &["tools/odd has a schema with faults", "tools/twice cannot be used"]);
    assert_eq!(pinned["warnings"].as_array().unwrap().len(), 2);
}

#[test]
fn a_large_argument_is_forwarded_and_an_oversized_one_is_refused_under_its_id() {
    let guarded = Guarded::start(UPSTREAMS[1], ALLOW_ALL);
    let text = |mebibytes: usize| json!({"text": "{\"\\".repeat((mebibytes << 20) / 5)});
    assert_eq!(guarded.client("--user amal").tool("echo", text(2)), text(2));

    let mut session = guarded.on_stdio("");
    let refusal = session.ask("tools/call", json!({"name": "echo", "arguments": text(17)}));
    assert_has(&refusal["error"], &["too large"]);
    assert_eq!(text_of(&session.ask("tools/call", json!({"name": "echo", "arguments": {"text": "after"}}))), "after");
}

#[test]
fn doctor_names_a_child_that_has_no_sandbox() {
    let installation = Installation::with(&[("tools.json", "[]")]);
    let command = ["python3", "-B", &fixture_file("listed_server.py"), "tools.json"];
    installation.run(&format!("pin --lock a.json -- {}", command.join(" ")));
    installation.write("c.toml", format!("[upstream.bare]\nlock = 'a.json'\ncommand = {command:?}"));
    assert_has(installation.show("doctor --config c.toml"), &["upstream bare", "has no sandbox"]);
}

#[test]
fn a_key_that_leaves_out_a_group_does_not_escape_its_denial() {
    let guarded =
        Guarded::start(UPSTREAMS[0], &format!("{ALLOW_ALL}[[deny]]\ngroups = ['interns']\ntools = ['write']"));
    let clients = ["--user badr", "--user amal --group interns", "--user amal"].map(|flags| guarded.client(flags));
    assert_eq!(clients.map(|client| tools_of(&client).contains(&"write".to_owned())), [true, false, false]);
}
