//! The text of a line, with its tags, comments and code spans. Any of those may run on into further lines.

use super::Scanner;
use crate::dialect::{Dialect, IncludeSyntax};
use crate::include::Include;
use crate::scanning::group;
use crate::tag::{self, Tag};
use crate::writer::Element;

/// `<your API key>` is a placeholder that its author wants read. A longer unknown tag is text that nobody sees.
const LONGEST_PLACEHOLDER: usize = 40;
const LONGEST_CODE_SPAN: usize = 4096;

scopewell_page::patterns! {
    ENTITY = r"\A&(?:#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6}|[A-Za-z][A-Za-z0-9]{1,31});";
    IMAGE = r"\A!\[([^\[\]\n]*)\]\(\s*(?:<([^<>\n]*)>|([^\s()]+))";
    /// doc-builder's ``[`~module.Name`]``.
    CROSS_REFERENCE = r"\A\[`~([\w.]+)`\]";
    ATTRIBUTES = r#"\A\{:? *(?:(?:\.[\w-]+|[\w-]+=(?:"[^"\n]*"|[^\s{}]+)) *)+\}"#;
    ID_ATTRIBUTE = r#"[{: ]id="?([\w.:-]+)"#;
    HEADING_ID = r"\A\{/\* *#[^\s{}*]+ *\*/\}";
    PARAGRAPH_END = r"\n[ \t]*(?:\n|```|~~~|<|#{1,6} |[-*+] |\|)";
}

impl Scanner<'_, '_, '_> {
    /// Reads to the end of the line, and past it.
    pub(super) fn inline(&mut self) -> Result<(), String> {
        let mut is_line_start = true;
        loop {
            let plain = self.rest.bytes().position(may_begin_markup).unwrap_or(self.rest.len());
            let plain = self.skip(plain);
            self.writer.text(plain);
            is_line_start &= plain.trim_start_matches([' ', '\t', '>', '-', '*']).is_empty();
            let is_read = match self.rest.as_bytes() {
                [] | [b'\n', ..] => {
                    self.skip(1);
                    return Ok(());
                }
                [b'\\', b'{', b'{', b'#', ..] if self.document.dialect() == Dialect::MdBook => {
                    self.skip(1);
                    self.copy(3)
                }
                [b'\\', next, ..] if next.is_ascii_punctuation() => self.copy(2),
                [b'`', ..] => self.code_span()?,
                [b'<', b'!' | b'?', ..] => self.comment(is_line_start)?,
                [b'[', b']', b'(', ..] | [b'<', b'p', ..] if self.document.is_myst && self.untitled_link() => true,
                [b']', b'(', ..] if self.document.is_myst => self.link_to_label(),
                [b'<', ..] => self.tag()?,
                [b'{', ..] => self.brace(is_line_start || plain.is_empty() || plain.ends_with([')', '*']))?,
                [b'&', ..] => self.entity(),
                [b'!', b'[', ..] => self.image(),
                [b'[', b'`', b'~', ..] => self.cross_reference(),
                [b'[', ..] => self.hidden_span(),
                [b'$', b'$', ..] => self.mathematics(),
                _ => false,
            };
            if !is_read {
                self.copy(1);
            }
        }
    }

    fn copy(&mut self, bytes: usize) -> bool {
        let text = self.skip(bytes);
        self.write_lines(text)
    }

    fn write_lines(&mut self, text: &str) -> bool {
        for (number, line) in text.split('\n').enumerate() {
            if number > 0 {
                self.writer.end_line();
            }
            self.writer.text(line);
        }
        true
    }

    /// The text ahead, up to the end of the paragraph.
    fn paragraph_ahead(&self, from: usize) -> &str {
        let ahead = self.rest.get(from..self.rest.floor_char_boundary(from + LONGEST_CODE_SPAN)).unwrap_or_default();
        PARAGRAPH_END.find(ahead).map_or(ahead, |end| ahead.split_at(end.start()).0)
    }

    fn code_span(&mut self) -> Result<bool, String> {
        let ticks = self.rest.bytes().take_while(|&byte| byte == b'`').count();
        let closing_in = |ahead: &str| {
            let mut offset = 0;
            ahead.as_bytes().chunk_by(|a, b| (*a == b'`') == (*b == b'`')).find_map(|run| {
                offset += run.len();
                (run.len() == ticks && run.starts_with(b"`")).then_some(offset)
            })
        };
        let ahead = self.rest.get(ticks..self.rest.floor_char_boundary(ticks + LONGEST_CODE_SPAN)).unwrap_or_default();
        let end = closing_in(ahead).filter(|&end| {
            ahead.get(..end).is_some_and(|span| !span.contains('\n') || end <= self.paragraph_ahead(ticks).len())
        });
        if end.is_none() {
            self.searched_in_vain(ahead.len())?;
        }
        let from_span = self.rest;
        let length = self.skip(ticks + end.unwrap_or(0)).len();
        let span = self.with_files_included(from_span, length)?;
        let span = self.with_shortcodes_resolved(&span)?;
        Ok(self.write_lines(&span))
    }

    /// Braces in a formula are not expressions. One that holds markup is not trusted to be a formula.
    fn mathematics(&mut self) -> bool {
        let formula = self.paragraph_ahead(2).split_once("$$").map(|(formula, _)| formula);
        let length =
            formula.filter(|formula| !["<!", "</", "/*"].iter().any(|mark| formula.contains(mark))).map(str::len);
        self.fuel = self.fuel.saturating_sub(if length.is_none() { LONGEST_CODE_SPAN } else { 0 });
        self.copy(length.map_or(2, |length| length + 4))
    }

    fn comment(&mut self, is_line_start: bool) -> Result<bool, String> {
        let comment = match self.rest.as_bytes() {
            [_, b'!', b'-', b'-', ..] => self.enclosed("<!", "-->")?,
            [_, b'!', b'[', b'C', ..] => self.enclosed("<!", "]]>")?,
            [_, b'?', ..] => self.enclosed("<?", "?>")?,
            [_, _, letter, ..] if letter.is_ascii_alphabetic() => self.enclosed("<!", ">")?,
            _ => return Ok(false),
        };
        match comment.map(|comment| comment.trim_start_matches(['-', ' ']).strip_prefix("@include:")) {
            Some(Some(reference)) if self.document.has_syntax(IncludeSyntax::VitePress) => {
                self.document.include(&Include::text(reference.trim()), self.writer)?;
            }
            Some(_) => {}
            None if is_line_start && self.rest.starts_with("<!--") => {
                self.document.warn("a comment is never closed, so the rest of the page is hidden");
                self.rest = "";
            }
            None => return Ok(false),
        }
        Ok(true)
    }

    fn tag(&mut self) -> Result<bool, String> {
        if let Some(fragment) =
            ["<>", "</>"].into_iter().find(|fragment| self.is_mdx && self.rest.starts_with(fragment))
        {
            self.skip(fragment.len());
            return Ok(true);
        }
        let (tag, length) = match tag::parse(self.rest) {
            Ok(parsed) => parsed,
            Err(searched) => return self.searched_in_vain(searched).map(|()| false),
        };
        let mut element = match tag {
            Tag::Open(element) => Element { name: self.component_name(element.name), ..element },
            Tag::Close(name) => {
                let name = self.component_name(name);
                let is_known = Element::is_html(&name) || self.opened.contains(&name);
                self.writer.close(&name);
                return Ok(is_known && !self.skip(length).is_empty());
            }
        };
        let is_paired = self.closed.contains(element.name.as_str());
        let is_component = element.name.starts_with(char::is_uppercase)
            || element.name.contains('-')
            || !element.attributes.is_empty();
        let has_values = element.attributes.iter().any(|(_, value)| !value.is_empty());
        let is_markup =
            Element::is_html(&element.name) || is_paired || has_values || (element.self_closing && is_component);
        if !is_markup && !element.is_hidden() {
            let is_placeholder = length <= LONGEST_PLACEHOLDER;
            return Ok(!is_placeholder && !self.skip(length).is_empty());
        }
        // `<title>` or `<object>` alone in a sentence is a placeholder too.
        if !is_paired
            && !element.is_empty()
            && element.attributes.is_empty()
            && element.is_hidden()
            && !matches!(&*element.name, "script" | "style")
        {
            return Ok(false);
        }
        // Outside MDX, a browser ignores the slash in `<div hidden/>`.
        element.self_closing &= self.is_mdx || !(is_paired && element.is_hidden() && Element::is_html(&element.name));
        let from_tag = self.rest;
        let source = self.skip(length);
        self.opened.insert(element.name.clone());
        self.component(element, source, from_tag)?;
        Ok(true)
    }

    /// At a tag. `<Q>` is HTML's `q`, unless the page is MDX or imports a component of that name.
    fn component_name(&self, folded: String) -> String {
        match self.rest.trim_start_matches(['<', '/']).get(..folded.len()) {
            Some(written) if self.is_imported(written) || (self.is_mdx && written.len() == 1) => written.to_owned(),
            _ => folded,
        }
    }

    fn brace(&mut self, follows_link: bool) -> Result<bool, String> {
        if let Some(id) = HEADING_ID.find(self.rest).filter(|_| self.writer.is_in_heading()) {
            return Ok(self.copy(id.len()));
        }
        if let Some(attributes) = ATTRIBUTES.find(self.rest).filter(|_| follows_link || self.writer.is_in_heading()) {
            self.skip(attributes.len());
            if let Some(id) = ID_ATTRIBUTE.captures(attributes.as_str()).filter(|_| self.writer.is_in_heading()) {
                self.writer.text(&format!("{{#{}}}", group(&id, 1)));
            }
            return Ok(true);
        }
        Ok((self.rest.starts_with("{/*") && self.enclosed("{/*", "*/}")?.is_some())
            || self.kramdown_extension()
            || self.template()?
            || self.role()
            || (self.is_mdx && self.expression()?))
    }

    fn entity(&mut self) -> bool {
        let Some(entity) = ENTITY.find(self.rest) else { return false };
        self.skip(entity.len());
        match &*html_escape::decode_html_entities(entity.as_str()) {
            "|" if self.writer.is_in_table() => self.writer.text("\\|"),
            "\u{A0}" | "\n" => self.writer.space(),
            text => self.writer.plain_text(text),
        }
        true
    }

    fn image(&mut self) -> bool {
        let Some(found) =
            IMAGE.captures(self.rest).filter(|found| !group(found, 3).contains("{{") && !self.writer.is_hidden())
        else {
            return false;
        };
        self.skip(found.get_match().len());
        let source = self.document.image(&[group(&found, 2), group(&found, 3)].concat());
        let alt = self.document.phrase(group(&found, 1)).unwrap_or_default();
        self.writer.text(&format!("![{alt}]({source}"));
        true
    }

    fn cross_reference(&mut self) -> bool {
        let Some(found) = CROSS_REFERENCE.captures(self.rest) else { return false };
        self.skip(found.get_match().len());
        self.writer.text(&format!("`{}`", group(&found, 1)));
        true
    }
}

fn may_begin_markup(byte: u8) -> bool {
    // Every byte of a page is asked this, and a table answers with no branch.
    const MARKS: [bool; 256] = {
        let mut marks = [false; 256];
        let mut rest: &mut [bool] = &mut marks;
        while let [mark, later @ ..] = rest {
            *mark = matches!(
                255 - later.len() as u8,
                b'\n' | b'\\' | b'`' | b'<' | b'{' | b'&' | b'!' | b'[' | b']' | b'$'
            );
            rest = later;
        }
        marks
    };
    MARKS.get(usize::from(byte)) == Some(&true)
}
