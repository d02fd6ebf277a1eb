//! MkDocs, with the plugins that hide or move pages. Languages may also be sibling sites, one in each folder.

mod blog;
mod configuration;
mod extensions;
mod languages;
mod mkdocstrings;
mod navigation;
mod notebooks;

use regex::Regex;
use scopewell_page::language::language_code;
use scopewell_page::{Generator, paths};
use serde_json::Value;

use self::blog::Blog;
use self::configuration::Configuration;
use self::languages::Languages;
use self::notebooks::Notebooks;
use super::folder_menus;
use super::survey::{EXCLUDED, SiteReader, Survey, flag_at, text_at, texts};
use crate::dialect::Dialect;
use crate::error::IngestError;
use crate::format::Format;
use crate::front_matter::{FrontMatter, add_field};
use crate::glob::{GlobRules, Globs, IgnoreFile};
use crate::layout::{Conventions, Entry, Layout, Mount, PageSource, Role, site_url};
use crate::menu::{Item, Menu};
use crate::notebook::SiteRules;
use crate::redirects::Redirects;
use crate::restriction::Restriction;
use crate::tree::Tree;

const NAMES: [&str; 6] =
    ["mkdocs.yml", "mkdocs.yaml", "properdocs.yml", "properdocs.yaml", "zensical.yml", "zensical.yaml"];
/// In the order in which MkDocs meets them. Of two files for one page, it takes the later.
const EXTENSIONS: [&str; 5] = ["markdown", "md", "mdown", "mkd", "mkdn"];

scopewell_page::patterns! {
    /// A site with several builds has a configuration for each.
    OTHER_NAME = r"\Amkdocs[-_.][\w.-]+\.ya?ml\z";
    LEADING_FIELDS = r"\A(?: {0,3}[A-Za-z0-9_-]+:.*\n(?: {4,}\S.*\n)*)+";
}

pub(super) struct MkDocs;

/// One for each mount.
struct Sites(Vec<Site>);

struct Site {
    excluded: IgnoreFile,
    drafts: IgnoreFile,
    /// The `exclude` plugin's.
    globs: Globs,
    expressions: Vec<Regex>,
    /// Files whose pages the `redirects` plugin writes over.
    redirected: Vec<String>,
    has_folder_urls: bool,
    languages: Option<Languages>,
    blogs: Vec<Blog>,
    notebooks: Option<Notebooks>,
}

impl SiteReader for MkDocs {
    fn generator(&self) -> Generator {
        Generator::MkDocs
    }

    fn configuration_names(&self) -> &'static [&'static str] {
        &["mkdocs", "properdocs.", "zensical.y"]
    }

    fn site_marked_by<'t>(&self, file: &'t str, _tree: &Tree) -> Option<&'t str> {
        let (folder, name) = paths::split(file);
        (NAMES.contains(&name) || OTHER_NAME.is_match(name)).then_some(folder)
    }

    fn read(&self, survey: &Survey<'_>) -> Result<Layout, IngestError> {
        let main = Configuration::read(survey, chosen_file(survey))?;
        let (mut mounts, mut sites) = (Vec::from_iter(main.folder(survey).map(Mount::at)), vec![Site::read(&main)?]);
        let listed = navigation_of(&main, survey);
        let mut menu = Menu::of(&listed);
        let (parent, name) = paths::split(survey.folder);
        let own_language = language_code(name);
        mounts.iter_mut().for_each(|mount| mount.language.clone_from(&own_language));
        for sibling in
            survey.tree.folders_in(parent).into_iter().filter(|sibling| own_language.is_some() && *sibling != name)
        {
            let Some(language) = language_code(sibling) else { continue };
            let folder = format!("{parent}{sibling}/");
            let survey = Survey { folder: &folder, ..*survey };
            let own = survey.first_of(&NAMES).map(|file| Configuration::read(&survey, Some(file))).transpose()?;
            let config = own.as_ref().unwrap_or(&main);
            if config.data.get("nav") != main.data.get("nav") {
                menu.add(&navigation_of(config, &survey));
            }
            let (language, route_prefix, part) = (Some(language), format!("{sibling}/"), sites.len());
            mounts.extend(config.folder(&survey).map(|folder| Mount {
                language,
                route_prefix,
                part,
                ..Mount::at(folder)
            }));
            sites.push(Site::read(config)?);
        }
        let has_plugin = |name| main.plugins(name).next().is_some();
        for mount in mounts.iter().filter(|_| has_plugin("awesome-pages") || has_plugin("awesome-nav")) {
            folder_menus::add_awesome_pages(&mut menu, survey, &mount.folder);
        }
        if has_plugin("literate-nav") {
            survey.note_unread_menu(&survey.place_of(&main.file, "literate-nav"));
        }
        let languages = sites.first().and_then(|site| site.languages.as_ref());
        let by_theme = || text_at(&main.data, "/theme/language").and_then(language_code);
        let as_index = |file: &str| file.replace("README.md", "index.md");
        let moved = main.plugins("redirects").filter_map(|options| options.get("redirect_maps")?.as_object()).flatten();
        let layout = Layout {
            listed: navigation::titles(&listed).into_iter().collect(),
            menu,
            redirects: Redirects::new(moved.filter_map(|(from, to)| Some((as_index(from), as_index(to.as_str()?))))),
            dialect: Dialect::PythonMarkdown,
            extensions: extensions::read(&main, survey),
            python: mkdocstrings::read(&main, survey),
            anchors: main.anchors(),
            main_language: own_language.or_else(|| languages?.main_language()).or_else(by_theme),
            languages: languages.map(Languages::declared).unwrap_or_default(),
            site_url: text_at(&main.data, "/site_url").and_then(site_url),
            parameters: main.data.get("extra").and_then(Value::as_object).cloned().unwrap_or_default(),
            ..Layout::new(Generator::MkDocs, survey.folder, Sites(sites))
        };
        Ok(Layout { mounts, ..layout })
    }
}

/// The configuration that Read the Docs builds, or else the usual one. Any other that hides pages is named.
fn chosen_file(survey: &Survey<'_>) -> Option<String> {
    let beginning = survey.path("mkdocs");
    let others = survey.tree.under(&beginning).filter(|file| OTHER_NAME.is_match(file.split_at(survey.folder.len()).1));
    let others: Vec<_> = others.collect();
    let hosted =
        survey.hosting().and_then(|(folder, config)| paths::join(folder, text_at(&config, "/mkdocs/configuration")?));
    if let Some(file) = hosted.filter(|file| others.contains(&file.as_str())) {
        return Some(file);
    }
    let chosen = survey.first_of(&NAMES).or_else(|| Some((*others.first()?).to_owned()))?;
    for other in others.into_iter().filter(|other| *other != chosen) {
        let text = survey.tree.settings_text(other).unwrap_or_default();
        let is_inherited = survey.tree.settings_text(&chosen).is_ok_and(|own| own.contains(paths::split(other).1));
        if let Some(word) = ["exclude", "draft_docs"].into_iter().find(|word| text.contains(word) && !is_inherited) {
            survey.unknowns.may_hide(
                &survey.place_of(other, word),
                paths::split(other).1,
                "this further configuration",
            );
        }
    }
    Some(chosen)
}

fn navigation_of(config: &Configuration, survey: &Survey<'_>) -> Vec<Item> {
    config
        .data
        .get("nav")
        .zip(config.folder(survey))
        .map(|(nav, docs)| navigation::items(nav, &docs))
        .unwrap_or_default()
}

impl Site {
    fn read(config: &Configuration) -> Result<Self, IngestError> {
        let fault = |cause: String| IngestError::in_file(&config.file)(cause);
        let lines = |key: &str| texts(config.data.get(key)).flat_map(str::lines).collect::<Vec<_>>();
        let excluding = |key: &'static str| config.plugins("exclude").flat_map(move |options| texts(options.get(key)));
        let expressions = excluding("regex").map(|expression| {
            Regex::new(&format!(r"\A(?:{})", expression.replace(r"\Z", r"\z"))).map_err(|_| {
                fault(format!("the `exclude` plugin's expression `{expression}` has a form that is not read"))
            })
        });
        let redirects = config.plugins("redirects").filter_map(|options| options.get("redirect_maps")?.as_object());
        Ok(Self {
            excluded: IgnoreFile::new(["/templates/"].into_iter().chain(lines("exclude_docs"))).map_err(fault)?,
            drafts: IgnoreFile::new(lines("draft_docs")).map_err(fault)?,
            globs: GlobRules::FNMATCH.compile(excluding("glob")).map_err(fault)?,
            expressions: expressions.collect::<Result<_, _>>()?,
            redirected: redirects.flat_map(|maps| maps.keys().cloned()).collect(),
            has_folder_urls: flag_at(&config.data, "/use_directory_urls") != Some(false),
            languages: config.plugins("i18n").next().map(Languages::read),
            blogs: config.plugins("blog").map(Blog::read).collect(),
            notebooks: Notebooks::read(config).map_err(fault)?,
        })
    }

    fn excludes(&self, file: &str) -> bool {
        self.excluded.covers(file) || self.globs.matches(file) || self.expressions.iter().any(|one| one.is_match(file))
    }

    /// Whether another file in its folder becomes the same page, and is taken instead.
    fn is_replaced(&self, entry: Entry<'_>) -> bool {
        let (folder, name) = paths::split(entry.stem());
        let index = name.strip_prefix("README").filter(|rest| rest.is_empty() || rest.starts_with('.'));
        let index = index.map(|language| format!("{folder}index{language}"));
        let stems = index.iter().map(String::as_str).chain([entry.stem()]);
        let mut rivals = stems.flat_map(|stem| EXTENSIONS.map(|extension| format!("{stem}.{extension}")));
        rivals.any(|rival| {
            rival.as_str() > entry.inside
                && entry.tree.has(&format!("{}{rival}", entry.mount.folder))
                && !self.excludes(&rival)
        })
    }
}

impl Conventions for Sites {
    fn role(&self, entry: Entry<'_>) -> Role {
        let Some(site) = self.0.get(entry.mount.part) else { return Role::Other };
        let notebooks = site.notebooks.as_ref().filter(|_| entry.extension() == "ipynb");
        let format = if notebooks.is_some() { Format::Notebook } else { Format::Markdown };
        if site.excludes(entry.inside) || notebooks.is_some_and(|notebooks| !notebooks.takes(entry)) {
            EXCLUDED
        } else if !EXTENSIONS.contains(&entry.extension()) && notebooks.is_none() {
            entry.api_or_other()
        } else if site.is_replaced(entry) {
            Role::LeftOut("the site shows another file at its address")
        } else if site.redirected.iter().any(|file| file == entry.inside) {
            Role::LeftOut("the site redirects from its address")
        } else {
            site.languages.as_ref().and_then(|languages| languages.hiding(entry.stem())).unwrap_or(Role::Page(format))
        }
    }

    fn restrict_by_place(&self, entry: Entry<'_>, restriction: &mut Restriction) -> Result<(), String> {
        let is_draft = self.0.get(entry.mount.part).is_some_and(|site| site.drafts.covers(entry.inside));
        restriction.unpublish_if(is_draft, "it is a draft");
        Ok(())
    }

    fn restrict_by_content(&self, entry: Entry<'_>, page: &mut PageSource<'_>) -> Result<(), String> {
        // With no front matter, the `Key: value` lines that a page begins with are its settings.
        if let Some(lines) = LEADING_FIELDS.find(page.text).filter(|_| *page.body_start == 0) {
            for (key, value) in lines.as_str().lines().filter_map(|line| line.split_once(':')) {
                add_field(&mut page.front_matter.0, key.trim(), value.trim());
            }
            *page.body_start = lines.end();
        }
        let mut blogs = self.0.get(entry.mount.part).into_iter().flat_map(|site| &site.blogs);
        blogs.find(|blog| blog.holds(entry.inside)).map_or(Ok(()), |blog| blog.restrict(page))
    }

    fn notebook_rules(&self, entry: Entry<'_>) -> SiteRules {
        let notebooks = self.0.get(entry.mount.part).and_then(|site| site.notebooks.as_ref());
        notebooks.map(|notebooks| notebooks.rules.clone()).unwrap_or_default()
    }

    fn route(&self, entry: Entry<'_>, front_matter: &FrontMatter, title: &str) -> Option<String> {
        let site = self.0.get(entry.mount.part)?;
        let (language, stem) =
            site.languages.as_ref().map_or((String::new(), entry.stem()), |all| all.route(entry.stem()));
        let stem = match site.blogs.iter().find(|blog| blog.holds(stem)) {
            Some(blog) => blog.route(stem, front_matter, title)?,
            None => stem.to_owned(),
        };
        let page = match (paths::split(&stem), site.has_folder_urls) {
            ((folder, "index" | "README"), true) => folder.to_owned(),
            ((folder, "index" | "README"), false) => format!("{folder}index.html"),
            (_, true) => format!("{stem}/"),
            (_, false) => format!("{stem}.html"),
        };
        Some(format!("{}{language}{page}", entry.mount.route_prefix))
    }
}
