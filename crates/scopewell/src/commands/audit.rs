use std::io;
use std::path::{Path, PathBuf};

use scopewell_admin::audit::{AuditQuery, VerifyLog};
use scopewell_admin::{Pusher, runtime};
use scopewell_problem::Problem;
use scopewell_scope::{PageUri, UriError};
use scopewell_store::{ChainReport, Checkpoint, Event, ExportFormat, Fault, Outcome};
use serde_json::json;

use super::Verdict;
use crate::administration::Administration;
use crate::context::Context;
use crate::flags::one_of;
use crate::output::{Output, printable, write_out};
use crate::time::{Period, parse_period};

#[derive(clap::Subcommand)]
pub(crate) enum AuditCommand {
    /// Show events, oldest first
    #[command(after_help = "Example:\n  scopewell audit query --user partner-bot --since yesterday --until yesterday")]
    Query(Query),
    /// Write events for another system to read
    #[command(after_help = "Example:\n  scopewell audit export --format csv --since 7d > week.csv")]
    Export {
        /// JSON Lines, OCSF API Activity or CSV
        #[arg(long, default_value = "jsonl", ignore_case = true, value_parser = one_of::<ExportFormat>(&["jsonl", "ocsf", "csv"]))]
        format: ExportFormat,
        #[command(flatten)]
        query: Query,
    },
    /// Check that no event was edited, removed or moved. Exits with 1 if one was
    #[command(after_help = "Example:\n  scopewell audit verify --checkpoint kept.json")]
    Verify {
        /// A checkpoint that was kept elsewhere, which shows whether the log's end was cut off
        #[arg(long, value_name = "FILE")]
        checkpoint: Option<PathBuf>,
    },
    /// Sign the log as it is now, and print the checkpoint to keep elsewhere
    #[command(after_help = "Example:\n  scopewell audit checkpoint > kept.json")]
    Checkpoint,
    /// Delete old events, or one user's. The log still verifies
    #[command(
        after_help = "Examples:\n  scopewell audit prune --before 400d\n  scopewell audit prune --user partner-bot"
    )]
    Prune(Prune),
    /// Make anew the lookups that queries use. The log itself stays as it is
    #[command(after_help = "Example:\n  scopewell audit reindex")]
    Reindex,
    /// Send the events that the receiver in [audit.push] does not have yet
    #[command(after_help = "Example:\n  scopewell audit push")]
    Push,
    /// Hash and sign with a new secret, in each process from its next start
    #[command(after_help = "Example:\n  scopewell audit rotate-secret")]
    RotateSecret,
}

#[derive(clap::Args)]
pub(crate) struct Query {
    /// Only this user's
    #[arg(long)]
    user: Option<String>,
    /// From this time or the start of this day, in UTC: 2026-03-14, "2026-03-14 09:30", yesterday, 2h
    #[arg(long, value_parser = parse_period, value_name = "TIME")]
    since: Option<Period>,
    /// Up to this time or the end of this day
    #[arg(long, value_parser = parse_period, value_name = "TIME")]
    until: Option<Period>,
    /// Only those that asked for this page or gave it
    #[arg(long, value_name = "URI", value_parser = |text: &str| PageUri::as_typed(text).ok_or(UriError))]
    page: Option<PageUri>,
    /// Only those that ended this way
    #[arg(long, ignore_case = true, value_parser = one_of::<Outcome>(&Outcome::ALL.map(Outcome::as_str)))]
    outcome: Option<Outcome>,
    /// Leave out listings and the requests behind admins' actions, as the console does
    #[arg(long)]
    skip_routine: bool,
    /// Only the newest N
    #[arg(long, value_name = "N")]
    limit: Option<u32>,
}

#[derive(clap::Args)]
#[group(required = true, multiple = false)]
pub(crate) struct Prune {
    /// The tenant's events from before this time or day
    #[arg(long, value_parser = parse_period, value_name = "TIME")]
    before: Option<Period>,
    /// The events by or about this user
    #[arg(long)]
    user: Option<String>,
}

impl AuditCommand {
    pub(super) fn is_operation(&self) -> bool {
        matches!(self, Self::Query(_) | Self::Export { .. } | Self::Verify { checkpoint: None })
    }

    pub(super) fn only_reads(&self) -> bool {
        matches!(self, Self::Query(_) | Self::Export { .. } | Self::Verify { .. })
    }

    pub(crate) fn read(self, administration: &Administration) -> Result<Verdict, Problem> {
        match (self, administration.output().json) {
            (Self::Query(query), false) => query.print(administration, |out, events| write_lines(out, events)),
            (Self::Query(query) | Self::Export { query, format: ExportFormat::Jsonl }, true) => {
                query.print(administration, |out, events| write_json(out, events))
            }
            (Self::Export { query, format }, false) => {
                query.print(administration, |out, events| format.write(out, events))
            }
            (Self::Export { .. }, true) => Err(Problem::new("that format is not one JSON value", "leave out --json")),
            _ => match administration {
                Administration::Local(context) => return verify(context, None),
                remote => return show_chain(&remote.run(VerifyLog {})?, remote.output()),
            },
        }
        .map(|()| Verdict::Success)
    }

    /// What only the holder of the database does.
    pub(crate) fn keep(self, context: &Context) -> Result<Verdict, Problem> {
        let Context { store, actor, output, config, .. } = context;
        match self {
            Self::Query(_) | Self::Export { .. } => {}
            Self::Verify { checkpoint } => return verify(context, checkpoint.as_deref()),
            Self::Checkpoint => {
                store.record(actor.event("audit/checkpoint", None))?;
                let checkpoint = json!(store.checkpoint()?);
                output.result(&checkpoint, &checkpoint)?;
            }
            Self::Prune(Prune { before, user }) => {
                let count = match (before, user) {
                    (Some(before), _) => store.prune(actor, Some(&actor.tenant), before.start)?,
                    (None, user) => store.erase_user(actor, &user.unwrap_or_default())?,
                };
                output.result(&json!({"erased": count}), format_args!("Events erased: {count}."))?;
            }
            Self::Reindex => {
                store.reindex_log(actor)?;
                output.result(&json!({"reindexed": true}), "The log's lookups were made anew.")?;
            }
            Self::Push => {
                let push = config.audit.push.as_ref().ok_or_else(|| {
                    Problem::new("no receiver is configured", "add [audit.push] with a `url` to the configuration")
                })?;
                let count = runtime()?.block_on(async { Pusher::new(store, actor, push)?.push().await })?;
                output.result(&json!({"sent": count}), format_args!("Events sent: {count}."))?;
            }
            Self::RotateSecret => {
                store.rotate_secret(actor)?;
                output.result(
                    &json!({"rotated": true}),
                    "A new secret was added. Restart each server, and make a new backup.",
                )?;
            }
        }
        Ok(Verdict::Success)
    }
}

impl Query {
    /// Events are printed as they are read, so a log of any length fits in memory.
    fn print(
        self,
        administration: &Administration,
        write: impl FnOnce(&mut dyn io::Write, &mut dyn Iterator<Item = Event>) -> io::Result<()>,
    ) -> Result<(), Problem> {
        let Self { user, since, until, page, outcome, skip_routine, limit } = self;
        let (since, until) = (since.map(|since| since.start), until.map(|until| until.end));
        let query = AuditQuery { user, outcome, page, since, until, limit, skip_routine, ..AuditQuery::default() };
        let (filter, mut failure) = (query.filter()?, None);
        let events: Box<dyn Iterator<Item = Result<Event, Problem>>> = match administration {
            Administration::Local(Context { store, actor, .. }) => {
                Box::new(store.audit_events(actor, &filter)?.map(|event| Ok(event?)))
            }
            remote => Box::new(remote_events(remote, query)?),
        };
        let mut events = events.map_while(|event| event.map_err(|error| failure = Some(error)).ok());
        write_out(|out| write(out, &mut events))?;
        drop(events);
        failure.map_or(Ok(()), Err)
    }
}

/// The first part is asked for at once, so that a refusal comes before any output.
fn remote_events(
    remote: &Administration,
    query: AuditQuery,
) -> Result<impl Iterator<Item = Result<Event, Problem>>, Problem> {
    let ask = move |cursor| remote.run(AuditQuery { cursor, ..query.clone() });
    let parts = std::iter::successors(Some(Ok(ask(None)?)), move |last| {
        Some(ask(Some(last.as_ref().ok()?.next_cursor.clone()?)))
    });
    Ok(parts.flat_map(|part| match part {
        Ok(part) => part.events.into_iter().map(Ok).collect(),
        Err(problem) => vec![Err(problem)],
    }))
}

fn write_json(out: &mut dyn io::Write, events: impl Iterator<Item = Event>) -> io::Result<()> {
    write!(out, "{{\"events\": [")?;
    for (number, event) in events.enumerate() {
        writeln!(out, "{}", if number == 0 { "" } else { "," })?;
        serde_json::to_writer(&mut *out, &event)?;
    }
    writeln!(out, "\n]}}")
}

fn write_lines(out: &mut dyn io::Write, events: impl Iterator<Item = Event>) -> io::Result<()> {
    let mut events = events.peekable();
    if events.peek().is_none() {
        tracing::info!("No event matches.");
    }
    events.try_for_each(|event| writeln!(out, "{}", printable(describe(&event))))
}

fn describe(event: &Event) -> String {
    let Event { time, outcome, user, method, tool, target, detail, count, results, arguments, .. } = event;
    let mut line = format!(
        "{}  {:9}  {}  {}",
        time.strftime("%Y-%m-%d %H:%M:%S"),
        outcome.as_str(),
        user.as_deref().unwrap_or("(anonymous)"),
        tool.as_ref().unwrap_or(method)
    );
    line.extend(target.iter().map(|target| format!("  {target}")));
    line.extend(event.project_worth_naming().map(|project| format!("  in {project}")));
    line.extend(arguments.iter().map(|(name, value)| format!("  {name}={value:?}")));
    line.extend(detail.iter().map(|detail| format!("  ({detail})")));
    // A question about a call, and its result, would otherwise read like the call.
    if tool.is_some() && !matches!(method.as_str(), "tools/call" | "prompts/get" | "admin" | "console" | "read") {
        line.push_str(&format!("  [{method}]"));
    }
    line.extend((*count > 1).then(|| format!("  {count} times")));
    line.extend(results.iter().filter(|&uri| Some(uri) != target.as_ref()).map(|uri| format!("\n    {uri}")));
    line
}

fn verify(Context { store, actor, output, .. }: &Context, kept: Option<&Path>) -> Result<Verdict, Problem> {
    let read = |file: &Path| {
        let checkpoint = std::fs::read_to_string(file)
            .and_then(|text| Ok(serde_json::from_str::<Checkpoint>(text.trim_start_matches('\u{FEFF}'))?));
        checkpoint.map_err(|error| {
            Problem::new(
                format!("cannot read the checkpoint {}: {error}", file.display()),
                "give what `scopewell audit checkpoint` printed",
            )
        })
    };
    show_chain(&store.verify_audit(actor, kept.map(read).transpose()?.as_ref())?, *output)
}

fn show_chain(report: &ChainReport, output: Output) -> Result<Verdict, Problem> {
    let ChainReport { events, erased, chains, checkpoints, fault } = report;
    if let Some(Fault { record, problem }) = fault {
        return output.result(report, format_args!("Record {record} is bad: {problem}.")).map(|()| Verdict::Finding);
    }
    let text = format!(
        "The log is sound: {events} events and {erased} erased ones, in {chains} chains under {checkpoints} checkpoints."
    );
    output.result(report, text).map(|()| Verdict::Success)
}
