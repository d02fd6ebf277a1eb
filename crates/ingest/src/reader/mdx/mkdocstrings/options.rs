//! One directive's options, on top of the site's.

use std::collections::HashSet;

use regex::Regex;
use serde_json::{Map, Value};

use crate::format::Format;
use crate::front_matter::parse_yaml;
use crate::reader::docstring::Styles;
use crate::restriction::flag;

const DEFAULT_FILTER: &str = "!^_[^_]";
const DEFAULT_LEVEL: u64 = 2;

pub(super) struct Options {
    values: Map<String, Value>,
    pub(super) filters: Filters,
}

pub(super) enum Filters {
    Public,
    /// Each with whether a name that it matches is kept.
    Patterns(Vec<(Regex, bool)>),
}

/// The value of `members` or of `inherited_members`.
#[derive(PartialEq, Eq)]
pub(super) enum Choice<'o> {
    Unset,
    All,
    Named(Vec<&'o str>),
}

impl Options {
    /// `level` is that of the heading which the directive is, if it is one.
    pub(super) fn read(global: &Map<String, Value>, yaml: &str, level: usize) -> Result<Self, String> {
        let own = parse_yaml(yaml).map_err(|cause| format!("its options cannot be read ({cause})"))?;
        if !own.is_object() && !own.is_null() {
            return Err("its options are not a list of `key: value` lines".to_owned());
        }
        let mut values = global.clone();
        let tables = ["options", "selection", "rendering"].into_iter().filter_map(|key| own.get(key)?.as_object());
        values.extend(tables.flat_map(Clone::clone));
        values.extend(own.get("handler").map(|handler| ("handler".to_owned(), handler.clone())));
        if level > 0 {
            values.insert("heading_level".to_owned(), level.into());
        }
        let filters = match values.get("filters") {
            None => Filters::of([DEFAULT_FILTER])?,
            Some(Value::Null) => Filters::Patterns(Vec::new()),
            Some(Value::Array(patterns)) => Filters::of(patterns.iter().filter_map(Value::as_str))?,
            Some(word) if word == "public" => Filters::Public,
            Some(_) => return Err("its `filters` are not a list".to_owned()),
        };
        Ok(Self { values, filters })
    }

    pub(super) fn is_for_python(&self) -> bool {
        self.text("handler").is_none_or(|handler| handler == "python")
    }

    pub(super) fn text(&self, name: &str) -> Option<&str> {
        self.values.get(name)?.as_str().filter(|text| !text.is_empty())
    }

    /// For an option that is off unless it is set.
    pub(super) fn is_on(&self, name: &str) -> bool {
        self.values.get(name).and_then(flag) == Some(true)
    }

    /// For an option that is on unless it is set.
    pub(super) fn is_off(&self, name: &str) -> bool {
        self.values.get(name).and_then(flag) == Some(false)
    }

    pub(super) fn choice(&self, name: &str) -> Choice<'_> {
        match self.values.get(name) {
            None | Some(Value::Null) => Choice::Unset,
            Some(Value::Array(names)) => Choice::Named(names.iter().filter_map(Value::as_str).collect()),
            Some(_) if self.is_on(name) => Choice::All,
            Some(_) => Choice::Named(Vec::new()),
        }
    }

    pub(super) fn level(&self) -> usize {
        self.values.get("heading_level").and_then(Value::as_u64).unwrap_or(DEFAULT_LEVEL).clamp(1, 6) as usize
    }

    /// The first way that `members_order` names.
    pub(super) fn order(&self) -> &str {
        let order = self.values.get("members_order");
        order.and_then(|order| order.get(0).unwrap_or(order).as_str()).unwrap_or("alphabetical")
    }

    /// Its source, which the site shows unless told not to, has them too.
    pub(super) fn shows_annotations(&self) -> bool {
        self.is_on("show_signature_annotations") || !self.is_off("show_source")
    }

    pub(super) fn ignores_init_summary(&self) -> bool {
        self.values.get("docstring_options").and_then(|options| flag(options.get("ignore_init_summary")?)) == Some(true)
    }

    pub(super) fn has_extension(&self, wanted: &str) -> bool {
        let extensions = self.values.get("extensions").and_then(Value::as_array).into_iter().flatten();
        let mut names = extensions.filter_map(|one| one.as_str().or_else(|| Some(one.as_object()?.keys().next()?)));
        names.any(|name| name.starts_with(wanted))
    }

    pub(super) fn styles(&self) -> Styles {
        let style = self.values.get("docstring_style").map_or(Some("google"), Value::as_str);
        let has = |wanted| style == Some(wanted) || style == Some("auto");
        Styles { format: Format::Markdown, google: has("google"), numpy: has("numpy"), sphinx: has("sphinx") }
    }
}

impl<'o> Choice<'o> {
    pub(super) fn names(&self) -> HashSet<&'o str> {
        if let Self::Named(names) = self { names.iter().copied().collect() } else { HashSet::new() }
    }
}

impl Filters {
    fn of<'p>(patterns: impl IntoIterator<Item = &'p str>) -> Result<Self, String> {
        let compiled = patterns.into_iter().map(|pattern| {
            let regex = Regex::new(&pattern.strip_prefix('!').unwrap_or(pattern).replace(r"\Z", r"\z"));
            let regex = regex.map_err(|_| format!("the filter `{pattern}` has a form that is not read"))?;
            Ok((regex, !pattern.starts_with('!')))
        });
        compiled.collect::<Result<_, String>>().map(Self::Patterns)
    }
}

/// The last pattern that matches decides. With none, a name is kept unless every pattern is one that keeps.
pub(super) fn passes(name: &str, patterns: &[(Regex, bool)]) -> bool {
    match patterns.iter().rfind(|(pattern, _)| pattern.is_match(name)) {
        Some((_, keeps)) => *keeps,
        None => patterns.is_empty() || patterns.iter().any(|(_, keeps)| !keeps),
    }
}
