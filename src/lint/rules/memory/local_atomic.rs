use crate::ir::{Memory, Operation};
use crate::isa::{Effects, StateSpace};
use crate::lint::rules::prelude::*;

pub const RULE: Rule = Rule {
    name: "local-atomic",
    group: Group::Correctness,
    summary: "An atomic operation on local memory.",
    explanation: "\
`atom` and `red` work only on global and shared memory. Through a generic address of the thread's \
stack they assemble, and then fault. The usual cause is an atomic on a copy of the data.",
    bad: "\
.local .align 4 .b32 count;
cvta.local.u64 %rd2, count;
red.add.u32 [%rd2], 1;
",
    good: "\
.local .align 4 .b32 count;
cvta.local.u64 %rd2, count;
st.u32 [%rd2], 1;
",
    checks: &[Check::Function(check)],
};

fn check(context: &FunctionContext, report: &mut Report) {
    let Some(analysis) =
        context.local_analysis().filter(|it| it.ir.effects.contains(Effects::ATOMIC))
    else {
        return;
    };
    // Code that asks where an address points has an arm for local memory.
    if analysis.ir.has(|it| it == Operation::IsInSpace(StateSpace::Local)) {
        return;
    }
    for (access, address) in analysis.addresses().filter(|it| it.0.memory == Memory::Generic) {
        let inst = analysis.ir.inst(access.instruction);
        if inst.effects().contains(Effects::ATOMIC)
            && address.pointer.space() == Some(StateSpace::Local)
        {
            report
                .warning(access.span, format!("this is an address of local memory, where `{}` is not defined", inst.semantics().name))
                .help("no other thread sees local memory, so load, compute and store; or pass the address of the shared or global data");
        }
    }
}
