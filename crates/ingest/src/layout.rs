//! Where a site keeps its pages, as its data files say. Its code is never run.

mod docusaurus;
mod folders;
mod generator;
mod hugo;
mod mdbook;
mod mintlify;
mod mkdocs;
mod placing;
mod routes;

use std::collections::BTreeMap;

pub use generator::Generator;
pub(crate) use placing::{Candidate, Placed, place};
use scopewell_scope::{Language, Version};
use serde_json::{Map, Value};
use url::Url;

use crate::IngestError;
use crate::dialect::Dialect;
use crate::format::Format;
use crate::paths::{self, Exclusions};
use crate::restriction::Restriction;
use crate::settings::Settings;
use crate::tree::Tree;

/// Folders of fragments, templates and built pages, whatever the generator.
#[rustfmt::skip]
const UNPAGED_FOLDERS: [&str; 8] = [
    "_build", "_includes", "_layouts", "_partials", "_site", "_snippets", "_static", "_templates",
];

#[derive(Debug, Default)]
pub(crate) struct Layout {
    pub(crate) generator: Generator,
    pub(crate) dialect: Dialect,
    /// Where the site's data files are.
    pub(crate) folder: String,
    pub(crate) mounts: Vec<Mount>,
    pub(crate) default_version: Option<Version>,
    pub(crate) main_language: Option<Language>,
    pub(crate) base_url: Option<Url>,
    /// The languages that the site declares.
    languages: Vec<Language>,
    /// Files in the navigation, without their extensions, with any title that it gives them.
    listed: BTreeMap<String, String>,
    /// What the navigation says of the readers of those files.
    restricted: BTreeMap<String, Restriction>,
    /// These two are relative to a mount.
    excluded: Exclusions,
    drafts: Exclusions,
    ignored: Vec<regex::Regex>,
    /// What stands between the language and the rest of a URL, where the site sets it.
    route: Option<String>,
    names_main_language: bool,
    /// Pages end in `.html`, though the generator's usually do not.
    has_file_urls: bool,
    pub(crate) parameters: Map<String, Value>,
    pub(crate) cascade: Value,
}

/// A folder of pages. Its version and language are told from the folders inside it unless the site gives them.
#[derive(Debug, Default)]
pub(crate) struct Mount {
    pub(crate) folder: String,
    version: Option<Version>,
    language: Option<Language>,
}

impl Layout {
    pub(crate) fn find(tree: &Tree, settings: &Settings, looks_above: bool) -> Result<Self, IngestError> {
        let root = settings
            .root
            .as_deref()
            .map(|root| paths::join_folder(&settings.folder, root).filter(|root| tree.has_under(root)));
        let root = root
            .map(|root| {
                root.ok_or_else(|| {
                    IngestError::in_file("scopewell.toml")("its `root` is no folder in the tree".to_owned())
                })
            })
            .transpose()?;
        let (generator, folder) = generator::detect(tree, settings.layout, root.as_deref());
        let dialect = match generator {
            Generator::Docusaurus => Dialect::Mdx,
            Generator::Mintlify | Generator::Starlight => Dialect::CommonMark,
            Generator::MkDocs => Dialect::PythonMarkdown,
            Generator::Hugo => Dialect::Hugo,
            Generator::VitePress => Dialect::VitePress,
            Generator::MdBook => Dialect::MdBook,
            Generator::Sphinx => Dialect::Myst,
            Generator::Plain if tree.has("_config.yml") => Dialect::Liquid,
            Generator::Plain => Dialect::Unknown,
        };
        let mut layout = Self { generator, dialect, folder, ..Self::default() };
        match generator {
            Generator::Docusaurus => docusaurus::read(tree, &mut layout)?,
            Generator::MkDocs => mkdocs::read(tree, &mut layout)?,
            Generator::Mintlify => mintlify::read(tree, &mut layout)?,
            Generator::Hugo => hugo::read(tree, &mut layout)?,
            Generator::MdBook => mdbook::read(tree, &mut layout)?,
            Generator::Plain if looks_above => mkdocs::read_above(tree, &mut layout)?,
            _ => generator::read_script(tree, &mut layout)?,
        }
        if let Some(root) = root.filter(|root| *root != layout.folder) {
            layout.mounts = vec![Mount::at(root)];
        } else if !layout.mounts.iter().any(|mount| tree.has_under(&mount.folder)) {
            layout.mounts = vec![Mount::at(layout.folder.clone())];
        }
        layout.default_version = settings.default_version.clone().or(layout.default_version);
        layout.main_language = settings.language.clone().or(layout.main_language);
        layout.base_url = settings.base_url.as_ref().and_then(|url| routes::site_url(url.as_str())).or(layout.base_url);
        Ok(layout)
    }

    /// `None` for a file that is plainly no page, and otherwise its mount and format or why the site has no page for it.
    pub(crate) fn page_at(&self, file: &str, tree: &Tree) -> Option<Result<(&Mount, Format), &'static str>> {
        use Generator::*;
        let named = Format::by_name(file)?;
        let Some(mount) = self.mount_of(file) else {
            return matches!(named, Format::Markdown | Format::Rst)
                .then_some(Err("it is outside the folders that the site shows"));
        };
        let format = match (Format::of(file, tree)?, self.generator) {
            (Format::Text, Sphinx) if tree.has(&format!("{}index.txt", mount.folder)) => Format::Rst,
            (format @ (Format::Markdown | Format::OpenApi), _)
            | (format, Plain)
            | (format @ Format::Rst, Sphinx | Hugo)
            | (format @ Format::Html, Hugo) => format,
            _ => return None,
        };
        let inside = self.inside_mount(file);
        let is_partial = inside.split('/').any(|name| UNPAGED_FOLDERS.contains(&name))
            || match self.generator {
                Docusaurus | Starlight => inside.split('/').any(|name| name.starts_with('_')),
                Mintlify => {
                    paths::folders_around(inside).any(|folder| paths::split(folder).1 == "snippets")
                        && !self.lists(file)
                }
                _ => false,
            };
        let is_about_repository = matches!(
            &*paths::without_extension(inside).to_ascii_uppercase(),
            "README" | "LICENSE" | "CONTRIBUTING" | "AGENTS" | "CLAUDE"
        );
        Some(match self.generator {
            _ if is_partial => Err("it is a fragment or a template, not a page"),
            _ if self.excluded.covers(inside) => Err("the site's configuration excludes it"),
            MdBook if !self.lists(file) => Err("SUMMARY.md does not list it"),
            Mintlify if (is_about_repository || format == Format::OpenApi) && !self.lists(file) => {
                Err("the site's navigation does not list it")
            }
            _ => Ok((mount, format)),
        })
    }

    /// What the site's own data says of a file's readers.
    pub(crate) fn restriction_of(&self, file: &str) -> Restriction {
        let mut restriction = self.restricted.get(paths::without_extension(file)).cloned().unwrap_or_default();
        restriction.unpublish_if(
            self.drafts.covers(self.inside_mount(file)) || file.split('/').any(|name| name == "_drafts"),
            "it is a draft",
        );
        restriction.unpublish_if(
            self.ignored.iter().any(|pattern| pattern.is_match(&format!("/{file}"))),
            "the site's configuration ignores it",
        );
        restriction
    }

    fn lists(&self, file: &str) -> bool {
        self.listed.contains_key(paths::without_extension(file))
    }

    pub(crate) fn listed_title(&self, file: &str) -> Option<String> {
        self.listed.get(paths::without_extension(file)).filter(|title| !title.is_empty()).cloned()
    }

    pub(crate) fn mount_of(&self, file: &str) -> Option<&Mount> {
        self.mounts.iter().filter(|mount| file.starts_with(&mount.folder)).max_by_key(|mount| mount.folder.len())
    }

    pub(crate) fn inside_mount<'f>(&self, file: &'f str) -> &'f str {
        file.split_at(self.mount_of(file).map_or(0, |mount| mount.folder.len())).1
    }

    /// Whether `folder` is a mount, or one language's folder in a mount.
    pub(crate) fn is_top(&self, folder: &str) -> bool {
        let inside = self.inside_mount(folder).trim_end_matches('/');
        inside.is_empty() || folders::language_code(inside).is_some()
    }
}

impl Mount {
    fn at(folder: String) -> Self {
        Self { folder, ..Self::default() }
    }
}

/// A site's data file in JSON, TOML or YAML.
fn read_data(tree: &Tree, file: &str) -> Result<Value, IngestError> {
    tree.text(file).and_then(|text| crate::front_matter::parse_data(file, &text)).map_err(IngestError::in_file(file))
}

fn text_at<'v>(data: &'v Value, pointer: &str) -> Option<&'v str> {
    data.pointer(pointer)?.as_str()
}
