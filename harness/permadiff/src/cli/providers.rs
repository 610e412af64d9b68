//! `permadiff providers`: the provider binaries on this machine.

use crate::providers::{self, Installed, PINNED, ProviderSpec, Source};
use indicatif::HumanBytes;
use permadiff_common::terminal;
use permadiff_common::{Exit, Result};
use serde_json::{Value, json};

const FORMAT_VERSION: u32 = 1;

#[derive(clap::Args)]
pub(super) struct Args {
    #[command(subcommand)]
    action: Action,
    /// Print one JSON document
    #[arg(long, global = true)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List the providers that need no download
    List {
        /// List only those from this source
        #[arg(long)]
        source: Option<Source>,
    },
    /// Find or download a provider, and print its path
    Fetch {
        /// NAME@VERSION, NAMESPACE/NAME@VERSION, NAME@latest or a binary's path
        #[arg(default_value = PINNED)]
        spec: ProviderSpec,
        /// Use only this source
        #[arg(long)]
        source: Option<Source>,
    },
    /// Delete the providers that permadiff has downloaded, except the default one
    Prune {
        /// Delete the default provider too
        #[arg(long)]
        all: bool,
    },
}

pub(super) fn run(args: Args) -> Result<Exit> {
    let (mut document, text) = match args.action {
        Action::List { source } => list(source)?,
        Action::Fetch { spec, source } => fetch(&spec, source)?,
        Action::Prune { all } => prune(all)?,
    };
    if args.json {
        document["format_version"] = FORMAT_VERSION.into();
        terminal::print(format_args!("{document:#}"))?;
    } else if !text.is_empty() {
        terminal::print(terminal::inert(&text))?;
    }
    Ok(Exit::Clean)
}

fn list(source: Option<Source>) -> Result<(Value, String)> {
    let found = providers::on_disk(source)?;
    if found.is_empty() {
        terminal::note("no providers yet; `permadiff providers fetch` downloads one");
    }
    Ok((json!({ "providers": Value::from_iter(found.iter().map(describe)) }), table(&found)))
}

fn fetch(spec: &ProviderSpec, source: Option<Source>) -> Result<(Value, String)> {
    let provider = providers::locate(spec, source)?;
    let mut document = describe(&provider);
    document["fetched"] = provider.fetched.into();
    Ok((document, provider.binary.display().to_string()))
}

fn prune(all: bool) -> Result<(Value, String)> {
    let cached = providers::whole_or_not(Some(Source::Cache))?.into_iter();
    let is_doomed = |it: &Installed| all || it.to_string() != PINNED || it.is_damaged();
    let (doomed, kept): (Vec<_>, Vec<_>) = cached.partition(is_doomed);
    let freed: u64 = doomed.iter().map(size).sum();
    let removed = Value::from_iter(doomed.iter().map(describe));
    providers::remove(&doomed)?;
    let mut lines: Vec<_> = doomed.iter().map(|provider| format!("removed {provider}")).collect();
    if !kept.is_empty() {
        lines.push(format!("kept {PINNED}, the default; `--all` removes it too"));
    }
    lines.push(format!("freed {}", HumanBytes(freed)));
    Ok((json!({ "removed": removed, "freed_bytes": freed }), lines.join("\n")))
}

fn describe(provider: &Installed) -> Value {
    json!({
        "provider": provider.to_string(),
        "namespace": provider.namespace,
        "name": provider.name,
        "version": provider.version.as_ref().map(ToString::to_string),
        "source": provider.origin,
        "path": provider.binary.to_string_lossy(),
        "bytes": size(provider),
    })
}

fn table(providers: &[Installed]) -> String {
    let width = providers.iter().map(|it| it.to_string().len()).max().unwrap_or(0);
    let row = |provider: &Installed| {
        let (label, size) = (provider.to_string(), HumanBytes(size(provider)).to_string());
        let origin = provider.origin.map(|it| it.to_string()).unwrap_or_default();
        format!("{label:width$}  {size:>10}  {origin:9}  {}", provider.binary.display())
    };
    providers.iter().map(row).collect::<Vec<_>>().join("\n")
}

fn size(provider: &Installed) -> u64 {
    provider.binary.metadata().map_or(0, |metadata| metadata.len())
}
