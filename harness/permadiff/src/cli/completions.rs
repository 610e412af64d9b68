//! `permadiff completions`: the script that completes the command line in a shell.

use clap_complete::Shell;
use permadiff_common::terminal;
use permadiff_common::{Exit, Result};

#[derive(clap::Args)]
pub(super) struct Args {
    /// The shell that is to read the script
    shell: Shell,
}

pub(super) fn run(args: &Args) -> Result<Exit> {
    // The generator panics where it cannot write, as to a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut super::command(), "permadiff", &mut script);
    terminal::print(String::from_utf8_lossy(&script).trim_end())?;
    Ok(Exit::Clean)
}
