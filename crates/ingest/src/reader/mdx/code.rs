//! Code blocks. Their lines lose the indentation of the components around them, and nothing else.

use scopewell_page::markdown::Fence;

use super::Scanner;
use super::attribute_lists::attribute_list;
use super::hidden_lines::Hiding;
use crate::scanning::{group, indentation, outdented};

/// A site shows a short title. Anything longer on a fence's line is shown to nobody.
const MAX_TITLE_BYTES: usize = 120;
const MAX_BARE_TITLE_WORDS: usize = 6;

scopewell_page::patterns! {
    LANGUAGE = r"\A\{?\s*\.?([\w+#.-]+)";
    TITLE = r#"\b(?:title|filename|file|caption)=(?:\{?"([^"]+)"|\{?'([^']+)'|([^\s"'{},]+))|\[([^\[\]]*[^\[\]\d,\s-][^\[\]]*)\]|\A\w+:([\w./-]+\.\w+)"#;
    /// Fumadocs' tabs, and other names that stand for a title where there is none.
    NAME = r#"\b(?:tab|name)=(?:"([^"]+)"|'([^']+)')"#;
    SETTING = r#"\S+=(?:"[^"]*"|'[^']*'|\{[^}]*\}|\S*)|\{[^}]*\}|\A\S+|\b(?:[Cc]ode|tab|npm2yarn|showLineNumbers|lines|wrap|expandable|twoslash|no-style|live|copy)\b"#;
}

impl Scanner<'_, '_, '_> {
    pub(super) fn fence(&mut self, indent: usize) -> Result<bool, String> {
        let line = self.peek_line();
        let Some(fence) = Fence::opened_by(line) else { return Ok(false) };
        let (lead, marks, info) = fence.parts(line);
        let is_hidden = std::mem::take(&mut self.hides_fence);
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
        let list_after = attribute_list(self.peek_line());
        if is_hidden || list_after.is_some_and(|list| list.is_hidden()) {
            return Ok(true);
        }
        let lead = lead.trim_start_matches([' ', '\t']);
        if info == "mdx-code-block" {
            // Its imports hold for the whole page, and its tags may close in another such block.
            let length: usize = lines.iter().map(|line| line.len() + 1).sum();
            self.searched_in_vain(length)?;
            self.unwrapped_fences.extend(closing.map(|_| inside.len() - length));
            self.rest = inside;
        } else if self.is_directive(line, info) {
            let margin = indent + lead.len();
            let lines: Vec<_> = lines.iter().map(|line| without_lead(line, margin, lead.contains('>'))).collect();
            self.writer.text(if lead.contains('>') { "" } else { lead });
            self.directive(line, info, &lines)?;
        } else {
            let column = self.writer.indent();
            self.writer.verbatim(column, &format!("{lead}{marks}{}", plain_info(info)));
            let code = self.with_files_included(inside, lines.iter().map(|line| line.len() + 1).sum())?;
            self.code_lines(&code, info, indent, lead.len())?;
            let quotes = lead.replace(|next| next != '>', " ");
            let closing = closing.map_or(marks, |closing| closing.trim_start_matches([' ', '\t', '>']).trim_end());
            self.writer.verbatim(column, &(quotes + closing));
        }
        Ok(true)
    }

    fn code_lines(&mut self, code: &str, info: &str, indent: usize, lead: usize) -> Result<(), String> {
        let column = self.writer.indent();
        let (removed, added) = (indent.saturating_sub(column), column.saturating_sub(indent));
        let hiding = Hiding::of(info, self.document);
        for line in code.split_terminator('\n') {
            match self.document.include_in_code(line, self.writer)? {
                Some(code) => {
                    for line in code.lines().filter_map(|line| hiding.shown(line)) {
                        self.writer.verbatim(column + lead, &line);
                    }
                }
                None if let Some(line) = hiding.shown(outdented(line, removed)) => self.code_line(added, &line)?,
                None => {}
            }
        }
        Ok(())
    }

    fn code_line(&mut self, indent: usize, line: &str) -> Result<(), String> {
        for line in self.with_shortcodes_resolved(line)?.split('\n') {
            self.writer.verbatim(indent, line);
        }
        Ok(())
    }

    pub(super) fn indented_code(&mut self, indent: usize) -> Result<(), String> {
        let removed = indent.saturating_sub(self.writer.indent());
        let least = indent.min(removed + self.writer.code_column());
        let is_inside = |line: &str| indentation(line) >= least;
        while self.rest.lines().find(|line| !line.trim().is_empty()).is_some_and(is_inside) {
            loop {
                let line = self.take_line();
                self.code_line(0, outdented(line, removed))?;
                if !line.trim().is_empty() {
                    break;
                }
            }
        }
        Ok(())
    }
}

/// A line of a fence, without the indentation and the quote marks that the fence has.
fn without_lead(line: &str, margin: usize, is_quoted: bool) -> &str {
    let quotes = line.bytes().take(margin).take_while(|byte| is_quoted && matches!(byte, b' ' | b'>')).count();
    outdented(line.split_at(quotes).1, margin - quotes)
}

/// The language and the title, without highlighting and other settings.
fn plain_info(info: &str) -> String {
    let language = LANGUAGE.captures(info).map_or("", |found| group(&found, 1));
    if language.len() == info.len() || (language.is_empty() && !info.contains('=')) {
        return language.to_owned();
    }
    let language = if info.get(language.len()..).is_some_and(|rest| rest.starts_with('=')) { "" } else { language };
    // A list after `=` is a setting, as in `hl_lines=["a"]`.
    let is_title = |found: &regex::Captures<'_>| {
        !info.split_at(found.get_match().start()).0.ends_with(['=', '{']) || found.get(4).is_none()
    };
    let title = TITLE
        .captures_iter(info)
        .find(is_title)
        .or_else(|| NAME.captures(info))
        .and_then(|found| found.iter().skip(1).flatten().next());
    let most_words = if title.is_some() { usize::MAX } else { MAX_BARE_TITLE_WORDS };
    let title = title.map_or_else(|| SETTING.replace_all(info, ""), |title| title.as_str().into());
    let words: Vec<_> = title.split_whitespace().collect();
    let is_shown = words.len() <= most_words && title.len() <= MAX_TITLE_BYTES;
    let title = if is_shown { words.join(" ").replace('`', "") } else { String::new() };
    format!("{} {title}", if language.is_empty() && !title.is_empty() { "text" } else { language })
        .trim_end()
        .to_owned()
}
