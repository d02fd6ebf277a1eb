//! VitePress: every Markdown file under `srcDir` that is not excluded.

mod sidebar;

use scopewell_page::language::{language_named, primary_language};
use scopewell_page::markdown::AnchorStyle;
use scopewell_page::{Generator, paths};
use serde_json::Value;

use super::rewrites::Rewrites;
use super::survey::{ERROR_PAGE, EXCLUDED, SiteReader, Survey, picomatch, without_index};
use crate::dialect::Dialect;
use crate::error::IngestError;
use crate::format::Format;
use crate::front_matter::FrontMatter;
use crate::glob::Globs;
use crate::layout::{Conventions, Entry, Layout, Mount, Role, site_url};
use crate::script::Setting;
use crate::tree::Tree;
use crate::unknowns::Place;

/// Of configurations that extend one another.
const MAX_EXTENDED: usize = 8;

scopewell_page::patterns! {
    DYNAMIC = r"\[\w+\].*\.md\z";
}

pub(super) struct VitePress;

#[derive(Default)]
struct Site {
    excluded: Vec<Globs>,
    /// The folders of locales that are marked `noindex`.
    unindexed: Vec<String>,
    rewrites: Rewrites,
    has_clean_urls: bool,
}

impl SiteReader for VitePress {
    fn generator(&self) -> Generator {
        Generator::VitePress
    }

    fn configuration_names(&self) -> &'static [&'static str] {
        &[".vitepress"]
    }

    fn site_marked_by<'t>(&self, file: &'t str, _tree: &Tree) -> Option<&'t str> {
        let (folder, name) = paths::split(file);
        (name == ".vitepress").then_some(folder)
    }

    fn read(&self, survey: &Survey<'_>) -> Result<Layout, IngestError> {
        let mut layout = match survey.script(&[".vitepress/config/index", ".vitepress/config"]) {
            Some(script) => configured(survey, &script.settings()),
            None => Layout::new(Generator::VitePress, survey.folder, Site::default()),
        };
        (layout.dialect, layout.anchors) = (Dialect::VitePress, AnchorStyle::VitePress);
        for Mount { folder, .. } in &layout.mounts {
            for file in survey.tree.under(folder).filter(|file| sidebar::is_in(file, survey.tree)) {
                let config = survey.menu(file);
                layout
                    .menu
                    .add(&sidebar::items(config.pointer("/themeConfig/sidebar").unwrap_or(&Value::Null), folder));
            }
        }
        let files = layout.mounts.iter().flat_map(|mount| survey.tree.under(&mount.folder));
        for file in files.filter(|file| DYNAMIC.is_match(file) && survey.tree.is_named(file)) {
            survey.unknowns.build_only(&Place::of(file), "dynamic routes", "this template");
        }
        Ok(layout)
    }
}

fn configured(survey: &Survey<'_>, config: &Setting<'_>) -> Layout {
    let extended = |config: &Setting<'_>| config.get("extends").is_set();
    let layers = std::iter::successors(Some(config.clone()), |config| extended(config).then(|| config.get("extends")));
    let layers: Vec<_> = layers.take(MAX_EXTENDED).collect();
    let setting =
        |key: &str| layers.iter().map(|layer| layer.get(key)).find(Setting::is_set).unwrap_or_else(|| config.get(key));
    let excluded =
        layers.iter().map(|layer| layer.get("srcExclude")).map(|list| picomatch(&list, list.hidden_texts(&[])));
    let locales = setting("locales");
    let is_unindexed = |locale: &Setting<'_>| {
        let mut tags = locale.get("head").items().into_iter().map(|tag| tag.get("1"));
        tags.any(|tag| {
            tag.get("name").text().is_some_and(|name| name == "robots")
                && tag.get("content").text().is_some_and(|content| content.contains("noindex"))
        })
    };
    let unindexed =
        locales.entries().into_iter().filter(|(_, locale)| is_unindexed(locale) && !survey.settings.ignores("robots"));
    for hook in ["transformPageData", "transformHead", "transformHtml"] {
        setting(hook).report_as_code_that_may("noindex");
    }
    setting("markdown").get("anchor").get("slugify").moving();
    let site = Site {
        unindexed: unindexed.map(|(name, _)| format!("{name}/")).collect(),
        excluded: excluded.collect(),
        rewrites: Rewrites::read(&setting("rewrites"), survey.unknowns),
        has_clean_urls: setting("cleanUrls").moving().flag() == Some(true),
    };
    let mut layout = Layout::new(Generator::VitePress, survey.folder, site);
    layout.mounts = Vec::from_iter(survey.folder_in(&setting("srcDir"), ".").map(Mount::at));
    let themes =
        locales.entries().into_iter().map(|(_, locale)| locale.get("themeConfig")).chain([setting("themeConfig")]);
    for theme in themes {
        for mount in &layout.mounts {
            layout.menu.add(&sidebar::items(&survey.menu_in(&theme.get("sidebar")), &mount.folder));
        }
    }
    layout.base_path = setting("base").address().unwrap_or_default();
    layout.site_url = setting("sitemap").get("hostname").text().and_then(|url| site_url(&url));
    let main = locales.get("root").get("lang").text().or_else(|| setting("lang").text());
    layout.main_language = main.and_then(|tag| primary_language(&tag));
    for (name, locale) in locales.entries().into_iter().filter(|(name, _)| name != "root") {
        let language = language_named(&name).or_else(|| language_named(&locale.get("lang").text()?));
        layout.languages.extend(language.map(|language| (name, language)));
    }
    layout
}

impl Conventions for Site {
    fn role(&self, entry: Entry<'_>) -> Role {
        let is_built_output = paths::split(entry.inside).0.split('/').any(|name| name == "dist");
        if is_built_output || self.excluded.iter().any(|globs| globs.covers(entry.inside)) {
            return EXCLUDED;
        }
        match entry.extension() {
            "md" if DYNAMIC.is_match(entry.inside) => Role::LeftOut("it is a template for pages that a script lists"),
            "md" if self.unindexed.iter().any(|folder| entry.inside.starts_with(folder)) => {
                Role::InHiddenEdition("its language is marked `noindex`")
            }
            "md" if entry.inside == "404.md" => ERROR_PAGE,
            "md" => Role::Page(Format::Markdown),
            _ if entry.inside.starts_with("public/") && entry.api_or_other() == Role::Other => {
                Role::LeftOut("the site copies it as it is")
            }
            _ => entry.api_or_other(),
        }
    }

    fn name_in_menu(&self, entry: Entry<'_>, _front_matter: &FrontMatter) -> String {
        format!("{}{}", entry.mount.folder, paths::without_extension(&self.rewrites.apply(entry.inside)))
    }

    fn route(&self, entry: Entry<'_>, _front_matter: &FrontMatter, _title: &str) -> Option<String> {
        let path = self.rewrites.apply(entry.inside);
        let route = without_index(paths::without_extension(&path));
        let is_folder = route.is_empty() || route.ends_with('/');
        Some(if is_folder || self.has_clean_urls { route.to_owned() } else { format!("{route}.html") })
    }
}
