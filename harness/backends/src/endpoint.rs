//! The URL of an emulator that is already running.

use std::fmt::{self, Display};
use std::str::FromStr;
use url::Url;

const AWS_DOMAINS: [&str; 5] =
    ["amazonaws.com", "amazonaws.com.cn", "amazonaws.eu", "api.aws", "amazonwebservices.com.cn"];

/// An `http` or `https` URL that is not AWS's and holds no secret. It prints without a final slash.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Endpoint(Url);

impl FromStr for Endpoint {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let url = Url::parse(text).map_err(|cause| format!("not a URL: {cause}"))?;
        let complaint = if !matches!(url.scheme(), "http" | "https") {
            "a backend's URL starts with http:// or https://"
        } else if !url.username().is_empty() || url.password().is_some() {
            "a backend's URL takes no user or password, since reports show it"
        } else if url.query().is_some() || url.fragment().is_some() {
            "a backend's URL takes no query or fragment"
        } else if is_aws(&url) {
            "this is AWS itself; to run there, say --backend aws --allow-real-aws"
        } else {
            return Ok(Self(url));
        };
        Err(complaint.to_owned())
    }
}

impl Display for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0.as_str().trim_end_matches('/'))
    }
}

pub(super) fn is_aws(url: &Url) -> bool {
    let host = url.domain().unwrap_or_default().trim_end_matches('.');
    AWS_DOMAINS.iter().any(|domain| host.strip_suffix(domain).is_some_and(|sub| sub.ends_with('.')))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_url_prints_without_its_final_slash() {
        for url in ["http://127.0.0.1:4566", "https://notamazonaws.com/aws"] {
            assert_eq!(format!("{url}/").parse::<Endpoint>().unwrap().to_string(), url);
        }
    }

    #[test]
    fn a_url_that_cannot_be_an_emulators_is_refused_with_the_reason() {
        for (url, reason) in [
            ("localhost:4566", "http://"),
            ("http://", "not a URL"),
            ("http://me:secret@127.0.0.1", "password"),
            ("http://127.0.0.1/?key=1", "query"),
            ("https://ecs.us-east-1.AMAZONAWS.com.", "--allow-real-aws"),
            ("https://ecs.us-east-1.api.aws", "--allow-real-aws"),
        ] {
            assert!(url.parse::<Endpoint>().unwrap_err().contains(reason), "{url}");
        }
    }
}
