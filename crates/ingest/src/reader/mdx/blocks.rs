//! Generators' syntax that takes whole lines: admonitions, tabs, includes and generated references.

use scopewell_page::markdown::Fence;

use super::Scanner;
use super::attribute_lists::attribute_list;
use crate::dialect::Dialect;
use crate::scanning::{group, indentation};
use crate::writer::{Element, code_span, label};

scopewell_page::patterns! {
    /// mkdocstrings and Hugging Face's doc-builder fill these in from source code.
    GENERATED = r"\A(?:::: +(\w+\.[\w.]+)|\[\[autodoc\]\] *(\S+)(?: +- .*)?)\z";
    /// On MkDocs sites, three colons mean nothing else.
    GENERATED_PACKAGE = r"\A::: +([\w.-]+)\z";
    COLONS = r#"\A:{3,} *(?:\{?([A-Za-z][\w-]*)\}? *(?:\[(.*)\]|([^{]*)) *(?:\{(?:.*title="([^"]*)")?.*\})?)?\z"#;
    SLASHES = r"\A/{3,}(?: +([A-Za-z][\w-]*) *(?:\| *(.*))?)?\z";
    SLASH_OPTION = r"\A {4}[\w-]+: ";
    INDENTING = r#"\A(?:(?:!!!|\?\?\?\+?) *([A-Za-z][\w-]*)[\w -]*|===[!+]* )(?: *"(.*)"|[^"]*)\z"#;
    ALERT = r"\A((?:> ?)+)\[!([A-Za-z]+)\][+-]? *(.*)\z";
    NO_TEXT = r#"(?i)\A(?:\[\[(?:toc|_toc_|open-in-colab)\]\]|\[toc\])\z"#;
}

const CONTAINER: &str = ":::";

impl Scanner<'_, '_, '_> {
    /// Whether an indented line is markup that its generator finds at any depth, and so not code.
    pub(super) fn is_block(&self, text: &str) -> bool {
        Fence::opened_by(text).is_some() || text.starts_with("[[autodoc]]")
    }

    pub(super) fn block(&mut self, indent: usize, text: &str) -> Result<bool, String> {
        if !text.starts_with([':', '[', '/', '!', '?', '=', '>', '{', '-', '<']) {
            return Ok(false);
        }
        if let Some(found) = GENERATED.captures(text).or_else(|| self.generated_package(text)) {
            self.take_line();
            self.needs_build(text);
            let mut names = vec![code_span(&[group(&found, 1), group(&found, 2)].concat())];
            while (indentation(self.peek_line()) > indent && !self.rest.is_empty())
                || self.peek_line().trim_start().starts_with("- ")
            {
                let member = self.take_line().trim().strip_prefix("- ").filter(|member| *member != "all");
                names.extend(member.map(code_span));
            }
            self.writer.paragraph(&format!("API reference: {}", names.join(", ")));
        } else if let Some(found) =
            COLONS.captures(text).or_else(|| SLASHES.captures(text).filter(|found| self.is_slash_block(found)))
        {
            self.take_line();
            while text.starts_with('/') && SLASH_OPTION.is_match(self.peek_line()) {
                self.take_line();
            }
            match group(&found, 1) {
                "" => self.writer.close(CONTAINER),
                kind => self.open_container(kind, &[group(&found, 2), group(&found, 3), group(&found, 4)].concat())?,
            }
        } else if let Some(found) = INDENTING.captures(text).filter(|found| found.iter().flatten().count() > 1) {
            self.take_line();
            self.indented.push((indent, self.writer.depth()));
            self.open_container(group(&found, 1), group(&found, 2))?;
        } else if let Some(found) = ALERT.captures(text) {
            self.skip(self.peek_line().trim_end().len() - group(&found, 3).len());
            self.writer.text(&format!("{}{} ", group(&found, 1), label(group(&found, 2), None).unwrap_or_default()));
            self.inline()?;
            self.writer.end_line();
        } else if let Some(include) = self.document.include_on(text) {
            self.take_line();
            self.document.include(&include, self.writer)?;
        } else if NO_TEXT.is_match(text) || attribute_list(text).is_some() {
            self.take_line();
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    fn generated_package<'t>(&self, text: &'t str) -> Option<regex::Captures<'t>> {
        let is_mkdocs = self.document.dialect() == Dialect::PythonMarkdown;
        GENERATED_PACKAGE.captures(text).filter(|_| is_mkdocs && !self.has_colon_blocks)
    }

    /// `/// word` could also be a comment from some code, written outside a fence.
    fn is_slash_block(&self, found: &regex::Captures<'_>) -> bool {
        group(found, 1).is_empty() || self.has_slash_blocks
    }

    fn open_container(&mut self, kind: &str, title: &str) -> Result<(), String> {
        let element = Element::named(kind);
        if element.is_hidden() {
            self.document.note_if_private(&element);
            self.writer.open_hidden(CONTAINER);
        } else {
            let is_wrapper = matches!(kind, "code-group" | "raw" | "v-pre" | "tabs" | "tab-set" | "html" | "grid");
            let title = self.document.phrase(title)?;
            self.writer.open_block(CONTAINER, label(kind, Some(&title)).filter(|_| !is_wrapper).as_deref());
            if kind == "v-pre" {
                self.writer.take_braces_as_text();
            }
        }
        Ok(())
    }
}
