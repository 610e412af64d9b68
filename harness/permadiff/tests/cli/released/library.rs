//! The library of 0.1.0, used as a program written against it would use it.
//!
//! The types are spelled out so that a changed signature does not compile.

use permadiff::{Change, Counterexample, Difference, Form, Law, Normalizer};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};
use std::fmt::{Debug, Display};
use std::hash::Hash;

/// Checks the traits that all three enums have, and that `value` is printed and stored as `name`.
#[track_caller]
fn assert_named<T>(value: T, name: &str)
where
    T: Copy + Debug + Display + Hash + Ord + Send + Sync + Serialize + DeserializeOwned,
{
    assert_eq!(value.to_string(), name);
    assert_eq!(json!(value), name);
    assert_eq!(serde_json::from_value(json!(name)).ok(), Some(value));
}

#[test]
fn the_normalizer_and_its_differences_are_as_released() {
    let normalize: fn(&Value) -> Value = permadiff::normalize;
    let equivalent: fn(&Value, &Value) -> bool = permadiff::equivalent;
    let diff: fn(&Value, &Value) -> Vec<Difference> = permadiff::diff;
    let before = json!({"containerDefinitions": [{"name": "app", "memory": 128}]});
    let stored = json!({"containerDefinitions": [{"name": "app", "memory": 128, "cpu": 0}]});
    let after = json!({"containerDefinitions": [{"name": "app", "memory": 256}]});
    assert_eq!(normalize(&stored), before);
    assert!(equivalent(&before, &stored) && !equivalent(&before, &after));

    let differences = diff(&stored, &after);
    let released = json!([{
        "path": "containerDefinitions[].memory", "change": "changed", "form": "plain",
        "place": "containerDefinitions[app].memory", "before": 128, "after": 256
    }]);
    super::assert_holds(&released, &json!(differences), &[]);
    let read: Vec<Difference> = serde_json::from_value(released).unwrap();
    assert_eq!(read, read.clone());
    for Difference { path, change, form, place, before, after, .. } in [differences, read].concat()
    {
        let texts: [String; 2] = [path, place];
        let values: [Option<Value>; 2] = [before, after];
        assert_eq!(texts, ["containerDefinitions[].memory", "containerDefinitions[app].memory"]);
        assert_eq!(values, [Some(json!(128)), Some(json!(256))]);
        assert_eq!((change, form), (Change::Changed, Form::Plain));
    }
}

#[test]
fn change_has_the_released_variants_and_no_other() {
    let changes = [Change::Added, Change::Removed, Change::Changed, Change::Reordered];
    assert!(changes.is_sorted());
    for change in changes {
        // `Change` is exhaustive, so a new variant would break every match like this one.
        let name = match change {
            Change::Added => "added",
            Change::Removed => "removed",
            Change::Changed => "changed",
            Change::Reordered => "reordered",
        };
        assert_named(change, name);
    }
}

#[test]
fn form_has_the_released_variants() {
    assert_named(Form::Plain, "plain");
    assert_named(Form::Null, "null");
    assert_named(Form::Empty, "empty");
    assert_named(Form::Repeated, "repeated");
    assert_named(Form::Incomplete, "incomplete");
    assert_named(Form::Respelled, "respelled");
    assert_named(Form::Mistyped, "mistyped");
    let of: fn(&Value) -> Form = Form::of;
    let forms = [of(&json!(null)), of(&json!([])), of(&json!(0)), Form::default()];
    assert_eq!(forms, [Form::Null, Form::Empty, Form::Plain, Form::Plain]);
}

#[test]
fn the_released_laws_keep_their_names_and_their_order_of_harm() {
    let released = [
        (Law::Sensitive, "sensitive", true),
        (Law::Survives, "survives", false),
        (Law::Converges, "converges", false),
        (Law::Upgrades, "upgrades", false),
        (Law::Imports, "imports", false),
        (Law::Fixpoint, "fixpoint", false),
        (Law::Idempotent, "idempotent", false),
        (Law::Quiet, "quiet", true),
    ];
    let all: &'static [Law] = Law::ALL;
    let name_of: fn(Law) -> &'static str = Law::name;
    assert!(released.is_sorted() && all.is_sorted());
    for (law, name, needs_edit) in released {
        assert_named(law, name);
        assert!(all.contains(&law));
        assert_eq!((name_of(law), law.needs_edit()), (name, needs_edit));
        assert_eq!(name.parse::<Law>(), Ok::<_, String>(law));
    }
}

/// Takes two definitions for equal whatever the value of one member.
struct Ignores<'a>(&'a str);

impl Normalizer for Ignores<'_> {
    fn normalize(&self, task: &Value) -> Value {
        let mut form = permadiff::normalize(task);
        if let Some(members) = form.as_object_mut() {
            members.remove(self.0);
        }
        form
    }
}

#[test]
fn a_faulty_normalizer_gives_the_released_counterexample() {
    // The normalizer borrows a local, since the release does not ask for `'static`.
    let member = String::from("pidMode");
    let normalizer: &dyn Normalizer = &Ignores(&member);
    let closure = |task: &Value| normalizer.normalize(task);
    let faults: Vec<Counterexample> = permadiff::fuzz_normalizer(closure, 1_u64, 300_usize);
    let again = permadiff::fuzz_normalizer(Ignores(&member), 1, 300);
    assert_eq!(format!("{faults:?}"), format!("{again:?}"));

    let id = "sensitive-pid-mode-added-5171a9";
    let fault = faults.iter().find(|fault| fault.id() == id).cloned();
    let fault: Counterexample = fault.unwrap_or_else(|| panic!("no {id} among {faults:?}"));
    let (law, causes): (Law, &[Difference]) = (fault.law(), fault.causes());
    let (task, edit): (&Value, Option<&Value>) = (fault.task(), fault.edit());
    assert_eq!((law, causes[0].path.as_str()), (Law::Sensitive, "pidMode"));
    assert_ne!(task["pidMode"], edit.unwrap()["pidMode"]);
    let shared: &(dyn Display + Send + Sync) = &fault;
    assert!(shared.to_string().contains("pidMode"));
}
