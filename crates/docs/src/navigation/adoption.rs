//! Pages that stand under another page, because it lists them or they name it.

use std::collections::HashMap;

use scopewell_page::paths::Pattern;
use scopewell_page::{Child, Listing, Naming, Section, is_index};
use scopewell_search::PageEntry;

/// Of patterns with paths, for one navigation. A later pattern names no page.
const MAX_COMPARISONS: usize = 2_000_000;
/// What it costs to compile one.
const COMPARISONS_FOR_A_PATTERN: usize = 1000;

pub(super) struct Adoption {
    /// Its number among the pages.
    pub(super) parent: usize,
    /// How many pages it stands under.
    pub(super) depth: usize,
    /// A section between the two.
    pub(super) caption: Option<Section>,
    /// The label and the rank that the parent gives it.
    pub(super) entry: Section,
}

/// Alongside `pages`, which are in order of path. A page in a loop, or under too many, has none.
pub(super) fn of(pages: &[&PageEntry]) -> Vec<Option<Adoption>> {
    let mut adoptions = Vec::from_iter(pages.iter().map(|_| None));
    adopt_children(pages, &mut adoptions);
    adopt_by_titles(pages, &mut adoptions);
    let parents = Vec::from_iter(adoptions.iter().map(|own| own.as_ref().map(|own| own.parent)));
    for adoption in &mut adoptions {
        let Some(own) = adoption else { continue };
        let above = std::iter::successors(Some(own.parent), |parent| *parents.get(*parent)?);
        own.depth = above.take(Listing::MAX_DEPTH + 1).count();
        adoption.take_if(|own| own.depth > Listing::MAX_DEPTH);
    }
    adoptions
}

fn listings<'p>(pages: &[&'p PageEntry]) -> impl Iterator<Item = (usize, &'p Listing)> {
    pages.iter().enumerate().filter_map(|(number, page)| Some((number, page.listing.as_deref()?)))
}

fn adopt_children(pages: &[&PageEntry], adoptions: &mut [Option<Adoption>]) {
    let entry = |title: &Option<String>, rank| Section { title: title.clone(), rank: Some(rank), ..Section::default() };
    let mut comparisons_left = MAX_COMPARISONS;
    for (parent, listing) in listings(pages) {
        let mut caption = Section::default();
        let named = listing.children.iter().flat_map(|child| {
            pages_named(pages, child, &mut comparisons_left).into_iter().map(move |own| (own, child))
        });
        for (rank, (own, child)) in (0..).zip(named) {
            if child.caption != caption.title {
                caption = entry(&child.caption, rank);
            }
            let may_be_adopted = own != parent && pages.get(own).is_some_and(|page| !is_index(page.path.as_str()));
            if let Some(adoption @ None) = adoptions.get_mut(own).filter(|_| may_be_adopted) {
                let caption = caption.title.is_some().then(|| caption.clone());
                *adoption = Some(Adoption { parent, depth: 0, caption, entry: entry(&child.label, rank) });
            }
        }
    }
}

/// Their numbers.
fn pages_named(pages: &[&PageEntry], child: &Child, comparisons_left: &mut usize) -> Vec<usize> {
    if child.naming == Naming::Path {
        return Vec::from_iter(pages.binary_search_by(|page| page.path.as_str().cmp(&child.path)));
    }
    *comparisons_left = comparisons_left.saturating_sub(COMPARISONS_FOR_A_PATTERN);
    // Sphinx has no braces, and a pattern with very many cannot be compiled.
    let is_usable = *comparisons_left > 0 && !child.path.contains('{');
    let Some(Ok(pattern)) = is_usable.then(|| Pattern::new(&child.path)) else { return Vec::new() };
    let prefix = child.path.split(['*', '?', '[']).next().unwrap_or_default();
    let first = pages.partition_point(|page| page.path.as_str() < prefix);
    let near = pages.iter().enumerate().skip(first).take_while(|(_, page)| page.path.as_str().starts_with(prefix));
    let near = Vec::from_iter(near.take(*comparisons_left));
    *comparisons_left -= near.len();
    let matching = near.into_iter().filter(|(_, page)| pattern.is_match(page.path.as_str())).map(|(own, _)| own);
    if child.naming == Naming::ReversedPattern { matching.rev().collect() } else { matching.collect() }
}

/// Of several pages with the title, the one whose path is most like the child's is meant.
fn adopt_by_titles(pages: &[&PageEntry], adoptions: &mut [Option<Adoption>]) {
    if listings(pages).all(|(_, listing)| listing.parent.is_none()) {
        return;
    }
    let mut by_title = HashMap::<&str, Vec<usize>>::new();
    for (number, page) in pages.iter().enumerate() {
        by_title.entry(&page.title).or_default().push(number);
    }
    let path_of = |number: usize| pages.get(number).map_or("", |page| page.path.as_str());
    for (own, listing) in listings(pages) {
        let Some(titled) = listing.parent.as_deref().and_then(|title| by_title.get(title)) else { continue };
        // The likest path is next to its own in their order.
        let (before, rest) = titled.split_at(titled.partition_point(|other| *other < own));
        let neighbours = rest.iter().find(|other| **other != own).into_iter().chain(before.last()).copied();
        let likeness =
            |other: &usize| path_of(own).bytes().zip(path_of(*other).bytes()).take_while(|(a, b)| a == b).count();
        if let (Some(parent), Some(adoption @ None)) = (neighbours.max_by_key(likeness), adoptions.get_mut(own)) {
            *adoption = Some(Adoption { parent, depth: 0, caption: None, entry: Section::default() });
        }
    }
}
