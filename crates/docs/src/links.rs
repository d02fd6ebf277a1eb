//! Follows a page's links to the reader's own pages.
//!
//! A link is resolved when it is read, and only in the reader's scopes. So a hidden page is as good as missing.

pub(crate) mod rules;
pub(crate) mod site;

use std::cell::{Cell, OnceCell};

use scopewell_gate::Failure;
use scopewell_page::markdown::Heading;
use scopewell_page::{Origin, Page};
use scopewell_scope::{Access, PageUri, Scope, Tenant};
use scopewell_search::AddressKind;
use url::Url;

use self::rules::Rules;
use self::site::{Standing, decoded};
use crate::editions::{Edition, Editions, Located, folder_names};
use crate::reading::{Docs, Reading};
use crate::section_uri::{self, split_fragment};

/// Of one project: so many of the editions that a link names are searched, and so many of the nearest.
const MAX_EDITIONS: usize = 16;
const MAX_OTHER_PROJECTS: usize = 100;
/// For all the fragments in one reply. A link that comes after that leads to its whole page.
const MAX_HEADINGS_COMPARED: usize = 200_000;
/// Comparing so many anchors as they are takes as long as comparing one heading in all its spellings.
const ANCHORS_FOR_A_HEADING: usize = 64;

/// Resolves the links of one page for one reader.
pub struct Links<'a> {
    docs: &'a Docs,
    access: Access<'a>,
    page: &'a Page,
    own: Edition<'a>,
    standing: OnceCell<Standing>,
    editions: OnceCell<Option<Editions<'a>>>,
    other_projects: OnceCell<Vec<Editions<'a>>>,
    headings_compared: Cell<usize>,
}

impl<'a> Links<'a> {
    pub(crate) fn new(docs: &'a Docs, access: Access<'a>, scope: &Scope, page: &'a Page) -> Self {
        let own = Edition::new(docs, scope.clone());
        let (standing, editions, other_projects, headings_compared) = Default::default();
        Self { docs, access, page, own, standing, editions, other_projects, headings_compared }
    }

    /// A URI that `get_page` opens. It has the link's section if the page has that.
    pub fn uri_of(&self, href: &str) -> Result<Option<String>, Failure> {
        let (address, fragment) = split_fragment(href);
        if address.is_empty() {
            let heading = fragment.and_then(|fragment| self.heading_at(self.page, fragment));
            return Ok(heading.map(|heading| section_uri::write(&self.own.scope.uri(&self.page.path), Some(heading))));
        }
        let Some(Located { scope, path }) = self.locate(address)? else { return Ok(None) };
        let uri = scope.uri(&path);
        let Some(fragment) = fragment else { return Ok(Some(uri.to_string())) };
        let target = self.docs.open(scope)?.page(&path).map_err(Failure::internal)?;
        if target.as_ref().is_some_and(|target| target.pdf_page_named(fragment).is_some()) {
            return Ok(Some(format!("{uri}#{fragment}")));
        }
        let heading = target.as_ref().and_then(|target| self.heading_at(target, fragment));
        Ok(Some(section_uri::write(&uri, heading)))
    }

    fn heading_at<'p>(&self, page: &'p Page, fragment: &str) -> Option<&'p Heading> {
        if self.headings_compared.get() > MAX_HEADINGS_COMPARED {
            return None;
        }
        let anchor = decoded(fragment);
        let exact = page.headings.iter().find(|heading| heading.anchor == anchor);
        let cost = if exact.is_some() { page.headings.len() / ANCHORS_FOR_A_HEADING } else { page.headings.len() };
        self.headings_compared.update(|count| count + cost);
        exact.or_else(|| section_uri::heading_at(page, fragment))
    }

    fn locate(&self, address: &str) -> Result<Option<Located>, Failure> {
        // MyST's and Docusaurus's own ways to write a link within the site.
        let address =
            ["project:", "pathname://"].iter().find_map(|scheme| address.strip_prefix(scheme)).unwrap_or(address);
        let with_scheme = if address.starts_with("//") { &format!("https:{address}") } else { address };
        if let Some(uri) = self.docs.uri_in(with_scheme, self.own.scope.tenant()) {
            let Some(scope) = self.access.scope_of(&uri) else { return Ok(None) };
            return Edition::new(self.docs, scope).find(AddressKind::Path, uri.path.as_str());
        }
        let Some(editions) = self.editions() else { return Ok(None) };
        let mut rules = Rules::new(self.standing(), &self.own.scope, editions);
        match (Url::parse(with_scheme), address.split('?').next().unwrap_or_default()) {
            (Ok(url), _) if matches!(url.scheme(), "http" | "https") => {
                if let Some(found) = page_at_url(editions, &url)? {
                    return Ok(Some(found));
                }
                let Some(route) = self.standing().route_of(&url) else { return self.in_other_projects(&url) };
                rules.shortened_route(&route);
                rules.addresses.push((AddressKind::Url, url.into()));
            }
            (Ok(_), _) => return Ok(None),
            (Err(_), "") => return self.own.find(AddressKind::Path, self.page.path.as_str()),
            (Err(_), href) => rules.read(href),
        }
        for (kind, address) in &rules.addresses {
            if let Some(found) = self.in_own_project(editions, *kind, address)? {
                return Ok(Some(found));
            }
        }
        let mut urls = rules.addresses.iter().filter(|(kind, _)| *kind == AddressKind::Url);
        urls.find_map(|(_, url)| Url::parse(url).ok()).map_or(Ok(None), |url| self.in_other_projects(&url))
    }

    fn in_own_project(
        &self,
        editions: &Editions<'_>,
        kind: AddressKind,
        address: &str,
    ) -> Result<Option<Located>, Failure> {
        if let Some(found) = self.own.find(kind, address)? {
            return Ok(Some(found));
        }
        let own = &self.own.scope;
        let may_be_in = |scope: &Scope| match kind {
            // These name no edition. A page that is not translated is read in the main language.
            AddressKind::Path | AddressKind::FileName => {
                scope.version() == own.version() && Some(scope.language()) == editions.main_language.as_ref()
            }
            // Versions that were published one by one have the same files and routes, and a link stays in its own.
            _ => {
                scope.version() == own.version()
                    || kind == AddressKind::Alias
                    || self.standing().names_versions
                    || folder_names(address).any(|name| name == scope.version().as_str())
            }
        };
        let candidates = editions.named_in(address).take(MAX_EDITIONS).chain(editions.nearest().take(MAX_EDITIONS));
        first_found(candidates.filter(|edition| may_be_in(&edition.scope)), kind, address)
    }

    fn in_other_projects(&self, url: &Url) -> Result<Option<Located>, Failure> {
        let projects = self.other_projects.get_or_init(|| {
            let others = self.access.projects().filter(|project| project.name != self.own.scope.project());
            let others = others.take(MAX_OTHER_PROJECTS);
            others.map(|project| Editions::of(self.docs, self.access, project, Some(&self.own.scope))).collect()
        });
        for editions in projects {
            if let Some(found) = page_at_url(editions, url)? {
                return Ok(Some(found));
            } else if let Some(route) = route_of(editions, url)? {
                let candidates =
                    editions.named_in(&route).take(MAX_EDITIONS).chain(editions.nearest().take(MAX_EDITIONS));
                if let Some(found) = page_at_route(editions, &candidates.collect::<Vec<_>>(), &route)? {
                    return Ok(Some(found));
                }
            }
        }
        Ok(None)
    }

    fn standing(&self) -> &Standing {
        self.standing.get_or_init(|| Standing::of(&self.own.scope, self.page))
    }

    fn editions(&self) -> Option<&Editions<'a>> {
        let own = &self.own.scope;
        let editions = self.editions.get_or_init(|| {
            let project = self.access.projects().find(|project| project.name == own.project())?;
            Some(Editions::of(self.docs, self.access, project, Some(own)))
        });
        editions.as_ref()
    }
}

impl<'a> Reading<'a> {
    /// For a page that the reader has opened in `scope`.
    pub fn links_of<'p>(&self, scope: &Scope, page: &'p Page) -> Result<Links<'p>, Failure>
    where
        'a: 'p,
    {
        Ok(Links::new(self.docs, self.page_access()?, scope, page))
    }
}

impl Docs {
    /// The page that a URI or the address of one of this server's reader pages names. Neither has a fragment.
    pub(crate) fn uri_in(&self, address: &str, tenant: &Tenant) -> Option<PageUri> {
        let address = address.split('?').next().unwrap_or_default();
        let without_scheme = |url: &'_ str| url.split_once("://").map_or(url, |(_, rest)| rest).to_owned();
        let place = match address.strip_prefix("docs://") {
            Some(place) => decoded(place),
            None => {
                let address = without_scheme(address);
                let path = address.strip_prefix(&without_scheme(self.public_url.as_ref()?))?;
                let path = Origin::route_under(path, &format!("t/{tenant}")).unwrap_or(path);
                decoded(Origin::route_under(path, "read")?)
            }
        };
        let mut parts = place.trim_end_matches('/').splitn(4, '/');
        Some(PageUri {
            project: parts.next()?.parse().ok()?,
            version: parts.next()?.parse().ok()?,
            language: parts.next()?.parse().ok()?,
            path: parts.next()?.parse().ok()?,
        })
    }
}

pub(crate) fn first_found<'e>(
    editions: impl IntoIterator<Item = &'e Edition<'e>>,
    kind: AddressKind,
    address: &str,
) -> Result<Option<Located>, Failure> {
    for edition in editions {
        if let Some(found) = edition.find(kind, address)? {
            return Ok(Some(found));
        }
    }
    Ok(None)
}

/// Most links lead to other sites, so few editions are opened to see whether the host is the project's.
fn page_on_host(editions: &Editions<'_>, url: &Url) -> Result<Option<Located>, Failure> {
    let named = editions.named_in(url.as_str()).take(1);
    first_found(editions.nearest().take(1).chain(named), AddressKind::Host, url.authority())
}

fn page_at_url(editions: &Editions<'_>, url: &Url) -> Result<Option<Located>, Failure> {
    if page_on_host(editions, url)?.is_none() {
        return Ok(None);
    }
    let named = editions.named_in(url.as_str()).take(MAX_EDITIONS);
    first_found(named.chain(editions.nearest().take(MAX_EDITIONS)), AddressKind::Url, url.as_str())
}

/// The route of a URL that is inside this project's site.
pub(crate) fn route_of(editions: &Editions<'_>, url: &Url) -> Result<Option<String>, Failure> {
    let Some(Located { scope, path }) = page_on_host(editions, url)? else { return Ok(None) };
    let page = editions.docs.open(scope.clone())?.page(&path).map_err(Failure::internal)?;
    let Some(standing) = page.map(|page| Standing::of(&scope, &page)) else { return Ok(None) };
    Ok(standing.route_of(url).map(|route| AddressKind::Route.in_source(&standing.source_folder, &route)))
}

/// `editions` are those of `project` that are searched.
pub(crate) fn page_at_route(
    project: &Editions<'_>,
    editions: &[&Edition<'_>],
    route: &str,
) -> Result<Option<Located>, Failure> {
    let own = [AddressKind::Route, AddressKind::Alias].map(|kind| (kind, route.to_owned()));
    let untranslated = project.in_main_language(route, 0).into_iter().map(|route| (AddressKind::Route, route));
    for (kind, address) in own.into_iter().chain(untranslated) {
        if let Some(found) = first_found(editions.iter().copied(), kind, &address)? {
            return Ok(Some(found));
        }
    }
    Ok(None)
}
