//! An include directive, and the lines of a file that it asks for.

use std::collections::{HashMap, HashSet};

use super::attributes::Attributes;
use crate::scanning::{dedented, group};

const MAX_INDENT: usize = 100;

scopewell_page::patterns! {
    DIRECTIVE = r"\Ainclude::([^\s\[](?:[^\[]*[^\s\[])?)\[(.*)\]\z";
    OPTION = r#"([\w-]+) *= *(?:"([^"]*)"|'([^']*)'|([^,]*))"#;
    TAG_MARK = r"\b(tag|end)::(\S+?)\[\](?: |\z)";
}

pub(crate) struct Include {
    pub(crate) target: String,
    options: HashMap<String, String>,
    /// It follows a cell's own bar, so that no bar in the file begins another cell.
    pub(super) is_in_cell: bool,
}

/// The lines that an include takes.
pub(super) struct Part {
    pub(super) lines: Vec<String>,
    pub(super) missing_tag: Option<String>,
}

impl Include {
    pub(super) fn is_directive(line: &str) -> bool {
        DIRECTIVE.is_match(line)
    }

    pub(super) fn parse(line: &str, attributes: &mut Attributes) -> Result<Option<Self>, String> {
        let Some(found) = DIRECTIVE.captures(line) else { return Ok(None) };
        let written = attributes.expand(group(&found, 2))?;
        let options = OPTION.captures_iter(&written).map(|option| {
            let value = [2, 3, 4].map(|number| group(&option, number)).concat();
            (group(&option, 1).to_owned(), value.trim().to_owned())
        });
        Ok(Some(Self { target: attributes.expand(group(&found, 1))?, options: options.collect(), is_in_cell: false }))
    }

    pub(super) fn option(&self, name: &str) -> Option<&str> {
        self.options.get(name).map(String::as_str).filter(|value| !value.is_empty())
    }

    pub(crate) fn is_optional(&self) -> bool {
        self.option("opts").or(self.option("options")).is_some_and(|options| options.contains("optional"))
    }

    pub(crate) fn counts_lines(&self) -> bool {
        self.option("lines").is_some()
    }

    pub(super) fn is_whole(&self) -> bool {
        !self.counts_lines() && self.tags().is_none()
    }

    fn tags(&self) -> Option<&str> {
        self.option("tag").or(self.option("tags"))
    }

    pub(super) fn part_of(&self, text: &str) -> Part {
        let all: Vec<_> = text.lines().map(str::trim_end).collect();
        let (lines, missing_tag) = match (self.option("lines"), self.tags()) {
            (Some(ranges), _) => (numbered(&all, ranges), None),
            (None, Some(tags)) => tagged(&all, tags),
            (None, None) => (all, None),
        };
        let lines = match self.option("indent").and_then(|indent| indent.parse::<usize>().ok()) {
            Some(indent) => {
                let margin = |line: &str| " ".repeat(if line.is_empty() { 0 } else { indent.min(MAX_INDENT) });
                dedented(&lines).into_iter().map(|line| margin(line) + line).collect()
            }
            None => lines.into_iter().map(str::to_owned).collect(),
        };
        Part { lines, missing_tag }
    }
}

/// `ranges` is such as `1;4..7;9..-1`.
fn numbered<'t>(lines: &[&'t str], ranges: &str) -> Vec<&'t str> {
    let ranges = ranges.split([',', ';']).filter_map(|range| {
        let (first, last) = range.split_once("..").unwrap_or((range, range));
        let last = if matches!(last.trim(), "" | "-1") { usize::MAX } else { last.trim().parse().ok()? };
        Some((first.trim().parse::<usize>().ok()?, last))
    });
    let mut ranges: Vec<_> = ranges.collect();
    ranges.sort_unstable();
    let mut ranges = ranges.into_iter().peekable();
    let is_wanted = |number: usize| {
        while ranges.next_if(|(_, last)| *last < number).is_some() {}
        ranges.peek().is_some_and(|(first, _)| *first <= number)
    };
    let marks = (1..).map(is_wanted);
    lines.iter().zip(marks).filter(|(_, is_wanted)| *is_wanted).map(|(line, _)| *line).collect()
}

/// What a list of tags says of the lines that none of its names is about.
struct Wildcards {
    takes_untagged: bool,
    takes_other_tags: Option<bool>,
}

impl Wildcards {
    /// `**` stands for every line and `*` for every tag. A list that only excludes begins with every line.
    fn of(wishes: &[(&str, bool)]) -> Self {
        let wish = |name| wishes.iter().rfind(|(known, _)| *known == name).map(|(_, is_wanted)| *is_wanted);
        let first_named = wishes.iter().find(|(name, _)| !name.starts_with('*'));
        let (takes_untagged, takes_other_tags) = match (wish("**"), wish("*")) {
            (Some(false), None) if matches!(first_named, Some((_, false))) => (false, Some(true)),
            (Some(all), tags) => (all, tags),
            (None, Some(tags)) => (!tags && matches!(wishes.first(), Some(("*", _))), Some(tags)),
            (None, None) => (wishes.iter().all(|(_, is_wanted)| !is_wanted), None),
        };
        Self { takes_untagged, takes_other_tags }
    }
}

/// With the first tag that is asked for and that the lines lack.
fn tagged<'t>(lines: &[&'t str], tags: &str) -> (Vec<&'t str>, Option<String>) {
    let names = tags.split([',', ';']).map(str::trim).filter(|name| !matches!(*name, "" | "!"));
    let wishes: Vec<_> = names.map(|name| (name.trim_start_matches('!'), !name.starts_with('!'))).collect();
    let wildcards = Wildcards::of(&wishes);
    let named: HashMap<_, _> = wishes.iter().copied().collect();
    let (mut taken, mut seen, mut open) = (Vec::new(), HashSet::new(), Vec::<(&str, bool)>::new());
    for line in lines {
        let around = open.last().map(|(_, is_wanted)| *is_wanted);
        let Some(mark) = TAG_MARK.captures(line) else {
            taken.extend(around.unwrap_or(wildcards.takes_untagged).then_some(*line));
            continue;
        };
        let name = group(&mark, 2);
        if group(&mark, 1) == "tag" {
            seen.insert(name);
            let by_wildcard = wildcards.takes_other_tags.map(|is_wanted| is_wanted && around != Some(false));
            open.extend(named.get(name).copied().or(by_wildcard).map(|is_wanted| (name, is_wanted)));
        } else if let Some(outside) = open.iter().rev().take(named.len() + 1).position(|(open, _)| *open == name) {
            open.remove(open.len() - 1 - outside);
        }
    }
    let missing = wishes.iter().find(|(name, is_wanted)| *is_wanted && !name.starts_with('*') && !seen.contains(name));
    (taken, missing.map(|(name, _)| (*name).to_owned()))
}
