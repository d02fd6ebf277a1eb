use std::time::Duration;

use scopewell_store::StoreError;

/// Why a token is not accepted. Each reason is for the log alone.
#[derive(Debug)]
pub enum TokenError {
    Invalid(&'static str),
    BadProof(&'static str),
    InsufficientScope,
    ProviderUnavailable,
    /// Its sender has presented too many unknown tokens, and must wait this long.
    RateLimited(Duration),
    Store(StoreError),
}
