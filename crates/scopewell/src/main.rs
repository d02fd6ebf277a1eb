//! The command line. It parses flags, calls the libraries and prints what they return.

mod administration;
mod commands;
mod consent;
mod context;
mod flags;
mod interruption;
mod key_limits;
mod listing;
mod output;
mod progress;
mod serving;
mod target;
mod target_access;
mod target_sandbox;
mod time;

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser};

use crate::commands::{Command, Verdict};
use crate::context::GlobalFlags;
use crate::output::Output;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Serves documentation to AI agents over MCP. Each reader gets exactly their pages.
#[derive(Parser)]
#[command(name = "scopewell", version, max_term_width = 110, after_help = "Example:\n  scopewell serve ./docs")]
struct CommandLine {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    flags: GlobalFlags,
}

/// A command that only groups others shows their first examples.
fn command_line() -> clap::Command {
    CommandLine::command().mut_subcommands(|command| {
        let examples = command
            .get_subcommands()
            .filter_map(|inner| Some(format!("\n{}", inner.get_after_help()?.to_string().lines().nth(1)?)));
        let examples: String = examples.collect();
        let has_own = command.get_after_help().is_some();
        if has_own || examples.is_empty() { command } else { command.after_help(format!("Examples:{examples}")) }
    })
}

fn main() -> ExitCode {
    // A process can enter a new user namespace only while it has one thread.
    if let Some(code) = scopewell_sandbox::launch_if_asked().or_else(scopewell_convert::convert_if_asked) {
        return code;
    }
    scopewell_server::start_logging();
    let CommandLine { command, flags } =
        CommandLine::from_arg_matches(&command_line().get_matches()).unwrap_or_else(|error| error.exit());
    // A server on stdio owns standard output, so its errors cannot go there.
    let output = Output { json: flags.json && !command.speaks_on_stdout() };
    match command.run(&flags, output) {
        Ok(Verdict::Success) => ExitCode::SUCCESS,
        Ok(Verdict::Finding) => ExitCode::from(1),
        Ok(Verdict::Incomplete) => ExitCode::from(2),
        Err(problem) => {
            output.problem(&problem);
            ExitCode::from(2)
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_command_has_an_example_that_parses() {
        let mut commands = vec![super::command_line()];
        while let Some(command) = commands.pop() {
            let help = command.get_after_help().map(ToString::to_string).unwrap_or_default();
            assert!(help.lines().count() > 1, "{} has no example", command.get_name());
            for example in help.lines().skip(1) {
                let words = shlex::split(example.split(" > ").next().unwrap()).unwrap();
                assert!(words.iter().any(|word| word == command.get_name()), "{example}");
                super::command_line().try_get_matches_from(words).unwrap_or_else(|error| panic!("{example}: {error}"));
            }
            commands.extend(command.get_subcommands().cloned());
        }
    }
}
