//! What has been read of a document, and its HTML.

use html_escape::{encode_double_quoted_attribute, encode_text};

use super::numbering::Marker;
use super::styles::Purpose;
use crate::converted::IMAGE_SCHEME;

pub(super) enum Block {
    Paragraph(Paragraph),
    /// Each cell is HTML already.
    Table(Vec<Vec<String>>),
    Note(usize, Vec<Block>),
}

pub(super) struct Paragraph {
    pub(super) purpose: Purpose,
    pub(super) marker: Option<Marker>,
    pub(super) spans: Vec<Span>,
}

pub(super) struct Span {
    /// For a picture, its description.
    pub(super) text: String,
    pub(super) marks: Marks,
    pub(super) link: Option<String>,
    pub(super) image: Option<usize>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Marks {
    pub(super) is_bold: bool,
    pub(super) is_italic: bool,
    pub(super) is_struck: bool,
    pub(super) is_code: bool,
    /// `sup`, `sub` or nothing.
    pub(super) script: &'static str,
}

#[derive(Default)]
struct Output {
    html: String,
    lists: Vec<OpenList>,
    /// The lines of the block of code that is being gathered.
    code: Vec<String>,
    has_title: bool,
}

struct OpenList {
    level: usize,
    tag: &'static str,
    items: usize,
}

pub(super) fn write(blocks: &[Block]) -> String {
    let purposes = blocks.iter().filter_map(|block| match block {
        Block::Paragraph(paragraph) if !paragraph.is_blank() => Some(paragraph.purpose),
        _ => None,
    });
    // `<h1>` becomes the page's title. The first of several chapters is not that.
    let tops = purposes.filter(|purpose| matches!(purpose, Purpose::Title | Purpose::Heading(1))).collect::<Vec<_>>();
    let demotion = usize::from(tops.len() > 1 || tops.contains(&Purpose::Title));
    let mut output = Output::default();
    for block in blocks {
        match block {
            Block::Paragraph(paragraph) => output.paragraph(paragraph, demotion),
            Block::Table(rows) => output.block(&table(rows)),
            Block::Note(number, blocks) => output.block(&format!("<p>[^{number}]: {}</p>", phrase(blocks))),
        }
    }
    output.block("");
    output.html
}

/// Blocks on one line, for a table's cell or a note.
pub(super) fn phrase(blocks: &[Block]) -> String {
    let mut phrases = Vec::new();
    for block in blocks {
        match block {
            Block::Paragraph(paragraph) if paragraph.is_blank() => {}
            Block::Paragraph(paragraph) => {
                let bullet =
                    if paragraph.marker.as_ref().is_some_and(|marker| marker.label.is_none()) { "• " } else { "" };
                phrases.push(format!("{bullet}{}{}", paragraph.label(), paragraph.inline().replace("<br>", " ")));
            }
            Block::Table(rows) => {
                phrases.push(rows.iter().map(|cells| cells.join(", ")).collect::<Vec<_>>().join("; "))
            }
            Block::Note(_, blocks) => phrases.push(phrase(blocks)),
        }
    }
    phrases.join(" ").trim().to_owned()
}

fn table(rows: &[Vec<String>]) -> String {
    let mut html = "<table>".to_owned();
    // Markdown shows no more cells in a row than the first has.
    let mut least = rows.iter().map(Vec::len).max().unwrap_or(0);
    for cells in rows {
        html.push_str("<tr>");
        html.extend(cells.iter().flat_map(|cell| ["<td>", cell, "</td>"]));
        html.push_str(&"<td></td>".repeat(std::mem::take(&mut least).saturating_sub(cells.len())));
        html.push_str("</tr>");
    }
    html + "</table>"
}

impl Output {
    fn paragraph(&mut self, paragraph: &Paragraph, demotion: usize) {
        if paragraph.is_code() || (paragraph.is_blank() && !self.code.is_empty()) {
            return self.code.push(paragraph.spans.iter().map(|span| span.text.replace('\u{A0}', " ")).collect());
        }
        let level = match (paragraph.purpose, &paragraph.marker) {
            _ if paragraph.is_blank() => return,
            (Purpose::Title, _) => 1 + usize::from(std::mem::replace(&mut self.has_title, true)),
            (Purpose::Heading(level), _) => (level + demotion).min(6),
            (_, Some(marker)) => return self.item(paragraph, marker),
            (_, None) => return self.block(&format!("<p>{}</p>", paragraph.inline())),
        };
        let unstressed = |span: &Span| span.html(Marks { is_bold: false, is_italic: false, ..span.marks });
        let title: String = paragraph.spans.iter().map(unstressed).collect();
        self.block(&format!("<h{level}>{}{title}</h{level}>", paragraph.label()));
    }

    /// An HTML list counts from 1 in digits. Any other number is written out.
    fn item(&mut self, paragraph: &Paragraph, marker: &Marker) {
        self.end_code();
        self.end_lists(|list| list.level > marker.level);
        let own_list = self.lists.last().filter(|list| list.level == marker.level);
        let next = own_list.filter(|list| list.tag == "ol").map_or(1, |list| list.items + 1);
        let is_in_sequence = marker.label == Some(format!("{next}."));
        let tag = if is_in_sequence { "ol" } else { "ul" };
        let text = if is_in_sequence { paragraph.inline() } else { paragraph.label() + &paragraph.inline() };
        if marker.label.is_some() && !is_in_sequence && self.lists.iter().all(|list| list.level == marker.level) {
            return self.block(&format!("<p>{text}</p>"));
        }
        self.end_lists(|list| list.level == marker.level && list.tag != tag);
        match self.lists.last_mut().filter(|list| list.level == marker.level) {
            Some(list) => {
                list.items += 1;
                self.html.push_str("</li>");
            }
            None => {
                self.lists.push(OpenList { level: marker.level, tag, items: 1 });
                self.html.extend(["<", tag, ">"]);
            }
        }
        self.html.extend(["<li>", &text]);
    }

    fn block(&mut self, html: &str) {
        self.end_code();
        self.end_lists(|_| true);
        if !html.is_empty() {
            self.html.extend([html, "\n"]);
        }
    }

    fn end_lists(&mut self, is_ended: impl Fn(&OpenList) -> bool) {
        while let Some(list) = self.lists.pop_if(|list| is_ended(list)) {
            self.html.extend(["</li></", list.tag, ">"]);
        }
    }

    fn end_code(&mut self) {
        let code = std::mem::take(&mut self.code).join("\n");
        if !code.trim().is_empty() {
            self.html.extend(["<pre>", &encode_text(code.trim_end()), "</pre>\n"]);
        }
    }
}

impl Paragraph {
    fn is_blank(&self) -> bool {
        self.spans.iter().all(Span::is_blank)
    }

    /// By its style, or because all of it is in a font for code.
    fn is_code(&self) -> bool {
        let is_code = |span: &Span| {
            span.image.is_none() && (self.purpose == Purpose::Code || (span.marks.is_code && span.link.is_none()))
        };
        matches!(self.purpose, Purpose::Code | Purpose::Text)
            && (self.marker.is_none() || self.purpose == Purpose::Code)
            && !self.is_blank()
            && self.spans.iter().filter(|span| !span.is_blank()).all(is_code)
    }

    /// Its number, with a space after it.
    fn label(&self) -> String {
        let label = self.marker.as_ref().and_then(|marker| marker.label.as_ref());
        label.map(|label| format!("{} ", encode_text(label))).unwrap_or_default()
    }

    fn inline(&self) -> String {
        let html: String = self.spans.iter().map(|span| span.html(span.marks)).collect();
        // In Markdown, a line such as `[Name]: Ann` would define a link and show nothing.
        if html.starts_with('[') && html.contains("]:") { format!("\\{html}") } else { html }
    }
}

impl Span {
    fn is_blank(&self) -> bool {
        self.image.is_none() && self.text.trim().is_empty()
    }

    fn html(&self, marks: Marks) -> String {
        let mut html = match self.image {
            Some(position) => {
                format!("<img src=\"{IMAGE_SCHEME}{position}\" alt=\"{}\">", encode_double_quoted_attribute(&self.text))
            }
            None => encode_text(&self.text).replace('\n', "<br>"),
        };
        if self.is_blank() {
            return html;
        }
        let tags = [
            ("code", marks.is_code),
            (marks.script, !marks.script.is_empty()),
            ("i", marks.is_italic),
            ("b", marks.is_bold),
            ("s", marks.is_struck),
        ];
        for (tag, _) in tags.into_iter().filter(|(_, is_set)| *is_set) {
            html = format!("<{tag}>{html}</{tag}>");
        }
        match &self.link {
            Some(link) => format!("<a href=\"{}\">{html}</a>", encode_double_quoted_attribute(link)),
            None => html,
        }
    }
}
