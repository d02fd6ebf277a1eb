//! A sign-in by whoever runs this process, whose browser comes back to a port on loopback (RFC 8252).

use std::time::Duration;

use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use tokio::time::timeout;
use url::Url;

use crate::error::OAuthError;
use crate::flow::{Pending, random_text};
use crate::server::ProtectedServer;
use crate::tokens::Tokens;

const SIGN_IN_TIME: Duration = Duration::from_mins(10);
const REQUEST_TIME: Duration = Duration::from_secs(10);
const MAX_REQUEST_BYTES: u64 = 64 << 10;
const MAX_CONNECTIONS: usize = 32;
const CALLBACK: &str = "/callback";

/// A sign-in that waits for its person.
pub struct LoopbackSignIn {
    /// Short enough to copy. It leads to the authorization server.
    pub link: Url,
    server: ProtectedServer,
    listener: TcpListener,
    authorization: Url,
    pending: Pending,
}

impl LoopbackSignIn {
    #[expect(clippy::disallowed_methods, reason = "it takes one browser's redirect, and serves nothing")]
    pub async fn begin(server: ProtectedServer) -> Result<Self, OAuthError> {
        let listener = TcpListener::bind("127.0.0.1:0").await.map_err(OAuthError::unusable)?;
        let address = listener.local_addr().map_err(OAuthError::unusable)?;
        let at = |path: &str| Url::parse(&format!("http://{address}{path}")).map_err(OAuthError::unusable);
        let (authorization, pending) = server.begin(at(CALLBACK)?).await?;
        Ok(Self { link: at(&format!("/sign-in/{}", random_text()?))?, server, listener, authorization, pending })
    }

    /// Waits for the person, for ten minutes at most. They are told that it is done only once `keep` has the tokens.
    pub async fn finish<T>(self, keep: impl FnOnce(Tokens) -> Result<T, String>) -> Result<T, OAuthError> {
        let answer = timeout(SIGN_IN_TIME, self.wait_for_answer()).await;
        let (browser, query) = answer.map_err(|_| OAuthError::unusable("nobody signed in within ten minutes"))?;
        let tokens = self.server.finish(&self.pending, &query).await;
        let kept = tokens.and_then(|tokens| keep(tokens).map_err(OAuthError::Unusable));
        match &kept {
            Ok(_) => respond(browser, "200 OK", "You are signed in. You can close this page.").await,
            Err(error) => respond(browser, "400 Bad Request", &format!("You are not signed in: {error}.")).await,
        }
        kept
    }

    /// A browser opens connections that it never uses, so several are read at once.
    async fn wait_for_answer(&self) -> (TcpStream, String) {
        let mut reading = JoinSet::new();
        loop {
            let (browser, target) = tokio::select! {
                accepted = self.listener.accept(), if reading.len() < MAX_CONNECTIONS => {
                    if let Ok((browser, _)) = accepted {
                        reading.spawn(timeout(REQUEST_TIME, read_target(browser)));
                    }
                    continue;
                }
                Some(read) = reading.join_next() => match read {
                    Ok(Ok(Some(request))) => request,
                    _ => continue,
                },
            };
            match target.split_once('?') {
                Some((CALLBACK, query)) if self.pending.is_answered_by(query) => return (browser, query.to_owned()),
                None if target == self.link.path() => {
                    respond(browser, &format!("303 See Other\r\nlocation: {}", self.authorization), "").await;
                }
                _ => respond(browser, "404 Not Found", "Nothing is here.").await,
            }
        }
    }
}

/// The path and the query that are asked for.
async fn read_target(mut browser: TcpStream) -> Option<(TcpStream, String)> {
    let mut lines = BufReader::new((&mut browser).take(MAX_REQUEST_BYTES)).lines();
    let target = lines.next_line().await.ok()??.strip_prefix("GET ")?.split(' ').next()?.to_owned();
    while !lines.next_line().await.ok()??.is_empty() {}
    Some((browser, target))
}

async fn respond(mut browser: TcpStream, status: &str, text: &str) {
    let response = format!(
        "HTTP/1.1 {status}\r\ncontent-type: text/plain; charset=utf-8\r\nx-content-type-options: nosniff\r\n\
         cache-control: no-store\r\nconnection: close\r\ncontent-length: {}\r\n\r\n{text}",
        text.len()
    );
    let _ = timeout(REQUEST_TIME, browser.write_all(response.as_bytes())).await;
}
