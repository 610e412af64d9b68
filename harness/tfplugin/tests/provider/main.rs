//! The client against real processes: shell scripts, and this binary as the fake provider.

macro_rules! trials {
    ($($test:ident),* $(,)?) => {
        vec![$(Trial::test(stringify!($test), || Ok($test()?))),*]
    };
}

mod resources;
mod supervision;

use libtest_mimic::Arguments;
use permadiff_tfplugin::{Launch, Provider};
use serde_json::json;
use std::env;
use std::path::Path;
use std::process::ExitCode;
use tempfile::TempDir;

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

fn main() -> Outcome<ExitCode> {
    permadiff_fake_provider::serve_if_launched();
    if let Some(marks) = env::var_os("HOLD_A_PROVIDER") {
        supervision::hold_a_provider(Path::new(&marks))?;
        return Ok(ExitCode::SUCCESS);
    }
    let tests = resources::trials().into_iter().chain(supervision::trials()).collect();
    Ok(libtest_mimic::run(&Arguments::from_args(), tests).exit_code())
}

fn launch(marks: &Path, version: &str, protocol: &str) -> Outcome<Launch> {
    let env = [("FAKE_PROTOCOL".into(), protocol.into()), ("FAKE_MARKS".into(), marks.into())];
    Ok(Launch { env: env.into(), ..Launch::new(permadiff_fake_provider::install(marks, version)?) })
}

struct Fake {
    provider: Provider,
    marks: TempDir,
}

impl Fake {
    fn start(protocol: &str, adjust: impl FnOnce(&mut Launch)) -> Outcome<Self> {
        let marks = TempDir::new_in(env!("CARGO_TARGET_TMPDIR"))?;
        let mut launch = launch(marks.path(), "1.0.0", protocol)?;
        adjust(&mut launch);
        let provider = Provider::start(launch)?;
        provider.validate(&json!({}))?;
        provider.configure(&json!({ "directory": marks.path().join("server") }))?;
        Ok(Self { provider, marks })
    }

    fn plain() -> Outcome<Self> {
        Self::start("6", |_| {})
    }
}
