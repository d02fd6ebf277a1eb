//! Where each generator puts a page on the web.

use url::Url;

use super::folders::language_code;
use super::{Generator, Layout, Placed};
use crate::front_matter::FrontMatter;
use crate::paths;

const MAX_URL_BYTES: usize = 2048;

crate::patterns! {
    /// Docusaurus drops the number that orders a file, unless it looks like a date or a version.
    NUMBER_PREFIX = r"\A\d+\s*[-_.]+\s*([^-_.\s\d].*)";
}

/// An address that a site's data gives, if readers can be shown it.
pub(super) fn site_url(text: &str) -> Option<Url> {
    let is_plain = |url: &Url| url.username().is_empty() && url.password().or(url.query()).or(url.fragment()).is_none();
    Url::parse(text)
        .ok()
        .filter(|url| matches!(url.scheme(), "http" | "https") && is_plain(url) && url.host_str() != Some("localhost"))
}

impl Layout {
    pub(crate) fn url_of(&self, base: &Url, placed: &Placed<'_>, front_matter: &FrontMatter) -> Option<String> {
        use Generator::*;
        let inside = self.inside_mount(placed.file);
        let mut route = paths::without_extension(inside).to_owned();
        let mut prefix = String::new();
        if matches!(self.generator, Docusaurus | Hugo | MkDocs) {
            let is_language = |name: &str| language_code(name).as_ref() == Some(&placed.language);
            route = route
                .split_once('/')
                .filter(|(first, _)| is_language(first))
                .map_or(&*route, |(_, rest)| rest)
                .to_owned();
            route = route
                .rsplit_once('.')
                .filter(|(_, last)| is_language(last))
                .map_or(&*route, |(rest, _)| rest)
                .to_owned();
            prefix = if placed.is_main_language && !self.names_main_language {
                prefix
            } else {
                format!("{}/", placed.language)
            };
        }
        let (folder, name) = paths::split(&route);
        let is_front = matches!(name, "index" | "_index")
            || (name.eq_ignore_ascii_case("readme") && matches!(self.generator, Docusaurus | MkDocs | MdBook));
        let slug = front_matter.text("slug");
        let as_folder = |route: &str| match () {
            () if is_front => folder.to_owned(),
            () if self.has_file_urls && self.generator != Starlight => format!("{route}.html"),
            () => format!("{route}/"),
        };
        let route = match self.generator {
            Docusaurus => {
                let docs = if base.path().trim_end_matches('/').ends_with("/docs") {
                    ""
                } else {
                    self.route.as_deref().unwrap_or("docs/")
                };
                let is_default = self.default_version.as_ref().is_none_or(|default| *default == placed.version);
                let version = if is_default { String::new() } else { format!("{}/", placed.version) };
                let is_front = is_front || paths::split(folder).1.eq_ignore_ascii_case(name);
                let unnumbered = |path: &str| {
                    path.split('/').map(|name| NUMBER_PREFIX.replace(name, "$1")).collect::<Vec<_>>().join("/")
                };
                let page = match slug {
                    Some(slug) => {
                        paths::join(&if slug.starts_with('/') { String::new() } else { unnumbered(folder) }, &slug)?
                    }
                    None if is_front => unnumbered(folder),
                    None => unnumbered(folder) + &front_matter.text("id").unwrap_or_else(|| unnumbered(name)),
                };
                format!("{prefix}{docs}{version}{page}")
            }
            Hugo => match front_matter.text("url") {
                Some(url) if url.starts_with('/') => url,
                Some(url) => prefix.to_lowercase() + &url,
                None => {
                    let route = match slug.filter(|_| name != "_index") {
                        Some(slug) => format!("{}{slug}/", if is_front { paths::split(folder).0 } else { folder }),
                        None => as_folder(&route),
                    };
                    (prefix + &route).to_lowercase().replace(' ', "-")
                }
            },
            MkDocs => prefix + &as_folder(&route),
            Starlight => slug
                .map_or_else(|| as_folder(&route).to_lowercase().replace(' ', "-").replace('.', ""), |slug| slug + "/"),
            VitePress if is_front => folder.to_owned(),
            VitePress if !self.has_file_urls => route,
            MdBook if is_front => format!("{folder}index.html"),
            VitePress | MdBook | Sphinx => route + ".html",
            Plain if matches!(&*paths::extension(inside), "html" | "htm" | "txt") => inside.to_owned(),
            Plain | Mintlify => match front_matter.text("permalink").or(slug).filter(|path| path.starts_with('/')) {
                Some(path) => path,
                None if is_front => folder.trim_end_matches('/').to_owned(),
                None => route,
            },
        };
        let mut url = base.clone();
        url.path_segments_mut().ok()?.pop_if_empty().extend(route.trim_start_matches('/').split('/'));
        Some(String::from(url)).filter(|url| url.len() <= MAX_URL_BYTES)
    }
}
