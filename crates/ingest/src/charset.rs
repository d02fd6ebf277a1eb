//! The encoding that a web page declares. It is looked for where a browser looks, and never guessed.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8};

use crate::scanning::group;

/// How far into a page its declaration is looked for.
const DECLARATION_BYTES: usize = 8 << 10;

scopewell_page::patterns! {
    IN_HEADER = r#"(?i);\s*charset\s*=\s*["']?([\w:.-]+)"#;
    /// A comment is matched so that a declaration inside it is not.
    IN_META = r#"(?is)<!--.*?(?:-->|\z)|<meta\s(?:[^>]*\s)?(?:content\s*=\s*["']?[\w/+]+\s*;\s*)?charset\s*=\s*["']?\s*([\w:.-]+)"#;
    IN_XML = r#"\A\s*<\?xml\s[^>]*\bencoding\s*=\s*["']([\w:.-]+)"#;
}

/// The text of an HTML or XML file. `content_type` is the header that came with it, or empty.
pub(crate) fn decode_markup<'b>(bytes: &'b [u8], content_type: &str) -> Result<Cow<'b, str>, String> {
    decode(bytes, in_header(content_type).or_else(|| in_markup(bytes)))
}

/// The text of a file that has no place for a declaration of its own.
pub(crate) fn decode_text<'b>(bytes: &'b [u8], content_type: &str) -> Result<Cow<'b, str>, String> {
    decode(bytes, in_header(content_type))
}

fn decode<'b>(bytes: &'b [u8], declared: Option<&'static Encoding>) -> Result<Cow<'b, str>, String> {
    match declared.unwrap_or(UTF_8).decode(bytes) {
        (text, _, false) => Ok(text),
        (_, used, true) if used == UTF_8 => Err("it is not UTF-8 text; save it as UTF-8".to_owned()),
        (_, used, true) => Err(format!("it is not {} text, as it declares; save it as UTF-8", used.name())),
    }
}

fn in_header(content_type: &str) -> Option<&'static Encoding> {
    labelled(group(&IN_HEADER.captures(content_type)?, 1))
}

fn in_markup(bytes: &[u8]) -> Option<&'static Encoding> {
    let start = String::from_utf8_lossy(bytes.get(..DECLARATION_BYTES).unwrap_or(bytes));
    let mut declarations = IN_META.captures_iter(&start).chain(IN_XML.captures(&start));
    // A page that could be read this far as ASCII is not UTF-16, whatever it says.
    declarations.find_map(|found| labelled(group(&found, 1))).map(Encoding::output_encoding)
}

fn labelled(label: &str) -> Option<&'static Encoding> {
    Encoding::for_label_no_replacement(label.as_bytes())
}
