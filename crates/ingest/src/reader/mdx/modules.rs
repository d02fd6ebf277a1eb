//! MDX's `import` and `export` statements and its expressions. They are read as text, and never run.

use scopewell_page::markdown::{Kind, lines};

use super::Scanner;
use crate::scanning::group;
use crate::tag::balanced;

/// Each statement that seems to leave a bracket open is searched to the end of the text.
const MAX_LEFT_OPEN: usize = 8;

scopewell_page::patterns! {
    IMPORT = r#"\Aimport\s+(?:(\w+)?[\s,]*(?:\* as \w+|\{([^{}]*)\})?\s*from\s*)?["']([^"'\n]+)["'];?[ \t]*(?:\n|\z)"#;
    IMPORTED_NAME = r"([\w$]+)(?:\s+as\s+([\w$]+))?";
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
            let (name, source) = (group(&found, 1), group(&found, 3));
            // In plain Markdown such a line is text, unless it is plainly about a component.
            if self.is_mdx
                || source.starts_with("@theme/")
                || (name.starts_with(char::is_uppercase) && source.contains(".md"))
            {
                if !name.is_empty() {
                    self.imports.insert(name.to_owned(), source.to_owned());
                }
                for named in IMPORTED_NAME.captures_iter(group(&found, 2)) {
                    let local = named.get(2).map_or(group(&named, 1), |alias| alias.as_str());
                    self.document.spend(source.len())?;
                    self.named_imports.insert(local.to_owned(), (source.to_owned(), group(&named, 1).to_owned()));
                }
                self.skip(found.get_match().len());
                return Ok(true);
            }
        } else if self.is_mdx && EXPORT.is_match(line) {
            let statement = self.rest;
            let length = statement_length(statement);
            self.skip(length.unwrap_or(statement.len()));
            for found in CONSTANT.captures_iter(statement.split_at(statement.len() - self.rest.len()).0) {
                let value = found.iter().skip(2).flatten().next().map_or("", |value| value.as_str());
                self.constants.insert(group(&found, 1), value);
            }
            if length.is_none() {
                self.rest = statement.split_once("\n\n").map_or("", |(_, after)| after);
                self.searched_in_vain(statement.len())?;
            }
            return Ok(true);
        }
        Ok(false)
    }

    pub(super) fn is_imported(&self, name: &str) -> bool {
        self.imports.contains_key(name) || self.named_imports.contains_key(name)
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
        let known = literal.or(field).or_else(|| self.constants.get(inside).map(|value| (*value).to_owned()));
        let value = if known.is_some() { known } else { self.variable(inside)? };
        match value {
            Some(value) => {
                self.document.spend(value.len())?;
                self.writer.plain_text(&value.replace('\n', " "));
            }
            None if NOTHING.is_match(inside) => {}
            // They are written after the partial.
            None if self.document.is_included() && matches!(inside, "children" | "props.children") => {}
            None if CODE.is_match(inside) || self.is_imported(inside.split('.').next().unwrap_or(inside)) => {
                self.needs_build(self.rest.split_at(length).0);
            }
            None => return self.searched_in_vain(length).map(|()| false),
        }
        self.skip(length);
        Ok(true)
    }
}

/// The length of the statements at the start of `text`, unless they leave a bracket or a string open.
fn statement_length(text: &str) -> Option<usize> {
    let (mut length, mut depth, mut is_in_string) = (0, 0, false);
    for line in text.split_inclusive('\n') {
        if depth <= 0 && !is_in_string && line.trim().is_empty() {
            break;
        }
        length += line.len();
        depth += line.matches(['(', '{', '[']).count() as isize - line.matches([')', '}', ']']).count() as isize;
        is_in_string ^= line.matches('`').count() % 2 == 1;
    }
    (depth <= 0 && !is_in_string).then_some(length)
}

/// An MDX text's `export` statements as one script. They hold for all of the text, wherever they stand.
pub(super) fn export_statements(text: &str) -> String {
    let (mut script, mut read, mut is_in_mdx_block, mut left_open) = (String::new(), 0, false, 0);
    for line in lines(text) {
        if line.kind == Kind::FenceStart {
            is_in_mdx_block = line.text.trim_end().ends_with("mdx-code-block");
        }
        let is_example = line.kind == Kind::Code && !is_in_mdx_block;
        if line.offset < read || is_example || left_open >= MAX_LEFT_OPEN || !EXPORT.is_match(line.text) {
            continue;
        }
        let rest = text.split_at(line.offset).1;
        let length = statement_length(rest);
        left_open += usize::from(length.is_none());
        let statement = rest.split_at(length.or_else(|| rest.find("\n\n")).unwrap_or(rest.len())).0;
        read = line.offset + statement.len();
        script.extend([
            statement.split_once("\n```").filter(|_| line.kind == Kind::Code).map_or(statement, |(own, _)| own),
            "\n",
        ]);
    }
    script
}
