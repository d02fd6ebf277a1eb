//! Writes each block's own tags, with the attributes that the Markdown library has no way to add.

use html_escape::encode_double_quoted_attribute as attribute;
use pulldown_cmark::{Alignment, CodeBlockKind, Event, Tag, TagEnd};
use scopewell_page::Page;
use scopewell_scope::{Language, Scope};

use super::callouts::{self, Callout};
use super::code::Highlighter;
use super::direction::{Letters, isolated};
use super::{Placed, is_block};
use crate::reader::languages::direction_of;
use crate::reader::words::Words;

struct Writer<'a, 't> {
    page: &'a Page,
    words: &'a Words,
    language: &'a Language,
    out: Vec<Event<'t>>,
    open: Vec<Block>,
    /// Of the open table.
    columns: &'a [Alignment],
    column: usize,
    is_in_head: bool,
    /// An image's text becomes an attribute.
    open_images: usize,
    pdf_pages_begun: usize,
    highlighter: Highlighter<'a>,
}

struct Block {
    closing: String,
    direction: &'static str,
    /// For an admonition's box, where its text ends.
    callout_end: Option<usize>,
}

pub(super) fn write<'t>(events: &[Placed<'t>], page: &Page, scope: &Scope, words: &Words) -> Vec<Event<'t>> {
    let first = events.first().map_or(0, |(_, place)| place.start);
    let mut writer = Writer {
        page,
        words,
        language: scope.language(),
        out: Vec::with_capacity(events.len()),
        open: Vec::new(),
        columns: &[],
        column: 0,
        is_in_head: false,
        open_images: 0,
        pdf_pages_begun: page.pdf_pages.partition_point(|pdf_page| pdf_page.offset < first),
        highlighter: Highlighter::new(scope.tenant()),
    };
    let letters = Letters::of_each_block(events);
    let mut position = 0;
    while let Some((rest @ [_, ..], letters)) = events.get(position..).zip(letters.get(position)) {
        position += writer.write(rest, letters);
    }
    writer.end_callouts(usize::MAX);
    writer.out
}

impl<'a, 't> Writer<'a, 't> {
    /// Writes the first of `events`, and says how many it has taken.
    fn write(&mut self, events: &'a [Placed<'t>], letters: &Letters) -> usize {
        let Some((event, place)) = events.first() else { return 1 };
        match event {
            Event::Start(tag) if is_block(tag.to_end()) => {
                self.end_callouts(place.start);
                self.begin_pdf_pages(place.start);
                return self.begin(tag, events, letters);
            }
            Event::End(end) if is_block(*end) => {
                self.end_callouts(usize::MAX);
                self.is_in_head &= *end != TagEnd::TableHead;
                self.close();
                if *end == TagEnd::FootnoteDefinition {
                    self.out.push(event.clone());
                }
            }
            Event::Text(text) if self.direction() == "rtl" && self.open_images == 0 => self.html(isolated(text)),
            _ => {
                match event {
                    Event::Start(Tag::Image { .. }) => self.open_images += 1,
                    Event::End(TagEnd::Image) => self.open_images = self.open_images.saturating_sub(1),
                    Event::Rule => self.end_callouts(place.start),
                    _ => {}
                }
                self.out.push(event.clone());
            }
        }
        1
    }

    fn begin(&mut self, tag: &'a Tag<'t>, events: &[Placed<'t>], letters: &Letters) -> usize {
        let direction = letters.direction(self.language).unwrap_or(self.direction());
        match tag {
            Tag::Paragraph => match callouts::labelled(events, self.page) {
                Some(callout) => return self.begin_callout(callout, direction),
                None => self.open_tag("p", "", direction),
            },
            Tag::BlockQuote(_) => {
                let class = callouts::quoted(events).map(|kind| format!(r#" class="callout {kind}""#));
                self.open_tag("blockquote", &class.unwrap_or_default(), direction);
                if let Some(kind) = callouts::alert(events) {
                    self.html(format!(r#"<p class="label"><strong>{}</strong></p>"#, self.words.callout(kind)));
                    self.open_tag("p", "", direction);
                    return callouts::EVENTS_OF_AN_ALERT;
                }
            }
            Tag::Heading { level, .. } => {
                let id = self.anchor_of(events).map(|anchor| format!(r#" id="{}""#, attribute(anchor)));
                self.open_tag(&level.to_string(), &id.unwrap_or_default(), direction);
            }
            Tag::CodeBlock(kind) => {
                let info = if let CodeBlockKind::Fenced(info) = kind { info } else { "" };
                let code = if let Some((Event::Text(code), _)) = events.get(1) { Some(code.as_ref()) } else { None };
                let block = self.highlighter.block(info, code.unwrap_or_default());
                self.html(block);
                return 2 + usize::from(code.is_some());
            }
            Tag::List(Some(first)) => self.open_tag("ol", &format!(r#" start="{first}""#), direction),
            Tag::List(None) => self.open_tag("ul", "", direction),
            Tag::Item => self.open_tag("li", "", direction),
            Tag::Table(columns) => {
                self.columns = columns;
                let name = self.words.table;
                let opening = format!(
                    r#"<div class="table" dir="{direction}" tabindex="0" role="group" aria-label="{name}"><table>"#
                );
                self.open_with(opening, "</tbody></table></div>", direction);
            }
            Tag::TableHead => {
                (self.is_in_head, self.column) = (true, 0);
                self.open_with("<thead><tr>".to_owned(), "</tr></thead><tbody>", self.direction());
            }
            Tag::TableRow => {
                self.column = 0;
                self.open_tag("tr", "", self.direction());
            }
            Tag::TableCell => {
                // An inline style is forbidden by the policy.
                let class = match self.columns.get(self.column) {
                    Some(Alignment::Center) => r#" class="centre""#,
                    Some(Alignment::Right) => r#" class="end""#,
                    _ => "",
                };
                self.column += 1;
                self.open_tag(if self.is_in_head { "th" } else { "td" }, class, direction);
            }
            other => {
                self.out.push(Event::Start(other.clone()));
                self.open_with(String::new(), "", self.direction());
            }
        }
        1
    }

    fn begin_callout(&mut self, Callout { kind, title, end, taken }: Callout<'_>, direction: &'static str) -> usize {
        // The English label says nothing of the direction of what it labels.
        let direction = if title.is_empty() { self.direction() } else { direction };
        self.html(format!(r#"<div class="callout {kind}" role="note">"#));
        self.open.push(Block { closing: "</div>".to_owned(), direction: self.direction(), callout_end: Some(end) });
        self.open_tag("p", r#" class="label""#, direction);
        let colon = if title.is_empty() { "" } else { ": " };
        self.out.push(Event::Start(Tag::Strong));
        self.out.push(Event::Text(format!("{}{colon}{title}", self.words.callout(kind)).into()));
        taken
    }

    /// Closes the innermost boxes that end by `offset`.
    fn end_callouts(&mut self, offset: usize) {
        while self.open.last().is_some_and(|block| block.callout_end.is_some_and(|end| end <= offset)) {
            self.close();
        }
    }

    /// A link to `#page=3` leads to the first block of that page.
    fn begin_pdf_pages(&mut self, offset: usize) {
        while self.open.is_empty()
            && let Some(pdf_page) = self.page.pdf_pages.get(self.pdf_pages_begun).filter(|next| next.offset <= offset)
        {
            self.pdf_pages_begun += 1;
            self.html(format!(r#"<span id="page={}"></span>"#, pdf_page.number));
        }
    }

    fn anchor_of(&self, events: &[Placed<'_>]) -> Option<&'a str> {
        let (_, place) = events.first()?;
        // A heading's line may begin with three spaces.
        let known = self.page.headings.get(self.page.headings.partition_point(|own| own.offset + 3 < place.start))?;
        (known.offset < place.end).then_some(&known.anchor)
    }

    fn direction(&self) -> &'static str {
        self.open.last().map_or(direction_of(self.language), |block| block.direction)
    }

    fn open_tag(&mut self, name: &str, attributes: &str, direction: &'static str) {
        let turn = if direction == self.direction() { String::new() } else { format!(r#" dir="{direction}""#) };
        self.open_with(format!("<{name}{attributes}{turn}>"), &format!("</{name}>\n"), direction);
    }

    fn open_with(&mut self, opening: String, closing: &str, direction: &'static str) {
        self.html(opening);
        self.open.push(Block { closing: closing.to_owned(), direction, callout_end: None });
    }

    fn close(&mut self) {
        if let Some(block) = self.open.pop() {
            self.html(block.closing);
        }
    }

    fn html(&mut self, html: String) {
        self.out.push(Event::Html(html.into()));
    }
}
