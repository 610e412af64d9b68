//! Protobuf messages as numbered fields, and Terraform's values as JSON.

use crate::Result;
use prost::encoding::{WireType, bytes, decode_key, decode_varint, uint64};
use rmpv::Value as Wire;
use serde_json::{Value as Json, json};
use std::collections::BTreeMap;

const UNKNOWN: &str = "(unknown)";
const TYPE: &str = "(type)";
pub(crate) const VALUE: &str = "(value)";

pub(crate) fn unknown() -> Json {
    json!({ UNKNOWN: "anything" })
}

pub(crate) fn unknown_but_not_null() -> Json {
    json!({ UNKNOWN: "not null" })
}

pub(crate) fn is_unknown(value: &Json) -> bool {
    value.get(UNKNOWN).is_some()
}

/// The value of a dynamic attribute.
pub(crate) fn dynamic(ty: Json, value: Json) -> Json {
    Json::from_iter([(TYPE, ty), (VALUE, value)])
}

/// The last value of each field of a message.
#[derive(Default)]
pub(crate) struct Fields<'a> {
    bytes: BTreeMap<u32, &'a [u8]>,
    numbers: BTreeMap<u32, u64>,
}

impl<'a> Fields<'a> {
    pub(crate) fn parse(mut message: &'a [u8]) -> Result<Self> {
        let mut fields = Self::default();
        while !message.is_empty() {
            let (tag, wire_type) = decode_key(&mut message)?;
            let number = decode_varint(&mut message)?;
            if wire_type == WireType::Varint {
                fields.numbers.insert(tag, number);
            } else {
                let content = message.split_off(..usize::try_from(number)?);
                fields.bytes.insert(tag, content.ok_or("a field is cut short")?);
            }
        }
        Ok(fields)
    }

    pub(crate) fn number(&self, tag: u32) -> u64 {
        self.numbers.get(&tag).copied().unwrap_or_default()
    }

    pub(crate) fn text(&self, tag: u32) -> Result<&'a str> {
        Ok(str::from_utf8(self.bytes(tag))?)
    }

    pub(crate) fn message(&self, tag: u32) -> Result<Self> {
        Self::parse(self.bytes(tag))
    }

    pub(crate) fn value(&self, tag: u32) -> Result<Json> {
        from_msgpack(rmpv::decode::read_value(&mut self.message(tag)?.bytes(1))?)
    }

    fn bytes(&self, tag: u32) -> &'a [u8] {
        self.bytes.get(&tag).copied().unwrap_or_default()
    }
}

pub(crate) fn field(tag: u32, content: impl AsRef<[u8]>) -> Vec<u8> {
    let mut out = Vec::new();
    bytes::encode(tag, &content.as_ref().to_vec(), &mut out);
    out
}

pub(crate) fn number(tag: u32, value: impl Into<u64>) -> Vec<u8> {
    let mut out = Vec::new();
    uint64::encode(tag, &value.into(), &mut out);
    out
}

pub(crate) fn value(tag: u32, value: &Json) -> Vec<u8> {
    let mut msgpack = Vec::new();
    rmpv::encode::write_value(&mut msgpack, &to_msgpack(value)).expect("a Vec takes every write");
    field(tag, field(1, msgpack))
}

/// A diagnostic, or nothing if there is no error.
pub(crate) fn error(tag: u32, summary: Option<String>) -> Vec<u8> {
    summary.map_or(Vec::new(), |text| field(tag, [number(1, 1u8), field(2, text)].concat()))
}

fn from_msgpack(wire: Wire) -> Result<Json> {
    Ok(match wire {
        Wire::Nil => Json::Null,
        Wire::Ext(..) => unknown(),
        Wire::Boolean(flag) => flag.into(),
        Wire::String(text) => text.into_str().into(),
        Wire::Array(items) => match &items[..] {
            [Wire::Binary(ty), value] => {
                dynamic(serde_json::from_slice(ty)?, from_msgpack(value.clone())?)
            }
            _ => items.into_iter().map(from_msgpack).collect::<Result<_>>()?,
        },
        Wire::Map(entries) => {
            let mut members = json!({});
            for (key, value) in entries {
                members[key.as_str().ok_or("a key is no string")?] = from_msgpack(value)?;
            }
            members
        }
        number => number.to_string().parse()?,
    })
}

fn to_msgpack(value: &Json) -> Wire {
    match value {
        Json::Null => Wire::Nil,
        Json::Bool(flag) => (*flag).into(),
        Json::Number(number) => number.as_i64().map_or(number.to_string().into(), Wire::from),
        Json::String(text) => text.as_str().into(),
        Json::Array(items) => items.iter().map(to_msgpack).collect(),
        _ if *value == unknown_but_not_null() => Wire::Ext(12, b"\x81\x01\xc2".to_vec()),
        _ if is_unknown(value) => Wire::Ext(0, vec![0]),
        Json::Object(members) if members.contains_key(TYPE) => Wire::Array(vec![
            value[TYPE].to_string().into_bytes().into(),
            to_msgpack(&value[VALUE]),
        ]),
        Json::Object(members) => Wire::Map(
            members.iter().map(|(key, it)| (key.as_str().into(), to_msgpack(it))).collect(),
        ),
    }
}
