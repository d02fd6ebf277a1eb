use std::net::IpAddr;
use std::time::Duration;

use crate::Destination;

/// No variant quotes a URL, which may be signed.
#[derive(Clone, Debug, thiserror::Error)]
pub enum EgressError {
    #[error("only http and https URLs are fetched")]
    Scheme,
    #[error("a URL may not hold a user name or a password")]
    UserInUrl,
    #[error("{0} is not an allowed destination")]
    NotAllowed(Destination),
    #[error("{destination} leads to {address}, which is not on the public internet")]
    NotPublic { destination: Destination, address: IpAddr },
    #[error("cannot reach {destination}: {cause}")]
    Unreachable { destination: Destination, cause: String },
    #[error("the exchange failed: {0}")]
    Failed(String),
    #[error("there was no whole answer within {} seconds", .0.as_secs_f32())]
    TooSlow(Duration),
    #[error("the answer is larger than {0} bytes")]
    TooLarge(u64),
    #[error("it redirects more than {0} times")]
    TooManyRedirects(usize),
    #[error("it redirects from https to http")]
    Downgrade,
    #[error("git failed: {0}")]
    Git(String),
}

impl EgressError {
    /// The destination that the operator would have to name.
    pub fn refused_destination(&self) -> Option<&Destination> {
        match self {
            Self::NotAllowed(destination) | Self::NotPublic { destination, .. } => Some(destination),
            _ => None,
        }
    }

    /// The refusal inside a library's error if there is one, else that error's deepest cause.
    pub(crate) fn inside(error: &(dyn std::error::Error + 'static)) -> Self {
        let mut causes = std::iter::successors(Some(error), |error| error.source());
        let deepest = causes.clone().last().map(ToString::to_string).unwrap_or_default();
        causes.find_map(|cause| cause.downcast_ref::<Self>()).cloned().unwrap_or(Self::Failed(deepest))
    }
}
