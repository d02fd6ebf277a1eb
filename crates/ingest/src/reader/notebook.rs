//! A notebook's blocks. Each is read by itself, as Jupyter shows it, so what one leaves open does not reach the next.

use std::collections::BTreeSet;

use scopewell_page::markdown::{Fence, Kind, lines, one_line};

use super::{html, mdx, rst};
use crate::document::Document;
use crate::notebook::{Block, blocks_in};
use crate::writer::Writer;

const MAX_TYPES_NAMED: usize = 5;

pub(super) fn write(text: &str, writer: &mut Writer, document: &mut Document<'_>) -> Result<(), String> {
    let mut unread = BTreeSet::new();
    for (block, text) in blocks_in(text) {
        writer.blank_line();
        document.nested(writer, |writer, document| {
            writer.open_block("cell", None);
            match block {
                Block::Markdown => return mdx::write(&with_code_closed(text), writer, document),
                Block::Rst => return rst::write(text, writer, document),
                Block::Html => return html::write_fragment(text, writer, document),
                Block::Code(language) => writer.code(language, text),
                Block::Output => writer.titled_code("", "Output", text),
                Block::Unbuilt => document.needs_build(text),
                Block::Unread => drop(unread.insert(one_line(text, 60))),
            }
            Ok(())
        })?;
    }
    if !unread.is_empty() {
        let types = Vec::from_iter(unread.into_iter().take(MAX_TYPES_NAMED)).join(", ");
        document.advise(format!("outputs that only a browser can show are left out: {types}"));
    }
    Ok(())
}

/// The end of a cell ends its code.
fn with_code_closed(markdown: &str) -> String {
    let last_fence = lines(markdown).filter(|line| matches!(line.kind, Kind::FenceStart | Kind::FenceEnd)).last();
    let open = last_fence.filter(|line| line.kind == Kind::FenceStart && !line.text.trim_start().starts_with('>'));
    match open.and_then(|line| Some(Fence::opened_by(line.text)?.parts(line.text))) {
        Some((lead, marks, _)) => format!("{markdown}\n{}{marks}\n", " ".repeat(lead.len())),
        None => format!("{markdown}\n"),
    }
}
