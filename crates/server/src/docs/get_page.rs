//! A page or one of its sections, in pieces that add up to it exactly.

use std::cell::LazyCell;
use std::ops::Range;

use scopewell_page::Page;
use scopewell_page::markdown::{Heading, end_of_piece};
use scopewell_scope::{Access, PageUri};
use scopewell_store::Outcome;
use serde::Serialize;
use serde_json::{Value, json};

use super::Reading;
use super::arguments::Arguments;
use super::cursor::{BAD_CURSOR, Cursors};
use super::tools::{Answer, Budget, REPLY_BUDGET, Refusal, json_bytes};
use crate::mcp::Failure;

const OUTLINE_BUDGET: usize = 6000;

#[derive(Serialize)]
struct OutlineEntry<'a> {
    level: u8,
    title: &'a str,
    anchor: &'a str,
}

pub(super) fn answer(
    reading: &mut Reading<'_>,
    access: Access<'_>,
    arguments: &Arguments<'_>,
) -> Result<Answer, Refusal> {
    let uri: PageUri =
        arguments.text("uri").unwrap_or_default().parse().map_err(|_| Failure::NoSuchPage(Outcome::Invalid))?;
    if arguments.contradicts("project", &uri.project)
        || arguments.contradicts("version", &uri.version)
        || arguments.contradicts("language", &uri.language)
    {
        return Err(Refusal::invalid(
            "The arguments disagree with the URI, which names the project, version and language. Send the URI alone.",
        ));
    }
    let reader_url = reading.reader_url(&uri);
    reading.with_page(access, &uri, |_, page| piece(page, &uri, page.url.as_ref().or(reader_url.as_ref()), arguments))
}

fn piece(page: &Page, uri: &PageUri, url: Option<&String>, arguments: &Arguments<'_>) -> Result<Answer, Refusal> {
    let section = arguments.text("section").map(|name| {
        let text = "The page has no such section. Read it without `section` to see its outline.".to_owned();
        page.section(name).ok_or(Refusal::Explained { outcome: Outcome::NotFound, detail: "section", text })
    });
    let section = section.transpose()?;
    let cursors = LazyCell::new(|| Cursors::of(&[&uri.to_string(), &page.text]));
    let wanted = match arguments.text("cursor") {
        None => section.unwrap_or(0..page.text.len()),
        Some(cursor) => {
            let is_inside = |rest: &Range<usize>| {
                section.as_ref().is_none_or(|asked| asked.start < rest.start && asked.end == rest.end)
            };
            let rest = cursors.position(cursor).and_then(|position| parse_range(&position));
            rest.filter(|rest| page.text.get(rest.clone()).is_some() && is_inside(rest))
                .ok_or_else(|| Refusal::invalid(BAD_CURSOR))?
        }
    };

    let mut answer = Answer::default();
    let (outline, is_whole_outline) =
        if arguments.text("cursor").is_none() { outline(page, &wanted) } else { (Vec::new(), true) };
    if !is_whole_outline {
        answer.notes.push("The outline is shortened. A section's own outline has its subsections.".to_owned());
    }
    let PageUri { project, version, language, path } = uri;
    if let Value::Object(fields) = json!({
        "uri": uri, "project": project, "version": version, "language": language, "path": path,
        "title": page.title, "description": page.description, "url": url, "outline": outline,
    }) {
        answer.structured = fields;
    }

    let text = page.text.split_at(wanted.end).0;
    let room = REPLY_BUDGET.saturating_sub(json_bytes(&answer.structured));
    let end = end_of_piece(text, wanted.start, wanted.start + bytes_that_fit(text.split_at(wanted.start).1, room));
    let text = text.get(wanted.start..end).unwrap_or_default();
    answer.structured.insert("text".to_owned(), text.into());

    answer.data = format!("title: {}\nuri: {uri}\n", page.title);
    answer.data.extend(url.iter().flat_map(|url| ["url: ", url, "\n"]));
    if end < wanted.end {
        answer.next_cursor = Some(cursors.at(&format!("{end}-{}", wanted.end)));
        answer.data.extend((!outline.is_empty()).then_some("sections:\n"));
        for OutlineEntry { level, title, anchor } in outline {
            answer.data += &format!("{}- {anchor} ({title})\n", " ".repeat(usize::from(level) - 1));
        }
    }
    answer.data.extend(["\n", text]);
    Ok(answer)
}

fn parse_range(position: &str) -> Option<Range<usize>> {
    let (start, end) = position.split_once('-')?;
    Some(start.parse().ok()?..end.parse().ok()?)
}

/// The headings in `range`, and whether that is all of them. The deepest are the first to be left out.
fn outline<'a>(page: &'a Page, range: &Range<usize>) -> (Vec<OutlineEntry<'a>>, bool) {
    let mut headings: Vec<&Heading> = page.headings.iter().filter(|heading| range.contains(&heading.offset)).collect();
    let entry =
        |heading: &&'a Heading| OutlineEntry { level: heading.level, title: &heading.title, anchor: &heading.anchor };
    let count = headings.len();
    let mut budget = Budget::of(OUTLINE_BUDGET);
    headings.sort_by_key(|heading| heading.level);
    headings.retain(|heading| budget.fits(&entry(heading)));
    headings.sort_by_key(|heading| heading.offset);
    (headings.iter().map(entry).collect(), headings.len() == count)
}

/// How many of the first bytes of `text` take at most `room` bytes in a JSON string.
fn bytes_that_fit(text: &str, room: usize) -> usize {
    let mut used = 0;
    let overflows = |byte| {
        used += match byte {
            b'"' | b'\\' | b'\n' | b'\t' => 2,
            ..0x20 => 6,
            _ => 1,
        };
        used > room
    };
    text.bytes().position(overflows).unwrap_or(text.len())
}
