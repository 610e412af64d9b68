//! What each of Terraform's functions asks of its arguments. One that is not listed is opaque.

use super::{Demand, Env, Reached, Tracer};
use crate::known::Known;
use crate::syntax::{Call, IMPURE};
use crate::usage::{Kind, Literal, Role, Step};

/// These leave a value as it is, or at least what it is usually compared with.
const TRANSPARENT: &str =
    "sensitive nonsensitive tomap tostring tonumber tobool lower upper trimspace chomp";

/// These compute a text or a number, and accept any.
const DERIVING: &str = "abs base64encode base64gzip base64sha256 base64sha512 basename ceil \
    dirname floor format formatdate indent max md5 min replace sha1 sha256 sha512 substr timeadd \
    title trim trimprefix trimsuffix urlencode uuidv5 yamlencode";

/// These give a list of the items of the lists that they are given.
const LISTING: &str = "coalescelist compact concat distinct reverse setunion sort tolist toset";

fn is_in(names: &str, name: &str) -> bool {
    names.split(' ').any(|listed| listed == name)
}

impl Tracer<'_> {
    pub(super) fn call(&mut self, env: Env<'_>, call: &Call, demand: &Demand) {
        let (name, arguments) = (call.name.as_str(), &call.arguments[..]);
        if IMPURE.contains(&name) {
            return self.impure(env, call, demand);
        }

        match (name, arguments) {
            ("tonumber" | "tobool", [inner]) if demand.is_attempt() => {
                self.visit(env, inner, &demand.opaque(name))
            }
            (_, [inner]) if is_in(TRANSPARENT, name) => self.visit(env, inner, demand),
            ("merge", _) => {
                self.each_argument(env, call, &Demand::kind(Kind::Map));
                self.each_argument(env, call, &demand.unlisted());
            }
            _ if is_in(LISTING, name) => self.listing(env, call, demand),
            _ if call.expands => self.each_argument(env, call, &demand.opaque(name)),
            ("try" | "coalesce", [tried @ .., last]) => {
                let blank = Role::Equals(Literal::Text(String::new()));
                let test = if name == "try" { Role::Presence } else { blank };
                for argument in tried {
                    self.visit(env, argument, &demand.operand(test.clone()).perhaps());
                    self.visit(env, argument, &demand.perhaps());
                }
                self.visit(env, last, &demand.perhaps());
            }
            ("can", [inner]) => self.visit(env, inner, &demand.operand(Role::Presence).perhaps()),
            ("lookup", [map, key, default @ ..]) => {
                self.index(env, map, key, &demand.perhaps());
                self.index(env, map, key, &demand.operand(Role::Presence));
                default.iter().for_each(|default| self.visit(env, default, &demand.perhaps()));
            }
            ("templatefile", _) => self.template_file(env, call, demand),
            ("templatestring", [text, variables]) => {
                self.template_string((env, text), (env, variables), demand);
            }
            ("jsonencode", [inner]) => match demand.unlisted() {
                it if it.path.first() == Some(&Step::Decoded) => self.visit(env, inner, &it.rest()),
                it if it.is_whole() || it.is_attempt() => self.visit(env, inner, &it),
                it => self.visit(env, inner, &it.derived(name)),
            },
            ("jsondecode" | "yamldecode", [text]) => {
                self.visit(env, text, &demand.within(Step::Decoded));
            }
            ("startswith" | "endswith" | "strcontains", [text, part]) => {
                let part_text = self.known(env, part).text();
                self.key(env, text, part_text.map(|it| vec![Literal::Text(it)]), demand);
                self.visit(env, part, &demand.opaque(name));
            }
            _ if is_in(DERIVING, name) => {
                let wanted = match demand.unlisted() {
                    it if it.is_attempt() => it,
                    it if name == "replace" && it.path.first() == Some(&Step::Decoded) => {
                        return self.text(env, arguments, &it.operand(Role::Derived));
                    }
                    it => it.derived(name),
                };
                self.each_argument(env, call, &wanted);
            }
            _ => self.collection(env, call, demand),
        }
    }

    /// The functions that take a collection apart.
    fn collection(&mut self, env: Env<'_>, call: &Call, demand: &Demand) {
        let (name, list) = (call.name.as_str(), Demand::kind(Kind::List));
        let items = |step| demand.operand(Role::Nullness).within(step);
        let has_items = demand.is_whole() || !demand.path.is_empty();
        let item = Demand { is_exact: false, ..demand.item() };
        let (collection, wanted) = match (name, &call.arguments[..]) {
            (_, [inner, ..])
                if demand.is_attempt() && is_in("length keys values flatten", name) =>
            {
                (inner, vec![demand.clone()])
            }
            ("length", [inner]) => (inner, vec![demand.operand(size_role(&demand.role))]),
            ("keys" | "values" | "flatten", [inner]) => {
                let (step, mut wanted) = match name {
                    "keys" => (Step::Key, vec![Demand::kind(Kind::Map), items(Step::Any)]),
                    "values" => (Step::Any, vec![Demand::kind(Kind::Map), items(Step::Any)]),
                    _ => (Step::Flat, vec![list, items(Step::Flat)]),
                };
                if has_items {
                    wanted.push(item.within(step));
                }
                (inner, wanted)
            }
            ("one", [inner]) => (inner, vec![list, demand.within(Step::Any), items(Step::Any)]),
            ("element", [inner, index]) => {
                self.visit(env, index, &demand.opaque("a lookup").perhaps());
                (inner, vec![list, demand.within(Step::Any).perhaps()])
            }
            ("slice", [inner, bounds @ ..]) => {
                bounds.iter().for_each(|bound| self.visit(env, bound, &demand.opaque(name)));
                (inner, vec![list, demand.reordered().perhaps()])
            }
            ("alltrue" | "anytrue", [inner]) => {
                (inner, vec![list, demand.operand(Role::Truth).within(Step::Any).perhaps()])
            }
            ("contains", [inner, value]) => {
                let sought = match self.known(env, value) {
                    Known::Literal(value) => demand.operand(Role::Equals(value)),
                    _ => demand.opaque(name),
                };
                self.key(env, value, self.known(env, inner).items(), demand);
                (inner, vec![list, sought.within(Step::Any).perhaps()])
            }
            ("join", [separator, inner]) => {
                self.visit(env, separator, &demand.derived(name));
                let text = match &demand.role {
                    role if role.is_deep() => demand.operand(role.clone()),
                    Role::Equals(other) if other.is_blank() => demand.operand(Role::Nullness),
                    Role::Size | Role::Nullness | Role::Presence => demand.operand(Role::Nullness),
                    _ => demand.opaque(name),
                };
                (inner, vec![list, text.within(Step::Any)])
            }
            _ => return self.each_argument(env, call, &demand.opaque(name)),
        };
        wanted.iter().for_each(|wanted| self.visit(env, collection, wanted));
    }

    fn listing(&mut self, env: Env<'_>, call: &Call, demand: &Demand) {
        let mut wanted = demand.reordered();
        match wanted.path.first_mut() {
            Some(key @ Step::Key) if ["toset", "setunion"].contains(&call.name.as_str()) => {
                *key = Step::Any;
            }
            _ => wanted.is_conditional |= call.name == "coalescelist",
        }
        self.each_argument(env, call, &Demand::kind(Kind::List));
        self.each_argument(env, call, &wanted);
        if ["compact", "coalescelist"].contains(&call.name.as_str()) {
            self.each_argument(env, call, &demand.operand(Role::Nullness).within(Step::Any));
        }
    }

    fn each_argument(&mut self, env: Env<'_>, call: &Call, demand: &Demand) {
        for (position, argument) in call.arguments.iter().enumerate() {
            if call.expands && position + 1 == call.arguments.len() {
                self.visit(env, argument, &demand.within(Step::Any));
            } else {
                self.visit(env, argument, demand);
            }
        }
    }

    /// The call is replaced as a whole, so its arguments are not needed.
    fn impure(&mut self, env: Env<'_>, call: &Call, demand: &Demand) {
        let has_effect = match &demand.role {
            Role::Equals(other) => *other != Literal::Null,
            role => role.is_deep(),
        };
        if has_effect && let Some(place) = env.code.source.place(call.offset) {
            let (site, function) = ((env.node.clone(), call.offset), call.name.clone());
            self.slice.impure.push(Reached { site, function, place, demand: demand.clone() });
        }
    }
}

/// The role of a collection whose length has `role`.
fn size_role(role: &Role) -> Role {
    match role {
        Role::Equals(other) if *other == Literal::number(0) => Role::Size,
        Role::Equals(Literal::Null) | Role::Nullness => Role::Exists,
        Role::Among(_) | Role::Flows | Role::Derived => Role::Size,
        _ => Role::Length,
    }
}
