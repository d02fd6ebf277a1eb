//! What a browser sent: its fields and its cookies.

use std::net::IpAddr;
use std::sync::Arc;

use axum::extract::Request;
use axum::http::{HeaderValue, Method, header};
use axum::response::{IntoResponse, Redirect, Response};
use cookie::time::Duration;
use cookie::{Cookie, SameSite};
use scopewell_admin::{AdminRequest, Backends, Channel};
use scopewell_gate::{Caller, Failure, Gate, InFlight};
use scopewell_guard::Guard;
use scopewell_identity::{Issuers, Presented};
use scopewell_scope::Tenant;
use scopewell_sign_in::SignIn;
use scopewell_store::{Event, SecretDigest, SecretKind, SignedInWith};
use sha2::{Digest, Sha256};

pub(crate) const SIGN_IN_COOKIE: &str = "scopewell";
/// Room for a request to connect, inside the address of a page that leads to it.
const MAX_PLACE_BYTES: usize = 4000;

/// What the screens are made from.
pub struct Console {
    pub gate: Arc<Gate>,
    pub backends: Backends,
    pub issuers: Arc<Issuers>,
    /// The built-in authorization server, if it is on.
    pub sign_in: Option<Arc<SignIn>>,
    /// The guarded server that has the documentation's place at `/mcp`, if one does.
    pub main_guard: Option<Arc<Guard>>,
}

/// What the server has found out about a request before the console gets it.
#[derive(Clone)]
pub struct Arrival {
    /// Whose own endpoint was called. No cookie counts there.
    pub tenant: Option<Tenant>,
    /// Its sender's, unless it is refused whoever sent it.
    pub address: Result<IpAddr, Failure>,
    /// By its Authorization header, as at the MCP endpoint.
    pub by_header: Result<Caller, Failure>,
    /// The body, if it was posted.
    pub form: Option<Vec<u8>>,
}

pub(crate) struct Browser {
    pub(crate) console: Arc<Console>,
    pub(crate) is_posting: bool,
    pub(crate) tenant: Option<Tenant>,
    /// Without the tenant, and not decoded.
    pub(crate) path: String,
    pub(crate) query: String,
    /// A form's if it was posted, and otherwise the query's.
    pub(crate) fields: Vec<(String, String)>,
    pub(crate) address: Result<IpAddr, Failure>,
    /// Its `Accept-Language` header.
    pub(crate) languages: String,
    is_at_localhost: bool,
    /// It has said which site it posts from. Any other than this one is refused.
    names_origin: bool,
    cookies: Vec<Cookie<'static>>,
    by_header: Result<Caller, Failure>,
}

impl Browser {
    pub(crate) fn new(console: Arc<Console>, arrival: Arrival, request: &Request) -> Self {
        let Arrival { tenant, mut address, by_header, form } = arrival;
        let headers = request.headers();
        let is_posting = !matches!(*request.method(), Method::GET | Method::HEAD);
        if is_posting && headers.get_all("sec-fetch-site").iter().any(|site| site != "same-origin") {
            address = Err(Failure::ForeignOrigin);
        }
        let query = request.uri().query().unwrap_or_default().to_owned();
        let fields = url::form_urlencoded::parse(form.as_deref().unwrap_or(query.as_bytes()));
        let fields = fields.map(|(name, value)| (name.into_owned(), value.trim().replace('\0', "\u{FFFD}"))).collect();
        let cookies =
            headers.get_all(header::COOKIE).iter().map(|line| String::from_utf8_lossy(line.as_bytes()).into_owned());
        let cookies = cookies.flat_map(Cookie::split_parse).flatten().collect();
        let path = request.uri().path().to_owned();
        let languages = headers.get(header::ACCEPT_LANGUAGE).and_then(|line| line.to_str().ok());
        let languages = languages.unwrap_or_default().to_owned();
        let is_at_localhost = headers.get(header::HOST).is_some_and(|host| host.as_bytes().starts_with(b"localhost:"));
        Self {
            console,
            is_posting,
            tenant,
            path,
            query,
            fields,
            address,
            languages,
            is_at_localhost,
            names_origin: headers.contains_key(header::ORIGIN) || headers.contains_key("sec-fetch-site"),
            cookies,
            by_header,
        }
    }

    /// An empty one is not there.
    pub(crate) fn field(&self, name: &str) -> Option<&str> {
        self.fields.iter().find(|(given, value)| given == name && !value.is_empty()).map(|(_, value)| value.as_str())
    }

    pub(crate) fn text(&self, name: &str) -> &str {
        self.field(name).unwrap_or_default()
    }

    /// What follows `/read/`, if it asks for the reader site.
    pub(crate) fn place_to_read(&self) -> Option<&str> {
        self.path.strip_prefix("/read/")
    }

    pub(crate) fn is_reading(&self) -> bool {
        self.place_to_read().is_some()
    }

    /// Only a browser that has signed in here can post, and only a form of this site's.
    pub(crate) async fn caller(&self) -> Result<Caller, Failure> {
        if self.is_posting && self.sign_in().is_some() && !self.has_form_token() {
            return Err(self.address.clone().err().unwrap_or(Failure::ForeignOrigin));
        }
        self.caller_of_any_form().await
    }

    /// The same, whichever sign-in its form was made for.
    pub(crate) async fn caller_of_any_form(&self) -> Result<Caller, Failure> {
        let address = self.address.clone()?;
        let Some(cookie) = self.sign_in() else {
            return if self.is_posting { Err(Failure::NoCredential) } else { self.by_header.clone() };
        };
        let cookie = cookie.to_owned();
        let credential = self.console.gate.look_up(move |store| store.credential_behind(&cookie)).await?;
        self.caller_with(credential.ok_or(Failure::BadCredential("signed out"))?, address)
    }

    /// A token is asked for with the MCP endpoint as its resource, so a provider need know of no other.
    pub(crate) fn caller_with(&self, credential: SignedInWith, address: IpAddr) -> Result<Caller, Failure> {
        Ok(match credential {
            SignedInWith::Passkey(..) if self.console.sign_in.is_none() => {
                return Err(Failure::BadCredential("the built-in sign-in is off"));
            }
            SignedInWith::Passkey(tenant, key) => Caller::Invited { tenant, key, fault: None },
            SignedInWith::Secret(key) if SecretKind::Key.is_in(&key) => {
                Caller::RemoteKey { secret: SecretDigest::of(&key), endpoint: None, address }
            }
            SignedInWith::Secret(token) => {
                let path = "/mcp".to_owned();
                let presented =
                    Presented { token: token.into(), proof: None, path, also_accepts: |_| false, main_path: None };
                Caller::Token { presented, endpoint: None, address }
            }
        })
    }

    /// For a page that is there only if the built-in sign-in is on, and only at the server's own root.
    pub(crate) async fn sign_in_server(&self) -> Result<&SignIn, Failure> {
        match &self.console.sign_in {
            Some(server) if self.tenant.is_none() => Ok(server),
            Some(_) => Err(self.refuse(Failure::NoSuchRoute).await),
            None => Err(self.refuse(Failure::SignInOff).await),
        }
    }

    /// Its address, for a step that a stranger may take.
    pub(crate) async fn checked_address(&self) -> Result<IpAddr, Failure> {
        match self.address.clone() {
            Ok(address) => Ok(address),
            Err(failure) => Err(self.refuse(failure).await),
        }
    }

    async fn refuse(&self, failure: Failure) -> Failure {
        let gate = &self.console.gate;
        gate.refuse(failure, Event::begin(gate.home.clone(), "console")).await
    }

    /// The cookie of its sign-in, unless it presents another credential or calls a tenant's own endpoint.
    pub(crate) fn sign_in(&self) -> Option<&str> {
        self.cookie(SIGN_IN_COOKIE).filter(|_| matches!(self.by_header, Err(Failure::NoCredential)))
    }

    pub(crate) async fn admit(
        &self,
        caller: Result<Caller, Failure>,
        channel: Channel,
    ) -> Result<(AdminRequest, InFlight), Failure> {
        let Console { gate, backends, .. } = &*self.console;
        let event = Event::begin(gate.home.clone(), if self.is_reading() { "read" } else { "console" });
        let (admitted, in_flight) = gate.admit(caller, event).await?;
        Ok((AdminRequest::new(admitted, backends.clone(), channel), in_flight))
    }

    /// Whether what it posted is a form of its present sign-in.
    pub(crate) fn has_form_token(&self) -> bool {
        SecretDigest::of(self.text("form_token")) == SecretDigest::of(&self.form_token())
    }

    /// Whether it posts a form of this site's that was made for an earlier sign-in, as a second tab does.
    pub(crate) fn has_outdated_form(&self) -> bool {
        self.is_posting
            && self.names_origin
            && self.address.is_ok()
            && self.sign_in().is_some()
            && !self.has_form_token()
    }

    /// Another site can neither read the cookie nor work this out.
    pub(crate) fn form_token(&self) -> String {
        hex::encode(Sha256::digest(format!("form {}", self.cookie(SIGN_IN_COOKIE).unwrap_or_default())))
    }

    /// The server's public URL, without a final slash.
    pub(crate) fn base(&self) -> &str {
        self.console.gate.public_url()
    }

    /// The same under the name that has this browser's cookies. A passkey needs `localhost` in place of an address.
    pub(crate) fn base_as_called(&self) -> String {
        let site =
            self.console.sign_in.as_ref().filter(|_| self.is_at_localhost).and_then(|server| server.passkey_site());
        site.map_or_else(|| self.base().to_owned(), |site| site.base)
    }

    /// The public URL's path, which a proxy removes.
    pub(crate) fn root(&self) -> &str {
        self.base().match_indices('/').nth(2).map_or("", |(place, _)| self.base().split_at(place).1)
    }

    pub(crate) fn cookie(&self, name: &str) -> Option<&str> {
        let name = self.cookie_name(name);
        self.cookies.iter().find(|cookie| cookie.name() == name).map(Cookie::value)
    }

    /// With no time to live, it is deleted.
    pub(crate) fn with_cookie(&self, mut response: Response, name: &str, value: &str, seconds: i64) -> Response {
        let cookie = Cookie::build((self.cookie_name(name), value)).path("/").max_age(Duration::seconds(seconds));
        let cookie = cookie.http_only(true).same_site(SameSite::Lax).secure(self.is_secure());
        if let Ok(cookie) = HeaderValue::try_from(cookie.to_string()) {
            response.headers_mut().append(header::SET_COOKIE, cookie);
        }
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
    pub(crate) fn destination(&self, name: &str) -> String {
        own_page(self.text(name)).to_owned()
    }

    pub(crate) fn redirect(&self, path: &str) -> Response {
        Redirect::to(&format!("{}{}", self.root(), own_page(path))).into_response()
    }
}

fn own_page(path: &str) -> &str {
    let is_plain = path.len() < MAX_PLACE_BYTES && path.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'\\');
    if is_plain && (path.starts_with("/console/") || path.starts_with("/read/")) { path } else { "/console" }
}
