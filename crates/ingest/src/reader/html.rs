//! HTML, parsed as a browser parses it.

use std::collections::HashMap;

use ego_tree::iter::Edge;
use scraper::{ElementRef, Html, Node};

use crate::document::Document;
use crate::writer::{Element, MAX_NESTING, Writer, too_deep};

crate::patterns! {
    TAG_NAME = r"<(/?)([a-zA-Z][a-zA-Z0-9-]*)(?:[^<>]*(/)>)?";
    SITE_FURNITURE = r"(?:\A|[\s-])(?:sidebar|sphinxsidebar|navbar|breadcrumbs?|skip-link)(?:\s|\z)";
    LANGUAGE_CLASS = r"(?:\A|\s)(?:language|lang|highlight)-([\w+#-]+)";
}

/// The page's main content, without the site's navigation around it.
pub(super) fn write_page(text: &str, writer: &mut Writer, document: &mut Document<'_>) -> Result<(), String> {
    check_nesting(text)?;
    let html = Html::parse_document(text);
    let shown = |found: &ElementRef<'_>| {
        !found.ancestors().filter_map(ElementRef::wrap).chain([*found]).any(|outer| element_of(outer).is_hidden())
    };
    let only = |is_wanted: &dyn Fn(&scraper::node::Element) -> bool| {
        let mut found =
            html.root_element().descendent_elements().filter(|found| is_wanted(found.value())).filter(shown);
        found.next().filter(|_| found.next().is_none())
    };
    let length = |found: ElementRef<'_>| found.text().map(|text| text.trim().len()).sum::<usize>();
    let main = only(&|found| found.name() == "main" || found.attr("role") == Some("main"));
    let article = only(&|found| found.name() == "article");
    // An article that is a small part of the page is a card in it.
    let main = article
        .filter(|article| {
            main.or(only(&|found| found.name() == "body"))
                .is_none_or(|outer| length(*article) * 10 >= length(outer) * 7)
        })
        .or(main);
    write_tree(main.unwrap_or(html.root_element()), main.is_none(), writer, document);
    Ok(())
}

pub(super) fn write_fragment(text: &str, writer: &mut Writer, document: &mut Document<'_>) -> Result<(), String> {
    check_nesting(text)?;
    write_tree(Html::parse_fragment(text).root_element(), false, writer, document);
    Ok(())
}

/// The parser takes quadratic time over deep nesting, so that is refused before it runs.
fn check_nesting(text: &str) -> Result<(), String> {
    let (mut open, mut depth) = (HashMap::<String, usize>::new(), 0);
    for found in TAG_NAME.captures_iter(text) {
        let name = found.get(2).map_or("", |name| name.as_str()).to_ascii_lowercase();
        let is_closing = found.get(1).is_some_and(|slash| !slash.is_empty());
        let element =
            Element { self_closing: found.get(3).is_some() && !Element::is_html(&name), name, ..Element::default() };
        if !(element.is_empty() || element.ends_its_sibling()) {
            let count = open.entry(element.name).or_default();
            let next = if is_closing { count.saturating_sub(1) } else { *count + 1 };
            depth = depth + next - std::mem::replace(count, next);
        }
        if depth > MAX_NESTING * 5 {
            return Err(too_deep());
        }
    }
    Ok(())
}

fn write_tree(root: ElementRef<'_>, has_furniture: bool, writer: &mut Writer, document: &mut Document<'_>) {
    let mut depths = Vec::new();
    for edge in root.traverse() {
        match edge {
            Edge::Open(node) => match (node.value(), ElementRef::wrap(node)) {
                (Node::Text(text), _) if writer.is_preformatted() => writer.text(text),
                (Node::Text(text), _) => write_text(text, writer),
                (_, Some(found)) => {
                    depths.push(writer.depth());
                    let element = element_of(found);
                    let is_around = has_furniture
                        && (matches!(&*element.name, "footer" | "aside")
                            || SITE_FURNITURE.is_match(element.get("class").unwrap_or_default()));
                    if matches!(&*element.name, "nav" | "select" | "button")
                        || element.get("role") == Some("navigation")
                        || (is_around && depths.len() > 2)
                    {
                        writer.open_hidden(&element.name);
                    } else {
                        document.open(element, writer);
                    }
                }
                _ => {}
            },
            Edge::Close(node) if let Some(element) = node.value().as_element() => {
                writer.close_to(depths.pop().unwrap_or(0));
                let ends_line =
                    ElementRef::wrap(node).and_then(|line| line.text().last()).is_some_and(|text| text.ends_with('\n'));
                let has_break = node
                    .last_child()
                    .is_some_and(|last| last.value().as_element().is_some_and(|last| last.name() == "br"));
                if writer.is_preformatted() && element.name() == "div" && !ends_line && !has_break {
                    writer.text("\n");
                }
            }
            Edge::Close(_) => {}
        }
    }
}

fn write_text(text: &str, writer: &mut Writer) {
    for (number, word) in text.split([' ', '\n', '\t']).enumerate() {
        if number > 0 {
            writer.space();
        }
        writer.plain_text(word);
    }
}

fn element_of(found: ElementRef<'_>) -> Element {
    let name = found.value().name().to_owned();
    let mut attributes: Vec<_> = found.value().attrs().map(|(key, value)| (key.to_owned(), value.to_owned())).collect();
    let parent = found.parent().and_then(ElementRef::wrap);
    if name == "pre" {
        let nearby =
            found.child_elements().take(1).chain([found]).chain(found.ancestors().filter_map(ElementRef::wrap).take(2));
        let language = nearby.filter_map(|near| LANGUAGE_CLASS.captures(near.attr("class")?)?.get(1)).next();
        attributes.extend(language.map(|language| ("language".to_owned(), language.as_str().to_owned())));
    } else if let Some(section) = parent.filter(|parent| parent.value().name() == "section" && name.starts_with('h')) {
        // Sphinx puts a heading's id on its section.
        attributes.extend(section.attr("id").map(|id| ("id".to_owned(), id.to_owned())));
    }
    Element { name, attributes, self_closing: false }
}
