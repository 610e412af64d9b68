//! The ECS operations that may be sent to AWS. The caller needs a permission for each.

use super::ledger::{DELETE, DEREGISTER, DESCRIBE, REGISTER};

pub(super) struct Operation {
    pub(super) name: &'static str,
    /// The member of a request that names task definitions.
    pub(super) subject: &'static str,
    pub(super) quota: Quota,
}

/// A token bucket that ECS keeps for each account and region, with its default size.
///
/// <https://docs.aws.amazon.com/AmazonECS/latest/developerguide/request-throttling.html>
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Quota {
    name: &'static str,
    pub(super) capacity: u32,
    pub(super) refill_per_second: u32,
}

const MODIFY: Quota = Quota { name: "modify", capacity: 20, refill_per_second: 1 };
const READ: Quota = Quota { name: "read", capacity: 50, refill_per_second: 20 };
const DELETION: Quota = Quota { name: "deletion", capacity: 5, refill_per_second: 1 };
const MODIFY_TAGS: Quota = Quota { name: "modify tags", capacity: 20, refill_per_second: 10 };
const READ_TAGS: Quota = Quota { name: "read tags", capacity: 50, refill_per_second: 20 };

const ALL: &[Operation] = &[
    Operation { name: REGISTER, subject: "family", quota: MODIFY },
    Operation { name: DEREGISTER, subject: "taskDefinition", quota: MODIFY },
    Operation { name: DESCRIBE, subject: "taskDefinition", quota: READ },
    Operation { name: DELETE, subject: "taskDefinitions", quota: DELETION },
    Operation { name: "TagResource", subject: "resourceArn", quota: MODIFY_TAGS },
    Operation { name: "UntagResource", subject: "resourceArn", quota: MODIFY_TAGS },
    Operation { name: "ListTagsForResource", subject: "resourceArn", quota: READ_TAGS },
];

impl Operation {
    /// An error is worded to follow "the backend NAME".
    pub(super) fn named(name: &str) -> Result<&'static Self, String> {
        let found = ALL.iter().find(|operation| operation.name == name);
        found.ok_or_else(|| format!("takes only task definitions, so {name} was not sent"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::BTreeSet;

    #[test]
    fn the_manual_asks_for_the_permission_of_each_operation_and_no_other() {
        let manual = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/backends.md");
        let manual = std::fs::read_to_string(manual).unwrap();
        let documented = manual.split('`').filter_map(|code| code.strip_prefix("ecs:"));
        assert_eq!(BTreeSet::from_iter(documented), ALL.iter().map(|it| it.name).collect());
    }
}
