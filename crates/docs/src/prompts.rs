//! Prompts. Their own words are compiled in; arguments and page text stand only in delimited data sections.

mod answer;
mod compare;

use std::str::FromStr;
use std::sync::LazyLock;

use scopewell_gate::Failure;
use scopewell_mcp::{Content, Invocation, PromptMessage, Reply};
use scopewell_page::Page;
use scopewell_page::invisible::remove_invisible;
use scopewell_page::markdown::end_of_piece;
use scopewell_scope::{Access, PageUri, Tool};
use scopewell_store::Outcome;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use sha2::{Digest, Sha256};

use crate::envelope::{enclose, enclose_arguments};
use crate::reading::Reading;
use crate::section_uri;

/// For the page text in one prompt.
const DATA_BUDGET: usize = 18_000;

/// It is read from its file, and written as `prompts/list` has it.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Prompt {
    name: String,
    title: String,
    description: String,
    /// A key that lacks one of these tools does not have the prompt.
    #[serde(skip_serializing)]
    tools: Vec<Tool>,
    #[serde(skip_serializing)]
    instructions: String,
    arguments: Vec<Parameter>,
    #[serde(rename = "_meta", skip_deserializing)]
    meta: Value,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Parameter {
    name: String,
    description: String,
    #[serde(default)]
    required: bool,
    #[serde(skip_serializing)]
    max_chars: usize,
}

struct Arguments<'a>(Vec<(&'a str, &'a str)>);

static PROMPTS: LazyLock<[Prompt; 3]> = LazyLock::new(|| {
    [
        include_str!("../prompts/answer_from_docs.toml"),
        include_str!("../prompts/explain_page.toml"),
        include_str!("../prompts/compare_versions.toml"),
    ]
    .map(Prompt::from)
});

pub(crate) fn is_prompt(name: &str) -> bool {
    PROMPTS.iter().any(|prompt| prompt.name == name)
}

pub(crate) fn list(reading: &Reading<'_>) -> Vec<Value> {
    let usable = PROMPTS.iter().filter(|prompt| prompt.access(reading).is_some());
    usable.map(|prompt| json!(prompt)).collect()
}

pub(crate) fn get(reading: &mut Reading<'_>, asked: &Invocation) -> Result<Reply, Failure> {
    let (prompt, access) = Prompt::usable(reading, &asked.name)?;
    let arguments = prompt.check(asked.arguments.as_ref())?;
    let (data, notes) = match asked.name.as_str() {
        "answer_from_docs" => answer::best_passages(reading, access, &arguments)?,
        "compare_versions" => (compare::differences(reading, access, &arguments)?, Vec::new()),
        _ => (whole_page(reading, access, &arguments)?, Vec::new()),
    };
    let arguments: Vec<_> =
        arguments.0.iter().map(|(name, value)| format!("{name}: {}", remove_invisible(value))).collect();
    let mut text =
        [prompt.instructions.trim(), &enclose_arguments(&arguments.join("\n")), &enclose(&data)].join("\n\n");
    for note in &notes {
        text.extend(["\n", note]);
    }
    let messages = [PromptMessage::User { content: Content::Text { text } }];
    Ok(Reply::Prompt { description: &prompt.description, messages })
}

fn whole_page(reading: &mut Reading<'_>, access: Access<'_>, arguments: &Arguments<'_>) -> Result<String, Failure> {
    let (uri, fragment) = section_uri::parse(arguments.text("uri").unwrap_or_default())?;
    reading.with_page(access, &uri, |_, page| {
        let text = page.text.get(section_uri::wanted_by(page, fragment)?).unwrap_or_default();
        Ok(quote(&uri, page, text, DATA_BUDGET))
    })
}

/// Part of a page under its title and address, cut between blocks to `most` bytes.
fn quote(uri: &PageUri, page: &Page, text: &str, most: usize) -> String {
    let url = page.url.as_ref().map(|url| format!("\nurl: {url}")).unwrap_or_default();
    let (shown, rest) = text.split_at(end_of_piece(text, 0, most));
    format!(
        "title: {}\nuri: {uri}{url}\n\n{}{}",
        page.title,
        shown.trim_end(),
        if rest.is_empty() { "" } else { "\n\n(The page goes on.)" }
    )
}

impl Prompt {
    pub(crate) fn usable<'r>(reading: &Reading<'r>, name: &str) -> Result<(&'static Self, Access<'r>), Failure> {
        let prompt =
            PROMPTS.iter().find(|prompt| prompt.name == name).ok_or(Failure::UnknownPrompt(Outcome::NotFound))?;
        Ok((prompt, prompt.access(reading).ok_or(Failure::UnknownPrompt(Outcome::Denied))?))
    }

    pub(crate) fn takes(&self, name: &str) -> bool {
        self.arguments.iter().any(|parameter| parameter.name == name)
    }

    fn access<'r>(&self, reading: &Reading<'r>) -> Option<Access<'r>> {
        self.tools.iter().map(|tool| reading.access(*tool)).collect::<Option<Vec<_>>>()?.pop()
    }

    fn check<'a>(&'a self, given: Option<&'a Value>) -> Result<Arguments<'a>, Failure> {
        let given = given.filter(|given| !given.is_null());
        if given.is_some_and(|given| {
            !given.as_object().is_some_and(|given: &Map<_, _>| given.keys().all(|name| self.takes(name)))
        }) {
            let names: Vec<_> = self.arguments.iter().map(|parameter| parameter.name.as_str()).collect();
            return Err(Failure::invalid(format!("This prompt takes only these arguments: {}.", names.join(", "))));
        }
        let mut arguments = Vec::new();
        for Parameter { name, required, max_chars, .. } in &self.arguments {
            match given.and_then(|given| given.get(name)).filter(|value| !value.is_null() && *value != "") {
                Some(Value::String(value)) if value.chars().count() <= *max_chars => {
                    arguments.push((name.as_str(), value.trim()))
                }
                None if !required => {}
                _ => return Err(Failure::invalid(format!("`{name}` must be a text of 1 to {max_chars} characters."))),
            }
        }
        Ok(Arguments(arguments))
    }

    #[expect(clippy::expect_used, reason = "the definitions are compiled in, and the tests get every prompt")]
    fn from(source: &str) -> Self {
        Self {
            meta: json!({"scopewell/digest": format!("sha256:{}", hex::encode(Sha256::digest(source)))}),
            ..toml::from_str(source).expect("a valid prompt")
        }
    }
}

impl Arguments<'_> {
    fn text(&self, name: &str) -> Option<&str> {
        self.0.iter().find(|(own, _)| *own == name).map(|(_, value)| *value)
    }

    fn name<T: FromStr<Err = scopewell_scope::NameError>>(&self, name: &str) -> Result<Option<T>, Failure> {
        self.text(name)
            .map(str::parse)
            .transpose()
            .map_err(|error| Failure::invalid(format!("Invalid `{name}`: {error}.")))
    }
}
