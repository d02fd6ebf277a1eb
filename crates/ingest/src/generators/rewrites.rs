//! VitePress's `rewrites` and Next.js's `redirects`, whose patterns are those of path-to-regexp 6.

use regex::{Captures, Regex, RegexBuilder};

use crate::script::Setting;
use crate::unknowns::Unknowns;

scopewell_page::patterns! {
    /// What stands before a parameter, its name, its own pattern, and how often it may come.
    PARAMETER = r"([/.]?)(?::(\w+)(?:\(([^()]+)\))?|\(([^()]+)\))([*+?]?)";
}

/// Each pattern with its target. The first that matches is applied.
#[derive(Default)]
pub(super) struct Rewrites(Vec<(Regex, String)>);

impl Rewrites {
    pub(super) fn read(setting: &Setting<'_>, unknowns: &Unknowns) -> Self {
        let entries = setting.entries();
        let rules =
            entries.iter().filter_map(|(from, to)| Some((compile(from)?, to.text().filter(|_| to.is_certain())?)));
        let rules: Vec<_> = rules.collect();
        if rules.len() < entries.len() || !setting.has_known_keys() {
            unknowns.moving(setting.place(), "rewrites");
        }
        Self(rules)
    }

    pub(super) fn apply(&self, path: &str) -> String {
        let Some((found, target)) = self.0.iter().find_map(|(from, to)| Some((from.captures(path)?, to))) else {
            return path.to_owned();
        };
        let mut unnamed = 0;
        let filled = PARAMETER.replace_all(target, |parameter: &Captures<'_>| {
            let value = found.name(&group_name(parameter, &mut unnamed)).map_or("", |value| value.as_str());
            if value.is_empty() { String::new() } else { [part(parameter, 1), value].concat() }
        });
        filled.into_owned()
    }
}

pub(super) fn compile(pattern: &str) -> Option<Regex> {
    let (mut expression, mut copied, mut unnamed) = (String::from(r"\A"), 0, 0);
    if pattern.starts_with('^') || pattern.contains('{') {
        return None;
    }
    for parameter in PARAMETER.captures_iter(pattern) {
        let whole = parameter.get_match();
        let text = pattern.get(copied..whole.start())?;
        expression.push_str(&regex::escape(text));
        // After another parameter in the same name, it cannot hold what separates the two.
        let separates = copied > 0 && text.len() == 1 && part(&parameter, 1).is_empty();
        let usual = format!("[^/#?{}]+?", if separates { regex::escape(text) } else { String::new() });
        copied = whole.end();
        let (before, name) = (regex::escape(part(&parameter, 1)), group_name(&parameter, &mut unnamed));
        let one =
            [3, 4].into_iter().map(|number| part(&parameter, number)).find(|own| !own.is_empty()).unwrap_or(&usual);
        let often = part(&parameter, 5);
        let inside =
            if matches!(often, "*" | "+") { format!("(?:{one})(?:{before}(?:{one}))*") } else { one.to_owned() };
        let optional = if matches!(often, "*" | "?") { "?" } else { "" };
        expression.push_str(&format!("(?:{before}(?<{name}>{inside})){optional}"));
    }
    expression.extend([&regex::escape(pattern.get(copied..)?), r"\z"]);
    RegexBuilder::new(&expression).case_insensitive(true).build().ok()
}

/// A parameter with no name is named for its position among those.
fn group_name(parameter: &Captures<'_>, unnamed: &mut usize) -> String {
    if let Some(name) = parameter.get(2) {
        return format!("_{}", name.as_str());
    }
    *unnamed += 1;
    format!("_{}", *unnamed - 1)
}

fn part<'t>(found: &Captures<'t>, number: usize) -> &'t str {
    found.get(number).map_or("", |part| part.as_str())
}
