//! Admonitions and tabs, as themes mark them up.

use std::collections::VecDeque;

use ego_tree::iter::Edge;
use scraper::ElementRef;

use super::nodes::{classes, edges_without, has_class, has_class_like, parent, shown_words};
use crate::writer::admonition_kind;

#[rustfmt::skip]
const KIND_PREFIXES: [&str; 7] =
    ["theme-admonition-", "starlight-aside--", "markdown-alert-", "blockquote-tag-", "callout-", "alert-", ""];

scopewell_page::patterns! {
    FRAME_TITLE = r"(?x)\A(?: (?:admonition|custom-block|markdown-alert|blockquote-tag|topic|sidebar)-title
        | admonitionHeading\w* | starlight-aside__title | alert-heading )\z";
    LABEL_CLASS = r"\A(?:rubric|sd-card-title|sd-tab-label|tab-label|caption)\z";
    LABELLED_TABS = r"\A(?:book-tabs|tabbed-set)\z";
}

/// The kind of admonition that it is, and the element that holds its title. It may have either without the other.
pub(super) fn admonition(found: ElementRef<'_>) -> Option<(&'static str, Option<ElementRef<'_>>)> {
    if !matches!(found.value().name(), "div" | "aside" | "blockquote" | "details" | "p") {
        return None;
    }
    let kind = KIND_PREFIXES.iter().find_map(|prefix| {
        let mut kinds = classes(found).filter_map(|class| admonition_kind(class.strip_prefix(prefix)?));
        kinds.find(|kind| !matches!(*kind, "example" | "check") || has_class(found, "admonition"))
    });
    let is_title = |first: &ElementRef<'_>| {
        has_class_like(*first, &FRAME_TITLE) || (kind.is_some() && first.value().name() == "summary")
    };
    let title = found.child_elements().next().filter(is_title);
    (kind.is_some() || title.is_some()).then_some((kind.unwrap_or_default(), title))
}

/// Whether it is a line that labels what follows it.
pub(super) fn is_label(found: ElementRef<'_>) -> bool {
    let is_line = matches!(found.value().name(), "p" | "div" | "label");
    (is_line && has_class_like(found, &LABEL_CLASS))
        || (found.value().name() == "label" && parent(found).is_some_and(|tabs| has_class_like(tabs, &LABELLED_TABS)))
}

/// The labels in a row of tabs, whose panels follow it in the same order.
pub(super) fn tab_labels(found: ElementRef<'_>) -> Option<VecDeque<String>> {
    let is_row = found.attr("role") == Some("tablist")
        || has_class(found, "tabbed-labels")
        || (has_class(found, "tabs") && parent(found).is_some_and(|group| has_class(group, "vp-code-group")));
    // Some themes give this role to an element that holds the panels as well.
    if !is_row || found.descendent_elements().any(is_panel) {
        return None;
    }
    let is_tab = |inner: ElementRef<'_>| inner.attr("role") == Some("tab") || inner.value().name() == "label";
    let outside_tabs = edges_without(found, is_tab).filter_map(|edge| match edge {
        Edge::Open(node) => ElementRef::wrap(node),
        Edge::Close(_) => None,
    });
    Some(
        outside_tabs
            .flat_map(|holder| holder.child_elements())
            .filter(|inner| is_tab(*inner))
            .map(shown_words)
            .collect(),
    )
}

pub(super) fn is_panel(found: ElementRef<'_>) -> bool {
    found.attr("role") == Some("tabpanel")
        || has_class(found, "tabbed-block")
        || parent(found).is_some_and(|blocks| {
            has_class(blocks, "blocks") && parent(blocks).is_some_and(|group| has_class(group, "vp-code-group"))
        })
}
