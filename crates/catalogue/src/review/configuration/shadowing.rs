//! Tools that a model could take for another server's, or that speak of another server's.

use std::collections::{BTreeMap, BTreeSet};

use scopewell_mcp::Section;

use super::{Loaded, target_of};
use crate::configuration::Group;
use crate::review::tools::description_of;
use crate::review::{Finding, rules};
use crate::schema::{arguments_of, snake_case};

crate::patterns! {
    /// A name of several words, which prose would not have by chance.
    COMPOUND_NAME = r"\b[A-Za-z][A-Za-z0-9]*(?:_+[A-Za-z0-9]+)+\b|\b[a-z]+(?:[A-Z][a-z0-9]+)+\b|`[\w-]+-[\w-]+`";
}

struct Names<'a> {
    server: &'a str,
    /// Its tools, by [`plain_name`].
    tools: BTreeMap<String, &'a str>,
    /// Names in its descriptions that are not its own, each with the tool that has it.
    mentions: BTreeMap<String, &'a str>,
}

/// One for each pair of servers, since two copies of a server share every name.
pub(super) fn findings(servers: &[Loaded<'_>], groups: &[Group]) -> Vec<Finding> {
    let names: Vec<_> = servers.iter().map(Names::of).collect();
    let mut pairs = BTreeSet::new();
    for Group { members, .. } in groups {
        for first in members {
            pairs.extend(members.iter().filter(|second| first < second).map(|second| (*first, *second)));
        }
    }
    let mut findings = Vec::new();
    for (first, second) in pairs.into_iter().filter_map(|(first, second)| names.get(first).zip(names.get(second))) {
        let mut evidence = [first.mentions_of(second), second.mentions_of(first)].concat();
        let shared = first.tools.iter().filter(|(plain, _)| second.tools.contains_key(*plain));
        let shared: Vec<_> = shared.map(|(_, name)| *name).collect();
        if !shared.is_empty() {
            evidence.push(format!("both offer {}", shared.join(", ")));
        }
        if !evidence.is_empty() {
            let target = target_of(&format!("{} and {}", first.server, second.server));
            findings.push(rules::SHADOWED_TOOL.at(&target, evidence.join("; ")));
        }
    }
    findings
}

impl<'a> Names<'a> {
    fn of(server: &Loaded<'a>) -> Self {
        let names = server.tools.iter().map(|tool| Section::Tools.name_of(tool));
        let tools: BTreeMap<_, _> = names.map(|name| (plain_name(name), name)).collect();
        let mut mentions = BTreeMap::new();
        for tool in &server.tools {
            let fields = arguments_of(tool);
            let own_fields: BTreeSet<_> = fields.iter().map(|field| plain_name(&field.name)).collect();
            let texts = fields.iter().map(|field| field.keywords.text("description")).chain([description_of(tool)]);
            for name in texts.flat_map(|text| COMPOUND_NAME.find_iter(text)).map(|name| plain_name(name.as_str())) {
                if !tools.contains_key(&name) && !own_fields.contains(&name) {
                    mentions.entry(name).or_insert(Section::Tools.name_of(tool));
                }
            }
        }
        Self { server: server.name, tools, mentions }
    }

    fn mentions_of(&self, other: &Self) -> Vec<String> {
        let mentions = self.mentions.iter().filter_map(|(name, tool)| Some((tool, other.tools.get(name)?)));
        mentions.map(|(own, theirs)| format!("{}/{own} speaks of {}/{theirs}", self.server, other.server)).collect()
    }
}

/// The same for `read_file`, `readFile` and `read-file`.
fn plain_name(name: &str) -> String {
    snake_case(name).replace(|next: char| !next.is_alphanumeric(), "")
}
