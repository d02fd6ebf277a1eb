//! Nextra: `pages/` in versions 2 and 3, and `content/` and `app/` in version 4.

use scopewell_page::language::{language_code, language_named};
use scopewell_page::markdown::{AnchorStyle, Kind, lines};
use scopewell_page::{Generator, paths};

use super::folder_menus;
use super::next::{self, NextSettings};
use super::survey::{ERROR_PAGE, FRAGMENT, LANGUAGE_NOT_BUILT, SiteReader, Survey, folder_if_named, without_index};
use crate::dialect::Dialect;
use crate::error::IngestError;
use crate::format::Format;
use crate::front_matter::FrontMatter;
use crate::layout::{Conventions, Entry, Layout, Mount, PageSource, Role};
use crate::redirects::Redirects;
use crate::tree::Tree;

/// A mount's part is its position here.
const FOLDERS: [(&str, Router); 3] = [("content/", Router::Content), ("pages/", Router::Pages), ("app/", Router::App)];

scopewell_page::patterns! {
    NO_INDEX = r#"(?ms)^export const metadata\b.{0,600}?\brobots["']?\s*:\s*(?:\{[^{}]*\bindex["']?\s*:\s*false|["'][^"']*noindex)"#;
}

pub(super) struct Nextra;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Router {
    Content,
    Pages,
    App,
}

#[derive(Default)]
struct Site {
    next: NextSettings,
    content_route: String,
    locales: Vec<String>,
    main_locale: String,
}

impl SiteReader for Nextra {
    fn generator(&self) -> Generator {
        Generator::Nextra
    }

    fn configuration_names(&self) -> &'static [&'static str] {
        &["next.config."]
    }

    fn site_marked_by<'t>(&self, file: &'t str, tree: &Tree) -> Option<&'t str> {
        folder_if_named(file, &["next.config"]).filter(|_| tree.text(file).is_ok_and(|text| text.contains("nextra")))
    }

    fn read(&self, survey: &Survey<'_>) -> Result<Layout, IngestError> {
        let mut site = Site::default();
        if let Some(script) = survey.script(&["next.config"]) {
            let config = next::configuration(&script);
            let options = script.arguments_to(|name| name == "nextra").pop();
            site = Site {
                next: NextSettings::read(&config),
                content_route: options
                    .and_then(|options| options.get("contentDirBasePath").moving().text())
                    .unwrap_or_default(),
                locales: config.get("i18n").get("locales").shown_texts().unwrap_or_default(),
                main_locale: config.get("i18n").get("defaultLocale").moving().text().unwrap_or_default(),
            };
        }
        next::report_middleware(survey);
        let mounts = FOLDERS.iter().enumerate().filter_map(|(part, (name, _))| {
            let mut folders = [survey.path(name), survey.path(&format!("src/{name}"))].into_iter();
            Some(Mount { part, ..Mount::at(folders.find(|folder| survey.tree.has_under(folder))?) })
        });
        let mounts = Vec::from_iter(mounts);
        Ok(Layout {
            menu: folder_menus::of_nextra(survey, &mounts),
            mounts,
            dialect: Dialect::CommonMark,
            anchors: AnchorStyle::Nextra,
            base_path: site.next.base_path.clone(),
            redirects: Redirects::new(site.next.moved.clone()),
            main_language: language_named(&site.main_locale),
            languages: site.locales.iter().filter_map(|name| Some((name.clone(), language_named(name)?))).collect(),
            ..Layout::new(Generator::Nextra, survey.folder, site)
        })
    }
}

impl Site {
    fn lists(&self, locale: &str) -> bool {
        self.locales.iter().any(|listed| listed == locale)
    }
}

fn router_of(entry: Entry<'_>) -> Router {
    FOLDERS.get(entry.mount.part).map_or(Router::Content, |(_, router)| *router)
}

impl Conventions for Site {
    fn role(&self, entry: Entry<'_>) -> Role {
        if !matches!(entry.extension(), "md" | "mdx") {
            return entry.api_or_other();
        }
        let (first, name) = (entry.names().next().unwrap_or_default(), paths::split(entry.stem()).1);
        match router_of(entry) {
            Router::App if name != "page" || entry.names().any(|name| name.starts_with('_')) => FRAGMENT,
            Router::Pages if matches!(name, "_app" | "_document" | "_error") || first == "api" => FRAGMENT,
            Router::Pages if matches!(entry.stem(), "404" | "500") => ERROR_PAGE,
            Router::App | Router::Pages if entry.names().any(|name| name.starts_with('[')) => {
                Role::LeftOut("it is a template for pages that a script lists")
            }
            Router::Pages
                if !self.locales.is_empty()
                    && name
                        .rsplit_once('.')
                        .is_some_and(|(_, last)| !self.lists(last) && language_code(last).is_some()) =>
            {
                LANGUAGE_NOT_BUILT
            }
            Router::Content if !self.locales.is_empty() && !self.lists(first) => match language_code(first) {
                Some(_) => LANGUAGE_NOT_BUILT,
                None => Role::LeftOut("it is outside the folders of the site's languages"),
            },
            _ => Role::Page(Format::Markdown),
        }
    }

    fn restrict_by_content(&self, entry: Entry<'_>, page: &mut PageSource<'_>) -> Result<(), String> {
        let route = self.route(entry, page.front_matter, "").unwrap_or_default();
        page.restriction.is_partial |= self.next.redirects(&route);
        // The topmost layout is the whole site's, and says nothing of which pages are hidden.
        let folders = paths::folders_around(entry.file).take_while(|folder| folder.len() > entry.mount.folder.len());
        let layouts = folders
            .filter(|_| router_of(entry) == Router::App)
            .flat_map(|folder| ["tsx", "jsx", "js"].map(|end| format!("{folder}layout.{end}")));
        let is_in_layout = layouts.filter_map(|file| entry.tree.text(&file).ok()).any(|text| NO_INDEX.is_match(&text));
        let prose =
            || lines(page.text).filter(|line| line.kind == Kind::Prose).map(|line| line.text).collect::<String>();
        page.restriction.unindexed_if(is_in_layout || (page.text.contains("robots") && NO_INDEX.is_match(&prose())));
        Ok(())
    }

    fn stands_for_folder(&self, entry: Entry<'_>) -> bool {
        router_of(entry) == Router::App
    }

    fn route(&self, entry: Entry<'_>, _front_matter: &FrontMatter, _title: &str) -> Option<String> {
        let stem = entry.stem();
        let path = match router_of(entry) {
            Router::App => next::without_groups(paths::split(stem).0),
            Router::Content => match stem.split_once('/').filter(|(first, _)| self.lists(first)) {
                Some((locale, rest)) => format!("{locale}/{}/{}", self.content_route, without_index(rest)),
                None => format!("{}/{}", self.content_route, without_index(stem)),
            },
            Router::Pages => match stem.rsplit_once('.').filter(|(_, suffix)| self.lists(suffix)) {
                Some((rest, locale)) if locale == self.main_locale => without_index(rest).to_owned(),
                Some((rest, locale)) => format!("{locale}/{}", without_index(rest)),
                None => without_index(stem).to_owned(),
            },
        };
        Some(self.next.route(&path))
    }
}
