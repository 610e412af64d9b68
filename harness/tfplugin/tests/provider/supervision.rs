//! Starting, restarting and ending a provider's process.

use crate::{Fake, Outcome, launch};
use libtest_mimic::Trial;
use permadiff_tfplugin::{Call, Error, Frame, Launch, Provider};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;
use std::io::{BufRead, BufReader};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::Duration;
use std::{env, fs, thread};
use tempfile::TempDir;

pub fn trials() -> Vec<Trial> {
    trials![
        a_file_that_is_no_provider_says_why,
        the_provider_inherits_no_environment,
        a_panic_is_pinned_on_its_call_and_the_other_succeeds,
        a_hang_is_pinned_on_its_call_and_the_other_succeeds,
        a_kill_from_outside_is_no_crash,
        a_start_outlasts_kills_but_not_for_ever,
        kept_schemas_are_used_only_if_whole_and_optional,
        a_repeated_exit_is_a_crash,
        a_provider_that_cannot_come_back_is_its_own_error,
        cancelling_ends_a_waiting_call,
        dropping_leaves_no_process_or_folder,
        a_killed_client_leaves_no_process_or_folder,
    ]
}

/// The client that a test kills: it prints its provider's process id and waits.
pub fn hold_a_provider(marks: &Path) -> Outcome {
    let provider = Provider::start(launch(marks, "1.0.0", "5")?)?;
    println!("{}", provider.pid().ok_or("no process")?);
    std::io::stdin().read_line(&mut String::new())?;
    Ok(())
}

impl Fake {
    fn validate(&self, name: &str) -> Result<(), Error> {
        self.provider.resource("fake_plain")?.validate(&json!({ "name": name }))
    }

    /// Does something while an innocent call is in flight, and returns the outcomes of both.
    fn during_a_call<T: Send>(&self, act: impl FnOnce() -> T + Send) -> (T, Result<(), Error>) {
        thread::scope(|scope| {
            let acted = scope.spawn(|| {
                wait_until(|| self.marks.path().join("stalled").exists());
                act()
            });
            let innocent = self.validate("stall-once");
            (acted.join().expect("the action does not panic"), innocent)
        })
    }
}

#[track_caller]
fn wait_until(condition: impl Fn() -> bool) {
    for _ in 0..3000 {
        if condition() {
            return;
        }
        thread::sleep(Duration::from_millis(10));
    }
    panic!("it never happened");
}

/// An orphan stays a zombie where nothing reaps it, as in many containers.
fn is_running(pid: u32) -> bool {
    let stat = fs::read_to_string(format!("/proc/{pid}/stat")).unwrap_or_default();
    let exists = Pid::from_raw(pid.cast_signed()).map(rustix::process::test_kill_process);
    exists == Some(Ok(())) && !stat.contains(") Z ")
}

fn private_folder(marks: &TempDir) -> Outcome<PathBuf> {
    let folder = PathBuf::from(fs::read_to_string(marks.path().join("folder"))?);
    assert_eq!(fs::read_dir(&folder)?.count(), 1, "it holds the socket");
    Ok(folder)
}

fn a_file_that_is_no_provider_says_why() -> Outcome {
    for (mode, script, expected) in [
        (0o600, "", "it cannot be run: Permission denied"),
        (0o700, "echo hello", r#"it printed "hello" where a plugin handshake was expected"#),
        (0o700, "while :; do printf xxxx; done", r#"it printed "xxxx"#),
        (0o700, "echo oops >&2; exit 3", r#"(exit status: 3, after printing "oops")"#),
        (0o700, "sleep 600", "it printed no plugin handshake within 2s"),
        (
            0o700,
            "echo '1|4|unix|x|netrpc|'; sleep 600",
            "it speaks plugin protocol 4 (netrpc, unix)",
        ),
        (0o700, r#"echo "1|5|unix|$TMPDIR/x|grpc|"; sleep 600"#, "cannot connect to its socket"),
    ] {
        let folder = TempDir::new()?;
        let file = folder.path().join("file");
        fs::write(&file, format!("#!/bin/sh\n{script}\n"))?;
        fs::set_permissions(&file, fs::Permissions::from_mode(mode))?;
        let launch = Launch { start_timeout: Duration::from_secs(2), ..Launch::new(&file) };
        let message = Provider::start(launch).err().ok_or("it started")?.to_string();
        assert!(message.contains(expected) && message.contains("/file"), "{message}");
    }
    Ok(())
}

fn the_provider_inherits_no_environment() -> Outcome {
    let Err(Error::Rejected { diagnostics, .. }) = Fake::plain()?.validate("environment") else {
        return Err("the environment was not reported".into());
    };
    let expected =
        "FAKE_MARKS FAKE_PROTOCOL PLUGIN_PROTOCOL_VERSIONS TF_PLUGIN_MAGIC_COOKIE TMPDIR";
    assert_eq!(diagnostics[0].summary, expected);
    Ok(())
}

fn a_panic_is_pinned_on_its_call_and_the_other_succeeds() -> Outcome {
    let fake = Fake::plain()?;
    assert!(matches!(fake.validate("panic"), Err(Error::Crashed(_))));
    assert_eq!((fake.provider.restarts(), fake.provider.pid()), (0, None), "no retry is needed");

    let (guilty, innocent) = fake.during_a_call(|| fake.validate("panic"));
    innocent?;
    let Err(Error::Crashed(crash)) = guilty else { return Err(format!("{guilty:?}").into()) };
    assert_eq!((crash.call, crash.message.as_str()), (Call::Validate, "panic: boom"));
    let function = "example.com/fake.(*Thing).Check".into();
    assert_eq!(crash.frames[0], Frame { function, location: "fake/resource.go:12".into() });
    Ok(())
}

fn a_hang_is_pinned_on_its_call_and_the_other_succeeds() -> Outcome {
    let fake = Fake::start("5", |launch| launch.call_timeout = Duration::from_secs(2))?;
    let (guilty, innocent) = fake.during_a_call(|| fake.validate("hang"));
    assert!(matches!(guilty, Err(Error::Hung { call: Call::Validate, .. })), "{guilty:?}");
    Ok(innocent?)
}

fn a_kill_from_outside_is_no_crash() -> Outcome {
    let fake = Fake::plain()?;
    let pid =
        fake.provider.pid().and_then(|pid| Pid::from_raw(pid.cast_signed())).ok_or("no pid")?;
    let (killed, innocent) = fake.during_a_call(|| kill_process(pid, Signal::KILL));
    killed?;
    innocent?;
    assert_eq!(fake.provider.restarts(), 1);
    Ok(())
}

fn a_start_outlasts_kills_but_not_for_ever() -> Outcome {
    let start = |kills: &str| {
        Fake::start("5", |launch| {
            drop(launch.env.insert("FAKE_KILLED_STARTS".into(), kills.into()))
        })
    };
    start("5")?.validate("fine")?;
    let message = start("100").err().ok_or("it started")?.to_string();
    assert!(message.contains("it was killed before it was ready"), "{message}");
    Ok(())
}

fn kept_schemas_are_used_only_if_whole_and_optional() -> Outcome {
    let folder = TempDir::new()?;
    let file = folder.path().join("schemas");
    let asks = |protocol| -> Outcome<bool> {
        let fake = Fake::start(protocol, |launch| launch.schema_file = Some(file.clone()))?;
        fake.validate("fine")?;
        Ok(fake.marks.path().join("asked-for-schemas").exists())
    };
    assert_eq!([asks("5")?, asks("5")?, asks("6")?, asks("6")?], [true, true, true, false]);
    let whole = fs::read(&file)?;
    for length in [0, whole.len() / 2, whole.len() - 4] {
        fs::write(&file, &whole[..length])?;
        assert!(asks("6")?);
        assert_eq!(fs::read(&file)?, whole);
    }
    Ok(())
}

fn a_repeated_exit_is_a_crash() -> Outcome {
    let fake = Fake::plain()?;
    assert_eq!(
        fake.validate("exit").err().ok_or("it survived")?.to_string(),
        r#"the provider crashed in validate: exit status: 1, after printing "giving up""#
    );
    assert_eq!(fake.provider.restarts(), 2);
    Ok(())
}

fn a_provider_that_cannot_come_back_is_its_own_error() -> Outcome {
    let fake = Fake::plain()?;
    fs::remove_file(fake.marks.path().join("terraform-provider-fake_v1.0.0"))?;
    assert!(matches!(fake.validate("panic"), Err(Error::Crashed(_))));
    assert!(matches!(fake.validate("fine"), Err(Error::Restart(_))));
    Ok(())
}

fn cancelling_ends_a_waiting_call() -> Outcome {
    static CANCELLED: AtomicBool = AtomicBool::new(false);
    let fake = Fake::start("5", |launch| launch.cancelled = || CANCELLED.load(SeqCst))?;
    let ((), waiting) = fake.during_a_call(|| CANCELLED.store(true, SeqCst));
    assert!(matches!(waiting, Err(Error::Cancelled)), "{waiting:?}");
    Ok(())
}

fn dropping_leaves_no_process_or_folder() -> Outcome {
    let Fake { provider, marks } = Fake::plain()?;
    let (pid, folder) = (provider.pid().ok_or("no pid")?, private_folder(&marks)?);
    assert!(is_running(pid));
    drop(provider);
    assert!(!is_running(pid) && !folder.exists());
    Ok(())
}

fn a_killed_client_leaves_no_process_or_folder() -> Outcome {
    let marks = TempDir::new()?;
    let too_long_for_a_socket = marks.path().join("x".repeat(120));
    fs::create_dir(&too_long_for_a_socket)?;
    let mut client = Command::new(env::current_exe()?)
        .env("HOLD_A_PROVIDER", marks.path())
        .env("TMPDIR", too_long_for_a_socket)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()?;
    let mut line = String::new();
    BufReader::new(client.stdout.take().ok_or("no output")?).read_line(&mut line)?;
    let (pid, folder) = (line.trim().parse()?, private_folder(&marks)?);
    assert!(is_running(pid));
    client.kill()?;
    client.wait()?;
    wait_until(|| !is_running(pid) && !folder.exists());
    Ok(())
}
