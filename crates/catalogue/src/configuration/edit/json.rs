//! Edits JSON that may have comments.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstObject, CstRootNode};
use serde_json::Value;

use super::Step;

pub(super) fn edited(text: &str, steps: &[Step<'_>]) -> Option<String> {
    let root = CstRootNode::parse(text, &ParseOptions::default()).ok()?;
    take(&root.object_value()?, steps)?;
    Some(root.to_string())
}

fn take(object: &CstObject, steps: &[Step<'_>]) -> Option<()> {
    // Of a key that is there twice, clients read the last.
    let find = |key: &str| object.properties().into_iter().rfind(|found| found.decoded_name().as_deref() == Some(key));
    for step in steps {
        match step {
            Step::Within(key, inner) => take(&find(key)?.object_value()?, inner)?,
            Step::Restart(key, dropped, items) => {
                let list = find(key)?.value()?.as_array()?;
                for item in list.elements().into_iter().take(*dropped) {
                    item.remove();
                }
                for (place, item) in items.iter().enumerate() {
                    list.insert(place, input_of(item));
                }
            }
            Step::Set(key, value) => match find(key) {
                Some(property) => property.set_value(input_of(value)),
                None => drop(object.append(key, input_of(value))),
            },
            Step::Replace(old_key, key, value) => drop(find(old_key)?.replace_with(key, input_of(value))),
            Step::Remove(key) => find(key)?.remove(),
        }
    }
    Some(())
}

fn input_of(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(switch) => CstInputValue::Bool(*switch),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input_of).collect()),
        Value::Object(fields) => {
            CstInputValue::Object(fields.iter().map(|(key, field)| (key.clone(), input_of(field))).collect())
        }
    }
}
