use jiff::SignedDuration;
use scopewell_admin::gaps::{DeleteGaps, DeletedGaps, ListGaps, SetGaps};
use scopewell_problem::Problem;
use scopewell_scope::{Language, Project};
use scopewell_store::{GAPS_PER_DAY, GapFilter, GapGroup, GapReport, GapSettings};

use crate::administration::Administration;
use crate::output::table;
use crate::time::{Period, parse_duration, parse_period};

const QUESTIONS_SHOWN: u32 = 20;

#[derive(clap::Args)]
pub(crate) struct Gaps {
    #[command(subcommand)]
    change: Option<Change>,
    #[command(flatten)]
    filters: Filters,
}

#[derive(clap::Subcommand)]
enum Change {
    /// Keep the questions that have no good match from now on, or change for how long
    #[command(after_help = "Example:\n  scopewell gaps on --retention 90d")]
    On {
        /// From 1d to 365d [default: as it was, at first 30d]
        #[arg(long, value_parser = parse_days, value_name = "DAYS")]
        retention: Option<u32>,
    },
    /// Keep no more of them, on any node
    #[command(after_help = "Example:\n  scopewell gaps off")]
    Off,
    /// Delete the questions that were kept, for good
    #[command(
        after_help = "Examples:\n  scopewell gaps delete --yes\n  scopewell gaps delete --matching zeppelin --yes"
    )]
    Delete {
        /// Only this project's
        #[arg(long)]
        project: Option<Project>,
        /// Only those that hold this text, in either case
        #[arg(long, value_name = "TEXT")]
        matching: Option<String>,
        /// Confirm that you mean it
        #[arg(long)]
        yes: bool,
    },
}

#[derive(Default, PartialEq, clap::Args)]
struct Filters {
    /// Only those for which this project alone was searched
    #[arg(long)]
    project: Option<Project>,
    /// Only those for which this language alone was searched
    #[arg(long)]
    language: Option<Language>,
    /// From this day, in UTC: 2026-03-14, yesterday, 7d
    #[arg(long, value_parser = parse_period, value_name = "DAY")]
    since: Option<Period>,
    /// Up to the end of this day
    #[arg(long, value_parser = parse_period, value_name = "DAY")]
    until: Option<Period>,
    /// Only those that hold this text, in either case
    #[arg(long, value_name = "TEXT")]
    matching: Option<String>,
    /// Only those that were asked at least N times
    #[arg(long, value_name = "N")]
    min_asked: Option<u32>,
    /// How many to show for each project and language [default: 20, or all with --json]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    limit: Option<u32>,
}

impl Gaps {
    pub(crate) fn run(self, administration: &Administration) -> Result<(), Problem> {
        let is_filtered = self.filters != Filters::default();
        match self.change {
            None => {
                let Filters { project, language, since, until, matching, min_asked, limit } = self.filters;
                let filter = GapFilter {
                    project,
                    language,
                    since: since.map(|period| period.start),
                    until: until.map(|period| period.start),
                    matching,
                    min_asked,
                    limit: limit.or((!administration.output().json).then_some(QUESTIONS_SHOWN)),
                };
                administration.show(ListGaps(filter), |report| describe(report, is_filtered))
            }
            // `gaps --project a delete` must not delete every project's.
            Some(_) if is_filtered => Err(Problem::new(
                "a filter before `on`, `off` or `delete` would have no effect",
                "`on` and `off` are for the whole tenant; put --project and --matching after `delete`",
            )),
            Some(Change::On { retention }) => administration
                .show(SetGaps { on: Some(true), retention_days: retention }, |settings| {
                    format!("Questions that have no good match are kept, for {}.", retention_of(settings))
                }),
            Some(Change::Off) => administration.show(SetGaps { on: Some(false), retention_days: None }, |settings| {
                format!(
                    "No more questions are kept. Earlier ones stay for up to {}, or until `scopewell gaps delete`.",
                    retention_of(settings)
                )
            }),
            Some(Change::Delete { yes: false, .. }) => {
                Err(Problem::new("that would delete questions for good", "add --yes if that is what you want"))
            }
            Some(Change::Delete { project, matching, yes: true }) => administration
                .show(DeleteGaps { project, matching }, |DeletedGaps { deleted }| {
                    format!("Deleted {}.", counted((*deleted).into(), "question"))
                }),
        }
    }
}

fn describe(report: &GapReport, is_filtered: bool) -> String {
    let mut parts = Vec::new();
    if !report.settings.on {
        parts.push("Keeping unanswered questions is off for this tenant. `scopewell gaps on` starts it.".to_owned());
    }
    if report.groups.is_empty() && is_filtered {
        parts.push("No question that was kept fits those filters.".to_owned());
    } else if report.groups.is_empty() && report.settings.on {
        parts.push("Keeping unanswered questions is on, and there are none.".to_owned());
    }
    parts.extend(report.groups.iter().map(describe_group));
    if report.not_kept > 0 {
        parts.push(format!(
            "Not kept, since a day has room for {GAPS_PER_DAY} different questions: {} in the whole tenant.",
            report.not_kept
        ));
    }
    parts.join("\n\n")
}

fn describe_group(group: &GapGroup) -> String {
    let project = group.project.as_ref().map_or("Several projects", Project::as_str);
    let language = group.language.as_ref().map_or("several languages", Language::as_str);
    // The question comes last, so that neither its width nor its direction can move another column.
    let rows =
        group.questions.iter().map(|gap| [gap.asked.to_string(), gap.last_asked.to_string(), gap.question.clone()]);
    let mut text = format!("{project}, {language}: asked {}\n", counted(group.asked, "time"));
    text += &table(["ASKED", "LAST", "QUESTION"], rows, "");
    if group.more > 0 {
        text += &format!("\nA higher --limit shows {} more.", group.more);
    }
    text
}

fn retention_of(settings: &GapSettings) -> String {
    counted(settings.retention_days.into(), "day")
}

fn counted(count: i64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

fn parse_days(text: &str) -> Result<u32, String> {
    if let Ok(days) = text.trim().parse() {
        return Ok(days);
    }
    let duration = parse_duration(text)?;
    let days = duration.as_hours() / 24;
    let is_whole = duration == SignedDuration::from_hours(days * 24);
    u32::try_from(days).ok().filter(|_| is_whole).ok_or_else(|| "expected whole days, such as 30d".to_owned())
}
