//! Writes the part of a slice that lies in one module.

use super::{CHECKED, File, called, is_secret};
use crate::code::{Text, literal};
use crate::program::{Item, Node, Repeat};
use crate::rewrite::{Rewriter, alias};
use permadiff_hcl::write::quoted;

pub(super) struct Writer<'a> {
    pub(super) rewriter: &'a Rewriter<'a>,
    pub(super) scope: &'a [String],
    pub(super) file: File,
}

impl<'a> Writer<'a> {
    fn nodes(&self, scope: &[String]) -> Vec<&'a Node> {
        self.rewriter.case.slice.nodes.iter().filter(|node| node.scope == scope).collect()
    }

    pub(super) fn module(&mut self) {
        let program = self.rewriter.program;
        for node in self.nodes(self.scope) {
            match &node.item {
                Item::Variable(name) => self.variable(node, name),
                Item::Local(name) => {
                    self.file.push("locals {\n");
                    self.assign(name, node);
                    self.file.push("}\n");
                }
                Item::Output(name) => {
                    self.file.push(&format!("output {} {{\n", quoted(name)));
                    self.assign("value", node);
                    let output = program.module(self.scope).and_then(|it| it.outputs.get(name));
                    self.file.copy(output, &["sensitive"]);
                    self.file.push("}\n");
                }
                Item::Repetition(owner) => match called(program, self.scope, owner) {
                    Some(called) => self.call(owner, &called),
                    None => self.resource(owner),
                },
                _ => {}
            }
        }
    }

    /// In the root module, and where a value is made up, the value becomes the default.
    fn variable(&mut self, node: &Node, name: &str) {
        let variable = self.rewriter.program.variable(self.scope, name);
        self.file.push(&format!("variable {} {{\n", quoted(name)));
        self.file.copy(variable, &["type", "sensitive"]);
        let is_given = self.rewriter.program.code(node).is_some_and(|code| {
            let is_null = code.source.text.trim_matches(['(', ')', '\n']) == "null";
            let nullable = variable.and_then(|it| it.attribute("nullable")?.value.as_bool());
            self.scope.is_empty() && !(is_null && nullable == Some(false))
        });
        if is_given || self.rewriter.case.values.contains_key(node) {
            self.assign("default", node);
        } else {
            self.file.copy(variable, &["default", "nullable"]);
        }
        self.file.push("}\n");
    }

    fn call(&mut self, owner: &str, called: &[String]) {
        let name = owner.trim_start_matches("module.");
        self.file.push(&format!("module {} {{\nsource = \"./{}\"\n", quoted(name), alias(name)));
        self.repetition(owner);
        for node in self.nodes(called) {
            if let Item::Variable(name) = &node.item
                && self.rewriter.program.code(node).is_some_and(|code| code.scope == self.scope)
            {
                self.assign(name, node);
            }
        }
        self.file.push("}\n");
    }

    fn resource(&mut self, owner: &str) {
        let case = self.rewriter.case;
        let (mut attributes, mut arguments) = (Vec::new(), Vec::new());
        for node in self.nodes(self.scope) {
            match &node.item {
                Item::Attribute { owner: of, name } if of == owner => attributes.push((name, node)),
                Item::Argument { owner: of, name } if of == owner => arguments.push((name, node)),
                _ => {}
            }
        }
        let name = alias(owner);
        let mut value = "r.input".to_owned();
        if (case.scope, case.owner) == (self.scope, owner) {
            self.terraform_data(CHECKED, owner, &arguments);
        } else if !arguments.is_empty() {
            // Only a `template_file` is asked for its arguments. Its variables are all texts.
            attributes.retain(|(name, _)| !arguments.iter().any(|(other, _)| other == name));
            let has_variables = arguments.iter().any(|(name, _)| *name == "vars");
            let variables = if has_variables { "r.input.vars" } else { "{}" };
            let variables = format!("{{ for k, v in {variables} : k => tostring(v) }}");
            let rendered = format!("templatestring(r.input.template, {variables})");
            value = format!("merge(r.input, {{ rendered = {rendered} }})");
            attributes.extend(arguments);
        }
        let instances = format!("terraform_data.{name}");
        let value = match self.terraform_data(&name, owner, &attributes) {
            Some(Repeat::Count) => format!("[for r in {instances} : {value}]"),
            Some(Repeat::ForEach) => format!("{{ for k, r in {instances} : k => {value} }}"),
            Some(Repeat::Enabled) => format!("one([for r in {instances} : {value}])"),
            None => format!("[for r in [{instances}] : {value}][0]"),
        };
        let place = self.rewriter.program.block(self.scope, owner).map(|block| block.place());
        let text = Text::expression(&value, place);
        self.file.push(&format!("locals {{\n{name} = "));
        self.file.code(&text.text, &text);
        self.file.push("\n}\n");
    }

    fn terraform_data(
        &mut self,
        name: &str,
        owner: &str,
        input: &[(&String, &Node)],
    ) -> Option<Repeat> {
        self.file.push(&format!("resource \"terraform_data\" \"{name}\" {{\n"));
        let repeat = self.repetition(owner);
        self.file.push("input = {\n");
        for (name, node) in input {
            let is_written = self.rewriter.program.code(node).is_some();
            let marks =
                is_secret(owner, name) && is_written && matches!(node.item, Item::Attribute { .. });
            self.file.push(&format!(
                "{} = {}(",
                quoted(name),
                if marks { "sensitive" } else { "" }
            ));
            self.value(node);
            self.file.push(")\n");
        }
        self.file.push("}\n}\n");
        repeat
    }

    fn repetition(&mut self, owner: &str) -> Option<Repeat> {
        let repeat = self.rewriter.program.repeat(self.scope, owner)?;
        let (start, end) = match repeat {
            // A marker where it has no effect must not become billions of instances.
            Repeat::Count => ("count = [for n in [", "] : n > 1000000 ? 1 : n][0]\n"),
            Repeat::ForEach => ("for_each = ", "\n"),
            Repeat::Enabled if owner.starts_with("module.") => ("lifecycle {\nenabled = ", "\n}\n"),
            Repeat::Enabled => ("count = ", " ? 1 : 0\n"),
        };
        self.file.push(start);
        self.value(&Node::repetition(self.scope, owner));
        self.file.push(end);
        Some(repeat)
    }

    fn assign(&mut self, name: &str, node: &Node) {
        self.file.push(&format!("{name} = "));
        self.value(node);
        self.file.push("\n");
    }

    fn value(&mut self, node: &Node) {
        let made_up = self.rewriter.case.values.get(node).map(literal);
        match (self.rewriter.program.code(node), made_up) {
            (Some(code), None) => self.file.code(&self.rewriter.text(node, &code), &code.source),
            (Some(code), Some(fallback)) => {
                self.file.push("[for v in [");
                self.file.code(&self.rewriter.text(node, &code), &code.source);
                self.file.push(&format!("] : [v, {fallback}][v == null ? 1 : 0]][0]"));
            }
            (None, made_up) => self.file.push(made_up.as_deref().unwrap_or("null")),
        }
    }
}
