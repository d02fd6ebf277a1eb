//! Starlight: Astro's `docs` collection.

mod sidebar;

use std::collections::BTreeSet;

use icu_normalizer::ComposingNormalizerBorrowed;
use scopewell_page::language::{language_named, primary_language};
use scopewell_page::markdown::AnchorStyle;
use scopewell_page::{Generator, paths};

use super::survey::{
    ERROR_PAGE, EXCLUDED, FRAGMENT, Selection, SiteReader, Survey, folder_if_named, with_trailing_slash, without_index,
};
use crate::error::IngestError;
use crate::format::Format;
use crate::front_matter::FrontMatter;
use crate::layout::{Conventions, Entry, Layout, Mount, PageSource, Role, site_url};
use crate::redirects::Redirects;
use crate::script::{Script, Setting};
use crate::tree::Tree;

const EXTENSIONS: [&str; 2] = ["md", "mdx"];

scopewell_page::patterns! {
    MAKES_PAGES = r"starlight-(?:openapi|typedoc|obsidian|changelogs)";
    MAY_HIDE_PAGES = r"starlight-[\w-]*(?:draft|auth|private|hid)";
}

pub(super) struct Starlight;

#[derive(Default)]
struct Site {
    /// Set where the site's own patterns choose its pages.
    selection: Option<Selection>,
    /// A collection with no loader skips folders that begin with `_`, as well as files.
    has_loader: bool,
    /// Routes at which the site has a redirect or a page of Astro's own, without their slashes.
    taken: BTreeSet<String>,
    ends_in_html: bool,
    drops_trailing_slash: bool,
}

impl SiteReader for Starlight {
    fn generator(&self) -> Generator {
        Generator::Starlight
    }

    fn configuration_names(&self) -> &'static [&'static str] {
        &["astro.config."]
    }

    fn site_marked_by<'t>(&self, file: &'t str, tree: &Tree) -> Option<&'t str> {
        let is_starlight = |folder: &&str| {
            tree.has_under(&format!("{folder}src/content/docs/"))
                || tree.text(file).is_ok_and(|text| text.contains("@astrojs/starlight"))
        };
        let by_pages = || folder_if_named(file, &["index"])?.strip_suffix("src/content/docs/");
        folder_if_named(file, &["astro.config"]).filter(is_starlight).or_else(by_pages)
    }

    fn read(&self, survey: &Survey<'_>) -> Result<Layout, IngestError> {
        let script = survey.script(&["astro.config"]);
        let config = script.as_ref().map(Script::settings);
        let source = match &config {
            Some(config) => survey.folder_in(&config.get("srcDir"), "src"),
            None => {
                survey.note_missing_configuration(Generator::Starlight);
                Some(survey.path("src/"))
            }
        };
        let mut site = Site::default();
        let pages = format!("{}pages/", source.as_deref().unwrap_or_default());
        let own_pages = survey
            .tree
            .under(&pages)
            .map(|file| without_index(paths::without_extension(file.split_at(pages.len()).1)).to_owned());
        let redirects = config.iter().flat_map(|config| config.get("redirects").entries()).map(|(from, _)| from);
        site.taken = own_pages.chain(redirects).map(|route| route.trim_matches('/').to_owned()).collect();
        let folder = source.and_then(|source| site.read_collection(survey, &source));
        if let Some(config) = &config {
            site.ends_in_html =
                config.get("build").get("format").moving().text().is_some_and(|format| format == "file");
            site.drops_trailing_slash = config.get("trailingSlash").text().is_some_and(|slash| slash == "never");
        }
        let mut layout = Layout::new(Generator::Starlight, survey.folder, site);
        (layout.mounts, layout.anchors) = (Vec::from_iter(folder.map(Mount::at)), AnchorStyle::SmartGitHub);
        if let Some((script, config)) = script.as_ref().zip(config) {
            layout.site_url = config.get("site").address().and_then(|url| site_url(&url));
            layout.base_path = config.get("base").address().unwrap_or_default();
            layout.redirects =
                Redirects::new(config.get("redirects").entries().into_iter().filter_map(|(from, to)| {
                    let to = to.text().or_else(|| to.get("destination").text())?;
                    Some((from, scopewell_page::Origin::route_under(&to, &layout.base_path)?.to_owned()))
                }));
            let options = script.arguments_to(|name| name == "@astrojs/starlight").pop();
            read_languages(
                options.as_ref().filter(|options| options.get("locales").is_set()).unwrap_or(&config.get("i18n")),
                &mut layout,
            );
            config.get("markdown").get("remarkPlugins").report_own_plugins();
            if let Some(options) = &options {
                report_plugins(survey, options);
                read_sidebar(&survey.menu_in(&options.get("sidebar")), &mut layout);
            }
        }
        Ok(layout)
    }
}

/// From Starlight's options or Astro's `i18n`.
fn read_languages(options: &Setting<'_>, layout: &mut Layout) {
    let locales = options.get("locales");
    let listed = locales.items().into_iter().filter_map(|locale| Some((locale.text()?, locale)));
    for (name, locale) in locales.entries().into_iter().chain(listed).filter(|(name, _)| name != "root") {
        let language = language_named(&name).or_else(|| language_named(&locale.get("lang").text()?));
        layout.languages.extend(language.map(|language| (name, language)));
    }
    let by_name = options.get("defaultLocale").text().and_then(|name| layout.languages.get(&name).cloned());
    layout.main_language = locales.get("root").get("lang").text().and_then(|tag| primary_language(&tag)).or(by_name);
}

/// The languages share it. Each but the site's root language has a folder.
fn read_sidebar(listed: &serde_json::Value, layout: &mut Layout) {
    for Mount { folder, .. } in &layout.mounts {
        layout.menu.add(&sidebar::items(listed, folder, ""));
        for locale in layout.languages.keys() {
            layout.menu.add(&sidebar::items(listed, &format!("{folder}{locale}/"), locale));
        }
    }
}

fn report_plugins(survey: &Survey<'_>, options: &Setting<'_>) {
    let middleware = options.get("routeMiddleware");
    let files = middleware
        .items()
        .into_iter()
        .chain([middleware.clone()])
        .filter_map(|file| paths::join(survey.folder, &file.text()?));
    if files.filter_map(|file| survey.tree.settings_text(&file).ok()).any(|text| text.contains("noindex")) {
        middleware.report_as_code();
    }
    for plugin in options.get("plugins").items() {
        let name = plugin.external().unwrap_or_default().trim_end_matches("()");
        if MAKES_PAGES.is_match(name) {
            survey.unknowns.build_only(plugin.place(), name, &format!("the plugin `{name}`"));
        } else if MAY_HIDE_PAGES.is_match(name) {
            survey.unknowns.may_hide(plugin.place(), name, &format!("the plugin `{name}`"));
        }
    }
}

impl Site {
    /// Gives the collection's folder.
    fn read_collection(&mut self, survey: &Survey<'_>, source: &str) -> Option<String> {
        let usual = Some(format!("{source}content/docs/"));
        let Some(script) = (Survey { folder: source, ..*survey }).script(&["content.config", "content/config"]) else {
            return usual;
        };
        let Some(definition) = script.settings().get("collections").get("docs").arguments().pop() else { return usual };
        let loader = definition.get("loader");
        let Some(name) = loader.external() else {
            loader.report_as_code();
            return usual;
        };
        self.has_loader = true;
        let options = loader.arguments().pop();
        if let Some(options) = &options {
            options.get("generateId").moving();
        }
        match options {
            _ if name.ends_with("loaders.docsLoader()") => usual,
            Some(options) if name == "astro/loaders.glob()" => {
                self.selection = Some(Selection::new(&options.get("pattern"), &[]));
                survey.folder_in(&options.get("base"), ".")
            }
            _ => {
                survey.unknowns.hiding(loader.place(), "loader");
                usual
            }
        }
    }
}

impl Conventions for Site {
    fn role(&self, entry: Entry<'_>) -> Role {
        let is_fragment = match &self.selection {
            Some(_) => false,
            None if self.has_loader => paths::split(entry.inside).1.starts_with('_'),
            None => entry.names().any(|name| name.starts_with('_')),
        };
        if is_fragment {
            FRAGMENT
        } else if !EXTENSIONS.contains(&entry.extension()) {
            entry.api_or_other()
        } else if self.selection.as_ref().is_some_and(|selection| !selection.takes(entry.inside)) {
            EXCLUDED
        } else if entry.stem() == "404" {
            ERROR_PAGE
        } else {
            Role::Page(Format::Markdown)
        }
    }

    fn restrict_by_content(&self, entry: Entry<'_>, page: &mut PageSource<'_>) -> Result<(), String> {
        let route = self.route(entry, page.front_matter, "").unwrap_or_default();
        page.restriction.is_partial |= self.taken.contains(route.trim_end_matches(".html").trim_matches('/'));
        // Starlight builds its page for errors at such an address.
        page.restriction.is_partial |=
            page.front_matter.text("slug").is_some_and(|slug| slug.len() > 1 && slug.starts_with('/'));
        Ok(())
    }

    fn name_in_menu(&self, entry: Entry<'_>, front_matter: &FrontMatter) -> String {
        format!("{}{}", entry.mount.folder, slug(entry, front_matter))
    }

    fn route(&self, entry: Entry<'_>, front_matter: &FrontMatter, _title: &str) -> Option<String> {
        Some(match slug(entry, front_matter).as_str() {
            "" => String::new(),
            id if self.ends_in_html => format!("{id}.html"),
            id => with_trailing_slash(id, !self.drops_trailing_slash),
        })
    }
}

/// With no slash at either end.
fn slug(entry: Entry<'_>, front_matter: &FrontMatter) -> String {
    let id = front_matter.text("slug").unwrap_or_else(|| {
        let stem = ComposingNormalizerBorrowed::new_nfc().normalize(entry.stem());
        stem.split('/').map(|name| AnchorStyle::GitHub.slug(name)).collect::<Vec<_>>().join("/")
    });
    without_index(id.trim_matches('/')).trim_end_matches('/').to_owned()
}
