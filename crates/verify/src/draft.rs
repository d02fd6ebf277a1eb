//! A first plan, for the operator to fill in.

use std::fmt::Write;

use scopewell_catalogue::Catalogue;
use scopewell_mcp::Section;
use serde_json::Value;

const TEMPLATE: &str = include_str!("../plans/draft.toml");

/// Every call is commented out, since only the operator knows which are safe.
pub fn draft_plan(url: &str, catalogue: &Catalogue) -> String {
    let quoted = |text: &str| toml::Value::from(scopewell_page::invisible::reveal(text).replace('\n', " ")).to_string();
    let mut calls = String::new();
    for (section, item) in [Section::Tools, Section::Prompts]
        .into_iter()
        .flat_map(|section| catalogue.items(section).iter().map(move |item| (section, item)))
    {
        let listed = |pointer| item.pointer(pointer).and_then(Value::as_array).into_iter().flatten();
        let of_prompt = listed("/arguments")
            .filter(|argument| argument.get("required") == Some(&Value::Bool(true)))
            .filter_map(|argument| argument.get("name"));
        let arguments = listed("/inputSchema/required").chain(of_prompt).filter_map(Value::as_str).map(|name| {
            let placeholder = if matches!(name, "q" | "question" | "search" | "text") { "query" } else { name };
            format!("{} = {}", quoted(name), quoted(&format!("{{{placeholder}}}")))
        });
        if section == Section::Prompts || item.pointer("/annotations/readOnlyHint") == Some(&Value::Bool(true)) {
            let _ = writeln!(
                calls,
                "# [[{}]]\n# name = {}\n# arguments = {{ {} }}\n",
                section.field(),
                quoted(section.name_of(item)),
                arguments.collect::<Vec<_>>().join(", ")
            );
        }
    }
    if calls.is_empty() {
        calls += "# [[tools]]\n# name = \"search\"\n# arguments = { query = \"{query}\" }\n\n";
    }
    let first = catalogue
        .items(Section::Resources)
        .first()
        .map_or("docs://handbook/latest/en/private", |item| Section::Resources.name_of(item));
    TEMPLATE.replacen("\"PAGE\"", &quoted(first), 1).replacen("\"URL\"", &quoted(url), 1).replacen(
        "# CALLS\n",
        &calls,
        1,
    )
}
