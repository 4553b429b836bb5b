use rustc_hash::FxHashSet;

use crate::ast::{Instruction, OperandKind};
use crate::diagnostic::Finding;
use crate::flow::{BlockId, Flow, Mention, Version};
use crate::inline_asm::{AsmOperand, Constraint, Direction, MustWrite};
use crate::isa::schema::{Modifier, Role};
use crate::isa::{Effects, Op};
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
type Guard = (Version, usize, bool);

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
    let Some(flow) = context.local_flow() else { return };
    let (walker, cfg) = (Walker { context, flow }, flow.cfg());
    let entry =
        operands.iter().map(|it| if is_output(it) { Written::Never } else { Written::Always });
    let starts = cfg.forward(
        entry.collect::<Vec<_>>(),
        |block, state| walker.walk(block, state, |_, _| {}),
        |known, new| join(known, new),
    );
    let (mut first_read, mut at_end) = (None, None::<Vec<_>>);
    for (block, state) in (0..).map(BlockId).zip(starts) {
        let Some(mut state) = state else { continue };
        walker
            .walk(block, &mut state, |read, operand| _ = first_read.get_or_insert((read, operand)));
        let leaves = |it: Instruction| it.guard().is_none() && it.effects().intersects(LEAVING);
        if cfg.successors(block).contains(&cfg.exit())
            && !flow.last_instruction(block).is_some_and(leaves)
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

#[derive(Clone, Copy)]
struct Walker<'a> {
    context: &'a AsmContext<'a>,
    flow: Flow<'a>,
}

impl<'a> Walker<'a> {
    /// Takes the state of each operand through a block, and tells of the reads that come too early.
    fn walk(
        &self,
        block: BlockId,
        state: &mut [Written],
        mut early: impl FnMut(Mention<'a>, usize),
    ) {
        for instruction in self.flow.instructions(block) {
            let guard = self.guard(instruction);
            let mentions = || {
                let mentions = self.flow.mentions_in(instruction);
                mentions.filter_map(|it| Some((it, self.context.index_at(it.operand.span())?)))
            };
            for (read, operand) in mentions().filter(|(it, _)| it.reads()) {
                let chooses = || matches!(instruction.op(), Some(Op::Selp(_) | Op::Slct(_)));
                let is_early = match state[operand] {
                    Written::Always => false,
                    Written::Never => true,
                    _ => guard.is_none() && !chooses(),
                };
                if is_early && self.needs_value(read) {
                    early(read, operand);
                }
            }
            for (_, operand) in mentions().filter(|(it, _)| it.writes()) {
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
        let Self { context, flow } = self;
        let guards = flow.body.instructions().filter_map(|it| flow.names.id(it.guard()?));
        let guards: FxHashSet<_> = guards.collect();
        context.uses.iter().any(|it| {
            let mut names = it.instruction.operands().filter_map(|it| flow.names.id(it));
            it.writes()
                && at_end[it.operand] == Written::Always
                && names.any(|it| guards.contains(&it))
        })
    }

    fn guard(&self, instruction: Instruction) -> Option<Guard> {
        let guard = instruction.guard()?;
        let predicate = self.flow.names.id(guard)?.index();
        Some((self.flow.ssa().seen_by(guard), predicate, guard.is_inverted()))
    }

    fn needs_value(&self, read: Mention<'a>) -> bool {
        let instruction = read.instruction;
        if read.role == Role::ReadWrite {
            return self.accumulates(instruction);
        }
        // `x - x` and `x ^ x` do not depend on `x`.
        let cancels = matches!(instruction.op(), Some(Op::Sub(_) | Op::Subc(_) | Op::Xor(_)));
        let mut sources = instruction.operands().skip(1);
        !(cancels && sources.all(|it| self.flow.names.id(it) == Some(read.entity)))
    }

    /// `wgmma` ignores its accumulator if its predicate is false, as a constant may make it.
    fn accumulates(&self, instruction: Instruction<'a>) -> bool {
        let mut operands = self.flow.typing.operands(instruction);
        let switch = operands.find(|(_, it)| it.ty == Modifier::named("pred"));
        let Some((switch, _)) = switch else { return true };
        if switch.kind() == OperandKind::Int {
            return switch.int().is_some_and(|value| value != 0);
        }
        self.flow.writer(switch).is_none_or(|setter| {
            let mut sources = self.flow.mentions_in(setter).filter(Mention::reads);
            sources.any(|it| !self.context.is_literal(it.operand.span()))
        })
    }
}

fn report_read(context: &AsmContext, report: &mut Report, read: Mention, output: &AsmOperand) {
    let (span, mnemonic) = (context.locate(read.operand.span()), &read.instruction.mnemonic().text);
    let name = context.written(span);
    let finding = report
        .warning(span, format!("`{mnemonic}` reads the output {name} before it is written"))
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
