//! What a provider or a resource can be configured with.

use crate::proto::{Protocol, schema as wire};
use crate::{AttributePath, Call, Error, Step, Type, Value};
use prost::Message;
use std::collections::BTreeMap;

/// Deeper than any real schema, and shallow enough for the stack.
const MAX_DEPTH: usize = 60;

/// The schema of a provider's configuration or of one resource type.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Schema {
    /// The version of the stored state's layout.
    pub version: u64,
    pub block: Block,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Block {
    pub attributes: BTreeMap<String, Attribute>,
    pub blocks: BTreeMap<String, Nested>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Attribute {
    pub ty: Type,
    /// The attributes inside it, where protocol 6 describes them one by one.
    pub nested: Option<Nested>,
    pub required: bool,
    pub optional: bool,
    /// The provider may set it where the configuration does not.
    pub computed: bool,
    pub sensitive: bool,
    /// Its value is never kept in a plan or a state.
    pub write_only: bool,
    pub description: String,
}

/// A nested block, or the inside of a nested attribute.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Nested {
    pub nesting: Nesting,
    pub block: Block,
    pub min_items: usize,
    pub max_items: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Nesting {
    /// One body, or null.
    Single,
    /// One body, which is empty where it is left out.
    Group,
    List,
    Set,
    /// Bodies under labels.
    Map,
}

impl Schema {
    pub(crate) fn decode(bytes: &[u8], protocol: Protocol) -> Result<Self, Error> {
        let unusable = |reason| Error::Protocol { call: Call::Schema, reason };
        let schema: wire::Schema = message(bytes).map_err(unusable)?;
        let block = Block::from_wire(schema.block, protocol, 0).map_err(unusable)?;
        Ok(Self { version: schema.version, block })
    }
}

impl Block {
    pub fn ty(&self) -> Type {
        let attributes = self.attributes.iter().map(|(name, it)| (name.clone(), it.ty.clone()));
        let blocks = self.blocks.iter().map(|(name, nested)| (name.clone(), nested.ty()));
        Type::Object(attributes.chain(blocks).collect())
    }

    /// The nested block or nested attribute of this name.
    pub(crate) fn nested(&self, name: &str) -> Option<&Nested> {
        self.blocks.get(name).or_else(|| self.attributes.get(name)?.nested.as_ref())
    }

    pub(crate) fn has_write_only(&self) -> bool {
        let nested_attributes = self.attributes.values().filter_map(|it| it.nested.as_ref());
        self.attributes.values().any(|attribute| attribute.write_only)
            || self.blocks.values().chain(nested_attributes).any(|it| it.block.has_write_only())
    }

    pub(crate) fn is_write_only(&self, path: &AttributePath) -> bool {
        let mut block = self;
        for step in &path.0 {
            let Step::Attribute(name) = step else { continue };
            if block.attributes.get(name).is_some_and(|attribute| attribute.write_only) {
                return true;
            }
            let Some(nested) = block.nested(name) else { break };
            block = &nested.block;
        }
        false
    }

    /// The value of a body that sets nothing.
    pub(crate) fn empty(&self) -> Value {
        let attributes = self.attributes.keys().map(|name| (name.clone(), Value::Null));
        let blocks = self.blocks.iter().map(|(name, nested)| (name.clone(), nested.absent()));
        Value::Object(attributes.chain(blocks).collect())
    }

    fn from_wire(wire: wire::Block, protocol: Protocol, depth: usize) -> Result<Self, String> {
        if depth > MAX_DEPTH {
            return Err(format!("a schema is nested more than {MAX_DEPTH} deep"));
        }
        let attributes =
            wire.attributes.iter().map(|bytes| Attribute::from_wire(bytes, protocol, depth));
        let blocks = wire.blocks.into_iter().map(|mut block| {
            Ok((std::mem::take(&mut block.name), Nested::from_wire(block, protocol, depth)?))
        });
        Ok(Self {
            attributes: attributes.collect::<Result<_, String>>()?,
            blocks: blocks.collect::<Result<_, String>>()?,
        })
    }
}

impl Attribute {
    fn from_wire(bytes: &[u8], protocol: Protocol, depth: usize) -> Result<(String, Self), String> {
        let wire::Attribute { name, ty, description, required, optional, computed, sensitive } =
            message(bytes)?;
        let (object, write_only) = match protocol {
            Protocol::V5 => (None, message::<wire::AttributeIn5>(bytes)?.write_only),
            Protocol::V6 => {
                let wire::AttributeIn6 { nested, write_only } = message(bytes)?;
                (nested, write_only)
            }
        };
        let nested = object.map(|wire::Object { attributes, nesting }| {
            let block = wire::Block { attributes, blocks: Vec::new() };
            let as_block = wire::NestedBlock { block, nesting, ..Default::default() };
            Nested::from_wire(as_block, protocol, depth)
        });
        let nested = nested.transpose()?;
        let ty = nested.as_ref().map(Nested::ty).or_else(|| Type::parse(&ty));
        let ty = ty.ok_or_else(|| format!("the attribute {name:?} has no valid type"))?;
        let description = String::from_utf8_lossy(&description).into_owned();
        Ok((
            name,
            Self { ty, nested, required, optional, computed, sensitive, write_only, description },
        ))
    }
}

impl Nested {
    pub fn ty(&self) -> Type {
        let body = self.block.ty();
        match self.nesting {
            Nesting::Single | Nesting::Group => body,
            Nesting::List => Type::List(body.into()),
            Nesting::Set => Type::Set(body.into()),
            Nesting::Map => Type::Map(body.into()),
        }
    }

    /// The value of a nested block that is left out.
    pub(crate) fn absent(&self) -> Value {
        match self.nesting {
            Nesting::Single => Value::Null,
            Nesting::Group => self.block.empty(),
            Nesting::List => Value::List(Vec::new()),
            Nesting::Set => Value::Set(crate::Set::default()),
            Nesting::Map => Value::Map(BTreeMap::new()),
        }
    }

    fn from_wire(
        wire: wire::NestedBlock,
        protocol: Protocol,
        depth: usize,
    ) -> Result<Self, String> {
        let nesting = match wire.nesting {
            1 => Nesting::Single,
            2 => Nesting::List,
            3 => Nesting::Set,
            4 => Nesting::Map,
            5 => Nesting::Group,
            other => return Err(format!("a schema has the unknown nesting mode {other}")),
        };
        Ok(Self {
            nesting,
            block: Block::from_wire(wire.block, protocol, depth + 1)?,
            min_items: wire.min_items.try_into().unwrap_or(usize::MAX),
            max_items: wire.max_items.try_into().ok().filter(|&max| max > 0),
        })
    }
}

fn message<M: Message + Default>(bytes: &[u8]) -> Result<M, String> {
    M::decode(bytes).map_err(|error| error.to_string())
}
