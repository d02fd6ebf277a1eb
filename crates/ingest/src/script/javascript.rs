//! JavaScript and TypeScript, reduced to [`Statement`]s. Exports become fields of `module.exports`.

use std::sync::Arc;

use oxc_allocator::Allocator;
use oxc_ast::ast::{self, AssignmentOperator, BinaryOperator, LogicalOperator, UnaryOperator};
use oxc_parser::Parser;
use oxc_span::{GetSpan, SourceType, Span};

use super::syntax::{ARGUMENTS, Expression, Form, Function, ITEM, Lines, MAX_NESTING, Operator, Statement};

struct Reduction {
    lines: Lines,
    depth: usize,
}

pub(super) fn parse(file: &str, text: &str) -> Result<Vec<Statement>, String> {
    let allocator = Allocator::default();
    let source_type = SourceType::from_path(file).map_err(|error| error.to_string())?;
    let parsed =
        Parser::new(&allocator, text, source_type.with_jsx(file.ends_with('x') || file.ends_with("js"))).parse();
    if let Some(error) = parsed.diagnostics.iter().next() {
        return Err(error.to_string());
    }
    Ok(Reduction { lines: Lines::of(text), depth: 0 }.block(&parsed.program.body))
}

impl Reduction {
    fn at(&self, span: Span, form: Form) -> Expression {
        Expression { line: self.lines.at(span.start as usize), form }
    }

    fn name(&self, span: Span, name: &str) -> Expression {
        self.at(span, Form::Name(name.to_owned()))
    }

    fn exports(&self, span: Span) -> Expression {
        self.name(span, "module").member("exports")
    }

    /// Functions and imports are there before the first statement runs.
    fn block(&mut self, statements: &[ast::Statement<'_>]) -> Vec<Statement> {
        let (early, rest): (Vec<_>, Vec<_>) = statements.iter().partition(|statement| {
            matches!(statement, ast::Statement::FunctionDeclaration(_) | ast::Statement::ImportDeclaration(_))
        });
        early.into_iter().chain(rest).flat_map(|statement| self.statement(statement)).collect()
    }

    fn statement(&mut self, statement: &ast::Statement<'_>) -> Vec<Statement> {
        self.depth += 1;
        let reduced = if self.depth > MAX_NESTING {
            vec![Statement::CopyAll(None, self.at(statement.span(), Form::Computed))]
        } else if let Some(declaration) = statement.as_declaration() {
            self.declaration(declaration)
        } else if let Some(declaration) = statement.as_module_declaration() {
            self.import_or_export(declaration)
        } else {
            self.control(statement)
        };
        self.depth -= 1;
        reduced
    }

    fn control(&mut self, statement: &ast::Statement<'_>) -> Vec<Statement> {
        let computed = self.at(statement.span(), Form::Computed);
        let reduced = match statement {
            ast::Statement::ExpressionStatement(statement) => self.effect(&statement.expression),
            ast::Statement::BlockStatement(block) => Statement::Scope(self.block(&block.body)),
            ast::Statement::LabeledStatement(labelled) => return self.statement(&labelled.body),
            ast::Statement::IfStatement(choice) => {
                let otherwise = choice.alternate.as_ref().map(|other| self.statement(other)).unwrap_or_default();
                Statement::If(self.expression(&choice.test), self.statement(&choice.consequent), otherwise)
            }
            ast::Statement::ReturnStatement(statement) => Statement::Return(match &statement.argument {
                Some(value) => self.expression(value),
                None => computed.with(Form::Nothing),
            }),
            ast::Statement::BreakStatement(_) | ast::Statement::ContinueStatement(_) => Statement::Leave,
            ast::Statement::ForOfStatement(each) => {
                Statement::ForEach(self.expression(&each.right), self.loop_body(&each.left, &each.body))
            }
            ast::Statement::ForInStatement(each) => {
                Statement::ForEach(computed, self.loop_body(&each.left, &each.body))
            }
            ast::Statement::ForStatement(repeat) => Statement::ForEach(computed, self.statement(&repeat.body)),
            ast::Statement::WhileStatement(repeat) => Statement::ForEach(computed, self.statement(&repeat.body)),
            ast::Statement::DoWhileStatement(repeat) => Statement::ForEach(computed, self.statement(&repeat.body)),
            ast::Statement::SwitchStatement(switch) => {
                let cases =
                    switch.cases.iter().map(|case| Statement::ForEach(computed.clone(), self.block(&case.consequent)));
                return cases.collect();
            }
            ast::Statement::TryStatement(attempt) => {
                let mut reduced = vec![Statement::Scope(self.block(&attempt.block.body))];
                if let Some(handler) = &attempt.handler {
                    reduced.push(Statement::If(computed, self.block(&handler.body.body), Vec::new()));
                }
                if let Some(finalizer) = &attempt.finalizer {
                    reduced.push(Statement::Scope(self.block(&finalizer.body)));
                }
                return reduced;
            }
            _ => return Vec::new(),
        };
        vec![reduced]
    }

    fn loop_body(&mut self, left: &ast::ForStatementLeft<'_>, body: &ast::Statement<'_>) -> Vec<Statement> {
        let mut reduced = Vec::new();
        if let ast::ForStatementLeft::VariableDeclaration(declaration) = left {
            for declarator in &declaration.declarations {
                self.bind(&declarator.id, self.name(declarator.span, ITEM), &mut reduced);
            }
        }
        reduced.extend(self.statement(body));
        reduced
    }

    /// An expression that stands as a statement.
    fn effect(&mut self, expression: &ast::Expression<'_>) -> Statement {
        let ast::Expression::AssignmentExpression(assignment) = expression.get_inner_expression() else {
            return Statement::Evaluate(self.expression(expression));
        };
        let target = match &assignment.left {
            ast::AssignmentTarget::AssignmentTargetIdentifier(name) => self.name(name.span, &name.name),
            other => match other.as_member_expression() {
                Some(member) => self.member(member),
                None => self.at(assignment.span, Form::Computed),
            },
        };
        let value = self.expression(&assignment.right);
        let value = match assignment.operator {
            AssignmentOperator::Assign => value,
            AssignmentOperator::Addition => target.clone().binary(Operator::Add, value),
            AssignmentOperator::LogicalOr => target.clone().binary(Operator::Or, value),
            AssignmentOperator::LogicalNullish => target.clone().binary(Operator::OrIfNothing, value),
            _ => value.with(Form::Computed),
        };
        Statement::Assign(target, value)
    }

    fn declaration(&mut self, declaration: &ast::Declaration<'_>) -> Vec<Statement> {
        let mut reduced = Vec::new();
        match declaration {
            ast::Declaration::VariableDeclaration(variables) => {
                for declarator in &variables.declarations {
                    let value = match &declarator.init {
                        Some(value) => self.expression(value),
                        None => self.at(declarator.span, Form::Nothing),
                    };
                    self.bind(&declarator.id, value, &mut reduced);
                }
            }
            ast::Declaration::FunctionDeclaration(function) if let Some(id) = &function.id => {
                reduced.push(Statement::Declare(id.name.to_string(), self.plain_function(function)));
            }
            _ => {}
        }
        reduced
    }

    fn bind(&mut self, pattern: &ast::BindingPattern<'_>, value: Expression, reduced: &mut Vec<Statement>) {
        self.depth += 1;
        let held = format!("<pattern {}>", pattern.span().start);
        let (whole, computed) = (value.with(Form::Name(held.clone())), value.with(Form::Computed));
        match pattern {
            _ if self.depth > MAX_NESTING => {}
            ast::BindingPattern::BindingIdentifier(id) => reduced.push(Statement::Declare(id.name.to_string(), value)),
            ast::BindingPattern::AssignmentPattern(default) => {
                let value = value.binary(Operator::OrIfNothing, self.expression(&default.right));
                self.bind(&default.left, value, reduced);
            }
            ast::BindingPattern::ObjectPattern(object) => {
                reduced.push(Statement::Declare(held, value));
                for property in &object.properties {
                    let field = property.key.static_name().map(|name| whole.clone().member(&name));
                    self.bind(&property.value, field.unwrap_or_else(|| computed.clone()), reduced);
                }
                if let Some(rest) = &object.rest {
                    self.bind(&rest.argument, computed, reduced);
                }
            }
            ast::BindingPattern::ArrayPattern(array) => {
                reduced.push(Statement::Declare(held, value));
                for (position, element) in array.elements.iter().enumerate() {
                    if let Some(element) = element {
                        self.bind(element, whole.clone().item(position), reduced);
                    }
                }
                if let Some(rest) = &array.rest {
                    let start = whole.with(Form::Number(array.elements.len() as i64));
                    self.bind(&rest.argument, whole.member("slice").call(vec![start]), reduced);
                }
            }
        }
        self.depth -= 1;
    }

    fn import_or_export(&mut self, declaration: &ast::ModuleDeclaration<'_>) -> Vec<Statement> {
        let exports = self.exports(declaration.span());
        let export = |name: &str, value| Statement::Assign(exports.clone().member(name), value);
        let module = |source: &ast::StringLiteral<'_>| exports.with(Form::Module(source.value.to_string()));
        match declaration {
            ast::ModuleDeclaration::ImportDeclaration(import) => {
                let declare = |specifier: &ast::ImportDeclarationSpecifier<'_>| {
                    let value = match specifier {
                        ast::ImportDeclarationSpecifier::ImportSpecifier(named) => {
                            module(&import.source).member(&named.imported.name())
                        }
                        ast::ImportDeclarationSpecifier::ImportDefaultSpecifier(_) => module(&import.source)
                            .member("default")
                            .binary(Operator::OrIfNothing, module(&import.source)),
                        ast::ImportDeclarationSpecifier::ImportNamespaceSpecifier(_) => module(&import.source),
                    };
                    Statement::Declare(specifier.local().name.to_string(), value)
                };
                import.specifiers.iter().flatten().map(declare).collect()
            }
            ast::ModuleDeclaration::ExportDefaultDeclaration(default) => match &default.declaration {
                ast::ExportDefaultDeclarationKind::FunctionDeclaration(function) => {
                    vec![export("default", self.plain_function(function))]
                }
                other => Vec::from_iter(other.as_expression().map(|value| export("default", self.expression(value)))),
            },
            ast::ModuleDeclaration::ExportDeclaration(exported) => {
                let mut reduced = self.declaration(&exported.declaration);
                for statement in reduced.clone() {
                    if let Statement::Declare(name, value) = statement {
                        reduced.push(export(&name, value.with(Form::Name(name.clone()))));
                    }
                }
                reduced
            }
            ast::ModuleDeclaration::ExportNamedDeclaration(named) => {
                let specifiers = named.specifiers.iter();
                specifiers.map(|name| export(&name.exported.name(), self.name(name.span, &name.local.name()))).collect()
            }
            ast::ModuleDeclaration::ExportFromDeclaration(from) => {
                let specifiers = from.specifiers.iter();
                specifiers
                    .map(|name| export(&name.exported.name(), module(&from.source).member(&name.local.name())))
                    .collect()
            }
            ast::ModuleDeclaration::ExportAllDeclaration(all) => vec![match &all.exported {
                Some(name) => export(&name.name(), module(&all.source)),
                None => Statement::CopyAll(Some(exports.clone()), module(&all.source)),
            }],
            ast::ModuleDeclaration::TSExportAssignment(assigned) => {
                vec![Statement::Assign(exports.clone(), self.expression(&assigned.expression))]
            }
            ast::ModuleDeclaration::TSNamespaceExportDeclaration(_) => Vec::new(),
        }
    }

    fn expression(&mut self, expression: &ast::Expression<'_>) -> Expression {
        self.depth += 1;
        let inner = expression.get_inner_expression();
        let form = if self.depth > MAX_NESTING { Form::Computed } else { self.form(inner) };
        self.depth -= 1;
        self.at(inner.span(), form)
    }

    fn form(&mut self, expression: &ast::Expression<'_>) -> Form {
        use ast::Expression as Js;
        match expression {
            Js::NullLiteral(_) => Form::Nothing,
            Js::BooleanLiteral(flag) => Form::Flag(flag.value),
            Js::NumericLiteral(number) if number.value.fract() == 0.0 => Form::Number(number.value as i64),
            Js::StringLiteral(text) => Form::Text(text.value.to_string()),
            Js::TemplateLiteral(template) => self.template(template),
            Js::Identifier(name) if name.name == "undefined" => Form::Nothing,
            Js::Identifier(name) => Form::Name(name.name.to_string()),
            Js::ArrayExpression(array) => Form::List(array.elements.iter().map(|item| self.item(item)).collect()),
            Js::ObjectExpression(object) => {
                Form::Object(object.properties.iter().map(|field| self.field(field)).collect())
            }
            Js::CallExpression(call) => self.call(call),
            Js::AwaitExpression(awaited) => self.expression(&awaited.argument).form,
            Js::ImportExpression(import) if let Js::StringLiteral(source) = &import.source => {
                Form::Module(source.value.to_string())
            }
            Js::ChainExpression(chain) => match &chain.expression {
                ast::ChainElement::CallExpression(call) => self.call(call),
                other => other.as_member_expression().map_or(Form::Computed, |member| self.member(member).form),
            },
            Js::FunctionExpression(function) => self.plain_function(function).form,
            Js::ArrowFunctionExpression(arrow) => {
                let body = match &arrow.body {
                    ast::ArrowFunctionBody::FunctionBody(body) => self.block(&body.statements),
                    other => {
                        Vec::from_iter(other.as_expression().map(|value| Statement::Return(self.expression(value))))
                    }
                };
                self.function(&arrow.params, body)
            }
            Js::ConditionalExpression(choice) => Form::Choice {
                test: Box::new(self.expression(&choice.test)),
                yes: Box::new(self.expression(&choice.consequent)),
                no: Box::new(self.expression(&choice.alternate)),
            },
            Js::UnaryExpression(unary) if unary.operator == UnaryOperator::LogicalNot => {
                self.expression(&unary.argument).negated().form
            }

            Js::UnaryExpression(unary) if unary.operator == UnaryOperator::Delete => {
                let target = self.expression(&unary.argument);
                immediately(target.line, Statement::Assign(target.clone(), target.with(Form::Nothing)))
            }
            Js::AssignmentExpression(assignment) => {
                immediately(self.lines.at(assignment.span.start as usize), self.effect(expression))
            }
            Js::LogicalExpression(logical) => {
                let operator = match logical.operator {
                    LogicalOperator::And => Operator::And,
                    LogicalOperator::Or => Operator::Or,
                    LogicalOperator::Coalesce => Operator::OrIfNothing,
                };
                self.expression(&logical.left).binary(operator, self.expression(&logical.right)).form
            }
            Js::BinaryExpression(binary) => {
                let (left, right) = (self.expression(&binary.left), self.expression(&binary.right));
                match binary.operator {
                    BinaryOperator::Addition => left.binary(Operator::Add, right).form,
                    BinaryOperator::Equality | BinaryOperator::StrictEquality => {
                        left.binary(Operator::Equal, right).form
                    }
                    BinaryOperator::Inequality | BinaryOperator::StrictInequality => {
                        left.binary(Operator::Equal, right).negated().form
                    }
                    _ => Form::Computed,
                }
            }
            other => other.as_member_expression().map_or(Form::Computed, |member| self.member(member).form),
        }
    }

    fn template(&mut self, template: &ast::TemplateLiteral<'_>) -> Form {
        let (mut pieces, mut values) = (Vec::new(), template.expressions.iter());
        for text in &template.quasis {
            pieces.push(self.at(text.span, Form::Text(text.value.cooked.unwrap_or(text.value.raw).to_string())));
            pieces.extend(values.next().map(|value| self.expression(value)));
        }
        Form::Template(pieces)
    }

    fn spread(&mut self, spread: &ast::SpreadElement<'_>) -> Expression {
        let inner = self.expression(&spread.argument);
        self.at(spread.span, Form::Spread(Box::new(inner)))
    }

    fn item(&mut self, item: &ast::ArrayExpressionElement<'_>) -> Expression {
        match item {
            ast::ArrayExpressionElement::SpreadElement(spread) => self.spread(spread),
            other if let Some(value) = other.as_expression() => self.expression(value),
            gap => self.at(gap.span(), Form::Nothing),
        }
    }

    fn field(&mut self, field: &ast::ObjectPropertyKind<'_>) -> (Expression, Expression) {
        let property = match field {
            ast::ObjectPropertyKind::ObjectProperty(property) => property,
            ast::ObjectPropertyKind::SpreadProperty(spread) => {
                return (self.at(spread.span, Form::Nothing), self.spread(spread));
            }
        };
        let key = match (property.key.static_name(), property.key.as_expression()) {
            (Some(name), _) => self.at(property.span, Form::Text(name.into_owned())),
            (None, Some(key)) => self.expression(key),
            (None, None) => self.at(property.span, Form::Computed),
        };
        let value = self.expression(&property.value);
        (key, if property.kind == ast::PropertyKind::Get { value.call(Vec::new()) } else { value })
    }

    fn member(&mut self, member: &ast::MemberExpression<'_>) -> Expression {
        let object = self.expression(member.object());
        let key = match member {
            ast::MemberExpression::StaticMemberExpression(named) => {
                object.with(Form::Text(named.property.name.to_string()))
            }
            ast::MemberExpression::ComputedMemberExpression(indexed) => self.expression(&indexed.expression),
            ast::MemberExpression::PrivateFieldExpression(_) => object.with(Form::Computed),
        };
        self.at(member.span(), Form::Member(Box::new(object), Box::new(key)))
    }

    fn call(&mut self, call: &ast::CallExpression<'_>) -> Form {
        if let Some(source) = call.common_js_require() {
            return Form::Module(source.value.to_string());
        }
        let callee = self.expression(&call.callee);
        let arguments = call.arguments.iter().filter_map(|argument| match argument {
            ast::Argument::SpreadElement(spread) => Some(self.spread(spread)),
            other => Some(self.expression(other.as_expression()?)),
        });
        callee.call(arguments.collect()).form
    }

    fn plain_function(&mut self, function: &ast::Function<'_>) -> Expression {
        let body = function.body.as_ref().map(|body| self.block(&body.statements)).unwrap_or_default();
        let form = self.function(&function.params, body);
        self.at(function.span, form)
    }

    fn function(&mut self, parameters: &ast::FormalParameters<'_>, body: Vec<Statement>) -> Form {
        let (arguments, mut statements) = (self.name(parameters.span, ARGUMENTS), Vec::new());
        for (position, parameter) in parameters.items.iter().enumerate() {
            let mut value = arguments.clone().item(position);
            if let Some(default) = &parameter.initializer {
                value = value.binary(Operator::OrIfNothing, self.expression(default));
            }
            self.bind(&parameter.pattern, value, &mut statements);
        }
        statements.extend(body);
        Form::Function(Arc::new(Function { statements }))
    }
}

/// A statement in the place of an expression, whose value is not known.
fn immediately(line: usize, statement: Statement) -> Form {
    let statements = vec![statement, Statement::Return(Expression { line, form: Form::Computed })];
    Expression { line, form: Form::Function(Arc::new(Function { statements })) }.call(Vec::new()).form
}
