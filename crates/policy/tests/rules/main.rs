//! Rules as an operator writes them, against what docs/policy.md says of them.
#![cfg(test)]

mod credentials;
mod denials;
mod paths;
mod schemas;

use std::collections::{BTreeMap, BTreeSet, HashSet};

use jiff::Timestamp;
use scopewell_catalogue::Catalogue;
use scopewell_mcp::{Completion, Invocation, Query, Reference, Section};
use scopewell_policy::{Denial, Entry, Files, Judge, Permit, Pinned, Principal, Refusal, Rule, dead_rules};
use scopewell_scope::{AccessState, Credential, Environment, Grant, Library, Limit, Purpose};
use serde_json::{Value, json};

use crate::paths::FewLinks;

const NOTES: &str = "notes://{tenant}/{name}";
const ROWS: &str = "rows://table/{number}";

fn catalogue() -> Catalogue {
    let tool = |name: &str, is_read_only: bool, properties: Value| {
        let schema = json!({"type": "object", "properties": properties});
        json!({"name": name, "inputSchema": schema, "annotations": {"readOnlyHint": is_read_only}})
    };
    let text = json!({"type": "string"});
    let tools = vec![
        tool("search_notes", true, json!({"query": text, "owner": {}, "limit": {}})),
        tool("search_people", true, json!({"query": text})),
        tool("update", false, json!({"status": text})),
        tool("fetch", true, json!({"url": {"type": "string", "format": "uri"}, "mirror": {}})),
        tool("summarise", true, json!({"note": {}})),
        json!({"name": "unmarked", "inputSchema": {"type": "object", "properties": {}}}),
        json!({
            "name": "open_ended",
            "inputSchema": {"type": "object", "properties": {"path": text}, "additionalProperties": true},
            "annotations": {"readOnlyHint": true},
        }),
    ];
    let prompts = vec![
        json!({"name": "brief", "arguments": [{"name": "team"}, {"name": "note"}, {"name": "days"}]}),
        json!({"name": "greet"}),
    ];
    let resources = vec![json!({"uri": "wiki://home"}), json!({"uri": "wiki://salaries"})];
    let templates = vec![json!({"uriTemplate": NOTES}), json!({"uriTemplate": ROWS})];
    Catalogue::new(json!({}), BTreeSet::new(), [tools, prompts, resources, templates])
}

/// `policy` is one or more `[[allow]]` tables, without the first one's heading.
fn parse(policy: &str) -> Result<Vec<Rule>, toml::de::Error> {
    let mut file: BTreeMap<String, Vec<Rule>> = toml::from_str(&format!("[[allow]]\n{policy}"))?;
    Ok(file.remove("allow").unwrap())
}

#[expect(clippy::disallowed_methods, reason = "these tests have no store to give them a grant")]
fn grant(groups: &[&str]) -> Grant {
    let tenant = "north".parse().unwrap();
    let state = AccessState::new(tenant, None, Library::default(), Vec::new(), Vec::new(), HashSet::new());
    let groups = groups.iter().map(|group| group.parse().unwrap()).collect();
    let member = Credential::Member(&Limit::All, &groups);
    state.grant(member, Purpose::Serve, &Environment::default(), Timestamp::UNIX_EPOCH).unwrap()
}

/// The user amal of the tenant north, at a guarded server.
struct Case {
    rules: Vec<Rule>,
    denials: Vec<Denial>,
    pinned: Pinned,
    live: Catalogue,
    grant: Grant,
    scopes: BTreeSet<String>,
}

impl Case {
    fn new(policy: &str) -> Self {
        Self {
            rules: parse(policy).unwrap(),
            denials: Vec::new(),
            pinned: Pinned::new(catalogue()),
            live: catalogue(),
            grant: grant(&[]),
            scopes: BTreeSet::new(),
        }
    }

    fn judge(&self) -> Judge<'_> {
        let principal = Principal::new(&self.grant, &"crm".parse().unwrap(), "amal", &self.scopes).unwrap();
        Judge {
            rules: &self.rules,
            denials: &self.denials,
            pinned: &self.pinned,
            live: &self.live,
            principal,
            files: &FewLinks,
        }
    }

    fn listed(&self, section: Section) -> Vec<&str> {
        self.judge().list(section).map(|item| section.name_of(item)).collect()
    }

    fn call(&self, tool: &str, arguments: &Value) -> Result<Permit, Refusal> {
        let invocation = Invocation { name: tool.to_owned(), arguments: Some(arguments.clone()) };
        self.judge().request(&Query::CallTool(invocation))
    }

    /// The arguments that the server would get, or nothing if the call is refused.
    fn forwarded(&self, tool: &str, arguments: &Value) -> Option<Value> {
        Some(self.call(tool, arguments).ok()?.params()["arguments"].clone())
    }

    fn prompt(&self, name: &str, arguments: &Value) -> Result<Permit, Refusal> {
        let invocation = Invocation { name: name.to_owned(), arguments: Some(arguments.clone()) };
        self.judge().request(&Query::GetPrompt(invocation))
    }

    fn read(&self, uri: &str) -> Result<Permit, Refusal> {
        self.judge().request(&Query::Read(uri.to_owned()))
    }

    /// `name` is a prompt's or a template's.
    fn complete(&self, name: &str, argument: &str, typed: &str, context: &Value) -> Result<Permit, Refusal> {
        let reference = if name.contains("://") {
            Reference::Template { uri: name.to_owned() }
        } else {
            Reference::Prompt { name: name.to_owned() }
        };
        let context = context.as_object().unwrap().clone();
        let completion = Completion { reference, argument: argument.to_owned(), typed: typed.to_owned(), context };
        self.judge().request(&Query::Complete(completion))
    }
}

#[test]
fn a_rule_is_for_one_of_its_groups_with_all_of_its_scopes() {
    let cases: [(&str, &[&str], &[&str], bool); 11] = [
        ("", &[], &[], true),
        ("groups = ['sales', 'legal']", &["legal"], &[], true),
        ("groups = ['sales', 'legal']", &["support"], &[], false),
        ("groups = ['sales']", &[], &["sales"], false),
        ("groups = []", &["sales"], &[], false),
        ("scopes = ['read', 'write']", &[], &["read", "write", "more"], true),
        ("scopes = ['read', 'write']", &[], &["read"], false),
        ("scopes = ['read']", &["read"], &[], false),
        ("groups = ['sales']\nscopes = ['read']", &["sales"], &["read"], true),
        ("groups = ['sales']\nscopes = ['read']", &["sales"], &[], false),
        ("groups = ['sales']\nscopes = ['read']", &[], &["read"], false),
    ];
    for (audience, groups, scopes, is_allowed) in cases {
        let mut case = Case::new(&format!("tools = ['update']\n{audience}"));
        case.grant = grant(groups);
        case.scopes = scopes.iter().map(ToString::to_string).collect();
        assert_eq!(case.call("update", &json!({})).is_ok(), is_allowed, "{audience} for {groups:?} and {scopes:?}");
        assert_eq!(case.listed(Section::Tools).is_empty(), !is_allowed, "{audience} for {groups:?} and {scopes:?}");
    }
}

#[test]
#[expect(clippy::disallowed_methods, reason = "these tests have no store to give them a grant")]
fn a_rule_with_neither_groups_nor_scopes_is_for_members_alone() {
    let user = json!({
        "name": "amal", "role": "reader", "projects": [], "groups": ["sales"], "projects_from_issuer": false,
        "groups_from_issuer": false, "disabled": false, "created": Timestamp::UNIX_EPOCH,
    });
    let users = vec![serde_json::from_value(user).unwrap()];
    let state = AccessState::new("north".parse().unwrap(), None, Library::default(), users, Vec::new(), HashSet::new());
    let outsider = Credential::NamedUser(&"amal".parse().unwrap(), &BTreeSet::new());
    for (audience, is_allowed) in [("", false), ("groups = ['sales']", true), ("scopes = ['read']", true)] {
        let mut case = Case::new(&format!("tools = ['update']\n{audience}"));
        case.grant = state.grant(outsider, Purpose::Serve, &Environment::default(), Timestamp::UNIX_EPOCH).unwrap();
        case.scopes.insert("read".to_owned());
        assert_eq!(case.call("update", &json!({})).is_ok(), is_allowed, "{audience}");
    }
}

#[test]
fn only_what_a_rule_names_is_listed_and_can_be_used() {
    let cases: [(&str, &[&str]); 11] = [
        ("", &[]),
        ("tools = ['search']", &[]),
        ("tools = ['search_*', 'update']", &["search_notes", "search_people", "update"]),
        ("tools = ['brief']\nprompts = ['update']", &[]),
        ("prompts = ['*']", &["brief", "greet"]),
        ("resources = ['wiki://home']", &["wiki://home"]),
        ("resources = ['wiki://{page}']", &["wiki://home", "wiki://salaries"]),
        ("resources = ['notes://{tenant}/{name}']", &[NOTES]),
        ("resources = ['*']", &["wiki://home", "wiki://salaries", NOTES, ROWS]),
        // A rule does not apply to something that lacks an argument which it limits.
        ("tools = ['*']\nresources = ['*']\nbind.owner = 'user'", &["search_notes"]),
        ("tools = ['*']\nprompts = ['*']\nschema.properties.status.enum = ['won']", &["update"]),
    ];
    for (policy, allowed) in cases {
        let case = Case::new(policy);
        assert_eq!(Section::ALL.map(|section| case.listed(section)).concat(), allowed, "{policy}");
        for section in Section::ALL {
            for name in case.live.items(section).iter().map(|item| section.name_of(item)) {
                let decision = match section {
                    Section::Tools => case.call(name, &json!({})),
                    Section::Prompts => case.prompt(name, &json!({})),
                    Section::Resources | Section::Templates => case.read(&name.replace(['{', '}'], "")),
                };
                let refusal = (!allowed.contains(&name)).then_some(Refusal::NoRule);
                assert_eq!(decision.err(), refusal, "{name} under {policy}");
            }
        }
    }
}

#[test]
fn the_first_rule_that_allows_a_request_decides_it() {
    let case = Case::new(
        "groups = ['sales']
         tools = ['*']
         [[allow]]
         tools = ['update']
         schema.properties.status.enum = ['open']
         confirm = false
         [[allow]]
         tools = ['update']",
    );
    for (status, rule, needs_confirmation) in [("open", 1, false), ("won", 2, true)] {
        let permit = case.call("update", &json!({"status": status})).unwrap();
        assert_eq!((permit.rule(), permit.needs_confirmation()), (rule, needs_confirmation), "{status}");
    }
}

#[test]
fn what_is_new_or_changed_is_hidden_and_refused_while_the_rest_works() {
    let uses = [
        (Section::Tools, "update"),
        (Section::Prompts, "greet"),
        (Section::Resources, "wiki://home"),
        (Section::Templates, ROWS),
    ];
    for (changed_section, changed_name) in uses {
        let (changed, others): (Vec<_>, Vec<_>) = (catalogue().items(changed_section).iter().cloned())
            .partition(|item| changed_section.name_of(item) == changed_name);
        let mut edited = changed[0].clone();
        edited["anyField"] = json!("new");
        let with = |items: &[Value]| catalogue().with(changed_section, [&others, items].concat());
        for (pinned, live, expected) in [
            (catalogue(), with(&[edited.clone()]), Refusal::Changed),
            (catalogue(), with(&[changed[0].clone(), edited.clone()]), Refusal::Changed),
            (catalogue(), with(&[]), Refusal::Changed),
            (with(&[]), catalogue(), Refusal::NotPinned),
        ] {
            let mut case = Case::new("tools = ['*']\nprompts = ['*']\nresources = ['*']");
            case.pinned = Pinned::new(pinned);
            case.live = live;
            assert_eq!(case.listed(changed_section).len(), others.len(), "{changed_name}");
            for (section, name) in uses {
                let decision = match section {
                    Section::Tools => case.call(name, &json!({})),
                    Section::Prompts => case.prompt(name, &json!({})),
                    Section::Resources | Section::Templates => case.read(&name.replace("{number}", "1")),
                };
                assert_eq!(decision.err().as_ref(), (name == changed_name).then_some(&expected), "{name}");
            }
        }
    }
}

#[test]
fn a_uri_is_forwarded_in_the_spelling_that_was_judged() {
    let case = Case::new("resources = ['notes://{tenant}/{name}', 'other://{name}']\nbind.tenant = 'tenant'");
    for (uri, forwarded) in [
        ("notes://north/plans", Some("notes://north/plans")),
        ("NOTES://%6Eorth/%70lans", Some("notes://north/plans")),
        ("notes://south/plans", None),
        ("notes://north/..", None),
        ("notes://north/a%2Fb", None),
        ("notes://north/%2570lans", None),
        ("notes://north/a%00", None),
        ("other://north", None),
    ] {
        let permit = case.read(uri).ok();
        assert_eq!(permit.as_ref().and_then(|permit| permit.params()["uri"].as_str()), forwarded, "{uri}");
    }
}

#[test]
fn a_bound_argument_is_the_callers_own() {
    for (bound, given, forwarded) in [
        ("user", json!({}), Some("amal")),
        ("tenant", json!({}), Some("north")),
        ("user", json!({"owner": null}), Some("amal")),
        ("user", json!({"owner": "amal"}), Some("amal")),
        ("user", json!({"owner": "bob"}), None),
        ("user", json!({"owner": ["amal", "bob"]}), None),
        ("tenant", json!({"owner": "amal"}), None),
    ] {
        let case = Case::new(&format!("tools = ['search_notes']\nbind.owner = '{bound}'"));
        let expected = forwarded.map(|owner| json!({"owner": owner}));
        assert_eq!(case.forwarded("search_notes", &given), expected, "{bound}: {given}");
    }
}

#[test]
fn arguments_must_meet_both_the_pinned_schema_and_the_rules() {
    let case = Case::new("tools = ['search_notes']\nschema.properties.limit.maximum = 10\nschema.required = ['limit']");
    for (arguments, is_allowed) in [
        (json!({"limit": 10}), true),
        (json!({"limit": 11}), false),
        (json!({"limit": "10"}), true),
        (json!({"limit": "11"}), false),
        (json!({"limit": "all"}), false),
        (json!({"limit": [11]}), false),
        (json!({}), false),
        (json!({"limit": 1, "query": 5}), false),
        (json!([10]), false),
    ] {
        assert_eq!(
            case.forwarded("search_notes", &arguments).as_ref(),
            is_allowed.then_some(&arguments),
            "{arguments}"
        );
    }
}

#[test]
fn a_range_limits_the_values_of_prompts_and_templates() {
    let prompts = Case::new("prompts = ['brief']\nschema.properties.days.maximum = 10");
    let rows = Case::new("resources = ['rows://table/{number}']\nschema.properties.number.maximum = 10");
    for (value, is_allowed) in [("10", true), ("11", false), ("1e3", false), ("all", false)] {
        assert_eq!(prompts.prompt("brief", &json!({"days": value})).is_ok(), is_allowed, "{value}");
        assert_eq!(rows.read(&format!("rows://table/{value}")).is_ok(), is_allowed, "{value}");
    }
}

#[test]
fn a_rule_that_is_not_understood_is_an_error() {
    for policy in [
        "tool = ['update']",
        "bind.owner = 'group'",
        "schema.properties.limit.maximun = 10",
        "schema.properties.limit.maximum = 'ten'",
        "hosts = ['*.example.com']",
        "calls_per_minute = 0",
    ] {
        assert!(parse(policy).is_err(), "{policy}");
    }
}

#[test]
fn a_url_argument_points_only_at_the_rules_hosts() {
    let hosts = "tools = ['fetch']\nhosts = ['docs.example.com', 'files.example.com:8443']";
    let by_schema = Case::new(hosts);
    let by_name = Case::new(&format!("{hosts}\nurl_arguments = ['mirror']"));
    for (url, forwarded) in [
        ("https://docs.example.com/a", Some("https://docs.example.com/a")),
        ("HTTPS://Docs.Example.com:443/a", Some("https://docs.example.com/a")),
        ("https://files.example.com:8443/a", Some("https://files.example.com:8443/a")),
        ("https://files.example.com/a", None),
        ("http://docs.example.com/a", None),
        ("https://sub.docs.example.com/a", None),
        ("https://docs.example.com.other.example/a", None),
        ("https://docs.example.com@other.example/a", None),
        ("ftp://docs.example.com:443/a", None),
        ("docs.example.com/a", None),
    ] {
        for (case, name) in [(&by_schema, "url"), (&by_name, "url"), (&by_name, "mirror")] {
            let expected = forwarded.map(|url| json!({name: url}));
            assert_eq!(case.forwarded("fetch", &json!({name: url})), expected, "{name} = {url}");
        }
        assert!(by_schema.call("fetch", &json!({"mirror": url})).is_ok(), "{url}");
    }
    for mirror in [json!(["https://docs.example.com", "https://other.example"]), json!({"at": "x"}), json!(1)] {
        assert!(by_name.call("fetch", &json!({"mirror": mirror})).is_err(), "{mirror}");
    }
}

#[test]
fn a_resource_argument_names_only_resources_that_the_caller_may_read() {
    let case =
        Case::new("tools = ['summarise']\nresource_arguments = ['note']\n[[allow]]\nresources = ['wiki://home']");
    for (note, forwarded) in [
        (json!("wiki://home"), Some(json!("wiki://home"))),
        (json!(["WIKI://%68ome"]), Some(json!(["wiki://home"]))),
        (json!("wiki://salaries"), None),
        (json!(["wiki://home", "wiki://salaries"]), None),
        (json!(["wiki://home", null]), None),
        (json!({"uri": "wiki://home"}), None),
        (json!(""), None),
        (json!(1), None),
        (json!(null), None),
        (json!([]), None),
        (json!([null]), None),
        (json!([[]]), None),
    ] {
        let expected = forwarded.map(|note| json!({"note": note}));
        assert_eq!(case.forwarded("summarise", &json!({"note": note})), expected, "{note}");
    }
    assert!(case.call("summarise", &json!({})).is_err());
    assert_eq!(case.call("summarise", &json!({"note": "wiki://home"})).unwrap().uris(), ["wiki://home"]);
}

#[test]
fn an_unknown_argument_is_dropped_and_named_only_if_the_call_changes_nothing() {
    for (setting, tool, argument, is_dropped) in [
        ("", "search_notes", "dry_run", true),
        ("confirm = true", "search_notes", "dry_run", false),
        ("", "update", "dry_run", false),
        ("confirm = false", "update", "dry_run", false),
        ("", "unmarked", "dry_run", false),
        // A server that ignores letter case would take these for arguments that were checked.
        ("", "search_notes", "Query", true),
        ("", "open_ended", "PATH", true),
        ("", "update", "Status", false),
        // These try to choose what only the credential may.
        ("", "search_notes", "tenant", false),
        ("", "search_notes", "TenantId", false),
        ("", "search_notes", "organization_id", false),
    ] {
        let case = Case::new(&format!("tools = ['*']\n{setting}"));
        match case.call(tool, &json!({argument: "x"})) {
            Ok(permit) => {
                assert!(is_dropped, "{tool} ran with {argument}");
                assert_eq!(permit.dropped(), [argument]);
                assert_eq!(permit.params()["arguments"], json!({}));
            }
            Err(refusal) => assert!(!is_dropped && refusal.to_string().contains(argument), "{tool}: {refusal}"),
        }
    }
    let case = Case::new("tools = ['*']\nprompts = ['*']");
    assert_eq!(case.forwarded("open_ended", &json!({"more": 1})), Some(json!({"more": 1})));
    assert!(case.prompt("greet", &json!({"more": "x"})).is_err());
}

#[test]
fn a_call_needs_confirmation_unless_the_tool_is_read_only_or_the_rule_says_otherwise() {
    for (setting, tool, needs_confirmation) in [
        ("", "search_notes", false),
        ("", "update", true),
        ("", "unmarked", true),
        ("confirm = true", "search_notes", true),
        ("confirm = false", "update", false),
    ] {
        let mut case = Case::new(&format!("tools = ['*']\n{setting}"));
        assert_eq!(case.call(tool, &json!({})).unwrap().needs_confirmation(), needs_confirmation, "{tool} {setting}");
        if setting.is_empty() {
            case.rules = vec![Rule::for_all_pinned()];
            assert_eq!(case.call(tool, &json!({})).unwrap().needs_confirmation(), needs_confirmation, "{tool}");
        }
    }
}

#[test]
fn a_completion_is_asked_for_only_within_what_the_rule_allows() {
    let case = Case::new(
        "resources = ['notes://{tenant}/{name}']
         bind.tenant = 'tenant'
         [[allow]]
         prompts = ['brief']
         schema.properties.team.enum = ['red']",
    );
    for (name, argument, typed, context, forwarded) in [
        (NOTES, "name", "pl", json!({}), Some(json!({"tenant": "north"}))),
        (NOTES, "name", "pl", json!({"tenant": "south"}), None),
        (NOTES, "name", "../south/", json!({}), None),
        (ROWS, "number", "", json!({}), None),
        ("brief", "team", "", json!({}), Some(json!({}))),
        ("brief", "note", "", json!({"team": "red"}), Some(json!({"team": "red"}))),
        ("brief", "note", "", json!({"team": "blue"}), None),
        ("brief", "note", "", json!({}), None),
        ("greet", "name", "", json!({}), None),
    ] {
        let permit = case.complete(name, argument, typed, &context).ok();
        let sent = permit.map(|permit| permit.params()["context"]["arguments"].clone());
        assert_eq!(sent, forwarded, "{argument} of {name} from {typed:?} with {context}");
    }
}

#[test]
fn completions_are_only_values_that_the_caller_could_use() {
    let values = json!(["amal", "5", "50", "wiki://home", "wiki://salaries"]);
    let answer = scopewell_mcp::JsonText::of(&json!({"completion": {"values": values, "total": 5, "hasMore": true}}));
    for (limit, kept) in [
        ("", values),
        ("bind.note = 'user'", json!(["amal"])),
        ("schema.properties.note.maximum = 10", json!(["5"])),
        ("resource_arguments = ['note']", json!(["wiki://home"])),
    ] {
        let case = Case::new(&format!("resources = ['wiki://home']\n[[allow]]\nprompts = ['brief']\n{limit}"));
        let permit = case.complete("brief", "note", "", &json!({})).unwrap();
        // A total would count the values that were left out.
        assert_eq!(
            case.judge().sift_completions(&permit, answer.json()),
            json!({"completion": {"values": kept}}),
            "{limit}"
        );
    }
}

#[test]
fn a_continued_call_carries_only_the_answers_that_were_asked_for() {
    let first = Case::new("tools = ['update']").call("update", &json!({"status": "won"})).unwrap();
    let given = json!({
        "name": {"action": "accept", "content": {"name": "Amal"}, "_meta": {"more": 1}},
        "age": {"action": "decline", "content": {"age": 40}},
    });
    // Each round continues the one before, and keeps nothing of it.
    let mut permit = first.clone();
    for (state, asked, answers) in [
        (Some(json!("one")), "name", json!({"name": {"action": "accept", "content": {"name": "Amal"}}})),
        (Some(json!("two")), "age", json!({"age": {"action": "decline"}})),
        (None, "unanswered", json!({})),
    ] {
        permit = permit.continued(state.clone(), &[asked.to_owned()], given.as_object().unwrap());
        let mut expected = first.params().clone();
        expected.insert("inputResponses".to_owned(), answers);
        expected.extend(state.map(|state| ("requestState".to_owned(), state)));
        assert_eq!(*permit.params(), expected, "{asked}");
    }
}

#[test]
fn rules_that_can_never_match_are_reported() {
    let pinned = Pinned::new(catalogue());
    for (policy, has_issuer, fault) in [
        ("tools = ['search_*']\nprompts = ['*']\nresources = ['wiki://home', 'notes://north/{name}']", false, None),
        ("tools = ['fetch']\nhosts = ['example.com']\nscopes = ['read']", true, None),
        ("tools = ['fetch']\nscopes = ['read']", false, Some("only an issuer's token has scopes")),
        ("groups = ['sales']", false, Some("names no tool, prompt or resource")),
        ("tools = ['update']\ngroups = []", false, Some("groups is empty")),
        ("tools = ['update']\n[[allow]]\ntools = ['serach_*']", false, Some("rule 2 can never match `serach_*`")),
        ("prompts = ['update']", false, Some("no such prompts")),
        ("resources = ['wiki://away']", false, Some("`wiki://away`")),
        ("tools = ['search_*']\nbind.owner = 'user'", false, Some("search_people, which has no argument `owner`")),
        ("resources = ['*']\nbind.tenant = 'tenant'", false, Some("no parameter `tenant`")),
        ("tools = ['fetch']\nurl_arguments = ['mirror']", false, Some("nothing without `hosts`")),
        ("tools = ['update']\nhosts = ['example.com']", false, Some("name it in `url_arguments`")),
    ] {
        let found = dead_rules(&parse(policy).unwrap(), &pinned, has_issuer);
        match fault {
            None => assert!(found.is_empty(), "{policy}: {found:?}"),
            Some(fault) => assert!(found.len() == 1 && found[0].contains(fault), "{policy}: {found:?}"),
        }
    }
    assert_eq!(dead_rules(&[], &pinned, false), ["there is no [[allow]] rule, so nothing is allowed"]);
}
