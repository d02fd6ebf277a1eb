//! The plugins that make pages of notebooks.

use serde_json::Value;

use super::configuration::Configuration;
use crate::generators::survey::{flag_at, texts};
use crate::glob::{GlobRules, Globs, Stars};
use crate::layout::Entry;
use crate::notebook::SiteRules;

/// Python's `PurePath.match`, less that it matches from the right.
const GLOBS: GlobRules = GlobRules { stars: Stars::WholeName, ..GlobRules::FNMATCH };

pub(super) struct Notebooks {
    included: Option<Globs>,
    ignored: Globs,
    pub(super) rules: SiteRules,
}

impl Notebooks {
    /// Gives nothing for a site with no such plugin.
    pub(super) fn read(config: &Configuration) -> Result<Option<Self>, String> {
        let Some(options) = config.plugins("mkdocs-jupyter").chain(config.plugins("mknotebooks")).next() else {
            return Ok(None);
        };
        let globs = |patterns| GLOBS.compile(texts(Some(patterns)).map(|pattern| format!("**/{pattern}")));
        let hides_input = flag_at(options, "/show_input") == Some(false) || flag_at(options, "/no_input") == Some(true);
        let mut rules = SiteRules::in_every_cell(hides_input, false, false);
        rules.runs_notebooks = flag_at(options, "/execute") == Some(true);
        let settings = ["remove_tag_config", "tag_remove_configs"].map(|key| options.get(key));
        for (setting, tags) in settings.into_iter().flatten().filter_map(Value::as_object).flatten() {
            texts(Some(tags)).for_each(|tag| rules.add_tag(setting, tag));
        }
        Ok(Some(Self {
            included: options.get("include").map(globs).transpose()?,
            ignored: options.get("ignore").map(globs).transpose()?.unwrap_or_default(),
            rules,
        }))
    }

    pub(super) fn takes(&self, entry: Entry<'_>) -> bool {
        !self.ignored.matches(entry.file) && self.included.as_ref().is_none_or(|globs| globs.matches(entry.file))
    }
}
