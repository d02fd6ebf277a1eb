//! A named model is fetched from a mirror on loopback, which serves the real files.

use std::path::PathBuf;

use walkdir::WalkDir;

use super::configure;
use crate::harness::*;

const WEIGHTS: &str = "model.safetensors";

fn real_file(path: &str) -> Vec<u8> {
    std::fs::read(models_folder().join(path.trim_start_matches('/'))).unwrap()
}

/// It serves the weights as `change` leaves them.
fn mirror(change: fn(&mut Vec<u8>)) -> Website {
    Website::serving(move |request| {
        let mut bytes = real_file(request.path());
        if request.path().ends_with(WEIGHTS) {
            change(&mut bytes);
        }
        Answer::ok("application/octet-stream", bytes)
    })
}

fn fetch_from(installation: &Installation, origin: &str, more: &str) {
    configure(installation, &format!("model = 'sentence-transformers/{SMALL_MODEL}'\nmirror = '{origin}'\n{more}"));
}

/// The files of more than a megabyte among the fetched models.
fn large_files(installation: &Installation) -> Vec<PathBuf> {
    let files = WalkDir::new(installation.path("data/models")).into_iter().flatten();
    files.filter(|file| file.metadata().unwrap().len() > 1 << 20).map(walkdir::DirEntry::into_path).collect()
}

#[test]
fn a_named_model_is_fetched_once_when_it_is_needed_and_again_where_it_was_damaged() {
    let hub = mirror(|_| ());
    let installation = Installation::on(None, &[]);
    fetch_from(&installation, &hub.origin, "");
    installation.key("--user reader");
    assert_has(installation.show("doctor"), &["warning  model:", "is not ready", "scopewell embed"]);
    assert!(hub.requests().is_empty());

    installation.run("embed");
    assert_eq!(hub.requests().len(), 6);
    assert_has(installation.show("doctor"), &["ok       model: sentence-transformers/all-MiniLM-L6-v2 is ready"]);
    installation.run("embed");
    assert_eq!(hub.requests().len(), 6);

    let [weights] = large_files(&installation).try_into().unwrap();
    let mut bytes = std::fs::read(&weights).unwrap();
    bytes[50_000_000] ^= 1;
    std::fs::write(&weights, bytes).unwrap();
    installation.run("embed");
    assert_eq!(hub.requests().len(), 7);
    assert!(hub.requests()[6].path().ends_with(WEIGHTS));
}

#[test]
fn a_download_that_is_wrong_cut_or_too_long_leaves_nothing_and_the_next_one_succeeds() {
    let installation = Installation::on(None, &[]);
    for (hub, cause) in [
        (Website::serving(|_| Answer::status(404)), "404"),
        (mirror(|bytes| bytes[50_000_000] ^= 1), "pinned digest"),
        (mirror(|bytes| bytes.truncate(2 << 20)), "pinned digest"),
        (mirror(|bytes| bytes.push(0)), "larger than"),
    ] {
        fetch_from(&installation, &hub.origin, "");
        assert_has(installation.fail("embed"), &["cannot fetch", cause]);
        assert_eq!(large_files(&installation), [] as [PathBuf; 0]);
    }
    fetch_from(&installation, &mirror(|_| ()).origin, "");
    installation.run("embed");
}

#[test]
fn a_download_follows_a_redirect_only_to_an_allowed_host() {
    let storage = mirror(|_| ());
    let target = storage.origin.clone();
    let hub = Website::serving(move |request| {
        Answer::status(302).header("location", &format!("{target}{}?signature=planted", request.path()))
    });
    let allowing = Installation::on(None, &[]);
    fetch_from(&allowing, &hub.origin, &format!("[egress]\nallow = ['{}']", storage.origin));
    allowing.run("embed");
    let fetched = storage.requests().len();

    let installation = Installation::on(None, &[]);
    fetch_from(&installation, &hub.origin, "");
    let refusal = installation.fail("embed");
    assert_has(&refusal, &["not an allowed destination", "`allow` in [egress]"]);
    assert!(!refusal.contains("planted"));
    assert_eq!(storage.requests().len(), fetched);
}
