//! Code blocks. Their lines lose the indentation of the components around them, and nothing else.

use super::Scanner;
use crate::format::Format;
use crate::markdown::Fence;
use crate::scanning::{group, indentation, outdented};
use crate::writer::label;

crate::patterns! {
    LANGUAGE = r"\A\{?\s*\.?([\w+#.-]+)";
    TITLE = r#"(?:title|filename|file)=\{?["']([^"']+)["']|\s\[([^\[\]]+)\]|\A\w+:([\w./-]+\.\w+)"#;
    SETTING = r#"\S+=(?:"[^"]*"|'[^']*'|\{[^}]*\}|\S*)|\{[^}]*\}|\A\S+|\b(?:[Cc]ode|tab|npm2yarn|showLineNumbers|lines|wrap|expandable|twoslash|no-style|live|copy)\b"#;
    /// MyST writes a directive as a fence.
    DIRECTIVE = r"\A\{([a-z][a-z:-]*)\}\s*(.*)";
    OPTION = r"\A\s*:([\w-]+):\s*(.*)";
}

impl Scanner<'_, '_, '_> {
    pub(super) fn fence(&mut self, indent: usize) -> Result<bool, String> {
        let line = self.peek_line();
        let Some(fence) = Fence::opened_by(line) else { return Ok(false) };
        let (lead, marks, info) = fence.parts(line);
        self.take_line();
        let mut lines = Vec::new();
        let (inside, mut closing) = (self.rest, None);
        while !self.rest.is_empty() && !fence.is_left_by(self.peek_line()) {
            let next = self.take_line();
            if fence.is_closed_by(next) || (self.is_mdx && next.trim() == marks) {
                closing = Some(next);
                break;
            }
            lines.push(next);
        }

        // One that is never closed ends with the list item that it is in.
        if let Some(outside) = lines
            .iter()
            .position(|line| indentation(line) == 0 && !line.is_empty())
            .filter(|_| closing.is_none() && indent > 0)
        {
            lines.truncate(outside);
            self.rest = inside;
            self.skip(lines.iter().map(|line| line.len() + 1).sum());
        }
        if info == "mdx-code-block" {
            self.document.nested(self.writer, |writer, document| super::write(&lines.join("\n"), writer, document))?;
        } else if let Some(found) =
            DIRECTIVE.captures(info).filter(|found| !matches!(group(found, 1), "r" | "python" | "mermaid" | "math"))
        {
            let lines: Vec<_> = lines.iter().map(|line| outdented(line, indent)).collect();
            self.directive(group(&found, 1), group(&found, 2), &lines)?;
        } else {
            let column = self.writer.indent();
            let (removed, added) = (indent.saturating_sub(column), column.saturating_sub(indent));
            let lead = lead.trim_start_matches([' ', '\t']);
            self.writer.verbatim(column, &format!("{lead}{marks}{}", plain_info(info)));
            for line in lines {
                match self.document.include_in_code(line, self.writer)? {
                    Some(code) => code.lines().for_each(|line| self.writer.verbatim(column + lead.len(), line)),
                    None => self.writer.verbatim(added, outdented(line, removed)),
                }
            }
            let quotes = lead.replace(|next| next != '>', " ");
            self.writer.verbatim(
                column,
                &(quotes + closing.map_or(marks, |closing| closing.trim_start_matches([' ', '\t', '>']).trim_end())),
            );
        }
        Ok(true)
    }

    pub(super) fn indented_code(&mut self, indent: usize) {
        let removed = indent.saturating_sub(self.writer.indent());
        let least = indent.min(removed + self.writer.code_column());
        let is_inside = |line: &str| indentation(line) >= least;
        while self.rest.lines().find(|line| !line.trim().is_empty()).is_some_and(is_inside) {
            loop {
                let line = self.take_line();
                self.writer.verbatim(0, outdented(line, removed));
                if !line.trim().is_empty() {
                    break;
                }
            }
        }
    }

    fn directive(&mut self, name: &str, argument: &str, lines: &[&str]) -> Result<(), String> {
        let options: Vec<_> = lines
            .iter()
            .map_while(|line| OPTION.captures(line))
            .map(|found| (group(&found, 1), group(&found, 2)))
            .collect();
        let body = lines.get(options.len()..).unwrap_or_default().join("\n");
        match name {
            "code" | "code-block" | "code-cell" | "sourcecode" => {
                self.writer.code(argument, body.trim_start_matches('\n'))
            }
            "include" | "literalinclude" => {
                self.document.include_by_directive(name, argument, &options, self.writer)?
            }
            "toctree" | "contents" | "raw" | "only" | "ifconfig" | "todo" | "index" => {}
            "eval-rst" => {
                self.document.nested(self.writer, |writer, document| document.write(Format::Rst, &body, writer))?
            }
            _ => {
                label(name, Some(argument)).into_iter().for_each(|label| self.writer.paragraph(&label));
                self.document.nested(self.writer, |writer, document| super::write(&body, writer, document))?;
            }
        }
        Ok(())
    }
}

/// The language and the title, without highlighting and other settings.
fn plain_info(info: &str) -> String {
    let language = LANGUAGE.captures(info).map_or("", |found| group(&found, 1));
    if language.len() == info.len() || (language.is_empty() && !info.contains('=')) {
        return language.to_owned();
    }
    let language = if info.get(language.len()..).is_some_and(|rest| rest.starts_with('=')) { "" } else { language };
    let title = TITLE.captures(info).and_then(|found| found.iter().skip(1).flatten().next());
    let title = title.map_or_else(|| SETTING.replace_all(info, ""), |title| title.as_str().into());
    // A site shows a short title; anything longer here is shown to nobody.
    let words: Vec<_> = title.split_whitespace().collect();
    let title = if words.len() <= 6 && !title.contains('`') { words.join(" ") } else { String::new() };
    format!("{} {title}", if language.is_empty() && !title.is_empty() { "text" } else { language })
        .trim_end()
        .to_owned()
}
