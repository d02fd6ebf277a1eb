//! Which member a name or a URI belongs to.

use std::sync::Arc;

use scopewell_docs::Docs;
use scopewell_gate::{Backend, Decision, Failure};
use scopewell_guard::{Guard, Upstreams};
use scopewell_mcp::{Completion, Invocation, Query, Reference, Section};
use scopewell_scope::Project;
use scopewell_store::Outcome;

use crate::{SEPARATOR, tool_search};

const PAGE_SCHEME: &str = "docs://";

#[derive(Clone)]
pub(crate) struct Members {
    pub(crate) docs: Arc<Docs>,
    pub(crate) upstreams: Arc<Upstreams>,
}

/// Where a request goes. It follows from the request alone, so that it says nothing of which servers there are.
pub(crate) enum Route<'a> {
    Docs,
    /// A list, or the search over tools.
    Own,
    /// With the request as that server knows it.
    Named {
        server: &'a str,
        query: Query,
        is_wrapped: bool,
    },
    /// A URI keeps its spelling, since results and arguments name it too.
    ByUri(&'a str),
    /// A `call_tool` that names no server's tool.
    Nowhere,
}

impl<'a> Route<'a> {
    /// It is quick to tell from the others, since the request is not copied.
    pub(crate) fn is_own_work(query: &Query) -> bool {
        match query {
            Query::List { .. } => true,
            Query::CallTool(call) if call.name == tool_search::CALL => false,
            Query::CallTool(Invocation { name, .. })
            | Query::GetPrompt(Invocation { name, .. })
            | Query::Complete(Completion { reference: Reference::Prompt { name }, .. }) => !name.contains(SEPARATOR),
            Query::Read(uri) | Query::Complete(Completion { reference: Reference::Template { uri }, .. }) => {
                is_page(uri)
            }
            Query::Complete(Completion { reference: Reference::Unknown, .. }) => true,
        }
    }

    pub(crate) fn of(query: &'a Query) -> Self {
        let named = |name: &'a str, is_wrapped, rename: &dyn Fn(String) -> Query| match name.split_once(SEPARATOR) {
            Some((server, own)) => Self::Named { server, query: rename(own.to_owned()), is_wrapped },
            None => Self::Nowhere,
        };
        match query {
            Query::List { .. } => Self::Own,
            Query::CallTool(call) if call.name == tool_search::SEARCH => Self::Own,
            _ if Self::is_own_work(query) => Self::Docs,
            Query::CallTool(call) if call.name == tool_search::CALL => match tool_search::inner_call(call) {
                Some((name, arguments)) => {
                    named(name, true, &|name| Query::CallTool(Invocation { name, arguments: arguments.clone() }))
                }
                None => Self::Nowhere,
            },
            Query::CallTool(Invocation { name, arguments }) => {
                named(name, false, &|name| Query::CallTool(Invocation { name, arguments: arguments.clone() }))
            }
            Query::GetPrompt(Invocation { name, arguments }) => {
                named(name, false, &|name| Query::GetPrompt(Invocation { name, arguments: arguments.clone() }))
            }
            Query::Complete(completion) => match &completion.reference {
                Reference::Prompt { name } => named(name, false, &|name| {
                    Query::Complete(Completion { reference: Reference::Prompt { name }, ..completion.clone() })
                }),
                Reference::Template { uri } => Self::ByUri(uri),
                Reference::Unknown => Self::Docs,
            },
            Query::Read(uri) => Self::ByUri(uri),
        }
    }
}

impl Members {
    /// A server whose name could not be told from its tools' names is left out.
    pub(crate) fn guards(&self) -> impl Iterator<Item = &Arc<Guard>> {
        self.upstreams.guards().filter(|guard| can_be_prefix(guard.name()))
    }

    /// Those whose own endpoint exists for the caller.
    pub(crate) fn guards_of(&self, decision: &Decision<'_>) -> Vec<&Arc<Guard>> {
        self.guards().filter(|guard| guard.admit(decision).is_ok()).collect()
    }

    pub(crate) fn named(&self, server: &str) -> Option<&Arc<Guard>> {
        self.guards().find(|guard| guard.name().as_str() == server)
    }

    /// The one server of which the caller may ask this. Where several would do, none is preferred, or one could stand
    /// in for another.
    pub(crate) fn only_one_for(&self, decision: &mut Decision<'_>, query: &Query) -> Result<&Arc<Guard>, Failure> {
        let mut able = Vec::new();
        let mut outcome = Outcome::NotFound;
        for guard in self.guards() {
            match guard.allows(decision, query) {
                Ok(()) => able.push(guard),
                Err(Failure::NoSuchResource(Outcome::Denied, _)) => outcome = Outcome::Denied,
                Err(_) => {}
            }
        }
        decision.event.deployment = None;
        match *able {
            [guard] => Ok(guard),
            [] => Err(Failure::missing(query, outcome)),
            _ => {
                let places: Vec<_> = able.iter().map(|guard| format!("/mcp/{}", guard.name())).collect();
                let text = format!("Several servers have this URI. Ask one of them at {}.", places.join(" or "));
                Err(Failure::Refused(Outcome::Invalid, "several servers", text))
            }
        }
    }
}

pub(crate) fn can_be_prefix(server: &Project) -> bool {
    !server.as_str().contains(SEPARATOR) && !server.as_str().ends_with('_')
}

/// No server can stand in for a page.
pub(crate) fn is_page(uri: &str) -> bool {
    uri.get(..PAGE_SCHEME.len()).is_some_and(|start| start.eq_ignore_ascii_case(PAGE_SCHEME))
}

/// A server's tool or prompt under its name at this endpoint.
pub(crate) fn prefixed(server: &Project, section: Section, mut item: serde_json::Value) -> serde_json::Value {
    let name = format!("{server}{SEPARATOR}{}", section.name_of(&item));
    if let (Section::Tools | Section::Prompts, Some(fields)) = (section, item.as_object_mut()) {
        fields.insert("name".to_owned(), name.into());
    }
    item
}
