//! Each source format becomes Markdown, as a person would see the page.

mod asciidoc;
mod docstring;
mod html;
mod liquid;
mod mdx;
mod notebook;
pub(crate) mod openapi;
mod rst;
mod sphinx;

use crate::dialect::Dialect;
use crate::document::Document;
use crate::format::Format;
use crate::writer::{Writer, too_deep};

/// Writes the body of a page's own file, with what its generator does to a page first.
pub(crate) fn write_page(
    format: Format,
    body: &str,
    writer: &mut Writer,
    document: &mut Document<'_>,
) -> Result<(), String> {
    match format {
        Format::Html | Format::Text if let Some(exported) = document.exported_page() => {
            html::exports::write_page(exported, body, writer, document).and_then(|()| check_nesting(writer))
        }
        Format::Markdown | Format::Html if document.dialect() == Dialect::Liquid => {
            write(format, &liquid::expand(body, document)?, writer, document)
        }
        Format::Markdown => {
            write(format, body, writer, document)?;
            document.append_snippets(writer)
        }
        Format::Rst => rst::write_page(body, writer, document).and_then(|()| check_nesting(writer)),
        _ => write(format, body, writer, document),
    }
}

/// Writes any text in a page.
pub(crate) fn write(
    format: Format,
    text: &str,
    writer: &mut Writer,
    document: &mut Document<'_>,
) -> Result<(), String> {
    match format {
        Format::Markdown | Format::OpenApi => mdx::write(text, writer, document)?,
        Format::Rst => rst::write(text, writer, document)?,
        Format::Notebook => notebook::write(text, writer, document)?,
        Format::AsciiDoc => asciidoc::write(text, writer, document)?,
        Format::Html if document.dialect() == Dialect::Hugo => {
            html::write_page(&mdx::expand_shortcodes(text, document)?, writer, document)?;
        }
        Format::Html => html::write_page(text, writer, document)?,
        Format::Pdf | Format::Word => html::write_fragment(text, writer, document)?,
        Format::Text => text.trim_matches('\n').lines().for_each(|line| writer.verbatim(0, line)),
    }
    check_nesting(writer)
}

fn check_nesting(writer: &Writer) -> Result<(), String> {
    if writer.too_deep { Err(too_deep()) } else { Ok(()) }
}
