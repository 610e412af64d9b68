//! The values that a configuration marks as sensitive, even where it cannot be evaluated whole.

use crate::evaluator::{Evaluator, Files, Frame, Scope};
use crate::module::Module;
use crate::value::Value;
use std::collections::BTreeMap;

impl Module {
    /// The sensitive variables, and what each argument of a resource marks or derives from them.
    pub fn sensitive_values(&self, files: &dyn Files) -> Vec<Value> {
        let scope = Scope { files, resources: &BTreeMap::new(), stand_in: &|_| Value::Unknown };
        let mut evaluator = Evaluator::new(self, scope);
        // What has been marked before an error stays marked, so the errors do not matter.
        for variable in self.variables.values() {
            let _ = evaluator.variable(variable);
        }
        for resource in self.resources() {
            let (frame, body) = (Frame::new(&resource.block.source), &resource.block.node.body);
            for attribute in body.attributes() {
                let _ = evaluator.evaluate(&attribute.value, &frame);
            }
        }
        evaluator.sensitive
    }
}
