//! Keeps a provider running, and pins each crash or hang on the call that caused it.
//!
//! Calls share one process, so its death fails them all. A call is blamed only if it had the
//! process to itself; any other is made again, alone, on a new process. Where calls may wait for
//! most of a minute, that is a spare process, so that the others go on meanwhile.

use crate::connection::{Connection, Failure};
use crate::process::lock;
use crate::proto::{Protocol, accept, calls, schema};
use crate::{Call, Error, Launch, StartError, schema_file};
use prost::Message;
use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Condvar, Mutex, PoisonError, RwLock};
use std::time::{Duration, Instant};

/// A death with no panic may have come from outside, so it must happen this often to count.
const REPEATS: usize = 3;

/// How many starts in a row may be killed. One takes seconds, so it is easily hit.
const STARTS: usize = 20;

/// A call that has run for longer than this is nearly always waiting, and so has not crashed.
const YOUNG: Duration = Duration::from_secs(3);

const WAIT_FOR_SPARE: Duration = Duration::from_secs(2);

/// A provider that is restarted whenever a call finds it gone.
#[derive(Debug)]
pub(crate) struct Supervisor {
    launch: Launch,
    /// Shared by ordinary calls, and taken whole by a call that must run alone.
    turn: RwLock<()>,
    /// The latest process, or why there will be no other.
    current: Mutex<Result<Arc<Instance>, Error>>,
    /// An idle process, for a call that must run alone.
    spare: Mutex<Option<Instance>>,
    spare_returned: Condvar,
    line_for_spare: Mutex<()>,
    setup: Mutex<Setup>,
    restarts: AtomicU64,
}

/// What a new process must be told before it can stand in for the last.
#[derive(Clone, Default)]
struct Setup {
    needs_schema_call: bool,
    configuration: Option<calls::ConfigureRequest>,
}

/// Leaves out the configuration, which may hold credentials.
impl std::fmt::Debug for Setup {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Setup").finish_non_exhaustive()
    }
}

/// One process, and a count of the calls on it.
#[derive(Debug)]
struct Instance {
    connection: Connection,
    begun: AtomicU64,
    /// A call that fails is never counted here, so it stays a suspect for those that fail with it.
    answered: AtomicU64,
    retired: AtomicBool,
}

enum Attempt<A> {
    Done(Result<A, Error>),
    /// The process was lost while other calls were on it.
    Overlapped,
    /// The process died under this call alone, with no panic to show that the call was the cause.
    Unexplained(Error),
}

impl Supervisor {
    pub(crate) fn start(launch: Launch) -> Result<(Self, Protocol, schema::Response), Error> {
        let (instance, schemas) = retry_if_killed(|| {
            let instance = Instance::start(&launch)?;
            let schemas = match launch.schema_file.as_deref().and_then(schema_file::load) {
                Some(saved) => saved,
                None => instance.fetch_schemas(&launch)?,
            };
            Ok((instance, schemas))
        })?;
        let protocol = instance.connection.protocol;
        let needs_schema_call = !schemas.capabilities.schema_call_optional;
        let supervisor = Self {
            launch,
            turn: RwLock::default(),
            current: Mutex::new(Ok(Arc::new(instance))),
            spare: Mutex::default(),
            spare_returned: Condvar::new(),
            line_for_spare: Mutex::default(),
            setup: Mutex::new(Setup { needs_schema_call, configuration: None }),
            restarts: AtomicU64::default(),
        };
        Ok((supervisor, protocol, schemas))
    }

    pub(crate) fn binary(&self) -> &Path {
        &self.launch.binary
    }

    pub(crate) fn restarts(&self) -> u64 {
        self.restarts.load(SeqCst)
    }

    pub(crate) fn pid(&self) -> Option<u32> {
        let instance = lock(&self.current).clone().ok()?;
        instance.is_usable().then(|| instance.connection.process.pid())
    }

    /// Configures this process, and every later one.
    pub(crate) fn configure(&self, request: calls::ConfigureRequest) -> Result<(), Error> {
        let verdict: calls::Verdict = self.call(Call::Configure, &request)?;
        accept(Call::Configure, verdict.diagnostics, None)?;
        lock(&self.setup).configuration = Some(request);
        Ok(())
    }

    /// Makes a call, as often as it takes to get an answer or to be sure that it is at fault.
    pub(crate) fn call<Q, A>(&self, call: Call, request: &Q) -> Result<A, Error>
    where
        Q: Message + Clone + 'static,
        A: Message + Default + 'static,
    {
        let mut attempt = self.attempt_beside_others(call, request)?;
        let mut deaths = 0;
        loop {
            match attempt {
                Attempt::Done(outcome) => return outcome,
                Attempt::Unexplained(crash) if deaths + 1 == REPEATS => return Err(crash),
                Attempt::Unexplained(_) => deaths += 1,
                Attempt::Overlapped => {}
            }
            attempt = self.attempt_alone(call, request)?;
        }
    }

    fn attempt_beside_others<Q, A>(&self, call: Call, request: &Q) -> Result<Attempt<A>, Error>
    where
        Q: Message + Clone + 'static,
        A: Message + Default + 'static,
    {
        let _shared = self.turn.read().unwrap_or_else(PoisonError::into_inner);
        for _ in 0..REPEATS {
            let (instance, began) = (self.running()?, Instant::now());
            match self.attempt(&instance, call, request, false)? {
                Attempt::Overlapped
                    if self.launch.abandons_slow_calls && began.elapsed() > YOUNG => {}
                attempt => return Ok(attempt),
            }
        }
        Err(Error::Hung { call, timeout: self.launch.call_timeout })
    }

    fn attempt_alone<Q, A>(&self, call: Call, request: &Q) -> Result<Attempt<A>, Error>
    where
        Q: Message + Clone + 'static,
        A: Message + Default + 'static,
    {
        if !self.launch.abandons_slow_calls {
            let _alone = self.turn.write().unwrap_or_else(PoisonError::into_inner);
            return self.attempt(&*self.running()?, call, request, true);
        }
        let instance = self.take_spare()?;
        let attempt = self.attempt(&instance, call, request, true);
        // A call that was given up may still be running there.
        if instance.is_usable() && !matches!(attempt, Ok(Attempt::Done(Err(Error::Hung { .. })))) {
            lock(&self.spare).get_or_insert(instance);
            self.spare_returned.notify_one();
        }
        attempt
    }

    /// A process that nothing else runs on. Most calls soon give theirs back, which saves a start.
    fn take_spare(&self) -> Result<Instance, Error> {
        let _next_in_line = lock(&self.line_for_spare);
        let spare = lock(&self.spare);
        let waited =
            self.spare_returned.wait_timeout_while(spare, WAIT_FOR_SPARE, |it| it.is_none());
        let spare = waited.unwrap_or_else(PoisonError::into_inner).0.take();
        spare.map_or_else(|| retry_if_killed(|| self.start_again()), Ok)
    }

    fn attempt<Q, A>(
        &self,
        instance: &Instance,
        call: Call,
        request: &Q,
        exclusive: bool,
    ) -> Result<Attempt<A>, Error>
    where
        Q: Message + Clone + 'static,
        A: Message + Default + 'static,
    {
        let timeout = match call {
            Call::ValidateProvider | Call::Configure => self.launch.start_timeout,
            _ => self.launch.call_timeout,
        };
        let answered_before = instance.answered.load(SeqCst);
        instance.begun.fetch_add(1, SeqCst);
        // Every call that overlapped this one is a suspect: even one that has since been answered
        // may have slowed it, or left a goroutine behind.
        let was_alone = || exclusive || instance.begun.load(SeqCst) == answered_before + 1;

        let outcome = match instance.connection.call(call, request, timeout) {
            Ok(answer) => Ok(answer),
            Err(Failure::Refused(reason)) => Err(Error::Protocol { call, reason }),
            Err(Failure::Cancelled) => return Err(Error::Cancelled),
            Err(Failure::TimedOut) if self.launch.abandons_slow_calls => {
                Err(Error::Hung { call, timeout })
            }
            Err(failure @ (Failure::Lost | Failure::TimedOut)) => {
                instance.retired.store(true, SeqCst);
                let death = instance.connection.process.stop();
                let crash = Error::Crashed(death.blame(call));
                return Ok(match failure {
                    _ if (self.launch.cancelled)() => Attempt::Done(Err(Error::Cancelled)),
                    _ if !was_alone() => Attempt::Overlapped,
                    Failure::TimedOut => Attempt::Done(Err(Error::Hung { call, timeout })),
                    _ if death.is_panic() => Attempt::Done(Err(crash)),
                    _ => Attempt::Unexplained(crash),
                });
            }
        };
        instance.answered.fetch_add(1, SeqCst);
        Ok(Attempt::Done(outcome))
    }

    /// The current process, after a restart if it needs one.
    fn running(&self) -> Result<Arc<Instance>, Error> {
        let mut current = lock(&self.current);
        if (self.launch.cancelled)() {
            return Err(Error::Cancelled);
        }
        if let Ok(instance) = &*current
            && !instance.is_usable()
        {
            instance.connection.process.stop();
            *current = match retry_if_killed(|| self.start_again()) {
                Ok(instance) => {
                    self.restarts.fetch_add(1, SeqCst);
                    Ok(Arc::new(instance))
                }
                Err(Error::Cancelled) => return Err(Error::Cancelled),
                Err(cause) => Err(Error::Restart(Box::new(cause))),
            };
        }
        current.clone()
    }

    fn start_again(&self) -> Result<Instance, Error> {
        let Setup { needs_schema_call, configuration } = lock(&self.setup).clone();
        let instance = Instance::start(&self.launch)?;
        if needs_schema_call {
            instance.prepare::<_, ()>(&self.launch, Call::Schema, &())?;
        }
        if let Some(request) = configuration {
            let verdict: calls::Verdict =
                instance.prepare(&self.launch, Call::Configure, &request)?;
            accept(Call::Configure, verdict.diagnostics, None)?;
        }
        Ok(instance)
    }
}

/// Starts over whenever something else kills the process before it is ready.
fn retry_if_killed<T>(start: impl Fn() -> Result<T, Error>) -> Result<T, Error> {
    for _ in 1..STARTS {
        match start() {
            Err(Error::Start { cause: StartError::Killed(_), .. }) => {}
            outcome => return outcome,
        }
    }
    start()
}

impl Instance {
    fn start(launch: &Launch) -> Result<Self, Error> {
        Ok(Self {
            connection: Connection::open(launch)?,
            begun: AtomicU64::default(),
            answered: AtomicU64::default(),
            retired: AtomicBool::default(),
        })
    }

    fn fetch_schemas(&self, launch: &Launch) -> Result<schema::Response, Error> {
        let mut schemas: schema::Response = self.prepare(launch, Call::Schema, &())?;
        accept(Call::Schema, std::mem::take(&mut schemas.diagnostics), None)?;
        if let Some(file) = &launch.schema_file {
            // Without the file the next start is only slower.
            let _ = schema_file::save(file, &schemas);
        }
        Ok(schemas)
    }

    fn is_usable(&self) -> bool {
        !self.retired.load(SeqCst) && !self.connection.process.has_ended()
    }

    /// Makes a call that is part of starting, so that its failure is a failure to start.
    fn prepare<Q, A>(&self, launch: &Launch, call: Call, request: &Q) -> Result<A, Error>
    where
        Q: Message + Clone + 'static,
        A: Message + Default + 'static,
    {
        self.connection.call(call, request, launch.start_timeout).map_err(|failure| {
            let cause = match failure {
                Failure::Cancelled => return Error::Cancelled,
                Failure::Lost => self.connection.process.stop().in_start(),
                Failure::TimedOut => {
                    StartError::Unanswered(call, format!("waited {:?}", launch.start_timeout))
                }
                Failure::Refused(reason) => StartError::Unanswered(call, reason),
            };
            Error::Start { binary: launch.binary.clone(), cause }
        })
    }
}
