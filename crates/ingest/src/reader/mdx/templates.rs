//! Jinja, Liquid, Go and Vue templates. What only running them could give is left out.

use super::Scanner;
use crate::dialect::{Dialect, IncludeSyntax};
use crate::document::scalar;
use crate::scanning::group;
use crate::writer::Element;

scopewell_page::patterns! {
    ARGUMENT = r#"(?:([\w-]+)\s*=\s*)?(?:"((?:[^"\\]|\\.)*)"|`([^`]*)`|'([^']*)'|(\S+))"#;
    STATEMENT = r"\A\{%-?\s*(\w+)";
    VARIABLE = r"\A\{\{ *([\w.]+) *\}\}";
    /// These are plainly Jekyll's, and without its configuration they have no value.
    JEKYLL = r"\A\{(?:\{ *(?:site|page)\.[^{}\n]*\}|% *(?:link|post_url) [^{}\n]*%)\}";
    END_OF_HIGHLIGHT = r"\{%-?\s*endhighlight\s*-?%\}";
    /// mdBook's title for the browser's tab.
    BOOK_TITLE = r"\A\{\{ *#title [^{}\n]*\}\}";
    /// `{{ name }}` is text unless the page is a template; these forms say that it is.
    GO_ACTION = r"\A\{\{-?\s*(?:[$.]\w|/\*|(?:if|else|end|with|range|printf|partial)\b)";
}

impl Scanner<'_, '_, '_> {
    /// At `{`.
    pub(super) fn template(&mut self) -> Result<bool, String> {
        if self.is_raw() || self.writer.braces_are_text() {
            return Ok(false);
        }
        match self.rest.as_bytes() {
            [_, b'{', b'<', ..] => self.shortcode("{{<", ">}}"),
            [_, b'{', b'%', ..] => self.shortcode("{{%", "%}}"),
            [_, b'{', b'#', ..]
                if let Some(include) = self
                    .peek_line()
                    .split_inclusive("}}")
                    .next()
                    .and_then(|text| self.document.include_on(text).zip(Some(text))) =>
            {
                self.skip(include.1.len());
                self.document.include(&include.0, self.writer).map(|()| true)
            }
            [_, b'{', ..] if let Some(title) = BOOK_TITLE.find(self.rest) => Ok(!self.skip(title.len()).is_empty()),
            [_, b'{', ..] if self.document.dialect() == Dialect::VitePress => self.vue_expression(),
            [_, b'{', ..] if self.document.is_myst && self.substitution()? => Ok(true),
            [_, b'{', ..] if self.is_template || (self.document.is_included() && GO_ACTION.is_match(self.rest)) => {
                let start = self.rest;
                let Some(expression) = self.enclosed("{{", "}}")? else { return Ok(false) };
                if expression.trim_start_matches(['-', ' ']).starts_with("/*") {
                    return Ok(true);
                }
                self.write_value(self.document.parameter(expression.trim()), start)
            }
            [_, b'{', ..] if let Some(value) = self.macro_value() => {
                let start = self.rest;
                self.enclosed("{{", "}}")?;
                self.write_value(Some(value), start)
            }
            [_, b'{' | b'%', ..]
                if !self.is_template
                    && let Some(found) = JEKYLL.find(self.rest) =>
            {
                self.needs_build(found.as_str());
                Ok(false)
            }
            [_, b'%', ..] => self.statement(),
            [_, b'#', b' ' | b'\n' | b'-', ..] => Ok(self.enclosed("{#", "#}")?.is_some()),
            _ => Ok(false),
        }
    }

    /// At `{{`, a value from the `extra` of a MkDocs site, which its macros plugin would put there.
    fn macro_value(&self) -> Option<String> {
        let found = VARIABLE.captures(self.rest).filter(|_| self.document.dialect() == Dialect::PythonMarkdown)?;
        scalar(self.document.site_value(group(&found, 1).trim_start_matches("config.extra."))?)
    }

    /// At `{{`, in a page that Vue renders.
    fn vue_expression(&mut self) -> Result<bool, String> {
        let start = self.rest;
        let Some(expression) = self.enclosed("{{", "}}")? else { return Ok(false) };
        let expression = expression.trim();
        let literal = ['"', '\''].into_iter().find_map(|quote| expression.strip_prefix(quote)?.strip_suffix(quote));
        let field = expression.strip_prefix("$frontmatter.").and_then(|name| scalar(self.document.page_value(name)?));
        self.write_value(literal.map(str::to_owned).or(field), start)
    }

    /// Writes the value of the expression that began at `start` and has just been read, if it is known.
    fn write_value(&mut self, value: Option<String>, start: &str) -> Result<bool, String> {
        match value {
            Some(value) => {
                self.document.spend(value.len())?;
                self.writer.plain_text(&value);
            }
            None => self.needs_build(start.split_at(start.len() - self.rest.len()).0),
        }
        Ok(true)
    }

    fn statement(&mut self) -> Result<bool, String> {
        let Some(name) = STATEMENT.captures(self.rest).map(|found| group(&found, 1)) else { return Ok(false) };
        // With no statement closed anywhere, this is more likely prose about templates than a template.
        let is_include = matches!(name, "include" | "include_relative");
        if !(self.is_template || name == "include")
            || (is_include && !self.document.has_syntax(IncludeSyntax::Statement))
        {
            return Ok(false);
        }
        let start = self.rest;
        let Some(inside) = self.enclosed("{%", "%}")? else { return Ok(false) };
        let source = start.split_at(start.len() - self.rest.len()).0;
        let element = self.element(inside.trim_matches(['-', ' ', '\n']));
        let argument = element.first(&["0"]).unwrap_or_default();
        match name {
            _ if is_include => self.document.include(&self.include_of(&element), self.writer)?,
            "highlight" if self.closed.contains(name) => {
                let Some(end) = END_OF_HIGHLIGHT.find(self.rest) else {
                    return self.searched_in_vain(self.rest.len()).map(|()| true);
                };
                let code = self.skip(end.end()).split_at(end.start()).0;
                self.writer.code(argument, code.trim_start_matches('\n').trim_end());
            }
            "macro" | "capture" | "comment" if self.closed.contains(name) => self.writer.open_hidden(name),
            // Whether the site shows a branch cannot be known, so none is shown.
            "if" | "unless" | "for" | "case" if self.closed.contains(name) => {
                self.needs_build(source);
                self.writer.open_hidden(name);
            }
            "assign" | "set" | "import" | "from" | "load" | "raw" => {}
            _ => match name.strip_prefix("end") {
                Some(opened) => self.writer.close(opened),
                None => self.open(element, source),
            },
        }
        Ok(true)
    }

    pub(super) fn element(&self, inside: &str) -> Element {
        let (inside, ends_itself) = match inside.strip_suffix('/') {
            Some(inside) if inside.ends_with([' ', '"']) => (inside, true),
            _ => (inside, false),
        };
        let (name, arguments) = inside.split_once(char::is_whitespace).unwrap_or((inside, ""));
        let attributes = ARGUMENT.captures_iter(arguments).enumerate().map(|(position, found)| {
            let key = found.get(1).map_or_else(|| position.to_string(), |key| key.as_str().to_owned());
            (key, [2, 3, 4, 5].map(|number| group(&found, number)).concat())
        });
        Element {
            name: name.to_owned(),
            attributes: attributes.collect(),
            self_closing: ends_itself || !self.closed.contains(name),
        }
    }
}
