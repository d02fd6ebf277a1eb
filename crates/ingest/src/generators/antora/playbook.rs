//! The playbook, which says what is in a site, at which addresses and with which attributes. It is often elsewhere.

use std::path::{Path, PathBuf};

use scopewell_page::{Generator, Warning, WarningKind, paths};
use serde_json::{Map, Value};

use crate::asciidoc::{Attributes, UrlStyle};
use crate::error::IngestError;
use crate::front_matter::parse_data;
use crate::generators::survey::{Survey, one_or_many, texts};
use crate::glob::{GlobRules, Globs};
use crate::settings;
use crate::unknowns::Place;

/// From the site's folder up.
const MAX_LEVELS: usize = 8;
const USUAL_NAMES: [&str; 3] = ["antora-playbook", "site", "playbook"];

#[rustfmt::skip]
const SITE_ATTRIBUTES: [(&str, &str); 8] = [
    ("attribute-missing", "warn"), ("embedded", ""), ("env", "site"), ("env-site", ""), ("icons", "font"),
    ("site-gen", "antora"), ("site-gen-antora", ""), ("source-highlighter", "highlight.js"),
];

scopewell_page::patterns! {
    NAME = r"\A(?:.*playbook.*|site)\.(?:ya?ml|json|toml)\z";
    REMOTE = r"://|\A[\w.-]+@[\w.-]+:";
    /// Extensions that only draw, index or decorate, and the collector, which each component reports.
    HARMLESS = r"\A(?:@antora/(?:lunr|pdf|epub|atlas|collector)-extension|@asciidoctor/tabs|asciidoctor-(?:kroki|plantuml|emoji|highlight\.js|external-callout)|@djencks/asciidoctor-(?:mathjax|glossary))\z";
}

#[derive(Default)]
pub(super) struct Playbook {
    /// From the top of the tree, which it may lie above. It is empty if there is no playbook.
    file: String,
    text: String,
    data: Value,
    sources: Vec<ContentSource>,
    pub(super) attributes: Attributes,
}

struct ContentSource {
    repository: Repository,
    start_paths: Globs,
    excluded: Globs,
    has_other_references: bool,
}

enum Repository {
    Folder(PathBuf),
    /// With its name. It may be the one that holds the playbook, in this folder.
    Remote(String, PathBuf),
}

impl Playbook {
    pub(super) fn read(survey: &Survey<'_>) -> Result<Self, IngestError> {
        let mut playbook = Self::nearest(survey)?.unwrap_or_default();
        let mut attributes = Attributes::default();
        SITE_ATTRIBUTES.iter().for_each(|(name, value)| attributes.lock(name, value));
        for key in ["title", "url"] {
            if let Some(value) = playbook.text("site", key) {
                attributes.lock(&format!("site-{key}"), value);
            }
        }
        let given = &survey.settings.attributes;
        let own = attributes_in(&playbook.data).map_err(IngestError::in_file(&playbook.file))?;
        for (name, value) in given.iter().chain(own.filter(|(name, _)| !given.contains_key(*name))) {
            let file = if given.contains_key(name) { settings::FILE } else { &playbook.file };
            attributes.configure(name, value).map_err(IngestError::in_file(file))?;
        }
        playbook.attributes = attributes;
        Ok(playbook)
    }

    fn nearest(survey: &Survey<'_>) -> Result<Option<Self>, IngestError> {
        let tree = survey.tree;
        let inside = paths::folders_around(survey.folder).map(|folder| (folder.to_owned(), tree.root().join(folder)));
        // Outside a repository, a distant folder has nothing to do with this one.
        let is_in_repository = tree.folders_above().last().is_some_and(|top| top.join(".git").exists());
        let above = tree.folders_above().take(if is_in_repository { MAX_LEVELS } else { 1 });
        let above = above.zip(1..).map(|(folder, ups)| ("../".repeat(ups), folder.to_owned()));
        for (shown, folder) in inside.chain(above) {
            tree.lookout.tell(&folder.join("antora-playbook.yml"));
            let entries = std::fs::read_dir(&folder).into_iter().flatten().flatten();
            let files = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_file()));
            let names = files.filter_map(|entry| entry.file_name().into_string().ok());
            let mut names: Vec<_> = names.filter(|name| NAME.is_match(name)).collect();
            let rank = |name: &str| USUAL_NAMES.iter().position(|usual| *usual == paths::without_extension(name));
            names.sort_by_key(|name| (rank(name).unwrap_or(USUAL_NAMES.len()), name.clone()));
            for name in &names {
                let Some(playbook) = Self::at(survey, format!("{shown}{name}"), &folder)? else { continue };
                if names.len() > 1 && rank(name).is_none() {
                    let message =
                        "it is read as the playbook, though there are others; name the site's antora-playbook.yml";
                    survey.unknowns.note(Warning::new(&playbook.file, message).of_kind(WarningKind::Guess));
                }
                return Ok(Some(playbook));
            }
        }
        Ok(None)
    }

    /// Ansible's files have such names too.
    fn at(survey: &Survey<'_>, file: String, folder: &Path) -> Result<Option<Self>, IngestError> {
        let name = paths::split(&file).1;
        let text = survey.tree.text_above(&folder.join(name)).map_err(IngestError::in_file(&file))?;
        let data = match parse_data(name, &text) {
            Err(cause) if name.contains("antora") || text.contains("sources") => {
                return Err(IngestError::in_file(file)(cause));
            }
            data => data.unwrap_or_default(),
        };
        let Some(sources) = data.pointer("/content/sources") else {
            let fault = || IngestError::in_file(&file)("it has no `sources` under `content`".to_owned());
            return if name.starts_with("antora") { Err(fault()) } else { Ok(None) };
        };
        section(&data, "site").and(section(&data, "urls")).map_err(IngestError::in_file(&file))?;
        let sources = one_or_many(Some(sources)).iter().map(|source| ContentSource::read(source, &data, folder));
        let sources = sources.collect::<Result<_, _>>().map_err(IngestError::in_file(&file))?;
        Ok(Some(Self { file, text, data, sources, attributes: Attributes::default() }))
    }

    pub(super) fn text(&self, category: &str, key: &str) -> Option<&str> {
        field(self.data.get(category)?, key)?.as_str()
    }

    pub(super) fn url_style(&self) -> UrlStyle {
        match self.text("urls", "html_extension_style") {
            Some("drop") => UrlStyle::WithoutExtension,
            Some("indexify") => UrlStyle::Folders,
            _ => UrlStyle::WithExtension,
        }
    }

    /// Whether the component in this folder on disk is in the site. With no playbook, each one is.
    pub(super) fn lists(&self, component: &Path) -> bool {
        self.file.is_empty() || self.sources.iter().any(|source| source.lists(component))
    }

    /// Names what is not followed. `listed` are the folders on disk of the components that are read.
    pub(super) fn report(&self, survey: &Survey<'_>, listed: &[PathBuf]) {
        if self.file.is_empty() {
            survey.note_missing_configuration(Generator::Antora);
        }
        let place = |word: &str| Place::of_word(&self.file, &self.text, word);
        let is_read = |source: &ContentSource| listed.iter().any(|component| source.lists(component));
        if self.sources.iter().any(|source| source.has_other_references || !is_read(source)) {
            survey.unknowns.build_only(&place("sources"), "sources", "other repositories, branches and tags");
        }
        let lists =
            ["/antora/extensions", "/asciidoc/extensions"].map(|pointer| one_or_many(self.data.pointer(pointer)));
        for extension in lists.into_iter().flatten().filter(|extension| extension.get("enabled") != Some(&false.into()))
        {
            let name = extension.get("require").unwrap_or(extension).as_str().unwrap_or("extensions");
            if !HARMLESS.is_match(name) {
                survey.unknowns.may_hide(&place(name), name, &format!("the extension `{name}`"));
            }
        }
    }
}

impl ContentSource {
    /// `folder` holds the playbook.
    fn read(source: &Value, playbook: &Value, folder: &Path) -> Result<Self, String> {
        let url = source.get("url").and_then(Value::as_str).unwrap_or(".").trim_end_matches('/');
        let repository = if REMOTE.is_match(url) {
            Repository::Remote(paths::split(url).1.trim_end_matches(".git").to_owned(), folder.to_owned())
        } else {
            let local = folder.join(url.trim_start_matches("~+/").trim_end_matches(".git"));
            Repository::Folder(local.canonicalize().unwrap_or(local))
        };
        let mut patterns: Vec<_> = match field(source, "start_paths") {
            Some(Value::String(list)) => list.split(", ").collect(),
            None => vec![field(source, "start_path").and_then(Value::as_str).unwrap_or_default()],
            list => texts(list).collect(),
        };
        let negated: Vec<_> = patterns.extract_if(.., |pattern| pattern.starts_with('!')).collect();
        let compile = |patterns: Vec<&str>| {
            let tidy = |pattern: &str| paths::join("top", pattern.trim().trim_start_matches('!')).unwrap_or_default();
            GlobRules::PICOMATCH.compile(patterns.into_iter().map(tidy))
        };
        let references = |key| {
            let written = source.get(key).or(playbook.get("content").and_then(|content| content.get(key)));
            Vec::from_iter(texts(written).flat_map(|list| list.split(", ")))
        };
        let branches = references("branches");
        let has_other_references = !references("tags").is_empty()
            || branches.len() > 1
            || branches.iter().any(|branch| branch.contains(['*', '{']));
        Ok(Self { repository, start_paths: compile(patterns)?, excluded: compile(negated)?, has_other_references })
    }

    fn lists(&self, component: &Path) -> bool {
        let is_top = |top: &&Path| match &self.repository {
            Repository::Folder(folder) => top == folder,
            Repository::Remote(name, playbook) => playbook.starts_with(top) || top.ends_with(name),
        };
        let mut start_paths = component.ancestors().filter(is_top).filter_map(|top| component.strip_prefix(top).ok());
        start_paths.any(|start| {
            // No pattern matches an empty path, so each has a folder before it.
            let start = paths::join("top", &start.to_string_lossy()).unwrap_or_default();
            self.start_paths.matches(&start) && !self.excluded.matches(&start)
        })
    }
}

/// The attributes of a playbook or a component. They may restrict pages, so they are never passed over.
pub(super) fn attributes_in(data: &Value) -> Result<impl Iterator<Item = (&String, &Value)>, String> {
    section(data, "asciidoc")?;
    let attributes = data.get("asciidoc").map(|asciidoc| section(asciidoc, "attributes")).transpose()?;
    Ok(attributes.flatten().into_iter().flatten())
}

fn section<'v>(data: &'v Value, key: &str) -> Result<Option<&'v Map<String, Value>>, String> {
    match data.get(key) {
        None | Some(Value::Null) => Ok(None),
        Some(Value::Object(fields)) => Ok(Some(fields)),
        Some(_) => Err(format!("its `{key}` is not a list of `key: value` lines")),
    }
}

/// A key may be written in either of its spellings, as `start_path` or `startPath`.
fn field<'v>(fields: &'v Value, key: &str) -> Option<&'v Value> {
    let is_named = |name: &str| name == key || name.eq_ignore_ascii_case(&key.replace('_', ""));
    fields.as_object()?.iter().find(|(name, _)| is_named(name)).map(|(_, value)| value)
}
