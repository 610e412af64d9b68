//! Help, completions, colour, progress and pipes.

use crate::support::{Run, Sandbox};
use std::process::{Command, Stdio};

const FINDING: &str = "fuzz --provider reference --seed 1 --cases 300 --without essential";

/// What a terminal receives from `permadiff LINE`. `script` is part of util-linux.
fn on_a_terminal(line: &str, variables: &[(&str, &str)]) -> String {
    let sandbox = Sandbox::new();
    let mut script = Command::new("script");
    script.args(["--quiet", "--command", &format!("\"$PERMADIFF\" {line}"), "/dev/null"]);
    script.env_clear().envs([("PERMADIFF", env!("CARGO_BIN_EXE_permadiff")), ("TERM", "xterm")]);
    script.envs(variables.iter().copied()).current_dir(sandbox.path(""));
    script.env("PATH", std::env::var_os("PATH").unwrap_or_default());
    script.stdin(Stdio::null()).stdout(Stdio::piped()).run().stdout
}

fn has_colour(text: &str) -> bool {
    let is_style = |code: &str| {
        code.trim_start_matches(|c: char| c.is_ascii_digit() || c == ';').starts_with('m')
    };
    text.split("\x1b[").skip(1).any(is_style)
}

#[test]
fn colour_follows_the_terminal_and_no_color() {
    for line in [FINDING, "--help", "fuzz --help", "check missing.json"] {
        assert!(has_colour(&on_a_terminal(line, &[])), "{line}");
        for off in [("NO_COLOR", "1"), ("TERM", "dumb")] {
            let plain = on_a_terminal(line, &[off]);
            assert!(!plain.is_empty() && !has_colour(&plain), "{line}: {plain:?}");
        }
        let sandbox = Sandbox::new();
        let mut command = sandbox.permadiff(&Vec::from_iter(line.split(' ')));
        let piped = command.env_remove("NO_COLOR").env("TERM", "xterm").run();
        assert!(!piped.to_string().contains(['\x1b', '\r']), "{piped}");
    }
}

#[test]
fn progress_is_drawn_on_a_terminal_that_can_redraw_it() {
    assert!(on_a_terminal(FINDING, &[]).contains("/300 cases"));
    assert!(!on_a_terminal(FINDING, &[("TERM", "dumb")]).contains("/300 cases"));
}

#[test]
fn closed_pipes_leave_the_exit_status_as_it_is() {
    let sandbox = Sandbox::new();
    sandbox.write("task.json", r#"[{"name": "a", "image": "b", "memory": 8}]"#);
    for (line, status) in [
        ("--help", 0),
        ("completions zsh", 0),
        ("normalize --rules", 0),
        (FINDING, 1),
        ("report permadiff.out --out merged --json", 1),
        ("run permadiff.out/findings --out replayed", 0),
        ("check task.json --provider reference --without essential --fix", 1),
        ("providers list --json", 0),
        ("check missing.json", 2),
        ("no-such-command", 2),
    ] {
        let closed = || std::io::pipe().unwrap().1;
        let mut command = sandbox.permadiff(&Vec::from_iter(line.split(' ')));
        let ended = command.stdout(closed()).stderr(closed()).status().unwrap();
        assert_eq!(ended.code(), Some(status), "{line}");
    }
}

#[test]
fn the_help_ends_with_examples() {
    let help = |args| Sandbox::new().permadiff(args).run().exits(0).stdout_has("Examples:");
    help(&["--help"]).stdout_has("permadiff check plan.json").stdout_has("Exit status:");
    help(&["bisect", "-h"]).stdout_has("permadiff bisect task.json --from");
}

#[test]
fn bash_completes_commands_options_and_laws() {
    let sandbox = Sandbox::new();
    let script = sandbox.permadiff(&["completions", "bash"]).run().exits(0).stdout;
    let script = sandbox.write("completions", script);
    let ask = r#"source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
        _permadiff permadiff "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[*]}""#;
    for (typed, offered) in [
        ("permadiff bi", "bisect"),
        ("permadiff fuzz --upg", "--upgrade-from"),
        ("permadiff fuzz --law i", "imports idempotent"),
    ] {
        let mut bash = Command::new("bash");
        bash.args(["-c", ask]).arg(&script).args(typed.split(' ')).stdout(Stdio::piped());
        assert_eq!(bash.run().exits(0).stdout.trim(), offered);
    }
}
