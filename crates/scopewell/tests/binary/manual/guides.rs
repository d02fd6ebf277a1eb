//! Each guide's commands are taken from its Markdown. What it has a person do in a browser or an agent is done here.

use serde_json::{Value, json};

use super::transcript::Guide;
use crate::harness::*;

/// The address that the guide's `connect` gave the client.
fn configured_url(guide: &Guide, server: &str) -> String {
    let configuration: Value = serde_json::from_str(&guide.folder.read(".mcp.json")).unwrap();
    configuration["mcpServers"][server]["url"].as_str().unwrap().to_owned()
}

#[test]
fn the_guide_to_private_docs_leads_from_a_repository_to_one_customers_agent() {
    let mut guide = Guide::open("customer-docs", "7878");
    guide.follow_to("5. See what she read, and end her access");

    let origin = format!("http://localhost:{}", guide.port);
    let stranger = Person::stranger(&origin);
    let amal = stranger.after(&stranger.accept(guide.real("swi_fa0e1d00…"), &mut Passkey::new(&origin)));
    let client = App::register(&origin, "Her client");
    let agent = client.using(&client.connect(&amal)).at(configured_url(&guide, "docs"));
    let found = agent.tool("search_pages", json!({"query": "How soon are my support tickets answered?"}));
    let hers = "docs://handbook/latest/en/customers/acme/support";
    assert_eq!(each(&found["results"], "uri"), [hers]);
    let cited = agent.tool("get_page", json!({"uri": hers}))["url"].as_str().unwrap().replace(&origin, "");
    assert_has(amal.get(&cited).text, &["within four hours"]);
    assert!(!agent.opens(&hers.replace("acme", "globex")));

    guide.follow_to("6. Publish from CI");
    assert_eq!(agent.read(hers).status, 401);
    guide.follow_to_the_end();
}

#[test]
fn the_guide_to_guarding_servers_allows_refuses_and_logs_what_it_says() {
    let mut guide = Guide::open("guard-servers", "7878");
    guide.follow_to("5. Read the log, and cut someone off");

    let finance = guide.folder.key("--user badr --group finance");
    let agent = Client::new(configured_url(&guide, "scopewell"), Some(&finance.secret));
    assert_has(agent.call("payroll__read_text_file", json!({"path": "dates.txt"})).tool_text(), &["the 25th"]);
    guide.follow_to_the_end();
}

#[test]
fn the_guide_to_signing_off_catches_a_leak_and_signs_with_one_key_everywhere() {
    let mut guide = Guide::open("sign-off", "8000");
    guide.follow_to_the_end();
    assert_has(guide.folder.read("sign-off.html"), &["Security team", guide.real("ee5d4485…")]);
}
