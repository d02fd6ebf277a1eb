//! The parts of a module's text that a reference shows: expressions, docstrings and `#:` comments.

use ruff_python_ast::token::{TokenKind, Tokens};
use ruff_python_ast::{Expr, Stmt};
use ruff_text_size::Ranged;
use scopewell_page::markdown::one_line;

use super::definitions::Annotation;
use crate::scanning::dedented;

const MAX_EXPRESSION_CHARS: usize = 500;

#[derive(Clone, Copy)]
pub(super) struct Source<'t> {
    pub(super) text: &'t str,
    pub(super) tokens: &'t Tokens,
}

impl Source<'_> {
    /// An expression on one line, without the comments in it.
    pub(super) fn spelt(&self, expression: &Expr) -> String {
        let first = self.tokens.partition_point(|token| token.start() < expression.start());
        let tokens = self.tokens.iter().skip(first).take_while(|token| token.end() <= expression.end());
        let (mut spelt, mut last_end) = (String::new(), expression.start());
        for token in tokens.filter(|token| !matches!(token.kind(), TokenKind::Comment | TokenKind::NonLogicalNewline)) {
            let is_apart = token.start() > last_end;
            if matches!(token.kind(), TokenKind::Rpar | TokenKind::Rsqb | TokenKind::Rbrace) {
                if is_apart && spelt.ends_with(',') {
                    spelt.pop();
                }
            } else if is_apart && !spelt.ends_with(['(', '[', '{']) {
                spelt.push(' ');
            }
            spelt.push_str(self.text.get(token.start().into()..token.end().into()).unwrap_or_default());
            last_end = token.end();
        }
        if spelt.len() > MAX_EXPRESSION_CHARS || spelt.contains('\n') {
            return one_line(&spelt, MAX_EXPRESSION_CHARS);
        }
        spelt
    }

    pub(super) fn annotation(&self, expression: &Expr) -> Annotation {
        if let Expr::Subscript(annotated) = expression
            && last_name(&annotated.value) == "Annotated"
            && let Expr::Tuple(parts) = &*annotated.slice
            && let Some((inner, notes)) = parts.elts.split_first()
            && let docs = Vec::from_iter(notes.iter().filter_map(doc_in))
            && !docs.is_empty()
        {
            return Annotation { text: self.type_text(inner), doc: Some(docs.join("\n\n")) };
        }
        Annotation { text: self.type_text(expression), doc: None }
    }

    fn type_text(&self, expression: &Expr) -> String {
        match literal_text(expression) {
            Some(quoted) => one_line(quoted, MAX_EXPRESSION_CHARS),
            None => self.spelt(expression),
        }
    }

    /// The `#:` comment after a statement on its line, or else those on the lines directly above it.
    pub(super) fn comment_of(&self, statement: &Stmt) -> Option<String> {
        let after = self.text.get(statement.end().into()..)?.trim_start_matches([' ', '\t']);
        if let Some(comment) = after.strip_prefix("#:") {
            return cleaned(comment.lines().next()?);
        }
        let before = self.text.get(..statement.start().into())?.trim_end_matches([' ', '\t']).strip_suffix('\n')?;
        let mut lines: Vec<_> = before.rsplit('\n').map_while(|line| line.trim_start().strip_prefix("#:")).collect();
        lines.reverse();
        cleaned(&format!("\n{}", lines.join("\n")))
    }
}

fn doc_in(note: &Expr) -> Option<String> {
    let call = note.as_call_expr()?;
    let text = cleaned(literal_text(call.arguments.args.first()?)?)?;
    match last_name(&call.func) {
        "Doc" => Some(text),
        "deprecated" => Some(format!("**Deprecated.** {text}")),
        _ => None,
    }
}

pub(super) fn literal_text(expression: &Expr) -> Option<&str> {
    expression.as_string_literal_expr().map(|literal| literal.value.to_str())
}

/// The text of a statement that is only a string.
pub(super) fn docstring_of(statement: Option<&Stmt>) -> Option<String> {
    cleaned(literal_text(&statement?.as_expr_stmt()?.value)?)
}

/// Without the indentation of the code around it. An empty text is no documentation.
pub(super) fn cleaned(text: &str) -> Option<String> {
    let lines: Vec<_> = text.split(['\n', '\r']).map(str::trim_end).collect();
    let (first, rest) = lines.split_first()?;
    let cleaned = format!("{}\n{}", first.trim_start(), dedented(rest).join("\n"));
    Some(cleaned.trim_matches('\n').to_owned()).filter(|cleaned| !cleaned.is_empty())
}

/// `c`, for `a.b.c`, `a.b.c(x)` and `a.b.c[x]`.
pub(super) fn last_name(expression: &Expr) -> &str {
    let named = match expression {
        Expr::Call(call) => &call.func,
        Expr::Subscript(subscript) => &subscript.value,
        other => other,
    };
    match named {
        Expr::Name(name) => name.id.as_str(),
        Expr::Attribute(attribute) => attribute.attr.as_str(),
        _ => "",
    }
}

/// The names in `a.b.c`.
pub(super) fn dotted(mut expression: &Expr) -> Option<Vec<&str>> {
    let mut names = Vec::new();
    while let Expr::Attribute(attribute) = expression {
        names.push(attribute.attr.as_str());
        expression = &attribute.value;
    }
    names.push(expression.as_name_expr()?.id.as_str());
    names.reverse();
    Some(names)
}

pub(super) fn is_literal(expression: &Expr) -> bool {
    match expression {
        Expr::UnaryOp(unary) => unary.operand.is_literal_expr(),
        Expr::List(list) => list.elts.iter().all(is_literal),
        Expr::Tuple(tuple) => tuple.elts.iter().all(is_literal),
        Expr::Set(set) => set.elts.iter().all(is_literal),
        Expr::Dict(table) => {
            table.items.iter().all(|item| item.key.as_ref().is_some_and(is_literal) && is_literal(&item.value))
        }
        other => other.is_literal_expr(),
    }
}
