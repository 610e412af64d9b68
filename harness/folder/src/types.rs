//! A variable's type constraint.

use crate::usage::{Kind, Role, Step, Usage};
use permadiff_hcl::hcl_edit::expr::{Expression, ObjectKey};
use permadiff_hcl::tree::Block;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Type {
    Any,
    Bool,
    Number,
    String,
    List(Box<Type>),
    Set(Box<Type>),
    Map(Box<Type>),
    Tuple(Vec<Type>),
    Object(Vec<Member>),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Member {
    pub(crate) name: String,
    pub(crate) ty: Type,
    pub(crate) is_optional: bool,
}

impl Type {
    pub(crate) fn of(variable: &Block) -> Self {
        variable.attribute("type").map_or(Self::Any, |attribute| Self::read(&attribute.value))
    }

    fn read(expression: &Expression) -> Self {
        let (name, argument) = match expression {
            Expression::Parenthesis(inner) => return Self::read(inner.inner()),
            Expression::Variable(name) => (name.as_str(), None),
            Expression::FuncCall(call) => (call.name.name.as_str(), call.args.iter().next()),
            _ => return Self::Any,
        };
        let inner = || argument.map_or(Self::Any, Self::read);
        match (name, argument) {
            ("bool", _) => Self::Bool,
            ("number", _) => Self::Number,
            ("string", _) => Self::String,
            ("list", _) => Self::List(Box::new(inner())),
            ("set", _) => Self::Set(Box::new(inner())),
            ("map", _) => Self::Map(Box::new(inner())),
            ("optional", _) => inner(),
            ("tuple", Some(Expression::Array(items))) => {
                Self::Tuple(items.iter().map(Self::read).collect())
            }
            ("object", Some(Expression::Object(members))) => {
                Self::Object(members.iter().map(|(key, it)| Member::read(key, it.expr())).collect())
            }
            _ => Self::Any,
        }
    }

    /// What a value must have for it to convert to this type.
    pub(crate) fn requirements(&self) -> Vec<Usage> {
        let own = |role| vec![Usage { path: Vec::new(), role }];
        let under = |step: Step, ty: &Self| {
            let mut usages = ty.requirements();
            usages.iter_mut().for_each(|usage| usage.path.insert(0, step.clone()));
            usages
        };
        match self {
            Self::Any | Self::Number | Self::String => own(Role::Exists),
            Self::Bool => own(Role::Is(Kind::Bool)),
            Self::List(item) | Self::Set(item) => {
                [own(Role::Is(Kind::List)), under(Step::Any, item)].concat()
            }
            Self::Map(item) => [own(Role::Is(Kind::Map)), under(Step::Any, item)].concat(),
            Self::Tuple(items) => {
                items.iter().enumerate().flat_map(|(n, ty)| under(Step::Index(n), ty)).collect()
            }
            Self::Object(members) => {
                members.iter().flat_map(|it| under(Step::Name(it.name.clone()), &it.ty)).collect()
            }
        }
    }

    /// The paths in a value that `path` may stand for once the value is converted to this type.
    pub(crate) fn before_conversion(&self, path: &[Step]) -> Vec<Vec<Step>> {
        let Some((step, rest)) = path.split_first() else { return vec![Vec::new()] };
        let inner = match (self, step) {
            (Self::Set(_), Step::Key) => {
                return vec![path.to_vec(), [&[Step::Any], rest].concat()];
            }
            (Self::List(item) | Self::Set(item) | Self::Map(item), _) => Some(&**item),
            (Self::Object(members), Step::Name(name)) => {
                members.iter().find(|member| member.name == *name).map(|member| &member.ty)
            }
            _ => None,
        };
        let rests = inner.map_or_else(|| vec![rest.to_vec()], |ty| ty.before_conversion(rest));
        rests.into_iter().map(|rest| [vec![step.clone()], rest].concat()).collect()
    }
}

impl Member {
    fn read(key: &ObjectKey, value: &Expression) -> Self {
        let name = match key {
            ObjectKey::Ident(name) => name.as_str(),
            ObjectKey::Expression(name) => name.as_str().unwrap_or_default(),
        };
        let is_optional =
            value.as_func_call().is_some_and(|it| it.name.name.as_str() == "optional");
        Self { name: name.to_owned(), ty: Type::read(value), is_optional }
    }
}
