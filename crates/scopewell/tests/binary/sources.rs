//! Publishing from git and from the web, with servers on loopback.

use std::sync::Arc;

use serde_json::json;

use crate::harness::*;

fn git(installation: &Installation, arguments: &str) {
    let mut command = installation.program("git");
    command.args([
        "-C",
        "repo",
        "-c",
        "user.name=Test",
        "-c",
        "user.email=test@example.com",
        "-c",
        "commit.gpgsign=false",
    ]);
    assert!(command.args(arguments.split(' ')).output().unwrap().status.success(), "{arguments}");
}

fn found(report: &serde_json::Value) -> Vec<&str> {
    each(&report["found"], "uri")
}

#[test]
fn a_git_ref_is_published_without_redirects_or_submodules() {
    let elsewhere = Website::serving(|_| Answer::status(404));
    let modules = format!("[submodule \"m\"]\npath = docs/m\nurl = {}/m.git\n", elsewhere.origin);
    let installation = Installation::with(&[
        ("repo/docs/old.md", "Old."),
        ("repo/README.md", "Readme."),
        ("repo/docs/wip.md", "Draft."),
        ("repo/scopewell.toml", "exclude = ['docs/wip']"),
        ("repo/.gitmodules", &modules),
    ]);
    let submodule = format!("update-index --add --cacheinfo 160000,{},docs/m", "1".repeat(40));
    for step in [
        "init -q",
        "add .",
        &submodule,
        "commit -qm one",
        "tag v1",
        "mv docs/old.md docs/new.md",
        "commit -qm two",
        "update-server-info",
    ] {
        git(&installation, step);
    }
    let (repository, moved) = (installation.path("repo/.git"), format!("{}/r.git/info/refs", elsewhere.origin));
    let site = Website::serving(move |request| match request.path().strip_prefix("/r.git/") {
        Some(file) => {
            std::fs::read(repository.join(file)).map_or(Answer::status(404), |bytes| Answer::ok("text/plain", bytes))
        }
        None => Answer::status(302).header("location", &moved),
    });
    let publish = format!("publish --project p --dry-run {}", site.origin);
    assert_eq!(found(&installation.run(&format!("{publish}/r.git"))), ["docs://p/latest/en/new"]);
    assert_eq!(found(&installation.run(&format!("{publish}/r.git --ref v1"))), ["docs://p/latest/en/old"]);
    assert_eq!(
        found(&installation.run("publish --project p --dry-run repo --ref v1 --folder docs")),
        ["docs://p/latest/en/old"]
    );
    assert_has(installation.fail(&format!("{publish}/r.git --ref v9")), &["cannot fetch", "v9"]);
    assert_has(installation.fail(&format!("{publish}/r.git --ref=--upload-pack=x")), &["the ref must be"]);
    assert_has(installation.fail(&format!("{publish}/moved.git")), &["302"]);
    assert_eq!(elsewhere.requests().len(), 0);
}

#[test]
fn a_dead_link_in_llms_txt_is_skipped_and_no_other_host_is_contacted_or_given_the_token() {
    let elsewhere = Website::serving(|_| Answer::ok("text/markdown", "# Far"));
    let far = elsewhere.origin.clone();
    let site = Website::serving(move |request| match request.path() {
        "/llms.txt" => Answer::ok(
            "text/plain",
            format!(
                "# Site\r\n\r\n- [A](/a.md): first\r\n- [B](ar/b)\r\n- [Dead](/dead.md?signature=zeppelin)\r\n- [Far]({far}/far.md)\r\n- [Moved](/moved.md)\r\n"
            ),
        ),
        "/a.md" => Answer::ok("text/markdown", "# A\n\nA quokka."),
        "/ar/b" => Answer::ok("text/html; charset=utf-8", "<nav>Menu</nav><h1>التثبيت</h1>"),
        "/moved.md" => Answer::status(302).header("location", &format!("{far}/moved.md")),
        _ => Answer::status(404),
    });
    let installation = Installation::with(&[]);
    let publish = format!("publish --project p {}/llms.txt", site.origin);
    let report = installation.run(&publish);
    assert_eq!((report["pages"].as_u64(), elsewhere.requests().len()), (Some(2), 0));
    assert_has(&report["warnings"], &["/dead.md", "404", "/far.md", "/moved.md", "--allow-host"]);
    assert!(!report.to_string().contains("zeppelin"));
    let server = installation.serve("");
    let hits = server.client(&installation.key("--user u")).tool("search_pages", json!({"query": "quokka"}));
    assert_eq!(each(&hits["results"], "url"), [format!("{}/a.md", site.origin)]);

    let mut allowing = installation.command(&format!("{publish} --allow-host {}", elsewhere.origin));
    assert_has(
        String::from_utf8(allowing.env("SCOPEWELL_SOURCE_TOKEN", "t0ken").output().unwrap().stdout).unwrap(),
        &["Published 4 pages"],
    );
    assert_eq!(site.requests().last().unwrap().header("authorization"), "Bearer t0ken");
    assert_eq!(
        elsewhere.requests().iter().map(|request| request.header("authorization")).collect::<Vec<_>>(),
        ["", ""]
    );
}

#[test]
fn a_sitemap_is_followed_through_its_index_and_a_site_that_is_down_changes_nothing() {
    let is_down = Arc::new(std::sync::atomic::AtomicBool::new(false));
    let down = Arc::clone(&is_down);
    let site = Website::serving(move |request| match request.path() {
        "/sitemap.xml" => {
            Answer::ok("text/xml", "<sitemapindex><sitemap><loc>/pages.xml</loc></sitemap></sitemapindex>")
        }
        "/pages.xml" => Answer::ok(
            "text/xml",
            "<urlset><url><loc>/</loc></url><url><loc> /b/ </loc></url><url><loc>/c.html</loc></url></urlset>",
        ),
        path if path != "/" && down.load(std::sync::atomic::Ordering::Relaxed) => {
            Answer::status(503).header("retry-after", "0")
        }
        _ => Answer::ok("text/html", "<p>Text"),
    });
    let installation = Installation::with(&[]);
    let publish = format!("publish --project p {}/sitemap.xml", site.origin);
    installation.run(&publish);
    is_down.store(true, std::sync::atomic::Ordering::Relaxed);
    assert_has(installation.fail(&publish), &["2 of the 3 pages", "503"]);
    let server = installation.serve("");
    assert_eq!(
        server.client(&installation.key("--user u")).resources(),
        ["b", "c", "index"].map(|path| format!("docs://p/latest/en/{path}"))
    );
}

#[test]
fn a_dry_run_says_what_and_why_and_changes_nothing() {
    let installation = Installation::with(&HANDBOOK);
    let text = installation.show("publish handbook --project handbook --dry-run");
    assert_has(
        text,
        &[
            &format!("v2/en/staff/salaries.md -> {SALARIES} (members in staff)"),
            "v2/en/roadmap.md: it is a draft",
            "v2/ar/billing: missing",
        ],
    );
    assert_has(installation.fail("parity --project handbook"), &["no project handbook"]);
}

#[test]
fn parity_compares_languages_that_were_published_apart() {
    let installation = Installation::with(&[("en/a.md", "---\ngroups: [staff]\n---\nA"), ("ar/a.md", "نص")]);
    installation.run("publish en --project p");
    assert_eq!(installation.run("parity --project p"), json!({"parity": []}));
    installation.run("publish ar --project p");
    assert_has(
        String::from_utf8(installation.exit(1, "parity --project p").stdout).unwrap(),
        &["latest/ar/a: for members, but in en for members in staff"],
    );
}

#[test]
fn an_image_is_a_resource_for_its_pages_readers_alone() {
    let installation = Installation::with(&[
        ("d/a.md", "---\ngroups: [staff]\n---\n![Chart](chart.gif)"),
        ("d/b.md", "B"),
        ("d/chart.gif", "GIF89a"),
    ]);
    installation.run("publish d --project p");
    let server = installation.serve("");
    let (staff, other) =
        (server.client(&installation.key("--user s --group staff")), server.client(&installation.key("--user o")));
    let image = "docs://p/latest/en/a/@images/chart.gif";
    assert_has(staff.tool("get_page", json!({"uri": "docs://p/latest/en/a"})), &[image]);
    assert_eq!(
        staff.read(image).json["result"]["contents"],
        json!([{"uri": image, "mimeType": "image/gif", "blob": "R0lGODlh"}])
    );
    for uri in [image, "docs://p/latest/en/b/@images/chart.gif"] {
        assert_eq!(other.read(uri).text, other.read("docs://p/latest/en/never").text);
    }
}
