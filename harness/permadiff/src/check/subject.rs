//! One file or folder to check, read before any provider is fetched.

use super::folder::{self, Evaluated};
use super::note;
use crate::input::plan::SavedPlan;
use crate::input::walk::walk;
use crate::input::{self, AWS, Loaded, lock};
use crate::tofu::Program;
use permadiff_common::{Error, Result};
use permadiff_ecs::input::Kind;
use permadiff_folder::Assignment;
use permadiff_hcl::{Dialect, Tree};
use semver::Version;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// What reading needs beside the paths.
#[derive(Clone)]
pub(crate) struct Loading {
    /// `None` if neither tofu nor terraform is installed.
    pub(crate) program: Option<Program>,
    pub(crate) variables: permadiff_folder::Settings,
    /// The root module that plans were made from, if the user has named it.
    pub(crate) root_module: Option<PathBuf>,
    /// Whether a folder is one of several, so that it need not declare every variable that is set.
    pub(crate) is_in_tree: bool,
}

pub(crate) struct Subject {
    pub(super) path: PathBuf,
    pub(crate) loaded: Loaded,
    pub(super) plan: Option<SavedPlan>,
    /// The configuration: that of a folder, or the one that a plan was made from.
    pub(super) tree: Option<Tree>,
    pub(super) evaluated: Evaluated,
    /// The versions in its lock file.
    pub(super) locked: BTreeMap<String, Version>,
}

impl Loading {
    pub(super) fn dialect(&self) -> Dialect {
        match self.program.as_ref().map(Program::name) {
            Some("terraform") => Dialect::Terraform,
            _ => Dialect::OpenTofu,
        }
    }

    /// All that there is to check at `path`: a file, or what a tree of folders holds.
    pub(crate) fn all_at(&self, path: &Path) -> Vec<Result<Subject>> {
        if !input::is_folder(path) {
            return vec![self.one(path)];
        }
        let found = walk(path, self.dialect());
        if found.is_empty() {
            let cause = "holds no Terraform configuration, no plan and no task definition";
            return vec![Err(Error::Usage(format!("{} {cause}", path.display())))];
        }
        if found.len() == 1 {
            return found.into_iter().map(|path| self.one(&path?)).collect();
        }
        let in_tree = Self { is_in_tree: true, ..self.clone() };
        let mut subjects = Vec::from_iter(found.into_iter().map(|path| in_tree.one(&path?)));
        for assignment in &self.variables.assignments {
            let mut trees = subjects.iter().flatten().filter_map(|it| it.tree.as_ref());
            if let Assignment::Var { name, .. } = assignment
                && !trees.any(|tree| tree.root().variables.contains_key(name))
            {
                let cause = format!("--var: no module in {} declares {name}", path.display());
                subjects.push(Err(Error::Usage(cause)));
            }
        }
        subjects
    }

    pub(crate) fn one(&self, path: &Path) -> Result<Subject> {
        if input::is_folder(path) {
            return self.configuration(path, None);
        }
        let bytes = input::read(path)?;
        if input::is_configuration(path, &bytes) {
            return self.configuration(path, Some(&bytes));
        }
        let mut subject = Subject::new(path, input::parse(path, &bytes)?);
        if subject.loaded.input.kind == Kind::Plan {
            subject.plan = Some(parse_plan(path, &bytes)?);
            let folder = self.root_module_of(path);
            subject.locked = lock::locked_versions(folder)?;
            subject.tree = self.configuration_of(&subject, folder)?;
        }
        Ok(subject)
    }

    /// The plan at `path`, which serves only to compare another with.
    pub(crate) fn previous(&self, path: &Path) -> Result<SavedPlan> {
        let bytes = input::read(path)?;
        match input::parse(path, &bytes)?.input.kind {
            Kind::Plan => parse_plan(path, &bytes),
            kind => Err(Error::Usage(format!(
                "--previous takes a plan, and {} is {kind}",
                path.display()
            ))),
        }
    }

    fn configuration(&self, path: &Path, file: Option<&[u8]>) -> Result<Subject> {
        let (loaded, tree, evaluated) = folder::read(self, path, file)?;
        let locked = lock::locked_versions(input::folder_of(path))?;
        Ok(Subject { tree, evaluated, locked, ..Subject::new(path, loaded) })
    }

    /// The folder that is named, or else the plan's own, unless only the working folder has a
    /// configuration.
    fn root_module_of<'a>(&'a self, plan: &'a Path) -> &'a Path {
        let is_module = |folder: &Path| {
            self.dialect().files(&Path::new(".").join(folder)).is_ok_and(|it| !it.is_empty())
        };
        let (own, working) = (input::folder_of(plan), Path::new(""));
        let has_lock = own.join(".terraform.lock.hcl").is_file();
        match &self.root_module {
            Some(named) => named,
            None if !is_module(own) && !has_lock && is_module(working) => working,
            None => own,
        }
    }

    /// A plan is explained without its configuration too, so one that nobody named may be broken.
    fn configuration_of(&self, plan: &Subject, folder: &Path) -> Result<Option<Tree>> {
        match Tree::load(Path::new(".").join(folder), self.dialect()) {
            Ok(tree) if tree.root().files.is_empty() && self.root_module.is_some() => {
                Err(Error::Usage(format!("{} holds no Terraform configuration", folder.display())))
            }
            Ok(tree) => Ok(Some(tree).filter(|it| !it.root().files.is_empty())),
            Err(problem) if self.root_module.is_some() => Err(problem.into()),
            Err(problem) => {
                note(&format!(
                    "{} is explained without its configuration: {problem}",
                    plan.loaded.name
                ));
                Ok(None)
            }
        }
    }
}

fn parse_plan(path: &Path, bytes: &[u8]) -> Result<SavedPlan> {
    Ok(SavedPlan::parse(bytes).map_err(|problem| problem.in_file(input::name_of(path)))?)
}

impl Subject {
    fn new(path: &Path, loaded: Loaded) -> Self {
        let (plan, tree, evaluated, locked) = Default::default();
        Self { path: path.to_owned(), loaded, plan, tree, evaluated, locked }
    }

    pub(crate) fn is_plan(&self) -> bool {
        self.plan.is_some()
    }

    /// Whether it has anything to report on. A plan always has, even if that is nothing.
    pub(crate) fn has_anything(&self) -> bool {
        let input = &self.loaded.input;
        self.is_plan()
            || !(input.definitions.is_empty() && input.skipped.is_empty())
            || !self.evaluated.resources.is_empty()
    }

    pub(crate) fn has_configuration(&self) -> bool {
        self.tree.is_some()
    }

    /// Whether a fix has a file of the user's to go into.
    pub(crate) fn is_writable(&self) -> bool {
        self.tree.is_some() || (self.loaded.document.is_some() && !input::is_stdin(&self.path))
    }

    /// The constraints on the version of the AWS provider.
    pub(super) fn aws_constraints(&self) -> Vec<String> {
        match (&self.plan, &self.tree) {
            (Some(plan), _) => plan.configuration.constraints("aws"),
            (None, Some(tree)) => {
                tree.version_constraints(AWS).into_iter().map(|(it, _)| it.to_owned()).collect()
            }
            (None, None) => Vec::new(),
        }
    }
}
