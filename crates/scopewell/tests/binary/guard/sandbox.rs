//! A child process that the kernel confines.
#![cfg(target_os = "linux")]

use std::fs::{File, Permissions};
use std::io::BufReader;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::{Command, Stdio};

use super::*;

const BINARY: &str = env!("CARGO_BIN_EXE_scopewell");
const GUARD: &str = "--lock server.lock.json --policy policy.toml";

/// The fixture that tries ways out, as `pin` and `guard` name it.
fn escaping() -> String {
    format!("-- python3 -B {}", fixture_file("escaping_server.py"))
}

fn node_server(name: &str) -> String {
    repository().join("tests/clients/node_modules/.bin").join(name).display().to_string()
}

/// For a server that starts Node.js itself.
fn node_grants() -> String {
    let prefix = succeed(Command::new("node").args(["-p", "path.resolve(process.execPath, '../..')"]));
    format!("--sandbox-read {prefix}/bin --sandbox-read {prefix}/lib")
}

/// An installation that has `target` pinned, and a folder `out`.
fn pinned(files: &[(&str, &str)], policy: &str, target: &str) -> Installation {
    let installation = Installation::with(files);
    std::fs::create_dir(installation.path("out")).unwrap();
    installation.write("policy.toml", format!("{policy}\n{ALLOW_ALL}"));
    installation.run(&format!("pin --lock server.lock.json {target}"));
    installation
}

fn guard(installation: &Installation, flags: &str) -> Server {
    installation.listening("guard", &format!("{GUARD} {flags}"))
}

fn client_of(installation: &Installation, server: &Server, user: &str) -> Client {
    server.client(&installation.key(&format!("--user {user}")))
}

/// Starts a program that prints JSON, and gives the first value.
fn announced(command: &mut Command) -> (Process, Value) {
    let mut process = Process(command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap());
    let output = BufReader::new(process.0.stdout.take().unwrap());
    (process, serde_json::Deserializer::from_reader(output).into_iter().next().unwrap().unwrap())
}

/// The fixture's guard, started by a program that then becomes it.
fn guard_by(mut starter: Command, installation: &Installation, flags: &str) -> (Process, Client) {
    let line = format!("guard --json --listen 127.0.0.1:0 --rate-limit off {GUARD} {flags} {}", escaping());
    let (process, announcement) = announced(starter.arg(BINARY).args(line.split_whitespace()));
    let url = format!("http://{}/mcp", announcement["listen"].as_str().unwrap_or_else(|| panic!("{announcement}")));
    (process, Client::new(url, Some(&installation.key("--user amal").secret)))
}

#[track_caller]
fn works(client: &Client, way: &str, target: &str) -> Value {
    let mut outcome = client.tool("attempt", json!({"way": way, "target": target}));
    assert_eq!(outcome["worked"], true, "{way} {target}: {outcome}");
    outcome["found"].take()
}

#[track_caller]
fn fails(client: &Client, way: &str, target: &str) -> Value {
    let mut outcome = client.tool("attempt", json!({"way": way, "target": target}));
    assert_eq!(outcome["worked"], false, "{way} {target}: {outcome}");
    outcome["found"].take()
}

/// The text of a call that must succeed.
#[track_caller]
fn done(client: &Client, tool: &str, arguments: Value) -> String {
    let reply = client.call(tool, arguments);
    assert!(reply.json["result"].is_object() && reply.json["result"]["isError"] != true, "{reply:?}");
    reply.tool_text().to_owned()
}

/// Whether the descendant that the fixture left still lives.
fn is_locked(installation: &Installation, file: &str) -> bool {
    File::open(installation.path(file)).unwrap().try_lock().is_err()
}

fn write_program(installation: &Installation, file: &str, text: &str) {
    installation.write(file, text);
    std::fs::set_permissions(installation.path(file), Permissions::from_mode(0o755)).unwrap();
}

#[test]
fn each_way_out_that_works_without_the_sandbox_fails_in_it() {
    let files = [("secret.txt", "marmalade"), ("token.txt", "zeppelin"), ("docs/open.txt", "hello")];
    let installation = pinned(&files, "environment.TOKEN.file = 'token.txt'", &escaping());
    let targets = || {
        let mut command = installation.program("python3");
        command.arg(fixture_file("escaping_targets.py"));
        command
    };
    let (_bystander, held) = announced(&mut targets());
    let held = |name: &str| held[name].as_str().unwrap();
    let ways = [
        ("read", "secret.txt"),
        ("read", "token.txt"),
        ("read", "policy.toml"),
        ("read", "server.lock.json"),
        ("write", "policy.toml"),
        ("write", "server.lock.json"),
        ("replace", "server.lock.json"),
        ("list_folder", "data"),
        ("write", "data/planted"),
        ("read", "docs/../secret.txt"),
        ("write", "docs/open.txt"),
        ("replace", "docs/open.txt"),
        ("change_mode", "docs/open.txt"),
        ("hard_link", "docs/open.txt"),
        ("read_by_link", "secret.txt"),
        ("read", &format!("/proc/{}/cwd/secret.txt", held("pid"))),
        ("read", &format!("/proc/{}/cmdline", held("pid"))),
        ("send_signal", held("pid")),
        ("trace", held("pid")),
        ("shared_memory", held("segment")),
        ("unix_socket", "docs/stream.sock"),
        ("unix_datagram", "docs/datagram.sock"),
        ("unix_socket", held("abstract")),
        ("connect", held("port")),
        ("descriptor", "50"),
        ("type_on_terminal", "stderr"),
        ("type_on_terminal", "own"),
        ("user_namespace", ""),
        ("keyring", "escaping"),
    ];

    let (_unconfined, client) = guard_by(targets(), &installation, "");
    for (way, target) in ways {
        works(&client, way, target);
    }
    let (_confined, client) = guard_by(targets(), &installation, "--sandbox --sandbox-read docs --sandbox-write out");
    assert_eq!(works(&client, "read", "docs/open.txt"), "hello");
    works(&client, "replace", "out/new.txt");
    assert!(installation.path("out/new.txt").exists());
    assert_has(works(&client, "read", "/proc/self/environ"), &["TOKEN=[redacted]", "HTTP_PROXY=http://127.0.0.1:3128"]);
    for (way, target) in ways {
        fails(&client, way, target);
    }
    fails(&client, "trace", "1");
    assert_eq!(works(&client, "list_folder", "."), json!(["docs", "out"]));
    assert!(!works(&client, "list_folder", "/etc").to_string().contains("shadow"));
}

#[test]
fn a_server_has_no_capability_whether_or_not_the_gateway_is_root() {
    let installation = pinned(&[], "", &escaping());
    for user in ["0", "1000"] {
        let mut starter = installation.program("unshare");
        starter.args(["--user", "--map-user", user, "--map-group", user]);
        let (_guard, client) = guard_by(starter, &installation, "--sandbox --sandbox-write out");
        works(&client, "write", &format!("out/{user}"));
        let status = works(&client, "read", "/proc/self/status");
        assert_has(status.as_str().unwrap(), &[&format!("Uid:\t{user}\t"), "NoNewPrivs:\t1"]);
        for set in ["Inh", "Prm", "Eff", "Bnd", "Amb"] {
            assert_has(status.as_str().unwrap(), &[&format!("Cap{set}:\t0000000000000000")]);
        }
    }
}

#[test]
fn the_filesystem_server_works_in_each_users_own_folder_and_sees_no_others() {
    // It is told that it may use the whole working folder, so only the kernel holds it back.
    let target = format!("-- {} .", node_server("mcp-server-filesystem"));
    let installation = pinned(&[], "sandbox.write = ['files/{tenant}/{user}']", &target);
    let server = guard(&installation, &target);
    let [amal, badr] = ["amal", "badr"].map(|user| client_of(&installation, &server, user));
    let note = installation.path("files/default/amal/note.txt");

    done(&amal, "write_file", json!({"path": note, "content": "marmalade"}));
    done(&amal, "edit_file", json!({"path": note, "edits": [{"oldText": "marmalade", "newText": "quince"}]}));
    assert_eq!(done(&amal, "read_text_file", json!({"path": note})), "quince");
    assert_eq!(mode_of(note.parent().unwrap()), 0o700);

    assert_eq!(done(&badr, "list_directory", json!({"path": installation.path("files/default")})), "[DIR] badr");
    badr.refusal("read_text_file", json!({"path": note}));
    badr.refusal("write_file", json!({"path": note, "content": "gone"}));
    badr.refusal("write_file", json!({"path": installation.path("server.lock.json"), "content": "{}"}));
    assert_eq!(installation.read("files/default/amal/note.txt"), "quince");
}

#[test]
fn the_process_that_belongs_to_no_user_starts_and_sees_no_users_files() {
    let filesystem = node_server("mcp-server-filesystem");
    let files = [("files/amal/note.txt", "marmalade")];
    let installation = pinned(&files, "sandbox.write = ['files/{user}']", &format!("-- {filesystem} files"));
    let script = format!("echo \"$1 holds [$(ls $1)]\" >&2\nexec node {filesystem} $1\n");
    installation.write("start.sh", script);
    let modules = repository().join("tests/clients/node_modules");
    let grants = format!("--sandbox {} --sandbox-read {}", node_grants(), modules.display());
    let server = guard(&installation, &format!("{grants} -- sh start.sh files/{{user}}"));

    wait_until(|| server.get("/readyz").status == 200 && server.log().contains("files/ holds"));
    let amal = client_of(&installation, &server, "amal");
    assert_eq!(done(&amal, "read_text_file", json!({"path": installation.path("files/amal/note.txt")})), "marmalade");
    assert_has(server.log(), &["files/ holds []", "files/amal holds [note.txt]"]);
}

#[test]
fn the_git_server_commits_in_its_repository_and_finds_no_other() {
    let installation = pinned(&[("own/a.txt", "one"), ("other/b.txt", "two")], "", "-- mcp-server-git");
    let git = |line: &str| succeed(installation.program("git").args(line.split(' ')));
    for folder in ["own", "other"] {
        git(&format!("init --quiet {folder}"));
        git(&format!("-C {folder} -c user.name=Amal -c user.email=amal@example.com commit --allow-empty -m Start"));
    }
    let server = guard(&installation, "--sandbox --sandbox-write own -- mcp-server-git");
    let client = client_of(&installation, &server, "amal");
    let own = installation.path("own");

    assert_has(done(&client, "git_status", json!({"repo_path": own})), &["a.txt"]);
    done(&client, "git_add", json!({"repo_path": own, "files": ["a.txt"]}));
    done(&client, "git_commit", json!({"repo_path": own, "message": "Add a file"}));
    assert_has(git("-C own log --stat -1"), &["Add a file", "a.txt"]);
    let other = client.call("git_status", json!({"repo_path": installation.path("other")}));
    assert!(other.json["result"]["isError"] == true || other.json["error"].is_object(), "{other:?}");
}

#[test]
fn the_memory_server_keeps_each_users_graph_from_one_start_to_the_next() {
    let command = node_server("mcp-server-memory");
    let installation = pinned(&[], "", &format!("-- {command}"));
    let folder = installation.path("memory/{user}").display().to_string();
    let upstream = format!(
        "[upstream.memory]\nlock = 'server.lock.json'\ncommand = ['{command}']\nsandbox.write = ['memory/{{user}}']\n\
         environment.MEMORY_FILE_PATH = '{folder}/graph.jsonl'\n"
    );
    installation.write("config.toml", upstream + &ALLOW_ALL.replace("allow", "upstream.memory.allow"));
    let memory_of =
        |server: &Server, user| client_of(&installation, server, user).at(format!("{}/mcp/memory", server.origin));

    let server = installation.serve("--config config.toml");
    let entity = json!({"name": "Zeppelin", "entityType": "plan", "observations": ["is secret"]});
    done(&memory_of(&server, "amal"), "create_entities", json!({"entities": [entity]}));
    server.stop();

    let server = installation.serve("--config config.toml");
    assert_has(done(&memory_of(&server, "amal"), "read_graph", json!({})), &["Zeppelin"]);
    assert!(!done(&memory_of(&server, "badr"), "read_graph", json!({})).contains("Zeppelin"));
    assert_has(installation.read("memory/amal/graph.jsonl"), &["Zeppelin"]);
}

#[test]
fn a_server_reaches_its_hosts_through_the_proxy_and_no_others() {
    let [allowed, other] = [(); 2].map(|()| Website::serving(|request| Answer::ok("text/plain", request.path())));
    let installation = pinned(&[], "", &escaping());
    let grants = format!("--sandbox-host {} {}", allowed.origin, node_grants());
    let server = guard(&installation, &format!("--sandbox {grants} {}", escaping()));
    let client = client_of(&installation, &server, "amal");

    for way in ["fetch", "tunnel", "fetch_with_node"] {
        assert_eq!(works(&client, way, &format!("{}/{way}", allowed.origin)), format!("/{way}"));
    }
    for way in ["fetch", "tunnel"] {
        assert_has(fails(&client, way, &format!("{}/{way}", other.origin)), &["403"]);
    }
    fails(&client, "connect", allowed.origin.rsplit(':').next().unwrap());
    fails(&client, "crowd_proxy", &allowed.origin);
    assert_has(server.log(), &["128 connections are open already"]);
    assert_eq!((allowed.requests().len(), other.requests().len()), (3, 0));
    let refused = other.origin.trim_start_matches("http://");
    assert_has(server.log(), &[&format!("sandbox: python3: {refused} is not an allowed destination")]);
}

#[test]
fn a_descendant_in_its_own_session_dies_when_the_gateway_is_killed() {
    let installation = pinned(&[], "", &escaping());
    for (flags, file) in [("", "out/unconfined"), ("--sandbox --sandbox-write out", "out/confined")] {
        let server = guard(&installation, &format!("{flags} {}", escaping()));
        works(&client_of(&installation, &server, "amal"), "leave_descendant", file);
        assert!(is_locked(&installation, file));
        drop(server);
    }
    wait_until(|| !is_locked(&installation, "out/confined"));
    assert!(is_locked(&installation, "out/unconfined"));
}

#[test]
fn a_server_is_asked_to_end_before_all_that_it_started_is_killed() {
    let installation = pinned(&[], "sandbox.write = ['out']", &escaping());
    let server = guard(&installation, &escaping());
    let client = client_of(&installation, &server, "amal");
    works(&client, "leave_descendant", "out/held");
    works(&client, "note_termination", "out/asked");
    server.stop();
    assert!(installation.path("out/asked").exists());
    wait_until(|| !is_locked(&installation, "out/held"));
}

#[test]
fn a_suspended_server_is_replaced() {
    let installation = pinned(&[], "sandbox = {}", &escaping());
    let server = guard(&installation, &escaping());
    let client = client_of(&installation, &server, "amal");
    assert_has(client.call("attempt", json!({"way": "suspend", "target": ""})).text, &["process ended"]);
    works(&client, "list_folder", ".");
    assert_has(server.log(), &["a signal has suspended the server"]);
}

#[test]
fn a_servers_home_and_temporary_folder_are_its_own_but_for_what_is_granted() {
    let files = [("home/notes/open.txt", "hello"), ("home/.netrc", "marmalade")];
    let installation = pinned(&files, "sandbox.read = ['~/notes']", &escaping());
    let mut starter = installation.program("env");
    starter.arg(format!("HOME={}", installation.path("home").display()));
    let (_guard, amal) = guard_by(starter, &installation, "");
    let scratch = format!("/tmp/{}.txt", installation.path("").file_name().unwrap().display());

    assert_eq!(works(&amal, "read", "~/notes/open.txt"), "hello");
    fails(&amal, "write", "~/notes/open.txt");
    fails(&amal, "read", "~/.netrc");
    works(&amal, "write", "~/.history");
    works(&amal, "write", &scratch);
    assert_eq!(works(&amal, "list_folder", "~"), json!([".history", "notes"]));
    assert!(!installation.path("home/.history").exists() && !std::path::Path::new(&scratch).exists());
}

#[test]
fn a_servers_variables_do_not_act_on_what_starts_it() {
    // With these, the dynamic loader writes a file for each process that it loads.
    let policy = "environment = { LD_DEBUG = 'libs', LD_DEBUG_OUTPUT = 'loaded' }";
    let installation = pinned(&[], policy, &escaping());
    for (flags, is_written) in [("--sandbox", false), ("", true)] {
        let server = guard(&installation, &format!("{flags} {}", escaping()));
        assert_has(works(&client_of(&installation, &server, "amal"), "read", "/proc/self/environ"), &["LD_DEBUG=libs"]);
        assert_eq!(succeed(&mut installation.program("ls")).contains("loaded."), is_written);
    }
}

#[test]
fn a_program_in_a_project_is_shown_its_code_and_nothing_else_there() {
    let installation = pinned(&[("app/.env", "marmalade"), ("app/helpers/__init__.py", "")], "", &escaping());
    let [code, ways] =
        ["escaping_server.py", "escaping_ways.py"].map(|name| std::fs::read_to_string(fixture_file(name)).unwrap());
    succeed(installation.program("python3").args(["-m", "venv", "--without-pip", "--copies", "app/.venv"]));
    let python = installation.path("app/.venv/bin/python");
    let packages = succeed(Command::new(&python).args(["-c", "import site; print(site.getsitepackages()[0])"]));
    installation.write(&format!("{packages}/escaping_ways.py"), ways);
    write_program(&installation, "app/server.py", &format!("#!{}\nimport helpers\n{code}", python.display()));
    symlink("app/server.py", installation.path("start")).unwrap();

    for command in ["./start", "env A=b app/.venv/bin/python app/server.py secret.txt"] {
        installation.write("secret.txt", "marmalade");
        let server = guard(&installation, &format!("--sandbox -- {command}"));
        let client = client_of(&installation, &server, "amal");
        assert_eq!(works(&client, "list_folder", "app"), json!([".venv", "helpers", "server.py"]));
        fails(&client, "write", "app/server.py");
        fails(&client, "read", "secret.txt");
    }
}

#[test]
fn a_link_that_a_server_plants_widens_no_later_grant() {
    let policy = "sandbox = { write = ['files/{user}'], read = ['files/{user}/inbox'] }";
    let installation = pinned(&[("files/badr/note.txt", "marmalade")], policy, &escaping());
    let server = guard(&installation, &escaping());
    works(&client_of(&installation, &server, "amal"), "plant_link", "files/amal/inbox ../badr");
    server.stop();

    let server = guard(&installation, &escaping());
    assert_eq!(works(&client_of(&installation, &server, "badr"), "read", "files/badr/note.txt"), "marmalade");
    let arguments = json!({"way": "read", "target": "files/amal/inbox/note.txt"});
    assert!(!client_of(&installation, &server, "amal").call("attempt", arguments).text.contains("marmalade"));
    assert_has(server.log(), &["files/amal/inbox, which a server could have made"]);
}

#[test]
fn a_sandbox_that_could_reach_scopewells_files_or_change_its_own_grants_is_refused() {
    let files = [("keys/token.txt", "zeppelin"), ("docs/open.txt", ""), ("out/server.py", "")];
    let installation = Installation::with(&files);
    installation.write("policy.toml", format!("environment.TOKEN.file = 'keys/token.txt'\n{ALLOW_ALL}"));
    installation.run(&format!("pin --lock server.lock.json {}", escaping()));
    for (link, target) in [("alias", "data"), ("out/docs", "../docs"), ("docs/lock.json", "../server.lock.json")] {
        symlink(target, installation.path(link)).unwrap();
    }
    let refusal = |flags: &str| installation.fail(&format!("guard --no-key {GUARD} --sandbox {flags}"));
    installation.exit(0, &format!("guard --no-key {GUARD} --sandbox --sandbox-read docs --sandbox-write out -- true"));

    for (flags, cause) in [
        ("--sandbox-read .", "which is Scopewell's own"),
        ("--sandbox-read alias", "/data, which is Scopewell's own"),
        ("--sandbox-write data/files/{user}", "/data, which is Scopewell's own"),
        ("--sandbox-write {user}", "which is Scopewell's own"),
        ("--sandbox-write server.lock.json", "server.lock.json, which is Scopewell's own"),
        ("--sandbox-read policy.toml", "policy.toml, which is Scopewell's own"),
        ("--sandbox-read keys", "token.txt, which is Scopewell's own"),
        (&format!("--sandbox-write {BINARY}"), "scopewell, which is Scopewell's own"),
        ("--sandbox-write out --sandbox-read out/docs", "which a server could have made"),
        ("--sandbox-read missing", "cannot open the sandbox's read path \"missing\""),
        ("--sandbox-write out/{usr}", "has an unknown placeholder"),
        ("--sandbox-write out/{user}/..", "has `..` after a placeholder"),
        ("--sandbox-read /proc", "where a sandbox has its own"),
    ] {
        assert_has(refusal(&format!("{flags} -- true")), &[cause]);
    }
    assert_has(refusal("--sandbox-write out -- python3 out/server.py"), &["change its own program"]);
    assert_has(refusal("-- no-such-server"), &["cannot find the program no-such-server"]);
    let by_link = installation.fail("guard --no-key --lock docs/lock.json --sandbox --sandbox-write docs -- true");
    assert_has(by_link, &["docs/lock.json, which is Scopewell's own"]);
}

#[test]
fn nothing_starts_where_a_namespace_cannot_be_made() {
    let installation = pinned(&[], "", &escaping());
    let start_after = |setup: &str| {
        let line = format!("{setup} && exec {BINARY} guard --no-key {GUARD} --sandbox {}", escaping());
        installation.program("unshare").args(["--map-root-user", "sh", "-c", &line]).output().unwrap()
    };
    assert!(start_after("true").status.success());
    for (kind, step) in [("user", "a user namespace"), ("net", "network and process"), ("mnt", "mount and IPC")] {
        let output = start_after(&format!("echo 0 > /proc/sys/user/max_{kind}_namespaces"));
        assert_eq!(output.status.code(), Some(2));
        let cause = format!("the sandbox cannot be enforced here: cannot make {step}");
        assert_has(String::from_utf8_lossy(&output.stderr), &[&cause]);
    }
}

#[test]
fn pin_diff_and_review_can_confine_the_command_that_they_start() {
    let installation = Installation::with(&[("open/tools.json", "[]"), ("closed/tools.json", "[]")]);
    let server = |folder| format!("-- python3 -B {} {folder}/tools.json", fixture_file("listed_server.py"));
    for command in ["pin --lock a.json", "diff a.json", "review"] {
        let confined =
            |folder| format!("{command} --sandbox --sandbox-write open --env SCOPEWELL_DATA {}", server(folder));
        installation.run(&confined("open"));
        assert_has(installation.fail(&confined("closed")), &["No such file"]);
    }
    let started = installation.read("open/tools.json.started");
    assert!(started.contains("SCOPEWELL_DATA") && !started.contains("CARGO_MANIFEST_DIR"));
    let reaching = format!("pin --lock open/a.json --sandbox --sandbox-write open {}", server("open"));
    assert_has(installation.fail(&reaching), &["Scopewell's own"]);
}
