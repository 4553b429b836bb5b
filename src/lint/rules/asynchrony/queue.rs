//! The kinds of work that complete later, and what commits and awaits each.

use super::timeline::is_call;
use crate::ast::Instruction;
use crate::isa::Op;
use crate::isa::modifier::Completion;

/// Groups are counted up to here. An older one is taken to be complete after any wait.
const OLDEST: u8 = 32;

/// What an instruction does for the work that was started before it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mark {
    Commit,
    /// It leaves at most this many of the latest groups pending.
    Wait(u8),
    /// It completes all the work, committed or not.
    Drain,
}

impl Mark {
    pub fn drain_if(condition: bool) -> Option<Self> {
        condition.then_some(Self::Drain)
    }
}

/// How far one piece of work has come, along a path.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Age {
    Uncommitted,
    /// This many groups were committed after its own.
    Committed(u8),
    Complete,
}

impl Age {
    pub fn after(self, mark: Mark) -> Self {
        match (self, mark) {
            (Self::Uncommitted, Mark::Commit) => Self::Committed(0),
            (Self::Committed(later), Mark::Commit) => Self::Committed((later + 1).min(OLDEST)),
            (Self::Committed(later), Mark::Wait(pending)) if later >= pending => Self::Complete,
            (_, Mark::Drain) => Self::Complete,
            _ => self,
        }
    }
}

/// [`Age`] for a walk backwards: the commits still to be passed before work counts as complete.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Debt(Option<u8>);

impl Debt {
    pub const NO_WAIT: Self = Self(None);

    pub fn before(self, mark: Mark) -> Self {
        Self(match mark {
            Mark::Commit => self.0.map(|it| it.saturating_sub(1)),
            Mark::Wait(pending) => Some(self.0.unwrap_or(u8::MAX).min(pending + 1)),
            Mark::Drain => Some(0),
        })
    }

    pub fn is_paid(self) -> bool {
        self.0 == Some(0)
    }
}

/// The kinds of groups. Each has a commit and a wait of its own.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Queue {
    Copy,
    Bulk,
    Wgmma,
}

impl Queue {
    /// The kind of group that `op` starts work for.
    pub fn joined_by(op: &Op) -> Option<Self> {
        match op {
            Op::CpAsync(_) => Some(Self::Copy),
            Op::WgmmaMmaAsync(_) => Some(Self::Wgmma),
            _ => (bulk_completion(op) == Some(Completion::BulkGroup)).then_some(Self::Bulk),
        }
    }

    /// The kind of group that `op` commits or waits for.
    pub fn marked_by(op: &Op) -> Option<Self> {
        match op {
            Op::CpAsyncCommitGroup(_) | Op::CpAsyncWaitGroup(_) | Op::CpAsyncWaitAll(_) => {
                Some(Self::Copy)
            }
            Op::CpAsyncBulkCommitGroup(_) | Op::CpAsyncBulkWaitGroup(_) => Some(Self::Bulk),
            Op::WgmmaCommitGroup(_) | Op::WgmmaWaitGroup(_) => Some(Self::Wgmma),
            _ => None,
        }
    }

    pub fn mark(self, instruction: Instruction) -> Option<Mark> {
        let op = instruction.op()?;
        if Self::marked_by(op) != Some(self) {
            return Mark::drain_if(is_call(instruction));
        }
        Some(match instruction.operands().next() {
            Some(count) => Mark::Wait(count.int().unwrap_or(0).clamp(0, OLDEST.into()) as u8),
            None if matches!(op, Op::CpAsyncWaitAll(_)) => Mark::Drain,
            None => Mark::Commit,
        })
    }

    /// What the names of its commit and its wait start with.
    pub fn prefix(self) -> &'static str {
        match self {
            Self::Copy => "cp.async",
            Self::Bulk => "cp.async.bulk",
            Self::Wgmma => "wgmma",
        }
    }
}

/// How a bulk copy or reduction tells that it is complete.
pub fn bulk_completion(op: &Op) -> Option<Completion> {
    match op {
        Op::CpAsyncBulk(it) => Some(it.completion),
        Op::CpAsyncBulkTensor(it) => Some(it.completion),
        Op::CpReduceAsyncBulk(it) => Some(it.completion),
        Op::CpReduceAsyncBulkTensor(it) => Some(it.completion),
        Op::MultimemCpAsyncBulk(it) => Some(it.completion),
        Op::MultimemCpReduceAsyncBulk(it) => Some(it.completion),
        _ => None,
    }
}

pub fn is_mbarrier_wait(op: &Op) -> bool {
    matches!(op, Op::MbarrierTestWait(_) | Op::MbarrierTryWait(_))
}
