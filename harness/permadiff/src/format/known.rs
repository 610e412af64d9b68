//! The known list: findings that someone has accepted, each with a reason.

mod edit;

use crate::format::resource::{CheckedResource, block_address};
use crate::format::{Acceptance, ReportedEvidence, ReportedFinding};
use permadiff_engine::diff::Difference;
use permadiff_engine::law::Law;
use permadiff_engine::path::within;
use permadiff_hcl::text::Problem;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeSet, HashMap};
use std::path::Path;
use toml::Spanned;

const FORMAT_VERSION: i64 = 1;

const PREAMBLE: &str = "# Findings that are accepted: permadiff reports them, and passes.\n";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Entry {
    pub id: String,
    /// The resource's type, where it is not the ECS task definition.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resource_type: Option<String>,
    /// `reference`, if it was found in the reference normalizer and not in a provider. For a type
    /// that was generated from its schema, the provider without its version.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub provider: Option<String>,
    /// For a diff, the kind that was accepted. An entry without one accepts every kind.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub symptom: Option<String>,
    /// The evidence with which it was accepted. An entry without any accepts all.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub evidence: Option<ReportedEvidence>,
    /// Whether it was accepted only as advice.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub advisory: bool,
    pub reason: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub link: Option<String>,
}

/// A cause that `check` finds in a user's own resource.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CauseEntry {
    /// Without instance keys, it stands for every instance.
    pub address: String,
    /// The attribute, with all that lies inside it. Without one, the whole resource is accepted.
    pub path: Option<String>,
    /// The file or folder that is checked, since several stacks may have one address.
    pub file: Option<String>,
    pub reason: String,
    pub link: Option<String>,
}

impl CauseEntry {
    /// Whether it accepts `cause` in `resource`, or with no `cause` the resource as a whole.
    pub fn accepts(&self, resource: &CheckedResource, cause: Option<&Difference>) -> bool {
        let is_at = |path: &String| {
            cause.is_some_and(|it| within(&it.path, path) || within(&it.place, path))
        };
        (self.address == resource.address || self.address == block_address(&resource.address))
            && self.file.as_ref().is_none_or(|file| Path::new(&resource.file).ends_with(file))
            && self.path.as_ref().is_none_or(is_at)
    }

    pub fn acceptance(&self) -> Acceptance {
        Acceptance { reason: self.reason.clone(), link: self.link.clone() }
    }
}

/// Two bugs can have one id, so a doubtful finding that was accepted must not excuse a firmer one.
fn firmness(evidence: ReportedEvidence, advisory: bool) -> (ReportedEvidence, bool) {
    (evidence.min(ReportedEvidence::Documented), !advisory)
}

impl Entry {
    /// The entry that accepts `finding` as it stands.
    pub fn new(finding: &ReportedFinding, reason: String) -> Self {
        Self {
            id: finding.id.clone(),
            resource_type: (!finding.is_of_task_definition())
                .then(|| finding.resource_type.clone()),
            provider: None,
            symptom: finding.plan_symptom(),
            evidence: Some(finding.evidence),
            advisory: finding.advisory,
            reason,
            link: None,
        }
    }

    /// The law with which the id starts.
    pub fn law(&self) -> Option<Law> {
        self.id.split_once('-')?.0.parse().ok()
    }

    pub fn accepts(&self, finding: &ReportedFinding) -> bool {
        let (own, its) = (self.firmness(), firmness(finding.evidence, finding.advisory));
        finding.has_id(&self.id)
            && self.resource_type.as_ref().is_none_or(|it| finding.has_type(it))
            && (self.symptom.is_none() || self.symptom == finding.plan_symptom())
            && own.0 >= its.0
            && own.1 >= its.1
    }

    /// Whether the two may not both be listed.
    fn repeats(&self, other: &Self) -> bool {
        (&self.id, &self.symptom, self.firmness()) == (&other.id, &other.symptom, other.firmness())
    }

    fn firmness(&self) -> (ReportedEvidence, bool) {
        firmness(self.evidence.unwrap_or(ReportedEvidence::Aws), self.advisory)
    }
}

/// A known list, with the text that it was read from.
#[derive(Clone, Debug)]
pub struct KnownList {
    text: String,
    entries: Vec<Entry>,
    /// The indices of the entries that have each id.
    by_id: HashMap<String, Vec<usize>>,
    causes: Vec<CauseEntry>,
}

#[derive(Deserialize)]
struct Header {
    format_version: Option<Spanned<i64>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Document {
    #[serde(rename = "format_version")]
    _version: i64,
    #[serde(default)]
    known: Vec<Spanned<Entry>>,
    #[serde(default)]
    cause: Vec<CauseEntry>,
}

impl Default for KnownList {
    fn default() -> Self {
        let text = format!("{PREAMBLE}format_version = {FORMAT_VERSION}\n");
        Self { text, entries: Vec::new(), by_id: HashMap::new(), causes: Vec::new() }
    }
}

impl KnownList {
    pub fn parse(text: &str) -> Result<Self, Problem> {
        let problem = |error: toml::de::Error| {
            Problem::at(text, error.span().map_or(0, |span| span.start), error.message())
        };
        // The version comes first, so that a later format is not blamed for its new keys.
        let Some(version) = toml::from_str::<Header>(text).map_err(problem)?.format_version else {
            return Err(Problem::at(text, 0, "this known list does not say which format it is")
                .help(format!("start it with `format_version = {FORMAT_VERSION}`")));
        };
        if *version.get_ref() != FORMAT_VERSION {
            let cause = format!(
                "this is format {}, and this permadiff reads format {FORMAT_VERSION}",
                version.get_ref()
            );
            return Err(Problem::at(text, version.span().start, cause));
        }
        let document = toml::from_str::<Document>(text).map_err(problem)?;
        let mut list = Self { text: text.to_owned(), causes: document.cause, ..Self::default() };
        for entry in document.known {
            let (start, entry) = (entry.span().start, entry.into_inner());
            if entry.law().is_none() || !permadiff_engine::id::is_id(&entry.id) {
                return Err(Problem::at(text, start, format!("{:?} is no finding's id", entry.id))
                    .help(
                        "copy it from the report; an id looks like converges-user-added-484194",
                    ));
            }
            if list.with_id(&entry.id).any(|(_, other)| other.repeats(&entry)) {
                return Err(Problem::at(text, start, format!("{} is listed twice", entry.id)));
            }
            list.by_id.entry(entry.id.clone()).or_default().push(list.entries.len());
            list.entries.push(entry);
        }
        Ok(list)
    }

    /// The entries that have `id`, each with its index.
    fn with_id(&self, id: &str) -> impl Iterator<Item = (usize, &Entry)> + use<'_> {
        self.by_id.get(id).into_iter().flatten().map(|&index| (index, &self.entries[index]))
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    pub fn causes(&self) -> &[CauseEntry] {
        &self.causes
    }

    /// Why `finding` is accepted, if it is. If several entries accept it, the one whose evidence is
    /// closest to its own gives the reason.
    pub fn acceptance(&self, finding: &ReportedFinding) -> Option<Acceptance> {
        let named = finding.all_ids().flat_map(|id| self.with_id(id));
        let accepting = named.filter(|(_, entry)| entry.accepts(finding));
        let (_, closest) = accepting.min_by_key(|(index, entry)| (entry.firmness(), *index))?;
        let Entry { reason, link, .. } = closest.clone();
        Some(Acceptance { reason, link: link.filter(|link| !link.is_empty()) })
    }

    /// Takes each of `removed` out, with the comment lines directly above it, and appends `added`.
    /// What someone else has already removed or added is passed over.
    pub fn update(&mut self, added: &[Entry], removed: &[Entry]) -> Result<(), Problem> {
        let index_of = |entry: &Entry| self.with_id(&entry.id).find(|(_, own)| *own == entry);
        let gone = BTreeSet::from_iter(removed.iter().filter_map(index_of).map(|(index, _)| index));
        let is_listed = |entry: &Entry| {
            let mut kept = self.with_id(&entry.id).filter(|(index, _)| !gone.contains(index));
            kept.any(|(_, own)| own.repeats(entry) && own.resource_type == entry.resource_type)
        };
        let new = Vec::from_iter(added.iter().filter(|entry| !is_listed(entry)));
        let expected = self.entries.len() - gone.len() + new.len();
        let text = edit::without(&self.text, &gone).map(|text| edit::with(text, &new));
        let list = text.and_then(|text| Self::parse(&text).ok());
        *self = list.filter(|list| list.entries.len() == expected).ok_or_else(|| {
            Problem::new("this list cannot be changed without losing some of it")
                .help("write each entry as a [[known]] table")
        })?;
        Ok(())
    }
}

#[cfg(test)]
mod tests;
