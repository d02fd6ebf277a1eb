//! Blocks become HTML.

use html_escape::{encode_double_quoted_attribute, encode_text_to_string};

use super::lines::{Line, Style};
use super::lists::Marker;
use super::page_marks::mark;
use super::paragraphs::{Block, Paragraph};
use super::seams::{SOFT_HYPHEN, Seam, Seams};
use super::tables::Table;

const MAX_LIST_DEPTH: usize = 8;
const MAX_INDENT_IN_CODE: f64 = 120.0;

struct Html<'s> {
    out: String,
    seams: &'s Seams,
    marked_page: Option<usize>,
    /// The indents of the open lists' items.
    lists: Vec<f64>,
    style: Style,
}

pub(super) fn html_of(blocks: &[Block], seams: &Seams) -> String {
    let mut html = Html { out: String::new(), seams, marked_page: None, lists: Vec::new(), style: Style::default() };
    for block in blocks {
        match block {
            Block::Paragraph(paragraph) => html.write_paragraph(paragraph),
            Block::Table(table) => html.write_table(table),
        }
    }
    html.close_lists(f64::MIN);
    html.out
}

impl Html<'_> {
    fn write_paragraph(&mut self, paragraph: &Paragraph) {
        let lines = paragraph.lines.as_slice();
        // A numbered item stays a paragraph with its own number, since a list would be numbered anew.
        if let (Some((Marker::Bullet | Marker::Dash, marker)), Some(first)) = (paragraph.marker(), lines.first())
            && paragraph.heading_level.is_none()
            && !paragraph.is_code
        {
            self.open_item(first);
            return self.write_prose(lines, marker.len());
        }
        self.close_lists(f64::MIN);
        match paragraph.heading_level {
            Some(level) => self.write_element(&format!("h{level}"), lines),
            None if paragraph.is_code => self.write_code(lines),
            None => self.write_element("p", lines),
        }
        self.out.push('\n');
    }

    fn open_item(&mut self, first: &Line) {
        let indent = first.indent();
        self.close_lists(indent + first.size * 0.7);
        let is_deeper =
            self.lists.last().is_none_or(|outer| indent > outer + first.size * 0.7 && !first.is_right_to_left);
        if is_deeper && self.lists.len() < MAX_LIST_DEPTH {
            self.lists.push(indent);
            self.out.push_str("<ul><li>");
        } else {
            self.out.push_str("</li><li>");
        }
    }

    /// The outermost stays open for another item.
    fn close_lists(&mut self, beyond: f64) {
        let kept = usize::from(beyond > f64::MIN);
        while self.lists.len() > kept && self.lists.pop_if(|indent| *indent > beyond).is_some() {
            self.out.push_str("</li></ul>");
        }
    }

    fn write_table(&mut self, table: &Table) {
        self.close_lists(f64::MIN);
        self.out.push_str("<table>");
        for row in &table.rows {
            self.out.push_str("<tr>");
            row.iter().for_each(|cell| self.write_element("td", cell));
            self.out.push_str("</tr>");
        }
        self.out.push_str("</table>\n");
    }

    fn write_element(&mut self, name: &str, lines: &[Line]) {
        self.out.extend(["<", name, ">"]);
        self.write_prose(lines, 0);
        self.out.extend(["</", name, ">"]);
    }

    /// Without the first `skipped` bytes.
    fn write_prose(&mut self, lines: &[Line], mut skipped: usize) {
        for (number, line) in lines.iter().enumerate() {
            let next = lines.get(number + 1);
            let seam = next.map_or(Seam::Nothing, |next| self.seams.between(line, next));
            let last = line.text.char_indices().next_back().filter(|_| seam == Seam::BrokenWord);
            let end = last.map_or(line.text.len(), |(hyphen, _)| hyphen);
            let mut start = std::mem::take(&mut skipped);
            for (style, style_end) in &line.styles {
                if let Some(text) = line.text.get(start..end.min(*style_end)).filter(|text| !text.is_empty()) {
                    self.set_style(style);
                    self.write_text(text, line.page);
                }
                start = start.max(*style_end);
            }
            if let Some((following, _)) = next.and_then(|next| next.styles.first()).filter(|_| seam == Seam::Space) {
                self.set_style(&self.style.shared_with(following));
                self.out.push(' ');
            }
        }
        self.set_style(&Style::default());
    }

    fn write_code(&mut self, lines: &[Line]) {
        let margin = lines.iter().map(Line::indent).fold(f64::INFINITY, f64::min);
        self.out.push_str("<pre>");
        let mut above = None::<&Line>;
        for line in lines {
            if let Some(above) = above {
                let has_gap = line.baseline - above.baseline > line.size * 1.9;
                self.out.push_str(if has_gap { "\n\n" } else { "\n" });
            }
            let indent = line.code_pitch.map_or(0.0, |pitch| (line.indent() - margin) / pitch);
            self.out.extend(std::iter::repeat_n(' ', indent.round().min(MAX_INDENT_IN_CODE) as usize));
            self.write_text(&line.text, line.page);
            above = Some(line);
        }
        self.out.push_str("</pre>");
    }

    fn set_style(&mut self, style: &Style) {
        if self.style == *style {
            return;
        }
        let old = std::mem::replace(&mut self.style, style.clone());
        let is_other_strike = old.is_struck != style.is_struck;
        let is_other_link = is_other_strike || old.link != style.link;
        let is_other_code = is_other_link || old.is_code != style.is_code;
        self.out.extend(old.script.into_iter().flat_map(|name| ["</", name, ">"]));
        self.out.extend((old.is_code && is_other_code).then_some("</code>"));
        self.out.extend((old.link.is_some() && is_other_link).then_some("</a>"));
        self.out.extend(is_other_strike.then_some(if style.is_struck { "<s>" } else { "</s>" }));
        if let Some(link) = style.link.as_ref().filter(|_| is_other_link) {
            self.out.extend(["<a href=\"", &encode_double_quoted_attribute(link), "\">"]);
        }
        self.out.extend((style.is_code && is_other_code).then_some("<code>"));
        self.out.extend(style.script.into_iter().flat_map(|name| ["<", name, ">"]));
    }

    fn write_text(&mut self, mut text: &str, page: usize) {
        if self.marked_page < Some(page)
            && let Some(first) = text.find(char::is_alphanumeric)
        {
            let before;
            (before, text) = text.split_at(first);
            self.write_escaped(before);
            self.out.push_str(&mark(page + 1));
            self.marked_page = Some(page);
        }
        self.write_escaped(text);
    }

    /// A soft hyphen that has been drawn is a hyphen.
    fn write_escaped(&mut self, text: &str) {
        for (number, piece) in text.split(SOFT_HYPHEN).enumerate() {
            self.out.extend((number > 0).then_some('-'));
            encode_text_to_string(piece, &mut self.out);
        }
    }
}
