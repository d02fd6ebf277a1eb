//! A written statement of what a server must never be able to do, checked against its catalogue (P8).

use scopewell_mcp::Section;
use serde::Deserialize;

use super::surface::{Mark, Path, PathKind};
use super::{Finding, rules};
use crate::{AcceptedRisk, Catalogue, NamePattern};

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Authority {
    /// For people.
    pub statement: String,
    #[serde(default)]
    never: Vec<Mark>,
    /// If given, it may have no other tool.
    tools: Option<Vec<NamePattern>>,
    #[serde(default)]
    never_tools: Vec<NamePattern>,
    /// If given, its resources may have no other scheme.
    uri_schemes: Option<Vec<String>>,
    #[serde(default)]
    pub(super) accepted: Vec<AcceptedRisk>,
}

impl Authority {
    pub(super) fn findings(&self, catalogue: &Catalogue, paths: &[Path]) -> Vec<Finding> {
        let mut findings = Vec::new();
        for path in paths {
            let marks = path
                .marks
                .iter()
                .filter(|mark| self.never.contains(mark))
                .map(|mark| format!("it is marked `{}`", mark.name()));
            let is_named = |patterns: &[NamePattern]| patterns.iter().any(|pattern| pattern.matches(&path.name));
            let is_forbidden = path.kind == PathKind::Tool
                && (is_named(&self.never_tools) || self.tools.as_ref().is_some_and(|tools| !is_named(tools)));
            let breaches: Vec<_> =
                marks.chain(is_forbidden.then(|| "the authority file does not allow this tool".to_owned())).collect();
            findings
                .extend((!breaches.is_empty()).then(|| rules::BREAKS_AUTHORITY.at(&path.target, breaches.join("; "))));
        }
        for (section, schemes) in [Section::Resources, Section::Templates]
            .into_iter()
            .filter_map(|section| Some((section, self.uri_schemes.as_ref()?)))
        {
            let is_allowed = |uri: &str| {
                uri.split_once(':')
                    .is_some_and(|(scheme, _)| schemes.iter().any(|allowed| allowed.eq_ignore_ascii_case(scheme)))
            };
            let others = catalogue.items(section).iter().filter(|item| !is_allowed(section.name_of(item)));
            findings.extend(others.map(|item| {
                rules::BREAKS_AUTHORITY.at(&section.target(item), "the authority file does not allow its scheme")
            }));
        }
        findings
    }
}
