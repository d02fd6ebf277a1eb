//! `scopewell.toml`: what a tree says about itself.

use std::sync::atomic::{AtomicBool, Ordering};

use scopewell_scope::{Language, Version};
use serde::Deserialize;
use serde_json::{Map, Value};
use url::Url;

use crate::layout::Generator;
use crate::paths::{self, Pattern};
use crate::restriction::Restriction;
use crate::tree::{Tree, read_text};
use crate::{IngestError, Warning};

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

/// An audience for some paths.
pub(crate) struct Rule {
    file: String,
    path: String,
    /// The tree's folder that it applies in, and the way from its file down to the tree if it lies above.
    folder: String,
    way_down: Option<String>,
    /// A restriction holds at any depth, so that it covers every version and language. An opening does not.
    anywhere: Pattern,
    from_top: Pattern,
    restriction: Restriction,
    has_matched: AtomicBool,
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
        let mut excluded = Restriction::default();
        excluded.unpublish_if(true, "scopewell.toml excludes it");
        let mut restricted: Vec<_> = self.exclude.iter().map(|path| (path.as_str(), excluded.clone())).collect();
        for fields in &self.audience {
            if let Some(key) =
                fields.keys().find(|key| !matches!(key.as_str(), "path" | "groups" | "visibility" | "public" | "draft"))
            {
                return Err(format!(
                    "[[audience]] has no key `{key}`; its keys are path, groups, visibility, public and draft"
                ));
            }
            let mut restriction = Restriction::default();
            restriction.read(fields, &[])?;
            let named =
                fields.get("path").map(|paths| paths.as_array().map_or(std::slice::from_ref(paths), Vec::as_slice));
            let named = named
                .and_then(|paths| paths.iter().map(Value::as_str).collect::<Option<Vec<_>>>())
                .filter(|_| fields.len() > 1);
            let named =
                named.ok_or("each [[audience]] needs a `path`, and `groups`, `visibility`, `public` or `draft`")?;
            restricted.extend(named.into_iter().map(|path| (path, restriction.clone())));
        }
        let rule = |(path, restriction): (&str, Restriction)| {
            let glob = if paths::join("", path).is_some_and(|path| path.is_empty()) { "**" } else { path };
            Ok(Rule {
                file: file.to_owned(),
                path: path.to_owned(),
                folder: self.folder.clone(),
                way_down: way_down.map(str::to_owned),
                anywhere: Pattern::typed(glob, true)?,
                from_top: Pattern::typed(glob, false)?,
                restriction,
                has_matched: AtomicBool::new(way_down.is_some()),
            })
        };
        restricted.into_iter().map(rule).collect()
    }
}

impl Rule {
    pub(crate) fn apply(&self, file: &str, restriction: &mut Restriction) {
        let Some(inside) = file.strip_prefix(&self.folder) else { return };
        let inside = [self.way_down.as_deref().unwrap_or_default(), inside].concat();
        // A rule for `plan.md` is for `plan.ar.md` too.
        let untranslated =
            format!("{}.{}", paths::without_extension(paths::without_extension(&inside)), paths::extension(&inside));
        let may_open = self.way_down.is_none() && self.from_top.covers(&inside);
        if may_open
            || (!self.restriction.is_open() && (self.anywhere.covers(&inside) || self.anywhere.covers(&untranslated)))
        {
            self.has_matched.store(true, Ordering::Relaxed);
            restriction.add(&self.restriction, may_open);
        }
    }

    pub(crate) fn warning_if_unused(&self) -> Option<Warning> {
        (!self.has_matched.load(Ordering::Relaxed))
            .then(|| Warning::new(&self.file, format!("`{}` matches no page; check its spelling", self.path)))
    }
}
