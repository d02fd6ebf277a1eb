//! Restricting rules that matched live pages and no longer do.

use std::collections::{BTreeMap, BTreeSet};

use scopewell_page::{Edition, RuleReach, RuleRecord};

use super::difference::{Difference, Readers, covers};
use super::live_pages::LiveEdition;
use super::{Comparison, Widening, WideningKind};

/// Each is a glob that an upload chose, tried on every restricted page that went.
const MAX_RULES_TRIED: usize = 200;

/// For each audience, one restricted path that went and the new path that seems to have taken its place.
type Renames<'a> = BTreeMap<Readers<'a>, (&'a str, &'a str)>;

impl Comparison<'_> {
    pub(super) fn lost_rules(&self) -> Vec<Widening> {
        let matched = self.coming.iter().flat_map(|coming| {
            let edition = coming.edition;
            matching(&edition.rules).map(move |rule| (edition.version.as_str(), rule.name()))
        });
        let matched_in_version: BTreeSet<_> = matched.collect();
        let (mut found, mut tries_left) = (Vec::new(), MAX_RULES_TRIED);

        for edition in self.coming.iter().map(|coming| coming.edition) {
            let Some(live) = self.predecessor_of(edition).filter(|live| live.rules.len() + edition.rules.len() > 0)
            else {
                continue;
            };
            let difference = Difference::between(live, edition);
            let lost = if live.rules.is_empty() {
                seemingly_lost(live, edition, &difference, &mut tries_left)
            } else {
                lost_between(&live.rules, &edition.rules)
            };
            if lost.is_empty() {
                continue;
            }
            let idle = edition.rules.iter().filter(|rule| rule.reach != RuleReach::Here);
            let idle: BTreeMap<_, _> = idle.map(|rule| (rule.name(), rule)).collect();
            let renames = renames_in(&difference);
            let misspelt = misspelt_rules(live, edition, &difference);

            for rule in lost {
                let name = rule.name();
                // One translation may lose its only such page while the rule goes on in the others.
                let is_only_a_deletion = difference.arrived.is_empty()
                    && matched_in_version.contains(&(edition.version.as_str(), name.clone()));
                let (named, how) = if let Some(kept) = idle.get(&name)
                    && live.is_replaced_by(edition)
                    && !is_only_a_deletion
                {
                    let matched = match rule.audience {
                        Some(_) => "matched pages that are live",
                        None => "matched files when the live deployment was published",
                    };
                    (*kept, format!("{matched}, and now matches none"))
                } else if let Some((_, (from, to))) = renames.iter().find(|(readers, _)| restricts_to(rule, **readers))
                {
                    (
                        rule,
                        format!("no longer applies, and {from} seems to have become {to}, which is for more readers"),
                    )
                } else if let Some(written) = misspelt.get(&rule.audience.as_ref()) {
                    (*written, format!("matches no page, and takes the place of `{}`, which did", rule.path))
                } else {
                    continue;
                };
                let message = format!("the rule `{}` in {} {how}", named.path, named.file);
                let widening = Widening::new(WideningKind::Rule, edition, None, message);
                found.push(Widening { rule: Some(named.path.clone()), ..widening });
            }
        }
        found.dedup();
        found
    }

    /// The edition that this one replaces. A new one is compared with the last of its language.
    fn predecessor_of(&self, edition: &Edition) -> Option<&LiveEdition> {
        match self.live.edition_of(edition) {
            None if self.may_name_others => self.live.own().iter().rfind(|live| live.language == edition.language),
            own => own,
        }
    }
}

fn matching(rules: &[RuleRecord]) -> impl Iterator<Item = &RuleRecord> {
    rules.iter().filter(|rule| rule.reach == RuleReach::Here)
}

/// Whether a page for these readers may be one of the rule's.
fn restricts_to(rule: &RuleRecord, readers: Readers<'_>) -> bool {
    match (&rule.audience, readers) {
        (None, None) => true,
        (Some(widest), Some(audience)) => widest.covers(audience),
        _ => false,
    }
}

/// They are counted, since two folders may each have a rule of one name.
fn lost_between<'a>(before: &'a [RuleRecord], after: &[RuleRecord]) -> Vec<&'a RuleRecord> {
    let mut lost = BTreeMap::<String, Vec<&RuleRecord>>::new();
    for rule in matching(before) {
        lost.entry(rule.name()).or_default().push(rule);
    }
    for rule in matching(after) {
        if let Some(namesakes) = lost.get_mut(&rule.name()) {
            namesakes.pop();
        }
    }
    lost.into_values().flatten().collect()
}

/// An earlier release kept no rules, so each one that matches nothing is tried on the restricted paths that went.
fn seemingly_lost<'a>(
    live: &LiveEdition,
    edition: &'a Edition,
    difference: &Difference<'_>,
    tries_left: &mut usize,
) -> Vec<&'a RuleRecord> {
    let mut lost = Vec::new();
    for rule in edition.rules.iter().filter(|rule| rule.reach != RuleReach::Here) {
        let gone = difference.gone.iter().filter(|(_, readers)| restricts_to(rule, *readers));
        let mut gone = gone.map(|(path, _)| *path).peekable();
        if gone.peek().is_none() {
            continue;
        }
        // One that cannot be tried is in doubt, and so counts as lost.
        if *tries_left == 0 || rule.seems_to_match(&live.version, &live.language, &Vec::from_iter(gone)) {
            lost.push(rule);
        }
        *tries_left = tries_left.saturating_sub(1);
    }
    lost
}

/// A file that keeps its name in another folder. This finds what no text shows: an excluded file's is not stored.
fn renames_in<'a>(difference: &Difference<'a>) -> Renames<'a> {
    let file_name = |path: &'a str| path.rsplit('/').next().unwrap_or(path);
    let mut by_name = BTreeMap::<&str, (Vec<_>, Vec<_>)>::new();
    for &(path, readers) in &difference.gone {
        by_name.entry(file_name(path)).or_default().0.push((path, readers));
    }
    for &(path, readers) in &difference.arrived {
        by_name.entry(file_name(path)).or_default().1.push((path, readers));
    }

    let mut renames = Renames::new();
    for (gone, arrived) in by_name.into_values() {
        let had: BTreeSet<Readers<'_>> = gone.iter().map(|(_, readers)| *readers).collect();
        let (no_wider, wider): (Vec<_>, Vec<_>) = arrived
            .into_iter()
            .partition(|(_, readers)| had.contains(readers) || had.iter().any(|before| covers(*before, *readers)));
        if let Some((to, _)) = wider.first()
            && no_wider.len() < gone.len()
        {
            renames.extend(gone.into_iter().map(|(from, readers)| (readers, (from, *to))));
        }
    }
    renames
}

/// New rules that match nothing, by their audience, where pages that had such an audience are opening.
fn misspelt_rules<'a>(
    live: &LiveEdition,
    edition: &'a Edition,
    difference: &Difference<'_>,
) -> BTreeMap<Readers<'a>, &'a RuleRecord> {
    let known: BTreeSet<_> = live.rules.iter().map(RuleRecord::name).collect();
    let opened: BTreeSet<_> = difference.opened.iter().map(|(_, before, _)| *before).collect();
    let new = edition.rules.iter().filter(|rule| rule.reach == RuleReach::Nowhere && !known.contains(&rule.name()));
    let opening = new.filter(|rule| opened.iter().any(|before| restricts_to(rule, *before)));
    opening.map(|rule| (rule.audience.as_ref(), rule)).collect()
}
