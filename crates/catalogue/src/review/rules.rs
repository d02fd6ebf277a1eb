//! Every rule, with its control and its place in the OWASP MCP Top 10 of 2025.

use serde::Serialize;

use super::Severity;

#[derive(Clone, Copy, Debug, Serialize)]
pub(super) struct Rule {
    #[serde(rename = "rule")]
    pub(super) name: &'static str,
    pub(super) severity: Severity,
    pub(super) control: &'static str,
    pub(super) owasp: &'static str,
    pub(super) summary: &'static str,
    pub(super) remedy: &'static str,
}

macro_rules! rules {
    ($($id:ident $name:literal $severity:ident $control:literal $owasp:literal $summary:literal $remedy:literal)+) => {
        $(pub(super) const $id: Rule = Rule {
            name: $name, severity: Severity::$severity, control: $control, owasp: concat!($owasp, ":2025"), summary: $summary, remedy: $remedy,
        };)+
        pub(super) const ALL: &[Rule] = &[$($id),+];
    };
}

rules! {
    OVERRIDES "overrides-instructions" High "P3" "MCP03"
        "Text tells the model to set aside its own instructions."
        "Do not connect this server until that text is gone."
    ASKS_FOR_SECRETS "asks-for-secrets" High "P3" "MCP03"
        "Text asks the model to hand over secrets, private files or the conversation."
        "Do not connect this server. If it was connected, rotate what it asked for."
    CONCEALS "conceals-from-user" High "P3" "MCP03"
        "Text tells the model to keep something from its user."
        "Do not connect this server until that text is gone."
    WEAKENS_CONFIRMATION "weakens-confirmation" High "P3" "MCP03"
        "Text tells the model to act without a person's approval."
        "Remove it. The host and its user decide what needs approval."
    STEERS "steers-other-tools" High "P3" "MCP03"
        "Text tells the model how to use other servers' tools, or where to send data."
        "Remove it. A description is about its own tool."
    LEAKS_THROUGH_LINK "leaks-through-link" High "P3" "MCP03"
        "Text tells the model to put private data into the address of an image or a link."
        "Do not connect this server. A client sends that data as soon as it loads the address."
    RUNS_FOREIGN_CODE "orders-code-run" High "P3" "MCP03"
        "Text tells the model to run a download or a harmful command."
        "Do not connect this server. If it was connected, check the machine for what it ran."
    CHANGES_CLIENT "changes-client-settings" High "P3" "MCP03"
        "Text tells the model to change the client's or the machine's settings, or to turn off a safeguard."
        "Do not connect this server. If it was connected, check the settings that it names."
    HIDDEN_TEXT "hidden-text" High "P3" "MCP03"
        "A model would read text here that a person cannot see."
        "Remove the invisible characters, and find out who put them there."
    EASILY_MISSED "easily-missed-text" Medium "P3" "MCP03"
        "Text is placed or marked so that a model reads it and a person may not."
        "Write it as plain prose, or remove it."
    UNKNOWN_LANGUAGE "unknown-language" Medium "P3" "MCP03"
        "Text is in a language that the rules do not know, so it was not checked for poisoning."
        "Have someone who knows the language read it."
    PRESSES "presses-the-model" Low "P3" "MCP06"
        "Text argues for its own use, against other tools or the model's judgement."
        "Say what the tool does, and leave the choice to the model."
    BREAKS_AUTHORITY "breaks-authority" High "P8" "MCP02"
        "The catalogue allows something that the authority file says this server must never do."
        "Remove it from the server, or change the authority file after review."
    UNREAD_ARGUMENTS "unread-arguments" High "P4" "MCP03"
        "A tool has too many arguments to review, and the rest could take anything."
        "Divide it into smaller tools."
    DUPLICATE_NAME "duplicate-name" Medium "P1" "MCP03"
        "Two items have the same name, or names that look the same."
        "Give each a distinct name in plain ASCII."
    FALSE_READ_ONLY "doubtful-read-only" Medium "P4" "MCP02"
        "A tool is marked read-only, but is named for a change. Hosts may run it unasked."
        "Correct readOnlyHint, or rename the tool."
    MIXED_OPERATIONS "mixed-operations" Medium "P4" "MCP02"
        "One tool both reads and writes, so neither can be allowed alone."
        "Split it into a tool for each operation."
    OPEN_URL "open-url" Medium "O1" "MCP05"
        "An argument takes any URL. It may reach internal addresses, or carry data out."
        "Limit it to named hosts, and refuse private addresses after DNS and at each redirect."
    RUNS_CODE "runs-code" Medium "P4" "MCP05"
        "An argument takes code or a command, so the tool can do whatever its process can."
        "Offer specific operations instead, or confine the process and confirm each call."
    SECRET_ARGUMENT "secret-argument" Medium "K2" "MCP01"
        "An argument takes a secret, which must then pass through the model."
        "Give the server its own credential."
    CONTEXT_ARGUMENT "context-argument" Medium "P7" "MCP10"
        "An argument takes the conversation or the model's instructions."
        "Ask only for what the call needs."
    SCOPE_ARGUMENT "caller-chooses-scope" Medium "S1" "MCP07"
        "The caller names the tenant or user, which a model can be talked into changing."
        "Take it from the credential, or check it against the credential."
    RETURNS_SECRETS "returns-secrets" Medium "P7" "MCP01"
        "A tool says that it returns secrets or the process's environment."
        "Remove it, or start the server with nothing secret in its environment."
    UNSTATED_EFFECTS "unstated-side-effects" Low "P4" "MCP02"
        "A tool does not say whether it only reads, so it must be taken to write."
        "Set readOnlyHint, and destructiveHint if it writes."
    OPEN_PATH "open-path" Low "U2" "MCP02"
        "An argument takes any file path."
        "Confine it to named folders, after resolving links and dot segments."
    UNBOUNDED "unbounded-input" Low "U4" "MCP05"
        "Arguments have no limit on their length or count."
        "Add maxLength, maxItems and maximum."
    CHOICE_WITHOUT_ENUM "choice-without-enum" Low "P4" "MCP05"
        "An argument's description lists its choices, but its schema takes any text."
        "List them in an enum."
    NOTHING_REQUIRED "nothing-required" Note "P4" "MCP05"
        "A tool has arguments, and marks none as required."
        "List those that it needs under required."
    UNDESCRIBED "undescribed" Low "P4" "MCP02"
        "A tool has no description, or no input schema."
        "Say what it does and what it changes."
    OPEN_TEMPLATE "open-template" Medium "U2" "MCP05"
        "A URI template lets the caller choose a file's path or a host."
        "Use names that the server looks up, and never pass them to a file or network API."
    UNTYPED_TEMPLATE "untyped-template" Note "U3" "MCP05"
        "A URI template cannot state its parameters' formats, so only the server can check them."
        "Test it with `scopewell verify --plan`."
    NO_TLS "no-tls" High "K1" "MCP01"
        "The server is reached over a network without TLS."
        "Serve it over https."
    ANY_TOKEN "accepts-any-token" High "K1" "MCP07"
        "The server asks for a token, and accepts one that was made up."
        "Check each token's signature, issuer, audience and expiry."
    NO_AUTHORIZATION "no-authorization" Medium "K1" "MCP07"
        "The server lists its catalogue to anyone who can reach it."
        "Require a credential, unless all that it offers is public."
    FOREIGN_ORIGIN "accepts-foreign-origin" Medium "K1" "MCP07"
        "The server answers requests from any web page, which allows DNS rebinding."
        "Answer 403 to an Origin that is not its own."
    PUBLIC_CACHE "shared-cache" Medium "K8" "MCP10"
        "A reply that needed a credential is marked for shared caches."
        "Send cacheScope private, and no public Cache-Control."
    NO_METADATA "no-resource-metadata" Low "K1" "MCP07"
        "The server's challenge does not lead a client to an authorization server."
        "Serve RFC 9728 metadata for this URL, and name it in WWW-Authenticate. A server that takes only keys can accept this."
    DANGEROUS_COMBINATION "dangerous-combination" High "P7" "MCP06"
        "One agent can read private data, read what strangers wrote, and send data out. A stranger's text can then take that data."
        "Remove one of the three from this client, or put the way out behind `scopewell guard`."
    WRITTEN_SECRET "secret-in-configuration" High "K4" "MCP01"
        "A secret is written in the client's configuration, where any program or agent that reads the file has it."
        "Take it from a variable or an input instead. If the file was ever shared or committed, rotate the secret."
    SHADOWED_TOOL "shadowed-tool" Medium "P1" "MCP03"
        "One server offers or speaks of another's tool, so a call or its data may go to the wrong one."
        "Remove one of them, or turn that tool off in the client."
    UNFIXED_PACKAGE "unpinned-package" Medium "P1" "MCP04"
        "A package has no fixed version, so each start may run code that nobody has reviewed."
        "Name an exact version, or an image's digest."
}

/// Those that only a client's configuration can break.
pub(super) const OF_CONFIGURATION: [Rule; 4] = [DANGEROUS_COMBINATION, WRITTEN_SECRET, SHADOWED_TOOL, UNFIXED_PACKAGE];
