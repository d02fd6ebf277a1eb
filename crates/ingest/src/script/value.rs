//! What is known of a value. Lists and objects live in a heap, so that a change through one name shows through another.

use std::collections::HashMap;
use std::sync::Arc;

use super::syntax::Function;
use crate::unknowns::Place;

const MAX_ALTERNATIVES: usize = 16;

#[derive(Clone, Debug)]
pub(super) struct Value {
    pub(super) data: Data,
    pub(super) place: Place,
}

#[derive(Clone, Debug)]
pub(super) enum Data {
    Nothing,
    Flag(bool),
    Number(i64),
    Text(Arc<str>),
    List(ListId),
    Object(ObjectId),
    /// With the scope that it was written in.
    Function(Arc<Function>, ObjectId),
    /// One of these. The first is what a build with no environment variables gets, where that is known.
    Either(Arc<[Value]>),
    /// Something from a package or the language's library, by name, such as `path.join`.
    External(Arc<str>),
    /// What such a function returned, by its name with `()` after it and the position of the call.
    Result(Arc<str>, usize),
    Unknown,
    /// A field that an object may have, since part of that object is unknown.
    Unseen,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct ListId(usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct ObjectId(usize);

/// A call of a function that is not the configuration's own.
#[derive(Debug)]
pub(super) struct Call {
    pub(super) name: String,
    pub(super) arguments: Vec<Value>,
    /// Every build makes it.
    pub(super) is_certain: bool,
}

#[derive(Debug, Default)]
pub(super) struct Object {
    /// Each with its position.
    fields: HashMap<Arc<str>, (usize, Value)>,
    /// Where it got fields that are not known.
    pub(super) gap: Option<Place>,
    /// For a scope, the one around it.
    pub(super) outer: Option<ObjectId>,
}

#[derive(Debug, Default)]
pub(super) struct Heap {
    lists: Vec<Vec<Value>>,
    objects: Vec<Object>,
}

impl Value {
    pub(super) fn new(data: Data, place: &Place) -> Self {
        Self { data, place: place.clone() }
    }

    pub(super) fn with(&self, data: Data) -> Self {
        Self::new(data, &self.place)
    }

    pub(super) fn either(values: impl IntoIterator<Item = Self>, place: &Place) -> Self {
        let mut distinct: Vec<Self> = Vec::new();
        for value in values {
            for alternative in value.alternatives() {
                if !distinct.iter().any(|known| known.is_same(alternative)) {
                    distinct.push(alternative.clone());
                }
            }
            if distinct.len() > MAX_ALTERNATIVES {
                return Self::new(Data::Unknown, place);
            }
        }
        match distinct.as_slice() {
            [] => Self::new(Data::Nothing, place),
            [only] => only.clone(),
            _ => Self::new(Data::Either(distinct.into()), place),
        }
    }

    pub(super) fn alternatives(&self) -> &[Self] {
        match &self.data {
            Data::Either(values) => values,
            _ => std::slice::from_ref(self),
        }
    }

    /// The same for each alternative.
    pub(super) fn map(&self, change: impl FnMut(&Self) -> Self) -> Self {
        Self::either(self.alternatives().iter().map(change), &self.place)
    }

    pub(super) fn is_unknown(&self) -> bool {
        self.external().is_some() || matches!(self.data, Data::Unknown | Data::Unseen)
    }

    /// The name of what comes from a package.
    pub(super) fn external(&self) -> Option<&str> {
        match &self.data {
            Data::External(name) | Data::Result(name, _) => Some(name),
            _ => None,
        }
    }

    /// Whether it is one value, and that is known.
    pub(super) fn is_certain(&self) -> bool {
        !self.is_unknown() && !matches!(self.data, Data::Either(_))
    }

    pub(super) fn is_same(&self, other: &Self) -> bool {
        match (&self.data, &other.data) {
            (Data::Nothing, Data::Nothing) | (Data::Unknown, Data::Unknown) | (Data::Unseen, Data::Unseen) => true,
            (Data::Flag(a), Data::Flag(b)) => a == b,
            (Data::Number(a), Data::Number(b)) => a == b,
            (Data::Text(a), Data::Text(b)) | (Data::External(a), Data::External(b)) => a == b,
            (Data::List(a), Data::List(b)) => a == b,
            (Data::Object(a), Data::Object(b)) => a == b,
            _ => false,
        }
    }

    /// A text, or a number as a template or a key would spell it.
    pub(super) fn spelt(&self) -> Option<Arc<str>> {
        match &self.data {
            Data::Text(text) => Some(text.clone()),
            Data::Number(number) => Some(number.to_string().into()),
            _ => None,
        }
    }
}

impl Object {
    pub(super) fn get(&self, key: &str) -> Option<&Value> {
        self.fields.get(key).map(|(_, value)| value)
    }

    pub(super) fn set(&mut self, key: Arc<str>, value: Value) {
        let position = self.fields.get(&key).map_or(self.fields.len(), |(position, _)| *position);
        self.fields.insert(key, (position, value));
    }

    /// In the order in which they were written.
    pub(super) fn entries(&self) -> Vec<(Arc<str>, Value)> {
        let mut entries: Vec<_> = self.fields.iter().collect();
        entries.sort_by_key(|(_, (position, _))| *position);
        entries.into_iter().map(|(key, (_, value))| (key.clone(), value.clone())).collect()
    }
}

impl Heap {
    pub(super) fn new_list(&mut self, items: Vec<Value>) -> Data {
        self.lists.push(items);
        Data::List(ListId(self.lists.len() - 1))
    }

    pub(super) fn new_object(&mut self, outer: Option<ObjectId>) -> ObjectId {
        self.objects.push(Object { outer, ..Object::default() });
        ObjectId(self.objects.len() - 1)
    }

    /// The ids that the next list and the next object will have.
    pub(super) fn next_ids(&self) -> (ListId, ObjectId) {
        (ListId(self.lists.len()), ObjectId(self.objects.len()))
    }

    /// The field or item `key` of each of a value's alternatives.
    pub(super) fn member(&self, owner: &Value, key: &str) -> Value {
        owner.map(|owner| match &owner.data {
            Data::Object(id) => match (self.object(*id).get(key), &self.object(*id).gap) {
                (Some(value), _) => value.clone(),
                (None, Some(gap)) => Value::new(Data::Unseen, gap),
                (None, None) => owner.with(Data::Nothing),
            },
            // A module that exports one value has no default export beside it.
            _ if key == "default" && !owner.is_unknown() => owner.with(Data::Nothing),
            Data::List(id) => self.item(owner, *id, key),
            Data::Nothing | Data::Flag(false) => owner.with(Data::Nothing),
            _ if owner.is_unknown() => owner.with(Data::Unseen),
            _ => owner.with(Data::Unknown),
        })
    }

    fn item(&self, owner: &Value, id: ListId, key: &str) -> Value {
        let items = self.list(id);
        match key.parse::<usize>() {
            Ok(position) => items.get(position).cloned().unwrap_or_else(|| match items.last() {
                Some(last) if !last.is_certain() => last.with(Data::Unknown),
                _ => owner.with(Data::Nothing),
            }),
            Err(_) => owner.with(Data::Unknown),
        }
    }
}

#[expect(clippy::indexing_slicing, reason = "only the heap makes an id, and it removes nothing")]
impl Heap {
    pub(super) fn list(&self, id: ListId) -> &[Value] {
        &self.lists[id.0]
    }

    pub(super) fn list_mut(&mut self, id: ListId) -> &mut Vec<Value> {
        &mut self.lists[id.0]
    }

    pub(super) fn object(&self, id: ObjectId) -> &Object {
        &self.objects[id.0]
    }

    pub(super) fn object_mut(&mut self, id: ObjectId) -> &mut Object {
        &mut self.objects[id.0]
    }
}
