//! What the parts of the HTML reader ask of a parsed element.

use ego_tree::iter::Edge;
use regex::Regex;
use scraper::{ElementRef, Node};

use crate::writer::Element;

/// An element's classes are asked for once for each of its children, so only so many are read.
const MAX_CLASS_BYTES: usize = 1000;

pub(super) fn element_of(found: ElementRef<'_>) -> Element {
    let attributes = found.value().attrs().map(|(key, value)| (key.to_owned(), value.to_owned())).collect();
    Element { name: found.value().name().to_owned(), attributes, self_closing: false }
}

pub(super) fn classes(found: ElementRef<'_>) -> impl Iterator<Item = &str> {
    let classes = found.attr("class").unwrap_or_default();
    classes.split_at(classes.floor_char_boundary(MAX_CLASS_BYTES)).0.split_ascii_whitespace()
}

pub(super) fn has_class(found: ElementRef<'_>, wanted: &str) -> bool {
    classes(found).any(|class| class == wanted)
}

pub(super) fn has_class_like(found: ElementRef<'_>, pattern: &Regex) -> bool {
    classes(found).any(|class| pattern.is_match(class))
}

pub(super) fn parent(found: ElementRef<'_>) -> Option<ElementRef<'_>> {
    found.parent().and_then(ElementRef::wrap)
}

/// The elements around it, the nearest first.
pub(super) fn around(found: ElementRef<'_>) -> impl Iterator<Item = ElementRef<'_>> {
    found.ancestors().filter_map(ElementRef::wrap)
}

/// The edges of `root` and of all inside it, but for the elements inside it that `is_skipped` picks.
pub(super) fn edges_without<'t>(
    root: ElementRef<'t>,
    is_skipped: impl Fn(ElementRef<'t>) -> bool,
) -> impl Iterator<Item = Edge<'t, Node>> {
    let mut skipping = None;
    root.traverse().filter(move |edge| match (edge, skipping) {
        (Edge::Close(node), Some(skipped)) => {
            skipping = Some(skipped).filter(|skipped| *skipped != node.id());
            false
        }
        (Edge::Open(_), Some(_)) => false,
        (Edge::Open(node), None) if node.id() != root.id() && ElementRef::wrap(*node).is_some_and(&is_skipped) => {
            skipping = Some(node.id());
            false
        }
        _ => true,
    })
}

/// The words that a person sees in it, on one line.
pub(super) fn shown_words(root: ElementRef<'_>) -> String {
    if element_of(root).is_hidden() {
        return String::new();
    }
    let is_unseen = |found| element_of(found).is_hidden() || has_class(found, "viewcode-link");
    let texts = edges_without(root, is_unseen).filter_map(|edge| match edge {
        Edge::Open(node) => node.value().as_text().map(|text| &**text),
        Edge::Close(_) => None,
    });
    texts.collect::<String>().split_whitespace().collect::<Vec<_>>().join(" ")
}
