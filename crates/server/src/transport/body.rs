//! Request bodies, within a size, a time and the node's memory.

use std::time::Duration;

use axum::extract::Request;
use axum::http::header;
use http_body_util::BodyExt;
use tokio::sync::Semaphore;

use crate::mcp::Failure;

/// A client that is still sending cannot read its refusal, so this much more than is wanted is read and dropped.
const MAX_DISCARDED_BYTES: usize = 64 << 20;
/// A body may be this large without taking from what follows.
const SMALL_BYTES: usize = 16 << 10;
/// For all the larger bodies that are arriving at once.
static ARRIVING_BYTES: Semaphore = Semaphore::const_new(1 << 30);

pub(crate) const JSON: &str = "application/json";

pub(crate) async fn read_body(
    request: Request,
    media_type: &str,
    most: usize,
    within: Duration,
) -> Result<Vec<u8>, Failure> {
    let given = request.headers().get(header::CONTENT_TYPE).and_then(|value| value.to_str().ok()?.split(';').next());
    let is_right_type = given.is_some_and(|given| given.trim().eq_ignore_ascii_case(media_type));
    let read = async {
        let (mut body, mut bytes, mut received, mut held) = (request.into_body(), Vec::new(), 0, Vec::new());
        while received <= most + MAX_DISCARDED_BYTES
            && let Some(frame) = body.frame().await
        {
            let data = frame.map_err(|_| Failure::BodyIncomplete)?.into_data().unwrap_or_default();
            received += data.len();
            if received <= most {
                if received > SMALL_BYTES * (1 + held.len()) {
                    let wanted = received.div_ceil(SMALL_BYTES) - 1 - held.len();
                    for _ in 0..wanted {
                        held.push(
                            ARRIVING_BYTES.try_acquire_many(SMALL_BYTES as u32).map_err(|_| Failure::Overloaded)?,
                        );
                    }
                }
                bytes.extend_from_slice(&data);
            }
        }
        match received {
            _ if received > most => Err(Failure::TooLarge(most)),
            _ if is_right_type => Ok(bytes),
            _ => Err(Failure::NotJsonMedia),
        }
    };
    tokio::time::timeout(within, read).await.unwrap_or(Err(Failure::BodyIncomplete))
}
