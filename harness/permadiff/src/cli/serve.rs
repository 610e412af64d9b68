//! `permadiff serve`: the twin or a built-in server, for other programs to use.

use permadiff_backends::{Server, Spec, twin_server};
use permadiff_common::{Error, Exit, Result};
use permadiff_common::{interrupt, terminal};
use permadiff_ecs::twin::{self, Effect, Rule, Rules};
use permadiff_engine::Backend;
use permadiff_hcl::write;
use std::time::Duration;

const INTERRUPT_POLL: Duration = Duration::from_millis(50);

#[derive(clap::Args)]
pub(super) struct Args {
    /// twin; or kubernetes, postgresql or vault, for which a `provider` block is printed
    #[arg(long, default_value = "twin")]
    backend: Spec,
    /// The port on 127.0.0.1; 0 picks a free one
    #[arg(long, value_name = "N", default_value_t = 0)]
    port: u16,
    /// Switch off a rule of reports/twin-rules.md; may be repeated
    #[arg(long, value_name = "RULE", value_parser = switchable)]
    without: Vec<&'static Rule>,
}

fn switchable(id: &str) -> Result<&'static Rule, &'static str> {
    match twin::rule(id) {
        Some(rule) if rule.effect() != Effect::Keeps => Ok(rule),
        Some(_) => Err("that rule only records what ECS leaves alone, so it has no off state"),
        None => Err("the twin has no such rule; reports/twin-rules.md lists them"),
    }
}

pub(super) fn run(args: &Args) -> Result<Exit> {
    match args.backend {
        Spec::Twin => serve_twin(args),
        Spec::Server(server) if args.port == 0 && args.without.is_empty() => serve_real(server),
        Spec::Server(_) => Err(Error::Usage("--port and --without are for the twin".into())),
        _ => Err(Error::Usage(
            "serve takes the backend twin, kubernetes, postgresql or vault".into(),
        )),
    }
}

fn serve_real(server: Server) -> Result<Exit> {
    let running = server.start()?;
    let (body, layout) = (running.configuration(), |_: &[&str]| write::Form::Attribute);
    terminal::print(write::block("provider", &[server.name()], &body, &layout).trim_end())?;
    terminal::note(format_args!(
        "{} is serving. Ctrl-C stops it and removes its data.",
        server.title()
    ));
    while !interrupt::requested() {
        if let Some(failure) = running.failure() {
            return Err(Error::Environment(failure));
        }
        std::thread::sleep(INTERRUPT_POLL);
    }
    Ok(Exit::Clean)
}

fn serve_twin(args: &Args) -> Result<Exit> {
    let rules = args.without.iter().fold(Rules::default(), |rules, rule| rules.without(rule.id));
    let server = twin_server::Server::with_rules(args.port, rules)?;
    terminal::print(server.url())?;
    terminal::note("The twin is serving ECS task definitions. Ctrl-C stops it.");
    while !interrupt::requested() {
        std::thread::sleep(INTERRUPT_POLL);
    }
    Ok(Exit::Clean)
}
