//! Templates: `templatefile`, `templatestring` and the `template_file` data source.

use super::{Binding, Demand, Env, Tracer};
use crate::code::{Code, Text};
use crate::program::{Item, Node};
use crate::syntax::{self, Call, Expr};
use crate::usage::Role;

const UNREAD: &str = "a template that cannot be read beforehand";

impl Tracer<'_> {
    pub(super) fn template_file(&mut self, env: Env<'_>, call: &Call, demand: &Demand) {
        let [path, variables] = &call.arguments[..] else { return };
        self.visit(env, path, &demand.opaque("the name of a file"));
        self.visit(env, variables, &Demand::new(Role::Exists));
        let path = self.known(env, path).text();
        let node = path.map(|path| Node::new(&env.code.scope, Item::Template(path.into())));
        let code = node.as_ref().and_then(|node| self.program.code(node));
        let (Some(node), Some(code)) = (node, code) else {
            return self.visit(env, variables, &demand.opaque(UNREAD));
        };
        self.slice.templates.insert((env.node.clone(), call.offset), node.clone());
        self.render(Env { node: &node, code: &code, binding: None }, (env, variables), demand);
    }

    pub(super) fn template_string(
        &mut self,
        (env, template): (Env<'_>, &Expr),
        variables: (Env<'_>, &Expr),
        demand: &Demand,
    ) {
        self.visit(env, template, &demand.operand(Role::Flows));
        self.visit(variables.0, variables.1, &Demand::new(Role::Exists));
        let Some(text) = self.known(env, template).text() else {
            return self.visit(variables.0, variables.1, &demand.opaque(UNREAD));
        };
        // With no place, an impure call in it is not reported, and so stays unknown in the plan.
        let (source, scope) = (Text::default(), env.code.scope.clone());
        let code = Code { source, syntax: syntax::template(&text), scope, owner: None };
        self.render(Env { code: &code, binding: None, ..env }, variables, demand);
    }

    /// The `rendered` attribute of a `template_file`.
    pub(super) fn rendered(&mut self, scope: &[String], owner: &str, demand: &Demand) {
        let [template, variables] = ["template", "vars"].map(|it| Node::argument(scope, owner, it));
        let Some(code) = self.program.code(&template) else {
            return self.ask(Node::attribute(scope, owner, "rendered"), demand.clone());
        };
        self.ask(template.clone(), Demand::new(Role::Exists));
        let Ok(syntax) = &code.syntax else { return };
        let env = Env { node: &template, code: &code, binding: None };
        let Some(given) = self.program.code(&variables) else {
            let none = Expr::Object(Vec::new());
            return self.template_string((env, &syntax.expr), (env, &none), demand);
        };
        self.ask(variables.clone(), Demand::new(Role::Exists));
        if let Ok(values) = &given.syntax {
            let given = Env { node: &variables, code: &given, binding: None };
            self.template_string((env, &syntax.expr), (given, &values.expr), demand);
        }
    }

    fn render(&mut self, template: Env<'_>, (env, variables): (Env<'_>, &Expr), demand: &Demand) {
        let Ok(syntax) = &template.code.syntax else {
            return self.visit(env, variables, &demand.opaque(UNREAD));
        };
        let binding = Binding { name: None, collection: variables, env, outer: None };
        self.visit(Env { binding: Some(&binding), ..template }, &syntax.expr, demand);
    }
}
