//! Where a page stands in its site, as its links are reckoned from it.

use percent_encoding::percent_decode_str;
use scopewell_page::language::language_named;
use scopewell_page::{Generator, Origin, Page, paths};
use scopewell_scope::Scope;
use url::Url;

/// A page's [`Origin`], with its version filled in. For a page that has none, its path stands for its file.
pub(crate) struct Standing {
    pub(super) generator: Generator,
    pub(super) has_origin: bool,
    pub(super) path: String,
    pub(super) source_folder: String,
    pub(super) file: String,
    pub(super) folder: String,
    pub(super) included_folders: Vec<String>,
    pub(super) route: Option<String>,
    pub(super) url: Option<Url>,
    /// As the site's configuration has it.
    pub(super) base_path: String,
    /// As the page's `url` has it. A publisher can give another than the configuration does.
    pub(super) served_path: Option<String>,
    /// The page's own version and language, if its route or its file has folders for them.
    pub(super) version_folder: Option<String>,
    pub(super) language_folder: Option<String>,
    /// The site's files or routes tell its versions apart.
    pub(super) names_versions: bool,
    host: Option<String>,
    file_links: Vec<String>,
}

impl Standing {
    pub(crate) fn of(scope: &Scope, page: &Page) -> Self {
        let path = page.path.as_str();
        let origin =
            page.origin.as_deref().cloned().unwrap_or_else(|| Origin { file: path.to_owned(), ..Origin::default() });
        let filled = |kept: &str| Origin::with_version(kept, scope.version());
        let (file, route) = (filled(&origin.file), origin.route.as_deref().map(filled));
        let url = page.url.as_deref().and_then(|url| Url::parse(url).ok());
        let served_path = url.as_ref().zip(route.as_ref()).and_then(|(url, route)| {
            let whole = decoded(url.path());
            Some(whole.trim_matches('/').strip_suffix(route.trim_end_matches('/'))?.trim_matches('/').to_owned())
        });
        // A folder that the page's path has too is an ordinary one.
        let folders = route.iter().chain([&file]).flat_map(|address| address.split('/'));
        let folders: Vec<_> = folders.filter(|folder| !path.split('/').any(|own| own == *folder)).collect();
        let is_own_language =
            |folder: &&str| language_named(folder).is_some_and(|named| named.primary() == scope.language().primary());
        let version_folder =
            folders.iter().copied().find(|folder| *folder == scope.version().as_str()).map(str::to_owned);
        let language_folder = folders.into_iter().find(is_own_language).map(str::to_owned);
        Self {
            generator: origin.generator,
            has_origin: page.origin.is_some(),
            path: path.to_owned(),
            names_versions: file != origin.file || route != origin.route,
            folder: filled(&origin.folder),
            base_path: filled(&origin.base_path),
            included_folders: origin.included_folders.iter().map(|folder| filled(folder)).collect(),
            source_folder: origin.source_folder,
            host: origin.host,
            file_links: origin.file_links,
            file,
            route,
            url,
            served_path,
            version_folder,
            language_folder,
        }
    }

    /// Whether the site's own syntax made this link from the name of a file.
    pub(super) fn names_file(&self, href: &str) -> bool {
        self.file_links.iter().any(|link| link == href)
    }

    /// The route of a URL, if that is inside this site.
    pub(crate) fn route_of(&self, url: &Url) -> Option<String> {
        let path = decoded(url.path());
        let bare = |host: &str| host.trim_start_matches("www.").to_owned();
        let served = self.url.as_ref().map(Url::authority).zip(self.served_path.as_ref());
        let configured = self.host.as_deref().map(|host| (host, &self.base_path));
        let mut bases = served.into_iter().chain(configured).filter(|(host, _)| bare(host) == bare(url.authority()));
        bases.find_map(|(_, base)| Origin::route_under(&path, base)).map(str::to_owned)
    }

    /// The path that a file would have as a page, with its extension. It has to be in the folder that the page's own
    /// version and language begin at.
    pub(super) fn path_of(&self, file: &str) -> Option<String> {
        let (mut files, mut pages) = (paths::split(&self.file).0, paths::split(&self.path).0);
        while !files.is_empty() && !pages.is_empty() && paths::split(files).1 == paths::split(pages).1 {
            (files, pages) = (paths::split(files).0, paths::split(pages).0);
        }
        Some(format!("{pages}{}", Origin::route_under(file, files)?))
    }

    /// The page's file, from its folder of pages.
    pub(super) fn file_in_folder(&self) -> &str {
        self.file.strip_prefix(&self.folder).unwrap_or(&self.file)
    }
}

pub(crate) fn decoded(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}
