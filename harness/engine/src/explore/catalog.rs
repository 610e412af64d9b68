//! The types of a run, each with its generator, its examples and its base.

use super::Exploration;
use crate::generate::from_schema::{Library, Trust, TypeGenerator, stem};
use crate::hints::{Example, TypeHints};
use crate::json::change_strings;
use crate::path::nodes;
use crate::reference;
use crate::schema::Schema;
use crate::violation::Signature;
use serde_json::Value;
use std::collections::HashSet;

/// The label of each type's first example in the built-in hints.
const FIRST_EXAMPLE: &str = "example";

/// A type's index in the catalog.
pub(super) type TypeId = usize;

pub(super) struct Catalog<'a> {
    pub(super) types: Vec<Type<'a>>,
    pub(super) library: Library,
}

pub(super) struct Type<'a> {
    pub(super) generator: TypeGenerator<'a>,
    /// The examples of the hints, in their order.
    pub(super) hinted: Vec<Value>,
    /// The other examples, the smallest first.
    pub(super) examples: Vec<Value>,
    pub(super) base: Option<Base>,
}

pub(super) struct Base {
    pub(super) configuration: Value,
    /// What it shows itself, if no configuration of the type was found that converges.
    pub(super) signatures: Vec<Signature>,
}

impl<'a> Catalog<'a> {
    pub(super) fn new(run: &Exploration<'a>) -> Self {
        let offered = Vec::from_iter(run.types.iter().chain(run.prerequisite_types));
        let generator = |name: &'a String| {
            let hints = referring_to(&offered, run.hints.of(name));
            TypeGenerator::new(name, run.lanes.target(0, name).schema(), hints)
        };
        let new =
            |generator| Type { generator, hinted: Vec::new(), examples: Vec::new(), base: None };
        let types: Vec<Type> = run.types.iter().map(generator).map(new).collect();
        let library = Library::for_types(types.iter().map(|it| &it.generator));
        let mut catalog = Self { types, library };
        let others = Vec::from_iter(run.prerequisite_types.iter().map(generator));
        catalog.add_examples(&run.hints.examples, Trust::Hints, &others);
        catalog.add_examples(run.examples, Trust::Outside, &others);
        for of in catalog.types.iter().map(|it| &it.generator).chain(&others) {
            catalog.library.offer_variants(of, FIRST_EXAMPLE);
        }
        // An emulator has too many types for the hints to say which attribute refers to which.
        let all = catalog.types.iter().map(|it| &it.generator).chain(&others);
        for of in all.filter(|_| run.is_on_emulator()) {
            if let Some(body) = catalog.library.body_of(of, FIRST_EXAMPLE).cloned() {
                catalog.library.offer_base(of, &body);
            }
        }
        for of in &mut catalog.types {
            of.examples.sort_by_cached_key(size);
        }
        catalog
    }

    /// An example of `shop_order_v1` also serves `shop_order`, which an old release has instead.
    fn add_examples(&mut self, examples: &[Example], trust: Trust, others: &[TypeGenerator]) {
        let generators = || self.types.iter().map(|it| &it.generator).chain(others);
        let closest = |name: &str| {
            let same = generators().find(|it| it.resource_type == name);
            same.or_else(|| generators().find(|it| stem(it.resource_type) == stem(name)))
        };
        // An outside example must not pass for one of the hints.
        let label =
            |label: &str| if trust == Trust::Outside { format!("{label}_") } else { label.into() };
        let addresses: HashSet<(&str, &str)> =
            examples.iter().map(|it| (it.resource_type.as_str(), it.label.as_str())).collect();
        let mut bodies = Vec::new();
        for example in examples {
            let mut body = example.body.clone();
            remove_texts(&mut body, |text| {
                reference::in_text(text).iter().any(|to| {
                    closest(&to.resource_type).is_none()
                        || !addresses.contains(&(&to.resource_type, &to.name))
                })
            });
            change_strings(&mut body, &|text| {
                for old in reference::in_text(text) {
                    let resource_type =
                        closest(&old.resource_type).map_or("", |it| it.resource_type).into();
                    let new = reference::Reference {
                        resource_type,
                        name: label(&old.name),
                        ..old.clone()
                    };
                    *text = text.replace(&old.text(), &new.text());
                }
            });
            if let Some(of) = closest(&example.resource_type) {
                let body = of.completed(of.fitted(&body, trust), &self.library);
                let resource_type = of.resource_type.to_owned();
                self.library.offer(Example { resource_type, label: label(&example.label), body });
            }
            bodies.push((stem(&example.resource_type), body));
        }
        for of in &mut self.types {
            let (own, mut seen) = (stem(of.generator.resource_type), HashSet::new());
            for (_, body) in bodies.iter().filter(|(other, _)| *other == own) {
                let fitted = of.generator.fitted(body, trust);
                self.library.learn(&of.generator, &fitted);
                let configuration = of.generator.completed(fitted, &self.library);
                if self.library.setup([&configuration]).is_some()
                    && seen.insert(configuration.to_string())
                {
                    match trust {
                        Trust::Hints => of.hinted.push(configuration),
                        Trust::Outside => of.examples.push(configuration),
                    }
                }
            }
        }
    }

    /// A configuration of an earlier run, as far as this run's schema and hints allow it.
    pub(super) fn recalled(&self, of: TypeId, configuration: &Value) -> Option<Value> {
        let generator = &self.types[of].generator;
        let fitted =
            generator.completed(generator.fitted(configuration, Trust::Hints), &self.library);
        self.library.setup([&fitted]).map(|_| fitted)
    }

    /// The types that have a base, with it.
    pub(super) fn based(&self) -> impl Iterator<Item = (TypeId, &Base)> {
        self.types.iter().enumerate().filter_map(|(id, it)| Some((id, it.base.as_ref()?)))
    }
}

/// `hints` with each reference to a type that this release lacks turned to its name here.
fn referring_to(offered: &[&String], mut hints: TypeHints) -> TypeHints {
    let redirect = |text: &mut String| {
        for old in reference::in_text(text) {
            if !offered.contains(&&old.resource_type)
                && let Some(name) = offered.iter().find(|it| stem(it) == stem(&old.resource_type))
            {
                let new = reference::Reference { resource_type: (*name).clone(), ..old.clone() };
                *text = text.replace(&old.text(), &new.text());
            }
        }
    };
    let values = hints.values.iter_mut().flat_map(|(_, values)| values);
    for value in hints.fixed.values_mut().chain(values) {
        change_strings(value, &redirect);
    }
    hints
}

pub(super) fn size(configuration: &Value) -> usize {
    nodes(configuration, &Schema::Any).len()
}

fn remove_texts(body: &mut Value, is_unwanted: impl Fn(&str) -> bool) {
    let all = nodes(body, &Schema::Any).into_iter();
    let mut paths = Vec::from_iter(
        all.filter(|it| it.value.as_str().is_some_and(&is_unwanted)).map(|it| it.path),
    );
    // The last first, so that taking one out does not move the next.
    paths.sort();
    for path in paths.iter().rev() {
        path.remove(body);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn a_hint_refers_to_a_type_by_the_name_that_the_release_has_for_it() {
        let hints = |team: &str| TypeHints {
            fixed: [("team".to_owned(), json!(team))].into_iter().collect(),
            values: vec![("teams".to_owned(), vec![json!([team])])],
            ..TypeHints::default()
        };
        let (old, new) = (&"shop_team".to_owned(), &"shop_team_v1".to_owned());
        let written = hints("${shop_team_v1.a.id}");
        assert_eq!(referring_to(&[old], written.clone()), hints("${shop_team.a.id}"));
        assert_eq!(referring_to(&[old, new], written.clone()), written);
    }
}
