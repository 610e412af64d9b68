//! The provider processes and the servers of a run whose cases come from a schema.

use super::{LABEL, Selection};
use crate::driver::{ResourceType, RunningProvider};
use crate::format::manifest::{EDIT, MAIN, MANIFEST, Origin};
use crate::report::OutputFolder;
use crate::run::{Run, Scenario};
use crate::targets::{BackendChoice, Choice, StartedBackend, Targets};
use permadiff_backends::Launch;
use permadiff_common::{Error, Result, ScratchFolder};
use permadiff_engine::case::Case;
use permadiff_engine::explore::Lanes;
use permadiff_engine::violation::{Signature, Violation};
use permadiff_engine::{Fault, Target};
use std::panic::resume_unwind;
use std::sync::OnceLock;
use std::time::Duration;

/// The AWS provider takes most of a gigabyte, so its lanes share this many processes. A crash
/// holds up only the lanes of one.
const SHARED_PROCESSES: usize = 3;
/// An older release cannot mark its requests, so each lane needs a process if they are to be proof.
const MOST_LARGE_PROCESSES: usize = 6;

/// A call that sends no write has nothing to wait for.
const DEADLINE_WITHOUT_WRITES: Duration = Duration::from_secs(5);

/// All that it takes to start a provider on a server.
pub struct Setting<'a> {
    pub choice: &'a Choice,
    pub backend: &'a BackendChoice,
    pub launch: &'a Launch,
    /// The other version of the provider, for `--against`.
    pub against: Option<&'a Choice>,
}

pub struct ProviderLanes<'a> {
    setting: &'a Setting<'a>,
    backend: StartedBackend,
    count: usize,
    /// The lanes take turns among these, which are as many unless the provider is large.
    processes: Vec<Targets>,
    /// The same for the other version, if there is one.
    other_processes: Vec<Targets>,
    pub(crate) selection: Selection,
    /// Where findings are replayed. A built-in server is started a second time for that, so that
    /// the search need not pause.
    quiet: OnceLock<Result<Targets>>,
    /// On an emulator, one more lane on which to look for crashes, and to replay them.
    for_crashes: Option<Box<Self>>,
}

impl Setting<'_> {
    /// A provider on a server that no case has touched, if the server is a built-in one.
    fn start_afresh(&self, selection: &Selection) -> Result<Targets> {
        Targets::start(self.choice, &self.backend.start(self.launch)?, &selection.all())
    }

    /// The same, for findings that are confirmed side by side. On an emulator most of their time is
    /// the provider's waits, and each has names of its own.
    pub(crate) fn start_for_confirming(&self, selection: &Selection) -> Result<Vec<Targets>> {
        let count =
            if matches!(self.backend, BackendChoice::Aws(..)) { SHARED_PROCESSES } else { 1 };
        let backend = self.backend.start(self.launch)?;
        (0..count).map(|_| Targets::start(self.choice, &backend, &selection.all())).collect()
    }
}

impl<'a> ProviderLanes<'a> {
    /// Starts the server, and `count` lanes for the types that match `globs`.
    pub fn start(setting: &'a Setting<'a>, globs: &[String], mut count: usize) -> Result<Self> {
        let backend = setting.backend.start(setting.launch)?;
        let first = Targets::start(setting.choice, &backend, &[])?;
        let offered = first.provider().into_iter().flat_map(|it| it.client().resource_types());
        let hints = setting.choice.explored_with.clone().unwrap_or_default();
        let is_aws = matches!(backend, StartedBackend::Aws(_));
        // AWS has too many types to load them all in case an example should need one.
        let takes_any = backend.any().is_throwaway() && !is_aws;
        let selection = Selection::new(&Vec::from_iter(offered), globs, &hints, takes_any)?;
        let can_share = setting.against.is_some()
            || first.provider().is_some_and(RunningProvider::tells_resources_apart);
        if is_aws && !can_share {
            count = count.min(MOST_LARGE_PROCESSES);
        }
        let wanted = if is_aws && can_share { count.min(SHARED_PROCESSES) } else { count };

        let (types, planner) = (&selection.all(), setting.choice.planner);
        let call_timeout = setting.choice.call_timeout.min(DEADLINE_WITHOUT_WRITES);
        let without_writes = Choice { call_timeout, ..setting.choice.clone() };
        let seeks_crashes = is_aws && setting.against.is_none();
        let mut choices = vec![setting.choice; wanted - 1];
        if let Some(against) = setting.against {
            choices.extend(vec![against; wanted]);
        }
        if seeks_crashes {
            choices.push(&without_writes);
        }
        let start =
            |choice| Targets::start(choice, &backend, &[])?.for_offered_types(types, planner);
        let mut processes = std::thread::scope(|scope| {
            let others =
                Vec::from_iter(choices.iter().map(|&choice| scope.spawn(move || start(choice))));
            let first = first.for_types(types, planner);
            let others =
                others.into_iter().map(|it| it.join().unwrap_or_else(|panic| resume_unwind(panic)));
            [first].into_iter().chain(others).collect::<Result<Vec<_>>>()
        })?;
        let for_crashes = processes.pop_if(|_| seeks_crashes).map(|process| {
            Box::new(Self {
                setting,
                backend: backend.clone(),
                count: 1,
                processes: vec![process.clone()],
                other_processes: Vec::new(),
                selection: selection.clone(),
                quiet: Ok(process).into(),
                for_crashes: None,
            })
        });
        let (other_processes, quiet) = (processes.split_off(wanted), OnceLock::new());
        Ok(Self {
            setting,
            backend,
            count,
            processes,
            other_processes,
            selection,
            quiet,
            for_crashes,
        })
    }

    /// The version that `--against` names, as reports give it.
    pub(crate) fn other_version_name(&self) -> Option<String> {
        self.other_processes.first().map(|targets| targets.report().provider)
    }

    /// The resource types to generate.
    pub fn types(&self) -> &[String] {
        &self.selection.types
    }

    pub fn first(&self) -> &Targets {
        &self.processes[0]
    }

    /// Starts it at the first call, which others wait for.
    pub(crate) fn quiet(&self) -> Result<&Targets> {
        let targets = self.quiet.get_or_init(|| match &self.backend {
            // What other cases do to an emulator cannot change what the provider sends.
            StartedBackend::Aws(_) => {
                Targets::start(self.setting.choice, &self.backend, &self.selection.all())
            }
            _ => self.setting.start_afresh(&self.selection),
        });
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
        let folder = ScratchFolder::new()?;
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
                // An emulator leaves many a prerequisite with a diff of its own making.
                if at != address && !matches!(self.backend, StartedBackend::Aws(_)) {
                    return Ok(None);
                }
                if at == address && violation.shows(signature) {
                    shown = Some(violation);
                }
            }
        }
        Ok(shown)
    }
}

impl Lanes for ProviderLanes<'_> {
    fn count(&self) -> usize {
        self.count
    }

    fn target(&self, lane: usize, resource_type: &str) -> Target<'_> {
        self.processes[lane % self.processes.len()].get(resource_type)
    }

    fn other_version(&self, lane: usize, resource_type: &str) -> Option<Target<'_>> {
        let targets = self.other_processes.get(lane % self.processes.len())?;
        targets.resource_type(resource_type).map(ResourceType::target)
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

    fn for_crashes(&self) -> Option<&dyn Lanes> {
        Some(self.for_crashes.as_deref()?)
    }

    fn replays_side_by_side(&self) -> bool {
        self.processes.len() < self.count
    }

    fn replays_on_same_server(&self) -> bool {
        !matches!(self.setting.backend, BackendChoice::Server(_) | BackendChoice::Aws(..))
    }
}
