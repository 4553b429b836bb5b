//! The instructions that several threads have to run together.

use super::Flow;
use super::thread_set::{BlockShape, LARGEST_BLOCK, WARP};
use crate::ast::{Instruction, Operand};
use crate::isa::modifier::Mode;
use crate::isa::{Decoded, Effects, Op};
use crate::sema::Declaration;

/// How far into a callee a barrier is looked for.
const LONGEST_PROLOGUE: usize = 256;

/// Who has to come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Meeting {
    /// Every thread of the block, to this very instruction.
    Block,
    /// Every thread of the block, to this barrier or to another with its number.
    Unaligned,
    Warpgroup,
    Warp,
    /// The lanes in its member mask.
    Members,
}

impl Meeting {
    /// What the mnemonic says. The operands of a barrier or a call may say less.
    pub(super) fn at_most(decoded: &Decoded) -> Option<Self> {
        let is_aligned = decoded.effects.contains(Effects::ALIGNED);
        Some(match decoded.op {
            Op::Bar(it) if it.mode != Mode::Arrive => Self::Block,
            Op::Barrier(it) if it.mode != Mode::Arrive && is_aligned => Self::Block,
            Op::Barrier(it) if it.mode != Mode::Arrive => Self::Unaligned,
            Op::Call(_) => Self::Block,
            Op::WgmmaMmaAsync(_) | Op::WgmmaFence(_) | Op::Setmaxnreg(_) => Self::Warpgroup,
            Op::Shfl(it) if it.sync => Self::Members,
            Op::Vote(it) if it.sync => Self::Members,
            Op::BarWarp(_) | Op::Match(_) | Op::Redux(_) | Op::Elect(_) => Self::Members,
            _ => return is_aligned.then_some(Self::Warp),
        })
    }

    /// The size of the groups that must stay together.
    pub(super) fn group(self) -> usize {
        match self {
            Self::Block | Self::Unaligned => LARGEST_BLOCK,
            Self::Warpgroup => 4 * WARP,
            Self::Warp | Self::Members => WARP,
        }
    }
}

impl<'a> Flow<'a> {
    pub fn meeting(&self, instruction: Instruction<'a>) -> Option<Meeting> {
        let most = Meeting::at_most(instruction.decoded()?)?;
        if instruction.effects().contains(Effects::CALL) {
            return self.calls_barrier(instruction).then_some(most);
        } else if most.group() < LARGEST_BLOCK {
            return Some(most);
        }
        let shape = || BlockShape::of(self.function);
        match thread_count(instruction).map(Operand::int) {
            None => Some(most),
            Some(Some(count)) if shape().sides.is_some() && count >= shape().count as i64 => {
                Some(most)
            }
            Some(_) => (most == Meeting::Block).then_some(Meeting::Warp),
        }
    }

    /// Whether the callee comes to an aligned barrier of the block before it first branches.
    fn calls_barrier(&self, call: Instruction) -> bool {
        let is_barrier = |it: &Decoded| {
            it.effects.contains(Effects::BARRIER) && Meeting::at_most(it) == Some(Meeting::Block)
        };
        let body = call.operands().find_map(|it| match self.names.declaration(it)? {
            Declaration::Function(callee) => callee.body.as_ref(),
            _ => None,
        });
        let Some(body) = body.filter(|it| it.has(is_barrier)) else { return false };
        let body = body.unpacked();
        let leaving = Effects::BRANCH | Effects::RETURN | Effects::EXIT;
        let prologue =
            (0..body.statements.len().min(LONGEST_PROLOGUE)).filter_map(|it| body.instruction(it));
        prologue.take_while(|it| !it.effects().intersects(leaving)).any(|it| {
            it.decoded().is_some_and(is_barrier)
                && it.guard().is_none()
                && thread_count(it).is_none()
        })
    }
}

/// The number of threads that a barrier waits for, if it is not the whole block.
fn thread_count(barrier: Instruction) -> Option<Operand> {
    let reduces = match barrier.op()? {
        Op::Bar(it) => it.mode == Mode::Red,
        Op::Barrier(it) => it.mode == Mode::Red,
        _ => return None,
    };
    let mut operands = barrier.operands().skip(1 + usize::from(reduces));
    operands.next().filter(|_| !reduces || operands.next().is_some())
}
