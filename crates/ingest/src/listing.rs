//! What a page keeps of its place in its site's navigation.

use scopewell_page::{Child, Generator, Listing, Section, is_index, paths};
use serde_json::Value;

use crate::front_matter::FrontMatter;
use crate::layout::{Entry, Layout};
use crate::menu::{OwnPlace, rank_of};
use crate::placing::Placed;

/// The fields in which generators let a page give its own position.
const POSITIONS: [&str; 4] = ["sidebar_position", "nav_order", "weight", "order"];
pub(crate) const SHORT_TITLES: [&str; 3] = ["linkTitle", "sidebarTitle", "sidebar_label"];

/// `source_folder` is where the page's source stands in its project.
pub(crate) fn listing_of(
    layout: &Layout,
    entry: Entry<'_>,
    placed: &Placed<'_>,
    front_matter: &FrontMatter,
    source_folder: &str,
    children: Vec<Child>,
) -> Option<Box<Listing>> {
    let path = placed.path.strip_prefix(source_folder).unwrap_or(&placed.path);
    let in_sidebar = |key: &str| front_matter.field("sidebar")?.get(key);
    let position = POSITIONS.iter().find_map(|key| front_matter.field(key)).or_else(|| in_sidebar("order"));
    // To Hugo, a weight of 0 is none.
    let rank = position.and_then(rank_of).filter(|rank| *rank != 0 || layout.generator != Generator::Hugo);
    let stands_for_folder = is_index(paths::split(path).1) || layout.conventions.stands_for_folder(entry);
    let name = layout.conventions.name_in_menu(entry, front_matter);
    let mut listing = in_menu(layout, entry, placed, &name, path, OwnPlace { rank, stands_for_folder });
    let own_label = SHORT_TITLES.iter().find_map(|key| front_matter.text(key));
    let own_label = own_label.or_else(|| in_sidebar("label").and_then(Value::as_str).map(str::to_owned));
    listing.label = own_label.or(listing.label).or_else(|| layout.listed_title(placed.file));
    listing.children = children;
    // Its themes nest pages by the titles of their parents, whatever their folders.
    if layout.generator == Generator::Jekyll {
        listing.parent = front_matter.text("parent");
        if listing.rank.is_some() || listing.parent.is_some() || front_matter.field("has_children").is_some() {
            listing.sections = Some(Vec::new());
        }
    }
    if let Some(sections) = &mut listing.sections
        && !source_folder.is_empty()
    {
        listing.opens_section |= sections.is_empty() && is_index(path);
        sections.splice(0..0, source_folder.split_terminator('/').map(Section::of_folder));
    }
    listing.tidied()
}

/// A translation that the menu does not name stands where its original does.
fn in_menu(layout: &Layout, entry: Entry<'_>, placed: &Placed<'_>, name: &str, path: &str, own: OwnPlace) -> Listing {
    let original = layout.mounts.first().filter(|first| first.version == entry.mount.version);
    let original = original.map(|first| format!("{}{path}", first.folder));
    let Some(original) = original.filter(|original| !layout.menu.lists(name) && layout.menu.lists(original)) else {
        return layout.menu.listing(name, paths::without_extension(placed.file), path, own);
    };
    let mut listing = layout.menu.listing(&original, &original, path, own);
    if layout.main_language.as_ref() != Some(&placed.language) {
        listing.label = None;
        for section in listing.sections.iter_mut().flatten() {
            if let Some(title) = section.title.take() {
                section.name = title;
            }
        }
    }
    listing
}
