//! Which of many rules may be for a file, found without trying each.

use std::collections::{BTreeMap, BTreeSet};

use aho_corasick::AhoCorasick;

use super::Rule;

/// Each rule is filed under the rarest word that its files' paths must hold.
pub(super) struct RuleIndex {
    words: AhoCorasick,
    /// For each word, its rules' positions.
    filed: Vec<Vec<usize>>,
    /// The positions of the rules that need no word, such as `**`.
    unfiled: Vec<usize>,
}

impl RuleIndex {
    pub(super) fn of(rules: &[Rule]) -> Option<Self> {
        let needed: Vec<_> = rules.iter().map(needed_words).collect();
        let mut uses = BTreeMap::<&str, usize>::new();
        for word in needed.iter().flatten() {
            *uses.entry(word).or_default() += 1;
        }
        let mut filed = BTreeMap::<&str, Vec<usize>>::new();
        let mut unfiled = Vec::new();
        for (position, words) in needed.iter().enumerate() {
            match words.iter().min_by_key(|word| uses.get(word.as_str())) {
                Some(word) => filed.entry(word).or_default().push(position),
                None => unfiled.push(position),
            }
        }
        let words = AhoCorasick::builder().ascii_case_insensitive(true).build(filed.keys()).ok()?;
        Some(Self { words, filed: filed.into_values().collect(), unfiled })
    }

    /// No rule at another position is for `file`.
    pub(super) fn candidates(&self, file: &str) -> BTreeSet<usize> {
        let found = self.words.find_overlapping_iter(file).filter_map(|word| self.filed.get(word.pattern().as_usize()));
        found.flatten().chain(&self.unfiled).copied().collect()
    }
}

/// A word has no dot, since a rule is also for translations, which put their language between two.
fn needed_words(rule: &Rule) -> BTreeSet<String> {
    let path = rule.path.trim();
    // What stands among choices is not needed, and `a/..` is every file.
    let before = path.split(['{', '[']).next().unwrap_or_default();
    let after = path.rsplit(['}', ']']).next().unwrap_or_default();
    let literal = if path.contains("..") { ["", ""] } else { [before, after] };

    let words = literal.into_iter().chain([rule.folder.as_str()]);
    let words = words.flat_map(|part| part.split(['/', '\\', '.', '*', '?', '{', '}', '[', ']']));
    // The folders above the tree are in no file's path. Every text contains the empty word, so that goes too.
    let above = rule.way_down.as_deref().unwrap_or_default().to_ascii_lowercase();
    words.map(str::to_ascii_lowercase).filter(|word| !above.contains(word)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_rule_that_is_for_a_file_is_among_its_candidates() {
        let paths = "plan.md|Plan|./teams/a/|teams\\a|teams/*/plan|te?ms|team*|*.md|**|.|a/..|{teams,x}/a|t{e,x}a{m,y}s|\
                     [st]eams/a|[!]x]eams| teams |teams/{group}|{group}/a|teams/{GROUP}/plan.md|docs/teams|فريق/*|other";
        let paths: Vec<_> = paths.split('|').map(str::to_owned).collect();
        let mut rules = Vec::new();
        for (folder, way_down) in [("", None), ("teams/", None), ("", Some("Docs/"))] {
            rules.extend(Rule::all("scopewell.toml", folder, way_down, &paths, &[]).unwrap());
        }
        let index = RuleIndex::of(&rules).unwrap();
        for file in ["plan.md", "PLAN.ar.md", "Teams/A/plan.mdx", "teams/a/plan.ar.md", "v1/teams/b.md", "فريق/c.md"]
        {
            let candidates = index.candidates(file);
            assert!(candidates.len() < rules.len());
            for (position, rule) in rules.iter().enumerate() {
                assert!(rule.find(file).is_none() || candidates.contains(&position), "{} for {file}", rule.path);
            }
        }
    }
}
