//! Publishing a web site from its sitemap or its `llms.txt`, with servers on loopback.

mod failures;
mod lists;

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use serde_json::Value;

use crate::harness::*;

type Handler = Box<dyn FnMut(&Received) -> Answer + Send>;

/// A site whose answers a test can change, and the installation that publishes it.
struct Site {
    website: Website,
    handlers: Arc<Mutex<HashMap<String, Handler>>>,
    installation: Installation,
}

impl Site {
    /// It has these text files, and answers 404 for any other.
    fn with(files: &[(&str, &str)]) -> Self {
        let handlers = Arc::new(Mutex::new(HashMap::<String, Handler>::new()));
        let shared = Arc::clone(&handlers);
        let website = Website::serving(move |request| {
            shared.lock().unwrap().get_mut(request.path()).map_or(Answer::status(404), |handler| handler(request))
        });
        let site = Self { website, handlers, installation: Installation::with(&[]) };
        files.iter().for_each(|(path, text)| site.put(path, "text/plain", *text));
        site
    }

    fn answer(&self, path: &str, handler: impl FnMut(&Received) -> Answer + Send + 'static) {
        self.handlers.lock().unwrap().insert(path.to_owned(), Box::new(handler));
    }

    fn put(&self, path: &str, media_type: &'static str, body: impl Into<Vec<u8>>) {
        let body = body.into();
        self.answer(path, move |_| Answer::ok(media_type, body.clone()));
    }

    /// It asks to be tried again at once, so that no test waits.
    fn break_down(&self, path: &str) {
        self.answer(path, |_| Answer::status(503).header("retry-after", "0"));
    }

    fn command(&self, list: &str) -> String {
        format!("publish --project p {}{list}", self.website.origin)
    }

    fn publish(&self, list: &str) -> Value {
        self.installation.run(&self.command(list))
    }

    /// Each page of a dry run, as its path and its title.
    fn found(&self, list: &str) -> Vec<String> {
        let report = self.installation.run(&format!("{} --dry-run", self.command(list)));
        let pages = each(&report["found"], "uri").into_iter().zip(each(&report["found"], "title"));
        pages.map(|(uri, title)| format!("{} {title}", uri.trim_start_matches("docs://p/latest/en/"))).collect()
    }

    /// The text of every live page that a member may read.
    fn live_text(&self) -> String {
        let server = self.installation.serve("");
        let reader = server.client(&self.installation.key("--user reader"));
        reader.resources().iter().map(|uri| reader.read(uri).text).collect()
    }

    fn requests_for(&self, path: &str) -> Vec<Received> {
        self.website.requests().into_iter().filter(|request| request.path() == path).collect()
    }
}

fn sitemap(root: &str, links: &[&str]) -> String {
    format!("<{root}>{}</{root}>", String::from_iter(links.iter().map(|link| format!("<url><loc>{link}</loc></url>"))))
}
