//! Promise 1: a reader's replies are byte for byte those of a server that holds only their pages.
#![cfg(test)]

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::{Arc, LazyLock};

use proptest::collection::{btree_map, btree_set, vec};
use proptest::sample::{select, subsequence};
use proptest::test_runner::RngSeed;
use scopewell_embedding::Model;
use scopewell_gate::{Caller, Incoming};
use scopewell_page::{Edition, Origin, Page, Site};
use scopewell_scope::{Audience, KeyLimits, Limit, Tenant, Tool, Visibility};
use scopewell_server::{Config, Node};
use scopewell_store::{Actor, Extent, KeyRequest, Publication, SecretDigest, Source, Store, StoreOptions};
use serde_json::{Value, json};

use proptest::prelude::*;

#[path = "../../scopewell/tests/binary/harness/models.rs"]
#[expect(dead_code, reason = "the tests of the binary use the rest")]
mod models;

static MODEL: LazyLock<Arc<Model>> =
    LazyLock::new(|| Arc::new(Model::open(models::model_folder(models::RECOMMENDED_MODEL)).unwrap()));

const PROJECTS: &[&str] = &["alpha", "beta"];
const VERSIONS: &[&str] = &["v1", "v2", "latest"];
const LANGUAGES: &[&str] = &["en", "ar"];
const GROUPS: &[&str] = &["staff", "legal", "eu"];
/// Few, so that hidden pages share them with visible ones. Some are one slip of the finger from another.
const WORDS: &[&str] = &[
    "install",
    "installing",
    "instal",
    "proxy",
    "token",
    "tokens",
    "tokne",
    "billing",
    "maxRetries",
    "max_rpm",
    "retries",
    "the",
    "الإعدادات",
    "اعدادات",
    "والكتاب",
    "كتاب",
    "مفتاح",
    "設定方法",
    "بروكسي",
    "proxytoken",
];

/// To a file, a route, a URL or an alias, in the page's own edition or another. Many pages share each alias.
const LINK: &str = r"\[a\]\((\.\./[ab]/[a-z]\.md|/(v[12]/)?(en/|ar/)?[ab]/[a-z]|https://(alpha|beta)\.example/v[12]/en/[ab]/[a-z]|/was/[a-z])(#proxy)?\) ";

/// Project, version, language and path.
type Place = (&'static str, &'static str, &'static str, String);
type Names = Vec<&'static str>;

#[derive(Clone, Debug)]
struct Document {
    /// `None` is public. Otherwise a member needs a group of each set.
    groups: Option<Vec<BTreeSet<&'static str>>>,
    title: String,
    text: String,
}

/// An empty list of projects, versions or languages is no limit.
#[derive(Clone, Debug)]
struct Reader {
    has_key: bool,
    projects: Names,
    versions: Names,
    languages: Names,
    groups: Names,
    tools: Vec<Tool>,
}

impl Reader {
    /// The rule as the manual states it, written without the product's own decision code.
    fn may_read(&self, (project, version, language, _): &Place, document: &Document) -> bool {
        let within = |named: &Names, name| named.is_empty() || named.contains(name);
        let mut sets = document.groups.iter().flatten();
        let in_groups = sets.all(|set| self.groups.iter().any(|group| set.contains(group)));
        if self.has_key {
            within(&self.projects, project)
                && within(&self.versions, version)
                && within(&self.languages, language)
                && in_groups
        } else {
            document.groups.is_none()
        }
    }
}

fn words(most: usize) -> impl Strategy<Value = String> + Clone {
    vec(select(WORDS), 1..most).prop_map(|words| words.join(" "))
}

/// Of a few pages, or of `many`.
fn corpus(many: Range<usize>) -> impl Strategy<Value = BTreeMap<Place, Document>> {
    // Most pages fall in one place, so that it has more of them than a search ranks twice or a list shows at once.
    let mostly_first = |names: &'static [&'static str]| prop_oneof![4 => Just(names[0]), 1 => select(names)];
    let place = (mostly_first(PROJECTS), mostly_first(VERSIONS), mostly_first(LANGUAGES), "[ab]/[a-z]{1,2}");
    let text = vec((words(3), words(25), vec(LINK, 0..5)), 1..4).prop_map(|sections| {
        let section =
            |(heading, body, links): &(_, _, Vec<String>)| format!("## {heading}\n\n{body}\n\n{}\n\n", links.concat());
        sections.iter().map(section).collect::<String>()
    });
    let groups = proptest::option::weighted(0.7, vec(btree_set(select(GROUPS), 0..3), 0..3));
    let document = (groups, words(4), text).prop_map(|(groups, title, text)| Document { groups, title, text });
    prop_oneof![btree_map(place.clone(), document.clone(), 1..15), btree_map(place, document, many)]
}

fn reader() -> impl Strategy<Value = Reader> {
    let some = |names: &'static [&'static str]| subsequence(names, 0..=names.len());
    let tools = prop_oneof![4 => Just(Vec::new()), 1 => subsequence(Tool::ALL, 1..4)];
    (proptest::bool::weighted(0.8), some(PROJECTS), some(VERSIONS), some(LANGUAGES), some(GROUPS), tools).prop_map(
        |(has_key, projects, versions, languages, groups, tools)| Reader {
            has_key,
            projects,
            versions,
            languages,
            groups,
            tools,
        },
    )
}

fn requests(corpus: &BTreeMap<Place, Document>, queries: &[String]) -> Vec<(&'static str, Value)> {
    let call = |tool: &str, arguments| ("tools/call", json!({"name": tool, "arguments": arguments}));
    let prompt = |name: &str, arguments| ("prompts/get", json!({"name": name, "arguments": arguments}));
    let mut requests = vec![call("list_projects", json!({}))];
    requests.extend(
        ["tools/list", "prompts/list", "resources/list", "resources/templates/list"].map(|method| (method, json!({}))),
    );
    requests.extend(queries.iter().map(|query| call("search_pages", json!({"query": query, "limit": 20}))));

    let optional = |names: &'static [&'static str]| names.iter().map(Some).chain([None]);
    let selectors = optional(PROJECTS).flat_map(|project| {
        optional(VERSIONS)
            .flat_map(move |version| optional(LANGUAGES).map(move |language| (project, version, language)))
    });
    for ((project, version, language), query) in selectors.zip(queries.iter().cycle()) {
        requests.push(call("list_pages", json!({"project": project, "version": version, "language": language})));
        requests.push(call(
            "search_pages",
            json!({"query": query, "project": project, "version": version, "language": language}),
        ));
    }
    requests.extend(queries.iter().map(|query| prompt("answer_from_docs", json!({"question": query}))));
    requests.extend(PROJECTS.iter().map(|project| {
        prompt("compare_versions", json!({"project": project, "from": VERSIONS[0], "to": VERSIONS[1]}))
    }));
    let reference = json!({"type": "ref/resource", "uri": "docs://{project}/{version}/{language}/{+path}"});
    for name in ["project", "version", "language", "path"] {
        requests.push(("completion/complete", json!({"ref": reference, "argument": {"name": name, "value": ""}})));
    }
    for (project, version, language, path) in corpus.keys().step_by(corpus.len() / 15 + 1) {
        let uri = json!({"uri": format!("docs://{project}/{version}/{language}/{path}")});
        requests.extend([call("get_page", uri.clone()), prompt("explain_page", uri.clone()), ("resources/read", uri)]);
        let url = format!("https://{project}.example/{version}/{language}/{path}#proxy");
        requests.push(call("search_pages", json!({"query": if path.starts_with('a') { &url } else { path }})));
    }
    requests
}

fn parsed<T: std::str::FromStr<Err: std::fmt::Debug> + Ord>(
    names: impl IntoIterator<Item = impl AsRef<str>>,
) -> BTreeSet<T> {
    names.into_iter().map(|name| name.as_ref().parse().unwrap()).collect()
}

fn page_at((project, version, language, path): &Place, title: &str, text: &str) -> Page {
    let mut page = Page::new(path.parse().unwrap(), title.to_owned(), text.to_owned());
    let route = format!("{version}/{language}/{path}");
    page.url = Some(format!("https://{project}.example/{route}"));
    let route = Origin::without_version(&route, &version.parse().unwrap());
    let aliases = vec![format!("was/{}", path.chars().last().unwrap())];
    page.origin =
        Some(Box::new(Origin { file: format!("{route}.md"), route: Some(route), aliases, ..Origin::default() }));
    page
}

fn publish(store: &Store, actor: &Actor, corpus: &BTreeMap<Place, Document>) {
    let pages: Vec<_> = corpus.iter().collect();
    for project in pages.chunk_by(|(a, _), (b, _)| a.0 == b.0) {
        let editions = project.chunk_by(|(a, _), (b, _)| (a.1, a.2) == (b.1, b.2)).map(|edition| {
            let pages = edition.iter().map(|(place, Document { groups, title, text })| {
                let audience = groups
                    .as_ref()
                    .map_or(Audience::Public, |sets| Audience::Members(sets.iter().map(parsed).collect()));
                (audience, page_at(place, title, text))
            });
            let (_, version, language, _) = edition[0].0;
            Edition {
                version: version.parse().unwrap(),
                language: language.parse().unwrap(),
                pages: pages.collect(),
                kept: Vec::new(),
                withheld: Default::default(),
                rules: Vec::new(),
            }
        });
        // One project declares defaults, which a reader may not have.
        let name = project[0].0.0;
        let (default_version, main_language) =
            (name == "beta").then(|| ("v2".parse().unwrap(), "ar".parse().unwrap())).unzip();
        let site = Site { editions: editions.collect(), default_version, main_language, ..Site::default() };
        let project = &name.parse().unwrap();
        let publication = Publication {
            progress: &Default::default(),
            project,
            site: &site,
            visibility: Visibility::Mixed,
            source: Source::named(b""),
            mirror: false,
            is_draft: false,
            terms: Default::default(),
        };
        store.publish(actor, &publication).unwrap();
    }
}

/// What a new server that holds `corpus` replies to `reader`, with every cursor followed.
async fn replies(
    corpus: &BTreeMap<Place, Document>,
    reader: &Reader,
    requests: &[(&str, Value)],
    model: Option<&Arc<Model>>,
) -> Vec<String> {
    let folder = tempfile::tempdir().unwrap();
    let store = Arc::new(Store::open(folder.path(), StoreOptions::default()).unwrap());
    let actor = Actor::new(Tenant::default(), "operator".to_owned(), "test");
    publish(&store, &actor, corpus);
    if let Some(model) = model {
        let everything = Extent { tenant: &actor.tenant, project: None, version: None };
        store.embed(everything, model, &Default::default()).unwrap();
    }

    let limits = KeyLimits {
        projects: Limit::all_unless_named(parsed(&reader.projects)),
        versions: Limit::all_unless_named(parsed(&reader.versions)),
        languages: Limit::all_unless_named(parsed(&reader.languages)),
        groups: parsed(&reader.groups),
        tools: Limit::all_unless_named(reader.tools.clone()),
        ..KeyLimits::default()
    };
    let holder_of = |user: &str, limits| {
        let request = KeyRequest {
            user: user.parse().unwrap(),
            client: None,
            limits,
            environment: Config::default().environment(),
            lifetime: jiff::SignedDuration::from_hours(1),
            rotation_interval: jiff::SignedDuration::from_hours(1),
        };
        Caller::Key { secret: SecretDigest::of(&store.create_key(&actor, &request).unwrap().secret), endpoint: None }
    };
    let owner = holder_of("owner", KeyLimits { groups: parsed(GROUPS), ..KeyLimits::default() });
    let anonymous = Caller::Anonymous { tenant: Tenant::default(), address: [127, 0, 0, 1].into() };
    let caller = if reader.has_key { holder_of("reader", limits) } else { anonymous };
    let mut config = Config::default();
    config.server.rate_limit = "off".parse().unwrap();
    let node = Node::start(store, Tenant::default(), &config, model.cloned());

    let mut replies = Vec::new();
    for (method, mut params) in requests.iter().cloned() {
        loop {
            let message = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).to_string();
            // Someone who sees everything asks first, so that hidden pages are in every cache.
            node.gate.handle(Incoming::new(owner.clone(), node.main_backend(), message.as_bytes())).await;
            let outgoing =
                node.gate.handle(Incoming::new(caller.clone(), node.main_backend(), message.as_bytes())).await;
            assert_eq!(outgoing.status, 200, "{outgoing:?}");
            let reply: Value = serde_json::from_str(outgoing.body.as_ref().unwrap()).unwrap();
            replies.push(format!("{message}\n{}", outgoing.body.unwrap()));
            match (reply.pointer("/result/nextCursor"), reply.pointer("/result/structuredContent/nextCursor")) {
                (Some(cursor), _) => params["cursor"] = cursor.clone(),
                (_, Some(cursor)) => params["arguments"]["cursor"] = cursor.clone(),
                _ => break,
            }
        }
    }
    replies
}

/// Gives what the reader was told.
fn compare(
    corpus: &BTreeMap<Place, Document>,
    reader: &Reader,
    queries: &[String],
    model: Option<&Arc<Model>>,
) -> Vec<String> {
    // The second server has no audiences and its reader no limits, so it cannot share a mistake in the decision.
    let visible = corpus.iter().filter(|(place, document)| reader.may_read(place, document));
    let theirs =
        visible.map(|(place, document)| (place.clone(), Document { groups: None, ..document.clone() })).collect();
    let unlimited = Reader { projects: vec![], versions: vec![], languages: vec![], groups: vec![], ..reader.clone() };

    let requests = requests(corpus, queries);
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let actual = runtime.block_on(replies(corpus, reader, &requests, model));
    let expected = runtime.block_on(replies(&theirs, &unlimited, &requests, model));
    for (actual, expected) in actual.iter().zip(&expected) {
        assert_eq!(actual, expected);
    }
    assert_eq!(actual.len(), expected.len());
    actual
}

fn seeded(cases: u32, max_shrink_iters: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        max_shrink_iters,
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

proptest! {
    #![proptest_config(seeded(40, 50))]

    #[test]
    fn hidden_pages_have_no_effect(corpus in corpus(100..350), reader in reader(), queries in vec(words(5), 12)) {
        compare(&corpus, &reader, &queries, None);
    }
}

proptest! {
    #![proptest_config(seeded(5, 0))]

    #[test]
    fn hidden_pages_have_no_effect_with_the_real_model(
        corpus in corpus(70..110).prop_filter("enough pages to hide some", |corpus| corpus.len() > 15),
        groups in subsequence(GROUPS, 0..3),
        mut queries in vec(words(5), 5),
    ) {
        let reader = Reader { has_key: true, projects: vec![], versions: vec![], languages: vec![], groups, tools: vec![] };
        prop_assert!(corpus.iter().any(|(place, document)| !reader.may_read(place, document)));
        // No page has a word of it, so any hit was found by its meaning.
        let by_meaning_alone = "monthly invoice payments";
        queries.push(by_meaning_alone.to_owned());
        let told = compare(&corpus, &reader, &queries, Some(&MODEL));
        prop_assert!(told.iter().any(|reply| reply.contains(by_meaning_alone) && reply.contains("passage")));
    }
}
