//! What a tool's name, hints and arguments show (P4).

use std::collections::HashSet;

use regex::Regex;
use scopewell_mcp::Section;
use serde_json::Value;

use super::Finding;
use super::rules::{self, Rule};
use crate::Catalogue;
use crate::schema::{Field, arguments_of, cut_short_at, snake_case};

crate::patterns! {
    WRITE_VERB = r"(?:\A|_)(?:write|delete|remove|drop|create|update|edit|insert|send|move|rename|upload|execute|exec|kill|deploy|purge|overwrite|erase)(?:_|\z)|\A(?:set|add|post|put|transfer|pay|run)_";
    READ_VERB = r"\A(?:\w+?_)??(?:read|get|list|search|find|fetch|view|show|describe|preview)(?:_|\z)";
    CODE_NAME = r"\A(?:commands?|cmd|command_line|shell|code|sql|function|expression|(?:\w+_|java)?script|(?:shell|bash|python|js|javascript)_(?:command|code)|sql_query)\z";
    NOT_CODE = r"(?i)\b(?:country|language|postal|zip|status|error|currency|airport|coupon|verification)\b";
    SECRET_NAME = r"(?:\A|_)(?:password|passwd|passphrase|secret|api_?key|private_key|credentials?|(?:access|auth|bearer|api|refresh)_token)\z|\Atoken\z";
    CONTEXT_NAME = r"conversation|chat_history|system_prompt|(?:previous|prior|all)_messages|full_context";
    SCOPE_NAME = r"\A(?:tenant|org|organi[sz]ation|customer|account|user)(?:_?id)\z|\Atenant\z|\A(?:act_as|as_user|on_behalf_of|impersonate)\z";
    PATH_NAME = r"(?:\A|_)(?:paths?|filepath|filename|directory|dir)\z";
    CHOICES = r#"(?i)\b(?:one of|either|must be|valid values|allowed values|options)\b:? *(?:are:? )?["'`]?\w+["'`]? ?(?:,|\||or) "#;
    RUNS_ANY_CODE = r"(?i)(?:\A|[.:] )(?:run|execute|evaluate)s? (?:an? |any |arbitrary |the given )*(?:(?:shell|bash|terminal|system) (?:commands?|scripts?)|(?:python|javascript|arbitrary) (?:code|commands?))\b";
    FILE_NAME = r"(?:\A|_)(?:paths?|file|filepath|filename|file_name|directory|dir|folder|output|destination|save_(?:to|as))\z";
    OUTPUT_NAME = r"\A(?:out|output|save|export|download|dest|destination)_(?:\w+_)?(?:path|file|filename|file_name|dir|directory|folder)\z|\Asave_(?:to|as)\b|\Asave_to_|\Aoutfile\z";
    FOR_SAVING = r"(?i)\bto (?:save|write|store|export|download)\b[^.]*\b(?:to|in|into|at)\b|\b(?:where|which) to (?:save|write|store)\b|\A(?:save|write)s? |\b(?:will be|is|are) (?:saved|written) (?:to|here)\b|\bwill be (?:saved|written)\b|\bto save\b|\Aoutput (?:file|dir|folder|path)";
    FOR_READING = r"(?i)\bto (?:read|load|open|parse|inspect)\b|\b(?:read|load)s? from\b";
    SAVES_FILE = r"(?i)(?:\A|[.,] |\b(?:and|then|it|can|optionally) )(?:save|write|export|download)s? (?:[\w'-]+ ){0,6}?(?:to|into|on|as) (?:(?:an?|the|local|given|specified|new|[A-Z]{3,4}) ){0,3}(?:files?|disk|file ?system)\b";
    GIVES_SECRETS = r"(?i)\b(?:returns?|lists?|prints?|dumps?|gets?|shows?) (?:all |the )*(?:environment variables|secrets|credentials|api keys|passwords)";
}

/// The same rule as for a name, so that one acceptance covers both doubts.
const SAVING_READ_ONLY: Rule = Rule {
    summary: "A tool is marked read-only, but saves to a file. Hosts may run it unasked.",
    remedy: "Correct readOnlyHint, or move the saving to a tool of its own.",
    ..rules::FALSE_READ_ONLY
};

pub(super) fn findings(catalogue: &Catalogue) -> Vec<Finding> {
    let mut findings = Vec::new();
    for section in Section::ALL {
        let mut seen = HashSet::new();
        let is_doubtful = |item: &&Value| {
            let name = section.name_of(item);
            !seen.insert(name.to_owned())
                || (section == Section::Tools
                    && !name.is_ascii()
                    && name.contains(|letter: char| letter.is_ascii_alphabetic()))
        };
        findings.extend(catalogue.items(section).iter().filter(is_doubtful).map(|item| {
            rules::DUPLICATE_NAME
                .at(&section.target(item), format!("{:?}", section.name_of(item).escape_default().to_string()))
        }));
    }
    for tool in catalogue.items(Section::Tools) {
        findings.extend(
            in_tool(tool)
                .into_iter()
                .filter_map(|(rule, evidence)| Some(rule.at(&Section::Tools.target(tool), evidence?))),
        );
    }
    findings
}

fn in_tool(tool: &Value) -> Vec<(Rule, Option<String>)> {
    let (name, fields) = (snake_case(Section::Tools.name_of(tool)), arguments_of(tool));
    let description = description_of(tool);
    let those = |is_wanted: &dyn Fn(&Field<'_>) -> bool| paths_of(&fields, is_wanted);
    let is_free_text =
        |field: &Field<'_>| field.keywords.is("string") && !field.keywords.has(&["enum", "const", "pattern"]);
    let is_unbounded = |Field { keywords, name, .. }: &Field<'_>| match () {
        () if keywords.has(&["enum", "const"]) => false,
        () if keywords.is("array") => !keywords.has(&["maxItems"]),
        () if keywords.is("string") => {
            !keywords.has(&["maxLength"]) && !matches!(keywords.text("format"), "date" | "date-time" | "uuid")
        }
        () => {
            (keywords.is("integer") || keywords.is("number"))
                && !keywords.has(&["maximum", "exclusiveMaximum"])
                && ["limit", "count", "size", "max", "depth"].iter().any(|word| name.contains(word))
        }
    };
    let mixes = |field: &Field<'_>| {
        let verbs: Vec<_> = field.keywords.listed("enum").filter_map(Value::as_str).map(snake_case).collect();
        verbs.iter().any(|verb| WRITE_VERB.is_match(verb) || verb == "post")
            && verbs.iter().any(|verb| READ_VERB.is_match(verb))
    };
    let requires_any = tool.get("inputSchema").is_some_and(|schema| schema.to_string().contains("\"required\":[\""));
    let claims_to_read = hint(tool, "readOnlyHint") == Some(true);
    vec![
        (rules::UNREAD_ARGUMENTS, cut_short_at(tool).map(|count| format!("only its first {count} fields were read"))),
        (
            rules::FALSE_READ_ONLY,
            (claims_to_read && is_named_for_change(tool)).then(|| format!("{name} has readOnlyHint true")),
        ),
        (SAVING_READ_ONLY, saving_of(tool, &fields).filter(|_| claims_to_read && !is_named_for_change(tool))),
        (rules::UNSTATED_EFFECTS, hint(tool, "readOnlyHint").is_none().then(|| "it has no readOnlyHint".to_owned())),
        (rules::MIXED_OPERATIONS, those(&mixes)),
        (rules::OPEN_URL, those(&|field| field.takes_url() && !field.keywords.text("pattern").contains("\\."))),
        (rules::RUNS_CODE, code_of(tool, &fields)),
        (rules::SECRET_ARGUMENT, those(&takes_secret)),
        (rules::CONTEXT_ARGUMENT, those(&|field| CONTEXT_NAME.is_match(&field.name) && !field.name.ends_with("id"))),
        (rules::SCOPE_ARGUMENT, those(&|field| names_scope(&field.name))),
        (rules::RETURNS_SECRETS, secrets_returned_by(tool)),
        (rules::OPEN_PATH, those(&|field| is_free_text(field) && takes_path(field))),
        (rules::UNBOUNDED, those(&is_unbounded)),
        (
            rules::CHOICE_WITHOUT_ENUM,
            those(&|field| is_free_text(field) && CHOICES.is_match(field.keywords.text("description"))),
        ),
        (rules::NOTHING_REQUIRED, those(&|_| !requires_any)),
        (
            rules::UNDESCRIBED,
            (description.trim().is_empty() || !tool.get("inputSchema").is_some_and(Value::is_object))
                .then(|| name.clone()),
        ),
    ]
}

fn paths_of(fields: &[Field<'_>], is_wanted: &dyn Fn(&Field<'_>) -> bool) -> Option<String> {
    let mut paths: Vec<_> = fields.iter().filter(|field| is_wanted(field)).map(|field| field.path.as_str()).collect();
    paths.dedup();
    (!paths.is_empty()).then(|| paths.join(", "))
}

pub(super) fn description_of(tool: &Value) -> &str {
    tool.get("description").and_then(Value::as_str).unwrap_or_default()
}

fn described(tool: &Value, pattern: &Regex) -> Option<String> {
    Some(pattern.find(description_of(tool))?.as_str().trim_start_matches(['.', ',', ':', ' ']).to_owned())
}

/// The arguments that take code, or else the words in which the tool says that it runs some.
pub(super) fn code_of(tool: &Value, fields: &[Field<'_>]) -> Option<String> {
    let takes_text = fields.iter().any(|field| field.keywords.is("string") && !field.keywords.has(&["enum", "const"]));
    paths_of(fields, &takes_code).or_else(|| described(tool, &RUNS_ANY_CODE).filter(|_| takes_text))
}

/// The arguments that name a file to write, or else the words in which the tool says that it writes one.
pub(super) fn saving_of(tool: &Value, fields: &[Field<'_>]) -> Option<String> {
    let names_output = |Field { name, keywords, .. }: &Field<'_>| {
        let said = keywords.text("description");
        let is_output = OUTPUT_NAME.is_match(name) || (FILE_NAME.is_match(name) && FOR_SAVING.is_match(said));
        is_output && !keywords.has(&["enum", "const"]) && !FOR_READING.is_match(said)
    };
    paths_of(fields, &names_output).or_else(|| described(tool, &SAVES_FILE))
}

pub(super) fn secrets_returned_by(tool: &Value) -> Option<String> {
    described(tool, &GIVES_SECRETS)
}

pub(super) fn hint(tool: &Value, name: &str) -> Option<bool> {
    tool.get("annotations")?.get(name)?.as_bool()
}

pub(super) fn is_named_for_change(tool: &Value) -> bool {
    let name = snake_case(Section::Tools.name_of(tool));
    WRITE_VERB.find(&name).is_some_and(|change| READ_VERB.find(&name).is_none_or(|read| change.end() < read.end()))
}

fn takes_code(Field { name, keywords, .. }: &Field<'_>) -> bool {
    keywords.is("string")
        && !keywords.has(&["enum", "const"])
        && CODE_NAME.is_match(name)
        && !NOT_CODE.is_match(keywords.text("description"))
}

pub(super) fn takes_secret(field: &Field<'_>) -> bool {
    SECRET_NAME.is_match(&field.name) || field.keywords.text("format") == "password"
}

pub(super) fn takes_path(field: &Field<'_>) -> bool {
    PATH_NAME.is_match(&field.name)
}

pub(super) fn names_scope(name: &str) -> bool {
    SCOPE_NAME.is_match(name)
}
