use scopewell_egress::{EgressError, SecretError};

/// Why a sign-in or a refresh failed. None quotes a token.
#[derive(Debug, thiserror::Error)]
pub enum OAuthError {
    #[error(transparent)]
    Secret(#[from] SecretError),
    #[error(transparent)]
    Egress(#[from] EgressError),
    /// With OAuth's own word for the reason.
    #[error("the authorization server refused, with `{0}`")]
    Refused(String),
    #[error("{0}")]
    Unusable(String),
}

impl OAuthError {
    pub(crate) fn unusable(cause: impl ToString) -> Self {
        Self::Unusable(cause.to_string())
    }

    /// The word is another server's, so only what a real one has is kept of it.
    pub(crate) fn refused(word: &str) -> Self {
        Self::Refused(word.chars().filter(|next| next.is_ascii_alphanumeric() || *next == '_').take(60).collect())
    }
}
