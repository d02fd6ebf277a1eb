//! An issuer whose tokens a test can make say anything.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex};

use aws_lc_rs::signature::{ECDSA_P256_SHA256_FIXED_SIGNING, EcdsaKeyPair};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use jsonwebtoken::jwk::Jwk;
use jsonwebtoken::{Algorithm, EncodingKey, Header};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{Answer, Client, Process, Server, Website, repository};

pub(crate) struct Signer {
    key: EncodingKey,
    pub(crate) jwk: Jwk,
}

pub(crate) struct Issuer {
    pub(crate) site: Website,
    /// With none, it answers every request with an error.
    pub(crate) signers: Arc<Mutex<Vec<Signer>>>,
}

/// A real `oidc-provider`, and its URL. Its client `console` may send people back to `callbacks`.
pub(crate) fn identity_provider(callbacks: &[&str]) -> (Process, String) {
    let mut node = Command::new("node");
    let node = node.arg(repository().join("tests/clients/identity_provider.ts")).args(callbacks);
    let mut process = Process(node.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap());
    let url = BufReader::new(process.0.stdout.as_mut().unwrap())
        .lines()
        .map(Result::unwrap)
        .find(|line| line.starts_with("http"));
    (process, url.unwrap())
}

pub(crate) fn seconds_from_now(seconds: i64) -> i64 {
    jiff::Timestamp::now().as_second() + seconds
}

impl Signer {
    pub(crate) fn new(id: &str) -> Self {
        let key = EncodingKey::from_ec_der(
            EcdsaKeyPair::generate(&ECDSA_P256_SHA256_FIXED_SIGNING).unwrap().to_pkcs8v1().unwrap().as_ref(),
        );
        let mut jwk = Jwk::from_encoding_key(&key, Algorithm::ES256).unwrap();
        jwk.common.key_id = Some(id.to_owned());
        Self { key, jwk }
    }

    pub(crate) fn thumbprint(&self) -> String {
        self.jwk.thumbprint(jsonwebtoken::jwk::ThumbprintHash::SHA256).unwrap()
    }

    /// The claims of a DPoP proof that was never used.
    pub(crate) fn proof_claims(url: &str, token: &str) -> Value {
        static NEXT: AtomicU32 = AtomicU32::new(0);
        let (id, digest) = (NEXT.fetch_add(1, Ordering::SeqCst), BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(token)));
        json!({"jti": id.to_string(), "htm": "POST", "htu": url, "iat": seconds_from_now(0), "ath": digest})
    }

    pub(crate) fn sign(&self, kind: &str, claims: &Value) -> String {
        let header = Header {
            typ: Some(kind.to_owned()),
            kid: self.jwk.common.key_id.clone(),
            jwk: Some(self.jwk.clone()),
            ..Header::new(Algorithm::ES256)
        };
        jsonwebtoken::encode(&header, claims, &self.key).unwrap()
    }
}

impl Issuer {
    pub(crate) fn start() -> Self {
        let signers = Arc::new(Mutex::new(vec![Signer::new("first")]));
        let published = Arc::clone(&signers);
        let site = Website::serving(move |request| {
            let (origin, keys) = (
                format!("http://{}", request.header("host")),
                Vec::from_iter(published.lock().unwrap().iter().map(|signer| json!(signer.jwk))),
            );
            let document = json!({"issuer": origin, "jwks_uri": format!("{origin}/keys"), "keys": keys});
            if keys.is_empty() { Answer::status(500) } else { Answer::ok("application/json", document.to_string()) }
        });
        Self { site, signers }
    }

    /// Its users are members of `handbook`, and those in its group Payroll are staff.
    pub(crate) fn config(&self, name: &str, settings: &str) -> String {
        format!(
            "[[issuer]]\nname = '{name}'\nurl = '{}'\nprojects = ['handbook']\ngroups.Payroll.groups = ['staff']\n{settings}\n",
            self.site.origin
        )
    }

    /// Good claims for `server`, except as `changes` say.
    pub(crate) fn claims(&self, server: &Server, changes: Value) -> Value {
        let mut claims = json!({
            "iss": self.site.origin, "aud": format!("{}/mcp", server.origin), "sub": "u", "client_id": "app", "scope": "openid docs:read",
            "iat": seconds_from_now(0), "exp": seconds_from_now(600), "groups": ["Payroll"],
        });
        changes.as_object().unwrap().iter().for_each(|(name, value)| claims[name] = value.clone());
        claims
    }

    pub(crate) fn token(&self, server: &Server, changes: Value) -> String {
        self.signers.lock().unwrap().last().unwrap().sign("at+jwt", &self.claims(server, changes))
    }

    pub(crate) fn client(&self, server: &Server, changes: Value) -> Client {
        server.bearing(&self.token(server, changes))
    }
}
