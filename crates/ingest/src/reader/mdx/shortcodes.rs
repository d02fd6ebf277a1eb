//! Hugo's shortcodes.

use std::borrow::Cow;

use super::Scanner;
use super::shortcode_templates::{Inner, inner_in};
use crate::dialect::{Dialect, IncludeSyntax};
use crate::include::Include;
use crate::scanning::{dedented, group};
use crate::writer::{Element, code_span};

scopewell_page::patterns! {
    ESCAPED = r"(?s)\A(\{\{[<%])-?\s*?/\*(.*?)\*/\s*?-?([>%]\}\})";
    IN_CODE = r#"(\{\{[<%])/\*|\*/([>%]\}\})|\{\{[<%]-?\s*([\w/.-]+)\s*"?([^"\s{}]*)"?[^{}\n]*?[>%]\}\}"#;
    CLOSING = r"\{\{[<%]-?\s*/\s*([\w/.-]+)\s*-?[>%]\}\}";
    OTHER_SHORTCODE = r"(?i)\A\s*\{\{[<%]-?\s*[\w.-]*(?:tab|code|highlight)";
    /// Built in, or usual in themes, whose templates may not be in the tree.
    CODE_NAME = r"\A(?:highlight|code|code-?toggle|code[-_]?(?:block|snippet|sample)|prism|terminal|console|mermaid|goat|katex|math|plantuml)\z";
}

/// What a shortcode for code shows.
pub(super) struct Code {
    pub(super) language: String,
    pub(super) title: String,
    /// The label of the tab that it is in.
    pub(super) tab: String,
    pub(super) text: String,
}

impl Scanner<'_, '_, '_> {
    pub(super) fn shortcode(&mut self, opening: &str, closing: &str) -> Result<bool, String> {
        let start = self.rest;
        let Some(inside) = self.enclosed(opening, closing)? else { return Ok(false) };
        let source = start.split_at(start.len() - self.rest.len()).0;
        if let Some(text) = unescaped(source) {
            self.writer.text(&text.replace('\n', " "));
            return Ok(true);
        }
        let inside = inside.trim_matches(['-', ' ', '\n']);
        if let Some(name) = inside.strip_prefix('/') {
            self.writer.close(name.trim());
            return Ok(true);
        }
        let element = self.element(inside);
        let argument = element.first(&["0", "file", "path"]).unwrap_or_default();
        let includes = self.document.has_syntax(IncludeSyntax::Shortcode);
        match element.name.as_str() {
            "param" | "_param" => match self.document.parameter(argument) {
                Some(value) => {
                    let value = self.document.phrase(&value)?;
                    self.writer.text(&value);
                }
                None => self.needs_build(source),
            },
            "ref" | "relref" => {
                self.document.link_notes.names_file(argument);
                self.writer.text(argument);
            }
            "include" | "readfile" if includes && element.is_set("code") => {
                let language = element.first(&["lang"]).unwrap_or_default();
                self.document.include(&Include::code(argument, language, None), self.writer)?;
            }
            "include" | "readfile" if includes => self.document.include(&Include::text(argument), self.writer)?,
            "tabpane" => {
                self.tabs_hold_code = !element.is_set("text");
                self.writer.open(&element);
            }
            _ if element.self_closing => self.open(element, source),
            name => match self.inner_of(&element, opening) {
                Inner::Conditional => self.leave_out_inside(name, source),
                _ if element.is_hidden() => self.open(element, source),
                Inner::Code if let Some(code) = self.take_code(&element)? => self.write_code(&code),
                Inner::Code => {
                    let title = element.first(&["file", "filename"]).unwrap_or_default().to_owned();
                    self.open(element.with("title", &title), source);
                }
                Inner::Unshown => self.writer.open_hidden(name),
                Inner::Prose => self.open(element, source),
            },
        }
        Ok(true)
    }

    /// After the opening tag of a shortcode that has a closing one.
    pub(super) fn inner_of(&mut self, element: &Element, opening: &str) -> Inner {
        let name = element.name.as_str();
        let by_template = *self
            .shortcodes
            .entry(name.to_owned())
            .or_insert_with(|| self.document.shortcode_template(name).map(|template| inner_in(&template)));
        let is_code_tab = name == "tab" && self.tabs_hold_code && !element.is_set("text") && opening == "{{<";
        let is_given_code = is_code_tab || element.get("codelang").is_some() || element.get("code") == Some("true");
        match by_template {
            // Docsy's, whose condition is the site's `buildCondition`.
            _ if name == "conditional-text" => Inner::Conditional,
            Some(inner @ (Inner::Conditional | Inner::Unshown)) => inner,
            _ if is_given_code || CODE_NAME.is_match(name) => Inner::Code,
            // Its template shows both kinds, and the tests above tell which.
            _ if name == "tab" => Inner::Prose,
            Some(inner) => inner,
            None if self.seems_to_be_code(element) => Inner::Code,
            None => Inner::Prose,
        }
    }

    /// One such as `code-tabs` may only gather other shortcodes.
    fn seems_to_be_code(&self, element: &Element) -> bool {
        let names_code = element.name.to_lowercase().contains("code") || element.first(&["lang", "language"]).is_some();
        names_code && !OTHER_SHORTCODE.is_match(self.rest)
    }

    /// Reads to the end of a shortcode for code, unless it only frames a fence, as some themes' `code` does.
    pub(super) fn take_code(&mut self, element: &Element) -> Result<Option<Code>, String> {
        let name = element.name.as_str();
        let Some(closing) = CLOSING.captures_iter(self.rest).find(|found| group(found, 1) == name) else {
            return self.searched_in_vain(self.rest.len()).map(|()| None);
        };
        let inner = self.rest.split_at(closing.get_match().start()).0;
        if name != "highlight" && inner.trim_start().starts_with("```") {
            return self.searched_in_vain(inner.len()).map(|()| None);
        }
        self.skip(closing.get_match().end());
        let is_tab = matches!(name, "tab" | "card");
        let usual = if matches!(name, "mermaid" | "goat" | "math" | "plantuml" | "console") { name } else { "" };
        let language = element.first(&["lang", "language", "codelang", "0"]).unwrap_or(usual);
        let title = element.first(&["file", "filename", "title"]).filter(|_| !is_tab);
        let tab = element.first(&["header", "name", "title", "0"]).filter(|_| is_tab);
        Ok(Some(Code {
            language: language.split(' ').next().unwrap_or_default().to_lowercase(),
            title: title.unwrap_or_default().to_owned(),
            tab: tab.unwrap_or_default().to_owned(),
            text: self.with_shortcodes_resolved(inner)?.into_owned(),
        }))
    }

    fn write_code(&mut self, code: &Code) {
        if self.writer.is_mid_line() && !code.text.contains('\n') {
            return self.writer.text(&code_span(code.text.trim()));
        }
        self.writer.label("", &code.tab);
        let lines: Vec<_> = code.text.trim_start_matches('\n').trim_end().lines().collect();
        // In a list's item, the code has the item's indentation.
        let lines = if self.writer.indent() > 0 { dedented(&lines) } else { lines };
        self.writer.titled_code(&code.language, &code.title, &lines.join("\n"));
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

/// The shortcode that `{{</* name */>}}` is an example of.
pub(super) fn unescaped(source: &str) -> Option<String> {
    ESCAPED.captures(source).map(|found| found.extract::<3>().1.concat())
}
