//! Elements and components that are more than a frame around their text: those that show code, a file or data.

use super::Scanner;
use crate::dialect::IncludeSyntax;
use crate::include::Include;
use crate::reader::html;
use crate::scanning::{dedented, group};
use crate::tag::balanced;
use crate::writer::{Element, code_span, needs_build};

scopewell_page::patterns! {
    /// All that is inside an element, if that is one expression.
    ONLY_EXPRESSION = r"(?s)\A\s*(?:<code[^<>]*>\s*)?\{(.*)\}\s*(?:</code>\s*)?\z";
    REQUIRED = r#"\Arequire\(\s*["']([^"']+)["']\s*\)(?:\.default)?\z"#;
    /// webpack's `!!raw-loader!./a.py` and Vite's `./a.py?raw`.
    RAW_SOURCE = r"\A(?:-?!*raw-loader[^!]*!(.+)|(.+)\?raw)\z";
    TITLE_IN_META = r#"title=(?:"([^"]*)"|'([^']*)')"#;
    QUOTED = r#""([^"]*)"|'([^']*)'|`([^`]*)`"#;
    PROPERTY = r#"(?:"([^"\n]+)"|'([^'\n]+)'|([\w$]+))\s*:\s*\{"#;
    FACT = r#"\b(description|type|default|required|deprecated)\s*:\s*(?:"((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)'|`([^`]*)`|([\w.-]+)\s*[,}]|(.))"#;
    SCRIPT_COMMENT = r"(?ms)^\s*(?://[^\n]*|/\*.*?\*/)";
}

impl Scanner<'_, '_, '_> {
    /// After the opening tag, `source`, which stands at the start of `from_tag`.
    pub(super) fn component(&mut self, mut element: Element, source: &str, from_tag: &str) -> Result<(), String> {
        let closing = format!("</{}>", element.name);
        let imported = self.imports.get(&element.name).filter(|module| module.contains(".md")).cloned();
        match element.name.as_str() {
            "script" | "style" if !element.is_empty() => {
                if self.enclosed("", &closing)?.is_none() {
                    self.document.open(element, self.writer);
                }
            }
            name if self.has_children(&element, &closing) && self.may_hide_children(name)? => {
                if let Some(file) = imported.as_ref().filter(|_| !element.is_hidden()) {
                    self.include_partial(file, &element)?;
                }
                self.leave_out_inside(name, source);
            }
            _ if element.is_hidden() => self.document.open(element, self.writer),
            "Code" | "CodeBlock" | "DynamicCodeBlock" if let Some(code) = element.get("code") => {
                if source.contains("code={") && !source.contains("code={`") {
                    let expression = code.strip_prefix('{').and_then(|code| code.strip_suffix('}'));
                    let is_quoted = source.contains("code={\"") || source.contains("code={'");
                    let literal = format!("`{code}`");
                    self.code_from(if is_quoted { &literal } else { expression.unwrap_or(code) }, &element, source)?;
                } else {
                    self.writer.titled_code(language_of(&element), title_of(&element), code.trim_matches('\n'));
                }
            }
            "pre" | "CodeBlock"
                if !element.is_empty()
                    && !self.rest.trim_start().starts_with("```")
                    && let Some(inside) = self.enclosed("", &closing)? =>
            {
                match ONLY_EXPRESSION.captures(inside).filter(|found| self.is_mdx || group(found, 1).starts_with('`')) {
                    Some(found) => self.code_from(group(&found, 1), &element, source)?,
                    None if element.name == "CodeBlock" => {
                        let code = html::code_in(&dedented(&inside.lines().collect::<Vec<_>>()).join("\n"))?;
                        self.writer.titled_code(language_of(&element), title_of(&element), &code);
                    }
                    None => {
                        let whole = from_tag.split_at(from_tag.len() - self.rest.len()).0;
                        html::write_fragment(whole, self.writer, self.document)?;
                    }
                }
            }
            "include"
                if self.document.has_syntax(IncludeSyntax::Element)
                    && let Some(reference) = self.enclosed("", &closing)? =>
            {
                let top = if element.get("cwd").is_some() { "/" } else { "" };
                let reference = format!("{top}{}", reference.trim());
                let mut include = Include::text(&reference);
                include.language = element.first(&["lang"]);
                include.title = Some(title_of(&element)).filter(|title| !title.is_empty());
                self.document.include(&include, self.writer)?;
            }
            "TypeTable" if let Some(properties) = element.get("type") => self.type_table(properties, source)?,
            name if let Some(file) = imported.as_deref().or(element.get("file").filter(|_| name == "Snippet")) => {
                self.include_partial(file, &element)?;
            }
            _ => {
                self.name_tab(&mut element);
                for (key, value) in &mut element.attributes {
                    if key != "style" && !value.starts_with('{') && (value.contains("{{") || value.contains("<!--")) {
                        *value = self.document.phrase(value)?;
                    }
                }
                if self.rest.trim_start_matches([' ', '\n']).starts_with(&closing) {
                    element.self_closing = true;
                }
                self.open(element, source);
            }
        }
        Ok(())
    }

    /// After its opening tag, whether it is a component of the site's with something inside it.
    fn has_children(&self, element: &Element, closing: &str) -> bool {
        let is_component =
            element.name.starts_with(char::is_uppercase) && (self.is_mdx || self.is_imported(&element.name));
        is_component
            && !element.is_empty()
            && self.closed.contains(element.name.as_str())
            && !self.rest.trim_start().starts_with(closing)
    }

    fn include_partial(&mut self, file: &str, element: &Element) -> Result<(), String> {
        let include = Include::text(file);
        self.document.with_parameters(&element.attributes, |document| document.include(&include, self.writer))
    }

    /// Leaves out all up to the closing tag of a component or a shortcode that may not show it.
    pub(super) fn leave_out_inside(&mut self, name: &str, source: &str) {
        if !self.writer.is_hidden() {
            self.document.leaves_out_wrapped(source);
        }
        self.writer.open_hidden(name);
    }

    /// Opens an element, a component or a shortcode, and notes what only running it could show.
    pub(super) fn open(&mut self, element: Element, source: &str) {
        let is_conditional = ["v-if", "v-else-if", "v-else", "v-for", "v-show"]
            .iter()
            .any(|name| element.get(name).is_some_and(|condition| !matches!(condition, "true" | "false")));
        if is_conditional && !self.writer.braces_are_text() {
            self.needs_build(source);
            return self.document.open(element.with("hidden", ""), self.writer);
        }
        let is_given_a_file = element.attributes.iter().any(|(_, value)| self.raw_import(value).is_some());
        if is_given_a_file || needs_build(&element, self.writer.is_in_table()) {
            self.needs_build(source);
        }
        self.document.open(element, self.writer);
    }

    fn raw_import(&self, name: &str) -> Option<String> {
        raw_file(self.imports.get(name)?)
    }

    /// Writes the code that a JavaScript expression stands for.
    fn code_from(&mut self, expression: &str, element: &Element, source: &str) -> Result<(), String> {
        let expression = expression.trim().trim_end_matches(".trim()").trim_end_matches(".toString()");
        let (language, title) = (language_of(element), title_of(element));
        let required = REQUIRED.captures(expression).and_then(|found| raw_file(group(&found, 1)));
        let literal = expression.strip_prefix('`').and_then(|code| code.strip_suffix('`'));
        if let Some(file) = required.or_else(|| self.raw_import(expression)) {
            let title = Some(title).filter(|title| !title.is_empty());
            self.document.include(&Include::code(&file, language, title), self.writer)?;
        } else if let Some(code) = literal.or(self.constants.get(expression).copied()) {
            self.document.spend(code.len())?;
            self.writer.titled_code(language, title, code.trim_matches('\n'));
        } else {
            self.needs_build(source);
        }
        Ok(())
    }

    /// Nextra and Fumadocs give the labels of tabs to the element around them.
    fn name_tab(&mut self, element: &mut Element) {
        if element.name == "Tabs" {
            let labels = QUOTED.captures_iter(element.get("items").unwrap_or_default());
            let labels = labels.map(|found| [1, 2, 3].map(|number| group(&found, number)).concat());
            self.tab_labels.truncate(self.tab_labels.partition_point(|(depth, _)| *depth < self.writer.depth()));
            self.tab_labels.push((self.writer.depth(), labels.collect()));
        } else if matches!(element.name.as_str(), "Tab" | "Tabs.Tab") {
            self.tab_labels.truncate(self.tab_labels.partition_point(|(depth, _)| *depth < self.writer.depth()));
            if let Some(label) = self.tab_labels.last_mut().and_then(|(_, labels)| labels.pop_front()) {
                element.attributes.push(("value".to_owned(), label));
            }
        }
    }

    /// Fumadocs' table of properties, as a list.
    fn type_table(&mut self, properties: &str, source: &str) -> Result<(), String> {
        let properties = SCRIPT_COMMENT.replace_all(properties, "");
        let (mut rest, mut is_whole) = (&*properties, PROPERTY.is_match(&properties));
        self.writer.blank_line();
        while let Some(found) = PROPERTY.captures(rest) {
            let from_brace = rest.split_at(found.get_match().end() - 1).1;
            let fields;
            (fields, rest) = from_brace.split_at(balanced(from_brace).unwrap_or(from_brace.len()));
            let (mut facts, mut description) = (Vec::new(), String::new());
            for fact in FACT.captures_iter(fields) {
                let value = [2, 3, 4, 5].map(|number| group(&fact, number)).concat().replace("\\'", "'");
                match group(&fact, 1) {
                    _ if fact.get(6).is_some() => is_whole = false,
                    "description" => description = format!(": {}", self.document.phrase(&value)?),
                    "type" => facts.push(code_span(&value)),
                    "default" => facts.push(format!("default {}", code_span(&value))),
                    flag if value == "true" => facts.push(flag.to_owned()),
                    _ => {}
                }
            }
            let name = code_span(&[1, 2, 3].map(|number| group(&found, number)).concat());
            let facts = if facts.is_empty() { String::new() } else { format!(" ({})", facts.join(", ")) };
            self.writer.prose_line(0, &format!("- {name}{facts}{description}").replace('\n', " "));
        }
        if !is_whole {
            self.needs_build(source);
        }
        Ok(())
    }
}

/// The file that a module's name asks for as text.
fn raw_file(module: &str) -> Option<String> {
    RAW_SOURCE.captures(module).map(|found| [group(&found, 1), group(&found, 2)].concat())
}

fn language_of(element: &Element) -> &str {
    let by_class = element.first(&["className"]).and_then(|class| class.strip_prefix("language-"));
    element.first(&["lang", "language"]).or(by_class).unwrap_or_default()
}

fn title_of(element: &Element) -> &str {
    let in_meta = element.first(&["meta", "metastring"]).and_then(|meta| TITLE_IN_META.captures(meta));
    let in_meta = in_meta.and_then(|found| found.get(1).or(found.get(2))).map(|title| title.as_str());
    element.first(&["title", "filename"]).or(in_meta).unwrap_or_default()
}
