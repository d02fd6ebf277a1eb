//! What a publish lists, and what stops a strict one.

use base64::prelude::{BASE64_STANDARD, Engine};
use scopewell_ingest::{Options, PackedSite, read_site};
use scopewell_scope::Visibility;
use serde_json::json;

use super::*;

fn upload_with(lists: &Value) -> Value {
    let page = json!({"path": "a", "title": "A", "headings": [], "text": "A"});
    let mut site = lists.clone();
    site["editions"] = json!([{"version": "v1", "language": "en", "pages": [["public", page]]}]);
    json!({"project": "raw", "content": {"site": site}})
}

#[test]
fn every_other_widening_goes_through_and_is_listed_and_stops_only_a_strict_publish() {
    let installation = published(&[
        ("site/a.md", "---\ngroups: [staff]\n---\n# A"),
        ("site/b.md", "---\ndraft: true\n---\n# B"),
        ("site/c.md", "---\nprivate: true\n---\n# C"),
    ]);
    for page in ["a", "b", "c"] {
        installation.write(&format!("site/{page}.md"), format!("# {page}"));
    }
    let publish = format!("{PUBLISH} --visibility mixed");
    let lines = [
        "latest/en: its visibility rises from members to mixed",
        "latest/en/a: its audience was members in staff, and becomes members",
        "latest/en/b: it was a draft or withheld",
    ];
    assert_has(installation.show(&format!("{publish} --dry-run")), &lines);
    for flags in ["--strict", "--strict --dry-run", "--strict --draft"] {
        assert_has(installation.stop(&format!("{publish} {flags}")), &lines);
    }
    let allowed = installation.run(&format!("{publish} --strict --widen --draft"));
    assert_eq!(widenings(&allowed), ["visibility", "audience a", "returned b", "returned c"]);
    assert_has(installation.show(&publish), &lines);
    assert_eq!(installation.run(&publish)["widened"], json!([]));
}

#[test]
fn a_strict_publish_passes_what_the_site_hides_and_stops_for_what_is_withheld() {
    let installation = Installation::with(&SITE);
    installation.write("site/later.md", "---\ndraft: true\n---\n# Later");
    let server = installation.serve("");
    let author = installation.key("--user ci --role author");
    let strict = format!("{PUBLISH} --strict");
    installation.run(&strict);
    installation.remotely(&server.origin, &author, 0, &strict);

    installation.write("site/odd.md", "---\nprivate: true\n---\n# Odd");
    for flags in ["", "--widen", "--draft", "--dry-run"] {
        let line = format!("{strict} {flags}");
        assert_has(installation.stop(&line), &["--strict", "odd.md: withheld"]);
        assert_has(installation.remotely(&server.origin, &author, 2, &line), &["odd.md: withheld"]);
        let printed: Value = serde_json::from_slice(&installation.exit(2, &format!("{line} --json")).stdout).unwrap();
        assert_eq!(each(&printed["error"]["causes"], "file"), ["odd.md"]);
    }
    assert_eq!(installation.run("deployment list")["deployments"].as_array().unwrap().len(), 1);
}

#[test]
fn widen_lets_a_strict_publish_past_a_rule_that_lost_its_pages() {
    let installation = published(&SITE);
    installation.rename("site/runbooks", "site/ops");
    installation.stop(&format!("{PUBLISH} --strict"));
    installation.run(&format!("{PUBLISH} --strict --widen"));
    assert_has(installation.stop(&format!("{PUBLISH} --strict")), &["`runbooks` matches no page"]);
}

#[test]
fn guesses_and_files_passed_over_are_reported_and_stop_a_strict_upload_while_advice_does_not() {
    let (installation, server) = handbook();
    let author = server.client(&installation.key("--user ci --role author"));
    for (list, kind, status) in [
        ("warnings", "advice", 200),
        ("warnings", "doubt", 409),
        ("guesses", "guess", 409),
        ("passed_over", "unread_document", 409),
        ("passed_over", "image_left_out", 409),
    ] {
        let mut upload = upload_with(&json!({list: [{"file": "named", "message": "why", "kind": kind}]}));
        assert_eq!(each(&author.operate("publish", upload.clone())[list], "file"), ["named"]);
        upload["strict"] = true.into();
        for dry_run in [false, true] {
            upload["dry_run"] = dry_run.into();
            let reply = author.ask("publish", &upload);
            assert!(reply.status == status && reply.text.contains("named"), "{kind}: {reply:?}");
        }
    }
}

#[test]
fn a_dry_run_shows_what_would_stop_and_needs_no_server_to_answer() {
    let installation = published(&SITE);
    let (server, down) = (installation.serve(""), Website::serving(|_| Answer::status(503)));
    let author = installation.key("--user ci --role author");
    let before = installation.run("deployment list");
    installation.rename("site/runbooks", "site/ops");
    let dry_run = format!("{PUBLISH} --dry-run");
    let stop = ["Would go live only with --widen", "the rule `runbooks`", "nothing was changed"];
    assert_has(installation.show(&dry_run), &stop);
    assert_has(installation.remotely(&server.origin, &author, 0, &format!("{dry_run} --widen")), &stop);
    assert_eq!(installation.run("deployment list"), before);
    assert!(each(&json!(installation.events("--user ci")), "method").contains(&"publish/preview"));

    assert_has(installation.remotely(&down.origin, &author, 0, &dry_run), &["ops/failover", "was not compared"]);
    assert_has(installation.remotely(&down.origin, &author, 2, &format!("{dry_run} --strict")), &["was not compared"]);
}

#[test]
fn a_warning_about_the_settings_is_not_pushed_out_of_sight() {
    let installation = Installation::with(&[("site/scopewell.toml", "exclude = ['absent']"), ("site/a.md", "# A")]);
    for number in 0..30 {
        installation.write(&format!("site/b{number}.md"), "---\nprivate: true\n---\n");
    }
    let said = String::from_utf8(installation.exit(0, PUBLISH).stderr).unwrap();
    assert_has(said, &["`absent` matches no page", "and 10 more"]);
}

#[test]
fn images_of_four_mebibytes_are_uploaded_read_and_deleted() {
    let installation = Installation::with(&[("site/a.md", "# A\n\n![One](0.gif) ![Two](1.gif) ![Three](2.gif)")]);
    let picture = |number: u8| [b"GIF89a".as_slice(), &vec![number; (4 << 20) - 6]].concat();
    for number in 0..3 {
        installation.write(&format!("site/{number}.gif"), picture(number));
    }
    let server = installation.serve("");
    let author = installation.key("--user ci --role author");
    installation.remotely(&server.origin, &author, 0, &format!("{PUBLISH} --strict"));
    let reply = server.client(&author).read("docs://p/latest/en/a/@images/2.gif");
    assert!(reply.json["result"]["contents"][0]["blob"] == BASE64_STANDARD.encode(picture(2)));

    for edit in 0..6 {
        installation.write("site/a.md", format!("# Edit {edit}"));
        installation.run(PUBLISH);
    }
    assert_eq!(installation.sql("SELECT COUNT(*) FROM images"), "0");
}

#[test]
fn an_image_over_the_limit_is_counted_and_a_dry_run_names_it() {
    let installation = Installation::with(&[("site/a.md", "# A\n\n![Huge](huge.gif)")]);
    installation.write("site/huge.gif", [b"GIF89a".as_slice(), &vec![0; 4 << 20]].concat());
    assert_has(installation.show(PUBLISH), &["Images over a limit: 1."]);
    assert_has(installation.show(&format!("{PUBLISH} --dry-run")), &["Images over a limit:\n", "huge.gif"]);
    assert_has(installation.stop(&format!("{PUBLISH} --strict")), &["huge.gif"]);
}

#[test]
fn an_upload_leaves_out_and_names_the_largest_images_that_it_has_no_room_for() {
    let installation = Installation::with(&[("site/a.md", "![Large](large.gif) ![Small](small.gif)")]);
    installation.write("site/large.gif", [b"GIF89a".as_slice(), &vec![0; 1 << 20]].concat());
    installation.write("site/small.gif", "GIF89a");
    let site = read_site(&installation.path("site"), &Options::default()).unwrap();
    assert!(PackedSite::pack(site.clone(), 2 << 20).site.passed_over.is_empty());

    let parcel = PackedSite::pack(site, 1 << 20);
    assert!(serde_json::to_vec(&parcel).unwrap().len() < 1 << 20);
    let site = parcel.unpack(Visibility::Members).unwrap();
    assert_eq!(each(&json!(site.passed_over), "file"), ["latest/en/a/@images/large.gif"]);
    assert_eq!(each(&json!(site.editions[0].pages[0].1.images), "name"), ["small.gif"]);
}
