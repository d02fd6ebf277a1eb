//! A Word document, as it reads with its changes accepted and its comments closed.

mod blocks;
mod colour;
mod drawings;
mod fields;
mod html;
mod look;
mod math;
mod numbering;
mod package;
mod reading;
mod runs;
mod styles;
mod tables;
mod xml;

use std::collections::HashMap;

use roxmltree::{Document, Node};

use self::colour::{Colour, Theme};
use self::numbering::Numbering;
use self::package::{Package, Relations};
use self::reading::{Place, Reading};
use self::styles::Styles;
use crate::converted::Converted;

const MAX_HTML_BYTES: usize = 32 << 20;

/// The title in a document's properties is left out: it is not on the page, and is often another document's.
pub(crate) fn convert(bytes: &[u8]) -> Result<Converted, String> {
    let mut package = Package::open(bytes)?;
    let main = package.main_part()?;
    let relations = package.relations(&main)?;
    let text = package.text(&main)?;
    let document = parse(&text)?;
    let root = document.root_element();
    let body = xml::child(root, "body").ok_or(package::NOT_WORD)?;

    let mut related = |kind| match relations.part_of_kind(kind).filter(|part| package.has(part)) {
        Some(part) => Ok::<_, String>((package.text(part)?, package.relations(part)?)),
        None => Ok(("<absent/>".to_owned(), Relations::default())),
    };
    let (theme, settings) = (related("theme")?.0, related("settings")?.0);
    let (styles, numbering) = (related("styles")?.0, related("numbering")?.0);
    let (footnotes, endnotes) = (related("footnotes")?, related("endnotes")?);

    let settings = parse(&settings)?;
    let theme = Theme::read(parse(&theme)?.root_element(), settings.root_element());
    let styles = Styles::read(parse(&styles)?.root_element(), &theme);
    let numbering = Numbering::read(parse(&numbering)?.root_element(), &styles, &theme);
    let page = page_colour(root, settings.root_element(), &theme);
    let place = Place { relations: &relations, background: Some(page), table_look: &Default::default() };

    let mut reading = Reading::new(package, &theme, &styles, numbering);
    let mut blocks = reading.story(body, place);
    let parts = [parse(&footnotes.0)?, parse(&endnotes.0)?];
    let mut notes = HashMap::new();
    for (part, relations) in parts.iter().zip([&footnotes.1, &endnotes.1]) {
        for note in part.root_element().children() {
            notes.extend(xml::attribute(note, "id").map(|id| ((xml::name(note), id), (note, relations))));
        }
    }
    // Only the notes that visible text refers to.
    for (number, (kind, id)) in (1..).zip(reading.notes.clone()) {
        if let Some(&(note, relations)) = notes.get(&(kind, id.as_str())) {
            blocks.push(html::Block::Note(number, reading.story(note, Place { relations, ..place })));
        }
    }

    let html = html::write(&blocks);
    let (images, doubts) = reading.finish();
    if html.len() > MAX_HTML_BYTES {
        return Err(format!("its text comes to more than {} MiB; split it", MAX_HTML_BYTES >> 20));
    }
    if html.is_empty() {
        return Err(doubts.iter().fold("it shows no text".to_owned(), |cause, doubt| format!("{cause}; {doubt}")));
    }
    Ok(Converted { title: None, html, doubts, images })
}

fn parse(text: &str) -> Result<Document<'_>, String> {
    Document::parse(text).map_err(|_| package::DAMAGED.to_owned())
}

fn page_colour(root: Node<'_, '_>, settings: Node<'_, '_>, theme: &Theme) -> Colour {
    let is_shown = xml::flag(settings, "displayBackgroundShape") == Some(true);
    let background = xml::child(root, "background").filter(|_| is_shown);
    background.and_then(|background| theme.colour(background, "color", "themeColor")).unwrap_or(Colour::WHITE)
}
