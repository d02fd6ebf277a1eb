//! Finding out how a server speaks: its era, its transport, and where it has moved to.

use std::time::Duration;

use scopewell_egress::EgressError;
use scopewell_egress::http::{HeaderMap, header};
use scopewell_mcp::{Era, LEGACY};
use serde_json::{Value, json};
use tokio::time::sleep;

use super::{Connection, Target, Wire, newest_revision};
use crate::http::MAX_REDIRECTS;
use crate::{Answer, ClientError, Endpoint};

/// A package runner may have to fetch the server first.
const START_TIME: Duration = Duration::from_secs(60);
/// An older server may ignore a method that it does not know.
const DISCOVERY_TIME: Duration = Duration::from_secs(8);
const LOOK_PAUSE: Duration = Duration::from_millis(250);

/// What each try at a handshake begins with.
#[derive(Clone, Copy)]
struct Opening<'a> {
    target: &'a Target,
    capabilities: &'a Value,
    headers: &'a HeaderMap,
    /// The era that it spoke before.
    expected: Option<Era>,
}

impl Connection {
    /// Speaks the modern era if the server does, and otherwise the older one.
    pub async fn open(target: &Target, capabilities: Value, headers: &HeaderMap) -> Result<Self, ClientError> {
        Self::open_expecting(target, None, capabilities, headers).await
    }

    /// Tries first the era that the server spoke before, if that is known, and then the other.
    pub async fn open_expecting(
        target: &Target,
        era: Option<Era>,
        capabilities: Value,
        headers: &HeaderMap,
    ) -> Result<Self, ClientError> {
        let opening = Opening { target, capabilities: &capabilities, headers, expected: era };
        match target {
            Target::Http(endpoint) => Box::pin(opening.over_http(endpoint)).await,
            Target::Command(..) => Box::pin(opening.over_stdio()).await,
        }
    }

    async fn greet_in(&mut self, era: Era, headers: &HeaderMap, within: Duration) -> Result<(), ClientError> {
        self.era = era;
        newest_revision(era).clone_into(&mut self.revision);
        self.greet(headers, within).await
    }

    /// Greets a process in the modern era. The time that it takes to start does not count as silence.
    async fn probe(&mut self, headers: &HeaderMap) -> Result<(), ClientError> {
        let silence = async {
            sleep(LOOK_PAUSE).await;
            while self.is_starting() {
                sleep(LOOK_PAUSE).await;
            }
            sleep(LOOK_PAUSE).await;
            // The probe crashes Python's SDK up to 1.9.2, whose process then ends only when it reads another line.
            let _ = self.start("server/discover", json!({}), headers).await;
            sleep(DISCOVERY_TIME).await;
        };
        let answer = tokio::select! {
            answer = self.send_greeting(headers, START_TIME) => answer?,
            () = silence => return Err(ClientError::TooSlow(DISCOVERY_TIME.as_secs())),
        };
        self.finish_greeting(answer, headers).await
    }

    fn is_starting(&self) -> bool {
        matches!(&self.wire, Wire::Child(child) if child.has_unread_input())
    }
}

impl Opening<'_> {
    async fn over_stdio(self) -> Result<Connection, ClientError> {
        let headers = self.headers;
        let start = |era| Connection::unopened(self.target, era, self.capabilities.clone());
        let expects_older = self.expected == Some(Era::Legacy);
        if !expects_older {
            let mut probed = start(Era::Modern)?;
            match probed.probe(headers).await {
                Ok(()) => return Ok(probed),
                Err(never_read @ ClientError::TooSlow(seconds)) if seconds == START_TIME.as_secs() => {
                    return Err(never_read);
                }
                // One that has refused the probe is most likely still sound.
                Err(ClientError::Protocol(_))
                    if probed.greet_in(Era::Legacy, headers, DISCOVERY_TIME).await.is_ok() =>
                {
                    return Ok(probed);
                }
                // It may hold a port or a lock that the next process needs.
                Err(_) => probed.close(headers).await,
            }
        }
        let mut connection = start(Era::Legacy)?;
        let Err(error) = connection.greet(headers, START_TIME).await else { return Ok(connection) };
        if expects_older && !connection.is_alive() {
            connection = start(Era::Modern)?;
        }
        // The expectation was wrong, or a modern server was only slow to start.
        connection.greet_in(Era::Modern, headers, DISCOVERY_TIME).await.map_err(|_| error)?;
        Ok(connection)
    }

    /// The probe comes first only where it is known to be safe. It stops a stateless server on Python's SDK up to 1.9.2
    /// for all its clients, and nothing here could start that again.
    async fn over_http(self, endpoint: &Endpoint) -> Result<Connection, ClientError> {
        if self.expected == Some(Era::Modern) {
            match self.greet_at(endpoint, Era::Modern).await {
                Err(error) if !is_final(&error) => {}
                opened => return opened,
            }
        }
        let error = match self.greet_at(endpoint, Era::Legacy).await {
            Ok(older) if self.expected.is_none() && older.revision.as_str() >= LEGACY => {
                let Ok(modern) = self.greet_at(endpoint, Era::Modern).await else { return Ok(older) };
                older.close(self.headers).await;
                return Ok(modern);
            }
            Err(error) if !is_final(&error) => error,
            opened => return opened,
        };
        let error = match self.stream_at(endpoint).await {
            Ok(Some(mut connection)) => return connection.greet(self.headers, START_TIME).await.map(|()| connection),
            Err(cause) if is_final(&cause) => cause,
            _ => error,
        };
        self.greet_at(endpoint, Era::Modern).await.map_err(|cause| if is_final(&cause) { cause } else { error })
    }

    /// The connection stays where its greeting was answered, so that each call is not redirected anew.
    async fn greet_at(self, endpoint: &Endpoint, era: Era) -> Result<Connection, ClientError> {
        let within = if era == Era::Modern { DISCOVERY_TIME } else { START_TIME };
        let mut endpoint = endpoint.clone();
        for _ in 0..=MAX_REDIRECTS {
            let mut connection = Connection::on(Wire::Http(endpoint.clone()), era, self.capabilities.clone());
            let answer = connection.send_greeting(self.headers, within).await?;
            if let Some(place) = new_place(&answer) {
                endpoint = endpoint.moved_to(place)?;
                continue;
            }
            connection.wire = Wire::Http(endpoint.following_redirects());
            return connection.finish_greeting(answer, self.headers).await.map(|()| connection);
        }
        Err(EgressError::TooManyRedirects(MAX_REDIRECTS).into())
    }

    /// A connection that is still to be greeted, if the server has the HTTP+SSE transport.
    async fn stream_at(self, endpoint: &Endpoint) -> Result<Option<Connection>, ClientError> {
        let mut endpoint = endpoint.clone();
        for _ in 0..=MAX_REDIRECTS {
            match Connection::unopened_on_sse(&endpoint, self.capabilities.clone(), self.headers, DISCOVERY_TIME)
                .await?
            {
                Ok(connection) => return Ok(Some(connection)),
                Err(ref answer) if let Some(place) = new_place(answer) => endpoint = endpoint.moved_to(place)?,
                Err(Answer { status: status @ (401 | 403), .. }) => return Err(ClientError::Unauthorized(status)),
                Err(_) => return Ok(None),
            }
        }
        Err(EgressError::TooManyRedirects(MAX_REDIRECTS).into())
    }
}

/// A greeting has no effect, so it may be repeated after 301 and 302 too.
fn new_place(answer: &Answer) -> Option<&[u8]> {
    let place = answer.headers.get(header::LOCATION)?;
    matches!(answer.status, 301 | 302 | 307 | 308).then(|| place.as_bytes())
}

/// Whether another handshake would fare no better. A connection that breaks may have broken over this one.
fn is_final(error: &ClientError) -> bool {
    match error {
        ClientError::Egress(cause) => !matches!(cause, EgressError::Failed(_)),
        other => matches!(other, ClientError::Unauthorized(_) | ClientError::OtherOrigin(_)),
    }
}
