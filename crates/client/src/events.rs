//! Server-sent events, read as the HTML standard says.

use std::collections::VecDeque;
use std::time::Duration;

use scopewell_egress::Reply;
use scopewell_egress::http::HeaderValue;

use crate::ClientError;
use crate::received::gather;

const BYTE_ORDER_MARK: &[u8] = "\u{FEFF}".as_bytes();
const MAX_ID_BYTES: usize = 4096;
const USUAL_PAUSE: Duration = Duration::from_secs(1);
const SHORTEST_PAUSE: Duration = Duration::from_millis(50);
const LONGEST_PAUSE: Duration = Duration::from_secs(60);

#[derive(Default)]
pub(crate) struct Event {
    /// It names where the HTTP+SSE transport takes messages.
    pub(crate) is_endpoint: bool,
    pub(crate) data: Vec<u8>,
    id: Option<Vec<u8>>,
}

/// How far a stream has been read, and when its server wants a client to come back for more.
#[derive(Clone)]
pub struct Bookmark {
    /// For the `Last-Event-ID` header.
    pub last_event: Option<HeaderValue>,
    pub pause: Duration,
}

pub(crate) struct Events {
    reply: Reply,
    pub(crate) bookmark: Bookmark,
    ready: VecDeque<Event>,
    event: Event,
    line: Vec<u8>,
    is_first_line: bool,
    /// A line feed that comes next ends no further line.
    is_after_return: bool,
    has_ended: bool,
    max_bytes: usize,
}

impl Default for Bookmark {
    fn default() -> Self {
        Self { last_event: None, pause: USUAL_PAUSE }
    }
}

impl Events {
    pub(crate) fn new(reply: Reply, bookmark: Bookmark, max_bytes: usize) -> Self {
        Self {
            reply,
            bookmark,
            ready: VecDeque::new(),
            event: Event::default(),
            line: Vec::new(),
            is_first_line: true,
            is_after_return: false,
            has_ended: false,
            max_bytes,
        }
    }

    /// The next event that has data. It is safe to cancel.
    pub(crate) async fn next(&mut self) -> Result<Option<Event>, ClientError> {
        loop {
            if let Some(event) = self.ready.pop_front() {
                if let Some(id) = &event.id {
                    let is_usable = (1..=MAX_ID_BYTES).contains(&id.len());
                    self.bookmark.last_event = HeaderValue::from_bytes(id).ok().filter(|_| is_usable);
                }
                if !event.data.is_empty() {
                    return Ok(Some(event));
                }
            } else if self.has_ended {
                return Ok(None);
            } else if let Some(chunk) = self.reply.chunk().await? {
                self.take(&chunk)?;
            } else {
                self.finish();
            }
        }
    }

    fn take(&mut self, chunk: &[u8]) -> Result<(), ClientError> {
        for part in chunk.split_inclusive(|byte| matches!(byte, b'\r' | b'\n')) {
            let was_after_return = std::mem::replace(&mut self.is_after_return, part.ends_with(b"\r"));
            if was_after_return && part == b"\n" {
                continue;
            }
            if self.event.data.len() + self.line.len() + part.len() > self.max_bytes {
                return Err(ClientError::TooLarge(self.max_bytes));
            }
            gather(&mut self.line, part, self.max_bytes);
            if self.line.pop_if(|last| matches!(last, b'\r' | b'\n')).is_some() {
                self.end_line();
            }
        }
        Ok(())
    }

    fn end_line(&mut self) {
        let mut line = std::mem::take(&mut self.line);
        if std::mem::take(&mut self.is_first_line) && line.starts_with(BYTE_ORDER_MARK) {
            line.drain(..BYTE_ORDER_MARK.len());
        }
        if line.is_empty() {
            return self.ready.push_back(std::mem::take(&mut self.event));
        }
        let (name, rest) = line.split_at(line.iter().position(|byte| *byte == b':').unwrap_or(line.len()));
        let value = rest.strip_prefix(b": ").or(rest.strip_prefix(b":")).unwrap_or(rest);
        match name {
            b"data" if self.event.data.is_empty() => {
                // Most messages are one line, which is then not copied.
                let start = line.len() - value.len();
                line.drain(..start);
                self.event.data = line;
            }
            b"data" => {
                self.event.data.push(b'\n');
                gather(&mut self.event.data, value, self.max_bytes);
            }
            b"event" => self.event.is_endpoint = value == b"endpoint",
            b"id" => self.event.id = Some(value.to_vec()),
            b"retry" if let Ok(milliseconds) = String::from_utf8_lossy(value).parse() => {
                self.bookmark.pause = Duration::from_millis(milliseconds).clamp(SHORTEST_PAUSE, LONGEST_PAUSE);
            }
            _ => {}
        }
    }

    /// Some servers leave out the last blank line. If the stream can be resumed, an unfinished event comes again.
    fn finish(&mut self) {
        self.has_ended = true;
        if self.bookmark.last_event.is_none() {
            self.end_line();
            self.ready.push_back(Event { id: None, ..std::mem::take(&mut self.event) });
        }
    }
}
