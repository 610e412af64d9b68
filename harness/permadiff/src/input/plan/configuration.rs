//! The `configuration` of a saved plan: which attributes are written, and what they refer to.
//!
//! It holds no function calls, no local values and no `dynamic` blocks.

use super::Lazy;
use crate::format::resource::block_address;
use serde::Deserialize;
use serde_json::Value;
use std::collections::{BTreeSet, HashMap};

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Document {
    provider_config: HashMap<String, ProviderConfig>,
    root_module: Module,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ProviderConfig {
    name: String,
    full_name: Option<String>,
    version_constraint: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Module {
    resources: Vec<Block>,
    module_calls: HashMap<String, Block>,
    outputs: HashMap<String, Value>,
    variables: HashMap<String, Value>,
}

/// A resource, a data source or a module call.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Block {
    address: String,
    expressions: Lazy,
    for_each_expression: Value,
    depends_on: Vec<String>,
    module: Module,
}

/// The blocks and outputs of every module, by their whole address without instance keys.
#[derive(Default)]
pub(crate) struct Configuration {
    blocks: HashMap<String, Block>,
    outputs: HashMap<String, Value>,
    providers: Vec<ProviderConfig>,
    sensitive_variables: BTreeSet<String>,
}

/// What the configuration writes for one attribute.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct Expression {
    /// Whether it is neither a constant nor refers to anything, as with `timestamp()`.
    pub(crate) is_bare_call: bool,
    /// The resources and data sources that it draws on, each with the attribute if one is named.
    pub(crate) sources: BTreeSet<(String, Option<String>)>,
    /// Whether it also draws on a local value, which cannot be followed.
    pub(crate) is_partial: bool,
}

impl From<Document> for Configuration {
    fn from(document: Document) -> Self {
        let variables = document.root_module.variables.iter();
        let sensitive = variables.filter(|(_, variable)| variable["sensitive"] == true);
        let mut configuration = Self {
            sensitive_variables: sensitive.map(|(name, _)| name.clone()).collect(),
            providers: document.provider_config.into_values().collect(),
            ..Self::default()
        };
        let mut modules = vec![(String::new(), document.root_module)];
        while let Some((prefix, module)) = modules.pop() {
            for block in module.resources {
                configuration.blocks.insert(format!("{prefix}{}", block.address), block);
            }
            for (name, mut call) in module.module_calls {
                let address = format!("{prefix}module.{name}");
                for (name, output) in std::mem::take(&mut call.module.outputs) {
                    configuration.outputs.insert(format!("{address}.{name}"), output);
                }
                modules.push((format!("{address}."), std::mem::take(&mut call.module)));
                configuration.blocks.insert(address, call);
            }
        }
        configuration
    }
}

impl Configuration {
    pub(super) fn is_sensitive_variable(&self, name: &str) -> bool {
        self.sensitive_variables.contains(name)
    }

    /// The version constraints on the provider with this source address.
    pub(crate) fn constraints(&self, source: &str) -> Vec<String> {
        let is_its = |it: &&ProviderConfig| match &it.full_name {
            Some(full_name) if source.contains('/') => full_name == source,
            _ => source.rsplit('/').next() == Some(&it.name),
        };
        self.providers
            .iter()
            .filter(is_its)
            .filter_map(|it| it.version_constraint.clone())
            .collect()
    }

    /// The names of the attributes and blocks that a resource writes, if the plan says.
    pub(crate) fn written(&self, address: &str) -> Option<BTreeSet<String>> {
        let expressions = self.blocks.get(&block_address(address))?.expressions.value().ok()?;
        Some(expressions.as_object().into_iter().flat_map(|it| it.keys().cloned()).collect())
    }

    /// What a resource writes at `keys` or around it, or in its whole body if there are no `keys`.
    pub(crate) fn expression(&self, address: &str, keys: &[String]) -> Option<Expression> {
        let address = block_address(address);
        let body = self.blocks.get(&address)?.expressions.value().ok()?;
        let mut found = Vec::new();
        expressions_at(&body, keys, &mut found);
        if found.is_empty() {
            return None;
        }
        let is_bare_call = found.iter().any(|it| it.as_object().is_some_and(|it| it.is_empty()));
        let pending = found.into_iter().flat_map(references).map(|it| (address.clone(), it));
        Some(Expression { is_bare_call, ..self.follow(pending.collect()) })
    }

    /// The blocks that `address`, or a module around it, names in `depends_on`.
    pub(crate) fn depends_on(&self, address: &str) -> Vec<String> {
        let (mut address, mut all) = (block_address(address), Vec::new());
        while let Some(block) = self.blocks.get(&address) {
            let prefix = module_prefix(&address).to_owned();
            all.extend(block.depends_on.iter().map(|it| prefix.clone() + &block_address(it)));
            address = prefix.trim_end_matches('.').to_owned();
        }
        all
    }

    /// Follows each reference, which is paired with the address of the block or output that holds
    /// it, through variables and outputs.
    fn follow(&self, mut pending: Vec<(String, String)>) -> Expression {
        let (mut expression, mut seen) = (Expression::default(), BTreeSet::new());
        while let Some((holder, reference)) = pending.pop() {
            if !seen.insert((holder.clone(), reference.clone())) {
                continue;
            }
            let prefix = module_prefix(&holder);
            let mut go_on = |holder: &str, next: &Value| {
                pending.extend(references(next).into_iter().map(|it| (holder.to_owned(), it)));
            };
            let mut draw_on = |block: String, rest: &[&str]| {
                expression.sources.insert((block, rest.first().map(ToString::to_string)))
            };
            match Vec::from_iter(reference.split('.'))[..] {
                ["var", name, ..] => {
                    let call = prefix.trim_end_matches('.');
                    if let Some(Ok(inputs)) = self.blocks.get(call).map(|it| it.expressions.value())
                    {
                        go_on(call, &inputs[name]);
                    }
                }
                ["each", "value", ..] => {
                    if let Some(block) = self.blocks.get(&holder) {
                        go_on(&holder, &block.for_each_expression);
                    }
                }
                ["module", call, name, ..] => {
                    let output = format!("{prefix}module.{call}.{name}");
                    match self.outputs.get(&output) {
                        Some(declared) => go_on(&output, &declared["expression"]),
                        None => expression.is_partial = true,
                    }
                }
                ["local" | "module", ..] => expression.is_partial = true,
                ["each" | "count" | "path" | "terraform" | "tofu", ..] => {}
                ["data", kind, name, ref rest @ ..] => {
                    draw_on(format!("{prefix}data.{kind}.{name}"), rest);
                }
                [kind, name, ref rest @ ..] => {
                    draw_on(format!("{prefix}{kind}.{name}"), rest);
                }
                _ => {}
            }
        }
        expression
    }
}

/// The modules that hold what `address` names, as in `module.a.module.b.`.
fn module_prefix(address: &str) -> &str {
    let mut rest = address;
    while let Some((_, inner)) = rest.strip_prefix("module.").and_then(|it| it.split_once('.')) {
        rest = inner;
    }
    &address[..address.len() - rest.len()]
}

/// Collects the expressions that `keys` lead to or into. Nested blocks are lists of bodies.
fn expressions_at<'a>(body: &'a Value, keys: &[String], found: &mut Vec<&'a Value>) {
    match body {
        Value::Array(bodies) => bodies.iter().for_each(|it| expressions_at(it, keys, found)),
        Value::Object(members) => {
            let (name, rest) = (keys.first(), keys.get(1..).unwrap_or_default());
            for (_, member) in members.iter().filter(|(key, _)| name.is_none_or(|it| it == *key)) {
                let is_expression = member.as_object().is_some_and(|it| {
                    it.keys().all(|key| key == "references" || key == "constant_value")
                });
                if is_expression { found.push(member) } else { expressions_at(member, rest, found) }
            }
        }
        _ => {}
    }
}

/// The references of `expression` without instance keys. Terraform also lists every prefix of a
/// reference, and those are left out.
fn references(expression: &Value) -> Vec<String> {
    let listed = expression["references"].as_array().into_iter().flatten();
    let all: BTreeSet<String> = listed.filter_map(Value::as_str).map(block_address).collect();
    let is_prefix = |it: &String| {
        let longer = format!("{it}.");
        all.range(longer.clone()..).next().is_some_and(|next| next.starts_with(&longer))
    };
    all.iter().filter(|it| !is_prefix(it)).cloned().collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn a_reference_is_followed_through_module_inputs_and_outputs() {
        let refer = |all: &[&str]| json!({ "references": all });
        let document = json!({"root_module": {"module_calls": {
            "net": {"module": {"outputs": {"id": {"expression": refer(&["x_net.a[0].id", "x_net.a"])}}}},
            "app": {
                "expressions": {"net": refer(&["module.net.id", "module.net"])},
                "module": {"resources": [{"address": "x_host.b", "expressions": {
                    "nic": [{"net": refer(&["var.net"]), "label": refer(&["local.label"])}],
                    "born": {}
                }}]}
            }
        }}});
        let document: Document = serde_json::from_str(&document.to_string()).unwrap();
        let configuration = Configuration::from(document);
        let at = |keys: &[&str]| {
            let keys = Vec::from_iter(keys.iter().map(ToString::to_string));
            configuration.expression(r#"module.app["k"].x_host.b[1]"#, &keys)
        };
        let sources = [("module.net.x_net.a".to_owned(), Some("id".to_owned()))].into();
        assert_eq!(at(&["nic", "net"]), Some(Expression { sources, ..Expression::default() }));
        assert!(at(&["nic", "label"]).unwrap().is_partial);
        assert!(at(&["born"]).unwrap().is_bare_call);
        assert_eq!(at(&["nic", "speed"]), None);
    }
}
