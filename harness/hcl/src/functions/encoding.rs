//! The functions that encode, decode and hash, and the one that divides networks.

use super::{Outcome, Value};
use base64::prelude::{BASE64_STANDARD, Engine};
use sha2::{Digest, Sha256};
use std::net::Ipv4Addr;

pub(crate) fn call(name: &str, arguments: &[Value]) -> Outcome {
    Ok(Some(match (name, arguments) {
        ("jsonencode", [value]) => Value::String(json(value)),
        ("jsondecode", [text]) => {
            let document =
                serde_json::from_str(&text.text()?).map_err(|cause| cause.to_string())?;
            Value::from(&document)
        }
        ("base64encode", [text]) => base64(text.text()?.as_bytes()),
        ("base64decode", [text]) => {
            let bytes = BASE64_STANDARD.decode(text.text()?).map_err(|_| "this is not base64")?;
            Value::string(str::from_utf8(&bytes).map_err(|_| "the result is not UTF-8")?)
        }
        ("sha256", [text]) => Value::String(format!("{:x}", Sha256::digest(text.text()?))),
        ("cidrsubnet", [prefix, bits, number]) if !prefix.text()?.contains(':') => {
            let subnet = subnet(&prefix.text()?, bits.index()?, number.index()?);
            Value::String(subnet.ok_or("the prefix has no such subnet")?)
        }
        _ => return Ok(None),
    }))
}

pub(crate) fn base64(bytes: &[u8]) -> Value {
    Value::String(BASE64_STANDARD.encode(bytes))
}

/// Terraform's JSON: sorted keys, no spaces, and what is special to HTML escaped.
fn json(value: &Value) -> String {
    let plain = value.to_json().unwrap_or_default().to_string();
    let mut escaped = String::with_capacity(plain.len());
    for character in plain.chars() {
        match character {
            '<' | '>' | '&' | '\u{2028}' | '\u{2029}' => {
                escaped.push_str(&format!("\\u{:04x}", u32::from(character)));
            }
            _ => escaped.push(character),
        }
    }
    escaped
}

fn subnet(prefix: &str, bits: usize, number: usize) -> Option<String> {
    let (address, length) = prefix.split_once('/')?;
    let (address, length) = (address.parse::<Ipv4Addr>().ok()?, length.parse::<usize>().ok()?);
    let spare = 32usize.checked_sub(length)?.checked_sub(bits)?;
    let number = u64::try_from(number).ok().filter(|number| number >> bits == 0)?;
    let network = u64::from(address.to_bits()) >> (32 - length) << (32 - length);
    let start = Ipv4Addr::from_bits(u32::try_from(network | number << spare).ok()?);
    Some(format!("{start}/{}", length + bits))
}
