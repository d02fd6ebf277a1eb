//! An `llms-full.txt`, split into the pages that it was joined from. No standard says how they are marked.

mod marks;

use scopewell_page::markdown::Fence;
use url::Url;

use self::marks::{Kind, Mark};
use crate::front_matter::FrontMatter;
use crate::restriction::Restriction;

/// With more top headings than this for each marked page, the marks are taken for strays.
const MAX_HEADINGS_PER_MARK: usize = 4;

scopewell_page::patterns! {
    /// A page's opening tag, or one that closes a page or groups some.
    INLINE_TAG = r#"(?:<\w+>)?<doc title="[^"\n]*"[^>\n]*>|</doc>(?:</\w+>)*|\A\s*<project\s(?:"[^"]*"|'[^']*'|[^>])*>"#;
    /// What stands between two pages, and belongs to neither.
    SEPARATOR = r"(?i)\A\s*(?:-{3,}|\*{3,}|={20,}|</(?:page|doc)>|<\|.*\|>|<system>.*</system>)?\s*\z";
}

#[derive(Default)]
pub(super) struct Part<'t> {
    /// Where people open it.
    pub(super) address: Option<Url>,
    pub(super) title: Option<&'t str>,
    front_matter: Option<String>,
    is_restricted: bool,
    has_own_heading: bool,
    lines: Vec<&'t str>,
}

/// What encloses a line, and so keeps it from beginning a page.
enum Enclosure {
    Code(Fence),
    Comment { closing: &'static str },
}

/// Whether a text says of itself that it holds pages, whatever its name.
pub(super) fn marks_its_pages(text: &str, base: &Url) -> bool {
    let lines = lines_of(text);
    text.starts_with("<SYSTEM>") || marks_in(&lines, base).iter().filter(|(_, mark)| mark.address.is_some()).count() > 1
}

/// `base` is the text's own address.
pub(super) fn split<'t>(text: &'t str, base: &Url) -> Vec<Part<'t>> {
    let lines = lines_of(text);
    let marks = marks_in(&lines, base);
    let headings = marks.iter().filter(|(_, mark)| mark.kind == Kind::Heading).count();
    let splits_at_headings = headings > (marks.len() - headings) * MAX_HEADINGS_PER_MARK;

    let (mut parts, mut part, mut next) = (Vec::new(), Part::default(), 0);
    for (number, mark) in marks {
        part.add_lines(lines.get(next..number).unwrap_or_default());
        next = number;
        let is_inner_heading = mark.kind == Kind::Heading && part.has_inside(&mark, splits_at_headings);
        if is_inner_heading || part.keeps_to_itself(&mark) {
            continue;
        }
        if part.ends_at(&mark) {
            parts.push(std::mem::take(&mut part));
        }
        next += mark.lines;
        part.take_in(mark);
    }
    part.add_lines(lines.get(next..).unwrap_or_default());
    parts.push(part);
    // A heading with nothing under it names a group of pages.
    parts.retain(|part| part.address.is_some() || !part.lines.is_empty());
    parts
}

/// `llms_txt2ctx` writes its tags in the middle of lines, and here each gets a line of its own.
fn lines_of(text: &str) -> Vec<&str> {
    if !text.trim_start().starts_with("<project ") {
        return text.lines().collect();
    }
    let (mut lines, mut start) = (Vec::new(), 0);
    for tag in INLINE_TAG.find_iter(text) {
        lines.extend(text.get(start..tag.start()).unwrap_or_default().lines());
        lines.extend(Some(tag.as_str()).filter(|tag| tag.contains("<doc title=")));
        start = tag.end();
    }
    lines.extend(text.get(start..).unwrap_or_default().lines());
    lines
}

/// Each with the number of its first line.
fn marks_in<'t>(lines: &[&'t str], base: &Url) -> Vec<(usize, Mark<'t>)> {
    let last_comment_end = lines.iter().rposition(|line| line.contains("-->") || line.contains("*/}"));
    let (mut marks, mut number, mut enclosure) = (Vec::new(), 0, None);
    let mut site = None;
    while let Some(rest @ [line, ..]) = lines.get(number..) {
        // A page may leave its code open. An example of a mark has no address on the site itself.
        let counts = |mark: &Mark<'_>| match enclosure {
            None => true,
            Some(Enclosure::Code(_)) => site.is_some() && mark.host() == site,
            Some(Enclosure::Comment { .. }) => site.is_some() && mark.host() == site && mark.kind != Kind::Comment,
        };
        if let Some(mark) = Mark::at(rest, base).filter(counts) {
            site = mark.host().or(site);
            enclosure = None;
            let first = number;
            number += mark.lines;
            marks.push((first, mark));
            continue;
        }
        enclosure = match enclosure {
            Some(Enclosure::Code(fence)) if fence.is_closed_by(line) || fence.is_left_by(line) => None,
            Some(Enclosure::Comment { closing }) if line.contains(closing) => comment_left_open(line),
            Some(open) => Some(open),
            None if let Some(fence) = Fence::opened_by(line) => Some(Enclosure::Code(fence)),
            None => comment_left_open(line).filter(|_| last_comment_end > Some(number)),
        };
        number += 1;
    }
    marks
}

fn comment_left_open(line: &str) -> Option<Enclosure> {
    [("<!--", "-->"), ("{/*", "*/}")].into_iter().find_map(|(opening, closing)| {
        let (before, after) = line.rsplit_once(opening)?;
        let is_in_code_span = before.matches('`').count() % 2 == 1;
        (!after.contains(closing) && !is_in_code_span).then_some(Enclosure::Comment { closing })
    })
}

impl<'t> Part<'t> {
    /// As a Markdown file.
    pub(super) fn text(&self) -> String {
        let mut text = self.front_matter.clone().unwrap_or_default();
        if let Some(title) = self.title.filter(|_| self.has_own_heading) {
            text.extend(["# ", title, "\n\n"]);
        }
        let end = self.lines.iter().rposition(|line| !SEPARATOR.is_match(line)).map_or(0, |last| last + 1);
        text.extend(self.lines.iter().take(end).flat_map(|line| [line, "\n"]));
        text
    }

    fn add_lines(&mut self, lines: &[&'t str]) {
        let is_first = self.lines.is_empty();
        self.lines.extend(lines.iter().skip_while(|line| is_first && SEPARATOR.is_match(line)));
    }

    /// Whether a heading is part of its text, and neither its title nor the next page's.
    fn has_inside(&self, heading: &Mark<'_>, splits_at_headings: bool) -> bool {
        if self.lines.is_empty() {
            self.has_own_heading && self.address.is_some() && self.title != heading.title
        } else {
            !splits_at_headings
        }
    }

    /// One page may have several marks in a row, each of which says something else of it.
    fn ends_at(&self, mark: &Mark<'_>) -> bool {
        let is_only_a_heading = self.address.is_none() && self.front_matter.is_none();
        mark.kind == Kind::Tag
            || !self.lines.is_empty()
            || (self.address.is_some() && mark.address.is_some())
            || (self.front_matter.is_some() && mark.front_matter.is_some())
            || (is_only_a_heading && self.title.is_some())
    }

    /// Splitting a restricted page where it may not end would leave the rest of it unrestricted.
    fn keeps_to_itself(&self, mark: &Mark<'_>) -> bool {
        let is_sure = match mark.kind {
            Kind::Tag => true,
            Kind::FrontMatter => self.address.is_none() || mark.address.is_some(),
            Kind::AddressedHeading | Kind::Comment => self.address.is_some(),
            Kind::Heading => false,
        };
        !is_sure && self.is_restricted
    }

    fn take_in(&mut self, mark: Mark<'t>) {
        if mark.title.is_some() && !self.has_own_heading {
            self.title = mark.title;
            self.has_own_heading = mark.kind != Kind::FrontMatter;
        }
        self.address = self.address.take().or(mark.address);
        self.is_restricted |= mark.front_matter.as_deref().is_some_and(restricts);
        self.front_matter = self.front_matter.take().or(mark.front_matter);
    }
}

fn restricts(front_matter: &str) -> bool {
    let mut restriction = Restriction::default();
    let read = FrontMatter::split(front_matter).and_then(|(fields, _)| restriction.read(&fields.0, &[]));
    read.is_err() || !restriction.is_open()
}
