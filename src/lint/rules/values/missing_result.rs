use crate::ast::item::DirectiveKind;
use crate::ir::{BlockId, Inst, Ir, Operation, Source};
use crate::lint::rules::prelude::*;
use crate::source::Span;

pub const RULE: Rule = Rule {
    name: "missing-result",
    group: Group::Correctness,
    summary: "A function returns without setting its result.",
    explanation: "\
A function gives its result by writing the register or the `.param` variable that it declares for \
it. If a path reaches `ret`, or the end of the body, without that write, the caller gets whatever \
happened to be there.",
    bad: ".func (.reg .u32 %out) twice(.reg .u32 %in)\n{\nadd.u32 %in, %in, %in;\nret;\n}\n",
    good: ".func (.reg .u32 %out) twice(.reg .u32 %in)\n{\nadd.u32 %out, %in, %in;\nret;\n}\n",
    checks: &[Check::Function(check)],
};

/// Each result takes a pass over the function.
const MOST_RESULTS: usize = 16;

/// One result, on the worst path.
#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Set,
    /// Only under this predicate or, with `true`, its opposite.
    SetIf(Source, bool),
    Unset,
}

struct Search<'a> {
    ir: &'a Ir,
    /// Where the result is declared.
    result: Span,
}

fn check(context: &FunctionContext, report: &mut Report) {
    let prototype = &context.function.prototype;
    let returns =
        !prototype.results.is_empty() && prototype.directive(DirectiveKind::NoReturn).is_none();
    let Some(analysis) = returns.then(|| context.analysis()).flatten() else { return };
    for result in prototype.results.iter().take(MOST_RESULTS) {
        let end = context.body.span.end;
        if let Some(span) =
            (Search { ir: &analysis.ir, result: result.name }).bare_return(Span::new(end - 1, end))
        {
            let (function, name) = (context.code(context.function.name), context.code(result.name));
            let message = format!("{function} can return here without setting its result {name}");
            report
                .warning(span, message)
                .label(result.name, "declared here")
                .help(format!("write {name} on every path that returns"));
        }
    }
}

impl Search<'_> {
    fn bare_return(&self, closing_brace: Span) -> Option<Span> {
        let cfg = &self.ir.cfg;
        let join = |state: &mut State, other: &State| {
            let worst = match (*state, *other) {
                (State::Unset, _) | (_, State::Unset) => State::Unset,
                (one, other) if one == other => one,
                _ => State::Set,
            };
            std::mem::replace(state, worst) != worst
        };
        let states = cfg.forward(State::Unset, |block, state| self.pass(block, state), join);
        cfg.predecessors(cfg.exit()).iter().find_map(|&block| {
            let mut state = states[block as usize]?;
            self.pass(block, &mut state);
            match self.ir.insts_in(block).next_back().map(|it| (it.operation(), it.span())) {
                _ if state == State::Set => None,
                Some((Operation::Return, span)) => Some(span),
                Some((Operation::Exit, _)) => None,
                _ => Some(closing_brace),
            }
        })
    }

    fn pass(&self, block: BlockId, state: &mut State) {
        let mut instructions = self.ir.insts_in(block).peekable();
        while let Some(it) = instructions.next().filter(|_| *state != State::Set) {
            let guard = it.guard().map(|it| (it.source, it.is_inverted()));
            let ends_block = instructions.peek().is_none();
            *state = match (*state, guard) {
                (State::Unset, Some((id, inverted))) if self.sets(it) => State::SetIf(id, inverted),
                (State::SetIf(id, inverted), Some(guard))
                    if guard == (id, inverted) && !ends_block =>
                {
                    *state
                }
                // Two guards may cover all cases, and a guarded jump may follow the write's guard.
                (State::SetIf(..), Some(_)) if ends_block => State::Set,
                _ if self.sets(it) || (ends_block && may_not_return(it)) => State::Set,
                _ => *state,
            };
        }
    }

    /// Any mention of a `.param` result stores to it, or takes its address to do so.
    fn sets(&self, inst: Inst) -> bool {
        inst.operands().iter().any(|it| match it.source {
            Source::Register(id) => {
                it.is_written() && self.ir.registers[id as usize].result == Some(self.result.start)
            }
            Source::Variable(id) => self.ir.variables[id as usize].declared_at == self.result,
            _ => false,
        })
    }
}

/// Older compilers put nothing after a call that never returns, such as a failed assertion.
fn may_not_return(inst: Inst) -> bool {
    inst.operation() == Operation::Call
        && inst
            .operands()
            .iter()
            .any(|it| matches!(it.source, Source::Function { has_results: false, .. }))
}
