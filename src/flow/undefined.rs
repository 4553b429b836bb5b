//! Where the contents of a register that no path has written go.

use super::lists::Lists;
use super::{Flow, Mention, Origin, Version};
use crate::ast::{Instruction, OperandKind};
use crate::isa::{Effects, Op};
use crate::sema::{Declaration, EntityId};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Taint {
    None,
    /// On every path it is an unwritten register, or a copy of one.
    Copied,
    /// On some path it has been worked out from such a value.
    Computed,
}

/// Its nodes are the versions, and then the statements.
pub struct Undefined<'a> {
    flow: Flow<'a>,
    /// Whether some path gives it a value.
    is_defined: Vec<bool>,
    taints: Vec<Taint>,
    is_traced: Vec<bool>,
}

impl<'a> Flow<'a> {
    /// A phi is defined if any of its inputs is, and a result if all its ingredients are.
    pub fn undefined(&self) -> Undefined<'a> {
        let ssa = self.ssa();
        // Each node waits for some of those that have an edge to it.
        let versions = ssa.version_count() as u32;
        let mut missing = vec![1u32; versions as usize + self.body.statements.len()];
        let (mut edges, mut ready) = (Vec::new(), vec![Version::UNKNOWN.0]);
        for (version, write) in (0..).zip(&ssa.writes).skip(2) {
            edges.push((versions + write.statement, version));
            if let Origin::Write(it) = self.origin(Version(version))
                && keeps_some(it)
            {
                edges.push((self.source(it).0, version));
            }
        }
        for (version, phi) in (ssa.writes.len() as u32..).zip(&ssa.phis) {
            if let Origin::Phi(_, inputs) = self.origin(Version(version)) {
                let register = EntityId(phi.register);
                edges.extend(inputs.iter().map(|&it| (self.as_seen(register, it).0, version)));
            }
        }
        for instruction in self.reachable_instructions() {
            let (node, before) = (versions + instruction.index, edges.len());
            edges.extend(self.ingredients(instruction).map(|it| (self.source(it).0, node)));
            match edges.len() - before {
                0 => ready.push(node),
                _ if picks_parts(instruction) => {}
                count => missing[node as usize] = count as u32,
            }
        }
        let edges = Lists::grouped(missing.len(), &edges);
        ready.iter().for_each(|&node| missing[node as usize] = 0);
        while let Some(node) = ready.pop() {
            for &next in edges.get(node as usize) {
                let missing = &mut missing[next as usize];
                ready.extend((*missing == 1).then_some(next));
                *missing = missing.saturating_sub(1);
            }
        }
        let is_defined: Vec<bool> = missing.iter().map(|&it| it == 0).collect();
        let mut taints: Vec<_> =
            is_defined.iter().map(|&it| if it { Taint::None } else { Taint::Copied }).collect();
        let computing = self.reachable_instructions().filter(|&it| !only_moves(it));
        ready
            .extend(computing.map(|it| versions + it.index).filter(|&it| !is_defined[it as usize]));
        while let Some(node) = ready.pop() {
            if std::mem::replace(&mut taints[node as usize], Taint::Computed) != Taint::Computed {
                ready.extend(edges.get(node as usize));
            }
        }
        Undefined { flow: *self, is_defined, taints, is_traced: vec![false; missing.len()] }
    }

    fn source(&self, read: Mention) -> Version {
        self.as_seen(read.entity, self.ssa().seen_by(read.operand))
    }

    /// An argument counts as unknown, so that only what is unwritten stays initial.
    fn as_seen(&self, register: EntityId, version: Version) -> Version {
        match (version, self.names.entities[register.index()].declaration) {
            (Version::INITIAL, Declaration::Parameter(_)) => Version::UNKNOWN,
            _ => version,
        }
    }

    /// The reads that spoil the results of an instruction if they are undefined.
    fn ingredients(&self, it: Instruction<'a>) -> impl Iterator<Item = Mention<'a>> + use<'a> {
        let constant = |position| self.value(it.operands().nth(position)?).constant();
        let (is_spoilt, kept) = match it.op() {
            // It reads its accumulators only if it is told to add to them.
            Some(Op::WgmmaMmaAsync(op)) => {
                let position = if op.sp { 5 } else { 3 };
                (constant(position).is_some_and(|scale| scale != 0), None)
            }
            // It clears a field, before another is put in its place.
            Some(Op::And(_)) => (constant(2).is_none_or(|mask| mask > 0), None),
            Some(Op::Xor(_) | Op::Sub(_)) => {
                let name = |position| self.names.id(it.operands().nth(position)?);
                (name(1) != name(2), None)
            }
            // It is a conditional write.
            Some(Op::Selp(_) | Op::Slct(_)) => {
                (true, it.operands().next().and_then(|it| self.names.id(it)))
            }
            _ => (!it.effects().intersects(Effects::LOAD | Effects::ATOMIC | Effects::CALL), None),
        };
        self.mentions_in(it).filter(move |it| is_spoilt && it.reads() && Some(it.entity) != kept)
    }
}

fn keeps_some(write: Mention) -> bool {
    write.instruction.guard().is_some() || write.operand.selector().is_some()
}

/// Whether it assembles its result from parts, of which the undefined ones may never be used.
fn picks_parts(instruction: Instruction) -> bool {
    match instruction.op() {
        Some(Op::Mov(_)) => instruction.operands().any(|it| it.kind() == OperandKind::Vector),
        op => matches!(op, Some(Op::Prmt(_) | Op::Bfi(_) | Op::Shf(_) | Op::CvtPack(_))),
    }
}

/// Whether it passes a value on as it is, which is harmless even if that is undefined.
fn only_moves(instruction: Instruction) -> bool {
    picks_parts(instruction)
        || matches!(instruction.op(), Some(Op::Mov(_) | Op::Cvt(_) | Op::Selp(_)))
}

impl<'a> Undefined<'a> {
    pub fn taint(&self, read: Mention) -> Taint {
        self.taints[self.flow.source(read).index()]
    }

    pub fn is_on_every_path(&self, read: Mention) -> bool {
        !self.is_defined[self.flow.source(read).index()]
    }

    pub fn taint_of_results(&self, instruction: Instruction) -> Taint {
        self.taints[self.node(instruction)]
    }

    fn node(&self, instruction: Instruction) -> usize {
        self.flow.ssa().version_count() + instruction.index as usize
    }

    /// The reads of unwritten registers that `read` comes from, but none that was given before.
    pub fn causes(&mut self, read: Mention<'a>) -> Vec<Mention<'a>> {
        let flow = self.flow;
        let (mut causes, mut pending) = (Vec::new(), vec![(flow.source(read), read)]);
        while let Some((version, read)) = pending.pop() {
            match flow.origin(version) {
                Origin::Initial => causes.push(read),
                Origin::Phi(_, inputs) if self.is_new(version.index()) => {
                    let inputs = inputs.iter().map(|&it| (it, read));
                    pending.extend(inputs.filter(|it| self.spoils(it.0, version.index())));
                }
                Origin::Write(write) if self.is_new(version.index()) => {
                    let kept = keeps_some(write).then(|| (flow.source(write), read));
                    pending.extend(kept.filter(|it| self.spoils(it.0, version.index())));
                    let node = self.node(write.instruction);
                    if self.taints[node] >= self.taints[version.index()] && self.is_new(node) {
                        let inputs =
                            flow.ingredients(write.instruction).map(|it| (flow.source(it), it));
                        pending.extend(inputs.filter(|it| self.spoils(it.0, node)));
                    }
                }
                _ => {}
            }
        }
        causes.sort_by_key(|it| it.operand.index);
        causes
    }

    /// Where some path gives a node a value, an unwritten input is no fault.
    fn spoils(&self, input: Version, node: usize) -> bool {
        self.taints[input.index()]
            >= if self.is_defined[node] { Taint::Computed } else { Taint::Copied }
    }

    fn is_new(&mut self, node: usize) -> bool {
        !std::mem::replace(&mut self.is_traced[node], true)
    }
}
