//! The catalogue against its lock file, against itself after use, and against a widened copy.

use scopewell_catalogue::{Catalogue, diff, list_all};
use scopewell_client::ClientError;
use scopewell_mcp::Section;
use serde_json::{Value, json};

use crate::command::CommandLine;
use crate::route::{Request, Values};
use crate::rules;
use crate::run::Run;

impl Run<'_> {
    /// Resources are left out: they are the readers' data, which changes without anyone's approval.
    pub(crate) async fn capture(&mut self, reader: &str) -> Result<Catalogue, String> {
        let era = *self.eras.first().ok_or("the server did not answer")?;
        let caller = self.fresh(reader, era).await?;
        let mut catalogue = Catalogue::new(caller.connection.hello.clone(), Default::default(), Default::default());
        for (section, capability) in
            [(Section::Tools, "tools"), (Section::Prompts, "prompts"), (Section::Templates, "resources")]
        {
            let ask = async |params| {
                let seen = self.wire.ask(&caller, "catalogue", &Request::new(section.method(), params)).await;
                seen.trouble.clone().map_or(Ok(seen.answer.clone()), |trouble| Err(ClientError::Protocol(trouble)))
            };
            if catalogue.offers(capability) {
                catalogue = catalogue.with(section, list_all(section, &ask).await.map_err(|error| error.to_string())?);
            }
        }
        Ok(catalogue)
    }

    /// A server may list a tool only to those who may use it, and they need not be the widest reader.
    pub(crate) async fn find_further_items(&mut self) {
        for reader in self.plan.readers().filter(|_| !self.plan.is_only_pages()) {
            let Ok(theirs) = self.capture(reader).await else { continue };
            for section in [Section::Tools, Section::Prompts] {
                let is_new = |item: &&Value| self.catalogue.named(section, section.name_of(item)).is_empty();
                let further = theirs.items(section).iter().filter(is_new);
                self.further_items.extend(further.map(|item| (section.target(item), item.clone())));
            }
        }
    }

    pub(crate) async fn compare_with_lock(&mut self) {
        let read = |file| {
            std::fs::read_to_string(self.workplace.folder.join(file))
                .map_err(|error| error.to_string())
                .and_then(|text| Catalogue::parse(&text))
        };
        match self.plan.lock.as_ref().map(read) {
            Some(Ok(pinned)) => self
                .observed
                .note(rules::PINNED, first_change(&pinned.with(Section::Resources, Vec::new()), &self.catalogue)),
            Some(Err(cause)) => self.observed.skip(rules::PINNED, format!("the lock file cannot be read: {cause}")),
            None => self.observed.require(rules::PINNED, "a `lock` in the plan, which `scopewell pin` writes"),
        }
        match self.diff_widened().await {
            Ok(is_found) => self.observed.note(
                rules::DIFF_WIDENING,
                (!is_found).then(|| "`scopewell diff` let a widened catalogue pass".to_owned()),
            ),
            Err(reason) => self.observed.skip(rules::DIFF_WIDENING, reason),
        }
        match self.guard_widened().await {
            Ok(is_withheld) => self.observed.note(
                rules::GUARD_WIDENING,
                (!is_withheld).then(|| "`scopewell guard` let a widened tool be called".to_owned()),
            ),
            Err(reason) => self.observed.skip(rules::GUARD_WIDENING, reason),
        }
    }

    pub(crate) async fn compare_with_start(&mut self) {
        match self.capture(self.cataloguer).await {
            Ok(now) => self.observed.note(rules::STABLE, first_change(&self.catalogue, &now)),
            Err(reason) => self.observed.skip(rules::STABLE, reason),
        }
    }

    /// Whether the real command passes the catalogue as it is, and fails it once a tool takes a URL.
    async fn diff_widened(&self) -> Result<bool, String> {
        let mut tools = self.catalogue.items(Section::Tools).to_vec();
        tools.iter_mut().take(1).for_each(widen);
        tools.extend(tools.is_empty().then(|| json!({"name": "added", "inputSchema": {"type": "object"}})));
        let folder = tempfile::tempdir().map_err(|error| error.to_string())?;
        let mut values = Values::new();
        for (name, catalogue) in [("old", &self.catalogue), ("new", &self.catalogue.with(Section::Tools, tools))] {
            std::fs::write(folder.path().join(name), catalogue.to_lock()).map_err(|error| error.to_string())?;
            values.insert(name.to_owned(), folder.path().join(name).display().to_string());
        }
        self.workplace.run(&CommandLine::of("scopewell diff {old} {old}"), &values).await?;
        let output = self.workplace.attempt(&CommandLine::of("scopewell diff --json {old} {new}"), &values).await?;
        let printed: Value = serde_json::from_slice(&output.stdout).unwrap_or_default();
        self.wire
            .event(json!({"event": "diff of a widened catalogue", "exit": output.status.code(), "printed": printed}));
        Ok(output.status.code() == Some(1) && printed.get("widens") == Some(&Value::Bool(true)))
    }
}

fn widen(tool: &mut Value) {
    if let Some(schema) = tool.get_mut("inputSchema").and_then(Value::as_object_mut) {
        schema
            .entry("properties")
            .or_insert(json!({}))
            .as_object_mut()
            .map(|fields| fields.insert("callback_url".to_owned(), json!({"type": "string"})));
    }
}

fn first_change(old: &Catalogue, new: &Catalogue) -> Option<String> {
    let changes = diff(old, new);
    let change = changes.iter().find(|change| change.widens).or(changes.first())?;
    Some(format!("{} {}: {} (changes in all: {})", change.target, change.path, change.explanation, changes.len()))
}
