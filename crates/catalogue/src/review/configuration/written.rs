//! What the file shows with nothing started: its secrets, and its packages.

use std::collections::BTreeSet;

use super::{ServerReview, target_of};
use crate::Configuration;
use crate::review::{Finding, rules};
use crate::secrets::known_tokens;

pub(super) fn findings(configuration: &Configuration, reviews: &[ServerReview]) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (server, ServerReview { name, source, .. }) in configuration.servers.iter().zip(reviews) {
        let places: BTreeSet<_> = server.secrets.iter().map(|secret| secret.place.as_str()).collect();
        if !places.is_empty() {
            findings.push(rules::WRITTEN_SECRET.at(&target_of(name), Vec::from_iter(places).join(", ")));
        }
        let unfixed = source.iter().flat_map(|source| &source.packages).filter(|package| !package.is_fixed());
        let unfixed: Vec<_> = unfixed.map(ToString::to_string).collect();
        if !unfixed.is_empty() {
            findings.push(rules::UNFIXED_PACKAGE.at(&target_of(name), unfixed.join(", ")));
        }
    }
    findings.extend(stray_tokens(configuration));
    findings
}

/// Outside every entry, as in a comment or an input's default.
fn stray_tokens(configuration: &Configuration) -> Option<Finding> {
    let in_entries: Vec<_> = configuration.servers.iter().flat_map(|server| &server.secrets).collect();
    let is_stray = |token: &str| !in_entries.iter().any(|secret| secret.value.contains(token.trim_end_matches('\\')));
    let lines = configuration.text.lines().zip(1_usize..).filter(|(line, _)| known_tokens(line).any(is_stray));
    let numbers: Vec<_> = lines.map(|(_, number)| number.to_string()).collect();
    (!numbers.is_empty()).then(|| rules::WRITTEN_SECRET.at("file", format!("a token at line {}", numbers.join(", "))))
}
