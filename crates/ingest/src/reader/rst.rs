//! reStructuredText, with Sphinx's directives and roles.

mod directives;
mod inline;
mod names;
mod tables;

use serde_json::Value;

use super::sphinx::{Markup, id_of};
use crate::dialect::Dialect;
use crate::document::Document;
use crate::format::Format;
use crate::format::rst::{adornment, adornment_of, directive, field};
use crate::scanning::{dedented, group, indentation, indented, margin_of, outdented};
use crate::writer::Writer;

scopewell_page::patterns! {
    ITEM = r"\A(?:([-*+•])|\(?(?:[0-9]{1,9}|#|[a-z])[.)])(?: +|\z)";
    LABEL = r"\A\.\. +_(`[^`]+`|[^`]+): *\z";
    LINK_TARGET = r"\]\([^()]*\)";
    FOOTNOTE = r"\A\.\. +\[#?([^\]\s]*)\] +(.*)";
}

struct Parser<'d, 's> {
    writer: &'d mut Writer,
    document: &'d mut Document<'s>,
    /// A target that names the next heading.
    label: Option<String>,
    /// The language of literal blocks.
    highlight: String,
    /// A class that hides has been set for the next block.
    hides_next: bool,
    depth: usize,
}

const MAX_DEPTH: usize = 40;

/// A whole page, with what its site's configuration adds to every one.
pub(super) fn write_page(text: &str, writer: &mut Writer, document: &mut Document<'_>) -> Result<(), String> {
    names::define_shared(text, document);
    let [prolog, epilog] = ["rst_prolog", "rst_epilog"].map(|name| document.site_value(name).and_then(Value::as_str));
    for part in [prolog, Some(text), epilog].into_iter().flatten() {
        write_blocks(part, writer, document)?;
    }
    Ok(())
}

pub(super) fn write(text: &str, writer: &mut Writer, document: &mut Document<'_>) -> Result<(), String> {
    names::define(text, document);
    write_blocks(text, writer, document)
}

fn write_blocks(text: &str, writer: &mut Writer, document: &mut Document<'_>) -> Result<(), String> {
    let lines: Vec<_> = text.lines().collect();
    Parser { writer, document, label: None, highlight: String::new(), hides_next: false, depth: 0 }.blocks(&lines)
}

impl<'s> Markup<'s> for Parser<'_, 's> {
    const FORMAT: Format = Format::Rst;

    fn output(&mut self) -> (&mut Writer, &mut Document<'s>) {
        (self.writer, self.document)
    }

    fn phrase(&mut self, text: &str) -> Result<String, String> {
        inline::markdown(text, self.document)
    }

    fn blocks(&mut self, mut lines: &[&str]) -> Result<(), String> {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return Err(format!("its blocks are nested more than {MAX_DEPTH} deep"));
        }
        while let Some((line, rest)) = lines.split_first() {
            let line = line.trim_end();
            lines = match () {
                () if line.is_empty() => rest,
                () if std::mem::take(&mut self.hides_next) => {
                    indented(lines.split_at(lines.iter().take_while(|line| !line.trim().is_empty()).count()).1, 0).1
                }
                () if indentation(line) > 0 => {
                    let (quoted, rest) = indented(lines, 0);
                    self.blocks(&dedented(quoted))?;
                    rest
                }
                () if line == ".." || line.starts_with(".. ") || line.starts_with("__ ") => {
                    self.explicit(line, rest)?
                }
                () if let Some(rest) = self.table(lines)? => rest,
                () if let Some(rest) = self.heading(lines)? => rest,
                () if ITEM.is_match(line) => self.list(lines)?,
                () if let Some((name, first)) = field(line) => self.labelled(name, first, rest)?,
                () => self.paragraph(lines)?,
            };
        }
        self.depth -= 1;
        Ok(())
    }
}

impl Parser<'_, '_> {
    /// A directive, a target, a footnote or a comment.
    fn explicit<'l, 't>(&mut self, line: &str, rest: &'l [&'t str]) -> Result<&'l [&'t str], String> {
        if line == ".." && rest.first().is_none_or(|next| next.trim().is_empty()) {
            return Ok(rest);
        }
        let (body, after) = indented(rest, 0);
        if let Some((name, argument)) = directive(line) {
            self.directive(line, &name.to_lowercase(), argument, &dedented(body))?;
        } else if let Some(found) = LABEL.captures(line).filter(|_| body.is_empty()) {
            let name = group(&found, 1).trim_matches('`');
            self.document.label(name, self.writer);
            self.label = Some(id_of(name)).filter(|id| !id.is_empty());
        } else if let Some(found) = FOOTNOTE.captures(line) {
            self.labelled(&format!("[{}]", group(&found, 1)), group(&found, 2), rest)?;
        }
        Ok(after)
    }

    fn heading<'l, 't>(&mut self, lines: &'l [&'t str]) -> Result<Option<&'l [&'t str]>, String> {
        let (style, title, rest) = match lines {
            [over, title, under, rest @ ..]
                if let Some(mark) = adornment_of(title, over)
                    && !ITEM.is_match(over)
                    && adornment_of(title, under) == Some(mark)
                    && !title.trim().is_empty() =>
            {
                ((mark, true), title, rest)
            }
            [rule, rest @ ..] if adornment(rule).is_some() && rule.len() >= 4 => return Ok(Some(rest)),
            [title, under, rest @ ..]
                if let Some(mark) = adornment_of(title, under)
                    && under.trim_end().len() >= title.trim().chars().count().min(4) =>
            {
                ((mark, false), title, rest)
            }
            _ => return Ok(None),
        };
        let styles = &mut self.document.rst.adornments;
        let level = styles.iter().position(|known| *known == style).unwrap_or_else(|| {
            styles.push(style);
            styles.len() - 1
        });
        let title = self.phrase(title.trim())?;
        // A Sphinx site's own style of anchors names a heading that has no label.
        let by_title =
            || (self.document.dialect() != Dialect::Myst).then(|| id_of(&LINK_TARGET.replace_all(&title, "]")));
        let id = self.label.take().or_else(by_title).unwrap_or_default();
        self.document.rst.section_level = self.document.rst.outer_level + level + 1;
        self.writer.heading(self.document.rst.section_level, &title, &id);
        Ok(Some(rest))
    }

    fn list<'l, 't>(&mut self, mut lines: &'l [&'t str]) -> Result<&'l [&'t str], String> {
        let is_bulleted = |line: &str| ITEM.captures(line).map(|found| found.get(1).is_some());
        let kind = lines.first().and_then(|line| is_bulleted(line));
        let outer = self.writer.open_named(if kind == Some(true) { "ul" } else { "ol" });
        while let Some((line, rest)) =
            lines.split_first().filter(|(line, _)| line.trim().is_empty() || is_bulleted(line) == kind)
        {
            lines = rest;
            let Some(marker) = ITEM.find(line) else { continue };
            let more;
            (more, lines) = indented(rest, 0);
            let margin = marker.as_str().chars().count().min(margin_of(more));
            let item: Vec<_> = [line.split_at(marker.end()).1]
                .into_iter()
                .chain(more.iter().map(|line| outdented(line, margin)))
                .collect();
            let list = self.writer.open_named("li");
            self.blocks(&item)?;
            self.writer.close_to(list);
        }
        self.writer.close_to(outer);
        Ok(lines)
    }

    /// A field or a footnote: its name in bold, then its text.
    fn labelled<'l, 't>(&mut self, name: &str, first: &str, rest: &'l [&'t str]) -> Result<&'l [&'t str], String> {
        let (more, rest) = indented(rest, 0);
        let first = format!("**{name}:** {first}");
        self.blocks(&[&[first.as_str()], dedented(more).as_slice()].concat())?;
        Ok(rest)
    }

    fn paragraph<'l, 't>(&mut self, lines: &'l [&'t str]) -> Result<&'l [&'t str], String> {
        let is_doctest = lines.first().is_some_and(|line| line.starts_with(">>>"));
        let length =
            lines.iter().take_while(|line| !line.trim().is_empty() && (is_doctest || indentation(line) == 0)).count();
        let (own, rest) = lines.split_at(length);
        if is_doctest {
            self.writer.code("pycon", &own.join("\n"));
            return Ok(rest);
        }
        let text = own.iter().map(|line| line.trim().trim_start_matches("| ")).collect::<Vec<_>>().join(" ");
        let shown = text.strip_suffix("::").map_or(text.clone(), |lead| {
            if lead.is_empty() || lead.ends_with(' ') { lead.trim_end().to_owned() } else { format!("{lead}:") }
        });
        let shown = self.phrase(&shown)?;
        let is_term = length == 1 && !text.ends_with("::") && rest.first().is_some_and(|next| !next.trim().is_empty());
        self.label = None;
        if !shown.is_empty() {
            self.writer.paragraph(&if is_term { format!("**{}**", shown.replace("**", "")) } else { shown });
        }
        let (code, after) = indented(rest, 0);
        if !text.ends_with("::") || code.is_empty() {
            return Ok(rest);
        }
        self.writer.code(&self.highlight, dedented(code).join("\n").trim_start_matches('\n'));
        Ok(after)
    }
}
