use crate::ast::{Operand, OperandKind};
use crate::lint::rules::prelude::*;

pub const RULE: Rule = Rule {
    name: "asm-repeated-element",
    group: Group::Correctness,
    summary: "A vector of consecutive elements in which one stands twice, in the place of another.",
    explanation: "\
The fragments of `mma` and other vectors are bound one element at a time, and a slip in a long list \
is hard to see. This reports a vector of four or more operands that counts through one array, or \
through names such as `a0` to `a3`, but for one that repeats another.",
    bad: "asm(\"st.v4.u32 [%0], {%1, %2, %3, %4};\" : : \"l\"(p), \"r\"(a[0]), \"r\"(a[1]), \"r\"(a[3]), \"r\"(a[3]));\n",
    good: "asm(\"st.v4.u32 [%0], {%1, %2, %3, %4};\" : : \"l\"(p), \"r\"(a[0]), \"r\"(a[1]), \"r\"(a[2]), \"r\"(a[3]));\n",
    checks: &[Check::Asm(check)],
};

/// In a shorter vector, a repeat is as likely to be a broadcast.
const SHORTEST: usize = 4;

fn check(context: &AsmContext, report: &mut Report) {
    if context.statement.operands.iter().filter(|it| it.element.is_some()).count() < SHORTEST - 1 {
        return;
    }
    let operands = context.body.instructions().flat_map(|it| it.operands());
    for vector in operands.filter(|it| it.kind() == OperandKind::Vector) {
        check_vector(context, report, vector);
    }
}

fn check_vector(context: &AsmContext, report: &mut Report, vector: Operand) -> Option<()> {
    let bound = vector.parts().map(|part| {
        let operand = context.operand_at(part.span())?;
        Some((part, operand, operand.element?))
    });
    let bound: Vec<_> = bound.collect::<Option<_>>().filter(|it: &Vec<_>| it.len() >= SHORTEST)?;
    bound.iter().all(|it| it.2.row == bound[0].2.row).then_some(())?;
    // The index that each implies for the first. Of the first three, two are right.
    let first = |position: usize| bound[position].2.index.wrapping_sub(position);
    let agreed = if first(0) == first(1) { first(0) } else { first(2) };
    let mut strays = (0..bound.len()).filter(|&position| first(position) != agreed);
    let stray = strays.next().filter(|_| strays.next().is_none())?;
    let ((part, operand, element), meant) = (bound[stray], agreed.checked_add(stray)?);
    let twin = element.index.checked_sub(agreed).and_then(|position| bound.get(position))?;
    let message =
        format!("this vector has element {} twice, and element {meant} not at all", element.index);
    let is_same_operand = std::ptr::eq(twin.1, operand);
    let span = if is_same_operand { context.locate(part.span()) } else { operand.span };
    report.warning(span, message).label(twin.1.span, "it is also bound here");
    Some(())
}
