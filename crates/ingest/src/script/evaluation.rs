//! Works out the values of statements and expressions. A branch that a build may or may not take is followed too, and
//! what it changes then has both values.

use std::collections::HashMap;
use std::sync::Arc;

use super::syntax::{ARGUMENTS, Expression, Form, ITEM, Operator, Statement};
use super::value::{Call, Data, Heap, ListId, ObjectId, Value};
use crate::tree::Tree;
use crate::unknowns::Place;

/// Statements, expressions, and items and bytes that are copied, in all of a configuration's files.
const MAX_STEPS: usize = 4_000_000;
/// Of expressions, calls and imports together.
const MAX_DEPTH: usize = 400;
/// The field of a file's scope that holds its path.
pub(super) const FILE: &str = "<file>";

pub(super) struct Evaluation<'t> {
    pub(super) tree: &'t Tree,
    pub(super) heap: Heap,
    pub(super) calls: Vec<Call>,
    pub(super) stray_changes: Vec<(String, Value)>,
    pub(super) texts: Vec<String>,
    /// Files that could not be read, and why.
    pub(super) faults: Vec<(Place, String)>,
    /// Where the configuration passes through a function that is not known.
    pub(super) wrapper: Option<Place>,
    pub(super) modules: HashMap<String, Value>,
    pub(super) branch: Option<Branch>,
    steps: usize,
    depth: usize,
}

/// Code that a build may or may not run.
#[derive(Clone, Copy)]
pub(super) struct Branch {
    /// What was made before it is changed only perhaps.
    pub(super) first_list: ListId,
    pub(super) first_object: ObjectId,
    /// A build with no environment variables runs it.
    pub(super) is_usual: bool,
}

/// One run of a function or a file.
pub(super) struct Frame {
    pub(super) scope: ObjectId,
    pub(super) file: Arc<str>,
    /// What it may have returned so far, and whether a build with no environment variables does.
    returns: Vec<(Value, bool)>,
}

/// How a statement ends.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Flow {
    Continues,
    /// It may have returned or left its loop. The flag says whether it usually continues.
    MayEnd(bool),
    Ends,
}

impl Frame {
    pub(super) fn new(scope: ObjectId, file: Arc<str>) -> Self {
        Self { scope, file, returns: Vec::new() }
    }

    pub(super) fn is_python(&self) -> bool {
        self.file.ends_with(".py")
    }

    fn place(&self, expression: &Expression) -> Place {
        Place { file: self.file.clone(), line: Some(expression.line) }
    }
}

impl<'t> Evaluation<'t> {
    pub(super) fn new(tree: &'t Tree) -> Self {
        Self {
            tree,
            heap: Heap::default(),
            calls: Vec::new(),
            stray_changes: Vec::new(),
            texts: Vec::new(),
            faults: Vec::new(),
            wrapper: None,
            modules: HashMap::new(),
            branch: None,
            steps: 0,
            depth: 0,
        }
    }

    pub(super) fn spend(&mut self, steps: usize) {
        self.steps = self.steps.saturating_add(steps);
    }

    pub(super) fn is_exhausted(&self) -> bool {
        self.steps > MAX_STEPS
    }

    /// Does `work` as code that a build may or may not run.
    pub(super) fn perhaps<T>(&mut self, is_usual: bool, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.branch;
        self.begin_branch(is_usual);
        let result = work(self);
        self.branch = outer;
        result
    }

    fn begin_branch(&mut self, is_usual: bool) {
        let (first_list, first_object) = self.heap.next_ids();
        let is_usual = is_usual && self.branch.is_none_or(|outer| outer.is_usual);
        self.branch = Some(Branch { first_list, first_object, is_usual });
    }

    /// Gives what the statements return.
    pub(super) fn run(&mut self, statements: &[Statement], mut frame: Frame, place: &Place) -> Value {
        if self.block(statements, &mut frame) != Flow::Ends {
            frame.returns.push((Value::new(Data::Nothing, place), false));
        }
        frame.returns.sort_by_key(|(_, is_usual)| !is_usual);
        Value::either(frame.returns.into_iter().map(|(value, _)| value), place)
    }

    fn block(&mut self, statements: &[Statement], frame: &mut Frame) -> Flow {
        let (outer, mut flow) = (self.branch, Flow::Continues);
        for statement in statements {
            self.spend(1);
            match self.statement(statement, frame) {
                Flow::Continues if !self.is_exhausted() => {}
                Flow::MayEnd(usually_continues) => {
                    self.begin_branch(usually_continues);
                    flow = Flow::MayEnd(usually_continues);
                }
                _ => {
                    flow = Flow::Ends;
                    break;
                }
            }
        }
        self.branch = outer;
        flow
    }

    fn statement(&mut self, statement: &Statement, frame: &mut Frame) -> Flow {
        match statement {
            Statement::Declare(name, value) => {
                let value = self.expression(value, frame);
                self.set_field(frame.scope, name, value);
            }
            Statement::Assign(target, value) => {
                let value = self.expression(value, frame);
                self.assign(target, value, frame);
            }
            Statement::Evaluate(effect @ Expression { form: Form::Call(callee, arguments), .. }) => {
                self.call(callee, arguments, frame, &frame.place(effect), true);
            }
            Statement::Evaluate(effect) => drop(self.expression(effect, frame)),
            Statement::CopyAll(target, source) => {
                let source = self.expression(source, frame);
                let target = match target {
                    Some(target) => self.expression(target, frame),
                    None => source.with(Data::Object(frame.scope)),
                };
                self.copy_fields(&target, &source);
            }
            Statement::Scope(statements) => {
                let outer = frame.scope;
                frame.scope = self.heap.new_object(Some(outer));
                let flow = self.block(statements, frame);
                frame.scope = outer;
                return flow;
            }
            Statement::If(test, yes, no) => return self.choose(test, yes, no, frame),
            Statement::ForEach(list, body) => return self.repeat(list, body, frame),
            Statement::Return(value) => {
                let value = self.expression(value, frame);
                frame.returns.push((value, self.branch.is_none_or(|branch| branch.is_usual)));
                return Flow::Ends;
            }
            Statement::Leave => return Flow::Ends,
        }
        Flow::Continues
    }

    fn choose(&mut self, test: &Expression, yes: &[Statement], no: &[Statement], frame: &mut Frame) -> Flow {
        let test = self.expression(test, frame);
        if let Some(truth) = self.truth(&test, frame) {
            return self.block(if truth { yes } else { no }, frame);
        }
        let is_usual = self.is_usually_true(&test, frame);
        let after_yes = self.perhaps(is_usual, |this| this.block(yes, frame));
        let after_no = self.perhaps(!is_usual, |this| this.block(no, frame));
        match (after_yes, after_no) {
            (Flow::Continues, Flow::Continues) => Flow::Continues,
            (Flow::Ends, Flow::Ends) => Flow::Ends,
            _ => Flow::MayEnd(if is_usual { after_yes } else { after_no } != Flow::Ends),
        }
    }

    fn repeat(&mut self, list: &Expression, body: &[Statement], frame: &mut Frame) -> Flow {
        let list = self.expression(list, frame);
        let (returns, mut may_have_left) = (frame.returns.len(), false);
        for item in self.items_of(&list) {
            let is_certain = item.is_certain() && !may_have_left;
            self.set_field(frame.scope, ITEM, item);
            let flow =
                if is_certain { self.block(body, frame) } else { self.perhaps(false, |this| this.block(body, frame)) };
            may_have_left |= flow != Flow::Continues;
        }
        if frame.returns.len() > returns { Flow::MayEnd(true) } else { Flow::Continues }
    }

    fn assign(&mut self, target: &Expression, value: Value, frame: &mut Frame) {
        match &target.form {
            Form::Name(name) => {
                let holder = self.scopes(frame.scope).find(|scope| self.heap.object(*scope).get(name).is_some());
                let outermost = self.scopes(frame.scope).last().unwrap_or(frame.scope);
                self.set_field(holder.unwrap_or(outermost), name, value);
            }
            Form::Member(owner, key) => {
                let (owner, key) = (self.expression(owner, frame), self.expression(key, frame));
                self.set_member(&owner, key.spelt().as_deref(), value);
            }
            _ => {}
        }
    }

    pub(super) fn scopes(&self, innermost: ObjectId) -> impl Iterator<Item = ObjectId> {
        std::iter::successors(Some(innermost), |scope| self.heap.object(*scope).outer)
    }

    pub(super) fn expression(&mut self, expression: &Expression, frame: &mut Frame) -> Value {
        let place = frame.place(expression);
        self.spend(1);
        if self.depth >= MAX_DEPTH {
            self.spend(MAX_STEPS);
        }
        if self.is_exhausted() {
            return Value::new(Data::Unknown, &place);
        }
        self.depth += 1;
        let data = self.data(expression, frame, &place);
        self.depth -= 1;
        Value { data, place }
    }

    fn data(&mut self, expression: &Expression, frame: &mut Frame, place: &Place) -> Data {
        match &expression.form {
            Form::Nothing => Data::Nothing,
            Form::Flag(flag) => Data::Flag(*flag),
            Form::Number(number) => Data::Number(*number),
            Form::Text(text) => {
                self.spend(text.len() / 16);
                Data::Text(text.as_str().into())
            }
            Form::Template(pieces) => {
                let mut text = Value::new(Data::Text("".into()), place);
                for piece in pieces {
                    let piece = self.expression(piece, frame);
                    text = self.sum(&text, &piece);
                }
                text.data
            }
            Form::Name(name) => {
                let found = self.scopes(frame.scope).find_map(|scope| self.heap.object(scope).get(name));
                found.map_or_else(|| Data::External(name.as_str().into()), |value| value.data.clone())
            }
            Form::List(items) => {
                let items = self.list(items, frame);
                self.heap.new_list(items)
            }
            Form::Object(fields) => self.object(fields, frame, place),
            Form::Member(owner, key) => {
                let (owner, key) = (self.expression(owner, frame), self.expression(key, frame));
                key.map(|key| key.spelt().map_or(key.with(Data::Unknown), |key| self.member(&owner, &key))).data
            }
            Form::Call(callee, arguments) => self.call(callee, arguments, frame, place, false).data,
            Form::Function(function) => Data::Function(function.clone(), frame.scope),
            Form::Binary(operator, left, right) => self.binary(*operator, left, right, frame).data,
            Form::Not(inner) => {
                let inner = self.expression(inner, frame);
                inner.map(|one| one.with(self.truth(one, frame).map_or(Data::Unknown, |truth| Data::Flag(!truth)))).data
            }
            Form::Choice { test, yes, no } => {
                let test = self.expression(test, frame);
                if let Some(truth) = self.truth(&test, frame) {
                    return self.expression(if truth { yes } else { no }, frame).data;
                }
                let (usual, other) = if self.is_usually_true(&test, frame) { (yes, no) } else { (no, yes) };
                let usual = self.perhaps(true, |this| this.expression(usual, frame));
                let other = self.perhaps(false, |this| this.expression(other, frame));
                Value::either([usual, other], place).data
            }
            Form::Module(name) => self.module(name, frame, place).data,
            Form::Spread(_) | Form::Computed => Data::Unknown,
        }
    }

    pub(super) fn list(&mut self, written: &[Expression], frame: &mut Frame) -> Vec<Value> {
        let mut items = Vec::new();
        for item in written {
            if let Form::Spread(inner) = &item.form {
                let inner = self.expression(inner, frame);
                items.extend(self.items_of(&inner));
            } else {
                items.push(self.expression(item, frame));
            }
        }
        items
    }

    fn object(&mut self, fields: &[(Expression, Expression)], frame: &mut Frame, place: &Place) -> Data {
        let object = Value::new(Data::Object(self.heap.new_object(None)), place);
        for (key, value) in fields {
            if let Form::Spread(inner) = &value.form {
                let inner = self.expression(inner, frame);
                self.copy_fields(&object, &inner);
            } else {
                let (key, value) = (self.expression(key, frame), self.expression(value, frame));
                self.set_member(&object, key.spelt().as_deref(), value);
            }
        }
        object.data
    }

    fn binary(&mut self, operator: Operator, left: &Expression, right: &Expression, frame: &mut Frame) -> Value {
        let left = self.expression(left, frame);
        // Whether the result is the left side, for one of its alternatives.
        let decides = |this: &Self, one: &Value, frame: &Frame| match operator {
            Operator::And => this.truth(one, frame).map(|truth| !truth),
            Operator::Or => this.truth(one, frame),
            Operator::OrIfNothing if one.external().is_some() => Some(true),
            Operator::OrIfNothing => (!one.is_unknown()).then_some(!matches!(one.data, Data::Nothing)),
            Operator::Add | Operator::Equal => Some(false),
        };
        let decisions: Vec<_> = left.alternatives().iter().map(|one| decides(self, one, frame)).collect();
        let right = if decisions.iter().all(|decides| *decides == Some(true)) {
            return left;
        } else if decisions.iter().all(|decides| *decides == Some(false)) {
            self.expression(right, frame)
        } else {
            self.perhaps(decisions.first() == Some(&Some(false)), |this| this.expression(right, frame))
        };
        match operator {
            Operator::Add => self.sum(&left, &right),
            Operator::Equal => left.map(|left| right.map(|right| equality(left, right))),
            Operator::And | Operator::Or | Operator::OrIfNothing => {
                let results = left.alternatives().iter().zip(decisions).flat_map(|(one, decides)| match decides {
                    Some(true) => vec![one.clone()],
                    Some(false) => vec![right.clone()],
                    // A false value adds nothing to a list or an object, whichever one it is.
                    None if operator == Operator::And => vec![one.with(Data::Flag(false)), right.clone()],
                    None => vec![one.clone(), right.clone()],
                });
                Value::either(results, &left.place)
            }
        }
    }

    /// `None` if it differs between builds, or is not known.
    pub(super) fn truth(&self, value: &Value, frame: &Frame) -> Option<bool> {
        let of_one = |one: &Value| match &one.data {
            Data::Nothing => Some(false),
            Data::Flag(flag) => Some(*flag),
            Data::Number(number) => Some(*number != 0),
            Data::Text(text) => Some(!text.is_empty()),
            Data::List(id) if frame.is_python() => match self.heap.list(*id) {
                [] => Some(false),
                items => items.iter().any(Value::is_certain).then_some(true),
            },
            Data::Object(_) if frame.is_python() => None,
            Data::List(_) | Data::Object(_) | Data::Function(..) => Some(true),
            _ => None,
        };
        let mut truths = value.alternatives().iter().map(of_one);
        let first = truths.next()??;
        truths.all(|truth| truth == Some(first)).then_some(first)
    }

    fn is_usually_true(&self, value: &Value, frame: &Frame) -> bool {
        value.alternatives().first().and_then(|usual| self.truth(usual, frame)) == Some(true)
    }

    /// Calls one of the configuration's own functions. Any other gives an unknown value.
    pub(super) fn apply(&mut self, function: &Value, arguments: Vec<Value>) -> Value {
        let Data::Function(code, outer) = &function.data else { return function.with(Data::Unknown) };
        let file = self.scopes(*outer).find_map(|scope| self.heap.object(scope).get(FILE)?.spelt());
        let scope = self.heap.new_object(Some(*outer));
        let arguments = function.with(self.heap.new_list(arguments));
        self.set_field(scope, ARGUMENTS, arguments);
        self.run(&code.statements, Frame::new(scope, file.unwrap_or_default()), &function.place)
    }
}

fn equality(left: &Value, right: &Value) -> Value {
    let is_simple = |value: &Value| value.is_certain() && !matches!(value.data, Data::List(_) | Data::Object(_));
    left.with(if is_simple(left) && is_simple(right) { Data::Flag(left.is_same(right)) } else { Data::Unknown })
}
