//! Promise 1, on the wire: all that a reader is told is what a server that holds only their pages would tell them.

use std::collections::BTreeMap;

use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use serde_json::json;

use crate::harness::*;

/// Few, so that pages link to each other and hidden ones share words with visible ones.
const PATHS: &[&str] = &["a", "b", "c", "d", "e", "f"];
const WORDS: &[&str] = &["install", "proxy", "token", "billing", "retries", "مفتاح"];
const LANGUAGES: &[&str] = &["en", "ar"];
/// A public page that each publish changes. Its notification shows that the publish has been announced.
const MARKER: &str = "docs://handbook/v1/en/marker";
/// Of a session's subscriptions, and of a reader's streams.
const LIMIT: usize = 100;
/// Both servers have it, so that they cite the same addresses and take the same tokens.
const PUBLIC_URL: &str = "https://docs.example.com";

/// Each reader has the pages up to one of these.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
enum Audience {
    Public,
    Members,
    Staff,
    Board,
}

#[derive(Clone, Copy, Debug)]
enum Credential {
    None,
    Key,
    Token,
    /// A token of the built-in sign-in.
    Connected,
}

#[derive(Clone, Debug)]
struct Page {
    audience: Audience,
    text: String,
}

/// By language and path, as in `en/a`.
type Pages = BTreeMap<String, Page>;

const READERS: [(Credential, Audience); 4] = [
    (Credential::None, Audience::Public),
    (Credential::Key, Audience::Members),
    (Credential::Connected, Audience::Members),
    (Credential::Token, Audience::Staff),
];

fn pages(count: std::ops::Range<usize>) -> impl Strategy<Value = Pages> {
    let place = (select(LANGUAGES), select(PATHS)).prop_map(|(language, path)| format!("{language}/{path}"));
    let audience = select(&[Audience::Public, Audience::Members, Audience::Staff, Audience::Board][..]);
    let page = (audience, vec(select(WORDS), 2..9), vec(select(PATHS), 3)).prop_map(|(audience, words, links)| {
        let links = format!("[one]({}.md), [two]({}#part) and [three](/{})", links[0], links[1], links[2]);
        Page { audience, text: format!("# {}\n\n## Part\n\n{}. See {links}.\n", words[0], words.join(" ")) }
    });
    btree_map(place, page, count)
}

/// More public pages than a session may subscribe to, with hidden ones among them.
fn filler() -> Pages {
    let page = |number: usize| {
        let audience = if number % 20 == 19 { Audience::Board } else { Audience::Public };
        (format!("en/filler-{number:03}"), Page { audience, text: "# Filler\n".to_owned() })
    };
    (0..LIMIT + 21).map(page).collect()
}

fn uri_of(place: &str) -> String {
    format!("docs://handbook/v1/{place}")
}

/// The site as it is published four times: at first, after the edits, after a change to hidden pages, and unchanged.
fn history(first: &Pages, edits: &Pages, reach: Audience) -> [Pages; 4] {
    let mut first = first.clone();
    first.extend(filler());
    let mut edited = first.clone();
    edited.extend(edits.clone());
    let mut hidden_changed = edited.clone();
    hidden_changed.insert("en/secret".to_owned(), Page { audience: Audience::Board, text: "# Secret\n".to_owned() });
    for page in hidden_changed.values_mut().filter(|page| page.audience > reach) {
        page.text.insert_str(0, "# Renamed\n\n");
    }
    [first, edited, hidden_changed.clone(), hidden_changed]
}

/// These are all public, so that the second server cannot share a mistake in the decision.
fn only_those_within(reach: Audience, pages: &Pages) -> Pages {
    let own = pages.iter().filter(|(_, page)| page.audience <= reach);
    own.map(|(place, page)| (place.clone(), Page { audience: Audience::Public, ..page.clone() })).collect()
}

fn publish(installation: &Installation, round: usize, pages: &Pages) {
    for (place, Page { audience, text }) in pages {
        let front_matter = match audience {
            Audience::Public => "public: true",
            Audience::Members => "public: false",
            Audience::Staff => "groups: [staff]",
            Audience::Board => "groups: [board]",
        };
        // A page's weight places it in the navigation.
        let weight = text.len() % 7;
        installation
            .write(&format!("site/v1/{place}.md"), format!("---\n{front_matter}\nweight: {weight}\n---\n{text}"));
    }
    if pages.values().any(|page| page.audience == Audience::Board) {
        publish_hidden_source(installation, round);
    }
    installation.write("site/v1/en/marker.md", format!("---\npublic: true\n---\n# Marker\n\nRound {round}.\n"));
    installation.run("publish site --project handbook --visibility mixed --widen");
    std::fs::remove_dir_all(installation.path("site")).unwrap();
}

/// Its files have the names that the other pages link to. At first it is alone, in a version and language of its own.
fn publish_hidden_source(installation: &Installation, round: usize) {
    for path in PATHS {
        installation.write(&format!("board/{path}.md"), format!("# Round {round}\n\n{}\n", WORDS.join(" ")));
    }
    installation.write("board/scopewell.toml", format!("language = '{}'", LANGUAGES[(round + 1) % 2]));
    installation.run("publish board --project handbook --source board --group board --visibility public");
}

/// One server, one reader, and all that the reader has been told.
struct Observer {
    client: Client,
    told: Vec<String>,
}

impl Observer {
    fn note(&mut self, asked: &str, reply: &Reply) {
        self.told.push(format!("{asked}: {} {}", reply.status, reply.text));
    }

    fn read_everything(&mut self, uris: &[String]) {
        self.note("projects", &self.client.call("list_projects", json!({})));
        self.note("resources", &self.client.request("resources/list", json!({})));
        for word in WORDS {
            self.note(word, &self.client.call("search_pages", json!({"query": word})));
        }
        let searches = WORDS
            .iter()
            .map(|word| format!("?query={}", String::from_iter(url::form_urlencoded::byte_serialize(word.as_bytes()))));
        let homes = ["", "handbook/", "handbook/v1/en/", "handbook/v1/ar/", "handbook/latest/en/"].map(str::to_owned);
        for place in searches.chain(homes) {
            self.note(&place, &reader_page(&self.client, &place));
        }
        for uri in uris {
            self.note(uri, &self.client.call("get_page", json!({"uri": uri})));
            self.note(uri, &self.client.call("get_page", json!({"uri": format!("{uri}#part")})));
            let file = uri.replace("docs://handbook/", "") + ".md#part";
            self.note(uri, &self.client.call("search_pages", json!({"query": file})));
            self.note(uri, &reader_page(&self.client, uri.trim_start_matches("docs://")));
        }
    }

    fn subscribe(&mut self, uris: &[String]) -> Client {
        let session = self.client.speaking(LEGACY).in_session();
        for uri in uris {
            self.note(uri, &session.request("resources/subscribe", json!({"uri": uri})));
        }
        session
    }

    /// A stream of each era, on the list, the marker and those of these pages that the reader has.
    fn listen(&mut self, uris: &[String]) -> [Stream; 2] {
        let uris = [uris, &[MARKER.to_owned()]].concat();
        let modern = self.client.try_listen(&json!({"resourcesListChanged": true, "resourceSubscriptions": uris}));
        let modern = modern.unwrap();
        self.told.push(modern.next().unwrap().to_string());
        [modern, self.subscribe(&uris).open_stream("GET", b"").unwrap()]
    }

    fn pass_the_limits(&mut self) {
        let uris = Vec::from_iter(filler().keys().map(|place| uri_of(place)));
        self.subscribe(&uris);
        assert_has(self.told.last().unwrap(), &["unsubscribe from one"]);
        // Too many, although fewer than the limit are the reader's.
        let filter = json!({"resourceSubscriptions": uris[..=LIMIT]});
        self.note("too many pages", &self.client.request("subscriptions/listen", json!({"notifications": filter})));

        // A stream on nothing but a hidden page takes a place like any other.
        let filter = json!({"resourceSubscriptions": [uri_of("en/filler-019")]});
        let streams = Vec::from_iter((0..=LIMIT).map(|_| self.client.try_listen(&filter)));
        let refusals = Vec::from_iter(streams.iter().map(|stream| stream.as_ref().err()));
        assert_eq!(refusals[LIMIT], Some(&429));
        self.told.push(format!("{refusals:?}"));
    }
}

/// Adds what a stream says up to the marker's notification, or its end.
fn hear_until_marker(stream: &Stream, heard: &mut Vec<String>) {
    while let Some(message) = stream.next() {
        if message["params"]["uri"] == MARKER {
            return;
        }
        heard.push(message.to_string());
    }
    heard.push("closed".to_owned());
}

/// What a new server tells a reader while `history` is published. The reader never loses a page in `kept`.
fn told(issuer: &Issuer, reader: (Credential, Audience), history: &[Pages; 4], kept: &[String]) -> Vec<String> {
    let installation = Installation::with(&[("data/config.toml", &issuer.config("corp", "tenant = 'default'"))]);
    publish(&installation, 0, &history[0]);
    installation.run("gaps on");
    let server = installation.serve(&format!("--sign-in --public-url {PUBLIC_URL}"));
    let groups = if reader.1 == Audience::Staff { json!(["Payroll"]) } else { json!([]) };
    let client = match reader.0 {
        Credential::None => server.anonymous("default"),
        Credential::Key => server.client(&installation.key("--user reader")),
        Credential::Connected => server.bearing(&token_behind(&server.origin, &installation.key("--user reader"))),
        Credential::Token => issuer.client(&server, json!({"aud": format!("{PUBLIC_URL}/mcp"), "groups": groups})),
    };
    let mut observer = Observer { client, told: Vec::new() };
    assert!(observer.client.opens(MARKER));

    // Someone who has every page reads first, so that hidden pages are in every cache.
    let owner = server.client(&installation.key("--user owner --group staff,board"));
    owner.search(&WORDS.join(" "));
    observer.read_everything(&every_uri());

    let streams = Vec::from_iter(observer.listen(kept).into_iter().chain(observer.listen(&every_uri())));
    let mut heard = vec![Vec::new(); streams.len()];
    for (round, pages) in history.iter().enumerate().skip(1) {
        publish(&installation, round, pages);
        for (stream, heard) in streams.iter().zip(&mut heard) {
            hear_until_marker(stream, heard);
        }
    }
    observer.told.extend(heard.iter().map(|heard| heard.join("\n")));
    observer.read_everything(&every_uri());
    observer.pass_the_limits();
    observer.told
}

fn every_uri() -> Vec<String> {
    LANGUAGES.iter().flat_map(|language| PATHS.iter().map(move |path| uri_of(&format!("{language}/{path}")))).collect()
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2, rng_seed: RngSeed::Fixed(1), max_shrink_iters: 0, failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn hidden_pages_have_no_effect_on_replies_reader_pages_streams_or_limits(first in pages(7..11), edits in pages(4..8)) {
        let issuer = Issuer::start();
        in_parallel(&READERS, |&reader| compare(&issuer, reader, &first, &edits));
    }
}

fn compare(issuer: &Issuer, reader: (Credential, Audience), first: &Pages, edits: &Pages) {
    let whole = history(first, edits, reader.1);
    let own = whole.each_ref().map(|pages| only_those_within(reader.1, pages));
    // Losing a page ends a stream, so some streams leave those out and live to the end.
    let mut kept = every_uri();
    for lost in own[0].keys().filter(|place| !own[1].contains_key(*place)) {
        kept.retain(|uri| *uri != uri_of(lost));
    }
    let (actual, expected) = (told(issuer, reader, &whole, &kept), told(issuer, reader, &own, &kept));
    for (actual, expected) in actual.iter().zip(&expected) {
        assert_eq!(actual, expected, "{reader:?}");
    }
    assert_eq!(actual.len(), expected.len());
}
