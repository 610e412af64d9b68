//! The locals and variables that are the same in every evaluation of a module.
//!
//! Each resource is evaluated by itself, and would otherwise work out again a large map that all
//! of them use.

use crate::evaluator::MAX_BYTES;
use crate::value::Value;
use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

/// Values that took nothing from a scope and hold nothing sensitive, by address.
#[derive(Debug, Default)]
pub(crate) struct Constants {
    values: RefCell<HashMap<String, Rc<Value>>>,
    bytes: Cell<usize>,
}

impl Constants {
    pub(crate) fn get(&self, address: &str) -> Option<Rc<Value>> {
        self.values.borrow().get(address).cloned()
    }

    /// Keeps `value`, as long as all of them fit in the limit of one evaluation.
    pub(crate) fn keep(&self, address: &str, value: &Rc<Value>) {
        self.bytes.set(self.bytes.get().saturating_add(value.measure().0));
        if self.bytes.get() <= MAX_BYTES {
            self.values.borrow_mut().insert(address.to_owned(), Rc::clone(value));
        }
    }
}
