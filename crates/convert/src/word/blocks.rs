//! Paragraphs and tables, in the order in which they are read.

use roxmltree::Node;

use super::html::{Block, Paragraph};
use super::look::{Look, Sight};
use super::numbering::Marker;
use super::reading::{Place, Reading};
use super::runs::{Line, Setting};
use super::styles::{Purpose, Style};
use super::xml;

impl Reading<'_> {
    /// The body, a note or a text box. No field reaches from one into another.
    pub(super) fn story(&mut self, holder: Node<'_, '_>, place: Place<'_>) -> Vec<Block> {
        let outer = std::mem::take(&mut self.fields);
        let blocks = self.blocks(holder, place);
        if std::mem::replace(&mut self.fields, outer).hides_text() {
            self.omit("all that follows a field with no end; save the document again");
        }
        blocks
    }

    pub(super) fn blocks(&mut self, holder: Node<'_, '_>, place: Place<'_>) -> Vec<Block> {
        let mut blocks = Vec::new();
        let mut line = Line::default();
        for node in xml::content(holder) {
            match xml::name(node) {
                "p" => self.paragraph(node, place, &mut line, &mut blocks),
                "tbl" => {
                    finish(&mut line, Purpose::Text, None, &mut blocks);
                    blocks.extend(self.table(node, place));
                }
                "altChunk" => self.omit("a part in another format; save the document again in Word"),
                "" if matches!(xml::local_name(node), "oMath" | "oMathPara") => {
                    let look = place.table_look.over_style(self.styles.defaults);
                    let setting = Setting { place, look, level_look: &look, link: None };
                    self.equation(node, setting, &mut line);
                    finish(&mut line, Purpose::Text, None, &mut blocks);
                }
                _ => {}
            }
        }
        finish(&mut line, Purpose::Text, None, &mut blocks);
        blocks
    }

    fn paragraph(&mut self, node: Node<'_, '_>, place: Place<'_>, line: &mut Line, blocks: &mut Vec<Block>) {
        let style = self.styles.of_paragraph(node, self.theme);
        let place = Place { background: style.shading.flatten().or(place.background), ..place };
        let look = style.look.over_style(*place.table_look).over_style(self.styles.defaults);
        let setting = Setting { place, look, level_look: &look, link: None };
        self.inline(node, Setting { level_look: &self.level_look(node, setting), ..setting }, line);

        // A paragraph whose end has been deleted runs on into the next.
        let end = xml::at(node, &["pPr", "rPr"]);
        if end.is_some_and(|end| end.children().any(|change| matches!(xml::name(change), "del" | "moveFrom"))) {
            return;
        }
        let end_look = xml::child(node, "pPr").map(|properties| Look::of(properties, self.theme)).unwrap_or_default();
        let is_gone = line.spans.is_empty() && end_look.over(look).is_hidden == Some(true);
        let marker = if is_gone { None } else { self.marker(node, &style, end_look.over(look), place) };
        finish(line, style.purpose.unwrap_or(Purpose::Text), marker, blocks);
    }

    /// A paragraph's number looks as its end does.
    fn marker(&mut self, paragraph: Node<'_, '_>, style: &Style, end: Look, place: Place<'_>) -> Option<Marker> {
        let id = xml::child(paragraph, "pPr").and_then(|properties| xml::value(properties, "pStyle"));
        let marker = self.numbering.next(style.list?, style.list_level, id)?;
        let is_seen = |label: &String| {
            !label.is_empty() && marker.look.over(end).sight(label, place.background) == Sight::Visible
        };
        marker.label.as_ref().is_none_or(is_seen).then_some(marker)
    }
}

fn finish(line: &mut Line, purpose: Purpose, marker: Option<Marker>, blocks: &mut Vec<Block>) {
    let Line { spans, boxes } = std::mem::take(line);
    blocks.push(Block::Paragraph(Paragraph { purpose, marker, spans }));
    blocks.extend(boxes);
}
