//! MDX's `import` and `export` statements and its expressions. They are read as text, and never run.

use super::Scanner;
use crate::scanning::group;
use crate::tag::balanced;

crate::patterns! {
    IMPORT = r#"\Aimport\s+(?:(\w+)?[\s,]*(?:\* as \w+|\{[^{}]*\})?\s*from\s*)?["']([^"'\n]+)["'];?[ \t]*(?:\n|\z)"#;
    EXPORT = r"\Aexport\s+(?:(?:const|let|var)\s+\w+\s*=|(?:async\s+)?function\b|default\b|[{*])";
    CONSTANT = r#"(?m)^export\s+const\s+(\w+)\s*=\s*(?:"([^"\n]*)"|'([^'\n]*)'|`([^`]*)`);?[ \t]*$"#;
    STRING = r#"\A(?:"([^"]*)"|'([^']*)'|`([^`]*)`)\z"#;
    CODE = r"=>|&&|\|\||\?[^:]*<|\A<|\A(?:props|frontMatter|frontmatter|user)\.|\A\w[\w.]*\(";
    NOTHING = r"\A/[/*]|\A(?:null|false|undefined)\z";
}

impl Scanner<'_, '_, '_> {
    pub(super) fn module(&mut self, line: &str) -> Result<bool, String> {
        if line.starts_with("import")
            && let Some(found) = IMPORT.captures(self.rest)
        {
            let (name, source) = (group(&found, 1), group(&found, 2));
            // In plain Markdown such a line is text, unless it is plainly about a component.
            if self.is_mdx
                || source.starts_with("@theme/")
                || (name.starts_with(char::is_uppercase) && source.contains(".md"))
            {
                if !name.is_empty() {
                    self.imports.insert(name.to_owned(), source.to_owned());
                }
                self.skip(found.get_match().len());
                return Ok(true);
            }
        } else if self.is_mdx && EXPORT.is_match(line) {
            let statement = self.rest;
            let (mut depth, mut is_in_string) = (0, false);
            while !self.rest.is_empty() && (depth > 0 || is_in_string || !self.peek_line().trim().is_empty()) {
                let line = self.take_line();
                depth +=
                    line.matches(['(', '{', '[']).count() as isize - line.matches([')', '}', ']']).count() as isize;
                is_in_string ^= line.matches('`').count() % 2 == 1;
            }
            for found in CONSTANT.captures_iter(statement.split_at(statement.len() - self.rest.len()).0) {
                let value = found.iter().skip(2).flatten().next().map_or("", |value| value.as_str());
                self.constants.insert(group(&found, 1), value);
            }
            if depth > 0 || is_in_string {
                self.rest = statement.split_once("\n\n").map_or("", |(_, after)| after);
                self.searched_in_vain(statement.len())?;
            }
            return Ok(true);
        }
        Ok(false)
    }

    /// At `{`. Braces that hold neither code nor a known value are text, such as `{name}` in a URL.
    pub(super) fn expression(&mut self) -> Result<bool, String> {
        let length = match balanced(self.rest) {
            Ok(length) => length,
            Err(searched) => return self.searched_in_vain(searched).map(|()| false),
        };
        let inside = self.rest.get(1..length - 1).unwrap_or_default().trim();
        let field = inside.strip_prefix("frontMatter.").or(inside.strip_prefix("frontmatter."));
        let field = field.map_or_else(|| self.document.argument(inside), |name| self.document.parameter(name));
        let literal = STRING.captures(inside).map(|found| [1, 2, 3].map(|number| group(&found, number)).concat());
        match literal.or(field).or_else(|| self.constants.get(inside).map(|value| (*value).to_owned())) {
            Some(value) => {
                self.document.spend(value.len())?;
                self.writer.plain_text(&value.replace('\n', " "));
            }
            None if NOTHING.is_match(inside) => {}
            None if CODE.is_match(inside) || self.imports.contains_key(inside.split('.').next().unwrap_or(inside)) => {
                self.needs_build(self.rest.split_at(length).0);
            }
            None => return self.searched_in_vain(length).map(|()| false),
        }
        self.skip(length);
        Ok(true)
    }
}
