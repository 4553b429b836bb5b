//! The control-flow graph.

use std::ops::Range;

use super::lists::Lists;
use super::loops::{self, Loops};
use super::{Inst, InstId, Ir, Operation, Source};

/// Blocks are numbered so that only an edge that closes a loop goes backwards, and the blocks of a
/// loop stand together. The exit follows the reachable blocks, and the others follow the exit.
pub type BlockId = u32;

/// Only a jump, `ret`, `exit`, `trap` or a call that never returns ends a block, so a block may hold
/// other guarded instructions. The entry, the exit and the block of a jump table are empty.
#[derive(Default)]
pub struct Cfg {
    ranges: Vec<Range<InstId>>,
    /// For each instruction.
    blocks: Vec<BlockId>,
    pub(super) successors: Lists<BlockId>,
    pub(super) predecessors: Lists<BlockId>,
    exit: BlockId,
    loops: Loops,
}

/// Where an instruction that ends a block leads, unless its guard fails.
enum Leap {
    To(InstId),
    Table(u32),
    Nowhere,
}

fn leap(ir: &Ir, inst: Inst) -> Option<Leap> {
    let mut sources = inst.operands().iter().map(|it| it.source);
    match inst.operation() {
        Operation::Jump => sources.find_map(|it| match it {
            Source::Label(label) => Some(Leap::To(ir.labels[label as usize])),
            Source::Table(table) => Some(Leap::Table(table)),
            _ => None,
        }),
        Operation::Return | Operation::Exit => Some(Leap::To(InstId::MAX)),
        Operation::Trap => Some(Leap::Nowhere),
        Operation::Call => {
            let stops = |it| matches!(it, Source::Function { never_returns: true, .. });
            sources.any(stops).then_some(Leap::Nowhere)
        }
        _ => None,
    }
}

impl Cfg {
    pub const ENTRY: BlockId = 0;

    pub(super) fn of(ir: &Ir) -> Self {
        let count = ir.len() as u32;
        let leaps: Vec<(Inst, Leap)> =
            ir.landmarks().filter_map(|it| Some((it, leap(ir, it)?))).collect();
        // Each block's first instruction is marked, and then every instruction takes its number.
        let mut blocks = vec![0u32; ir.len() + 1];
        let ends = leaps.iter().map(|it| it.0.id + 1);
        ends.chain(ir.labels.iter().copied())
            .chain([0, count])
            .for_each(|it| blocks[it as usize] = 1);
        let mut starts = Vec::with_capacity(leaps.len() + ir.labels.len() + 4);
        starts.push(0);
        for (inst, block) in (0..).zip(&mut blocks) {
            starts.extend((*block == 1).then_some(inst));
            *block = starts.len() as u32 - 1;
        }
        let exit = starts.len() as u32 - 1;
        let length = starts.len() + ir.tables.len();
        starts.resize(length + 1, count);

        let block = |inst: InstId| blocks[inst.min(count) as usize];
        let mut edges = Vec::with_capacity(leaps.len() + length);
        edges.extend(leaps.iter().filter_map(|(inst, leap)| match *leap {
            Leap::To(target) => Some((block(inst.id), block(target))),
            Leap::Table(table) => Some((block(inst.id), exit + 1 + table)),
            Leap::Nowhere => None,
        }));
        let mut stops =
            leaps.iter().filter(|it| it.0.guard().is_none()).map(|it| block(it.0.id)).peekable();
        edges.extend(
            (0..exit).filter(|from| stops.next_if_eq(from).is_none()).map(|it| (it, it + 1)),
        );
        for (from, table) in (exit + 1..).zip(&ir.tables) {
            edges.extend(table.iter().map(|&label| (from, block(ir.labels[label as usize]))));
        }

        let (mut order, loops) = loops::order(&edges, length, exit);
        let new_exit = order.len() as u32;
        let mut numbers = vec![u32::MAX; length];
        order.push(exit);
        order.iter().for_each(|&old| numbers[old as usize] = 0);
        order.extend((0..length as u32).filter(|&old| numbers[old as usize] != 0));
        (0..).zip(&order).for_each(|(number, &old)| numbers[old as usize] = number);
        blocks.iter_mut().for_each(|it| *it = numbers[*it as usize]);
        edges.iter_mut().for_each(|it| *it = (numbers[it.0 as usize], numbers[it.1 as usize]));
        edges.retain(|it| it.0 < new_exit);
        let successors = Lists::grouped(length, &edges);
        edges.iter_mut().for_each(|it| *it = (it.1, it.0));
        let ranges =
            order.iter().map(|&old| starts[old as usize]..starts[old as usize + 1]).collect();
        let predecessors = Lists::grouped(length, &edges);
        Self { ranges, blocks, successors, predecessors, exit: new_exit, loops }
    }

    /// Where `ret`, `exit` and the end of the body lead. A `trap` leads nowhere.
    #[inline]
    pub fn exit(&self) -> BlockId {
        self.exit
    }

    /// The reachable blocks, without the exit.
    pub fn blocks(&self) -> Range<BlockId> {
        0..self.exit
    }

    /// The length of a table with an entry for each reachable block and the exit.
    pub fn len(&self) -> usize {
        self.exit as usize + 1
    }

    #[inline]
    pub fn is_reachable(&self, block: BlockId) -> bool {
        block < self.exit
    }

    #[inline]
    pub fn instructions(&self, block: BlockId) -> Range<InstId> {
        self.ranges[block as usize].clone()
    }

    #[inline]
    pub fn block_of(&self, inst: InstId) -> BlockId {
        self.blocks[inst as usize]
    }

    /// After a guarded jump, the block for a guard that fails comes last.
    #[inline]
    pub fn successors(&self, block: BlockId) -> &[BlockId] {
        self.successors.get(block as usize)
    }

    #[inline]
    pub fn predecessors(&self, block: BlockId) -> &[BlockId] {
        self.predecessors.get(block as usize)
    }

    /// The blocks of each loop around `block`, from the innermost out. The first is the loop's header.
    #[inline]
    pub fn loops_around(&self, block: BlockId) -> impl Iterator<Item = Range<BlockId>> {
        self.loops.around(block)
    }

    /// The state at the start of each block, or `None` where no path leads.
    ///
    /// `transfer` takes a state through a block. `join` merges its second state into its first, and
    /// says whether that changed. It has to settle after a few changes.
    pub fn forward<S: Clone>(
        &self,
        entry: S,
        mut transfer: impl FnMut(BlockId, &mut S),
        mut join: impl FnMut(&mut S, &S) -> bool,
    ) -> Vec<Option<S>> {
        let mut states = vec![None; self.len()];
        states[Self::ENTRY as usize] = Some(entry);
        let mut queue = std::collections::BTreeSet::from([Self::ENTRY]);
        while let Some(block) = queue.pop_first() {
            let Some(mut state) = states[block as usize].clone() else { continue };
            transfer(block, &mut state);
            for &next in self.successors(block) {
                let changed = match &mut states[next as usize] {
                    Some(known) => join(known, &state),
                    unknown => unknown.replace(state.clone()).is_none(),
                };
                queue.extend(changed.then_some(next));
            }
        }
        states
    }
}

/// A depth-first search: the blocks in reverse postorder, and as first met, each with its parent.
pub(super) fn search(
    start: BlockId,
    length: usize,
    successors: &Lists<BlockId>,
) -> (Vec<BlockId>, Vec<(BlockId, BlockId)>) {
    let (mut order, mut tree) = (Vec::with_capacity(length), Vec::with_capacity(length));
    let mut seen = vec![false; length];
    let mut stack = Vec::with_capacity(length);
    stack.push((start, successors.get(start as usize).iter()));
    tree.push((start, start));
    while let Some((block, rest)) = stack.last_mut() {
        if let Some(&next) = rest.find(|&&next| !seen[next as usize]) {
            seen[next as usize] = true;
            tree.push((next, *block));
            stack.push((next, successors.get(next as usize).iter()));
        } else {
            order.push(*block);
            stack.pop();
        }
    }
    order.reverse();
    (order, tree)
}
