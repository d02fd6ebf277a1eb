//! A server's text, without what a model would read and a person would not see.

use std::borrow::Cow;

use scopewell_mcp::{Json, JsonText};
use scopewell_page::invisible::remove_invisible;
use serde_json::Value;

/// Line ends stay as they are, since a result may be a file that is written back.
const LINE_ENDS: [char; 6] = ['\r', '\u{B}', '\u{C}', '\u{85}', '\u{2028}', '\u{2029}'];

pub fn clean(value: &mut Value) {
    match value {
        Value::String(text) => cleaned(text).into_iter().for_each(|cleaned| *text = cleaned),
        Value::Array(items) => items.iter_mut().for_each(clean),
        Value::Object(fields) => {
            if fields.keys().any(|name| cleaned(name).is_some()) {
                *fields = std::mem::take(fields)
                    .into_iter()
                    .map(|(name, field)| (cleaned(&name).unwrap_or(name), field))
                    .collect();
            }
            fields.values_mut().for_each(clean);
        }
        _ => {}
    }
}

/// The same for JSON that stays text. What is judged of the outcome is what any client reads in it.
pub fn clean_json(json: Json<'_>) -> Option<JsonText> {
    json.rewritten(cleaned)
}

fn cleaned(text: &str) -> Option<String> {
    if text.bytes().all(|byte| matches!(byte, b' '..=b'~' | b'\t'..=b'\r'))
        || matches!(remove_invisible(text), Cow::Borrowed(_))
    {
        return None;
    }
    // The text is cleaned as a whole, since a direction mark is kept by right-to-left letters on any of its lines.
    let mut ends = text.chars().filter(|next| *next == '\n' || LINE_ENDS.contains(next));
    let plain = text.replace(LINE_ENDS, "\n");
    let visible = remove_invisible(&plain);
    Some(visible.chars().map(|next| if next == '\n' { ends.next().unwrap_or(next) } else { next }).collect())
}
