//! The search for the release at which a finding comes or goes.

use crate::format::OnVersion;
use permadiff_common::Result;
use semver::Version;

/// Each version that says nothing may cost a download, so the search gives up after this many.
pub(super) const MOST_SKIPS: usize = 12;

/// The two nearest versions that differ, and what lies between them.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Boundary {
    /// The last that is known to be like the oldest.
    pub(crate) before: Version,
    /// The first that is known to be like the newest.
    pub(crate) after: Version,
    /// The versions on offer between them, which were skipped or not tried.
    pub(crate) between: Vec<Version>,
}

impl Boundary {
    /// Whether the version numbers leave no room for a release between the two, patches aside.
    pub(crate) fn is_exact(&self) -> bool {
        let Version { major, minor, patch, .. } = self.before;
        let next = [(major, minor, patch + 1), (major, minor + 1, 0), (major + 1, 0, 0)];
        let after = (self.after.major, self.after.minor, self.after.patch);
        self.between.is_empty() && next.contains(&after)
    }
}

/// Narrows `versions`, of which the first has the outcome `oldest` and the last has the opposite.
/// Those in `at_hand` need no download, and are tried first.
pub(super) fn narrow(
    versions: &[Version],
    oldest: &OnVersion,
    at_hand: &[Version],
    mut probe: impl FnMut(&Version) -> Result<OnVersion>,
) -> Result<Boundary> {
    let (mut low, mut high) = (0, versions.len() - 1);
    let mut skipped = Vec::new();
    while skipped.len() < MOST_SKIPS {
        let is_free =
            |index: &usize| !skipped.contains(index) && at_hand.contains(&versions[*index]);
        let free = (low + 1..high).filter(is_free).min_by_key(|at| at.abs_diff(low.midpoint(high)));
        let Some(index) = free.or_else(|| untried(low, high, &skipped)) else { break };
        match probe(&versions[index])? {
            OnVersion::Skipped(_) => skipped.push(index),
            outcome if outcome == *oldest => low = index,
            _ => high = index,
        }
    }
    let between = versions[low + 1..high].to_vec();
    Ok(Boundary { before: versions[low].clone(), after: versions[high].clone(), between })
}

/// The middle of an untried stretch. Broken versions come in runs, so the stretches that reach a
/// working version come first, and those between two skipped ones last.
fn untried(low: usize, high: usize, skipped: &[usize]) -> Option<usize> {
    let posts: Vec<usize> =
        (low..=high).filter(|at| [low, high].contains(at) || skipped.contains(at)).collect();
    let stretches = posts.windows(2).map(|pair| (pair[0], pair[1])).filter(|(a, b)| b - a > 1);
    let (start, end) = stretches.max_by_key(|&(a, b)| (a == low || b == high, b - a))?;
    Some(start.midpoint(end))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn version(minor: u64) -> Version {
        Version::new(5, minor, 0)
    }

    /// Searches `offered` for a finding that is gone from `fixed` on; also gives what was tried.
    fn search(
        offered: &[u64],
        fixed: u64,
        broken: &[u64],
        at_hand: &[u64],
    ) -> (Boundary, Vec<u64>) {
        let versions = |minors: &[u64]| minors.iter().copied().map(version).collect::<Vec<_>>();
        let mut tried = Vec::new();
        let boundary =
            narrow(&versions(offered), &OnVersion::With, &versions(at_hand), |version| {
                tried.push(version.minor);
                Ok(match version.minor {
                    minor if broken.contains(&minor) => OnVersion::Skipped("will not start".into()),
                    minor if minor < fixed => OnVersion::With,
                    _ => OnVersion::Without,
                })
            });
        (boundary.unwrap(), tried)
    }

    fn all() -> Vec<u64> {
        (0..=100).collect()
    }

    #[test]
    fn every_boundary_is_found_in_seven_steps_of_a_hundred() {
        for fixed in 1..=100 {
            let (boundary, tried) = search(&all(), fixed, &[], &[]);
            assert_eq!(boundary.after, version(fixed));
            assert!(boundary.is_exact() && tried.len() <= 7, "{tried:?}");
        }
    }

    #[test]
    fn broken_versions_away_from_the_boundary_change_nothing() {
        let broken: Vec<u64> = (30..=70).collect();
        for fixed in [10, 29, 72, 90] {
            let (boundary, _) = search(&all(), fixed, &broken, &[]);
            assert!(boundary.is_exact() && boundary.after == version(fixed), "{boundary:?}");
        }
    }

    #[test]
    fn broken_versions_at_the_boundary_are_left_as_the_gap() {
        let (boundary, _) = search(&all(), 63, &[62, 63], &[]);
        let between = vec![version(62), version(63)];
        assert_eq!(boundary, Boundary { before: version(61), after: version(64), between });
        assert!(!boundary.is_exact());
    }

    #[test]
    fn a_missing_version_makes_the_result_inexact() {
        let (boundary, _) = search(&[1, 39, 42, 50], 41, &[], &[]);
        assert_eq!((boundary.before.minor, boundary.after.minor), (39, 42));
        assert!(!boundary.is_exact());
    }

    #[test]
    fn the_search_gives_up_when_nothing_runs() {
        let (boundary, tried) = search(&all(), 50, &all(), &[]);
        assert_eq!((tried.len(), boundary.between.len()), (MOST_SKIPS, 99));
    }

    #[test]
    fn versions_on_disk_are_tried_before_any_download() {
        assert_eq!(search(&all(), 63, &[], &[16, 62, 63]).1, [62, 63]);
    }
}
