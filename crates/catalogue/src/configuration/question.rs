//! What a person is shown before anything is started. All that came from the file is quoted, and has no secret.

use scopewell_client::Target;

use super::{Configuration, Entry, Launch, Server};
use crate::secrets::{Redactor, SECRET, WITHHELD};
use crate::text::quoted;

impl Configuration {
    /// Each command that a review would start and each URL that it would contact, unless there are none.
    pub fn intentions(&self) -> Option<String> {
        self.intentions_for("review", self.servers.iter())
    }

    /// The same for some of its servers. `purpose` is a verb.
    pub(crate) fn intentions_for<'a>(
        &self,
        purpose: &str,
        servers: impl Iterator<Item = &'a Server>,
    ) -> Option<String> {
        let described: String = servers.filter_map(describe).collect();
        if described.is_empty() {
            return None;
        }
        let mut text =
            format!("To {purpose} {}, Scopewell would:\n{described}", quoted(&self.file.display().to_string()));
        if described.contains(SECRET) || described.contains(WITHHELD) {
            text += &format!(
                "\n{SECRET} and {WITHHELD} stand for values in the file. If it is not yours, read them there."
            );
        }
        Some(
            text + "\nA command runs with your privileges. A URL gets the values of the variables that are listed for it.",
        )
    }
}

fn describe(server: &Server) -> Option<String> {
    let (entry, launch) = (server.entry.as_ref()?, server.launch.as_ref().ok()?);
    let verb = if matches!(launch.target, Target::Http(_)) { "contact" } else { "start" };
    let mut text = format!("\n{verb} {}\n    {}\n", server.label(), server.source()?);
    for (what, words) in details(entry, launch) {
        if !words.is_empty() {
            text += &format!("    {what}: {}\n", words.iter().map(|word| quoted(word)).collect::<Vec<_>>().join(" "));
        }
    }
    Some(text)
}

/// A variable such as `NODE_OPTIONS` decides what runs as much as the command does, so values are shown too.
fn details(entry: &Entry, launch: &Launch) -> Vec<(&'static str, Vec<String>)> {
    let shown = |(name, value): (&String, &String)| format!("{name}={}", Redactor::default().named(name, value));
    let mut details = match &launch.target {
        Target::Http(_) => {
            let headers = entry.headers.iter();
            let headers = headers.map(|(name, value)| format!("{name}: {}", Redactor::default().header(name, value)));
            vec![("headers", headers.collect())]
        }
        Target::Command(program, _) => {
            let usual_folder = program.folder.as_ref().map(|folder| folder.display().to_string());
            vec![
                ("in", Vec::from_iter(entry.folder.clone().or(usual_folder))),
                ("environment", entry.environment.iter().map(|(name, value)| shown((name, value))).collect()),
                ("envFile", Vec::from_iter(entry.environment_file.clone())),
                ("set by that file", launch.names_in_file.clone()),
            ]
        }
    };
    details.push(("inputs", launch.input_defaults.iter().map(shown).collect()));
    details.push(("your variables", launch.variables.keys().cloned().collect()));
    details
}
