//! The examples that end each command's help.

use clap::Command;
use clap::builder::styling::Styles;
use std::fmt::Write;

/// For each command: what someone wants, and the line that does it. The first also stands in the
/// help of `permadiff` itself, for the commands in [`FEATURED`].
const EXAMPLES: &[(&str, &[(&str, &str)])] = &[
    (
        "fuzz",
        &[
            ("Find the bugs of the default provider", "fuzz"),
            (
                "Fuzz another provider, on a real server that permadiff starts",
                "fuzz --provider postgresql@1.26.0 --time 1m",
            ),
            (
                "Fuzz any provider, on a server of your own",
                "fuzz --provider ./my-build --provider-config provider.tf --resource mine_team",
            ),
            (
                "Fuzz other AWS types, on an emulator",
                "fuzz --resource aws_sqs_queue --backend moto --time 2m",
            ),
            ("See what your branch has broken", "fuzz --provider ./my-build --against aws@6.46.0"),
            ("Spend a minute on an older release", "fuzz --provider aws@5.62.0 --time 1m"),
            (
                "Fail only on what is new in your own build",
                "fuzz --provider ./terraform-provider-aws --seed 1 --known known.toml",
            ),
        ],
    ),
    (
        "check",
        &[
            ("Learn why the plan after an apply is not empty", "check plan.json --applied"),
            ("Check a Terraform folder before it is applied", "check infra --var-file prod.tfvars"),
            ("Learn why a task definition is replaced on every apply", "check task.json"),
            ("Correct it in place", "check task.json --fix --write"),
            ("See whether an edit is planned as it should be", "check old.json --edit new.json"),
        ],
    ),
    (
        "run",
        &[
            ("Replay what a fuzzing run found", "run permadiff.out/findings"),
            ("Run scenarios on your own build", "run scenarios/ecs --provider ./my-build"),
        ],
    ),
    (
        "repro",
        &[
            ("Write a bug report, and have tofu reproduce it", "repro task.json --confirm"),
            ("Do so for all that a run found", "repro permadiff.out/findings --confirm"),
        ],
    ),
    ("bisect", &[("Find the release that fixed it", "bisect task.json --from 5.16.0 --to latest")]),
    (
        "report",
        &[
            ("Merge two shards or two versions", "report one two --out both"),
            ("Accept what a run found", "report permadiff.out --known known.toml --accept"),
        ],
    ),
    (
        "compare",
        &[
            ("See where an emulator differs from the twin", "compare twin moto"),
            ("Save its answers as recordings", "compare twin moto --record answers"),
        ],
    ),
    (
        "normalize",
        &[
            ("Print the canonical form", "normalize task.json"),
            ("List the rules", "normalize --rules"),
        ],
    ),
    (
        "serve",
        &[
            ("Give other programs an ECS endpoint", "serve --port 4599"),
            ("Start a throwaway Vault, and print its provider block", "serve --backend vault"),
        ],
    ),
    (
        "providers",
        &[
            ("Download a release, and print its path", "providers fetch aws@5.62.0"),
            ("Free the disk", "providers prune"),
        ],
    ),
    (
        "completions",
        &[
            ("bash", "completions bash > ~/.local/share/bash-completion/completions/permadiff"),
            ("zsh, with ~/.zfunc in fpath", "completions zsh > ~/.zfunc/_permadiff"),
            ("fish", "completions fish > ~/.config/fish/completions/permadiff.fish"),
        ],
    ),
];

const FEATURED: [&str; 3] = ["fuzz", "check", "repro"];

const EXIT_STATUS: &str = "  0 nothing new was found      2 the usage or an input is wrong
  1 there are findings         3 the environment failed, or nothing was checked";

/// `root` with examples below its own help and that of each command.
pub(super) fn attach(mut root: Command) -> Command {
    for &(name, examples) in EXAMPLES {
        root = root.mut_subcommand(name, |command| command.after_help(section(examples.iter())));
    }
    let featured = EXAMPLES.iter().filter(|(name, _)| FEATURED.contains(name));
    let examples = section(featured.filter_map(|(_, examples)| examples.first()));
    root.after_help(format!("{examples}\n\n{}\n{EXIT_STATUS}", heading("Exit status:")))
}

fn section<'a>(examples: impl Iterator<Item = &'a (&'a str, &'a str)>) -> String {
    examples.fold(heading("Examples:"), |mut text, (purpose, line)| {
        let _ = write!(text, "\n  # {purpose}\n  permadiff {line}");
        text
    })
}

/// clap takes the style out again where colour is not wanted.
fn heading(text: &str) -> String {
    let style = *Styles::styled().get_header();
    format!("{style}{text}{style:#}")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cli::command;

    #[test]
    fn every_command_has_examples_and_accepts_them() {
        for name in command().get_subcommands().map(Command::get_name) {
            let (_, examples) = EXAMPLES.iter().find(|(own, _)| *own == name).expect(name);
            for (_, line) in *examples {
                let words = line.split(' ').take_while(|word| *word != ">");
                let parsed = command().try_get_matches_from(["permadiff"].into_iter().chain(words));
                assert_eq!(parsed.expect(line).subcommand_name(), Some(name));
            }
        }
    }
}
