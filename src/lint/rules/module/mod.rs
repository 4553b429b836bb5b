//! Rules on headers, declarations, names and calls.

mod duplicate_name;
mod invalid_header;
mod newer_version;
mod undeclared_name;

pub const RULES: &[&crate::lint::Rule] =
    &[&duplicate_name::RULE, &invalid_header::RULE, &newer_version::RULE, &undeclared_name::RULE];
