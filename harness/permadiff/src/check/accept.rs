//! What a known list accepts of a user's resources.

use super::Verdict;
use crate::format::known::KnownList;
use crate::format::resource::Status;

impl Verdict {
    /// Marks what `list` accepts: a cause by its address and path, or by the id of its finding.
    pub(super) fn accept(&mut self, list: &KnownList) {
        let Some(resource) = &mut self.resource else { return };
        let findings = self.diagnosis.as_mut().map_or(&mut [][..], |it| &mut it.findings);
        let entry = |cause| list.causes().iter().find(|it| it.accepts(resource, cause));
        let whole = entry(None).map(|it| it.acceptance());
        let accepted = resource.causes.iter().map(|cause| {
            let finding = findings.iter().find(|it| Some(&it.id) == cause.finding.as_ref());
            let by_address = entry(Some(&cause.difference)).map(|it| it.acceptance());
            by_address.or_else(|| list.acceptance(finding?))
        });
        for (known, cause) in Vec::from_iter(accepted).into_iter().zip(&mut resource.causes) {
            cause.known = known;
        }
        for finding in findings {
            let own = resource.causes.iter().filter(|it| it.finding.as_ref() == Some(&finding.id));
            let reasons: Option<Vec<_>> = own.map(|cause| cause.known.clone()).collect();
            let of_causes = reasons.and_then(|mut all| all.pop());
            finding.known = list.acceptance(finding).or(whole.clone()).or(of_causes);
        }
        // An edit beside a cause that recurs needs no excuse.
        let is_open = |recurs: bool| recurs || resource.status == Status::Undecided;
        let open = resource.causes.iter().filter(|cause| is_open(cause.recurs));
        let reasons: Option<Vec<_>> = open.map(|cause| cause.known.clone()).collect();
        resource.known = whole.or(reasons.and_then(|mut all| all.pop()));
    }
}
