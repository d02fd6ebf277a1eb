//! Requests that are tried again when a site is busy or broken, at the pace that the site asks for.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, SystemTime};

use scopewell_egress::http::{HeaderMap, StatusCode, header};
use scopewell_egress::{Client, EgressError, Fetched, Limits};
use tokio::time::{Instant, sleep_until};
use url::{Origin, Url};

const MAX_TRIES: u32 = 4;
/// Each of these has taken its whole time limit.
const MAX_SLOW_TRIES: u32 = 2;
/// Where a site does not say how long to wait. Each doubles with each try.
const WAIT_AFTER_FAULT: Duration = Duration::from_millis(250);
const WAIT_WHEN_BUSY: Duration = Duration::from_secs(2);
const MAX_WAIT: Duration = Duration::from_mins(2);
/// Between two requests to a site that has asked for fewer.
const MIN_SPACING: Duration = Duration::from_millis(50);
const MAX_SPACING: Duration = Duration::from_secs(5);
/// What each answer leaves of the spacing.
const SPACING_DECAY: f32 = 0.98;
/// After this many pages in a row have failed, a broken site gets one try for each, and a busy one no more requests.
const MAX_FAILURES_IN_A_ROW: u32 = 16;

pub(super) struct PatientClient {
    client: Client,
    paces: Mutex<HashMap<Origin, Pace>>,
}

/// How one site is doing.
#[derive(Default)]
struct Pace {
    paused_until: Option<Instant>,
    next_turn: Option<Instant>,
    spacing: Duration,
    failures_in_a_row: u32,
    refusals_in_a_row: u32,
}

/// An answer that another try may better.
struct Setback {
    /// The site asked for fewer requests.
    is_busy: bool,
    wait: Duration,
    max_tries: u32,
}

impl PatientClient {
    pub(super) fn new(client: Client) -> Self {
        Self { client, paces: Mutex::default() }
    }

    /// The first answer that is final, or else the last one.
    pub(super) async fn get(&self, url: &Url, headers: &HeaderMap, limits: Limits) -> Result<Fetched, EgressError> {
        let mut tries = 0;
        loop {
            if self.with_pace(url, |pace| pace.refusals_in_a_row >= MAX_FAILURES_IN_A_ROW) {
                return Err(EgressError::Failed("the site keeps asking for fewer requests".to_owned()));
            }
            while let Some(turn) = self.with_pace(url, Pace::take_turn) {
                sleep_until(turn).await;
            }
            let reply = self.client.get(url, headers.clone(), limits).await;
            let setback = Setback::of(&reply, tries);
            tries += 1;
            if !self.with_pace(url, |pace| pace.tries_again(setback, tries)) {
                return reply;
            }
        }
    }

    fn with_pace<T>(&self, url: &Url, work: impl FnOnce(&mut Pace) -> T) -> T {
        work(self.paces.lock().unwrap_or_else(PoisonError::into_inner).entry(url.origin()).or_default())
    }
}

impl Pace {
    /// Gives the time to ask again if a request must wait.
    fn take_turn(&mut self) -> Option<Instant> {
        let now = Instant::now();
        let turn = self.paused_until.max(self.next_turn).filter(|turn| *turn > now);
        if turn.is_none() {
            self.next_turn = Some(now + self.spacing);
        }
        turn
    }

    /// Notes how a try went. If there is to be another, every request to the site waits for it.
    fn tries_again(&mut self, setback: Option<Setback>, tries: u32) -> bool {
        let Some(Setback { is_busy, wait, max_tries }) = setback else {
            (self.failures_in_a_row, self.refusals_in_a_row) = (0, 0);
            self.spacing = self.spacing.mul_f32(SPACING_DECAY);
            return false;
        };
        if tries >= max_tries || wait > MAX_WAIT || self.failures_in_a_row >= MAX_FAILURES_IN_A_ROW {
            self.failures_in_a_row += 1;
            self.refusals_in_a_row += u32::from(is_busy);
            return false;
        }
        let now = Instant::now();
        // Requests that were under way together are refused together, which counts once.
        if is_busy && self.paused_until.is_none_or(|end| end <= now) {
            self.spacing = (self.spacing * 2).clamp(MIN_SPACING, MAX_SPACING);
        }
        self.paused_until = self.paused_until.max(Some(now + wait));
        true
    }
}

impl Setback {
    fn of(reply: &Result<Fetched, EgressError>, earlier_tries: u32) -> Option<Self> {
        let growth = 1 << earlier_tries;
        let fault = Self { is_busy: false, wait: WAIT_AFTER_FAULT * growth, max_tries: MAX_TRIES };
        let reply = match reply {
            Ok(reply) => reply,
            Err(EgressError::Unreachable { .. } | EgressError::Failed(_)) => return Some(fault),
            Err(EgressError::TooSlow(_)) => return Some(Self { max_tries: MAX_SLOW_TRIES, ..fault }),
            Err(_) => return None,
        };
        let is_fault = reply.status.is_server_error() || reply.status == StatusCode::REQUEST_TIMEOUT;
        match (reply.status, asked_wait(&reply.headers)) {
            // Some sites say 403 for too many requests, and then say when to come back.
            (status, Some(wait)) if is_fault || matches!(status.as_u16(), 403 | 429) => {
                Some(Self { is_busy: true, wait, ..fault })
            }
            (StatusCode::TOO_MANY_REQUESTS, _) => Some(Self { is_busy: true, wait: WAIT_WHEN_BUSY * growth, ..fault }),
            _ => is_fault.then_some(fault),
        }
    }
}

/// A date is measured against the site's own clock.
fn asked_wait(headers: &HeaderMap) -> Option<Duration> {
    let text = |name| Some(headers.get(name)?.to_str().ok()?.trim());
    let asked = text(header::RETRY_AFTER)?;
    if let Ok(seconds) = asked.parse::<f64>() {
        return Some(Duration::try_from_secs_f64(seconds.max(0.0)).unwrap_or(Duration::MAX));
    }
    let now = text(header::DATE).and_then(|date| httpdate::parse_http_date(date).ok()).unwrap_or_else(SystemTime::now);
    Some(httpdate::parse_http_date(asked).ok()?.duration_since(now).unwrap_or_default())
}
