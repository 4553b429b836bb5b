//! Finds the loops of a graph, and an order of its blocks that keeps each loop together.

use std::ops::Range;

use super::cfg::{BlockId, Cfg, search};
use super::lists::Lists;

const NONE: u32 = u32::MAX;

#[derive(Clone, Copy)]
struct Nesting {
    /// The header of the innermost loop that holds the block, other than its own loop.
    outer: BlockId,
    /// If it is a header, the block after its loop. Otherwise 0.
    end: BlockId,
}

#[derive(Default)]
pub struct Loops(Vec<Nesting>);

impl Loops {
    #[inline]
    pub fn around(&self, block: BlockId) -> impl Iterator<Item = Range<BlockId>> {
        let get = |block: BlockId| Some((block, *self.0.get(block as usize)?));
        let chain = std::iter::successors(get(block), move |it| get(it.1.outer));
        chain.filter(|it| it.1.end != 0).map(|(header, it)| header..it.end)
    }
}

/// The reachable blocks but for the exit, and their loops in terms of that order.
pub fn order(edges: &[(BlockId, BlockId)], length: usize, exit: BlockId) -> (Vec<BlockId>, Loops) {
    let (mut by_rank, _) = search(Cfg::ENTRY, length, &Lists::grouped(length, edges));
    by_rank.retain(|&it| it != exit);
    let mut ranks = vec![NONE; length];
    (0..).zip(&by_rank).for_each(|(rank, &block)| ranks[block as usize] = rank);
    let ranked = edges.iter().map(|&(from, to)| (ranks[to as usize], ranks[from as usize]));
    let ranked: Vec<_> = ranked.filter(|it| it.0 != NONE && it.1 != NONE).collect();
    if ranked.iter().all(|(to, from)| from < to) {
        return (by_rank, Loops::default());
    }
    let count = by_rank.len();
    let (sources, mut pending) = (Lists::grouped(count, &ranked), Vec::new());
    // From here on a block is its rank. Inner loops come first, and each collapses into its header.
    let (mut outer, mut sizes, mut is_header) =
        (vec![NONE; count], vec![1; count], vec![false; count]);
    let mut collapsed: Vec<u32> = (0..count as u32).collect();
    for header in (0..count as u32).rev() {
        pending.extend(sources.get(header as usize).iter().filter(|&&from| from >= header));
        is_header[header as usize] = !pending.is_empty();
        while let Some(member) = pending.pop() {
            let member = representative(&mut collapsed, member);
            if member > header {
                (collapsed[member as usize], outer[member as usize]) = (header, header);
                sizes[header as usize] += sizes[member as usize];
                pending.extend(sources.get(member as usize).iter().filter(|&&from| from < member));
            }
        }
    }
    let (mut order, mut nestings) = (vec![0; count], vec![Nesting { outer: NONE, end: 0 }; count]);
    // Each block's number, and the next free number in its loop.
    let (mut numbers, mut next, mut next_outside) = (vec![0u32; count], vec![0u32; count], 0);
    for block in 0..count {
        let free = next.get_mut(outer[block] as usize).unwrap_or(&mut next_outside);
        let number = std::mem::replace(free, *free + sizes[block]);
        (numbers[block], next[block], order[number as usize]) =
            (number, number + 1, by_rank[block]);
        nestings[number as usize] = Nesting {
            outer: numbers.get(outer[block] as usize).copied().unwrap_or(NONE),
            end: if is_header[block] { number + sizes[block] } else { 0 },
        };
    }
    (order, Loops(nestings))
}

/// The root of a union-find tree.
fn representative(parents: &mut [u32], mut block: u32) -> u32 {
    while parents[block as usize] != block {
        parents[block as usize] = parents[parents[block as usize] as usize];
        block = parents[block as usize];
    }
    block
}
