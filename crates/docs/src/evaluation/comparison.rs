//! Which questions got worse since an earlier run.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use scopewell_problem::Problem;
use serde::{Deserialize, Serialize};

use super::questions::on_one_line;
use super::scores::QuestionResult;
use super::{Evaluation, Searched};

/// What an earlier `eval --json` printed.
pub struct EarlierRun {
    searched: Searched,
    questions: Vec<QuestionResult>,
}

#[derive(Deserialize)]
struct Printed {
    languages: Option<serde::de::IgnoredAny>,
    #[serde(default)]
    searched: Searched,
    questions: Option<Vec<QuestionResult>>,
}

/// This run's questions against the same ones in an earlier run.
#[derive(Default, Serialize)]
pub struct Comparison {
    /// How many had their rank or their answer compared.
    pub compared: usize,
    /// How many got better in one of those ways, and worse in neither.
    pub better: usize,
    pub worse: Vec<Decline>,
    pub not_compared: Vec<NotCompared>,
}

/// A question that got worse in at least one way.
#[derive(Serialize)]
pub struct Decline {
    pub line: usize,
    pub query: String,
    pub language: String,
    /// Its earlier rank, if it has fallen from that.
    pub fell_from: Option<usize>,
    pub rank: Option<usize>,
    /// Its `answer`, if the default reply no longer holds it.
    pub lost_answer: Option<String>,
}

/// A question of which all or a part could not be compared.
#[derive(Serialize)]
pub struct NotCompared {
    pub query: String,
    pub language: String,
    pub reason: Difference,
}

/// How a question differs between the two runs' files.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Difference {
    New,
    Gone,
    RelevantChanged,
    AnswerChanged,
}

impl EarlierRun {
    /// It fails for an output that lacks each question's result.
    pub fn read(file: &Path) -> Result<Self, Problem> {
        let wrong = |cause: &str| {
            Problem::new(
                format!("cannot compare with {}: {cause}", file.display()),
                "save a run with `scopewell eval QUESTIONS --json > earlier.json`, and give that file to later runs",
            )
        };
        let text = std::fs::read_to_string(file).map_err(|error| wrong(&error.to_string()))?;
        let text = text.trim_start_matches('\u{FEFF}');
        if text.trim().is_empty() {
            return Err(wrong("it is empty, as it would be if this run's own output goes there"));
        }
        let printed: Printed = serde_json::from_str(text)
            .map_err(|error| wrong(&format!("it is not what `eval --json` prints ({error})")))?;
        match printed {
            Printed { languages: None, .. } => Err(wrong("it is not what `eval --json` prints")),
            Printed { questions: None, .. } => {
                Err(wrong("it has no result for each question, which earlier releases did not print"))
            }
            Printed { searched, questions: Some(questions), .. } => Ok(Self { searched, questions }),
        }
    }
}

impl Evaluation {
    /// A file may ask one question twice, for other pages or another answer, so each part is looked up on its own.
    pub fn compare_with(&mut self, earlier: &EarlierRun) {
        let mut ranks = HashMap::new();
        let mut answers = HashMap::new();
        for before in &earlier.questions {
            ranks.insert((name_of(before), &before.relevant), before.rank);
            answers.insert((name_of(before), &before.answer), before.answered);
        }
        let asked_before: HashSet<_> = earlier.questions.iter().map(name_of).collect();
        let asked_now: HashSet<_> = self.questions.iter().map(name_of).collect();

        let mut comparison = Comparison::default();
        for now in &self.questions {
            let name = name_of(now);
            if asked_before.contains(&name) {
                let rank = ranks.get(&(name.clone(), &now.relevant)).copied();
                comparison.add(now, rank, answers.get(&(name, &now.answer)).copied());
            } else {
                comparison.leave_out(now, Difference::New);
            }
        }
        for before in earlier.questions.iter().filter(|before| !asked_now.contains(&name_of(before))) {
            comparison.leave_out(before, Difference::Gone);
        }
        if earlier.searched != self.searched {
            self.notes.push("The earlier run had another --project, --version or --language.".to_owned());
        }
        self.since = Some(comparison);
    }
}

impl Comparison {
    /// An earlier figure is absent if the question then wanted something else.
    fn add(&mut self, now: &QuestionResult, rank: Option<Option<usize>>, answered: Option<Option<bool>>) {
        if rank.is_none() {
            self.leave_out(now, Difference::RelevantChanged);
        }
        if answered.is_none() {
            self.leave_out(now, Difference::AnswerChanged);
        }
        let answered = answered.flatten();
        if rank.is_none() && answered.is_none() {
            return;
        }
        self.compared += 1;
        let place = |rank: Option<usize>| rank.unwrap_or(usize::MAX);
        let fell_from = rank.flatten().filter(|before| *before < place(now.rank));
        let lost_answer = now.answer.clone().filter(|_| answered == Some(true) && now.answered == Some(false));
        let has_risen = rank.is_some_and(|before| place(now.rank) < place(before));
        if fell_from.is_some() || lost_answer.is_some() {
            self.worse.push(Decline {
                line: now.line,
                query: now.query.clone(),
                language: now.language.clone(),
                fell_from,
                rank: now.rank,
                lost_answer,
            });
        } else if has_risen || (answered == Some(false) && now.answered == Some(true)) {
            self.better += 1;
        }
    }

    fn leave_out(&mut self, result: &QuestionResult, reason: Difference) {
        self.not_compared.push(NotCompared { query: result.query.clone(), language: result.language.clone(), reason });
    }
}

/// What a question is known by from run to run, wherever its line has moved.
fn name_of(result: &QuestionResult) -> (String, String) {
    (on_one_line(&result.query), result.language.to_lowercase())
}
