//! A PDF becomes HTML.
//!
//! A PDF says only where each glyph is painted. The `interpreter` notes that, and `visibility` keeps the glyphs that a
//! person sees. They are joined into `clusters`, `fragments`, `stacks` and `lines`, which make a page's `sheet`. Once all
//! are known, the `furniture` goes, and the rest is put in `order` and grouped into `paragraphs`.

mod alignment;
mod bidi;
mod clusters;
mod colour;
mod direction;
mod doubts;
mod drawing;
mod fonts;
mod fragments;
mod furniture;
mod gradient;
mod grid;
mod headings;
mod html;
mod interpreter;
mod layers;
mod limits;
mod lines;
mod lists;
mod opening;
mod order;
mod outline;
mod page_marks;
mod paragraphs;
mod rules;
mod seams;
mod sheet;
mod stacks;
mod strikes;
mod strings;
mod symbol;
mod tables;
mod visibility;

use hayro_syntax::Pdf;
use hayro_syntax::object::Dict;

use self::interpreter::Shared;
use self::limits::{Excess, MAX_GLYPHS, MAX_PAGES};
use self::lines::Line;
use self::outline::Outline;
pub use self::page_marks::{PageMark, take_page_marks};
use self::paragraphs::Block;
use self::seams::Seams;
use self::sheet::Sheet;
use self::strings::text_of;
use self::symbol::folded;
use crate::converted::Converted;

/// They draw the parts of a line as they are read, where others go from left to right.
const DRAWING_IN_READING_ORDER: [&str; 2] = ["LibreOffice", "OpenOffice"];
/// They break no word at the end of a line unless they are asked to.
const KEEPING_WORDS_WHOLE: [&str; 5] = ["LibreOffice", "OpenOffice", "Skia", "Microsoft", "WeasyPrint"];

pub(crate) fn convert(bytes: Vec<u8>) -> Result<Converted, String> {
    let pdf = opening::open(bytes)?;
    let catalogue: Dict<'_> = pdf.xref().get(pdf.xref().root_id()).ok_or(opening::DAMAGED)?;
    let producer = pdf.metadata().producer.as_deref().map(text_of).unwrap_or_default();
    let is_made_by = |programs: &[&str]| programs.iter().any(|program| producer.contains(program));

    let mut sheets = sheets_of(&pdf, &catalogue, is_made_by(&DRAWING_IN_READING_ORDER))?;
    let title = shown_title(&pdf, &sheets);
    let body_size = headings::body_size(sheets.iter().flat_map(Sheet::lines));
    furniture::remove_furniture(&mut sheets, body_size);
    if let Some(reason) = doubts::reason_to_withhold(&sheets) {
        return Err(reason.to_owned());
    }
    let doubts = doubts::doubts_about(&sheets);

    let mut blocks = paragraphs::blocks_of(order::in_reading_order(sheets));
    headings::find_headings(&mut blocks, body_size);
    let seams = Seams::of(&lines_in(&blocks), !is_made_by(&KEEPING_WORDS_WHOLE));
    Ok(Converted { title, html: html::html_of(&blocks, &seams), doubts, images: Vec::new() })
}

fn sheets_of<'a>(pdf: &'a Pdf, catalogue: &Dict<'a>, draws_in_reading_order: bool) -> Result<Vec<Sheet>, String> {
    let pages = pdf.pages();
    // The parser passes over a page that it cannot find, and every later one would be cited by the wrong number.
    let declared = catalogue.get::<Dict<'_>>("Pages").ok_or(opening::DAMAGED)?.get::<usize>("Count");
    if declared.is_some_and(|declared| declared > pages.len()) {
        return Err("it is damaged: some of its pages are missing".to_owned());
    } else if pages.len() > MAX_PAGES {
        return Err(format!("it has more than {MAX_PAGES} pages; split it"));
    }
    let (mut shared, mut outline) = (Shared::new(catalogue), Outline::of(pdf, catalogue));
    let (mut sheets, mut glyphs) = (Vec::new(), 0);
    for (number, page) in pages.iter().enumerate() {
        let refusal = |Excess(excess)| format!("its page {} {excess}", number + 1);
        let drawing = interpreter::draw(page, &mut shared).map_err(refusal)?;
        glyphs += drawing.glyphs.len();
        if glyphs > MAX_GLYPHS {
            return Err(format!("it has more than {MAX_GLYPHS} characters; split it"));
        }
        let mut sheet = Sheet::of(&drawing, number, draws_in_reading_order).map_err(refusal)?;
        outline.mark_titles(&mut sheet, number);
        sheets.push(sheet);
    }
    Ok(sheets)
}

/// Nobody sees a file's properties, so their title counts only if the first page has a line that says the same.
fn shown_title(pdf: &Pdf, sheets: &[Sheet]) -> Option<String> {
    let title = folded(&text_of(pdf.metadata().title.as_deref()?));
    sheets.first()?.lines().find(|line| !title.is_empty() && folded(&line.text) == title).map(|line| line.text.clone())
}

fn lines_in(blocks: &[Block]) -> Vec<&Line> {
    let mut lines = Vec::new();
    for block in blocks {
        match block {
            Block::Paragraph(paragraph) => lines.extend(&paragraph.lines),
            Block::Table(table) => lines.extend(table.rows.iter().flatten().flatten()),
        }
    }
    lines
}
