//! The resources that a case may have as prerequisites, and the values that examples have used.

use super::{Place, PlaceId, TypeGenerator, prose};
use crate::case::{Case, Prerequisite};
use crate::hints::Example;
use crate::reference::{self, Reference};
use crate::schema::Computed;
use serde_json::Value;
use std::collections::{BTreeMap, HashMap, HashSet};

/// A large checkout has thousands of values for a common attribute.
const MOST_VALUES: usize = 8;
/// A case that needs more than this is too slow, and no small bug report.
const MOST_PREREQUISITES: usize = 8;
/// The name of the prerequisite that is made from a type's base.
const BASE: &str = "other";
/// Joins the label of a resource and the attribute that a copy of it sets.
const WITH: &str = "_with_";

#[derive(Default)]
pub struct Library {
    /// By address.
    resources: BTreeMap<String, Example>,
    by_key: HashMap<u64, Vec<Value>>,
    by_name: HashMap<String, Vec<Value>>,
    /// For each type with a base: its name, and the references to it that are worth trying.
    bases: Vec<(String, Vec<Reference>)>,
    /// The indices of the `bases`, by each end of their type's name.
    by_subject: HashMap<String, Vec<usize>>,
    /// The attributes that some type of the run leaves to the server if they are not set.
    inheritable: HashSet<String>,
    /// By type: each attribute that a copy of its example sets too, and the copy's label.
    variants: HashMap<String, Vec<(String, String)>>,
}

impl Library {
    /// An empty library for a run of `types`.
    pub fn for_types<'t>(types: impl IntoIterator<Item = &'t TypeGenerator<'t>>) -> Self {
        let attributes = types.into_iter().flat_map(|of| of.schema.attributes());
        let inheritable = attributes.filter(|it| it.computed == Computed::IfUnset);
        Self { inheritable: inheritable.map(|it| it.name.clone()).collect(), ..Self::default() }
    }

    /// Offers a copy of the resource `label` for each attribute that another may take over from it.
    pub fn offer_variants(&mut self, of: &TypeGenerator, label: &str) {
        let Some(body) = self.body_of(of, label).cloned() else { return };
        let mut variants = Vec::new();
        for &id in of.places.inside(None) {
            let attribute = &of.places[id].attribute.name;
            if self.inheritable.contains(attribute)
                && of.takes_other_values(id)
                && !of.places[id].is_block()
                && of.get(&body, id).is_none()
                && let Some(value) = of.values(id, self).into_iter().next()
            {
                let (label, body) =
                    (format!("{label}{WITH}{attribute}"), of.with(&body, id, value, self));
                variants.push((attribute.clone(), label.clone()));
                self.offer(Example { resource_type: of.resource_type.to_owned(), label, body });
            }
        }
        self.variants.insert(of.resource_type.to_owned(), variants);
    }

    /// Each attribute that a copy sets which can stand in for `reference`, with the copy's label.
    pub fn variants_of(&self, reference: &Reference) -> &[(String, String)] {
        self.variants.get(&reference.resource_type).map_or(&[], Vec::as_slice)
    }

    /// Whether a prerequisite of `case` is a copy that was made to set `attribute`.
    ///
    /// On an emulator such a case is the better one for a diff there. Without the prerequisite's
    /// value, the diff may need one that the emulator has made up.
    pub fn is_inherited(case: &Case, attribute: &str) -> bool {
        let mut stems = case.setup.iter().filter_map(|it| it.name.strip_suffix(attribute));
        stems.any(|stem| stem.ends_with(WITH))
    }

    pub fn body_of(&self, of: &TypeGenerator, label: &str) -> Option<&Value> {
        Some(&self.resources.get(&format!("{}.{label}", of.resource_type))?.body)
    }

    /// Lets cases refer to `example`, whose body fits its schema.
    pub fn offer(&mut self, example: Example) {
        let address = format!("{}.{}", example.resource_type, example.label);
        self.resources.entry(address).or_insert(example);
    }

    /// Notes the values in `configuration`, for the same attribute in other cases.
    pub fn learn(&mut self, of: &TypeGenerator, configuration: &Value) {
        for id in of.set_in(configuration).into_iter().filter(|&id| of.takes_other_values(id)) {
            let (place, Some(value)) = (&of.places[id], of.get(configuration, id)) else {
                continue;
            };
            let mut lists = vec![self.by_key.entry(place.key).or_default()];
            if !place.is_block() {
                lists.push(self.by_name.entry(place.attribute.name.clone()).or_default());
            }
            for list in lists {
                if list.len() < MOST_VALUES && !list.contains(value) {
                    list.push(value.clone());
                }
            }
        }
    }

    /// Lets an attribute that is named after this type refer to a resource made from `base`.
    pub fn offer_base(&mut self, of: &TypeGenerator, base: &Value) {
        if self.body_of(of, BASE).is_some() {
            return;
        }
        let (resource_type, name) = (of.resource_type.to_owned(), BASE.to_owned());
        let to = |attribute: String| Reference {
            resource_type: resource_type.clone(),
            name: name.clone(),
            attribute,
        };
        let pattern = |id: PlaceId| format!(".{}", of.places[id].pattern.replace("[]", "[0]"));
        let mut references = Vec::from_iter(of.name.map(pattern).map(to));
        if of.schema.attribute("id").is_some() {
            references.push(to(".id".to_owned()));
        }
        if of.schema.attribute("arn").is_some() {
            references.push(to(".arn".to_owned()));
        }
        let words = Vec::from_iter(resource_type.split('_'));
        for start in 1..words.len() {
            let subject = prose::plain(&words[start..].concat());
            self.by_subject.entry(subject).or_default().push(self.bases.len());
        }
        self.bases.push((resource_type.clone(), references));
        self.offer(Example { resource_type, label: name, body: base.clone() });
        self.offer_variants(of, BASE);
    }

    /// From now on, no value refers to a prerequisite.
    pub fn forget_resources(&mut self) {
        self.resources.clear();
    }

    pub(super) fn values_at(&self, place: &Place) -> &[Value] {
        self.by_key.get(&place.key).map_or(&[], Vec::as_slice)
    }

    pub(super) fn values_named(&self, name: &str) -> &[Value] {
        self.by_name.get(name).map_or(&[], Vec::as_slice)
    }

    /// References to the types that the attribute `name` is called after, as `team_id` is after
    /// `shop_team`. Types that share more of their name with `resource_type` come first.
    pub(super) fn references(&self, resource_type: &str, name: &str) -> Vec<String> {
        let endings = ["_ids", "_id", "_names", "_name", "_arns", "_arn"];
        let subject = endings.iter().find_map(|it| name.strip_suffix(it));
        let subject = prose::plain(subject.unwrap_or(name));
        let called = self.by_subject.get(&subject).into_iter().flatten();
        let mut bases = Vec::from_iter(called.map(|&index| &self.bases[index]));
        bases.sort_by_key(|(other, _)| {
            let shared = other.bytes().zip(resource_type.bytes()).take_while(|(a, b)| a == b);
            (std::cmp::Reverse(shared.count()), other.len())
        });
        let mut references = Vec::from_iter(bases.into_iter().take(2).flat_map(|it| &it.1));
        if name.trim_end_matches('s').ends_with("_id") {
            references.sort_by_key(|reference| reference.attribute != ".id");
        }
        if name.trim_end_matches('s').ends_with("_arn") {
            references.retain(|reference| reference.attribute == ".arn");
        }
        references.into_iter().map(Reference::text).collect()
    }

    /// What must be created before `configurations`, in order. `None` if they refer to something
    /// unknown, to too much, or in a circle.
    pub fn setup<'v>(
        &self,
        configurations: impl IntoIterator<Item = &'v Value>,
    ) -> Option<Vec<Prerequisite>> {
        let mut setup = Vec::new();
        for configuration in configurations {
            self.add_prerequisites(configuration, 0, &mut setup)?;
        }
        (setup.len() <= MOST_PREREQUISITES).then_some(setup)
    }

    fn add_prerequisites(
        &self,
        of: &Value,
        depth: usize,
        setup: &mut Vec<Prerequisite>,
    ) -> Option<()> {
        for Reference { resource_type, name, .. } in reference::in_value(of) {
            if setup.iter().any(|it| it.resource_type == resource_type && it.name == name) {
                continue;
            }
            let example = self.resources.get(&format!("{resource_type}.{name}"))?;
            if depth >= MOST_PREREQUISITES {
                return None;
            }
            self.add_prerequisites(&example.body, depth + 1, setup)?;
            let configuration = example.body.clone();
            setup.push(Prerequisite {
                resource_type,
                name,
                configuration,
                attributes: Value::Null,
            });
        }
        Some(())
    }
}
