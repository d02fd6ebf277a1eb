//! Clients that connect from their maker's servers. They are set up on a screen, and send a token or nothing.

use super::{Connection, Reader, Setup, registration};

const CLAUDE_REDIRECT_URI: &str = "https://claude.ai/api/mcp/auth_callback";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Hosted {
    Chatgpt,
    /// claude.ai, whose connectors Claude Desktop has too.
    Claude,
}

impl Hosted {
    pub(super) fn setup(self, connection: &Connection<'_>) -> Setup {
        let (name, screen) = match self {
            Self::Chatgpt => ("ChatGPT", "In ChatGPT's settings, turn on developer mode and add a connector"),
            Self::Claude => ("Claude", "In Claude's settings, under Connectors, add a custom connector"),
        };
        let is_for_research = self == Self::Chatgpt && connection.upstream.is_none() && !connection.is_for_all;
        let url = if is_for_research { format!("{}/research/mcp", connection.base) } else { connection.url() };
        let mut steps = Vec::new();
        let mut redirect_uris = Vec::new();
        if !url.starts_with("https://") {
            steps.push(format!(
                "{name} connects from the internet, so serve at a public https address, and name it with --url."
            ));
        }
        match connection.reader {
            Reader::Anonymous => {
                steps.push(format!("{screen} with no authentication and the URL {url}"));
            }
            Reader::Key | Reader::SignedIn(None) => steps.extend([
                format!(
                    "{name} sends no key, so people sign in. The server needs --sign-in (docs/sign-in.md), or an \
                     [[issuer]] (docs/identity.md). For public pages alone, run this again with --public."
                ),
                format!(
                    "With an issuer, allow the resource {url} at its provider. If that has no dynamic registration, \
                     run this again with --client-id. The issuer's `console` lets people open the pages that are cited."
                ),
                format!("{screen} with OAuth and the URL {url}"),
            ]),
            Reader::SignedIn(Some(id)) => {
                let redirects_to = match self {
                    Self::Chatgpt => "the address that ChatGPT shows for the connector",
                    Self::Claude => {
                        redirect_uris.push(CLAUDE_REDIRECT_URI.to_owned());
                        CLAUDE_REDIRECT_URI
                    }
                };
                steps.push(registration(id, &url, redirects_to));
                steps.push(format!(
                    "{screen} with OAuth, the client id {id} in its advanced settings, and the URL {url}"
                ));
            }
        }
        if is_for_research {
            steps.push(format!(
                "That URL has the tools `search` and `fetch`, which the research modes need. {} has the usual tools.",
                connection.url()
            ));
        }
        Setup { url: Some(url), file: None, redirect_uris, steps }
    }
}
