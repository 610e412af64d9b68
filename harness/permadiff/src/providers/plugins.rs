//! The providers that Terraform and OpenTofu have already installed. These are only ever read.

use super::{Installed, Source, binary};
use permadiff_hcl::hcl_edit::expr::Expression;
use permadiff_hcl::hcl_edit::parser::parse_body;
use std::path::{Path, PathBuf};

/// Under any other host, the same namespace and name are another provider.
pub(super) const PUBLIC_HOSTS: [&str; 2] = ["registry.opentofu.org", "registry.terraform.io"];

/// What the plugin folders hold for this platform, in `HOST/NAMESPACE/NAME/VERSION/OS_ARCH/`.
pub(super) fn installed() -> Vec<Installed> {
    let (os, arch) = binary::platform();
    let mut found: Vec<Installed> = Vec::new();
    for root in roots().iter().flat_map(|root| PUBLIC_HOSTS.map(|host| root.join(host))) {
        for (address, version, folder) in binary::releases(&root) {
            if let Some(file) = binary::find(&address, &folder.join(format!("{os}_{arch}")), 0)
                && found.iter().all(|other| other.binary != file)
            {
                found.push(Installed::release(&address, version, file, Source::Terraform));
            }
        }
    }
    found
}

fn roots() -> Vec<PathBuf> {
    let mut roots = Vec::from_iter(variable("TF_PLUGIN_CACHE_DIR"));
    if let Some(home) = dirs::home_dir() {
        roots.extend(config_files(&home).iter().filter_map(|file| plugin_cache_dir(file, &home)));
        roots.extend([".terraform.d/plugins", ".terraform.d/plugin-cache"].map(|it| home.join(it)));
    }
    roots.push(variable("TF_DATA_DIR").unwrap_or(".terraform".into()).join("providers"));
    roots.into_iter().filter_map(|root| std::path::absolute(root).ok()).collect()
}

fn config_files(home: &Path) -> Vec<PathBuf> {
    if let Some(file) = variable("TF_CLI_CONFIG_FILE") {
        return vec![file];
    }
    let xdg = variable("XDG_CONFIG_HOME").unwrap_or(home.join(".config"));
    vec![home.join(".tofurc"), xdg.join("opentofu/tofurc"), home.join(".terraformrc")]
}

/// The setting in a CLI configuration file. A broken file is the CLI's to report.
fn plugin_cache_dir(file: &Path, home: &Path) -> Option<PathBuf> {
    let body = parse_body(&std::fs::read_to_string(file).ok()?).ok()?;
    let text = match &body.get_attribute("plugin_cache_dir")?.value {
        Expression::String(text) => text.to_string(),
        template @ Expression::StringTemplate(_) => {
            template.to_string().trim().trim_matches('"').to_owned()
        }
        _ => return None,
    };
    let below_home = text.strip_prefix("$HOME/").or(text.strip_prefix("${HOME}/"));
    Some(below_home.map_or(PathBuf::from(&text), |rest| home.join(rest)))
}

fn variable(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}
