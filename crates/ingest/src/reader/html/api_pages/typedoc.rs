//! The markup of TypeDoc's default theme.

use scraper::ElementRef;

use super::{ApiPage, Treatment, child, own_words, signature};
use crate::reader::html::nodes::{has_class, has_class_like, parent, shown_words};
use crate::writer::{Writer, code_span};

scopewell_page::patterns! {
    CONTROL = r"\Atsd-(?:breadcrumb|anchor-icon)\z";
    /// Lists that only lay out a member's signatures.
    LAYOUT = r"\Atsd-(?:signatures|descriptions)\z";
    /// The parts whose headings are TypeDoc's own, and the same for every member.
    PART = r"\Atsd-(?:panel|parameters|description|type-declaration|tag-\w+)\z";
}

pub(super) fn treat(found: ElementRef<'_>, page: &mut ApiPage, writer: &mut Writer) -> Treatment {
    let is_in = |pattern| parent(found).is_some_and(|outer| has_class_like(outer, pattern));
    let is_child_of = |class| parent(found).is_some_and(|outer| has_class(outer, class));
    match found.value().name() {
        _ if has_class_like(found, &CONTROL) => Treatment::Done,
        _ if has_class(found, "tsd-signature") => {
            writer.code("typescript", &signature(found));
            Treatment::Done
        }
        "h1" if is_child_of("tsd-page-title") && own_words(found).contains(' ') => {
            page.write_title(&own_words(found), "", writer)
        }
        "h3" if is_child_of("tsd-member") => {
            let anchor = parent(found).and_then(|member| child(member, |one| has_class(one, "tsd-anchor")));
            let id = found.value().id().or_else(|| anchor?.value().id());
            page.write_member(3, ".", &own_words(found), id, writer);
            let tags: Vec<_> =
                found.child_elements().filter(|one| has_class(*one, "tsd-tag")).map(shown_words).collect();
            writer.label("", &tags.join(", "));
            Treatment::Done
        }
        "h4" if has_class(found, "tsd-returns-title") => {
            let words = shown_words(found);
            let (label, kind) = words.split_once(' ').unwrap_or((&words, ""));
            writer.paragraph(&format!("**{label}** {}", code_span(kind)));
            Treatment::Done
        }
        "h4" if is_child_of("tsd-hierarchy") => {
            writer.label("", shown_words(found).split('(').next().unwrap_or_default());
            Treatment::Done
        }
        "h4" | "h5" if is_in(&PART) && !is_child_of("tsd-typography") => Treatment::As("summary"),
        "h5" if is_child_of("tsd-parameter") => Treatment::As("p"),
        "code" if has_class(found, "tsd-tag") => {
            writer.plain_text(&format!("({}) ", shown_words(found)));
            Treatment::Done
        }
        "summary" if has_class(found, "tsd-accordion-summary") => Treatment::As("div"),
        "ul" if has_class_like(found, &LAYOUT) => Treatment::As("div"),
        "li" if is_in(&LAYOUT) => Treatment::As("div"),
        // Where each member is defined.
        "ul" if is_child_of("tsd-sources") => Treatment::Done,
        "section" if has_class(found, "tsd-index-group") && has_members(found) => Treatment::Done,
        _ => Treatment::Usual,
    }
}

/// Whether the members that an index lists follow it. A module's have pages of their own.
fn has_members(index: ElementRef<'_>) -> bool {
    let next = index.next_siblings().find_map(ElementRef::wrap);
    next.is_some_and(|group| has_class(group, "tsd-member-group"))
}
