//! What each thread holds in a register: the very values, if they follow from its position and from
//! constants, and otherwise how they spread. The values are those of the grid's first block.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::arithmetic::{Arithmetic, Operator};
use super::evaluate::DEEPEST;
use super::spread::{Mixing, Spread, threshold};
use super::thread_set::{BlockShape, WARP};
use super::{Base, BlockId, Flow, Mention, Origin, Version};
use crate::ast::{Instruction, Operand, OperandKind};
use crate::isa::schema::SpecialRegister;
use crate::isa::{Effects, Op, StateSpace};
use crate::sema::Declaration;

/// How many values may be worked out in one function, over all its threads.
const MOST_VALUES: usize = 1 << 21;

#[derive(Clone, Default)]
pub struct Variation {
    pub spread: Spread,
    /// One for each thread, or one for all.
    values: Option<Rc<[i64]>>,
    /// Whether other blocks may have other values.
    is_sample: bool,
}

impl Variation {
    fn vague(spread: Spread) -> Self {
        Self { spread, ..Self::default() }
    }

    fn number(value: i64) -> Self {
        Self { values: Some(Rc::new([value])), ..Self::default() }
    }

    pub fn is_known(&self) -> bool {
        self.values.is_some()
    }

    #[inline]
    pub fn value_in(&self, thread: usize) -> Option<i64> {
        let values = self.values.as_deref()?;
        values.get(thread).or(values.first()).copied()
    }

    /// The one value of the first block.
    fn common(&self) -> Option<i64> {
        if let Some(&[value]) = self.values.as_deref() { Some(value) } else { None }
    }

    pub fn constant(&self) -> Option<i64> {
        self.common().filter(|_| !self.is_sample)
    }
}

pub struct Uniformity {
    shape: BlockShape,
    origin: Base,
    memo: FxHashMap<(Version, Base), Variation>,
    values_left: usize,
}

impl Uniformity {
    pub fn new(shape: BlockShape) -> Self {
        Self { shape, origin: Base::None, memo: FxHashMap::default(), values_left: MOST_VALUES }
    }

    /// Addresses are counted from `origin`, so that they have values too.
    pub fn of<'a>(&mut self, flow: &Flow<'a>, operand: Operand<'a>, origin: Base) -> Variation {
        self.origin = origin;
        self.operand(flow, operand, 0)
    }

    fn operand<'a>(&mut self, flow: &Flow<'a>, operand: Operand<'a>, depth: u32) -> Variation {
        if self.origin != Base::None
            && let address = flow.value(operand)
            && (address.base == self.origin && address.is_exact())
        {
            return Variation::number(address.offset);
        }
        let name = match (operand.kind(), operand.parts().next()) {
            (OperandKind::Name, _) => self.name(flow, operand, depth),
            (OperandKind::Address, Some(inner)) => return self.operand(flow, inner, depth),
            _ => {
                let parts = operand.parts().map(|it| self.operand(flow, it, depth).spread);
                let spread = parts.max().unwrap_or_default().scattered();
                return operand.int().map_or(Variation::vague(spread), Variation::number);
            }
        };
        let (spread, offset) = (name.spread, operand.offset().unwrap_or(0));
        match (operand.is_inverted(), offset) {
            _ if operand.is_negated() => Variation::vague(spread),
            (false, 0) => name,
            (true, _) => self.computed(spread, [&name], |_, [it]| Some((it == 0).into())),
            (false, _) => self.computed(spread, [&name], |_, [it]| Some(it.wrapping_add(offset))),
        }
    }

    fn name<'a>(&mut self, flow: &Flow<'a>, name: Operand<'a>, depth: u32) -> Variation {
        let axis = name.selector().and_then(|it| flow.module.text(it).last().copied());
        match flow.names.declaration(name) {
            Some(Declaration::Special(register)) => self.special(register, axis),
            Some(it) if it.register().is_some() && axis.is_none() => {
                self.version(flow, flow.ssa().seen_by(name), depth)
            }
            // Each thread has its own registers, stack, and results of calls.
            Some(Declaration::Variable(it))
                if matches!(
                    it.specifiers.space,
                    StateSpace::Reg | StateSpace::Local | StateSpace::Param
                ) =>
            {
                Variation::vague(Spread::UNKNOWN)
            }
            _ => Variation::default(),
        }
    }

    fn special(&mut self, register: &SpecialRegister, axis: Option<u8>) -> Variation {
        let (spread, sides) = (Spread::of_special(register, axis), self.shape.sides);
        let axis = axis.and_then(|axis| b"xyz".iter().position(|&it| it == axis));
        let mut each = |value: &dyn Fn(usize) -> usize| {
            self.computed(spread, [], |thread, []| Some((value(thread) as i32).into()))
        };
        let bit = |thread: usize| 1usize << (thread % WARP);
        match (register.name, axis, sides) {
            ("%tid", Some(axis), Some(sides)) => {
                each(&|it| it / sides[..axis].iter().product::<usize>() % sides[axis])
            }
            ("%tid", Some(0), None) => each(&|it| it),
            ("%laneid", ..) => each(&|it| it % WARP),
            ("%lanemask_eq", ..) => each(&bit),
            ("%lanemask_lt", ..) => each(&|it| bit(it) - 1),
            ("%lanemask_le", ..) => each(&|it| bit(it) | (bit(it) - 1)),
            ("%lanemask_ge", ..) => each(&|it| !(bit(it) - 1)),
            ("%lanemask_gt", ..) => each(&|it| !(bit(it) | (bit(it) - 1))),
            ("%ntid", Some(axis), Some(sides)) => Variation::number(sides[axis] as i64),
            ("%ctaid", Some(_), _) => Variation { is_sample: true, ..Variation::number(0) },
            _ => Variation::vague(spread),
        }
    }

    fn version(&mut self, flow: &Flow, version: Version, depth: u32) -> Variation {
        if let Some(known) = self.memo.get(&(version, self.origin)) {
            return known.clone();
        } else if depth > DEEPEST {
            return Variation::vague(Spread::UNKNOWN);
        }
        // A cycle that leads back here adds nothing.
        self.memo.insert((version, self.origin), Variation::default());
        let variation = match flow.origin(version) {
            Origin::Write(write) => self.written(flow, write, depth + 1),
            Origin::Phi(block, inputs) => self.phi(flow, version, block, inputs, depth + 1),
            Origin::Initial => Variation::default(),
            Origin::Unknown => Variation::vague(Spread::UNKNOWN),
        };
        self.memo.insert((version, self.origin), variation.clone());
        variation
    }

    fn phi(
        &mut self,
        flow: &Flow,
        phi: Version,
        at: BlockId,
        inputs: &[Version],
        depth: u32,
    ) -> Variation {
        let (cfg, dominators) = (flow.cfg(), flow.dominators());
        let mut spread = Spread::UNIFORM;
        // The way into a loop comes first, so that the way round it finds its spread.
        for &input in inputs {
            spread = spread.max(self.version(flow, input, depth).spread);
            self.memo.insert((phi, self.origin), Variation::vague(spread));
        }
        // Two constants that a branch chooses between differ as its condition does.
        let fork = dominators.parent(at);
        if let (&[one, other], &[from, _], &[taken, _]) =
            (inputs, cfg.predecessors(at), cfg.successors(fork))
            && let Some(guard) = flow.last_instruction(fork).and_then(Instruction::guard)
            && let [one, other] = [one, other].map(|it| self.version(flow, it, depth))
            && (one.constant().is_some() && other.constant().is_some())
            && cfg.predecessors(at).iter().all(|it| *it == fork || cfg.predecessors(*it) == [fork])
        {
            let condition = self.operand(flow, guard, depth);
            let first_is_taken = from == taken || (from == fork && taken == at);
            let (then, otherwise) = if first_is_taken { (one, other) } else { (other, one) };
            return self.selected(&condition, &then, &otherwise);
        }
        Variation::vague(spread)
    }

    fn written<'a>(&mut self, flow: &Flow<'a>, write: Mention<'a>, depth: u32) -> Variation {
        let value = self.result(flow, write, depth);
        let Some(guard) = write.instruction.guard() else { return value };
        let condition = self.operand(flow, guard, depth);
        match flow.ssa().seen_by(write.operand) {
            Version::INITIAL => Variation::vague(value.spread),
            before => {
                let before = self.version(flow, before, depth);
                self.selected(&condition, &value, &before)
            }
        }
    }

    fn selected(
        &mut self,
        condition: &Variation,
        then: &Variation,
        other: &Variation,
    ) -> Variation {
        let spread = then.spread.max(other.spread).max(condition.spread.scattered());
        self.computed(spread, [condition, then, other], |_, [it, then, other]| {
            Some(if it == 0 { other } else { then })
        })
    }

    fn result<'a>(&mut self, flow: &Flow<'a>, write: Mention<'a>, depth: u32) -> Variation {
        let instruction = write.instruction;
        let Some(decoded) = instruction.decoded() else { return Variation::vague(Spread::UNKNOWN) };
        let operands = flow.typing.operands(instruction);
        let reads = operands.filter(|(it, expected)| {
            !expected.is_written() && it.kind() != OperandKind::Pair
                || it.kind() == OperandKind::Address
        });
        let inputs: Vec<_> = reads.map(|(it, _)| (it, self.operand(flow, it, depth))).collect();
        let zero = Variation::number(0);
        let [a, b, c] = [0, 1, 2].map(|it| inputs.get(it).map_or(&zero, |it| &it.1));
        let is_whole =
            instruction.operands().next().is_some_and(|it| it.index == write.operand.index);
        let all = inputs.iter().map(|it| it.1.spread).max().unwrap_or_default();
        match (Arithmetic::of(&decoded.op), Mixing::of(decoded)) {
            (Some(arithmetic), _) if is_whole => {
                let is_round =
                    inputs.iter().any(|it| flow.value(it.0).zeros() >= WARP.ilog2() as u8);
                let mut result = self.arithmetic(arithmetic, [a, b, c], is_round);
                // Two positions that are worked out from one index may move together.
                let is_position = |(operand, it): &(Operand<'a>, Variation)| {
                    let is_loaded = flow
                        .writer(*operand)
                        .is_some_and(|it| it.effects().contains(Effects::LOAD));
                    it.spread.differs_in_warp() && !it.is_known() && !is_loaded
                };
                if matches!(arithmetic.operator, Operator::Compare(_) | Operator::Subtract)
                    && inputs.iter().all(is_position)
                {
                    result.spread = Spread::UNKNOWN;
                }
                result
            }
            _ if matches!(decoded.op, Op::Cvta(_) | Op::CvtaTo(_)) => a.clone(),
            (_, Mixing::Broadcast) if b.spread > Spread::WARPS || c.constant() != Some(31) => {
                Variation::vague(Spread::UNKNOWN)
            }
            (_, Mixing::Broadcast) if write.operand.index <= instruction.first_node + 2 => self
                .computed(Mixing::Broadcast.apply(all), [a, b], |thread, [_, lane]| {
                    a.value_in(thread - thread % WARP + lane as usize % WARP)
                }),
            (_, mixing) => Variation::vague(mixing.apply(all)),
        }
    }

    /// `is_round` says that an operand is a multiple of the size of a warp.
    fn arithmetic(&mut self, it: Arithmetic, inputs: [&Variation; 3], is_round: bool) -> Variation {
        let [a, b, c] = inputs;
        let (spreads, constants) = (inputs.map(|it| it.spread), [a.constant(), b.constant()]);
        let spread = Spread::after(it.operator, spreads, constants);
        let is_product = matches!(it.operator, Operator::Multiply | Operator::MultiplyAdd);
        if is_product && let Some(zero) = [a, b].into_iter().find(|it| it.common() == Some(0)) {
            return self.computed(spread, [zero, c], |_, [_, added]| Some(added));
        }
        let mut result = self.computed(spread, inputs, |_, inputs| it.apply(inputs));
        let Operator::Compare(cmp) = it.operator else { return result };
        if result.is_sample && result.common().is_some() {
            result = Variation::vague(spread);
        }
        // A counter or a global index may well meet a round bound in the whole block at once.
        if let (None, Some(bits)) = (&result.values, a.spread.max(b.spread).lane_bits()) {
            let step = (self.shape.count as i64) << bits.saturating_sub(WARP.ilog2()).min(32);
            let is_inside_block = self.shape.sides.is_some()
                && threshold(cmp, constants).is_some_and(|bound| bound % step != 0);
            let is_vaguely_round = is_round && constants == [None; 2];
            if is_vaguely_round || (spread == Spread::WARPS && !is_inside_block) {
                result.spread = Spread::UNIFORM;
            }
        }
        result
    }

    /// `spread` holds unless the values turn out to differ less.
    fn computed<const N: usize>(
        &mut self,
        spread: Spread,
        inputs: [&Variation; N],
        compute: impl Fn(usize, [i64; N]) -> Option<i64>,
    ) -> Variation {
        let is_common = N > 0 && inputs.iter().all(|it| it.common().is_some());
        let count = if is_common { 1 } else { self.shape.count };
        if count > self.values_left || !inputs.iter().all(|it| it.is_known()) {
            return Variation::vague(spread);
        }
        self.values_left -= count;
        let value = |thread| compute(thread, inputs.map(|it| it.value_in(thread).unwrap_or(0)));
        let Some(mut values) = (0..count).map(value).collect::<Option<Vec<i64>>>() else {
            return Variation::vague(spread);
        };
        let differ = |values: &[i64]| values.iter().any(|it| *it != values[0]);
        let spread = if values.chunks(WARP).any(differ) {
            if spread.differs_in_warp() { spread } else { Spread::SCATTERED }
        } else if differ(&values) {
            Spread::WARPS
        } else {
            values.truncate(1);
            Spread::UNIFORM
        };
        Variation {
            spread,
            values: Some(values.into()),
            is_sample: inputs.iter().any(|it| it.is_sample),
        }
    }
}
