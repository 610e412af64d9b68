//! Each figure that has a target, beside it. permadiff and the real `tofu` get the same cases, twin,
//! provider and machine, in one run.

mod build;
mod ecs;
mod servers;
mod table;
mod window;

use clap::{Parser, ValueEnum};
use permadiff_benches::{Permadiff, Result};

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Part {
    Ecs,
    Servers,
    Build,
}

#[derive(Parser)]
struct Args {
    #[arg(value_enum, default_values = ["ecs", "servers", "build"])]
    parts: Vec<Part>,
    /// The seconds after which a run counts as warm; a long run lasts ten times as long
    #[arg(long, default_value_t = 20.0)]
    warm: f64,
    /// How often each short measurement is made
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u64).range(1..))]
    repeats: u64,
    /// Passed by cargo
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() -> Result<()> {
    let args = Args::parse();
    for part in args.parts {
        match part {
            Part::Ecs => ecs::measure(&Permadiff::find()?, args.warm, args.repeats)?,
            Part::Servers => servers::measure(&Permadiff::find()?, args.warm)?,
            Part::Build => build::measure()?,
        }
    }
    Ok(())
}
