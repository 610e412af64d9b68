//! The files of a configuration that only tofu or terraform can read.

use permadiff_hcl::{Module, Source, text};

/// The endings of the files that Terraform or OpenTofu loads, and that are not read here.
const ENDINGS: [&str; 5] =
    [".tf.json", ".tofu", ".tofu.json", ".auto.tfvars.json", "terraform.tfvars.json"];

pub(super) const NEEDS_TOFU: &str = "install tofu or terraform, or check a saved plan";

/// Whether Terraform or OpenTofu loads a file called `name` unasked. [`super::parse_configuration`]
/// must be given every such file of a folder, also those that it cannot read.
pub fn is_loaded(name: &str) -> bool {
    let is_read =
        name.ends_with(".tf") || name.ends_with(".auto.tfvars") || name == "terraform.tfvars";
    !name.starts_with('.') && (is_read || has_unread_syntax(name))
}

fn has_unread_syntax(name: &str) -> bool {
    ENDINGS.iter().any(|ending| name.ends_with(ending))
}

/// Whether the file is not read, although it may change any value of the configuration.
pub(super) fn is_unread(name: &str, bytes: &[u8]) -> bool {
    let file = std::path::Path::new(name).file_name().unwrap_or_default().to_string_lossy();
    // An override of the backend or a provider, which is the usual kind, changes no value.
    let sets_values = || {
        let module = Module::parse([Source::new(name, &text::lossy(bytes))]);
        module.map_or(true, |module| module.sets_values())
    };
    has_unread_syntax(name)
        || ((file == "override.tf" || file.ends_with("_override.tf")) && sets_values())
}
