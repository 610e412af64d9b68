//! Terraform's steps as commands of the real `tofu` or `terraform`, on one resource.

use super::resources::Resources;
use super::{Applied, Applying, AttachedWorkspace, Calls, Change, Rejection, ResourceType, Stored};
use crate::tofu::{self, Action, Program, Refresh, ResourcePlan, StateFile, Workspace};
use permadiff_engine::case::Prerequisite;
use permadiff_engine::{Driver, Fault, OpenDriver, Target, Variant};
use serde_json::Value;

/// A resource type whose every step the real program takes. A twin follows its usual rules.
pub(crate) struct ThroughTofu<'a> {
    pub(crate) resource_type: &'a ResourceType,
    pub(crate) program: &'a Program,
}

impl ThroughTofu<'_> {
    pub(crate) fn target(&self) -> Target<'_> {
        Target { drivers: self, ..self.resource_type.target() }
    }

    /// Runs `commands` on `body` and `stored` in a workspace of their own. Also gives the state file
    /// that they leave.
    fn run<T>(
        &self,
        of: &ResourceType,
        body: &Value,
        stored: Option<&Stored>,
        rejection: Rejection,
        commands: impl FnOnce(&Workspace) -> Result<T, tofu::Failure>,
    ) -> Result<(Result<T, Fault>, StateFile), Fault> {
        let attached =
            AttachedWorkspace::new(self.program, &of.provider, |it| it == of.resource.name())?;
        attached.workspace().write(&of.block_for(StateFile::ALONE, body))?;
        attached.workspace().set_state(stored.map(|it| &it.file))?;
        let result = attached.run(rejection, body, commands).map_err(|(fault, _)| fault);
        Ok((result, attached.workspace().state()?))
    }
}

impl OpenDriver for ThroughTofu<'_> {
    fn open(&self, setup: &[Prerequisite], _: Variant) -> Result<Box<dyn Driver + '_>, Fault> {
        Ok(Box::new(Resources::through(self.resource_type, self).with_setup(setup)?))
    }
}

impl Calls for ThroughTofu<'_> {
    fn apply(
        &self,
        of: &ResourceType,
        body: &Value,
        prior: Option<&Stored>,
        _: Applying,
    ) -> Applied {
        let ran = self.run(of, body, prior, Rejection::Refusal, Workspace::apply);
        match ran.and_then(|(result, file)| Ok((result, of.load(file)?))) {
            Ok((result, existing)) => Applied { existing, result },
            Err(fault) => Applied { existing: prior.cloned(), result: Err(fault) },
        }
    }

    fn refresh(
        &self,
        of: &ResourceType,
        body: &Value,
        stored: &Stored,
        _: bool,
    ) -> Result<Option<Stored>, Fault> {
        let (result, file) =
            self.run(of, body, Some(stored), Rejection::Failure, Workspace::refresh)?;
        result.and_then(|()| of.load(file))
    }

    fn plan(
        &self,
        of: &ResourceType,
        body: &Value,
        stored: Option<&Stored>,
        rejection: Rejection,
    ) -> Result<Option<Change>, Fault> {
        let (plan, _) = self.run(of, body, stored, rejection, |it| it.changes(Refresh::No))?;
        Ok(plan?.and_then(|plan| plan.resources.first().map(Change::from)))
    }

    fn import(&self, of: &ResourceType, body: &Value, id: &str) -> Result<Option<Stored>, Fault> {
        let address = format!("{}.{}", of.resource.name(), StateFile::ALONE);
        let (result, file) =
            self.run(of, body, None, Rejection::Refusal, |it| it.import(&address, id))?;
        result.and_then(|()| of.load(file))
    }

    fn destroy(
        &self,
        of: &ResourceType,
        body: &Value,
        stored: &Stored,
        rejection: Rejection,
    ) -> Result<(), Fault> {
        self.run(of, body, Some(stored), rejection, Workspace::destroy)?.0
    }
}

impl From<&ResourcePlan> for Change {
    fn from(plan: &ResourcePlan) -> Self {
        Self {
            replaces: plan.action == Action::Replace,
            forcing: plan.forcing.clone(),
            before: plan.before.clone(),
            after: plan.after_with(&permadiff_tfplugin::unknown()),
        }
    }
}
