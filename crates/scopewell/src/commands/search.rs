use scopewell_scope::{Language, Limit, Project, Tool, Version};
use scopewell_server::{Caller, LocalReader, Node, Operation, Problem, Viewer, call_tool, runtime};
use scopewell_store::KeyId;
use serde_json::{Value, json};

use crate::administration::Administration;
use crate::context::Context;
use crate::output::remark;

#[derive(clap::Args)]
pub(crate) struct Search {
    /// Plain text. Put `--` before a query that begins with a dash
    #[arg(required = true)]
    query: Vec<String>,
    #[command(flatten)]
    reader: ReaderFlags,
    /// Search this language [default: the query's]
    #[arg(long)]
    language: Option<Language>,
    /// How many pages to show
    #[arg(long, default_value = "5", value_parser = clap::value_parser!(u8).range(1..=20))]
    limit: u8,
}

#[derive(clap::Args)]
pub(super) struct ReaderFlags {
    /// See what this key sees [default: a member of every project, in no group]
    #[arg(long = "as", value_name = "KEY_ID")]
    key: Option<String>,
    /// Search this project alone
    #[arg(long)]
    pub(super) project: Option<Project>,
    /// Search this version [default: each project's own]
    #[arg(long)]
    pub(super) version: Option<Version>,
}

impl ReaderFlags {
    pub(super) fn caller(&self, context: &Context) -> Caller {
        let reads_as = self.key.clone().map_or(LocalReader::Member(Limit::All), |id| LocalReader::Key(KeyId(id)));
        Caller::Local { actor: context.actor.clone(), reads_as }
    }
}

impl Search {
    pub(crate) fn run(self, administration: &Administration) -> Result<(), Problem> {
        let Self { query, reader, language, limit } = self;
        let arguments = json!({"query": query.join(" "), "project": reader.project, "version": reader.version, "language": language, "limit": limit});
        let found = match administration {
            Administration::Local(context) => runtime()?.block_on(async {
                let node = Node::start(context.store.clone(), context.actor.tenant.clone(), &context.config);
                call_tool(&node, reader.caller(context), Tool::SearchPages, arguments).await
            })?,
            remote => {
                remote.run(Operation::Search { arguments, viewer: reader.key.map(Viewer::Key).unwrap_or_default() })?
            }
        };

        let list = |name| found.get(name).and_then(Value::as_array).into_iter().flatten();
        let hits: Vec<_> = (1..).zip(list("results")).map(describe).collect();
        if hits.is_empty() {
            return administration.output().result(&found, "No page matches.");
        }
        list("notes").filter_map(Value::as_str).for_each(remark);
        administration.output().result(&found, hits.join("\n\n"))
    }
}

fn describe((number, hit): (usize, &Value)) -> String {
    let text = |name| hit.get(name).and_then(Value::as_str);
    let title: Vec<_> = [text("title"), text("heading").filter(|&heading| Some(heading) != text("title"))]
        .into_iter()
        .flatten()
        .collect();
    let lines: Vec<_> = ["uri", "url", "snippet"].into_iter().filter_map(text).collect();
    format!("{number}. {}\n   {}", title.join(" > "), lines.join("\n   "))
}
