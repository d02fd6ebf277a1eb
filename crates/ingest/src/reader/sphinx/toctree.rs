//! A toctree, as the list of links that the site shows in its place, and as part of its navigation.

use std::collections::HashSet;

use scopewell_page::{Child, Naming};

use super::roles::{linked, plain, split_title};
use super::{Directive, Markup};
use crate::document::Document;
use crate::writer::destination;

pub(super) fn write<'s>(directive: &Directive<'_>, markup: &mut impl Markup<'s>) -> Result<(), String> {
    if markup.writer().is_hidden() {
        return Ok(());
    }
    note_children(directive, markup.document());
    if is_on(directive, "hidden") {
        return Ok(());
    }
    let mut links = links(directive, markup)?;
    if is_on(directive, "reversed") {
        links.reverse();
    }
    if links.is_empty() {
        return Ok(());
    }
    let caption = markup.phrase(directive.option("caption").unwrap_or_default())?;
    let writer = markup.writer();
    writer.label("", &caption);
    let outer = writer.open_named("ul");
    for link in links {
        let list = writer.open_named("li");
        writer.text(&link);
        writer.close_to(list);
    }
    writer.close_to(outer);
    Ok(())
}

fn is_on(directive: &Directive<'_>, flag: &str) -> bool {
    directive.option(flag).is_some()
}

/// Each with any title that it has.
fn entries<'d>(directive: &Directive<'d>) -> impl Iterator<Item = (Option<&'d str>, &'d str)> {
    let lines = [directive.argument].into_iter().chain(directive.lead.iter().chain(directive.content).copied());
    lines.map(str::trim).filter(|entry| !entry.is_empty()).map(split_title)
}

fn is_pattern(directive: &Directive<'_>, title: Option<&str>, name: &str) -> bool {
    is_on(directive, "glob") && title.is_none() && name.contains(['*', '?', '['])
}

/// For the navigation, which shows each reader those that are theirs.
fn note_children(directive: &Directive<'_>, document: &mut Document<'_>) {
    let is_reversed = is_on(directive, "reversed");
    let mut children = Vec::new();
    for (title, name) in entries(directive).filter(|(_, name)| !name.contains("://")) {
        let Some(path) = document.path_named(name) else { continue };
        let naming = match is_pattern(directive, title, name) {
            false => Naming::Path,
            true if is_reversed => Naming::ReversedPattern,
            true => Naming::Pattern,
        };
        let caption = directive.option("caption").map(str::to_owned);
        children.push(Child { path, naming, label: title.map(str::to_owned), caption });
    }
    if is_reversed {
        children.reverse();
    }
    document.children.extend(children);
}

/// An entry for a page that is missing, or is not for these readers, is left out with any title that it has.
fn links<'s>(directive: &Directive<'_>, markup: &mut impl Markup<'s>) -> Result<Vec<String>, String> {
    let document = markup.document();
    let mut links = Vec::new();
    let mut listed = HashSet::new();
    for (title, name) in entries(directive) {
        if name.contains("://") {
            links.push(format!("[{}]({})", plain(title.unwrap_or(name)), destination(name)));
        } else if is_pattern(directive, title, name) {
            for target in document.page_targets_matching(name)? {
                if listed.insert(target.link.clone()) {
                    links.push(linked(None, &target, name));
                }
            }
        } else if let Some(target) = document.page_target(name) {
            links.push(linked(title, &target, name));
            listed.insert(target.link);
        }
    }
    Ok(links)
}
