//! The command line: one module for each command.

mod providers;
mod serve;

use crate::error::{Error, Exit, Result};
use crate::{interrupt, terminal};
use clap::{Parser, Subcommand};
use console::style;

/// Finds, shrinks and explains perpetual diffs in Terraform providers.
#[derive(Parser)]
#[command(name = "permadiff", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// List, fetch or delete provider binaries
    Providers(providers::Args),
    /// Run the ECS twin on a loopback port
    Serve(serve::Args),
}

/// Runs the command that the process's arguments name.
pub fn main() -> Exit {
    run(Cli::parse()).unwrap_or_else(|error| {
        let label = style("error:").for_stderr().red().bold();
        terminal::note(format_args!("{label} {}", terminal::inert(&error.to_string())));
        error.exit()
    })
}

fn run(cli: Cli) -> Result<Exit> {
    interrupt::install()
        .map_err(|cause| Error::Environment(format!("cannot handle signals: {cause}")))?;
    match cli.command {
        Command::Providers(args) => providers::run(args),
        Command::Serve(args) => serve::run(&args),
    }
}
