use std::path::PathBuf;

use scopewell_admin::runtime;
use scopewell_docs::{Examiner, Miss};
use scopewell_problem::Problem;
use scopewell_server::RateLimit;

use super::Verdict;
use super::search::ReaderFlags;
use crate::context::Context;
use crate::output::{printable, table};

const MISSES_SHOWN: usize = 20;

#[derive(clap::Args)]
pub(crate) struct Eval {
    /// JSON Lines, each with a `query`, its `relevant` pages' paths and optionally a `language`
    questions: PathBuf,
    #[command(flatten)]
    reader: ReaderFlags,
    /// Exit with 1 if a language's nDCG@10 is lower
    #[arg(long, value_name = "0..1", value_parser = share)]
    fail_under: Option<f64>,
}

impl Eval {
    pub(crate) fn run(self, mut context: Context) -> Result<Verdict, Problem> {
        // It is the operator's own process that asks, and nobody else waits for it.
        context.config.server.rate_limit = RateLimit::OFF;
        context.config.server.user_rate_limit = None;
        let model = context.open_model()?;
        if let Some(problem) = self.reader.missing_vectors(&context, model.as_deref())? {
            return Err(problem);
        }
        let caller = self.reader.caller(&context);
        let evaluation = runtime()?.block_on(async {
            let client = context.start_node(model).local_client(caller);
            Examiner { client, project: self.reader.project, version: self.reader.version }
                .evaluate(&self.questions)
                .await
        })?;
        let rows = evaluation.languages.iter().map(|(language, score)| {
            let [first, seen] = [score.found_first, score.found_in_5].map(|share| format!("{:.0}%", share * 100.0));
            [language.clone(), score.questions.to_string(), format!("{:.3}", score.ndcg_at_10), first, seen]
        });
        let mut text = table(["LANGUAGE", "QUESTIONS", "NDCG@10", "FIRST", "IN TOP 5"], rows, "");
        text.extend(evaluation.misses.iter().take(MISSES_SHOWN).map(describe));
        let more = evaluation.misses.len().saturating_sub(MISSES_SHOWN);
        text.extend((more > 0).then(|| format!("\n\n--json lists {more} more misses.")));
        context.output.result(&evaluation, text)?;
        let is_low =
            evaluation.languages.values().any(|score| self.fail_under.is_some_and(|least| score.ndcg_at_10 < least));
        Ok(if is_low { Verdict::Finding } else { Verdict::Success })
    }
}

fn describe(Miss { line, query, language, relevant, absent, rank, found }: &Miss) -> String {
    let place = match rank {
        Some(rank) => format!("at rank {rank}"),
        None if absent.len() == relevant.len() => "there is no such page".to_owned(),
        None => "not in the top 10".to_owned(),
    };
    let wanted = Vec::from_iter(relevant.iter().map(String::as_str)).join(", ");
    let [query, wanted, found] = [query, &wanted, &found.join(", ")].map(printable);
    format!("\n\nLine {line} ({language}): {query}\n  wanted: {wanted} ({place})\n  found:  {found}")
}

fn share(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|share| (0.0..=1.0).contains(share)).ok_or("expected a number from 0 to 1, such as 0.8")
}
