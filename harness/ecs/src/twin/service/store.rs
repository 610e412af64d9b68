//! The families and their revisions, and the scopes that own some of them.

use crate::twin::{ACCOUNT, Refusal, Rules};
use serde_json::Value;
use std::collections::{BTreeMap, HashMap};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Received {
    /// The body, as it was on the wire.
    pub request: Value,
    pub refusal: Option<Refusal>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Status {
    Active,
    Inactive,
    /// ECS removes such a revision within hours. The twin has no clock of its own, so it stays.
    DeleteInProgress,
}

impl Status {
    pub(super) const ALL: [Self; 3] = [Self::Active, Self::Inactive, Self::DeleteInProgress];

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Active => "ACTIVE",
            Self::Inactive => "INACTIVE",
            Self::DeleteInProgress => "DELETE_IN_PROGRESS",
        }
    }
}

#[derive(Debug)]
pub(super) struct Revision {
    /// The definition with its ARN, number and times.
    pub(super) definition: Value,
    pub(super) status: Status,
    pub(super) tags: Vec<Value>,
}

impl Revision {
    pub(super) fn describe(&self) -> Value {
        let mut definition = self.definition.clone();
        definition["status"] = self.status.name().into();
        definition
    }
}

/// What a request calls a revision.
#[derive(Clone, Copy)]
pub(super) struct Name<'a> {
    pub(super) region: &'a str,
    pub(super) family: &'a str,
    /// None stands for the latest active revision.
    pub(super) number: Option<usize>,
}

impl<'a> Name<'a> {
    /// Reads `family`, `family:number`, or the ARN of either.
    pub(super) fn parse(text: &'a str, region: &'a str) -> Option<Self> {
        let (region, name) = match text.splitn(6, ':').collect::<Vec<_>>()[..] {
            ["arn", _, "ecs", region, ACCOUNT, rest] => {
                (region, rest.strip_prefix("task-definition/")?)
            }
            _ => (region, text),
        };
        Some(match name.split_once(':') {
            Some((family, number)) => Self { region, family, number: Some(number.parse().ok()?) },
            None => Self { region, family: name, number: None },
        })
    }
}

pub(super) fn arn(region: &str, family: &str, number: usize) -> String {
    format!("arn:aws:ecs:{region}:{ACCOUNT}:task-definition/{family}:{number}")
}

#[derive(Debug)]
struct Scope {
    rules: Rules,
    received: Vec<Received>,
}

#[derive(Debug)]
pub(super) struct Store {
    rules: Rules,
    scopes: HashMap<String, Scope>,
    /// By family, then by region. Revision `n` is at index `n - 1`.
    families: BTreeMap<String, BTreeMap<String, Vec<Revision>>>,
}

impl Store {
    pub(super) fn new(rules: Rules) -> Self {
        Self { rules, scopes: HashMap::new(), families: BTreeMap::new() }
    }

    pub(super) fn open_scope(&mut self, prefix: &str, rules: Rules) {
        self.scopes.insert(prefix.to_owned(), Scope { rules, received: Vec::new() });
    }

    pub(super) fn close_scope(&mut self, prefix: &str) {
        let names = self.families.range(prefix.to_owned()..).map(|(name, _)| name);
        let owned: Vec<String> = names
            .take_while(|name| name.starts_with(prefix))
            .filter(|name| self.owner(name) == Some(prefix))
            .cloned()
            .collect();
        for name in owned {
            self.families.remove(&name);
        }
        self.scopes.remove(prefix);
    }

    pub(super) fn received(&self, prefix: &str) -> &[Received] {
        self.scopes.get(prefix).map_or(&[], |scope| &scope.received)
    }

    pub(super) fn note(&mut self, received: Received) {
        let owner = self.owner(received.request["family"].as_str().unwrap_or_default());
        if let Some(scope) = owner.and_then(|prefix| self.scopes.get_mut(prefix)) {
            scope.received.push(received);
        }
    }

    pub(super) fn rules_for(&self, family: &str) -> &Rules {
        let scope = self.owner(family).and_then(|prefix| self.scopes.get(prefix));
        scope.map_or(&self.rules, |scope| &scope.rules)
    }

    /// The longest prefix of `family` that is a scope.
    fn owner<'a>(&self, family: &'a str) -> Option<&'a str> {
        let ends = 0..=family.len().min(crate::twin::NAME_LIMIT);
        ends.rev().filter_map(|end| family.get(..end)).find(|it| self.scopes.contains_key(*it))
    }

    pub(super) fn revisions(&mut self, region: &str, family: &str) -> &mut Vec<Revision> {
        self.families.entry(family.to_owned()).or_default().entry(region.to_owned()).or_default()
    }

    pub(super) fn find(&mut self, name: Name<'_>) -> Option<&mut Revision> {
        let revisions = self.families.get_mut(name.family)?.get_mut(name.region)?;
        match name.number {
            Some(number) => revisions.get_mut(number.checked_sub(1)?),
            None => revisions.iter_mut().rfind(|revision| revision.status == Status::Active),
        }
    }

    /// A region's families that start with `prefix`, in order of name.
    pub(super) fn families<'a>(
        &'a self,
        region: &'a str,
        prefix: &'a str,
    ) -> impl Iterator<Item = (&'a str, &'a [Revision])> {
        self.families
            .range(prefix.to_owned()..)
            .take_while(move |(name, _)| name.starts_with(prefix))
            .filter_map(move |(name, regions)| Some((name.as_str(), &regions.get(region)?[..])))
    }
}
