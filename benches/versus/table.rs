//! The Markdown table of results.

pub fn begin() {
    println!("\n| measure | result | ratio | target | met |\n|---|---|---|---|---|");
}

pub enum Target {
    AtLeast(f64),
    AtMost(f64),
}

pub fn row(measure: &str, result: &str, ratio: f64, target: Target) {
    let (target, is_met) = match target {
        Target::AtLeast(least) => (format!("at least {least}"), ratio >= least),
        Target::AtMost(most) => (format!("at most {most}"), ratio <= most),
    };
    let digits = if ratio < 10.0 { 2 } else { 0 };
    let met = if is_met { "yes" } else { "**no**" };
    println!("| {measure} | {result} | {ratio:.digits$} | {target} | {met} |");
}
