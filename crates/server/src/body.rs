//! Request bodies, within a size, a time and the node's memory.

use std::time::Duration;

use axum::extract::Request;
use axum::http::header;
use http_body_util::BodyExt;
use scopewell_gate::Failure;
use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::time::Instant;

/// A client that is still sending cannot read its refusal, so this much more than is wanted is read and dropped.
const MAX_DISCARDED_BYTES: usize = 64 << 20;
/// A body may be this large without taking from what follows.
const SMALL_BYTES: usize = 16 << 10;
const SLOWEST_BYTES_A_SECOND: usize = 256 << 10;
/// For all the larger bodies that are in memory at once.
static HELD_BYTES: Semaphore = Semaphore::const_new(1 << 30);

pub(crate) const JSON: &str = "application/json";
pub(crate) const FORM: &str = "application/x-www-form-urlencoded";

pub(crate) struct Received {
    pub(crate) bytes: Vec<u8>,
    held: Vec<SemaphorePermit<'static>>,
}

impl AsRef<[u8]> for Received {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

/// It has `within`, and more for each part that arrives.
pub(crate) async fn read_body(
    request: &mut Request,
    media_type: &str,
    most: usize,
    within: Duration,
) -> Result<Received, Failure> {
    let given = request.headers().get(header::CONTENT_TYPE).and_then(|value| value.to_str().ok()?.split(';').next());
    let is_right_type = given.is_some_and(|given| given.trim().eq_ignore_ascii_case(media_type));
    let mut whole = Received { bytes: Vec::new(), held: Vec::new() };
    let keep = |part: &[u8]| {
        while whole.bytes.len() + part.len() > SMALL_BYTES * (1 + whole.held.len()) {
            whole.held.push(HELD_BYTES.try_acquire_many(SMALL_BYTES as u32).map_err(|_| Failure::Overloaded)?);
        }
        whole.bytes.extend_from_slice(part);
        Ok(())
    };
    read_parts(request, most, within, keep).await?;
    if is_right_type { Ok(whole) } else { Err(Failure::NotJsonMedia) }
}

/// The same for a body of any type that is not kept. `take` is given each part.
pub(crate) async fn read_parts(
    request: &mut Request,
    most: usize,
    within: Duration,
    mut take: impl FnMut(&[u8]) -> Result<(), Failure>,
) -> Result<(), Failure> {
    let mut body = std::mem::take(request.body_mut());
    let mut length = 0;
    let began = Instant::now();
    while length <= most + MAX_DISCARDED_BYTES {
        let deadline = began + within + Duration::from_secs((length.min(most) / SLOWEST_BYTES_A_SECOND) as u64);
        let next = tokio::time::timeout_at(deadline.min(Instant::now() + within), body.frame()).await;
        let Some(frame) = next.map_err(|_| Failure::BodyIncomplete)? else { break };
        let data = frame.map_err(|_| Failure::BodyIncomplete)?.into_data().unwrap_or_default();
        length += data.len();
        if length <= most {
            take(&data)?;
        }
    }
    if length > most { Err(Failure::TooLarge(most)) } else { Ok(()) }
}
