//! Fumadocs: the collections that `source.config.*` defines, at the addresses that `loader` gives them.

use scopewell_page::language::{language_code, language_named};
use scopewell_page::{Generator, paths};

use super::folder_menus;
use super::next::{self, NextSettings};
use super::survey::{EXCLUDED, LANGUAGE_NOT_BUILT, Selection, SiteReader, Survey, folder_if_named, without_index};
use crate::error::IngestError;
use crate::format::Format;
use crate::front_matter::FrontMatter;
use crate::layout::{Conventions, Entry, Layout, Mount, PageSource, Role};
use crate::redirects::Redirects;
use crate::script::{Script, Setting};
use crate::tree::Tree;
use crate::unknowns::Place;

const USUAL_FOLDER: &str = "content/docs";
const FILES: [&str; 1] = ["**/*.{md,mdx}"];
/// Of the files that define collections or give them addresses.
const MAX_SCRIPTS: usize = 20;

scopewell_page::patterns! {
    DEFINES_SOURCE = r#"(?s)fumadocs-core/source["'].*\bloader\(|fumadocs-mdx/macro"#;
    /// The site's own code leaves out some of its pages.
    FILTERS_PAGES = r"\.data\.(?:draft|hidden|private|internal|published|unlisted)\b|\bfiles\s*\.filter\(|\bslugs?\b.*(?:===|includes\(|startsWith\().*notFound\(";
}

pub(super) struct Fumadocs;

#[derive(Default)]
struct Site {
    next: NextSettings,
    /// One for each mount.
    selections: Vec<Selection>,
    languages: Option<Languages>,
}

struct Languages {
    listed: Vec<String>,
    main: String,
    are_folders: bool,
    /// `hideLocale`.
    hidden_in_routes: String,
}

/// A folder of pages, with the name under which `source.config.*` exports it.
struct Collection {
    name: String,
    folder: String,
    selection: Selection,
}

impl SiteReader for Fumadocs {
    fn generator(&self) -> Generator {
        Generator::Fumadocs
    }

    fn configuration_names(&self) -> &'static [&'static str] {
        &["source.config.", "next.config."]
    }

    fn site_marked_by<'t>(&self, file: &'t str, tree: &Tree) -> Option<&'t str> {
        let folder = folder_if_named(file, &["source.config", "next.config"])?;
        tree.text(file).is_ok_and(|text| text.contains("fumadocs")).then_some(folder)
    }

    fn read(&self, survey: &Survey<'_>) -> Result<Layout, IngestError> {
        let code = code_of(survey);
        let sources = code.iter().filter(|(_, text)| DEFINES_SOURCE.is_match(text)).take(MAX_SCRIPTS);
        let sources: Vec<_> = sources.map(|(file, _)| Script::read(survey.tree, file, survey.unknowns)).collect();
        let config = survey.script(&["source.config"]);
        let mut collections: Vec<_> =
            config.iter().chain(&sources).flat_map(|script| collections(survey, script)).collect();
        if collections.is_empty() {
            let folder = survey.path(&format!("{USUAL_FOLDER}/"));
            collections.push(Collection { name: "docs".to_owned(), folder, selection: Selection::of(&FILES) });
        }
        collections.sort_by_key(|collection| collection.name != "docs");
        collections.dedup_by(|a, b| a.folder == b.folder);
        let loaders = sources.iter().flat_map(|script| script.all_arguments_to(|name| name.ends_with("source.loader")));
        let loaders: Vec<_> = loaders.collect();
        report_code(survey, &code, &loaders);

        let next = survey.script(&["next.config"]).map(|script| NextSettings::read(&next::configuration(&script)));
        let mut site = Site { next: next.unwrap_or_default(), ..Site::default() };
        let (mut mounts, is_only) = (Vec::new(), collections.len() == 1);
        for Collection { name, folder, selection } in collections {
            let serving = loaders.iter().find(|arguments| is_only || serves(arguments, &name));
            let options = serving.and_then(|arguments| arguments.last());
            if options.is_none() && !mounts.is_empty() {
                survey.unknowns.build_only(
                    &Place::of(&folder),
                    &name,
                    &format!("the collection `{name}`, whose route was not found"),
                );
                continue;
            }
            if options.is_none() {
                survey.unknowns.moving(&Place::of(&folder), "baseUrl");
            }
            site.languages = site.languages.or_else(|| Languages::read(&options?.get("i18n")));
            mounts.push(Mount {
                path_prefix: if mounts.is_empty() { String::new() } else { format!("{name}/") },
                route_prefix: options
                    .and_then(|options| options.get("baseUrl").moving().text())
                    .unwrap_or_else(|| "docs".to_owned()),
                part: mounts.len(),
                ..Mount::at(folder)
            });
            site.selections.push(selection);
        }
        let listed = site.languages.iter().flat_map(|languages| &languages.listed);
        Ok(Layout {
            menu: folder_menus::of_fumadocs(survey, &mounts),
            mounts,
            base_path: site.next.base_path.clone(),
            redirects: Redirects::new(site.next.moved.clone()),
            main_language: site.languages.as_ref().and_then(|languages| language_named(&languages.main)),
            languages: listed.filter_map(|name| Some((name.clone(), language_named(name)?))).collect(),
            ..Layout::new(Generator::Fumadocs, survey.folder, site)
        })
    }
}

fn collections(survey: &Survey<'_>, script: &Script<'_>) -> Vec<Collection> {
    let exports = script.settings().entries();
    let definitions = script.arguments_to(|name| name.ends_with(".defineDocs") || name.ends_with(".defineCollections"));
    let mut collections = Vec::new();
    for definition in definitions.iter().filter(|one| one.get("type").text().is_none_or(|kind| kind == "doc")) {
        let exported = exports.iter().find(|(_, export)| {
            export.arguments().first().is_some_and(|given| given.place().line == definition.place().line)
        });
        let files = if definition.get("files").is_set() {
            definition.get("files")
        } else {
            definition.get("docs").get("files")
        };
        let written = definition.get("dir");
        for folder in if written.is_list() { written.items() } else { vec![written] } {
            collections.extend(survey.folder_in(&folder, USUAL_FOLDER).map(|folder| Collection {
                name: exported.map_or_else(|| "docs".to_owned(), |(name, _)| name.clone()),
                folder,
                selection: Selection::new(&files, &FILES),
            }));
        }
    }
    collections
}

/// Whether a call of `loader` is for the collection of this name.
fn serves(arguments: &[Setting<'_>], collection: &str) -> bool {
    let sources = arguments.iter().flat_map(|argument| [argument.clone(), argument.get("source")]);
    let mut origins = sources.flat_map(|source| source.arguments().into_iter().chain([source]));
    origins.any(|origin| origin.external().is_some_and(|path| path.split(['.', '(']).any(|name| name == collection)))
}

/// The site's own scripts, each with its text.
fn code_of<'t>(survey: &Survey<'t>) -> Vec<(&'t str, String)> {
    let files = survey
        .tree
        .under(survey.folder)
        .filter(|file| matches!(&*paths::extension(file), "ts" | "tsx" | "js" | "jsx" | "mjs"));
    let own = files
        .filter(|file| !file.split('/').any(|name| matches!(name, "out" | "dist" | "public" | "examples" | "scripts")));
    own.filter_map(|file| Some((file, survey.tree.text(file).ok()?))).collect()
}

fn report_code(survey: &Survey<'_>, code: &[(&str, String)], loaders: &[Vec<Setting<'_>>]) {
    for options in loaders.iter().filter_map(|arguments| arguments.last()) {
        options.get("url").moving();
        options.get("slugs").moving();
    }
    for (file, text) in code {
        if let Some(found) = FILTERS_PAGES.find(text) {
            survey.unknowns.may_hide(
                &Place::of_word(file, text, found.as_str()),
                paths::split(file).1,
                "this test of a page",
            );
        }
    }
    next::report_middleware(survey);
}

impl Languages {
    fn read(i18n: &Setting<'_>) -> Option<Self> {
        i18n.is_set().then(|| Self {
            listed: i18n.get("languages").shown_texts().unwrap_or_default(),
            main: i18n.get("defaultLanguage").moving().text().unwrap_or_default(),
            are_folders: i18n.get("parser").text().is_some_and(|parser| parser == "dir"),
            hidden_in_routes: i18n.get("hideLocale").moving().text().unwrap_or_default(),
        })
    }

    fn lists(&self, locale: &str) -> bool {
        self.listed.is_empty() || self.listed.iter().any(|listed| listed == locale)
    }

    /// What stands where a path would name its locale, and the path without it.
    fn named_in<'p>(&self, stem: &'p str) -> Option<(&'p str, &'p str)> {
        if self.are_folders { stem.split_once('/') } else { stem.rsplit_once('.').map(|(rest, suffix)| (suffix, rest)) }
    }

    fn split<'p>(&'p self, stem: &'p str) -> (&'p str, &'p str) {
        self.named_in(stem).filter(|(locale, _)| self.lists(locale)).unwrap_or((&self.main, stem))
    }
}

impl Conventions for Site {
    fn role(&self, entry: Entry<'_>) -> Role {
        if !matches!(entry.extension(), "md" | "mdx") {
            return entry.api_or_other();
        } else if !self.selections.get(entry.mount.part).is_some_and(|selection| selection.takes(entry.inside)) {
            return EXCLUDED;
        }
        // Versions of Fumadocs differ on a language that is not listed, and the newest do not serve it.
        match self.languages.as_ref().map(|languages| (languages, languages.named_in(entry.stem()))) {
            Some((languages, Some((name, _)))) if !languages.lists(name) && language_code(name).is_some() => {
                LANGUAGE_NOT_BUILT
            }
            _ => Role::Page(Format::Markdown),
        }
    }

    fn restrict_by_content(&self, entry: Entry<'_>, page: &mut PageSource<'_>) -> Result<(), String> {
        let route = self.route(entry, page.front_matter, "").unwrap_or_default();
        page.restriction.is_partial |= self.next.redirects(&route);
        Ok(())
    }

    fn route(&self, entry: Entry<'_>, _front_matter: &FrontMatter, _title: &str) -> Option<String> {
        let (locale, stem) = match &self.languages {
            Some(languages) => match (languages.split(entry.stem()), languages.hidden_in_routes.as_str()) {
                ((_, stem), "always") => ("", stem),
                ((locale, stem), "default-locale") if locale == languages.main => ("", stem),
                (split, _) => split,
            },
            None => ("", entry.stem()),
        };
        // A folder's index keeps its name if a file beside the folder has the folder's.
        let beside = format!("{}.{}", paths::split(entry.file).0.trim_end_matches('/'), entry.extension());
        let path = next::without_groups(if entry.tree.has(&beside) { stem } else { without_index(stem) });
        Some(self.next.route(&format!("{locale}/{}/{path}", entry.mount.route_prefix)))
    }
}
