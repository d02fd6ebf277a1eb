use std::path::PathBuf;

use scopewell_admin::runtime;
use scopewell_docs::{
    Comparison, Decline, Difference, EarlierRun, Evaluation, Examiner, Miss, NotCompared, Score, Searched,
};
use scopewell_problem::Problem;
use scopewell_scope::Language;
use scopewell_server::RateLimit;

use super::Verdict;
use super::search::ReaderFlags;
use crate::context::Context;
use crate::output::table;

/// Of each list of questions.
const SHOWN: usize = 20;

#[derive(clap::Args)]
pub(crate) struct Eval {
    /// JSON Lines, each with a `query`, its `relevant` pages' paths, and optionally a `language` and an `answer`
    questions: PathBuf,
    #[command(flatten)]
    reader: ReaderFlags,
    /// Search this language's pages, whatever the questions' labels [default: each question's own]
    #[arg(long)]
    language: Option<Language>,
    /// Exit with 1 if a language's nDCG@10 is lower
    #[arg(long, value_name = "0..1", value_parser = share)]
    fail_under: Option<f64>,
    /// List the questions that got worse since the run whose --json output this is, in place of the misses
    #[arg(long, value_name = "FILE")]
    since: Option<PathBuf>,
    /// Exit with 1 if any did
    #[arg(long, requires = "since")]
    fail_if_worse: bool,
}

impl Eval {
    pub(crate) fn run(self, mut context: Context) -> Result<Verdict, Problem> {
        // It is the operator's own process that asks, and nobody else waits for it.
        context.config.server.rate_limit = RateLimit::OFF;
        context.config.server.user_rate_limit = None;
        let earlier = self.since.as_deref().map(EarlierRun::read).transpose()?;
        let model = context.open_model()?;
        if let Some(problem) = self.reader.missing_vectors(&context, model.as_deref())? {
            return Err(problem);
        }
        let caller = self.reader.caller(&context);
        let searched = Searched { project: self.reader.project, version: self.reader.version, language: self.language };
        let mut evaluation = runtime()?.block_on(async {
            let client = context.start_node(model).local_client(caller);
            Examiner { client, searched }.evaluate(&self.questions).await
        })?;
        if let Some(earlier) = &earlier {
            evaluation.compare_with(earlier);
        }
        context.output.result(&evaluation, describe(&evaluation))?;

        let is_low =
            evaluation.languages.values().any(|score| self.fail_under.is_some_and(|least| score.ndcg_at_10 < least));
        Ok(match &evaluation.since {
            Some(comparison) if comparison.compared == 0 => Verdict::Incomplete,
            Some(comparison) if self.fail_if_worse && !comparison.worse.is_empty() => Verdict::Finding,
            _ if is_low => Verdict::Finding,
            _ => Verdict::Success,
        })
    }
}

fn describe(evaluation: &Evaluation) -> String {
    let heading =
        ["LANGUAGE", "QUESTIONS", "NDCG@10", "FIRST", "IN TOP 5", "ANSWERED", "NO GOOD MATCH", "MEDIAN BYTES"];
    let mut parts = vec![table(heading, evaluation.languages.iter().map(score_row), "")];
    parts.extend(evaluation.notes.iter().cloned());
    match &evaluation.since {
        Some(comparison) => parts.extend(describe_comparison(comparison)),
        None => parts.extend(first_of(&evaluation.misses, "misses", describe_miss)),
    }
    parts.join("\n\n")
}

fn score_row((language, score): (&String, &Score)) -> [String; 8] {
    let percent = |share: f64| format!("{:.0}%", share * 100.0);
    [
        language.clone(),
        score.questions.to_string(),
        format!("{:.3}", score.ndcg_at_10),
        percent(score.found_first),
        percent(score.found_in_5),
        score.answered.map_or("-".to_owned(), |share| format!("{} of {}", percent(share), score.with_answer)),
        percent(score.no_good_match),
        score.median_reply_bytes.to_string(),
    ]
}

fn describe_miss(Miss { line, query, language, relevant, absent, rank, found }: &Miss) -> String {
    let place = if rank.is_none() && absent.len() == relevant.len() {
        "there is no such page".to_owned()
    } else {
        place_of(*rank)
    };
    let wanted = Vec::from_iter(relevant.iter().map(String::as_str)).join(", ");
    format!("Line {line} ({language}): {query}\n  wanted: {wanted} ({place})\n  found:  {}", found.join(", "))
}

fn describe_comparison(Comparison { compared, better, worse, not_compared }: &Comparison) -> Vec<String> {
    let mut parts = vec![match compared {
        0 => "No question could be compared with the earlier run.".to_owned(),
        _ => format!("Since the earlier run: {} worse and {better} better, of {compared} compared.", worse.len()),
    }];
    parts.extend(first_of(worse, "that got worse", describe_decline));
    if !not_compared.is_empty() {
        parts
            .push(format!("Not compared:\n  {}", first_of(not_compared, "of these", describe_difference).join("\n  ")));
    }
    parts
}

fn describe_decline(Decline { line, query, language, fell_from, rank, lost_answer }: &Decline) -> String {
    let mut text = format!("Line {line} ({language}): {query}");
    if let Some(before) = fell_from {
        text += &format!("\n  was at rank {before}, and is now {}", place_of(*rank));
    }
    if let Some(answer) = lost_answer {
        text += &format!("\n  the reply no longer holds: {answer}");
    }
    text
}

fn describe_difference(NotCompared { query, language, reason }: &NotCompared) -> String {
    let reason = match reason {
        Difference::New => "Only in this run",
        Difference::Gone => "Only in the earlier run",
        Difference::RelevantChanged => "Its rank, since `relevant` changed",
        Difference::AnswerChanged => "Its answer, since `answer` changed",
    };
    format!("{reason} ({language}): {query}")
}

fn place_of(rank: Option<usize>) -> String {
    rank.map_or("not in the top 10".to_owned(), |rank| format!("at rank {rank}"))
}

fn first_of<T>(items: &[T], kind: &str, describe: fn(&T) -> String) -> Vec<String> {
    let mut described = Vec::from_iter(items.iter().take(SHOWN).map(describe));
    if items.len() > SHOWN {
        described.push(format!("--json lists {} more {kind}.", items.len() - SHOWN));
    }
    described
}

fn share(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|share| (0.0..=1.0).contains(share)).ok_or("expected a number from 0 to 1, such as 0.8")
}
