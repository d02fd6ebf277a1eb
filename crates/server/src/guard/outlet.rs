//! Where a forwarded request's messages go. The reply is plain JSON unless something has to be sent before it.

use std::time::Duration;

use tokio::sync::{mpsc, oneshot};

use crate::Outgoing;
use crate::mcp::Failure;
use crate::pipeline::Notifications;

const BACKLOG: usize = 64;
const READING_TIME: Duration = Duration::from_secs(30);

pub(super) struct Outlet {
    head: Option<oneshot::Sender<Outgoing>>,
    stream: Option<mpsc::Sender<String>>,
}

impl Outlet {
    pub(super) fn new() -> (Self, oneshot::Receiver<Outgoing>) {
        let (head, outgoing) = oneshot::channel();
        (Self { head: Some(head), stream: None }, outgoing)
    }

    pub(super) fn is_streaming(&self) -> bool {
        self.head.is_none()
    }

    pub(super) fn begin_stream(&mut self) {
        if let Some(head) = self.head.take() {
            let (sender, messages) = mpsc::channel(BACKLOG);
            let stream = Notifications { messages, farewell: None, ends_in_reply: true };
            let _ = head.send(Outgoing { status: 200, stream: Some(stream), ..Outgoing::default() });
            self.stream = Some(sender);
        }
    }

    pub(super) async fn send(&mut self, message: String) -> Result<(), Failure> {
        self.begin_stream();
        let stream = self.stream.as_ref().ok_or(Failure::Cancelled)?;
        stream.send_timeout(message, READING_TIME).await.map_err(|_| Failure::Cancelled)
    }

    /// Nothing can be sent after it.
    pub(super) async fn finish(&mut self, reply: Outgoing) {
        match (self.head.take(), self.stream.take(), reply) {
            (Some(head), _, reply) => drop(head.send(reply)),
            (_, Some(stream), Outgoing { body: Some(body), .. }) => drop(stream.send_timeout(body, READING_TIME).await),
            _ => {}
        }
    }

    /// Completes when the client has gone.
    pub(super) async fn closed(&mut self) {
        match (&mut self.head, &self.stream) {
            (Some(head), _) => head.closed().await,
            (_, Some(stream)) => stream.closed().await,
            _ => {}
        }
    }
}
