//! Rules on inline assembly, in whatever host. The name of each starts with `asm-`.

mod address_width;
mod constraint;
mod early_clobber;
mod invalid_escape;
mod memory_use;
mod missing_clobber;
mod missing_operand;
mod missing_volatile;
mod narrow_address;
mod partial_instruction;
mod repeated_element;
mod split_carry;
mod unescaped_percent;
mod unscoped_name;
mod unused_operand;
mod unwritten_output;
mod written_input;

pub const RULES: &[&crate::lint::Rule] = &[
    &address_width::RULE,
    &constraint::RULE,
    &early_clobber::RULE,
    &invalid_escape::RULE,
    &missing_clobber::RULE,
    &missing_operand::RULE,
    &missing_volatile::RULE,
    &narrow_address::RULE,
    &partial_instruction::RULE,
    &repeated_element::RULE,
    &split_carry::RULE,
    &unescaped_percent::RULE,
    &unscoped_name::RULE,
    &unused_operand::RULE,
    &unwritten_output::RULE,
    &written_input::RULE,
];
