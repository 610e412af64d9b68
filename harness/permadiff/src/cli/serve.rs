//! `permadiff serve`: the twin, for other programs to use.

use permadiff_backends::twin_server::Server;
use permadiff_common::{Exit, Result};
use permadiff_common::{interrupt, terminal};
use permadiff_ecs::twin::{self, Effect, Rule, Rules};
use std::time::Duration;

const INTERRUPT_POLL: Duration = Duration::from_millis(50);

#[derive(clap::Args)]
pub(super) struct Args {
    /// The port on 127.0.0.1; 0 picks a free one
    #[arg(long, value_name = "N", default_value_t = 0)]
    port: u16,
    /// Switch off a rule of docs/twin.md; may be repeated
    #[arg(long, value_name = "RULE", value_parser = switchable)]
    without: Vec<&'static Rule>,
}

fn switchable(id: &str) -> Result<&'static Rule, &'static str> {
    match twin::rule(id) {
        Some(rule) if rule.effect() != Effect::Keeps => Ok(rule),
        Some(_) => Err("that rule only records what ECS leaves alone, so it has no off state"),
        None => Err("the twin has no such rule; docs/twin.md lists them"),
    }
}

pub(super) fn run(args: &Args) -> Result<Exit> {
    let rules = args.without.iter().fold(Rules::default(), |rules, rule| rules.without(rule.id));
    let server = Server::with_rules(args.port, rules)?;
    terminal::print(server.url())?;
    terminal::note("The twin is serving ECS task definitions. Ctrl-C stops it.");
    while !interrupt::requested() {
        std::thread::sleep(INTERRUPT_POLL);
    }
    Ok(Exit::Clean)
}
