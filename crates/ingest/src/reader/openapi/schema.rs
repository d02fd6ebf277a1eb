//! Schemas as nested lists of fields. Each is spelt out once on a page, so one that refers to itself ends there.

use std::borrow::Cow;
use std::collections::HashSet;

use serde_json::Value;

use super::{Api, entries, items, quoted, text, write_description};
use crate::document::Document;
use crate::writer::Writer;

const MAX_DEPTH: usize = 8;
/// Schemas that one page visits.
const MAX_SCHEMAS: usize = 5000;
const MAX_VALUES_SHOWN: usize = 40;
const LIMITS: [&str; 9] =
    ["default", "const", "minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems", "pattern"];

pub(super) struct Fields<'a, 'd, 's> {
    api: &'a Api,
    pub(super) writer: &'d mut Writer,
    pub(super) document: &'d mut Document<'s>,
    spelt_out: HashSet<*const Value>,
    visits: usize,
    pub(super) has_left_out: bool,
}

impl<'a, 'd, 's> Fields<'a, 'd, 's> {
    pub(super) fn new(api: &'a Api, writer: &'d mut Writer, document: &'d mut Document<'s>) -> Self {
        Self { api, writer, document, spelt_out: HashSet::new(), visits: 0, has_left_out: false }
    }

    /// A parameter, or a response's header under its `name`.
    pub(super) fn parameter(&mut self, parameter: &'a Value, name: Option<&str>) -> Result<(), String> {
        let schema = parameter
            .get("schema")
            .or_else(|| entries(parameter, "content").find_map(|(_, content)| content.get("schema")))
            // In Swagger 2 it is its own schema.
            .or(Some(parameter).filter(|_| self.api.is_swagger()));
        if schema.is_some_and(|schema| !self.shows(schema)) {
            return Ok(());
        }
        let place = name
            .and(Some("header"))
            .or(text(parameter, "in"))
            .filter(|place| place.len() < 12)
            .map(|place| format!("in {place}"));
        let joined = text(parameter, "collectionFormat").map(|format| format!("collectionFormat {}", quoted(format)));
        let own: &[&str] = if self.api.is_swagger() { &["required"] } else { &["required", "deprecated"] };
        let marks = place.into_iter().chain(marks_of(parameter, own)).chain(joined).collect();
        let description = self.api.text_of(parameter, "description", self.document)?;
        self.field(
            &quoted(name.or(text(parameter, "name")).unwrap_or_default()),
            schema.unwrap_or(&super::NOTHING),
            marks,
            description.as_deref(),
            0,
        )
    }

    pub(super) fn body(&mut self, media_types: &[&str], schema: &'a Value) -> Result<(), String> {
        if !self.shows(schema) {
            return Ok(());
        }
        let media_types = media_types.iter().map(|media_type| quoted(media_type));
        let facts: Vec<_> = media_types.chain(self.type_of(schema, 0)).chain(self.repeat_mark(schema)).collect();
        self.writer.paragraph(&facts.join(", "));
        self.children(schema, 0)
    }

    fn field(
        &mut self,
        name: &str,
        schema: &'a Value,
        marks: Vec<String>,
        description: Option<&str>,
        depth: usize,
    ) -> Result<(), String> {
        let target = self.api.resolve(schema);
        let literal = |value: &Value| quoted(&value.as_str().map_or_else(|| value.to_string(), str::to_owned));
        let mut facts: Vec<_> = self
            .type_of(schema, 0)
            .into_iter()
            .chain(marks)
            .chain(marks_of(target, &["nullable", "deprecated", "readOnly", "writeOnly"]))
            .chain((target.get("x-nullable") == Some(&Value::Bool(true))).then(|| "nullable".to_owned()))
            .collect();
        facts.extend(LIMITS.iter().filter_map(|limit| Some(format!("{limit} {}", literal(target.get(limit)?)))));
        let mut values: Vec<_> =
            items(self.element_of(target), "enum").take(MAX_VALUES_SHOWN + 1).map(literal).collect();
        values.get_mut(MAX_VALUES_SHOWN).into_iter().for_each(|last| "…".clone_into(last));
        facts.extend((!values.is_empty()).then(|| format!("one of {}", values.join(" "))));
        facts.extend(self.repeat_mark(schema));
        let mut source = description.map(Cow::from);
        for described in [schema, target] {
            if source.is_none() {
                source = self.api.text_of(described, "description", self.document)?;
            }
        }
        let source = source.as_deref();
        let with_code = source.filter(|text| text.contains("```") || text.contains("~~~") || text.contains("<pre"));
        let description = source.filter(|_| with_code.is_none()).map(|text| self.document.phrase(text)).transpose()?;
        let facts = if facts.is_empty() { String::new() } else { format!(" ({})", facts.join(", ")) };
        let description =
            description.filter(|text| !text.is_empty()).map(|text| format!(": {text}")).unwrap_or_default();
        self.writer.prose_line(depth * 2, &format!("- {name}{facts}{description}"));
        with_code.map_or(Ok(()), |text| write_description(text, self.writer, self.document))?;
        self.children(schema, depth + 1)
    }

    fn children(&mut self, schema: &'a Value, depth: usize) -> Result<(), String> {
        let target = self.element_of(schema);
        if depth >= MAX_DEPTH || !self.spelt_out.insert(target) {
            return Ok(());
        }
        let (mut parts, mut next) = (vec![target], 0);
        while let Some(&part) = parts.get(next).filter(|_| parts.len() < 100) {
            for inner in items(part, "allOf") {
                let resolved = self.api.resolve(inner);
                if self.shows(inner) && !parts.iter().any(|known| std::ptr::eq(*known, resolved)) {
                    parts.push(resolved);
                }
            }
            next += 1;
        }
        let required: HashSet<_> =
            parts.iter().flat_map(|part| items(part, "required")).filter_map(Value::as_str).collect();
        for part in parts {
            for (name, property) in entries(part, "properties") {
                if self.shows(property) {
                    self.field(
                        &quoted(name),
                        property,
                        Vec::from_iter(required.contains(name.as_str()).then(|| "required".to_owned())),
                        None,
                        depth,
                    )?;
                }
            }
            for choice in items(part, "oneOf").chain(items(part, "anyOf")) {
                if self.shows(choice) {
                    self.field("Either", choice, Vec::new(), None, depth)?;
                }
            }
            if let Some(other) = part.get("additionalProperties").filter(|other| other.is_object() && self.shows(other))
            {
                self.field("Any other field", other, Vec::new(), None, depth)?;
            }
        }
        Ok(())
    }

    fn shows(&mut self, schema: &Value) -> bool {
        self.visits += 1;
        if self.visits == MAX_SCHEMAS {
            self.writer.paragraph("(The remaining fields are left out.)");
            self.document.warn(format!("an operation has more than {MAX_SCHEMAS} fields; the rest are left out"));
        }
        let is_shown = self.visits < MAX_SCHEMAS
            && self.api.is_shown(schema)
            && self.api.resolve(schema).get("items").is_none_or(|inner| self.api.is_shown(inner));
        self.has_left_out |= !is_shown;
        is_shown
    }

    /// The schema itself, or that of an array's items.
    fn element_of(&self, schema: &'a Value) -> &'a Value {
        let inner =
            std::iter::successors(Some(self.api.resolve(schema)), |outer| Some(self.api.resolve(outer.get("items")?)));
        inner.take(MAX_DEPTH).last().unwrap_or(schema)
    }

    fn repeat_mark(&self, schema: &'a Value) -> Option<String> {
        let target = self.element_of(schema);
        let has_fields = ["properties", "allOf", "oneOf", "anyOf"].iter().any(|key| target.get(key).is_some());
        (has_fields && self.spelt_out.contains(&std::ptr::from_ref(target))).then(|| "fields as above".to_owned())
    }

    fn type_of(&self, schema: &Value, depth: usize) -> Option<String> {
        let target = self.api.resolve(schema);
        if let Some(inner) = target.get("items").filter(|_| depth < MAX_DEPTH) {
            return Some(
                self.type_of(inner, depth + 1).map_or_else(|| "array".to_owned(), |inner| format!("array of {inner}")),
            );
        }
        let types: Vec<_> =
            text(target, "type").into_iter().chain(items(target, "type").take(7).filter_map(Value::as_str)).collect();
        let name = text(schema, "$ref")
            .and_then(|reference| reference.rsplit_once('#')?.1.rsplit('/').next())
            .filter(|_| target.is_object() && matches!(*types, [] | ["object"]));
        let format = text(target, "format").map(|format| format!(" as {format}")).unwrap_or_default();
        let plain = (types.join(" or ") + &format)
            .chars()
            .filter(|next| next.is_ascii_alphanumeric() || " -_".contains(*next))
            .take(80)
            .collect::<String>();
        name.filter(|name| !name.is_empty()).map(quoted).or((!plain.is_empty()).then_some(plain))
    }
}

fn marks_of<'v>(value: &'v Value, names: &'v [&str]) -> impl Iterator<Item = String> + 'v {
    names.iter().filter(|name| value.get(name) == Some(&Value::Bool(true))).map(|name| (*name).to_owned())
}
