//! Highlighted code, back to its language, its title and its lines.

use ego_tree::iter::Edge;
use scraper::{ElementRef, Node};

use super::nodes::{around, classes, edges_without, element_of, has_class, has_class_like, parent};
use crate::writer::{LastScript, script};

/// How many elements a highlighter may put around its `<pre>`, with a table for line numbers among them.
const MAX_WRAPPERS: usize = 8;

scopewell_page::patterns! {
    LANGUAGE_CLASS = r"\A(?:language|lang|highlight-source|highlight)-([\w+#-]+)\z";
    /// Line numbers, and the lines that mdBook hides.
    NOT_CODE = r"\A(?:linenos?|linenodiv|ln|lnt|gutter|line-number|line-numbers-rows|hljs-ln-numbers|boring)\z";
    UNSELECTABLE = r"user-select:\s*none";
    TITLE_CLASS = r"\A(?:code-block-caption|codeBlockTitle\w*|vp-code-block-title-bar)\z";
}

/// The lines of a `<pre>`.
pub(super) fn text(pre: ElementRef<'_>) -> String {
    let mut code = String::new();
    let mut line_starts = Vec::new();
    let mut token_lines = 0;
    let mut last_script = LastScript::default();
    // The outermost superscript or subscript that is open, and where its text begins.
    let mut open_script = None;
    for edge in edges_without(pre, is_not_code) {
        match edge {
            Edge::Open(node)
                if open_script.is_none()
                    && let Some(mark) = script_mark(node.value()) =>
            {
                open_script = Some((node.id(), mark, code.len()));
                last_script = LastScript::default();
            }
            Edge::Close(node) if let Some((_, mark, start)) = open_script.take_if(|(id, ..)| *id == node.id()) => {
                let written = script(mark, &code.split_off(code.floor_char_boundary(start)));
                code.push_str(&written);
                last_script = LastScript::at_end_of(&code, &written);
            }
            // Prism marks each line as an element, and puts a line end in an empty one as well.
            Edge::Open(node) if let Node::Text(text) = node.value() => {
                last_script.push(&mut code, if token_lines > 0 { text.trim_end_matches('\n') } else { text });
            }
            Edge::Open(node) if let Some(found) = ElementRef::wrap(node) => {
                token_lines += usize::from(has_class(found, "token-line"));
                // rustdoc's stylesheet puts a `where` clause on a line of its own.
                if has_class(found, "where") && !code.trim_end_matches(' ').ends_with('\n') {
                    code.truncate(code.trim_end_matches(' ').len());
                    code.push('\n');
                }
                line_starts.extend(is_line(found).then_some(code.len()));
                if found.value().name() == "br" {
                    code.push('\n');
                }
            }
            Edge::Close(node) if let Some(found) = ElementRef::wrap(node).filter(|found| is_line(*found)) => {
                token_lines -= usize::from(has_class(found, "token-line"));
                if line_starts.pop() == Some(code.len()) || !code.ends_with('\n') {
                    code.push('\n');
                }
            }
            _ => {}
        }
    }
    code.trim_matches('\n').to_owned()
}

fn script_mark(node: &Node) -> Option<char> {
    match node.as_element()?.name() {
        "sup" => Some('^'),
        "sub" => Some('_'),
        _ => None,
    }
}

fn is_line(found: ElementRef<'_>) -> bool {
    found.value().name() == "div" || has_class(found, "token-line")
}

fn is_not_code(found: ElementRef<'_>) -> bool {
    let is_number = || found.text().take(3).all(|text| text.trim().bytes().all(|byte| byte.is_ascii_digit()));
    found.value().name() == "button"
        || has_class_like(found, &NOT_CODE)
        // rustdoc's controls inside a signature.
        || (found.value().name() == "summary" && has_class(found, "hideme"))
        || found.attr("data-notable-ty").is_some()
        || (found.attr("style").is_some_and(|style| UNSELECTABLE.is_match(style)) && is_number())
        || element_of(found).is_hidden()
}

pub(super) fn language(pre: ElementRef<'_>) -> &str {
    let inside = pre.descendent_elements().take(4).filter(|found| matches!(found.value().name(), "pre" | "code"));
    let wrappers = around(pre).take(MAX_WRAPPERS).take_while(|outer| !matches!(outer.value().name(), "body" | "html"));
    let mut named = inside.chain(wrappers).filter_map(|near| {
        let by_class = || classes(near).find_map(|class| Some(LANGUAGE_CLASS.captures(class)?.get(1)?.as_str()));
        let is_diagram = has_class(near, "mermaid").then_some("mermaid");
        near.attr("data-language").or(near.attr("data-lang")).or_else(by_class).or(is_diagram)
    });
    named
        .next()
        .filter(|name| !matches!(*name, "default" | "none" | "fallback") && !name.contains(' '))
        .unwrap_or_default()
}

/// Whether it is the title of the code that follows it.
pub(super) fn is_title(found: ElementRef<'_>) -> bool {
    let is_in = |class| around(found).take(MAX_WRAPPERS).any(|outer| has_class(outer, class));
    has_class_like(found, &TITLE_CLASS)
        || (has_class(found, "filename") && is_in("highlight"))
        || (found.value().name() == "figcaption"
            && parent(found).is_some_and(|figure| has_class(figure, "frame"))
            && is_in("expressive-code"))
}

/// The title and the `<pre>` of a table that only sets line numbers beside code.
pub(super) fn numbered(table: ElementRef<'_>) -> Option<(Option<ElementRef<'_>>, ElementRef<'_>)> {
    let rows: Vec<_> = table.child_elements().flat_map(|body| body.child_elements()).take(3).collect();
    let (title, row) = match rows.as_slice() {
        [row] => (None, row),
        [title, row] => (Some(title.child_elements().find(|cell| has_class(*cell, "filename"))?), row),
        _ => return None,
    };
    let mut cells = row.child_elements().map(|cell| {
        let mut shown =
            cell.descendent_elements().take(MAX_WRAPPERS).take_while(|found| !element_of(*found).is_hidden());
        shown.find(|found| found.value().name() == "pre")
    });
    let (numbers, code) = (cells.next()??, cells.next()??);
    let is_numbers = numbers.text().all(|text| text.chars().all(|next| next.is_ascii_digit() || next.is_whitespace()));
    (is_numbers && cells.next().is_none() && !element_of(*row).is_hidden()).then_some((title, code))
}
