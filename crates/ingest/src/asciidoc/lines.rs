//! A document's lines, one by one, through its conditionals and the files that it includes.

use std::collections::VecDeque;

use scopewell_page::paths;

use super::attributes::{Attributes, Entry};
use super::conditions::{Conditions, Directive};
use super::include::Include;
use super::structure::{Kind, Structure};
use crate::scanning::group;

const MAX_INCLUDE_DEPTH: usize = 8;

scopewell_page::patterns! {
    INCLUDE_IN_CELL = r"\A(.*\|) *(include::[^|]+\[.*\])\z";
}

pub(crate) enum Line {
    /// As the parser is to get it.
    Text(Kind, String),
    /// With its lines as they are written.
    Entry(Entry, String),
    /// Whoever reads the lines finds the file, and then calls [`Lines::enter`].
    Include(Include),
    /// Its condition does not hold.
    Skipped(String),
}

struct OpenFile {
    name: String,
    lines: VecDeque<String>,
    /// Directives in it are followed, as they are not in code.
    is_asciidoc: bool,
    is_in_cell: bool,
}

pub(crate) struct Lines {
    pub(crate) attributes: Attributes,
    /// The document's own file, then those that are being included.
    files: Vec<OpenFile>,
    conditions: Conditions,
    structure: Structure,
    /// Asciidoctor follows all the directives in a block before it looks at the entries there.
    entries_in_block: Vec<Entry>,
    include_in_cell: Option<Include>,
    /// The last line came out of a directive that has one line.
    was_in_directive: bool,
}

impl Lines {
    pub(crate) fn new(file: &str, text: &str, attributes: Attributes) -> Self {
        let lines = text.lines().map(|line| line.trim_end().to_owned()).collect();
        Self {
            attributes,
            files: vec![OpenFile { name: file.to_owned(), lines, is_asciidoc: true, is_in_cell: false }],
            conditions: Conditions::default(),
            structure: Structure::default(),
            entries_in_block: Vec::new(),
            include_in_cell: None,
            was_in_directive: false,
        }
    }

    /// The file that the last line came from.
    pub(crate) fn file(&self) -> &str {
        self.files.last().map_or("", |file| &file.name)
    }

    pub(super) fn is_in_own_file(&self) -> bool {
        self.files.len() == 1
    }

    pub(crate) fn is_in_header(&self) -> bool {
        self.structure.is_in_header()
    }

    pub(super) fn is_conditional(&self) -> bool {
        self.conditions.are_open() || self.was_in_directive
    }

    /// Whether the lines from here on are hidden until a conditional or a comment is closed.
    pub(crate) fn is_hiding(&self) -> bool {
        !self.conditions.are_met() || self.structure.is_in_comment()
    }

    /// Goes on with the lines of an included file. Gives a tag that is asked for and that the file lacks.
    pub(crate) fn enter(&mut self, file: &str, text: &str, include: &Include) -> Result<Option<String>, String> {
        if self.files.len() > MAX_INCLUDE_DEPTH {
            return Err(format!("its includes loop, or are nested more than {MAX_INCLUDE_DEPTH} deep, at {file}"));
        }
        let part = include.part_of(text);
        let mut lines = VecDeque::from(part.lines);
        if let Some(offset) = include.option("leveloffset").filter(|_| !self.structure.is_in_table()) {
            let before = self.attributes.get("leveloffset").unwrap_or("0");
            // A value with a sign is a step from the one before.
            let restored = match before.strip_prefix('-') {
                Some(_) => format!(":leveloffset: 0\n:leveloffset: {before}"),
                None => format!(":leveloffset: {before}"),
            };
            lines.push_front(String::new());
            lines.push_front(format!(":leveloffset: {offset}"));
            lines.push_back(String::new());
            lines.extend(restored.lines().map(str::to_owned));
        }
        let is_asciidoc = super::is_asciidoc(file) || paths::extension(file) == "txt";
        let is_in_cell = include.is_in_cell || self.files.last().is_some_and(|outer| outer.is_in_cell);
        self.files.push(OpenFile { name: file.to_owned(), lines, is_asciidoc, is_in_cell });
        Ok(part.missing_tag)
    }

    /// Makes this the next line.
    pub(crate) fn insert(&mut self, line: &str) {
        if let Some(file) = self.files.last_mut() {
            file.lines.push_front(line.to_owned());
        }
    }

    pub(crate) fn next(&mut self) -> Result<Option<Line>, String> {
        let mut text = match self.next_after_directives()? {
            Some(Line::Text(_, text)) => text,
            other => return Ok(other),
        };
        if let Some(file) = self.files.last_mut()
            && let Some(heading) = file.lines.front().and_then(|next| self.structure.underlined_heading(&text, next))
        {
            file.lines.pop_front();
            text = heading;
        }
        let kind = self.structure.take(&text)?;
        if !self.structure.is_in_block() {
            self.entries_in_block.drain(..).for_each(|entry| self.attributes.apply(entry));
        }
        match Entry::parse(&text).filter(|_| kind == Kind::Entry) {
            Some(entry) => self.whole_entry(entry, text).map(Some),
            None => Ok(Some(Line::Text(kind, text))),
        }
    }

    /// A value goes on in the next line if it ends with a backslash, or in older documents with a plus.
    fn whole_entry(&mut self, mut entry: Entry, mut written: String) -> Result<Line, String> {
        let was_in_directive = self.was_in_directive;
        if let Some(value) = &mut entry.value
            && let Some(mark) = [" \\", " +"].into_iter().find(|mark| value.ends_with(mark))
        {
            while value.ends_with(mark) {
                value.pop();
                match self.next_after_directives()? {
                    Some(Line::Text(_, more)) if !more.is_empty() => {
                        value.push_str(more.trim_start());
                        written.extend(["\n", &more]);
                    }
                    Some(Line::Skipped(_)) => value.push_str(mark.trim_start()),
                    _ => self.insert(""),
                }
            }
        }
        self.was_in_directive |= was_in_directive;
        let entry = self.attributes.evaluate(entry)?;
        if self.structure.is_in_block() {
            self.entries_in_block.push(entry.clone());
        } else {
            self.attributes.apply(entry.clone());
        }
        Ok(Line::Entry(entry, written))
    }

    /// The kind of a line of text is not yet known.
    fn next_after_directives(&mut self) -> Result<Option<Line>, String> {
        if let Some(include) = self.include_in_cell.take() {
            return Ok(Some(Line::Include(include)));
        }
        loop {
            let is_last = self.is_in_own_file();
            let Some(file) = self.files.last_mut() else { return Ok(None) };
            let Some(mut line) = file.lines.pop_front() else {
                if is_last {
                    return Ok(None);
                }
                self.files.pop();
                continue;
            };
            if file.is_in_cell {
                line = line.replace('|', "\\|");
            }
            let has_directives = file.is_asciidoc && !self.structure.is_in_comment();
            self.was_in_directive = false;
            let mut is_shown = self.conditions.are_met();
            if has_directives && let Some(directive) = Directive::parse(&line) {
                let Some((held, holds)) = self.conditions.follow(&directive, &mut self.attributes)? else { continue };
                (line, is_shown, self.was_in_directive) = (held.to_owned(), holds, true);
            }
            if !is_shown {
                return Ok(Some(Line::Skipped(line)));
            }
            return self.shown_line(line, has_directives).map(Some);
        }
    }

    fn shown_line(&mut self, mut line: String, has_directives: bool) -> Result<Line, String> {
        if has_directives && let Some(include) = Include::parse(&line, &mut self.attributes)? {
            return Ok(Line::Include(include));
        }
        if Include::is_directive(&line) || Directive::parse(&line).is_some() {
            // The parser must not follow it either.
            line.insert(0, '\\');
        } else if has_directives
            && self.structure.is_in_table()
            && !line.starts_with("//")
            && let Some(found) = INCLUDE_IN_CELL.captures(&line)
            && let Some(mut include) = Include::parse(group(&found, 2), &mut self.attributes)?
        {
            include.is_in_cell = true;
            self.include_in_cell = Some(include);
            line = group(&found, 1).to_owned();
        }
        Ok(Line::Text(Kind::Prose, line))
    }
}
