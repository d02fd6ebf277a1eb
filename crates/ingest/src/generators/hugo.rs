//! Hugo: its mounts, languages, bundles and dates. Its `cascade` is read with the other restrictions of a folder.

mod configuration;
mod mounts;
mod routes;

use regex::Regex;
use scopewell_page::language::{language_code, language_named};
use scopewell_page::markdown::AnchorStyle;
use scopewell_page::{Generator, paths};
use serde_json::Value;

use self::mounts::Filter;
use self::routes::Routes;
use super::survey::{
    EXCLUDED, FRAGMENT, LANGUAGE_NOT_BUILT, SiteReader, Survey, flag_at, folder_if_named, text_at, texts,
};
use super::templates;
use crate::dialect::Dialect;
use crate::error::IngestError;
use crate::format::Format;
use crate::front_matter::FrontMatter;
use crate::layout::{Conventions, Entry, Layout, Mount, PageSource, Role, site_url};
use crate::restriction::Restriction;
use crate::tree::Tree;
use crate::unknowns::Place;

/// The fields that give each date, in order, unless the site names others.
const PUBLISH_DATES: [&str; 4] = ["publishdate", "pubdate", "published", "date"];
const EXPIRY_DATES: [&str; 2] = ["expirydate", "unpublishdate"];
const DATES: [&str; 6] = ["date", "publishdate", "pubdate", "published", "lastmod", "modified"];

pub(super) struct Hugo;

struct Site {
    /// With every key in lower case.
    config: Value,
    has_configuration: bool,
    layouts: String,
    /// One for each mount, with the key of its language if it has one.
    mounts: Vec<(Filter, Option<String>)>,
    folders: Vec<Mount>,
    ignored: Vec<Regex>,
    main_language: String,
    disabled_languages: Vec<String>,
}

/// A file's place in the site's own tree of content.
struct Content<'a> {
    folder: String,
    /// Without its language or extension.
    name: &'a str,
    language: String,
}

impl SiteReader for Hugo {
    fn generator(&self) -> Generator {
        Generator::Hugo
    }

    fn configuration_names(&self) -> &'static [&'static str] {
        &["hugo.", "config.toml", "config.y", "config.json"]
    }

    fn site_marked_by<'t>(&self, file: &'t str, tree: &Tree) -> Option<&'t str> {
        let folder = folder_if_named(file, &["hugo", "config"]).filter(|_| configuration::is_data(file))?;
        if let Some(site) = folder.strip_suffix("config/_default/") {
            return Some(site);
        } else if paths::split(file).1.starts_with("hugo.") {
            return (!folder.contains("config/")).then_some(folder);
        }
        // Zola's configuration has the same name, and its own spelling of this key.
        let text = tree.text(file).unwrap_or_default().to_lowercase();
        let has_content =
            tree.has_under(&format!("{folder}content/")) || (text.contains("baseurl") && text.contains("content"));
        (has_content && !text.lines().any(|line| line.starts_with("base_url"))).then_some(folder)
    }

    fn resembles(&self, folder: &str, tree: &Tree) -> bool {
        tree.under(folder).any(|file| paths::split(file).1 == "_index.md")
    }

    fn read(&self, survey: &Survey<'_>) -> Result<Layout, IngestError> {
        let (file, config) = configuration::read(survey)?;
        if file.is_none() {
            survey.note_missing_configuration(Generator::Hugo);
        }
        let (mounts, filters): (Vec<_>, _) = mounts::read(survey, file.as_deref(), &config)?.into_iter().unzip();
        let ignored = texts(config.get("ignorefiles")).map(Regex::new).collect::<Result<_, _>>();
        let languages = || config.get("languages").and_then(Value::as_object).into_iter().flatten();
        let switched_off = languages().filter(|(_, language)| flag_at(language, "/disabled") == Some(true));
        let disabled = switched_off.map(|(name, _)| name.as_str()).chain(texts(config.get("disablelanguages")));
        let site = Site {
            has_configuration: file.is_some(),
            layouts: survey.path("layouts/"),
            mounts: filters,
            folders: mounts.clone(),
            ignored: ignored.map_err(|error| IngestError::in_file("the site's `ignoreFiles`")(error.to_string()))?,
            main_language: configuration::main_language(&config),
            disabled_languages: disabled.map(str::to_lowercase).collect(),
            config: config.clone(),
        };
        let layout = Layout {
            mounts,
            dialect: Dialect::Hugo,
            drops_html_blocks: file.is_some()
                && flag_at(&config, "/markup/goldmark/renderer/unsafe") != Some(true)
                && config.pointer("/markup/_merge").is_none(),
            anchors: anchors(&config),
            main_language: text_at(&config, "/defaultcontentlanguage").and_then(language_named),
            languages: languages().filter_map(|(name, _)| Some((name.clone(), language_named(name)?))).collect(),
            site_url: text_at(&config, "/baseurl").and_then(site_url),
            parameters: config.get("params").and_then(Value::as_object).cloned().unwrap_or_default(),
            cascade: configuration::cascades(&config),
            ..Layout::new(Generator::Hugo, survey.folder, site)
        };
        let files = layout.mounts.iter().flat_map(|mount| survey.tree.under(&mount.folder));
        for file in files.filter(|file| file.ends_with(".gotmpl") && survey.tree.is_named(file)) {
            survey.unknowns.build_only(&Place::of(file), paths::split(file).1, "this content adapter");
        }
        Ok(layout)
    }
}

fn anchors(config: &Value) -> AnchorStyle {
    let parser = |key: &str| text_at(config, &format!("/markup/goldmark/parser/{key}"));
    match parser("autoidtype").or(parser("autoheadingidtype")) {
        Some("github-ascii") => AnchorStyle::HugoAscii,
        Some("blackfriday") => AnchorStyle::Blackfriday,
        _ => AnchorStyle::Hugo,
    }
}

impl Site {
    fn content<'a>(&self, entry: Entry<'a>) -> Content<'a> {
        let (folder, name) = paths::split(entry.stem());
        let is_language = |suffix: &str| {
            let suffix = suffix.to_lowercase();
            suffix == self.main_language
                || self.config.pointer(&format!("/languages/{suffix}")).is_some()
                || (!self.has_configuration && language_code(&suffix).is_some())
        };
        let of_mount = self.mounts.get(entry.mount.part).and_then(|(_, language)| language.as_deref());
        let (name, language) = match name.rsplit_once('.').filter(|(_, suffix)| is_language(suffix)) {
            Some(split) => split,
            None => (name, of_mount.unwrap_or(&self.main_language)),
        };
        Content { folder: format!("{}{folder}", entry.mount.route_prefix), name, language: language.to_lowercase() }
    }

    /// Whether an earlier mount of the same language has a file at the same place.
    fn is_covered(&self, entry: Entry<'_>) -> bool {
        let place = format!("{}{}", entry.mount.route_prefix, entry.inside);
        let mut earlier = self.folders.iter().zip(&self.mounts).take(entry.mount.part);
        earlier.any(|(mount, (filter, _))| {
            let inside = place.strip_prefix(&mount.route_prefix).filter(|_| mount.language == entry.mount.language);
            inside.is_some_and(|inside| entry.tree.has(&format!("{}{inside}", mount.folder)) && filter.admits(inside))
        })
    }

    /// The template that a page chooses by its `type` or its `layout`, if the site has it.
    fn own_template(&self, entry: Entry<'_>, front_matter: &FrontMatter) -> Option<String> {
        let (kind, layout) = (front_matter.text("type"), front_matter.text("layout"));
        let usual = if self.content(entry).kind() == "page" { "single" } else { "list" };
        let of_kind = kind.map(|kind| format!("{kind}/{}", layout.as_deref().unwrap_or(usual)));
        let named = layout.iter().flat_map(|layout| [format!("_default/{layout}"), layout.clone()]);
        of_kind.into_iter().chain(named).find_map(|name| entry.tree.text(&format!("{}{name}.html", self.layouts)).ok())
    }

    /// The first of a page's fields that gives a date, by the site's own list or else by `usual`.
    fn date<'f>(&self, kind: &str, usual: &[&str], front_matter: &'f FrontMatter) -> Option<&'f Value> {
        let mut keys: Vec<_> = texts(self.config.pointer(&format!("/frontmatter/{kind}"))).collect();
        if keys.is_empty() {
            keys.push(":default");
        }
        let mut keys = keys.iter().flat_map(|key| if *key == ":default" { usual } else { std::slice::from_ref(key) });
        keys.find_map(|key| {
            front_matter.field(key).filter(|value| !value.is_null() && !value.is_boolean() && **value != "")
        })
    }
}

impl Content<'_> {
    fn kind(&self) -> &'static str {
        match (self.folder.as_str(), self.name) {
            ("", "_index" | "index") => "home",
            (_, "_index") => "section",
            _ => "page",
        }
    }
}

impl Conventions for Site {
    fn role(&self, entry: Entry<'_>) -> Role {
        let content = self.content(entry);
        let is_admitted = self.mounts.get(entry.mount.part).is_some_and(|(filter, _)| filter.admits(entry.inside));
        if !is_admitted || entry.names().any(|name| name.starts_with('#') || name.ends_with('~')) {
            return EXCLUDED;
        } else if !self.has_configuration && entry.names().any(|name| name == "_includes") {
            return FRAGMENT;
        }
        let format = match entry.extension().to_ascii_lowercase().as_str() {
            "md" | "markdown" | "mdown" => Format::Markdown,
            "html" | "htm" => Format::Html,
            "rst" => Format::Rst,
            _ => return entry.api_or_other(),
        };
        if self.disabled_languages.contains(&content.language) {
            LANGUAGE_NOT_BUILT
        } else if self.is_covered(entry) {
            Role::LeftOut("an earlier mount has a file in its place")
        } else if texts(self.config.get("disablekinds")).any(|kind| kind.eq_ignore_ascii_case(content.kind())) {
            Role::LeftOut("the site builds no pages of its kind")
        } else {
            Role::Page(format)
        }
    }

    fn restrict_by_place(&self, entry: Entry<'_>, restriction: &mut Restriction) -> Result<(), String> {
        // Hugo gives these the whole path of each file and folder.
        let path = format!("/{}", entry.file);
        let folders = paths::folders_around(&path).map(|folder| folder.trim_end_matches('/'));
        let is_ignored = folders.chain([&*path]).any(|path| self.ignored.iter().any(|pattern| pattern.is_match(path)));
        restriction.unpublish_if(is_ignored, "the site's configuration ignores it");
        Ok(())
    }

    fn restrict_by_content(&self, entry: Entry<'_>, page: &mut PageSource<'_>) -> Result<(), String> {
        let front_matter = &*page.front_matter;
        if flag_at(&self.config, "/buildfuture") != Some(true) {
            let by_name = Routes::new(self).date_in_name(entry).map(|(date, _)| Value::from(date));
            let start = self.date("publishdate", &PUBLISH_DATES, front_matter).or(by_name.as_ref());
            if let Some(start) = start.or_else(|| self.date("date", &DATES, front_matter)) {
                page.restriction.read_start("date", start)?;
            }
        }
        if let Some(end) = self.date("expirydate", &EXPIRY_DATES, front_matter) {
            page.restriction.read_end("expiryDate", end)?;
        }
        let of_kind = || self.config.pointer(&format!("/outputs/{}", self.content(entry).kind()));
        let outputs = front_matter.field("outputs").or_else(of_kind);
        page.restriction.is_partial |=
            outputs.is_some() && !texts(outputs).any(|output| output.eq_ignore_ascii_case("html"));
        if let Some(template) = self.own_template(entry, front_matter) {
            templates::restrict_by(&template, page.restriction);
        }
        let build = front_matter.field("build").or_else(|| front_matter.field("_build"));
        let is_unlisted =
            build.and_then(|build| build.get("list")).is_some_and(|list| list == "never" || list == false);
        page.restriction
            .unpublish_if(is_unlisted && !page.restriction.is_partial, "its site keeps it out of every list");
        Ok(())
    }

    fn is_bundle(&self, entry: Entry<'_>) -> bool {
        let folder = paths::split(entry.inside).0.trim_end_matches('/');
        let is_top = (folder.is_empty() && entry.mount.route_prefix.is_empty()) || language_code(folder).is_some();
        let is_section = entry.tree.has_under(&format!("{}_index.", paths::split(entry.file).0));
        paths::split(entry.file).1.starts_with("index.") && !is_top && !is_section
    }

    fn lets_pages_override(&self) -> bool {
        true
    }

    fn route(&self, entry: Entry<'_>, front_matter: &FrontMatter, title: &str) -> Option<String> {
        Routes::new(self).route(entry, front_matter, title)
    }
}
