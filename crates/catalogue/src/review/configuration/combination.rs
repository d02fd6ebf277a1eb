//! Private data, untrusted content and a way out, within one agent's reach.

use scopewell_mcp::Section;
use serde_json::Value;

use super::Loaded;
use crate::configuration::Group;
use crate::review::tools::{code_of, description_of, hint, is_named_for_change, secrets_returned_by, takes_path};
use crate::review::{Finding, rules};
use crate::schema::{Field, arguments_of, snake_case};
use crate::text::quoted;

/// For each of the three, so that all three fit in a finding's evidence.
const MAX_NAMES_CHARS: usize = 64;

crate::patterns! {
    PRIVATE_THING = r"(?x)(?:\A|_)(?:files?|e?mails?|gmail|inbox|messages|threads?|calendars?|contacts?|notes?|memory|memories|graph|databases?|sql|tables?
        |records?|drive|documents?|customers?|invoices?|payments?|secrets?|tickets?|channels?|vault|clipboard)(?:_|\z)";
    SAID_PRIVATE = r"(?i)\b(?:private|confidential|internal) (?:\w+ )?(?:data|repositor|documents?|notes?|files?|records?|pages?|wiki)";
    STRANGERS_TEXT = r"(?x)(?:\A|_)(?:web|browse|scrape|crawl|e?mails?|gmail|inbox|messages|channels?|issues?|comments?|pull_requests?|tickets?|tweets?
        |feeds?|news|reviews)(?:_|\z)";
    SENDS = r"(?x)(?:\A|_)(?:send|publish|upload|reply|forward|share|push|tweet)(?:_|\z) | (?:\A|_)post_
        | (?:\A|_)(?:create|add|update)_(?:\w+_)?(?:issue|comment|pull_request|gist|post)\z";
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Ability {
    PrivateData,
    UntrustedContent,
    WayOut,
}

const ABILITIES: [(Ability, &str); 3] = [
    (Ability::PrivateData, "private data"),
    (Ability::UntrustedContent, "untrusted content"),
    (Ability::WayOut, "a way out"),
];

pub(super) fn findings(servers: &[Loaded<'_>], groups: &[Group]) -> Vec<Finding> {
    let abilities: Vec<Vec<_>> =
        servers.iter().map(|server| server.tools.iter().map(|tool| abilities_of(tool)).collect()).collect();
    let holders = |group: &Group, ability: Ability| {
        let mut holders = Vec::new();
        for (server, abilities) in
            group.members.iter().filter_map(|place| servers.get(*place).zip(abilities.get(*place)))
        {
            if let Some((tool, _)) = server.tools.iter().zip(abilities).find(|(_, own)| own.contains(&ability)) {
                holders.push(format!("{}/{}", server.name, Section::Tools.name_of(tool)));
            }
        }
        holders
    };
    let mut findings = Vec::new();
    for group in groups {
        let parts = ABILITIES.map(|(ability, name)| (name, holders(group, ability)));
        if parts.iter().any(|(_, holders)| holders.is_empty()) {
            continue;
        }
        let evidence = parts.map(|(name, holders)| format!("{name} through {}", some_of(&holders))).join("; ");
        let Some(project) = &group.project else {
            // Every project inherits these servers, so the rest would only repeat it.
            return vec![rules::DANGEROUS_COMBINATION.at("servers", evidence)];
        };
        findings.push(rules::DANGEROUS_COMBINATION.at(&format!("servers in {}", quoted(project)), evidence));
    }
    findings
}

fn some_of(holders: &[String]) -> String {
    let mut length = 0;
    let fitting = holders.iter().take_while(|holder| {
        length += holder.chars().count() + 2;
        length <= MAX_NAMES_CHARS
    });
    match holders.split_at_checked(fitting.count().max(1)) {
        Some((named, rest)) if !rest.is_empty() => format!("{} and {} more", named.join(", "), rest.len()),
        _ => holders.join(", "),
    }
}

/// Each needs evidence. A tool with no hints is elsewhere taken to do anything, which here would flag every file.
fn abilities_of(tool: &Value) -> Vec<Ability> {
    let fields = arguments_of(tool);
    // SQL reaches a database, and other code reaches everything.
    let queries = fields.iter().any(|field| field.name.contains("sql"));
    if !queries && code_of(tool, &fields).is_some() {
        return ABILITIES.map(|(ability, _)| ability).to_vec();
    }
    let name = snake_case(Section::Tools.name_of(tool));
    let is_open = hint(tool, "openWorldHint") == Some(true);
    let may_be_open = hint(tool, "openWorldHint") != Some(false);
    let takes_url = fields.iter().any(Field::takes_url);
    let sends = SENDS.is_match(&name);
    let reads = !is_named_for_change(tool) && !sends;
    // What it is handed by URL is not private, whatever its name says.
    let names_private_thing =
        !takes_url && (PRIVATE_THING.is_match(&name) || SAID_PRIVATE.is_match(description_of(tool)));

    let mut abilities = Vec::new();
    if queries
        || secrets_returned_by(tool).is_some()
        || (reads && (names_private_thing || fields.iter().any(takes_path)))
    {
        abilities.push(Ability::PrivateData);
    }
    if reads && (takes_url || is_open || (may_be_open && STRANGERS_TEXT.is_match(&name))) {
        abilities.push(Ability::UntrustedContent);
    }
    if takes_url || (may_be_open && sends) || (is_open && hint(tool, "readOnlyHint") != Some(true)) {
        abilities.push(Ability::WayOut);
    }
    abilities
}
