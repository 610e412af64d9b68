//! One verdict for a definition that a folder gives once for each choice of made-up values.

use super::Verdict;
use super::fix::{Change, MADE_UP};
use crate::format::diagnosis;
use crate::format::resource::Status;
use permadiff_engine::diff::Difference;
use std::collections::HashMap;

/// The worst verdict on each address stands for all. It says when it holds, unless all agree.
pub(super) fn one_for_each_address(found: Vec<Verdict>) -> Vec<Verdict> {
    let (mut groups, mut places): (Vec<Vec<Verdict>>, _) = (Vec::new(), HashMap::new());
    for verdict in found {
        let name = verdict.diagnosis.as_ref().and_then(|it| it.name.clone());
        let at = *places.entry((name, verdict.is_edited)).or_insert(groups.len());
        match groups.get_mut(at) {
            Some(group) => group.push(verdict),
            None => groups.push(vec![verdict]),
        }
    }
    groups.into_iter().filter_map(worst).collect()
}

fn worst(group: Vec<Verdict>) -> Option<Verdict> {
    let all_agree = group.len() > 1 && group.iter().all(|it| gist(it) == gist(&group[0]));
    let mut worst = group.into_iter().min_by_key(|it| gist(it).map(|(status, _)| status))?;
    if let Some(when) = worst.when.take().filter(|_| !all_agree) {
        worst.restrict_to(&when);
    }
    Some(worst)
}

fn gist(verdict: &Verdict) -> Option<(Status, &[Difference])> {
    verdict.resource.as_ref().map(|it| (it.status, &it.fix[..]))
}

impl Verdict {
    fn restrict_to(&mut self, when: &str) {
        let (Some(resource), Some(diagnosis)) = (&mut self.resource, &mut self.diagnosis) else {
            return;
        };
        if resource.status == Status::Settles {
            return;
        }
        let remark = format!("this is so when {when}; give the real values with --var");
        diagnosis.remarks.push(remark.clone());
        resource.remarks.push(remark);
        // The user's own values may never lead here, so their file is not at fault.
        if diagnosis.refusal.take().is_some() {
            diagnosis.status = diagnosis::Status::Undecided;
        }
        if matches!(self.fix.change, Change::Edits(_)) {
            self.fix.change = Change::left(MADE_UP);
        }
    }
}
