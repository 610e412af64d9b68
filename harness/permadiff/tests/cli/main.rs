//! Tests of the `permadiff` command: one module for each feature, in one binary since linking is slow.

mod backends;
mod check;
mod compare;
mod discovery;
mod fuzz;
mod model;
mod providers;
mod reports;
mod run;
mod serve;
mod support;
