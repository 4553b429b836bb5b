//! Rules on headers, declarations, names and calls.

mod conflicting_declaration;
mod duplicate_name;
mod invalid_alias;
mod invalid_call;
mod invalid_debug_info;
pub(super) mod invalid_declaration;
mod invalid_directive;
mod invalid_header;
mod invalid_initializer;
mod invalid_target_list;
mod mixed_cta_group;
mod narrow_address;
mod newer_version;
mod phrases;
mod places;
mod pragmas;
mod prototypes;
mod register_limit;
mod space_limit;
mod undeclared_advice;
mod undeclared_name;
mod undefined_function;
pub(super) mod unresolved_extern;
pub mod unsupported_directive;

pub const RULES: &[&crate::lint::Rule] = &[
    &conflicting_declaration::RULE,
    &duplicate_name::RULE,
    &invalid_alias::RULE,
    &invalid_call::RULE,
    &invalid_debug_info::RULE,
    &invalid_declaration::RULE,
    &invalid_directive::RULE,
    &invalid_header::RULE,
    &invalid_initializer::RULE,
    &invalid_target_list::RULE,
    &mixed_cta_group::RULE,
    &narrow_address::RULE,
    &newer_version::RULE,
    &register_limit::RULE,
    &space_limit::RULE,
    &undeclared_name::RULE,
    &undefined_function::RULE,
    &unresolved_extern::RULE,
    &unsupported_directive::RULE,
];
