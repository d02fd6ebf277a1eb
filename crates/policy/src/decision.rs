//! The only maker of [`Permit`].

use std::fmt;

use scopewell_catalogue::{Catalogue, Template, diff_item};
use scopewell_mcp::{Invocation, Query, Section};
use serde_json::Value;

use crate::credentials::Treatment;
use crate::denial::Denial;
use crate::exposure::Exposure;
use crate::permit::Permit;
use crate::principal::Principal;
use crate::resolver::Files;
use crate::rule::UriPattern;
use crate::{Pinned, Rule, normalise};

/// A policy, as it applies to one caller at one moment.
#[derive(Clone, Copy)]
pub struct Judge<'a> {
    pub rules: &'a [Rule],
    pub denials: &'a [Denial],
    pub pinned: &'a Pinned,
    /// What the server offers now.
    pub live: &'a Catalogue,
    pub principal: Principal<'a>,
    pub files: &'a dyn Files,
}

/// A caller is told only the text of the last two, which depends on nothing that is hidden from them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Refusal {
    NotPinned,
    Changed,
    NoRule,
    /// With the place of the `[[deny]]` table, from 0.
    Denied(usize),
    BadUri(&'static str),
    Forbidden(String),
    Invalid(String),
}

impl<'a> Judge<'a> {
    /// The pinned items that the caller can use.
    pub fn list(self, section: Section) -> impl Iterator<Item = &'a Value> {
        self.pinned.catalogue.items(section).iter().filter(move |item| {
            let name = section.name_of(item);
            match section {
                Section::Tools | Section::Prompts => self.rules_naming(section, name).is_ok(),
                Section::Resources => self.read(name).is_ok(),
                Section::Templates => self.rules_covering(name).is_ok(),
            }
        })
    }

    /// The first rule that allows a request decides it.
    pub fn request(self, query: &Query) -> Result<Permit, Refusal> {
        match query {
            Query::CallTool(invocation) => self.call(Section::Tools, invocation),
            Query::GetPrompt(invocation) => self.call(Section::Prompts, invocation),
            Query::Read(uri) => self.read(uri),
            Query::Complete(completion) => self.complete(completion),
            // A list is answered from the lock file, and never forwarded.
            Query::List { .. } => Err(Refusal::NoRule),
        }
    }

    /// Whether the caller may read the resource at `uri`, however that is spelt.
    pub fn read(self, uri: &str) -> Result<Permit, Refusal> {
        let is_listed = |uri: &str| !self.pinned.catalogue.named(Section::Resources, uri).is_empty();
        let starts_template = |start: &str| {
            let rest = |template: &'a Template| template.as_str().strip_prefix(start);
            self.pinned.templates.iter().filter_map(rest).any(|rest| rest.starts_with(['/', '{']))
        };
        let uri =
            if is_listed(uri) { uri.to_owned() } else { normalise(uri, &starts_template).map_err(Refusal::BadUri)? };
        if is_listed(&uri) {
            self.unchanged(Section::Resources, &uri)?;
        } else {
            let fitting = self.pinned.templates.iter().filter(|template| template.values_in(&uri).is_some());
            first_of(
                fitting.map(|template| self.unchanged(Section::Templates, template.as_str())),
                Refusal::NotPinned,
            )?;
        }
        let allows = |rule: &Rule, pattern: &UriPattern| match pattern {
            UriPattern::Any => self.allows_any_uri(rule),
            UriPattern::Like(template) => {
                rule.can_limit(template) && template.values_in(&uri).is_some_and(|values| self.fits(rule, &values))
            }
        };
        self.not_denied(|denial| denial.names_resource(&uri))?;
        let denials: Vec<_> = self.own_denials().filter(|denial| denial.names_resource(&uri)).collect();
        let mut rules = self.own_rules().filter(|(_, rule)| rule.resources.iter().any(|pattern| allows(rule, pattern)));
        let rule = rules.find(|(_, rule)| self.is_confined_uri(rule, &denials, &uri)).ok_or(Refusal::NoRule)?;
        let exposure = rule.1.exposure(Exposure::PRIVATE);
        Ok(Permit { uris: vec![uri.clone()], exposure, ..Permit::new(rule, "resources/read", [("uri", uri.into())]) })
    }

    /// Whether a result may hold a resource that is in no list, or whose URI could not be asked for.
    ///
    /// In one of the server's own schemes, it may be another spelling of one that the caller is refused.
    pub fn may_hold_unlisted(self, uri: &str) -> bool {
        let scheme = |uri: &str| uri.trim_start().split(':').next().map(str::to_ascii_lowercase);
        let is_listed_in = |section: Section| {
            self.pinned.catalogue.items(section).iter().any(|item| scheme(section.name_of(item)) == scheme(uri))
        };
        if !(is_listed_in(Section::Resources) || is_listed_in(Section::Templates)) {
            return !self.own_denials().any(|denial| denial.paths.is_empty() && denial.names_resource(uri));
        }
        !self.own_denials().any(|denial| denial.names_resource(uri) || denial.templates().next().is_some())
            && self.own_rules().any(|(_, rule)| rule.paths.is_none() && self.allows_any_uri(rule))
    }

    fn allows_any_uri(self, rule: &Rule) -> bool {
        rule.resources.iter().any(|pattern| matches!(pattern, UriPattern::Any))
            && rule.limited_values().next().is_none()
            && self.fits(rule, &[])
    }

    fn fits(self, rule: &Rule, values: &[(String, String)]) -> bool {
        let is_bound = rule.bind.iter().all(|(name, bound)| {
            let mut given = values.iter().filter(|(own, _)| own == name).peekable();
            given.peek().is_some() && given.all(|(_, value)| value == bound.value(&self.principal))
        });
        let values = values.iter().map(|(name, value)| (name.clone(), value.as_str().into()));
        is_bound && rule.schema.as_ref().is_none_or(|schema| schema.validator.is_valid(&schema.typed(values)))
    }

    fn call(self, section: Section, invocation: &Invocation) -> Result<Permit, Refusal> {
        let name = invocation.name.as_str();
        let rules = self.rules_naming(section, name)?;
        let shape = self.pinned.shapes.get(&(section, name.to_owned())).ok_or(Refusal::NotPinned)?;
        first_of(rules.into_iter().map(|rule| self.check_arguments(rule, section, shape, invocation)), Refusal::NoRule)
    }

    /// A rule does not apply to an item that lacks an argument which it means to limit.
    pub(crate) fn rules_naming(self, section: Section, name: &str) -> Result<Vec<(usize, &'a Rule)>, Refusal> {
        self.unchanged(section, name)?;
        let shape = self.pinned.shapes.get(&(section, name.to_owned())).ok_or(Refusal::NotPinned)?;
        self.not_denied(|denial| denial.names(section, name, shape.is_read_only))?;
        self.some_rules(|rule| {
            rule.patterns(section).iter().any(|pattern| pattern.matches(name))
                && (shape.is_read_only || !rule.read_only)
                && rule.named_arguments().all(|argument| shape.names.contains(argument))
        })
    }

    pub(crate) fn rules_covering(self, template: &str) -> Result<Vec<(usize, &'a Rule)>, Refusal> {
        self.unchanged(Section::Templates, template)?;
        let template = self.pinned.templates.iter().find(|own| own.as_str() == template).ok_or(Refusal::NotPinned)?;
        self.not_denied(|denial| denial.names_template(template.as_str()))?;
        self.some_rules(|rule| rule.covers(template))
    }

    /// One with `paths` leaves an item in the lists, and is applied to each request.
    fn not_denied(self, names_it: impl Fn(&Denial) -> bool) -> Result<(), Refusal> {
        let denies = |denial: &Denial| denial.is_for(&self.principal) && denial.paths.is_empty() && names_it(denial);
        self.denials.iter().position(denies).map_or(Ok(()), |place| Err(Refusal::Denied(place)))
    }

    pub(crate) fn own_denials(self) -> impl Iterator<Item = &'a Denial> {
        self.denials.iter().filter(move |denial| denial.is_for(&self.principal))
    }

    fn some_rules(self, applies: impl Fn(&Rule) -> bool) -> Result<Vec<(usize, &'a Rule)>, Refusal> {
        let rules: Vec<_> = self.own_rules().filter(|(_, rule)| applies(rule)).collect();
        if rules.is_empty() { Err(Refusal::NoRule) } else { Ok(rules) }
    }

    /// Whether any rule is for this caller.
    pub fn has_rules(self) -> bool {
        self.own_rules().next().is_some() && self.not_denied(Denial::is_total).is_ok()
    }

    /// Whether one of the caller's rules keeps credentials out of results.
    pub fn inspects_results(self) -> bool {
        self.own_rules().any(|(_, rule)| rule.credentials_in_results != Treatment::Pass)
    }

    pub(crate) fn own_rules(self) -> impl Iterator<Item = (usize, &'a Rule)> {
        self.rules.iter().enumerate().filter(move |(_, rule)| rule.is_for(&self.principal))
    }

    fn unchanged(self, section: Section, name: &str) -> Result<(), Refusal> {
        match (self.pinned.catalogue.named(section, name), self.live.named(section, name)) {
            ([], _) => Err(Refusal::NotPinned),
            (pinned @ [_], live) if std::ptr::eq(pinned, live) || diff_item(section, pinned, live).is_empty() => Ok(()),
            _ => Err(Refusal::Changed),
        }
    }
}

/// The first success, or else the first refusal.
pub(crate) fn first_of<T>(tries: impl Iterator<Item = Result<T, Refusal>>, if_none: Refusal) -> Result<T, Refusal> {
    let mut refusal = None;
    for tried in tries {
        match tried {
            Ok(found) => return Ok(found),
            Err(own) => drop(refusal.get_or_insert(own)),
        }
    }
    Err(refusal.unwrap_or(if_none))
}

impl fmt::Display for Refusal {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotPinned => formatter.write_str("the lock file does not have it"),
            Self::Changed => formatter.write_str("it has changed since it was pinned"),
            Self::NoRule => formatter.write_str("no rule for this caller allows it"),
            Self::Denied(place) => write!(formatter, "[[deny]] table {} denies it", place + 1),
            Self::BadUri(fault) => write!(formatter, "the URI is refused, since {fault}"),
            Self::Forbidden(text) | Self::Invalid(text) => formatter.write_str(text),
        }
    }
}
