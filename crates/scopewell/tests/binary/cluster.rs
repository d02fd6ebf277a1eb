//! Several nodes on PostgreSQL behind nginx, and the faults that they must survive.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};

use serde_json::json;

use crate::harness::*;

struct Cluster {
    _balancer: Service,
    nodes: Vec<Server>,
    origin: String,
    installation: Installation,
}

impl Cluster {
    /// The nodes start at once, on an empty database, and share nothing else.
    fn start(postgres: &Postgres, config: &str) -> Self {
        let installation = Installation::on(Some(postgres.database()), &HANDBOOK);
        installation.write("nodes.toml", config);
        let (addresses, front) = ([(); 3].map(|()| format!("{}:17878", own_host())), format!("{}:18080", own_host()));
        let origin = format!("http://{front}");
        let nodes = std::thread::scope(|threads| {
            let starting = addresses.each_ref().map(|address| threads.spawn(|| node(&installation, address, &origin)));
            starting.map(|node| node.join().unwrap()).into()
        });
        installation.run("publish handbook --project handbook --visibility mixed");
        Self { _balancer: balancer(&installation.path(""), &front, &addresses), nodes, origin, installation }
    }

    fn bearing(&self, secret: &str) -> Client {
        Client::new(format!("{}/mcp", self.origin), Some(secret))
    }

    fn under_load(&self, harm: impl FnOnce(&Load)) {
        let key = self.installation.key("--user load");
        Load::during(&self.installation, &[(); 4].map(|()| self.bearing(&key.secret)), harm);
    }
}

fn node(installation: &Installation, address: &str, origin: &str) -> Server {
    installation.serve(&format!("--listen {address} --public-url {origin} --config nodes.toml --data node-{address}"))
}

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
