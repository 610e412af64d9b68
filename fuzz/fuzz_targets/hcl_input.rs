//! Any `.tf` file or lock file is read or refused without a panic.
#![no_main]

use permadiff_ecs::input;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let no_files = |path: &str| Err(format!("there is no {path}"));
    let _ = input::parse_configuration(&[("main.tf".into(), bytes.into())], None, ("", &no_files));
});
