//! Rules on the text of a file and on single instructions.

mod advice;
mod encoding;
mod incompatible_header;
mod invalid_address;
mod invalid_constant;
mod invalid_modifier;
mod invalid_operand;
mod missing_include;
mod non_ascii_comment;
mod parameter_access;
mod raise_header;
pub mod syntax;
mod unknown_instruction;
pub mod unsupported_feature;

pub const RULES: &[&crate::lint::Rule] = &[
    &encoding::RULE,
    &incompatible_header::RULE,
    &invalid_address::RULE,
    &invalid_constant::RULE,
    &invalid_modifier::RULE,
    &invalid_operand::RULE,
    &non_ascii_comment::RULE,
    &parameter_access::RULE,
    &missing_include::RULE,
    &syntax::RULE,
    &unknown_instruction::RULE,
    &unsupported_feature::RULE,
];

/// The help on a warning about what only the manual forbids.
const TOLERATED: &str = "`ptxas` accepts this, but the manual does not";
