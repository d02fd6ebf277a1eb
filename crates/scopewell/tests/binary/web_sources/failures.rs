//! Publishing a site again: when it is unchanged, busy, broken in part, or has withdrawn a page.

use super::{Site, sitemap};
use crate::harness::*;

const LIST: &str = "/sitemap.xml";
const PAGES: [&str; 3] = ["/a.md", "/b.md", "/c.md"];

fn three_pages() -> Site {
    Site::with(&[(LIST, &sitemap("urlset", &PAGES)), ("/a.md", "Aardvark"), ("/b.md", "Badger"), ("/c.md", "Capybara")])
}

/// Answers 304 to a request that has the validator.
fn validate(site: &Site, path: &str, text: &str, (name, value): (&'static str, &'static str)) {
    let (text, condition) = (text.to_owned(), if name == "etag" { "if-none-match" } else { "if-modified-since" });
    site.answer(path, move |request| {
        if request.header(condition) == value {
            return Answer::status(304);
        }
        Answer::ok("text/plain", text.clone()).header(name, value)
    });
}

fn stored_copies(site: &Site) -> String {
    site.installation
        .sql("SELECT COUNT(*) FROM readings WHERE substr(bytes, 2, 6) IN ('copies', CAST('copies' AS BLOB))")
}

#[test]
fn an_unchanged_page_is_not_downloaded_again_and_a_failed_publish_leaves_no_validator() {
    const DATE: &str = "Wed, 01 Jan 2025 00:00:00 GMT";
    let site = three_pages();
    validate(&site, LIST, &sitemap("urlset", &PAGES), ("etag", "\"list\""));
    validate(&site, "/a.md", "Aardvark", ("etag", "\"1\""));
    validate(&site, "/b.md", "Badger", ("last-modified", DATE));
    site.publish(LIST);
    let report = site.publish(LIST);
    assert_eq!((report["pages"].as_u64(), report["versions"][0]["changed"].as_bool()), (Some(3), Some(false)));
    for (path, name, value) in [(LIST, "if-none-match", "\"list\""), ("/b.md", "if-modified-since", DATE)] {
        assert_eq!(Vec::from_iter(site.requests_for(path).iter().map(|request| request.header(name))), ["", value]);
    }

    validate(&site, "/a.md", "Anteater", ("etag", "\"2\""));
    site.answer("/c.md", |_| Answer::status(404));
    site.installation.fail(&format!("{} --strict", site.command(LIST)));
    site.publish(LIST);
    assert_eq!(site.requests_for("/a.md").last().unwrap().header("if-none-match"), "\"1\"");
    assert_has(site.live_text(), &["Anteater", "Badger"]);
}

#[test]
fn a_request_is_tried_again_unless_the_site_asks_for_too_long_a_wait() {
    let site = three_pages();
    let mut setbacks = vec![
        Answer::status(429).header("retry-after", "Wed, 01 Jan 2025 00:00:00 GMT"),
        Answer::status(503).header("retry-after", "0"),
        Answer::dropped(),
    ];
    site.answer("/a.md", move |_| setbacks.pop().unwrap_or(Answer::ok("text/plain", "Aardvark")));
    site.answer("/b.md", |_| Answer::status(429).header("retry-after", "86400"));
    let report = site.publish(LIST);
    assert_eq!(PAGES.map(|path| site.requests_for(path).len()), [4, 1, 1]);
    assert_eq!(report["pages"], 2);
    assert_has(&report["warnings"], &["/b.md", "429"]);
}

#[test]
fn a_failing_page_keeps_its_last_copy_and_one_that_is_gone_or_refused_does_not_come_back() {
    let site = three_pages();
    site.put("/login", "text/html", "<p>Sign in");
    let refusals: [fn() -> Answer; 3] =
        [|| Answer::status(410), || Answer::status(403), || Answer::status(302).header("location", "/login")];
    site.publish(LIST);
    site.put("/a.md", "text/plain", "Anteater");
    site.break_down("/c.md");
    assert_has(&site.publish(LIST)["warnings"], &["/c.md", "503", "last good copy"]);
    assert_has(site.live_text(), &["Anteater", "Capybara"]);
    for refusal in refusals {
        site.put("/c.md", "text/plain", "Capybara");
        assert_eq!(site.publish(LIST)["pages"], 3);
        site.answer("/c.md", move |_| refusal());
        assert_eq!(site.publish(LIST)["pages"], 2);
    }
    site.break_down("/c.md");
    assert_eq!(site.publish(LIST)["pages"], 2);
}

#[test]
fn a_list_that_fails_withdraws_none_of_its_pages() {
    let site = three_pages();
    site.put("/index.xml", "text/xml", sitemap("sitemapindex", &[LIST, "/more.xml"]));
    site.put("/more.xml", "text/xml", sitemap("urlset", &["/d.md"]));
    site.put("/d.md", "text/plain", "Dingo");
    site.publish("/index.xml");
    site.put("/more.xml", "text/html", "<!doctype html><p>Back soon");
    let report = site.publish("/index.xml");
    assert_eq!(report["pages"], 4);
    assert_has(&report["warnings"], &["/more.xml", "last good copy"]);

    site.installation.sql("DELETE FROM readings");
    assert_has(site.installation.fail(&site.command("/index.xml")), &["latest/en/d would be removed", "/more.xml"]);
    assert_has(site.live_text(), &["Dingo"]);
}

#[test]
fn through_a_server_a_failing_page_stops_the_publish_only_if_it_is_live_and_no_older_copy_returns() {
    let site = three_pages();
    let (server, admin) = (site.installation.serve(""), site.installation.key("--user admin --role admin"));
    let upload = |code| site.installation.remotely(&server.origin, &admin, code, &site.command(LIST));
    site.publish(LIST);
    site.put("/c.md", "text/plain", "---\ngroups: [staff]\n---\nCapybara");
    upload(0);
    site.break_down("/c.md");
    assert_has(upload(2), &["latest/en/c would be removed", "503"]);
    assert_has(site.installation.fail(&site.command(LIST)), &["latest/en/c would be removed"]);

    site.put(LIST, "text/xml", sitemap("urlset", &["/a.md", "/b.md", "/new.md"]));
    site.break_down("/new.md");
    assert_has(upload(0), &["Published 2 pages"]);
}

#[test]
fn copies_are_kept_only_of_live_pages() {
    let site = Site { installation: Installation::on(None, &[("other/a.md", "Other")]), ..three_pages() };
    validate(&site, "/c.md", "---\ndraft: true\n---\nCapybara", ("etag", "\"1\""));
    site.publish(LIST);
    site.put("/a.md", "text/plain", "Anteater");
    site.publish(LIST);
    assert_eq!(site.requests_for("/c.md")[1].header("if-none-match"), "");
    for change in ["deployment rollback --project p", "publish other --project p", "version retire latest --project p"]
    {
        site.publish(LIST);
        assert_eq!(stored_copies(&site), "1");
        site.installation.run(change);
        assert_eq!(stored_copies(&site), "0", "{change}");
    }
}
