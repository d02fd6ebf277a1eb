//! What a link within a site can mean, by the rules of the site's generator.

use scopewell_page::{Generator, Origin, paths};
use scopewell_scope::Scope;
use scopewell_search::AddressKind;
use url::Url;

use super::site::{Standing, decoded};
use crate::editions::Editions;

const SOURCE_EXTENSIONS: [&str; 11] =
    ["adoc", "asciidoc", "md", "mdx", "markdown", "mdown", "mkd", "mkdn", "rst", "rest", "ipynb"];
const INDEX_NAMES: [&str; 4] = ["index", "_index", "README", "readme"];
/// Where folders with no generator and no address are taken to be served, besides the top.
pub(crate) const USUAL_BASE_PATH: &str = "docs";

/// Gathers the addresses that one link stands for. The first at which the reader has a page counts.
pub(super) struct Rules<'a> {
    page: &'a Standing,
    scope: &'a Scope,
    editions: &'a Editions<'a>,
    pub(super) addresses: Vec<(AddressKind, String)>,
}

impl<'a> Rules<'a> {
    pub(super) fn new(page: &'a Standing, scope: &'a Scope, editions: &'a Editions<'a>) -> Self {
        Self { page, scope, editions, addresses: Vec::new() }
    }

    /// `href` has no scheme, query or fragment.
    pub(super) fn read(&mut self, href: &str) {
        let link = decoded(href);
        let is_file = has_source_extension(&link) || self.page.names_file(href);
        let is_rooted = link.starts_with('/');
        match self.page.generator {
            // Its links are between the pages as `rewrites` has placed them.
            Generator::VitePress if !is_rooted => {
                self.beside_address(href);
                if is_file {
                    self.file(&link);
                }
            }
            Generator::VitePress => self.at_root(&link),
            _ if is_file => {
                self.file(&link);
                if is_rooted {
                    self.at_root(&link);
                }
            }
            // Cross-references are written between pages' paths, and MyST takes any such link for a document's name.
            Generator::Sphinx if !link.ends_with('/') && !link.ends_with(".html") => {
                if is_rooted {
                    self.file(&link);
                } else if let Some(path) = paths::join(paths::split(&self.page.path).0, &link) {
                    self.add(AddressKind::Path, path);
                }
            }
            _ if is_rooted => self.at_root(&link),
            _ if self.page.route.is_none() => {
                let is_telling = self.page.url.as_ref().is_some_and(|url| url.path().ends_with('/'));
                if is_telling {
                    self.beside_address(href);
                }
                self.file(&link);
                self.beside_address(href);
            }
            Generator::Plain | Generator::Mintlify => self.beside_file(&link),
            _ => self.beside_address(href),
        }
    }

    /// A route that the link gives in full.
    pub(super) fn route(&mut self, route: &str) {
        self.add(AddressKind::Route, route);
        self.add(AddressKind::Alias, route);
        self.untranslated(route);
    }

    /// A route that may leave out the version or the language, and then means the page's own.
    pub(super) fn shortened_route(&mut self, route: &str) {
        let completed = self.completed(self.page.route.as_deref().unwrap_or_default(), route);
        self.add(AddressKind::Route, route);
        if let Some(completed) = &completed {
            self.add(AddressKind::Route, completed);
        }
        self.route(route);
        if let Some(completed) = &completed {
            self.route(completed);
        }
    }

    /// A link to a source file.
    fn file(&mut self, link: &str) {
        let page = self.page;
        let mut files = Vec::new();
        if let Some(rest) = link.strip_prefix("@site/") {
            files.push(paths::join("", rest));
        } else if let Some(rest) = link.strip_prefix('/') {
            files.extend([paths::join(&page.folder, rest), paths::join("", rest)]);
            files.push(self.completed(page.file_in_folder(), rest).and_then(|rest| paths::join(&page.folder, &rest)));
        } else {
            files.push(paths::join(paths::split(&page.file).0, link));
            if matches!(page.generator, Generator::Docusaurus | Generator::Hugo) && !link.starts_with('.') {
                files.push(paths::join(&page.folder, link));
            }
            if has_source_extension(link) {
                files.extend(page.included_folders.iter().map(|folder| paths::join(folder, link)));
            }
        }
        for file in files.into_iter().flatten() {
            // A generator leads to the file's translation, where there is one beside it.
            if page.generator == Generator::Plain {
                self.add(AddressKind::File, &file);
            }
            if let Some(path) = page.path_of(&file) {
                self.path(&path, link.ends_with('/'));
            }
            self.add(AddressKind::File, file);
        }
        if page.generator == Generator::Hugo && !link.contains('/') {
            self.add(AddressKind::FileName, Origin::bare_route(link));
        }
    }

    fn path(&mut self, path: &str, is_folder: bool) {
        for path in paths_named_by(path, is_folder) {
            self.add(AddressKind::Path, path);
        }
    }

    /// A relative link on a site whose routes are its files' names.
    fn beside_file(&mut self, link: &str) {
        let page = self.page;
        self.file(link);
        if let Some(route) = paths::join(paths::split(page.file_in_folder()).0, link) {
            self.route(&route);
        }
        // Whoever ends a link in a slash serves each page as a folder.
        if page.generator == Generator::Plain
            && link.ends_with('/')
            && let Some(route) = paths::join(page.route.as_deref().unwrap_or_default(), link)
        {
            self.route(&route);
        }
    }

    /// A relative link, as a browser follows it.
    fn beside_address(&mut self, href: &str) {
        let page = self.page;
        let target = page.url.as_ref().and_then(|url| url.join(href).ok());
        if let Some(route) = &page.route {
            let base = page.served_path.as_ref().unwrap_or(&page.base_path);
            let own = if base.is_empty() { format!("/{route}") } else { format!("/{base}/{route}") };
            if let Some(route) = joined(&own, href).as_deref().and_then(|path| Origin::route_under(path, base)) {
                return self.route(route);
            }
        }
        if let Some(url) = target {
            self.add(AddressKind::Url, url);
        }
    }

    /// A link that begins with a slash.
    fn at_root(&mut self, link: &str) {
        let page = self.page;
        let Some(whole) = paths::join_folder("", link) else { return };
        let whole = if link.ends_with('/') { &whole } else { whole.trim_end_matches('/') };
        let mut bases: Vec<&str> = page.served_path.iter().chain([&page.base_path]).map(String::as_str).collect();
        match page.generator {
            // These put the base path before every such link.
            Generator::VitePress | Generator::Nextra | Generator::Fumadocs | Generator::Mintlify => bases.insert(0, ""),
            // It does so unless the link has it already.
            Generator::Docusaurus => bases.push(""),
            Generator::Plain if page.url.is_none() => bases.push(USUAL_BASE_PATH),
            _ => {}
        }
        let url = page
            .url
            .as_ref()
            .map(|url| format!("{}://{}/{}", url.scheme(), url.authority(), whole.replace('%', "%25")));
        if !page.has_origin
            && let Some(url) = &url
        {
            self.add(AddressKind::Url, url);
        }
        for route in bases.into_iter().filter_map(|base| Origin::route_under(whole, base)) {
            if !page.has_origin {
                self.path(without_edition(route, self.scope), route.ends_with('/'));
                continue;
            }
            // These keep a reader in their language.
            if matches!(page.generator, Generator::Docusaurus | Generator::Nextra | Generator::Fumadocs)
                && let Some(completed) = self.completed(page.route.as_deref().unwrap_or_default(), route)
            {
                self.add(AddressKind::Route, completed);
            }
            self.shortened_route(route);
        }
        if let Some(url) = url {
            self.add(AddressKind::Url, url);
        }
        // What its own site lacks may be a path in the project.
        if !page.source_folder.is_empty() {
            self.path(whole, link.ends_with('/'));
        }
    }

    /// `link` with the folders of the page's own version and language, where `own` has them and it has none.
    fn completed(&self, own: &str, link: &str) -> Option<String> {
        // Docusaurus serves its newest version with no such folder.
        let version = self.page.version_folder.as_deref().filter(|_| self.page.generator != Generator::Docusaurus);
        let language = self.page.language_folder.as_deref();
        let own: Vec<_> = own.split('/').collect();
        let last = own.iter().rposition(|name| [version, language].contains(&Some(name)))?;
        let mut given = link.split('/').peekable();
        let mut names = Vec::new();
        for name in own.into_iter().take(last + 1) {
            if Some(name) == version {
                let is_version = |next: &&str| self.editions.has_name(next, |scope| scope.version().as_str());
                names.push(given.next_if(is_version).unwrap_or(name));
            } else if Some(name) == language {
                let is_language =
                    |next: &&str| *next == name || self.editions.has_name(next, |scope| scope.language().as_str());
                names.push(given.next_if(is_language).unwrap_or(name));
            } else {
                names.push(given.next_if_eq(&name)?);
            }
        }
        names.extend(given);
        Some(names.join("/"))
    }

    /// Where the main language has the page that a route in another language names.
    fn untranslated(&mut self, route: &str) {
        let own = self.page.route.as_ref().zip(self.page.language_folder.as_ref());
        let position = own.and_then(|(route, language)| route.split('/').position(|name| name == language));
        for route in self.editions.in_main_language(route, position.unwrap_or(0)) {
            self.add(AddressKind::Route, route);
        }
    }

    fn add(&mut self, kind: AddressKind, address: impl Into<String>) {
        let address = (kind, kind.in_source(&self.page.source_folder, &address.into()));
        if !self.addresses.contains(&address) {
            self.addresses.push(address);
        }
    }
}

pub(crate) fn has_source_extension(name: &str) -> bool {
    SOURCE_EXTENSIONS.contains(&paths::extension(name).as_str())
}

/// The paths of the pages that a file, or a name with no extension, could be. A folder stands for its index.
pub(crate) fn paths_named_by(name: &str, is_folder: bool) -> Vec<String> {
    let name = name.trim_matches('/');
    if has_source_extension(name) || matches!(paths::extension(name).as_str(), "html" | "htm") {
        return vec![paths::without_extension(name).to_owned()];
    }
    let mut found: Vec<_> = INDEX_NAMES.iter().filter_map(|index| paths::join(name, index)).collect();
    found.insert(if is_folder { found.len() } else { 0 }, name.to_owned());
    found
}

/// `address` without the folders at its start that name this very version and language.
pub(crate) fn without_edition<'t>(address: &'t str, scope: &Scope) -> &'t str {
    let (version, language) = (scope.version().as_str(), scope.language().as_str());
    [version, language, version].into_iter().fold(address, |rest, name| Origin::route_under(rest, name).unwrap_or(rest))
}

/// The path that a browser goes to from the path `own`.
fn joined(own: &str, href: &str) -> Option<String> {
    let mut url = Url::parse("https://site.invalid").ok()?;
    url.set_path(&own.replace('%', "%25"));
    let target = url.join(href).ok().filter(|target| target.host() == url.host())?;
    Some(decoded(target.path()))
}
