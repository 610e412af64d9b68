//! The engine's schema, built from a provider's.

use permadiff_engine::schema::{Attribute, Computed, Requirement, Schema};
use permadiff_tfplugin::{self as plugin, Block, Nested, Nesting, Type};

pub(crate) fn of_resource(block: &Block) -> Schema {
    let mut attributes = attributes(block);
    // The legacy SDK declares every resource's `id` as optional, though it cannot be set.
    for id in attributes.iter_mut().filter(|it| it.name == "id" && it.computed == Computed::IfUnset)
    {
        id.computed = Computed::Always;
    }
    Schema::Object(attributes)
}

pub(super) fn of_block(block: &Block) -> Schema {
    Schema::Object(attributes(block))
}

fn attributes(block: &Block) -> Vec<Attribute> {
    let blocks = block.blocks.iter().map(|(name, nested)| Attribute {
        requirement: required_if(nested.min_items > 0),
        is_block: true,
        bounds: nested.max_items.map(|most| (0, most.try_into().unwrap_or(i64::MAX))),
        ..Attribute::new(name, of_nested(nested))
    });
    block.attributes.iter().map(|(name, it)| attribute(name, it)).chain(blocks).collect()
}

fn attribute(name: &str, declared: &plugin::Attribute) -> Attribute {
    let schema = declared.nested.as_ref().map_or_else(|| of_type(&declared.ty), of_nested);
    Attribute {
        requirement: required_if(declared.required),
        computed: match (declared.computed, declared.optional) {
            (false, _) => Computed::Never,
            (true, true) => Computed::IfUnset,
            (true, false) => Computed::Always,
        },
        is_sensitive: declared.sensitive,
        is_write_only: declared.write_only,
        is_name: name == "name",
        description: declared.description.clone(),
        ..Attribute::new(name, schema)
    }
}

fn required_if(is_required: bool) -> Requirement {
    if is_required { Requirement::Required } else { Requirement::Optional }
}

fn of_nested(nested: &Nested) -> Schema {
    let body = of_block(&nested.block);
    match nested.nesting {
        Nesting::Single | Nesting::Group => body,
        Nesting::List => Schema::list(body),
        Nesting::Set => Schema::Set(body.into()),
        Nesting::Map => Schema::Map(body.into(), Vec::new()),
    }
}

fn of_type(ty: &Type) -> Schema {
    match ty {
        Type::Bool => Schema::Bool,
        Type::Number => Schema::Number,
        Type::String => Schema::text(&[]),
        Type::Dynamic | Type::Tuple(_) => Schema::Any,
        Type::List(element) => Schema::list(of_type(element)),
        Type::Set(element) => Schema::Set(of_type(element).into()),
        Type::Map(values) => Schema::Map(of_type(values).into(), Vec::new()),
        Type::Object(members) => Schema::Object(
            members.iter().map(|(name, ty)| Attribute::new(name, of_type(ty))).collect(),
        ),
    }
}
