//! Markdown and MDX, with the syntax that site generators add.
//!
//! One pass reads from left to right, so that whichever of a comment, a tag and code begins first decides what the
//! others mean inside it. Syntax that cannot be mistaken for prose is read in every tree, so that a folder reads much the
//! same without its site's configuration. The rest is read only in its own dialect.

mod attribute_lists;
mod blocks;
mod children;
mod code;
mod components;
mod declarations;
mod hidden_lines;
mod html_shortcodes;
mod imports;
mod included_files;
mod inline;
mod mkdocstrings;
mod modules;
mod myst;
mod preprocessors;
mod raw;
mod shortcode_templates;
mod shortcodes;
mod templates;

use std::collections::{HashMap, HashSet, VecDeque};
use std::ops::Range;

use memchr::memchr;

pub(super) use self::html_shortcodes::expand_shortcodes;
use crate::dialect::Dialect;
use crate::document::Document;
use crate::scanning::indentation;
use crate::writer::Writer;

/// How many times over a page may be searched for closing marks that are not there.
const FRUITLESS_PASSES: usize = 64;

scopewell_page::patterns! {
    HTML_BLOCK = r"(?i)\A</?(?:address|article|aside|blockquote|center|details|div|dl|fieldset|figcaption|figure|footer|form|h[1-6]|header|iframe|li|main|nav|ol|p|section|summary|table|tbody|td|th|thead|tr|ul)(?:[\s>]|/>|\z)";
    LONE_TAG = r"(?i)\A</?(?:a|b|br|button|em|i|img|picture|span|strong|video)(?:\s[^<>]*)?/?>\s*\z";
    CLOSING_NAME = r"</([A-Za-z][\w.-]*)\s*>|\{\{[<%]-?\s*/\s*([\w/.-]+)|\{%-?\s*end(\w+)";
    CLOSING_STATEMENT = r"(?m)^[^`\n]*\{%-?\s*end\w+";
    CLOSING_COLONS = r"(?m)^[ \t]*:{3,}[ \t]*$";
    CLOSING_SLASHES = r"(?m)^\s*/{3,}\s*$";
}

struct Scanner<'a, 'd, 's> {
    text: &'a str,
    rest: &'a str,
    raw_parts: &'a [Range<usize>],
    writer: &'d mut Writer,
    document: &'d mut Document<'s>,
    is_mdx: bool,
    /// The names for which the text has a closing tag. Any other `<Word>` is a placeholder in prose.
    closed: HashSet<&'a str>,
    opened: HashSet<String>,
    /// The module that each imported name comes from.
    imports: HashMap<String, String>,
    /// For each name that is imported in braces, its module and its name there.
    named_imports: HashMap<String, (String, String)>,
    modules: HashMap<String, declarations::Declarations>,
    constants: HashMap<&'a str, &'a str>,
    /// Blocks that last while lines are indented past a column, with the writer's depth outside each.
    indented: Vec<(usize, usize)>,
    /// The writer's depth outside this text.
    outer_depth: usize,
    is_template: bool,
    has_slash_blocks: bool,
    has_colon_blocks: bool,
    tabs_hold_code: bool,
    shortcodes: HashMap<String, Option<shortcode_templates::Inner>>,
    /// The labels that are left for each open set of tabs, with the writer's depth outside it.
    tab_labels: Vec<(usize, VecDeque<String>)>,
    follows_paragraph: bool,
    /// How much text is left after the paragraph last measured, and that paragraph's last line.
    paragraph_end: Option<(usize, &'a str)>,
    /// How much text is left after the block that an attribute list last labelled.
    labelled_block: Option<usize>,
    /// An attribute list has hidden the fence that is next.
    hides_fence: bool,
    /// How much text is left at the closing line of each open `mdx-code-block`.
    unwrapped_fences: Vec<usize>,
    fuel: usize,
}

pub(crate) fn write(text: &str, writer: &mut Writer, document: &mut Document<'_>) -> Result<(), String> {
    myst::look_for_signs(text, document);
    // Liquid has already run, so any template that is left was meant as text.
    if document.dialect() == Dialect::Liquid {
        return scan(text, std::slice::from_ref(&(0..text.len())), writer, document);
    }
    let text = preprocessors::preprocessed(text, document);
    let (text, raw_parts) = raw::without_raw_marks(&text);
    scan(&text, &raw_parts, writer, document)
}

fn scan(
    text: &str,
    raw_parts: &[Range<usize>],
    writer: &mut Writer,
    document: &mut Document<'_>,
) -> Result<(), String> {
    let mut scanner = Scanner::new(text, raw_parts, writer, document);
    while !scanner.rest.is_empty() && !scanner.writer.too_deep {
        scanner.line()?;
    }
    scanner.writer.close_to(scanner.outer_depth);
    Ok(())
}

impl<'a, 'd, 's> Scanner<'a, 'd, 's> {
    fn new(
        text: &'a str,
        raw_parts: &'a [Range<usize>],
        writer: &'d mut Writer,
        document: &'d mut Document<'s>,
    ) -> Self {
        let closed = CLOSING_NAME.captures_iter(text).filter_map(|found| found.iter().skip(1).flatten().next());
        Self {
            text,
            rest: text,
            raw_parts,
            is_mdx: document.is_mdx(),
            closed: closed.map(|name| name.as_str()).collect(),
            opened: HashSet::new(),
            imports: HashMap::new(),
            named_imports: HashMap::new(),
            modules: HashMap::new(),
            constants: HashMap::new(),
            indented: Vec::new(),
            outer_depth: writer.depth(),
            is_template: (text.contains("{%") && CLOSING_STATEMENT.is_match(text)) || !raw_parts.is_empty(),
            has_slash_blocks: text.contains("///") && CLOSING_SLASHES.is_match(text),
            has_colon_blocks: text.contains(":::") && CLOSING_COLONS.is_match(text),
            tabs_hold_code: false,
            shortcodes: HashMap::new(),
            tab_labels: Vec::new(),
            follows_paragraph: false,
            paragraph_end: None,
            labelled_block: None,
            hides_fence: false,
            unwrapped_fences: Vec::new(),
            fuel: FRUITLESS_PASSES * text.len() + (1 << 20),
            writer,
            document,
        }
    }

    fn line(&mut self) -> Result<(), String> {
        let line = self.peek_line();
        let (indent, text) = (indentation(line), line.trim_start_matches([' ', '\t']));
        let ends_fence = self.unwrapped_fences.pop_if(|left| *left >= self.rest.len()) == Some(self.rest.len());
        if text.trim().is_empty() || ends_fence {
            self.take_line();
            self.writer.blank_line();
            self.follows_paragraph = false;
            return Ok(());
        }
        while let Some((_, depth)) = self.indented.pop_if(|(column, _)| indent <= *column) {
            self.writer.close_to(depth);
        }
        let beyond = self.writer.begin_line(indent, text);
        let is_in_element = self.writer.depth() > self.indented.last().map_or(self.outer_depth, |(_, depth)| depth + 1);
        if beyond >= 4 && !(self.is_mdx || is_in_element || self.follows_paragraph) && !self.is_block(text) {
            return self.indented_code(indent);
        }
        if beyond >= 4 {
            self.writer.unindent(beyond);
        }
        let begins_paragraph = !std::mem::take(&mut self.follows_paragraph);
        if (begins_paragraph && self.apply_attribute_lists(text.trim_end()))
            || self.dropped_html(text, begins_paragraph)
            || self.myst_line(indent, text.trim_end())?
            || self.fence(indent)?
            || self.module(line)?
            || self.mkdocstrings(indent, text.trim_end())?
            || self.block(indent, text.trim_end())?
        {
            return Ok(());
        }
        self.skip(line.len() - text.len());
        self.inline()?;
        self.writer.drop_surplus_cells();
        self.writer.end_line();
        self.follows_paragraph = !text.starts_with('#');
        if text.starts_with('#') && text.trim_start_matches('#').starts_with(' ') {
            self.document.rst.section_level = text.len() - text.trim_start_matches('#').len();
        }
        Ok(())
    }

    /// Skips a block of HTML that the site leaves out. One inside a shortcode is the shortcode's to show.
    fn dropped_html(&mut self, text: &str, begins_paragraph: bool) -> bool {
        let is_outermost = self.writer.depth() == 0 && self.document.drops_html_blocks();
        let opens_block = || HTML_BLOCK.is_match(text) || (begins_paragraph && LONE_TAG.is_match(text));
        if !(is_outermost && opens_block()) {
            return false;
        }
        while !self.peek_line().trim().is_empty() {
            self.take_line();
        }
        true
    }

    /// Writes text that was taken out of this one, such as a directive's content.
    fn write_nested(&mut self, text: &str) -> Result<(), String> {
        let raw_parts = Vec::from_iter(self.is_raw().then_some(0..text.len()));
        self.document.nested(self.writer, |writer, document| {
            writer.open_block("nested", None);
            scan(text, &raw_parts, writer, document)
        })
    }

    /// Whether templates are only text here.
    fn is_raw(&self) -> bool {
        self.is_raw_at(self.text.len() - self.rest.len())
    }

    fn is_raw_at(&self, position: usize) -> bool {
        let part = self.raw_parts.get(self.raw_parts.partition_point(|part| part.end <= position));
        part.is_some_and(|part| part.contains(&position))
    }

    fn needs_build(&mut self, source: &str) {
        if !self.writer.is_hidden() {
            self.document.needs_build(source);
        }
    }

    /// Without its line end.
    fn peek_line(&self) -> &'a str {
        memchr(b'\n', self.rest.as_bytes()).map_or(self.rest, |end| self.rest.split_at(end).0)
    }

    fn take_line(&mut self) -> &'a str {
        let line = self.peek_line();
        self.skip(line.len() + 1);
        line
    }

    fn skip(&mut self, bytes: usize) -> &'a str {
        let skipped;
        (skipped, self.rest) = self.rest.split_at(self.rest.ceil_char_boundary(bytes));
        skipped
    }

    /// What lies between `opening`, which is next, and `closing`. Both are skipped, or neither if it is never closed.
    fn enclosed(&mut self, opening: &str, closing: &str) -> Result<Option<&'a str>, String> {
        let inside = self.rest.get(opening.len()..).unwrap_or_default();
        let Some((inside, after)) = inside.split_once(closing) else {
            return self.searched_in_vain(inside.len()).map(|()| None);
        };
        self.rest = after;
        Ok(Some(inside))
    }

    fn searched_in_vain(&mut self, bytes: usize) -> Result<(), String> {
        self.fuel = self
            .fuel
            .checked_sub(bytes)
            .ok_or("it opens too many tags, comments or code spans that it never closes")?;
        Ok(())
    }
}
