//! The command line. It parses flags, calls the libraries and prints what they return.

mod administration;
mod commands;
mod context;
mod output;
mod serving;
mod target;
mod time;

use std::process::ExitCode;

use clap::Parser;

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

fn main() -> ExitCode {
    let CommandLine { command, flags } = CommandLine::parse();
    // A server on stdio owns standard output, so its errors cannot go there.
    let output = Output { json: flags.json && !command.speaks_on_stdout() };
    match command.run(&flags, output) {
        Ok(Verdict::Success) => ExitCode::SUCCESS,
        Ok(Verdict::Finding) => ExitCode::from(1),
        Err(problem) => {
            output.problem(&problem);
            ExitCode::from(2)
        }
    }
}
