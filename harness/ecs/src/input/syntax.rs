//! Explains why a text is not JSON by naming the likely mistake.

use permadiff_hcl::text::Problem;

/// How the placeholders of common template languages open.
const PLACEHOLDERS: [&str; 5] = ["$", "%{", "{{", "{%", "<"];

pub(super) fn explain(text: &str, error: &serde_json::Error) -> Problem {
    if error.is_eof() {
        return Problem::at(text, text.trim_end().len(), "the file ends in the middle of a value")
            .help("look for a missing bracket or quote, or for a copy that was cut short");
    }
    // serde_json counts bytes from 1, and its messages about syntax quote nothing from the text.
    let line: usize =
        text.split_inclusive('\n').take(error.line().saturating_sub(1)).map(str::len).sum();
    let offset = text.floor_char_boundary((line + error.column()).saturating_sub(1));
    let message = error.to_string();
    let message = message.split(" at line ").next().unwrap_or_default();
    let at = |offset, cause: &str, help: &str| Problem::at(text, offset, cause).help(help);

    if message.starts_with("control character") {
        let help = "close the quote, or write a line break as \\n and a tab as \\t";
        return at(offset, "a line break or control character inside a string", help);
    }
    if message.starts_with("invalid escape") {
        return at(offset, "a backslash that starts no JSON escape", "write a backslash as \\\\");
    }
    let (before, rest) = text.split_at(offset);
    let starts = |openers: &[&str]| openers.iter().any(|opener| rest.starts_with(opener));
    let before = before.trim_end();
    let next = rest.chars().next().unwrap_or_default();
    let wants_comma = message.starts_with("expected `,`");
    if starts(&["]", "}"]) && before.ends_with(',') {
        at(before.len() - 1, "a trailing comma, which JSON does not allow", "remove it")
    } else if starts(&["//", "/*", "#"]) {
        at(offset, "a comment, which JSON does not allow", "remove it")
    } else if starts(&["```"]) {
        at(offset, "a Markdown code fence", "remove the lines that start with ```")
    } else if starts(&["NaN", "Infinity", "undefined"]) {
        at(offset, "a value that JSON does not have", "write a number, or leave the member out")
    } else if starts(&["<<<<<<<", "=======", ">>>>>>>"]) {
        at(offset, "a merge conflict marker", "finish the merge")
    } else if starts(&PLACEHOLDERS) || (starts(&["{", "%"]) && before.ends_with('{')) {
        unrendered(Problem::at(text, offset, "an unrendered template placeholder"))
    } else if starts(&["'", "“", "”", "‘", "’"]) {
        at(offset, &format!("the quote {next} is not JSON's"), "use straight double quotes")
    } else if starts(&["True", "False", "None", "TRUE", "FALSE", "NULL"]) {
        at(offset, "a word that JSON spells otherwise", "write true, false or null")
    } else if next.is_whitespace() && !next.is_ascii() || starts(&["\u{feff}", "\u{200b}"]) {
        let cause = format!("the invisible character U+{:04X}", u32::from(next));
        at(offset, &cause, "remove it, or type a plain space in its place")
    } else if message.starts_with("trailing") && text.trim_start().starts_with("{\"@level\"") {
        Problem::new("this is the log that `terraform plan -json` prints, which holds no values")
            .help(SHOW_PLAN)
    } else if message.starts_with("trailing") {
        at(offset, "more text after the end of the JSON value", "keep one value in a file")
    } else if wants_comma && starts(&["\"", "{", "["]) {
        at(before.len(), "a comma is missing", "add it")
    } else if message.starts_with("key must be") && next.is_alphabetic() {
        at(offset, "a key without quotes", "quote it; if this is HCL, give the whole .tf file")
    } else {
        Problem::at(text, offset, format!("this is not JSON: {message}"))
    }
}

pub(super) const SHOW_PLAN: &str =
    "run `terraform plan -out=tfplan`, then `terraform show -json tfplan > plan.json`";

pub(super) fn unrendered(problem: Problem) -> Problem {
    problem.help("give the rendered file, the .tf file that renders it, or a saved plan as JSON")
}

/// Adds the advice for a configuration that cannot be evaluated here.
pub(super) fn use_a_plan(problem: Problem) -> Problem {
    problem.help(format!("check a plan, which holds every value: {SHOW_PLAN}"))
}
