//! Faults of the process as a whole.
//!
//! Most are for testing a client's supervision, and need `FAKE_MARKS` to name a folder. There the
//! provider leaves marks that outlast it, and a resource's name says how validation misbehaves.

use crate::Result;
use rustix::process::{Signal, getpid, kill_process};
use serde_json::Value as Json;
use std::path::PathBuf;
use std::{env, fs, process, thread};

/// Ends as a Go program does when `function` panics.
pub(crate) fn go_panic(function: &str, message: &str) -> ! {
    eprintln!("panic: {message}\n\ngoroutine 7 [running]:");
    eprintln!("panic({{0x1, 0x2}})\n\truntime/panic.go:9 +0x1");
    eprintln!("example.com/fake.{function}(0x0, {{0x1, 0x2}})\n\tfake/resource.go:12 +0x2c");
    eprintln!("example.com/sdk.(*Server).Handle(0x0)\n\tsdk/server.go:80 +0x1f");
    process::exit(2)
}

pub(crate) fn hang() -> ! {
    loop {
        thread::park();
    }
}

fn marks() -> Option<PathBuf> {
    env::var_os("FAKE_MARKS").map(PathBuf::from)
}

/// Leaves a mark, and says whether it is new.
pub(crate) fn mark(name: &str) -> bool {
    marks().is_some_and(|marks| fs::File::create_new(marks.join(name)).is_ok())
}

/// The first `FAKE_KILLED_STARTS` starts are killed.
pub(crate) fn before_handshake() -> Result<()> {
    let Some(marks) = marks() else { return Ok(()) };
    for start in 0..env::var("FAKE_KILLED_STARTS").map_or(Ok(0), |count| count.parse())? {
        if mark(&format!("start-{start}")) {
            kill_process(getpid(), Signal::KILL)?;
        }
    }
    Ok(fs::write(marks.join("folder"), env::var("TMPDIR")?)?)
}

/// Prints more than a pipe holds, on both streams.
pub(crate) fn after_handshake() {
    if marks().is_some() {
        println!("{}", "chatter\n".repeat(20_000));
        eprintln!("panic: only logged\n{}", "chatter\n".repeat(20_000));
    }
}

/// The error to report, if the process lives to report one.
pub(crate) fn in_validate(name: &Json, is_configured: bool) -> Option<String> {
    marks()?;
    match name.as_str()? {
        "panic" => go_panic("(*Thing).Check", "boom"),
        "exit" => {
            eprintln!("giving up");
            process::exit(1)
        }
        "hang" => hang(),
        "stall-once" if mark("stalled") => hang(),
        "environment" => {
            let mut names: Vec<_> = env::vars().map(|(name, _)| name).collect();
            names.retain(|name| !name.starts_with("TF_LOG"));
            names.sort();
            Some(names.join(" "))
        }
        _ if !is_configured => Some("unconfigured".to_owned()),
        _ => None,
    }
}
