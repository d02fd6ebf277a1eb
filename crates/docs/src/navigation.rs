//! The reader's pages of one version and language, in their site's order.
//!
//! It is put together from those pages alone, so a hidden page gives no section its name or its place.

mod adoption;

use std::collections::HashMap;
use std::sync::Arc;

use moka::sync::Cache;
use scopewell_page::{Listing, Section, is_index, paths};
use scopewell_scope::{PagePath, ShardId, ShardTicket, Tenant};
use scopewell_search::{OpenScope, PageEntry};
use tokio::task::block_in_place;

use self::adoption::Adoption;

const MOST_PAGES_KEPT: u64 = 200_000;
const TOP: usize = 0;
/// Numbers in names are compared as if they had this many digits.
const NUMBER_WIDTH: usize = 12;

/// A page, a section, or a section with a page of its own.
pub struct Branch {
    pub label: String,
    pub page: Option<PagePath>,
    pub branches: Vec<Branch>,
}

/// Those that were last made. Each follows from its shards alone, so readers who have the same ones share it.
#[derive(Clone)]
pub(crate) struct Navigations(Cache<(Tenant, Vec<ShardId>), Arc<[Branch]>>);

/// Sections and pages by their numbers, before they are put in order.
struct Draft<'p> {
    nodes: Vec<Node<'p>>,
    /// Each section's number, by that of the one around it.
    sections: HashMap<(usize, Section), usize>,
    /// The same, by their names alone.
    folders: HashMap<(usize, String), usize>,
}

#[derive(Default)]
struct Node<'p> {
    section: Section,
    page: Option<&'p PageEntry>,
    inner: Vec<usize>,
}

impl Navigations {
    pub(crate) fn of(&self, open: &OpenScope) -> Arc<[Branch]> {
        let scope = open.scope();
        let key = (scope.tenant().clone(), scope.tickets().map(ShardTicket::shard).collect());
        let arranged = || arrange(&open.pages("", None, usize::MAX)).into();
        self.0.get(&key).unwrap_or_else(|| block_in_place(|| self.0.get_with(key, arranged)))
    }
}

impl Default for Navigations {
    fn default() -> Self {
        let pages = |_: &_, top: &Arc<[Branch]>| top.iter().flat_map(Branch::pages).count() as u32;
        Self(Cache::builder().max_capacity(MOST_PAGES_KEPT).weigher(pages).build())
    }
}

impl Branch {
    /// Its own page and those under it, in the order in which they are read.
    pub fn pages(&self) -> Box<dyn Iterator<Item = (&str, &PagePath)> + '_> {
        let own = self.page.as_ref().map(|page| (self.label.as_str(), page));
        Box::new(own.into_iter().chain(self.branches.iter().flat_map(Self::pages)))
    }
}

/// `pages` are in order of path.
fn arrange(pages: &[&PageEntry]) -> Vec<Branch> {
    let adoptions = adoption::of(pages);
    let mut draft = Draft { nodes: vec![Node::default()], sections: HashMap::new(), folders: HashMap::new() };
    let unadopted = || pages.iter().zip(&adoptions).enumerate().filter(|(_, (_, adoption))| adoption.is_none());
    // Every section is made first, so that a page can find the folder that has its name.
    let places = Vec::from_iter(unadopted().map(|(number, (page, _))| (number, *page, draft.section_of(page))));
    let mut nodes = HashMap::new();
    for (number, page, section) in places {
        let node = draft.place(page, section);
        // What a site's first page lists stands beside it.
        nodes.insert(number, if is_index(page.path.as_str()) { section } else { node });
    }
    let adopted = pages.iter().zip(adoptions).enumerate();
    let mut adopted = Vec::from_iter(adopted.filter_map(|(number, (page, adoption))| Some((number, *page, adoption?))));
    adopted.sort_by_key(|(.., adoption)| adoption.depth);
    for (number, page, Adoption { parent, caption, entry, depth }) in adopted {
        let outer = nodes.get(&parent).copied().unwrap_or(TOP);
        // Sphinx shows only the captions of the first page.
        let outer = caption.filter(|_| depth == 1).map_or(outer, |caption| draft.section(outer, caption));
        nodes.insert(number, draft.add(outer, Node { section: entry, page: Some(page), inner: Vec::new() }));
    }

    let mut top = draft.branches_in(TOP);
    // A section around everything would only be one more step to each page.
    while let [only] = top.as_mut_slice()
        && !only.branches.is_empty()
    {
        let inner = std::mem::take(&mut only.branches);
        top.retain(|only| only.page.is_some());
        top.extend(inner);
    }
    top
}

impl<'p> Draft<'p> {
    fn add(&mut self, outer: usize, node: Node<'p>) -> usize {
        let number = self.nodes.len();
        self.nodes.push(node);
        if let Some(outer) = self.nodes.get_mut(outer) {
            outer.inner.push(number);
        }
        number
    }

    fn section(&mut self, outer: usize, section: Section) -> usize {
        let key = (outer, section);
        if let Some(known) = self.sections.get(&key) {
            return *known;
        }
        let number = self.add(outer, Node { section: key.1.clone(), ..Node::default() });
        self.folders.entry((outer, key.1.name.clone())).or_insert(number);
        self.sections.insert(key, number);
        number
    }

    /// The innermost one around the page.
    fn section_of(&mut self, page: &PageEntry) -> usize {
        let folders = || paths::split(page.path.as_str()).0.split_terminator('/').map(Section::of_folder).collect();
        let sections: Vec<_> = page.listing.as_ref().and_then(|own| own.sections.clone()).unwrap_or_else(folders);
        sections.into_iter().take(Listing::MAX_DEPTH).fold(TOP, |outer, section| self.section(outer, section))
    }

    fn place(&mut self, page: &'p PageEntry, section: usize) -> usize {
        let name = paths::split(page.path.as_str()).1;
        let opens_section = match page.listing.as_deref() {
            Some(Listing { sections: Some(_), opens_section, .. }) => *opens_section,
            _ => is_index(name),
        };
        let namesake = || self.folders.get(&(section, name.to_owned())).copied();
        let own = if opens_section && section != TOP { Some(section) } else { namesake() };
        match own.and_then(|own| Some((own, self.nodes.get_mut(own)?))) {
            Some((own, node)) if node.page.is_none() => {
                node.page = Some(page);
                own
            }
            _ => self.add(section, Node { page: Some(page), ..Node::default() }),
        }
    }

    fn branches_in(&self, number: usize) -> Vec<Branch> {
        let inner = self.nodes.get(number).into_iter().flat_map(|node| &node.inner);
        let mut inner = Vec::from_iter(inner.filter_map(|&number| Some((number, self.nodes.get(number)?))));
        inner.sort_by_cached_key(|(_, node)| node.order());
        let mut branches = Vec::new();
        for (number, node) in inner {
            let page = node.page.map(|page| page.path.clone());
            match node.label() {
                Some(label) => branches.push(Branch { label, page, branches: self.branches_in(number) }),
                None => branches.extend(self.branches_in(number)),
            }
        }
        branches
    }
}

impl Node<'_> {
    fn listing(&self) -> Option<&Listing> {
        self.page?.listing.as_deref()
    }

    fn label(&self) -> Option<String> {
        let name = &self.section.name;
        match self.page {
            _ if self.section.title.is_some() => self.section.title.clone(),
            Some(page) => Some(self.listing().and_then(|own| own.label.clone()).unwrap_or_else(|| page.title.clone())),
            None if name.is_empty() => None,
            None => Some(words_of(name)),
        }
    }

    /// An index comes first, then what has a rank, then the rest by name.
    fn order(&self) -> (i64, String) {
        let own_name = self.page.map_or("", |page| paths::split(page.path.as_str()).1);
        let name = if self.section.name.is_empty() { own_name } else { &self.section.name };
        let rank = self.section.rank.or_else(|| self.listing()?.rank);
        let is_digit = |letter: &char| letter.is_ascii_digit();
        let letters = Vec::from_iter(name.to_lowercase().chars());
        let parts = letters.chunk_by(|a, b| is_digit(a) == is_digit(b)).map(|part| match String::from_iter(part) {
            number if part.iter().all(is_digit) => format!("{number:0>NUMBER_WIDTH$}"),
            other => other,
        });
        (rank.unwrap_or(if is_index(name) { i64::MIN } else { Listing::UNRANKED }), parts.collect())
    }
}

/// A folder's name as a heading: `02-getting_started` is `Getting started`.
fn words_of(name: &str) -> String {
    let unnumbered = name.trim_start_matches(|letter: char| letter.is_ascii_digit()).strip_prefix(['-', '_']);
    let name = unnumbered.filter(|rest| rest.starts_with(char::is_alphabetic)).unwrap_or(name);
    let has_words = name.contains(char::is_alphabetic) && !name.contains(' ');
    let mut letters = name.chars().map(|letter| if has_words && matches!(letter, '-' | '_') { ' ' } else { letter });
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}
