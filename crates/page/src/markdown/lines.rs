//! Tells fenced code from everything else.
//!
//! A CommonMark parser cannot do this for documentation sites: it misses a fence that directly follows a
//! component's tag or is indented inside one, and then reads the code's comments as headings.

use memchr::memchr;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Prose,
    FenceStart,
    Code,
    FenceEnd,
}

#[derive(Clone, Copy, Debug)]
pub struct Line<'a> {
    pub offset: usize,
    /// With its line end.
    pub text: &'a str,
    pub kind: Kind,
}

impl Line<'_> {
    pub fn is_blank(&self) -> bool {
        self.text.trim().is_empty()
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Fence {
    marker: char,
    length: usize,
    column: usize,
    quoted: bool,
}

/// A place between two lines, from which reading can go on.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct LineReader {
    pub(super) offset: usize,
    open: Option<Fence>,
}

pub fn lines(text: &str) -> impl Iterator<Item = Line<'_>> {
    let mut reader = LineReader::default();
    std::iter::from_fn(move || reader.next_in(text))
}

impl LineReader {
    pub(super) fn next_in<'a>(&mut self, whole: &'a str) -> Option<Line<'a>> {
        let rest = whole.get(self.offset..).filter(|rest| !rest.is_empty())?;
        let text = memchr(b'\n', rest.as_bytes()).map_or(rest, |end| rest.split_at(end + 1).0);
        self.open.take_if(|fence| fence.is_left_by(text));
        let kind = match &self.open {
            Some(fence) if fence.is_closed_by(text) => {
                self.open = None;
                Kind::FenceEnd
            }
            Some(_) => Kind::Code,
            None => {
                self.open = Fence::opened_by(text);
                if self.open.is_some() { Kind::FenceStart } else { Kind::Prose }
            }
        };
        let offset = self.offset;
        self.offset += text.len();
        Some(Line { offset, text, kind })
    }
}

impl Fence {
    pub fn opened_by(line: &str) -> Option<Self> {
        let rest = without_containers(line);
        let marker = rest.chars().next().filter(|marker| matches!(marker, '`' | '~'))?;
        let info = rest.trim_start_matches(marker);
        let length = rest.len() - info.len();
        let column = line.len() - rest.len();
        let quoted = line.trim_start().starts_with('>');
        (length >= 3 && !(marker == '`' && info.contains('`'))).then_some(Self { marker, length, column, quoted })
    }

    /// The opening line's containers, marks and info.
    pub fn parts<'a>(&self, line: &'a str) -> (&'a str, &'a str, &'a str) {
        let (lead, rest) = line.split_at(self.column);
        let (marks, info) = rest.split_at(self.length);
        (lead, marks, info.trim())
    }

    /// Whether the quotation that holds the fence has ended.
    pub fn is_left_by(&self, line: &str) -> bool {
        self.quoted && !line.trim_start().starts_with('>')
    }

    pub fn is_closed_by(&self, line: &str) -> bool {
        let rest = line.trim_start_matches(|next| matches!(next, ' ' | '\t') || (self.quoted && next == '>'));
        let after = rest.trim_start_matches(self.marker);
        rest.len() - after.len() >= self.length && after.trim().is_empty() && line.len() - rest.len() < self.column + 4
    }
}

/// What follows a line's indentation, quote marks and list markers.
fn without_containers(mut line: &str) -> &str {
    loop {
        line = line.trim_start_matches([' ', '\t', '>']);
        let unnumbered = line.trim_start_matches(|next: char| next.is_ascii_digit());
        let markers: &[char] = if unnumbered.len() < line.len() { &['.', ')'] } else { &['-', '*', '+'] };
        match unnumbered.strip_prefix(markers).filter(|rest| rest.starts_with(' ')) {
            Some(rest) => line = rest,
            None => return line,
        }
    }
}
