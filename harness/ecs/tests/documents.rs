//! The engine's diff, paths, shrinker and ids on task definitions.

fn summary(before: Value, after: Value) -> Vec<String> {
    let line = |d: Difference| format!("{} {} {}", d.place, d.change, d.form);
    diff(&before, &after, &CONTAINER).into_iter().map(line).collect()
}

#[test]
fn a_dropped_element_is_told_by_its_form() {
    let variable = |name, value| json!({"name": name, "value": value});
    let before = json!({"environment": [variable("A", "1"), {"name": "B"}, variable("A", "2")]});
    assert_eq!(
        summary(before, json!({"environment": [variable("A", "2")]})),
        ["environment[A] removed repeated", "environment[B] removed incomplete"]
    );
}

#[test]
fn a_moved_element_is_one_difference() {
    let found = summary(json!({"command": ["a", "b", "c"]}), json!({"command": ["c", "a", "b"]}));
    assert_eq!(found, ["command reordered plain"]);
}

#[test]
fn null_counts_as_a_gap_and_case_as_spelling() {
    let found = summary(json!({"Cpu": 1, "user": null}), json!({"cpu": 1, "user": "0"}));
    assert_eq!(found, ["cpu changed respelled", "user added plain"]);
}

#[test]
fn a_blend_takes_the_chosen_differences_alone() {
    let before = json!({"Name": "a", "command": ["x", "y"]});
    let after = json!({"name": "a", "command": ["y", "x"], "links": ["b"], "user": "0"});
    let blended = |chosen| blend(&before, &after, &CONTAINER, chosen).to_string();
    assert_eq!(blended(&[]), before.to_string());
    assert_eq!(blended(&[3]), r#"{"Name":"a","command":["x","y"],"user":"0"}"#);
    assert_eq!(blended(&[0, 1, 2, 3]), after.to_string());
}

#[test]
fn a_pattern_holds_nothing_that_the_user_chose() {
    let task = json!({"containerDefinitions": [{"Name": "web", "DockerLabels": {"a": "b"}}]});
    let label = nodes(&task, &TASK).pop().unwrap().path;
    assert_eq!(label.pattern(&TASK), "containerDefinitions[].dockerLabels");
    assert_eq!(label.place(&task, &TASK), "containerDefinitions[web].dockerLabels.a");
}

#[test]
fn a_longer_name_does_not_lie_within_its_prefix() {
    assert!(within("a[].memory", "a"));
    assert!(!related("a[].memoryReservation", "a[].memory"));
}

#[test]
fn canonical_form_respells_members_but_not_map_keys() {
    let written = json!({"containerDefinitions": [
        {"Name": "a", "user": null, "DockerLabels": {"Name": "x"}, "other": 1}
    ]});
    let sent = json!({"containerDefinitions": [
        {"name": "a", "dockerLabels": {"Name": "x"}, "other": 1}
    ]});
    assert_eq!(TASK.canonical(&written), sent);
}

fn shrunk(case: Case, keeps: impl Fn(&Case) -> bool) -> Option<Case> {
    shrink(&case, &TASK, |case| Ok::<_, ()>(keeps(case))).unwrap()
}

fn task(containers: Value) -> Value {
    json!({"family": "example", "containerDefinitions": containers})
}

#[test]
fn a_case_that_does_not_fail_is_not_shrunk() {
    assert_eq!(shrunk(Case::new(task(json!([]))), |_| false), None);
}

#[test]
fn what_is_left_is_spelled_plainly() {
    let case = Case::new(task(json!([
        {"name": "web", "image": "x", "cpu": 32},
        {"Name": "mine", "Image": "y", "User": "me", "links": ["web"]}
    ])));
    let has_user = |case: &Case| case.configuration.to_string().to_lowercase().contains("user");
    let expected = task(json!([{"name": "app", "image": "nginx", "user": "1000"}]));
    assert_eq!(shrunk(case, has_user).unwrap().configuration, expected);
}

#[test]
fn an_edit_that_could_be_any_becomes_the_plainest() {
    let app = |image, cpu: Value| task(json!([{"name": "app", "image": image, "cpu": cpu}]));
    let case = Case::edited(app("nginx", json!(10)), app("nginx", json!(32)));
    let small = shrunk(case, |case| case.edit.as_ref().is_some_and(|it| *it != case.configuration));
    let plain = |image| task(json!([{"name": "app", "image": image}]));
    assert_eq!(small, Some(Case::edited(plain("nginx"), plain("registry.example/app:1.2"))));
}

#[test]
fn a_definition_and_its_edit_shrink_together() {
    let other = json!({"name": "web", "image": "nginx"});
    let app = |cpu| json!({"name": "app", "image": "nginx", "cpu": cpu, "user": "0"});
    let case = Case::edited(task(json!([other, app(10)])), task(json!([app(32), other])));
    let edits_cpu = |case: &Case| {
        let changes = |edit| crate::diff::diff(&case.configuration, edit, &TASK);
        let is_cpu = |d: &crate::diff::Difference| d.before.is_some() && d.after == Some(json!(32));
        case.edit.as_ref().is_some_and(|edit| changes(edit).iter().any(is_cpu))
    };
    let small = |cpu| task(json!([{"name": "app", "image": "nginx", "cpu": cpu}]));
    assert_eq!(shrunk(case, edits_cpu), Some(Case::edited(small(10), small(32))));
}

fn named(task: Value) -> Vec<String> {
    let found = causes(&Case::new(task), &TASK);
    found.iter().map(|cause| format!("{} {}", cause.path, cause.form)).collect()
}

#[test]
fn a_malformed_value_is_blamed_before_an_optional_one() {
    let task =
        |container| json!({"family": "f", "pidMode": "host", "containerDefinitions": [container]});
    assert_eq!(named(task(json!(null))), ["containerDefinitions[] null"]);
    assert_eq!(named(task(json!({"name": "a", "image": "b"}))), ["pidMode plain"]);
}

#[test]
fn the_members_are_those_that_a_plain_walk_finds() {
    for index in 0..500 {
        let task = generate::configuration(&mut Unstructured::new(&generate::bytes(1, index)));
        let known = nodes(&task, &TASK).into_iter().filter(|node| node.attribute.is_some());
        let mut expected: Vec<_> = known.map(|node| node.path.pattern(&TASK)).collect();
        expected.sort();
        expected.dedup();
        let mut found: Vec<_> = members(&task, &TASK).lines().map(str::to_owned).collect();
        found.sort();
        assert_eq!(found, expected, "{task}");
    }
}

fn id_of(before: Value, after: Value) -> String {
    let task = |container| json!({"containerDefinitions": [container]});
    let causes = diff(&task(before), &task(after), &TASK);
    id(
        Law::Converges,
        "aws_ecs_task_definition",
        &Symptom::PerpetualDiff { replaces: true },
        &causes,
    )
}

#[test]
fn an_id_is_fixed_and_ignores_values() {
    let one = id_of(json!({"name": "a"}), json!({"name": "a", "user": "0"}));
    assert_eq!(one, id_of(json!({"name": "b"}), json!({"name": "b", "user": "1"})));
    assert_eq!(one, "converges-user-added-484194");
}

#[test]
fn two_forms_at_one_path_have_two_ids() {
    let kept = json!({"name": "A", "value": "1"});
    let beside =
        |other| id_of(json!({"environment": [kept, other]}), json!({"environment": [kept]}));
    assert_ne!(beside(kept.clone()), beside(json!({"name": "B"})));
}

fn task(values: [&str; 3], command: &str) -> Value {
    let variables = values.map(|value| json!({"name": "A", "Value": value}));
    json!({"containerDefinitions": [{"name": "web", "command": [command], "Environment": variables}]})
}

#[test]
fn values_are_masked_alike_only_where_they_are_alike() {
    let real = task(["web", "hunter2-hunter2", "web"], "login -p hunter2-hunter2");
    let mask = Mask::default().and(&Definition::default(), &real);
    assert_eq!(
        mask.task(&real),
        task(["(masked 1)", "(masked 2)", "(masked 1)"], "login -p (masked)")
    );
}

#[test]
fn a_message_loses_secrets_however_it_quotes_them() {
    let mask = Mask::default().and(&Definition::default(), &task(["a\"<b>\n", "7", ""], ""));
    assert_eq!(
        mask.text(r#"bad "a\"<b>\n", "a\"\u003cb\u003e\n" and 7 at 175"#),
        r#"bad "(masked)", "(masked)" and (masked) at 175"#
    );
}

#[test]
fn a_sensitive_member_shows_only_its_paths_and_what_the_server_added() {
    let mut configuration = Definition::default();
    configuration.sensitive.push("containerDefinitions".into());
    let real = json!({"containerDefinitions": [{"name": "vault", "cpu": 77, "dockerLabels": {"k3y": "x"}}]});
    let stored = json!({"containerDefinitions": [{"name": "vault", "cpu": 77, "user": "0"}]});
    let mask = Mask::default().and(&configuration, &real);
    let differences: Vec<_> =
        diff(&real, &stored, &TASK).iter().map(|it| mask.difference(it)).collect();
    let shown = json!([mask.task(&real), differences]).to_string();
    assert!(["vault", "77", "k3y", "\"x\""].iter().all(|it| !shown.contains(it)), "{shown}");
    assert_eq!(differences[1].after, Some("0".into()));
}
