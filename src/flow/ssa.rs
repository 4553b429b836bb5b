//! Which write each read of a register sees: static single assignment, as a table beside the code.
//!
//! One pass settles the reads that follow a write in their block. Of the others, those of a register
//! with one write take a dominance test, and only the rest need phis.

use super::cfg::BlockId;
use super::{Flow, Mention, phis};
use crate::ast::operand::Marks;
use crate::ast::{Instruction, Operand, StatementKind};
use crate::isa::schema::Role;
use crate::sema::EntityId;

/// The contents of a register from one write, or from one meeting of paths, on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Version(pub u32);

impl Version {
    /// For what is not a register, for unreachable code, and where the analysis gave up.
    pub const UNKNOWN: Self = Self(0);
    /// What a register holds when the function starts: an argument, or nothing.
    pub const INITIAL: Self = Self(1);

    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// Where a version comes from.
#[derive(Clone, Copy)]
pub enum Origin<'a> {
    Unknown,
    Initial,
    /// If the write is guarded or partial, [`Ssa::seen_by`] gives what may be left from before.
    Write(Mention<'a>),
    /// With one input for each of the block's predecessors, in their order.
    Phi(BlockId, &'a [Version]),
}

/// A register in an instruction.
#[derive(Clone, Copy, Default)]
pub(super) struct Site {
    pub statement: u32,
    pub node: u32,
    pub register: u32,
}

pub(super) struct Phi {
    pub block: BlockId,
    pub register: u32,
    pub first_input: u32,
}

pub struct Ssa {
    /// For each node, the version that it sees.
    pub(super) seen: Vec<u32>,
    /// By version, so the first two are blank. The versions of the phis follow.
    pub(super) writes: Vec<Site>,
    pub(super) phis: Vec<Phi>,
    pub(super) inputs: Vec<Version>,
}

/// The writes of one register so far.
#[derive(Clone, Copy)]
pub(super) struct Written {
    /// `UNKNOWN` if the entity is not a register.
    pub last: Version,
    pub count: u32,
}

impl Ssa {
    pub(super) fn of(flow: &Flow) -> Self {
        let (body, cfg) = (flow.body, flow.cfg());
        let entities = flow.names.entities.iter();
        let mut registers: Vec<Written> = entities
            .map(|it| it.declaration.register().map_or(Version::UNKNOWN, |_| Version::INITIAL))
            .map(|last| Written { last, count: 0 })
            .collect();
        let mut seen = vec![Version::UNKNOWN.0; body.nodes.len()];
        let mut writes = Vec::with_capacity(body.statements.len() + 2);
        writes.extend([Site::default(); 2]);
        let mut exposed = Vec::with_capacity(body.statements.len());
        for block in (0..cfg.block_count() as u32).map(BlockId).filter(|&it| cfg.is_reachable(it)) {
            let (first_write, range) = (writes.len() as u32, cfg.statements(block));
            for (statement, it) in (range.start as u32..).zip(&body.statements[range]) {
                let StatementKind::Instruction { first_node, end_node, guarded, .. } = it.kind
                else {
                    continue;
                };
                let mut visit = |node: u32| {
                    let operand = Operand { body, index: node };
                    let Some(id) = flow.names.id(operand) else { return };
                    let register = &mut registers[id.index()];
                    let before = register.last;
                    if before == Version::UNKNOWN {
                        return;
                    }
                    let site = Site { statement, node, register: id.0 };
                    let role = flow.typing.role(operand);
                    if role != Role::Read {
                        register.last = Version(writes.len() as u32);
                        register.count += 1;
                        writes.push(site);
                        let is_partial = operand.node().marks.contains(Marks::SELECTED);
                        if role == Role::Write && !guarded && !is_partial {
                            return;
                        }
                    }
                    if before.0 >= first_write {
                        seen[node as usize] = before.0;
                    } else {
                        exposed.push(site);
                    }
                };
                // Results stand first, so going backwards meets the reads before the writes.
                if guarded {
                    visit(first_node);
                }
                (first_node + u32::from(guarded)..end_node).rev().for_each(visit);
            }
        }
        exposed.retain(|read| {
            let Written { last, count } = registers[read.register as usize];
            let from = cfg.block_at(writes[last.index()].statement);
            let to = cfg.block_at(read.statement);
            let is_settled =
                count == 0 || (count == 1 && from != to && flow.dominators().dominates(from, to));
            if is_settled {
                seen[read.node as usize] = last.0;
            }
            !is_settled
        });
        let mut ssa = Self { seen, writes, phis: Vec::new(), inputs: Vec::new() };
        if !exposed.is_empty() {
            phis::resolve(flow, &mut ssa, &exposed);
        }
        ssa
    }

    /// The version that a register holds just before the instruction that names it. It is unknown
    /// for a register that the instruction overwrites for certain.
    #[inline]
    pub fn seen_by(&self, name: Operand) -> Version {
        Version(self.seen[name.index as usize])
    }

    pub fn version_count(&self) -> usize {
        self.writes.len() + self.phis.len()
    }

    /// The versions that a reachable instruction writes, each with its register.
    pub fn written_by(
        &self,
        instruction: Instruction,
    ) -> impl Iterator<Item = (Version, EntityId)> {
        let first = 2 + self.writes[2..].partition_point(|it| it.statement < instruction.index);
        let statement = instruction.index;
        let writes = self.writes[first..].iter().take_while(move |it| it.statement == statement);
        (first as u32..).zip(writes).map(|(version, it)| (Version(version), EntityId(it.register)))
    }
}

impl<'a> Flow<'a> {
    #[inline]
    pub fn origin(&self, version: Version) -> Origin<'a> {
        let ssa = self.ssa();
        match (version, ssa.writes.get(version.index())) {
            (Version::UNKNOWN, _) => Origin::Unknown,
            (Version::INITIAL, _) => Origin::Initial,
            (_, Some(site)) => {
                self.mention_at(site.statement, site.node).map_or(Origin::Unknown, Origin::Write)
            }
            (_, None) => {
                let phi = &ssa.phis[version.index() - ssa.writes.len()];
                let count = self.cfg().predecessors(phi.block).len();
                Origin::Phi(phi.block, &ssa.inputs[phi.first_input as usize..][..count])
            }
        }
    }

    /// The one instruction whose result a register operand reads, if there is one. It may be guarded.
    #[inline]
    pub fn writer(&self, name: Operand) -> Option<Instruction<'a>> {
        match self.origin(self.ssa().seen_by(name)) {
            Origin::Write(write) => Some(write.instruction),
            _ => None,
        }
    }
}
