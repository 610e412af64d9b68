//! Terraform's numbers, which are decimals of any precision.

use std::cmp::Ordering;
use std::fmt;

/// Far beyond any float, and small enough that `1e999999999` cannot exhaust memory.
const MAX_EXPONENT: u32 = 1000;

/// A number in one canonical spelling, so that `1`, `1.0` and `"10e-1"` are equal.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Number(String);

impl Number {
    /// Reads a decimal with an optional sign, fraction and exponent.
    pub fn parse(text: &str) -> Option<Self> {
        let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
        let exponent = exponent.parse::<i32>().ok().filter(|e| e.unsigned_abs() <= MAX_EXPONENT)?;
        let unsigned = mantissa.strip_prefix(['-', '+']).unwrap_or(mantissa);
        let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
        let digits = format!("{whole}{fraction}");
        if digits.is_empty() || !digits.bytes().all(|byte| byte.is_ascii_digit()) {
            return None;
        }

        // With these zeros on both sides, the point lands among the digits wherever it moves.
        let zeros = "0".repeat(exponent.unsigned_abs() as usize);
        let padded = format!("{zeros}{digits}{zeros}");
        let point = (zeros.len() + whole.len()).checked_add_signed(exponent as isize)?;
        let (whole, fraction) = padded.split_at_checked(point)?;

        let sign = if mantissa.starts_with('-') { "-" } else { "" };
        Some(Self(match (whole.trim_start_matches('0'), fraction.trim_end_matches('0')) {
            ("", "") => "0".to_owned(),
            (whole, "") => format!("{sign}{whole}"),
            ("", fraction) => format!("{sign}0.{fraction}"),
            (whole, fraction) => format!("{sign}{whole}.{fraction}"),
        }))
    }

    /// The shortest decimal that reads back as this float, if the float is finite.
    pub fn from_f64(float: f64) -> Option<Self> {
        Self::parse(&float.to_string())
    }

    pub fn as_i64(&self) -> Option<i64> {
        self.0.parse().ok()
    }

    /// The nearest JSON number, or the digits as a string if it is beyond a float's range.
    pub(crate) fn to_json(&self) -> serde_json::Value {
        self.0.parse().map_or_else(|_| self.0.as_str().into(), serde_json::Value::Number)
    }
}

impl Ord for Number {
    fn cmp(&self, other: &Self) -> Ordering {
        // In the canonical spelling, digits compare as text once the points line up.
        fn size(digits: &str) -> (usize, &str) {
            (digits.find('.').unwrap_or(digits.len()), digits)
        }
        match (self.0.strip_prefix('-'), other.0.strip_prefix('-')) {
            (None, None) => size(&self.0).cmp(&size(&other.0)),
            (Some(own), Some(other)) => size(other).cmp(&size(own)),
            (Some(_), None) => Ordering::Less,
            (None, Some(_)) => Ordering::Greater,
        }
    }
}

impl PartialOrd for Number {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl From<i64> for Number {
    fn from(integer: i64) -> Self {
        Self(integer.to_string())
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_has_one_canonical_form() {
        let long = "123456789012345678901234567890.000000000000000000001";
        for (text, canonical) in [
            ("+01.0", "1"),
            ("10e-1", "1"),
            ("-0.0", "0"),
            ("-.50", "-0.5"),
            ("1.5E3", "1500"),
            ("12e-4", "0.0012"),
            (long, long),
        ] {
            assert_eq!(Number::parse(text).unwrap().to_string(), canonical);
        }
    }

    #[test]
    fn numbers_are_ordered_by_value() {
        let texts = ["-10", "-9.5", "-9", "-0.1", "0", "0.05", "0.5", "9", "9.5", "10"];
        assert!(texts.map(|text| Number::parse(text).unwrap()).is_sorted_by(|a, b| a < b));
    }

    #[test]
    fn other_text_is_no_number() {
        for text in ["", ".", "-", "--1", " 1", "1e", "0x1", "1.2.3", "NaN", "1e99999", "١"] {
            assert_eq!(Number::parse(text), None, "{text:?}");
        }
    }
}
