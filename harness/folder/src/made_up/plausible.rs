//! What a value's name says about it.

use crate::program::{Item, Node};

/// The last word of `name`, as in `arn` for `aws_iam_role.a.arn` and `var.role_arns[0]`.
fn last_word(name: &str) -> &str {
    let name = name.trim_end_matches(|c: char| !c.is_ascii_alphabetic());
    name.rsplit(['.', '_', '-']).next().unwrap_or(name)
}

/// Whether a provider never leaves this attribute null or empty.
pub(super) fn is_always_set(node: &Node) -> bool {
    match &node.item {
        Item::Attribute { owner, name } => {
            let is_identifier = ["arn", "id", "name", "region"].contains(&last_word(name));
            owner.starts_with("random_") || (is_identifier && !owner.starts_with("module."))
        }
        item => *item == Item::Workspace,
    }
}

/// A value in the form that all real ones have, for where a marker would be refused.
pub(super) fn usual(node: &Node, name: &str) -> Option<&'static str> {
    let is_region = matches!(&node.item, Item::Attribute { owner, name }
        if owner.starts_with("data.aws_region.") && ["name", "id"].contains(&name.as_str()));
    match last_word(name) {
        _ if node.item == Item::Workspace => Some("default"),
        word if word == "region" || is_region => Some("us-east-1"),
        "partition" if name.contains("aws_partition.") => Some("aws"),
        _ if name.ends_with("account_id") => Some("123456789012"),
        _ if name.ends_with(".dns_suffix") => Some("amazonaws.com"),
        _ => None,
    }
}

/// The service and the kind of resource, if this is an ARN.
pub(super) fn arn(node: &Node, name: &str) -> Option<(&'static str, &'static str)> {
    const KINDS: [(&str, &str, &str); 6] = [
        ("iam_role", "iam", "role"),
        ("ssm", "ssm", "parameter"),
        ("secret", "secretsmanager", "secret"),
        ("role", "iam", "role"),
        ("s3", "s3", "object"),
        ("", "ssm", "parameter"),
    ];
    let own = name.strip_prefix(&crate::program::prefix(&node.scope)).unwrap_or(name);
    let (_, service, kind) = KINDS.iter().find(|(word, ..)| own.contains(word))?;
    ["arn", "arns"].contains(&last_word(name)).then_some((service, kind))
}
