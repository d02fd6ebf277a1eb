//! Whether a webhook's call comes from someone who has its secret. Its body is never parsed: a call only starts a sync.

use base64::prelude::{BASE64_STANDARD, Engine};
use hmac::{Hmac, KeyInit, Mac};
use jiff::{SignedDuration, Timestamp};
use sha2::Sha256;

/// How old a signed time may be, which is what Standard Webhooks' own libraries allow.
const TOLERANCE: SignedDuration = SignedDuration::from_mins(5);
const MAX_SIGNATURES: usize = 8;

/// What a call's headers claim. It is given the body in parts, so that a stranger's body is never held.
pub struct Signature {
    mac: Hmac<Sha256>,
    claimed: Vec<Vec<u8>>,
    signs_body: bool,
}

impl Signature {
    /// Nothing if the call has no signature that `secret` could have made by `now`.
    pub fn claimed(secret: &str, header: impl Fn(&str) -> Option<String>, now: Timestamp) -> Option<Self> {
        let keyed = |key: &[u8]| Hmac::<Sha256>::new_from_slice(key).ok();
        // GitHub, Gitea and Forgejo.
        if let Some(signature) = header("x-hub-signature-256") {
            let claimed = vec![hex::decode(signature.strip_prefix("sha256=")?).ok()?];
            return Some(Self { mac: keyed(secret.as_bytes())?, claimed, signs_body: true });
        }
        // GitLab's signing token, which follows Standard Webhooks.
        if let Some((key, signatures)) = secret.strip_prefix("whsec_").zip(header("webhook-signature")) {
            let (id, time) = (header("webhook-id")?, header("webhook-timestamp")?);
            if now.duration_since(Timestamp::from_second(time.parse().ok()?).ok()?).abs() > TOLERANCE {
                return None;
            }
            let mac = keyed(&BASE64_STANDARD.decode(key).ok()?)?.chain_update(format!("{id}.{time}."));
            let claimed = signatures.split(' ').filter_map(|one| BASE64_STANDARD.decode(one.strip_prefix("v1,")?).ok());
            return Some(Self { mac, claimed: claimed.take(MAX_SIGNATURES).collect(), signs_body: true });
        }
        // GitLab's secret token is sent as it is. Signing nothing with both compares them in constant time.
        let claimed = vec![keyed(header("x-gitlab-token")?.as_bytes())?.finalize().into_bytes().to_vec()];
        Some(Self { mac: keyed(secret.as_bytes())?, claimed, signs_body: false })
    }

    pub fn add(&mut self, part_of_body: &[u8]) {
        if self.signs_body {
            self.mac.update(part_of_body);
        }
    }

    pub fn is_true(&self) -> bool {
        self.claimed.iter().any(|claimed| self.mac.clone().verify_slice(claimed).is_ok())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_true(secret: &str, headers: &[(&str, &str)], body: &str, now: i64) -> bool {
        let header = |name: &str| headers.iter().find(|(own, _)| *own == name).map(|(_, value)| (*value).to_owned());
        Signature::claimed(secret, header, Timestamp::from_second(now).unwrap()).is_some_and(|mut signature| {
            body.as_bytes().chunks(3).for_each(|part| signature.add(part));
            signature.is_true()
        })
    }

    /// The values are the example in GitHub's guide to validating deliveries.
    #[test]
    fn githubs_signature_holds_for_its_own_body_and_secret_alone() {
        let (secret, body) = ("It's a Secret to Everybody", "Hello, World!");
        let headers =
            [("x-hub-signature-256", "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17")];
        assert!(is_true(secret, &headers, body, 0));
        assert!(!is_true(secret, &headers, "Hello, World?", 0));
        assert!(!is_true("another", &headers, body, 0));
        assert!(!is_true(secret, &[("x-hub-signature-256", "sha256=")], body, 0));
        assert!(!is_true(secret, &[], body, 0));
    }

    /// The values are the test vector of Standard Webhooks.
    #[test]
    fn gitlabs_signature_holds_for_its_own_body_and_for_five_minutes() {
        let (secret, body, time) = ("whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw", r#"{"test": 2432232314}"#, 1_614_265_330);
        let headers = [
            ("webhook-id", "msg_p5jXN8AQM9LWM0D4loKWxJek"),
            ("webhook-timestamp", "1614265330"),
            ("webhook-signature", "v1,AAAA v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE="),
        ];
        assert!(is_true(secret, &headers, body, time + 300));
        assert!(!is_true(secret, &headers, body, time + 301));
        assert!(!is_true(secret, &headers, "{}", time));
    }

    #[test]
    fn gitlabs_token_must_be_the_whole_secret() {
        assert!(is_true("a long secret", &[("x-gitlab-token", "a long secret")], "{}", 0));
        for wrong in ["", "a long", "a long secret!"] {
            assert!(!is_true("a long secret", &[("x-gitlab-token", wrong)], "{}", 0));
        }
    }
}
