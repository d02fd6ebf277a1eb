//! The names by which links and people mean a page. A shard's head keeps a hash of each.

use icu_normalizer::ComposingNormalizerBorrowed;
use percent_encoding::percent_decode_str;
use scopewell_page::{Generator, Origin, Page, paths};
use scopewell_scope::{PagePath, Version};
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// What kind of name a page is asked for by. All but a URL are given without percent-encoding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AddressKind {
    /// As in its URI.
    Path,
    /// Its source, from the top of the tree.
    File,
    /// Its file's name alone, without the extension, which is enough for Hugo's `ref`.
    FileName,
    /// The path of its address, after the site's base path.
    Route,
    /// A route that the site redirects to it.
    Alias,
    /// The whole path of its address.
    RootRelative,
    /// With or without its scheme.
    Url,
    /// The host of its site, with any port.
    Host,
}

impl AddressKind {
    /// Two sources of a project may have the same files and routes, so those stand under their source's folder.
    pub fn in_source(self, source_folder: &str, text: &str) -> String {
        match self {
            Self::File | Self::FileName | Self::Route | Self::Alias => format!("{source_folder}{text}"),
            Self::Path | Self::RootRelative | Self::Url | Self::Host => text.to_owned(),
        }
    }

    /// The same for all the spellings that web servers take for one address.
    fn key(self, text: &str) -> u64 {
        let plain = match self {
            Self::Path | Self::File | Self::FileName => text.to_owned(),
            Self::Route | Self::Alias | Self::RootRelative => Origin::bare_route(text),
            Self::Host => text.to_lowercase().trim_start_matches("www.").to_owned(),
            Self::Url => {
                let (host, path, query) = parts_of_url(text);
                format!("{}/{}?{query}", Self::Host.key(host), Origin::bare_route(&path))
            }
        };
        xxh3_64_with_seed(ComposingNormalizerBorrowed::new_nfc().normalize(&plain).as_bytes(), self as u64)
    }

    /// The keys under which a page of `version` could have this address.
    pub(crate) fn keys(self, text: &str, version: &Version) -> Vec<u64> {
        let neutral = Origin::without_version(text, version);
        if neutral == text { vec![self.key(text)] } else { vec![self.key(text), self.key(&neutral)] }
    }
}

/// macOS and Linux spell an accented name differently.
pub(crate) fn page_path(text: &str) -> Option<PagePath> {
    ComposingNormalizerBorrowed::new_nfc().normalize(text).parse().ok()
}

/// The keys of all of a page's addresses but its path.
pub(crate) fn keys_of(page: &Page) -> Vec<u64> {
    let mut keys = Vec::new();
    if let Some(url) = &page.url {
        let (host, path, _) = parts_of_url(url);
        keys.extend([AddressKind::Url.key(url), AddressKind::Host.key(host), AddressKind::RootRelative.key(&path)]);
    }
    // The operations of an API share a file, and have no routes.
    if let Some(origin) = &page.origin
        && let Some(route) = &origin.route
    {
        let own = |kind: AddressKind, text: &str| kind.key(&kind.in_source(&origin.source_folder, text));
        keys.push(own(AddressKind::File, &origin.file));
        keys.push(own(AddressKind::Route, route));
        keys.push(AddressKind::RootRelative.key(&format!("{}/{route}", origin.base_path)));
        keys.extend(origin.aliases.iter().map(|alias| own(AddressKind::Alias, alias)));
        keys.extend(origin.host.iter().map(|host| AddressKind::Host.key(host)));
        // Where no generator says otherwise, a README stands for its folder.
        let (folder, name) = paths::split(route);
        if origin.generator == Generator::Plain && name.eq_ignore_ascii_case("readme") {
            keys.push(own(AddressKind::Route, folder));
        }
        if origin.generator == Generator::Hugo {
            keys.push(own(AddressKind::FileName, paths::split(&Origin::bare_route(page.path.as_str())).1));
        }
    }
    keys.sort_unstable();
    keys.dedup();
    keys
}

/// Its host, its decoded path and its query.
fn parts_of_url(url: &str) -> (&str, String, &str) {
    let url = url.split('#').next().unwrap_or_default();
    let (address, query) = url.split_once('?').unwrap_or((url, ""));
    let address = address.split_once("://").map_or(address, |(_, rest)| rest);
    let (host, path) = address.split_once('/').unwrap_or((address, ""));
    (host, percent_decode_str(path).decode_utf8_lossy().into_owned(), query)
}
