use crate::analysis::run::{AccessKind, FaultKind, Latency, WARP};
use crate::lint::evidence::Evidence;
use crate::lint::rules::prelude::*;

pub const RULE: Rule = Rule {
    name: "shared-race",
    group: Group::Correctness,
    summary: "Two threads access the same shared memory, one of them writes, and nothing orders them.",
    explanation: "\
A thread may run any distance ahead of another until a barrier stops it, even within a warp. So \
which access comes first is left to chance. The usual causes are a missing barrier between filling \
a tile and reading it, or between reading it and filling it again in the next pass of a loop.

The rule runs one block of the kernel, and names two threads that collide. Stores that may be of \
the same value, and `volatile` exchanges within a warp, are not reported.",
    bad: "\
.shared .align 4 .b32 total;
mov.u32 %r1, %tid.x;
setp.eq.u32 %p1, %r1, 0;
@%p1 st.shared.u32 [total], 7;
ld.shared.u32 %r2, [total];
st.global.u32 [%rd1], %r2;
",
    good: "\
.shared .align 4 .b32 total;
mov.u32 %r1, %tid.x;
setp.eq.u32 %p1, %r1, 0;
@%p1 st.shared.u32 [total], 7;
bar.sync 0;
ld.shared.u32 %r2, [total];
st.global.u32 [%rd1], %r2;
",
    checks: &[Check::Function(|context, report| check(context, false, report))],
};

fn verb(kind: AccessKind) -> &'static str {
    match kind {
        AccessKind::Read => "reads",
        AccessKind::Write => "writes",
        AccessKind::Atomic => "atomically updates",
    }
}

/// Reports either the first race that shipped code gets away with, or the others.
pub(super) fn check(context: &FunctionContext, latent: bool, report: &mut Report) {
    let is_wanted = |it: &Evidence| matches!(it.kind, FaultKind::Race { latency, .. } if latency.is_some() == latent);
    for it in context.evidence().filter(is_wanted).take(if latent { 1 } else { usize::MAX }) {
        let (FaultKind::Race { earlier, later, is_after_wait, latency }, Some(other)) =
            (it.kind, it.fault.other)
        else {
            continue;
        };
        let (at, rival) = (it.fault.at, it.thread(other));
        let message = format!(
            "{} {} {} while {rival} {} it",
            it.own_thread(),
            verb(later),
            it.place(),
            verb(earlier)
        );
        let message = match latency {
            Some(Latency::InStep) => message + ", unless the two stay in step",
            Some(Latency::SmallGrid) => {
                message + ", if the grid is too small to cover the input at once"
            }
            None => message,
        };
        let finding = it.warn(report, it.address(at.inst), message);
        let is_next_pass = (it.inst().block(), at.inst)
            < (it.ir.inst(other.inst).block(), other.inst)
            && it
                .ir
                .cfg
                .loops_around(it.inst().block())
                .any(|all| all.contains(&it.ir.inst(other.inst).block()));
        if other.inst == at.inst && earlier == later {
            finding.help("let one thread store, give each its own address, or put a barrier between the passes");
            continue;
        }
        let when = if is_next_pass { ", in the pass before" } else { "" };
        finding.label(it.address(other.inst), format!("{rival} {} it here{when}", verb(earlier)));
        let barrier = match at.thread / WARP == other.thread / WARP {
            true => "`bar.warp.sync` (`__syncwarp()`) or a barrier",
            false => "a barrier (`bar.sync`, `__syncthreads()`)",
        };
        finding.help(match (is_after_wait, is_next_pass) {
            (true, _) => {
                format!("a thread waits only for its own copies, so put {barrier} after the wait")
            }
            (_, true) => format!("put {barrier} at the end of the loop, or before this access"),
            _ => format!("put {barrier} between the two, where every thread passes"),
        });
    }
}
