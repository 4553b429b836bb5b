use crate::inline_asm::takes;
use crate::isa::tables::is_opcode;
use crate::lint::rules::prelude::*;
use crate::source::Span;

pub const RULE: Rule = Rule {
    name: "asm-partial-instruction",
    group: Group::Spec,
    summary: "A wrong word in a mnemonic of which other parts are not known.",
    explanation: "\
A macro, a field of an f-string or a spliced constant may give a part of a mnemonic, and then the \
instruction cannot be decoded. Whatever that part is, the opcode must exist, and each modifier that \
is written out must be one that the opcode takes.",
    bad: "asm(\"{ .reg .b32 t; mov.b32 t, 0; st.globl.\" TYPE \" [%0], t; }\" : : \"l\"(p));\n",
    good: "asm(\"{ .reg .b32 t; mov.b32 t, 0; st.global.\" TYPE \" [%0], t; }\" : : \"l\"(p));\n",
    checks: &[Check::Asm(check)],
};

fn check(context: &AsmContext, report: &mut Report) {
    for &mnemonic in &context.template.outline.partial_mnemonics {
        let (text, mut at) = (String::from_utf8_lossy(context.text(mnemonic)), mnemonic.start);
        let mut words = text.split('.').map(|word| {
            let span = Span::new(at, at + word.len() as u32);
            at = span.end + 1;
            (word, span)
        });
        let Some((opcode, span)) = words.next() else { continue };
        let is_known = |span| context.template.holes_in(span).is_empty();
        if !is_known(span) {
            continue;
        } else if !is_opcode(opcode.as_bytes()) {
            report.error(context.locate(span), format!("unknown instruction `{opcode}`"));
        } else if let Some((word, span)) = words.find(|it| is_known(it.1) && !takes(opcode, it.0)) {
            let span = context.locate(Span::new(span.start - 1, span.end));
            report.error(span, format!("no form of `{opcode}` takes `.{word}`"));
        }
    }
}
