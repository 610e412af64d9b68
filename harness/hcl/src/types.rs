//! Terraform's types, and the conversions between them.

use crate::evaluator::check_size;
use crate::value::Value;
use std::collections::BTreeMap;

#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    /// The type of a bare `null` or an unknown value. Providers call it `dynamic`.
    Any,
    Bool,
    Number,
    String,
    List(Box<Type>),
    Set(Box<Type>),
    Map(Box<Type>),
    Tuple(Vec<Type>),
    Object(BTreeMap<String, Type>),
}

impl Type {
    /// The type of an object's attribute or of a map's elements.
    pub(crate) fn attribute(&self, name: &str) -> &Self {
        match self {
            Self::Object(attributes) => attributes.get(name).unwrap_or(&Self::Any),
            Self::Map(element) => element,
            _ => &Self::Any,
        }
    }

    /// The type of the element at `index` of a tuple, list or set.
    pub(crate) fn element(&self, index: usize) -> &Self {
        match self {
            Self::Tuple(elements) => elements.get(index).unwrap_or(&Self::Any),
            Self::List(element) | Self::Set(element) => element,
            _ => &Self::Any,
        }
    }

    fn children(&self) -> Vec<&Self> {
        match self {
            Self::List(element) | Self::Set(element) | Self::Map(element) => vec![element],
            Self::Tuple(elements) => elements.iter().collect(),
            Self::Object(attributes) => attributes.values().collect(),
            _ => Vec::new(),
        }
    }

    /// Roughly the bytes that it takes, and how deeply it nests.
    pub(crate) fn measure(&self) -> (usize, usize) {
        let names = match self {
            Self::Object(attributes) => attributes.keys().map(String::len).sum(),
            _ => 0,
        };
        let children = self.children().into_iter().map(Self::measure);
        children.fold((names + size_of::<Self>(), 0), add_child)
    }

    /// The type that values of all these types convert to. Where Terraform would find none and
    /// fail, this is `Any`, because a stand-in for a missing value may have the wrong type.
    pub(crate) fn unify(mut types: Vec<&Self>) -> Self {
        use Type::*;
        types.retain(|each| **each != Any);
        let Some(&first) = types.first() else { return Any };
        let all = |test: &dyn Fn(&Self) -> bool| types.iter().all(|each| test(each));
        let element =
            || Box::new(Self::unify(types.iter().flat_map(|each| each.children()).collect()));
        match first {
            _ if all(&|each| each == first) => first.clone(),
            Tuple(own) if all(&|each| matches!(each, Tuple(it) if it.len() == own.len())) => {
                let at =
                    |index| Self::unify(types.iter().map(|each| each.element(index)).collect());
                Tuple((0..own.len()).map(at).collect())
            }
            Object(own) if all(&|each| matches!(each, Object(it) if it.keys().eq(own.keys()))) => {
                let at =
                    |name| Self::unify(types.iter().map(|each| each.attribute(name)).collect());
                Object(own.keys().map(|name| (name.clone(), at(name))).collect())
            }
            _ if all(&|each| matches!(each, Object(_) | Map(_))) => Map(element()),
            _ if all(&|each| matches!(each, Tuple(_) | List(_))) => List(element()),
            _ if all(&|each| matches!(each, Tuple(_) | Set(_))) => {
                // A tuple takes the type of the sets beside it, and does not widen that type.
                let sets = types.iter().filter(|each| matches!(each, Set(_)));
                match Self::unify(sets.map(|set| set.element(0)).collect()) {
                    Any => Set(element()),
                    known => Set(known.into()),
                }
            }
            _ if all(&|each| matches!(each, Tuple(_) | Set(_) | List(_))) => List(element()),
            _ if all(&|each| matches!(each, Bool | Number | String))
                && types.contains(&&String) =>
            {
                String
            }
            _ => Any,
        }
    }

    /// This type, with each `Any` in it replaced by the matching part of `actual`.
    fn resolve(&self, actual: &Self) -> Self {
        let resolved = |element: &Self| Box::new(element.resolve(&Self::unify(actual.children())));
        match self {
            Self::Any => actual.clone(),
            Self::List(element) => Self::List(resolved(element)),
            Self::Set(element) => Self::Set(resolved(element)),
            Self::Map(element) => Self::Map(resolved(element)),
            Self::Tuple(elements) => {
                let resolve = |(index, each): (_, &Self)| each.resolve(actual.element(index));
                Self::Tuple(elements.iter().enumerate().map(resolve).collect())
            }
            Self::Object(attributes) => {
                let resolve = |(name, each): (&String, &Self)| {
                    (name.clone(), each.resolve(actual.attribute(name)))
                };
                Self::Object(attributes.iter().map(resolve).collect())
            }
            Self::Bool | Self::Number | Self::String => self.clone(),
        }
    }
}

/// Adds the bytes and depth of a child to those of its parent.
pub(crate) fn add_child(parent: (usize, usize), child: (usize, usize)) -> (usize, usize) {
    (parent.0 + child.0, parent.1.max(child.1 + 1))
}

impl Value {
    pub(crate) fn type_of(&self) -> Type {
        match self {
            Self::Unknown => Type::Any,
            Self::Null(own) => own.clone(),
            Self::Bool(_) => Type::Bool,
            Self::Number(_) => Type::Number,
            Self::String(_) => Type::String,
            Self::List(element, _) => Type::List(element.clone()),
            Self::Set(element, _) => Type::Set(element.clone()),
            Self::Map(element, _) => Type::Map(element.clone()),
            Self::Tuple(items) => Type::Tuple(items.iter().map(Self::type_of).collect()),
            Self::Object(attributes) => Type::Object(
                attributes.iter().map(|(name, each)| (name.clone(), each.type_of())).collect(),
            ),
        }
    }

    /// Converts this value as Terraform does for an argument or variable of the type `wanted`.
    pub(crate) fn convert(&self, wanted: &Type) -> Result<Self, String> {
        self.convert_exactly(&wanted.resolve(&self.type_of()))
    }

    pub(crate) fn to_list(&self) -> Result<Self, String> {
        self.convert(&Type::List(Box::new(Type::Any)))
    }

    fn convert_exactly(&self, wanted: &Type) -> Result<Self, String> {
        // Each null gets a copy of its type, so a small value can become a very large one.
        let mut bytes = 0;
        let mut convert = |child: &Self, wanted: &Type| {
            let child = child.convert_exactly(wanted)?;
            bytes += child.measure().0;
            check_size(1, bytes).map(|()| child)
        };
        Ok(match (self, wanted) {
            (Self::Unknown, _) | (_, Type::Any) | (Self::Number(_), Type::Number) => self.clone(),
            (Self::Null(_), _) => Self::Null(wanted.clone()),
            (_, Type::Bool) => Self::Bool(self.boolean()?),
            (_, Type::Number) => Self::float(self.number()?)?,
            (_, Type::String) => Self::String(self.text()?),
            (_, Type::Tuple(elements)) if elements.len() != self.items()?.len() => {
                return Err(format!("a tuple of {} is needed here", elements.len()));
            }
            (_, Type::Tuple(_) | Type::List(_) | Type::Set(_)) => {
                let items = self.items()?.iter().enumerate();
                let items = items.map(|(index, item)| convert(item, wanted.element(index)));
                let items = items.collect::<Result<_, _>>()?;
                match wanted {
                    Type::List(element) => Self::List(element.clone(), items),
                    Type::Set(element) => Self::set(element.clone(), items),
                    _ => Self::Tuple(items),
                }
            }
            (_, Type::Map(element)) => {
                let mut converted = BTreeMap::new();
                for (key, item) in self.attributes()? {
                    converted.insert(key.clone(), convert(item, element)?);
                }
                Self::Map(element.clone(), converted)
            }
            (_, Type::Object(types)) => {
                let mut converted = BTreeMap::new();
                for (name, wanted) in types {
                    let given = self.attributes()?.get(name).unwrap_or(&Self::Null(Type::Any));
                    converted.insert(name.clone(), convert(given, wanted)?);
                }
                Self::Object(converted)
            }
        })
    }
}
