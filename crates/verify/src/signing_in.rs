//! Trading a key for a token at a Scopewell's built-in sign-in, as a client and its person's browser would.

use std::error::Error;
use std::time::Duration;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use scopewell_egress::http::{HeaderMap, HeaderName, Method, header};
use scopewell_egress::{Client, Destination, Fetched, Limits};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use url::{Url, form_urlencoded};

const LIMITS: Limits = Limits { time: Duration::from_secs(30), bytes: 1 << 20 };
/// Nothing listens there. The code is read from the redirect, which is not followed.
const REDIRECT: &str = "http://127.0.0.1/scopewell-verify";
const FORM: &str = "application/x-www-form-urlencoded";

type Failure = Box<dyn Error>;

crate::patterns! {
    FORM_TOKEN = r#"name="form_token" value="(\w+)""#;
    ENDPOINT = r"(?:/t/[^/]+)?(?:/research|/all)?/mcp(?:/[^/]+)?/?$";
}

struct Browser {
    client: Client,
    base: String,
    cookie: Option<String>,
}

/// An access token for `endpoint`, with this key behind it.
pub(crate) async fn token_for(endpoint: &Url, key: &str) -> Result<String, Failure> {
    let base = ENDPOINT.replace(endpoint.as_str(), "").into_owned();
    let mut browser = Browser { client: Client::naming([Destination::of(endpoint)?]), base, cookie: None };
    let metadata =
        json!({"client_name": "scopewell verify", "redirect_uris": [REDIRECT], "token_endpoint_auth_method": "none"});
    let id =
        field(&browser.send("/oauth/register", Some(("application/json", metadata.to_string()))).await?, "client_id")?;

    let signed_in = browser.post("/console/sign-in", &[("key", key)]).await?;
    browser.cookie = header_of(&signed_in, header::SET_COOKIE)?.split(';').next().map(str::to_owned);
    let mut random = [0; 32];
    aws_lc_rs::rand::fill(&mut random)?;
    let verifier = hex::encode(random);
    let request = encode(&[
        ("response_type", "code"),
        ("client_id", &id),
        ("code_challenge", &BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(&verifier))),
        ("code_challenge_method", "S256"),
        ("resource", endpoint.as_str()),
    ]);
    let page = String::from_utf8(browser.send(&format!("/console/authorize?{request}"), None).await?.body)?;
    let form_token = FORM_TOKEN.captures(&page).and_then(|found| found.get(1)).ok_or("there was no consent page")?;
    let form = [("form_token", form_token.as_str()), ("request", &request), ("answer", "allow")];
    let answer = Url::parse(header_of(&browser.post("/console/authorize", &form).await?, header::LOCATION)?)?;
    let (_, code) = answer.query_pairs().find(|(name, _)| name == "code").ok_or("consent gave no code")?;
    browser.post("/console/sign-out", &[("form_token", form_token.as_str())]).await?;

    let form =
        [("grant_type", "authorization_code"), ("code", &code), ("client_id", &id), ("code_verifier", &verifier)];
    field(&browser.post("/oauth/token", &form).await?, "access_token")
}

impl Browser {
    async fn post(&self, path: &str, fields: &[(&str, &str)]) -> Result<Fetched, Failure> {
        self.send(path, Some((FORM, encode(fields)))).await
    }

    /// With a media type and a body, it is a POST.
    async fn send(&self, path: &str, posted: Option<(&str, String)>) -> Result<Fetched, Failure> {
        let mut headers = HeaderMap::new();
        if let Some(cookie) = &self.cookie {
            headers.insert(header::COOKIE, cookie.parse()?);
        }
        let (method, body) = match posted {
            Some((media_type, body)) => {
                headers.insert(header::CONTENT_TYPE, media_type.parse()?);
                (Method::POST, body.into_bytes())
            }
            None => (Method::GET, Vec::new()),
        };
        let url = Url::parse(&format!("{}{path}", self.base))?;
        let reply = self.client.exchange(method, &url, headers, body, LIMITS).await?;
        if reply.status.as_u16() >= 400 {
            return Err(format!("{} answered {}", url.path(), reply.status).into());
        }
        Ok(reply)
    }
}

fn encode(fields: &[(&str, &str)]) -> String {
    form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).finish()
}

fn header_of(reply: &Fetched, name: HeaderName) -> Result<&str, Failure> {
    Ok(reply.headers.get(&name).ok_or_else(|| format!("{} gave no {name}", reply.url.path()))?.to_str()?)
}

fn field(reply: &Fetched, name: &str) -> Result<String, Failure> {
    let json: Value = serde_json::from_slice(&reply.body)?;
    Ok(json.get(name).and_then(Value::as_str).ok_or_else(|| format!("{} gave no {name}", reply.url.path()))?.to_owned())
}
