//! The tests of the library and the command line, in one binary so that they link once.

mod lint_fixtures;
mod rule_examples;
mod support;
