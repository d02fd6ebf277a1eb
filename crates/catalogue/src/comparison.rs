//! What `diff` and `pin` tell a person: the changes to a catalogue and to its source, the most harmful first.

use std::collections::BTreeSet;

use serde::Serialize;
use serde_json::{Value, json};

use crate::{Change, ChangeKind, Lock, Review, Source, diff};

/// The most harmful first.
const KINDS: [ChangeKind; 13] = [
    ChangeKind::SourceChanged,
    ChangeKind::BecameWritable,
    ChangeKind::ConfirmationEnded,
    ChangeKind::UrlFieldAdded,
    ChangeKind::Added,
    ChangeKind::ConstraintRemoved,
    ChangeKind::EnumBroadened,
    ChangeKind::LimitRaised,
    ChangeKind::Other,
    ChangeKind::HintRelaxed,
    ChangeKind::TextChanged,
    ChangeKind::IdentityChanged,
    ChangeKind::Removed,
];

#[derive(Debug, Default, Serialize)]
pub struct Comparison {
    pub changes: Vec<Change>,
    pub widens: bool,
    /// What could not be compared, in sentences.
    pub not_compared: Vec<&'static str>,
}

impl Comparison {
    /// Of the catalogues and their sources.
    pub fn of(old: &Lock, new: &Lock) -> Self {
        let (changes, gap) = match (&old.source, &new.source) {
            (Some(old), Some(new)) => {
                let gap = (old.had_secrets() || new.had_secrets())
                    .then_some("Secrets in the command or URL are not recorded, so they were not compared.");
                (source_changes(old, new), gap)
            }
            (None, _) => {
                let gap = "The source was not recorded, so the command or URL was not compared. \
                           `scopewell pin` records it.";
                (Vec::new(), Some(gap))
            }
            (Some(_), None) => {
                (Vec::new(), Some("The new source was not recorded, so the command or URL was not compared."))
            }
        };
        Self { not_compared: Vec::from_iter(gap), ..Self::ranked(old, new, changes) }
    }

    /// Of the catalogues alone.
    pub fn of_catalogues(old: &Lock, new: &Lock) -> Self {
        Self::ranked(old, new, Vec::new())
    }

    fn ranked(old: &Lock, new: &Lock, mut changes: Vec<Change>) -> Self {
        changes.extend(diff(&old.catalogue, &new.catalogue));
        if changes.len() > 1 {
            let dangers = Review::of(&new.catalogue, None, None).dangers_since(&Review::of(&old.catalogue, None, None));
            changes.sort_by_cached_key(|change| {
                let can_harm = change.widens || change.kind == ChangeKind::TextChanged;
                let danger = dangers.iter().position(|target| can_harm && *target == change.target);
                let kind = KINDS.iter().position(|kind| *kind == change.kind);
                (danger.unwrap_or(usize::MAX), kind.unwrap_or(usize::MAX))
            });
        }
        Self { widens: changes.iter().any(|change| change.widens), changes, not_compared: Vec::new() }
    }
}

/// Nothing tells a narrower folder from a wider one, so each of these widens.
fn source_changes(old: &Source, new: &Source) -> Vec<Change> {
    let mut changes = Vec::new();
    let mut compare = |path: &str, explanation: &str, old: Value, new: Value| {
        if old != new {
            changes.push(Change {
                kind: ChangeKind::SourceChanged,
                target: "source".to_owned(),
                path: path.to_owned(),
                widens: true,
                explanation: explanation.to_owned(),
                old,
                new,
            });
        }
    };
    compare("command", "it is started by another command", json!(old.command), json!(new.command));
    compare("url", "it is at another URL", json!(old.url), json!(new.url));
    for name in BTreeSet::from_iter(old.packages.iter().map(|package| &package.name)) {
        let [before, after] = [old, new].map(|side| side.packages.iter().find(|package| package.name == *name));
        if let Some((before, after)) = before.zip(after) {
            let path = format!("packages.{name}");
            compare(&path, "the package has another version", json!(before.version), json!(after.version));
        }
    }
    // The rest is this digest's salt, so it can be compared only where that is equal.
    if (&old.command, &old.url) == (&new.command, &new.url) {
        let explanation = "a value has changed that is not shown, since it may be a secret";
        compare("withheld", explanation, json!(old.withheld), json!(new.withheld));
    }
    changes
}
