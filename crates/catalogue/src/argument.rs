//! What a caller may put in a tool or a prompt, as a flat list.

use std::collections::HashSet;

use serde_json::Value;

use crate::schema::{Keywords, snake_case};

const MAX_DEPTH: usize = 3;
const MAX_ARGUMENTS: usize = 500;

#[derive(Clone, Debug)]
pub struct Argument {
    /// Its name, after those of the objects that hold it.
    pub path: Vec<String>,
    /// It, and each object that holds it.
    pub is_required: bool,
    /// The other fields then describe its items.
    pub is_list: bool,
    pub kind: ArgumentKind,
    pub choices: Vec<Value>,
    pub default: Option<Value>,
    /// The least and the greatest whole number that it takes.
    pub minimum: Option<i64>,
    pub maximum: Option<i64>,
    pub max_length: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ArgumentKind {
    Text,
    Number,
    Boolean,
    /// An object whose fields are not described.
    Map,
}

impl Argument {
    /// The arguments of a tool or a prompt, down to the third level of objects.
    pub fn all_of(item: &Value) -> Vec<Self> {
        let mut found = Vec::new();
        if let Some(root) = item.get("inputSchema") {
            collect(&branches(&[root], root), root, &[], true, &mut found);
        }
        for argument in item.get("arguments").and_then(Value::as_array).into_iter().flatten() {
            let Some(name) = argument.get("name").and_then(Value::as_str) else { continue };
            let is_required = argument.get("required") == Some(&Value::Bool(true));
            found.push(Self::described_by(&Keywords::default(), vec![name.to_owned()], is_required));
        }
        found
    }

    /// Its own name, in snake case.
    pub fn name(&self) -> String {
        snake_case(self.path.last().map_or("", String::as_str))
    }

    fn described_by(keywords: &Keywords<'_>, path: Vec<String>, is_required: bool) -> Self {
        let kind = if keywords.is("string") {
            ArgumentKind::Text
        } else if keywords.is("integer") || keywords.is("number") {
            ArgumentKind::Number
        } else if keywords.is("boolean") {
            ArgumentKind::Boolean
        } else if keywords.is("object") {
            ArgumentKind::Map
        } else {
            ArgumentKind::Text
        };
        let choices = keywords.listed("enum").chain(keywords.listed("const")).filter(|choice| !choice.is_null());
        let bound = |key| keywords.all(key).first().and_then(|bound| bound.as_i64());
        Self {
            path,
            is_required,
            is_list: false,
            kind,
            choices: choices.cloned().collect(),
            default: keywords.all("default").first().map(|&default| default.clone()),
            minimum: bound("minimum").or_else(|| bound("exclusiveMinimum")?.checked_add(1)),
            maximum: bound("maximum").or_else(|| bound("exclusiveMaximum")?.checked_sub(1)),
            max_length: bound("maxLength").and_then(|length| usize::try_from(length).ok()),
        }
    }
}

fn collect<'a>(parent: &Keywords<'a>, root: &'a Value, path: &[String], is_required: bool, found: &mut Vec<Argument>) {
    for (name, schemas) in parent.properties() {
        if found.len() >= MAX_ARGUMENTS {
            return;
        }
        let keywords = branches(&schemas, root);
        let path = [path, &[name.to_owned()]].concat();
        let is_required = is_required && parent.listed("required").any(|required| required == name);
        if keywords.has(&["properties"]) && path.len() < MAX_DEPTH {
            collect(&keywords, root, &path, is_required, found);
        } else if keywords.is("array") {
            let items = branches(keywords.all("items"), root);
            found.push(Argument { is_list: true, ..Argument::described_by(&items, path, is_required) });
        } else {
            found.push(Argument::described_by(&keywords, path, is_required));
        }
    }
}

/// A schema's keywords with those of its alternatives, since an optional argument is often "this, or null".
fn branches<'a>(schemas: &[&'a Value], root: &'a Value) -> Keywords<'a> {
    let own = Keywords::of(schemas, root, &mut HashSet::new());
    let all: Vec<_> = schemas.iter().copied().chain(own.listed("anyOf")).chain(own.listed("oneOf")).collect();
    Keywords::of(&all, root, &mut HashSet::new())
}
