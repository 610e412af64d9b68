//! Which resources refer to which, and the order that follows from that.

use crate::module::Module;
use crate::reference::leading_names;
use crate::resource::Resource;
use crate::text::Problem;
use hcl_edit::expr::Traversal;
use hcl_edit::visit::{Visit, visit_traversal};
use std::collections::BTreeSet;

impl Resource<'_> {
    /// The addresses of the resources that it refers to, itself or through locals.
    pub fn dependencies(&self) -> BTreeSet<String> {
        let module = self.module;
        let in_locals = module.names_in_locals.get_or_init(|| {
            let locals = module.locals.iter().map(|(name, local)| {
                (format!("local.{name}"), Names::of(|names| names.visit_expr(&local.node)))
            });
            locals.collect()
        });
        let own = Names::of(|names| names.visit_body(&self.block.node.body));
        let (mut pending, mut seen) = (Vec::from_iter(&own), BTreeSet::new());
        while let Some(name) = pending.pop() {
            if seen.insert(name) {
                pending.extend(in_locals.get(name).into_iter().flatten());
            }
        }
        seen.into_iter().filter(|name| module.resource(name).is_some()).cloned().collect()
    }
}

impl Module {
    /// The managed resources, each after all that it depends on. The order is that of going through
    /// the files again and again, and taking each resource that is ready.
    pub fn in_order(&self) -> Result<Vec<Resource<'_>>, Problem> {
        let resources = Vec::from_iter(self.resources());
        let (mut unmet, mut dependents) = (Vec::new(), vec![Vec::new(); resources.len()]);
        for (index, resource) in resources.iter().enumerate() {
            let needs = resource.dependencies();
            unmet.push(needs.len());
            needs.iter().for_each(|address| dependents[self.addresses[address]].push(index));
        }
        let mut ready = BTreeSet::from_iter((0..resources.len()).filter(|it| unmet[*it] == 0));
        let (mut ordered, mut last) = (Vec::new(), 0);
        while let Some(&next) = ready.range(last..).next().or(ready.first()) {
            ready.remove(&next);
            ordered.push(resources[next]);
            for &dependent in &dependents[next] {
                unmet[dependent] -= 1;
                if unmet[dependent] == 0 {
                    ready.insert(dependent);
                }
            }
            last = next;
        }
        let Some(stuck) = unmet.iter().position(|count| *count > 0) else { return Ok(ordered) };
        let cause = format!("{} depends on a cycle of references", resources[stuck].address());
        Err(resources[stuck].problem(&[], cause))
    }
}

/// Collects the first two names of every reference.
struct Names(BTreeSet<String>);

impl Names {
    fn of(visit: impl FnOnce(&mut Self)) -> BTreeSet<String> {
        let mut names = Self(BTreeSet::new());
        visit(&mut names);
        names.0
    }
}

impl Visit for Names {
    fn visit_traversal(&mut self, traversal: &Traversal) {
        if let [root, name, ..] = leading_names(traversal)[..] {
            self.0.insert(format!("{root}.{name}"));
        }
        visit_traversal(self, traversal);
    }
}
