//! The known list: findings that someone has accepted, each with a reason.
//!
//! People write in this file, so it is changed as text and never written out afresh.

use crate::format::resource::{CheckedResource, block_address};
use crate::format::{Acceptance, ReportedEvidence, ReportedFinding};
use permadiff_engine::diff::Difference;
use permadiff_engine::law::Law;
use permadiff_engine::path::within;
use permadiff_hcl::text::Problem;
use serde::{Deserialize, Serialize};
use std::ops::Range;
use std::path::Path;
use toml::Spanned;
use toml::de::DeTable;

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

    fn firmness(&self) -> (ReportedEvidence, bool) {
        firmness(self.evidence.unwrap_or(ReportedEvidence::Aws), self.advisory)
    }
}

/// A known list, with the text that it was read from.
#[derive(Clone, Debug)]
pub struct KnownList {
    text: String,
    entries: Vec<Entry>,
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
        Self { text, entries: Vec::new(), causes: Vec::new() }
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
        let mut entries: Vec<Entry> = Vec::new();
        let document = toml::from_str::<Document>(text).map_err(problem)?;
        for entry in document.known {
            let (start, entry) = (entry.span().start, entry.into_inner());
            let is_same = |other: &Entry| {
                (&other.id, &other.symptom) == (&entry.id, &entry.symptom)
                    && other.firmness() == entry.firmness()
            };
            if entry.law().is_none() || !permadiff_engine::id::is_id(&entry.id) {
                return Err(Problem::at(text, start, format!("{:?} is no finding's id", entry.id))
                    .help(
                        "copy it from the report; an id looks like converges-user-added-484194",
                    ));
            }
            if entries.iter().any(is_same) {
                return Err(Problem::at(text, start, format!("{} is listed twice", entry.id)));
            }
            entries.push(entry);
        }
        Ok(Self { text: text.to_owned(), entries, causes: document.cause })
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
        let accepting = self.entries.iter().filter(|entry| entry.accepts(finding));
        let Entry { reason, link, .. } = accepting.min_by_key(|entry| entry.firmness())?.clone();
        Some(Acceptance { reason, link: link.filter(|link| !link.is_empty()) })
    }

    pub fn add(&mut self, entry: Entry) -> Result<(), Problem> {
        let table = toml::to_string(&entry).expect("an entry holds only strings and a flag");
        let gap = if self.text.ends_with('\n') { "\n" } else { "\n\n" };
        let mut addition = format!("{gap}[[known]]\n{table}");
        if self.text.contains("\r\n") {
            addition = addition.replace('\n', "\r\n");
        }
        self.rewrite(format!("{}{addition}", self.text), self.entries.len() + 1)
    }

    /// Takes `entry` out, with the comment lines directly above it.
    pub fn remove(&mut self, entry: &Entry) -> Result<(), Problem> {
        let Some(index) = self.entries.iter().position(|own| own == entry) else { return Ok(()) };
        let mut text = self.text.clone();
        text.replace_range(self.lines_of(index).unwrap_or_default(), "");
        self.rewrite(text, self.entries.len() - 1)
    }

    fn lines_of(&self, index: usize) -> Option<Range<usize>> {
        let document = DeTable::parse(&self.text).ok()?;
        let table = document.get_ref().get("known")?.get_ref().as_array()?.get(index)?;
        let last = table.get_ref().as_table()?.values().map(|value| value.span().end).max()?;
        let end = self.text[last..].find('\n').map_or(self.text.len(), |at| last + at + 1);
        let mut start = self.text[..table.span().start].rfind('\n')? + 1;
        for line in self.text[..start].split_inclusive('\n').rev().map(|it| (it.len(), it.trim())) {
            match line {
                (length, "") => return Some(start - length..end),
                (length, text) if text.starts_with('#') => start -= length,
                _ => break,
            }
        }
        Some(start..end)
    }

    fn rewrite(&mut self, text: String, entries: usize) -> Result<(), Problem> {
        *self = Self::parse(&text).ok().filter(|list| list.entries.len() == entries).ok_or_else(
            || {
                Problem::new("this list cannot be changed without losing some of it")
                    .help("write each entry as a [[known]] table")
            },
        )?;
        Ok(())
    }
}

#[cfg(test)]
mod tests;
