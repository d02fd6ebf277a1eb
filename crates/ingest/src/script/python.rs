//! Python, reduced to [`Statement`]s.

use std::collections::HashSet;
use std::sync::Arc;

use ruff_python_ast::{self as ast, BoolOp, CmpOp, Expr, Stmt, UnaryOp};
use ruff_text_size::Ranged;

use super::syntax::{ARGUMENTS, Expression, Form, Function, ITEM, Lines, MAX_NESTING, Operator, Statement};

/// Of `elif`, `and` or `or`. Each link nests what follows it.
const MAX_CHAIN: usize = 20;

struct Reduction {
    lines: Lines,
    depth: usize,
    /// The names that the function being read takes from its module.
    globals: HashSet<String>,
}

pub(super) fn parse(text: &str) -> Result<Vec<Statement>, String> {
    let lines = Lines::of(text);
    let parsed = ruff_python_parser::parse_module(text)
        .map_err(|error| format!("{} at line {}", error.error, lines.at(error.location.start().into())))?;
    Ok(Reduction { lines, depth: 0, globals: HashSet::new() }.block(&parsed.syntax().body))
}

impl Reduction {
    fn at(&self, node: &impl Ranged, form: Form) -> Expression {
        Expression { line: self.lines.at(node.start().into()), form }
    }

    fn block(&mut self, statements: &[Stmt]) -> Vec<Statement> {
        let mut reduced = Vec::new();
        self.depth += 1;
        for statement in statements {
            if self.depth > MAX_NESTING {
                reduced.push(Statement::CopyAll(None, self.at(statement, Form::Computed)));
            } else {
                self.statement(statement, &mut reduced);
            }
        }
        self.depth -= 1;
        reduced
    }

    fn statement(&mut self, statement: &Stmt, reduced: &mut Vec<Statement>) {
        let computed = self.at(statement, Form::Computed);
        match statement {
            Stmt::Assign(assign) => {
                let value = self.expression(&assign.value);
                let held = value.with(Form::Name(ITEM.to_owned()));
                reduced.push(Statement::Declare(ITEM.to_owned(), value));
                for target in &assign.targets {
                    self.assign(target, held.clone(), reduced);
                }
            }
            Stmt::AnnAssign(assign) if let Some(value) = &assign.value => {
                let value = self.expression(value);
                self.assign(&assign.target, value, reduced);
            }
            Stmt::AugAssign(assign) => {
                let (target, value) = (self.expression(&assign.target), self.expression(&assign.value));
                let sum = match assign.op {
                    ast::Operator::Add => target.member("__iadd__").call(vec![value]),
                    _ => computed,
                };
                self.assign(&assign.target, sum, reduced);
            }
            Stmt::Delete(delete) => {
                for target in &delete.targets {
                    self.assign(target, computed.clone(), reduced);
                }
            }
            Stmt::Expr(effect) => reduced.push(Statement::Evaluate(self.expression(&effect.value))),
            Stmt::Global(global) => self.globals.extend(global.names.iter().map(|name| name.to_string())),
            Stmt::Return(statement) => reduced.push(Statement::Return(match &statement.value {
                Some(value) => self.expression(value),
                None => computed.with(Form::Nothing),
            })),
            Stmt::Break(_) | Stmt::Continue(_) => reduced.push(Statement::Leave),
            Stmt::FunctionDef(function) => {
                let body = self.block(&function.body);
                let form = self.function(Some(&function.parameters), body);
                reduced.push(Statement::Declare(function.name.to_string(), computed.with(form)));
            }
            Stmt::Import(import) => {
                for alias in &import.names {
                    let name =
                        alias.asname.as_ref().map_or_else(|| alias.name.split('.').next(), |name| Some(name.as_str()));
                    let source = if alias.asname.is_some() { Some(alias.name.as_str()) } else { name };
                    let module = computed.with(Form::Module(source.unwrap_or_default().to_owned()));
                    reduced.push(Statement::Declare(name.unwrap_or_default().to_owned(), module));
                }
            }
            Stmt::ImportFrom(import) => {
                let module = computed
                    .with(Form::Module(import.module.as_ref().map(|name| name.to_string()).unwrap_or_default()));
                for alias in &import.names {
                    reduced.push(match alias.name.as_str() {
                        "*" => Statement::CopyAll(None, module.clone()),
                        name => {
                            let local = alias.asname.as_ref().unwrap_or(&alias.name);
                            Statement::Declare(local.to_string(), module.clone().member(name))
                        }
                    });
                }
            }
            _ => self.control(statement, reduced),
        }
    }

    fn control(&mut self, statement: &Stmt, reduced: &mut Vec<Statement>) {
        let computed = self.at(statement, Form::Computed);
        match statement {
            Stmt::If(choice) if choice.elif_else_clauses.len() > MAX_CHAIN => {
                reduced.push(Statement::CopyAll(None, computed));
            }
            Stmt::If(choice) => {
                let mut otherwise = Vec::new();
                for clause in choice.elif_else_clauses.iter().rev() {
                    let body = self.block(&clause.body);
                    otherwise = match &clause.test {
                        Some(test) => vec![Statement::If(self.expression(test), body, otherwise)],
                        None => body,
                    };
                }
                reduced.push(Statement::If(self.expression(&choice.test), self.block(&choice.body), otherwise));
            }
            Stmt::For(each) => {
                let mut body = Vec::new();
                self.assign(&each.target, computed.with(Form::Name(ITEM.to_owned())), &mut body);
                body.extend(self.block(&each.body));
                reduced.push(Statement::ForEach(self.expression(&each.iter), body));
                reduced.push(Statement::If(computed, self.block(&each.orelse), Vec::new()));
            }
            Stmt::While(repeat) => reduced.push(Statement::ForEach(computed, self.block(&repeat.body))),
            Stmt::With(with) => {
                for target in with.items.iter().filter_map(|item| item.optional_vars.as_ref()) {
                    self.assign(target, computed.clone(), reduced);
                }
                reduced.extend(self.block(&with.body));
            }
            Stmt::Try(attempt) => {
                reduced.extend(self.block(&attempt.body));
                reduced.extend(self.block(&attempt.orelse));
                for ast::ExceptHandler::ExceptHandler(handler) in &attempt.handlers {
                    reduced.push(Statement::If(computed.clone(), self.block(&handler.body), Vec::new()));
                }
                reduced.extend(self.block(&attempt.finalbody));
            }
            Stmt::Match(choice) => {
                for case in &choice.cases {
                    reduced.push(Statement::If(computed.clone(), self.block(&case.body), Vec::new()));
                }
            }
            _ => {}
        }
    }

    fn assign(&mut self, target: &Expr, value: Expression, reduced: &mut Vec<Statement>) {
        match target {
            Expr::Name(name) if !self.globals.contains(name.id.as_str()) => {
                reduced.push(Statement::Declare(name.id.to_string(), value));
            }
            Expr::Tuple(ast::ExprTuple { elts, .. }) | Expr::List(ast::ExprList { elts, .. }) => {
                let is_plain = elts.iter().all(Expr::is_name_expr);
                for (position, part) in elts.iter().enumerate().filter(|(_, part)| part.is_name_expr()) {
                    let item = if is_plain { value.clone().item(position) } else { value.with(Form::Computed) };
                    self.assign(part, item, reduced);
                }
            }
            _ => reduced.push(Statement::Assign(self.expression(target), value)),
        }
    }

    fn expression(&mut self, expression: &Expr) -> Expression {
        self.depth += 1;
        let form = if self.depth > MAX_NESTING { Form::Computed } else { self.form(expression) };
        self.depth -= 1;
        self.at(expression, form)
    }

    fn form(&mut self, expression: &Expr) -> Form {
        match expression {
            Expr::NoneLiteral(_) => Form::Nothing,
            Expr::BooleanLiteral(flag) => Form::Flag(flag.value),
            Expr::NumberLiteral(number) => {
                number.value.as_int().and_then(ast::Int::as_i64).map_or(Form::Computed, Form::Number)
            }
            Expr::StringLiteral(text) => Form::Text(text.value.to_str().to_owned()),
            Expr::FString(template) => self.template(template),
            Expr::Name(name) => Form::Name(name.id.to_string()),
            Expr::List(ast::ExprList { elts, .. })
            | Expr::Tuple(ast::ExprTuple { elts, .. })
            | Expr::Set(ast::ExprSet { elts, .. }) => {
                Form::List(elts.iter().map(|item| self.expression(item)).collect())
            }
            Expr::Starred(starred) => Form::Spread(Box::new(self.expression(&starred.value))),
            Expr::Dict(object) => Form::Object(
                object
                    .items
                    .iter()
                    .map(|item| {
                        let key = item.key.as_ref().map(|key| self.expression(key));
                        self.field(key, &item.value)
                    })
                    .collect(),
            ),
            Expr::Attribute(member) => self.expression(&member.value).member(&member.attr).form,
            Expr::Subscript(member) => {
                Form::Member(Box::new(self.expression(&member.value)), Box::new(self.expression(&member.slice)))
            }
            Expr::Call(call) => self.call(call),
            Expr::Lambda(lambda) => {
                let body = vec![Statement::Return(self.expression(&lambda.body))];
                self.function(lambda.parameters.as_deref(), body)
            }
            Expr::ListComp(ast::ExprListComp { elt, generators, .. })
            | Expr::Generator(ast::ExprGenerator { elt, generators, .. }) => self.comprehension(elt, generators),
            Expr::If(choice) => Form::Choice {
                test: Box::new(self.expression(&choice.test)),
                yes: Box::new(self.expression(&choice.body)),
                no: Box::new(self.expression(&choice.orelse)),
            },
            Expr::UnaryOp(unary) if unary.op == UnaryOp::Not => self.expression(&unary.operand).negated().form,
            Expr::BinOp(sum) if sum.op == ast::Operator::Add => {
                self.expression(&sum.left).binary(Operator::Add, self.expression(&sum.right)).form
            }
            Expr::BoolOp(logical) if logical.values.len() <= MAX_CHAIN => {
                let operator = if logical.op == BoolOp::And { Operator::And } else { Operator::Or };
                let values = logical.values.iter().map(|value| self.expression(value));
                values.reduce(|left, right| left.binary(operator, right)).map_or(Form::Computed, |whole| whole.form)
            }
            Expr::Compare(comparison) => self.comparison(comparison),
            _ => Form::Computed,
        }
    }

    /// With no key, it is `**value`.
    fn field(&mut self, key: Option<Expression>, value: &Expr) -> (Expression, Expression) {
        let value = self.expression(value);
        match key {
            Some(key) => (key, value),
            None => (value.with(Form::Nothing), value.with(Form::Spread(Box::new(value.clone())))),
        }
    }

    fn template(&mut self, template: &ast::ExprFString) -> Form {
        let mut pieces = Vec::new();
        for part in template.value.iter() {
            let elements = match part {
                ast::FStringPart::FString(string) => &string.elements,
                ast::FStringPart::Literal(text) => {
                    pieces.push(self.at(text, Form::Text(text.value.to_string())));
                    continue;
                }
            };
            for element in elements {
                pieces.push(match element {
                    ast::InterpolatedStringElement::Literal(text) => self.at(text, Form::Text(text.value.to_string())),
                    ast::InterpolatedStringElement::Interpolation(value) if value.format_spec.is_none() => {
                        self.expression(&value.expression)
                    }
                    formatted => self.at(formatted, Form::Computed),
                });
            }
        }
        Form::Template(pieces)
    }

    fn comparison(&mut self, comparison: &ast::ExprCompare) -> Form {
        let ([operator], [right]) = (&*comparison.ops, &*comparison.comparators) else { return Form::Computed };
        let (left, right) = (self.expression(&comparison.left), self.expression(right));
        match operator {
            CmpOp::Eq | CmpOp::Is => left.binary(Operator::Equal, right).form,
            CmpOp::NotEq | CmpOp::IsNot => left.binary(Operator::Equal, right).negated().form,
            CmpOp::In => right.member("includes").call(vec![left]).form,
            CmpOp::NotIn => right.member("includes").call(vec![left]).negated().form,
            _ => Form::Computed,
        }
    }

    /// Keyword arguments become one object after the others.
    fn call(&mut self, call: &ast::ExprCall) -> Form {
        let callee = self.expression(&call.func);
        let mut arguments: Vec<_> = call.arguments.args.iter().map(|argument| self.expression(argument)).collect();
        let mut fields = Vec::new();
        for keyword in &call.arguments.keywords {
            let key = keyword.arg.as_ref().map(|name| self.at(name, Form::Text(name.to_string())));
            fields.push(self.field(key, &keyword.value));
        }
        if !fields.is_empty() {
            arguments.push(callee.with(Form::Object(fields)));
        }
        callee.call(arguments).form
    }

    fn comprehension(&mut self, element: &Expr, generators: &[ast::Comprehension]) -> Form {
        let [generator] = generators else { return Form::Computed };
        if generator.ifs.len() > 1 {
            return Form::Computed;
        }
        let mut list = self.expression(&generator.iter);
        for (method, result) in generator.ifs.iter().map(|test| ("filter", test)).chain([("map", element)]) {
            let mut statements = Vec::new();
            self.assign(&generator.target, list.with(Form::Name(ARGUMENTS.to_owned())).item(0), &mut statements);
            statements.push(Statement::Return(self.expression(result)));
            let function = list.with(Form::Function(Arc::new(Function { statements })));
            list = list.member(method).call(vec![function]);
        }
        list.form
    }

    /// A parameter that a call may give by keyword is not known.
    fn function(&mut self, parameters: Option<&ast::Parameters>, body: Vec<Statement>) -> Form {
        let mut statements = Vec::new();
        for (position, parameter) in parameters.into_iter().flat_map(ast::Parameters::iter).enumerate() {
            let value = if parameter.is_variadic() || parameter.default().is_some() {
                self.at(&parameter, Form::Computed)
            } else {
                self.at(&parameter, Form::Name(ARGUMENTS.to_owned())).item(position)
            };
            statements.push(Statement::Declare(parameter.name().to_string(), value));
        }
        statements.extend(body);
        Form::Function(Arc::new(Function { statements }))
    }
}
