//! What a run can find, as plain data. The rules word it.

use super::record::Precision;
use crate::ir::{InstId, Queue, VariableId};
use crate::source::Span;

/// One thread at one instruction.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Event {
    pub inst: InstId,
    pub thread: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Fault {
    pub kind: FaultKind,
    pub at: Event,
    /// The earlier event that it conflicts with, or that explains it.
    pub other: Option<Event>,
    /// The variable, and the offset in it.
    pub location: Option<(VariableId, i64)>,
    /// The operand, if the fault is about a register.
    pub register: Option<Span>,
    /// How sure its addresses are.
    pub(super) precision: Precision,
    /// Whether both accesses of a race are made as they are whatever the parameters and the data.
    pub(super) needs_no_guess: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum AccessKind {
    Read,
    Write,
    Atomic,
}

/// Why a race may never show.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Latency {
    /// The two are lanes of one warp, and it does no harm while they stay in step.
    InStep,
    /// It takes a second pass of a loop over the grid, which a large enough grid never makes.
    SmallGrid,
}

/// The threads that have to run an instruction together.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Party {
    Block,
    Warpgroup,
    Warp,
    /// Those of its member mask.
    Members,
}

/// How far asynchronous work had come.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Progress {
    /// There is none for a copy that signals an mbarrier.
    pub queue: Option<Queue>,
    pub is_committed: bool,
    /// A commit or a wait of the wrong queue.
    pub stray: Option<InstId>,
    pub missed_by: Option<InstId>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FaultKind {
    Race {
        earlier: AccessKind,
        later: AccessKind,
        is_after_wait: bool,
        latency: Option<Latency>,
    },
    /// Memory or a register is touched while the work at `other` may be pending.
    Pending {
        progress: Progress,
        writes: bool,
    },
    /// The kernel ends with the work pending.
    LeftPending(Progress),
    /// The asynchronous proxy reads what the store at `other` wrote, with no fence between.
    Unfenced,
    StaleLoad,
    Overrun {
        size: u32,
        is_conditional: bool,
    },
    Misaligned {
        alignment: u32,
    },
    Unwritten,
    /// The thread of `other` does not come, because of the condition there.
    Diverged {
        party: Party,
        present: u32,
        absent: u32,
        is_fatal: bool,
    },
    /// It depends on the condition at `other`, which may differ between the threads.
    MayDiverge(Party),
    OutsideMask {
        outside: u32,
        present: u32,
    },
    /// Fewer threads come to a barrier than it waits for. `other` is where some of the rest wait.
    BarrierStuck {
        barrier: u32,
        expected: usize,
        arrived: usize,
    },
    BarrierOverfull {
        barrier: u32,
        expected: usize,
        arrived: usize,
    },
    BarrierCountsDiffer {
        barrier: u32,
        counts: [usize; 2],
    },
    ArrivesTwice {
        barrier: u32,
    },
    MbarrierUnset {
        is_invalidated: bool,
    },
    /// `other` is the `mbarrier.init`.
    MbarrierStuck {
        phase: u32,
        expected: i64,
        arrived: i64,
    },
    MbarrierOverfull {
        expected: i64,
        arrived: i64,
    },
    ByteCount {
        expected: i64,
        delivered: Delivered,
    },
    RegistersShort {
        asked: u64,
        available: u64,
    },
    /// `other` is what has to be fenced off. Without it, there has been no fence at all.
    MissingWarpgroupFence,
    TensorLeak {
        allocated: u64,
        freed: u64,
    },
    TensorUnallocated(Unallocated),
    /// Another warp overwrites tensor memory that the load at `other` may still be reading.
    TensorReleasedEarly,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Delivered {
    Exactly(i64),
    AtMost(i64),
    /// The same tensor maps are expected to deliver this much at `other`.
    Elsewhere(i64),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Unallocated {
    Never,
    Freed,
    Relinquished,
    Excess { allocated: u64, freed: u64 },
}

impl Fault {
    pub(super) fn new(kind: FaultKind, inst: InstId, thread: usize) -> Self {
        Self {
            kind,
            at: Event { inst, thread },
            other: None,
            location: None,
            register: None,
            precision: Precision::Exact,
            needs_no_guess: false,
        }
    }

    pub(super) fn with(self, inst: InstId, thread: usize) -> Self {
        Self { other: Some(Event { inst, thread }), ..self }
    }

    pub(super) fn is_of_same_kind(&self, other: &Self) -> bool {
        std::mem::discriminant(&self.kind) == std::mem::discriminant(&other.kind)
    }

    fn instructions(&self) -> [InstId; 2] {
        let other = self.other.map_or(self.at.inst, |it| it.inst);
        [self.at.inst.min(other), self.at.inst.max(other)]
    }

    /// Whether it is about the same pair of instructions.
    pub(super) fn repeats(&self, other: &Self) -> bool {
        self.is_of_same_kind(other) && self.instructions() == other.instructions()
    }

    /// Whether it is the same slip, as another launch shows it.
    pub(super) fn resembles(&self, other: &Self) -> bool {
        self.is_of_same_kind(other)
            && self.instructions().iter().any(|it| other.instructions().contains(it))
    }

    pub(super) fn is_about_size(&self) -> bool {
        matches!(self.kind, FaultKind::Overrun { .. } | FaultKind::Unwritten)
    }

    /// Whether it is worth knowing, but proves nothing.
    pub(super) fn is_only_suspicious(&self) -> bool {
        match self.kind {
            FaultKind::Overrun { is_conditional, .. } => is_conditional,
            FaultKind::Race { latency, .. } => latency.is_some(),
            FaultKind::Diverged { is_fatal, .. } => !is_fatal,
            FaultKind::LeftPending(progress) => progress.queue == Some(Queue::TensorLoad),
            FaultKind::MayDiverge(_) | FaultKind::Unfenced => true,
            _ => false,
        }
    }

    /// Whether it holds whichever threads call the function, and whatever they did before.
    pub(super) fn holds_for_any_caller(&self) -> bool {
        match self.kind {
            FaultKind::Pending { .. } | FaultKind::StaleLoad | FaultKind::MissingWarpgroupFence => {
                self.other.is_some_and(|it| it.thread == self.at.thread)
            }
            FaultKind::Diverged { party, .. } => party != Party::Members,
            _ => false,
        }
    }
}
