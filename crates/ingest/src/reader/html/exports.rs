//! A wiki's exported pages. Their own markup is turned into plain HTML, which is then read like any other.

mod confluence;
mod notion;

use ego_tree::iter::Edge;
use html_escape::{encode_double_quoted_attribute, encode_text};
use scraper::{ElementRef, Html, Node};

use super::nodes::element_of;
use crate::document::Document;
use crate::exports::{Exported, Kind};
use crate::writer::{Element, Writer};

/// What becomes of an element.
enum Rewrite {
    /// With any changes that were made to it.
    Keep,
    /// It and all inside it give way to this HTML.
    Replace(String),
    /// What is inside it stands between these.
    Frame(String, String),
    /// It goes on with the list that has just ended, if there is one.
    Continue,
}

pub(in crate::reader) fn write_page(
    exported: &Exported,
    text: &str,
    writer: &mut Writer,
    document: &mut Document<'_>,
) -> Result<(), String> {
    let html = match exported.kind {
        Kind::NotionDatabase => notion::database(document.page_file(), text)?,
        Kind::ConfluencePage => confluence::page(&parse(text)?, document)?,
        Kind::UnplacedPage => return Err("it has no breadcrumbs to say where it stands in its space".to_owned()),
        _ => notion::page(&parse(text)?, document)?,
    };
    super::write_fragment(&html, writer, document)
}

fn parse(text: &str) -> Result<Html, String> {
    super::check_nesting(text)?;
    Ok(Html::parse_document(text))
}

fn first<'t>(root: ElementRef<'t>, is_wanted: impl Fn(ElementRef<'t>) -> bool) -> Option<ElementRef<'t>> {
    root.descendent_elements().find(|found| is_wanted(*found))
}

impl Rewrite {
    const DROP: Self = Self::Replace(String::new());
    const UNWRAP: Self = Self::Frame(String::new(), String::new());

    fn frame(before: &str, after: &str) -> Self {
        Self::Frame(before.to_owned(), after.to_owned())
    }

    fn text(text: &str) -> Self {
        Self::Replace(encode_text(text).into_owned())
    }
}

/// The HTML of what a person sees in `root`, with each element as `rewrite` has it. `demotes` lowers each heading, so
/// that the page's title is its one `<h1>`.
fn rewritten(root: ElementRef<'_>, demotes: bool, rewrite: impl Fn(ElementRef<'_>, &mut Element) -> Rewrite) -> String {
    let (mut html, mut endings, mut skipping) = (String::new(), Vec::<String>::new(), None);
    for edge in root.traverse() {
        match edge {
            Edge::Close(node) if skipping == Some(node.id()) => skipping = None,
            _ if skipping.is_some() => {}
            Edge::Open(node) if let Node::Text(text) = node.value() => html.push_str(&encode_text(&**text)),
            Edge::Open(node) if let Some(found) = ElementRef::wrap(node) => {
                let mut element = element_of(found);
                let rewrite = if element.is_hidden() { Rewrite::DROP } else { rewrite(found, &mut element) };
                if let Some(level @ 1..=5) = super::heading_level(&element.name).filter(|_| demotes) {
                    element.name = format!("h{}", level + 1);
                }
                let ending = if element.is_empty() { String::new() } else { format!("</{}>", element.name) };
                match rewrite {
                    Rewrite::Replace(replacement) => {
                        html.push_str(&replacement);
                        skipping = Some(node.id());
                    }
                    Rewrite::Frame(before, after) => {
                        html.push_str(&before);
                        endings.push(after);
                    }
                    Rewrite::Continue if html.ends_with(&ending) => {
                        html.truncate(html.len() - ending.len());
                        endings.push(ending);
                    }
                    Rewrite::Keep | Rewrite::Continue => {
                        html.push_str(&opening_tag(&element));
                        endings.push(ending);
                    }
                }
            }
            Edge::Close(node) if node.value().is_element() => html.extend(endings.pop()),
            _ => {}
        }
    }
    html
}

fn opening_tag(element: &Element) -> String {
    let attributes = element.attributes.iter();
    let attributes = attributes.map(|(key, value)| format!(" {key}=\"{}\"", encode_double_quoted_attribute(value)));
    format!("<{}{}>", element.name, attributes.collect::<String>())
}

fn set(element: &mut Element, attribute: &str, value: &str) {
    element.attributes.retain(|(key, _)| key != attribute);
    element.attributes.push((attribute.to_owned(), value.to_owned()));
}
