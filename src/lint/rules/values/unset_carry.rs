use crate::ir::Inst;
use crate::isa::Effects;
use crate::lint::rules::prelude::*;

pub const RULE: Rule = Rule {
    name: "unset-carry",
    group: Group::Correctness,
    summary: "The carry flag is read where it has not been set, or after a call.",
    explanation: "\
`addc`, `subc` and `madc` read the carry flag, which only an instruction with `.cc` sets. The flag \
is undefined when a function starts and is not kept across a call, so a chain of carries has to \
start with `.cc` on every path, and end before the next call.",
    bad: "add.u32 %r1, %r1, %r3;\naddc.u32 %r2, %r2, %r4;\n",
    good: "add.cc.u32 %r1, %r1, %r3;\naddc.u32 %r2, %r2, %r4;\n",
    checks: &[Check::Function(check)],
};

/// The flag on the worst path.
#[derive(Clone, Copy)]
enum Carry<'a> {
    Set,
    Unset,
    LostIn(Inst<'a>),
}

impl<'a> Carry<'a> {
    /// A guarded write counts, since the read may have the same guard. So does a read, since it is
    /// reported.
    fn pass(&mut self, instruction: Inst<'a>) {
        let effects = instruction.effects();
        if effects.intersects(Effects::CARRY_OUT | Effects::CARRY_IN) {
            *self = Self::Set;
        } else if effects.contains(Effects::CALL) && matches!(self, Self::Set) {
            *self = Self::LostIn(instruction);
        }
    }

    fn join(&mut self, other: &Self) -> bool {
        let is_worse = matches!(self, Self::Set) && !matches!(other, Self::Set);
        if is_worse {
            *self = *other;
        }
        is_worse
    }
}

fn check(context: &FunctionContext, report: &mut Report) {
    let reads_carry = || context.body.has(|it| it.effects.contains(Effects::CARRY_IN));
    let Some(ir) = reads_carry().then(|| context.analysis()).flatten().map(|it| &it.ir) else {
        return;
    };
    let states = ir.cfg.forward(
        Carry::Unset,
        |block, carry| ir.insts_in(block).for_each(|it| carry.pass(it)),
        Carry::join,
    );
    for block in ir.cfg.blocks() {
        let Some(mut carry) = states[block as usize] else { continue };
        for instruction in ir.insts_in(block) {
            if instruction.effects().contains(Effects::CARRY_IN) && !matches!(carry, Carry::Set) {
                describe(context, instruction, carry, report);
            }
            carry.pass(instruction);
        }
    }
}

#[cold]
fn describe(context: &FunctionContext, read: Inst, carry: Carry, report: &mut Report) {
    let span = read.mnemonic_span(context.module.source);
    let name = context.code(span);
    if let Carry::LostIn(call) = carry {
        report
            .warning(span, format!("{name} reads the carry flag after a call, which loses it"))
            .label(call.span(), "the flag is lost here")
            .help("finish the chain before the call, or keep the carry in a register");
    } else {
        report
            .warning(span, format!("{name} reads the carry flag on a path that has not set it"))
            .help("start the chain with `add.cc`, `sub.cc` or `mad.lo.cc`");
    }
}
