//! `run.sh`: the steps as a shell script.

use super::Repro;
use super::folder::{EARLIER, source};
use super::procedure::{self, Sign, Step, View};
use crate::format::manifest::MAIN;
use crate::providers::Installed;
use crate::report::wording;
use crate::tofu::Refresh;
use permadiff_backends::Server;
use permadiff_engine::FailureKind;
use std::collections::BTreeSet;

const TEMPLATE: &str = include_str!("run.sh");

const TWIN: &str = "  run.sh twin  starts `permadiff serve`, and needs no account";
const URL: &str = "  run.sh URL   uses the emulator that listens there";
const AWS: &str = "  run.sh aws   uses YOUR AWS account and region, and destroys what it made";
const REAL: &str = "  run.sh real  makes the resources for real, and destroys them";

const FILE: &str =
    "  run.sh FILE.tf  does so on the server that the `provider` block in FILE.tf names";

const NO_FAILURE: &str = r#"  fail_run "$verb failed""#;

/// Leaves out the lines that differ from one revision to the next.
const WITHOUT_IDENTITY: &str = "grep -Ev '^ +(arn|revision) '";

pub(super) fn script(repro: &Repro) -> String {
    let (kind, sentence) = wording::headline(&repro.found.reported);
    let (failed, end) = match procedure::failure(&repro.found.finding) {
        None => (NO_FAILURE.to_owned(), format!("seen {}", quoted(&sentence))),
        Some(failure) => (on_failure(failure, &sentence), "not_seen 'every step succeeded'".into()),
    };
    let (first, earlier) = match &repro.earlier {
        None => {
            (format!("use_provider {} \"$PROVIDER\"", spec(&repro.provider)), "false".to_owned())
        }
        Some(earlier) => (
            "use_earlier".to_owned(),
            format!(
                "cp {EARLIER} {MAIN} && use_provider {} \"${{EARLIER_PROVIDER:-}}\"",
                spec(earlier)
            ),
        ),
    };
    let mut lines = vec![first];
    lines.extend(repro.steps.iter().map(|step| commands(*step, repro)));
    if !repro.steps.iter().any(|step| matches!(step, Step::Plan(_, Sign::Noise))) {
        lines.push(end);
    }
    let (modes, pattern) = match (repro.provider.name.as_str(), repro.is_verbatim) {
        ("aws", false) => ([TWIN, URL, AWS].join("\n"), "twin | aws | http://?* | https://?*"),
        ("aws", true) => ([URL, AWS].join("\n"), "aws | http://?* | https://?*"),
        _ => match repro.built_in() {
            Some(server) => (built_in_modes(server), "server | real | *.tf"),
            None => ([REAL, FILE].join("\n"), "real | *.tf"),
        },
    };
    let server = match repro.built_in() {
        _ if repro.is_on_aws() => include_str!("aws.sh"),
        Some(_) => concat!(include_str!("server.sh"), "\n", include_str!("built_in.sh")),
        None => include_str!("server.sh"),
    };
    let fields = [
        ("@SERVER@", server.trim_end().to_owned()),
        // Some services put a name before the host's, and such a request can only reach a proxy.
        ("@PROXY@", if repro.is_verbatim { "\"$url\"" } else { "http://127.0.0.1:0" }.to_owned()),
        ("@ENDPOINTS@", endpoints(repro)),
        ("@ID@", format!("{} ({kind})", repro.found.reported.id)),
        ("@NAME@", repro.provider.name.clone()),
        ("@SOURCE@", source(&repro.provider)),
        ("@EARLIER@", earlier),
        ("@FAILED@", failed),
        ("@MODES@", modes),
        ("@PATTERN@", pattern.to_owned()),
        ("@STEPS@", lines.join("\n")),
    ];
    fields.iter().fold(TEMPLATE.to_owned(), |text, (field, value)| text.replace(field, value))
}

/// Releases before 5.0 do not read `AWS_ENDPOINT_URL`, so each service is named.
fn endpoints(repro: &Repro) -> String {
    let mut services = BTreeSet::from(["ec2", "ecs", "iam", "sts"]);
    services.extend(repro.services.iter().map(String::as_str));
    Vec::from_iter(services.iter().map(|service| format!("    {service} = \"$url\""))).join("\n")
}

fn built_in_modes(server: Server) -> String {
    let (title, command) = (server.title(), server.usual_command());
    format!(
        "  run.sh server  starts a throwaway {title} server with `permadiff serve`\n{REAL}\n{FILE}\n\n\
         Without permadiff, this gives you a server:\n  {command}"
    )
}

fn on_failure(failure: FailureKind, sentence: &str) -> String {
    match failure {
        FailureKind::Crash => format!(
            "  ! grep -q -e 'plugin crashed' -e 'Plugin did not respond' log || seen {}\n  \
             ! grep -q -e 'failed to instantiate provider' -e 'with provider\\[' log || fail_run 'the provider did not start'\n  \
             not_seen \"$verb failed, but the provider did not crash\"",
            quoted(sentence)
        ),
        _ => format!(
            "  echo {}\n  exit 3",
            quoted(&format!("READ THE ERROR: the bug is that {sentence}"))
        ),
    }
}

fn commands(step: Step, repro: &Repro) -> String {
    let key = if repro.is_verbatim { "id" } else { "arn" };
    let look = |view, file| match view {
        View::State => format!("step show\n{WITHOUT_IDENTITY} log >{file}"),
        View::Plan => format!("step plan -input=false\ncp log {file}"),
    };
    match step {
        Step::Apply => "step apply -input=false -auto-approve".into(),
        Step::Refresh => "step apply -input=false -auto-approve -refresh-only".into(),
        Step::Destroy => "step destroy -input=false -auto-approve".into(),
        Step::Edit => format!("cp {} {MAIN}", repro.next_file()),
        Step::Reimport => format!(
            "address=$(program state list | grep {} | head -n 1)\n\
             id=$(program state show -no-color \"$address\" | sed -n 's/^    {key} *= \"\\(.*\\)\"$/\\1/p')\n\
             program state rm \"$address\" || fail_run 'state rm failed'\n\
             step import -input=false \"$address\" \"$id\"",
            quoted(&format!("^{}[.]", repro.found.reported.resource_type))
        ),
        Step::Upgrade => {
            format!("cp \"$here/{MAIN}\" .\nuse_provider {} \"$PROVIDER\"", spec(&repro.provider))
        }
        Step::Plan(refresh, sign) => {
            let flag = if refresh == Refresh::No { " -refresh=false" } else { "" };
            format!("step plan -input=false -detailed-exitcode{flag}{}", check(sign, repro))
        }
        Step::Note(view) => look(view, "first"),
        Step::Compare(view) => {
            look(view, "second") + "\n! diff first second || not_seen 'both are the same'"
        }
    }
}

fn check(sign: Sign, repro: &Repro) -> String {
    let changes = "\n[ \"$status\" = 2 ] || not_seen 'the plan is empty'";
    match sign {
        Sign::Anything => String::new(),
        Sign::Empty => "\n[ \"$status\" = 0 ] || not_seen 'the plan is not empty'".into(),
        Sign::Changes => changes.into(),
        Sign::Creates => {
            "\ngrep -q 'will be created' log || not_seen 'the resource is kept'".into()
        }
        Sign::Noise => {
            let causes = wording::causes(&repro.found.reported).join("; ");
            let hint = format!("READ THE PLAN: the bug is there if it also shows {causes}");
            format!("{changes}\nprintf '%s\\n' {}\nexit 3", quoted(&hint))
        }
    }
}

/// What `permadiff providers fetch` takes; nothing for a local build.
fn spec(provider: &Installed) -> String {
    quoted(&provider.origin.map(|_| provider.to_string()).unwrap_or_default())
}

/// `text` as one word, in which the shell interprets nothing.
fn quoted(text: &str) -> String {
    format!("'{}'", permadiff_common::terminal::inert(text).replace('\'', r"'\''"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_shell_reads_a_quoted_word_as_text() {
        let text = "it's $(echo run) `echo run` ${HOME} \"\\ \n; echo run #";
        let line = format!("printf %s {}", quoted(text));
        let output = std::process::Command::new("sh").args(["-c", &line]).output().unwrap();
        assert_eq!(String::from_utf8(output.stdout).unwrap(), text);
    }
}
