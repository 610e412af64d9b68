//! Findings against time on real servers and on moto, and where the CPU time and the memory go.

use crate::table::{self, Target, row};
use crate::window::Window;
use permadiff_benches::{Fuzzing, Permadiff, Reading, Result, SEED};
use rustix::process::Signal;

const RUNS: [(&str, &[&str]); 4] = [
    ("kubernetes", &["--provider=kubernetes@3.1.0"]),
    ("postgresql", &["--provider=postgresql@1.26.0"]),
    ("vault", &["--provider=vault@5.9.0"]),
    ("aws on moto", &["--backend=moto", "--resource=aws_*"]),
];

/// When a run is read, in multiples of the time to get warm.
const TIMES: [f64; 4] = [1.0, 3.0, 6.0, 10.0];

pub fn measure(permadiff: &Permadiff, warm: f64) -> Result<()> {
    let mut runs = Vec::new();
    for (name, args) in RUNS {
        eprintln!("fuzz {name}");
        let mut run =
            Fuzzing::launch(permadiff, SEED, &[args, &["--cold", "--time=24h"]].concat())?;
        let readings: Vec<Reading> =
            TIMES.iter().map(|times| run.reading_at(warm * times)).collect::<Result<_>>()?;
        // This lets it remove its servers and containers.
        run.stop(Signal::INT)?;
        runs.push((name, readings));
    }

    let seconds = TIMES.map(|times| format!("{:.0} s", warm * times)).join(" | ");
    println!("\n| findings (groups) after | {seconds} |\n|---|---|---|---|---|");
    for (name, readings) in &runs {
        let counts = readings.iter().map(|it| format!("{} ({})", it.findings, it.groups));
        println!("| {name} | {} |", Vec::from_iter(counts).join(" | "));
    }
    table::begin();
    for (name, readings) in &runs {
        let window = Window { start: &readings[0], end: &readings[TIMES.len() - 1] };
        let providers = window.gain(|it| it.provider_ticks) / window.gain(|it| it.busy_ticks);
        let others = format!("its child processes {:.0}%", providers * 100.0);
        let share = window.harness_share();
        row(&format!("{name}: the harness's CPU share"), &others, share, Target::AtMost(0.15));
        let rate = format!("{:.0} cases/s", window.rate());
        row(&format!("{name}: cores busy"), &rate, window.busy(), Target::AtLeast(0.9));
        let [short, long] = [window.start, window.end].map(|it| it.harness_peak_bytes as f64 / 1e6);
        let growth = format!("{short:.0} MB, then {long:.0} MB");
        row(&format!("{name}: the harness's memory"), &growth, long / short, Target::AtMost(1.1));
    }
    Ok(())
}
