//! Why one of the user's own task definitions never settles.

mod duplicates;
mod edit;
mod examine;
mod findings;
pub(crate) mod fix;
pub(crate) mod mask;
mod plan;
pub(crate) mod render;

pub(crate) use examine::{Examiner, uncover};

use permadiff_core::diff::{Change, Difference};
use permadiff_core::ecs::TASK;
use permadiff_core::finding::Finding;
use permadiff_core::input::{CONTAINERS, Definition, Kind, Location};
use permadiff_core::law::Law;
use permadiff_core::path::{Path, Step, nodes, within};
use serde::Serialize;
use serde_json::Value;

/// One definition to check.
pub(crate) struct Target<'a> {
    /// The file that it is in.
    pub(crate) file: &'a str,
    /// The kind of that file.
    pub(crate) kind: Kind,
    /// What the file says.
    pub(crate) definition: &'a Definition,
    /// The request as it is registered, with any stand-ins.
    pub(crate) task: Value,
}

impl Target<'_> {
    /// Whether `path` leads to something of the user's, as against a stand-in.
    fn owns(&self, path: &Path) -> bool {
        match &path.0[..] {
            _ if !self.kind.is_partial() => true,
            [_, Step::Index(1..), ..] if self.kind == Kind::Container => false,
            [Step::Key(member), ..] => member == CONTAINERS,
            _ => true,
        }
    }

    /// Where the file writes what `difference` is about. A difference may come from a plan, whose
    /// lists are in the provider's order, so its names count for more than its indices.
    fn locate(&self, difference: &Difference) -> Option<Location> {
        let place = |path: &Path| path.place(&self.task, &TASK);
        if place(&difference.at) == difference.place {
            return self.definition.locate(&difference.at);
        }
        let mut around = nodes(&self.task, &TASK).into_iter().map(|node| node.path);
        let nearest = around.rfind(|path| within(&difference.place, &place(path)));
        self.definition.locate(&nearest.unwrap_or_default())
    }
}

/// What became of one definition. Every value in it is masked, but for `fixed`.
#[derive(Default, Serialize)]
pub(crate) struct Diagnosis {
    /// The file that the definition is in.
    pub(crate) file: String,
    /// Its address, in a file that can hold several.
    pub(crate) name: Option<String>,
    /// The outcome in a word.
    pub(crate) status: Status,
    /// Why ECS or the provider refuses it.
    pub(crate) refusal: Option<String>,
    /// Each cause of each finding, at its place in the file.
    causes: Vec<Cause>,
    /// The differences that the plan prints to no effect.
    noise: Vec<Difference>,
    /// The changes that end the diff, from the definition to the fixed one.
    fix: Vec<Difference>,
    /// From a plan: the user's own edits, from the state to the configuration.
    edits: Option<Vec<Difference>>,
    /// From a plan: what forces the replacement, is no edit that means something, and does not recur.
    unexplained: Vec<Difference>,
    /// With the reference as subject: what the backend stores otherwise than it was sent.
    rewrites: Vec<Difference>,
    /// The laws that gave a verdict on the edit that leads to this definition.
    #[serde(skip)]
    pub(crate) judged: Vec<Law>,
    /// Anything else to say, a sentence each.
    remarks: Vec<String>,
    /// The findings, whose causes are the user's own and whose cases are the smallest.
    #[serde(skip)]
    pub(crate) findings: Vec<Finding>,
    /// The whole request after the fix, with its real values.
    #[serde(skip)]
    pub(crate) fixed: Option<Value>,
}

/// The outcome for one definition.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Status {
    /// After apply, the plan is empty.
    #[default]
    Settles,
    /// It is not, or the provider fails.
    Unsettled,
    /// It cannot be applied.
    Refused,
}

/// One cause, at its place.
#[derive(Serialize)]
struct Cause {
    /// The id of its finding.
    finding: String,
    #[serde(flatten)]
    difference: Difference,
    /// `FILE:LINE`.
    location: Option<String>,
    /// For a dropped duplicate that differs from the one kept: which that is, and how sure.
    kept: Option<String>,
}

/// Whether two differences are the same change at the same named place.
fn is_same(one: &Difference, other: &Difference) -> bool {
    (&one.place, one.change) == (&other.place, other.change)
        && (matches!(one.change, Change::Removed | Change::Reordered) || one.after == other.after)
}
