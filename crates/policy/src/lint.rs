//! Rules, and parts of rules, that can never match. They are usually misspelt.

use scopewell_catalogue::Template;
use scopewell_mcp::Section;
use scopewell_page::invisible::reveal;

use crate::denial::Denial;
use crate::rule::UriPattern;
use crate::{Pinned, Rule};

pub fn dead_rules(rules: &[Rule], pinned: &Pinned, has_issuer: bool) -> Vec<String> {
    let mut found =
        Vec::from_iter(rules.is_empty().then(|| "there is no [[allow]] rule, so nothing is allowed".to_owned()));
    for (number, rule) in (1..).zip(rules) {
        found.extend(faults(rule, pinned, has_issuer).into_iter().map(|fault| format!("rule {number} {fault}")));
    }
    found
}

/// Each item that cannot be used, or whose arguments are not wholly checked, whatever the policy.
pub fn schema_warnings(pinned: &Pinned) -> Vec<String> {
    let mut found = Vec::new();
    for section in Section::ALL {
        for item in pinned.catalogue.items(section) {
            let name = section.name_of(item);
            let shape = pinned.shapes.get(&(section, name.to_owned()));
            let is_template = |own: &Template| own.as_str() == name;
            let fault = match shape.map(|shape| (&shape.input, &shape.unchecked)) {
                _ if name.is_empty() => "cannot be used, since it has no name".to_owned(),
                _ if pinned.catalogue.named(section, name).len() > 1 => {
                    "cannot be used, since several have that name".to_owned()
                }
                None if section == Section::Templates && !pinned.templates.iter().any(is_template) => {
                    "cannot be used, since it is no URI template".to_owned()
                }
                Some((Err(cause), _)) => format!("is refused, since its schema cannot be read: {cause:.200}"),
                Some((_, unchecked)) if !unchecked.is_empty() => {
                    format!(
                        "has a schema with faults, which are left for the server to check: {:.200}",
                        unchecked.join(", ")
                    )
                }
                _ => continue,
            };
            found.push(reveal(&format!("{:.120} {fault}", section.target(item))).to_string());
        }
    }
    found.dedup();
    found
}

/// A name that is misspelt here denies nothing.
pub fn dead_denials(denials: &[Denial], pinned: &Pinned) -> Vec<String> {
    let mut found = Vec::new();
    for (number, denial) in (1..).zip(denials) {
        for section in [Section::Tools, Section::Prompts] {
            let names = || pinned.catalogue.items(section).iter().map(|item| section.name_of(item));
            for pattern in denial.patterns(section).unwrap_or_default() {
                if pattern.to_string() != "*" && !names().any(|name| pattern.matches(name)) {
                    found.push(format!("[[deny]] table {number} can never match `{pattern}`"));
                }
            }
        }
        let unreachable = denial.templates().filter(|own| !is_reachable(own, pinned));
        found.extend(unreachable.map(|own| format!("[[deny]] table {number} can never match `{}`", own.as_str())));
    }
    found
}

fn faults(rule: &Rule, pinned: &Pinned, has_issuer: bool) -> Vec<String> {
    let plain = [
        (
            rule.tools.is_empty() && rule.prompts.is_empty() && rule.resources.is_empty(),
            "names no tool, prompt or resource",
        ),
        (rule.groups.as_ref().is_some_and(|groups| groups.is_empty()), "can never match: its list of groups is empty"),
        (rule.users.as_ref().is_some_and(|users| users.is_empty()), "can never match: its list of users is empty"),
        (
            rule.paths.is_none() && !rule.path_arguments.is_empty(),
            "has `path_arguments`, which do nothing without `paths`",
        ),
        (!rule.scopes.is_empty() && !has_issuer, "can never match: only an issuer's token has scopes"),
        (
            rule.hosts.is_none() && !rule.url_arguments.is_empty(),
            "has `url_arguments`, which do nothing without `hosts`",
        ),
    ];
    let mut faults: Vec<_> =
        plain.into_iter().filter(|(is_there, _)| *is_there).map(|(_, fault)| fault.to_owned()).collect();
    for name in rule.schema.iter().flat_map(|schema| &schema.folder_patterns).filter(|_| rule.paths.is_none()) {
        faults.push(format!(
            "has a pattern for `{name}`, which `..` and links get round; keep it in a folder with `paths`"
        ));
    }
    let mut unlimited = Vec::new();
    let mut unconfined = Vec::new();
    let mut unlogged: Vec<_> = rule.log_arguments.iter().collect();
    for section in [Section::Tools, Section::Prompts] {
        for pattern in rule.patterns(section) {
            let names = pinned.catalogue.items(section).iter().map(|item| section.name_of(item));
            let names: Vec<_> = names.filter(|name| pattern.matches(name)).collect();
            faults.extend(
                (names.is_empty() && pattern.to_string() != "*")
                    .then(|| format!("can never match `{pattern}`: the lock file has no such {}", section.field())),
            );
            for (name, shape) in
                names.iter().filter_map(|name| Some((name, pinned.shapes.get(&(section, (*name).to_owned()))?)))
            {
                unlimited.extend(shape.url_paths.is_empty().then_some(*name));
                let is_allowed = shape.is_read_only || !rule.read_only;
                unconfined.extend((is_allowed && shape.takes_text && shape.path_fields.is_empty()).then_some(*name));
                unlogged.retain(|argument| !shape.is_open && !shape.names.contains(*argument));
                let lacked = rule.named_arguments().find(|argument| !shape.names.contains(*argument));
                faults.extend(
                    lacked.map(|argument| format!("can never match {name}, which has no argument `{argument}`")),
                );
            }
        }
    }
    if rule.hosts.is_some() && rule.url_arguments.is_empty() && !unlimited.is_empty() {
        let names = unlimited.join(", ");
        faults
            .push(format!("has `hosts`, but no argument of {names} is seen to take a URL; name it in `url_arguments`"));
    }
    if rule.paths.is_some() && rule.path_arguments.is_empty() && !unconfined.is_empty() {
        let names = unconfined.join(", ");
        faults.push(format!(
            "has `paths`, but no argument of {names} is seen to take a path; name it in `path_arguments`"
        ));
    }
    faults.extend(unlogged.iter().map(|name| format!("logs `{name}`, which none of its tools or prompts takes")));
    for pattern in &rule.resources {
        let (text, names) = match pattern {
            UriPattern::Any => ("*", &[][..]),
            UriPattern::Like(own) if is_reachable(own, pinned) => (own.as_str(), own.names()),
            UriPattern::Like(own) => {
                faults.push(format!("can never match `{}`: no pinned resource or template is like it", own.as_str()));
                continue;
            }
        };
        let lacked = rule.limited_values().find(|name| !names.contains(name));
        faults.extend(lacked.map(|name| format!("can never match `{text}`, which has no parameter `{name}`")));
    }
    faults
}

fn is_reachable(own: &Template, pinned: &Pinned) -> bool {
    let mut resources = pinned.catalogue.items(Section::Resources).iter();
    let fits = |outer: &Template, inner: &Template| outer.values_in(&inner.example()).is_some();
    resources.any(|item| own.values_in(Section::Resources.name_of(item)).is_some())
        || pinned.templates.iter().any(|theirs| fits(own, theirs) || fits(theirs, own))
}
