//! What to give in place of a file that cannot be checked.

use permadiff_hcl::text::Problem;

/// Words that only a plan printed for people holds.
pub(super) const PRINTED_PLAN: &str = " will perform the following actions";

pub(super) const SHOW_PLAN: &str =
    "run `terraform plan -out=tfplan`, then `terraform show -json tfplan > plan.json`";

/// Says what `text`, which is not JSON, is instead, if it is some other output of Terraform.
pub(super) fn other_output(text: &str) -> Option<Problem> {
    if !opens_as_json(text) && text.contains(PRINTED_PLAN) {
        return Some(Problem::new("this is a plan as it is printed for people").help(SHOW_PLAN));
    }
    if text.trim_start().starts_with("{\"@level\"") {
        let cause = "this is the log that `terraform plan -json` prints, which holds no values";
        return Some(Problem::new(cause).help(SHOW_PLAN));
    }
    let end = text.find("\n{\"format_version\"").filter(|end| !text[..*end].trim().is_empty())?;
    let problem = Problem::at(text, end + 1, "other text stands before the JSON of this plan");
    Some(problem.help("remove it; with hashicorp/setup-terraform, set `terraform_wrapper: false`"))
}

pub(super) fn opens_as_json(text: &str) -> bool {
    text.trim_start().starts_with(['[', '{'])
}

/// Adds the advice for a file in some other language.
pub(super) fn give_json(problem: Problem) -> Problem {
    problem.help("give JSON with nothing around it, or a whole .tf file; YAML is not read")
}

pub(super) fn unrendered(problem: Problem) -> Problem {
    problem.help("give the rendered file, the .tf file that renders it, or a saved plan as JSON")
}

/// Adds the advice for a configuration that cannot be evaluated here.
pub(super) fn use_a_plan(problem: Problem) -> Problem {
    problem.help(format!("check a plan, which holds every value: {SHOW_PLAN}"))
}
