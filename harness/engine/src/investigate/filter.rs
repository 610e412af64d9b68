//! Rules out candidates of a shrink that cannot show its signature, without asking the provider.

use super::is_triggered;
use crate::case::Case;
use crate::diff::Change;
use crate::finding::Finding;
use crate::law::Law;
use crate::path::nodes;
use crate::schema::Schema;
use crate::violation::Signature;
use crate::{Target, Twin};
use serde_json::Value;
use std::collections::HashSet;

pub(super) struct Filter<'a> {
    schema: &'a Schema,
    law: Law,
    known_crashes: &'a [Finding],
    /// The twin, if what it says of a configuration holds for the request that the provider sends.
    twin: Option<&'a dyn Twin>,
    /// A place that the case must have for the cause to be there.
    anchor: Option<&'a str>,
}

impl<'a> Filter<'a> {
    /// The filter for shrinking `case`. It admits `case` itself, unless that sets off a known crash.
    pub(super) fn new(
        target: Target<'a>,
        case: &Case,
        signature: &'a Signature,
        known_crashes: &'a [Finding],
    ) -> Self {
        let (schema, law) = (target.schema(), signature.law());
        let anchor = match signature {
            Signature::Failure(_) => None,
            Signature::Cause(_, cause)
                if law == Law::Sensitive
                    || matches!(cause.change, Change::Removed | Change::Reordered) =>
            {
                Some(cause.path.as_str())
            }
            Signature::Cause(_, cause) => cause.path.rsplit_once('.').map(|(parent, _)| parent),
        };
        // A failure counts on any input, and a case may be valid only because the provider drops
        // part of it.
        let twin = target.twin().filter(|twin| law != Law::Survives && accepts(*twin, case));
        Self {
            schema,
            law,
            known_crashes,
            twin,
            anchor: anchor.filter(|path| has(case, path, schema)),
        }
    }

    pub(super) fn admits(&self, case: &Case) -> bool {
        let sets_off = |crash| case.configurations().any(|it| is_triggered(crash, it, self.schema));
        let is_edited = *case.last() != case.configuration;
        (is_edited || !self.law.needs_edit())
            && self.anchor.is_none_or(|path| has(case, path, self.schema))
            && self.twin.is_none_or(|twin| accepts(twin, case))
            && !self.known_crashes.iter().any(sets_off)
    }
}

fn accepts(twin: &dyn Twin, case: &Case) -> bool {
    case.configurations().all(|configuration| twin.accepts(configuration))
}

fn has(case: &Case, pattern: &str, schema: &Schema) -> bool {
    let mut all = case.configurations().flat_map(|configuration| nodes(configuration, schema));
    all.any(|node| node.path.pattern(schema) == pattern)
}

/// The attributes that a case has in all its configurations, and must not lose.
pub(super) struct Needed<'a> {
    schema: &'a Schema,
    paths: Vec<&'a str>,
}

impl<'a> Needed<'a> {
    pub(super) fn of(case: &Case, paths: &[&'a str], schema: &'a Schema) -> Self {
        let mut paths = paths.to_vec();
        if !paths.is_empty() {
            for configuration in case.configurations() {
                let present = patterns(configuration, schema);
                paths.retain(|path| present.contains(*path));
            }
        }
        Self { schema, paths }
    }

    pub(super) fn is_in(&self, case: &Case) -> bool {
        self.paths.is_empty()
            || Self::of(case, &self.paths, self.schema).paths.len() == self.paths.len()
    }
}

fn patterns(configuration: &Value, schema: &Schema) -> HashSet<String> {
    nodes(configuration, schema).iter().map(|node| node.path.pattern(schema)).collect()
}
