//! Tests of the `permadiff` command: one module for each feature, in one binary since linking is slow.

mod backends;
mod bisect;
mod check;
mod compare;
mod discovery;
mod fuzz;
mod kills;
mod layers;
mod model;
mod output_folder;
mod postgresql;
mod providers;
mod released;
mod reports;
mod repro;
mod run;
mod serve;
mod servers;
mod shortcuts;
mod support;
mod terminal;
