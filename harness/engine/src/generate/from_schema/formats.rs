//! Values in the formats that attributes commonly take, and the words that call for each.

use super::prose;

/// A loopback address that is rarely bound. With the ports below, a connection to it fails at once.
pub(super) const HOST: &str = "127.0.0.254";

const ADDRESS_WORDS: [&str; 10] =
    ["url", "uri", "endpoint", "host", "hostname", "server", "address", "addr", "ip", "proxy"];

struct Format {
    /// The last word of the name of an attribute that takes it, in the singular.
    names: &'static [&'static str],
    /// A word by which a description or an error asks for it.
    words: &'static [&'static str],
    samples: &'static [&'static str],
}

const FORMATS: [Format; 16] = [
    Format {
        names: &["json", "policy", "document"],
        words: &["json", "unmarshal"],
        samples: &[r#"{"a":"b","c":["d","e"]}"#, r#"{"a":"c"}"#, r#"["a"]"#],
    },
    Format {
        names: &["url", "uri", "endpoint", "proxy"],
        words: &["url", "uri", "scheme"],
        samples: &["http://127.0.0.254:9/a", "https://127.0.0.254:9/b"],
    },
    Format {
        names: &["cidr", "subnet"],
        words: &["cidr"],
        samples: &["192.0.2.0/24", "198.51.100.0/24"],
    },
    Format {
        names: &["host", "hostname", "server", "address", "addr", "ip"],
        words: &["ip", "ipv4"],
        samples: &[HOST, "127.0.0.253", "127.0.0.254:9", "http://127.0.0.254:9/a"],
    },
    Format { names: &["port"], words: &[], samples: &["9", "7"] },
    Format {
        names: &["ttl", "duration", "timeout", "interval", "period", "delay", "age", "lifetime"],
        words: &["duration"],
        samples: &["1h", "2h", "1h0m0s", "3600"],
    },
    Format {
        names: &["date", "time", "until", "at", "timestamp", "expiry", "expiration"],
        words: &["rfc3339", "timestamp", "iso8601", "date"],
        samples: &["2099-01-02T03:04:05Z", "2098-01-02T03:04:05Z", "2099-01-02"],
    },
    Format {
        names: &["memory", "storage", "size"],
        words: &["quantity", "quantities"],
        samples: &["1Gi", "2Gi", "1G"],
    },
    Format { names: &["base64", "b64"], words: &["base64"], samples: &["YWxwaGE=", "YmV0YQ=="] },
    Format {
        names: &["email", "mail"],
        words: &["email"],
        samples: &["a@example.invalid", "b@example.invalid"],
    },
    Format {
        names: &["uuid", "guid"],
        words: &["uuid", "guid"],
        samples: &["0a1b2c3d-0000-4000-8000-00000000000a", "0a1b2c3d-0000-4000-8000-00000000000b"],
    },
    Format { names: &["schedule", "cron"], words: &["cron"], samples: &["0 1 * * *", "0 2 * * *"] },
    // Nothing can be made or found below a device.
    Format { names: &[], words: &["absolute", "slash"], samples: &["/dev/null/a", "/dev/null/b"] },
    Format { names: &["permission"], words: &["octal"], samples: &["0644", "0600"] },
    Format { names: &["version"], words: &["semver"], samples: &["1", "1.2.3"] },
    Format {
        names: &["count", "number", "second", "replica", "limit"],
        words: &["integer", "int", "number", "numeric", "atoi", "parseint"],
        samples: &["2", "3"],
    },
];

fn last_word(name: &str) -> &str {
    name.rsplit('_').next().unwrap_or(name)
}

fn is_called(name: &str, words: &[&str]) -> bool {
    let last = last_word(name);
    let singulars = [Some(last), last.strip_suffix('s'), last.strip_suffix("es")];
    singulars.into_iter().flatten().any(|word| words.contains(&word))
}

pub(super) fn names_address(name: &str) -> bool {
    is_called(name, &ADDRESS_WORDS)
}

pub(super) fn is_sample(text: &str) -> bool {
    FORMATS.iter().any(|format| format.samples.contains(&text))
}

/// Samples of the format that an attribute's `name` suggests.
pub(super) fn for_name(name: &str) -> Vec<&'static str> {
    let fitting = FORMATS.iter().filter(|format| is_called(name, format.names));
    fitting.flat_map(|format| format.samples).copied().collect()
}

/// Samples of each format that a description or an error speaks of.
pub(super) fn named_in(text: &str) -> Vec<&'static str> {
    let words = prose::words(text);
    let is_named =
        |format: &&Format| format.words.iter().any(|it| words.contains(&prose::plain(it)));
    FORMATS.iter().filter(is_named).flat_map(|format| format.samples).copied().collect()
}

/// Plausible whole numbers for an attribute of this `name`.
pub(super) fn numbers(name: &str) -> &'static [i64] {
    if is_called(name, &["port"]) {
        &[9, 7]
    } else if name.split('_').any(|it| ["ttl", "seconds", "period", "duration"].contains(&it)) {
        // A resource must not expire while it is judged.
        &[3600, 7200, 30, 1]
    } else {
        &[2, 3, 1, 100, 2048]
    }
}
