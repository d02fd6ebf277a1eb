//! AsciiDoc files and Antora sites. Their parser runs in a copy of the binary, so only the binary can read them.

mod antora;
mod audiences;
mod text;

use serde_json::{Value, json};

use crate::harness::*;
use crate::reading::pieces;

/// A folder `site` that has been published as the project `p`.
struct Published {
    installation: Installation,
    report: Value,
    server: Server,
}

impl Published {
    fn of(files: &[(&str, &str)], flags: &str) -> Self {
        let installation = Installation::with(&[]);
        for (file, text) in files {
            installation.write(&format!("site/{file}"), text);
        }
        Self::within(installation, &format!("site {flags}"))
    }

    fn within(installation: Installation, source: &str) -> Self {
        let mut report = installation.run(&format!("publish {source} --project p --dry-run"));
        report["pages"] = installation.run(&format!("publish {source} --project p"))["pages"].take();
        let server = installation.serve("");
        Self { installation, report, server }
    }

    fn member(&self) -> Client {
        self.server.client(&self.installation.key("--user member"))
    }

    fn staff(&self) -> Client {
        self.server.client(&self.installation.key("--user staff --group staff"))
    }

    /// One line for each entry in a list of the report.
    fn listed(&self, list: &str) -> String {
        let entries = each(&self.report[list], "file").into_iter().zip(each(&self.report[list], "message"));
        entries.map(|(file, message)| format!("{file}: {message}\n")).collect()
    }
}

/// `place` is a version, a language and a path.
fn page(client: &Client, place: &str) -> Value {
    client.tool("get_page", json!({"uri": format!("docs://p/{place}")}))
}

fn text(client: &Client, place: &str) -> String {
    pieces(client, json!({"uri": format!("docs://p/{place}")})).concat()
}
