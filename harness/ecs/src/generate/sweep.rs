//! Each kind of oddity once at each place of a task definition, and each pair of sibling attributes.

use super::drawn::TASK;
use super::oddity::{Oddity, without};
use super::validity::make_valid;
use crate::twin::{Rules, doubts, is_valid, register};
use arbitrary::Unstructured;
use permadiff_engine::generate::{Choices, SweepCase, bytes, value};
use permadiff_engine::path::{Path, Step, nodes};
use permadiff_engine::schema::{Attribute, Requirement, Schema};
use serde_json::{Map, Value};

/// Making a task valid can take out the very attribute that it is for, so it is drawn this often.
const TRIES: usize = 12;

/// The optional attributes of an object are split into at most so many groups, and each pair of
/// groups is one case.
const MOST_GROUPS: usize = 7;

/// What stands around the attributes that a case is about.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Company {
    /// A valid sibling attribute, and a valid second element in the nearest list. This comes first,
    /// since shrinking takes them out if the oddity needs neither.
    Siblings,
    /// Only what must.
    Alone,
}

/// The attributes from the task down to one of them.
type Chain<'a> = [&'a Attribute];

/// When a case is tried.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Turn {
    /// The network mode decides how much else is read.
    Modes,
    /// An object with all of its attributes, which tries every pair of them in one case.
    Whole,
    /// The oddities that come before [`Oddity::NullElement`].
    Early(Oddity, Company),
    /// The JSON text as a whole. It follows the valid oddities, since a crash holds up every case.
    JsonText,
    /// A few attributes at a time, since one diff can hide another. The small objects come first.
    Pairs {
        attributes: usize,
    },
    Late(Oddity, Company),
}

/// Small task definitions with one oddity each. Many are malformed on purpose.
pub fn sweep(seed: u64) -> Vec<SweepCase> {
    let mut cases = Vec::new();
    for (index, chain) in (0..).zip(&chains()) {
        // The cases that are drawn at random count up from 0.
        let bytes = bytes(seed, u64::MAX - index);
        cases.extend(cases_at(&mut Choices(&mut Unstructured::new(&bytes)), chain));
    }
    cases.sort_by_key(|(turn, _)| *turn);
    cases.into_iter().map(|(_, case)| case).collect()
}

fn cases_at(choices: &mut Choices, chain: &Chain) -> Vec<(Turn, SweepCase)> {
    let turn = Turn::Pairs { attributes: attributes_below(chain).len() };
    let mut cases = Vec::from_iter(pair_cases(choices, chain).into_iter().map(|case| (turn, case)));
    if let Some(case) = whole_case(choices, chain) {
        cases.push((Turn::Whole, case));
    }
    let Some((attribute, parents)) = chain.split_last() else { return cases };
    for company in [Company::Alone, Company::Siblings] {
        let Some(task) = task_with(choices, parents, &[attribute], company) else { continue };
        if company == Company::Alone && parents.len() == 1 {
            cases.extend(in_other_modes(&task, chain).into_iter().map(|it| (Turn::Modes, it)));
        }
        for (oddity, case) in odd_cases(&task, chain, company) {
            let turn = if attribute.is_json_text {
                Turn::JsonText
            } else if oddity < Oddity::NullElement {
                Turn::Early(oddity, company)
            } else {
                Turn::Late(oddity, company)
            };
            cases.push((turn, case));
        }
    }
    cases
}

/// `task` under each network mode that changes what ECS stores at the end of `chain`.
fn in_other_modes(task: &Value, chain: &Chain) -> Vec<SweepCase> {
    let stored = |task: &Value| place(chain).get(&register(task, &Rules::default()).ok()?).cloned();
    let (usual, mut cases) = (stored(task), Vec::new());
    for mode in TASK.member("networkMode").examples() {
        let mut configuration = task.clone();
        configuration["networkMode"] = mode;
        if stored(&configuration).is_some_and(|other| Some(other) != usual) {
            cases.push(SweepCase { configuration, edits: Vec::new() });
        }
    }
    cases
}

/// The empty chain, and then that to each attribute, the outermost first.
fn chains() -> Vec<Vec<&'static Attribute>> {
    let (mut chains, mut next) = (vec![Vec::new()], 0);
    while let Some(chain) = chains.get(next).cloned() {
        let inner = attributes_below(&chain).iter();
        chains.extend(inner.map(|attribute| [&chain[..], &[attribute]].concat()));
        next += 1;
    }
    chains
}

/// The attributes of the object, or of the list's elements, that `chain` leads to.
fn attributes_below<'a>(chain: &Chain<'a>) -> &'a [Attribute] {
    let schema = chain.last().map_or(&*TASK, |it| &it.schema);
    if schema.is_object() { schema.attributes() } else { schema.element().attributes() }
}

/// Where `chain` leads, through the first element of each list.
fn place(chain: &Chain) -> Path {
    let mut steps = Vec::new();
    for (index, attribute) in chain.iter().enumerate() {
        steps.push(Step::Key(attribute.name.clone()));
        if !attribute.schema.is_object() && index + 1 < chain.len() {
            steps.push(Step::Index(0));
        }
    }
    Path(steps)
}

fn odd_cases(task: &Value, chain: &Chain, company: Company) -> Vec<(Oddity, SweepCase)> {
    let (place, attribute) = (place(chain), chain[chain.len() - 1]);
    let is_in_json_text = place.is_in_json_text(&TASK);
    let has_siblings = company == Company::Siblings;
    let mut cases = Vec::new();
    for oddity in Oddity::ALL {
        if oddity.needs_json_text() && !is_in_json_text || oddity.is_for_decoder() && has_siblings {
            continue;
        }
        for configuration in oddity.in_task(task, &place, attribute, has_siblings) {
            // Taking the oddity out shows whether it counts, and mending it whether the value does.
            // An order shows in the plan for any other edit.
            let mut edits = Vec::from_iter(match oddity {
                Oddity::Order => plain_edit(&configuration),
                _ => without(&configuration, &place),
            });
            if matches!(oddity, Oddity::EmptyCollection | Oddity::OtherValue) {
                edits.push(task.clone());
            }
            edits.retain(is_valid);
            cases.push((oddity, SweepCase { configuration, edits }));
        }
    }
    cases
}

/// `task` after an edit that touches nothing else in it.
fn plain_edit(task: &Value) -> Option<Value> {
    let all = nodes(task, &TASK);
    let node = all.iter().find(|node| node.attribute.is_some_and(|it| it.is_plain_edit))?;
    let mut edited = task.clone();
    *node.path.get_mut(&mut edited)? =
        node.schema.examples().into_iter().find(|it| it != node.value)?;
    Some(edited)
}

fn optional_below<'a>(parents: &Chain<'a>) -> Vec<&'a Attribute> {
    attributes_below(parents).iter().filter(|it| it.requirement == Requirement::Optional).collect()
}

fn whole_case(choices: &mut Choices, parents: &Chain) -> Option<SweepCase> {
    let optional = optional_below(parents);
    if optional.len() < 2 {
        return None;
    }
    let configuration = task_with(choices, parents, &optional, Company::Alone)?;
    Some(SweepCase { configuration, edits: Vec::new() })
}

/// Cases in which any two optional attributes below `parents` are together, if they can be.
fn pair_cases(choices: &mut Choices, parents: &Chain) -> Vec<SweepCase> {
    let optional = choices.shuffled(optional_below(parents));
    let groups = Vec::from_iter(optional.chunks(optional.len().div_ceil(MOST_GROUPS).max(1)));
    let mut cases = Vec::new();
    for (index, one) in groups.iter().enumerate() {
        for other in &groups[..index] {
            let wanted = [*one, *other].concat();
            if let Some(configuration) = task_with(choices, parents, &wanted, Company::Alone) {
                let removal = |it| without(&configuration, &place(&[parents, &[it]].concat()));
                let edits =
                    [one[0], other[0]].into_iter().filter_map(removal).filter(is_valid).collect();
                cases.push(SweepCase { configuration, edits });
            }
        }
    }
    cases
}

/// A valid task that has as many of `wanted` below `parents` as can be, and at least one. If it
/// can be, it has nothing that AWS may refuse, which would make its finding unsure.
fn task_with(
    choices: &mut Choices,
    parents: &Chain,
    wanted: &Chain,
    company: Company,
) -> Option<Value> {
    let (mut best, mut best_rank) = (None, (0, true));
    for attempt in 0..TRIES {
        let mut task = object(choices, &TASK, parents, wanted, company);
        // Some attributes refer to another container.
        if attempt % 2 == 1 {
            let containers = TASK.member("containerDefinitions");
            add_element(choices, &mut task["containerDefinitions"], containers.element());
        }
        if company == Company::Siblings && task.get("networkMode").is_none() {
            task["networkMode"] = value(choices, TASK.member("networkMode"));
        }
        make_valid(choices, &mut task);
        let is_kept = |it: &&&Attribute| place(&[parents, &[it]].concat()).get(&task).is_some();
        let kept = wanted.iter().filter(is_kept).count();
        let rank = (kept, doubts(&task).is_empty());
        if rank > best_rank && is_valid(&task) {
            (best, best_rank) = (Some(task), rank);
        }
        if best_rank == (wanted.len(), true) {
            break;
        }
    }
    best
}

/// An object of `schema` with what it needs, and with `wanted` below `parents`.
fn object(
    choices: &mut Choices,
    schema: &Schema,
    parents: &Chain,
    wanted: &Chain,
    company: Company,
) -> Value {
    let mut members = Map::new();
    for attribute in schema.attributes().iter().filter(|it| it.requirement > Requirement::Optional)
    {
        members.insert(attribute.name.clone(), least(choices, &attribute.schema));
    }
    if let Some((next, rest)) = parents.split_first() {
        let is_list = !next.schema.is_object();
        let element = if is_list { next.schema.element() } else { &next.schema };
        let mut inner = object(choices, element, rest, wanted, company);
        if is_list {
            inner = vec![inner].into();
            if rest.is_empty() && company == Company::Siblings {
                add_element(choices, &mut inner, element);
            }
        }
        members.insert(next.name.clone(), inner);
        return members.into();
    }
    for attribute in wanted {
        let draw = if company == Company::Alone { least } else { value };
        let (mut drawn, element) = (draw(choices, &attribute.schema), attribute.schema.element());
        if company == Company::Siblings && element.key_attribute().is_some() {
            add_element(choices, &mut drawn, element);
        }
        members.insert(attribute.name.clone(), drawn);
    }
    if company == Company::Siblings {
        let absent = schema.attributes().iter().filter(|it| !members.contains_key(&it.name));
        let least_risk = absent.clone().map(|it| risk_as_sibling(&it.schema)).min();
        let plainest = absent.filter(|it| Some(risk_as_sibling(&it.schema)) == least_risk);
        if let Some(sibling) = choices.any(plainest) {
            members.insert(sibling.name.clone(), least(choices, &sibling.schema));
        }
    }
    members.into()
}

/// The more a sibling can say, the likelier it has a diff of its own, which would hide the oddity's.
fn risk_as_sibling(schema: &Schema) -> u8 {
    match schema {
        Schema::Bool => 0,
        Schema::Int(_) | Schema::Text(_) | Schema::Enum(_) => 1,
        _ => 2,
    }
}

/// The least that is a value of `schema`: one element, and no optional attribute unless an object
/// would be empty without.
fn least(choices: &mut Choices, schema: &Schema) -> Value {
    match schema {
        Schema::List(element) => vec![least(choices, element)].into(),
        Schema::Object(attributes) => {
            let is_all_optional =
                attributes.iter().all(|it| it.requirement == Requirement::Optional);
            let wanted = if is_all_optional { vec![choices.pick(attributes)] } else { Vec::new() };
            object(choices, schema, &[], &wanted, Company::Alone)
        }
        Schema::Bool => true.into(),
        // The first example is the plainest, and the sweep tries the others one by one.
        _ => value(&mut Choices(&mut Unstructured::new(&[])), schema),
    }
}

/// Adds an element to `list` under a name that is not in it yet.
fn add_element(choices: &mut Choices, list: &mut Value, element: &Schema) {
    let Value::Array(items) = list else { return };
    let mut new = least(choices, element);
    if let Some(key) = element.key_attribute() {
        let is_free = |name: &Value| items.iter().all(|item| item[&key.name] != *name);
        let Some(name) = choices.any(key.schema.examples().into_iter().filter(is_free)) else {
            return;
        };
        new[&key.name] = name;
    }
    items.push(new);
}
