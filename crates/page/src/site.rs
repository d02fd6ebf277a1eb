//! A site as it is published: its pages in each version and language, and what its publisher is told.

use std::collections::{BTreeMap, BTreeSet};

use scopewell_scope::{Audience, Language, PagePath, PageUri, Version};
use serde::{Deserialize, Serialize};

use crate::generator::Generator;
use crate::kept_page::KeptPage;
use crate::named_source::NamedSource;
use crate::page::Page;
use crate::rule_record::RuleRecord;
use crate::unfetched::Unfetched;
use crate::warning::Warning;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Site {
    pub generator: Generator,
    #[serde(skip_serializing_if = "NamedSource::is_default")]
    pub source: NamedSource,
    /// It has no versions of its own, and so is in those of its project's other sources.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub follows_versions: bool,
    /// The git commit that each version was read from, where that is known.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub commits: BTreeMap<Version, String>,
    /// Further versions that it has, and that stay as they are live.
    #[serde(skip)]
    pub kept_versions: BTreeSet<Version>,
    /// Those editions of them that were read.
    #[serde(skip)]
    pub kept_editions: Vec<Edition>,
    /// Every version and language that the tree has files for, even if none of them became a page.
    pub editions: Vec<Edition>,
    /// Versions and languages that it has files for, and that its site does not build. They have no pages.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub hidden_editions: Vec<Edition>,
    pub default_version: Option<Version>,
    pub main_language: Option<Language>,
    /// Where each page came from.
    #[serde(skip)]
    pub found: Vec<Found>,
    /// Files that the site itself does not show, such as drafts.
    pub unpublished: Vec<Warning>,
    pub warnings: Vec<Warning>,
    /// Choices that nothing in the tree states.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub guesses: Vec<Warning>,
    /// Documents in a format that is not read, and images over a limit.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub passed_over: Vec<Warning>,
    /// A publish stops before it removes a page that could be one of these.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unfetched: Vec<Unfetched>,
}

/// One version in one language.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Edition {
    pub version: Version,
    pub language: Language,
    /// Those that were written, in order of path. [`Self::paths`] has the kept ones too.
    pub pages: Vec<(Audience, Page)>,
    /// Its other pages, which are taken to be live already. A publish fails unless each is.
    #[serde(skip)]
    pub kept: Vec<(Audience, KeptPage)>,
    /// The paths of files that are drafts, or were withheld.
    #[serde(default)]
    pub withheld: BTreeSet<String>,
    /// The rules of `scopewell.toml` that restrict, and whether each matched here.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rules: Vec<RuleRecord>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Found {
    pub file: String,
    pub uri: PageUri,
    pub title: String,
    pub audience: String,
    pub url: Option<String>,
}

impl Site {
    pub fn page_count(&self) -> usize {
        self.editions.iter().map(Edition::page_count).sum()
    }

    /// Notes that all its versions were read from this commit.
    pub fn set_commit(&mut self, commit: &str) {
        self.commits = self.editions.iter().map(|edition| (edition.version.clone(), commit.to_owned())).collect();
    }

    /// Whether any of its pages were left as they are stored.
    pub fn keeps_pages(&self) -> bool {
        self.editions.iter().any(|edition| !edition.kept.is_empty())
    }
}

impl Edition {
    pub fn page_count(&self) -> usize {
        self.pages.len() + self.kept.len()
    }

    /// Every page's, with its audience: the written ones, and then the kept ones.
    pub fn paths(&self) -> impl Iterator<Item = (&Audience, &PagePath)> {
        let written = self.pages.iter().map(|(audience, page)| (audience, &page.path));
        written.chain(self.kept.iter().map(|(audience, page)| (audience, &page.path)))
    }
}
