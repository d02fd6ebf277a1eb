use scopewell_admin::runtime;
use scopewell_admin::view::{self, Viewer};
use scopewell_docs::{NO_MATCH, SearchHit};
use scopewell_embedding::Model;
use scopewell_gate::{Caller, LocalReader};
use scopewell_problem::Problem;
use scopewell_scope::{KeyId, Language, Limit, Project, Tool, Version};
use scopewell_store::{Coverage, Extent};
use serde_json::json;

use crate::administration::Administration;
use crate::context::Context;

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
    /// Print each hit's passage, as an agent gets it, in place of its snippet
    #[arg(long)]
    passages: bool,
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

    /// What is wrong if some of the pages that may be searched lack the model's vectors.
    pub(super) fn missing_vectors(&self, context: &Context, model: Option<&Model>) -> Result<Option<Problem>, Problem> {
        let Some(model) = model else { return Ok(None) };
        let extent =
            Extent { tenant: &context.actor.tenant, project: self.project.as_ref(), version: self.version.as_ref() };
        if context.store.is_embedded(extent, model)? {
            return Ok(None);
        }
        let Coverage { pages, embedded_pages, .. } = context.store.coverage(extent, model)?;
        Ok(Some(Problem::new(
            format!("only {embedded_pages} of {pages} pages are embedded, so some searches go by words alone"),
            "run `scopewell embed`, or name a --project and --version that are embedded",
        )))
    }
}

impl Search {
    pub(crate) fn run(self, administration: &Administration) -> Result<(), Problem> {
        let Self { query, reader, language, limit, passages } = self;
        let arguments = json!({"query": query.join(" "), "project": reader.project, "version": reader.version, "language": language, "limit": limit});
        let found = match administration {
            Administration::Local(context) => {
                let model = context.open_model()?;
                if let Some(problem) = reader.missing_vectors(context, model.as_deref())? {
                    tracing::warn!("{problem}; {}", problem.help);
                }
                runtime()?.block_on(async {
                    context
                        .start_node(model)
                        .local_client(reader.caller(context))
                        .call(Tool::SearchPages, arguments)
                        .await
                })?
            }
            remote => remote
                .run(view::Search { arguments, viewer: reader.key.map(KeyId).map(Viewer::Key).unwrap_or_default() })?,
        };
        let hits: Vec<_> =
            (1..).zip(&found.fields.results).map(|(number, hit)| describe(number, hit, passages)).collect();
        for note in found.notes.iter().filter(|note| *note != NO_MATCH) {
            tracing::info!("{note}");
        }
        if hits.is_empty() {
            return administration.output().result(&found, "No page matches.");
        }
        administration.output().result(&found, hits.join("\n\n"))
    }
}

fn describe(number: usize, hit: &SearchHit, with_passage: bool) -> String {
    let heading = hit.heading.as_ref().filter(|heading| **heading != hit.title).map(|heading| format!(" > {heading}"));
    let url = hit.url.as_ref().map(|url| format!("{url}\n   ")).unwrap_or_default();
    let untranslated = if hit.untranslated { " (untranslated)" } else { "" };
    let text = match hit.passage.as_ref().filter(|passage| with_passage && !passage.is_empty()) {
        Some(passage) => passage.replace('\n', "\n   "),
        None => hit.snippet.clone(),
    };
    let page = hit.pdf_page.map(|number| format!(", page {number}")).unwrap_or_default();
    let heading = heading.unwrap_or_default();
    format!("{number}. {}{heading}{page}{untranslated}\n   {}\n   {url}{text}", hit.title, hit.uri)
}
