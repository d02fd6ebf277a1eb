//! Restricted text that turns up at another path, for other readers.
//!
//! A sample of each restricted page's passages is looked for in each new or changed page. Passages that the new page's
//! readers could already read do not count, nor do those that several pages share. Each live page is read at most
//! twice, and each changed page is checked against a bounded number of others, so the work is linear in the text.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use scopewell_page::Page;
use scopewell_scope::Audience;

use super::live_pages::LiveEdition;
use super::passages::{Passage, Passages};
use super::{Coming, Comparison, Widening, WideningKind};
use crate::StoreError;
use crate::shards::read_pages;

use rayon::prelude::*;

/// Each restricted page gets an equal share of the samples, within these bounds.
const SAMPLES_IN_ALL: usize = 1 << 20;
const FEWEST_SAMPLES: usize = 16;
const MOST_SAMPLES: usize = 128;
const MAX_ORIGINS_OF_A_PASSAGE: usize = 16;
const MAX_ORIGINS_CHECKED: usize = 32;
const FEW_TARGETS: usize = 100;
/// Fewer passages than this may be found by chance.
const CONVINCING_PASSAGES: usize = 8;
/// A page of so few passages may be a set phrase.
const PASSAGES_IN_A_PHRASE: usize = 3;

/// A coming page that has a restricted page's text.
pub(super) struct MovedText<'a> {
    pub(super) target: Target<'a>,
    pub(super) from: &'a LiveEdition,
    pub(super) from_path: &'a str,
    pub(super) from_audience: &'a Audience,
    /// The text was closed only by its edition's visibility, and either keeps its path or goes where that is raised.
    pub(super) follows_visibility: bool,
}

/// A new or changed page, for readers whom some live page lacks.
#[derive(Clone, Copy)]
pub(super) struct Target<'a> {
    pub(super) coming: Coming<'a>,
    pub(super) audience: &'a Audience,
    pub(super) page: &'a Page,
}

/// A live page that some target's readers cannot open.
struct Origin<'a> {
    edition: &'a LiveEdition,
    path: &'a str,
    audience: &'a Audience,
    title: String,
    sample: Vec<Passage>,
    is_stub: bool,
    /// The publish removes it.
    is_gone: bool,
}

/// What is known of a passage in some origin's sample.
struct Sampled<'a> {
    origins: Vec<usize>,
    path: &'a str,
    /// A page at another path has it too.
    is_shared: bool,
}

/// The live pages' audiences by number, and for each coming audience those that admit all its readers.
struct Audiences<'a> {
    numbers: HashMap<&'a Audience, usize>,
    covering: HashMap<&'a Audience, Vec<usize>>,
}

struct Index<'a> {
    audiences: Audiences<'a>,
    origins: Vec<Origin<'a>>,
    sampled: HashMap<Passage, Sampled<'a>>,
    /// Each sampled passage with the number of each audience that can read it.
    readable: HashSet<(Passage, usize)>,
    /// Each sampled passage with the number of each target whose own path has it already.
    in_place: HashSet<(Passage, usize)>,
}

impl<'a> Comparison<'a> {
    pub(super) fn moved_text(&self) -> Result<Vec<MovedText<'a>>, StoreError> {
        let audiences = Audiences::of(self);
        let targets = self.targets(&audiences);
        if targets.is_empty() {
            return Ok(Vec::new());
        }
        let mut index = Index::of(self.origins(&targets, &audiences)?, audiences);
        if !self.adds_sampled_text(&targets, &index)? {
            return Ok(Vec::new());
        }
        self.note_sightings(&targets, &mut index)?;

        let moved = targets.par_iter().enumerate().filter_map(|(number, target)| {
            let origins = index.origins_in(number, target);
            let follows_visibility = |origin: &Origin<'_>| {
                let Coming { edition, visibility } = target.coming;
                *origin.audience == Audience::members()
                    && origin.edition.is_own
                    && origin.edition.visibility < visibility
                    && (origin.path == target.page.path.as_str() || self.visibility_before(edition) < visibility)
            };
            let origin = origins.into_iter().min_by_key(|origin| (follows_visibility(origin), !origin.is_gone))?;
            Some(MovedText {
                target: *target,
                from: origin.edition,
                from_path: origin.path,
                from_audience: origin.audience,
                follows_visibility: follows_visibility(origin),
            })
        });
        Ok(moved.collect())
    }

    fn targets(&self, audiences: &Audiences<'a>) -> Vec<Target<'a>> {
        let mut targets = Vec::new();
        for &coming in self.coming {
            let live = self.live.edition_of(coming.edition);
            for (audience, page) in &coming.edition.pages {
                if audiences.covering(audience).len() == audiences.numbers.len() {
                    continue;
                }
                let is_unchanged = match live.and_then(|live| live.pages.get(page.path.as_str())) {
                    Some(before) => before.digest == page.digest(),
                    None => false,
                };
                if !is_unchanged {
                    targets.push(Target { coming, audience, page });
                }
            }
        }
        targets
    }

    /// Those that the publish removes come first, as the likeliest.
    fn origins(&self, targets: &[Target<'a>], audiences: &Audiences<'a>) -> Result<Vec<Origin<'a>>, StoreError> {
        let wanted: HashSet<_> = targets.iter().map(|target| target.audience).collect();
        let restricted = audiences.numbers.keys().filter(|live| wanted.iter().any(|audience| !live.covers(audience)));
        let restricted: HashSet<&Audience> = restricted.copied().collect();
        let live_pages = self.live.editions.iter().flat_map(|edition| edition.pages.values());
        let count = live_pages.filter(|page| restricted.contains(&*page.audience)).count();
        let sample_size = (SAMPLES_IN_ALL / count.max(1)).clamp(FEWEST_SAMPLES, MOST_SAMPLES);

        let mut origins = Vec::new();
        for edition in &self.live.editions {
            let staying: Option<BTreeSet<&str>> = self
                .replacement_of(edition)
                .map(|coming| coming.edition.paths().map(|(_, path)| path.as_str()).collect());
            for placement in edition.placements.iter().filter(|placement| restricted.contains(&placement.audience)) {
                let pages = self.store.pages_to_compare(self.tenant, placement.shard)?;
                origins.par_extend(pages.into_par_iter().filter_map(|page| {
                    let (path, _) = edition.pages.get_key_value(page.path.as_str())?;
                    let Passages { all, is_stub } = Passages::of(&page);
                    Some(Origin {
                        edition,
                        path: path.as_str(),
                        audience: &placement.audience,
                        title: page.title,
                        sample: all.iter().take(sample_size).copied().collect(),
                        is_stub,
                        is_gone: staying.as_ref().is_some_and(|staying| !staying.contains(path.as_str())),
                    })
                }));
            }
        }
        origins.sort_by_key(|origin| !origin.is_gone);
        Ok(origins)
    }

    /// Whether some target may have a sampled passage that its own path lacks. After a small edit none does, and then
    /// the other live pages need not be read.
    fn adds_sampled_text(&self, targets: &[Target<'a>], index: &Index<'a>) -> Result<bool, StoreError> {
        if targets.len() > FEW_TARGETS {
            return Ok(true);
        }
        for Target { coming, page, .. } in targets {
            let live = self.live.edition_of(coming.edition).and_then(|live| live.pages.get(page.path.as_str()));
            let before =
                live.map(|live| self.store.read(self.tenant, |sql| read_pages(sql, self.tenant, &[live.digest])));
            let before = before.transpose()?.and_then(|mut pages| pages.pop()?).map(|page| Passages::of(&page));
            let is_new = |passage: &Passage| before.as_ref().is_none_or(|before| !before.has(*passage));
            if Passages::of(page).all.iter().any(|passage| index.sampled.contains_key(passage) && is_new(passage)) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Finds where else among the live pages each sampled passage stands.
    fn note_sightings(&self, targets: &[Target<'a>], index: &mut Index<'a>) -> Result<(), StoreError> {
        let mut target_at = HashMap::new();
        for (number, Target { coming, page, .. }) in targets.iter().enumerate() {
            target_at.insert((&coming.edition.version, &coming.edition.language, page.path.as_str()), number);
        }
        for edition in &self.live.editions {
            for placement in &edition.placements {
                let Some(&audience) = index.audiences.numbers.get(&placement.audience) else { continue };
                let pages = self.store.pages_to_compare(self.tenant, placement.shard)?;
                let passages: Vec<_> = pages.par_iter().map(Passages::of).collect();
                for (page, passages) in pages.iter().zip(passages) {
                    let path = page.path.as_str();
                    let target = target_at.get(&(&edition.version, &edition.language, path)).copied();
                    for passage in passages.all {
                        let Some(sampled) = index.sampled.get_mut(&passage) else { continue };
                        sampled.is_shared |= sampled.path != path;
                        index.readable.insert((passage, audience));
                        index.in_place.extend(target.map(|number| (passage, number)));
                    }
                }
            }
        }
        Ok(())
    }

    pub(super) fn replacement_of(&self, live: &LiveEdition) -> Option<&'a Coming<'a>> {
        self.coming.iter().find(|coming| live.is_replaced_by(coming.edition))
    }
}

impl<'a> Audiences<'a> {
    fn of(comparison: &Comparison<'a>) -> Self {
        let placements = comparison.live.editions.iter().flat_map(|edition| &edition.placements);
        let live: BTreeSet<&Audience> = placements.map(|placement| &placement.audience).collect();
        let mut covering = HashMap::new();
        for (audience, _) in comparison.coming.iter().flat_map(|coming| &coming.edition.pages) {
            covering.entry(audience).or_insert_with(|| {
                let wide_enough = live.iter().enumerate().filter(|(_, live)| live.covers(audience));
                wide_enough.map(|(number, _)| number).collect()
            });
        }
        Self { numbers: live.into_iter().zip(0..).collect(), covering }
    }

    fn covering(&self, audience: &Audience) -> &[usize] {
        self.covering.get(audience).map_or(&[], Vec::as_slice)
    }
}

impl<'a> Index<'a> {
    fn of(origins: Vec<Origin<'a>>, audiences: Audiences<'a>) -> Self {
        let mut sampled = HashMap::new();
        for (number, origin) in origins.iter().enumerate() {
            for &passage in &origin.sample {
                let unseen = || Sampled { origins: Vec::new(), path: origin.path, is_shared: false };
                let known = sampled.entry(passage).or_insert_with(unseen);
                if known.origins.len() < MAX_ORIGINS_OF_A_PASSAGE {
                    known.origins.push(number);
                }
            }
        }
        Self { audiences, origins, sampled, readable: HashSet::new(), in_place: HashSet::new() }
    }

    /// The restricted pages whose text the target of this number has.
    fn origins_in(&self, number: usize, target: &Target<'_>) -> Vec<&Origin<'a>> {
        let passages = Passages::of(target.page);
        let covering = self.audiences.covering(target.audience);
        let is_closed = |passage: Passage| {
            !self.in_place.contains(&(passage, number))
                && !covering.iter().any(|&audience| self.readable.contains(&(passage, audience)))
        };
        let mut hits = BTreeMap::<usize, (usize, usize)>::new();
        for &passage in &passages.all {
            let Some(sampled) = self.sampled.get(&passage).filter(|_| is_closed(passage)) else { continue };
            for &origin in &sampled.origins {
                let (own, all) = hits.entry(origin).or_default();
                *own += usize::from(!sampled.is_shared);
                *all += 1;
            }
        }
        let mut likeliest = Vec::from_iter(hits);
        likeliest.sort_by_key(|(_, hits)| Reverse(*hits));
        likeliest.truncate(MAX_ORIGINS_CHECKED);

        let mut found = Vec::new();
        for origin in likeliest.into_iter().filter_map(|(origin, _)| self.origins.get(origin)) {
            let closed = origin.sample.iter().copied().filter(|&passage| is_closed(passage));
            let (shared, own): (Vec<_>, Vec<_>) =
                closed.partition(|passage| self.sampled.get(passage).is_some_and(|sampled| sampled.is_shared));
            if origin.is_in(target, &passages, &own, &shared) {
                found.push(origin);
            }
        }
        found
    }
}

impl Origin<'_> {
    /// `own` and `shared` are the passages of its sample that are new to the target's readers.
    fn is_in(&self, target: &Target<'_>, passages: &Passages, own: &[Passage], shared: &[Passage]) -> bool {
        // A page with nothing of its own is a template, which one more customer may be given too.
        let telling = match own {
            [] if self.is_gone || target.audience.covers(self.audience) => shared,
            _ => own,
        };
        let count_found = |wanted: &[Passage]| wanted.iter().filter(|&&passage| passages.has(passage)).count();
        let (found, found_in_all) = (count_found(telling), count_found(&self.sample));
        if found == 0 || found * 2 < telling.len() {
            return false;
        }
        if self.sample.len() <= PASSAGES_IN_A_PHRASE {
            let is_whole_text = !self.is_stub && passages.all == self.sample;
            let is_same_page = self.is_gone || self.title == target.page.title || is_whole_text;
            return is_same_page && found_in_all == self.sample.len();
        }
        found >= CONVINCING_PASSAGES || found_in_all * 2 >= self.sample.len()
    }
}

impl MovedText<'_> {
    pub(super) fn describe(&self, comparison: &Comparison<'_>) -> Widening {
        let Self { target: Target { coming, audience, page }, from, from_path, from_audience, .. } = *self;
        let origin = if comparison.may_name_others || comparison.replacement_of(from).is_some() {
            format!("{}/{}/{from_path}, whose audience is {from_audience}", from.version, from.language)
        } else {
            "a page that is for fewer readers".to_owned()
        };
        let kind = if self.follows_visibility { WideningKind::Audience } else { WideningKind::Text };
        let message = format!("its audience is {audience}, and it has the text of {origin}");
        Widening::new(kind, coming.edition, Some(page.path.as_str()), message)
    }
}
