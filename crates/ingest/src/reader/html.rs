//! HTML, parsed as a browser parses it.

mod api_pages;
mod code;
mod content;
pub(super) mod exports;
mod frames;
mod nodes;

use std::collections::{HashMap, VecDeque};

use ego_tree::NodeId;
use ego_tree::iter::Edge;
use scraper::{ElementRef, Html, Node};

use self::api_pages::{ApiPage, Treatment};
use self::nodes::{element_of, has_class, parent, shown_words};
use crate::document::Document;
use crate::writer::{Element, MAX_NESTING, Writer, code_span, too_deep};

scopewell_page::patterns! {
    TAG_NAME = r"<(/?)([a-zA-Z][a-zA-Z0-9-]*)(?:[^<>]*(/)>)?";
}

struct Walk<'d, 's> {
    writer: &'d mut Writer,
    document: &'d mut Document<'s>,
    is_in_content: bool,
    /// The title of an admonition, which has been written as its label.
    written_title: Option<NodeId>,
    /// The title of the code that is next.
    code_title: String,
    /// For each row of tabs, the labels whose panels are still to come.
    tab_labels: Vec<VecDeque<String>>,
    heading_level: usize,
    api_page: Option<ApiPage>,
}

/// What is still to be done with an element that has been met.
enum Step {
    Enter,
    Skip,
}

/// The page's main content, without the site's navigation around it.
pub(super) fn write_page(text: &str, writer: &mut Writer, document: &mut Document<'_>) -> Result<(), String> {
    check_nesting(text)?;
    let html = Html::parse_document(text);
    let api_page = ApiPage::of(&html);
    let main = api_page.as_ref().and_then(|page| page.content(&html)).or_else(|| content::main_content(&html));
    write_tree(main.unwrap_or(html.root_element()), main.is_some(), api_page, writer, document);
    Ok(())
}

pub(super) fn write_fragment(text: &str, writer: &mut Writer, document: &mut Document<'_>) -> Result<(), String> {
    check_nesting(text)?;
    write_tree(Html::parse_fragment(text).root_element(), true, None, writer, document);
    Ok(())
}

/// The code that a person sees in markup that is shown as a `<pre>` is.
pub(super) fn code_in(markup: &str) -> Result<String, String> {
    check_nesting(markup)?;
    Ok(code::text(Html::parse_fragment(markup).root_element()))
}

/// Markup that is read as exactly this code.
pub(super) fn code_markup(language: &str, title: &str, code: &str) -> String {
    let [language, title, code] = [language, title, code].map(html_escape::encode_double_quoted_attribute);
    format!("<div class=\"code-block-caption\">{title}</div><pre data-lang=\"{language}\">{code}</pre>")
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

fn write_tree(
    root: ElementRef<'_>,
    is_in_content: bool,
    api_page: Option<ApiPage>,
    writer: &mut Writer,
    document: &mut Document<'_>,
) {
    let mut walk = Walk {
        writer,
        document,
        is_in_content,
        written_title: None,
        code_title: String::new(),
        tab_labels: Vec::new(),
        heading_level: 1,
        api_page,
    };
    // For each open element, the writer's depth and the rows of tabs outside it.
    let mut open = Vec::new();
    let mut skipping = None;
    for edge in root.traverse() {
        match edge {
            Edge::Close(node) if skipping == Some(node.id()) => skipping = None,
            _ if skipping.is_some() => {}
            Edge::Open(node) if let Node::Text(text) = node.value() => write_text(text, walk.writer),
            Edge::Open(node) if let Some(found) = ElementRef::wrap(node) => {
                let outside = (walk.writer.depth(), walk.tab_labels.len());
                match walk.meet(found, found == root) {
                    Step::Enter => open.push(outside),
                    Step::Skip => skipping = Some(node.id()),
                }
            }
            Edge::Close(node) if let Some(found) = ElementRef::wrap(node) => {
                let (depth, tab_rows) = open.pop().unwrap_or_default();
                walk.writer.close_to(depth);
                if frames::is_panel(found) {
                    walk.tab_labels.truncate(tab_rows);
                }
            }
            _ => {}
        }
    }
}

impl Walk<'_, '_> {
    fn meet(&mut self, found: ElementRef<'_>, is_root: bool) -> Step {
        let mut element = element_of(found);
        let tab = if frames::is_panel(found) { self.tab_labels.last_mut().and_then(VecDeque::pop_front) } else { None };
        if element.is_hidden() || self.written_title == Some(found.id()) || self.writer.is_hidden() {
            self.document.note_if_private(&element);
            return Step::Skip;
        }
        match self.api_page.as_mut().map(|page| page.treat(found, self.writer)) {
            Some(Treatment::Done) => return Step::Skip,
            Some(Treatment::As(name)) => name.clone_into(&mut element.name),
            Some(Treatment::Usual) | None => {}
        }
        if let Some(labels) = frames::tab_labels(found) {
            self.tab_labels.push(labels);
            return Step::Skip;
        }
        if (!is_root && content::is_furniture(found, self.is_in_content)) || self.write_whole(found) {
            return Step::Skip;
        }
        if let Some(level) = heading_level(&element.name) {
            self.heading_level = level;
            element.attributes.extend(heading_id(found).map(|id| ("id".to_owned(), id.to_owned())));
        } else if frames::is_label(found) {
            "summary".clone_into(&mut element.name);
        } else if let Some(script) = script_in_formula(found) {
            script.clone_into(&mut element.name);
        }
        self.document.open(element, self.writer);
        self.writer.label("", &tab.unwrap_or_default());
        if let Some((kind, title)) = frames::admonition(found) {
            self.writer.label(kind, &title.map(shown_words).unwrap_or_default());
            self.written_title = title.map(|title| title.id());
        }
        Step::Enter
    }

    /// Writes it at once, if it is code, a formula or a signature.
    fn write_whole(&mut self, found: ElementRef<'_>) -> bool {
        match found.value().name() {
            "pre" => self.write_code(found),
            "table" if let Some((title, pre)) = code::numbered(found) => {
                if let Some(title) = title {
                    self.code_title = shown_words(title);
                }
                self.write_code(pre);
            }
            "math" if let Some(source) = formula_source(found) => {
                self.writer.text(&format!("${}$", shown_words(source)))
            }
            // Sphinx's description of a function or the like is a section, as it is when read from its source.
            "dt" if has_class(found, "sig") => {
                let id = found.value().id().unwrap_or_default();
                self.writer.heading(self.heading_level + 1, &code_span(&shown_words(found)), id);
            }
            _ if code::is_title(found) => self.code_title = shown_words(found),
            _ => return false,
        }
        true
    }

    fn write_code(&mut self, pre: ElementRef<'_>) {
        let title = std::mem::take(&mut self.code_title);
        let code = code::text(pre);
        if !code.is_empty() {
            let by_tool = self.api_page.as_ref().and_then(|page| page.language(pre));
            self.writer.titled_code(by_tool.unwrap_or_else(|| code::language(pre)), &title, &code);
        }
    }
}

fn heading_level(name: &str) -> Option<usize> {
    name.strip_prefix('h')?.parse().ok()
}

/// Sphinx puts a heading's id on its section.
fn heading_id(heading: ElementRef<'_>) -> Option<&str> {
    let section = parent(heading).filter(|outer| outer.value().name() == "section" || has_class(*outer, "section"))?;
    let is_heading = |node| ElementRef::wrap(node).is_some_and(|found| heading_level(found.value().name()).is_some());
    section.attr("id").filter(|_| !heading.prev_siblings().any(is_heading))
}

/// The TeX that a formula was made from.
fn formula_source(math: ElementRef<'_>) -> Option<ElementRef<'_>> {
    let mut parts = math.child_elements().flat_map(|semantics| semantics.child_elements());
    parts.find(|part| part.value().name() == "annotation" && part.attr("encoding") == Some("application/x-tex"))
}

/// The HTML element that MathML's exponent or index amounts to.
fn script_in_formula(found: ElementRef<'_>) -> Option<&'static str> {
    let outer = parent(found)?;
    let scripts: &[&str] = match outer.value().name() {
        "msup" => &["sup"],
        "msub" => &["sub"],
        "msubsup" => &["sub", "sup"],
        _ => return None,
    };
    outer.child_elements().skip(1).zip(scripts).find(|(child, _)| *child == found).map(|(_, script)| *script)
}

fn write_text(text: &str, writer: &mut Writer) {
    for (number, word) in text.split([' ', '\n', '\t']).enumerate() {
        if number > 0 {
            writer.space();
        }
        writer.plain_text(word);
    }
}
