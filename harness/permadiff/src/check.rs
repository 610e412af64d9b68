//! Why a user's own resources never settle: in a plan, a Terraform folder or a task definition.

mod accept;
mod deliver;
mod duplicates;
mod edit;
mod entry;
mod examine;
mod findings;
mod fix;
mod folder;
mod markdown;
mod outcome;
mod plan;
mod render;
mod sarif;
mod session;
mod subject;
mod user_task;
mod wording;
mod worlds;

pub(crate) use outcome::Outcome;
pub(crate) use session::{Session, Settings};
pub(crate) use subject::{Loading, Subject};

use crate::format::diagnosis::Diagnosis;
use crate::format::resource::CheckedResource;
use examine::Checker;
use fix::Fix;
use permadiff_common::terminal::{self, inert};
use user_task::UserTask;

/// All that is known of one resource.
#[derive(Default)]
struct Verdict {
    /// `None` for a task definition that its plan leaves as it is.
    resource: Option<CheckedResource>,
    /// For a task definition: what applying it to the backend has shown.
    diagnosis: Option<Diagnosis>,
    /// Whether a provider has judged it, or the plan leaves no doubt.
    is_checked: bool,
    /// Whether the user writes it in HCL, whose names differ from those of ECS.
    is_in_hcl: bool,
    /// Whether it comes from the file that `--edit` names.
    is_edited: bool,
    /// What leaves a planned change undecided even if no provider needs to judge it.
    doubt: Option<String>,
    /// A condition such as `var.x = true`, if other made-up values give another definition.
    when: Option<String>,
    fix: Fix,
}

pub(crate) fn note(text: &str) {
    terminal::note(format_args!("note: {}", inert(text)));
}
