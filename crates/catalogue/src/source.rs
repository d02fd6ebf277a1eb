//! The command or URL that a catalogue came from, in a form that can be committed.

use std::fmt;
use std::num::NonZeroU32;

use aws_lc_rs::pbkdf2;
use serde::{Deserialize, Serialize};

use crate::Catalogue;
use crate::package::Package;
use crate::secrets::{Redactor, SECRET};
use crate::text::quoted;

/// OWASP's figure for passwords, since a withheld value may be one. To change it is to change the lock file's format.
const DIGEST_ROUNDS: NonZeroU32 = NonZeroU32::new(600_000).unwrap();

/// A server's command or URL as it was given. It may hold secrets, and so has no `Debug`.
pub enum Address {
    Command(Vec<String>),
    Url(String),
}

/// An [`Address`] without its secrets.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Source {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) command: Option<Vec<String>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) url: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) packages: Vec<Package>,
    /// A slow, salted digest of the values that may be secrets. Those that certainly are have no part in it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) withheld: Option<String>,
}

impl Address {
    /// What a lock file records of it.
    pub fn source(&self) -> Source {
        let mut redactor = Redactor::default();
        let mut source = self.redacted(&mut redactor);
        if !redactor.withheld.is_empty() {
            // The salt is what is shown, so that equal commands give equal files.
            let salt = serde_json::json!(["scopewell source", source.command, source.url]).to_string();
            let values = redactor.withheld.join("\0");
            let mut digest = [0; 16];
            pbkdf2::derive(pbkdf2::PBKDF2_HMAC_SHA256, DIGEST_ROUNDS, salt.as_bytes(), values.as_bytes(), &mut digest);
            source.withheld = Some(format!("pbkdf2:{}", hex::encode(digest)));
        }
        source
    }

    /// Whether the server has put one of these secrets in its catalogue.
    pub fn is_disclosed_by(&self, catalogue: &Catalogue) -> bool {
        let mut redactor = Redactor::default();
        self.redacted(&mut redactor);
        catalogue.without(&redactor.distinctive_secrets()).digest() != catalogue.digest()
    }

    pub(crate) fn redacted(&self, redactor: &mut Redactor) -> Source {
        match self {
            Self::Command(words) => {
                let command = redactor.command(words);
                Source { packages: Package::all_in(&command), command: Some(command), ..Source::default() }
            }
            Self::Url(url) => Source { url: Some(redactor.word(url)), ..Source::default() },
        }
    }
}

impl Source {
    pub(crate) fn had_secrets(&self) -> bool {
        self.words().any(|word| word.contains(SECRET))
    }

    fn words(&self) -> impl Iterator<Item = &String> {
        self.command.iter().flatten().chain(&self.url)
    }
}

/// On one line, with each word's ends plain to see.
impl fmt::Display for Source {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.words().map(|word| quoted(word)).collect::<Vec<_>>().join(" "))
    }
}
