//! What callers with no credential can learn of tenants, and do to each other.

use serde_json::json;

use crate::harness::*;

/// It has only private pages. The tenant `default` has public ones.
const CLOSED: &str = "closed";
const INVENTED: &str = "absent";

fn with_closed_tenant() -> (Installation, Server) {
    let (installation, server) = handbook();
    installation.run(&format!("publish handbook --project handbook --tenant {CLOSED}"));
    assert!(server.client(&installation.key(&format!("--user u --tenant {CLOSED}"))).opens(INSTALL));
    (installation, server)
}

fn by_mcp(server: &Server, tenant: &str) -> Reply {
    server.anonymous(tenant).read(INSTALL)
}

fn by_reader_page(server: &Server, tenant: &str) -> Reply {
    server.get(&format!("/t/{tenant}/read/handbook/v2/en/install"))
}

fn session_at(server: &Server, tenant: &str) -> Client {
    server.anonymous(tenant).speaking(LEGACY).in_session()
}

/// All that a stranger is told at a tenant, but for its name. It ends `session`.
fn told_at(server: &Server, tenant: &str, session: &Client) -> Vec<String> {
    let client = server.anonymous(tenant);
    let streams = [client.try_listen(&json!({"resourceSubscriptions": [INSTALL]})), session.open_stream("GET", b"")];
    let replies = [
        by_mcp(server, tenant),
        by_reader_page(server, tenant),
        client.call("list_projects", json!({})),
        client.speaking(LEGACY).request("initialize", json!({"protocolVersion": LEGACY})),
        session.request("resources/subscribe", json!({"uri": INSTALL})),
        session.send("DELETE", b"").unwrap(),
        session.request("ping", json!({})),
    ];
    let mut told = Vec::new();
    for reply in replies {
        told.push(
            format!("{} {}{}", reply.status, reply.header("www-authenticate"), reply.text).replace(tenant, "NAME"),
        );
    }
    let [modern, legacy] = streams;
    told.push(format!("{:?}", modern.map(|stream| stream.next())));
    told.push(format!("{:?}", legacy.err()));
    told
}

#[test]
fn an_invented_tenant_answers_like_a_private_one_before_and_after_a_flood_of_either() {
    type Request = fn(&Server, &str) -> Reply;
    let floods: [(&str, Request); 4] =
        [(INVENTED, by_mcp), (CLOSED, by_mcp), (INVENTED, by_reader_page), (CLOSED, by_reader_page)];
    in_parallel(&floods, |(flooded, request)| {
        let (_installation, server) = with_closed_tenant();
        let [first_sessions, second_sessions] =
            [(); 2].map(|()| [CLOSED, INVENTED].map(|tenant| session_at(&server, tenant)));
        let compare = |moment: &str, [at_closed, at_invented]: &[Client; 2]| {
            let told = told_at(&server, CLOSED, at_closed).into_iter().zip(told_at(&server, INVENTED, at_invented));
            for (by_closed, by_invented) in told {
                assert_eq!(by_closed, by_invented, "{moment} a flood of {flooded}");
            }
            assert!(server.anonymous("default").opens(INSTALL));
            assert_eq!(by_reader_page(&server, "default").status, 200);
        };
        compare("before", &first_sessions);
        assert_eq!(by_mcp(&server, CLOSED).status, 200);
        for _ in 0..1001 {
            request(&server, flooded);
        }
        compare("after", &second_sessions);
        assert_eq!(by_mcp(&server, CLOSED).status, 401);
    });
}

#[test]
fn a_sessions_stream_ends_with_it_at_an_invented_tenant_as_at_a_private_one() {
    let (_installation, server) = with_closed_tenant();
    // A new stream looks at its session once unprompted. By the time that two others have ended, that is past.
    let sessions = [CLOSED, CLOSED, INVENTED].map(|tenant| session_at(&server, tenant));
    let streams = sessions.each_ref().map(|session| session.open_stream("GET", b"").unwrap());
    for (session, stream) in sessions.iter().zip(streams) {
        assert_eq!(session.send("DELETE", b"").unwrap().status, 204);
        assert_eq!(stream.next(), None);
    }
}

#[test]
fn an_address_that_begins_too_many_sessions_ends_its_own_oldest_and_nobody_elses() {
    let (installation, _) = handbook();
    installation.write("data/config.toml", "[server]\ntrusted_proxies = ['127.0.0.0/8']");
    let server = installation.serve("");
    let from = |address: &str| server.anonymous("default").header("x-forwarded-for", address).speaking(LEGACY);
    let (bystander, flooder) = (from("198.51.100.1"), from("198.51.100.2"));
    let (bystanders, oldest) = (bystander.in_session(), flooder.in_session());
    assert!(bystanders.opens(INSTALL) && oldest.opens(INSTALL));
    for _ in 0..1000 {
        flooder.in_session();
    }
    assert!(flooder.in_session().opens(INSTALL));
    assert_eq!(oldest.read(INSTALL).status, 404);
    assert_eq!(bystanders.read(INSTALL).status, 200, "another address's session was ended");
}

#[test]
fn expired_sessions_of_an_invented_tenant_are_swept_although_nobody_names_it_again() {
    let (installation, server) = handbook();
    let sessions = || installation.sql("SELECT COUNT(*) FROM sessions");
    session_at(&server, INVENTED);
    let living = session_at(&server, "default");
    server.stop();
    assert_eq!(sessions(), "2");
    installation.sql(&format!("UPDATE sessions SET expires_at = 1 WHERE tenant = '{INVENTED}'"));

    let server = installation.serve("");
    wait_until(|| sessions() == "1");
    assert!(living.at(server.anonymous("default").url).opens(INSTALL));
}

#[test]
fn a_read_is_in_its_own_tenants_log_though_the_tenant_was_asked_for_before_it_was_made() {
    let (installation, server) = handbook();
    for (tenant, request) in [("first", by_mcp as fn(&Server, &str) -> Reply), ("second", by_reader_page)] {
        request(&server, tenant);
        let logged_at_home = installation.events(&format!("--page {INSTALL}")).len();
        installation.run(&format!("publish handbook --project handbook --visibility mixed --tenant {tenant}"));
        assert_eq!(request(&server, tenant).status, 200);
        assert_eq!(installation.events(&format!("--tenant {tenant} --page {INSTALL}")).len(), 1, "{tenant}");
        assert_eq!(installation.events(&format!("--page {INSTALL}")).len(), logged_at_home, "{tenant}");
    }
}
