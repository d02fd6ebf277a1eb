//! What a new user meets: the README, `connect`, `doctor`, completions, and the research profile.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::{Value, json};

use crate::harness::*;
use crate::official_clients::printed_by;

#[test]
fn the_readme_s_commands_work_and_its_first_three_end_in_a_citation_that_opens() {
    let readme = std::fs::read_to_string(repository().join("README.md")).unwrap();
    let blocks = readme.split("```sh\n").skip(1).map(|block| block.split("```").next().unwrap());
    let lines = Vec::from_iter(
        blocks
            .flat_map(str::lines)
            .filter(|line| line.contains("scopewell ") && !line.starts_with("cargo") || line.contains("claude")),
    );
    let (installation, address) = (
        Installation::with(&[("docs/install.md", "# Install\n\nRun the installer.\n")]),
        format!("{}:17878", own_host()),
    );
    installation.write("data/config.toml", format!("server.listen = '{address}'"));
    let memory = repository().join("tests/clients/node_modules/@modelcontextprotocol/server-memory/dist/index.js");
    installation.write("server.js", format!("import({:?})", memory.display()));
    // In Claude Code's place, the official client reads the same file and variable.
    let agent = format!(
        "#!/bin/sh\nexport SCOPEWELL_KEY=$(eval echo \"$(node -p 'require(\"./.mcp.json\").mcpServers.docs.headers.Authorization')\" | cut -d' ' -f2)\n\
         exec python3 {} install \"$(node -p 'require(\"./.mcp.json\").mcpServers.docs.url')\"",
        repository().join("tests/clients/python_client.py").display()
    );
    installation.write("bin/claude", agent);
    succeed(installation.program("chmod").args(["+x", "bin/claude"]));
    std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_scopewell"), installation.path("bin/scopewell")).unwrap();
    let path = format!("{}:{}", installation.path("bin").display(), std::env::var("PATH").unwrap());
    let shell = |line: &str| {
        let mut command = installation.program("sh");
        command.args(["-c", &format!("exec env {line}")]).env("PATH", &path).stdin(Stdio::null());
        command
    };

    let mut server = Process(shell(lines[0]).stdout(Stdio::piped()).spawn().unwrap());
    let mut printed = BufReader::new(server.0.stdout.take().unwrap()).lines().map(Result::unwrap);
    let secret = printed.find_map(|line| Some(line.strip_prefix("Key ")?.rsplit(' ').next()?.to_owned())).unwrap();
    printed_by(&mut shell(lines[1]));
    let seen: Value = serde_json::from_str(&printed_by(&mut shell(&lines[2].replace("swk_...", &secret)))).unwrap();
    let agent = Client::new(format!("http://{address}/mcp"), Some(&secret));
    let url = agent.tool("get_page", json!({"uri": seen["hit"]}))["url"].as_str().unwrap().to_owned();
    assert_has(agent.at(url).send("GET", b"").unwrap().text, &["<p>Run the installer.</p>"]);

    assert!(lines.len() > 10);
    for line in &lines[3..] {
        printed_by(
            shell(&line.replace("https://mcp.example.com", &format!("http://{address}")))
                .env("SCOPEWELL_TARGET_TOKEN", &secret),
        );
    }
}

#[test]
fn search_and_fetch_give_the_same_pages_under_the_same_scope() {
    let (installation, server) = handbook();
    installation.write("handbook/v2/en/long.md", "# Long\n\n".to_owned() + &"A \"quoted\" line.\n\n".repeat(4000));
    installation.run("publish handbook --project handbook");
    let research = |flags| server.client(&installation.key(flags)).at(format!("{}/research/mcp", server.origin));
    let (staff, member) = (research("--user staff --group staff"), research("--user member"));
    let tools = staff.result("tools/list", json!({}))["tools"].take();
    assert_eq!(each(&tools, "name"), ["search", "fetch"]);
    for (tool, arguments) in [
        (&tools[0], json!({"query": "marmalade"})),
        (&tools[1], json!({"id": SALARIES, "colour": 1})),
        (&tools[1], json!({"id": "docs://handbook/v2/en/long"})),
    ] {
        jsonschema::validate(&tool["outputSchema"], &staff.tool(tool["name"].as_str().unwrap(), arguments)).unwrap();
        assert!(!jsonschema::is_valid(&tool["outputSchema"], &json!({})));
    }
    assert_eq!(
        each(&research("--user u --tool search_pages").result("tools/list", json!({}))["tools"], "name"),
        ["search"]
    );
    let found: Value = serde_json::from_str(staff.call("search", json!({"query": "marmalade"})).tool_text()).unwrap();
    let url = format!("{}/read/handbook/v2/en/staff/salaries", server.origin);
    assert_eq!(found["results"], json!([{"id": SALARIES, "title": "Salaries", "url": url}]));
    assert_has(&staff.tool("fetch", json!({"id": SALARIES}))["text"], &["marmalade", "</docs-"]);
    assert_eq!(member.tool("search", json!({"query": "marmalade"}))["results"], json!([]));
    assert_eq!(
        member.refusal("fetch", json!({"id": SALARIES})),
        member.refusal("fetch", json!({"id": "docs://handbook/v2/en/never"}))
    );
    assert_eq!(installation.events("--user member --outcome denied")[0]["target"], SALARIES);

    assert_has(member.refusal("fetch", json!({"id": SALARIES})), &["as search gave it"]);
    assert_has(member.refusal("fetch", json!({})), &["\"id\" is a required"]);
    assert_has(&member.tool("fetch", json!({"id": INSTALL, "colour": 1}))["notes"], &["`colour`"]);

    let (mut id, mut lines) = (json!("docs://handbook/v2/en/long"), 0);
    while !id.is_null() {
        let mut reply = member.call("fetch", json!({"id": id}));
        assert!(reply.tool_text().len() <= 12_000);
        lines += reply.tool_text().matches("quoted\\\" line").count();
        id = reply.json["result"]["structuredContent"]["metadata"]["next"].take();
    }
    assert_eq!(lines, 4000);
    installation.write("research.json", staff.result("tools/list", json!({})).to_string());
    installation.run("review research.json --fail-on medium");
}

#[test]
fn doctor_says_what_to_fix_in_each_part() {
    let (installation, broken) = (Installation::on(None, &HANDBOOK), Website::serving(|_| Answer::status(500)));
    assert_has(installation.show("doctor"), &["there is none at", "fix: run `scopewell serve FOLDER`"]);
    installation.run("publish handbook --project handbook");
    assert_eq!(each(&installation.run("doctor")["checks"], "outcome"), ["ok", "ok"]);
    installation.write("data/a.lock.json", r#"{"tools": []}"#);
    let closed = format!("postgres://scopewell:secret-word@{}:1/none", own_host());
    for (config, flags, said) in [
        ("[server]\nlisen = 1".to_owned(), "", "configuration: the configuration"),
        (
            format!("[[issuer]]\nname = 'corp'\nurl = '{}'\ntenant = 'default'", broken.origin),
            "",
            "issuer corp: its keys cannot be fetched",
        ),
        (
            format!("[upstream.crm]\nlock = 'a.lock.json'\nurl = '{}'", broken.origin),
            "",
            "upstream crm: it cannot be reached",
        ),
        ("[upstream.crm]\nlock = 'b.lock.json'\ncommand = ['true']".to_owned(), "", "upstream crm: cannot read"),
        ("server.tls = { certificate = 'a.pem', key = 'b.pem' }".to_owned(), "", "TLS: cannot use"),
        ("server.metrics_token.env = 'NOT_SET'".to_owned(), "", "secrets: the variable NOT_SET"),
        (String::new(), &format!("--database-url {closed}"), "database: the database failed"),
    ] {
        installation.write("data/config.toml", config);
        let printed = String::from_utf8(installation.exit(1, &format!("doctor {flags}")).stdout).unwrap();
        assert_has(&printed, &[&format!("failed   {said}"), "fix: "]);
        assert!(!printed.contains("secret-word"));
    }
}

#[test]
fn bash_completes_a_command_with_the_printed_script() {
    let installation = Installation::with(&[]);
    installation.write("completions", installation.show("completions bash"));
    let ask = "source completions; COMP_WORDS=(scopewell key rev); COMP_CWORD=2; _scopewell scopewell rev key; echo $COMPREPLY";
    assert_eq!(succeed(installation.program("bash").args(["-c", ask])), "revoke");
}
