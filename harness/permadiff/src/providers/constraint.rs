//! Terraform's version constraints, whose `~>` means something else than Cargo's `~`.

use semver::Version;

/// Whether `version` meets a constraint such as `>= 5.1, != 5.3.0`. `None` if that is malformed.
pub(super) fn allows(constraint: &str, version: &Version) -> Option<bool> {
    let parts = constraint.split(',').map(str::trim).filter(|part| !part.is_empty());
    parts.map(|part| meets(part, version)).try_fold(true, |all, one| Some(all & one?))
}

/// The one version that `constraint` names, if it names one.
pub(super) fn exact(constraint: &str) -> Option<Version> {
    let mut parts = constraint.split(',').filter_map(|part| parse(part.trim()));
    parts.find(|(operator, ..)| ["", "="].contains(operator)).map(|(_, version, _)| version)
}

fn meets(part: &str, version: &Version) -> Option<bool> {
    let (operator, bound, numbers) = parse(part)?;
    Some(match operator {
        "" | "=" => *version == bound,
        "!=" => *version != bound,
        ">" => *version > bound,
        ">=" => *version >= bound,
        "<" => *version < bound,
        "<=" => *version <= bound,
        "~>" => {
            *version >= bound
                && version.major == bound.major
                && (numbers < 3 || version.minor == bound.minor)
        }
        _ => return None,
    })
}

/// The operator, the version, and how many of its numbers are written.
fn parse(part: &str) -> Option<(&str, Version, usize)> {
    let (operator, text) = part.split_at(part.find(|it: char| it.is_ascii_digit())?);
    let numbers = text.split('.').count();
    let padding = ".0".repeat(3_usize.saturating_sub(numbers));
    Some((operator.trim_end_matches('v').trim(), format!("{text}{padding}").parse().ok()?, numbers))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_last_written_number_may_grow_after_a_tilde() {
        for (constraint, version, expected) in [
            ("~> 5.62.0", "5.62.9", Some(true)),
            ("~> 5.62.0", "5.63.0", Some(false)),
            ("~> 5.62", "5.99.0", Some(true)),
            ("~> 5", "6.0.0", Some(false)),
            (">= 4, < 6, != 5.1.0", "5.1.0", Some(false)),
            ("5.1", "5.1.0", Some(true)),
            ("about 5", "5.0.0", None),
        ] {
            assert_eq!(allows(constraint, &version.parse().unwrap()), expected, "{constraint}");
        }
        assert_eq!(exact(">= 4.0, = 5.1.2"), Some(Version::new(5, 1, 2)));
        assert_eq!(exact("~> 5.1.2"), None);
    }
}
