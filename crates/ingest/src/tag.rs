//! HTML and JSX tags. A failure says how many bytes were searched.

use crate::writer::Element;

type Attributes = Vec<(String, String)>;

pub(crate) enum Tag {
    Open(Element),
    Close(String),
}

/// The tag at the start of `text`, and its length.
pub(crate) fn parse(text: &str) -> Result<(Tag, usize), usize> {
    let is_closing = text.starts_with("</");
    let rest = text
        .get(if is_closing { 2 } else { 1 }..)
        .filter(|rest| rest.starts_with(|first: char| first.is_ascii_alphabetic()))
        .ok_or(1_usize)?;
    let (name, rest) = take(rest, |next| next.is_ascii_alphanumeric() || matches!(next, '.' | '-' | '_'));
    if !rest.starts_with([' ', '\t', '\n', '/', '>']) {
        return Err(name.len());
    }
    let searched = |rest: &str| text.len() - rest.len();
    let (attributes, rest) = attributes(rest).map_err(searched)?;
    let (self_closing, rest) = rest.strip_prefix('/').map_or((false, rest), |rest| (true, rest.trim_start()));
    let rest = rest.strip_prefix('>').ok_or(searched(rest))?;
    let name = Element::name_for(name);
    Ok((
        if is_closing { Tag::Close(name) } else { Tag::Open(Element { name, attributes, self_closing }) },
        searched(rest),
    ))
}

/// The attributes and what follows them. A failure gives the text that was not searched.
fn attributes(mut rest: &str) -> Result<(Attributes, &str), &str> {
    let mut attributes = Vec::new();
    loop {
        rest = rest.trim_start();
        let (name, after) = take(rest, |next| !next.is_whitespace() && !"\"'<>/={}`".contains(next));
        let (value, after) = match after.trim_start().strip_prefix('=') {
            _ if rest.starts_with('{') => value(rest)?,
            _ if name.is_empty() => return Ok((attributes, rest)),
            Some(after) => value(after.trim_start())?,
            None => (String::new(), after),
        };
        attributes.push((name.to_owned(), value));
        rest = after;
    }
}

fn value(text: &str) -> Result<(String, &str), &str> {
    let (value, rest) = match text.chars().next() {
        Some(quote @ ('"' | '\'')) => text.split_at(1).1.split_once(quote).ok_or("")?,
        Some('{') => {
            let (expression, rest) =
                text.split_at(balanced(text).map_err(|searched| text.get(searched..).unwrap_or_default())?);
            let inside = expression.get(1..expression.len() - 1).unwrap_or_default().trim();
            if let Some(code) = inside.strip_prefix('`').and_then(|code| code.strip_suffix('`')) {
                return Ok((code.to_owned(), rest));
            }
            let is_plain = inside.starts_with(['"', '\''])
                || (inside != "false" && inside.chars().all(|next| next.is_alphanumeric() || next == '.'));
            (if is_plain { inside.trim_matches(['"', '\'', '`']) } else { expression }, rest)
        }
        _ => match take(text, |next| !next.is_whitespace() && next != '>') {
            (value, rest) if value.ends_with('/') && rest.starts_with('>') && !value.contains("//") => {
                text.split_at(value.len() - 1)
            }
            taken => taken,
        },
    };
    Ok((html_escape::decode_html_entities(value).into_owned(), rest))
}

/// The length of the `{…}` at the start of `text`. A quote that its line does not close is an apostrophe.
pub(crate) fn balanced(text: &str) -> Result<usize, usize> {
    let (mut depth, mut quote, mut is_escaped) = (0_usize, None, false);
    for (offset, byte) in text.bytes().enumerate() {
        match (byte, quote) {
            _ if std::mem::take(&mut is_escaped) => {}
            (b'\\', _) => is_escaped = true,
            (b'\n', Some(b'"' | b'\'')) => quote = None,
            (_, Some(open)) => quote = quote.filter(|_| byte != open),
            (b'\'', None) if offset > 0 && text.as_bytes().get(offset - 1).is_some_and(u8::is_ascii_alphabetic) => {}
            (b'"' | b'\'' | b'`', None) => quote = Some(byte),
            (b'{', None) => depth += 1,
            (b'}', None) if depth <= 1 => return Ok(offset + 1),
            (b'}', None) => depth -= 1,
            _ => {}
        }
    }
    Err(text.len())
}

fn take(text: &str, is_wanted: impl Fn(char) -> bool) -> (&str, &str) {
    text.split_at(text.find(|next| !is_wanted(next)).unwrap_or(text.len()))
}
