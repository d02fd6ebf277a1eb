//! Markdown and MDX, with the syntax that site generators add.
//!
//! One pass reads from left to right, so that whichever of a comment, a tag and code begins first decides what the
//! others mean inside it. All generators' syntax is read in every tree, so that a folder reads the same without its
//! site's configuration.

mod blocks;
mod code;
mod inline;
mod modules;
mod templates;

use std::collections::{HashMap, HashSet};

use crate::document::Document;
use crate::markdown::Fence;
use crate::scanning::indentation;
use crate::writer::{Element, Writer};

/// How many times over a page may be searched for closing marks that are not there.
const FRUITLESS_PASSES: usize = 64;

crate::patterns! {
    CLOSING_NAME = r"</([A-Za-z][\w.-]*)\s*>|\{\{[<%]-?\s*/\s*([\w/.-]+)|\{%-?\s*end(\w+)";
    CLOSING_STATEMENT = r"(?m)^[^`\n]*\{%-?\s*end\w+";
    CLOSING_SLASHES = r"(?m)^\s*/{3,}\s*$";
}

struct Scanner<'a, 'd, 's> {
    rest: &'a str,
    writer: &'d mut Writer,
    document: &'d mut Document<'s>,
    is_mdx: bool,
    /// The names for which the text has a closing tag. Any other `<Word>` is a placeholder in prose.
    closed: HashSet<&'a str>,
    opened: HashSet<String>,
    imports: HashMap<&'a str, &'a str>,
    constants: HashMap<&'a str, &'a str>,
    /// Blocks that last while lines are indented past a column, with the writer's depth outside each.
    indented: Vec<(usize, usize)>,
    /// The writer's depth outside this text.
    outer_depth: usize,
    is_template: bool,
    has_slash_blocks: bool,
    tabs_hold_code: bool,
    follows_paragraph: bool,
    fuel: usize,
}

pub(crate) fn write(text: &str, writer: &mut Writer, document: &mut Document<'_>) -> Result<(), String> {
    let closed = CLOSING_NAME.captures_iter(text).filter_map(|found| found.iter().skip(1).flatten().next());
    let mut scanner = Scanner {
        rest: text,
        is_mdx: document.is_mdx(),
        closed: closed.map(|name| name.as_str()).collect(),
        opened: HashSet::new(),
        imports: HashMap::new(),
        constants: HashMap::new(),
        indented: Vec::new(),
        outer_depth: writer.depth(),
        is_template: CLOSING_STATEMENT.is_match(text),
        has_slash_blocks: CLOSING_SLASHES.is_match(text),
        tabs_hold_code: false,
        follows_paragraph: false,
        fuel: FRUITLESS_PASSES * text.len() + (1 << 20),
        writer,
        document,
    };
    while !scanner.rest.is_empty() && !scanner.writer.too_deep {
        scanner.line()?;
    }
    scanner.writer.close_to(scanner.outer_depth);
    Ok(())
}

impl<'a> Scanner<'a, '_, '_> {
    fn line(&mut self) -> Result<(), String> {
        let line = self.peek_line();
        let (indent, text) = (indentation(line), line.trim_start_matches([' ', '\t']));
        if text.trim().is_empty() {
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
            self.indented_code(indent);
            return Ok(());
        }
        if beyond >= 4 {
            self.writer.unindent(beyond);
        }
        let begins_paragraph = !std::mem::take(&mut self.follows_paragraph);
        if (begins_paragraph && self.hidden_paragraph(line))
            || self.fence(indent)?
            || self.module(line)?
            || self.block(indent, text.trim_end())?
        {
            return Ok(());
        }
        self.skip(line.len() - text.len());
        self.inline()?;
        self.writer.drop_surplus_cells();
        self.writer.end_line();
        self.follows_paragraph = !text.starts_with('#');
        Ok(())
    }

    /// Skips a paragraph that an attribute list after it hides, as in `{: .hidden }`.
    fn hidden_paragraph(&mut self, line: &str) -> bool {
        let paragraph = self
            .rest
            .split_inclusive('\n')
            .take(50)
            .take_while(|line| !line.trim().is_empty() && Fence::opened_by(line).is_none());
        let (length, last) = paragraph.fold((0, line), |(length, _), line| (length + line.len(), line.trim()));
        let Some(list) = last
            .strip_prefix("{:")
            .or(last.strip_prefix('{'))
            .and_then(|list| list.strip_suffix('}'))
            .filter(|list| list.trim_start().starts_with('.'))
        else {
            return false;
        };
        let element = Element { attributes: vec![("class".to_owned(), list.replace('.', " "))], ..Element::default() };
        element.is_hidden() && !self.skip(length).is_empty()
    }

    /// Without its line end.
    fn peek_line(&self) -> &'a str {
        self.rest.split('\n').next().unwrap_or_default()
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
