//! Follows the bits of registers that nothing has written to where they matter.

use rustc_hash::FxHashMap;

use super::{Analysis, Reaching};
use crate::ir::{Arithmetic, Inst, InstId, Operand, Operation, Operator, RegisterId, Usage};
use crate::isa::{Effects, OperandName, StateSpace};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    Address,
    Condition,
    Stored,
    Result,
    Used,
}

/// Operands are indices for `Ir::operand`.
pub struct UnwrittenUse {
    /// The read of the unwritten register, and its instruction.
    pub cause: (u32, InstId),
    /// The operand where the value matters, and its instruction.
    pub effect: (u32, InstId),
    pub outcome: Outcome,
    /// Whether the value there is undefined on every path.
    pub is_sure: bool,
}

#[derive(Clone, Copy)]
struct Taint {
    cause: (u32, InstId),
    /// The bits that are undefined.
    bits: u64,
    /// Compilers copy, mask and pack unwritten registers harmlessly, but do not compute with them.
    is_computed: bool,
    is_sure: bool,
}

struct Tracer<'a> {
    analysis: &'a Analysis,
    /// For each register, whether some write of it is undefined.
    is_tainted: Vec<bool>,
    results: FxHashMap<InstId, Taint>,
    /// For those registers: how many of their writes are not known to be undefined, and one that is.
    registers: FxHashMap<RegisterId, (usize, Taint)>,
}

pub(super) fn uses(analysis: &Analysis) -> Vec<UnwrittenUse> {
    let (ir, definitions) = (&analysis.ir, analysis.definitions());
    if analysis.takes_shortcuts && !definitions.has_unwritten_read {
        return Vec::new();
    }
    let (is_tainted, (results, registers)) = (vec![false; ir.registers.len()], Default::default());
    let mut tracer = Tracer { analysis, is_tainted, results, registers };
    let mut uses = Vec::new();
    let mut last = None;
    for (index, operand) in ir.cfg.blocks().flat_map(|it| ir.mentions_in(it)) {
        let may_be_undefined = definitions.reaching(index) == Reaching::Nothing
            || operand.register().is_some_and(|it| tracer.is_tainted[it as usize]);
        if !may_be_undefined || last.replace(operand.instruction) == Some(operand.instruction) {
            continue;
        }
        let inst = ir.inst(operand.instruction);
        let mut tainted =
            inst.mentions().filter_map(|it| Some((it, tracer.taint(inst, it)?))).peekable();
        if tainted.peek().is_none() {
            continue;
        }
        let result = tracer.result(inst);
        // One slip may leave a whole fragment unwritten, so an instruction gives one use.
        uses.extend(tainted.find_map(|(read, taint)| {
            let outcome = tracer.outcome(inst, read, taint, result)?;
            Some(UnwrittenUse {
                cause: taint.cause,
                effect: (read.0, inst.id),
                outcome,
                is_sure: taint.is_sure,
            })
        }));
        let Some(taint) = result else { continue };
        tracer.results.insert(inst.id, taint);
        for register in inst.outputs().filter_map(Operand::register) {
            let is_input = ir.registers[register as usize].is_input;
            let first = || (definitions.writers(register).count() + usize::from(is_input), taint);
            let (proper, known) = tracer.registers.entry(register).or_insert_with(first);
            *proper -= usize::from(taint.is_sure);
            *known = if known.is_computed { *known } else { taint };
            tracer.is_tainted[register as usize] = true;
        }
    }
    uses.sort_by_key(|it| !it.is_sure);
    let mut is_reported = vec![false; ir.registers.len()];
    uses.retain(|it| {
        let register = ir.operand(it.cause.0).register();
        register.is_some_and(|it| !std::mem::replace(&mut is_reported[it as usize], true))
    });
    uses
}

impl Tracer<'_> {
    fn taint(&self, inst: Inst, (index, operand): (u32, &Operand)) -> Option<Taint> {
        let register = operand.register().filter(|_| operand.is_read())?;
        match self.analysis.definitions().reaching(index) {
            Reaching::One(writer) => self.results.get(&writer).copied(),
            Reaching::Several => {
                let &(proper, taint) = self.registers.get(&register)?;
                (proper == 0 || taint.is_computed)
                    .then_some(Taint { is_sure: proper == 0, ..taint })
            }
            Reaching::Nothing => {
                // The guard may fail in the first pass of a loop, and the later ones have a value.
                let is_written_later =
                    self.analysis.definitions().writers(register).next().is_some();
                let is_guarded = inst.is_guarded() && index != inst.indices().start;
                let taint = Taint {
                    cause: (index, inst.id),
                    bits: u64::MAX,
                    is_computed: false,
                    is_sure: true,
                };
                (!(is_guarded && is_written_later)).then_some(taint)
            }
        }
    }

    fn result(&self, inst: Inst) -> Option<Taint> {
        let mut taints = inst.inputs().filter_map(|it| self.taint(inst, it));
        let registers = || inst.inputs().map(|it| it.1.register());
        let first = match inst.operation() {
            Operation::Compute(Arithmetic { operator: Operator::Xor | Operator::Sub, .. })
                if registers().min() == registers().max() =>
            {
                return None;
            }
            Operation::Compute(arithmetic) if only_moves_bits(arithmetic.operator) => {
                return self.moved_bits(inst, arithmetic);
            }
            Operation::Move(_) => {
                return taints
                    .next()
                    .filter(|_| inst.inputs().all(|it| self.taint(inst, it).is_some()));
            }
            Operation::Collective(_) => return taints.next(),
            // Unless its switch is on, `wgmma` ignores what its accumulators hold.
            Operation::WarpgroupProduct(_)
                if inst.named(OperandName::ScaleD).and_then(Operand::constant) != Some(1) =>
            {
                inst.inputs().filter(|it| !it.1.is_written()).find_map(|it| self.taint(inst, it))
            }
            Operation::Load(_) | Operation::Call => None,
            _ => taints.next(),
        }?;
        Some(Taint { bits: u64::MAX, is_computed: true, ..first })
    }

    /// The bits of the result that change with the undefined ones, whatever the other inputs are.
    fn moved_bits(&self, inst: Inst, arithmetic: Arithmetic) -> Option<Taint> {
        let (mut low, mut high, mut first) = ([[0; 4]; 2], [[0; 4]; 2], None);
        for (at, input) in inst.inputs().take(4).enumerate() {
            let taint = self.taint(inst, input);
            for (case, filler) in [0, u64::MAX].into_iter().enumerate() {
                let known = input.1.constant().map_or(filler, |it| it as u64);
                low[case][at] = taint.map_or(known, |_| 0);
                high[case][at] = taint.map_or(known, |it| it.bits);
            }
            first = first.or(taint);
        }
        let changed = |case: usize| arithmetic.apply(low[case]) ^ arithmetic.apply(high[case]);
        let bits = changed(0) & changed(1) & arithmetic.output.mask();
        // What is packed beside proper bytes is padding.
        let is_padding = matches!(arithmetic.operator, Operator::Permute | Operator::InsertBits)
            && bits != arithmetic.output.mask();
        first.filter(|_| bits != 0 && !is_padding).map(|it| Taint { bits, ..it })
    }

    fn outcome(
        &self,
        inst: Inst,
        (index, operand): (u32, &Operand),
        taint: Taint,
        result: Option<Taint>,
    ) -> Option<Outcome> {
        const ACTING: Effects = Effects::STORE
            .union(Effects::ASYNC)
            .union(Effects::VOLATILE)
            .union(Effects::BARRIER)
            .union(Effects::FENCE)
            .union(Effects::BRANCH)
            .union(Effects::RETURN)
            .union(Effects::EXIT);
        let (ir, effects) = (&self.analysis.ir, inst.effects());
        let is_output =
            |it: &Operand| it.register().is_some_and(|it| ir.registers[it as usize].is_output);
        if inst.is_guarded() && index == inst.indices().start {
            return effects
                .intersects(ACTING | Effects::LOAD | Effects::CALL)
                .then_some(Outcome::Condition);
        } else if operand.usage.contains(Usage::ADDRESS) {
            // The later coordinates of a texture may only fill up their vector.
            let is_whole = inst.accesses().any(|it| it.address == index);
            return (is_whole || taint.is_computed).then_some(Outcome::Address);
        } else if inst.outputs().any(is_output) {
            return result.filter(|it| it.is_computed).map(|_| Outcome::Result);
        } else if operand.is_written() || !effects.intersects(ACTING) {
            return None;
        } else if !effects.contains(Effects::STORE) {
            return Some(Outcome::Used);
        }
        // A copy may be padding, a bit field, or an argument or a variable that is never read.
        let is_passed_on = inst.accesses().any(|it| {
            matches!(
                self.analysis.fact(it.address).space_of(it),
                Some(StateSpace::Param | StateSpace::Local)
            )
        });
        let width = operand.register().map_or(64, |it| ir.registers[it as usize].bits.min(64));
        let is_whole =
            |it| self.taint(inst, it).is_some_and(|it| it.bits.trailing_ones() >= width.into());
        (taint.is_computed || !is_passed_on && inst.stored_values().all(is_whole))
            .then_some(Outcome::Stored)
    }
}

fn only_moves_bits(operator: Operator) -> bool {
    use Operator::*;
    matches!(
        operator,
        Convert
            | And
            | Or
            | Not
            | TruthTable
            | Shl
            | Shr
            | FunnelShift { .. }
            | Permute
            | ExtractBits
            | InsertBits
            | Select
    )
}
