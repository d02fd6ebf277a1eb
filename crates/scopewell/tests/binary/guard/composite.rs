//! The one endpoint for the pages and every guarded server.

use super::*;
use crate::official_clients::printed_by;

const PAGE_TOOLS: [&str; 4] = ["search_pages", "get_page", "list_pages", "list_projects"];

/// The fixture server in each era, both pinned in `fixtures`.
struct Two {
    old: Fixture,
    new: Fixture,
    fixtures: Installation,
}

impl Two {
    fn start() -> Self {
        let fixtures = Installation::with(&[]);
        let [old, new] = ["legacy", "modern"].map(|era| fixtures.fixture("fixture_server.py", &["http", era]));
        for (name, fixture) in [("old", &old), ("new", &new)] {
            fixtures.run(&format!("pin --lock {name}.json --offer elicitation {}", fixture.url));
        }
        Self { old, new, fixtures }
    }

    /// `name` is `old` or `new`, and `rule` one `[[allow]]` table.
    fn table(&self, name: &str, rule: &str) -> String {
        let url = if name == "old" { &self.old.url } else { &self.new.url };
        let lock = self.fixtures.path(&format!("{name}.json"));
        format!("[upstream.{name}]\nlock = {lock:?}\nurl = '{url}'\n[[upstream.{name}.allow]]\n{rule}\n")
    }
}

fn serving(config: &str) -> (Installation, Server) {
    configured_handbook(config, "")
}

fn all_at(server: &Server, key: &Key) -> Client {
    server.client(key).at(format!("{}/all/mcp", server.origin))
}

#[test]
fn the_one_endpoint_has_the_pages_and_each_servers_items_and_outlives_a_dead_server() {
    let two = Two::start();
    let of_old = "tools = ['echo']\nprompts = ['test_prompt_with_arguments']\nresources = ['test://static-text', 'test://static-binary']";
    let of_new = format!("tools = ['echo', 'touch']\nresources = ['{WATCHED}', 'test://static-binary']");
    let (installation, server) = serving(&(two.table("old", of_old) + &two.table("new", &of_new)));
    let key = installation.key("--user amal");
    let all = all_at(&server, &key);
    let tools = [&PAGE_TOOLS[..], &["new__echo", "new__touch", "old__echo"]].concat();
    for client in [all.clone(), all.speaking(LEGACY).in_session()] {
        assert!(tools_of(&client) == tools && client.opens(BILLING) && !client.opens(SALARIES));
        assert_eq!(client.call("old__echo", json!({"text": "a"})).tool_text(), "a");
        let prompt = json!({"name": "old__test_prompt_with_arguments", "arguments": {"arg1": "a", "arg2": "b"}});
        assert_has(client.result("prompts/get", prompt.clone()), &["arg1"]);
        let completion =
            json!({"ref": {"type": "ref/prompt", "name": prompt["name"]}, "argument": {"name": "arg1", "value": "x"}});
        assert_has(client.result("completion/complete", completion), &["x-completed"]);
        assert!(client.resources().ends_with(&[WATCHED.to_owned(), "test://static-text".to_owned()]));
        assert_eq!(client.read("test://static-text").json["result"]["contents"][0]["uri"], "test://static-text");
        assert_has(client.read("test://static-binary").text, &["Several servers", "/mcp/new or /mcp/old"]);
    }
    assert_eq!(tools_of(&server.client(&key)), PAGE_TOOLS);
    let own = all.at(format!("{}/mcp/old", server.origin));
    assert!(echoes(&own));
    assert_eq!(all.speaking(LEGACY).in_session().at(own.url).request("tools/list", json!({})).status, 404);
    let calls = installation.events("").into_iter().filter(|event| event["tool"] == "echo");
    assert!(calls.map(|event| event["project"].clone()).eq(["old"; 6]));

    let stream = all.listen(&[BILLING, WATCHED]);
    all.call("new__touch", json!({"uri": WATCHED}));
    assert_eq!(stream.next_subject(), WATCHED);

    drop(two.old);
    assert!(all.call("old__echo", json!({"text": "a"})).json["error"].is_object());
    assert!(tools_of(&all) == tools && all.opens(BILLING));
    assert_eq!(all.call("new__echo", json!({"text": "b"})).tool_text(), "b");
    installation.write("handbook/v2/en/billing.md", "# Billing\n\nWeekly.\n");
    installation.run("publish handbook --project handbook --visibility mixed");
    assert_eq!(stream.next_subject(), BILLING);
    installation.run(&format!("key revoke {}", key.id));
    assert_eq!((all.call("new__echo", json!({"text": "b"})).status, stream.next()), (401, None));
}

#[test]
fn a_server_that_is_not_the_callers_has_no_effect_on_their_replies() {
    let two = Two::start();
    let open = format!(
        "server.max_listed_tools = 3\n{}",
        two.table("old", "tools = ['echo', 'fetch']\nresources = ['test://static-text']")
    );
    let hidden = two.table("new", "groups = ['staff']\ntools = ['*']\nprompts = ['*']\nresources = ['*']");
    let hidden = hidden.replace("\nurl", "\nshare_between_users = true\nurl");
    let requests = [
        ("server/discover", json!({})),
        ("tools/list", json!({})),
        ("prompts/list", json!({})),
        ("resources/list", json!({})),
        ("resources/templates/list", json!({})),
        ("tools/call", json!({"name": "search_tools", "arguments": {"query": "returns the text"}})),
        ("tools/call", json!({"name": "new__echo", "arguments": {"text": "a"}})),
        ("tools/call", json!({"name": "new__echo", "requestState": "a.b"})),
        ("tools/call", json!({"name": "call_tool", "arguments": {"name": "new__echo"}})),
        ("prompts/get", json!({"name": "new__test_simple_prompt"})),
        ("resources/read", json!({"uri": WATCHED})),
        ("resources/read", json!({"uri": "test://static-text"})),
        (
            "completion/complete",
            json!({"ref": {"type": "ref/prompt", "name": "new__test_simple_prompt"}, "argument": {"name": "a", "value": ""}}),
        ),
    ];
    let [without, with] = [open.clone(), open + &hidden].map(|config| {
        let (installation, server) = serving(&config);
        let staff = all_at(&server, &installation.key("--user dana --group staff"));
        assert_eq!(staff.call("new__echo", json!({"text": "a"})).tool_text() == "a", config.contains("staff"));
        let outsiders = ["--user amal", "--user badr --project old --project handbook --group staff"];
        outsiders.map(|flags| {
            let client = all_at(&server, &installation.key(flags));
            let replies = requests.iter().map(|(method, params)| client.request(method, params.clone()));
            Vec::from_iter(replies.map(|reply| (reply.status, reply.text.replace(&server.origin, ""))))
        })
    });
    assert_eq!(with, without);
}

#[test]
fn with_many_tools_a_search_takes_the_lists_place_and_its_calls_are_judged_as_any() {
    let two = Two::start();
    let denial = "[[upstream.new.deny]]\ntools = ['spawn']";
    let (installation, server) =
        serving(&format!("server.max_listed_tools = 5\n{}{denial}", two.table("new", "tools = ['*']")));
    let client = all_at(&server, &installation.key("--user amal")).able(json!({"elicitation": {}}));
    assert_eq!(tools_of(&client), [&PAGE_TOOLS[..], &["search_tools", "call_tool"]].concat());
    let found = |query: &str| client.tool("search_tools", json!({"query": query, "limit": 2}))["tools"].take();
    assert_eq!(found("describing a process")[0]["name"], "new__whoami");
    assert_eq!(found("new__write")[0]["inputSchema"]["required"], json!(["text"]));
    assert_eq!(found("sleeps"), json!([]));

    let inner = |name: &str, arguments: Value| json!({"name": name, "arguments": arguments});
    assert_eq!(client.tool("call_tool", inner("new__whoami", json!({"team": "a"})))["headers"]["mcp-param-team"], "a");
    let (written, questions) =
        client.converse("call_tool", inner("new__write", json!({"text": "a"})), |_| confirmation());
    assert!(text_of(&written) == "written" && questions.len() == 1);
    assert_has(client.call("call_tool", inner("new__spawn", json!({}))).text, &["Unknown tool"]);
    assert_has(client.refusal("call_tool", json!({"name": "new__write", "dry_run": true})), &["Give just"]);
}

#[test]
fn a_consent_to_the_one_endpoint_shows_its_servers_and_a_consent_to_pages_does_not_reach_it() {
    let two = Two::start();
    let (installation, server) =
        serving(&format!("server.sign_in = true\n{}", two.table("new", "tools = ['echo', 'write']")));
    let (origin, key) = (&server.origin, installation.key("--user amal"));
    let url = format!("{origin}/all/mcp");
    let for_pages = server.bearing(&token_behind(origin, &key));
    assert!(for_pages.opens(BILLING));
    assert_eq!(for_pages.at(url.clone()).request("tools/list", json!({})).status, 401);

    let (app, person) = (App::register(origin, "App"), Person::with_key(origin, &key));
    let request = app.request(&[("resource", &url)]);
    let asked = person.is_asked(&request).text;
    assert_has(&asked, &["handbook", "<code>write</code>", "given later"]);
    assert!(!asked.contains("cannot change anything"));
    let client = app.using(&app.redeem(&person.code_for(&request), &[("resource", &url)])).at(url.clone());
    assert_eq!(client.call("new__echo", json!({"text": "a"})).tool_text(), "a");
    assert_has(installation.show(&format!("connect cursor --all --url {origin}")), &[&url]);
}

#[test]
fn the_official_clients_pass_through_the_one_endpoint_in_both_eras_on_three_nodes() {
    let two = Two::start();
    let rule = "tools = ['*']\nprompts = ['*']";
    let cluster = Cluster::start(Postgres::shared(), &(two.table("old", rule) + &two.table("new", rule)));
    let key = cluster.installation.key("--user amal");
    let form = json!({"message": "Which city?", "requestedSchema": {"type": "object", "properties": {"name": {"type": "string"}}}});
    let calls = json!([
        ["search_pages", {"query": "invoices"}], ["old__echo", {"text": "مرحبا"}], ["old__write", {"text": "old"}],
        ["new__write", {"text": "new"}], ["new__ask", {"request": {"method": "elicitation/create", "params": form}}],
    ]);
    // Python speaks the modern era, and the TypeScript SDK the older.
    for (interpreter, script) in [("python3", "python_guarded.py"), ("node", "typescript_guarded.ts")] {
        let mut client = cluster.installation.program(interpreter);
        client.arg(repository().join("tests/clients").join(script)).arg(calls.to_string());
        client.arg(format!("{}/all/mcp", cluster.origin)).env("SCOPEWELL_KEY", &key.secret);
        let seen: Value = serde_json::from_str(&printed_by(&mut client)).unwrap();
        assert_eq!([&seen["errors"], &seen["questions"]], [0, 3], "{seen}");
        assert_has(seen, &[BILLING, "مرحبا", "Amman"]);
    }
    assert_eq!(two.fixtures.read("writes.txt"), "old\nnew\nold\nnew\n");
    let methods = json!(cluster.installation.events("--user amal"));
    assert_has(methods, &["\"server/discover\"", "\"initialize\""]);
}
