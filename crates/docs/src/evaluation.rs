//! A team's own questions, asked as an agent would ask them and scored for each language.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use scopewell_problem::Problem;
use scopewell_scope::{Language, Project, Tool, Version};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::listing::{Pages, Projects};
use crate::local::LocalClient;
use crate::search_pages::SearchResults;

const MAX_QUESTIONS: usize = 100_000;
const RANKS_SCORED: usize = 10;
/// What an agent sees without asking for more.
const RANKS_SEEN: usize = 5;
const SHAPE: &str = r#"write one object on each line, such as {"query": "How do I install it?", "language": "en", "relevant": ["install"]}"#;

#[derive(Deserialize)]
struct Question {
    query: String,
    #[serde(alias = "lang")]
    language: Option<Language>,
    relevant: Relevant,
    #[serde(skip)]
    line: usize,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "`relevant` must be a page's path or a list of paths")]
enum Relevant {
    One(String),
    Several(Vec<String>),
}

/// Asks a file's questions as one reader.
pub struct Examiner {
    pub client: LocalClient,
    pub project: Option<Project>,
    pub version: Option<Version>,
}

/// How well a file's questions were answered.
#[derive(Default, Serialize)]
pub struct Evaluation {
    /// Questions that name no language are under `any`.
    pub languages: BTreeMap<String, Score>,
    pub misses: Vec<Miss>,
}

/// Means over a language's questions.
#[derive(Default, Serialize)]
pub struct Score {
    pub questions: u32,
    pub ndcg_at_10: f64,
    pub found_first: f64,
    pub found_in_5: f64,
}

/// A question whose first five hits hold no relevant page.
#[derive(Serialize)]
pub struct Miss {
    pub line: usize,
    pub query: String,
    pub language: String,
    pub relevant: BTreeSet<String>,
    /// Those of `relevant` that the reader does not have in this language.
    pub absent: Vec<String>,
    pub rank: Option<usize>,
    pub found: Vec<String>,
}

impl Examiner {
    /// `file` is JSON Lines, with a question on each.
    pub async fn evaluate(&self, file: &Path) -> Result<Evaluation, Problem> {
        let mut evaluation = Evaluation::default();
        for question in read_questions(file)? {
            let arguments = json!({
                "query": question.query, "project": self.project, "version": self.version,
                "language": question.language, "limit": RANKS_SCORED,
            });
            let hits = self.client.call::<SearchResults>(Tool::SearchPages, arguments).await.map_err(|problem| {
                Problem::new(
                    format!("the question at line {} is refused: {problem}", question.line),
                    "correct it, or the flags",
                )
            })?;
            let mut found: Vec<_> = hits.fields.results.iter().map(|hit| hit.path.to_string()).collect();
            let relevant = question.paths();
            // Two projects may have one path, and it counts once.
            let ranks =
                BTreeSet::from_iter(relevant.iter().filter_map(|path| found.iter().position(|own| own == path)));
            let gain = |rank: usize| 1.0 / (rank as f64 + 2.0).log2();
            let best: f64 = (0..relevant.len().min(RANKS_SCORED)).map(gain).sum();
            let is_within = |count| ranks.first().is_some_and(|rank| *rank < count);

            let language = question.language.as_ref().map_or("any".to_owned(), ToString::to_string);
            let score = evaluation.languages.entry(language.clone()).or_default();
            score.questions += 1;
            score.ndcg_at_10 += ranks.iter().copied().map(gain).sum::<f64>() / best;
            score.found_first += f64::from(is_within(1));
            score.found_in_5 += f64::from(is_within(RANKS_SEEN));
            if !is_within(RANKS_SEEN) {
                found.truncate(RANKS_SEEN);
                let absent = self.absent(&question, &relevant).await;
                let rank = ranks.first().map(|rank| rank + 1);
                evaluation.misses.push(Miss {
                    line: question.line,
                    query: question.query,
                    language,
                    relevant,
                    absent,
                    rank,
                    found,
                });
            }
        }
        for Score { questions, ndcg_at_10, found_first, found_in_5 } in evaluation.languages.values_mut() {
            [ndcg_at_10, found_first, found_in_5].into_iter().for_each(|sum| *sum /= f64::from(*questions));
        }
        Ok(evaluation)
    }

    /// A path that names no page is a fault of the question or of a translation, and not of the search.
    async fn absent(&self, question: &Question, relevant: &BTreeSet<String>) -> Vec<String> {
        let Ok(listed) = self.client.call::<Projects>(Tool::ListProjects, json!({})).await else { return Vec::new() };
        let projects = match &self.project {
            Some(project) => vec![project.clone()],
            None => listed.fields.projects.into_iter().map(|project| project.name).collect(),
        };
        let mut absent = relevant.clone();
        for (project, path) in projects.iter().flat_map(|project| relevant.iter().map(move |path| (project, path))) {
            let arguments =
                json!({"project": project, "version": self.version, "language": question.language, "prefix": path});
            let listed = self.client.call::<Pages>(Tool::ListPages, arguments).await;
            if listed.is_ok_and(|listed| listed.fields.pages.iter().any(|page| page.path.as_str() == path)) {
                absent.remove(path);
            }
        }
        absent.into_iter().collect()
    }
}

impl Question {
    /// A path may have its file's extension or an anchor, or be a URI.
    fn paths(&self) -> BTreeSet<String> {
        let written = match &self.relevant {
            Relevant::One(path) => std::slice::from_ref(path),
            Relevant::Several(paths) => paths,
        };
        let plain = |written: &String| {
            let written = written.split('#').next().unwrap_or_default();
            let path = written.trim().trim_start_matches("./").trim_matches('/');
            let path = [".md", ".mdx", ".rst", ".html", ".txt"]
                .into_iter()
                .find_map(|end| path.strip_suffix(end))
                .unwrap_or(path);
            written
                .trim()
                .parse::<scopewell_scope::PageUri>()
                .map_or_else(|_| path.to_owned(), |uri| uri.path.as_str().to_owned())
        };
        written.iter().map(plain).collect()
    }
}

fn read_questions(file: &Path) -> Result<Vec<Question>, Problem> {
    let wrong = |cause: String| Problem::new(format!("cannot use {}: {cause}", file.display()), SHAPE);
    let text = std::fs::read_to_string(file).map_err(|error| wrong(error.to_string()))?;
    let lines = (1..).zip(text.trim_start_matches('\u{FEFF}').lines()).filter(|(_, text)| !text.trim().is_empty());
    let questions = lines.take(MAX_QUESTIONS + 1).map(|(line, text)| match serde_json::from_str::<Question>(text) {
        Ok(question) if question.paths().is_empty() => Err(wrong(format!("line {line} names no relevant page"))),
        Ok(question) => Ok(Question { line, ..question }),
        Err(error) => Err(wrong(format!("in line {line}, {}", error.to_string().replace(" at line 1 ", " at ")))),
    });
    let questions = questions.collect::<Result<Vec<_>, _>>()?;
    match questions.len() {
        1..=MAX_QUESTIONS => Ok(questions),
        _ => Err(wrong(format!("it must hold 1 to {MAX_QUESTIONS} questions"))),
    }
}
