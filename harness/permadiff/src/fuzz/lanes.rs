//! The provider processes and the servers of a run whose cases come from a schema.

use super::{LABEL, Selection};
use crate::format::manifest::{EDIT, MAIN, MANIFEST, Origin};
use crate::report::OutputFolder;
use crate::run::{Run, Scenario};
use crate::targets::{BackendChoice, Choice, StartedBackend, Targets};
use permadiff_backends::Launch;
use permadiff_common::{Error, Result};
use permadiff_engine::case::Case;
use permadiff_engine::explore::Lanes;
use permadiff_engine::violation::{Signature, Violation};
use permadiff_engine::{Fault, Target};
use std::panic::resume_unwind;
use std::sync::OnceLock;

/// All that it takes to start a provider on a server.
pub struct Setting<'a> {
    pub choice: &'a Choice,
    pub backend: &'a BackendChoice,
    pub launch: &'a Launch,
}

pub struct ProviderLanes<'a> {
    setting: &'a Setting<'a>,
    lanes: Vec<Targets>,
    pub(crate) selection: Selection,
    /// Where findings are replayed. A built-in server is started a second time for that, so that
    /// the search need not pause.
    quiet: OnceLock<Result<Targets>>,
}

impl Setting<'_> {
    /// A provider on a server that no case has touched, if the server is a built-in one.
    pub(crate) fn start_afresh(&self, selection: &Selection) -> Result<Targets> {
        Targets::start(self.choice, &self.backend.start(self.launch)?, &selection.all())
    }
}

impl<'a> ProviderLanes<'a> {
    /// Starts the server, and `count` processes of the provider for the types that match `globs`.
    pub fn start(setting: &'a Setting<'a>, globs: &[String], count: usize) -> Result<Self> {
        let backend: &StartedBackend = &setting.backend.start(setting.launch)?;
        let first = Targets::start(setting.choice, backend, &[])?;
        let offered = first.provider().into_iter().flat_map(|it| it.client().resource_types());
        let hints = setting.choice.explored_with.clone().unwrap_or_default();
        let selection =
            Selection::new(&Vec::from_iter(offered), globs, &hints, backend.any().is_throwaway())?;
        let types = &selection.all();
        let lanes = std::thread::scope(|scope| {
            let start = |_| scope.spawn(|| Targets::start(setting.choice, backend, types));
            let others = Vec::from_iter((1..count).map(start));
            let first = first.for_types(types, setting.choice.planner);
            let others =
                others.into_iter().map(|it| it.join().unwrap_or_else(|panic| resume_unwind(panic)));
            [first].into_iter().chain(others).collect::<Result<_>>()
        })?;
        Ok(Self { setting, lanes, selection, quiet: OnceLock::new() })
    }

    /// The resource types to generate.
    pub fn types(&self) -> &[String] {
        &self.selection.types
    }

    pub fn first(&self) -> &Targets {
        &self.lanes[0]
    }

    /// Starts it at the first call, which others wait for.
    pub(crate) fn quiet(&self) -> Result<&Targets> {
        let targets = self.quiet.get_or_init(|| self.setting.start_afresh(&self.selection));
        targets.as_ref().map_err(Clone::clone)
    }

    /// What a scenario that is saved from here says of where it was seen.
    pub(crate) fn origin(&self) -> Origin {
        let (mut origin, name) = (self.first().origin.clone(), &self.setting.choice.name);
        let published = self.first().report().provider;
        let address = published.split_once('@').map(|(address, _)| address);
        origin.manifest.provider =
            address.filter(|it| it.ends_with(name)).unwrap_or(name).to_owned();
        origin.manifest.docker = name == "docker";
        origin
    }

    fn replay(
        &self,
        resource_type: &str,
        case: &Case,
        signature: &Signature,
    ) -> Result<Option<Violation>> {
        let targets = self.quiet()?;
        let folder = tempfile::tempdir()
            .map_err(|cause| Error::cannot_write(&std::env::temp_dir(), cause))?;
        let files = OutputFolder::create(folder.path())?;
        let (main, edit) = targets.generated_hcl(resource_type, LABEL, case);
        files.write(MAIN, main)?;
        edit.map(|edit| files.write(EDIT, edit)).transpose()?;
        files.write(MANIFEST, self.origin().manifest.to_toml())?;
        let examined = Scenario::load(folder.path()).and_then(|scenario| {
            Run { targets, scenario: &scenario, program: None, laws: &[signature.law()] }
                .examine(true)
        });
        let instances = match examined {
            Ok(examined) => examined.instances,
            // Files that cannot be read back are our own fault, and show nothing.
            Err(Error::Usage(_)) => return Ok(None),
            Err(error) => return Err(error),
        };
        let address = format!("{resource_type}.{LABEL}");
        let mut shown = None;
        for (at, (_, examination)) in instances {
            for (_, violation) in examination.violations {
                if at != address {
                    return Ok(None);
                }
                if violation.shows(signature) {
                    shown = Some(violation);
                }
            }
        }
        Ok(shown)
    }
}

impl Lanes for ProviderLanes<'_> {
    fn count(&self) -> usize {
        self.lanes.len()
    }

    fn target(&self, lane: usize, resource_type: &str) -> Target<'_> {
        self.lanes[lane].get(resource_type)
    }

    fn replay_as_saved(
        &self,
        resource_type: &str,
        case: &Case,
        signature: &Signature,
    ) -> Result<Option<Violation>, Fault> {
        self.replay(resource_type, case, signature).map_err(|error| {
            if permadiff_common::interrupt::requested() { Fault::Interrupted } else { error.into() }
        })
    }

    fn replays_on_same_server(&self) -> bool {
        !matches!(self.setting.backend, BackendChoice::Server(_))
    }
}
