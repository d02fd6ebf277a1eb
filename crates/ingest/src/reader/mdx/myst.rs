//! MyST, the Markdown of Sphinx and Jupyter Book: comments, labels, directives, roles and substitutions.

use memchr::memchr;
use scopewell_page::markdown::{Kind, lines};
use serde_json::Value;

use super::Scanner;
use crate::dialect::Dialect;
use crate::document::{Document, scalar};
use crate::format::Format;
use crate::reader::sphinx::{self, Directive, Markup, continue_option, id_of, write_directive};
use crate::scanning::{group, indentation, outdented};
use crate::writer::Writer;

const REMOVED_CELL: &str = "+++";

scopewell_page::patterns! {
    DIRECTIVE = r"\A\{([a-zA-Z][\w:.-]*)\}\s*(.*)";
    /// Directives that no other generator's fences could be taken for.
    KNOWN_DIRECTIVE = r"(?x)\A[\ \t]*(?:`{3,}|~{3,}|:{3,})\ ?\{(?:
        admonition | attention | caution | danger | error | hint | important | note | seealso | tip | warning | todo
      | code | code-block | code-cell | sourcecode | literalinclude | include | eval-rst | raw | only | ifconfig | toctree
      | contents | index | image | figure | list-table | csv-table | table | dropdown | tab-set | tab-item | grid | card
      | glossary | rubric | margin | version\w+ | deprecated | auto\w+ | py:\w+ )\}";
    LONE_LABEL = r"\A\([\w:/.\ -]+\)=\s*\z";
    OTHER_SIGN = r"\A\+\+\+ \{.*\}\s*\z|(?:\A|[\s(])\{(?:ref|doc|term|numref|py:\w+)\}`";
    COLON_FENCE = r"\A(:{3,}) ?(\{[a-zA-Z].*)";
    COMMENT = r"\A(?:> *|[-*+] +|[0-9]{1,9}[.)] +)*%";
    LABEL = r"\A\(([^()]+)\)=\z";
    BREAK = r"\A(?:(?:\+ *){3,}(.*)|\^{3,})\z";
    BARE_BREAK = r"\A\+{3}(?: +\{.*)?\z";
    REMOVES_CELL = r"\bremove[-_](?:cell|input)\b";
    OPTION = r"\A\s*:([\w-]+):(?:\s*(.*))?\z";
    YAML_OPTION = r#"\A["']?([\w-]+)["']?\s*:(?:\s+(.*))?\z"#;
    YAML_RULE = r"\A\s*-{3,}\s*\z";
    ROLE = r"\A\{([a-zA-Z][\w:+.-]*)\}(?:``((?:[^`\n]|`[^`\n])+)``|`([^`\n]+(?:\n[^`\n]+)?)`)";
    KNOWN_ROLE = r"\A(?:py:)?(?:ref|doc|class|func|meth|mod|attr|term|data|obj|exc|file|sub|sup)\z";
    SUBSTITUTION = r"\A\{\{\s*([^{}\n]*(?:\{\}[^{}\n]*)*?)\s*\}\}";
    NAME = r"\A\w+\z";
    UNTITLED_LINK = r"\A(?:\[\]\((?:project:)?([^()\s]+)\)|<project:([^<>\s]+)>)";
    LINK_TO_LABEL = r"\A\]\((?:project:)?#?([^()\s]+)\)";
}

/// Notes how far a page shows itself to be MyST, though no configuration says so.
pub(super) fn look_for_signs(text: &str, document: &mut Document<'_>) {
    let may_be_myst = matches!(document.dialect(), Dialect::Unknown | Dialect::CommonMark | Dialect::Liquid);
    if document.is_plainly_myst || !may_be_myst || document.is_mdx() {
        return;
    }
    document.is_plainly_myst = is_declared(document);
    for line in lines(text).filter(|line| line.kind != Kind::Code) {
        if memchr(b'{', line.text.as_bytes()).is_some() {
            document.is_plainly_myst |= KNOWN_DIRECTIVE.is_match(line.text) || OTHER_SIGN.is_match(line.text);
        }
        document.is_myst |= line.text.starts_with('(') && LONE_LABEL.is_match(line.text);
    }
    document.is_myst |= document.is_plainly_myst;
}

/// Whether the site's configuration or the page's front matter says that it is MyST.
fn is_declared(document: &Document<'_>) -> bool {
    document.dialect() == Dialect::Myst
        || ["myst", "jupytext", "kernelspec"].iter().any(|field| document.page_value(field).is_some())
}

impl<'s> Markup<'s> for Scanner<'_, '_, 's> {
    const FORMAT: Format = Format::Markdown;

    fn blocks(&mut self, lines: &[&str]) -> Result<(), String> {
        self.writer.blank_line();
        self.write_nested(&lines.join("\n"))?;
        self.writer.blank_line();
        Ok(())
    }

    fn phrase(&mut self, text: &str) -> Result<String, String> {
        self.document.phrase(text)
    }

    fn output(&mut self) -> (&mut Writer, &mut Document<'s>) {
        (self.writer, self.document)
    }
}

impl Scanner<'_, '_, '_> {
    /// A comment, a label, a break between cells, a directive between colons, or a substitution alone on its line.
    pub(super) fn myst_line(&mut self, indent: usize, text: &str) -> Result<bool, String> {
        let is_myst = self.document.is_myst && !self.is_mdx;
        let may_be_myst = self.document.dialect() == Dialect::Unknown && !self.is_mdx;
        if is_myst && !self.document.is_plainly_myst && text.starts_with("% ") {
            self.document.advise("a line that begins with % is served, though MyST would take it for a comment");
        }
        if is_myst && self.document.is_plainly_myst && COMMENT.is_match(text) {
            self.take_line();
            if !is_declared(self.document) && !self.writer.is_hidden() {
                self.document.leaves_out_comment(text);
            }
            if text.starts_with('%') {
                self.writer.blank_line();
            }
        } else if (is_myst || (may_be_myst && text.starts_with('+') && BARE_BREAK.is_match(text)))
            && let Some(found) = BREAK.captures(text)
        {
            self.take_line();
            self.writer.close(REMOVED_CELL);
            self.writer.blank_line();
            if REMOVES_CELL.is_match(group(&found, 1)) {
                self.writer.open_hidden(REMOVED_CELL);
            }
        } else if is_myst && let Some(found) = LABEL.captures(text) {
            self.take_line();
            self.document.label(group(&found, 1), self.writer);
            self.writer.name_next_heading(&id_of(group(&found, 1)));
        } else if text.starts_with(':')
            && let Some(found) = COLON_FENCE.captures(text).filter(|found| self.is_directive(text, group(found, 2)))
        {
            self.take_line();
            let lines = self.colon_fenced_lines(indent, group(&found, 1).len());
            self.directive(text, group(&found, 2), &lines)?;
        } else if is_myst && let Some(value) = self.block_substitution(text) {
            self.take_line();
            self.document.spend(value.len())?;
            self.write_nested(&value)?;
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    /// Whether the fence that `line` opens, with this `info`, is a directive.
    pub(super) fn is_directive(&self, line: &str, info: &str) -> bool {
        let is_language = ["{r}", "{python}"].contains(&info);
        ((self.document.is_myst && !is_language) || KNOWN_DIRECTIVE.is_match(line)) && DIRECTIVE.is_match(info)
    }

    pub(super) fn directive(&mut self, source: &str, info: &str, lines: &[&str]) -> Result<(), String> {
        let Some(found) = DIRECTIVE.captures(info) else { return Ok(()) };
        let name = group(&found, 1).to_lowercase();
        if name == "eval-rst" {
            let text = lines.join("\n");
            return self.document.nested(self.writer, |writer, document| document.write(Format::Rst, &text, writer));
        }
        if name.ends_with("-cell") {
            self.writer.close(REMOVED_CELL);
        }
        let (options, content) = split_options(lines);
        let argument = group(&found, 2).trim();
        write_directive(&Directive { source, name: &name, argument, lead: &[], options, content }, self)
    }

    pub(super) fn role(&mut self) -> bool {
        let is_role = |found: &regex::Captures<'_>| self.document.is_myst || KNOWN_ROLE.is_match(group(found, 1));
        let Some(found) = ROLE.captures(self.rest).filter(is_role) else { return false };
        let source = self.skip(found.get_match().len());
        if !self.writer.is_hidden() {
            let content = [group(&found, 2), group(&found, 3)].concat().replace('\n', " ");
            let markdown = sphinx::role(group(&found, 1), content.trim(), source, self.document);
            self.writer.text(&markdown);
            if sphinx::is_script(group(&found, 1)) {
                self.writer.end_script(&markdown);
            }
        }
        true
    }

    /// At `{{`. Unless the page is known to have substitutions, the braces around an unknown one stay.
    pub(super) fn substitution(&mut self) -> Result<bool, String> {
        let Some(found) = SUBSTITUTION.captures(self.rest) else { return Ok(false) };
        let name = group(&found, 1).trim();
        let has_substitutions =
            ["myst.substitutions", "substitutions"].iter().any(|field| self.document.page_value(field).is_some());
        match self.substituted(name) {
            Some(value) => {
                let phrase = self.document.phrase(&value)?;
                self.writer.text(&phrase);
            }
            None if has_substitutions || name.starts_with("env.") => self.needs_build(found.get_match().as_str()),
            None => {
                if NAME.is_match(name) {
                    self.needs_build(found.get_match().as_str());
                }
                return Ok(false);
            }
        }
        self.skip(found.get_match().len());
        Ok(true)
    }

    fn block_substitution(&self, line: &str) -> Option<String> {
        let found = SUBSTITUTION.captures(line).filter(|found| found.get_match().len() == line.len())?;
        self.substituted(group(&found, 1).trim())
    }

    fn substituted(&self, name: &str) -> Option<String> {
        let document = &*self.document;
        let values: [Option<&Value>; 3] = [
            document.page_value(&format!("myst.substitutions.{name}")),
            document.page_value(&format!("substitutions.{name}")),
            document.site_value(name.trim_start_matches("env.config.")).filter(|_| !name.starts_with("rst_")),
        ];
        values.into_iter().flatten().find_map(scalar)
    }

    /// `[](label)` and `<project:page.md>`, which show the title of what they lead to.
    pub(super) fn untitled_link(&mut self) -> bool {
        let Some(found) = UNTITLED_LINK.captures(self.rest) else { return false };
        self.skip(found.get_match().len());
        let name = [group(&found, 1), group(&found, 2)].concat();
        let (page, label) = name.split_once('#').unwrap_or((&name, &name));
        let target = self.document.label_target(label).or_else(|| self.document.page_target(page));
        self.writer
            .text(&target.map_or_else(|| format!("[{label}]({name})"), |found| sphinx::linked(None, &found, label)));
        true
    }

    /// At the `]` of a link whose address is a label.
    pub(super) fn link_to_label(&mut self) -> bool {
        let Some(found) = LINK_TO_LABEL.captures(self.rest).filter(|found| !group(found, 1).contains("://")) else {
            return false;
        };
        let Some(target) = self.document.label_target(group(&found, 1)) else { return false };
        self.skip(found.get_match().len());
        self.writer.text(&format!("]({})", target.link));
        true
    }
}

impl<'a> Scanner<'a, '_, '_> {
    fn colon_fenced_lines(&mut self, indent: usize, colons: usize) -> Vec<&'a str> {
        let mut lines = Vec::new();
        while !self.rest.is_empty() {
            let line = self.take_line();
            let marks = line.trim();
            if marks.len() >= colons && marks.bytes().all(|mark| mark == b':') && indentation(line) < indent + 4 {
                break;
            }
            lines.push(outdented(line, indent));
        }
        lines
    }
}

/// A directive's options, written as `:name: value` lines or as YAML between two rules, and its content.
fn split_options<'l, 't>(lines: &'l [&'t str]) -> (Vec<(String, String)>, &'l [&'t str]) {
    let mut options = Vec::new();
    let option = |found: regex::Captures<'_>| {
        let value = group(&found, 2).trim().trim_start_matches(['|', '>']);
        let unquoted = ['"', '\''].into_iter().find_map(|quote| value.strip_prefix(quote)?.strip_suffix(quote));
        (group(&found, 1).to_owned(), unquoted.unwrap_or(value).to_owned())
    };
    let mut rest = lines.split_at(lines.iter().take_while(|line| line.trim().is_empty()).count()).1;
    if let Some((_, inside)) = rest.split_first().filter(|(first, _)| YAML_RULE.is_match(first)) {
        let (yaml, after) = inside.split_at(inside.iter().take_while(|line| !YAML_RULE.is_match(line)).count());
        for line in yaml {
            match YAML_OPTION.captures(line) {
                Some(found) => options.push(option(found)),
                None if options.is_empty() => options.push((String::new(), (*line).to_owned())),
                None => continue_option(&mut options, line),
            }
        }
        options.retain(|(_, value)| value != "false");
        return (options, after.get(1..).unwrap_or_default());
    }
    while let Some((line, after)) = rest.split_first() {
        let is_list_open = options.last().is_some_and(|(_, value)| value.starts_with('[') && !value.contains(']'));
        match (OPTION.captures(line), line.trim_start().strip_prefix(": ")) {
            (Some(found), _) => options.push(option(found)),
            (None, Some(more)) if !options.is_empty() => continue_option(&mut options, more),
            _ if is_list_open && !line.trim().is_empty() => continue_option(&mut options, line),
            _ => break,
        }
        rest = after;
    }
    (options, rest)
}
