//! Tensor memory: how much of it is allocated, and the order of the accesses to its columns.

use std::ops::Range;

use super::fault::{AccessKind, Event, Fault, FaultKind, Unallocated};
use super::machine::{Doubt, Machine};
use super::threads::{Threads, WARP, WARPS_IN_WARPGROUP, bits};
use super::work::WorkId;
use crate::ir::{Inst, Memory, Queue, TensorMemory};
use crate::isa::OperandName;

/// Only so many of the latest accesses are compared.
const MOST_ACCESSES: usize = 128;
/// How wide a product is, is not in the instruction. None is narrower than this.
const FEWEST_PRODUCT_COLUMNS: u64 = 8;

#[derive(Default)]
pub struct TensorMemoryState {
    allocated: u64,
    freed: u64,
    allocation: Option<Event>,
    last_free: Option<Event>,
    relinquished: Option<Event>,
    is_size_unknown: bool,
    accesses: Vec<(WorkId, Range<u64>)>,
}

impl<'a> Machine<'a> {
    pub fn use_tensor_memory(&mut self, inst: Inst<'a>, kind: TensorMemory, threads: &Threads) {
        let event = Event { inst: inst.id, thread: threads.first() };
        let columns = self
            .number_in(inst, OperandName::Columns, threads)
            .map(|it| it * u64::from(threads.warps().count_ones()));
        let state = &mut self.tensor_memory;
        state.is_size_unknown |=
            columns.is_none() && matches!(kind, TensorMemory::Allocate | TensorMemory::Free);
        let (allocated, freed) = (state.allocated, state.freed + columns.unwrap_or(0));
        let misuse = match kind {
            TensorMemory::Relinquish => return state.relinquished = Some(event),
            TensorMemory::Allocate => {
                state.relinquished.map(|it| (Unallocated::Relinquished, Some(it)))
            }
            _ if state.allocation.is_none() => Some((Unallocated::Never, None)),
            _ if state.is_size_unknown => None,
            _ if state.freed >= allocated => Some((Unallocated::Freed, state.last_free)),
            TensorMemory::Free if freed > allocated => {
                Some((Unallocated::Excess { allocated, freed }, state.allocation))
            }
            _ => None,
        };
        match kind {
            TensorMemory::Allocate => {
                (state.allocated, state.allocation) =
                    (allocated + columns.unwrap_or(0), Some(event))
            }
            TensorMemory::Free => (state.freed, state.last_free) = (freed, Some(event)),
            _ => {}
        }
        let is_new = !self
            .outcome
            .faults
            .iter()
            .any(|it| matches!(it.kind, FaultKind::TensorUnallocated(_)));
        if let Some((misuse, other)) = misuse.filter(|_| is_new && self.is_count_sure()) {
            self.report(Fault {
                other,
                ..Fault::new(FaultKind::TensorUnallocated(misuse), inst.id, event.thread)
            });
        }
        match kind {
            TensorMemory::Allocate => self.store_handle(inst, allocated, threads),
            TensorMemory::Access(queue) => self.access_columns(inst, queue, threads),
            _ => {}
        }
    }

    fn store_handle(&mut self, inst: Inst, first_column: u64, threads: &Threads) {
        match inst.accesses().next().and_then(|it| self.locate(it, it.size, threads)) {
            Some((footprint, precision)) => {
                let stored = Some((first_column, footprint.size));
                let mut record = self.record(inst, AccessKind::Write, precision, footprint);
                record.stored = stored;
                self.touch(record);
            }
            None => self.shadow.doubt_writes(),
        }
    }

    fn access_columns(&mut self, inst: Inst, queue: Queue, threads: &Threads) {
        let work = self.works.start(inst.id, Some(queue), threads, false);
        match queue {
            Queue::TensorLoad => self.hold_fragments(inst, work, threads),
            Queue::TensorCore => self.read_descriptors(inst, work, threads),
            _ => {}
        }
        // Some shapes put up to four registers in a column.
        let width = if queue == Queue::TensorCore {
            FEWEST_PRODUCT_COLUMNS
        } else {
            (inst.operands().len() as u64 / 4).max(1)
        };
        for access in inst.accesses().filter(|it| it.memory == Memory::Tensor) {
            let Some((addresses, ..)) = self
                .addresses(access, threads)
                .filter(|it| it.2 != super::record::Precision::MadeUp)
            else {
                continue;
            };
            let start = addresses.at(threads.first()) & 0xffff;
            let columns = start..start + width;
            let earlier = self
                .tensor_memory
                .accesses
                .iter()
                .rev()
                .filter(|it| it.1.start < columns.end && columns.start < it.1.end);
            let fault = earlier
                .filter(|_| !self.is_blind && self.doubt < Doubt::Data)
                .find_map(|it| self.column_conflict(it.0, inst, queue, threads));
            fault.into_iter().for_each(|it| self.report(it));
            let accesses = &mut self.tensor_memory.accesses;
            self.budget.spend(accesses.len() / 4);
            if access.writes || queue == Queue::TensorLoad {
                accesses.drain(..accesses.len().saturating_sub(MOST_ACCESSES));
                accesses.push((work, columns));
            }
        }
    }

    fn column_conflict(
        &self,
        earlier: WorkId,
        inst: Inst,
        queue: Queue,
        threads: &Threads,
    ) -> Option<Fault> {
        let work = &self.works.all[earlier];
        let before = work
            .queue
            .filter(|&it| it != queue && (it, queue) != (Queue::TensorCore, Queue::TensorStore))?;
        let leader =
            |it: &Threads, warp: usize| warp * WARP + it.lanes(warp).trailing_zeros() as usize;
        let pairs = bits(work.threads.warps())
            .flat_map(|one| bits(threads.warps()).map(move |other| (one, other)));
        // Each warp of a warpgroup loads and stores its own lanes of tensor memory.
        let meet = |&(one, other): &(usize, usize)| {
            before == Queue::TensorCore
                || queue == Queue::TensorCore
                || one % WARPS_IN_WARPGROUP == other % WARPS_IN_WARPGROUP
        };
        // A warp's store of what it has loaded is ordered by its registers.
        let pairs = pairs.filter(meet).filter(|it| {
            (before, queue) != (Queue::TensorLoad, Queue::TensorStore) || it.0 != it.1
        });
        let mut pairs =
            pairs.map(|(one, other)| (leader(&work.threads, one), leader(threads, other)));
        let (starter, thread) =
            pairs.find(|&(starter, thread)| !work.is_complete(starter, thread, &self.order))?;
        let kind = match before {
            Queue::TensorLoad => FaultKind::TensorReleasedEarly,
            _ => FaultKind::Pending { progress: work.progress(), writes: false },
        };
        Some(Fault::new(kind, inst.id, thread).with(work.inst, starter))
    }

    pub fn check_tensor_leak(&mut self) {
        let TensorMemoryState { allocated, freed, allocation, last_free, is_size_unknown, .. } =
            self.tensor_memory;
        if let Some(at) = allocation.filter(|_| freed < allocated && !is_size_unknown) {
            self.report(Fault {
                other: last_free,
                ..Fault::new(FaultKind::TensorLeak { allocated, freed }, at.inst, at.thread)
            });
        }
    }
}
