//! Terraform's rules for merging a block of an override file into the original.

use super::block::Block;
use std::collections::HashSet;

/// An attribute replaces the one of its name, and nested blocks replace all of their type.
/// `lifecycle` is merged argument by argument.
pub(super) fn merge(base: &mut Block, mut over: Block) {
    let is_lifecycle = |block: &Block| block.keyword == "lifecycle";
    if let Some(original) = base.blocks.iter_mut().find(|block| is_lifecycle(block)) {
        for mut lifecycle in over.blocks.extract_if(.., |block| is_lifecycle(block)) {
            // Terraform takes an empty list here for an argument that is not set.
            lifecycle
                .attributes
                .retain(|it| it.value.as_array().is_none_or(|list| !list.is_empty()));
            merge(original, lifecycle);
        }
    }
    // JSON syntax gives a provider's nested blocks as attributes, so each kind replaces both.
    let names = over.attributes.iter().map(|attribute| attribute.name.as_str());
    let mut replaced: HashSet<_> =
        names.chain(over.blocks.iter().map(Block::generated_type)).collect();
    if base.keyword == "terraform" && (replaced.contains("backend") || replaced.contains("cloud")) {
        replaced.extend(["backend", "cloud"]);
    }
    base.attributes.retain(|attribute| !replaced.contains(attribute.name.as_str()));
    base.blocks.retain(|block| !replaced.contains(block.generated_type()));
    base.attributes.append(&mut over.attributes);
    base.blocks.append(&mut over.blocks);
}
