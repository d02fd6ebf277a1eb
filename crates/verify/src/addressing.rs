//! How a request names an object, and how it would name one that does not exist.

use scopewell_catalogue::Argument;
use scopewell_mcp::Section;
use serde_json::Value;

use crate::absent::{absent_ids, absent_queries};
use crate::address::Address;
use crate::bounds::Bounds;
use crate::knowledge::Name;
use crate::plan::Object;
use crate::route::{Filling, QUERY, Request, Route, Values};
use crate::run::Run;

/// One placeholder of a request.
#[derive(Clone)]
pub(crate) struct Slot {
    pub(crate) name: String,
    pub(crate) value: String,
    /// Two values that name nothing, if the request is to be compared with those.
    pub(crate) absent: Option<[String; 2]>,
}

impl Slot {
    pub(crate) fn is_query(&self) -> bool {
        self.name == QUERY
    }
}

impl<'p> Run<'p> {
    /// `made` are the values that the run got by making the object.
    pub(crate) fn address(&mut self, object: &Object, made: Values) {
        self.addresses.insert(object.name.clone(), Address::of(object, &self.templates, made));
    }

    /// What fills a request for this object, with the parameters of the template that its URI fits.
    pub(crate) fn values(&self, object: &Object) -> &Values {
        static NONE: Values = Values::new();
        self.addresses.get(&object.name).map_or(&NONE, |address| &address.values)
    }

    /// The values that say which object is meant.
    pub(crate) fn names(&self, object: &Object) -> &[Name] {
        self.addresses.get(&object.name).map_or(&[], |address| &address.names)
    }

    /// Objects of one kind go by the same routes.
    pub(crate) fn kind_of(&self, object: &Object) -> Vec<String> {
        self.values(object).keys().cloned().collect()
    }

    /// Whether the plan gives `reader` an object that has this value.
    pub(crate) fn owns(&self, reader: &str, placeholder: &str, value: &str) -> bool {
        let mut own = self.plan.objects().filter(|object| object.admits(reader));
        own.any(|object| self.values(object).get(placeholder).is_some_and(|theirs| theirs == value))
    }

    /// A call that takes two kinds of object, as to move a file to a folder, is about each of them in turn.
    pub(crate) fn is_about(&self, route: Route<'_>, object: &Object) -> bool {
        let wanted = route.placeholders();
        let fills = |object: &Object| {
            let values = self.values(object);
            wanted.iter().filter(|name| values.contains_key(*name)).count()
        };
        let is_filled_by_one = || self.plan.objects().any(|other| fills(other) == wanted.len());
        match fills(object) {
            0 => false,
            all if all == wanted.len() => true,
            _ => !object.is_page && !is_filled_by_one(),
        }
    }

    pub(crate) fn objects_of(&self, route: Route<'_>) -> Vec<&'p Object> {
        self.plan.ordinary_objects().filter(|object| self.is_about(route, object)).collect()
    }

    /// What `object` lacks comes from an object of the reader's own. So does a second use of one placeholder.
    pub(crate) fn slots(&self, route: Route<'_>, object: &Object, reader: &str) -> Option<Vec<Slot>> {
        let (values, mut slots) = (self.values(object), Vec::<Slot>::new());
        for name in route.placeholders() {
            let is_second = !object.is_page && name != QUERY && slots.iter().any(|slot| slot.name == name);
            let given = values.get(&name).cloned();
            let own = || self.own_value(route, reader, &name, object);
            let value = if is_second { own().or(given) } else { given.or_else(own) }?;
            slots.push(Slot { name, value, absent: None });
        }
        Some(slots)
    }

    /// The same, with absent values for what is not the reader's.
    pub(crate) fn foreign_slots(&self, route: Route<'_>, object: &Object, reader: &str) -> Option<Vec<Slot>> {
        let mut slots = self.slots(route, object, reader)?;
        for slot in slots.iter_mut().filter(|slot| !self.owns(reader, &slot.name, &slot.value)) {
            slot.absent = self.absent(object, slot, |word| self.knowledge.has_seen_word(reader, word));
        }
        Some(slots)
    }

    /// The same for a reader of the object, with absent values for its names, or else for its query.
    pub(crate) fn own_slots(&self, route: Route<'_>, object: &Object, reader: &str) -> Option<Vec<Slot>> {
        let (mut slots, is_by_name) = (self.slots(route, object, reader)?, self.is_by_name(route, object));
        for slot in slots.iter_mut().filter(|slot| slot.is_query() != is_by_name) {
            slot.absent = self.absent(object, slot, |_| false);
        }
        Some(slots)
    }

    pub(crate) fn is_by_name(&self, route: Route<'_>, object: &Object) -> bool {
        self.names(object).iter().any(|name| route.takes(&name.placeholder))
    }

    pub(crate) fn absent(&self, object: &Object, slot: &Slot, is_known: impl Fn(&str) -> bool) -> Option<[String; 2]> {
        let Slot { name, value, .. } = slot;
        if slot.is_query() {
            return absent_queries(value, is_known);
        }
        let own = self.names(object).iter().find(|own| own.placeholder == *name && own.value == *value)?;
        let stated = object.missing.get(name).or(self.plan.missing.as_ref().filter(|_| name == "uri"));
        Some(match stated {
            Some(missing) => [missing.clone(), missing.clone()],
            None if self.is_site_page(object) => {
                self.fitted([format!("{value}-absent"), format!("{value}-unknown")], own)
            }
            None => self.fitted(absent_ids(value), own),
        })
    }

    /// Made-up ids that every tool which takes `name` allows.
    pub(crate) fn fitted(&self, usual: [String; 2], name: &Name) -> [String; 2] {
        let mut arguments = Vec::new();
        for route in self.plan.tools.iter().map(Route::Tool).filter(|route| route.takes(&name.placeholder)) {
            let described = self.arguments_of(route).into_iter();
            arguments.extend(described.filter(|argument| route.gives(&name.placeholder, &argument.path)));
        }
        Bounds::of(&arguments).fit(usual, &name.value, |id| self.is_planned(id))
    }

    /// Two values like `real` that name nothing, and that `argument` allows.
    pub(crate) fn absent_for(&self, argument: &Argument, real: &str) -> [String; 2] {
        Bounds::of(std::slice::from_ref(argument)).fit(absent_ids(real), real, |id| self.is_planned(id))
    }

    fn is_planned(&self, id: &str) -> bool {
        self.addresses.values().flat_map(|address| &address.names).any(|name| name.value == id)
    }

    /// The value of an object that `reader` may use on this route, other than that of `other`.
    pub(crate) fn own_value(
        &self,
        route: Route<'_>,
        reader: &str,
        placeholder: &str,
        other: &Object,
    ) -> Option<String> {
        let may_use = |object: &&Object| {
            if route.changes(placeholder) { object.may_be_written_by(reader) } else { object.admits(reader) }
        };
        let mut own = Vec::from_iter(self.plan.ordinary_objects().filter(may_use));
        // One that fills the whole call gives values that belong together.
        own.sort_by_key(|object| !self.is_about(route, object));
        let avoided = self.values(other).get(placeholder);
        own.iter()
            .filter_map(|object| self.values(object).get(placeholder))
            .find(|value| Some(*value) != avoided)
            .cloned()
    }

    /// Leaves a placeholder that `values` lacks as it is.
    pub(crate) fn request(&self, route: Route<'_>, values: &Values) -> Request {
        let text = |name: String| values.get(&name).cloned().unwrap_or(format!("{{{name}}}"));
        self.request_with(route, route.placeholders().into_iter().map(text).map(Filling::Text).collect())
    }

    pub(crate) fn request_from(&self, route: Route<'_>, slots: &[Slot]) -> Request {
        self.request_with(route, slots.iter().map(|slot| Filling::Text(slot.value.clone())).collect())
    }

    pub(crate) fn request_with(&self, route: Route<'_>, fillings: Vec<Filling>) -> Request {
        route.request(fillings, &self.arguments_of(route))
    }

    pub(crate) fn arguments_of(&self, route: Route<'_>) -> Vec<Argument> {
        self.definition_of(route).map(Argument::all_of).unwrap_or_default()
    }

    pub(crate) fn definition_of(&self, route: Route<'_>) -> Option<&Value> {
        let section = if matches!(route, Route::Tool(_)) { Section::Tools } else { Section::Prompts };
        let name = &route.call()?.name;
        self.catalogue
            .named(section, name)
            .first()
            .or_else(|| self.further_items.get(&format!("{}/{name}", section.field())))
    }
}
