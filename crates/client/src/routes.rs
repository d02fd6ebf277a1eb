//! One stream of all that a server says, sorted by the request that each message is about.

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::Mutex;
use scopewell_mcp::framing;
use serde_json::{Value, json};
use tokio::sync::mpsc;

use crate::received::Unreadable;
use crate::{ClientError, Received, request_number};

pub(crate) const BACKLOG: usize = 1024;
/// The route for messages that belong to no request.
pub(crate) const UNSOLICITED: u64 = 0;

type Sender = mpsc::Sender<Result<Received, ClientError>>;

#[derive(Clone, Default)]
pub(crate) struct Routes(Arc<Mutex<Table>>);

#[derive(Default)]
struct Table {
    /// By request id, each with whether it may be asked questions.
    open: BTreeMap<u64, (Sender, bool)>,
    /// Why the stream has ended, once it has.
    end: Option<ClientError>,
}

pub(crate) struct Route {
    pub(crate) messages: mpsc::Receiver<Result<Received, ClientError>>,
    id: u64,
    routes: Routes,
}

impl Routes {
    pub(crate) fn is_open(&self) -> bool {
        self.0.lock().end.is_none()
    }

    pub(crate) fn add(&self, id: u64, takes_questions: bool) -> Result<Route, ClientError> {
        let (sender, messages) = mpsc::channel(BACKLOG);
        let mut table = self.0.lock();
        if let Some(end) = &table.end {
            return Err(end.clone());
        }
        table.open.insert(id, (sender, takes_questions));
        Ok(Route { messages, id, routes: self.clone() })
    }

    /// Fails each request that waits, and each later one.
    pub(crate) fn end(&self, cause: ClientError) {
        let mut table = self.0.lock();
        for (route, _) in std::mem::take(&mut table.open).into_values() {
            let _ = route.try_send(Err(cause.clone()));
        }
        table.end = Some(cause);
    }

    /// Passes one message on. For a ping, it gives the answer to send.
    pub(crate) async fn deliver(&self, bytes: Vec<u8>) -> Option<Value> {
        let message = match Received::parse(bytes) {
            Ok(message) => message,
            // Some servers print banners among their messages, and those answer nothing.
            Err(text) => {
                let _ = self.to(text.answered()?)?.send(Err(Unreadable::error())).await;
                return None;
            }
        };
        match (&message.id, message.method.as_deref()) {
            (Some(id), Some("ping")) => return Some(framing::answer(Some(id), Ok(json!({})))),
            (_, Some(method)) => drop(self.concerned_by(method, &message)?.try_send(Ok(message))),
            (_, None) => drop(self.to(message.answered()?)?.send(Ok(message)).await),
        }
        None
    }

    fn to(&self, id: u64) -> Option<Sender> {
        self.0.lock().open.get(&id).map(|(route, _)| route.clone())
    }

    /// Nothing says which request a question or a log line is about, so it goes to the newest tool call.
    fn concerned_by(&self, method: &str, message: &Received) -> Option<Sender> {
        let named = match method {
            "notifications/progress" => Some(message.json().at(&["params", "progressToken"])?),
            _ => message.json().at(&["params", "_meta", "io.modelcontextprotocol/subscriptionId"]),
        };
        if let Some(named) = named {
            return self.to(request_number(&named.to_small_value()?)?);
        }
        let is_about_call = message.id.is_some() || method == "notifications/message";
        let table = self.0.lock();
        let newest = table.open.values().rfind(|(_, takes_questions)| is_about_call && *takes_questions);
        newest.or(table.open.get(&UNSOLICITED)).map(|(route, _)| route.clone())
    }
}

impl Drop for Route {
    fn drop(&mut self) {
        self.routes.0.lock().open.remove(&self.id);
    }
}
