//! One page, with the ways on from it.

use askama::Template;
use scopewell_docs::{Branch, Reading};
use scopewell_gate::Failure;
use scopewell_page::markdown::Heading;
use scopewell_scope::{PagePath, PageUri};

use super::addresses::Link;
use super::frame::SiteFrame;
use super::markdown::{self, Body};
use super::sidebar::holds;
use crate::render::{Shown, html};

#[derive(Template)]
#[template(path = "reader/page.html")]
struct ReaderPage<'a> {
    frame: SiteFrame<'a>,
    uri: &'a PageUri,
    title: String,
    description: Option<String>,
    /// The labels of the sections around it.
    trail: Vec<&'a str>,
    outline: Vec<Heading>,
    body: Body,
    previous: Option<Link>,
    next: Option<Link>,
}

pub(super) fn show(reading: &mut Reading<'_>, uri: &PageUri, frame: SiteFrame<'_>) -> Result<Shown, Failure> {
    let access = reading.page_access()?;
    let (scope, page) = reading.with_page(access, uri, |scope, page| Ok((scope.clone(), page.clone())))?;
    let (frame, navigation) = frame.within(reading, &scope, Some(&uri.path))?;
    let body = markdown::render(&page, &scope, &reading.links_of(&scope, &page)?, &frame)?;
    let description = page.description.as_deref().map(markdown::words_of_description);
    let mut in_order = navigation.iter().flat_map(Branch::pages);
    let previous = in_order.by_ref().take_while(|(_, path)| **path != uri.path).last();
    Ok(html(&ReaderPage {
        previous: previous.map(|page| frame.addresses.link_to(&scope, page)),
        next: in_order.next().map(|page| frame.addresses.link_to(&scope, page)),
        trail: trail(&navigation, &uri.path),
        outline: page.headings.into_iter().filter(|heading| (2..=3).contains(&heading.level)).collect(),
        description: description.filter(|description| *description != page.title),
        title: page.title,
        frame,
        uri,
        body,
    }))
}

fn trail<'n>(mut branches: &'n [Branch], path: &PagePath) -> Vec<&'n str> {
    let mut labels = Vec::new();
    while let Some(outer) = branches.iter().find(|outer| outer.page.as_ref() != Some(path) && holds(outer, path)) {
        labels.push(outer.label.as_str());
        branches = &outer.branches;
    }
    labels
}
