//! Whether a React component shows its children whatever its other properties and its build are.

use std::collections::HashSet;

use oxc_ast::ast::{self, Expression as Js, JSXChild, LogicalOperator, Statement};
use oxc_span::{GetSpan, Span};

use crate::scanning::group;

scopewell_page::patterns! {
    /// A name, and the first field that is taken of it.
    NAME = r"([A-Za-z_$][\w$]*)(?:\??\.([\w$]+))?(?:\??\.[\w$]+)*";
    /// What else a test may name and still ask only what the children are.
    TESTING_WORD = r"\A(?:typeof|null|undefined|string|React|Children|Array|isValidElement)\z";
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Ending {
    Shows,
    Hides,
    /// Some way through has not returned yet.
    Continues,
}

struct Component<'t> {
    text: &'t str,
    /// The names that hold the children, or something that is made of them.
    children: HashSet<String>,
    /// The names that hold properties, with the children among them.
    properties: HashSet<String>,
    /// The children went where they cannot be followed, so anything that is returned may hold them.
    has_lost_track: bool,
}

pub(super) fn are_shown_by_function(function: &ast::Function<'_>, text: &str) -> bool {
    let mut component = Component::new(&function.params, text);
    function.body.as_ref().is_none_or(|body| component.body_shows(body))
}

pub(super) fn are_shown_by_arrow(arrow: &ast::ArrowFunctionExpression<'_>, text: &str) -> bool {
    let mut component = Component::new(&arrow.params, text);
    match &arrow.body {
        ast::ArrowFunctionBody::FunctionBody(body) => component.body_shows(body),
        other => other.as_expression().is_none_or(|value| component.shows(value)),
    }
}

impl<'t> Component<'t> {
    fn new(parameters: &ast::FormalParameters<'_>, text: &'t str) -> Self {
        let mut component = Self { text, children: HashSet::new(), properties: HashSet::new(), has_lost_track: false };
        if let Some(first) = parameters.items.first() {
            component.bind_properties(&first.pattern);
        }
        component
    }

    fn bind_properties(&mut self, pattern: &ast::BindingPattern<'_>) {
        match pattern {
            ast::BindingPattern::AssignmentPattern(with_default) => self.bind_properties(&with_default.left),
            ast::BindingPattern::ObjectPattern(object) => {
                match object.properties.iter().find(|property| property.key.is_specific_static_name("children")) {
                    Some(property) => self.children.extend(names_in(&property.value)),
                    None => self.properties.extend(object.rest.iter().flat_map(|rest| names_in(&rest.argument))),
                }
            }
            _ => self.properties.extend(names_in(pattern)),
        }
    }

    fn body_shows(&mut self, body: &ast::FunctionBody<'_>) -> bool {
        match self.block(&body.statements) {
            Ending::Continues => self.has_lost_track,
            ending => ending == Ending::Shows,
        }
    }

    fn block(&mut self, statements: &[Statement<'_>]) -> Ending {
        let mut endings = statements.iter().map(|statement| self.statement(statement));
        endings.find(|ending| *ending != Ending::Continues).unwrap_or(Ending::Continues)
    }

    fn statement(&mut self, statement: &Statement<'_>) -> Ending {
        match statement {
            Statement::ReturnStatement(result) if result.argument.as_ref().is_some_and(|value| self.shows(value)) => {
                Ending::Shows
            }
            Statement::ReturnStatement(_) => Ending::Hides,
            // No site is built then.
            Statement::ThrowStatement(_) => Ending::Shows,
            Statement::BlockStatement(block) => self.block(&block.body),
            Statement::IfStatement(choice) => {
                let yes = self.statement(&choice.consequent);
                let no = choice.alternate.as_ref().map_or(Ending::Continues, |other| self.statement(other));
                match (yes, no) {
                    _ if yes == no => yes,
                    (Ending::Hides, other) | (other, Ending::Hides) if self.asks_only_of_children(&choice.test) => {
                        other
                    }
                    (Ending::Hides, _) | (_, Ending::Hides) => Ending::Hides,
                    _ => Ending::Continues,
                }
            }
            Statement::SwitchStatement(switch) => {
                let endings: Vec<_> = switch.cases.iter().map(|case| self.block(&case.consequent)).collect();
                let has_default = switch.cases.iter().any(|case| case.test.is_none());
                match endings.last() {
                    _ if endings.contains(&Ending::Hides) => Ending::Hides,
                    Some(last) if has_default => *last,
                    _ => Ending::Continues,
                }
            }
            Statement::VariableDeclaration(variables) => {
                for variable in &variables.declarations {
                    match variable.init.as_ref().map(Js::get_inner_expression) {
                        Some(Js::Identifier(other)) if self.properties.contains(other.name.as_str()) => {
                            self.bind_properties(&variable.id);
                        }
                        Some(value) if self.shows(value) => self.children.extend(names_in(&variable.id)),
                        _ => {}
                    }
                }
                Ending::Continues
            }
            other => {
                self.has_lost_track |= self.mentions_children(other.span());
                Ending::Continues
            }
        }
    }

    fn shows(&self, value: &Js<'_>) -> bool {
        match value.get_inner_expression() {
            Js::ConditionalExpression(choice) => {
                match (self.shows(&choice.consequent), self.shows(&choice.alternate)) {
                    (true, true) => true,
                    (yes, no) => (yes || no) && self.asks_only_of_children(&choice.test),
                }
            }
            Js::LogicalExpression(both) if both.operator == LogicalOperator::And => {
                self.shows(&both.right) && self.asks_only_of_children(&both.left)
            }
            Js::LogicalExpression(either) => self.shows(&either.left),
            Js::JSXElement(element) => self.element_shows(element),
            Js::JSXFragment(fragment) => self.any_shows(&fragment.children),
            other if other.is_literal() || other.is_undefined() => false,
            other => self.has_lost_track || self.mentions_children(other.span()),
        }
    }

    fn element_shows(&self, element: &ast::JSXElement<'_>) -> bool {
        self.mentions_children(element.opening_element.span) || self.any_shows(&element.children)
    }

    fn any_shows(&self, parts: &[JSXChild<'_>]) -> bool {
        parts.iter().any(|part| match part {
            JSXChild::Element(element) => self.element_shows(element),
            JSXChild::Fragment(fragment) => self.any_shows(&fragment.children),
            JSXChild::ExpressionContainer(inner) => {
                inner.expression.as_expression().is_some_and(|value| self.shows(value))
            }
            JSXChild::Spread(spread) => self.shows(&spread.expression),
            JSXChild::Text(_) => false,
        })
    }

    fn asks_only_of_children(&self, test: &Js<'_>) -> bool {
        let is_allowed = |name: regex::Captures<'_>| self.is_children(&name) || TESTING_WORD.is_match(group(&name, 1));
        self.names_at(test.span()).all(is_allowed) && self.mentions_children(test.span())
    }

    fn mentions_children(&self, span: Span) -> bool {
        self.names_at(span).any(|name| self.is_children(&name))
    }

    fn is_children(&self, name: &regex::Captures<'_>) -> bool {
        self.children.contains(group(name, 1))
            || (self.properties.contains(group(name, 1)) && matches!(group(name, 2), "" | "children"))
    }

    fn names_at(&self, span: Span) -> regex::CaptureMatches<'static, 't> {
        NAME.captures_iter(self.text.get(span.start as usize..span.end as usize).unwrap_or_default())
    }
}

fn names_in(pattern: &ast::BindingPattern<'_>) -> Vec<String> {
    pattern.get_binding_identifiers().into_iter().map(|id| id.name.to_string()).collect()
}
