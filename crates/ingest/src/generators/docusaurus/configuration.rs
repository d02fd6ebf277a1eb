//! `docusaurus.config.*`.

use std::collections::BTreeMap;

use scopewell_page::language::language_named;
use scopewell_page::markdown::AnchorStyle;
use scopewell_page::{Generator, Warning, paths};
use scopewell_scope::Language;
use url::Url;

use super::CURRENT;
use crate::generators::survey::{Selection, Survey, picomatch};
use crate::glob::{GlobRules, Globs};
use crate::layout::site_url;
use crate::script::Setting;

const INCLUDED: [&str; 1] = ["**/*.{md,mdx}"];
const EXCLUDED: [&str; 3] = ["**/_*.{js,jsx,ts,tsx,md,mdx}", "**/_*/**", "**/__tests__/**"];

scopewell_page::patterns! {
    DOCS_PLUGIN = r"(?:\A|[/-])content-docs(?:\z|[/.])";
    MAKES_PAGES = r"typedoc|openapi-docs|redoc|remote-content|graphql-markdown|scalar";
}

#[derive(Default)]
pub(super) struct Configuration {
    /// The site's main documentation comes first.
    pub(super) instances: Vec<Instance>,
    pub(super) locales: Vec<Locale>,
    pub(super) main_language: Option<Language>,
    pub(super) site_url: Option<Url>,
    pub(super) base_path: String,
    pub(super) trailing_slash: Option<bool>,
    pub(super) anchors: AnchorStyle,
}

/// One use of the docs plugin.
pub(super) struct Instance {
    pub(super) id: String,
    /// Of its current version. `None` if that is outside the tree.
    pub(super) folder: Option<String>,
    pub(super) route: String,
    /// The file that orders its current version.
    pub(super) sidebars: Option<String>,
    pub(super) included: Selection,
    pub(super) excluded: Globs,
    pub(super) last_version: Option<String>,
    pub(super) version_paths: BTreeMap<String, String>,
    pub(super) drops_number_prefixes: bool,
    /// Those that the site marks `noindex`.
    pub(super) unindexed_versions: Vec<String>,
    builds_current: bool,
    builds_released: bool,
    only_versions: Option<Vec<String>>,
}

pub(super) struct Locale {
    pub(super) language: Language,
    pub(super) folder: String,
    /// What stands before its routes.
    pub(super) route: String,
    pub(super) is_main: bool,
    pub(super) is_built: bool,
}

impl Configuration {
    pub(super) fn read(survey: &Survey<'_>) -> Self {
        let Some(script) = survey.script(&["docusaurus.config"]) else {
            survey.note_missing_configuration(Generator::Docusaurus);
            let folder = survey.path("i18n/");
            let locales = survey.tree.folders_in(&folder).into_iter().filter_map(|name| Locale::usual(&folder, name));
            let instances = vec![Instance::usual(survey)];
            return Self { instances, locales: locales.collect(), anchors: AnchorStyle::GitHub, ..Self::default() };
        };
        let config = script.settings();
        let markdown = config.get("markdown");
        markdown.get("parseFrontMatter").report_as_code();
        markdown.get("preprocessor").report_as_code();
        let keeps_case = markdown.get("anchors").get("maintainCase").flag() == Some(true);
        let base_path = config.get("baseUrl").address().unwrap_or_default();
        let locales = locales(survey, &config.get("i18n"), &base_path);
        let main = locales.iter().find(|locale| locale.is_main);
        Self {
            instances: instances(survey, &config),
            main_language: main
                .filter(|_| config.get("i18n").get("defaultLocale").is_set())
                .map(|main| main.language.clone()),
            site_url: config.get("url").address().and_then(|url| site_url(&url)),
            trailing_slash: config.get("trailingSlash").flag(),
            anchors: if keeps_case { AnchorStyle::GitHubKeepingCase } else { AnchorStyle::GitHub },
            base_path,
            locales,
        }
    }
}

/// A preset's or a plugin's name, and its options.
fn named<'s>(entry: &Setting<'s>) -> (String, Setting<'s>) {
    let name = if entry.is_list() { entry.get("0") } else { entry.clone() };
    let text = name.text().or(name.external().map(str::to_owned)).unwrap_or_default();
    (text, entry.get(if entry.is_list() { "1" } else { "options" }))
}

/// A site's own wrapper of the docs plugin takes the same options.
fn is_docs_plugin(name: &str, options: &Setting<'_>) -> bool {
    DOCS_PLUGIN.is_match(name) || (name.contains("docs") && options.get("sidebarPath").is_set())
}

fn instances(survey: &Survey<'_>, config: &Setting<'_>) -> Vec<Instance> {
    let mut instances = Vec::new();
    for list in ["presets", "plugins"] {
        let entries = config.get(list);
        for entry in entries.items() {
            let Some(usual) = entry.alternatives().into_iter().find(|one| one.is_list() || one.text().is_some()) else {
                continue;
            };
            let (name, mut options) = named(&usual);
            if list == "presets" && (name.contains("classic") || options.get("docs").is_set()) {
                options = options.get("docs");
                if options.is_certain() && options.flag() == Some(false) {
                    continue;
                }
            } else if !is_docs_plugin(&name, &options) {
                if MAKES_PAGES.is_match(&name) {
                    survey.unknowns.build_only(entry.place(), &name, &format!("the plugin `{name}`"));
                }
                continue;
            }
            let id = options.get("id").text().unwrap_or_else(|| "default".to_owned());
            let may_be_off = options.alternatives().iter().any(|one| one.flag() == Some(false));
            if (may_be_off || !entry.is_certain()) && !survey.unknowns.is_settled(&id) {
                survey.unknowns.varying(entry.place(), &id);
            } else if options.flag() != Some(false)
                && (entry.is_certain() || entry.alternatives().first().is_some_and(Setting::is_list))
            {
                instances.push(Instance::read(survey, id, &options));
            }
        }
    }
    let is_unread = ["presets", "plugins"].iter().any(|list| {
        let entries = config.get(list);
        entries.is_computed()
            || entries.items().iter().any(|entry| entry.is_computed() || entry.get("1").get("path").is_set())
    });
    if instances.is_empty() && (is_unread || !(config.get("presets").is_set() || config.get("plugins").is_set())) {
        if is_unread {
            survey.unknowns.stop(
                config.get("presets").place(),
                "presets",
                "the docs plugin can hide pages, and its options were not found",
            );
        }
        instances.push(Instance::usual(survey));
    }
    let usual_folder = Some(survey.path("docs/"));
    instances.sort_by_key(|instance| (instance.id != "default", instance.folder != usual_folder));
    instances
}

fn locales(survey: &Survey<'_>, i18n: &Setting<'_>, base_path: &str) -> Vec<Locale> {
    let main = i18n.get("defaultLocale").moving().text().unwrap_or_else(|| "en".to_owned());
    let Some(folder) = i18n.get("path").folder(survey.folder, "i18n") else { return Vec::new() };
    // The list can hide nothing where there are no translations.
    let built =
        if survey.tree.has_under(&folder) { i18n.get("locales").shown_texts().unwrap_or_default() } else { Vec::new() };
    let mut locales: Vec<Locale> = Vec::new();
    for name in [&main].into_iter().chain(built.iter().filter(|name| **name != main)) {
        let config = i18n.get("localeConfigs").get(name);
        let language = language_named(name).or_else(|| language_named(&config.get("htmlLang").text()?));
        let Some(language) = language else {
            let message = format!("the locale `{name}` is left out, since it names no language; give it an `htmlLang`");
            survey.unknowns.note(Warning::new(&i18n.place().file, message));
            continue;
        };
        let usual_route = if *name == main { String::new() } else { format!("{name}/") };
        let route = config
            .get("baseUrl")
            .moving()
            .text()
            .map(|own| format!("{}/", own.strip_prefix(base_path).unwrap_or(&own)));
        locales.push(Locale {
            language,
            folder: paths::join_folder(&folder, &config.get("path").text().unwrap_or_else(|| name.clone()))
                .unwrap_or_default(),
            route: route.unwrap_or(usual_route),
            is_main: *name == main,
            is_built: config.get("translate").flag() != Some(false),
        });
    }
    let unlisted = survey.tree.folders_in(&folder).into_iter().filter_map(|name| Locale::usual(&folder, name));
    let unlisted: Vec<_> =
        unlisted.filter(|other| locales.iter().all(|locale| locale.folder != other.folder)).collect();
    locales.extend(unlisted.into_iter().map(|locale| Locale { is_built: false, ..locale }));
    locales
}

impl Locale {
    fn usual(i18n: &str, name: &str) -> Option<Self> {
        let (folder, route) = (format!("{i18n}{name}/"), format!("{name}/"));
        Some(Self { language: language_named(name)?, folder, route, is_main: false, is_built: true })
    }
}

impl Instance {
    fn usual(survey: &Survey<'_>) -> Self {
        // Many sites keep their current pages beside the site's folder.
        let folders = [survey.path("docs/"), format!("{}docs/", paths::split(survey.folder).0)];
        Self {
            id: "default".to_owned(),
            folder: folders.into_iter().find(|folder| survey.tree.has_under(folder)),
            route: "docs".to_owned(),
            sidebars: survey.first_of(&["sidebars.js", "sidebars.ts", "sidebars.json"]),
            included: Selection::of(&INCLUDED),
            excluded: GlobRules::PICOMATCH.compile(EXCLUDED).unwrap_or_default(),
            last_version: None,
            version_paths: BTreeMap::new(),
            drops_number_prefixes: true,
            unindexed_versions: Vec::new(),
            builds_current: true,
            builds_released: true,
            only_versions: None,
        }
    }

    fn read(survey: &Survey<'_>, id: String, options: &Setting<'_>) -> Self {
        let (exclude, path) = (options.get("exclude"), options.get("path"));
        let mut instance = Self {
            id,
            route: options.get("routeBasePath").moving().text().unwrap_or_else(|| "docs".to_owned()),
            sidebars: options.get("sidebarPath").file(survey.folder),
            included: Selection::new(&options.get("include"), &INCLUDED),
            excluded: picomatch(&exclude, exclude.hidden_texts(&EXCLUDED)),
            drops_number_prefixes: options.get("numberPrefixParser").moving().flag() != Some(false),
            builds_current: !options.get("includeCurrentVersion").hides_by_being(false),
            ..Self::usual(survey)
        };
        if path.is_set() {
            instance.folder = survey.folder_in(&path, "docs");
        }
        for plugins in ["beforeDefaultRemarkPlugins", "remarkPlugins", "rehypePlugins"] {
            options.get(plugins).report_own_plugins();
        }
        let versions = options.get("versions");
        for (name, version) in versions.entries() {
            if version.get("noIndex").flag() == Some(true) && !survey.settings.ignores("noindex") {
                instance.unindexed_versions.push(name.clone());
            }
            instance.version_paths.extend(version.get("path").moving().text().map(|path| (name, path)));
        }
        // These can hide and move nothing where no version has been released.
        if survey.tree.has(&survey.path(&instance.own("versions.json"))) {
            if !versions.has_known_keys() {
                survey.unknowns.moving(versions.place(), "versions");
            }
            instance.last_version = options.get("lastVersion").moving().text();
            instance.builds_released = !options.get("disableVersioning").hides_by_being(true);
            instance.only_versions = options.get("onlyIncludeVersions").shown_texts();
        }
        instance
    }

    /// The name that a file or a folder has for this instance.
    pub(super) fn own(&self, name: &str) -> String {
        if self.id == "default" { name.to_owned() } else { format!("{}_{name}", self.id) }
    }

    /// The way from a locale's folder to its translations of a version.
    pub(super) fn translations(&self, version: &str) -> String {
        let suffix = if self.id == "default" { String::new() } else { format!("-{}", self.id) };
        let folder = if version == CURRENT { CURRENT.to_owned() } else { format!("version-{version}") };
        format!("docusaurus-plugin-content-docs{suffix}/{folder}/")
    }

    pub(super) fn builds(&self, version: &str) -> bool {
        let is_listed = self.only_versions.as_ref().is_none_or(|only| only.iter().any(|name| name == version));
        is_listed && if version == CURRENT { self.builds_current } else { self.builds_released }
    }
}
