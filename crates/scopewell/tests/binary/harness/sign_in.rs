//! Both sides of the built-in sign-in, on the wire: an OAuth client, and a person's browser with a passkey.

use aws_lc_rs::encoding::AsDer;
use aws_lc_rs::rand::SystemRandom;
use aws_lc_rs::signature::{ECDSA_P256_SHA256_ASN1_SIGNING, EcdsaKeyPair, KeyPair};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use url::{Url, form_urlencoded};

use super::{Client, Key, Reply};

pub(crate) const REDIRECT: &str = "https://app.example/callback";
pub(crate) const VERIFIER: &str = "a-verifier-of-more-than-forty-three-characters-in-all";

/// Fields to set in a request that is otherwise right. An empty value is none.
pub(crate) type Changes<'a> = &'a [(&'a str, &'a str)];

/// An OAuth client.
#[derive(Clone)]
pub(crate) struct App {
    pub(crate) origin: String,
    pub(crate) id: String,
    /// What it sends its forms with.
    pub(crate) http: Client,
}

/// A browser that keeps one cookie and follows no redirect.
#[derive(Clone)]
pub(crate) struct Person {
    origin: String,
    pub(crate) http: Client,
}

/// An authenticator that a test can make say anything.
pub(crate) struct Passkey {
    pair: EcdsaKeyPair,
    id: [u8; 16],
    pub(crate) origin: String,
    pub(crate) host: String,
    pub(crate) flags: u8,
    pub(crate) count: u32,
    pub(crate) owner: String,
}

pub(crate) fn encode(fields: Changes<'_>, changes: Changes<'_>) -> String {
    let kept = fields.iter().filter(|(name, _)| changes.iter().all(|(changed, _)| changed != name));
    form_urlencoded::Serializer::new(String::new()).extend_pairs(kept.chain(changes)).finish()
}

fn post_form(http: &Client, url: String, form: &str) -> Reply {
    http.at(url).header("content-type", "application/x-www-form-urlencoded").send("POST", form.as_bytes()).unwrap()
}

impl App {
    pub(crate) fn try_register(origin: &str, metadata: &Value) -> Reply {
        Client::new(format!("{origin}/oauth/register"), None).send("POST", metadata.to_string().as_bytes()).unwrap()
    }

    /// A public client.
    pub(crate) fn register(origin: &str, name: &str) -> Self {
        let metadata = json!({"client_name": name, "redirect_uris": [REDIRECT], "token_endpoint_auth_method": "none"});
        Self::with_id(origin, Self::try_register(origin, &metadata).field("client_id"))
    }

    pub(crate) fn with_id(origin: &str, id: &str) -> Self {
        Self { origin: origin.to_owned(), id: id.to_owned(), http: Client::new(String::new(), None) }
    }

    pub(crate) fn sending(&self, header: &str, value: &str) -> Self {
        Self { http: self.http.header(header, value), ..self.clone() }
    }

    /// The query of its request to be let in.
    pub(crate) fn request(&self, changes: Changes<'_>) -> String {
        let challenge = BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(VERIFIER));
        let fields = [
            ("response_type", "code"),
            ("client_id", &self.id),
            ("redirect_uri", REDIRECT),
            ("state", " a state & more "),
            ("code_challenge", &challenge),
            ("code_challenge_method", "S256"),
        ];
        encode(&fields, changes)
    }

    pub(crate) fn redeem(&self, code: &str, changes: Changes<'_>) -> Reply {
        let fields = [
            ("grant_type", "authorization_code"),
            ("code", code),
            ("redirect_uri", REDIRECT),
            ("code_verifier", VERIFIER),
        ];
        self.post("token", &fields, changes)
    }

    pub(crate) fn refresh(&self, tokens: &Reply, changes: Changes<'_>) -> Reply {
        self.post(
            "token",
            &[("grant_type", "refresh_token"), ("refresh_token", tokens.field("refresh_token"))],
            changes,
        )
    }

    pub(crate) fn revoke(&self, token: &str) -> Reply {
        self.post("revoke", &[("token", token)], &[])
    }

    /// The token endpoint's answer, after the person has allowed it.
    #[track_caller]
    pub(crate) fn connect(&self, person: &Person) -> Reply {
        let tokens = self.redeem(&person.code_for(&self.request(&[])), &[]);
        assert_eq!(tokens.status, 200, "{tokens:?}");
        tokens
    }

    /// An MCP client with these tokens.
    #[track_caller]
    pub(crate) fn using(&self, tokens: &Reply) -> Client {
        Client::new(format!("{}/mcp", self.origin), Some(tokens.field("access_token")))
    }

    fn post(&self, endpoint: &str, fields: Changes<'_>, changes: Changes<'_>) -> Reply {
        let fields = [fields, &[("client_id", &self.id)]].concat();
        post_form(&self.http, format!("{}/oauth/{endpoint}", self.origin), &encode(&fields, changes))
    }
}

/// An access token for the main endpoint, with this key behind it.
pub(crate) fn token_behind(origin: &str, key: &Key) -> String {
    App::register(origin, "App").connect(&Person::with_key(origin, key)).field("access_token").to_owned()
}

impl Person {
    pub(crate) fn stranger(origin: &str) -> Self {
        Self { origin: origin.to_owned(), http: Client::new(String::new(), None) }
    }

    #[track_caller]
    pub(crate) fn with_key(origin: &str, key: &Key) -> Self {
        let stranger = Self::stranger(origin);
        stranger.after(&stranger.post("/console/sign-in", &[("key", &key.secret)]))
    }

    /// The same browser, with the cookie that this reply sets.
    #[track_caller]
    pub(crate) fn after(&self, reply: &Reply) -> Self {
        assert_eq!(reply.status, 303, "{reply:?}");
        self.sending("cookie", reply.header("set-cookie").split(';').next().unwrap())
    }

    /// The same, and it keeps the cookies that it has.
    #[track_caller]
    pub(crate) fn also_after(&self, reply: &Reply) -> Self {
        self.sending("cookie", &format!("{}; {}", self.http.sent("cookie"), self.after(reply).http.sent("cookie")))
    }

    /// Presses a button on the page of a call that waits.
    pub(crate) fn answer_call(&self, page: &str, answer: &str) -> Reply {
        self.submit("/console/confirm", &[("id", page.rsplit('=').next().unwrap()), ("answer", answer)])
    }

    pub(crate) fn sending(&self, header: &str, value: &str) -> Self {
        Self { http: self.http.header(header, value), ..self.clone() }
    }

    pub(crate) fn get(&self, path: &str) -> Reply {
        self.http.at(format!("{}{path}", self.origin)).send("GET", b"").unwrap()
    }

    pub(crate) fn post(&self, path: &str, fields: Changes<'_>) -> Reply {
        post_form(&self.http, format!("{}{path}", self.origin), &encode(fields, &[]))
    }

    /// With the token that this browser's own pages have.
    pub(crate) fn submit(&self, path: &str, fields: Changes<'_>) -> Reply {
        let page = self.get("/console/search");
        self.post(path, &[fields, &[("form_token", page.attribute("name=\"form_token\" value"))]].concat())
    }

    pub(crate) fn is_asked(&self, request: &str) -> Reply {
        self.get(&format!("/console/authorize?{request}"))
    }

    pub(crate) fn answer(&self, request: &str, answer: &str) -> Reply {
        self.submit("/console/authorize", &[("request", request), ("answer", answer)])
    }

    #[track_caller]
    pub(crate) fn code_for(&self, request: &str) -> String {
        let answered = self.answer(request, "allow");
        answered.in_redirect("code").unwrap_or_else(|| panic!("{answered:?}"))
    }

    /// Opens an invitation, and answers its page with this passkey.
    pub(crate) fn accept(&self, code: &str, passkey: &mut Passkey) -> Reply {
        let page = self.post("/console/invitation", &[("code", code)]);
        if page.status != 200 {
            return page;
        }
        page.attribute("data-handle").clone_into(&mut passkey.owner);
        self.finish_accepting(code, page.attribute("data-challenge"), passkey)
    }

    pub(crate) fn finish_accepting(&self, code: &str, challenge: &str, passkey: &Passkey) -> Reply {
        let new_credential = [&[0; 16][..], &[0, 16], &passkey.id].concat();
        let public_key = passkey.pair.public_key().as_der().unwrap();
        let fields = [
            ("code", code),
            ("client_data", &BASE64_URL_SAFE_NO_PAD.encode(passkey.client_data("webauthn.create", challenge))),
            ("authenticator_data", &BASE64_URL_SAFE_NO_PAD.encode([passkey.data(0x40), new_credential].concat())),
            ("public_key", &BASE64_URL_SAFE_NO_PAD.encode(public_key.as_ref())),
            ("algorithm", "-7"),
        ];
        self.post("/console/invitation/accept", &fields)
    }

    pub(crate) fn challenge(&self) -> String {
        self.get("/console/sign-in").attribute("data-challenge").to_owned()
    }

    pub(crate) fn show(&self, passkey: &Passkey, challenge: &str) -> Reply {
        let (client_data, data) = (passkey.client_data("webauthn.get", challenge), passkey.data(0));
        let signed = [&data[..], &Sha256::digest(&client_data)].concat();
        let signature = passkey.pair.sign(&SystemRandom::new(), &signed).unwrap();
        let fields = [
            ("id", &passkey.id[..]),
            ("client_data", client_data.as_bytes()),
            ("authenticator_data", &data),
            ("signature", signature.as_ref()),
            ("user_handle", passkey.owner.as_bytes()),
        ];
        let encoded = fields.map(|(name, bytes)| (name, BASE64_URL_SAFE_NO_PAD.encode(bytes)));
        self.post("/console/sign-in/passkey", &encoded.each_ref().map(|(name, text)| (*name, text.as_str())))
    }
}

impl Passkey {
    /// For a server on this machine's own address.
    pub(crate) fn new(origin: &str) -> Self {
        let mut id = [0; 16];
        aws_lc_rs::rand::fill(&mut id).unwrap();
        Self {
            pair: EcdsaKeyPair::generate(&ECDSA_P256_SHA256_ASN1_SIGNING).unwrap(),
            id,
            origin: origin.replace("127.0.0.1", "localhost"),
            host: "localhost".to_owned(),
            flags: 0b101,
            count: 0,
            owner: String::new(),
        }
    }

    /// One that has the same id and owner, and another private key.
    pub(crate) fn forged(&self) -> Self {
        Self { id: self.id, owner: self.owner.clone(), ..Self::new(&self.origin) }
    }

    fn client_data(&self, ceremony: &str, challenge: &str) -> String {
        json!({"type": ceremony, "challenge": challenge, "origin": self.origin}).to_string()
    }

    fn data(&self, more_flags: u8) -> Vec<u8> {
        [&Sha256::digest(&self.host)[..], &[self.flags | more_flags], &self.count.to_be_bytes()].concat()
    }
}

impl Reply {
    /// A text in its JSON.
    #[track_caller]
    pub(crate) fn field(&self, name: &str) -> &str {
        self.json[name].as_str().unwrap_or_else(|| panic!("no {name} in {self:?}"))
    }

    /// The first value in its HTML of an attribute that is spelt so.
    #[track_caller]
    pub(crate) fn attribute(&self, name: &str) -> &str {
        let (_, rest) = self.text.split_once(&format!("{name}=\"")).unwrap_or_else(|| panic!("no {name} in {self:?}"));
        rest.split('"').next().unwrap()
    }

    /// A parameter of the address that it redirects to.
    pub(crate) fn in_redirect(&self, name: &str) -> Option<String> {
        let url = Url::parse(self.header("location")).ok()?;
        url.query_pairs().find(|(given, _)| given == name).map(|(_, value)| value.into_owned())
    }
}
