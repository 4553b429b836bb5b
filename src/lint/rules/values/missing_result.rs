use crate::ast::item::DirectiveKind;
use crate::ast::{Instruction, StatementKind, Variable};
use crate::flow::{BlockId, Flow};
use crate::isa::{Effects, StateSpace};
use crate::lint::rules::prelude::*;
use crate::sema::{Declaration, EntityId};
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
    SetIf(EntityId, bool),
    Unset,
}

struct Search<'a> {
    flow: Flow<'a>,
    result: &'a Variable,
}

fn check(context: &FunctionContext, report: &mut Report) {
    let prototype = &context.function.prototype;
    let returns = || prototype.directive(DirectiveKind::NoReturn).is_none();
    let Some(flow) = context.flow().filter(|_| returns()) else { return };
    for result in prototype.results.iter().take(MOST_RESULTS) {
        let search = Search { flow, result };
        if !search.is_set_last()
            && let Some(span) = search.bare_return()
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

impl<'a> Search<'a> {
    /// The test that compiled code passes: one `ret`, straight after the write.
    fn is_set_last(&self) -> bool {
        let body = self.flow.body;
        let mut returns = body.select(|it| {
            it.decoded.as_ref().filter(|it| it.effects.contains(Effects::RETURN)).map(drop)
        });
        let (Some((ret, ())), None) = (returns.next(), returns.next()) else { return false };
        let run = (0..ret.index as usize).rev();
        let run = run.take_while(|&it| !matches!(body.statements[it].kind, StatementKind::Label));
        ret.index as usize + 1 == body.statements.len()
            && run
                .filter_map(|it| body.instruction(it))
                .any(|it| it.guard().is_none() && self.sets(it))
    }

    fn bare_return(&self) -> Option<Span> {
        let (flow, cfg) = (self.flow, self.flow.cfg());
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
            let mut state = states[block.index()]?;
            self.pass(block, &mut state);
            let last = flow.last_instruction(block);
            let last = last.filter(|it| it.effects().intersects(Effects::RETURN | Effects::EXIT));
            let end = flow.body.span.end;
            match last {
                _ if state == State::Set => None,
                Some(last) => last.effects().contains(Effects::RETURN).then(|| last.span()),
                None => Some(Span::new(end - 1, end)),
            }
        })
    }

    fn pass(&self, block: BlockId, state: &mut State) {
        let mut instructions = self.flow.instructions(block).peekable();
        while let Some(it) = instructions.next().filter(|_| *state != State::Set) {
            let guard = it.guard().and_then(|it| Some((self.flow.names.id(it)?, it.is_inverted())));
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
                _ if self.sets(it) || (ends_block && self.may_not_return(it)) => State::Set,
                _ => *state,
            };
        }
    }

    /// Any mention of a `.param` result stores to it, or takes its address to do so.
    fn sets(&self, instruction: Instruction<'a>) -> bool {
        let is_register = self.result.specifiers.space == StateSpace::Reg;
        self.flow.mentions_in(instruction).any(|it| {
            matches!(self.flow.names.entities[it.entity.index()].declaration,
                Declaration::Result(result) if std::ptr::eq(result, self.result))
                && (it.writes() || !is_register)
        })
    }

    /// Older compilers put nothing after a call that never returns, such as a failed assertion.
    fn may_not_return(&self, instruction: Instruction<'a>) -> bool {
        instruction.effects().contains(Effects::CALL)
            && instruction.operands().any(|it| {
                matches!(self.flow.names.declaration(it),
                    Some(Declaration::Function(callee)) if callee.prototype.results.is_empty())
            })
    }
}
