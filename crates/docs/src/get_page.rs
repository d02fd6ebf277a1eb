//! A page or one of its sections, in pieces that add up to it exactly.

use std::cell::LazyCell;
use std::collections::HashSet;
use std::ops::Range;

use scopewell_gate::Failure;
use scopewell_page::Page;
use scopewell_page::markdown::Heading;
use scopewell_scope::{Access, Language, PagePath, PageUri, Project, Version};
use scopewell_store::Outcome;
use serde::Serialize;

use crate::arguments::Arguments;
use crate::cursor::{BAD_CURSOR, Cursors};
use crate::links::Links;
use crate::output::{Budget, SHORT_REPLY_BUDGET, ToolOutput, json_bytes};
use crate::pdf_pages::{self, PageStart};
use crate::reading::Reading;
use crate::section_uri;

const OUTLINE_BUDGET: usize = 6000;
/// For text and links, however long the page's address, title and outline are.
const LEAST_ROOM: usize = 2000;
/// opencode drops what follows a result's 2,000th line. The outline and the links have the rest.
const MAX_LINES: usize = 1500;

#[derive(Serialize)]
pub(crate) struct PagePiece {
    pub(crate) uri: PageUri,
    pub(crate) project: Project,
    pub(crate) version: Version,
    pub(crate) language: Language,
    path: PagePath,
    pub(crate) title: String,
    description: Option<String>,
    pub(crate) url: Option<String>,
    outline: Vec<OutlineEntry>,
    #[serde(rename = "pdfPages", skip_serializing_if = "Vec::is_empty")]
    pub(crate) pdf_pages: Vec<PageStart>,
    pub(crate) text: String,
    pub(crate) links: Vec<Link>,
}

/// A link in the piece's text that leads to one of the reader's pages.
#[derive(Serialize)]
pub(crate) struct Link {
    #[serde(skip)]
    offset: usize,
    text: String,
    href: String,
    uri: String,
}

#[derive(Serialize)]
struct OutlineEntry {
    level: u8,
    title: String,
    anchor: String,
}

pub(crate) fn answer(
    reading: &mut Reading<'_>,
    access: Access<'_>,
    arguments: &Arguments<'_>,
) -> Result<ToolOutput<PagePiece>, Failure> {
    let (uri, fragment) = section_uri::parse(arguments.text("uri").unwrap_or_default())?;
    if arguments.contradicts("project", &uri.project)
        || arguments.contradicts("version", &uri.version)
        || arguments.contradicts("language", &uri.language)
    {
        return Err(Failure::invalid(
            "The arguments disagree with the URI, which names the project, version and language. Send the URI alone.",
        ));
    }
    let reader_url = reading.reader_url(&uri);
    let docs = reading.docs;
    reading.with_page(access, &uri, |scope, page| {
        let section = section_of(page, fragment, arguments.text("section"))?;
        piece(page, &uri, page.url.clone().or(reader_url), section, &Links::new(docs, access, scope, page), arguments)
    })
}

/// The section that the URI or the argument names. Where both name one, it has to be the same.
fn section_of(page: &Page, fragment: Option<&str>, name: Option<&str>) -> Result<Option<Range<usize>>, Failure> {
    let in_uri = fragment.map(|fragment| section_uri::wanted_by(page, Some(fragment))).transpose()?;
    match (in_uri, name.map(|name| page.section(name))) {
        (in_uri, None) => Ok(in_uri),
        (Some(in_uri), Some(named)) if named.as_ref() != Some(&in_uri) => {
            Err(Failure::invalid("`section` disagrees with the section after the URI's `#`. Send only one of them."))
        }
        (_, Some(None)) => {
            let text = "The page has no such section. Read it without `section` to see its outline.".to_owned();
            Err(Failure::Refused(Outcome::NotFound, "section", text))
        }
        (_, Some(named)) => Ok(named),
    }
}

fn piece(
    page: &Page,
    uri: &PageUri,
    url: Option<String>,
    section: Option<Range<usize>>,
    resolver: &Links<'_>,
    arguments: &Arguments<'_>,
) -> Result<ToolOutput<PagePiece>, Failure> {
    let cursors = LazyCell::new(|| Cursors::of(&[&uri.to_string(), &hex::encode(page.text_index().digest)]));
    let wanted = match arguments.text("cursor") {
        None => section.unwrap_or(0..page.text.len()),
        Some(cursor) => {
            let is_inside = |rest: &Range<usize>| {
                section.as_ref().is_none_or(|asked| asked.start < rest.start && asked.end == rest.end)
            };
            // An earlier release checked a cursor against the text itself.
            let as_released = || Cursors::of(&[&uri.to_string(), &page.text]).position(cursor);
            let rest = cursors.position(cursor).or_else(as_released).and_then(|position| parse_range(&position));
            rest.filter(|rest| page.text.get(rest.clone()).is_some() && is_inside(rest))
                .ok_or_else(|| Failure::invalid(BAD_CURSOR))?
        }
    };

    let (outline, is_whole_outline) =
        if arguments.text("cursor").is_none() { outline(page, &wanted) } else { (Vec::new(), true) };
    let PageUri { project, version, language, path } = uri.clone();
    let title = page.title.clone();
    let description = page.description.clone();
    let text = String::new();
    let piece = PagePiece {
        uri: uri.clone(),
        project,
        version,
        language,
        path,
        title,
        description,
        url,
        outline,
        pdf_pages: Vec::new(),
        text,
        links: Vec::new(),
    };
    let room = SHORT_REPLY_BUDGET.saturating_sub(json_bytes(&piece) + pdf_pages::room_for_starts(page)).max(LEAST_ROOM);
    let mut output = ToolOutput::new(piece);
    if !is_whole_outline {
        output.notes.push("The outline is shortened. A section's own outline has its subsections.".to_owned());
    }

    let text = page.text.split_at(wanted.end).0;
    let (mut links, limit) = links_that_fit(page, &wanted, room, resolver)?;
    let limit = within_lines(text, wanted.start..limit);
    let limit = pdf_pages::within_pdf_pages(page, wanted.start..limit);
    let end = if limit < wanted.end { page.text_index().pieces.end(text, wanted.start, limit) } else { wanted.end };
    let text = text.get(wanted.start..end).unwrap_or_default();
    output.fields.text = text.to_owned();
    output.fields.pdf_pages = pdf_pages::starts_in(page, &(wanted.start..end));
    links.retain(|link| link.offset < end);

    output.data = format!("title: {}\nuri: {uri}\n", page.title);
    if let Some(url) = &output.fields.url {
        output.data.extend(["url: ", url, "\n"]);
    }
    output.data += &pdf_pages::as_text(&output.fields.pdf_pages);
    if end < wanted.end {
        output.next_cursor = Some(cursors.at(&format!("{end}-{}", wanted.end)));
        if !output.fields.outline.is_empty() {
            output.data += "sections:\n";
        }
        for OutlineEntry { level, title, anchor } in &output.fields.outline {
            output.data += &format!("{}- {anchor} ({title})\n", " ".repeat(usize::from(*level) - 1));
        }
    }
    if !links.is_empty() {
        output.data += "links:\n";
    }
    for Link { text, href, uri, .. } in &links {
        output.data += &format!("- [{text}]({href}) {uri}\n");
    }
    output.fields.links = links;
    output.data.extend(["\n", text]);
    Ok(output)
}

/// The first links in `wanted`, and the offset up to which the text fits in `room` together with its links.
fn links_that_fit(
    page: &Page,
    wanted: &Range<usize>,
    room: usize,
    resolver: &Links<'_>,
) -> Result<(Vec<Link>, usize), Failure> {
    let all = page.links();
    let first = all.partition_point(|link| link.offset < wanted.start);
    let (mut links, mut seen) = (Vec::new(), HashSet::new());
    let (mut reached, mut left) = (wanted.start, room);
    for written in all.iter().skip(first).take_while(|link| link.offset < wanted.end) {
        let before = page.text.get(reached..written.offset).unwrap_or_default();
        if bytes_that_fit(before, left) < before.len() {
            break;
        }
        (reached, left) = (written.offset, left - before.bytes().map(bytes_in_json).sum::<usize>());
        if seen.insert(&written.href)
            && let Some(uri) = resolver.uri_of(&written.href)?
        {
            let link = Link { offset: written.offset, text: written.text.clone(), href: written.href.clone(), uri };
            match json_bytes(&link) + 1 {
                // A piece must always have room for some text.
                bytes if bytes > room / 2 => {}
                bytes if bytes > left => return Ok((links, reached)),
                bytes => {
                    left -= bytes;
                    links.push(link);
                }
            }
        }
    }
    Ok((links, reached + bytes_that_fit(page.text.get(reached..wanted.end).unwrap_or_default(), left)))
}

/// Where `range` ends if it may have at most [`MAX_LINES`].
fn within_lines(text: &str, range: Range<usize>) -> usize {
    let bytes = text.as_bytes().get(range.clone()).unwrap_or_default();
    let mut line_ends = (range.start + 1..).zip(bytes).filter(|(_, byte)| **byte == b'\n');
    line_ends.nth(MAX_LINES - 1).map_or(range.end, |(end, _)| end)
}

fn parse_range(position: &str) -> Option<Range<usize>> {
    let (start, end) = position.split_once('-')?;
    Some(start.parse().ok()?..end.parse().ok()?)
}

/// The headings in `range`, and whether that is all of them. The deepest are the first to be left out.
fn outline(page: &Page, range: &Range<usize>) -> (Vec<OutlineEntry>, bool) {
    let mut headings: Vec<&Heading> = page.headings.iter().filter(|heading| range.contains(&heading.offset)).collect();
    let entry = |heading: &&Heading| OutlineEntry {
        level: heading.level,
        title: heading.title.clone(),
        anchor: heading.anchor.clone(),
    };
    let count = headings.len();
    let mut budget = Budget(OUTLINE_BUDGET);
    headings.sort_by_key(|heading| heading.level);
    headings.retain(|heading| budget.fits(&entry(heading)));
    headings.sort_by_key(|heading| heading.offset);
    (headings.iter().map(entry).collect(), headings.len() == count)
}

/// How many of the first bytes of `text` take at most `room` bytes in a JSON string.
fn bytes_that_fit(text: &str, room: usize) -> usize {
    let mut used = 0;
    let overflows = |byte| {
        used += bytes_in_json(byte);
        used > room
    };
    text.bytes().position(overflows).unwrap_or(text.len())
}

fn bytes_in_json(byte: u8) -> usize {
    match byte {
        b'"' | b'\\' | b'\n' | b'\t' => 2,
        ..0x20 => 6,
        _ => 1,
    }
}
