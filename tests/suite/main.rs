//! The tests of the library and the command line, in one binary so that they link once.

mod advice;
mod cli;
mod compare;
mod fixes;
mod format_fixtures;
mod generated;
mod inline_asm;
mod instructions;
mod invariants;
mod large_functions;
mod limits;
mod lint_fixtures;
mod lsp;
mod module_help;
mod non_ascii;
mod programs;
mod properties;
mod register_pressure;
mod repeats;
mod requires;
mod rule_examples;
mod saved_files;
mod support;
mod suppression;
mod view;
