//! Which block each line is in. That decides whether it is a comment, an attribute's entry, or text.

use super::attributes::Entry;
use crate::scanning::group;

/// Each open block is compared with each delimiter.
const MAX_OPEN_BLOCKS: usize = 40;
/// The lines for an author and a revision.
const MAX_BYLINES: usize = 2;

scopewell_page::patterns! {
    DELIMITER = r"\A(?:--|-{4,}|\.{4,}|\+{4,}|/{4,}|={4,}|\*{4,}|_{4,}|[|,:!]={3,}|```(?:[^`].*)?)\z";
    BLOCK_ATTRIBUTES = r#"\A\[(?:\[[\w:].*\]|([\w-]*)(?:[.#%{,"'= ].*)?)\]\z"#;
    BLOCK_TITLE = r"\A\.\.?[^ \t.]";
    HEADING = r"\A(={1,6}|#{1,6})[ \t]+\S";
    BLOCK_MACRO = r"\A(\w[\w-]*)::(?:\S(?:.*\S)?)?\[.*\]\z";
    TERM = r"\S(?:::|;;)(?: |\z)";
    LIST_ITEM = r"\A\s*(?:[-*.]+|[0-9]+\.|<[0-9.]+>) |(?:::|;;)\z";
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Blank,
    /// A line comment, or the delimiter of a comment block. It may part two lists.
    Comment,
    /// What a comment block holds, or a comment in a table.
    Dropped,
    Entry,
    /// A block's attributes or title.
    Metadata,
    /// The document's own.
    Title,
    /// An author or a revision.
    Byline,
    /// A block that only an extension can make.
    UnknownMacro,
    Code,
    Prose,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Holds {
    Blocks,
    Code,
    Cells,
    Comment,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Place {
    #[default]
    Start,
    /// With the bylines so far.
    Header(usize),
    BetweenBlocks,
    /// After a term, or the `+` that joins a block to a list's item.
    Attached,
    Paragraph(Kind),
}

#[derive(Default)]
pub(super) struct Structure {
    /// Each with the line that closes it.
    open: Vec<(String, Holds)>,
    place: Place,
    /// That of the next block.
    style: String,
}

impl Structure {
    pub(super) fn is_in_header(&self) -> bool {
        matches!(self.place, Place::Start | Place::Header(_))
    }

    pub(super) fn is_in_block(&self) -> bool {
        !self.open.is_empty()
    }

    pub(super) fn is_in_comment(&self) -> bool {
        self.holds() == Holds::Comment
    }

    pub(super) fn is_in_table(&self) -> bool {
        self.holds() == Holds::Cells
    }

    fn holds(&self) -> Holds {
        self.open.last().map_or(Holds::Blocks, |(_, holds)| *holds)
    }

    /// The heading that a line is if `next` underlines it, in the form that has one line.
    pub(super) fn underlined_heading(&self, line: &str, next: &str) -> Option<String> {
        let mark = next.chars().next()?;
        let level = "=-~^+".find(mark)?;
        let is_heading = !self.is_in_block()
            && matches!(self.place, Place::Start | Place::BetweenBlocks)
            && next.chars().all(|next| next == mark)
            && line.chars().count().abs_diff(next.len()) < 2
            && line.contains(char::is_alphanumeric)
            && !line.starts_with(['.', '[', ':', '/'])
            && ![&HEADING, &LIST_ITEM, &DELIMITER].iter().any(|other| other.is_match(line));
        is_heading.then(|| format!("{} {line}", "=".repeat(level + 1)))
    }

    pub(super) fn take(&mut self, line: &str) -> Result<Kind, String> {
        let (holds, is_comment) = (self.holds(), line.starts_with("//") && !line.starts_with("///"));
        // A block ends at its delimiter, whatever is open inside it.
        if let Some(closed) = self.open.iter().position(|(delimiter, _)| delimiter == line) {
            self.open.truncate(closed);
            if line.starts_with('/') {
                return Ok(self.comment_delimiter());
            }
            self.begin(Place::BetweenBlocks);
            return Ok(Kind::Prose);
        }
        Ok(match holds {
            Holds::Comment => Kind::Dropped,
            Holds::Cells if is_comment => Kind::Dropped,
            Holds::Cells if line.starts_with('/') && DELIMITER.is_match(line) => self.open_block(line)?,
            Holds::Code | Holds::Cells => Kind::Code,
            Holds::Blocks if line.is_empty() => {
                if self.place != Place::Start {
                    self.place = Place::BetweenBlocks;
                }
                Kind::Blank
            }
            Holds::Blocks if DELIMITER.is_match(line) => self.open_block(line)?,
            Holds::Blocks if is_comment && self.place != Place::Paragraph(Kind::Code) => Kind::Comment,
            Holds::Blocks => self.text(line),
        })
    }

    fn comment_delimiter(&self) -> Kind {
        if self.is_in_table() { Kind::Dropped } else { Kind::Comment }
    }

    fn begin(&mut self, place: Place) {
        self.place = place;
        self.style.clear();
    }

    fn has_code_style(&self) -> bool {
        matches!(&*self.style, "source" | "listing" | "literal" | "pass" | "verse" | "stem")
    }

    fn open_block(&mut self, line: &str) -> Result<Kind, String> {
        if self.open.len() >= MAX_OPEN_BLOCKS {
            return Err(format!("its blocks are nested more than {MAX_OPEN_BLOCKS} deep"));
        }
        if line.starts_with('/') {
            let kind = self.comment_delimiter();
            self.open.push((line.to_owned(), Holds::Comment));
            if matches!(self.place, Place::Paragraph(_)) {
                self.place = Place::BetweenBlocks;
            }
            return Ok(kind);
        }
        let holds = match line.chars().next() {
            _ if self.style == "comment" => Holds::Comment,
            Some('|' | ',' | ':' | '!') => Holds::Cells,
            Some('=' | '*') => Holds::Blocks,
            _ if (line == "--" || line.starts_with('_')) && !self.has_code_style() => Holds::Blocks,
            _ => Holds::Code,
        };
        self.open.push((if line.starts_with('`') { "```" } else { line }.to_owned(), holds));
        self.begin(Place::BetweenBlocks);
        Ok(Kind::Prose)
    }

    fn text(&mut self, line: &str) -> Kind {
        let attributes = BLOCK_ATTRIBUTES.captures(line);
        match self.place {
            Place::Paragraph(Kind::Code) if line != "+" => return Kind::Code,
            Place::Paragraph(kind) if line != "+" && attributes.is_none() => return kind,
            _ if Entry::parse(line).is_some() => return Kind::Entry,
            Place::Header(bylines) if bylines < MAX_BYLINES && attributes.is_none() => {
                self.place = Place::Header(bylines + 1);
                return Kind::Byline;
            }
            _ => {}
        }
        if attributes.is_some() || BLOCK_TITLE.is_match(line) {
            let style = attributes.as_ref().map(|found| group(found, 1)).filter(|style| !style.is_empty());
            self.style = style.filter(|style| !line.contains(&format!("[{style}="))).unwrap_or(&self.style).to_owned();
            if !matches!(self.place, Place::Start | Place::Attached) {
                self.place = Place::BetweenBlocks;
            }
            return Kind::Metadata;
        }
        let (place, kind) = match (HEADING.captures(line), BLOCK_MACRO.captures(line)) {
            (Some(found), _) if self.place == Place::Start && group(&found, 1).len() == 1 => {
                (Place::Header(0), Kind::Title)
            }
            _ if line == "+" => (Place::Attached, Kind::Prose),
            _ if self.has_code_style() => (Place::Paragraph(Kind::Code), Kind::Code),
            (_, Some(found)) if !matches!(group(&found, 1), "image" | "video" | "audio" | "toc") => {
                (Place::Paragraph(Kind::Prose), Kind::UnknownMacro)
            }
            (None, None) if TERM.is_match(line) && !line.starts_with([' ', '\t']) => (Place::Attached, Kind::Prose),
            (Some(_), _) | (_, Some(_)) => (Place::BetweenBlocks, Kind::Prose),
            _ if matches!(line, "'''" | "<<<" | "---" | "***") => (Place::BetweenBlocks, Kind::Prose),
            _ if line.starts_with([' ', '\t']) && !LIST_ITEM.is_match(line) => {
                (Place::Paragraph(Kind::Code), Kind::Code)
            }
            _ => (Place::Paragraph(Kind::Prose), Kind::Prose),
        };
        self.begin(place);
        kind
    }
}
