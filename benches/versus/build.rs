//! The CPU time of a release build from nothing.

use crate::table::{self, Target, row};
use permadiff_benches::{Permadiff, Result};
use procfs::process::Process;
use std::process::Command;

const MOST_MINUTES: f64 = 8.0;

pub fn measure() -> Result<()> {
    let target = tempfile::tempdir()?;
    let before = minutes_of_children()?;
    let status = Command::new(env!("CARGO"))
        .args(["build", "--quiet", "--release", "--locked", "--package=permadiff", "--target-dir"])
        .arg(target.path())
        .current_dir(Permadiff::checkout())
        .status()?;
    if !status.success() {
        return Err("the build failed".into());
    }
    let minutes = minutes_of_children()? - before;
    table::begin();
    let measure = format!("a cold release build, against {MOST_MINUTES} CPU-minutes");
    row(&measure, &format!("{minutes:.1}"), minutes / MOST_MINUTES, Target::AtMost(1.0));
    Ok(())
}

fn minutes_of_children() -> Result<f64> {
    let own = Process::myself()?.stat()?;
    Ok((own.cutime + own.cstime) as f64 / procfs::ticks_per_second() as f64 / 60.0)
}
