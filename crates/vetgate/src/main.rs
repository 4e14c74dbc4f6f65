//! The command line: parse, call, print.

mod bare_path;
mod client_files;
mod commands;
mod console;
mod context;
mod endpoint;
mod examining;
mod failure;
mod manual;
mod offers;
mod options;
mod reviewing;
mod signing;

use std::process::ExitCode;

use clap::Parser;

use commands::Command;

/// Admission control for MCP servers: review one, sign the verdict, and run only what was graded.
#[derive(Parser)]
#[command(name = "vetgate", bin_name = "vetgate", version, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
}

/// How a command ends when it could do its job.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Answer {
    Yes,
    No,
}

impl Answer {
    fn from_yes(is_yes: bool) -> Self {
        if is_yes { Self::Yes } else { Self::No }
    }
}

fn main() -> ExitCode {
    vetgate_sandbox::run_helper_if_asked();
    let words = || Vec::from_iter(std::env::args_os().skip(1));
    let command = match Cli::try_parse() {
        Ok(cli) => cli.command,
        Err(error) => return manual::help::answer(&error, &words()),
    };
    match command.map_or_else(Command::welcome, Command::run) {
        Ok(Answer::Yes) => ExitCode::SUCCESS,
        Ok(Answer::No) => ExitCode::from(1),
        Err(error) => failure::report(&error, &words()),
    }
}
