//! What memory an instruction may touch, as far as its mnemonic tells.

use crate::flow::state_space;
use crate::isa::{Decoded, Effects, Op, StateSpace};

/// Whether an instruction may touch shared memory, an mbarrier included.
pub fn may_touch_shared(decoded: &Decoded) -> bool {
    let space = match decoded.op {
        Op::Ld(it) => it.space,
        Op::St(it) => it.space,
        _ => None,
    };
    touches_memory(decoded) && space.is_none_or(|it| state_space(it) == StateSpace::Shared)
}

pub fn touches_memory(decoded: &Decoded) -> bool {
    decoded.effects.intersects(Effects::LOAD.union(Effects::STORE)) || is_on_mbarrier(&decoded.op)
}

pub fn takes_descriptors(op: &Op) -> bool {
    matches!(op, Op::WgmmaMmaAsync(_) | Op::Tcgen05Mma(_) | Op::Tcgen05MmaWs(_) | Op::Tcgen05Cp(_))
}

/// Whether its only address is that of an mbarrier.
pub fn is_on_mbarrier(op: &Op) -> bool {
    matches!(
        op,
        Op::MbarrierInit(_)
            | Op::MbarrierInval(_)
            | Op::MbarrierExpectTx(_)
            | Op::MbarrierCompleteTx(_)
            | Op::MbarrierArrive(_)
            | Op::MbarrierArriveDrop(_)
            | Op::MbarrierTestWait(_)
            | Op::MbarrierTryWait(_)
            | Op::CpAsyncMbarrierArrive(_)
            | Op::Tcgen05Commit(_)
    )
}

/// Whether it may name an mbarrier.
pub fn may_signal(decoded: &Decoded) -> bool {
    let is_copy = decoded.effects.contains(Effects::ASYNC | Effects::STORE)
        && !matches!(decoded.op, Op::CpAsync(_))
        && !takes_descriptors(&decoded.op);
    is_copy || is_on_mbarrier(&decoded.op)
}
