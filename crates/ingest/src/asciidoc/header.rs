//! What a file says of itself and which files it is made of, whichever of its conditions hold.

use std::collections::BTreeSet;

use super::Surroundings;
use super::attributes::{Attributes, Entry};
use super::include::Include;
use super::lines::{Line, Lines};
use super::structure::Kind;
use crate::tree::Tree;

const MAX_INCLUDES: usize = 1000;
const MAX_INCLUDED_BYTES: usize = 16 << 20;

scopewell_page::patterns! {
    /// As when a space is missing, or a paragraph has begun.
    FAILED_ENTRY = r"(?i)\A\s*:((?:page-)?(?:groups|draft|visibility)|page-\w+)\s*:\s*(.*)";
    FAILED_ENTRY_IN_HEADER = r"(?i)\A\s*:?\s*((?:page-)?(?:groups?|draft|visibility|hidden|private|internal))\s*[:=]\s*(.*)";
}

/// Reads files whoever they are for, so none of their text may reach a page from here.
#[derive(Clone, Copy)]
pub(crate) struct Sources<'a> {
    pub(crate) tree: &'a Tree,
    pub(crate) surroundings: Surroundings<'a>,
}

/// The entries before a document's first text. Those after the blank line that ends its header count too.
#[derive(Default)]
pub(crate) struct Header {
    /// As AsciiDoc, with its attributes resolved.
    pub(crate) title: Option<String>,
    /// As they stand at the end of the header itself.
    pub(crate) attributes: Attributes,
    /// Each with whether it is sure: in the file itself, and under no condition.
    pub(crate) entries: Vec<(Entry, bool)>,
    /// Those further down in the file, and lines that were meant to be entries.
    pub(crate) misplaced: Vec<Entry>,
    /// The files that the header itself includes, and the targets there that are no file.
    pub(crate) files: BTreeSet<String>,
    pub(crate) missing: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Zone {
    Header,
    /// With the number of entries that no file included from here has given.
    BeforeText(usize),
    Text,
}

struct Walk<'a> {
    sources: Sources<'a>,
    lines: Lines,
    entered: BTreeSet<String>,
    includes: usize,
    bytes: usize,
}

impl<'a> Walk<'a> {
    fn new(sources: Sources<'a>, file: &str, text: &str) -> Result<Self, String> {
        let lines = Lines::new(file, text, sources.surroundings.attributes_of(file)?);
        Ok(Self { sources, lines, entered: BTreeSet::from([file.to_owned()]), includes: 0, bytes: 0 })
    }

    fn is_over_limit(&self) -> bool {
        self.includes > MAX_INCLUDES || self.bytes > MAX_INCLUDED_BYTES
    }

    fn file_of(&self, include: &Include) -> Option<String> {
        let files = self.sources.surroundings.files_named(&include.target, self.lines.file());
        files.into_iter().find(|file| self.sources.tree.look_for(file))
    }

    /// A condition may be all that keeps a file from including itself, so one that is skipped is entered only once.
    fn enter(&mut self, file: &str, include: &Include, is_skipped: bool) -> Result<(), String> {
        if !self.entered.insert(file.to_owned()) && is_skipped {
            return Ok(());
        }
        let text = self.sources.tree.text(file).map_err(|cause| format!("it includes {file}, and {cause}"))?;
        self.includes += 1;
        self.bytes += text.len();
        if self.is_over_limit() {
            return Err(format!("it includes more than {MAX_INCLUDES} files or {} MiB", MAX_INCLUDED_BYTES >> 20));
        }
        self.lines.enter(file, &text, include).map(drop)
    }

    /// The next line, and whether its condition does not hold. Such a line still counts as an entry or an include.
    fn next(&mut self) -> Result<Option<(Line, bool)>, String> {
        let line = match self.lines.next()? {
            Some(Line::Skipped(line)) => line,
            other => return Ok(other.map(|line| (line, false))),
        };
        let attributes = &mut self.lines.attributes;
        let line = match (Entry::parse(&line), Include::parse(&line, attributes)?) {
            (Some(entry), _) => Line::Entry(attributes.evaluate(entry)?, line),
            (_, Some(include)) => Line::Include(include),
            _ => Line::Skipped(line),
        };
        Ok(Some((line, true)))
    }
}

impl Header {
    pub(crate) fn read(sources: Sources<'_>, file: &str, text: &str) -> Result<Self, String> {
        let (mut header, mut walk, mut zone) = (Self::default(), Walk::new(sources, file, text)?, Zone::Header);
        while let Some((line, is_skipped)) = walk.next()? {
            let is_own = walk.lines.is_in_own_file();
            if zone == Zone::Header && !walk.lines.is_in_header() {
                header.attributes = walk.lines.attributes.clone();
                zone = Zone::BeforeText(header.entries.len());
            } else if is_own && matches!(zone, Zone::BeforeText(_)) {
                zone = Zone::BeforeText(header.entries.len());
            }
            match line {
                Line::Entry(entry, _) if zone == Zone::Text => header.misplaced.extend(is_own.then_some(entry)),
                Line::Entry(entry, _) => header.entries.push((entry, is_own && !walk.lines.is_conditional())),
                Line::Include(include) if zone == Zone::Header => header.include(&mut walk, &include, is_skipped)?,
                Line::Include(include) if zone != Zone::Text && !is_skipped => {
                    if let Some(file) = walk.file_of(&include).filter(|file| super::is_asciidoc(file)) {
                        walk.enter(&file, &include, false)?;
                    }
                }
                Line::Text(Kind::Title, title) => header.title = Some(title.trim_matches(['=', '#']).trim().to_owned()),
                Line::Text(kind @ (Kind::Byline | Kind::Prose | Kind::Code | Kind::UnknownMacro), text) => {
                    if is_own || zone == Zone::Header {
                        header.note_if_meant_as_entry(kind, &text);
                    }
                    if let Zone::BeforeText(own_entries) = zone {
                        // A file that has text is a part of the page, and its entries are about that part alone.
                        header.entries.truncate(own_entries);
                        zone = Zone::Text;
                    }
                }
                _ => {}
            }
        }
        if zone == Zone::Header {
            header.attributes = walk.lines.attributes;
        }
        let title = header.attributes.get("doctitle").map(str::to_owned).or(header.title);
        header.title = title.map(|title| header.attributes.expand(&title)).transpose()?;
        Ok(header)
    }

    fn include(&mut self, walk: &mut Walk<'_>, include: &Include, is_skipped: bool) -> Result<(), String> {
        match walk.file_of(include) {
            Some(file) => {
                walk.enter(&file, include, is_skipped)?;
                self.files.extend((!is_skipped).then_some(file));
            }
            None if is_skipped || include.is_optional() => {}
            None => self.missing.push(include.target.clone()),
        }
        Ok(())
    }

    fn note_if_meant_as_entry(&mut self, kind: Kind, text: &str) {
        let found = match kind {
            Kind::Byline => FAILED_ENTRY_IN_HEADER.captures(text).or_else(|| FAILED_ENTRY.captures(text)),
            Kind::Prose => FAILED_ENTRY.captures(text),
            _ => None,
        };
        if let Some((_, [name, value])) = found.map(|found| found.extract()) {
            let name = format!("page-{}", name.to_lowercase().trim_start_matches("page-"));
            self.misplaced.push(Entry { name, value: Some(value.to_owned()) });
        }
    }
}

/// The AsciiDoc files that a document includes under any condition, each with whether it takes all of it.
pub(crate) fn included_files(sources: Sources<'_>, file: &str, text: &str) -> Vec<(String, bool)> {
    let mut included = Vec::new();
    // A fault is named when the page is written.
    let Ok(mut walk) = Walk::new(sources, file, text) else { return included };
    while let Ok(Some((line, is_skipped))) = walk.next() {
        if let Line::Include(include) = line
            && let Some(part) = walk.file_of(&include).filter(|part| super::is_asciidoc(part) && part != file)
        {
            included.push((part.clone(), include.is_whole()));
            if walk.enter(&part, &include, is_skipped).is_err() && walk.is_over_limit() {
                break;
            }
        }
    }
    included
}
