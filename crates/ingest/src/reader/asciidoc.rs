//! AsciiDoc, which a parser in a process of its own turns into HTML.

use std::borrow::Cow;
use std::collections::HashSet;

use scopewell_convert::AsciiDoc;
use scopewell_page::paths;

use super::html;
use crate::asciidoc::{Kind, Line};
use crate::document::Document;
use crate::writer::Writer;

scopewell_page::patterns! {
    /// Antora takes an empty module for the page's own, and the parser sees no macro.
    EMPTY_MODULE = r"\bxref::([\w./-]+\.adoc)";
}

/// The text that the parser gets. It has no comment's words, and nothing between a block and its attributes, since the
/// parser would then show those as text.
#[derive(Default)]
struct Flattened {
    text: String,
    /// The title and the attributes of the block that is still to come.
    metadata: String,
    ends_with_entry: bool,
    ends_with_term: bool,
}

pub(super) fn write(source: &str, writer: &mut Writer, document: &mut Document<'_>) -> Result<(), String> {
    let mut lines = document.asciidoc_lines(source)?;
    let attributes = lines.attributes.all().map(|(name, attribute)| (name.clone(), attribute.clone())).collect();
    let (mut flattened, mut included) = (Flattened::default(), HashSet::new());
    while let Some(line) = lines.next()? {
        match line {
            Line::Include(include) => {
                let file = document.include_asciidoc(&include, &mut lines)?;
                included.extend(file.map(|file| paths::without_extension(&file).to_owned()));
            }
            Line::Entry(_, written) => flattened.entry(&written, lines.is_in_header()),
            Line::Text(Kind::Comment, line) if !lines.is_in_header() => flattened.comment(&line),
            Line::Skipped(_) | Line::Text(Kind::Comment | Kind::Dropped, _) => {}
            Line::Text(Kind::Blank, _) => flattened.push(""),
            Line::Text(Kind::Metadata, line) => flattened.metadata.extend([&line, "\n"]),
            Line::Text(Kind::UnknownMacro, line) => {
                document.needs_build(&line);
                flattened.content("{empty}\n");
            }
            Line::Text(Kind::Prose, line) => flattened.content(&EMPTY_MODULE.replace_all(&line, "xref:$1")),
            Line::Text(_, line) => flattened.content(&line),
        }
    }
    if lines.is_hiding() {
        document.warn("its end is left out, since a comment block or a conditional is not closed");
    }
    let html = document.convert_asciidoc(AsciiDoc { text: flattened.text, attributes }, &included)?;
    html::write_fragment(&html, writer, document)
}

impl Flattened {
    fn push(&mut self, line: &str) {
        self.text.extend([line, "\n"]);
        self.ends_with_entry = false;
    }

    fn content(&mut self, line: &str) {
        self.text.push_str(&std::mem::take(&mut self.metadata));
        self.push(line);
        self.ends_with_term = (line.ends_with("::") || line.ends_with(";;")) && !line.starts_with('=');
    }

    fn entry(&mut self, written: &str, is_in_header: bool) {
        // It would be taken for the description of a term that has none yet.
        if self.ends_with_term {
            self.push("{empty}");
            self.ends_with_term = false;
        }
        if !is_in_header && !self.ends_with_entry && !self.text.ends_with("\n\n") {
            self.push("");
        }
        self.push(&with_plain_characters(written));
        self.ends_with_entry = true;
    }

    /// An empty one stays where it may end a list, and a block of them ends a paragraph.
    fn comment(&mut self, line: &str) {
        if self.text.ends_with("\n\n") {
            self.push("//\n");
        } else if line.starts_with("////") {
            self.push("");
        }
    }
}

/// The parser would show a reference such as `&#8805;` in an attribute's value as it is written.
fn with_plain_characters(entry: &str) -> Cow<'_, str> {
    let decoded = html_escape::decode_html_entities(entry);
    if entry.contains("pass:") || decoded.lines().count() != entry.lines().count() { entry.into() } else { decoded }
}
