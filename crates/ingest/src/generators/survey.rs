//! The one interface to the generators, and what their modules share.

use scopewell_page::{Generator, Warning, WarningKind, paths};
use scopewell_scope::Version;
use serde_json::Value;

use crate::error::IngestError;
use crate::front_matter::parse_data;
use crate::glob::{GlobRules, Globs};
use crate::layout::{Layout, Role};
use crate::script::{Script, Setting, javascript_names};
use crate::settings::Settings;
use crate::tree::Tree;
use crate::unknowns::{Place, Unknowns};

pub(super) const EXCLUDED: Role = Role::LeftOut("the site's configuration excludes it");
pub(super) const FRAGMENT: Role = Role::LeftOut("it is a fragment or a template, not a page");
pub(super) const ERROR_PAGE: Role = Role::LeftOut("it is the site's page for errors");
pub(super) const LANGUAGE_NOT_BUILT: Role = Role::InHiddenEdition("the site does not build its language");

pub(crate) trait SiteReader: Sync {
    fn generator(&self) -> Generator;

    /// How the names of its configuration begin, in a site's own folder.
    fn configuration_names(&self) -> &'static [&'static str];

    /// The folder of the site that `file` shows to be this generator's.
    fn site_marked_by<'t>(&self, file: &'t str, tree: &Tree) -> Option<&'t str>;

    /// Whether a folder with no configuration has pages that were written for it.
    fn resembles(&self, _folder: &str, _tree: &Tree) -> bool {
        false
    }

    fn read(&self, survey: &Survey<'_>) -> Result<Layout, IngestError>;
}

/// A site whose configuration is being read.
#[derive(Clone, Copy)]
pub(crate) struct Survey<'a> {
    pub(crate) tree: &'a Tree,
    pub(crate) folder: &'a str,
    pub(crate) settings: &'a Settings,
    pub(crate) unknowns: &'a Unknowns,
    /// The one that the publisher named.
    pub(crate) version: Option<&'a Version>,
}

impl<'a> Survey<'a> {
    pub(super) fn path(&self, name: &str) -> String {
        format!("{}{name}", self.folder)
    }

    /// The first of these files that the site's folder has.
    pub(super) fn first_of(&self, names: &[&str]) -> Option<String> {
        names.iter().map(|name| self.path(name)).find(|file| self.tree.has_settings(file))
    }

    pub(super) fn text(&self, file: &str) -> Result<String, IngestError> {
        self.tree.settings_text(file).map_err(IngestError::in_file(file))
    }

    /// A file in JSON, TOML or YAML.
    pub(super) fn data(&self, file: &str) -> Result<Value, IngestError> {
        parse_data(file, &self.text(file)?).map_err(IngestError::in_file(file))
    }

    /// A file of data or a script that only orders pages. It is null if it is missing, and is named if it cannot be read.
    pub(super) fn menu(&self, file: &str) -> Value {
        if !self.tree.has_settings(file) {
            return Value::Null;
        }
        let data = match paths::extension(file).as_str() {
            "json" | "pages" | "yml" | "yaml" => self.data(file).unwrap_or_default(),
            _ => Script::read(self.tree, file, &self.unknowns.apart()).settings().known_data(),
        };
        if data.is_null() {
            self.note_unread_menu(&Place::of(file));
        }
        data
    }

    /// The same, for one setting of a script.
    pub(super) fn menu_in(&self, setting: &Setting<'_>) -> Value {
        let data = setting.known_data();
        if data.is_null() && setting.is_set() && setting.flag().is_none() {
            self.note_unread_menu(setting.place());
        }
        data
    }

    pub(super) fn note_unread_menu(&self, place: &Place) {
        let message = "this navigation cannot be read without a build, so the reader site lists its pages by folder";
        self.unknowns
            .note(Warning { line: place.line, ..Warning::new(&place.file, message) }.of_kind(WarningKind::Advice));
    }

    /// The first JavaScript or TypeScript file that has one of these names before its extension.
    pub(super) fn script(&self, stems: &[&str]) -> Option<Script<'a>> {
        let stems: Vec<_> = stems.iter().map(|stem| self.path(stem)).collect();
        Script::read_first(self.tree, stems.iter().flat_map(|stem| javascript_names(stem)), self.unknowns)
    }

    /// Read the Docs's configuration, and its folder.
    pub(super) fn hosting(&self) -> Option<(&'a str, Value)> {
        paths::folders_around(self.folder).find_map(|folder| {
            let file = Survey { folder, ..*self }.first_of(&[".readthedocs.yaml", ".readthedocs.yml"])?;
            Some((folder, self.data(&file).ok()?))
        })
    }

    /// Where a data file has a word.
    pub(super) fn place_of(&self, file: &str, word: &str) -> Place {
        Place::of_word(file, &self.tree.settings_text(file).unwrap_or_default(), word)
    }

    /// Says that a site is read by its generator's defaults.
    pub(super) fn note_missing_configuration(&self, generator: Generator) {
        if self.settings.layout.is_none() {
            let name = format!("{generator:?}").to_lowercase();
            let message = format!(
                "it is read as {generator}, though its configuration is not here to say what it hides; `layout = \
                 \"{name}\"` in scopewell.toml confirms that"
            );
            self.unknowns.note(Warning::new(self.folder, message).of_kind(WarningKind::Guess));
        }
    }

    /// Says that a folder of pages cannot be reached.
    pub(super) fn note_folder_outside(&self, place: &Place) {
        let message =
            "it has pages outside the folder that was named, which are left out; name the folder that holds both";
        self.unknowns.note(Warning { line: place.line, ..Warning::new(&place.file, message) });
    }

    /// The folder of pages that a setting chooses.
    pub(super) fn folder_in(&self, setting: &Setting<'_>, default: &str) -> Option<String> {
        let folder = setting.folder(self.folder, default);
        if folder.is_none() {
            self.note_folder_outside(setting.place());
        }
        folder
    }
}

/// Which files a list of picomatch globs takes, as the generators written in JavaScript read it.
#[derive(Debug, Default)]
pub(super) struct Selection {
    included: Globs,
    excluded: Globs,
}

impl Selection {
    /// `include` is a list in which `!` before a pattern excludes.
    pub(super) fn new(include: &Setting<'_>, default: &[&str]) -> Self {
        let mut patterns =
            include.shown_texts().unwrap_or_else(|| default.iter().map(|text| (*text).to_owned()).collect());
        patterns.retain(|pattern| !pattern.starts_with('!'));
        let possible = include.hidden_texts(default);
        let negated = possible.iter().filter_map(|pattern| pattern.strip_prefix('!'));
        Self { included: picomatch(include, patterns), excluded: picomatch(include, negated) }
    }

    pub(super) fn of(patterns: &[&str]) -> Self {
        Self { included: GlobRules::PICOMATCH.compile(patterns).unwrap_or_default(), excluded: Globs::default() }
    }

    pub(super) fn takes(&self, file: &str) -> bool {
        self.included.covers(file) && !self.excluded.covers(file)
    }
}

/// A setting's patterns. One that cannot be read is reported, since it may hide pages.
pub(super) fn picomatch(setting: &Setting<'_>, patterns: impl IntoIterator<Item = impl AsRef<str>>) -> Globs {
    let patterns =
        patterns.into_iter().map(|pattern| pattern.as_ref().trim_start_matches("./").trim_end_matches('/').to_owned());
    let is_readable =
        |pattern: &String| GlobRules::PICOMATCH.compile([pattern]).inspect_err(|cause| setting.reject(cause)).is_ok();
    GlobRules::PICOMATCH
        .compile(patterns.filter(is_readable))
        .inspect_err(|cause| setting.reject(cause))
        .unwrap_or_default()
}

/// The folder of a file that has one of these names before its extension.
pub(super) fn folder_if_named<'t>(file: &'t str, stems: &[&str]) -> Option<&'t str> {
    let (folder, name) = paths::split(file);
    stems.contains(&paths::without_extension(name)).then_some(folder)
}

/// `a/index` as `a/`, and any other path as it is.
pub(super) fn without_index(stem: &str) -> &str {
    match paths::split(stem) {
        (folder, "index") => folder,
        _ => stem,
    }
}

/// A route with a slash at its end, or with none. The top has its slash either way.
pub(super) fn with_trailing_slash(route: &str, has_slash: bool) -> String {
    format!("{}{}", route.trim_end_matches('/'), if has_slash { "/" } else { "" })
}

pub(super) fn text_at<'v>(data: &'v Value, pointer: &str) -> Option<&'v str> {
    data.pointer(pointer)?.as_str()
}

/// The items of a list, or the one value that stands for a list of itself.
pub(super) fn one_or_many(value: Option<&Value>) -> &[Value] {
    match value {
        None | Some(Value::Null) => &[],
        Some(Value::Array(items)) => items,
        Some(one) => std::slice::from_ref(one),
    }
}

pub(super) fn texts(value: Option<&Value>) -> impl Iterator<Item = &str> {
    one_or_many(value).iter().filter_map(Value::as_str)
}

/// A flag in any of YAML's spellings.
pub(super) fn flag_at(data: &Value, pointer: &str) -> Option<bool> {
    crate::restriction::flag(data.pointer(pointer)?)
}

/// Puts `over` on top of `base`. Tables are merged, and anything else is replaced.
pub(super) fn merge(base: &mut Value, over: Value) {
    match (base, over) {
        (Value::Object(base), Value::Object(over)) => {
            for (key, value) in over {
                merge(base.entry(key).or_insert(Value::Null), value);
            }
        }
        (base, over) => *base = over,
    }
}
