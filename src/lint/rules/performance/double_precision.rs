use super::and_more;
use crate::isa::modifier::Type;
use crate::isa::{Decoded, Effects, Op};
use crate::lint::rules::prelude::*;

pub const RULE: Rule = Rule {
    name: "double-precision",
    group: Group::Performance,
    summary: "A function that computes in `.f64`.",
    explanation: "\
Most GPUs outside the data centre run `.f64` arithmetic 32 or 64 times slower than `.f32`. It often \
gets in by accident, through a literal without a suffix or a call of `sqrt` for `sqrtf`. A function \
is reported once, at the first such instruction. Loading, storing and moving the values is not \
counted.",
    bad: "cvt.f64.f32 %fd1, %f1;\nmul.f64 %fd2, %fd1, 0.5;\ncvt.rn.f32.f64 %f2, %fd2;\n",
    good: "mul.f32 %f2, %f1, 0.5;\n",
    checks: &[Check::Function(check)],
};

fn computes_in_double(decoded: &Decoded) -> bool {
    let only_moves = matches!(decoded.op, Op::Mov(_) | Op::Selp(_) | Op::Slct(_));
    let mut operands = decoded.signatures.iter().flat_map(|it| &it.operands);
    let accesses_memory = decoded.effects.intersects(Effects::LOAD | Effects::STORE);
    !only_moves && !accesses_memory && operands.any(|it| it.ty == Some(Type::F64.modifier()))
}

fn check(context: &FunctionContext, report: &mut Report) {
    let mut found =
        context.body.select(|it| it.decoded.as_ref().filter(|it| computes_in_double(it)));
    let Some((first, _)) = found.next() else { return };
    let span = first.mnemonic_span(context.module.source);
    let others = and_more(found.count(), "instruction");
    report
        .warning(span, format!("{} runs in double precision{others}", context.code(span)))
        .help("use `.f32` where its precision is enough");
}
