//! Hugo's shortcodes.

use std::borrow::Cow;

use super::Scanner;
use crate::dialect::Dialect;
use crate::include::Include;
use crate::scanning::{dedented, group};
use crate::writer::{Element, code_span};

crate::patterns! {
    ESCAPED = r"(?s)\A(\{\{[<%])-?\s*?/\*(.*?)\*/\s*?-?([>%]\}\})";
    IN_CODE = r#"(\{\{[<%])/\*|\*/([>%]\}\})|\{\{[<%]-?\s*([\w/.-]+)\s*"?([^"\s{}]*)"?[^{}\n]*?[>%]\}\}"#;
    CLOSING = r"\{\{[<%]-?\s*/\s*([\w/.-]+)\s*-?[>%]\}\}";
    /// Built in, or usual in themes, whose templates may not be in the tree.
    CODE_NAME = r"\A(?:highlight|code|code-?toggle|code[-_]?(?:block|snippet|sample)|prism|terminal|console|mermaid|goat|katex|math|plantuml)\z";
    SHOWS_INNER_AS_CODE = r"(?s)[hH]ighlight\b[^{}]*\.Inner|\.Inner[^{}]*\|\s*(?:transform\.H|h)ighlight|<(?:pre|code)\b[^{]*\{\{[^{}]*\.Inner";
    /// Hugo refuses a closing tag unless the template names `.Inner`, so a comment's template does only that.
    UNUSED_INNER = r"\{\{-?\s*(?:if\s+\.Inner|\$_\w*\s*:?=\s*\.Inner|/\*.*?\*/|end)\s*-?\}\}";
}

/// What a shortcode does with the text between its tags.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Inner {
    Prose,
    Code,
    Unshown,
}

impl Scanner<'_, '_, '_> {
    pub(super) fn shortcode(&mut self, opening: &str, closing: &str) -> Result<bool, String> {
        let start = self.rest;
        let Some(inside) = self.enclosed(opening, closing)? else { return Ok(false) };
        let source = start.split_at(start.len() - self.rest.len()).0;
        if let Some(found) = ESCAPED.captures(source) {
            self.writer.text(&found.extract::<3>().1.concat().replace('\n', " "));
            return Ok(true);
        }
        let inside = inside.trim_matches(['-', ' ', '\n']);
        if let Some(name) = inside.strip_prefix('/') {
            self.writer.close(name.trim());
            return Ok(true);
        }
        let element = self.element(inside);
        let argument = element.first(&["0", "file", "path"]).unwrap_or_default();
        match element.name.as_str() {
            "param" | "_param" => match self.document.parameter(argument) {
                Some(value) => {
                    let value = self.document.phrase(&value)?;
                    self.writer.text(&value);
                }
                None => self.needs_build(source),
            },
            "ref" | "relref" => self.writer.text(argument),
            "include" | "readfile" if element.is_set("code") => {
                let language = element.first(&["lang"]).unwrap_or_default();
                self.document.include(&Include::code(argument, language, None), self.writer)?;
            }
            "include" | "readfile" => self.document.include(&Include::text(argument), self.writer)?,
            "tabpane" => {
                self.tabs_hold_code = !element.is_set("text");
                self.writer.open(&element);
            }
            _ if element.self_closing || element.is_hidden() => self.open(element, source),
            name => match self.inner_of(&element, opening) {
                Inner::Code => self.code_shortcode(element, source)?,
                Inner::Unshown => self.writer.open_hidden(name),
                Inner::Prose => self.open(element, source),
            },
        }
        Ok(true)
    }

    fn inner_of(&mut self, element: &Element, opening: &str) -> Inner {
        let name = element.name.as_str();
        let is_code_tab = name == "tab" && self.tabs_hold_code && !element.is_set("text") && opening == "{{<";
        if is_code_tab || element.get("codelang").is_some() || element.get("code") == Some("true") {
            return Inner::Code;
        }
        if let Some(known) = self.shortcodes.get(name) {
            return *known;
        }
        let folders = ["layouts/_shortcodes", "layouts/shortcodes"];
        let template = folders.iter().find_map(|folder| self.document.template(&format!("{folder}/{name}.html")));
        let inner = match template {
            Some(template) if SHOWS_INNER_AS_CODE.is_match(&template) && !template.contains("markdownify") => {
                Inner::Code
            }
            Some(template) if UNUSED_INNER.replace_all(&template, "").trim().is_empty() => Inner::Unshown,
            _ if CODE_NAME.is_match(name) => Inner::Code,
            _ => Inner::Prose,
        };
        self.shortcodes.insert(name.to_owned(), inner);
        inner
    }

    fn code_shortcode(&mut self, element: Element, source: &str) -> Result<(), String> {
        let name = element.name.as_str();
        let Some(closing) = CLOSING.captures_iter(self.rest).find(|found| group(found, 1) == name) else {
            return self.searched_in_vain(self.rest.len());
        };
        let inner = self.rest.split_at(closing.get_match().start()).0;
        // Some themes' `code` only frames a fence.
        if name != "highlight" && inner.trim_start().starts_with("```") {
            let title = element.first(&["file", "filename"]).unwrap_or_default().to_owned();
            self.searched_in_vain(inner.len())?;
            self.open(element.with("title", &title), source);
            return Ok(());
        }
        self.skip(closing.get_match().end());
        let code = self.with_shortcodes_resolved(inner)?;
        if self.writer.is_mid_line() && !code.contains('\n') {
            self.writer.text(&code_span(code.trim()));
            return Ok(());
        }
        let is_tab = matches!(name, "tab" | "card");
        let usual = if matches!(name, "mermaid" | "goat" | "math" | "plantuml" | "console") { name } else { "" };
        let language = element.first(&["lang", "language", "codelang", "0"]).unwrap_or(usual).to_lowercase();
        let title = element.first(&["file", "filename", "title"]).filter(|_| !is_tab).unwrap_or_default();
        if is_tab {
            self.writer.label("", element.first(&["header", "name", "title", "0"]).unwrap_or_default());
        }
        let lines: Vec<_> = code.trim_start_matches('\n').trim_end().lines().collect();
        // In a list's item, the code has the item's indentation.
        let lines = if self.writer.indent() > 0 { dedented(&lines) } else { lines };
        self.writer.titled_code(language.split(' ').next().unwrap_or_default(), title, &lines.join("\n"));
        Ok(())
    }

    /// Hugo runs shortcodes even in code, and shows an escaped one without its `/*` and `*/`.
    pub(super) fn with_shortcodes_resolved<'c>(&mut self, code: &'c str) -> Result<Cow<'c, str>, String> {
        if self.document.dialect() != Dialect::Hugo || !(code.contains("{{") || code.contains("}}")) {
            return Ok(code.into());
        }
        let (mut resolved, mut copied) = (String::new(), 0);
        for found in IN_CODE.captures_iter(code) {
            let (source, argument) = (found.get_match().as_str(), group(&found, 4));
            let text = match group(&found, 3) {
                "" => Some([1, 2].map(|number| group(&found, number)).concat()),
                "param" | "_param" => self.document.parameter(argument),
                "include" | "readfile" => self.document.code_of(&Include::code(argument, "", None), self.writer)?,
                _ => None,
            };
            if text.is_none() {
                self.needs_build(source);
            }
            let text = text.as_deref().unwrap_or(source);
            self.document.spend(text.len())?;
            resolved
                .extend([code.get(copied..found.get_match().start()).unwrap_or_default(), text.trim_end_matches('\n')]);
            copied = found.get_match().end();
        }
        Ok((resolved + code.get(copied..).unwrap_or_default()).into())
    }
}
