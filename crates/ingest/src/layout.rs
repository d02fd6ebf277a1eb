//! Where a site keeps its pages, which of them it shows, and at which addresses. Each generator's module makes one.

use std::collections::BTreeMap;

use scopewell_page::markdown::AnchorStyle;
use scopewell_page::{Generator, paths};
use scopewell_scope::{Language, Version};
use serde_json::{Map, Value};
use url::Url;

use crate::asciidoc::Catalog;
use crate::dialect::{Dialect, Extensions};
use crate::exports::Exported;
use crate::format::Format;
use crate::front_matter::FrontMatter;
use crate::menu::Menu;
use crate::notebook::SiteRules;
use crate::python_settings::PythonSettings;
use crate::redirects::Redirects;
use crate::restriction::Restriction;
use crate::tree::Tree;

const MAX_URL_BYTES: usize = 2048;

pub(crate) struct Layout {
    pub(crate) generator: Generator,
    /// Where the site's configuration is.
    pub(crate) folder: String,
    pub(crate) mounts: Vec<Mount>,
    pub(crate) conventions: Box<dyn Conventions>,
    pub(crate) dialect: Dialect,
    /// A MkDocs site has none if its configuration is not there to say.
    pub(crate) extensions: Option<Extensions>,
    /// For a site that makes an API reference from Python source.
    pub(crate) python: Option<PythonSettings>,
    /// A block of HTML in a Markdown file is left out, with its text.
    pub(crate) drops_html_blocks: bool,
    pub(crate) anchors: AnchorStyle,
    /// The mounts give every version and language, so no folder inside them is one.
    pub(crate) mounts_name_editions: bool,
    pub(crate) default_version: Option<Version>,
    pub(crate) main_language: Option<Language>,
    /// The languages that the site declares, by the names that its folders and files give them.
    pub(crate) languages: BTreeMap<String, Language>,
    pub(crate) site_url: Option<Url>,
    /// The path that a site is built to be served under, where it would not work under another.
    pub(crate) base_path: String,
    pub(crate) redirects: Redirects,
    /// Files in the navigation, without their extensions, with any title that it gives them.
    pub(crate) listed: BTreeMap<String, String>,
    pub(crate) menu: Menu,
    /// Values that pages can show.
    pub(crate) parameters: Map<String, Value>,
    /// Hugo's `cascade`, as the site's configuration has it.
    pub(crate) cascade: Value,
}

/// A folder of pages. Its version and language are told from the folders inside it unless the site gives them.
#[derive(Clone, Debug, Default)]
pub(crate) struct Mount {
    pub(crate) folder: String,
    pub(crate) version: Option<Version>,
    pub(crate) language: Option<Language>,
    /// What stands before its pages' paths, to keep them apart from another mount's.
    pub(crate) path_prefix: String,
    /// What stands before its pages' routes.
    pub(crate) route_prefix: String,
    /// Which part of the site's configuration it belongs to, as its generator counts them.
    pub(crate) part: usize,
}

/// A file in a mount.
#[derive(Clone, Copy)]
pub(crate) struct Entry<'a> {
    pub(crate) tree: &'a Tree,
    pub(crate) mount: &'a Mount,
    pub(crate) file: &'a str,
    /// Its path from the mount's folder.
    pub(crate) inside: &'a str,
}

/// What a generator makes of a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Page(Format),
    /// It is no page, for this reason. Pages may still include it.
    LeftOut(&'static str),
    /// Its whole version or language is not built, for this reason.
    InHiddenEdition(&'static str),
    /// It is of a kind that the generator makes no page of.
    Other,
}

/// One generator's rules, as one site has set them.
pub(crate) trait Conventions: Sync {
    fn role(&self, entry: Entry<'_>) -> Role;

    /// What the site's configuration says of any file's readers, by where it is.
    fn restrict_by_place(&self, _entry: Entry<'_>, _restriction: &mut Restriction) -> Result<(), String> {
        Ok(())
    }

    /// Gives a page the fields that its site sets, and hides it if the generator would for what it holds.
    fn restrict_by_content(&self, _entry: Entry<'_>, _page: &mut PageSource<'_>) -> Result<(), String> {
        Ok(())
    }

    /// What the site's configuration says of one operation in an API's description.
    fn restrict_operation(&self, _entry: Entry<'_>, _method: &str, _path: &str, _restriction: &mut Restriction) {}

    /// What the site's configuration hides in a notebook, besides what the notebook's own marks do.
    fn notebook_rules(&self, _entry: Entry<'_>) -> SiteRules {
        SiteRules::default()
    }

    /// The Antora site that a file belongs to.
    fn catalog_of(&self, _file: &str) -> Option<&Catalog> {
        None
    }

    /// The language that a page names for itself, where its generator has a field for that.
    fn language_of(&self, _front_matter: &FrontMatter) -> Option<Language> {
        None
    }

    /// Whether the other files in this file's folder belong to its page.
    fn is_bundle(&self, _entry: Entry<'_>) -> bool {
        false
    }

    /// Whether a page's own `draft` and the like replace those of its section.
    fn lets_pages_override(&self) -> bool {
        false
    }

    /// What is known of a file that a wiki exported.
    fn exported(&self, _file: &str) -> Option<&Exported> {
        None
    }

    /// Whether a page that is not named like an index is its folder's own.
    fn stands_for_folder(&self, _entry: Entry<'_>) -> bool {
        false
    }

    /// What the site's [`Menu`] calls a page.
    fn name_in_menu(&self, entry: Entry<'_>, _front_matter: &FrontMatter) -> String {
        paths::without_extension(entry.file).to_owned()
    }

    /// The path of a page's address, from the site's own. It is not percent-encoded.
    fn route(&self, entry: Entry<'_>, front_matter: &FrontMatter, title: &str) -> Option<String>;
}

/// A page's file, while its restrictions are gathered.
pub(crate) struct PageSource<'a> {
    pub(crate) front_matter: &'a mut FrontMatter,
    pub(crate) restriction: &'a mut Restriction,
    /// With its front matter.
    pub(crate) text: &'a str,
    /// Where the text after that begins.
    pub(crate) body_start: &'a mut usize,
}

impl Mount {
    pub(crate) fn at(folder: impl Into<String>) -> Self {
        Self { folder: folder.into(), ..Self::default() }
    }
}

impl<'a> Entry<'a> {
    /// Its path from the mount's folder, without its extension.
    pub(crate) fn stem(&self) -> &'a str {
        paths::without_extension(self.inside)
    }

    /// As it is written, since most generators mind its letter case.
    pub(crate) fn extension(&self) -> &'a str {
        self.inside.split_at(self.stem().len()).1.trim_start_matches('.')
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.inside.split('/')
    }

    /// For a file that is none of the generator's own pages. An API's description is read in any site.
    pub(crate) fn api_or_other(&self) -> Role {
        let is_api = Format::of(self.file, self.tree) == Some(Format::OpenApi);
        if is_api { Role::Page(Format::OpenApi) } else { Role::Other }
    }
}

impl Layout {
    pub(crate) fn new(generator: Generator, folder: &str, conventions: impl Conventions + 'static) -> Self {
        Self {
            generator,
            folder: folder.to_owned(),
            mounts: vec![Mount::at(folder)],
            conventions: Box::new(conventions),
            dialect: Dialect::CommonMark,
            extensions: None,
            python: None,
            drops_html_blocks: false,
            anchors: AnchorStyle::GitHub,
            mounts_name_editions: false,
            default_version: None,
            main_language: None,
            languages: BTreeMap::new(),
            site_url: None,
            base_path: String::new(),
            redirects: Redirects::default(),
            listed: BTreeMap::new(),
            menu: Menu::default(),
            parameters: Map::new(),
            cascade: Value::Null,
        }
    }

    /// The innermost mount that holds a file, and the first of several in one folder.
    pub(crate) fn mount_of(&self, file: &str) -> Option<&Mount> {
        let around = self.mounts.iter().rev().filter(|mount| file.starts_with(&mount.folder));
        around.max_by_key(|mount| mount.folder.len())
    }

    pub(crate) fn entry<'a>(&'a self, file: &'a str, tree: &'a Tree) -> Option<Entry<'a>> {
        let mount = self.mount_of(file)?;
        Some(Entry { tree, mount, file, inside: file.split_at(mount.folder.len()).1 })
    }

    pub(crate) fn role(&self, file: &str, tree: &Tree) -> Role {
        match self.entry(file, tree) {
            Some(entry) => self.conventions.role(entry),
            None => Role::LeftOut("it is outside the site's folders of documentation"),
        }
    }

    /// Whether some of its pages could be in `place`, which is a folder or a file.
    pub(crate) fn overlaps(&self, place: &str) -> bool {
        self.mounts.iter().any(|mount| place.starts_with(&mount.folder) || mount.folder.starts_with(place))
    }

    pub(crate) fn lists(&self, file: &str) -> bool {
        self.listed.contains_key(paths::without_extension(file))
    }

    pub(crate) fn listed_title(&self, file: &str) -> Option<String> {
        self.listed.get(paths::without_extension(file)).filter(|title| !title.is_empty()).cloned()
    }

    /// Where people open a page. `given` is the site's address as the publisher gave it.
    pub(crate) fn url_of(
        &self,
        given: Option<&Url>,
        entry: Entry<'_>,
        front_matter: &FrontMatter,
        title: &str,
    ) -> Option<String> {
        let mut url = given.or(self.site_url.as_ref())?.clone();
        let route = self.conventions.route(entry, front_matter, title)?;
        let base_path = if url.path() == "/" { self.base_path.as_str() } else { "" };
        let mut names: Vec<_> = base_path.split('/').chain(route.split('/')).filter(|name| !name.is_empty()).collect();
        // A publisher may give the address of the documentation, where the site has more than that.
        let prefix = entry.mount.route_prefix.split('/').find(|name| *name == "docs");
        if let Some(position) = names.iter().position(|name| Some(*name) == prefix)
            && given.is_some_and(|given| given.path().trim_end_matches('/').ends_with("/docs"))
            && !self.base_path.trim_end_matches('/').ends_with("docs")
        {
            names.remove(position);
        }
        if route.is_empty() || route.ends_with('/') {
            names.push("");
        }
        url.path_segments_mut().ok()?.pop_if_empty().extend(names);
        Some(String::from(url)).filter(|url| url.len() <= MAX_URL_BYTES)
    }
}

/// An address that a site's configuration gives, if readers can be shown it.
pub(crate) fn site_url(text: &str) -> Option<Url> {
    let url = Url::parse(text.trim()).ok()?;
    let is_plain = url.username().is_empty() && url.password().or(url.query()).or(url.fragment()).is_none();
    (matches!(url.scheme(), "http" | "https") && is_plain && url.host_str() != Some("localhost")).then_some(url)
}
