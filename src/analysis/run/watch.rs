//! Follows the accesses outside shared memory for which the static facts leave a fault possible.

use rustc_hash::FxHashMap;

use super::super::Base;
use super::fault::{Event, Fault, FaultKind};
use super::footprint::Footprint;
use super::machine::{Doubt, Machine};
use super::record::Precision;
use super::threads::Threads;
use super::value::Home;
use super::work::WorkId;
use crate::ir::{Access, Operation};
use crate::isa::Effects;

/// Only the start of a long copy is followed.
const MOST_BYTES: u32 = 256;

#[derive(Clone, Copy)]
struct Store {
    event: Event,
    work: Option<WorkId>,
    precision: Precision,
}

/// The last store to each byte, by base and offset.
#[derive(Default)]
pub struct Watch(FxHashMap<(Base, i64), Store>);

impl Machine<'_> {
    pub fn watch_access(&mut self, base: Base, access: &Access, size: u32, threads: &Threads) {
        let Some((addresses, home, precision)) = self.addresses(access, threads) else { return };
        if precision == Precision::MadeUp || self.doubt == Doubt::Unmodelled || size == 0 {
            return;
        }
        let footprint = Footprint::new(addresses, threads.clone(), size, home);
        // Whatever the pointer is, addresses that differ in their low bits cannot all be aligned.
        if self.doubt < Doubt::Data
            && (precision == Precision::Exact
                || footprint.varying_bits & (access.alignment - 1) != 0)
        {
            self.check_alignment(access, &footprint);
        }
        if let (Home::Variable(id), Precision::Exact, true) =
            (home, precision, self.doubt < Doubt::Data)
            && let Some(bytes) = self.ir.variables[id as usize].size
        {
            let end = self.layout.address(id).saturating_add(bytes);
            if let Some(thread) =
                threads.iter().find(|&it| footprint.at(it) + i64::from(size) > end as i64)
            {
                self.overrun(access, &footprint, thread);
            }
        }
        let (inst, length) = (self.ir.inst(access.instruction), i64::from(size.min(MOST_BYTES)));
        self.budget.spend(threads.len() * if access.writes { length as usize } else { 1 } / 2);
        if access.writes {
            let queue =
                if let Operation::Copy { queue, .. } = inst.operation() { queue } else { None };
            let work = queue.map(|_| self.works.start(inst.id, queue, threads, true));
            for thread in threads.iter().take(if footprint.addresses.lanes.is_some() {
                usize::MAX
            } else {
                1
            }) {
                let store = Store { event: Event { inst: inst.id, thread }, work, precision };
                self.watch
                    .0
                    .extend((0..length).map(|it| ((base, footprint.at(thread) + it), store)));
            }
            return;
        }
        let fault = threads.iter().find_map(|thread| {
            let store = [0, length - 1]
                .iter()
                .find_map(|it| self.watch.0.get(&(base, footprint.at(thread) + it)))?;
            let kind = match store.work.map(|it| &self.works.all[it]) {
                _ if inst.effects().contains(Effects::NONCOHERENT) => FaultKind::StaleLoad,
                Some(work) if !work.is_awaited(store.event.thread, &self.order) => {
                    FaultKind::Pending { progress: work.progress(), writes: false }
                }
                _ => return None,
            };
            Some(Fault {
                precision: precision.max(store.precision),
                other: Some(store.event),
                ..Fault::new(kind, inst.id, thread)
            })
        });
        fault.into_iter().for_each(|it| self.report(it));
    }
}
