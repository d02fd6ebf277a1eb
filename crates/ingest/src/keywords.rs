//! The words that an author gives for finding a page, wherever a generator has them written.

use std::collections::HashSet;

use scopewell_page::markdown::one_line;
use scopewell_page::{Generator, MAX_KEYWORD_CHARS, MAX_KEYWORDS};
use serde_json::{Map, Value};

use crate::front_matter::FrontMatter;

/// Fields that hold more fields. The last has those of an HTML head or of reStructuredText.
const GROUPS: [&str; 8] = ["params", "taxonomies", "myst", "html_meta", "meta", "metadata", "seo", "scopewell"];
const SEPARATORS: [char; 7] = [',', ';', '،', '؛', '、', '，', '；'];
/// Of one text that lists several keywords.
pub(crate) const MAX_LIST_CHARS: usize = MAX_KEYWORDS * MAX_KEYWORD_CHARS;

/// Each text that holds a keyword or a list of them, with any markup that it has.
pub(crate) fn written_in(front_matter: &FrontMatter, generator: Generator) -> Vec<String> {
    let mut texts = Vec::new();
    add_fields(&front_matter.0, &mut texts);
    // Jekyll parts a text of tags at its spaces.
    if generator == Generator::Jekyll
        && let Some(tags) = front_matter.text("tags").filter(|tags| !tags.contains([',', '<', '{']))
        && let Some(text) = texts.iter_mut().find(|text| **text == tags)
    {
        *text = tags.replace(' ', ",");
    }
    texts.truncate(4 * MAX_KEYWORDS);
    texts
}

/// The first distinct keywords in texts that are already as a reader would see them.
pub(crate) fn listed_in(texts: impl IntoIterator<Item = String>) -> Vec<String> {
    let mut seen = HashSet::new();
    let mut keywords = Vec::new();
    for text in texts {
        for keyword in text.split(SEPARATORS).map(|keyword| one_line(keyword, MAX_KEYWORD_CHARS)) {
            if keywords.len() < MAX_KEYWORDS && !keyword.is_empty() && seen.insert(keyword.to_lowercase()) {
                keywords.push(keyword);
            }
        }
    }
    keywords
}

fn add_fields(fields: &Map<String, Value>, texts: &mut Vec<String>) {
    for (key, value) in fields {
        // Sphinx has `keywords lang=en`.
        let name = key.split_whitespace().next().unwrap_or_default().to_ascii_lowercase();
        match (name.as_str(), value) {
            ("keywords" | "tags" | "article:tag", _) => add_value(value, texts),
            ("head" | "meta", Value::Array(elements)) => {
                for content in elements.iter().filter_map(content_of_keywords_element) {
                    add_value(content, texts);
                }
            }
            (name, Value::Object(inner)) if GROUPS.contains(&name) => add_fields(inner, texts),
            _ => {}
        }
    }
}

fn add_value(value: &Value, texts: &mut Vec<String>) {
    match value {
        Value::String(text) => texts.push(text.clone()),
        Value::Number(number) => texts.push(number.to_string()),
        Value::Array(items) => {
            for item in items {
                add_value(item, texts);
            }
        }
        // A tag in Docusaurus may be a label with a permalink.
        Value::Object(tag) => {
            let label = ["label", "name", "title"].into_iter().find_map(|key| tag.get(key)?.as_str());
            texts.extend(label.map(str::to_owned));
        }
        Value::Null | Value::Bool(_) => {}
    }
}

/// VitePress writes an element as `[tag, attributes]`, and Starlight as `{tag, attrs}`.
fn content_of_keywords_element(element: &Value) -> Option<&Value> {
    let attributes = element.get(1).or_else(|| element.get("attrs")).unwrap_or(element);
    let name = attributes.get("name")?.as_str()?;
    attributes.get("content").filter(|_| name.eq_ignore_ascii_case("keywords"))
}
