//! The command line: one module for each command.

mod bisect;
mod check;
mod compare;
mod completions;
mod examples;
mod fuzz;
mod normalize;
mod options;
mod providers;
mod report;
mod repro;
mod run;
mod serve;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use permadiff_common::{Error, Exit, Result};
use permadiff_common::{interrupt, terminal};

/// Finds, shrinks and explains perpetual diffs in Terraform providers.
#[derive(Parser)]
#[command(name = "permadiff", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Generate configurations, and report each way in which the provider mishandles them
    Fuzz(fuzz::Args),
    /// Tell why your own plan, folder or task definition never converges, and what ends the diff
    Check(check::Args),
    /// Run scenario folders, and compare what they show with what they expect
    Run(run::Args),
    /// Write findings as folders that stand alone, with drafts of upstream issues
    Repro(repro::Args),
    /// Find the release that fixed or introduced a finding
    Bisect(bisect::Args),
    /// Merge the output folders of shards and versions, and update the known list
    Report(report::Args),
    /// Send the same task definitions to two backends, and report each way in which they differ
    Compare(compare::Args),
    /// Print a task definition in the form that a correct provider would compare
    Normalize(normalize::Args),
    /// Run the ECS twin on a loopback port
    Serve(serve::Args),
    /// List, fetch or delete provider binaries
    Providers(providers::Args),
    /// Print the script that completes commands and options in a shell
    Completions(completions::Args),
}

fn command() -> clap::Command {
    examples::attach(Cli::command())
}

/// Runs the command that the process's arguments name.
pub fn main() -> Exit {
    let cli = Cli::from_arg_matches(&command().get_matches()).unwrap_or_else(|error| error.exit());
    let exit = run(cli).unwrap_or_else(|error| {
        terminal::error(&error);
        error.exit()
    });
    if terminal::has_left_something_behind() { Exit::Environment } else { exit }
}

fn run(cli: Cli) -> Result<Exit> {
    interrupt::install()
        .map_err(|cause| Error::Environment(format!("cannot handle signals: {cause}")))?;
    match cli.command {
        Command::Bisect(args) => bisect::run(&args),
        Command::Fuzz(args) => fuzz::run(args),
        Command::Check(args) => check::run(args),
        Command::Compare(args) => compare::run(&args),
        Command::Completions(args) => completions::run(&args),
        Command::Normalize(args) => normalize::run(args),
        Command::Providers(args) => providers::run(args),
        Command::Report(args) => report::run(&args),
        Command::Repro(args) => repro::run(&args),
        Command::Run(args) => run::run(&args),
        Command::Serve(args) => serve::run(&args),
    }
}
