//! Pictures, text boxes and diagrams, in both of Word's languages for drawing.

use roxmltree::{Document, Node};

use super::colour::Colour;
use super::html::{Block, Marks, Paragraph, Span};
use super::look::Look;
use super::reading::{Place, Reading};
use super::runs::{Line, Setting, text_of};
use super::styles::Purpose;
use super::xml;

/// As for any page.
const MAX_IMAGES: usize = 50;
const MAX_IMAGE_BYTES: u64 = 4 << 20;
/// How PNG, JPEG, GIF and WebP files begin.
const IMAGE_SIGNATURES: [&[u8]; 4] = [b"\x89PNG", b"\xFF\xD8\xFF", b"GIF8", b"RIFF"];
/// Three points, in the units of a drawing. A smaller frame shows no text.
const LEAST_EXTENT: u64 = 38_100;

impl Reading<'_> {
    pub(super) fn drawing(&mut self, node: Node<'_, '_>, setting: Setting<'_>, line: &mut Line) {
        self.shapes(node, "", setting, line);
    }

    fn shapes(&mut self, holder: Node<'_, '_>, description: &str, setting: Setting<'_>, line: &mut Line) {
        let relations = setting.place.relations;
        for node in xml::content(holder).into_iter().filter(|node| !is_hidden(*node)) {
            match xml::local_name(node) {
                "txbxContent" if is_in_tiny_frame(node) => self.omit("a text box that is too small to show its text"),
                "txbxContent" => {
                    let background = self.fill_behind(node, setting.place.background);
                    let place = Place { relations, background, table_look: &Look::default() };
                    line.boxes.extend(self.story(node, place));
                }
                name @ ("blip" | "imagedata") => {
                    let id = node.attributes().find(|attribute| {
                        attribute.namespace().is_some()
                            && attribute.name() == if name == "blip" { "embed" } else { "id" }
                    });
                    let image = self.image(id.and_then(|id| relations.part(id.value())));
                    let (text, link) = (description.to_owned(), setting.link.map(str::to_owned));
                    line.spans.push(Span { text, marks: Marks::default(), link, image });
                }
                "textpath" => line.push(xml::attribute(node, "string").unwrap_or_default(), Marks::default(), None),
                "relIds" => match xml::attribute(node, "dm").and_then(|id| self.diagram(relations.part(id)?)) {
                    Some(blocks) => line.boxes.extend(blocks),
                    None => self.omit("a diagram that is damaged"),
                },
                "chart" => self.omit("a chart"),
                // Properties, which may hold a picture that only fills a shape.
                "spPr" | "extLst" => {}
                _ => {
                    let own = xml::child(node, "docPr").and_then(|names| xml::attribute(names, "descr"));
                    self.shapes(node, own.or(xml::attribute(node, "alt")).unwrap_or(description), setting, line);
                }
            }
        }
    }

    /// A picture's position among those that travel with the page.
    fn image(&mut self, part: Option<&str>) -> Option<usize> {
        let Some(part) = part else {
            self.omit("a picture that is linked, and not in the file");
            return None;
        };
        if let Some(known) = self.image_positions.get(part) {
            return *known;
        }
        let position = self.load_image(part).map_err(|what| self.omit(what)).ok();
        self.image_positions.insert(part.to_owned(), position);
        position
    }

    fn load_image(&mut self, part: &str) -> Result<usize, &'static str> {
        if self.images.len() >= MAX_IMAGES {
            return Err("a picture after the first 50");
        }
        let bytes = self.package.bytes(part, MAX_IMAGE_BYTES).map_err(|_| "a picture that is damaged")?;
        let bytes = bytes.ok_or("a picture that is larger than 4 MiB")?;
        if !IMAGE_SIGNATURES.iter().any(|signature| bytes.starts_with(signature)) {
            return Err("a picture that is not PNG, JPEG, GIF or WebP");
        }
        self.images.push(bytes);
        Ok(self.images.len() - 1)
    }

    /// The labels of a SmartArt diagram.
    fn diagram(&mut self, part: &str) -> Option<Vec<Block>> {
        let text = self.package.text(part).ok()?;
        let document = Document::parse(&text).ok()?;
        let label = |paragraph: Node<'_, '_>| {
            let mut line = Line::default();
            for text in paragraph.children().filter_map(|run| xml::child(run, "t")) {
                line.push(&text_of(text), Marks::default(), None);
            }
            Block::Paragraph(Paragraph { purpose: Purpose::Text, marker: None, spans: line.spans })
        };
        Some(document.descendants().filter(|node| xml::local_name(*node) == "p").map(label).collect())
    }

    /// The colour behind a text box's text. One with no fill shows what is `outside` it.
    fn fill_behind(&self, content: Node<'_, '_>, outside: Option<Colour>) -> Option<Colour> {
        let Some(shape) = content.parent().and_then(|text_box| text_box.parent()) else { return outside };
        let Some(properties) = xml::child(shape, "spPr") else {
            let is_filled = xml::attribute(shape, "filled").is_none_or(xml::is_on);
            let fill = xml::attribute(shape, "fillcolor").and_then(Colour::parse).unwrap_or(Colour::WHITE);
            return if is_filled { Some(fill) } else { outside };
        };
        let of_style = xml::at(shape, &["style", "fillRef"]).filter(|fill| xml::attribute(*fill, "idx") != Some("0"));
        match properties.children().find(|child| xml::local_name(*child).ends_with("Fill")).or(of_style) {
            Some(fill) if xml::local_name(fill) == "blipFill" => None,
            fill => fill.and_then(|fill| self.theme.drawn(fill)).or(outside),
        }
    }
}

fn is_hidden(shape: Node<'_, '_>) -> bool {
    let names = [xml::child(shape, "docPr"), xml::child(shape, "cNvPr"), xml::at(shape, &["nvPicPr", "cNvPr"])];
    let style = xml::attribute(shape, "style").unwrap_or_default().replace(' ', "").to_ascii_lowercase();
    names.into_iter().flatten().any(|names| xml::attribute(names, "hidden").is_some_and(xml::is_on))
        || style.contains("visibility:hidden")
}

fn is_in_tiny_frame(content: Node<'_, '_>) -> bool {
    let grows = content.ancestors().nth(2).and_then(|shape| xml::at(shape, &["bodyPr", "spAutoFit"])).is_some();
    let frame = content.ancestors().find(|outer| matches!(xml::local_name(*outer), "anchor" | "inline" | "pict"));
    let Some(extent) = frame.and_then(|frame| xml::child(frame, "extent")).filter(|_| !grows) else { return false };
    ["cx", "cy"]
        .iter()
        .filter_map(|side| xml::attribute(extent, side)?.parse::<u64>().ok())
        .any(|side| side < LEAST_EXTENT)
}
