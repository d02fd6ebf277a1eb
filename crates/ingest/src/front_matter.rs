//! The block of settings at the top of a page.

use memchr::memchr2_iter;
use serde_json::{Map, Value};

const MAX_FRONT_MATTER_BYTES: usize = 64 << 10;
/// In YAML, a key or a plain value is one event, and a list or a mapping is two.
const FREE_REPEATED_EVENTS: usize = 5000;
const MAX_REPEATED_EVENTS: usize = 1_000_000;
const FREE_TEXT_BYTES: usize = 256 << 10;
const TEXT_GROWTH: usize = 32;
const MAX_TEXT_BYTES: usize = 64 << 20;
const REPEATS_TOO_MUCH: &str = "its YAML anchors repeat too much for its size; use fewer aliases inside anchors";
const MISPLACED: &str = "it has what looks like a restriction; put that first, between two --- lines";

scopewell_page::patterns! {
    /// Blank lines and licence comments may come first; a restriction below them still counts.
    OPENING = r"\A(?:\s|<!--(?:[^-]|-[^-]|--+[^->])*--+>|\{/\*(?:[^*]|\*+[^*/])*\*+/\}|import [^\n]*\n)*(-{3,}|\+{3})[ \t]*(?i:ya?ml|toml|json|js|javascript)?[ \t]*(?:#.*)?\n";
    YAML_CLOSING = r"(?m)^(?:-{3,}|\.{3})[ \t]*(?:\n|\z)";
    TOML_CLOSING = r"(?m)^\+{3}[ \t]*(?:\n|\z)";
    JSON_OPENING = r#"\A\s*\{\s*""#;
    UNFENCED_RESTRICTION = r"(?i)\A\s*(?:(?:[^\n`~]+|[\w-]+:.*)\n){0,20}?[ \t]*(?:<!--|\{/\*)?[ \t]*(?:(?:draft|groups?|visibility)[ \t]*[:=][^\n]{1,80}|(?:hidden|unlisted|public|published|private|internal)[ \t]*[:=]\W*(?:true|false|yes|no)\W*)(?:\n|\z)";
    /// A page's settings in an MDX export or an HTML tag, before any code block.
    OTHER_RESTRICTION = r#"(?i)\A(?:[^`~]|[`~]{1,2}[^`~])*?(?m:^)(?:export const (?:meta|metadata|frontmatter) *= *\{[^}]*\b(?:(?:draft|hidden)\W+true|(?:groups?|visibility)["']?\s*:)|<meta +name=["']?(?:groups?|draft|visibility)\b)"#;
    LATE_FRONT_MATTER = r"(?i)\A(?:[^\n`~]*\n){1,30}?---\n(?:[^\n`~]+\n){0,20}?(?:draft|groups?|visibility):";
    /// The three above are slow, and every page is searched for them. None can match a text that lacks these words.
    ENDS_IN_KEY = r"(?i)(?:draft|groups?|visibility|hidden|unlisted|public|published|private|internal)[ \t]*\z";
    SETTINGS_IN_MARKUP = r"(?i)export const |<meta ";
}

#[derive(Debug, Default)]
pub(crate) struct FrontMatter(pub(crate) Map<String, Value>);

impl FrontMatter {
    /// Splits a page into its front matter (YAML, TOML or JSON) and its body, or says what is wrong with it.
    pub(crate) fn split(text: &str) -> Result<(Self, &str), String> {
        let (value, body) = if let Some(opening) = OPENING.captures(text) {
            let (whole, [fence]) = opening.extract();
            let is_toml = fence == "+++";
            let (before, rest) = text.split_at(whole.len());
            let closing = if is_toml { &TOML_CLOSING } else { &YAML_CLOSING }.find(rest);
            let closing = closing.ok_or_else(|| format!("its front matter has no closing {fence} line"))?;
            if closing.start() > MAX_FRONT_MATTER_BYTES {
                return Err(format!("its front matter is larger than {} KiB", MAX_FRONT_MATTER_BYTES >> 10));
            }
            // Padded, so that the parser's line numbers are the file's.
            let source = "\n".repeat(before.matches('\n').count()) + rest.split_at(closing.start()).0;
            (if is_toml { parse_toml(&source) } else { parse_yaml(&source) }, rest.split_at(closing.end()).1)
        } else if JSON_OPENING.is_match(text) {
            let mut values = serde_json::Deserializer::from_str(text).into_iter::<Value>();
            let value = values.next().unwrap_or(Ok(Value::Null)).map_err(|error| error.to_string());
            (value, text.get(values.byte_offset()..).unwrap_or_default())
        } else {
            return Self::absent(text);
        };

        if restricts_in_markup(start_of(body)) {
            return Err(MISPLACED.to_owned());
        }
        match value.map_err(|cause| format!("its front matter cannot be read ({cause})"))? {
            Value::Null => Ok((Self::default(), body)),
            Value::Object(fields) => Ok((Self(fields), body)),
            _ => Err("its front matter is not a list of `key: value` lines".to_owned()),
        }
    }

    /// For a text with no front matter.
    pub(crate) fn absent(text: &str) -> Result<(Self, &str), String> {
        if restricts_out_of_place(start_of(text)) || restricts_in_markup(start_of(text)) {
            return Err(MISPLACED.to_owned());
        }
        Ok((Self::default(), text))
    }

    /// A field, whatever the letter case of its key.
    pub(crate) fn field(&self, key: &str) -> Option<&Value> {
        self.0.iter().find(|(name, _)| name.eq_ignore_ascii_case(key)).map(|(_, value)| value)
    }

    pub(crate) fn text(&self, key: &str) -> Option<String> {
        match self.field(key)? {
            Value::String(text) if !text.trim().is_empty() => Some(text.clone()),
            Value::Number(number) => Some(number.to_string()),
            _ => None,
        }
    }
}

fn restricts_in_markup(text: &str) -> bool {
    SETTINGS_IN_MARKUP.is_match(text) && OTHER_RESTRICTION.is_match(text)
}

fn restricts_out_of_place(text: &str) -> bool {
    let has_key = memchr2_iter(b':', b'=', text.as_bytes()).any(|mark| ENDS_IN_KEY.is_match(text.split_at(mark).0));
    has_key && (UNFENCED_RESTRICTION.is_match(text) || LATE_FRONT_MATTER.is_match(text))
}

fn start_of(text: &str) -> &str {
    text.split_at(text.floor_char_boundary(4096)).0
}

/// Adds a field from a format that can repeat one. A repeat gets a key that differs only in trailing spaces.
pub(crate) fn add_field(fields: &mut Map<String, Value>, key: &str, value: &str) {
    let key =
        if fields.contains_key(key) { format!("{key}{}", " ".repeat(fields.len().min(100))) } else { key.to_owned() };
    let is_list = value.starts_with('[') && value.ends_with(']');
    fields.insert(key, is_list.then(|| parse_yaml(value).ok()).flatten().unwrap_or_else(|| value.into()));
}

/// A whole data file, in the format that its name shows.
pub(crate) fn parse_data(file: &str, text: &str) -> Result<Value, String> {
    match scopewell_page::paths::extension(file).as_str() {
        "json" => serde_json::from_str(text).map_err(|error| error.to_string()),
        "toml" => parse_toml(text),
        _ => parse_yaml(text),
    }
}

/// What aliases repeat is bounded by the text's own size, so a short text cannot take much memory.
pub(crate) fn parse_yaml(source: &str) -> Result<Value, String> {
    let repeated_events = (FREE_REPEATED_EVENTS + source.len()).min(MAX_REPEATED_EVENTS);
    let text_bytes = (FREE_TEXT_BYTES + TEXT_GROWTH * source.len()).min(MAX_TEXT_BYTES);
    let budget = serde_saphyr::budget! {
        max_nodes: 2_000_000,
        max_events: 4_000_000,
        max_total_scalar_bytes: text_bytes,
        // What is inside several anchors is kept once for each.
        max_recorded_anchor_events: (4 * repeated_events).min(MAX_REPEATED_EVENTS),
        max_recorded_anchor_bytes: text_bytes,
        // It would refuse one small anchor that is used often.
        enforce_alias_anchor_ratio: false,
    };
    // Strict booleans keep a group or language called `no` a word. Snippets would quote the page in a warning.
    let mut options = serde_saphyr::options! { strict_booleans: true, with_snippet: false, budget: budget };
    options.alias_limits.max_total_replayed_events = repeated_events;
    serde_saphyr::from_str_with_options(source, options)
        .map_err(|error| if repeats_too_much(&error) { REPEATS_TOO_MUCH.to_owned() } else { error.to_string() })
}

fn repeats_too_much(error: &serde_saphyr::Error) -> bool {
    use serde_saphyr::Error;
    use serde_saphyr::budget::BudgetBreach::{RecordedAnchorBytes, RecordedAnchorEvents, ScalarBytes};
    match error {
        Error::AliasError { error, .. } => repeats_too_much(error),
        Error::AliasReplayLimitExceeded { .. } => true,
        Error::Budget { breach, .. } => {
            matches!(breach, ScalarBytes { .. } | RecordedAnchorEvents { .. } | RecordedAnchorBytes { .. })
        }
        _ => false,
    }
}

fn parse_toml(source: &str) -> Result<Value, String> {
    toml::from_str(source).map_err(|error: toml::de::Error| {
        let before = error.span().and_then(|span| source.get(..span.start)).unwrap_or_default();
        format!("{} at line {}", error.message(), before.matches('\n').count() + 1)
    })
}
