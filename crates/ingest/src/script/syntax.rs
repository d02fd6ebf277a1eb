//! The little that JavaScript and Python configuration have in common. Each parser's tree is reduced to this.

use std::sync::Arc;

/// Of expressions and blocks. Whatever lies deeper is unknown.
pub(super) const MAX_NESTING: usize = 100;

#[derive(Clone, Debug)]
pub(super) struct Expression {
    pub(super) line: usize,
    pub(super) form: Form,
}

#[derive(Clone, Debug)]
pub(super) enum Form {
    Nothing,
    Flag(bool),
    Number(i64),
    Text(String),
    /// The pieces of a text with values in it.
    Template(Vec<Expression>),
    Name(String),
    List(Vec<Expression>),
    /// In a list, an object or a call's arguments.
    Spread(Box<Expression>),
    /// Keys and values. A spread stands as a value, and its key is ignored.
    Object(Vec<(Expression, Expression)>),
    Member(Box<Expression>, Box<Expression>),
    Call(Box<Expression>, Vec<Expression>),
    Function(Arc<Function>),
    Binary(Operator, Box<Expression>, Box<Expression>),
    Not(Box<Expression>),
    Choice {
        test: Box<Expression>,
        yes: Box<Expression>,
        no: Box<Expression>,
    },
    /// What a module exports.
    Module(String),
    /// Anything else.
    Computed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Operator {
    Add,
    Equal,
    And,
    Or,
    /// JavaScript's `??`.
    OrIfNothing,
}

#[derive(Debug)]
pub(super) struct Function {
    /// They begin by taking their parameters from the list [`ARGUMENTS`].
    pub(super) statements: Vec<Statement>,
}

/// No program can write these names.
pub(super) const ARGUMENTS: &str = "<arguments>";
pub(super) const ITEM: &str = "<item>";

#[derive(Clone, Debug)]
pub(super) enum Statement {
    /// Gives a name its value in the innermost scope.
    Declare(String, Expression),
    /// Changes a name wherever it is declared, or a member.
    Assign(Expression, Expression),
    Evaluate(Expression),
    If(Expression, Vec<Statement>, Vec<Statement>),
    /// Its statements take each item from [`ITEM`].
    ForEach(Expression, Vec<Statement>),
    /// A block with names of its own.
    Scope(Vec<Statement>),
    /// Copies all of the second object's fields to the first, or to the scope if there is none.
    CopyAll(Option<Expression>, Expression),
    Return(Expression),
    /// `break` or `continue`.
    Leave,
}

impl Expression {
    pub(super) fn with(&self, form: Form) -> Self {
        Self { line: self.line, form }
    }

    pub(super) fn member(self, name: &str) -> Self {
        let key = self.with(Form::Text(name.to_owned()));
        Self { line: self.line, form: Form::Member(Box::new(self), Box::new(key)) }
    }

    pub(super) fn item(self, position: usize) -> Self {
        let key = self.with(Form::Number(position as i64));
        Self { line: self.line, form: Form::Member(Box::new(self), Box::new(key)) }
    }

    pub(super) fn call(self, arguments: Vec<Self>) -> Self {
        Self { line: self.line, form: Form::Call(Box::new(self), arguments) }
    }

    pub(super) fn binary(self, operator: Operator, right: Self) -> Self {
        Self { line: self.line, form: Form::Binary(operator, Box::new(self), Box::new(right)) }
    }

    pub(super) fn negated(self) -> Self {
        Self { line: self.line, form: Form::Not(Box::new(self)) }
    }
}

/// Tells the line of a byte in a file.
pub(super) struct Lines(Vec<usize>);

impl Lines {
    pub(super) fn of(text: &str) -> Self {
        Self(text.match_indices('\n').map(|(offset, _)| offset).collect())
    }

    pub(super) fn at(&self, offset: usize) -> usize {
        self.0.partition_point(|end| *end < offset) + 1
    }
}
