//! Stand-ins that have the form of an ARN, which the provider checks.

use super::context::{ACCOUNT, REGION};

/// The six parts of the ARN `text`, each with a stand-in if it cannot be what its place calls for.
pub(super) fn arn_parts(text: &str) -> Option<[(&str, Option<&'static str>); 6]> {
    let ["arn", partition, service, region, account, resource] =
        text.splitn(6, ':').collect::<Vec<_>>()[..]
    else {
        return None;
    };
    let is_word = |word: &str| !word.is_empty() && word.bytes().all(|it| it.is_ascii_lowercase());
    let is_number = |word: &str| !word.is_empty() && word.bytes().all(|it| it.is_ascii_digit());
    let is_partition = ["aws", "aws-cn", "aws-us-gov", "aws-eusc"].contains(&partition)
        || partition.starts_with("aws-iso");
    let is_region = match &region.split('-').collect::<Vec<_>>()[..] {
        [area, names @ .., number] => {
            (area.len() == 2 || *area == "eusc")
                && !names.is_empty()
                && names.iter().all(|name| is_word(name))
                && is_number(number)
        }
        _ => region.is_empty(),
    };
    let is_account = ["", "aws"].contains(&account) || (account.len() == 12 && is_number(account));
    Some([
        ("arn", None),
        (partition, (!is_partition).then_some("aws")),
        (service, None),
        (region, (!is_region).then_some(REGION)),
        (account, (!is_account).then_some(ACCOUNT)),
        (resource, None),
    ])
}

/// `text` with a partition, a region and an account that are valid, if it is an ARN.
pub(super) fn with_valid_arn(text: String) -> String {
    match arn_parts(&text) {
        Some(parts) => parts.map(|(part, stand_in)| stand_in.unwrap_or(part)).join(":"),
        None => text,
    }
}

/// An ARN or an id like `example`, made from `word` or `index`.
pub(super) fn in_format_of(example: &str, word: &str, index: usize) -> Option<String> {
    if let Some((kind @ ("fs" | "fsap"), _)) = example.split_once('-') {
        return Some(format!("{kind}-{:017x}", index + 1));
    }
    let (start, last) = example.rsplit_once('/').filter(|_| example.contains("arn:"))?;
    let last = in_format_of(last, word, index).unwrap_or_else(|| match last.split_once('.') {
        Some((_, extension)) => format!("{word}.{extension}"),
        None => word.to_owned(),
    });
    Some(format!("{start}/{last}"))
}
