//! Attribute lists such as `{: .note #id }`, which kramdown, Python-Markdown, Hugo and MyST put beside a block.

use scopewell_page::markdown::Fence;

use super::Scanner;
use crate::dialect::Dialect;
use crate::scanning::group;
use crate::writer::{Element, admonition_kind};

scopewell_page::patterns! {
    LIST = r#"\A\{(?::((?:"[^"]*"|[^{}":])(?:"[^"]*"|[^{}"])*)?|( *[.#][\w-]+(?: +(?:[.#][\w-]+|[\w-]+=(?:"[^"]*"|[^\s{}]+)))* *))\}\z"#;
    ATTRIBUTE = r#"([.#])([\w:-]+)|([\w-]+)(?:=(?:"([^"]*)"|'([^']*)'|(\S+)))?"#;
    /// A link or a bracketed span, with a list after it.
    SPAN = r"\A(\[[^\[\]\n]*\](?:\([^()\[\s]*\))?)(\{[^{}\[\n]*\})";
    END_OF_COMMENT = r"\{:/(?:comment)?\}";
    EXTENSION = r"\A\{:(?::(?:options|nomarkdown)\b[^{}\n]*|/(?:nomarkdown)?)\}";
}

/// The attributes of a line that is nothing but such a list, perhaps in a quotation.
pub(super) fn attribute_list(line: &str) -> Option<Element> {
    let line = line.trim_start_matches([' ', '\t', '>']).trim_end();
    if !line.starts_with('{') {
        return None;
    }
    let found = LIST.captures(line).filter(|found| !group(found, 1).starts_with('/'))?;
    let (mut element, mut classes) = (Element::default(), Vec::new());
    let list = [group(&found, 1), group(&found, 2)].concat();
    for attribute in ATTRIBUTE.captures_iter(&list) {
        match group(&attribute, 1) {
            "." => classes.push(group(&attribute, 2)),
            "#" => element = element.with("id", group(&attribute, 2)),
            _ => {
                element =
                    element.with(group(&attribute, 3), &[4, 5, 6].map(|number| group(&attribute, number)).concat())
            }
        }
    }
    Some(element.with("class", &classes.join(" ")))
}

impl Scanner<'_, '_, '_> {
    /// At the start of a block, applies the lists on its first and last lines. Returns whether the block is skipped.
    pub(super) fn apply_attribute_lists(&mut self, first: &str) -> bool {
        let (length, last) = self.block_ahead(first);
        for list in [first, last].into_iter().filter_map(attribute_list) {
            // kramdown replaces the list that `{:toc}` follows with the page's outline.
            if list.is_hidden() || list.get("toc").is_some() {
                self.skip(length);
                self.hides_fence = list.is_hidden() && Fence::opened_by(self.peek_line()).is_some() && first == last;
                return true;
            }
            if let Some(id) = list.get("id") {
                self.writer.name_next_heading(id);
            }
            let mut classes = list.get("class").unwrap_or_default().split(' ');
            let is_new = self.labelled_block != Some(self.rest.len() - length);
            if is_new && let Some(kind) = classes.find_map(admonition_kind) {
                self.labelled_block = Some(self.rest.len() - length);
                self.writer.label(kind, "");
            }
        }
        false
    }

    /// At `[`, skips a link or a span that its attribute list hides.
    pub(super) fn hidden_span(&mut self) -> bool {
        let is_hidden =
            |found: &regex::Captures<'_>| attribute_list(group(found, 2)).is_some_and(|list| list.is_hidden());
        let Some(found) = SPAN.captures(self.rest).filter(is_hidden) else { return false };
        self.skip(found.get_match().len());
        true
    }

    /// At `{:`, kramdown's comments and settings.
    pub(super) fn kramdown_extension(&mut self) -> bool {
        let length = if self.rest.starts_with("{::comment}") {
            let end = END_OF_COMMENT.find(self.rest).map(|end| end.end());
            if end.is_none() {
                self.document.warn("a comment is never closed, so the rest of the page is hidden");
            }
            end.or(Some(self.rest.len()))
        } else {
            let is_kramdown = matches!(self.document.dialect(), Dialect::Liquid | Dialect::Unknown);
            EXTENSION.find(self.rest).filter(|_| is_kramdown).map(|found| found.len())
        };
        length.is_some_and(|length| !self.skip(length).is_empty())
    }
}

impl<'a> Scanner<'a, '_, '_> {
    /// The length of the heading or the paragraph ahead, and its last line. Each paragraph is measured once.
    fn block_ahead(&mut self, first: &str) -> (usize, &'a str) {
        let mut lines = self.rest.split_inclusive('\n');
        if first.starts_with('#') {
            let heading = lines.next().unwrap_or_default();
            let list = lines.next().filter(|line| attribute_list(line).is_some()).unwrap_or_default();
            return (heading.len() + list.len(), list);
        }
        if let Some((after, last)) = self.paragraph_end.filter(|(after, _)| *after < self.rest.len()) {
            return (self.rest.len() - after, last);
        }
        let (mut length, mut last) = (0, "");
        for line in lines.take_while(|line| !line.trim().is_empty() && Fence::opened_by(line).is_none()) {
            let is_first = length == 0;
            (length, last) = (length + line.len(), line.trim());
            if !is_first && attribute_list(line).is_some() {
                break;
            }
        }
        self.paragraph_end = Some((self.rest.len() - length, last));
        (length, last)
    }
}
