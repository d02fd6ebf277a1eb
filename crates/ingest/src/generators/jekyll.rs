//! Jekyll: pages with front matter, posts and collections, and what GitHub Pages adds to them.

mod entries;
mod routes;

use scopewell_page::language::{language_named, primary_language};
use scopewell_page::markdown::AnchorStyle;
use scopewell_page::{Generator, paths};
use scopewell_scope::Language;
use serde_json::{Map, Value};

use self::entries::{Defaults, EntryFilter};
use super::survey::{ERROR_PAGE, EXCLUDED, SiteReader, Survey, flag_at, one_or_many, text_at, texts};
use super::templates;
use crate::dialect::Dialect;
use crate::error::IngestError;
use crate::format::Format;
use crate::front_matter::FrontMatter;
use crate::layout::{Conventions, Entry, Layout, Mount, PageSource, Role, site_url};
use crate::restriction::Restriction;
use crate::tree::Tree;
use crate::unknowns::Place;

const NAMES: [&str; 3] = ["_config.yml", "_config.yaml", "_config.toml"];
/// They have a `_config.yml` too: Hexo and Jupyter Book.
const OTHER_GENERATORS: [&str; 3] = ["scaffolds/", "_toc.yml", "source/_posts/"];

scopewell_page::patterns! {
    POST_NAME = r"\A([0-9]{2,4}-[0-9]{1,2}-[0-9]{1,2})-(.+)\z";
    FRONT_MATTER = r"\A---\s*\n";
    ABOUT_THE_REPOSITORY = r"(?i)\A(?:readme|licen[cs]e|copying|code_of_conduct|contributing|issue_template|pull_request_template)\z";
    CHANGES_PAGES = r"\b(?:pages|docs|documents)\.(?:delete|reject!|select!|keep_if|delete_if)|\[.(?:published|permalink).\] *=[^=]";
    MAY_MOVE_PAGES = r"polyglot|multiple-languages|i18n|exclu|hid[de]|private|protect|password";
}

pub(super) struct Jekyll;

struct Site {
    config: Value,
    filter: EntryFilter,
    defaults: Defaults,
    /// Where collections are, from the source folder.
    collections_folder: String,
    markdown_extensions: Vec<String>,
    /// Two plugins that GitHub Pages always runs.
    needs_no_front_matter: bool,
    readme_is_index: bool,
    ignored_fields: Vec<String>,
}

/// What a file is to Jekyll, by where it is.
#[derive(Clone, Copy)]
enum Kind<'a> {
    Page,
    /// With the folders above `_posts`, which are its categories.
    Post {
        above: &'a str,
        inside: &'a str,
    },
    Draft,
    Document {
        collection: &'a str,
        inside: &'a str,
    },
}

impl SiteReader for Jekyll {
    fn generator(&self) -> Generator {
        Generator::Jekyll
    }

    fn configuration_names(&self) -> &'static [&'static str] {
        &NAMES
    }

    fn site_marked_by<'t>(&self, file: &'t str, tree: &Tree) -> Option<&'t str> {
        let (folder, name) = paths::split(file);
        let is_other = || OTHER_GENERATORS.iter().any(|other| tree.has_under(&format!("{folder}{other}")));
        (NAMES.contains(&name) && !is_other()).then_some(folder)
    }

    fn read(&self, survey: &Survey<'_>) -> Result<Layout, IngestError> {
        let file = survey.first_of(&NAMES).unwrap_or_default();
        let config = if file.is_empty() { Value::Null } else { survey.data(&file)? };
        let source = paths::join_folder(survey.folder, text_at(&config, "/source").unwrap_or("."));
        if source.is_none() {
            survey.note_folder_outside(&survey.place_of(&file, "source"));
        }
        let plugins: Vec<_> = texts(config.get("plugins")).chain(texts(config.get("gems"))).collect();
        report_plugins(survey, &file, &plugins);
        let is_on_github = is_on_github_pages(survey, &config);
        let runs = |plugin: &str, switch: &str| {
            (is_on_github || plugins.contains(&plugin)) && flag_at(&config, switch) != Some(false)
        };
        let extensions = text_at(&config, "/markdown_ext").unwrap_or("markdown,mkdown,mkdn,mkd,md");
        let site = Site {
            filter: EntryFilter::read(&config).map_err(IngestError::in_file(&file))?,
            defaults: Defaults::read(&config).map_err(IngestError::in_file(&file))?,
            collections_folder: paths::join_folder("", text_at(&config, "/collections_dir").unwrap_or_default())
                .unwrap_or_default(),
            markdown_extensions: extensions.split(',').map(|extension| extension.trim().to_lowercase()).collect(),
            needs_no_front_matter: runs("jekyll-optional-front-matter", "/optional_front_matter/enabled")
                && flag_at(&config, "/require_front_matter") != Some(true),
            readme_is_index: runs("jekyll-readme-index", "/readme_index/enabled"),
            ignored_fields: survey.settings.ignore_fields.clone(),
            config: config.clone(),
        };
        let is_kramdown =
            text_at(&config, "/kramdown/input").is_some_and(|input| input.eq_ignore_ascii_case("kramdown"));
        Ok(Layout {
            mounts: Vec::from_iter(source.map(Mount::at)),
            dialect: Dialect::Liquid,
            anchors: if is_kramdown { AnchorStyle::Kramdown } else { AnchorStyle::SmartGitHub },
            main_language: text_at(&config, "/lang").or(text_at(&config, "/locale")).and_then(primary_language),
            site_url: text_at(&config, "/url").and_then(site_url),
            base_path: text_at(&config, "/baseurl").unwrap_or_default().to_owned(),
            parameters: Map::from_iter([("site".to_owned(), config.clone())]),
            ..Layout::new(Generator::Jekyll, survey.folder, site)
        })
    }
}

fn is_on_github_pages(survey: &Survey<'_>, config: &Value) -> bool {
    if let Ok(gems) = survey.tree.text(&survey.path("Gemfile")) {
        return gems.lines().any(|line| line.trim_start().starts_with("gem") && line.contains("github-pages"));
    }
    let has_its_theme = config.get("remote_theme").is_some()
        || text_at(config, "/theme").is_some_and(|theme| theme.starts_with("jekyll-theme-"));
    let mut pages = survey.tree.under(survey.folder).filter(|file| Format::by_name(file) == Some(Format::Markdown));
    has_its_theme
        || survey.tree.has(&survey.path("CNAME"))
        || !pages.any(|page| is_open_with_front_matter(survey, page))
}

/// A restricted page has no say in a guess, or adding one could take the others away.
fn is_open_with_front_matter(survey: &Survey<'_>, file: &str) -> bool {
    let text = survey.tree.text(file).unwrap_or_default();
    let mut restriction = Restriction::default();
    let is_read = |(fields, _): (FrontMatter, _)| restriction.read(&fields.0, &survey.settings.ignore_fields).is_ok();
    FRONT_MATTER.is_match(&text) && FrontMatter::split(&text).is_ok_and(is_read) && restriction.is_open()
}

fn has_front_matter(tree: &Tree, file: &str) -> bool {
    // One that cannot be read is named when it is read as a page.
    tree.text(file).map_or(true, |text| FRONT_MATTER.is_match(&text))
}

fn report_plugins(survey: &Survey<'_>, file: &str, plugins: &[&str]) {
    for name in plugins.iter().filter(|name| MAY_MOVE_PAGES.is_match(name)) {
        survey.unknowns.may_hide(&survey.place_of(file, name), name, &format!("the plugin `{name}`"));
    }
    for plugin in survey.tree.under(&survey.path("_plugins/")) {
        let text = survey.tree.text(plugin).unwrap_or_default();
        if let Some(change) = CHANGES_PAGES.find(&text) {
            survey.unknowns.may_hide(
                &Place::of_word(plugin, &text, change.as_str()),
                paths::split(plugin).1,
                "this plugin",
            );
        }
    }
}

impl Site {
    fn kind<'a>(&self, path: &'a str) -> Kind<'a> {
        let Some(path) = path.strip_prefix(&self.collections_folder) else { return Kind::Page };
        let split_at = |name: &str| {
            let start = path
                .match_indices(name)
                .map(|(start, _)| start)
                .find(|start| *start == 0 || path.split_at(*start).0.ends_with('/'))?;
            let (above, rest) = path.split_at(start);
            Some((above, rest.split_at(name.len()).1))
        };
        if let Some((above, inside)) = split_at("_posts/") {
            return Kind::Post { above, inside };
        } else if split_at("_drafts/").is_some() {
            return Kind::Draft;
        }
        match path.strip_prefix('_').and_then(|rest| rest.split_once('/')) {
            Some((collection, inside)) if self.collection(collection).is_some() => {
                Kind::Document { collection, inside }
            }
            _ => Kind::Page,
        }
    }

    /// A collection's settings.
    fn collection(&self, name: &str) -> Option<&Value> {
        let collections = self.config.get("collections")?;
        collections.get(name).or_else(|| one_or_many(Some(collections)).iter().find(|listed| *listed == name))
    }

    /// The values that the site gives a file, the weakest first.
    fn defaults_of(&self, path: &str) -> Vec<&Map<String, Value>> {
        let (kind, path) = match self.kind(path) {
            Kind::Page => return self.defaults.of("pages", path, path),
            Kind::Post { .. } => ("posts", path),
            Kind::Draft => ("drafts", path),
            Kind::Document { collection, .. } => (collection, path),
        };
        self.defaults.of(kind, path, path.strip_prefix(&self.collections_folder).unwrap_or(path))
    }

    fn role_of_page(&self, entry: Entry<'_>, format: Format) -> Role {
        let (folder, name) = paths::split(entry.stem());
        if has_front_matter(entry.tree, entry.file) {
            return if entry.stem() == "404" { ERROR_PAGE } else { Role::Page(format) };
        }
        let has_index = entry.tree.has_under(&format!("{}{folder}index.", entry.mount.folder));
        let is_index = self.readme_is_index && name.eq_ignore_ascii_case("readme") && !has_index;
        let is_wanted =
            !ABOUT_THE_REPOSITORY.is_match(name) || texts(self.config.get("include")).any(|path| path == entry.inside);
        if format == Format::Markdown && (is_index || (self.needs_no_front_matter && is_wanted)) {
            Role::Page(format)
        } else {
            Role::LeftOut("it has no front matter, so the site makes no page of it")
        }
    }
}

impl Conventions for Site {
    fn role(&self, entry: Entry<'_>) -> Role {
        let kind = self.kind(entry.inside);
        let is_admitted = match kind {
            Kind::Page => self.filter.admits(entry.inside),
            Kind::Draft => true,
            Kind::Post { above, inside } => {
                (above.is_empty() || self.filter.admits(above.trim_end_matches('/')))
                    && self.filter.admits_in_collection(&format!("{above}_posts/"), inside)
            }
            Kind::Document { collection, inside } => {
                self.collection(collection).is_some_and(|settings| flag_at(settings, "/output") == Some(true))
                    && self.filter.admits_in_collection(&format!("_{collection}/"), inside)
            }
        };
        let extension = entry.extension().to_lowercase();
        let format = match extension.as_str() {
            _ if !is_admitted => return EXCLUDED,
            _ if self.markdown_extensions.contains(&extension) => Format::Markdown,
            "html" | "htm" => Format::Html,
            _ => return entry.api_or_other(),
        };
        match kind {
            Kind::Page => self.role_of_page(entry, format),
            Kind::Post { .. } if !POST_NAME.is_match(paths::split(entry.stem()).1) => {
                Role::LeftOut("a post's name must begin with its date")
            }
            Kind::Document { .. } if !has_front_matter(entry.tree, entry.file) => {
                Role::LeftOut("it has no front matter, so the site makes no page of it")
            }
            _ => Role::Page(format),
        }
    }

    fn restrict_by_place(&self, entry: Entry<'_>, restriction: &mut Restriction) -> Result<(), String> {
        restriction.unpublish_if(matches!(self.kind(entry.inside), Kind::Draft), "it is a draft");
        for values in self.defaults_of(entry.inside) {
            let mut values = values.clone();
            // A page may set this for itself.
            values.shift_remove("published");
            restriction
                .read(&values, &self.ignored_fields)
                .map_err(|cause| format!("in the site's `defaults`, {cause}"))?;
        }
        Ok(())
    }

    fn restrict_by_content(&self, entry: Entry<'_>, page: &mut PageSource<'_>) -> Result<(), String> {
        let fields = &mut page.front_matter.0;
        for (key, value) in self.defaults_of(entry.inside).into_iter().rev().flatten() {
            fields.entry(key).or_insert_with(|| value.clone());
        }
        let is_unpublished = fields
            .get("published")
            .is_some_and(|value| value.is_null() || crate::restriction::flag(value) == Some(false));
        page.restriction.unpublish_if(is_unpublished, "it is not published");
        page.restriction.is_partial |= fields.contains_key("redirect_to");
        let layout = fields.get("layout").and_then(Value::as_str).filter(|layout| *layout != "default");
        if let Some(template) =
            layout.and_then(|name| entry.tree.text(&format!("{}_layouts/{name}.html", entry.mount.folder)).ok())
        {
            templates::restrict_by(&template, page.restriction);
        }
        if !matches!(self.kind(entry.inside), Kind::Page) && flag_at(&self.config, "/future") != Some(true) {
            let date =
                fields.get("date").cloned().or_else(|| routes::date_in_name(entry).map(|date| date.to_string().into()));
            page.restriction.read_start("date", &date.unwrap_or_default())?;
        }
        Ok(())
    }

    fn language_of(&self, front_matter: &FrontMatter) -> Option<Language> {
        let language = language_named(&front_matter.text("lang")?)?;
        // The site's own language has no region, so that pages which name none are in it too.
        let main = text_at(&self.config, "/lang").and_then(primary_language).unwrap_or_else(Language::english);
        (language.primary() != main.primary()).then_some(language)
    }

    fn route(&self, entry: Entry<'_>, front_matter: &FrontMatter, _title: &str) -> Option<String> {
        Some(routes::route(self, entry, front_matter))
    }
}
