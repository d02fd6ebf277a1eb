//! A server's HTTP authorization, as a few list requests show it from outside.

use std::time::Duration;

use scopewell_client::{Answer, ClientError, Connection, Endpoint, HeaderMap, HeaderValue, Target, bearing};
use scopewell_egress::Destination;
use scopewell_egress::http::{Method, header};
use scopewell_mcp::Era;
use serde_json::json;

use super::{Finding, rules};

const TIME: Duration = Duration::from_secs(10);
const TARGET: &str = "server";

crate::patterns! {
    METADATA_URL = r#"resource_metadata="([^"]+)""#;
}

/// How the server is asked. No redirect is followed, since one may be a refusal.
struct Way {
    endpoint: Endpoint,
    era: Era,
    is_sse: bool,
}

/// `credential` is what the catalogue was captured with. It is sent only in its header, to the same endpoint.
pub async fn probe_authorization(
    endpoint: &Endpoint,
    era: Era,
    credential: &HeaderMap,
) -> Result<Vec<Finding>, ClientError> {
    let is_served = |answer: &Answer| answer.result().is_some() || answer.error_code() == Some(-32601);
    let mut way = Way { endpoint: endpoint.clone(), era, is_sse: false };
    let mut own = way.list(credential).await?;
    // Elsewhere than where the catalogue came from, every request would seem to be refused.
    if !is_served(&own) {
        (way, own) = way.list_as_client(credential).await?;
    }
    let mut from_elsewhere = credential.clone();
    from_elsewhere.insert(header::ORIGIN, HeaderValue::from_static("https://elsewhere.example"));
    let bare = way.list(&HeaderMap::new()).await?;
    let made_up = way.list(&bearing(Some("scopewell-made-up-token"))).await?;
    let foreign = way.list(&from_elsewhere).await?;
    let is_shared = own.result().and_then(|result| result.get("cacheScope")).is_some_and(|scope| scope == "public")
        || own.header("cache-control").contains("public");
    let is_local = Destination::of(&endpoint.url).is_ok_and(|destination| destination.is_loopback());
    let findings = [
        (endpoint.url.scheme() == "http" && !is_local).then(|| rules::NO_TLS.at(TARGET, "its URL begins with http:")),
        is_served(&bare).then(|| rules::NO_AUTHORIZATION.at(TARGET, "tools/list was answered with no credential")),
        (!is_served(&bare) && is_served(&made_up))
            .then(|| rules::ANY_TOKEN.at(TARGET, "tools/list was answered with a made-up token")),
        is_served(&foreign).then(|| {
            rules::FOREIGN_ORIGIN.at(TARGET, "tools/list was answered with Origin: https://elsewhere.example")
        }),
        (!is_served(&bare) && is_shared)
            .then(|| rules::PUBLIC_CACHE.at(TARGET, "the reply to tools/list is marked public")),
        if is_served(&bare) {
            None
        } else {
            metadata_fault(endpoint, &bare).await.map(|fault| rules::NO_METADATA.at(TARGET, fault))
        },
    ];
    Ok(findings.into_iter().flatten().collect())
}

impl Way {
    /// The way after the redirects and on the transport that a client comes to, with the list that it gets there.
    async fn list_as_client(self, credential: &HeaderMap) -> Result<(Self, Answer), ClientError> {
        let target = Target::Http(self.endpoint.clone());
        let connection = Connection::open_expecting(&target, Some(self.era), json!({}), credential).await?;
        let answer = connection.request("tools/list", json!({}), credential, TIME).await;
        connection.close(credential).await;
        let url = connection.url().unwrap_or(&self.endpoint.url).clone();
        Ok((Self { endpoint: self.endpoint.at(url), era: connection.era, is_sse: connection.is_sse() }, answer?))
    }

    /// The answer to `tools/list`, or the refusal of the stream that it would come on.
    async fn list(&self, headers: &HeaderMap) -> Result<Answer, ClientError> {
        let mut connection = if self.is_sse {
            match Connection::unopened_on_sse(&self.endpoint, json!({}), headers, TIME).await? {
                Ok(connection) => connection,
                Err(refusal) => return Ok(refusal),
            }
        } else {
            Connection::unopened(&Target::Http(self.endpoint.clone()), self.era, json!({}))?
        };
        // A refused greeting is judged by the request that follows it.
        let _ = connection.greet(headers, TIME).await;
        let answer = connection.request("tools/list", json!({}), headers, TIME).await;
        connection.close(headers).await;
        answer
    }
}

async fn metadata_fault(endpoint: &Endpoint, refusal: &Answer) -> Option<String> {
    if refusal.status != 401 || refusal.header("www-authenticate").is_empty() {
        return Some(format!("a request with no credential got {}, not 401 with WWW-Authenticate", refusal.status));
    }
    let named =
        METADATA_URL.captures(refusal.header("www-authenticate")).map(|found| found.extract::<1>().1[0].to_owned());
    let usual = [
        "/.well-known/oauth-protected-resource".to_owned() + endpoint.url.path(),
        "/.well-known/oauth-protected-resource".to_owned(),
    ];
    for url in named
        .into_iter()
        .chain(usual)
        .filter_map(|place| endpoint.url.join(&place).ok())
        .filter(|url| url.origin() == endpoint.url.origin())
    {
        let fetch =
            async { endpoint.at(url).send(Method::GET, HeaderMap::new(), Vec::new()).await?.answer(TIME).await };
        if let Ok(Answer { status: 200, message, .. }) = fetch.await {
            let is_own = message
                .get("resource")
                .and_then(|resource| resource.as_str())
                .is_some_and(|resource| endpoint.url.as_str().starts_with(resource.trim_end_matches('/')));
            return (!is_own || message.pointer("/authorization_servers/0").is_none())
                .then(|| "its metadata names another resource, or no authorization server".to_owned());
        }
    }
    Some("no metadata was found on its own origin".to_owned())
}
