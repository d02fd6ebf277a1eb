use scopewell_egress::EgressError;

/// No variant quotes a result, which may be private.
#[derive(Clone, Debug, thiserror::Error)]
pub enum ClientError {
    #[error(transparent)]
    Egress(#[from] EgressError),
    #[error("{program} cannot be started: {cause}")]
    Start { program: String, cause: String },
    #[error("the server's process ended")]
    Ended,
    #[error("the server did not answer within {0} seconds")]
    TooSlow(u64),
    #[error("a message from the server is larger than {0} bytes")]
    TooLarge(usize),
    #[error("the server answered {0}: it wants a credential, or refuses this one")]
    Unauthorized(u16),
    #[error("it sends its clients on to {0}, which is another origin; use that URL if you trust it")]
    OtherOrigin(String),
    #[error("{0}")]
    Protocol(String),
}
