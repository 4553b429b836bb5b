//! The sketch that each name has on some path to the current statement.

use super::memory::Memory;
use super::reach::Reach;
use super::sketch::Sketch;
use super::walk::Walk;
use crate::ast::operand::{Marks, Node};
use crate::ast::{Operand, OperandKind};
use crate::flow::{Flow, Spread};
use crate::isa::Kinds;
use crate::sema::{Declaration, Entity, EntityId};

/// How many writes of a register may be passed over in search of one that reaches a read.
const MOST_PASSED: usize = 16;

#[derive(Clone, Copy)]
struct Write {
    sketch: Sketch,
    /// 0 if there is none, and the greatest number for what needs no write.
    place: u32,
    /// The write before it, as an index into `overwritten`.
    previous: u32,
}

const UNWRITTEN: Write = Write { sketch: Sketch::vague(Spread::UNIFORM), place: 0, previous: 0 };

pub struct Registers<'a> {
    flow: Flow<'a>,
    nodes: &'a [Node],
    pub bindings: &'a [EntityId],
    /// By entity.
    latest: Vec<Write>,
    overwritten: Vec<Write>,

    pub reach: Reach,
    /// Whether a read was met that no write could be found for.
    pub is_lost: bool,
}

impl<'a> Registers<'a> {
    pub fn new(flow: Flow<'a>, memory: &mut Memory) -> Self {
        let entities = &flow.names.entities;
        let mut latest = vec![UNWRITTEN; entities.len()];
        let is_plain = |it: &Entity| {
            it.register_kind != Kinds::NONE && !matches!(it.declaration, Declaration::Parameter(_))
        };
        for (write, entity) in latest.iter_mut().zip(entities).filter(|it| !is_plain(it.1)) {
            let sketch = match entity.declaration {
                Declaration::Label(_) => UNWRITTEN.sketch,
                Declaration::Variable(_) | Declaration::Result(_)
                    if entity.declaration.register().is_some() =>
                {
                    continue;
                }
                Declaration::Special(it) => Sketch::special(Spread::of_special(it, None)),
                declaration => memory.declare(&flow, declaration).unwrap_or(UNWRITTEN.sketch),
            };
            *write = Write { sketch, place: u32::MAX, previous: 0 };
        }
        let (nodes, bindings) = (&flow.body.nodes[..], flow.names.bindings());
        let (overwritten, reach) = (vec![UNWRITTEN], Reach::new());
        Self { flow, nodes, bindings, latest, overwritten, reach, is_lost: false }
    }

    /// Reads the operand at `node`, and moves past it.
    #[inline(always)]
    pub fn operand(&mut self, node: &mut u32) -> Sketch {
        let Node { kind, marks, data, .. } = self.nodes[*node as usize];
        let sketch = match kind {
            OperandKind::Name if marks.is_empty() => self.name(*node),
            OperandKind::Int if marks.is_empty() => Sketch::number(data as i32),
            _ => {
                let operand = Operand { body: self.flow.body, index: *node };
                *node = operand.end();
                return self.compound(operand);
            }
        };
        *node += 1;
        sketch
    }

    /// Like [`Self::operand`], but quick on `[name]` and `[name+4]`.
    #[inline(always)]
    pub fn address(&mut self, node: &mut u32) -> Sketch {
        let at = *node as usize;
        let offset = match self.nodes.get(at..) {
            Some(
                [
                    Node { kind: OperandKind::Address, data: 1, .. },
                    Node { kind: OperandKind::Name, .. },
                    ..,
                ],
            ) => None,
            Some([Node { kind: OperandKind::Address, data: 2, .. }, name, offset, ..])
                if name.marks == Marks::OFFSET && offset.marks.is_empty() =>
            {
                Some(offset.data as i32)
            }
            _ => return self.operand(node),
        };
        let base = self.name(*node + 1);
        *node += 2 + u32::from(offset.is_some());
        Sketch { offset: base.offset.wrapping_add(offset.unwrap_or(0)), ..base }
    }

    #[inline(always)]
    pub fn entity(&self, node: u32) -> EntityId {
        self.bindings[node as usize]
    }

    #[inline(always)]
    pub fn name(&mut self, node: u32) -> Sketch {
        self.read(self.entity(node)).unwrap_or(UNWRITTEN.sketch)
    }

    #[inline(always)]
    pub fn read(&mut self, entity: EntityId) -> Option<Sketch> {
        let write = self.latest.get(entity.index())?;
        Some(if self.reach.comes_from(write.place) {
            write.sketch
        } else {
            self.earlier(write.previous)
        })
    }

    /// An operand of one node, if it is a number or a name whose latest write reaches.
    #[inline(always)]
    pub fn simple(&self, entity: EntityId, node: usize) -> Option<Sketch> {
        match self.latest.get(entity.index()) {
            Some(write) => self.reach.comes_from(write.place).then_some(write.sketch),
            None => {
                let node = self
                    .nodes
                    .get(node)
                    .filter(|it| it.kind == OperandKind::Int && it.marks.is_empty())?;
                Some(Sketch::number(node.data as i32))
            }
        }
    }

    #[cold]
    fn earlier(&mut self, previous: u32) -> Sketch {
        let writes = std::iter::successors(Some(previous), |&it| {
            Some(self.overwritten[it as usize].previous)
        });
        let mut writes = writes.take(MOST_PASSED).map(|it| self.overwritten[it as usize]);
        let found = writes.find(|it| self.reach.comes_from(it.place));
        self.is_lost |= found.is_none();
        found.unwrap_or(UNWRITTEN).sketch
    }

    /// Whether it is a register that no write is known to reach.
    pub fn is_unwritten(&self, entity: EntityId) -> bool {
        self.latest
            .get(entity.index())
            .is_some_and(|it| it.previous == 0 && !self.reach.comes_from(it.place))
    }

    #[inline(never)]
    fn compound(&mut self, operand: Operand<'a>) -> Sketch {
        match operand.kind() {
            OperandKind::Name => match self.flow.names.declaration(operand) {
                Some(Declaration::Special(register)) => {
                    let axis = operand.selector().and_then(|it| self.flow.module.text(it).last());
                    Sketch::special(Spread::of_special(register, axis.copied()))
                }
                _ => {
                    let name = self.name(operand.index);
                    operand
                        .offset()
                        .map_or(Sketch::vague(name.spread), |it| name.plus(wide_number(it)))
                }
            },
            OperandKind::Int => operand.int().map_or(UNWRITTEN.sketch, wide_number),
            kind => {
                let (mut node, mut first, mut rest) = (operand.index + 1, None, Sketch::number(0));
                while node < operand.end() {
                    let part = self.operand(&mut node);
                    rest = if first.is_none() { rest } else { rest.plus(part) };
                    first = first.or(Some(part));
                }
                let first = first.unwrap_or(UNWRITTEN.sketch);
                match kind {
                    OperandKind::Address => first,
                    OperandKind::Index => first.plus(rest.times(self.element_size(operand))),
                    _ => Sketch::vague(first.spread.max(rest.spread).scattered()),
                }
            }
        }
    }

    fn element_size(&self, element: Operand) -> i32 {
        let array =
            element.parts().next().and_then(|it| self.flow.names.declaration(it)?.variable());
        array.map_or(1, |it| it.element_size() as i32)
    }

    #[inline(always)]
    pub fn write(
        &mut self,
        entity: EntityId,
        sketch: Sketch,
        place: u32,
        guard: Option<Spread>,
        walk: &mut Walk,
    ) {
        match self.latest.get_mut(entity.index()) {
            Some(write) if write.place == 0 && guard.is_none() => {
                (write.sketch, write.place) = (sketch, place)
            }
            Some(_) => self.rewrite(entity, sketch, place, guard, walk),
            None => {}
        }
    }

    /// The last write is kept if another path may still see it.
    #[inline(never)]
    fn rewrite(
        &mut self,
        entity: EntityId,
        mut sketch: Sketch,
        place: u32,
        guard: Option<Spread>,
        walk: &mut Walk,
    ) {
        let write = &mut self.latest[entity.index()];
        sketch.spread = sketch.spread.max(guard.unwrap_or_default().scattered());
        if write.place != 0 && (guard.is_some() || !(walk.run..=place).contains(&write.place)) {
            let before = Some(write.sketch.spread).filter(|it| it.differs()).unwrap_or_default();
            let chosen = sketch.constant().map_or(Spread::UNIFORM, |_| walk.control.spread());
            sketch.spread = sketch.spread.max(before).max(chosen);
            if sketch.spread.differs() && !before.differs_in_warp() && sketch.spread > before {
                walk.control.widen(place);
            }
            self.overwritten.push(*write);
            write.previous = self.overwritten.len() as u32 - 1;
        }
        (write.sketch, write.place) = (sketch, place);
    }
}

fn wide_number(value: i64) -> Sketch {
    let fits = i32::try_from(value).is_ok() || u32::try_from(value).is_ok();
    if fits { Sketch::number(value as i32) } else { Sketch::number(value as i32).inexact() }
}
