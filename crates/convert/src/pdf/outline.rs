//! The outline, whose bookmarks say which lines are headings. Their own titles are never published.

use hayro_syntax::Pdf;
use hayro_syntax::object::{Array, Dict, Object, ObjectIdentifier};
use rustc_hash::{FxHashMap, FxHashSet};

use super::lines::{Bookmarked, Line};
use super::sheet::Sheet;
use super::strings::text_of;
use super::symbol::folded;

const MAX_BOOKMARKS: usize = 100_000;
const MAX_TITLE_LINES: usize = 3;

/// The bookmarks for each page, by their titles.
pub(super) struct Outline(FxHashMap<usize, FxHashMap<String, Vec<Bookmarked>>>);

/// Some lines of a stack that spell a bookmark's title.
struct Title {
    key: String,
    stack: usize,
    lines: std::ops::Range<usize>,
    prominence: f64,
}

impl Outline {
    pub(super) fn of(pdf: &Pdf, catalogue: &Dict<'_>) -> Self {
        let mut outline = Self(FxHashMap::default());
        let Some(first) = catalogue.get::<Dict<'_>>("Outlines").and_then(|root| root.get::<Dict<'_>>("First")) else {
            return outline;
        };
        let ids = pdf.pages().iter().enumerate().filter_map(|(number, page)| Some((page.raw().obj_id()?, number)));
        let pages = FxHashMap::<ObjectIdentifier, usize>::from_iter(ids);
        let named = named_destinations(catalogue);
        let (mut open, mut seen) = (vec![(first, 1_u8)], FxHashSet::default());
        while let Some((bookmark, level)) = open.pop() {
            if !seen.insert(bookmark.obj_id()) || seen.len() > MAX_BOOKMARKS {
                continue;
            }
            open.extend(bookmark.get("Next").map(|next| (next, level)));
            open.extend(bookmark.get("First").map(|child| (child, level.saturating_add(1))));
            if let Some(page) = page_of(&bookmark, &named).and_then(|id| pages.get(&id))
                && let Some(Object::String(title)) = bookmark.get("Title")
            {
                let entries = outline.0.entry(*page).or_default().entry(key_of(&text_of(&title))).or_default();
                entries.push(Bookmarked { entry: seen.len(), level });
            }
        }
        outline
    }

    pub(super) fn mark_titles(&mut self, sheet: &mut Sheet, number: usize) {
        let Some(mut bookmarks) = self.0.remove(&number) else { return };
        bookmarks.values_mut().for_each(|entries| entries.reverse());
        let mut titles = Vec::new();
        for (stack, lines) in sheet.stacks.iter().map(|stack| &stack.lines).enumerate() {
            for (start, first) in lines.iter().enumerate() {
                let mut text = String::new();
                for (end, line) in (start + 1..).zip(lines.iter().skip(start).take(MAX_TITLE_LINES)) {
                    text.extend([&line.text, " "]);
                    let key = key_of(&text);
                    if !key.is_empty() && bookmarks.contains_key(&key) {
                        titles.push(Title { key, stack, lines: start..end, prominence: prominence_of(first) });
                        break;
                    }
                }
            }
        }
        // The same words may be in a running header, or in the page's prose.
        titles.sort_by(|a, b| b.prominence.total_cmp(&a.prominence));
        for Title { key, stack, lines, .. } in titles {
            let lines = sheet.stacks.get_mut(stack).and_then(|stack| stack.lines.get_mut(lines)).unwrap_or_default();
            if lines.iter().all(|line| line.bookmark.is_none()) {
                let bookmark = bookmarks.get_mut(&key).and_then(Vec::pop);
                lines.iter_mut().for_each(|line| line.bookmark = bookmark);
            }
        }
    }
}

fn prominence_of(line: &Line) -> f64 {
    line.size + if line.is_bold { 0.5 } else { 0.0 }
}

/// A section's number may be in only one of the two.
fn key_of(title: &str) -> String {
    let is_number = |word: &str| {
        word.contains(char::is_numeric)
            && word.split('.').all(|part| part.len() == 1 || part.chars().all(char::is_numeric))
    };
    match title.trim().split_once(' ') {
        Some((first, rest)) if is_number(first) => folded(rest),
        _ => folded(title),
    }
}

fn page_of(bookmark: &Dict<'_>, named: &FxHashMap<Vec<u8>, ObjectIdentifier>) -> Option<ObjectIdentifier> {
    match bookmark.get("Dest").or_else(|| bookmark.get::<Dict<'_>>("A")?.get("D"))? {
        Object::Name(name) => named.get(&*name).copied(),
        Object::String(name) => named.get(name.as_bytes()).copied(),
        destination => page_at(destination),
    }
}

fn page_at(destination: Object<'_>) -> Option<ObjectIdentifier> {
    let place: Array<'_> = match destination {
        Object::Dict(dict) => dict.get("D")?,
        other => other.into_array()?,
    };
    place.raw_iter().next()?.as_obj_ref().map(ObjectIdentifier::from)
}

fn named_destinations(catalogue: &Dict<'_>) -> FxHashMap<Vec<u8>, ObjectIdentifier> {
    let plain: Dict<'_> = catalogue.get("Dests").unwrap_or_default();
    let mut named =
        FxHashMap::from_iter(plain.keys().filter_map(|name| Some((name.to_vec(), page_at(plain.get(&name)?)?))));
    let mut open = Vec::from_iter(catalogue.get::<Dict<'_>>("Names").and_then(|names| names.get::<Dict<'_>>("Dests")));
    let mut seen = FxHashSet::default();
    while let Some(node) = open.pop() {
        if let Some(kids) = node.get::<Array<'_>>("Kids") {
            open.extend(kids.filter_iter::<Dict<'_>>().filter(|kid| seen.insert(kid.obj_id())));
        }
        let mut entries = node.get::<Array<'_>>("Names").into_iter().flat_map(|names| names.iter::<Object<'_>>());
        while let Some((Object::String(name), destination)) = entries.next().zip(entries.next()) {
            named.extend(page_at(destination).map(|page| (name.to_vec(), page)));
        }
    }
    named
}
