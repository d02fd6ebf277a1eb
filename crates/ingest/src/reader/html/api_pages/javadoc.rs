//! Javadoc's markup. Up to Java 14 its classes are written as `blockList`, and later as `block-list`.

use scraper::ElementRef;

use super::{ApiPage, Treatment, child, own_words, signature};
use crate::reader::html::nodes::{around, has_class, has_class_like, parent, shown_words};
use crate::writer::{Writer, code_span, destination};

scopewell_page::patterns! {
    CONTROL = r"(?i)\A(?:(?:top|sub|bottom|skip)-?nav|table-?tabs|legal-?copy)\z";
    /// Lists that only lay out a page's parts.
    LAYOUT = r"(?i)\A(?:summary|details|member|block)-?list(?:last)?\z";
    SIGNATURE = r"(?i)\A(?:type|member|package|module)-?signature\z";
    /// Each of its rows repeats the start of a member's own section.
    MEMBER_SUMMARY = r"\A(?:field|constructor|method|enum.constant|annotation.\w+.\w+.element|property)[-.]summary\z";
    WRAPPED_LINE = r"\n +";
}

pub(super) fn treat(found: ElementRef<'_>, page: &mut ApiPage, writer: &mut Writer) -> Treatment {
    let is_in = |pattern| parent(found).is_some_and(|outer| has_class_like(outer, pattern));
    let is_child_of = |class| parent(found).is_some_and(|outer| has_class(outer, class));
    match found.value().name() {
        _ if has_class_like(found, &CONTROL) => Treatment::Done,
        name if has_class_like(found, &SIGNATURE) || (name == "pre" && is_child_of("blockList")) => {
            writer.code("java", &WRAPPED_LINE.replace_all(&signature(found), " "));
            Treatment::Done
        }
        _ if is_inherited_list(found) && is_from_object(found) => Treatment::Done,
        name if is_in_member_summary(found) && name != "ul" && !is_inherited_list(found) => Treatment::Done,
        "div" if has_class(found, "summary-table") => write_table(found, writer),
        "h1" | "h2" if page.owner.is_none() && is_item_title(found) => page.write_title(&own_words(found), "", writer),
        "h3" if is_child_of("detail") => {
            let id = parent(found).and_then(|member| member.value().id());
            page.write_member(3, ".", &own_words(found), id, writer);
            Treatment::Done
        }
        "h4" if is_child_of("blockList") => {
            let anchor = around(found).nth(1).and_then(|list| list.prev_siblings().find_map(ElementRef::wrap));
            page.write_member(3, ".", &own_words(found), anchor.and_then(name_of), writer);
            Treatment::Done
        }
        "h3" if parent(found).is_some_and(is_inherited_list) => Treatment::As("summary"),
        "h3" if is_child_of("blockList") => Treatment::As("h2"),
        // Its links would be lost inside code.
        "code" if parent(found).is_some_and(is_inherited_list) => Treatment::As("p"),
        "hr" if !around(found).any(|outer| has_class(outer, "block")) => Treatment::Done,
        "ul" if has_class_like(found, &LAYOUT) => Treatment::As("div"),
        "li" if is_in(&LAYOUT) => Treatment::As("div"),
        _ => Treatment::Usual,
    }
}

fn is_in_member_summary(found: ElementRef<'_>) -> bool {
    parent(found).and_then(part_name).is_some_and(|name| MEMBER_SUMMARY.is_match(name))
}

fn is_inherited_list(found: ElementRef<'_>) -> bool {
    has_class(found, "inherited-list") || part_name(found).is_some_and(|name| name.contains(".inherited.from."))
}

/// A part of a page has an id, or in the older markup begins with an anchor.
fn part_name(part: ElementRef<'_>) -> Option<&str> {
    if has_class(part, "blockList") { name_of(part.child_elements().next()?) } else { part.value().id() }
}

fn name_of(anchor: ElementRef<'_>) -> Option<&str> {
    anchor.value().id().or(anchor.attr("name")).filter(|_| anchor.value().name() == "a")
}

fn is_item_title(heading: ElementRef<'_>) -> bool {
    has_class(heading, "title")
        && heading.attr("title").is_some()
        && !around(heading).any(|outer| has_class(outer, "constants-summary-page"))
}

/// Its cells stand in one row of `<div>`s, which a stylesheet breaks into as many columns as it has headers.
fn write_table(grid: ElementRef<'_>, writer: &mut Writer) -> Treatment {
    let cells: Vec<_> = grid.child_elements().collect();
    let columns = cells.iter().take_while(|cell| has_class(**cell, "table-header")).count();
    let outer = writer.open_named("table");
    for row in cells.chunks(columns.max(1)) {
        let table = writer.open_named("tr");
        for cell in row {
            let row = writer.open_named("td");
            let words = shown_words(*cell);
            let is_link = |one: ElementRef<'_>| one.value().name() == "a";
            let holder = child(*cell, |one| one.value().name() == "code").unwrap_or(*cell);
            match child(holder, is_link).and_then(|link| link.attr("href")).filter(|_| !words.is_empty()) {
                Some(address) => writer.text(&format!("[{}]({})", code_span(&words), destination(address))),
                None => writer.plain_text(&words),
            }
            writer.close_to(row);
        }
        writer.close_to(table);
    }
    writer.close_to(outer);
    Treatment::Done
}

/// Every class has these members.
fn is_from_object(list: ElementRef<'_>) -> bool {
    let heading = child(list, |one| one.value().name() == "h3").map(shown_words).unwrap_or_default();
    heading.ends_with("java.lang.Object") || heading.ends_with(" Object")
}
