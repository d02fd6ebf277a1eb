//! The arguments that a rule keeps in the log.

use std::collections::BTreeMap;

use scopewell_mcp::{JsonText, Query, Section};
use serde_json::Value;

use crate::credentials::Scrubber;
use crate::decision::Judge;
use crate::permit::Permit;

const MAX_LOGGED_CHARS: usize = 4096;

impl Judge<'_> {
    /// Those that its rule names, as they are forwarded. With no permit, those that any of the caller's rules for the
    /// tool name, as they were sent.
    pub fn logged_arguments(self, query: &Query, permit: Option<&Permit>) -> BTreeMap<String, String> {
        let (section, invocation) = match query {
            Query::CallTool(invocation) => (Section::Tools, invocation),
            Query::GetPrompt(invocation) => (Section::Prompts, invocation),
            _ => return BTreeMap::new(),
        };
        let arguments = permit.map_or(invocation.arguments.as_ref(), |permit| permit.params.get("arguments"));
        let mut logged = BTreeMap::new();
        for (number, rule) in self.own_rules().filter(|(_, rule)| !rule.log_arguments.is_empty()) {
            let names_it = || rule.patterns(section).iter().any(|pattern| pattern.matches(&invocation.name));
            if permit.map_or_else(names_it, |permit| permit.rule == number) {
                let given = rule.log_arguments.iter().filter_map(|name| Some((name, arguments?.get(name)?)));
                logged.extend(given.map(|(name, value)| (name.clone(), for_the_log(name, value))));
            }
        }
        logged
    }
}

/// As text, with no credential in it.
fn for_the_log(name: &str, value: &Value) -> String {
    let mut value = value.clone();
    match Scrubber::of_found(JsonText::of(&BTreeMap::from([(name, &value)])).json()) {
        Some(found) => found.scrub_value(&mut value),
        None => value = Value::Null,
    }
    let text = if let Value::String(text) = value { text } else { value.to_string() };
    let mut kept: String = text.chars().take(MAX_LOGGED_CHARS).collect();
    if kept.len() < text.len() {
        kept.push('…');
    }
    // PostgreSQL cannot take it.
    kept.replace('\0', "\u{FFFD}")
}
