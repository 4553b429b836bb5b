//! What the statements of one file mean for each other.

use rustc_hash::FxHashSet;

use super::fragment::Fragment;
use super::statement::AsmStatement;
use crate::ast::{Instruction, OperandKind, StatementKind};
use crate::isa::Effects;
use crate::isa::schema::Allowed;
use crate::isa::signature::Shape;
use crate::isa::tables::tables;
use crate::sema::{Globals, Names, split_number};
use crate::source::Span;
use crate::wording::closest;

/// Names are compared without their numbers, so that `t<4>` covers `t2`.
fn stem(name: &[u8]) -> &[u8] {
    split_number(name).map_or(name, |(stem, _)| stem)
}

/// It is moved past each statement in turn.
#[derive(Default)]
pub struct Neighbours<'a> {
    /// What some statement declares for the others to see.
    exposed: FxHashSet<&'a [u8]>,
    /// What some statement uses without declaring it. It is filled only if anything is exposed.
    borrowed: FxHashSet<&'a [u8]>,
    open_blocks: usize,
    /// The last statement so far that sets the carry flag.
    pub carry_setter: Option<&'a AsmStatement>,
}

impl<'a> Neighbours<'a> {
    pub fn of(fragments: &'a [Fragment<'a>]) -> Self {
        let mut neighbours = Self::default();
        let stems = |fragment: &'a Fragment, names: Vec<Span>| {
            names.into_iter().map(|name| stem(fragment.module.text(name)))
        };
        neighbours.exposed.extend(fragments.iter().flat_map(|it| stems(it, it.exposed_names())));
        if !neighbours.exposed.is_empty() {
            for fragment in fragments {
                let (module, globals) = (&fragment.module, Globals::of(&fragment.module));
                let names = Names::of(module, &globals, fragment.function(), fragment.body());
                neighbours.borrowed.extend(stems(fragment, names.undeclared));
            }
        }
        neighbours
    }

    pub fn pass(&mut self, fragment: &Fragment<'a>) {
        self.open_blocks = self.open_blocks.saturating_add_signed(fragment.open_blocks());
        if fragment.body().has(|decoded| decoded.effects.contains(Effects::CARRY_OUT)) {
            self.carry_setter = Some(fragment.statement);
        }
    }

    /// Whether an earlier statement has opened a block that is still open.
    pub fn is_in_block(&self) -> bool {
        self.open_blocks > 0
    }

    /// Whether some statement relies on another to declare this name.
    pub fn is_borrowed(&self, name: &[u8]) -> bool {
        self.borrowed.contains(stem(name))
    }

    /// Whether one of the names that `fragment` does not declare may be declared somewhere else.
    /// The others are slips.
    pub fn may_declare(&self, fragment: &Fragment, undeclared: &[Span]) -> bool {
        if undeclared.is_empty() {
            return false;
        }
        let body = fragment.body();
        let is_closed = fragment.is_closed();
        let has_labels = body.statements.iter().any(|it| matches!(it.kind, StatementKind::Label));
        let template = fragment.template;
        let mut names = undeclared
            .iter()
            .filter(|&&it| !template.is_reference(it) && !template.is_like_modifier(it));
        names.any(|&span| {
            let name = fragment.module.text(span);
            if self.exposed.contains(stem(name)) {
                return true;
            }
            if name.starts_with(b"%") {
                return !is_closed && !resembles_special_register(name);
            }
            let statement = body.statements.partition_point(|it| it.span.end <= span.start);
            let instruction =
                (statement < body.statements.len()).then(|| body.instruction(statement));
            !is_closed || instruction.flatten().is_none_or(|it| may_be_symbol(it, span, has_labels))
        })
    }
}

fn resembles_special_register(name: &[u8]) -> bool {
    const SHORTEST: usize = "%tid".len();
    let known = tables().special_registers.iter().map(|it| it.name);
    name.len() >= SHORTEST && closest(&String::from_utf8_lossy(name), known).is_some()
}

/// Whether a variable or function of the C++ program, or a label elsewhere, could stand at `name`.
fn may_be_symbol(instruction: Instruction, name: Span, has_labels: bool) -> bool {
    let Some(decoded) = instruction.decoded().filter(|it| !it.effects.contains(Effects::CALL))
    else {
        return true;
    };
    let most = decoded.signatures.iter().map(|it| it.operands.len()).max().unwrap_or(0);
    let mut operands = instruction.operands().take(most).enumerate();
    let Some((position, operand)) = operands.find(|(_, it)| it.span().touches(name.start)) else {
        return false;
    };
    (decoded.effects.contains(Effects::BRANCH) && !has_labels)
        || matches!(operand.kind(), OperandKind::Address | OperandKind::Index)
        || (decoded.signatures.iter().filter_map(|it| it.operands.get(position)))
            .any(|it| it.allows(Allowed::Symbol) || matches!(it.shape, Shape::Opaque(_)))
}
