//! Tables. Markdown has no merged cells, so each cell gets its own column.

use std::collections::HashMap;

use roxmltree::Node;

use super::colour::Colour;
use super::html::{self, Block};
use super::look::{Look, is_fixed_too_low};
use super::reading::{Place, Reading};
use super::styles::Style;
use super::xml;

/// Word's own limit.
const MAX_COLUMNS: usize = 63;
/// A cell that spans rows is repeated in each, so that a row can be read alone. A longer one is not.
const MAX_REPEATED_BYTES: usize = 300;

/// The parts of a table that its style sets apart, each with its bit in the older form of that setting.
const FIRST_ROW: (&str, u16) = ("firstRow", 0x20);
const LAST_ROW: (&str, u16) = ("lastRow", 0x40);
const FIRST_COLUMN: (&str, u16) = ("firstColumn", 0x80);
const LAST_COLUMN: (&str, u16) = ("lastColumn", 0x100);
const NO_ROW_BANDS: (&str, u16) = ("noHBand", 0x200);
const NO_COLUMN_BANDS: (&str, u16) = ("noVBand", 0x400);

/// A position among so many rows or cells.
#[derive(Clone, Copy)]
struct Position(usize, usize);

impl Reading<'_> {
    pub(super) fn table(&mut self, table: Node<'_, '_>, place: Place<'_>) -> Vec<Block> {
        let properties = xml::child(table, "tblPr");
        let style = properties.and_then(|properties| self.styles.get(xml::value(properties, "tblStyle")?));
        let choices = properties.and_then(|properties| xml::child(properties, "tblLook"));
        let table_shading = properties.and_then(|properties| self.theme.shading(properties));
        let rows = shown(table, "tr", "trPr");
        // A table of one column is a frame around text, such as a note or code.
        let is_frame = rows.iter().all(|row| shown(*row, "tc", "tcPr").len() <= 1);
        let (mut framed, mut written, mut above) = (Vec::new(), Vec::new(), HashMap::new());
        for (row_number, row) in rows.iter().enumerate() {
            let skipped = xml::child(*row, "trPr").and_then(|properties| xml::number(properties, "gridBefore"));
            let mut texts = vec![String::new(); skipped.unwrap_or(0).min(MAX_COLUMNS)];
            let is_flat = xml::at(*row, &["trPr", "trHeight"]).is_some_and(|height| is_fixed_too_low(height, "val"));
            let cells = shown(*row, "tc", "tcPr");
            for (cell_number, cell) in cells.iter().enumerate() {
                let own = xml::child(*cell, "tcPr");
                let positions = (Position(row_number, rows.len()), Position(cell_number, cells.len()));
                let (mut look, style_shading) =
                    style.map(|style| styled(style, choices, positions)).unwrap_or_default();
                // A cell that spans rows has their room too.
                let spans_rows =
                    own.and_then(|own| xml::value(own, "vMerge")) == Some("restart") && row_number + 1 < rows.len();
                look.is_cut_off |= place.table_look.is_cut_off || (is_flat && !spans_rows);
                let shading = own.and_then(|own| self.theme.shading(own)).or(table_shading).or(style_shading);
                let place = Place { background: shading.or(place.background), table_look: &look, ..place };

                // Word does not show what a cell holds once it is merged into another.
                let continues = |merge| {
                    let mark = own.and_then(|own| xml::child(own, merge));
                    mark.is_some_and(|mark| xml::attribute(mark, "val") != Some("restart"))
                };
                let column = texts.len();
                if continues("vMerge") && above.contains_key(&column) {
                    texts.push(above.get(&column).cloned().unwrap_or_default());
                } else if continues("hMerge") && column > 0 {
                    texts.push(String::new());
                } else {
                    let blocks = self.blocks(*cell, place);
                    let text = if is_frame { String::new() } else { html::phrase(&blocks) };
                    above.insert(column, if text.len() <= MAX_REPEATED_BYTES { text.clone() } else { String::new() });
                    texts.push(text);
                    framed.extend(blocks.into_iter().filter(|_| is_frame));
                }
                let span = own.and_then(|own| xml::number(own, "gridSpan")).unwrap_or(1);
                texts.resize(texts.len().max(column.saturating_add(span).min(MAX_COLUMNS)), String::new());
            }
            written.push(texts);
        }
        written.retain(|texts| texts.iter().any(|text| !text.is_empty()));
        if written.is_empty() { framed } else { vec![Block::Table(written)] }
    }
}

/// The rows or cells that are neither deleted nor hidden.
fn shown<'a, 'x>(holder: Node<'a, 'x>, name: &str, properties: &str) -> Vec<Node<'a, 'x>> {
    let is_gone = |properties: Node<'_, '_>| {
        properties.children().any(|mark| matches!(xml::name(mark), "del" | "cellDel"))
            || xml::flag(properties, "hidden") == Some(true)
    };
    let mut nodes = xml::content(holder);
    nodes.retain(|node| xml::name(*node) == name && !xml::child(*node, properties).is_some_and(is_gone));
    nodes
}

/// The look and the shading that a table's style gives one cell.
fn styled(style: &Style, choices: Option<Node<'_, '_>>, (row, column): (Position, Position)) -> (Look, Option<Colour>) {
    let has = |(name, bit): (&str, u16)| match choices {
        Some(choices) if let Some(choice) = xml::attribute(choices, name) => xml::is_on(choice),
        Some(choices) => {
            xml::attribute(choices, "val").and_then(|bits| u16::from_str_radix(bits, 16).ok()).unwrap_or(0) & bit != 0
        }
        None => [FIRST_ROW, FIRST_COLUMN, NO_COLUMN_BANDS].contains(&(name, bit)),
    };
    let is_odd = |position: Position, first| (position.0 + usize::from(has(first))).is_multiple_of(2);
    let parts = [
        (if is_odd(column, FIRST_COLUMN) { "band1Vert" } else { "band2Vert" }, !has(NO_COLUMN_BANDS)),
        (if is_odd(row, FIRST_ROW) { "band1Horz" } else { "band2Horz" }, !has(NO_ROW_BANDS)),
        ("firstCol", has(FIRST_COLUMN) && column.0 == 0),
        ("lastCol", has(LAST_COLUMN) && column.0 + 1 == column.1),
        ("firstRow", has(FIRST_ROW) && row.0 == 0),
        ("lastRow", has(LAST_ROW) && row.0 + 1 == row.1),
    ];
    let (mut look, mut shading) = (style.look, style.shading.flatten());
    for (own_look, own_shading) in
        parts.iter().filter(|(_, applies)| *applies).filter_map(|(part, _)| style.parts.get(*part))
    {
        (look, shading) = (own_look.over(look), own_shading.or(shading));
    }
    (look, shading)
}
