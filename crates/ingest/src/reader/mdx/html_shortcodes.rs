//! Hugo's shortcodes in a page that is written in HTML. Each becomes markup that is read as it would be in Markdown.

use html_escape::{encode_double_quoted_attribute, encode_quoted_attribute};

use super::Scanner;
use super::shortcode_templates::Inner;
use super::shortcodes::{Code, unescaped};
use crate::document::Document;
use crate::reader::html::code_markup;
use crate::writer::{Element, Writer, needs_build};

scopewell_page::patterns! {
    OPENING = r"\{\{[<%]";
    /// A tag's slash if it closes, its name, and its slash if it closes itself.
    TAG = r"(?s)\{\{[<%]-?\s*(/?)\s*([\w.-][\w/.-]*).*?(/?)\s*-?[>%]\}\}";
}

pub(in crate::reader) fn expand_shortcodes(text: &str, document: &mut Document<'_>) -> Result<String, String> {
    let (mut markup, mut unused) = (String::with_capacity(text.len()), Writer::default());
    let mut scanner = Scanner::new(text, &[], &mut unused, document);
    while let Some(opening) = OPENING.find(scanner.rest) {
        markup.push_str(scanner.skip(opening.start()));
        markup.push_str(&scanner.shortcode_markup(opening.as_str())?);
    }
    Ok(markup + scanner.rest)
}

impl Scanner<'_, '_, '_> {
    fn shortcode_markup(&mut self, opening: &str) -> Result<String, String> {
        let start = self.rest;
        let Some(inside) = self.enclosed(opening, if opening == "{{<" { ">}}" } else { "%}}" })? else {
            return Ok(encode_quoted_attribute(self.skip(opening.len())).into_owned());
        };
        let source = start.split_at(start.len() - self.rest.len()).0;
        if let Some(text) = unescaped(source) {
            return Ok(encode_quoted_attribute(&text).into_owned());
        }
        let inside = inside.trim_matches(['-', ' ', '\n']);
        if let Some(name) = inside.strip_prefix('/') {
            return Ok(format!("</{}>", tag_name(name.trim())));
        }
        let element = self.element(inside);
        match element.name.as_str() {
            // These may stand in an attribute or in code.
            "param" | "_param" | "ref" | "relref" => {
                Ok(encode_quoted_attribute(self.markdown_of(source)?.trim()).into_owned())
            }
            "include" | "readfile" => {
                let mut markup = String::new();
                pulldown_cmark::html::push_html(&mut markup, pulldown_cmark::Parser::new(&self.markdown_of(source)?));
                Ok(markup)
            }
            "tabpane" => {
                self.tabs_hold_code = !element.is_set("text");
                Ok(opening_tag(&element))
            }
            _ if needs_build(&element, false) => {
                self.needs_build(source);
                Ok(String::new())
            }
            name if element.self_closing => Ok(format!("{}</{}>", opening_tag(&element), tag_name(name))),
            _ => self.paired_markup(&element, opening, source),
        }
    }

    fn paired_markup(&mut self, element: &Element, opening: &str, source: &str) -> Result<String, String> {
        match self.inner_of(element, opening) {
            Inner::Conditional => self.document.leaves_out_wrapped(source),
            _ if element.is_hidden() => self.document.note_if_private(element),
            Inner::Unshown => {}
            Inner::Code if let Some(code) = self.take_code(element)? => return Ok(markup_of_code(&code)),
            Inner::Code | Inner::Prose => return Ok(opening_tag(element)),
        }
        self.skip_inner(&element.name);
        Ok(String::new())
    }

    /// An element would not do to hide it, since a stray closing tag inside could end that early.
    fn skip_inner(&mut self, name: &str) {
        let mut depth = 1;
        for found in TAG.captures_iter(self.rest) {
            match found.extract().1 {
                ["/", other, _] if other == name => depth -= 1,
                ["", other, ""] if other == name => depth += 1,
                _ => {}
            }
            if depth == 0 {
                self.skip(found.get_match().end());
                return;
            }
        }
        self.rest = "";
    }

    fn markdown_of(&mut self, shortcode: &str) -> Result<String, String> {
        let mut writer = Writer::default();
        self.document.nested(&mut writer, |writer, document| super::write(shortcode, writer, document))?;
        Ok(writer.finish())
    }
}

fn markup_of_code(code: &Code) -> String {
    if code.tab.is_empty() && code.title.is_empty() && !code.text.contains('\n') {
        return format!("<code>{}</code>", encode_quoted_attribute(&code.text));
    }
    let block = code_markup(&code.language, &code.title, code.text.trim_end());
    format!("<summary>{}</summary>{block}", encode_quoted_attribute(&code.tab))
}

fn opening_tag(element: &Element) -> String {
    let attributes = element.attributes.iter();
    let attributes: String =
        attributes.map(|(key, value)| format!(" {key}=\"{}\"", encode_double_quoted_attribute(value))).collect();
    format!("<{}{attributes}>", tag_name(&element.name))
}

/// A parser drops the text of some elements, such as `button`, or moves it, so those get a name of no meaning.
fn tag_name(shortcode: &str) -> String {
    let name = shortcode.replace(|next: char| !next.is_ascii_alphanumeric() && next != '_', "-");
    let is_special =
        Element::is_html(&name.to_lowercase()) && !matches!(&*name, "details" | "figure" | "img" | "kbd" | "video");
    if is_special || !name.starts_with(char::is_alphabetic) { format!("shortcode-{name}") } else { name }
}
