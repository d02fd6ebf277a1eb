//! Variables, attributes, type aliases and a dataclass's fields.

use ruff_python_ast::{self as ast, Expr, Stmt};

use super::definitions::{Attribute, AttributeKind, Definition, Member, Members, Parameter};
use super::source::{Source, cleaned, docstring_of, dotted, is_literal, last_name, literal_text};

/// Each name has its own copy of the documentation, so `a = b = c = ...` is followed only this far.
const MAX_TARGETS: usize = 32;

pub(super) struct Assignment<'t> {
    statement: &'t Stmt,
    /// A string there is its docstring.
    next: Option<&'t Stmt>,
    targets: &'t [Expr],
    annotation: Option<&'t Expr>,
    value: Option<&'t Expr>,
}

impl<'t> Assignment<'t> {
    pub(super) fn of(statement: &'t Stmt, next: Option<&'t Stmt>) -> Option<Self> {
        let (targets, annotation, value) = match statement {
            Stmt::Assign(assign) => (&*assign.targets, None, Some(&*assign.value)),
            Stmt::AnnAssign(assign) => {
                (std::slice::from_ref(&*assign.target), Some(&*assign.annotation), assign.value.as_deref())
            }
            Stmt::TypeAlias(alias) => (std::slice::from_ref(&*alias.name), None, Some(&*alias.value)),
            _ => return None,
        };
        Some(Self { statement, next, targets, annotation, value })
    }

    /// Follows `name.__doc__ = ...`, if that is what it is.
    pub(super) fn sets_docstring(&self, members: &mut Members) -> bool {
        let Some([name, "__doc__"]) =
            self.targets.first().and_then(dotted).as_deref().and_then(<[_]>::as_array).copied()
        else {
            return false;
        };
        if let Some(member) = members.get_mut(name) {
            match self.value {
                Some(Expr::NoneLiteral(_)) => member.docstring = None,
                Some(Expr::StringLiteral(text)) => member.docstring = cleaned(text.value.to_str()),
                _ => {}
            }
        }
        true
    }

    pub(super) fn members(&self, source: Source<'_>, alias: Option<String>, is_in_constructor: bool) -> Vec<Member> {
        let names = self.targets.iter().take(MAX_TARGETS).filter_map(|target| match dotted(target)?.as_slice() {
            [name] if !is_in_constructor => Some(*name),
            ["self", name] if is_in_constructor => Some(*name),
            _ => None,
        });
        let mut attribute = Attribute {
            annotation: self.annotation.map(|annotation| source.annotation(annotation)),
            value: self.value.map(|value| source.spelt(value)),
            is_literal: self.value.is_some_and(is_literal),
            ..Attribute::default()
        };
        let mut docstring = docstring_of(self.next);
        if is_in_constructor {
            attribute.kind = AttributeKind::Instance;
        } else if self.statement.is_type_alias_stmt() {
            attribute.kind = AttributeKind::TypeAlias;
        } else if let Some(call) = self.call_of(&["property"]) {
            docstring = docstring.or_else(|| cleaned(literal_text(argument(call, "doc")?)?));
            attribute = Attribute { kind: AttributeKind::Property, alias, ..Attribute::default() };
        } else {
            attribute.alias = alias;
            attribute.field = self.field(source);
        }
        let comment = source.comment_of(self.statement);
        let member = |name| Member {
            docstring: docstring.clone(),
            comment: comment.clone(),
            ..Member::new(name, Definition::Attribute(attribute.clone()))
        };
        names.map(member).collect()
    }

    /// What may be a name that it leads to: its value, or a property's getter.
    pub(super) fn aliased(&self) -> Option<&'t Expr> {
        self.call_of(&["property"]).map_or(self.value, |call| call.arguments.args.first())
    }

    fn call_of(&self, names: &[&str]) -> Option<&'t ast::ExprCall> {
        self.value?.as_call_expr().filter(|call| names.contains(&last_name(&call.func)))
    }

    fn field(&self, source: Source<'_>) -> Option<Parameter> {
        let annotation = self.annotation.filter(|annotation| last_name(annotation) != "ClassVar")?;
        let mut field = Parameter::named(last_name(self.targets.first()?));
        field.annotation = Some(source.annotation(annotation));
        field.default = self.value.map(|value| source.spelt(value));
        if let Some(call) = self.call_of(&["field", "Field"]) {
            if flag(call, "init") == Some(false) {
                return None;
            }
            let made = argument(call, "default_factory").or(argument(call, "factory"));
            let made =
                made.map(|factory| if factory.is_lambda_expr() { "...".into() } else { source.spelt(factory) + "()" });
            field.default = argument(call, "default").map(|default| source.spelt(default)).or(made);
            field.is_keyword_field = flag(call, "kw_only") == Some(true);
        }
        Some(field)
    }
}

/// A name that is assigned again keeps the documentation and the annotation that it had.
pub(super) fn add(member: Member, is_conditional: bool, members: &mut Members) {
    let Definition::Attribute(new) = &member.definition else { return };
    let is_weaker = is_conditional || new.kind == AttributeKind::Instance;
    let Some(known) = members.get_mut(&member.name) else { return members.set(member) };
    match &mut known.definition {
        Definition::Attribute(old) if old.kind == AttributeKind::Property && is_weaker => {}
        Definition::Attribute(old) => {
            let annotation = new.annotation.clone().or(old.annotation.take());
            if !is_weaker {
                *old = Attribute { field: new.field.clone().or(old.field.take()), ..new.clone() };
            }
            old.annotation = annotation;
            known.docstring = member.docstring.or(known.docstring.take());
            known.comment = member.comment.or(known.comment.take());
            known.is_for_checkers &= member.is_for_checkers;
        }
        // `f = decorator(f)` is still that function.
        Definition::Function(_) | Definition::Class(_) if new.alias.is_none() => {}
        _ if is_weaker => {}
        _ => members.set(member),
    }
}

/// Marks the fields that a dataclass takes only by keyword.
pub(super) fn order_fields(class: &ast::StmtClassDef, members: &mut Members) {
    let mut calls = class.decorator_list.iter().filter_map(|decorator| decorator.expression.as_call_expr());
    let mut is_keyword = calls.any(|call| flag(call, "kw_only") == Some(true));
    for assign in class.body.iter().filter_map(Stmt::as_ann_assign_stmt) {
        let name = last_name(&assign.target);
        if last_name(&assign.annotation) == "KW_ONLY" {
            is_keyword = true;
            members.remove(name);
        } else if is_keyword
            && let Some(Definition::Attribute(Attribute { field: Some(field), .. })) =
                members.get_mut(name).map(|member| &mut member.definition)
        {
            field.is_keyword_field = true;
        }
    }
}

fn argument<'t>(call: &'t ast::ExprCall, name: &str) -> Option<&'t Expr> {
    call.arguments.find_keyword(name).map(|keyword| &keyword.value)
}

fn flag(call: &ast::ExprCall, name: &str) -> Option<bool> {
    argument(call, name)?.as_boolean_literal_expr().map(|flag| flag.value)
}
