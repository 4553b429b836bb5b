//! The sketch that each name has on some path to the current statement.

use super::reach::Reach;
use super::sketch::{Root, Sketch};
use crate::ast::operand::{Marks, Node};
use crate::ast::{Operand, OperandKind};
use crate::flow::{Flow, Pointer, Spread};
use crate::isa::{Kinds, StateSpace};
use crate::sema::{Declaration, EntityId};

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

/// The size and the alignment of a variable, as far as they can matter.
#[derive(Clone, Copy)]
pub struct Limits {
    pub size: u32,
    pub alignment: u32,
}

pub struct Registers<'a> {
    flow: Flow<'a>,
    nodes: &'a [Node],
    bindings: &'a [EntityId],
    /// By entity.
    latest: Vec<Write>,
    overwritten: Vec<Write>,
    pub variables: Vec<Limits>,
    pub reach: Reach,
    /// Whether a read was met that no write could be found for.
    pub is_lost: bool,
}

impl<'a> Registers<'a> {
    pub fn new(flow: Flow<'a>) -> Self {
        let (entities, mut variables) = (&flow.names.entities, Vec::new());
        let mut latest = vec![UNWRITTEN; entities.len()];
        for (write, entity) in latest.iter_mut().zip(entities) {
            let sketch = match entity.declaration {
                Declaration::Variable(_) if entity.register_kind != Kinds::NONE => continue,
                Declaration::Label(_) => UNWRITTEN.sketch,
                Declaration::Variable(_) | Declaration::Result(_)
                    if entity.declaration.register().is_some() =>
                {
                    continue;
                }
                declaration => initial(&flow, declaration, &mut variables),
            };
            *write = Write { sketch, place: u32::MAX, previous: 0 };
        }
        let (nodes, bindings) = (&flow.body.nodes[..], flow.names.bindings());
        let (overwritten, reach) = (vec![UNWRITTEN], Reach::new());
        Self { flow, nodes, bindings, latest, overwritten, variables, reach, is_lost: false }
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
    pub fn name(&mut self, node: u32) -> Sketch {
        let Some(write) = self.latest.get(self.bindings[node as usize].index()) else {
            return UNWRITTEN.sketch;
        };
        if self.reach.follows_all_gaps(write.place) || self.reach.comes_from(write.place) {
            return write.sketch;
        }
        self.earlier(write.previous)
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

    /// Whether `node` is a register that no write is known to reach.
    #[inline]
    pub fn is_unwritten(&self, node: u32) -> bool {
        let write = self.latest.get(self.bindings[node as usize].index());
        write.is_some_and(|it| {
            it.previous == 0
                && !self.reach.follows_all_gaps(it.place)
                && !self.reach.comes_from(it.place)
        })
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

    /// Writes the register at `node`. A write from `run` on is replaced for good, while any other
    /// may be seen by another path. It says whether the register now differs more than it did.
    #[inline(always)]
    pub fn write(
        &mut self,
        node: u32,
        mut sketch: Sketch,
        place: u32,
        run: u32,
        control: impl Fn() -> Spread,
    ) -> bool {
        let Some(write) = self.latest.get_mut(self.bindings[node as usize].index()) else {
            return false;
        };
        let (mut previous, mut is_wider) = (write.previous, false);
        if write.place != 0 && (write.place < run || write.place == u32::MAX) {
            let before = Some(write.sketch.spread).filter(|it| it.differs()).unwrap_or_default();
            let chosen = if sketch.constant().is_some() { control() } else { Spread::UNIFORM };
            sketch.spread = sketch.spread.max(before).max(chosen);
            is_wider =
                sketch.spread.differs() && !before.differs_in_warp() && sketch.spread > before;
            previous = self.overwritten.len() as u32;
            self.overwritten.push(*write);
        }
        *write = Write { sketch, place, previous };
        is_wider
    }
}

fn wide_number(value: i64) -> Sketch {
    let fits = i32::try_from(value).is_ok() || u32::try_from(value).is_ok();
    if fits { Sketch::number(value as i32) } else { Sketch::number(value as i32).inexact() }
}

/// What a name stands for that needs no write.
#[inline(never)]
fn initial(flow: &Flow, declaration: Declaration, variables: &mut Vec<Limits>) -> Sketch {
    let variable = declaration.variable().filter(|it| it.specifiers.space != StateSpace::Reg);
    match (declaration, variable) {
        (Declaration::Special(register), _) => Sketch::special(Spread::of_special(register, None)),
        (_, Some(_)) => {
            let narrow = |it: u64| it.min(i32::MAX as u64) as u32;
            let size = narrow(declaration.known_size().unwrap_or(u64::MAX));
            variables.push(Limits { size, alignment: narrow(declaration.known_alignment()) });
            let pointer = flow.pointer_to(declaration).unwrap_or(Pointer::Unknown);
            Sketch { root: Root::variable(variables.len() - 1), pointer, ..Sketch::number(0) }
        }
        _ => UNWRITTEN.sketch,
    }
}
