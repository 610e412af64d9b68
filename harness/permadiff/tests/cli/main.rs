//! Tests of the `permadiff` command: one module for each feature, in one binary since linking is slow.

mod providers;
mod serve;
mod support;
