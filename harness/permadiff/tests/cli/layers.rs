//! The order of the command's modules, which the compiler does not keep as it keeps that of crates.

use std::path::Path;

/// A module may use only those before it.
const LAYERS: [&str; 18] = [
    "format",
    "input",
    "hints",
    "providers",
    "tofu",
    "driver",
    "targets",
    "report",
    "normalizer",
    "run",
    "fuzz",
    "cases",
    "compare",
    "explain",
    "check",
    "bisect",
    "repro",
    "cli",
];

fn sources(path: &Path) -> std::io::Result<String> {
    if !path.is_dir() {
        return std::fs::read_to_string(path);
    }
    path.read_dir()?.map(|entry| sources(&entry?.path())).collect()
}

#[test]
fn no_module_uses_a_later_one() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    for entry in root.read_dir().unwrap() {
        let path = entry.unwrap().path();
        let name = path.file_stem().unwrap().to_str().unwrap();
        if ["lib", "main"].contains(&name) {
            continue;
        }
        let layer = LAYERS.iter().position(|it| *it == name).expect("every module has a layer");
        let text = sources(&path).unwrap();
        for later in &LAYERS[layer + 1..] {
            assert!(!text.contains(&format!("crate::{later}")), "{name} uses {later}");
        }
        assert!(!text.contains("crate::{"), "{name} must name each module on a line of its own");
    }
}
