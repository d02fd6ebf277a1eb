use std::io;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use scopewell_server::Problem;
use scopewell_store::{ChainReport, Event, EventFilter, Fault, Outcome};

use super::Verdict;
use crate::context::Context;
use crate::output::{printable, remark, write_out};
use crate::time::{Period, parse_period};

#[derive(clap::Subcommand)]
pub(crate) enum AuditCommand {
    /// Show events, oldest first
    #[command(after_help = "Example:\n  scopewell audit query --user partner-bot --since yesterday --until yesterday")]
    Query(Query),
    /// Check that no event was edited, removed or moved. Exits with 1 if one was
    #[command(after_help = "Example:\n  scopewell audit verify")]
    Verify,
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
    /// Only those that ended this way
    #[arg(long, value_parser = outcome_parser())]
    outcome: Option<Outcome>,
    /// Only the newest N
    #[arg(long, value_name = "N")]
    limit: Option<u32>,
}

impl AuditCommand {
    pub(crate) fn run(self, context: &Context) -> Result<Verdict, Problem> {
        match self {
            Self::Query(query) => query.run(context).map(|()| Verdict::Success),
            Self::Verify => verify(context),
        }
    }
}

impl Query {
    /// Events are printed as they are read, so a log of any length fits in memory.
    fn run(self, Context { store, actor, output, .. }: &Context) -> Result<(), Problem> {
        let Self { user, since, until, outcome, limit } = self;
        let (since, until) = (since.map(|since| since.start), until.map(|until| until.end));
        if since.zip(until).is_some_and(|(since, until)| since > until) {
            return Err(Problem::new("--since is later than --until", "swap them"));
        }
        let filter = EventFilter { user, outcome, since, until, limit };
        let mut failure = None;
        let events =
            store.audit_events(actor, &filter)?.map_while(|event| event.map_err(|error| failure = Some(error)).ok());
        write_out(|out| if output.json { write_json(out, events) } else { write_lines(out, events) })?;
        failure.map_or(Ok(()), |error| Err(error.into()))
    }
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
        remark("No event matches.");
    }
    events.try_for_each(|event| writeln!(out, "{}", printable(describe(&event))))
}

fn describe(event: &Event) -> String {
    let Event { time, outcome, user, method, tool, target, detail, count, results, .. } = event;
    let mut line = format!(
        "{}  {:9}  {}  {}",
        time.strftime("%Y-%m-%d %H:%M:%S"),
        outcome.as_str(),
        user.as_deref().unwrap_or("(anonymous)"),
        tool.as_ref().unwrap_or(method)
    );
    line.extend(target.iter().map(|target| format!("  {target}")));
    line.extend(detail.iter().map(|detail| format!("  ({detail})")));
    line.extend((*count > 1).then(|| format!("  {count} times")));
    line.extend(results.iter().filter(|&uri| Some(uri) != target.as_ref()).map(|uri| format!("\n    {uri}")));
    line
}

fn verify(Context { store, actor, output, .. }: &Context) -> Result<Verdict, Problem> {
    let report = store.verify_audit(actor)?;
    let (verdict, text) = match &report {
        ChainReport { fault: Some(Fault { record, problem }), .. } => {
            (Verdict::Finding, format!("Record {record} is bad: {problem}."))
        }
        ChainReport { events, chains, .. } => {
            (Verdict::Success, format!("The log is sound: {events} events in {chains} chains."))
        }
    };
    output.result(&report, text).map(|()| verdict)
}

fn outcome_parser() -> impl TypedValueParser<Value = Outcome> {
    PossibleValuesParser::new(Outcome::ALL.map(Outcome::as_str))
        .try_map(|name| Outcome::ALL.into_iter().find(|outcome| outcome.as_str() == name).ok_or("no such outcome"))
}
