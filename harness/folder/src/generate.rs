//! Writes a slice as a configuration that needs no provider.
//!
//! Each resource becomes a built-in `terraform_data` whose `input` holds the attributes that are
//! used, and a local value takes the place of each reference to it.

mod file;
mod module;

use crate::code::Scope;
use crate::program::{Item, Node, Program};
use crate::rewrite::{Case, Rewriter, alias};
pub(crate) use file::File;
use module::Writer;
use std::collections::{BTreeMap, BTreeSet};

/// The name of the resource that stands for the one being checked.
pub(crate) const CHECKED: &str = "checked";

/// Words in the names of the attributes that providers mark as sensitive.
const SECRET_WORDS: [&str; 5] = ["password", "secret_string", "token", "private_key", "plaintext"];

pub(crate) struct Generated {
    /// By their path.
    pub(crate) files: BTreeMap<String, File>,
    /// The calls that lead to each module, and its folder. The root module is the first.
    pub(crate) modules: Vec<(Scope, String)>,
}

/// The files of `case`, all within `folder`.
pub(crate) fn generate(program: &Program<'_>, case: &Case<'_>, folder: &str) -> Generated {
    let mut rewriter = Rewriter { program, case, copies: BTreeMap::new() };
    let mut files = BTreeMap::new();
    let templates: BTreeSet<&Node> = case.slice.templates.values().collect();
    let templates = templates.into_iter().filter_map(|node| Some((node, program.code(node)?)));
    let templates: Vec<_> = templates
        .filter(|(_, code)| code.syntax.as_ref().is_ok_and(|it| !it.spots.is_empty()))
        .collect();
    for (index, (node, _)) in templates.iter().enumerate() {
        rewriter.copies.insert(node, format!("{folder}/{index}.tftpl"));
    }
    for (node, code) in &templates {
        let mut file = File::default();
        file.code(&rewriter.text(node, code), &code.source);
        files.insert(rewriter.copies[node].clone(), file);
    }

    let mut scopes = BTreeSet::new();
    for Node { scope, .. } in &case.slice.nodes {
        scopes.extend((0..=scope.len()).map(|depth| scope[..depth].to_vec()));
    }
    for Node { scope, item } in &case.slice.nodes {
        if let Item::Repetition(owner) = item {
            scopes.extend(called(program, scope, owner));
        }
    }
    let mut modules = Vec::new();
    for scope in scopes {
        let path: String = scope.iter().map(|call| format!("/{}", alias(call))).collect();
        let mut writer = Writer { rewriter: &rewriter, scope: &scope, file: File::default() };
        writer.module();
        files.insert(format!("{folder}{path}/main.tf"), writer.file);
        modules.push((scope, format!("{folder}{path}")));
    }
    Generated { files, modules }
}

/// Whether a provider is likely to mark this attribute as sensitive.
pub(crate) fn is_secret(owner: &str, name: &str) -> bool {
    SECRET_WORDS.iter().any(|word| name.contains(word))
        || (owner.starts_with("aws_ssm_parameter.") && name == "value")
}

/// The module that `owner` calls, if it is a module call and the module is there.
fn called(program: &Program<'_>, scope: &[String], owner: &str) -> Option<Scope> {
    let called = [scope, &[owner.strip_prefix("module.")?.to_owned()]].concat();
    program.module(&called).map(|_| called)
}
