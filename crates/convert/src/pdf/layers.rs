//! Optional content: which layers a viewer shows when it opens the file.

use hayro_syntax::object::{Array, Dict, MaybeRef, Name, Object, ObjectIdentifier};
use rustc_hash::FxHashSet;

use super::limits::MAX_NESTING;

pub(super) struct Layers {
    off: FxHashSet<ObjectIdentifier>,
    /// Given only where every other layer is off.
    only_on: Option<FxHashSet<ObjectIdentifier>>,
}

impl Layers {
    pub(super) fn of(catalogue: &Dict<'_>) -> Self {
        let properties: Dict<'_> = catalogue.get("OCProperties").unwrap_or_default();
        let defaults: Dict<'_> = properties.get("D").unwrap_or_default();
        let listed = |key| -> FxHashSet<ObjectIdentifier> {
            let items = defaults.get::<Array<'_>>(key).into_iter().flat_map(|list| list.raw_iter());
            items.filter_map(|item| MaybeRef::as_obj_ref(&item)).map(ObjectIdentifier::from).collect()
        };
        Self { off: listed("OFF"), only_on: is_name(&defaults, "BaseState", "OFF").then(|| listed("ON")) }
    }

    /// For a form, an image or an annotation.
    pub(super) fn hides(&self, owner: &Dict<'_>) -> bool {
        owner.get::<Dict<'_>>("OC").is_some_and(|layer| !self.shows(&layer))
    }

    /// `layer` is one layer, or a condition on several.
    pub(super) fn shows(&self, layer: &Dict<'_>) -> bool {
        if let Some(expression) = layer.get("VE") {
            return self.evaluate(&expression, 0).unwrap_or(false);
        }
        let states: Vec<bool> = match layer.get("OCGs") {
            Some(Object::Array(members)) => members.filter_iter().map(|member| self.is_on(&member)).collect(),
            Some(Object::Dict(member)) => vec![self.is_on(&member)],
            _ => return is_name(layer, "Type", "OCMD") || self.is_on(layer),
        };
        states.is_empty()
            || match layer.get::<Name<'_>>("P").as_deref() {
                Some(b"AllOn") => !states.contains(&false),
                Some(b"AnyOff") => states.contains(&false),
                Some(b"AllOff") => !states.contains(&true),
                _ => states.contains(&true),
            }
    }

    fn is_on(&self, layer: &Dict<'_>) -> bool {
        let view = layer.get::<Dict<'_>>("Usage").and_then(|usage| usage.get::<Dict<'_>>("View"));
        let is_listed = |list: &FxHashSet<_>| layer.obj_id().is_some_and(|id| list.contains(&id));
        !is_listed(&self.off)
            && self.only_on.as_ref().is_none_or(is_listed)
            && !view.is_some_and(|view| is_name(&view, "ViewState", "OFF"))
    }

    fn evaluate(&self, expression: &Object<'_>, depth: usize) -> Option<bool> {
        let mut parts = match expression {
            Object::Dict(layer) => return Some(self.is_on(layer)),
            Object::Array(parts) if depth < MAX_NESTING => parts.iter::<Object<'_>>(),
            _ => return None,
        };
        let operator = parts.next()?.into_name()?;
        let operands = parts.map(|part| self.evaluate(&part, depth + 1)).collect::<Option<Vec<bool>>>()?;
        match &*operator {
            b"And" => Some(!operands.contains(&false)),
            b"Or" => Some(operands.contains(&true)),
            b"Not" => Some(!operands.contains(&true)),
            _ => None,
        }
    }
}

fn is_name(dict: &Dict<'_>, key: &str, value: &str) -> bool {
    dict.get::<Name<'_>>(key).is_some_and(|name| name.as_str() == value)
}
