use scopewell_admin::SearchConfig;
use scopewell_embedding::Model;
use scopewell_page::Progress;
use scopewell_problem::Problem;
use scopewell_scope::{Project, Version};
use scopewell_store::{Embedded, Extent};
use serde_json::json;

use super::Verdict;
use crate::context::Context;
use crate::progress::showing;

#[derive(clap::Args)]
pub(crate) struct Embed {
    /// Embed this project alone
    #[arg(long)]
    project: Option<Project>,
    /// Embed this version alone
    #[arg(long)]
    version: Option<Version>,
    /// Then delete the tenant's vectors that other models made
    #[arg(long, conflicts_with_all = ["project", "version"])]
    prune: bool,
}

impl Embed {
    pub(crate) fn run(self, context: &Context) -> Result<(), Problem> {
        let Some(model) = context.open_model()? else {
            let help =
                format!("set model = \"{}\" under [search] in the configuration", SearchConfig::RECOMMENDED_MODEL);
            return Err(Problem::new("no model is configured, so search goes by words alone", help));
        };
        let Context { store, actor, .. } = context;
        store.record(actor.event("embed", self.project.as_ref().map(Project::as_str)))?;
        let extent = Extent { tenant: &actor.tenant, project: self.project.as_ref(), version: self.version.as_ref() };
        let embedded = embed(context, extent, &model)?;
        let coverage = store.coverage(extent, &model)?;
        if coverage.pages == 0 && (self.project.is_some() || self.version.is_some()) {
            let help = "`scopewell deployment list` shows what there is";
            return Err(Problem::new("nothing is published under that project or version", help));
        }

        let mut text = format!(
            "{}\nVectors are ready for {} of {} pages.",
            describe(embedded),
            coverage.embedded_pages,
            coverage.pages
        );
        let mut deleted = 0;
        if self.prune {
            deleted = store.delete_other_vectors(&actor.tenant, &model)?;
            text += &format!("\nVectors of other models deleted: {deleted}.");
        }
        context.output.result(&json!({"embedded": embedded, "coverage": coverage, "deleted_vectors": deleted}), text)
    }
}

/// The publish is live and reported by now, so a failure here must not read as its own.
pub(super) fn after_publish(context: &Context, project: &Project) -> Verdict {
    let extent = Extent { project: Some(project), ..Extent::whole(&context.actor.tenant) };
    let embedded = context.open_model().and_then(|model| model.map(|model| embed(context, extent, &model)).transpose());
    match embedded {
        Ok(Some(embedded)) if embedded.pages > 0 => tracing::info!("{}", describe(embedded)),
        Ok(_) => {}
        Err(problem) => {
            let help = &problem.help;
            tracing::error!(
                "the pages are published, but not embedded: {problem}\nhelp: {help}; then run `scopewell embed`"
            );
            return Verdict::Incomplete;
        }
    }
    Verdict::Success
}

fn embed(context: &Context, extent: Extent<'_>, model: &Model) -> Result<Embedded, Problem> {
    let progress = Progress::default();
    Ok(showing(&progress, || context.store.embed(extent, model, &progress))?)
}

fn describe(Embedded { pages, new_passages, known_passages }: Embedded) -> String {
    if pages == 0 {
        return "There was nothing new to embed.".to_owned();
    }
    format!("Pages embedded: {pages}. Passages: {new_passages} new, {known_passages} with a vector already.")
}
