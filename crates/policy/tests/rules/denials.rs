//! Who a rule is for, and what outweighs it.

use super::*;

impl Case {
    /// `denial` is one `[[deny]]` table, without its heading.
    pub(crate) fn denying(self, denial: &str) -> Self {
        Self { denials: vec![toml::from_str(denial).unwrap()], ..self }
    }
}

const ALL: &str = "tools = ['*']\nprompts = ['*']\nresources = ['*']";

#[test]
fn a_read_only_rule_leaves_out_each_tool_that_is_not_marked_so() {
    let case = Case::new("tools = ['*']\nread_only = true");
    assert_eq!(case.listed(Section::Tools), ["fetch", "open_ended", "search_notes", "search_people", "summarise"]);
    assert_eq!(case.call("update", &json!({})).unwrap_err(), Refusal::NoRule);
}

#[test]
fn a_wildcard_for_users_is_an_error_since_it_would_deny_nobody() {
    assert!(toml::from_str::<Denial>("users = ['amal']").is_ok());
    assert!(toml::from_str::<Denial>("users = ['*']").unwrap_err().to_string().contains("leave it out"));
}

#[test]
fn a_denial_outweighs_every_rule_for_those_whom_it_names() {
    let hidden = |denial: &str| {
        let [open, closed] = [Case::new(ALL), Case::new(ALL).denying(denial)];
        let closed = Case { grant: grant(&["sales"]), ..closed };
        let all = |case: &Case| Section::ALL.map(|section| case.listed(section).join(" ")).join(" ");
        let left = all(&closed);
        all(&open).split(' ').filter(|name| !left.split(' ').any(|own| own == *name)).collect::<Vec<_>>().join(" ")
    };
    for (denial, expected) in [
        ("tools = ['search_*']", "search_notes search_people"),
        ("tools = ['update']\nusers = ['badr']", ""),
        ("tools = ['update']\nusers = ['badr']\ngroups = ['sales']", "update"),
        ("tools = ['update']\nusers = ['amal']\ngroups = ['legal']", "update"),
        ("read_only = false", "unmarked update"),
        ("prompts = ['greet']\nresources = ['wiki://salaries']", "greet wiki://salaries"),
        ("resources = ['notes://{tenant}/{name}']", NOTES),
    ] {
        assert_eq!(hidden(denial), expected, "{denial}");
    }
    assert_eq!(hidden("users = ['amal']").split(' ').count(), 13);
    assert!(!Case::new(ALL).denying("users = ['amal']").judge().has_rules());
}

#[test]
fn a_denied_resource_is_refused_in_every_spelling_and_as_an_argument() {
    let policy = "tools = ['summarise']\nresource_arguments = ['note']\n[[allow]]\nresources = ['*']";
    let case = Case::new(policy).denying("resources = ['notes://south/{name}']");
    assert!(
        case.read("notes://north/plans").is_ok() && case.call("summarise", &json!({"note": "notes://north/a"})).is_ok()
    );
    for uri in ["notes://south/plans", "NOTES://%73outh/plans"] {
        assert_eq!(case.read(uri).unwrap_err(), Refusal::Denied(0));
        assert!(case.call("summarise", &json!({"note": uri})).is_err());
    }
    assert!(!case.judge().may_hold_unlisted("notes://south/a/../plans"));
    assert!(Case::new(ALL).complete(NOTES, "name", "", &json!({})).is_ok());
    assert!(case.complete(NOTES, "name", "", &json!({"tenant": "south"})).is_err());
}

#[test]
fn a_denial_that_can_never_match_is_reported() {
    let case = Case::new(ALL).denying("tools = ['updat', 'search_*']\nresources = ['wiki://salary']");
    assert_eq!(
        scopewell_policy::dead_denials(&case.denials, &case.pinned),
        ["[[deny]] table 1 can never match `updat`", "[[deny]] table 1 can never match `wiki://salary`"]
    );
}
