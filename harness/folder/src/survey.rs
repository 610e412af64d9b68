//! Finds the resources that a folder can say something about, in all its modules.

use crate::code::Scope;
use crate::evaluation::Undecided;
use crate::impure::reaching;
use crate::program::{Program, prefix};
use crate::syntax::IMPURE;
use crate::trace::Reached;
use permadiff_ecs::terraform::RESOURCE_TYPE;
use permadiff_hcl::tree::{Block, ModuleCall};
use std::path::Path;

/// The most module calls that are followed. Their number can be exponential in the files' size.
const MAX_MODULES: usize = 5000;

/// A task definition, or a resource that an impure call reaches.
pub(crate) struct Target<'t> {
    pub(crate) scope: Scope,
    /// Its address within its module.
    pub(crate) owner: &'t str,
    pub(crate) block: &'t Block,
    pub(crate) impure: Vec<Reached>,
}

#[derive(Default)]
pub(crate) struct Survey<'t> {
    pub(crate) targets: Vec<Target<'t>>,
    /// The modules that cannot be had, and might hold task definitions.
    pub(crate) missing: Vec<Undecided>,
    /// The addresses of those that are known to hold none.
    pub(crate) harmless: Vec<String>,
    /// Every resource, if an impure call may reach any.
    pub(crate) exposed: Vec<(Scope, &'t str)>,
    /// How many resources are no target.
    pub(crate) others: usize,
}

impl Target<'_> {
    pub(crate) fn address(&self) -> String {
        prefix(&self.scope) + self.owner
    }

    pub(crate) fn resource_type(&self) -> &str {
        self.block.labels.first().map_or("", String::as_str)
    }

    pub(crate) fn is_definition(&self) -> bool {
        self.resource_type() == RESOURCE_TYPE
    }
}

impl<'t> Survey<'t> {
    /// With `only`, what the root module's other files declare is left out.
    pub(crate) fn of(program: &Program<'t>, only: Option<&Path>, traces_calls: bool) -> Self {
        let (mut survey, mut scopes) = (Self::default(), vec![Scope::new()]);
        let (mut next, traces_calls) = (0, traces_calls && may_be_impure(program));
        while let Some(scope) = scopes.get(next).cloned() {
            next += 1;
            let Some(module) = program.module(&scope) else { continue };
            let is_wanted = |block: &Block| {
                !scope.is_empty() || only.is_none_or(|only| is_written_in(block, only))
            };
            let mut resources = Vec::from_iter(module.resources.iter());
            resources.sort_by_key(|(_, block)| (block.file.path(), block.span.start));
            for (owner, block) in resources.into_iter().filter(|(_, block)| is_wanted(block)) {
                let impure =
                    if traces_calls { reaching(program, &scope, owner) } else { Vec::new() };
                survey.exposed.extend(traces_calls.then(|| (scope.clone(), owner.as_str())));
                let target = Target { scope: scope.clone(), owner, block, impure };
                if target.is_definition() || !target.impure.is_empty() {
                    survey.targets.push(target);
                } else {
                    survey.others += 1;
                }
            }
            for (name, call) in module.calls.iter().filter(|(_, call)| is_wanted(&call.block)) {
                let called = [&scope[..], std::slice::from_ref(name)].concat();
                let address = format!("{}module.{name}", prefix(&scope));
                let reason = match (program.module(&called), &call.module) {
                    (Some(_), _) if scopes.len() < MAX_MODULES => {
                        scopes.push(called);
                        continue;
                    }
                    (Some(_), _) => format!("only {MAX_MODULES} module calls are followed"),
                    (None, _) if holds_no_definition(call) => {
                        survey.harmless.push(address);
                        continue;
                    }
                    (None, Ok(_)) => {
                        "it is not installed; run `tofu get` or `terraform get`".into()
                    }
                    (None, Err(problem)) => one_line(problem),
                };
                survey.missing.push(Undecided::new(address, "module", reason));
            }
        }
        survey
    }
}

/// Most configurations call no impure function, and then no resource needs to be traced for one.
fn may_be_impure(program: &Program<'_>) -> bool {
    let mut files = program.tree.modules().iter().flat_map(|module| &module.files);
    let words = || IMPURE.iter().chain(&["templatefile"]);
    files.any(|file| words().any(|word| file.text().contains(word)))
}

fn one_line(problem: &permadiff_hcl::text::Problem) -> String {
    let mut problem = problem.clone();
    match problem.help.take() {
        Some(help) => format!("{problem}; {help}"),
        None => problem.to_string(),
    }
}

/// Whether the file declares `block` or overrides a part of it.
fn is_written_in(block: &Block, file: &Path) -> bool {
    let mut files = block.attributes.iter().map(|attribute| &attribute.file).chain([&block.file]);
    files.any(|own| own.path().file_name() == file.file_name())
}

/// Whether the call is of a widely used module that is about something else than ECS tasks.
fn holds_no_definition(call: &ModuleCall) -> bool {
    const NAMES: &str = "acm alb autoscaling dynamodb-table ecr efs iam kms rds rds-aurora \
        route53 s3-bucket security-group sns sqs vpc";
    let source = call.block.string("source").unwrap_or_default();
    let name = source.strip_prefix("terraform-aws-modules/").and_then(|it| it.split_once("/aws"));
    name.is_some_and(|(name, _)| NAMES.split(' ').any(|known| known == name))
}
