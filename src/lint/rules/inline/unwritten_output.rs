use rustc_hash::FxHashSet;

use crate::analysis::Analysis;
use crate::diagnostic::Finding;
use crate::inline_asm::{AsmOperand, Constraint, Direction, MustWrite};
use crate::ir::{self, Arithmetic, BlockId, Inst, InstId, Operation, Operator, Source};
use crate::isa::{Effects, Op, OperandName};
use crate::lint::rules::prelude::*;

pub const RULE: Rule = Rule {
    name: "asm-unwritten-output",
    group: Group::Correctness,
    summary: "An `=` output that an `asm` template reads first, or does not write on every path.",
    explanation: "\
`=` tells the compiler that the old value of the variable is not needed, so it drops what set that \
value. A template that reads the operand, or that may leave it unwritten, then gets whatever was in \
the register. Use `+`, which passes the old value in, or write the operand on every path. A \
result that is only sometimes written is not reported if another output says whether it was, or if \
the variable has no value yet, or beside an `atom`. Nor is the dummy output that Triton needs.",
    bad: "asm(\"add.u32 %0, %0, %1;\" : \"=r\"(total) : \"r\"(step));\n",
    good: "asm(\"add.u32 %0, %0, %1;\" : \"+r\"(total) : \"r\"(step));\n",
    checks: &[Check::Asm(check)],
};

/// The analysis takes operands times statements. Real templates stay far below this.
const MOST_WORK: usize = 1 << 20;

/// The value of a predicate, and whether it is inverted.
type Guard = (Option<InstId>, Source, bool);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Written {
    Never,
    Under(Guard),
    OnSomePaths,
    /// Also under two different guards, which may well cover every case.
    Always,
}

fn check(context: &AsmContext, report: &mut Report) {
    let operands = &context.statement.operands;
    let is_output =
        |it: &AsmOperand| it.direction == Direction::Out && it.constraint != Constraint::Foreign;
    // A write to an input was probably meant for the output, and has its own finding.
    if !operands.iter().any(is_output)
        || !context.is_sound()
        || context
            .uses
            .iter()
            .any(|it| it.writes() && operands[it.operand].direction == Direction::In)
        || operands.len() * context.body.statements.len() > MOST_WORK
    {
        return;
    }
    let Some(analysis) = context.local_analysis() else { return };
    let (walker, cfg) = (Walker { context, analysis }, &analysis.ir.cfg);
    let entry =
        operands.iter().map(|it| if is_output(it) { Written::Never } else { Written::Always });
    let starts = cfg.forward(
        entry.collect::<Vec<_>>(),
        |block, state| walker.walk(block, state, |_, _| {}),
        |known, new| join(known, new),
    );
    let (mut first_read, mut at_end) = (None, None::<Vec<_>>);
    for (block, state) in cfg.blocks().zip(starts) {
        let Some(mut state) = state else { continue };
        walker
            .walk(block, &mut state, |read, operand| _ = first_read.get_or_insert((read, operand)));
        let leaves = |it: Inst| it.guard().is_none() && it.effects().intersects(LEAVING);
        if cfg.successors(block).contains(&cfg.exit())
            && !analysis.ir.insts_in(block).next_back().is_some_and(leaves)
        {
            let known = at_end.get_or_insert_with(|| state.clone());
            join(known, &state);
        }
    }
    // One finding is enough: the outputs of a statement tend to share their fault.
    let unwritten = at_end.and_then(|state| {
        // One thread takes a ticket for the others, and only its result is used.
        let is_leader = context.body.has(|decoded| matches!(decoded.op, Op::Atom(_)));
        let is_optional = is_leader || walker.exports_its_condition(&state);
        state.iter().zip(operands).position(|(&it, operand)| match operand.must_write {
            MustWrite::Always if !is_optional => it != Written::Always,
            MustWrite::Never => false,
            _ => it == Written::Never,
        })
    });
    match (first_read, unwritten) {
        (Some((read, operand)), _) => report_read(context, report, read, &operands[operand]),
        (None, Some(operand)) => report_unwritten(context, report, operand),
        (None, None) => {}
    }
}

/// After these, no C++ sees the outputs.
const LEAVING: Effects = Effects::EXIT.union(Effects::RETURN);

fn join(known: &mut [Written], new: &[Written]) -> bool {
    let mut changed = false;
    for (known, _) in known.iter_mut().zip(new).filter(|(known, new)| **known != **new) {
        changed |= std::mem::replace(known, Written::OnSomePaths) != Written::OnSomePaths;
    }
    changed
}

type Read<'a> = (Inst<'a>, &'a ir::Operand);

#[derive(Clone, Copy)]
struct Walker<'a> {
    context: &'a AsmContext<'a>,
    analysis: &'a Analysis,
}

impl<'a> Walker<'a> {
    /// Takes the state of each operand through a block, and tells of the reads that come too early.
    fn walk(&self, block: BlockId, state: &mut [Written], mut early: impl FnMut(Read<'a>, usize)) {
        for instruction in self.analysis.ir.insts_in(block) {
            let guard = self.guard(instruction);
            let mentions = || {
                let mentions = instruction.mentions().map(|it| it.1);
                mentions.filter_map(|it| Some((it, self.context.index_at(it.span)?)))
            };
            for (read, operand) in mentions().filter(|(it, _)| it.is_read()) {
                let chooses = || {
                    matches!(
                        instruction.operation(),
                        Operation::Compute(Arithmetic { operator: Operator::Select, .. })
                    )
                };
                let is_early = match state[operand] {
                    Written::Always => false,
                    Written::Never => true,
                    _ => guard.is_none() && !chooses(),
                };
                if is_early && self.needs_value(instruction, read) {
                    early((instruction, read), operand);
                }
            }
            for (_, operand) in mentions().filter(|(it, _)| it.is_written()) {
                state[operand] = match (state[operand], guard) {
                    (Written::Never, Some(guard)) => Written::Under(guard),
                    (Written::Under(first), Some(guard)) if first == guard => Written::Under(guard),
                    _ => Written::Always,
                };
            }
            // The other way of a guarded jump may do the other write.
            if guard.is_some() && instruction.effects().intersects(LEAVING | Effects::BRANCH) {
                let guarded = state.iter_mut().filter(|it| matches!(it, Written::Under(_)));
                guarded.for_each(|it| *it = Written::Always);
            }
        }
    }

    /// Whether an output tells the C++ the value of a guard, and so which other outputs it may use.
    fn exports_its_condition(&self, at_end: &[Written]) -> bool {
        let context = self.context;
        let guards = context.body.instructions().filter_map(|it| context.names.id(it.guard()?));
        let guards: FxHashSet<_> = guards.collect();
        context.uses.iter().any(|it| {
            let mut names = it.instruction.operands().filter_map(|it| context.names.id(it));
            it.writes()
                && at_end[it.operand] == Written::Always
                && names.any(|it| guards.contains(&it))
        })
    }

    fn guard(&self, inst: Inst) -> Option<Guard> {
        let guard = inst.guard()?;
        Some((
            self.analysis.writer(inst.indices().start).map(|it| it.id),
            guard.source,
            guard.is_inverted(),
        ))
    }

    fn needs_value(&self, inst: Inst, read: &ir::Operand) -> bool {
        if read.is_written() {
            return self.accumulates(inst);
        }
        // `x - x` and `x ^ x` do not depend on `x`.
        let cancels = matches!(
            inst.operation(),
            Operation::Compute(Arithmetic { operator: Operator::Sub | Operator::Xor, .. })
        ) || inst.effects().contains(Effects::CARRY_IN);
        !(cancels && inst.inputs().all(|it| it.1.source == read.source))
    }

    /// `wgmma` ignores its accumulator if its predicate is false, as a constant may make it.
    fn accumulates(&self, inst: Inst) -> bool {
        let Some((index, switch)) = inst.inputs().find(|it| it.1.name == OperandName::ScaleD)
        else {
            return true;
        };
        if switch.register().is_none() {
            return switch.constant().is_some_and(|value| value != 0);
        }
        self.analysis.writer(index).is_none_or(|setter| {
            setter
                .inputs()
                .any(|it| it.1.register().is_some() && !self.context.is_literal(it.1.span))
        })
    }
}

fn report_read(context: &AsmContext, report: &mut Report, (inst, read): Read, output: &AsmOperand) {
    let (span, mnemonic) =
        (context.locate(read.span), context.code(inst.mnemonic_span(context.module.source)));
    let name = context.written(span);
    let finding = report
        .warning(span, format!("{mnemonic} reads the output {name} before it is written"))
        .label(output.constraint_span, "this does not pass the old value in")
        .help(context.statement.dialect.for_update);
    suggest_updating(context, finding, output);
}

fn report_unwritten(context: &AsmContext, report: &mut Report, index: usize) {
    let output = &context.statement.operands[index];
    let kept = format!("to keep the old value, {}", context.statement.dialect.for_update);
    match context.uses.iter().find(|it| it.operand == index && it.writes()) {
        Some(write) => {
            let span = context.locate(write.name.span());
            let finding = report
                .warning(
                    span,
                    format!("the output {} is written only on some paths", context.written(span)),
                )
                .label(output.constraint_span, "`=` does not keep the old value on the others")
                .help(format!("write it on every path or, {kept}"));
            suggest_updating(context, finding, output);
        }
        None => {
            report
                .warning(
                    output.span,
                    format!("the template never writes this output{}", context.numbered(index)),
                )
                .help(format!("check the numbers in the template or, {kept}"));
        }
    }
}

fn suggest_updating(context: &AsmContext, finding: &mut Finding, output: &AsmOperand) {
    if let Some(updating) = context.respelled(output, Direction::InOut, output.is_early_clobber) {
        finding.likely_fix(output.constraint_span, updating);
    }
}
