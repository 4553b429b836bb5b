//! The control-flow graph.

use std::ops::Range;

use super::Flow;
use super::lists::Lists;
use crate::ast::item::DirectiveKind;
use crate::ast::{Instruction, Operand, StatementKind};
use crate::isa::{Effects, Op};
use crate::sema::Declaration;

/// Blocks are numbered in the order of the text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BlockId(pub u32);

impl BlockId {
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

const UNREACHED: u32 = u32::MAX;

/// Only a branch, `ret`, `exit`, `trap` or a call that never returns ends a block, so a block may
/// hold other guarded instructions. The first and the last block are empty.
pub struct Cfg {
    /// The first statement of each block, and then the number of statements.
    starts: Vec<u32>,
    /// For each statement.
    blocks: Vec<u32>,
    pub(super) successors: Lists<BlockId>,
    pub(super) predecessors: Lists<BlockId>,
    order: Vec<BlockId>,
    ranks: Vec<u32>,
    /// The blocks as the search first met them, each with the block that led to it.
    pub(super) search_tree: Vec<(BlockId, BlockId)>,
}

impl Cfg {
    pub const ENTRY: BlockId = BlockId(0);

    pub(super) fn of(flow: &Flow) -> Self {
        let count = flow.body.statements.len() as u32;
        let jumps = Jumps::of(flow);
        // Each block's first statement is marked, and then every statement takes its number.
        let mut blocks = vec![0u32; count as usize + 1];
        blocks[0] = 1;
        jumps.ends.iter().for_each(|&(statement, _)| blocks[statement as usize + 1] = 1);
        jumps.targets.iter().for_each(|&(_, target)| blocks[target as usize] = 1);
        blocks[count as usize] = 1;
        let mut starts = vec![0];
        for (statement, block) in (0..).zip(&mut blocks) {
            if *block == 1 {
                starts.push(statement);
            }
            *block = starts.len() as u32 - 1;
        }
        let length = starts.len();
        starts.push(count);

        let mut edges = Vec::with_capacity(jumps.targets.len() + length);
        let block = |statement: u32| blocks[statement as usize];
        edges.extend(jumps.targets.iter().map(|&(from, to)| (block(from), BlockId(block(to)))));
        let mut stops = jumps.ends.iter().filter(|end| !end.1).map(|end| block(end.0)).peekable();
        let falling = (0..length as u32 - 1).filter(|from| stops.next_if_eq(from).is_none());
        edges.extend(falling.map(|from| (from, BlockId(from + 1))));
        let successors = Lists::grouped(length, &edges);

        let (order, search_tree) = search(Self::ENTRY, length, &successors);
        let mut ranks = vec![UNREACHED; length];
        (0..).zip(&order).for_each(|(rank, block)| ranks[block.index()] = rank);
        edges.clear();
        for &from in &order {
            edges.extend(successors.get(from.index()).iter().map(|to| (to.0, from)));
        }
        let predecessors = Lists::grouped(length, &edges);
        Self { starts, blocks, successors, predecessors, order, ranks, search_tree }
    }

    pub fn block_count(&self) -> usize {
        self.ranks.len()
    }

    /// Where `ret`, `exit` and the end of the body lead. A `trap` leads nowhere.
    pub fn exit(&self) -> BlockId {
        BlockId(self.block_count() as u32 - 1)
    }

    #[inline]
    pub fn statements(&self, block: BlockId) -> Range<usize> {
        self.starts[block.index()] as usize..self.starts[block.index() + 1] as usize
    }

    #[inline]
    pub fn block_of(&self, instruction: Instruction) -> BlockId {
        self.block_at(instruction.index)
    }

    #[inline]
    pub fn block_at(&self, statement: u32) -> BlockId {
        BlockId(self.blocks[statement as usize])
    }

    /// After a guarded jump, the block for a guard that fails comes last.
    #[inline]
    pub fn successors(&self, block: BlockId) -> &[BlockId] {
        self.successors.get(block.index())
    }

    /// The reachable ones, by rank.
    #[inline]
    pub fn predecessors(&self, block: BlockId) -> &[BlockId] {
        self.predecessors.get(block.index())
    }

    /// The reachable blocks in reverse postorder: only an edge that closes a loop goes backwards.
    pub fn order(&self) -> &[BlockId] {
        &self.order
    }

    /// A reachable block's place in [`Self::order`].
    #[inline]
    pub fn rank(&self, block: BlockId) -> u32 {
        self.ranks[block.index()]
    }

    #[inline]
    pub fn is_reachable(&self, block: BlockId) -> bool {
        self.rank(block) != UNREACHED
    }

    /// For each block, whether it is one of `ends` or a path leads from it to one.
    pub fn leading_to(&self, mut ends: Vec<BlockId>) -> Vec<bool> {
        let mut leads = vec![false; self.block_count()];
        while let Some(block) = ends.pop() {
            if !std::mem::replace(&mut leads[block.index()], true) {
                ends.extend(self.predecessors(block));
            }
        }
        leads
    }
}

#[derive(Default)]
struct Jumps {
    /// The statements that end a block, and whether control can pass on to the next.
    ends: Vec<(u32, bool)>,
    /// From statement to statement. One past the last is the exit.
    targets: Vec<(u32, u32)>,
}

impl Jumps {
    fn of(flow: &Flow) -> Self {
        const LEAVING: Effects =
            Effects::BRANCH.union(Effects::RETURN).union(Effects::EXIT).union(Effects::CALL);
        let mnemonics = flow.body.mnemonics.iter();
        let leaves: Vec<bool> = mnemonics
            .map(|it| it.decoded.as_ref().is_some_and(|it| it.effects.intersects(LEAVING)))
            .collect();
        let mut jumps = Self::default();
        for (index, statement) in flow.body.statements.iter().enumerate() {
            if let StatementKind::Instruction { mnemonic, .. } = statement.kind
                && leaves[mnemonic as usize]
                && let Some(instruction) = flow.body.instruction(index)
            {
                jumps.add(flow, instruction);
            }
        }
        jumps
    }

    fn add(&mut self, flow: &Flow, instruction: Instruction) {
        let (from, effects) = (instruction.index, instruction.effects());
        let mut named = instruction.operands().filter_map(|it| flow.names.declaration(it));
        if effects.contains(Effects::CALL) {
            if !named.any(never_returns) {
                return;
            }
        } else if effects.contains(Effects::BRANCH) {
            let targets = instruction.operands().last().into_iter().flat_map(|it| flow.targets(it));
            self.targets.extend(targets.map(|to| (from, to)));
        } else if !matches!(instruction.op(), Some(Op::Trap(_))) {
            self.targets.push((from, flow.body.statements.len() as u32));
        }
        self.ends.push((from, instruction.guard().is_some()));
    }
}

impl<'a> Flow<'a> {
    /// The statements that a label, or a `.branchtargets` list, stands for.
    #[inline]
    pub(super) fn targets(&self, name: Operand) -> impl Iterator<Item = u32> + use<'a> {
        let names = self.names;
        let (single, list) = match names.declaration(name) {
            Some(Declaration::BranchTargets(list)) => (None, names.branch_targets.get(&list)),
            declaration => (declaration, None),
        };
        let listed = list.into_iter().flatten().map(|it| names.entities[it.index()].declaration);
        single.into_iter().chain(listed).filter_map(|it| match it {
            Declaration::Label(statement) => Some(statement),
            _ => None,
        })
    }
}

fn never_returns(callee: Declaration) -> bool {
    let prototype = match callee {
        Declaration::Function(function) => &function.prototype,
        Declaration::CallPrototype(prototype) => prototype,
        _ => return false,
    };
    prototype.directive(DirectiveKind::NoReturn).is_some()
}

/// A depth-first search. Taking a jump before the next block keeps the order close to the text's.
pub(super) fn search(
    start: BlockId,
    length: usize,
    successors: &Lists<BlockId>,
) -> (Vec<BlockId>, Vec<(BlockId, BlockId)>) {
    let (mut order, mut tree) = (Vec::with_capacity(length), Vec::with_capacity(length));
    let mut seen = vec![false; length];
    let mut stack = vec![(start, successors.get(start.index()).iter())];
    tree.push((start, start));
    while let Some((block, rest)) = stack.last_mut() {
        if let Some(&next) = rest.find(|next| !seen[next.index()]) {
            seen[next.index()] = true;
            tree.push((next, *block));
            stack.push((next, successors.get(next.index()).iter()));
        } else {
            order.push(*block);
            stack.pop();
        }
    }
    order.reverse();
    (order, tree)
}
