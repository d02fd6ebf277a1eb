//! `docs://{project}/{version}/{language}/{path}`, in exactly one spelling.

use std::fmt;
use std::str::FromStr;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use url::Url;

use crate::{Language, PagePath, Project, Version};

/// Longer than any valid URI, even with every byte of its path escaped.
const MAX_URI_BYTES: usize = 2048;

/// What RFC 6570 escapes in `{version}`.
const VERSION_ESCAPES: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// What RFC 3986 does not allow in a path.
#[rustfmt::skip]
const PATH_ESCAPES: &AsciiSet = &VERSION_ESCAPES
    .remove(b'/').remove(b':').remove(b'@').remove(b'!').remove(b'$').remove(b'&').remove(b'\'')
    .remove(b'(').remove(b')').remove(b'*').remove(b'+').remove(b',').remove(b';').remove(b'=');

/// The name of one page. It holds no tenant: that comes from the credential.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PageUri {
    pub project: Project,
    pub version: Version,
    pub language: Language,
    pub path: PagePath,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("not the canonical URI of a page")]
pub struct UriError;

impl FromStr for PageUri {
    type Err = UriError;

    /// Accepts only what [`fmt::Display`] writes. Whatever the URL parser tidied or ignored (dot segments,
    /// user info, a port, a query, needless escapes) makes the two differ, and is refused.
    fn from_str(text: &str) -> Result<Self, UriError> {
        parse_leniently(text).filter(|uri| uri.to_string() == text).ok_or(UriError)
    }
}

impl PageUri {
    /// For an operator's own typing, whose letters need no escapes. A client's URI has to be in the one strict form.
    pub fn as_typed(text: &str) -> Option<Self> {
        parse_leniently(text)
    }

    /// All but its scheme, as a web address ends.
    pub fn place(&self) -> String {
        self.to_string().split_off("docs://".len())
    }
}

fn parse_leniently(text: &str) -> Option<PageUri> {
    if text.len() > MAX_URI_BYTES {
        return None;
    }
    let url = Url::parse(text).ok()?;
    let decoded = percent_decode_str(url.path()).decode_utf8().ok()?;
    let mut parts = decoded.strip_prefix('/')?.splitn(3, '/');
    Some(PageUri {
        project: url.host_str()?.parse().ok()?,
        version: parts.next()?.parse().ok()?,
        language: parts.next()?.parse().ok()?,
        path: parts.next()?.parse().ok()?,
    })
}

impl fmt::Display for PageUri {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let version = utf8_percent_encode(self.version.as_str(), VERSION_ESCAPES);
        let path = utf8_percent_encode(self.path.as_str(), PATH_ESCAPES);
        write!(formatter, "docs://{}/{version}/{}/{path}", self.project, self.language)
    }
}

impl serde::Serialize for PageUri {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> serde::Deserialize<'de> for PageUri {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn a_uri_names_its_four_parts() {
        let uri: PageUri = "docs://shop/1.0%2Bb/pt-BR/guide/%D8%AF%20(new)".parse().unwrap();
        assert_eq!(
            [uri.project.as_str(), uri.version.as_str(), uri.language.as_str(), uri.path.as_str()],
            ["shop", "1.0+b", "pt-BR", "guide/د (new)"]
        );
    }

    #[test]
    fn every_other_spelling_is_refused() {
        assert!("docs://shop/v1/en/a/b".parse::<PageUri>().is_ok());
        for bad in [
            "file:///etc/passwd",
            "https://shop/v1/en/a/b",
            "DOCS://shop/v1/en/a/b",
            "docs://SHOP/v1/en/a/b",
            "docs://shop/v1/EN/a/b",
            "docs://shop/v1/en/x/../a/b",
            "docs://shop/v1/en/./a/b",
            "docs://shop/v1/en/x/%2e%2e/a/b",
            "docs://shop/v1/en/x/%2E%2E/a/b",
            "docs://shop/v1/en/a%2Fb",
            "docs://shop/v1%2Fen/a/b",
            "docs://shop/v1/en/a%252Fb",
            "docs://shop/v1/en/a\\b",
            "docs://shop/v1/en/a%5Cb",
            "docs://shop/v1/en/%61/b",
            "docs://shop/v1/en/a/b%00",
            "docs://shop/v1/en/a/\tb",
            "docs://shop/v1/en/a/b\n",
            " docs://shop/v1/en/a/b",
            "docs://shop/v1/en/a//b",
            "docs://shop/v1/en/a/b/",
            "docs://shop/v1/en/a/b?x",
            "docs://shop/v1/en/a/b#x",
            "docs://shop/v1/en/%FF",
            "docs://shop/v1/en/%d8%af",
            "docs://me@shop/v1/en/a/b",
            "docs://shop:80/v1/en/a/b",
            "docs://shop/v1/en",
            "docs:shop/v1/en/a/b",
        ] {
            assert_eq!(bad.parse::<PageUri>(), Err(UriError), "{bad:?}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 2000, ..ProptestConfig::default() })]

        #[test]
        fn every_page_has_a_uri_that_reads_back(
            project in "[a-z0-9][a-z0-9._-]{0,8}",
            version in "[ -~é]{1,6}",
            path in "[ -~دé😀/]{1,16}",
        ) {
            if let (Ok(version), Ok(path)) = (version.parse(), path.parse()) {
                let uri = PageUri { project: project.parse().unwrap(), version, language: Language::english(), path };
                prop_assert_eq!(uri.to_string().parse(), Ok(uri));
            }
        }
    }
}
