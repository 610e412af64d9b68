//! The smallest scenario that still shows a finding.

use super::{Examined, Found, Run, Scenario};
use crate::format::manifest::{EDIT, MAIN};
use permadiff_common::{Error, Result};
use permadiff_engine::case::Case;
use permadiff_engine::finding::Finding;
use permadiff_engine::investigate::{Investigator, investigate, triggers};
use permadiff_engine::law::Law;
use permadiff_engine::schema::Schema;
use permadiff_engine::shrink::{Budget, shrink};
use permadiff_hcl::{Outline, Source};

impl Run<'_> {
    /// Shrinks each of `found`, into one finding for each cause that can stand alone.
    pub(crate) fn shrink(self, examined: &Examined, found: Vec<Found>) -> Result<Vec<Found>> {
        let mut small: Vec<Found> = Vec::new();
        for one in found {
            let (finding, signatures) = (&one.finding, one.finding.signatures());
            let is_its =
                |at: &String| one.within.as_ref().is_some_and(|(_, address)| address == at);
            let mut own =
                examined.violations().filter(|(at, .., it)| is_its(at) && it.shows(&signatures[0]));
            let Some((_, resource_type, case, violation)) = own.next() else {
                small.push(one);
                continue;
            };
            // A resource that needs no other is shrunk as a value, however the scenario builds it.
            let mut alone = Vec::new();
            if case.setup.is_empty() {
                investigate(self.targets.get(resource_type), case, violation, &mut alone)?;
            }
            if alone.is_empty() {
                small.push(self.shrink_text(finding)?.unwrap_or(one));
            }
            alone.retain(|new| small.iter().all(|old| old.finding.id != new.id));
            small.extend(alone.into_iter().map(|finding| self.found(finding, case, None)));
        }
        Ok(small)
    }

    /// Cuts parts out of the text, and replays the whole scenario for each cut.
    fn shrink_text(self, finding: &Finding) -> Result<Option<Found>> {
        let main = Outline::of(&self.scenario.main)?;
        let edit = self.scenario.edit.as_ref().map(Outline::of).transpose()?;
        let cut = |case: &Case| Scenario {
            main: Source::new(MAIN, &main.text(&case.configuration)),
            edit: edit
                .as_ref()
                .zip(case.edit.as_ref())
                .map(|(outline, tree)| Source::new(EDIT, &outline.text(tree))),
            ..self.scenario.clone()
        };
        let (signatures, resource_type) = (finding.signatures(), &finding.resource_type);
        let mut last = None;
        let whole = Case { edit: edit.as_ref().map(Outline::tree), ..Case::new(main.tree()) };
        shrink(&whole, &Schema::Any, Budget::TIMED, |candidate| {
            let scenario = cut(candidate);
            // Most cuts break a reference or remove the resource at fault, which shows without an apply.
            let has_type =
                scenario.resource_types().is_ok_and(|types| types.contains(resource_type));
            if !has_type || self.program.is_none() && scenario.vet().is_err() {
                return Ok(false);
            }
            let examined = match (Run { scenario: &scenario, ..self }).examine(false) {
                Err(Error::Usage(_)) => return Ok(false),
                examined => examined?,
            };
            let mut alike = examined.violations().filter(|it| it.1 == resource_type);
            let Some((address, _, case, violation)) =
                alike.find(|it| signatures.iter().all(|own| it.3.shows(own)))
            else {
                return Ok(false);
            };
            last = Some((case.clone(), violation.clone(), (scenario, address.clone())));
            Ok::<_, Error>(true)
        })?;
        let Some((case, mut violation, within)) = last else { return Ok(None) };
        let target = self.targets.get(resource_type);
        // The replays did not apply the diff, and so did not tell whether it is perpetual.
        violation.symptom = finding.symptom.clone();
        if violation.law == Law::Survives {
            violation.causes = triggers(&case, target.schema());
        }
        let small = Investigator::new(target).explain(&case, violation)?;
        Ok(Some(self.found(small, &finding.case, Some(within))))
    }
}
