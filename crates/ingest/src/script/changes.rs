//! Reading and changing lists and objects.

use super::evaluation::Evaluation;
use super::value::{Data, ListId, ObjectId, Value};

impl Evaluation<'_> {
    pub(super) fn member(&mut self, owner: &Value, key: &str) -> Value {
        owner.map(|owner| match &owner.data {
            Data::External(name) | Data::Result(name, _) => match (&**name, key) {
                ("process.env", "NODE_ENV") => owner.with(Data::Text("production".into())),
                ("process.env", _) => environment_variable(owner.with(Data::Nothing)),
                (_, "default") => owner.clone(),
                _ => {
                    self.spend(name.len() / 16);
                    owner.with(Data::External(format!("{name}.{key}").into()))
                }
            },
            Data::List(id) if key == "length" && self.heap.list(*id).iter().all(Value::is_certain) => {
                self.spend(self.heap.list(*id).len());
                owner.with(Data::Number(self.heap.list(*id).len() as i64))
            }
            _ => {
                let member = self.heap.member(owner, key);
                member.map(|one| if matches!(one.data, Data::Unseen) { one.with(Data::Unknown) } else { one.clone() })
            }
        })
    }

    /// A list's items. One that only some builds have is either nothing or itself.
    pub(super) fn items_of(&mut self, list: &Value) -> Vec<Value> {
        let mut items = Vec::new();
        for (position, one) in list.alternatives().iter().enumerate() {
            match &one.data {
                Data::List(id) if list.is_certain() => items.extend_from_slice(self.heap.list(*id)),
                Data::List(id) => items.extend(self.heap.list(*id).iter().map(|item| optional(item, position == 0))),
                Data::Nothing | Data::Flag(false) => {}
                _ => items.push(list.with(Data::Unknown)),
            }
        }
        self.spend(items.len());
        if self.is_exhausted() { vec![list.with(Data::Unknown)] } else { items }
    }

    pub(super) fn sum(&mut self, left: &Value, right: &Value) -> Value {
        let is_list = |value: &Value| value.alternatives().iter().any(|one| matches!(one.data, Data::List(_)));
        if is_list(left) || is_list(right) {
            let items = [self.items_of(left), self.items_of(right)].concat();
            return left.with(self.heap.new_list(items));
        }
        left.map(|left| {
            right.map(|right| match (&left.data, &right.data, left.spelt().zip(right.spelt())) {
                (Data::Number(a), Data::Number(b), _) => left.with(Data::Number(a.saturating_add(*b))),
                (_, _, Some((a, b))) if !self.is_exhausted() => {
                    self.spend(a.len() + b.len());
                    left.with(Data::Text([a, b].concat().into()))
                }
                _ => left.with(Data::Unknown),
            })
        })
    }

    pub(super) fn set_field(&mut self, object: ObjectId, key: &str, value: Value) {
        // A name in angle brackets only carries a value to the next statement.
        let value = match self.branch.filter(|branch| object < branch.first_object && !key.starts_with('<')) {
            Some(branch) => {
                let (old, place) = (self.heap.member(&value.with(Data::Object(object)), key), value.place.clone());
                Value::either(if branch.is_usual { [value, old] } else { [old, value] }, &place)
            }
            None => value,
        };
        self.heap.object_mut(object).set(key.into(), value);
    }

    pub(super) fn add_items(&mut self, list: ListId, items: Vec<Value>) {
        let branch = self.branch.filter(|branch| list < branch.first_list);
        for item in items {
            let item = branch.map(|branch| optional(&item, branch.is_usual)).unwrap_or(item);
            self.heap.list_mut(list).push(item);
        }
    }

    pub(super) fn remove_item(&mut self, list: ListId, unwanted: &Value) {
        let branch = self.branch.filter(|branch| list < branch.first_list);
        self.spend(self.heap.list(list).len());
        let items = self.heap.list_mut(list);
        let Some(position) = items.iter().position(|item| item.is_same(unwanted)) else { return };
        let removed = items.remove(position);
        items.extend(branch.map(|branch| optional(&removed, !branch.is_usual)));
    }

    /// Does `change` to each list or object that `target` may be.
    pub(super) fn change_each(&mut self, target: &Value, mut change: impl FnMut(&mut Self, &Value)) {
        let targets = target.alternatives().iter().filter(|one| !matches!(one.data, Data::Nothing));
        let is_only = targets.clone().count() == 1;
        for (position, one) in targets.enumerate() {
            if is_only { change(self, one) } else { self.perhaps(position == 0, |this| change(this, one)) }
        }
    }

    /// A `key` of `None` is one that is not known.
    pub(super) fn set_member(&mut self, owner: &Value, key: Option<&str>, value: Value) {
        self.change_each(owner, |this, owner| match (&owner.data, key) {
            (Data::Object(id), Some(key)) => this.set_field(*id, key, value.clone()),
            (Data::Object(_) | Data::List(_), _) => this.lose_track_of(&value.with(owner.data.clone())),
            (_, Some(key)) => this.stray_changes.push((key.to_owned(), value.clone())),
            (_, None) => {}
        });
    }

    /// Notes that a list or an object was changed in a way that is not known.
    pub(super) fn lose_track_of(&mut self, target: &Value) {
        for one in target.alternatives() {
            match one.data {
                Data::List(id) => self.heap.list_mut(id).push(target.with(Data::Unknown)),
                Data::Object(id) => drop(self.heap.object_mut(id).gap.get_or_insert(target.place.clone())),
                _ => {}
            }
        }
    }

    pub(super) fn copy_fields(&mut self, target: &Value, source: &Value) {
        for (position, one) in source.alternatives().iter().enumerate() {
            let (entries, gap) = match one.data {
                Data::Object(id) => (self.heap.object(id).entries(), self.heap.object(id).gap.clone()),
                _ if one.is_unknown() => (Vec::new(), Some(source.place.clone())),
                _ => continue,
            };
            self.spend(entries.len());
            if let Some(gap) = gap {
                self.lose_track_of(&Value::new(target.data.clone(), &gap));
            }
            let copy = |this: &mut Self| {
                for (key, value) in
                    entries.into_iter().filter(|(key, _)| !key.starts_with('<') && !key.starts_with("__"))
                {
                    this.set_member(target, Some(&key), value);
                }
            };
            if source.is_certain() { copy(self) } else { self.perhaps(position == 0, copy) }
        }
    }
}

/// What a variable of the environment gives: `unset`, or anything.
pub(super) fn environment_variable(unset: Value) -> Value {
    let (unknown, place) = (unset.with(Data::Unknown), unset.place.clone());
    Value::either([unset, unknown], &place)
}

pub(super) fn optional(item: &Value, is_usual: bool) -> Value {
    let pair = [item.clone(), item.with(Data::Nothing)];
    if is_usual { Value::either(pair, &item.place) } else { Value::either(pair.into_iter().rev(), &item.place) }
}
