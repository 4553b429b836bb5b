//! Places phis for the registers that need them, and gives their reads a version.

use super::Flow;
use super::cfg::BlockId;
use super::lists::Lists;
use super::ssa::{Phi, Site, Ssa, Version};

/// The work allowed for each node of the body. Nested loops could otherwise take quadratic time.
const STEPS_PER_NODE: usize = 16;
const FEWEST_STEPS: usize = 1 << 16;

/// `reads` see a write in another block. If that is too much work, they stay unknown.
pub(super) fn resolve(flow: &Flow, ssa: &mut Ssa, reads: &[Site]) {
    const UNWANTED: u32 = u32::MAX;
    let cfg = flow.cfg();
    let (mut slots, mut wanted) = (vec![UNWANTED; flow.names.entities.len()], Vec::new());
    for read in reads {
        if slots[read.register as usize] == UNWANTED {
            slots[read.register as usize] = wanted.len() as u32;
            wanted.push(read.register);
        }
    }
    let (mut write_blocks, mut events) = (Vec::new(), Vec::with_capacity(2 * reads.len()));
    let mut writes = Vec::new();
    for (version, write) in (0..).zip(&ssa.writes).skip(2) {
        let slot = slots[write.register as usize];
        if slot != UNWANTED {
            let block = cfg.block_at(write.statement);
            write_blocks.push((slot, block));
            writes.push((block.0, Event::Set { slot, version }));
        }
    }
    let Some(phis) = place(flow, &wanted, &Lists::grouped(wanted.len(), &write_blocks)) else {
        return;
    };

    // In each block: its phis, its reads, its writes, and then what it hands to its successors.
    let slot = |register: u32| slots[register as usize];
    events.extend(
        (ssa.writes.len() as u32..)
            .zip(&phis)
            .map(|(version, phi)| (phi.block.0, Event::Set { slot: slot(phi.register), version })),
    );
    events.extend(reads.iter().map(|read| {
        (cfg.block_at(read.statement).0, Event::Read { slot: slot(read.register), node: read.node })
    }));
    events.append(&mut writes);
    for phi in &phis {
        let inputs = (phi.first_input..).zip(cfg.predecessors(phi.block));
        let slot = slot(phi.register);
        events.extend(inputs.map(|(input, from)| (from.0, Event::Pass { slot, input })));
    }
    let input_count =
        phis.last().map_or(0, |it| it.first_input as usize + cfg.predecessors(it.block).len());
    ssa.inputs = vec![Version::UNKNOWN; input_count];
    ssa.phis = phis;
    rename(flow, ssa, wanted.len(), &Lists::grouped(cfg.block_count(), &events));
}

#[derive(Clone, Copy, Default)]
enum Event {
    #[default]
    Nothing,
    Set {
        slot: u32,
        version: u32,
    },
    Read {
        slot: u32,
        node: u32,
    },
    Pass {
        slot: u32,
        input: u32,
    },
}

/// Walks the dominator tree with the current version of each register.
fn rename(flow: &Flow, ssa: &mut Ssa, slot_count: usize, events: &Lists<Event>) {
    let dominators = flow.dominators();
    let mut current = vec![Version::INITIAL; slot_count];
    let mut replaced: Vec<(BlockId, u32, Version)> = Vec::new();
    for block in dominators.preorder(flow.cfg()) {
        while let Some((_, slot, old)) = replaced.pop_if(|it| !dominators.dominates(it.0, block)) {
            current[slot as usize] = old;
        }
        for &event in events.get(block.index()) {
            match event {
                Event::Set { slot, version } => {
                    let old = std::mem::replace(&mut current[slot as usize], Version(version));
                    replaced.push((block, slot, old));
                }
                Event::Read { slot, node } => ssa.seen[node as usize] = current[slot as usize].0,
                Event::Pass { slot, input } => ssa.inputs[input as usize] = current[slot as usize],
                Event::Nothing => {}
            }
        }
    }
}

/// A phi for each register at the iterated dominance frontier of its writes.
fn place(flow: &Flow, registers: &[u32], write_blocks: &Lists<BlockId>) -> Option<Vec<Phi>> {
    let cfg = flow.cfg();
    let mut steps = FEWEST_STEPS + STEPS_PER_NODE * flow.body.nodes.len();
    let frontiers = frontiers(flow, &mut steps)?;
    let (mut phis, mut pending, mut first_input) = (Vec::new(), Vec::new(), 0);
    let mut last_placed = vec![u32::MAX; cfg.block_count()];
    for (slot, &register) in registers.iter().enumerate() {
        pending.extend_from_slice(write_blocks.get(slot));
        pending.dedup();
        while let Some(from) = pending.pop() {
            let frontier = frontiers.get(from.index());
            steps = steps.checked_sub(frontier.len())?;
            for &block in frontier {
                if std::mem::replace(&mut last_placed[block.index()], register) != register {
                    let inputs = cfg.predecessors(block).len();
                    steps = steps.checked_sub(inputs)?;
                    phis.push(Phi { block, register, first_input });
                    first_input += inputs as u32;
                    pending.push(block);
                }
            }
        }
    }
    Some(phis)
}

fn frontiers(flow: &Flow, steps: &mut usize) -> Option<Lists<BlockId>> {
    let (cfg, dominators) = (flow.cfg(), flow.dominators());
    let (mut pairs, mut last_join) = (Vec::new(), vec![BlockId(0); cfg.block_count()]);
    // Nothing is read in the exit block.
    for &join in cfg.order().iter().filter(|&&it| it != cfg.exit()) {
        let top = dominators.parent(join);
        for mut block in cfg.predecessors(join).iter().copied() {
            while block != top && std::mem::replace(&mut last_join[block.index()], join) != join {
                *steps = steps.checked_sub(1)?;
                pairs.push((block.0, join));
                block = dominators.parent(block);
            }
        }
    }
    Some(Lists::grouped(cfg.block_count(), &pairs))
}
