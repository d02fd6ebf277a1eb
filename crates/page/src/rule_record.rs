//! What is kept of a restricting rule, so that the next publish can tell when it stops matching.

use scopewell_scope::{Audience, Language, Version};
use serde::{Deserialize, Serialize};

use crate::paths::{self, Pattern};

/// In a rule's path, it stands for a folder that is named after a group.
pub const GROUP_PLACEHOLDER: &str = "{group}";

/// One path of a rule that narrows or excludes, as it applied to one edition.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RuleRecord {
    /// The `scopewell.toml` that has it.
    pub file: String,
    /// As it is written there.
    pub path: String,
    /// The widest audience that it leaves a page, or `None` if it keeps its pages from being published.
    pub audience: Option<Audience>,
    pub reach: RuleReach,
}

/// Where a rule matched files.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RuleReach {
    /// In this edition.
    Here,
    /// Only outside this edition, or perhaps outside the folder that was read.
    Elsewhere,
    Nowhere,
}

impl RuleRecord {
    /// The warning about a rule that matches nothing.
    pub fn message_if_unused(path: &str) -> String {
        format!("`{path}` matches no page; check its spelling")
    }

    /// The same for each way to write one path, and whichever folder is published.
    pub fn name(&self) -> String {
        paths::join("", self.path.trim()).unwrap_or_default().to_lowercase()
    }

    /// Whether it seems to be for any of these pages. Their files' names are not known, so the path is tried without
    /// its extension, and without leading folders, which may be the site's root.
    pub fn seems_to_match(&self, version: &Version, language: &Language, pages: &[&str]) -> bool {
        let name = self.name().replace(GROUP_PLACEHOLDER, "*");
        let mut patterns = Vec::new();
        for glob in [name.as_str(), paths::without_extension(&name)] {
            patterns.extend(Pattern::typed(glob, true));
            let tails = glob.match_indices('/').map(|(slash, _)| glob.split_at(slash + 1).1);
            let tails = tails.filter(|tail| tail.contains(char::is_alphanumeric));
            patterns.extend(tails.filter_map(|tail| Pattern::typed(tail, false).ok()));
        }
        pages.iter().any(|page| {
            let files =
                [(*page).to_owned(), format!("{version}/{language}/{page}"), format!("{language}/{version}/{page}")];
            files.iter().any(|file| patterns.iter().any(|pattern| pattern.covers(file)))
        })
    }
}
