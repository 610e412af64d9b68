//! A configuration for each planted bug and each control, with the verdict that it deserves.

/// A configuration that needs no `provider` block.
#[derive(Clone, Debug)]
pub struct Case {
    /// The resource type without `fake_`, then a `-` and a word if the type has several cases.
    pub name: &'static str,
    pub main_tf: String,
    /// The whole file after the edit.
    pub edit_tf: Option<String>,
    pub version: &'static str,
    pub upgrade_from: Option<&'static str>,
    /// `None` if the case is clean.
    pub expected: Option<Expected>,
}

#[derive(Clone, Copy, Debug)]
pub struct Expected {
    pub law: &'static str,
    /// As reports spell it. Under `survives` it is `crash`, `hang`, `error-after-write`, `lost`,
    /// or `inconsistent` for an answer that Terraform refuses.
    pub symptom: &'static str,
    /// The attribute that differs, or else the one that sets the bug off.
    pub attribute: &'static str,
    pub replaces: bool,
    /// Part of the error: a crash's first function, or the summary of OpenTofu's diagnostic.
    pub message: Option<&'static str>,
}

pub fn cases() -> Vec<Case> {
    [controls(), diffs(), failures()].concat()
}

const ENABLED: &str = "enabled = true";
const MODE: &str = r#"mode = "Fast""#;
const NOTE: &str = r#"note = "first""#;
const OTHER_NOTE: &str = r#"note = "second""#;
const SECRET: &str = r#"secret = "FAKE-secret""#;

const COMMON: &str = r#"enabled = true
size = 0.1
items = ["b", "a"]
names = ["b", "a"]
ports = [10, 9]
tags = { Team = "Blue" }
policy = "{ \"allow\": [ \"read\" ] }"
password = "FAKE-Password"
secret = "FAKE-secret"
rule { value = "b" }
rule { value = "a" }
step { value = "b" }
step { value = "a" }"#;

const NESTINGS: &str = r#"anything = { a = [1, "x"], b = null, c = toset(["y"]) }
point = { x = 1, y = 2 }
one = { value = "a" }
ordered = [{ value = "b" }, { value = "a" }]
unordered = [{ value = "b" }, { value = "a" }]
by_key = { x = { value = "a" } }
settings { value = "a" }
limits { value = "a" }
labelled "x" { value = "a" }"#;

const REQUIRED_PROVIDERS: &str = r#"terraform {
  required_providers {
    fake = { source = "hashicorp/fake" }
  }
}
"#;

fn controls() -> Vec<Case> {
    let everything = format!("{COMMON}\n{NESTINGS}");
    let edited = |body: &str| body.replace(r#""b""#, r#""c""#);
    let sets = resource("framework", "names = [\"b\", \"a\"]\nports = [10, 9]");
    let list = "variable \"items\" {\n  type = list(string)\n  default = [\"a\"]\n}\n";
    vec![
        case("plain", r#"description = "first""#).edit(r#"description = "second""#),
        case("framework", &everything).edit(&edited(&everything)),
        case("framework-unset", ""),
        case("framework-extra", "ordered = [{ extra = 1 }]\npoint = { x = 1, y = 2, z = 3 }"),
        case("framework-null", "ordered = [null]"),
        case("early_unknowns", ""),
        case("clock", ENABLED),
        case("legacy", COMMON).edit(&edited(COMMON)),
        case("legacy-unset", ""),
        case("open_types", r#"labels = { team = "blue" }"#),
        case("tuple_to_list-tolist", r#"anything = tolist(["a"])"#),
        case("tuple_to_list-variable", "anything = var.items").after(list),
        // Each of these three can be evaluated only if a set stays a set, in Terraform's order.
        case("plain-keys", "description = { for k, v in fake_framework.a.names : k => v }.a")
            .after(&sets),
        case(
            "plain-order",
            r#"description = ["ok"][[for p in fake_framework.a.ports : p][0] - 9]"#,
        )
        .after(&sets),
        case("plain-each", "").after(&sets).after(
            "resource \"fake_plain\" \"each\" {\n  for_each = fake_framework.a.names\n  \
             name = each.key\n}\n",
        ),
        case("plain-data", "description = data.fake_greeting.a.value")
            .after("data \"fake_greeting\" \"a\" {}\n"),
        case("plain-function", r#"description = provider::fake::shout("a")"#)
            .after(REQUIRED_PROVIDERS),
        case("framework-ephemeral", "secret = ephemeral.fake_token.a.value")
            .after("ephemeral \"fake_token\" \"a\" {}\n"),
        Case { version: "1.1.0", ..case("regression-before", MODE) },
        Case { version: "1.4.0", ..case("regression-fixed", MODE) },
        case("framework-upgraded", &everything).upgraded(),
    ]
}

fn diffs() -> Vec<Case> {
    let perpetual = |name, body, at| case(name, body).breaks("converges", "perpetual-diff", at);
    let note_edit = |name| case(name, NOTE).edit(OTHER_NOTE);
    vec![
        perpetual("perpetual_update", MODE, "mode"),
        perpetual("perpetual_replacement", MODE, "mode").replaces(),
        Case { version: "1.2.0", ..perpetual("regression", MODE, "mode") },
        case("one_off_diff", NOTE).breaks("converges", "one-off-diff", "note"),
        perpetual("update_not_sent", NOTE, "note").edit(OTHER_NOTE),
        perpetual("map_value_diff", r#"tags = { team = "Blue", tier = "web" }"#, "tags"),
        perpetual("sensitive_diff", r#"password = "FAKE-Password""#, "password"),
        perpetual("null_to_empty_list", ENABLED, "rules"),
        perpetual("null_to_empty_string", ENABLED, "note"),
        perpetual("null_to_typed_null", ENABLED, "anything"),
        perpetual("tuple_to_list", r#"anything = ["a"]"#, "anything"),
        perpetual("always_unknown", ENABLED, "etag"),
        perpetual("always_changed", ENABLED, "etag"),
        perpetual("own_id", r#"id = "chosen""#, "id"),
        perpetual("write_only_replacement", SECRET, "secret").replaces(),
        note_edit("missed_change").breaks("sensitive", "missed-change", "note"),
        note_edit("never_sent").breaks("sensitive", "never-sent", "note"),
        case("needless_change", MODE).edit(r#"mode = "FAST""#).breaks(
            "quiet",
            "needless-change",
            "mode",
        ),
        note_edit("noisy_plan").breaks("quiet", "noisy-plan", "zone"),
        case("drift", r#"path = "a""#).breaks("fixpoint", "drift", "path"),
        case("rewritten", r#"path = "a""#).breaks("idempotent", "rewritten", "path"),
        case("unsteady_refresh", ENABLED).breaks("idempotent", "unsteady-refresh", "checked_at"),
        case("import_loses", NOTE).breaks("imports", "inherited-diff", "note"),
        case("upgrade_diff", NOTE).upgraded().breaks("upgrades", "inherited-diff", "note"),
        case("newly_sent", NOTE).upgraded().breaks("upgrades", "newly-sent", "note"),
    ]
}

fn failures() -> Vec<Case> {
    const LATE: &str = "error-after-write";
    const PLAN: &str = "Provider produced invalid plan";
    const FINAL_PLAN: &str = "Provider produced inconsistent final plan";
    const RESULT: &str = "Provider produced inconsistent result after apply";
    const OBJECT: &str = "Provider returned invalid result object after apply";
    let refused = |name, body, at, summary| case(name, body).fails("inconsistent", at, summary);
    vec![
        case("two_crashes-logging", "logging = true").fails("crash", "logging", "expandLogging"),
        case("two_crashes-metrics", "metrics = true").fails("crash", "metrics", "expandMetrics"),
        case("upgrade_crash", NOTE).upgraded().fails("crash", "note", "upgradeStateV0"),
        case("hang", ENABLED).breaks("survives", "hang", "enabled"),
        case("two_errors-logging", "logging = true").fails(LATE, "logging", "unexpected state"),
        case("two_errors-metrics", "metrics = true").fails(LATE, "metrics", "empty result"),
        case("lost", ENABLED).breaks("survives", "lost", "enabled"),
        case("failed_replacement", r#"zone = "a""#).edit(r#"zone = "b""#).fails(
            LATE,
            "zone",
            "still holds it",
        ),
        refused("invalid_plan", MODE, "mode", PLAN),
        refused("missing_replace_path", ENABLED, "missing", PLAN),
        refused("inconsistent_plan", ENABLED, "etag", FINAL_PLAN),
        refused("inconsistent_result", MODE, "mode", RESULT),
        refused("inconsistent_set", r#"rules = [{ value = "A" }]"#, "rules", RESULT),
        refused("broken_refinement", ENABLED, "etag", RESULT),
        refused("apply_unknown", ENABLED, "etag", OBJECT),
        refused("read_unknown", ENABLED, "etag", "Failed to marshal plan to json"),
        refused("write_only_leak", SECRET, "secret", "Invalid provider response"),
    ]
}

fn case(name: &'static str, body: &str) -> Case {
    let main_tf = resource(name, body);
    Case { name, main_tf, edit_tf: None, version: "1.0.0", upgrade_from: None, expected: None }
}

fn resource(name: &str, body: &str) -> String {
    let (kind, _) = name.split_once('-').unwrap_or((name, ""));
    let body: String = body.lines().map(|line| format!("  {line}\n")).collect();
    format!("resource \"fake_{kind}\" \"a\" {{\n  name = \"{name}\"\n{body}}}\n")
}

impl Case {
    fn edit(self, body: &str) -> Self {
        Self { edit_tf: Some(resource(self.name, body)), ..self }
    }

    fn after(self, blocks: &str) -> Self {
        Self { main_tf: format!("{blocks}\n{}", self.main_tf), ..self }
    }

    fn upgraded(self) -> Self {
        Self { version: "2.0.0", upgrade_from: Some("1.0.0"), ..self }
    }

    fn breaks(self, law: &'static str, symptom: &'static str, attribute: &'static str) -> Self {
        let expected = Expected { law, symptom, attribute, replaces: false, message: None };
        Self { expected: Some(expected), ..self }
    }

    fn fails(self, symptom: &'static str, attribute: &'static str, message: &'static str) -> Self {
        let message = Some(message);
        let expected = Expected { law: "survives", symptom, attribute, replaces: false, message };
        Self { expected: Some(expected), ..self }
    }

    fn replaces(self) -> Self {
        Self { expected: self.expected.map(|it| Expected { replaces: true, ..it }), ..self }
    }
}
