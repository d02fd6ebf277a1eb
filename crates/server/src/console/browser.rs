//! What a browser sent: its fields and its cookies.

use std::net::IpAddr;

use axum::extract::Request;
use axum::http::{HeaderValue, Method, header};
use axum::response::{IntoResponse, Redirect, Response};
use scopewell_scope::Tenant;
use scopewell_store::{KEY_PREFIX, SecretDigest};
use sha2::{Digest, Sha256};
use tokio::task::block_in_place;

use crate::Caller;
use crate::mcp::Failure;
use crate::oauth::Presented;
use crate::transport::{Shared, read_body, values};

const MAX_FORM_BYTES: usize = 16 << 10;
pub(super) const SIGN_IN_COOKIE: &str = "scopewell";

pub(super) struct Browser<'a> {
    pub(super) shared: &'a Shared,
    pub(super) method: Method,
    /// Whose own endpoint was called. No cookie counts there.
    pub(super) tenant: Option<Tenant>,
    pub(super) query: String,
    /// A form's if it was posted, and otherwise the query's.
    pub(super) fields: Vec<(String, String)>,
    cookies: String,
    /// Its address, unless it is refused whoever sent it.
    pub(super) checked: Result<IpAddr, Failure>,
    /// By its Authorization header, as at the MCP endpoint.
    by_header: Result<Caller, Failure>,
}

impl<'a> Browser<'a> {
    pub(super) async fn of(shared: &'a Shared, request: Request, tenant: Option<Tenant>) -> Self {
        let (method, query) = (request.method().clone(), request.uri().query().unwrap_or_default().to_owned());
        let cookies = values(request.headers(), "cookie").join(";");
        let mut checked = shared.check_host(&request).and_then(|()| shared.address_of(&request));
        let has_header = request.headers().contains_key(header::AUTHORIZATION);
        let by_header = if has_header || tenant.is_some() {
            shared.caller_of(&request, tenant.clone())
        } else {
            Err(Failure::NoCredential)
        };
        let mut form = query.clone().into_bytes();
        if method == Method::POST {
            let is_foreign = values(request.headers(), "sec-fetch-site").iter().any(|site| site != "same-origin");
            let body = read_body(request, "application/x-www-form-urlencoded", MAX_FORM_BYTES, shared.body_time).await;
            checked = checked.and_then(|address| {
                if is_foreign {
                    Err(Failure::ForeignOrigin)
                } else {
                    body.as_ref().map(|_| address).map_err(Clone::clone)
                }
            });
            form = body.map(|body| body.bytes).unwrap_or_default();
        }
        let fields = url::form_urlencoded::parse(&form)
            .map(|(name, value)| (name.into_owned(), value.trim().replace('\0', "\u{FFFD}")));
        Self { fields: fields.collect(), shared, method, tenant, query, cookies, checked, by_header }
    }

    /// An empty one is not there.
    pub(super) fn field(&self, name: &str) -> Option<&str> {
        self.fields.iter().find(|(given, value)| given == name && !value.is_empty()).map(|(_, value)| value.as_str())
    }

    pub(super) fn text(&self, name: &str) -> &str {
        self.field(name).unwrap_or_default()
    }

    pub(super) fn caller(&self) -> Result<Caller, Failure> {
        let address = self.checked.clone()?;
        let cookie = self.cookie(SIGN_IN_COOKIE).filter(|_| matches!(self.by_header, Err(Failure::NoCredential)));
        if self.method != Method::GET
            && (cookie.is_none()
                || self.field("form_token").map(SecretDigest::of) != Some(SecretDigest::of(&self.form_token())))
        {
            return Err(if cookie.is_none() { Failure::NoCredential } else { Failure::ForeignOrigin });
        }
        let Some(cookie) = cookie else { return self.by_header.clone() };
        let _room = self.shared.node.load.enter()?;
        let credential =
            block_in_place(|| self.shared.node.store.credential_behind(cookie)).map_err(Failure::internal)?;
        Ok(bearer(&credential.ok_or(Failure::BadCredential("signed out"))?, address))
    }

    /// Whether its credential is one that it signed in with here.
    pub(super) fn is_signed_in(&self) -> bool {
        self.cookie(SIGN_IN_COOKIE).is_some() && matches!(self.by_header, Err(Failure::NoCredential))
    }

    /// Another site can neither read the cookie nor work this out.
    pub(super) fn form_token(&self) -> String {
        hex::encode(Sha256::digest(format!("form {}", self.cookie(SIGN_IN_COOKIE).unwrap_or_default())))
    }

    pub(super) fn base(&self) -> &str {
        self.shared.node.base.as_deref().unwrap_or_default()
    }

    /// The public URL's path, which a proxy removes.
    pub(super) fn root(&self) -> &str {
        self.base().match_indices('/').nth(2).map_or("", |(place, _)| self.base().split_at(place).1)
    }

    pub(super) fn cookie(&self, name: &str) -> Option<&str> {
        let name = self.cookie_name(name);
        self.cookies.split(';').find_map(|cookie| cookie.trim().strip_prefix(&name)?.strip_prefix('='))
    }

    /// With no time to live, it is deleted.
    pub(super) fn with_cookie(&self, mut response: Response, name: &str, value: &str, seconds: i64) -> Response {
        let secure = if self.is_secure() { "; Secure" } else { "" };
        let cookie =
            format!("{}={value}; Path=/; Max-Age={seconds}; HttpOnly; SameSite=Lax{secure}", self.cookie_name(name));
        HeaderValue::try_from(cookie)
            .into_iter()
            .for_each(|cookie| _ = response.headers_mut().append(header::SET_COOKIE, cookie));
        response
    }

    /// With this prefix, a browser lets no neighbouring host set it.
    fn cookie_name(&self, name: &str) -> String {
        format!("{}{name}", if self.is_secure() { "__Host-" } else { "" })
    }

    fn is_secure(&self) -> bool {
        self.base().starts_with("https:")
    }

    /// Where a field says to go next, if that is one of these pages.
    pub(super) fn destination(&self, name: &str) -> String {
        own_page(self.text(name)).to_owned()
    }

    pub(super) fn redirect(&self, path: &str) -> Response {
        Redirect::to(&format!("{}{}", self.root(), own_page(path))).into_response()
    }
}

fn own_page(path: &str) -> &str {
    let is_plain = path.len() < 2500 && path.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'\\');
    if is_plain && super::has(path) { path } else { "/console" }
}

/// A token is asked for with the MCP endpoint as its resource, so a provider need know of no other.
pub(super) fn bearer(credential: &str, address: IpAddr) -> Caller {
    if credential.contains(KEY_PREFIX) {
        return Caller::Key { secret: SecretDigest::of(credential), endpoint: None };
    }
    Caller::Token {
        presented: Presented { token: credential.into(), proof: None, path: "/mcp".to_owned() },
        endpoint: None,
        address,
    }
}
