//! What a site has at one link, or why it has nothing there.

use std::io::Read;
use std::time::Duration;

use flate2::bufread::MultiGzDecoder;
use scopewell_egress::http::{HeaderMap, HeaderValue, StatusCode, header};
use scopewell_egress::{Client, Dialler, EgressError, Fetched, Limits};
use scopewell_page::paths;
use url::Url;

use super::copies::{Record, StoredAnswer};
use super::patience::PatientClient;
use crate::limits::{MAX_DOCUMENT_BYTES, MAX_FILE_BYTES};
use crate::remote::Remote;

const PAGE_LIMITS: Limits = Limits { time: Duration::from_secs(30), bytes: MAX_FILE_BYTES };
const DOCUMENT_LIMITS: Limits = Limits { time: Duration::from_mins(5), bytes: MAX_DOCUMENT_BYTES };
/// A sitemap may have 50 MB.
pub(super) const LIST_LIMITS: Limits = Limits { time: Duration::from_mins(5), bytes: 64 << 20 };
/// A server may compress a `.gz` file once more.
const MAX_COMPRESSIONS: usize = 2;

scopewell_page::patterns! {
    SIGN_IN = r"(?i)/(?:log-?in|sign[-_]?in|auth|authorize|sso)\b";
}

pub(super) struct Fetcher<'r> {
    remote: &'r Remote,
    client: PatientClient,
    pub(super) last: Record,
}

pub(super) struct Answer {
    /// After any redirects.
    pub(super) url: Url,
    pub(super) body: Vec<u8>,
    pub(super) stored: StoredAnswer,
}

pub(super) enum Failure {
    /// The site has no such page.
    Gone(StatusCode),
    /// The site does not show it to us, so it may no longer be for our readers either.
    Denied(StatusCode),
    SignIn,
    /// It is at a destination that is not allowed, or over a limit.
    Refused(EgressError),
    /// It says nothing of the page.
    Passing(String),
    Unreachable(EgressError),
}

impl<'r> Fetcher<'r> {
    pub(super) fn new(remote: &'r Remote, dialler: Dialler, last: &[u8]) -> Self {
        Self { remote, client: PatientClient::new(Client::new(dialler)), last: Record::decode(last) }
    }

    pub(super) async fn page(&self, link: &Url) -> Result<Answer, Failure> {
        let is_document = matches!(&*paths::extension(link.path()), "pdf" | "docx" | "ipynb");
        self.get(link, if is_document { DOCUMENT_LIMITS } else { PAGE_LIMITS }).await
    }

    pub(super) async fn get(&self, link: &Url, limits: Limits) -> Result<Answer, Failure> {
        let last = self.last.answer_to(link);
        let mut reply = self.ask(link, last.map(StoredAnswer::conditions).unwrap_or_default(), limits).await?;
        if reply.status == StatusCode::NOT_MODIFIED {
            if last.is_some_and(|last| last.is_confirmed_by(&reply))
                && let Some(answer) = self.last_answer(link)
            {
                return Ok(answer);
            }
            reply = self.ask(link, HeaderMap::new(), limits).await?;
        }
        match reply.status.as_u16() {
            200 | 203 => {}
            404 | 410 => return Err(Failure::Gone(reply.status)),
            401..=403 | 407 | 451 => return Err(Failure::Denied(reply.status)),
            _ => return Err(Failure::Passing(format!("it answered {}", reply.status))),
        }
        reply.body = decompressed(reply.body, limits.bytes)?;
        Ok(Answer { stored: StoredAnswer::of(&reply), url: reply.url, body: reply.body })
    }

    /// The one that the live pages were made of.
    pub(super) fn last_answer(&self, link: &Url) -> Option<Answer> {
        let stored = self.last.answer_to(link)?;
        Some(Answer { url: stored.address.parse().ok()?, body: stored.body()?, stored: stored.clone() })
    }

    async fn ask(&self, link: &Url, mut headers: HeaderMap, limits: Limits) -> Result<Fetched, Failure> {
        let token = self.remote.token.as_ref().filter(|_| link.origin() == self.remote.url.origin());
        if let Some(credential) = token.and_then(|token| HeaderValue::from_str(&format!("Bearer {token}")).ok()) {
            headers.insert(header::AUTHORIZATION, credential);
        }
        let reply = self.client.get(link, &headers, limits).await.map_err(|error| match error {
            EgressError::Unreachable { .. } | EgressError::Failed(_) | EgressError::TooSlow(_) => {
                Failure::Unreachable(error)
            }
            _ => Failure::Refused(error),
        })?;
        if reply.url != *link && SIGN_IN.is_match(reply.url.path()) && !SIGN_IN.is_match(link.path()) {
            return Err(Failure::SignIn);
        }
        Ok(reply)
    }
}

/// By its first bytes, since servers name and label gzip in every way.
fn decompressed(mut body: Vec<u8>, max_bytes: u64) -> Result<Vec<u8>, Failure> {
    for _ in 0..MAX_COMPRESSIONS {
        if !body.starts_with(&[0x1F, 0x8B]) {
            break;
        }
        let mut inner = Vec::new();
        let read = MultiGzDecoder::new(body.as_slice()).take(max_bytes + 1).read_to_end(&mut inner);
        read.map_err(|error| Failure::Passing(format!("its gzip data is damaged ({error})")))?;
        if inner.len() as u64 > max_bytes {
            return Err(Failure::Refused(EgressError::TooLarge(max_bytes)));
        }
        body = inner;
    }
    Ok(body)
}

impl Failure {
    /// Whether the page may well be there as it was.
    pub(super) fn may_pass(&self) -> bool {
        matches!(self, Self::Passing(_) | Self::Unreachable(_))
    }

    pub(super) fn cause(&self) -> String {
        match self {
            Self::Gone(status) | Self::Denied(status) => format!("it answered {status}"),
            Self::SignIn => "it redirects to a sign-in page".to_owned(),
            Self::Refused(error) if let Some(refused) = error.refused_destination() => {
                format!("{error}; --allow-host {refused} allows it")
            }
            Self::Refused(error) | Self::Unreachable(error) => error.to_string(),
            Self::Passing(cause) => cause.clone(),
        }
    }
}
