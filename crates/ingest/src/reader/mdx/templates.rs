//! Hugo's shortcodes, and Jinja, Liquid and Go templates. What only running them could give is left out.

use super::Scanner;
use crate::include::Include;
use crate::scanning::group;
use crate::writer::Element;

crate::patterns! {
    ARGUMENT = r#"(?:([\w-]+)\s*=\s*)?(?:"((?:[^"\\]|\\.)*)"|`([^`]*)`|'([^']*)'|(\S+))"#;
    STATEMENT = r"\A\{%-?\s*(\w+)";
    /// `{{ name }}` is text unless the page is a template; these forms say that it is.
    GO_ACTION = r"\A\{\{-?\s*(?:[$.]\w|/\*|(?:if|else|end|with|range|printf|partial)\b)";
}

impl Scanner<'_, '_, '_> {
    /// At `{`.
    pub(super) fn template(&mut self) -> Result<bool, String> {
        match self.rest.as_bytes() {
            [_, b'{', b'<', ..] => self.shortcode("{{<", ">}}"),
            [_, b'{', b'%', ..] => self.shortcode("{{%", "%}}"),
            [_, b'{', b'#', ..]
                if let Some(include) = self
                    .peek_line()
                    .split_inclusive("}}")
                    .next()
                    .and_then(|text| Include::on_line(text).zip(Some(text))) =>
            {
                self.skip(include.1.len());
                self.document.include(&include.0, self.writer).map(|()| true)
            }
            [_, b'{', ..] if self.is_template || (self.document.is_included() && GO_ACTION.is_match(self.rest)) => {
                let expression = self.enclosed("{{", "}}")?;
                self.writer
                    .plain_text(&expression.and_then(|name| self.document.parameter(name.trim())).unwrap_or_default());
                Ok(expression.is_some())
            }
            [_, b'%', ..] => self.statement(),
            [_, b'#', b' ' | b'\n' | b'-', ..] => Ok(self.enclosed("{#", "#}")?.is_some()),
            _ => Ok(false),
        }
    }

    fn shortcode(&mut self, opening: &str, closing: &str) -> Result<bool, String> {
        let Some(inside) = self.enclosed(opening, closing)? else { return Ok(false) };
        let inside = inside.trim_matches(['-', ' ', '\n']);
        if let Some(quoted) = inside.strip_prefix("/*").and_then(|rest| rest.strip_suffix("*/")) {
            self.writer.text(&[opening, &quoted.replace('\n', " "), closing].concat());
            return Ok(true);
        }
        if let Some(name) = inside.strip_prefix('/') {
            self.writer.close(name.trim());
            return Ok(true);
        }
        let element = self.element(inside);
        let argument = element.first(&["0", "file", "path"]).unwrap_or_default();
        let language = element.first(&["lang"]).unwrap_or(argument).to_lowercase();
        match element.name.as_str() {
            "param" | "_param" => {
                let value = self.document.parameter(argument).unwrap_or_default();
                let value = self.document.phrase(&value)?;
                self.writer.text(&value);
            }
            "ref" | "relref" => self.writer.text(argument),
            "include" | "readfile" => self.document.include(&Include::text(argument), self.writer)?,
            "tabpane" => {
                self.tabs_hold_code = !element.is_set("text");
                self.writer.open(&element);
            }
            name if !element.self_closing
                && (name == "highlight"
                    || (name == "tab" && self.tabs_hold_code && !element.is_set("text") && opening == "{{<")) =>
            {
                self.writer.open(&element);
                let (code, rest) = self.rest.split_at(self.closing_shortcode(name)?);
                self.writer.code(&language, code.trim_start_matches('\n').trim_end());
                self.rest = rest;
            }
            _ => self.document.open(element, self.writer),
        }
        Ok(true)
    }

    fn closing_shortcode(&mut self, name: &str) -> Result<usize, String> {
        let closes = |after: &str| {
            after
                .trim_start_matches(['{', '<', '%', ' '])
                .strip_prefix('/')
                .is_some_and(|rest| rest.trim_start().starts_with(name))
        };
        let found = self
            .rest
            .match_indices("{{")
            .map(|(offset, _)| offset)
            .find(|&offset| closes(self.rest.split_at(offset).1));
        found.map_or_else(|| self.searched_in_vain(self.rest.len()).map(|()| 0), Ok)
    }

    fn statement(&mut self) -> Result<bool, String> {
        let Some(name) = STATEMENT.captures(self.rest).map(|found| group(&found, 1)) else { return Ok(false) };
        // With no statement closed anywhere, this is more likely prose about templates than a template.
        if !(self.is_template || name == "include") {
            return Ok(false);
        }
        let Some(inside) = self.enclosed("{%", "%}")? else { return Ok(false) };
        let element = self.element(inside.trim_matches(['-', ' ', '\n']));
        match name {
            "raw" | "endraw" => {}
            "include" | "include_relative" => {
                self.document.include(&Include::text(element.first(&["0"]).unwrap_or_default()), self.writer)?
            }
            // Whether the site shows a branch cannot be known, so none is shown.
            "if" | "unless" | "for" | "case" | "macro" | "capture" | "comment" if self.closed.contains(name) => {
                self.writer.open_hidden(name)
            }
            _ => match name.strip_prefix("end") {
                Some(opened) => self.writer.close(opened),
                None if self.closed.contains(name) => self.document.open(element, self.writer),
                None => {}
            },
        }
        if name == "raw"
            && let Some(end) = self.rest.find("endraw").and_then(|end| self.rest.split_at(end).0.rfind("{%"))
        {
            let raw = self.skip(end).replace("{%", "{\\%").replace("{{", "{\\{");
            self.document.nested(self.writer, |writer, document| super::write(&raw, writer, document))?;
        }
        Ok(true)
    }

    fn element(&self, inside: &str) -> Element {
        let (inside, ends_itself) = inside.strip_suffix(" /").map_or((inside, false), |inside| (inside, true));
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
