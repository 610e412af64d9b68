//! The `permadiff` command.

use std::process::ExitCode;

/// Most of the harness's own work is making and dropping small JSON values.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    ExitCode::from(permadiff::internal::main() as u8)
}
