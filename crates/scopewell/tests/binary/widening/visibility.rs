//! Lowering the visibility, and returning to the one that an admin chose.

use super::*;

const HANDBOOK_PUBLISH: &str = "publish handbook --project handbook";

/// Publishes the handbook through its server with an author's key, and gives what that prints.
fn by_author<'a>(installation: &'a Installation, server: &'a Server) -> impl Fn(i32, &str) -> String + 'a {
    let author = installation.key("--user ci --role author");
    move |code, flags| installation.remotely(&server.origin, &author, code, &format!("{HANDBOOK_PUBLISH} {flags}"))
}

#[test]
fn taking_public_pages_offline_warns_and_stops_a_strict_publish_unless_it_was_asked_for() {
    let (installation, server) = handbook();
    let publish = by_author(&installation, &server);
    let warning = ["2 public pages go offline", "--visibility mixed"];
    publish(0, "--strict --visibility mixed");
    assert_has(publish(2, "--strict"), &warning);
    assert_has(installation.stop(&format!("{HANDBOOK_PUBLISH} --strict --widen")), &warning);
    assert_has(publish(0, "--dry-run"), &warning);
    assert!(server.anonymous("default").opens(INSTALL));
    assert_has(publish(0, "--strict --visibility members --json"), &warning);
    assert!(!server.anonymous("default").opens(INSTALL));
}

#[test]
fn an_author_returns_to_the_visibility_that_an_admin_chose_and_never_passes_it() {
    let (installation, server) = handbook();
    let publish = by_author(&installation, &server);
    assert_has(publish(0, "--json"), &["2 public pages go offline"]);
    // More publishes than there are past deployments kept.
    for edit in 0..7 {
        installation.write("handbook/v2/en/news.md", format!("# News {edit}"));
        publish(0, "");
    }
    assert_has(publish(0, "--visibility mixed"), &["its visibility rises from members to mixed", "v2/en/install"]);
    assert!(server.anonymous("default").opens(INSTALL));
    assert_has(publish(2, "--visibility public --widen"), &["only an admin can raise the visibility above mixed"]);
}

#[test]
fn an_admin_who_lowers_the_visibility_in_any_way_lowers_the_ceiling() {
    for way in ["publish", "publish one version", "promote", "rollback"] {
        let (installation, server) = handbook();
        let publish = by_author(&installation, &server);
        publish(0, "");
        publish(0, "--visibility mixed --version v2");
        match way {
            "publish" => installation.run(HANDBOOK_PUBLISH),
            "publish one version" => installation.run(&format!("{HANDBOOK_PUBLISH} --version v2")),
            "promote" => {
                let draft = installation.draft(&format!("{HANDBOOK_PUBLISH} --version v2"));
                publish(0, "--visibility mixed --version v2");
                installation.run(&format!("deployment promote {draft}"))
            }
            _ => installation.run("deployment rollback --project handbook --version v2"),
        };
        for version in ["v1", "v2"] {
            assert_has(publish(2, &format!("--visibility mixed --version {version}")), &["above members"]);
        }
    }
}

#[test]
fn an_admin_who_publishes_the_same_pages_at_the_lower_visibility_lowers_the_ceiling() {
    let (installation, server) = handbook();
    let publish = by_author(&installation, &server);
    publish(0, "");
    publish(0, "--visibility mixed --draft");
    assert_has(installation.show(HANDBOOK_PUBLISH), &["(unchanged)"]);
    assert_has(publish(2, "--visibility mixed --draft"), &["above members"]);
}
