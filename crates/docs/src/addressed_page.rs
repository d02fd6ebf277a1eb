//! The page whose address a query is.

use std::sync::Arc;

use scopewell_gate::Failure;
use scopewell_page::{Origin, Page, paths};
use scopewell_scope::{Access, PageUri, Scope, Selector};
use scopewell_search::{AddressKind, Hit};
use url::Url;

use crate::editions::{Edition, Editions, Located};
use crate::links::rules::{USUAL_BASE_PATH, has_source_extension, paths_named_by, without_edition};
use crate::links::site::decoded;
use crate::links::{first_found, page_at_route, route_of};
use crate::reading::{Docs, Reading};
use crate::section_uri::{heading_at, split_fragment};

/// Of each project.
const MAX_EDITIONS: usize = 200;
/// For a query with spaces, which is far more often a question that mentions a path.
const MAX_EDITIONS_FOR_WORDS: usize = 1;

pub(crate) struct AddressedPage {
    scope: Scope,
    page: Arc<Page>,
    /// The number of the heading that the address names after its `#`.
    heading: Option<usize>,
}

impl AddressedPage {
    /// Its project, version and language.
    pub(crate) fn place(&self) -> Selector {
        let PageUri { project, version, language, .. } = self.scope.uri(&self.page.path);
        Selector { project: Some(project), version: Some(version), language: Some(language) }
    }

    /// `hits` are from its own [`Self::place`].
    pub(crate) fn put_first<'a>(&'a self, hits: &mut Vec<Hit<'a>>, limit: usize) {
        hits.retain(|hit| hit.page.path != self.page.path);
        hits.insert(0, Hit::at(&self.scope, Arc::clone(&self.page), self.heading));
        hits.truncate(limit);
    }
}

/// It is in what `selector` names, and otherwise in any of the reader's versions and languages.
pub(crate) fn find(
    reading: &Reading<'_>,
    access: Access<'_>,
    selector: &Selector,
    query: &str,
) -> Result<Option<AddressedPage>, Failure> {
    // It may have been copied from the end of a sentence.
    let query = query.trim().trim_end_matches(['.', ',', ';']);
    let (address, fragment) = split_fragment(query.trim_matches(['<', '>', '"', '\'', '`']).trim());
    let docs = reading.docs;
    let tenant = reading.grant.tenant();
    let as_reader_page = || docs.uri_in(&format!("{}{address}", docs.public_url.as_ref()?), tenant);
    let found = match docs.uri_in(address, tenant).or_else(as_reader_page) {
        Some(uri) => at_uri(docs, access, selector, &uri)?,
        // A bare word is never an address, whatever page has it for its path.
        None if address.contains(['/', '.']) => in_sites(docs, access, selector, address)?,
        None => None,
    };
    let Some(Located { scope, path }) = found else { return Ok(None) };
    let Some(page) = docs.open(scope.clone())?.page(&path).map_err(Failure::internal)? else { return Ok(None) };
    let heading = fragment.and_then(|fragment| heading_at(&page, fragment));
    let heading = heading.and_then(|named| page.headings.iter().position(|heading| heading.offset == named.offset));
    Ok(Some(AddressedPage { scope, page, heading }))
}

fn at_uri(docs: &Docs, access: Access<'_>, selector: &Selector, uri: &PageUri) -> Result<Option<Located>, Failure> {
    let Some(scope) = access.scope_of(uri).filter(|scope| is_named_by(selector, scope)) else { return Ok(None) };
    Edition::new(docs, scope).find(AddressKind::Path, uri.path.as_str())
}

fn is_named_by(selector: &Selector, scope: &Scope) -> bool {
    selector.project.as_ref().is_none_or(|project| project == scope.project())
        && selector.version.as_ref().is_none_or(|version| version == scope.version())
        && selector.language.as_ref().is_none_or(|language| language == scope.language())
}

fn in_sites(docs: &Docs, access: Access<'_>, selector: &Selector, address: &str) -> Result<Option<Located>, Failure> {
    let named = access.projects().filter(|project| selector.project.as_ref().is_none_or(|name| name == project.name));
    let projects: Vec<_> = named.map(|project| Editions::of(docs, access, project, None)).collect();
    let most = if address.contains(char::is_whitespace) { MAX_EDITIONS_FOR_WORDS } else { MAX_EDITIONS };
    let path = decoded(address.split('?').next().unwrap_or_default());

    let url = web_address(address);
    let mut everywhere = Vec::new();
    for project in &projects {
        let is_allowed = |edition: &&Edition<'_>| is_named_by(selector, &edition.scope);
        let named = project.named_in(&path).filter(is_allowed).take(most);
        let editions: Vec<_> = named.chain(project.nearest().filter(is_allowed).take(most)).collect();
        if let Some(url) = &url
            && let Some(found) = at_url(project, &editions, url, address.contains('/'))?
        {
            return Ok(Some(found));
        }
        everywhere.extend(editions);
    }
    let is_file = has_source_extension(&path) || matches!(paths::extension(&path).as_str(), "html" | "htm");
    if address.contains("://") || !(is_file || path.contains('/')) || path.trim_matches(['/', '.']).is_empty() {
        return Ok(None);
    }
    at_path(&everywhere, path.trim_start_matches("./"))
}

/// With no scheme, it has to begin like a host.
fn web_address(address: &str) -> Option<Url> {
    let address = address.strip_prefix("//").unwrap_or(address);
    if address.contains("://") {
        return Url::parse(address).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    }
    address.split('/').next().filter(|host| host.contains(['.', ':']))?;
    Url::parse(&format!("https://{address}")).ok()
}

fn at_url(
    project: &Editions<'_>,
    editions: &[&Edition<'_>],
    url: &Url,
    has_path: bool,
) -> Result<Option<Located>, Failure> {
    let route = route_of(project, url)?;
    // A name with a dot, such as `os.path`, is no reason to open every edition.
    let most = if has_path { editions.len() } else { 1 };
    if let Some(found) = first_found(editions.iter().copied().take(most), AddressKind::Url, url.as_str())? {
        return Ok(Some(found));
    }
    route.map_or(Ok(None), |route| page_at_route(project, editions, &route))
}

/// A path with a slash at its start is first taken for a site's, and one without for a page's or a file's.
fn at_path(editions: &[&Edition<'_>], path: &str) -> Result<Option<Located>, Failure> {
    use AddressKind::{Alias, File, Path, RootRelative, Route};
    let kinds = if path.starts_with('/') {
        [RootRelative, Route, File, Path, Alias]
    } else {
        [Path, File, RootRelative, Route, Alias]
    };
    let path = path.trim_start_matches('/');
    for kind in kinds {
        let found = if kind == Path {
            at_own_path(editions, path)?
        } else {
            first_found(editions.iter().copied(), kind, path)?
        };
        if found.is_some() {
            return Ok(found);
        }
    }
    // A file is named from the top of its repository, where only its folder may have been published.
    match Origin::route_under(path, USUAL_BASE_PATH).filter(|_| has_source_extension(path)) {
        Some(inside) => at_own_path(editions, inside),
        None => Ok(None),
    }
}

/// A page's path, after any of its own project, version and language.
fn at_own_path(editions: &[&Edition<'_>], path: &str) -> Result<Option<Located>, Failure> {
    for edition in editions {
        let scope = &edition.scope;
        let whole_place = format!("{}/{}/{}", scope.project(), scope.version(), scope.language());
        let inside = Origin::route_under(path, &whole_place).unwrap_or_else(|| without_edition(path, scope));
        for own in [path, inside].into_iter().flat_map(|name| paths_named_by(name, path.ends_with('/'))) {
            if let Some(found) = edition.find(AddressKind::Path, &own)? {
                return Ok(Some(found));
            }
        }
    }
    Ok(None)
}
