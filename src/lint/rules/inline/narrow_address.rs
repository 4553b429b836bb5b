use super::address_width::narrow_addresses;
use crate::lint::rules::prelude::*;

pub const RULE: Rule = Rule {
    name: "asm-narrow-address",
    group: Group::Suspicious,
    summary: "A 32-bit offset where an instruction for `sm_90` or later takes a generic address.",
    explanation: "\
Without `.shared`, the manual asks for a generic address of 64 bits. `ptxas` takes an offset into \
shared memory all the same, and code that ships relies on it, but nothing promises that. Name the \
state space.",
    bad: "asm volatile(\"stmatrix.sync.aligned.m8n8.x1.b16 [%0], {%1};\" : : \"r\"(row), \"r\"(x));\n",
    good: "asm volatile(\"stmatrix.sync.aligned.m8n8.x1.shared.b16 [%0], {%1};\" : : \"r\"(row), \"r\"(x));\n",
    checks: &[Check::Asm(|context, report| narrow_addresses(context, report, true))],
};
