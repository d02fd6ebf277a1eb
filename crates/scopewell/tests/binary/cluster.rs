//! Several nodes on PostgreSQL behind nginx, and the faults that they must survive.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};

use serde_json::{Value, json};

use crate::harness::*;

#[test]
fn no_request_that_begins_after_any_of_a_thousand_revocations_is_served_on_any_node() {
    let cluster = Cluster::start(Postgres::shared(), "");
    let admins = Vec::from_iter((0..10).map(|tenant| {
        cluster.installation.run(&format!("publish handbook --project handbook --tenant t{tenant}"));
        cluster.bearing(&cluster.installation.key(&format!("--user admin --role admin --tenant t{tenant}")).secret)
    }));
    let [balanced, direct] = [vec![cluster.bearing("")], cluster.nodes.iter().map(|node| node.bearing("")).collect()];
    let with = |client: &Client, secret: &str| client.header("authorization", &format!("Bearer {secret}"));
    // The key that is about to be revoked, and whether that has returned.
    let current = Mutex::new((String::new(), false));
    let (is_over, after) = (AtomicBool::new(false), AtomicUsize::new(0));
    let late = std::thread::scope(|threads| {
        let racers = [(); 3].map(|()| {
            threads.spawn(|| {
                let mut late = 0;
                while !is_over.load(SeqCst) {
                    let (secret, is_revoked) = current.lock().unwrap().clone();
                    late += usize::from(with(&balanced[0], &secret).read(BILLING).status != 401 && is_revoked);
                    after.fetch_add(is_revoked.into(), SeqCst);
                }
                late
            })
        });
        let revoker = threads.spawn(|| {
            for admin in admins.iter().cycle().take(1000) {
                let key = admin.operate("key/create", json!({"user": "reader"}));
                let secret = key["secret"].as_str().unwrap();
                *current.lock().unwrap() = (secret.to_owned(), false);
                direct.iter().for_each(|node| assert_has(with(node, secret).read(BILLING).text, &["Invoices"]));
                admin.operate("key/revoke", json!({"id": key["id"]}));
                current.lock().unwrap().1 = true;
                direct.iter().for_each(|node| assert_eq!(with(node, secret).read(BILLING).status, 401));
            }
        });
        let revoked = revoker.join();
        is_over.store(true, SeqCst);
        revoked.unwrap();
        racers.map(|racer| racer.join().unwrap())
    });
    assert!(late == [0; 3] && after.load(SeqCst) > 0, "{late:?} of {after:?}");
    assert!(cluster.installation.run("audit verify")["chains"].as_u64().unwrap() >= 3);
}

#[test]
fn any_node_takes_any_request_of_a_session_and_a_publish_on_one_notifies_subscribers_on_all() {
    let cluster = Cluster::start(Postgres::shared(), "");
    let key = cluster.installation.key("--user reader");
    let session = cluster.bearing(&key.secret).speaking(LEGACY).in_session();
    (0..6).for_each(|_| assert!(session.opens(BILLING)));
    let mut streams = Vec::from_iter(cluster.nodes.iter().map(|node| node.client(&key).listen(&[BILLING])));
    streams.extend((0..3).map(|_| cluster.bearing(&key.secret).speaking(LEGACY).listen(&[BILLING])));

    cluster.installation.write("handbook/v2/en/billing.md", "# Billing\n\nInvoices come weekly.\n");
    let author = cluster.installation.key("--user ci --role author --project handbook");
    cluster.installation.remotely(
        &cluster.nodes[0].origin,
        &author,
        0,
        "publish handbook --project handbook --visibility mixed",
    );
    streams.iter().for_each(|stream| assert_eq!(stream.next_subject(), BILLING));
    cluster.installation.run(&format!("key revoke {}", key.id));
    streams.iter().for_each(|stream| assert_eq!(stream.next(), None));
    assert!(cluster.nodes.iter().all(|node| !cluster.installation.path(&format!("node-{}", node.address())).exists()));
}

#[test]
fn a_proof_that_one_node_has_taken_is_refused_by_the_others() {
    let (issuer, holder) = (Issuer::start(), Signer::new("holder"));
    let cluster = Cluster::start(Postgres::shared(), &issuer.config("corp", "tenant = 'default'"));
    let url = format!("{}/mcp", cluster.origin);
    let token = issuer.token(&cluster.nodes[0], json!({"aud": url, "cnf": {"jkt": holder.thumbprint()}}));
    let proof = holder.sign("dpop+jwt", &Signer::proof_claims(&url, &token));
    let statuses = cluster.nodes.iter().map(|node| {
        node.bearing("").header("authorization", &format!("DPoP {token}")).header("dpop", &proof).read(BILLING).status
    });
    assert_eq!(statuses.collect::<Vec<_>>(), [200, 401, 401]);
}

#[test]
fn a_killed_node_loses_no_event_and_serves_again_when_it_is_started() {
    let mut cluster = Cluster::start(Postgres::shared(), "");
    let victim = cluster.nodes.remove(0);
    let (address, key) = (victim.address().to_owned(), cluster.installation.key("--user other"));
    cluster.under_load(|load| {
        drop(victim);
        load.await_refusal();
        load.await_service();
        assert!(node(&cluster.installation, &address, &cluster.origin).client(&key).opens(BILLING));
    });
}

#[test]
fn while_postgresql_is_killed_nothing_is_served_and_then_every_node_resumes_by_itself() {
    let mut postgres = Postgres::start();
    let cluster = Cluster::start(&postgres, "");
    let key = cluster.installation.key("--user other");
    cluster.under_load(|load| {
        for _ in 0..2 {
            postgres.kill();
            for node in &cluster.nodes {
                assert!(node.client(&key).read(BILLING).status >= 500);
                wait_until(|| node.get("/readyz").status == 503);
                assert_eq!(node.get("/healthz").status, 200);
            }
            postgres.start_again();
            for node in &cluster.nodes {
                wait_until(|| node.get("/readyz").status == 200);
                assert!(node.client(&key).opens(BILLING));
            }
            load.await_service();
        }
    });
}

#[test]
fn a_node_that_is_cut_off_serves_nothing_holds_up_no_revocation_and_honours_it_on_its_return() {
    let postgres = Postgres::shared();
    let (url, direct) = (postgres.database(), format!("{}:15432", postgres.host));
    let (installation, cable) = (Installation::on(Some(url.clone()), &HANDBOOK), Cable::to(direct.clone()));
    installation.run("publish handbook --project handbook");
    let (key, doomed) = (installation.key("--user load"), installation.key("--user doomed"));
    let (far, near) = (
        installation.serve(&format!("--database-url {}", url.replace(&direct, &cable.address))),
        installation.serve(""),
    );
    assert!(far.client(&doomed).opens(BILLING));
    Load::during(&installation, &[(); 4].map(|()| far.client(&key)), |load| {
        cable.is_cut.store(true, SeqCst);
        installation.run(&format!("key revoke {}", doomed.id));
        assert!(near.client(&installation.key("--user other")).opens(BILLING));
        assert_eq!(far.client(&doomed).read(BILLING).status, 503);
        assert_eq!(far.get("/readyz").status, 503);
        cable.is_cut.store(false, SeqCst);
        load.await_service();
        assert_eq!(far.client(&doomed).read(BILLING).status, 401);
        wait_until(|| far.get("/readyz").status == 200);
    });
}

/// Two nodes in front of one guarded server.
struct Gateways {
    nodes: [Server; 2],
    _upstream: Fixture,
    installation: Installation,
}

impl Gateways {
    fn start() -> Self {
        let installation = Installation::on(Some(Postgres::shared().database()), &[]);
        let upstream = installation.fixture("fixture_server.py", &["http", "legacy"]);
        installation.run(&format!("pin --lock files.lock.json {}", upstream.url));
        let table = format!("[upstream.files]\nlock = 'files.lock.json'\nurl = '{}'\n", upstream.url);
        installation.write("nodes.toml", table + "[[upstream.files.allow]]\ntools = ['*']\nresources = ['*']\n");
        let nodes = ["a", "b"].map(|name| installation.serve(&format!("--config nodes.toml --data node-{name}")));
        Self { nodes, _upstream: upstream, installation }
    }

    /// One session of a new key's, as it is reached at each node.
    fn session(&self, user: &str) -> [Client; 2] {
        let urls = self.nodes.each_ref().map(|node| format!("{}/mcp/files", node.origin));
        let client = self.nodes[0].client(&self.installation.key(&format!("--user {user}")));
        let session = client.at(urls[0].clone()).able(json!({"elicitation": {}})).speaking(LEGACY).in_session();
        urls.map(|url| session.at(url))
    }
}

#[test]
fn a_confirmation_that_is_posted_to_another_node_completes_the_call_once_and_only_its_callers_counts() {
    let gateways = Gateways::start();
    let [at_a, at_b] = gateways.session("amal");
    let others = [gateways.session("amal"), gateways.session("badr")];
    let decline = json!({"action": "decline"});
    let write = |text: &str, answering: &Client, own_answer: &Value, others_answer: &Value| {
        let call = at_a.begin_call(json!({"name": "write", "arguments": {"text": text}}));
        let id = call.next().unwrap()["id"].take();
        for other in others.iter().flatten() {
            other.tell(json!({"id": id, "result": others_answer}));
        }
        // As from a client that was not sure that the first had arrived.
        for _ in 0..2 {
            answering.tell(json!({"id": id, "result": own_answer}));
        }
        call.next().unwrap()["result"]["content"][0]["text"].take()
    };
    assert_eq!(write("at a", &at_a, &confirmation(), &decline), "written");
    assert_eq!(write("at b", &at_b, &confirmation(), &decline), "written");
    assert_has(write("declined", &at_b, &decline, &confirmation()), &["did not confirm"]);
    assert_eq!(gateways.installation.read("writes.txt"), "at a\nat b\n");
}

#[test]
fn a_stream_that_is_opened_at_another_node_than_the_subscription_misses_no_update() {
    let gateways = Gateways::start();
    let [at_a, at_b] = gateways.session("amal");
    let resource = json!({"uri": "test://watched-resource"});
    at_a.result("resources/subscribe", resource.clone());
    let stream = at_b.open_stream("GET", b"").unwrap();
    at_b.result("tools/call", json!({"name": "touch", "arguments": resource}));
    assert_eq!(stream.next_subject(), resource["uri"]);
}

#[test]
fn a_cancellation_that_is_posted_to_another_node_ends_the_call_and_reaches_the_server() {
    let gateways = Gateways::start();
    let session = gateways.session("amal");
    for cancelling in &session {
        let call = session[0].begin_call(json!({"name": "wait", "_meta": {"progressToken": "mine"}}));
        assert_eq!(call.next().unwrap()["method"], "notifications/progress");
        cancelling.tell(json!({"method": "notifications/cancelled", "params": {"requestId": 1}}));
        assert_eq!(call.next(), None, "the call ran on");
        wait_until(|| std::fs::remove_file(gateways.installation.path("cancelled")).is_ok());
    }
}

#[test]
fn a_write_that_was_cancelled_at_any_node_does_not_run_though_it_is_then_confirmed() {
    let gateways = Gateways::start();
    let session = gateways.session("amal");
    let write = |text: &str, cancelling: Option<&Client>| {
        let call = session[0].begin_call(json!({"name": "write", "arguments": {"text": text}}));
        let id = call.next().unwrap()["id"].take();
        if let Some(cancelling) = cancelling {
            cancelling.tell(json!({"method": "notifications/cancelled", "params": {"requestId": 1}}));
        }
        session[0].tell(json!({"id": id, "result": confirmation()}));
        call.next()
    };
    assert!(write("wanted", None).is_some());
    for cancelling in session.iter().cycle().take(10) {
        assert_eq!(write("cancelled", Some(cancelling)), None);
    }
    assert_eq!(gateways.installation.read("writes.txt"), "wanted\n");
    let errors = gateways.installation.events("--user amal --outcome error");
    assert_eq!(each(&errors.into(), "detail"), ["cancelled"; 10]);
    assert_has(gateways.installation.show("audit query --user amal"), &["[elicitation/create]", "[upstream/result]"]);
}

#[test]
fn a_cancellation_that_comes_after_its_call_leaves_the_next_call_with_that_id() {
    let gateways = Gateways::start();
    let [at_a, at_b] = gateways.session("amal");
    at_b.tell(json!({"method": "notifications/cancelled", "params": {"requestId": 1}}));
    let call = at_a.begin_call(json!({"name": "write", "arguments": {"text": "later"}}));
    // It arrives by way of the database, as the cancellation would.
    at_b.tell(json!({"id": call.next().unwrap()["id"], "result": confirmation()}));
    assert_eq!(call.next().unwrap()["result"]["content"][0]["text"], "written");
}
