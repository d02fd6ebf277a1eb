//! rustdoc's markup.

use scraper::ElementRef;

use super::{ApiPage, Treatment, child, own_words, signature};
use crate::reader::html::nodes::{around, has_class, has_class_like, parent, shown_words};
use crate::writer::{Writer, code_span};

scopewell_page::patterns! {
    CONTROL = r"\A(?:src|srclink|anchor|doc-anchor|tooltip|test-arrow|hideme|rightside|out-of-band|sub-heading|rustdoc-breadcrumbs|scraped-example-list)\z";
    /// Every type has these, and they say nothing of it.
    FLOOD = r"\A(?:(?:synthetic|blanket)-implementations|synthetic-implementors)(?:-list)?\z";
    MEMBER_ID = r"\A(?:[a-z]+\.(\w+))(?:\.field\.(\w+))?(?:-[0-9]+)?\z";
}

pub(super) fn treat(found: ElementRef<'_>, page: &mut ApiPage, writer: &mut Writer) -> Treatment {
    let id = found.value().id().unwrap_or_default();
    match found.value().name() {
        _ if has_class_like(found, &CONTROL) || FLOOD.is_match(id) => Treatment::Done,
        "h1" if page.owner.is_none() => {
            let crumbs = parent(found).and_then(|outer| child(outer, |one| has_class(one, "rustdoc-breadcrumbs")));
            let path = crumbs.map(|crumbs| shown_words(crumbs) + "::").unwrap_or_default();
            page.write_title(&own_words(found), &path, writer)
        }
        "details" | "section" if repeats_its_trait(found) => Treatment::Done,
        "summary" if child(found, |one| matches!(one.value().name(), "section" | "h2")).is_some() => {
            Treatment::As("div")
        }
        "section" if let Some(header) = child(found, |one| has_class(one, "code-header")) => {
            if has_class(found, "impl") {
                let words = signature(header).split_whitespace().collect::<Vec<_>>().join(" ");
                writer.heading(3, &code_span(words.trim_end_matches(',')), id);
            } else {
                let is_in_impl = around(found).take(4).any(|outer| has_class(outer, "impl-items"));
                write_member(if is_in_impl { 4 } else { 3 }, id, header, page, writer);
            }
            Treatment::Done
        }
        "span"
            if has_class(found, "section-header")
                && let Some(field) = child(found, |one| one.value().name() == "code") =>
        {
            write_member(if has_class(found, "structfield") { 3 } else { 5 }, id, field, page, writer);
            Treatment::Done
        }
        "span" if has_class(found, "emoji") => Treatment::Done,
        _ => Treatment::Usual,
    }
}

fn write_member(level: usize, id: &str, header: ElementRef<'_>, page: &ApiPage, writer: &mut Writer) {
    let names =
        MEMBER_ID.captures(id).map(|found| Vec::from_iter(found.iter().skip(1).flatten().map(|name| name.as_str())));
    let name = names.map_or_else(|| shown_words(header), |names| names.join("::"));
    page.write_member(level, "::", &name, Some(id), writer);
    writer.code("rust", &signature(header));
}

/// Whether it is a method in an implementation of a trait, with no documentation but the trait's own first sentence.
fn repeats_its_trait(found: ElementRef<'_>) -> bool {
    let is_method = |section: ElementRef<'_>| has_class(section, "method") && has_class(section, "trait-impl");
    if found.value().name() == "section" {
        return is_method(found) && parent(found).is_some_and(|outer| outer.value().name() != "summary");
    }
    let has_own_docs = child(found, |one| has_class(one, "docblock")).is_some_and(|docs| {
        docs.child_elements().any(|block| matches!(block.value().name(), "p" | "div" | "ul" | "ol" | "h5" | "h6"))
    });
    !has_own_docs && found.child_elements().next().is_some_and(|summary| child(summary, is_method).is_some())
}
