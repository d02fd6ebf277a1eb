//! Each source format becomes Markdown, as a person would see the page.

mod html;
mod mdx;
pub(crate) mod openapi;
mod rst;

use crate::document::Document;
use crate::format::Format;
use crate::writer::{Writer, too_deep};

pub(crate) fn write(
    format: Format,
    body: &str,
    writer: &mut Writer,
    document: &mut Document<'_>,
) -> Result<(), String> {
    match format {
        Format::Markdown | Format::OpenApi => mdx::write(body, writer, document)?,
        Format::Rst => rst::write(body, writer, document)?,
        Format::Html => html::write_page(body, writer, document)?,
        Format::Text => body.trim_matches('\n').lines().for_each(|line| writer.verbatim(0, line)),
    }
    if writer.too_deep { Err(too_deep()) } else { Ok(()) }
}
