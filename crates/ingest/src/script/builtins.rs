//! Calls: the methods of lists and objects, and the few library functions whose results follow from their arguments.

use super::changes::{environment_variable, optional};
use super::evaluation::{Evaluation, Frame};
use super::modules::TOP;
use super::syntax::{Expression, Form};
use super::value::{Call, Data, Value};
use crate::unknowns::Place;

scopewell_page::patterns! {
    /// They return the configuration that they are given, perhaps with a theme's or a plugin's own settings.
    WRAPPER = r"(?:\A|\.)(?:define\w*Config\w*|defineI18n|with[A-Z]\w*|freeze|structuredClone)\z";
    LOGGER = r"(?i)\A(?:print|console|logger|logging|log|warnings|pprint|sys\.std(?:out|err))\b";
}

/// Methods of a list that change it in a way that is not followed.
const LIST_CHANGES: [&str; 8] = ["clear", "copyWithin", "discard", "fill", "pop", "remove", "shift", "splice"];

impl Evaluation<'_> {
    /// `is_statement` says that its result is not used, so it is called for what it changes.
    pub(super) fn call(
        &mut self,
        callee: &Expression,
        arguments: &[Expression],
        frame: &mut Frame,
        place: &Place,
        is_statement: bool,
    ) -> Value {
        let (function, method) = match &callee.form {
            Form::Member(owner, key) if let Form::Text(name) = &key.form => {
                let receiver = self.expression(owner, frame);
                (self.member(&receiver, name), Some((owner, receiver, name)))
            }
            _ => (self.expression(callee, frame), None),
        };
        let arguments = self.list(arguments, frame);
        if let Some((owner, receiver, name)) = &method {
            if let Some(result) = self.method(receiver, name, &arguments, frame) {
                return result;
            }
            if let Form::Member(_, key) = &owner.form
                && let Form::Text(field) = &key.form
                && receiver.is_unknown()
                && (is_statement || *name == "__iadd__")
            {
                self.stray_changes.push((field.clone(), Value::new(Data::Unknown, place)));
            }
        }
        let mut results = Vec::new();
        self.change_each(&Value::new(function.data, place), |this, function| {
            results.push(match &function.data {
                Data::Function(..) => this.apply(function, arguments.clone()),
                Data::External(name) if let Some(result) = this.library(name, &arguments, frame, place) => result,
                _ => this.call_unknown(function, &arguments, is_statement),
            });
        });
        if results.is_empty() { Value::new(Data::Unknown, place) } else { Value::either(results, place) }
    }

    fn call_unknown(&mut self, function: &Value, arguments: &[Value], is_statement: bool) -> Value {
        let name = function.external().unwrap_or_default();
        for argument in arguments {
            if let Data::Function(..) = argument.data {
                self.perhaps(false, |this| this.apply(argument, vec![argument.with(Data::Unknown)]));
            } else if is_statement && !LOGGER.is_match(name) {
                self.lose_track_of(&function.with(argument.data.clone()));
            }
        }
        self.spend(name.len() / 16);
        self.calls.push(Call {
            name: name.to_owned(),
            arguments: arguments.to_vec(),
            is_certain: self.branch.is_none(),
        });
        function.with(Data::Result(format!("{name}()").into(), self.calls.len() - 1))
    }

    fn method(&mut self, receiver: &Value, name: &str, arguments: &[Value], frame: &Frame) -> Option<Value> {
        let nothing = receiver.with(Data::Nothing);
        let first = arguments.first().unwrap_or(&nothing);
        let is = |kind: fn(&Data) -> bool| receiver.alternatives().iter().any(|one| kind(&one.data));
        if is(|data| matches!(data, Data::List(_))) {
            return Some(self.list_method(receiver, name, arguments, frame));
        }
        let is_dictionary = frame.is_python() && is(|data| matches!(data, Data::Object(_)));
        match name {
            "__iadd__" if !receiver.is_unknown() => Some(self.sum(receiver, first)),
            "update" if is_dictionary => {
                arguments.iter().for_each(|source| self.copy_fields(receiver, source));
                Some(nothing)
            }
            "get" if is_dictionary && let Some(key) = first.spelt() => {
                let default = arguments.get(1).unwrap_or(&nothing);
                Some(
                    self.member(receiver, &key)
                        .map(|one| if let Data::Nothing = one.data { default } else { one }.clone()),
                )
            }
            _ => None,
        }
    }

    fn list_method(&mut self, receiver: &Value, name: &str, arguments: &[Value], frame: &Frame) -> Value {
        let unknown = receiver.with(Data::Unknown);
        let first = arguments.first().unwrap_or(&unknown);
        let added = match name {
            "push" | "unshift" | "append" | "add" => arguments.to_vec(),
            "insert" => Vec::from_iter(arguments.get(1).cloned()),
            "extend" | "update" | "__iadd__" => self.items_of(first),
            "sort" | "reverse" => vec![],
            "remove" | "discard"
                if first.is_certain()
                    && let Data::List(id) = receiver.data =>
            {
                self.remove_item(id, first);
                vec![]
            }
            _ if LIST_CHANGES.contains(&name) => vec![unknown],
            _ => {
                let items = self.items_of(receiver);
                return receiver.with(self.derived(items, name, arguments, frame));
            }
        };
        self.change_each(receiver, |this, one| {
            if let Data::List(id) = one.data {
                this.add_items(id, added.clone());
            }
        });
        receiver.clone()
    }

    /// The result of a method that leaves its list as it is.
    fn derived(&mut self, mut items: Vec<Value>, name: &str, arguments: &[Value], frame: &Frame) -> Data {
        let is_exact = items.iter().all(Value::is_certain);
        match (name, arguments) {
            ("copy" | "slice", []) => {}
            ("concat", _) => {
                for argument in arguments {
                    let is_item = argument.is_certain() && !matches!(argument.data, Data::List(_));
                    items.extend(if is_item { vec![argument.clone()] } else { self.items_of(argument) });
                }
            }
            ("slice", [Value { data: Data::Number(start), .. }, end @ ..]) if is_exact => {
                match end {
                    [] => {}
                    [Value { data: Data::Number(end), .. }] => items.truncate(*end as usize),
                    _ => return Data::Unknown,
                }
                items.drain(..items.len().min(*start as usize));
            }
            ("includes", [wanted]) if is_exact && wanted.is_certain() => {
                return Data::Flag(items.iter().any(|item| item.is_same(wanted)));
            }
            ("map" | "forEach" | "filter", [function, ..]) => {
                let results = items.iter().map(|item| self.for_item(item, function, name == "filter", frame));
                items = results.filter(|item| !matches!(item.data, Data::Nothing)).collect();
            }
            _ => return Data::Unknown,
        }
        self.heap.new_list(items)
    }

    fn for_item(&mut self, item: &Value, function: &Value, is_filter: bool, frame: &Frame) -> Value {
        item.map(|one| {
            let result = match (&one.data, &function.data) {
                (Data::Nothing, _) => return one.clone(),
                (_, Data::External(name)) if &**name == "Boolean" => one.clone(),
                _ if item.is_certain() => self.apply(function, vec![one.clone(), one.with(Data::Unknown)]),
                _ => self.perhaps(false, |this| this.apply(function, vec![one.clone(), one.with(Data::Unknown)])),
            };
            match self.truth(&result, frame) {
                _ if !is_filter => result,
                Some(true) => one.clone(),
                Some(false) => one.with(Data::Nothing),
                None => optional(one, true),
            }
        })
    }

    fn library(&mut self, name: &str, arguments: &[Value], frame: &Frame, place: &Place) -> Option<Value> {
        let nothing = Value::new(Data::Nothing, place);
        let first = arguments.first().unwrap_or(&nothing);
        let data = match name {
            "os.getenv" | "os.environ.get" => environment_variable(arguments.get(1).unwrap_or(&nothing).clone()).data,
            "require.resolve" | "str" | "String" | "Promise.resolve" => first.data.clone(),
            "path.join" | "path.posix.join" | "path.resolve" | "os.path.join" => joined_path(arguments)?,
            "list" | "tuple" | "set" | "sorted" | "Array.from" if arguments.len() <= 1 => {
                let items = self.items_of(first);
                self.heap.new_list(items)
            }
            "dict" | "Object.assign" => {
                let fresh = nothing.with(Data::Object(self.heap.new_object(None)));
                let target = if name == "dict" { &fresh } else { first };
                for source in arguments.iter().filter(|source| !source.is_same(target)) {
                    self.copy_fields(target, source);
                }
                target.data.clone()
            }
            "Object.keys" if let Data::Object(id) = first.data => {
                let object = self.heap.object(id);
                let keys = object.entries().into_iter().map(|(key, value)| value.with(Data::Text(key)));
                let keys: Vec<_> = keys.chain(object.gap.as_ref().map(|gap| Value::new(Data::Unknown, gap))).collect();
                self.spend(keys.len());
                self.heap.new_list(keys)
            }
            "globals" if frame.is_python() => Data::Object(self.scopes(frame.scope).last()?),
            "exec" | "eval" | "execfile" => {
                self.lose_track_of(&nothing.with(Data::Object(self.scopes(frame.scope).last()?)));
                Data::Unknown
            }
            _ if WRAPPER.is_match(name) && !arguments.is_empty() => first.data.clone(),
            _ => return None,
        };
        Some(nothing.with(data))
    }
}

fn joined_path(parts: &[Value]) -> Option<Data> {
    let parts: Vec<_> =
        parts.iter().map(|part| part.spelt().filter(|part| part.len() <= 4096)).collect::<Option<_>>()?;
    let start = parts.iter().rposition(|part| part.starts_with(TOP)).unwrap_or(0);
    Some(Data::Text(parts.get(start..)?.join("/").into()))
}
