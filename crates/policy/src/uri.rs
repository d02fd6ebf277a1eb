//! One spelling for another server's URI. What two parsers could read differently is refused.

use percent_encoding::percent_decode_str;
use scopewell_egress::Destination;
use scopewell_page::invisible::reveal;
use scopewell_page::patterns;
use url::Url;

const MAX_URI_BYTES: usize = 4096;

patterns! {
    PARTS = r"\A([A-Za-z][A-Za-z0-9+.-]*):(?://([^/?#]*))?([^?#]*)(\?[^#]*)?\z";
    ESCAPE = r"%[0-9A-Fa-f]{2}";
    /// Some servers drop a segment's parameters or its last spaces, and some fold look-alikes into dots and slashes.
    WAY_OUT = r"(?:\A|[/:=&?])\.\.?[\s.]*(?:[/;&]|\z)|[\\․‥．／＼∕⁄﹒﹨]";
}

/// `is_pinned` says whether a URI's start, with its user or port, is one that the server's own catalogue has.
pub fn normalise(uri: &str, is_pinned: &dyn Fn(&str) -> bool) -> Result<String, &'static str> {
    let parts = PARTS.captures(uri).filter(|_| uri.len() <= MAX_URI_BYTES);
    let parts = parts.ok_or("it is not an absolute URI of at most 4096 bytes with no fragment")?;
    let [scheme, authority, path, query] =
        [1, 2, 3, 4].map(|number| parts.get(number).map_or("", |part| part.as_str()));
    let (scheme, slashes) = (scheme.to_ascii_lowercase(), if parts.get(2).is_some() { "//" } else { "" });
    let is_web = matches!(&*scheme, "http" | "https");
    let start =
        format!("{scheme}:{slashes}{}", if is_web { authority.to_ascii_lowercase() } else { authority.to_owned() });
    let decoded = percent_decode_str(uri).decode_utf8().map_err(|_| "it is not UTF-8")?;
    let place = format!("{authority}{path}").to_ascii_lowercase();
    let faults = [
        (ESCAPE.replace_all(uri, "").contains('%') || ESCAPE.is_match(&decoded), "it has a broken or double encoding"),
        (
            decoded.contains(char::is_control) || reveal(&decoded) != decoded || decoded.trim() != decoded,
            "it has a control character or an outer space",
        ),
        (["%2f", "%3f", "%23"].iter().any(|escape| place.contains(escape)), "it has an encoded separator"),
        (WAY_OUT.is_match(&decoded) || path.contains("//"), "it has a dot segment, an empty one or a backslash"),
        (authority.contains(['@', ':']) && !is_pinned(&start), "it has a user or a port"),
    ];
    if let Some((_, fault)) = faults.into_iter().find(|(is_there, _)| *is_there) {
        return Err(fault);
    }
    let plainly = |escape: &regex::Captures<'_>| match percent_decode_str(escape.get_match().as_str()).next() {
        Some(byte) if byte.is_ascii_alphanumeric() || b"-._~".contains(&byte) => char::from(byte).to_string(),
        _ => escape.get_match().as_str().to_ascii_uppercase(),
    };
    let plain = ESCAPE.replace_all(&format!("{start}{path}{query}"), plainly).into_owned();
    // Decoding may have uncovered a capital in a host.
    if plain == uri { Ok(plain) } else { normalise(&plain, is_pinned) }
}

/// The URL in one spelling, if it points at one of `hosts`.
pub(crate) fn url_at(hosts: &[Destination], text: &str) -> Option<String> {
    Url::parse(text).ok().filter(|url| Destination::of(url).is_ok_and(|place| hosts.contains(&place))).map(String::from)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_uri_becomes_one_or_is_refused() {
        let of = |uri| normalise(uri, &|start| start == "db://host:5432");
        for (spelling, plain) in [
            ("NOTES://north/%70lans", "notes://north/plans"),
            ("https://%45xample.COM/A%c3%a9?q=a%2fb", "https://example.com/A%C3%A9?q=a%2Fb"),
            ("file:///a/.hidden/b..c", "file:///a/.hidden/b..c"),
            ("db://host:5432/table", "db://host:5432/table"),
            ("urn:isbn:1", "urn:isbn:1"),
        ] {
            assert_eq!(of(spelling).as_deref(), Ok(plain));
        }
        #[rustfmt::skip]
        let bad = [
            "n://a/../b", "n://a/%2e%2E/b", "n://a/./b", "n://a/..;/b", "n://a/..", "n://a/.. /b", "n://../b", "n:../b",
            "n://a/b%2Fc", "n://a/%252e", "n://a/%", "n://a\\b", "n://a/%5Cb", "n://a//b", "n://u@a/b", "n://a:1/b", "n://a/b#c",
            "n://a/%00", "n://a/b\n", "n://a/\u{202E}", "n://a/%FF", "n://a/．．/b", "n://a?path=../b", "/etc", "n://a/b%20",
        ];
        bad.into_iter().for_each(|uri| assert!(of(uri).is_err(), "{uri:?}"));
    }
}
