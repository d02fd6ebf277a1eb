//! `scopewell.toml`: what a tree says about itself.

use scopewell_page::{Generator, paths};
use scopewell_scope::{Language, Version};
use serde::de::IntoDeserializer;
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value};
use url::Url;

use crate::error::IngestError;
use crate::exports::without_ids;
use crate::rules::{Rule, Rules};
use crate::tree::{Tree, is_rules};

pub(crate) const FILE: &str = "scopewell.toml";

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Settings {
    /// Where the file is.
    #[serde(skip)]
    pub(crate) folder: String,
    #[serde(deserialize_with = "in_any_case")]
    pub(crate) layout: Option<Generator>,
    pub(crate) root: Option<String>,
    pub(crate) versions: Option<Vec<Version>>,
    pub(crate) languages: Option<Vec<Language>>,
    pub(crate) default_version: Option<Version>,
    pub(crate) language: Option<Language>,
    pub(crate) base_url: Option<Url>,
    pub(crate) ignore_fields: Vec<String>,
    /// Settings of the site that are computed, and that the publisher has dealt with.
    pub(crate) settled: Vec<String>,
    /// For AsciiDoc, as if they were given to its build.
    pub(crate) attributes: Map<String, Value>,
    exclude: Vec<String>,
    /// Whether any file that applies has a list of excluded paths.
    #[serde(skip)]
    pub(crate) has_exclusions: bool,
    audience: Vec<Map<String, Value>>,
}

/// The settings of the topmost file in the named folder, and every file's rules. Those in folders above it count too,
/// up to the top of its repository, so that publishing part of a site opens nothing.
pub(crate) fn read(tree: &Tree, looks_above: bool) -> Result<(Settings, Rules), IngestError> {
    let mut files: Vec<_> = tree.files().filter(|file| paths::split(file).1.eq_ignore_ascii_case(FILE)).collect();
    files.sort_by_key(|file| file.matches('/').count());
    let (mut applying, mut rules) = (Vec::new(), Vec::new());
    for file in files {
        let settings = tree.settings_text(file).and_then(|text| parse(&text)).map_err(IngestError::in_file(file))?;
        let settings = Settings { folder: paths::split(file).0.to_owned(), ..settings };
        let is_inside = file.starts_with(tree.named_folder());
        rules.extend(settings.rules(file, (!is_inside).then_some("")).map_err(IngestError::in_file(file))?);
        if is_inside || tree.named_folder().starts_with(&settings.folder) {
            applying.push((is_inside, settings));
        }
    }
    // The tree of one file does not list what is beside it.
    let beside = (tree.named() != tree.named_folder() && !tree.has(FILE)).then(|| tree.root());
    for folder in beside.into_iter().chain(tree.folders_above()).filter(|_| looks_above) {
        let (file, way_down) = (folder.join(FILE), tree.root().strip_prefix(folder).unwrap_or(folder));
        tree.lookout.tell(&file);
        if file.is_file() {
            let (name, way_down) = (
                file.display().to_string(),
                way_down.iter().map(|name| format!("{}/", name.display())).collect::<String>(),
            );
            let settings = tree.text_above(&file).and_then(|text| parse(&text)).map_err(IngestError::in_file(&name))?;
            rules.extend(settings.rules(&name, Some(&way_down)).map_err(IngestError::in_file(&name))?);
            // A rule names a Notion page by its title, though its folder has an id too.
            if let Some(by_titles) = Some(without_ids(&way_down)).filter(|by_titles| *by_titles != way_down) {
                rules.extend(settings.rules(&name, Some(&by_titles)).map_err(IngestError::in_file(&name))?);
            }
            applying.push((false, settings));
        }
    }
    let settled = applying.iter().flat_map(|(_, settings)| settings.settled.clone()).collect();
    let has_exclusions = applying.iter().any(|(_, settings)| !settings.exclude.is_empty());
    let attributes = applying.iter().rev().flat_map(|(_, settings)| settings.attributes.clone()).collect();
    let topmost = applying.into_iter().find(|(is_inside, _)| *is_inside).map(|(_, settings)| settings);
    Ok((Settings { settled, attributes, has_exclusions, ..topmost.unwrap_or_default() }, Rules::new(rules)))
}

/// The rules for a file of Python outside the tree that [`read`] does not find: those in the folders down to it.
pub(crate) fn rules_beside(tree: &Tree, file: &str) -> Result<Rules, String> {
    let mut rules = Vec::new();
    for folder in paths::folders_around(file).take_while(|folder| !folder.ends_with("../") && !folder.is_empty()) {
        // One that is made later must be noticed.
        tree.has_code(&format!("{folder}{FILE}"));
        for name in tree.code_in(folder).iter().filter(|name| is_rules(name)) {
            let own = format!("{folder}{name}");
            let settings = tree.text(&own).and_then(|text| parse(&text));
            let found =
                settings.and_then(|settings| Settings { folder: folder.to_owned(), ..settings }.rules(&own, Some("")));
            rules.extend(found.map_err(|cause| format!("{own} cannot be read ({cause})"))?);
        }
    }
    Ok(Rules::new(rules))
}

fn in_any_case<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Generator>, D::Error> {
    Generator::deserialize(String::deserialize(deserializer)?.trim().to_lowercase().into_deserializer()).map(Some)
}

fn parse(text: &str) -> Result<Settings, String> {
    toml::from_str(text).map_err(|error: toml::de::Error| error.to_string().trim_end().to_owned())
}

impl Settings {
    /// Whether a field is known to restrict nothing.
    pub(crate) fn ignores(&self, field: &str) -> bool {
        self.ignore_fields.iter().any(|ignored| ignored.eq_ignore_ascii_case(field))
    }

    fn rules(&self, file: &str, way_down: Option<&str>) -> Result<Vec<Rule>, String> {
        Rule::all(file, &self.folder, way_down, &self.exclude, &self.audience)
    }
}
