//! Issue drafts, under the headings of the upstream forms. Nothing is ever filed.

use super::Repro;
use super::folder::{EARLIER, PULUMI, PULUMI_NEXT, TERRAFORM_DRAFT};
use super::procedure::{self, Sign, Step, View};
use crate::format::Confirmation;
use crate::format::OnVersion;
use crate::format::manifest::{MAIN, Planner};
use crate::format::{ReportedEvidence, ReportedFinding};
use crate::providers::Installed;
use crate::report::escape::{code, fence, prose, web_address};
use crate::report::wording;
use crate::tofu::Refresh;
use permadiff_backends::OwnServer;
use permadiff_ecs::twin::{self, ACCOUNT};
use permadiff_engine::law::Law;
use permadiff_engine::violation::Symptom;
use std::collections::BTreeSet;

pub(crate) const INDEX_HEADING: &str = "# Findings in";

const NOT_RUN: &str = "The Pulumi program was not run.";

const ORIGIN: &str = "This draft was filled in from a template by permadiff, a test harness whose \
    code was written by language models. No model took part in the run or wrote this report.";

/// Under the headings of hashicorp/terraform-provider-aws, which suit other providers too.
pub(super) fn for_terraform(repro: &Repro) -> String {
    let program =
        repro.confirmation.as_ref().map_or("Terraform or OpenTofu: not run", |it| &it.version);
    let mut versions = format!("{program}\n{}", release(&repro.provider));
    if let Some(server) = &repro.server {
        versions += &format!("\n{server}");
    }
    let [main, next, earlier] = repro.configurations();
    let samples = [(EARLIER, earlier), (MAIN, main), (repro.next_file(), next)];
    let (versions_heading, mode) = match repro.provider.name.as_str() {
        "aws" => ("Terraform and AWS Provider Version", "aws"),
        _ if repro.server.is_some() => ("Terraform and Provider Version", "server"),
        _ if repro.manifest.backend == OwnServer::CONFIGURED => {
            ("Terraform and Provider Version", "FILE.tf")
        }
        _ => ("Terraform and Provider Version", "real"),
    };
    let sections = [
        (versions_heading, fence("console", &versions)),
        (
            "Affected Resource(s) or Data Source(s)",
            format!("- {}", code(&repro.found.reported.resource_type)),
        ),
        ("Expected Behavior", expected(&repro.found.reported).to_owned()),
        ("Actual Behavior", actual(repro)),
        ("Relevant Error/Panic Output", output(repro)),
        ("Sample Terraform Configuration", files("hcl", samples)),
        ("Steps to Reproduce", steps(repro)),
        ("Debug Logging", format!("None was taken. `TF_LOG=debug ./run.sh {mode}` gives it.")),
        ("GenAI / LLM Assisted Development", ORIGIN.to_owned()),
        ("Important Facts and References", facts(repro)),
    ];
    document(repro, &sections)
}

/// For pulumi/pulumi-aws, which wraps the same provider.
pub(super) fn for_pulumi(repro: &Repro) -> String {
    let [program, next] = repro.programs();
    let happened = format!(
        "**{NOT_RUN}** What follows was seen in {}, the Terraform provider that pulumi-aws wraps.\n\n\
         {}\n\nExpected: {}",
        prose(&release(&repro.provider)),
        actual(repro),
        expected(&repro.found.reported),
    );
    let about = "Not taken, since Pulumi was not run. Run the program, and paste the output here.";
    let sections = [
        ("Describe what happened", happened),
        ("Sample program", files("yaml", [(PULUMI, program), (PULUMI_NEXT, next)])),
        ("Log output", format!("None from Pulumi. From the Terraform side:\n\n{}", output(repro))),
        ("Affected Resource(s)", "- `aws:ecs/taskDefinition:TaskDefinition`".to_owned()),
        ("Output of `pulumi about`", about.to_owned()),
        ("Additional context", format!("{}\n\n{ORIGIN}", facts(repro))),
    ];
    document(repro, &sections)
}

/// A table of `repros`, for the folder that holds theirs.
pub(crate) fn index(repros: &[Repro]) -> String {
    let row = |repro: &Repro| {
        let ReportedFinding { id, evidence, advisory, .. } = &repro.found.reported;
        let kind = wording::headline(&repro.found.reported).0.to_owned()
            + if *advisory { " (advisory)" } else { "" };
        let causes: Vec<_> =
            wording::causes(&repro.found.reported).iter().map(|it| prose(it)).collect();
        let run = match &repro.confirmation {
            None => "not run".to_owned(),
            Some(_) if repro.is_refuted() => "**NOT CONFIRMED**".to_owned(),
            Some(Confirmation { program, .. }) => format!("{program} on {}", backend(repro)),
        };
        format!(
            "| [{id}]({id}/{TERRAFORM_DRAFT}) | {kind} | {} | {evidence} | {run} |\n",
            causes.join("; ")
        )
    };
    let releases = BTreeSet::from_iter(repros.iter().map(|repro| release(&repro.provider)));
    let provider = Vec::from_iter(releases).join(", ");
    format!(
        "{INDEX_HEADING} {}\n\n| finding | kind | cause | evidence | reproduced with |\n|---|---|---|---|---|\n{}",
        prose(&provider),
        repros.iter().map(row).collect::<String>()
    )
}

fn document(repro: &Repro, sections: &[(&str, String)]) -> String {
    let finding = &repro.found.reported;
    let place = match finding.causes.first() {
        Some(cause) if finding.symptom != Symptom::EchoedDefaults => {
            format!(" ({})", code(&cause.path))
        }
        _ => String::new(),
    };
    let mut parts = vec![format!("# {}{place}", prose(&wording::headline(finding).1))];
    if repro.is_refuted() {
        parts.push(format!("> [!CAUTION]\n> **Do not file this.** {}", prose(&repro.status())));
    } else {
        parts.push(format!("> {}", prose(&sentence(&repro.status()))));
    }
    if finding.evidence == ReportedEvidence::Emulator {
        let warning = "This rests on an emulator's answers, and most such diffs are the emulator's \
                       own. See it on AWS before you file it.";
        parts.push(format!("> [!WARNING]\n> {warning}"));
    }
    if let [(_, why), requests @ ..] = &wording::proof(finding)[..] {
        let requests = Vec::from_iter(requests.iter().map(|(_, line)| line.as_str())).join("\n");
        parts.push(format!("It does not depend on the backend: {why}."));
        if !requests.is_empty() {
            parts.push(fence("text", &requests));
        }
    }
    if finding.evidence == ReportedEvidence::Unsure && finding.is_of_task_definition() {
        parts.push(
            "> [!WARNING]\n> This rests on a guess about ECS. Run it on AWS before you file it."
                .into(),
        );
    }
    parts.extend(sections.iter().map(|(heading, text)| format!("### {heading}\n\n{text}")));
    parts.join("\n\n") + "\n"
}

impl Repro {
    pub(crate) fn status(&self) -> String {
        let backend = backend(self);
        let has_cloud = self.is_on_aws() && self.manifest.backend != "aws";
        let limit = if has_cloud { "; not run on AWS" } else { "" };
        match &self.confirmation {
            None => {
                format!("reproduced by permadiff on {backend}, without tofu or terraform{limit}")
            }
            Some(Confirmation { program, objection: None, .. }) => {
                format!("reproduced with {program} on {backend}{limit}")
            }
            Some(Confirmation { program, objection: Some(objection), .. }) => format!(
                "NOT CONFIRMED: permadiff saw this on {backend}, but {program} did not: {objection}{limit}"
            ),
        }
    }
}

fn backend(repro: &Repro) -> &str {
    if let Some(server) = &repro.server {
        return server;
    }
    match repro.manifest.backend.as_str() {
        _ if repro.manifest.docker => "a Docker engine",
        "twin" => "the twin",
        "aws" => "AWS",
        OwnServer::CONFIGURED => "a real server",
        OwnServer::DEFAULTS => "the provider's own defaults",
        url if url.contains("://") => "an emulator",
        name => name,
    }
}

fn release(provider: &Installed) -> String {
    let name = super::folder::source(provider);
    match (&provider.version, provider.origin) {
        (Some(version), Some(_)) => format!("{name} v{version}"),
        (Some(version), None) => format!("{name} v{version} (a local build)"),
        (None, _) => format!("{name} (a local build)"),
    }
}

fn sentence(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).chain(['.']).collect()
}

fn expected(finding: &ReportedFinding) -> &'static str {
    match (finding.law, &finding.symptom) {
        (Law::Sensitive, _) => "The edit changes the resource, so the plan shows it.",
        (Law::Survives, _) => {
            "The provider handles the configuration, or refuses it with an error."
        }
        (Law::Upgrades, _) => {
            "The configuration has not changed, so the plan after the upgrade is empty."
        }
        (Law::Imports, _) => {
            "The resource matches its configuration, so the plan after import is empty."
        }
        (Law::Fixpoint, _) => "What the server stored, applied again, reads back the same.",
        (Law::Idempotent, _) => "A second pass changes nothing that the first one gave.",
        (_, Symptom::NeedlessChange { .. }) => {
            "The edit means nothing to the server, so the plan is empty."
        }
        (Law::Quiet, _) => "The plan for the edit shows that edit alone.",
        _ => "After an apply, the plan for the same configuration is empty.",
    }
}

fn actual(repro: &Repro) -> String {
    let finding = &repro.found.reported;
    let causes: Vec<_> =
        wording::causes(finding).iter().map(|it| format!("- {}", code(it))).collect();
    let mut parts = vec![
        prose(&wording::headline(finding).1) + ".",
        format!("**Cause**\n\n{}", causes.join("\n")),
    ];
    parts.extend(wording::noise(finding).map(|noise| sentence(&noise)));
    let broken = finding.edit.as_ref().unwrap_or(&finding.task);
    parts.push(match (&finding.fix, &finding.symptom) {
        (Some(fixed), _) => format!(
            "**Workaround**: {}. The plan is then empty, and the server stores the same.",
            code(&wording::instructions(finding, broken, fixed))
        ),
        (_, Symptom::MissedChange) => {
            "**Workaround**: none was checked; `-replace` forces the edit through.".into()
        }
        _ => "**Workaround**: none was found.".to_owned(),
    });
    parts.join("\n\n")
}

fn output(repro: &Repro) -> String {
    let mut parts = Vec::new();
    if let Symptom::Failure(failure) = &repro.found.reported.symptom {
        let frames = failure.frames.iter().map(|frame| format!("\n    {frame}"));
        parts.push(fence("console", &(failure.message.clone() + &frames.collect::<String>())));
    }
    match &repro.confirmation {
        Some(Confirmation { program, output, .. }) if !output.is_empty() => {
            parts.extend([format!("From `{program}`:"), fence("console", output)]);
        }
        Some(Confirmation { program, .. }) => {
            parts.push(format!("`{program}` printed no plan and no error."))
        }
        None => {
            parts.push("No plan was taken. `permadiff repro --confirm` puts one here.".to_owned())
        }
    }
    parts.join("\n\n")
}

fn files<'a>(language: &str, files: impl IntoIterator<Item = (&'a str, Option<String>)>) -> String {
    let shown = |(name, text): (&str, Option<String>)| {
        Some(format!("{}:\n\n{}", code(name), fence(language, text?.trim_end())))
    };
    files.into_iter().filter_map(shown).collect::<Vec<_>>().join("\n\n")
}

fn steps(repro: &Repro) -> String {
    let view = |view| if view == View::State { "`terraform show`" } else { "`terraform plan`" };
    let line = |step: &Step| match *step {
        Step::Apply => "`terraform apply`".to_owned(),
        Step::Refresh => "`terraform apply -refresh-only`".to_owned(),
        Step::Destroy => "`terraform destroy`".to_owned(),
        Step::Edit => format!("Put `{}` in the place of `{MAIN}`.", repro.next_file()),
        Step::Reimport => {
            "`terraform state rm` the resource, then `terraform import` it.".to_owned()
        }
        Step::Upgrade => format!("Put `{MAIN}` back, then `terraform init -upgrade`."),
        Step::Plan(refresh, sign) => format!(
            "`terraform plan{}`{}",
            if refresh == Refresh::No { " -refresh=false" } else { "" },
            match sign {
                Sign::Anything => "",
                Sign::Empty => " shows no changes.",
                Sign::Changes => " shows a change.",
                Sign::Noise => " shows more than the edit.",
                Sign::Creates => " creates the resource again.",
            }
        ),
        Step::Note(what) => format!("Keep the output of {}.", view(what)),
        Step::Compare(what) => format!("{} now differs from it.", view(what)),
    };
    let first = match repro.earlier {
        Some(_) => format!("Put `{EARLIER}` in the place of `{MAIN}`, then `terraform init`."),
        None => "`terraform init`".to_owned(),
    };
    let lines = [first].into_iter().chain(repro.steps.iter().map(line)).enumerate();
    let mut text: String = lines.map(|(index, line)| format!("{}. {line}\n", index + 1)).collect();
    if procedure::failure(&repro.found.finding).is_some() {
        text += "\nThe failure ends these steps early.\n";
    }
    if repro.is_on_aws() {
        text += "\nThe region and credentials come from the environment.";
    } else if let Some(server) = repro.built_in() {
        text += &format!(
            "\nAdd a `provider` block for a {} server that you can spare. `{}` starts one, and so \
             does `permadiff serve --backend {}`, which prints the block.",
            server.title(),
            server.usual_command(),
            server.name()
        );
    } else {
        text += "\nAdd a `provider` block for a server of your own, if the provider needs one.";
    }
    if repro.resources.0.contains(ACCOUNT) {
        text += &format!(
            " On AWS, put resources of your own in the place of those in account {ACCOUNT}."
        );
    }
    text + " The attached `run.sh` takes these steps."
}

fn facts(repro: &Repro) -> String {
    let finding = &repro.found.reported;
    let mut parts = vec![format!("**Affected versions**\n\n{}", versions(repro).join("\n"))];
    let mut evidence = format!("**Evidence**: {}.", prose(&wording::evidence(finding)));
    if backend(repro) == "the twin" {
        evidence += " The twin is permadiff's stand-in for the ECS API, and does only what public \
                     sources show ECS to do.";
    }
    parts.push(evidence);
    let rules = finding.rules.iter().filter_map(|id| twin::rule(id)).map(|rule| {
        let links = rule.sources.iter().map(|source| format!("\n  - {}", link(source)));
        format!(
            "- {} ({}): {}{}",
            code(rule.id),
            rule.confidence,
            prose(rule.summary),
            links.collect::<String>()
        )
    });
    let is_open =
        |question: &&twin::Question| finding.open_questions.iter().any(|id| id == question.id);
    let questions = twin::questions().filter(is_open).map(|question| {
        format!(
            "- Open question: {} The twin's guess: {}",
            prose(question.summary),
            prose(question.guess)
        )
    });
    parts.push(rules.chain(questions).collect::<Vec<_>>().join("\n"));
    if finding.reference.as_ref().is_some_and(|it| !it.rules.is_empty())
        && let Some(line) = wording::reference(finding)
    {
        parts
            .push(format!("**A possible fix**: permadiff's reference normalizer {}", prose(&line)));
    }
    if repro.manifest.planner != Planner::Terraform {
        parts.push(format!(
            "permadiff planned as `{}` does, which Terraform cannot.",
            repro.manifest.planner
        ));
    }
    parts.extend(
        repro
            .manifest
            .source
            .as_ref()
            .map(|source| format!("**Earlier report**: {}", link(source))),
    );
    parts.push(format!("permadiff's id for this finding is {}.", code(&finding.id)));
    parts.retain(|part| !part.is_empty());
    parts.join("\n\n")
}

fn versions(repro: &Repro) -> Vec<String> {
    let mut lines = vec![format!("- {}: affected", prose(&release(&repro.provider)))];
    lines.extend(
        repro.earlier.iter().map(|it| format!("- {}: wrote the state", prose(&release(it)))),
    );
    lines.extend(repro.others.iter().map(|(version, presence)| match presence {
        OnVersion::With => format!("- v{version}: affected"),
        OnVersion::Without => format!("- v{version}: not affected"),
        OnVersion::Skipped(_) => format!("- v{version}: the case cannot be judged there"),
    }));
    let ranges = repro.manifest.expectations.iter().filter_map(|it| it.versions.as_ref());
    let ranges = ranges.map(ToString::to_string).filter(|range| !range.starts_with('='));
    lines.extend(
        ranges.map(|range| format!("- {}: affected, by the scenario's record", code(&range))),
    );
    lines.push("- No other version was run for this report.".to_owned());
    lines
}

fn link(text: &str) -> String {
    web_address(text).map_or_else(|| code(text), |address| format!("<{address}>"))
}
