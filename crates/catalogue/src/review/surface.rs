//! Every path into a server with its marks, the boundaries that those paths cross, and what stays unknown (V6).

use scopewell_mcp::Section;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::tools::{code_of, hint, is_named_for_change, saving_of, takes_path, takes_secret};
use super::{Finding, rules, shown};
use crate::Catalogue;
use crate::schema::{Field, arguments_of};

/// From what the server claims. A tool that does not claim otherwise is taken to write, destroy and reach outside.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mark {
    ReadOnly,
    #[serde(alias = "write")]
    Writes,
    #[serde(alias = "destroy")]
    Destroys,
    #[serde(alias = "reach_outside")]
    ReachesOutside,
    #[serde(alias = "take_urls")]
    TakesUrls,
    #[serde(alias = "take_paths")]
    TakesPaths,
    #[serde(alias = "run_code")]
    RunsCode,
    #[serde(alias = "carry_credentials")]
    CarriesCredentials,
    #[serde(alias = "address_user")]
    AddressesUser,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum PathKind {
    Tool,
    Prompt,
    Resource,
    Template,
    /// A capability or the instructions, of which a server has one.
    #[serde(untagged)]
    Named(&'static str),
}

#[derive(Debug, Serialize)]
pub struct Path {
    pub kind: PathKind,
    pub name: String,
    pub target: String,
    pub marks: Vec<Mark>,
}

#[derive(Debug, Serialize)]
pub struct Boundary {
    pub between: &'static str,
    pub principal: &'static str,
    /// The component that can change the scope here.
    pub scope_set_by: String,
}

crate::patterns! {
    ASKS_USER = r"(?i)\belicit|\b(?:asks?|prompts?) the user\b";
}

pub(super) fn paths(catalogue: &Catalogue) -> Vec<Path> {
    let mut paths = Vec::new();
    let kinds = [PathKind::Tool, PathKind::Prompt, PathKind::Resource, PathKind::Template];
    for (section, kind) in Section::ALL.into_iter().zip(kinds) {
        paths.extend(catalogue.items(section).iter().map(|item| {
            let name = section.name_of(item);
            let marks = match section {
                Section::Tools => marks_of(item),
                Section::Prompts => vec![Mark::ReadOnly, Mark::AddressesUser],
                Section::Templates if name.starts_with("http") => {
                    vec![Mark::ReadOnly, Mark::ReachesOutside, Mark::TakesUrls]
                }
                Section::Templates if name.starts_with("file:") => vec![Mark::ReadOnly, Mark::TakesPaths],
                _ => vec![Mark::ReadOnly],
            };
            Path { kind, name: shown(name), target: shown(&section.target(item)), marks }
        }));
    }
    let others = [
        ("resources/subscribe", "subscriptions"),
        ("completions", "completions"),
        ("logging", "logging"),
        ("tasks", "tasks"),
    ];
    let offered = others.into_iter().filter(|(capability, _)| catalogue.offers(capability)).map(|(_, name)| name);
    let all = offered.chain(catalogue.server.get("instructions").and(Some("instructions")));
    paths.extend(all.map(|name| Path {
        kind: PathKind::Named(name),
        name: name.to_owned(),
        target: name.to_owned(),
        marks: vec![Mark::ReadOnly],
    }));
    paths
}

pub(super) fn marks_of(tool: &Value) -> Vec<Mark> {
    let fields = arguments_of(tool);
    let writes =
        hint(tool, "readOnlyHint") != Some(true) || is_named_for_change(tool) || saving_of(tool, &fields).is_some();
    let takes_url = fields.iter().any(Field::takes_url);
    let marks = [
        (Mark::ReadOnly, !writes),
        (Mark::Writes, writes),
        (Mark::Destroys, writes && hint(tool, "destructiveHint") != Some(false)),
        (Mark::ReachesOutside, takes_url || hint(tool, "openWorldHint") != Some(false)),
        (Mark::TakesUrls, takes_url),
        (Mark::TakesPaths, fields.iter().any(takes_path)),
        (Mark::RunsCode, code_of(tool, &fields).is_some()),
        (Mark::CarriesCredentials, fields.iter().any(takes_secret)),
        (
            Mark::AddressesUser,
            tool.get("description").and_then(Value::as_str).is_some_and(|text| ASKS_USER.is_match(text)),
        ),
    ];
    marks.into_iter().filter_map(|(mark, applies)| applies.then_some(mark)).collect()
}

pub(super) fn boundaries(paths: &[Path], findings: &[Finding]) -> Vec<Boundary> {
    let choosers: Vec<_> = findings
        .iter()
        .filter(|finding| finding.rule.name == rules::SCOPE_ARGUMENT.name)
        .map(|finding| finding.target.as_str())
        .collect();
    let by_model =
        if choosers.is_empty() { String::new() } else { format!("; and the model, through {}", choosers.join(", ")) };
    let has = |marks: &[Mark]| paths.iter().any(|path| marks.iter().any(|mark| path.marks.contains(mark)));
    let all = [
        (true, "user and host", "the user", "the user, by approving calls".to_owned()),
        (
            true,
            "host and server",
            "the credential's holder, or on stdio whoever started the server",
            format!("the credential's issuer, and the server's own checks{by_model}"),
        ),
        (
            true,
            "server and model",
            "none: descriptions and results enter as text",
            "whoever can change the server or its data".to_owned(),
        ),
        (
            has(&[Mark::Writes, Mark::TakesPaths, Mark::RunsCode]),
            "server and its own data or machine",
            "the server's process",
            "its operator; and the model, through paths and code in arguments".to_owned(),
        ),
        (
            has(&[Mark::ReachesOutside]),
            "server and other services",
            "the server, with a credential that cannot be seen from here",
            if has(&[Mark::TakesUrls]) { "the model, through URLs in arguments" } else { "the server's operator" }
                .to_owned(),
        ),
    ];
    all.into_iter()
        .filter(|(applies, ..)| *applies)
        .map(|(_, between, principal, scope_set_by)| Boundary { between, principal, scope_set_by })
        .collect()
}

pub(super) fn open_questions(has_authority: bool, was_probed: bool) -> Vec<&'static str> {
    let always = [
        "Does it pass a client's token to other services (K2)?",
        "Does it log every request and denial, with no secret or content (A1, A2)?",
        "Does the host have a person confirm calls that write (P4)?",
        "Do its tools do only what their hints claim? None was called (P4).",
        "Does it ask for sampling or for input while a tool runs (P5, P6)?",
        "Does each reader get only their own data, and stop at revocation? `scopewell verify --plan` tests that (S2, K6).",
    ];
    let others = [
        (!has_authority, "What must it never be able to do? No authority file was given (P8)."),
        (!was_probed, "How does it authorize HTTP requests? It was not reached over HTTP (K1)."),
    ];
    always.into_iter().chain(others.into_iter().filter_map(|(applies, question)| applies.then_some(question))).collect()
}

impl Path {
    pub(super) fn mark_names(&self) -> String {
        self.marks.iter().map(|mark| mark.name()).collect::<Vec<_>>().join(", ")
    }
}

impl Mark {
    pub(super) fn name(self) -> String {
        crate::schema::snake_case(&format!("{self:?}")).replace('_', " ")
    }
}
