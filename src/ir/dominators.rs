//! The dominator tree, by Lengauer and Tarjan's algorithm.

use super::cfg::{BlockId, Cfg, search};
use super::lists::Lists;

const NONE: u32 = u32::MAX;

#[derive(Clone, Copy, Default)]
struct Node {
    parent: BlockId,
    /// The block's number in a preorder of the tree, and the size of its subtree.
    number: u32,
    size: u32,
}

pub struct Dominators {
    nodes: Vec<Node>,
}

impl Dominators {
    pub fn of(cfg: &Cfg) -> Self {
        let (_, tree) = search(Cfg::ENTRY, cfg.len(), &cfg.successors);
        Self::in_tree(cfg.len(), &tree, &cfg.predecessors)
    }

    /// The postdominators: the dominators on the paths that lead backwards from the exit.
    pub fn backwards(cfg: &Cfg) -> Self {
        let (_, tree) = search(cfg.exit(), cfg.len(), &cfg.predecessors);
        Self::in_tree(cfg.len(), &tree, &cfg.successors)
    }

    fn in_tree(count: usize, tree: &[(BlockId, BlockId)], sources: &Lists<BlockId>) -> Self {
        let mut nodes = vec![Node { number: NONE, ..Node::default() }; count];
        for (&(block, _), parent) in tree.iter().zip(immediate_dominators(count, tree, sources)) {
            nodes[block as usize] = Node { parent: tree[parent as usize].0, number: 0, size: 1 };
        }
        // A block first takes its distance from its parent, and then its number.
        for &(block, _) in tree[1..].iter().rev() {
            let Node { parent, size, .. } = nodes[block as usize];
            nodes[block as usize].number = nodes[parent as usize].size;
            nodes[parent as usize].size += size;
        }
        for &(block, _) in &tree[1..] {
            nodes[block as usize].number += nodes[nodes[block as usize].parent as usize].number;
        }
        Self { nodes }
    }

    /// Whether any path leads to `block`.
    pub fn contains(&self, block: BlockId) -> bool {
        self.nodes[block as usize].size > 0
    }

    /// The nearest other block on every path to `block`. For the entry, it is the entry.
    #[inline]
    pub fn parent(&self, block: BlockId) -> BlockId {
        self.nodes[block as usize].parent
    }

    /// Whether `block` is reachable, and only through `above`. A block dominates itself.
    #[inline]
    pub fn dominates(&self, above: BlockId, block: BlockId) -> bool {
        let above = self.nodes[above as usize];
        self.nodes[block as usize].number.wrapping_sub(above.number) < above.size
    }
}

/// A block, by its place in the search tree.
#[derive(Clone, Copy)]
struct Vertex {
    semi: u32,
    ancestor: u32,
    /// The vertex with the least `semi` on the way to `ancestor`.
    best: u32,
    dominator: u32,
    /// The first vertex whose `semi` this is, and the next with the same `semi` as this.
    bucket: u32,
    next: u32,
}

fn immediate_dominators(
    count: usize,
    tree: &[(BlockId, BlockId)],
    sources: &Lists<BlockId>,
) -> impl Iterator<Item = u32> {
    let mut numbers = vec![NONE; count];
    (0..).zip(tree).for_each(|(number, &(block, _))| numbers[block as usize] = number);
    let fresh =
        |it| Vertex { semi: it, ancestor: NONE, best: it, dominator: 0, bucket: NONE, next: NONE };
    let mut vertices: Vec<Vertex> = (0..tree.len() as u32).map(fresh).collect();
    let mut path = Vec::new();
    for (at, &(block, parent)) in tree.iter().enumerate().skip(1).rev() {
        let parent = numbers[parent as usize];
        let mut semi = parent;
        for &from in sources.get(block as usize).iter().filter(|&&it| numbers[it as usize] != NONE)
        {
            let best = least_on_path(&mut vertices, numbers[from as usize], &mut path);
            semi = semi.min(vertices[best as usize].semi);
        }
        let next = std::mem::replace(&mut vertices[semi as usize].bucket, at as u32);
        vertices[at] = Vertex { semi, ancestor: parent, next, ..vertices[at] };
        let mut waiting = std::mem::replace(&mut vertices[parent as usize].bucket, NONE);
        while waiting != NONE {
            let best = least_on_path(&mut vertices, waiting, &mut path);
            let is_lower = vertices[best as usize].semi < parent;
            vertices[waiting as usize].dominator = if is_lower { best } else { parent };
            waiting = vertices[waiting as usize].next;
        }
    }
    for at in 1..vertices.len() {
        let Vertex { semi, dominator, .. } = vertices[at];
        if dominator != semi {
            vertices[at].dominator = vertices[dominator as usize].dominator;
        }
    }
    vertices.into_iter().map(|vertex| vertex.dominator)
}

/// Compresses the path as it goes.
#[inline]
fn least_on_path(vertices: &mut [Vertex], start: u32, path: &mut Vec<usize>) -> u32 {
    let mut at = start as usize;
    while vertices.get(vertices[at].ancestor as usize).is_some_and(|it| it.ancestor != NONE) {
        path.push(at);
        at = vertices[at].ancestor as usize;
    }
    while let Some(at) = path.pop() {
        let above = vertices[vertices[at].ancestor as usize];
        if vertices[above.best as usize].semi < vertices[vertices[at].best as usize].semi {
            vertices[at].best = above.best;
        }
        vertices[at].ancestor = above.ancestor;
    }
    vertices[start as usize].best
}
