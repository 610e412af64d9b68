//! Time stamps as Terraform's clock functions write them.

/// A 0 stands for any digit.
const SHAPE: &[u8] = b"0000-00-00T00:00:00Z";

/// The first time stamp in `text`.
pub(super) fn time_in(text: &str) -> Option<&str> {
    let fits = |window: &[u8]| {
        let mut pairs = window.iter().zip(SHAPE);
        pairs.all(|(own, shape)| if *shape == b'0' { own.is_ascii_digit() } else { own == shape })
    };
    let start = text.as_bytes().windows(SHAPE.len()).position(fits)?;
    text.get(start..start + SHAPE.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stamp_is_found_inside_other_text_and_a_date_is_none() {
        assert_eq!(time_in("é built 2026-01-02T03:04:05Z!"), Some("2026-01-02T03:04:05Z"));
        assert_eq!(time_in("2026-01-02 and some more text"), None);
    }
}
