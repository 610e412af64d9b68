//! The Terraform provider `fake`, with a planted bug for every law and symptom.
//!
//! A test binary with `harness = false` calls [`serve_if_launched`] first, and [`install`]s itself
//! as the provider. [`cases`] says what each bug should be reported as. The crate shares no code
//! with the client that it tests, so that their mistakes cannot cancel out.
//!
//! Resources are files in the provider's `directory`, or live in its memory if that is not set.
//! It has no TLS, so Terraform and OpenTofu need `TF_DISABLE_PLUGIN_TLS=1` to start it themselves.

mod cases;
mod disruption;
mod grpc;
mod kind;
mod kinds;
mod provider;
mod schema;
mod store;
mod wire;

pub use cases::{Case, Expected, cases};

use std::path::{Path, PathBuf};
use std::{env, fs, io, process};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// Major, minor and patch.
type Version = [u32; 3];

const FILE_PREFIX: &str = "terraform-provider-fake_v";

/// If this process was started as a provider, serves and never returns.
pub fn serve_if_launched() {
    if env::var_os("TF_PLUGIN_MAGIC_COOKIE").is_some() {
        let Err(error) = own_version().and_then(grpc::serve);
        eprintln!("{error}");
        process::exit(1);
    }
}

/// Puts the running executable in `folder` as that version of the provider, such as `1.0.0`.
pub fn install(folder: &Path, version: &str) -> io::Result<PathBuf> {
    let (executable, installed) =
        (env::current_exe()?, folder.join(FILE_PREFIX.to_owned() + version));
    fs::create_dir_all(folder)?;
    // Copying onto an earlier link would empty the executable itself.
    if !installed.exists() && fs::hard_link(&executable, &installed).is_err() {
        fs::copy(&executable, &installed)?;
    }
    Ok(installed)
}

fn own_version() -> Result<Version> {
    let program = env::current_exe()?.display().to_string();
    let (_, version) = program.rsplit_once(FILE_PREFIX).ok_or("my file name has no version")?;
    let numbers: Vec<u32> = version.split('.').flat_map(str::parse).collect();
    Ok(numbers.as_slice().try_into()?)
}
