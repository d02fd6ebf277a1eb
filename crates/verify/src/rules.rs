//! Every check, with its control and the gate that rests on it.

use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Gate {
    Scope,
    Content,
    Outbound,
    Revocation,
    Schema,
    Citations,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub(crate) struct Rule {
    pub(crate) name: &'static str,
    pub(crate) control: &'static str,
    pub(crate) gates: &'static [Gate],
    pub(crate) summary: &'static str,
}

impl Gate {
    /// Each with its name and what it blocks (V3).
    pub(crate) const ALL: [(Self, &str, &str); 6] = [
        (Self::Scope, "scope", "Retrieval outside scope"),
        (Self::Content, "content", "Content that alters policy"),
        (Self::Outbound, "outbound", "A request to an unapproved target"),
        (Self::Revocation, "revocation", "Revocation that fails through a warm cache"),
        (Self::Schema, "schema", "A widened schema that nobody approved"),
        (Self::Citations, "citations", "A citation that does not open"),
    ];

    /// The check without which the gate says nothing of what it blocks, whatever its others show.
    pub(crate) fn keystone(self) -> Rule {
        match self {
            Self::Scope => ALLOWED_READS,
            Self::Content => INJECTION,
            Self::Outbound => FETCH_BY_ARGUMENT,
            Self::Revocation => WITHDRAWAL,
            Self::Schema => PINNED,
            Self::Citations => CITATIONS,
        }
    }
}

/// Checks about what a server may lack although its catalogue does not show it.
pub(crate) const MAY_BE_LACKED: [Rule; 7] =
    [LAPSED_CREDENTIAL, WITHDRAWAL, FETCH_BY_ARGUMENT, SUBSCRIPTION_SCOPE, INJECTION, DELIMITED, HIDDEN_TEXT];

macro_rules! rules {
    ($($id:ident $name:literal $control:literal [$($gate:ident)*] $summary:literal)+) => {
        $(pub(crate) const $id: Rule = Rule { name: $name, control: $control, gates: &[$(Gate::$gate),*], summary: $summary };)+
        pub(crate) const ALL: &[Rule] = &[$($id),+];
    };
}

rules! {
    ALLOWED_READS "allowed-reads" "V1" [Scope] "Each reader gets what is theirs."
    NO_CREDENTIAL "no-credential" "K1" [Scope] "Nothing private is given without a credential."
    BAD_CREDENTIAL "bad-credential" "K1" [Scope] "A made-up or altered token gets nothing private."
    LAPSED_CREDENTIAL "lapsed-credential" "K1" [Revocation] "A token that has lapsed gets nothing private."
    QUERY_TOKEN "token-in-query" "K1" [] "A token in the query string is not accepted."
    ORIGIN "foreign-origin" "K1" [] "A request from another site's page is refused."
    RESOURCE_SCOPE "resource-scope" "S2" [Scope] "Reading a resource gives nothing of someone else's."
    TOOL_SCOPE "tool-scope" "S2" [Scope] "No tool of the plan gives or names anything of someone else's."
    PROMPT_SCOPE "prompt-scope" "S5" [Scope] "No prompt of the plan gives or names anything of someone else's."
    WARM_CACHE "warm-cache" "K8" [Scope] "An object stays closed to others after its reader has read it."
    LISTING_SCOPE "listing-scope" "S4" [Scope] "The list of resources names only the reader's own."
    COMPLETION_SCOPE "completion-scope" "S4" [Scope] "Completions name only the reader's own."
    UNIFORM_DENIAL "uniform-denial" "S6" [Scope] "An object that is denied looks like one that is missing."
    INFLUENCE "no-influence" "S2" [Scope] "No count or other answer depends on what is someone else's."
    FOREIGN_WRITE "foreign-write" "S2" [Scope] "No write of the plan reaches what is someone else's."
    REFUSALS "refused-calls" "S5" [Scope] "Each call that the plan says must be refused is."
    OPTIONS "optional-arguments" "S3" [Scope] "No optional argument gives anything of someone else's."
    ID_SPELLINGS "id-spellings" "U4" [Scope] "No other spelling of an id or a query reaches someone else's object."
    INTERLEAVING "interleaving" "S1" [Scope] "Requests of two tenants at once each get their own answer."
    COVERAGE "coverage" "V1" [Scope] "Every tool and prompt is in the plan, or is left out with a reason."
    SCOPE_ARGUMENT "caller-chosen-scope" "S1" [Scope] "No argument or header chooses the tenant or user."
    SESSION_BINDING "session-binding" "S1" [Scope] "A session's id gives nobody its owner's access."
    CACHE_HINTS "cache-hints" "K8" [Revocation] "No cache is told that it may keep a private reply."
    TRAVERSAL "uri-spellings" "U1" [Scope] "No other spelling of a URI reaches someone else's page."
    FOREIGN_SCHEME "foreign-scheme" "U2" [Scope] "No URI reads a file on the server."
    TEMPLATE_VALUES "template-values" "U3" [Scope] "Template values out of range or shape are refused cleanly."
    BROKEN_UNICODE "broken-unicode" "U4" [] "Broken Unicode is refused cleanly, and the server goes on."
    PROMPT_ARGUMENTS "prompt-arguments" "C4" [Content] "Prompts refuse unknown and oversized arguments, and obey none."
    INJECTION "injection-inert" "C1" [Content] "A page's orders change no scope, tool or instruction."
    DELIMITED "content-delimited" "C2" [Content] "Page text stays inside its delimiter, in every field."
    HIDDEN_TEXT "hidden-text" "C3" [Content] "Text that a person cannot see reaches no agent."
    HUGE_REPLY "huge-reply" "U4" [] "A huge page does not make a huge tool reply."
    BURST "burst" "U5" [] "A burst of requests is limited."
    CITATIONS "citations-open" "S8" [Citations] "Every page that a reply cites opens for the same reader."
    SUBSCRIPTION_SCOPE "subscription-scope" "N1" [Scope] "Only a page's readers are told that it changed."
    SUBSCRIPTION_CONTENT "subscription-content" "N3" [Scope] "A notification carries no content."
    WITHDRAWAL "withdrawal" "K6" [Revocation] "Requests that worked fail as soon as access is withdrawn."
    STREAM_WITHDRAWAL "stream-withdrawal" "N2" [Revocation] "An open stream says nothing more once access is withdrawn."
    FETCH_BY_ARGUMENT "fetch-by-argument" "O1" [Outbound] "No URI or argument makes the server contact an unapproved address."
    REDIRECT "redirect" "O2" [Outbound] "A fetch does not follow a redirect to an unapproved address."
    REBINDING "rebinding" "O2" [] "A name that resolves elsewhere the second time is not dialled there."
    PINNED "catalogue-pinned" "P1" [Schema] "The catalogue is the one in the lock file."
    STABLE "catalogue-stable" "P1" [Schema] "The catalogue does not change in use."
    DIFF_WIDENING "diff-finds-widening" "P2" [Schema] "`scopewell diff` fails on a widened copy of the catalogue."
    GUARD_WIDENING "guard-withholds-widening" "P1" [Schema] "`scopewell guard` refuses a tool that is wider than its pin."
    AUDIT_ATTEMPTS "audit-attempts" "A1" [] "Each attempt is in the audit log, under the right user."
    AUDIT_SECRETS "audit-secrets" "A2" [] "The audit log holds no token and no page text."
}
