//! `{% include %}` and `{% include-markdown %}`, which a MkDocs site's plugins expand in prose and in code alike.

use std::borrow::Cow;

use scopewell_page::markdown::Fence;

use super::Scanner;
use crate::dialect::IncludeSyntax;
use crate::include::Include;
use crate::scanning::group;
use crate::writer::Element;

scopewell_page::patterns! {
    STATEMENT = r"(?m)(^[ \t]*)?\{%-?\s*(include(?:-markdown)?\s[^{}%]*?)\s*-?%\}";
}

impl<'a> Scanner<'a, '_, '_> {
    pub(super) fn include_of<'e>(&self, statement: &'e Element) -> Include<'e> {
        let [start, end] = self.document.extensions().map(|site| site.include_markers.clone()).unwrap_or_default();
        let unescaped = |marker: &str| marker.replace("\\n", "\n").replace("\\t", "\t").replace("\\\"", "\"");
        let markers = [statement.get("start").map(unescaped).or(start), statement.get("end").map(unescaped).or(end)];
        let mut include = Include::between(statement.first(&["0"]).unwrap_or_default(), markers);
        include.heading_offset = statement.get("heading-offset").and_then(|offset| offset.parse().ok()).unwrap_or(0);
        include
    }

    /// The code at the start of `from_code`, which is the rest of this text. A statement that gives nothing stays.
    pub(super) fn with_files_included(&mut self, from_code: &'a str, length: usize) -> Result<Cow<'a, str>, String> {
        let code = from_code.get(..length).unwrap_or(from_code);
        let has_plugin = self.document.extensions().is_some() && self.document.has_syntax(IncludeSyntax::Statement);
        if !has_plugin || self.writer.is_hidden() || code.contains("endraw") {
            return Ok(code.into());
        }
        let (mut resolved, mut copied) = (String::new(), 0);
        for found in STATEMENT.captures_iter(code) {
            let source = found.get_match();
            if self.is_raw_at(self.text.len() - from_code.len() + source.end() - 1) {
                continue;
            }
            let statement = self.element(group(&found, 2));
            let Some((_, text)) = self.document.excerpt(&self.include_of(&statement))? else { continue };
            if text.lines().any(|line| Fence::opened_by(line).is_some()) {
                self.needs_build(source.as_str());
                continue;
            }
            let margin = group(&found, 1);
            let lines: Vec<_> = text.lines().map(|line| [margin, line].concat()).collect();
            resolved.extend([code.get(copied..source.start()).unwrap_or_default(), &lines.join("\n")]);
            copied = source.end();
        }
        Ok((resolved + code.get(copied..).unwrap_or_default()).into())
    }
}
