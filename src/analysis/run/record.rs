//! What a run keeps of each access to shared memory.

use std::cell::OnceCell;

use super::coverage::Placed;
use super::fault::AccessKind;
use super::footprint::Footprint;
use super::machine::{Doubt, Machine};
use super::order::Time;
use super::value::Home;
use super::work::WorkId;
use crate::ir::{Inst, InstId, Operation};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Precision {
    Exact,
    /// The addresses follow from a guess at a value that all threads share.
    Guessed,
    /// They follow from made-up data.
    MadeUp,
}

/// One instruction's access, by all the threads that ran it together.
pub struct Record {
    pub inst: InstId,
    pub kind: AccessKind,
    pub precision: Precision,
    pub doubt: Doubt,
    pub time: Time,
    /// Whether it is meant to meet accesses by other threads.
    pub is_signal: bool,
    pub work: Option<WorkId>,
    /// The number that it stores and its bytes, if that is a constant.
    pub stored: Option<(u64, u32)>,
    pub footprint: Footprint,
    granularity: u32,
    cells: OnceCell<Placed>,
    /// Whether it has more threads than its variable has places for them.
    pub is_crowded: bool,
    /// Whether it is in dynamic shared memory, where the ends of the arrays are not known.
    pub is_dynamic: bool,
}

impl Record {
    #[inline]
    pub fn cells(&self) -> &Placed {
        self.cells.get_or_init(|| self.footprint.cells(self.granularity))
    }

    /// Whether a race with it can count.
    pub fn is_evidence(&self) -> bool {
        self.doubt != Doubt::Unmodelled
    }
}

impl Machine<'_> {
    pub fn record(
        &mut self,
        inst: Inst,
        kind: AccessKind,
        precision: Precision,
        footprint: Footprint,
    ) -> Record {
        let mut values = inst.stored_values();
        let stored = match inst.operation() {
            Operation::Store(ty) => {
                values.next().filter(|_| values.next().is_none()).and_then(|it| {
                    self.analysis.fact(it.0).constant().map(|it| (it as u64, ty.bits() / 8))
                })
            }
            _ => None,
        };
        let is_crowded = precision == Precision::MadeUp && {
            let room = self.layout.extent(footprint.home, self.attempt.launch).0;
            footprint.threads.len() as i64 * i64::from(footprint.size) > room.end - room.start
        };
        Record {
            inst: inst.id,
            kind,
            precision,
            doubt: if self.is_blind { Doubt::Unmodelled } else { self.doubt },
            time: self.order.tick(),
            is_signal: false,
            work: None,
            stored,
            is_crowded,
            is_dynamic: matches!(footprint.home, Home::Variable(id) if self.ir.variables[id as usize].size.is_none()),
            granularity: self.plan.granularity,
            cells: OnceCell::new(),
            footprint,
        }
    }
}
