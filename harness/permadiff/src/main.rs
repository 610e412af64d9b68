//! The `permadiff` command.

use std::process::ExitCode;

fn main() -> ExitCode {
    ExitCode::from(permadiff::cli::main() as u8)
}
