//! What the survey does with the instructions of one mnemonic, decided once.

use super::memory::Need;
use crate::flow::access::Demand;
use crate::flow::arithmetic::{Arithmetic, Operator};
use crate::flow::spread::Mixing;
use crate::flow::{Access, Meeting, Pointer, state_space};
use crate::isa::modifier::Cmp;
use crate::isa::signature::Expected;
use crate::isa::{Decoded, Effects, Op, StateSpace};

/// The kind of address that `cvta` takes, and the kind that it gives.
pub type Conversion = (Option<StateSpace>, Pointer);

#[derive(Clone, Copy)]
#[repr(u8)]
pub enum Plan {
    Arithmetic(Shortcut, Arithmetic),
    /// `cvta` or `mapa`
    Conversion(Option<Conversion>),
    /// Results, and then an address.
    Load(Need, Mixing, Loading),
    /// An address, and then values.
    Store(Need),
    Branch,
    Leave,
    /// `brx.idx`
    Switch,
    Other {
        mixing: Mixing,
        meeting: Option<Meeting>,
        has_address: bool,
    },
}

/// The common operators, which each get code of their own.
#[derive(Clone, Copy)]
#[repr(u8)]
pub enum Shortcut {
    Copy,
    Not,
    Add,
    And,
    ShiftLeft,
    ShiftRight,
    Compare(Cmp),
    Binary,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Loading {
    Plain,
    /// 64 bits of a parameter.
    Argument,
    NonCoherent,
}

impl Plan {
    pub fn of(decoded: &Decoded) -> Self {
        if let Some(arithmetic) = Arithmetic::of(&decoded.op) {
            let shortcut = match arithmetic.operator {
                Operator::Copy => Shortcut::Copy,
                Operator::Not => Shortcut::Not,
                Operator::Add => Shortcut::Add,
                Operator::And => Shortcut::And,
                Operator::ShiftLeft => Shortcut::ShiftLeft,
                Operator::ShiftRight => Shortcut::ShiftRight,
                Operator::Compare(cmp) => Shortcut::Compare(cmp),
                _ => Shortcut::Binary,
            };
            return Self::Arithmetic(shortcut, arithmetic);
        }
        let operands = decoded.signatures.first().map_or(&[][..], |it| &it.operands);
        let need = |position: usize| {
            let address = operands.get(position)?;
            Some(Need::new(Demand::of(address)?, address.is_written()))
        };
        let load = |loading| need(1).map(|it| Self::Load(it, Mixing::of(decoded), loading));
        let plan = match decoded.op {
            Op::Ld(it)
                if it.ty.bits() == 64 && it.space.map(state_space) == Some(StateSpace::Param) =>
            {
                load(Loading::Argument)
            }
            op if Access::is_noncoherent(&op) => load(Loading::NonCoherent),
            Op::Ld(_) | Op::Atom(_) => load(Loading::Plain),
            Op::St(_) => need(0).map(Self::Store),
            op @ (Op::Cvta(_) | Op::CvtaTo(_) | Op::Mapa(_)) => {
                Some(Self::Conversion(Pointer::converted_by(&op)))
            }
            Op::Bra(_) => Some(Self::Branch),
            _ if decoded.effects.contains(Effects::BRANCH) => Some(Self::Switch),
            _ if decoded.effects.intersects(Effects::RETURN | Effects::EXIT) => Some(Self::Leave),
            _ => None,
        };
        let is_address = |it: &Expected| Demand::of(it).is_some();
        plan.unwrap_or_else(|| Self::Other {
            mixing: Mixing::of(decoded),
            meeting: Meeting::at_most(decoded),
            has_address: operands.iter().any(is_address),
        })
    }
}
