//! Jekyll runs Liquid over a whole file, code included, before it reads any Markdown. So does this, as far as the
//! page and the site's configuration settle the result.

mod expressions;

use std::collections::{HashMap, HashSet};

use scopewell_page::paths;
use serde_json::Value;

use self::expressions::Variables;
use super::html;
use crate::document::{Document, NOT_AVAILABLE, link_between};
use crate::format::Format;
use crate::include::Include;
use crate::scanning::group;
use crate::writer::fence_around;

const MAX_NESTING: usize = 40;

scopewell_page::patterns! {
    OPENING = r"\{[{%]";
    END_OF_RAW = r"\{%-?\s*endraw\s*-?%\}";
    END_OF_COMMENT = r"\{%-?\s*endcomment\s*-?%\}";
    END_TAG = r"\{%-?\s*end(\w+)";
    PARAMETER = r#"([\w-]+)\s*=\s*("(?:[^"\\]|\\.)*"?|'(?:[^'\\]|\\.)*'?|\S+)"#;
    /// A file's name, which may have a variable in it.
    INCLUDED_FILE = r"\A(?:\{\{[^{}]*\}\}|\S)+";
    VARIABLE = r"\{\{([^{}]*)\}\}";
}

struct Template<'d, 's> {
    document: &'d mut Document<'s>,
    variables: &'d mut Variables,
    out: &'d mut String,
    blocks: Vec<Block>,
    /// The names of the tags that this text ends.
    paired: HashSet<String>,
}

/// A tag that is open.
struct Block {
    name: String,
    argument: String,
    /// Where its text begins in the output.
    start: usize,
    is_shown: bool,
    /// None of its later branches is shown.
    is_settled: bool,
}

pub(super) fn expand(text: &str, document: &mut Document<'_>) -> Result<String, String> {
    if document.page_value("render_with_liquid") == Some(&Value::Bool(false)) {
        return Ok(text.to_owned());
    }
    let mut out = String::with_capacity(text.len());
    run(text, &mut out, &mut Variables::default(), document)?;
    Ok(out)
}

fn run(text: &str, out: &mut String, variables: &mut Variables, document: &mut Document<'_>) -> Result<(), String> {
    let paired = END_TAG.captures_iter(text).map(|found| group(&found, 1).to_owned()).collect();
    let mut template = Template { document, variables, out, blocks: Vec::new(), paired };
    let mut rest = text;
    while let Some(opening) = OPENING.find(rest) {
        let (before, from_tag) = rest.split_at(opening.start());
        let closing = if opening.as_str() == "{{" { "}}" } else { "%}" };
        let Some((inside, after)) = from_tag.split_at(2).1.split_once(closing) else {
            return Err(format!("its Liquid has a {} that is never closed", opening.as_str()));
        };
        template.write(if inside.starts_with('-') { before.trim_end() } else { before });
        rest = if inside.ends_with('-') { after.trim_start() } else { after };
        let source = from_tag.split_at(inside.len() + 4).0;
        let inside = inside.trim_matches('-').trim();
        if closing == "}}" {
            template.output(inside, source)?;
        } else {
            rest = template.tag(inside, source, rest)?;
        }
    }
    template.write(rest);
    template.blocks.last().map_or(Ok(()), |block| Err(never_ended(&block.name)))
}

fn never_ended(name: &str) -> String {
    format!("its Liquid has a `{name}` that is never ended")
}

impl Template<'_, '_> {
    fn is_shown(&self) -> bool {
        self.blocks.last().is_none_or(|block| block.is_shown)
    }

    fn write(&mut self, text: &str) {
        if self.is_shown() {
            self.out.push_str(text);
        }
    }

    fn output(&mut self, expression: &str, source: &str) -> Result<(), String> {
        if !self.is_shown() {
            return Ok(());
        }
        match self.variables.text(expression, self.document)? {
            Some(text) => self.write(&text),
            None => self.document.needs_build(source),
        }
        Ok(())
    }

    /// Returns what is left of `rest`, the text after the tag.
    fn tag<'t>(&mut self, inside: &str, source: &str, rest: &'t str) -> Result<&'t str, String> {
        let (name, argument) = inside.split_once(char::is_whitespace).unwrap_or((inside, ""));
        let argument = argument.trim();
        match name {
            "raw" | "comment" => {
                let end = if name == "raw" { &END_OF_RAW } else { &END_OF_COMMENT }.find(rest);
                let end = end.ok_or_else(|| never_ended(name))?;
                self.write(if name == "raw" { rest.split_at(end.start()).0 } else { "" });
                let after = rest.split_at(end.end()).1;
                return Ok(if end.as_str().ends_with("-%}") { after.trim_start() } else { after });
            }
            "elsif" | "else" => self.branch(name, argument, source)?,
            _ if let Some(opened) = name.strip_prefix("end") => self.end(opened)?,
            _ if self.paired.contains(name) || matches!(name, "if" | "unless" | "for" | "case" | "capture") => {
                self.begin(name, argument, source)?;
            }
            _ if !self.is_shown() || name.starts_with('#') => {}
            "assign" => {
                let (variable, expression) = argument.split_once('=').unwrap_or((argument, ""));
                let value = self.variables.value(expression, self.document)?;
                self.variables.assigned.insert(variable.trim().to_owned(), value);
            }
            "include" | "include_cached" | "include_relative" => self.include(name, argument, source)?,
            "link" => self.link(argument, source)?,
            "post_url" => self.link(&format!("_posts/{}.md", argument.trim_start_matches('/')), source)?,
            _ => self.document.needs_build(source),
        }
        Ok(rest)
    }

    fn begin(&mut self, name: &str, argument: &str, source: &str) -> Result<(), String> {
        if self.blocks.len() >= MAX_NESTING {
            return Err(format!("its Liquid tags are nested more than {MAX_NESTING} deep"));
        }
        let (is_shown, is_settled) = match name {
            _ if !self.is_shown() => (false, true),
            "if" | "unless" => self.decide(argument, name == "if", source)?,
            _ if matches!(name, "for" | "case" | "tablerow") || name.starts_with("if") => {
                self.document.needs_build(source);
                (false, true)
            }
            "capture" | "highlight" => (true, true),
            // A plugin's tag is read as a component of the same name.
            _ => {
                let title = argument.trim_matches(['"', '\'']);
                let attribute = if title.contains('=') { "data" } else { "title" };
                self.write(&format!("<{name} {attribute}=\"{}\">", html_escape::encode_double_quoted_attribute(title)));
                (true, true)
            }
        };
        let (name, argument) = (name.to_owned(), argument.to_owned());
        self.blocks.push(Block { name, argument, start: self.out.len(), is_shown, is_settled });
        Ok(())
    }

    /// Whether a branch is shown, and whether those after it are ruled out. If that is not known, none is shown.
    fn decide(&mut self, condition: &str, wanted: bool, source: &str) -> Result<(bool, bool), String> {
        let Some(holds) = self.variables.holds(condition, self.document)? else {
            self.document.needs_build(source);
            return Ok((false, true));
        };
        Ok((holds == wanted, holds == wanted))
    }

    fn branch(&mut self, name: &str, condition: &str, source: &str) -> Result<(), String> {
        let Some(mut block) = self.blocks.pop() else { return Ok(()) };
        (block.is_shown, block.is_settled) = match name {
            _ if block.is_settled => (false, true),
            "else" => (true, true),
            _ => self.decide(condition, true, source)?,
        };
        self.blocks.push(block);
        Ok(())
    }

    fn end(&mut self, name: &str) -> Result<(), String> {
        let Some(block) = self.blocks.pop_if(|block| block.name == name) else {
            return Err(format!("its Liquid has an `end{name}` that ends nothing"));
        };
        match name {
            "capture" if block.is_shown => {
                let text = self.out.split_off(block.start);
                self.variables.assigned.insert(block.argument, Some(text.into()));
            }
            "highlight" if block.is_shown => {
                let code = self.out.split_off(block.start);
                self.write_code(block.argument.split(' ').next().unwrap_or_default(), &code)?;
            }
            _ if !block.is_shown || matches!(name, "if" | "unless") => {}
            _ => self.write(&format!("</{name}>")),
        }
        Ok(())
    }

    fn write_code(&mut self, language: &str, code: &str) -> Result<(), String> {
        let code = code.trim_start_matches('\n').trim_end();
        if Format::by_name(self.document.page_file()) == Some(Format::Html) {
            let markup = html::code_markup(language, "", code);
            self.document.spend(markup.len() - code.len())?;
            self.write(&markup);
            return Ok(());
        }
        let margin = self.out.len() - self.out.trim_end_matches([' ', '\t']).len();
        let starts_line = self.out.len() == margin || self.out.trim_end_matches([' ', '\t']).ends_with('\n');
        let (lead, margin) = if starts_line { ("", " ".repeat(margin)) } else { ("\n", String::new()) };
        let fence = fence_around(code);
        self.document.spend(margin.len() + 2 * fence.len())?;
        self.write(&format!("{lead}{fence}{language}\n{code}\n{margin}{fence}\n"));
        Ok(())
    }

    /// The name that a tag gives, with the values of any variables in it.
    fn file_name(&mut self, written: &str, source: &str) -> Result<Option<String>, String> {
        let (mut name, mut copied) = (String::new(), 0);
        for found in VARIABLE.captures_iter(written) {
            let Some(value) = self.variables.text(group(&found, 1), self.document)? else {
                self.document.needs_build(source);
                return Ok(None);
            };
            name.extend([written.get(copied..found.get_match().start()).unwrap_or_default(), &value]);
            copied = found.get_match().end();
        }
        name.push_str(written.get(copied..).unwrap_or_default());
        Ok(Some(name.trim_matches(['"', '\'']).to_owned()))
    }

    /// A link to a file, as seen from the page. Whether the file is there has no effect.
    fn link(&mut self, written: &str, source: &str) -> Result<(), String> {
        let Some(file) = self.file_name(written, source)? else { return Ok(()) };
        let base = self.document.site_value("site.baseurl").and_then(Value::as_str).unwrap_or_default();
        let floor = self.blocks.last().map_or(0, |block| block.start);
        if let Some(kept) = self.out.strip_suffix(base).map(str::len).filter(|kept| *kept >= floor) {
            self.out.truncate(kept);
        }
        let file = format!("{}{}", self.document.site_folder(), file.trim_start_matches('/'));
        let is_page = matches!(paths::extension(&file).as_str(), "md" | "markdown" | "html");
        let target = if is_page { paths::without_extension(&file) } else { &file };
        let link = link_between(self.document.page_file(), target).replace(' ', "%20");
        self.document.link_notes.names_file(&link);
        self.write(&link);
        Ok(())
    }

    fn include(&mut self, tag: &str, argument: &str, source: &str) -> Result<(), String> {
        let (written, parameters) = argument.split_at(INCLUDED_FILE.find(argument).map_or(0, |file| file.end()));
        let Some(name) = self.file_name(written, source)? else { return Ok(()) };
        let folder = self.document.site_value("site.includes_dir").and_then(Value::as_str).unwrap_or("_includes");
        let reference = if tag == "include_relative" { name } else { format!("/{folder}/{name}") };
        let Some((file, text)) = self.document.excerpt(&Include::text(&reference))? else {
            self.write(NOT_AVAILABLE);
            return Ok(());
        };
        let mut given = HashMap::new();
        for found in PARAMETER.captures_iter(parameters) {
            given.insert(group(&found, 1).to_owned(), self.variables.value(group(&found, 2), self.document)?);
        }
        let outer = std::mem::replace(&mut self.variables.parameters, given);
        let text = text.trim_end_matches('\n');
        self.document.inside(file, true, |document| run(text, self.out, self.variables, document))?;
        self.variables.parameters = outer;
        Ok(())
    }
}
