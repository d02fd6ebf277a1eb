//! What a JavaScript module declares: its literal values, and its components that may not show their children.

use std::collections::{HashMap, HashSet};

use oxc_allocator::Allocator;
use oxc_ast::ast::{self, Expression as Js, Statement};
use oxc_parser::Parser;
use oxc_span::SourceType;
use serde_json::{Map, Value};

use super::children;

pub(super) const DEFAULT_EXPORT: &str = "default";
const MAX_MODULE_BYTES: usize = 256 << 10;
const MAX_VALUE_DEPTH: usize = 8;
/// The parser recurses once for each operator in a row, and a file may be nothing else. Only what is used is committed.
const STACK_BYTES: usize = 1 << 30;

#[derive(Default)]
pub(super) struct Declarations {
    pub(super) values: Map<String, Value>,
    /// Functions that show their children only under a condition, or never.
    hiding: HashSet<String>,
    /// The module's own name for each thing that it exports under another.
    aliases: HashMap<String, String>,
}

impl Declarations {
    /// Nothing is known of a module that cannot be parsed.
    pub(super) fn of(text: &str, source_type: SourceType) -> Self {
        if text.is_empty() || text.len() > MAX_MODULE_BYTES {
            return Self::default();
        }
        let read = || {
            let allocator = Allocator::default();
            let mut declarations = Self::default();
            for statement in &Parser::new(&allocator, text, source_type).parse().program.body {
                declarations.add_statement(statement, text);
            }
            declarations
        };
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
        std::thread::scope(|scope| thread.spawn_scoped(scope, read).ok()?.join().ok()).unwrap_or_default()
    }

    pub(super) fn may_hide_children(&self, name: &str) -> bool {
        self.hiding.contains(self.own_name(name))
    }

    /// The value of `name`, or of a field of it such as `.fruit.name`.
    pub(super) fn value(&self, name: &str, fields: &str) -> Option<&Value> {
        let mut fields = fields.split('.').filter(|field| !field.is_empty());
        fields.try_fold(self.values.get(self.own_name(name))?, |value, field| value.get(field))
    }

    fn own_name<'n>(&'n self, name: &'n str) -> &'n str {
        self.aliases.get(name).map_or(name, String::as_str)
    }

    fn add_statement(&mut self, statement: &Statement<'_>, text: &str) {
        match statement {
            Statement::ExportDeclaration(exported) => self.add_declaration(&exported.declaration, text),
            Statement::ExportNamedDeclaration(named) => {
                for specifier in &named.specifiers {
                    self.aliases.insert(specifier.exported.name().to_string(), specifier.local.name().to_string());
                }
            }
            Statement::ExportDefaultDeclaration(default) => match &default.declaration {
                ast::ExportDefaultDeclarationKind::FunctionDeclaration(function) => {
                    self.add_function(DEFAULT_EXPORT, function, text);
                }
                other if let Some(value) = other.as_expression() => self.add_value(DEFAULT_EXPORT, value, text),
                _ => {}
            },
            other if let Some(declaration) = other.as_declaration() => self.add_declaration(declaration, text),
            _ => {}
        }
    }

    fn add_declaration(&mut self, declaration: &ast::Declaration<'_>, text: &str) {
        match declaration {
            ast::Declaration::FunctionDeclaration(function) if let Some(id) = &function.id => {
                self.add_function(&id.name, function, text);
            }
            ast::Declaration::VariableDeclaration(variables) => {
                for variable in &variables.declarations {
                    if let (Some(name), Some(value)) = (variable.id.get_identifier_name(), &variable.init) {
                        self.add_value(&name, value, text);
                    }
                }
            }
            _ => {}
        }
    }

    fn add_function(&mut self, name: &str, function: &ast::Function<'_>, text: &str) {
        if !children::are_shown_by_function(function, text) {
            self.hiding.insert(name.to_owned());
        }
    }

    fn add_value(&mut self, name: &str, value: &Js<'_>, text: &str) {
        match value.get_inner_expression() {
            Js::FunctionExpression(function) => self.add_function(name, function, text),
            Js::ArrowFunctionExpression(arrow) if !children::are_shown_by_arrow(arrow, text) => {
                self.hiding.insert(name.to_owned());
            }
            Js::Identifier(other) => drop(self.aliases.insert(name.to_owned(), other.name.to_string())),
            Js::CallExpression(call) if let Some(component) = wrapped_component(call) => {
                self.add_value(name, component, text);
            }
            other => self.values.extend(literal(other, 0).map(|value| (name.to_owned(), value))),
        }
    }
}

/// The argument of React's `memo` or `forwardRef`, which change nothing that it shows.
fn wrapped_component<'c, 'a>(call: &'c ast::CallExpression<'a>) -> Option<&'c Js<'a>> {
    let component = call.arguments.first()?.as_expression()?;
    matches!(call.callee_name()?, "memo" | "forwardRef").then_some(component)
}

fn literal(value: &Js<'_>, depth: usize) -> Option<Value> {
    match value.get_inner_expression() {
        Js::StringLiteral(text) => Some(text.value.as_str().into()),
        Js::TemplateLiteral(template) => Some(template.single_quasi()?.as_str().into()),
        Js::NumericLiteral(number) => Some(number.value.to_string().into()),
        Js::ObjectExpression(object) if depth < MAX_VALUE_DEPTH => {
            let mut fields = Map::new();
            for property in &object.properties {
                // A spread or a computed key may replace any field before it.
                match property.as_property().and_then(|property| Some((property.key.static_name()?, &property.value))) {
                    Some((key, value)) => {
                        drop(fields.insert(key.into_owned(), literal(value, depth + 1).unwrap_or_default()))
                    }
                    None => fields.clear(),
                }
            }
            Some(fields.into())
        }
        _ => None,
    }
}
