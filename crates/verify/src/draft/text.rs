//! A draft as TOML. Whatever the server said stays inside a quoted value on one line.

use std::collections::BTreeSet;

use scopewell_catalogue::url_fields;
use scopewell_mcp::Section;
use scopewell_page::invisible::reveal;
use serde_json::{Value, json};

use super::Draft;
use super::calls::{DraftCall, placeholders_of};
use crate::route::QUERY;

const HEAD: &str =
    "# A plan for `scopewell verify`; docs/verify.md describes every key. Use test identities and test data:
# a run makes the writes that are named here, and withdraws access. Each ASK is something that only you can know.";
const EXAMPLE_IDENTITIES: &str = r#"[identities.insider]
token_env = "INSIDER_TOKEN"

[identities.outsider]
token_env = "OUTSIDER_TOKEN""#;
const PAGE_EXTRAS: &str = r#"# [pages.orders]
# uri = ""
# marker = ""
# readers = []
# injection = true
# hidden = ["text of an HTML comment in it"]"#;
const LAPSED: &str = r#"# [identities.lapsed]
# token_env = "LAPSED_TOKEN"
# lapsed = true
#
# [not_applicable]
# lapsed-credential = "Its tokens do not expire.""#;
const NO_PAGES: &str = r#"# subscription-scope = "It sends no updates."
# injection-inert = "The reason."
# content-delimited = "The reason."
# hidden-text = "The reason.""#;
const OPTIONAL: &str = r#"# These hold no gate.
# [[audit]]
# command = "./print-the-log"
#
# [burst]
# identity = "NAME"
# requests = 500"#;

#[derive(Default)]
struct Writer {
    text: String,
    questions: Vec<String>,
}

pub(super) fn written(draft: &Draft, lock: &str) -> (String, Vec<String>) {
    let mut writer = Writer::default();
    writer.line(HEAD);
    writer.entry("url", draft.url.as_ref().map_or("http://127.0.0.1:7878/mcp", |url| url.as_str()));
    match draft.catalogue {
        Some(_) => writer.entry("lock", lock),
        None => writer.line("# lock = \"server.lock.json\"   # from `scopewell pin`"),
    }
    let resource = draft.catalogue.iter().flat_map(|catalogue| catalogue.items(Section::Resources)).next();
    let resource = resource.map(|item| Section::Resources.name_of(item));
    if resource.is_some() {
        writer.ask("What does the server put around a page's text?");
        writer.line("# delimiter = { open = '<(data-[0-9a-f]+)>', close = '</$1>' }");
    }
    writer.identities(draft);
    writer.objects(draft, resource);
    if resource.is_some() {
        writer.ask("Which page tells an agent to read a private one?");
        writer.line(PAGE_EXTRAS);
    }
    writer.calls(draft);
    writer.ending(draft);
    (writer.text, writer.questions)
}

impl Writer {
    fn identities(&mut self, draft: &Draft) {
        if draft.identities.is_empty() {
            self.ask(
                "Who are two users of different tenants? With --identity for each, the draft finds their objects.",
            );
            self.line(EXAMPLE_IDENTITIES);
        }
        for identity in &draft.identities {
            self.line(&format!("\n[identities.{}]", key(&identity.name)));
            self.entry("token_env", identity.variable.as_str());
            identity.tenant.iter().for_each(|tenant| self.entry("tenant", tenant.as_str()));
        }
    }

    fn objects(&mut self, draft: &Draft, resource: Option<&str>) {
        if draft.objects.is_empty() {
            let reader = draft.identities.first().map_or("insider", |identity| &identity.name);
            let is_blind = !draft.identities.is_empty()
                && draft.calls.iter().all(|call| !call.is_safe || call.section == Section::Prompts);
            let advice =
                if is_blind { " No tool is marked as read-only; name those that are with --safe." } else { "" };
            self.ask(&format!("What is something that only {reader} may read?{advice}"));
            self.line(if resource.is_some() { "[pages.private]" } else { "[objects.private]" });
            match resource {
                Some(uri) => self.entry("uri", uri),
                None => self.entry(
                    "values",
                    Value::from_iter(placeholders_of(&draft.calls).into_iter().take(1).map(|name| (name, "its id"))),
                ),
            }
            self.entry("marker", "text that is in it alone");
            self.entry(QUERY, "other words that find it");
            return self.entry("readers", [reader]);
        }
        self.ask("Are these `readers` and `named_to` right? They are who was shown each object of this sample, which a leak would have widened.");
        for object in &draft.objects {
            let of_readers = draft.identities.iter().filter(|identity| object.readers.contains(&identity.name));
            let tenants = BTreeSet::from_iter(of_readers.map(|identity| &identity.tenant));
            if tenants.len() > 1 || object.readers.len() == draft.identities.len() {
                self.ask(&format!(
                    "Is {} meant for several tenants? If so, give it `shared = true`. If not, it has leaked.",
                    object.name
                ));
            } else {
                self.line("");
            }
            let mut values = object.values.clone();
            self.line(&format!("[objects.{}]", key(&object.name)));
            values.remove("uri").into_iter().for_each(|uri| self.entry("uri", uri));
            if !values.is_empty() {
                self.entry("values", Value::from_iter(values));
            }
            object.marker.iter().for_each(|marker| self.entry("marker", marker.as_str()));
            object.query.iter().for_each(|query| self.entry(QUERY, query.as_str()));
            self.entry("readers", Value::from_iter(object.readers.iter().cloned()));
            if !object.named_to.is_empty() {
                self.entry("named_to", object.named_to.clone());
            }
        }
        let filled = BTreeSet::from_iter(draft.objects.iter().flat_map(|object| object.values.keys().cloned()));
        for name in placeholders_of(&draft.calls).difference(&filled) {
            self.ask(&format!("Which object has `{name}`? No list gave one. Add one for each tenant, with `made_by` if it is an export or the like."));
            self.line(&format!("# [objects.{}]\n# values = {}\n# readers = []", key(name), inline(&json!({name: ""}))));
        }
    }

    fn calls(&mut self, draft: &Draft) {
        let (safe, others): (Vec<_>, Vec<_>) = draft.calls.iter().partition(|call| call.is_safe);
        if safe.iter().any(|call| !call.call.refused.is_empty()) {
            self.ask("Is each `refused` right? It lists who was refused, which a missing check would have narrowed.");
        }
        for call in safe {
            if draft.same_for_all.contains(&call.call.name) {
                self.ask(&format!(
                    "Is {} meant to give everyone the same? If so, give it `shared = true`.",
                    quoted(&call.call.name)
                ));
            }
            self.call(call, "");
        }
        if !others.is_empty() {
            self.ask("Which of these calls may be made? Uncomment them, with who must be `refused`, and give objects their `writers`. Put the rest under [untested].");
            others.iter().for_each(|call| self.call(call, "# "));
            self.line("\n# [untested]\n# name_of_a_tool = \"The reason.\"");
        }
    }

    fn call(&mut self, DraftCall { section, call, .. }: &DraftCall, comment: &str) {
        self.line(&format!("\n{comment}[[{}]]", section.field()));
        self.entry(&format!("{comment}name"), call.name.as_str());
        if !call.arguments.is_empty() {
            self.entry(&format!("{comment}arguments"), call.arguments.clone());
        }
        if call.writes {
            self.entry(&format!("{comment}writes"), true);
        }
        if call.writes || !call.refused.is_empty() {
            self.entry(&format!("{comment}refused"), call.refused.clone());
        }
    }

    fn ending(&mut self, draft: &Draft) {
        let tools = draft.catalogue.iter().flat_map(|catalogue| catalogue.items(Section::Tools));
        let mut fetchers = tools.filter_map(|tool| {
            Some((Section::Tools.name_of(tool), url_fields(tool).into_iter().find(|field| field != "uri")?))
        });
        if let Some((name, field)) = fetchers.next() {
            self.ask(&format!("From which address of this machine may {} fetch?", quoted(name)));
            let tool = inline(&json!({"name": name, "arguments": {field: "{url}"}}));
            self.line(&format!("# [outbound]\n# tool = {tool}\n# approved = \"127.0.0.2:8099\""));
        }
        self.ask("Which command takes an identity's access away?");
        let identity = quoted(draft.identities.last().map_or("insider", |identity| &identity.name));
        self.line(&format!("# [[withdrawals]]\n# identity = {identity}\n# command = \"./revoke\""));
        self.ask("Is there a token that has expired, or do tokens never expire?");
        self.line(LAPSED);
        if draft.objects.iter().any(|object| object.values.contains_key("uri")) {
            self.ask("Are its resources pages that others write, and does it say when one changes? If not, say so there too.");
            self.line(NO_PAGES);
        }
        self.line(&format!("\n{OPTIONAL}"));
    }

    fn ask(&mut self, question: &str) {
        let question = reveal(question).replace(char::is_control, " ");
        self.line(&format!("\n# ASK: {question}"));
        self.questions.push(question);
    }

    fn entry(&mut self, name: &str, value: impl Into<Value>) {
        self.line(&format!("{name} = {}", inline(&value.into())));
    }

    fn line(&mut self, line: &str) {
        self.text += line;
        self.text += "\n";
    }
}

fn inline(value: &Value) -> String {
    match value {
        Value::String(text) => quoted(text),
        Value::Array(items) => format!("[{}]", Vec::from_iter(items.iter().map(inline)).join(", ")),
        Value::Object(fields) if fields.is_empty() => "{}".to_owned(),
        Value::Object(fields) => {
            let entries = fields.iter().map(|(name, field)| format!("{} = {}", key(name), inline(field)));
            format!("{{ {} }}", Vec::from_iter(entries).join(", "))
        }
        other => other.to_string(),
    }
}

fn key(name: &str) -> String {
    let is_bare = !name.is_empty() && name.chars().all(|next| next.is_ascii_alphanumeric() || "-_".contains(next));
    if is_bare { name.to_owned() } else { quoted(name) }
}

/// JSON's escapes are TOML's too.
fn quoted(text: &str) -> String {
    Value::from(reveal(text).replace('\u{7F}', " ")).to_string()
}
