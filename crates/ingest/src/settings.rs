//! `scopewell.toml`: what a tree says about itself.

use scopewell_scope::{Language, Version};
use serde::Deserialize;
use serde_json::{Map, Value};
use url::Url;

use crate::IngestError;
use crate::layout::Generator;
use crate::paths;
use crate::rules::Rule;
use crate::tree::{Tree, read_text};

const FILE: &str = "scopewell.toml";

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Settings {
    /// Where the file is.
    #[serde(skip)]
    pub(crate) folder: String,
    pub(crate) layout: Option<Generator>,
    pub(crate) root: Option<String>,
    pub(crate) versions: Option<Vec<Version>>,
    pub(crate) languages: Option<Vec<Language>>,
    pub(crate) default_version: Option<Version>,
    pub(crate) language: Option<Language>,
    pub(crate) base_url: Option<Url>,
    pub(crate) ignore_fields: Vec<String>,
    exclude: Vec<String>,
    audience: Vec<Map<String, Value>>,
}

/// The topmost file's settings, and every file's rules. Those in folders above the tree count too, up to the top of
/// its repository, so that publishing part of a site opens nothing.
pub(crate) fn read(tree: &Tree, looks_above: bool) -> Result<(Settings, Vec<Rule>), IngestError> {
    let mut files: Vec<_> = tree.files().filter(|file| paths::split(file).1.eq_ignore_ascii_case(FILE)).collect();
    files.sort_by_key(|file| file.matches('/').count());
    let (mut topmost, mut rules) = (None, Vec::new());
    for file in files {
        let settings = tree.text(file).and_then(|text| parse(&text)).map_err(IngestError::in_file(file))?;
        let settings = Settings { folder: paths::split(file).0.to_owned(), ..settings };
        rules.extend(settings.rules(file, None).map_err(IngestError::in_file(file))?);
        topmost.get_or_insert(settings);
    }
    for (inner, folder) in tree.root().ancestors().zip(tree.root().ancestors().skip(1)).filter(|_| looks_above) {
        if inner.join(".git").exists() {
            break;
        }
        let (file, way_down) = (folder.join(FILE), tree.root().strip_prefix(folder).unwrap_or(folder));
        if file.is_file() {
            let (name, way_down) = (file.display().to_string(), format!("{}/", way_down.display()));
            rules.extend(
                read_text(&file)
                    .and_then(|text| parse(&text)?.rules(&name, Some(&way_down)))
                    .map_err(IngestError::in_file(&name))?,
            );
        }
    }
    Ok((topmost.unwrap_or_default(), rules))
}

fn parse(text: &str) -> Result<Settings, String> {
    toml::from_str(text).map_err(|error: toml::de::Error| error.to_string().trim_end().to_owned())
}

impl Settings {
    fn rules(&self, file: &str, way_down: Option<&str>) -> Result<Vec<Rule>, String> {
        Rule::all(file, &self.folder, way_down, &self.exclude, &self.audience)
    }
}
