//! What each directive shows. One that is not known shows its content under its name.

use super::Parser;
use crate::format::rst::field;
use crate::reader::html;
use crate::scanning::{dedented, indented, outdented};
use crate::writer::{Element, code_span, label};

/// They show nothing, or what they show depends on how the site is built.
#[rustfmt::skip]
const UNSHOWN: [&str; 20] = [
    "contents", "currentmodule", "default-domain", "default-role", "highlightlang", "ifconfig", "index", "meta", "module",
    "only", "role", "sectionauthor", "sectnum", "tabularcolumns", "testcleanup", "testsetup", "title", "toctree", "todo",
    "todolist",
];
#[rustfmt::skip]
const OBJECTS: [&str; 16] = [
    "attribute", "class", "classmethod", "confval", "data", "decorator", "describe", "envvar", "exception", "function",
    "macro", "member", "method", "option", "property", "staticmethod",
];

impl Parser<'_, '_, '_> {
    pub(super) fn directive(&mut self, name: &str, argument: &str, body: &[&str]) -> Result<(), String> {
        let head = body.iter().take_while(|line| !line.trim().is_empty()).count();
        let first_option = body.iter().take(head).position(|line| field(line).is_some());
        let (lead, rest) = body.split_at(first_option.unwrap_or(0));
        let (options, content) = rest.split_at(first_option.map_or(0, |first| head - first));
        let options: Vec<_> =
            options.iter().filter_map(|line| field(line)).map(|(name, value)| (name, value.trim())).collect();
        let option = |wanted: &str| options.iter().find(|(name, _)| *name == wanted).map(|(_, value)| *value);
        let code = || dedented(content).join("\n").trim_start_matches('\n').to_owned();
        let name = name.rsplit(':').next().unwrap_or(name);
        let class =
            if matches!(name, "container" | "rst-class") { argument } else { option("class").unwrap_or_default() };
        let element = Element {
            name: name.to_owned(),
            attributes: vec![("class".to_owned(), class.to_owned())],
            self_closing: false,
        };
        match name {
            _ if UNSHOWN.contains(&name) || option("hide").is_some() => {}
            _ if element.is_hidden() => {
                self.document.note_if_private(&element);
                self.hides_next = name == "rst-class" && content.is_empty();
            }
            "highlight" => argument.clone_into(&mut self.highlight),
            "code" | "code-block" | "sourcecode" | "parsed-literal" | "code-tab" | "doctest" | "testcode"
            | "testoutput" | "mermaid" => {
                option("caption").into_iter().for_each(|caption| {
                    self.writer.paragraph(&label("", Some(&self.names.markdown(caption))).unwrap_or_default())
                });
                self.writer
                    .code(argument.split(' ').next().filter(|_| name.contains("code")).unwrap_or_default(), &code());
            }
            "math" => self.writer.code("math", [argument, &code()].join("\n").trim()),
            "raw" if argument == "html" => {
                self.document.nested(self.writer, |writer, document| html::write_fragment(&code(), writer, document))?
            }
            "raw" => {}
            "include" | "literalinclude" => {
                self.document.include_by_directive(name, argument, &options, self.writer)?
            }
            "image" | "figure" => {
                let alt = self.names.markdown(option("alt").unwrap_or_default()).replace(['[', ']'], "");
                let source = self.document.image(argument);
                self.writer.paragraph(&format!("![{alt}]({source})"));
                self.blocks(content)?;
            }
            "list-table" => self.list_table(argument, &dedented(content))?,
            "csv-table" => self.writer.code("csv", [option("header").unwrap_or_default(), &code()].join("\n").trim()),
            "autosummary" => {
                let names: Vec<_> =
                    content.iter().filter(|line| !line.trim().is_empty()).map(|line| code_span(line.trim())).collect();
                self.writer.paragraph(&format!("API reference: {}", names.join(", ")));
            }
            _ if name.starts_with("auto") => {
                self.writer.paragraph(&format!("API reference: {}", code_span(argument)));
                self.blocks(content)?;
            }
            _ if OBJECTS.contains(&name) => {
                let level = self.document.adornments.len().max(1) + 1;
                self.write_heading(level, &code_span(argument), argument.split(['(', ' ']).next().unwrap_or_default());
                for (fact, value) in options.iter().filter(|(name, _)| matches!(*name, "type" | "value" | "default")) {
                    self.writer.paragraph(&format!("{fact}: {}", code_span(value)));
                }
                self.blocks(content)?;
            }
            "tabs" | "tab-set" | "container" | "rst-class" | "glossary" | "grid" | "hlist" | "compound" => {
                self.blocks(content)?
            }
            "versionadded" | "versionchanged" | "versionremoved" | "deprecated" => {
                let (version, first) = argument.split_once(' ').unwrap_or((argument, ""));
                let verb = label(name.trim_start_matches("version"), None).unwrap_or_default().replace('*', "");
                self.writer.paragraph(&format!("**{verb} in version {}**", self.names.markdown(version)));
                self.blocks(&[&[first], lead, content].concat())?;
            }
            "attention" | "caution" | "danger" | "error" | "hint" | "important" | "note" | "seealso" | "tip"
            | "warning" => {
                self.writer.paragraph(&label(&name.replace("seealso", "see also"), None).unwrap_or_default());
                self.blocks(&[&[argument], lead, content].concat())?;
            }
            _ => {
                let kind =
                    if matches!(name, "rubric" | "topic" | "sidebar" | "dropdown" | "table") { "" } else { name };
                label(kind, Some(&self.names.markdown(argument)))
                    .into_iter()
                    .for_each(|label| self.writer.paragraph(&label));
                self.blocks(content)?;
            }
        }
        Ok(())
    }

    fn list_table(&mut self, title: &str, content: &[&str]) -> Result<(), String> {
        fn items<'t>(mut lines: &[&'t str]) -> Vec<Vec<&'t str>> {
            let mut items = Vec::new();
            while let Some((line, rest)) = lines.split_first() {
                let more;
                (more, lines) = indented(rest, 0);
                let text = line.strip_prefix(['*', '-', '+']).map(str::trim_start);
                items.extend(text.map(|text| {
                    [text].into_iter().chain(more.iter().map(|more| outdented(more, line.len() - text.len()))).collect()
                }));
            }
            items
        }
        label("", Some(&self.names.markdown(title))).into_iter().for_each(|label| self.writer.paragraph(&label));
        let rows = items(content).into_iter().map(|row| items(&row).into_iter().map(|cell| cell.join("\n")).collect());
        self.write_table(rows.collect())
    }
}
