//! Rules, and parts of rules, that can never match. They are usually misspelt.

use scopewell_catalogue::Template;
use scopewell_mcp::Section;

use crate::rule::UriPattern;
use crate::{Pinned, Rule};

pub fn dead_rules(rules: &[Rule], pinned: &Pinned, has_issuer: bool) -> Vec<String> {
    let mut found =
        Vec::from_iter(rules.is_empty().then(|| "there is no [[allow]] rule, so nothing is allowed".to_owned()));
    for (number, rule) in (1..).zip(rules) {
        found.extend(faults(rule, pinned, has_issuer).into_iter().map(|fault| format!("rule {number} {fault}")));
    }
    let unreadable = pinned.shapes.iter().filter_map(|((_, name), shape)| Some((name, shape.input.as_ref().err()?)));
    found
        .extend(unreadable.map(|(name, cause)| format!("{name} is refused, since its schema cannot be read: {cause}")));
    found
}

fn faults(rule: &Rule, pinned: &Pinned, has_issuer: bool) -> Vec<String> {
    let plain = [
        (
            rule.tools.is_empty() && rule.prompts.is_empty() && rule.resources.is_empty(),
            "names no tool, prompt or resource",
        ),
        (rule.groups.as_ref().is_some_and(|groups| groups.is_empty()), "can never match: its list of groups is empty"),
        (!rule.scopes.is_empty() && !has_issuer, "can never match: only an issuer's token has scopes"),
        (
            rule.hosts.is_none() && !rule.url_arguments.is_empty(),
            "has `url_arguments`, which do nothing without `hosts`",
        ),
    ];
    let mut faults: Vec<_> =
        plain.into_iter().filter(|(is_there, _)| *is_there).map(|(_, fault)| fault.to_owned()).collect();
    let mut unlimited = Vec::new();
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
