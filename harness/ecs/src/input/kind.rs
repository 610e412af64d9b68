//! The kinds of file that hold task definitions.

use super::context;
use serde_json::Value;
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Container,
    /// A `container_definitions` list.
    Containers,
    /// A RegisterTaskDefinition request, or the console's export.
    Request,
    /// The output of `aws ecs describe-task-definition`.
    Description,
    /// `.tf` files.
    Configuration,
    /// The output of `terraform show -json` for a saved plan.
    Plan,
    /// The output of `pulumi preview --json`.
    PulumiPreview,
    /// The output of `pulumi stack export`.
    PulumiStack,
}

impl Kind {
    /// Whether the file is one definition as JSON, which [`rewrite()`](super::rewrite()) can change.
    pub fn is_document(self) -> bool {
        self.is_partial() || matches!(self, Self::Request | Self::Description)
    }

    /// Whether the file holds containers alone, which need [`Self::complete`] to be registered.
    pub fn is_partial(self) -> bool {
        matches!(self, Self::Container | Self::Containers)
    }

    /// `task`, from a file of this kind, in a form that ECS can register. If the file holds only
    /// containers, they get the network `mode` and stand-ins for the rest of the task. The
    /// stand-ins also suit the containers in `beside`, so that two versions of a list differ in
    /// nothing else.
    pub fn complete(self, task: &Value, beside: Option<&Value>, mode: Option<&str>) -> Value {
        if !self.is_partial() {
            return task.clone();
        }
        context::complete(task, beside, self == Self::Container, mode)
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Container => "one container",
            Self::Containers => "a list of containers",
            Self::Request => "a task definition",
            Self::Description => "a described task definition",
            Self::Configuration => "a Terraform configuration",
            Self::Plan => "a Terraform plan",
            Self::PulumiPreview => "a Pulumi preview",
            Self::PulumiStack => "a Pulumi stack",
        })
    }
}
